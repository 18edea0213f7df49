// The reviews that are ticked for comparing stay ticked from one list to the next, in this tab.

const KEY = "ticked";
const form = document.getElementById("compare");
const elsewhere = document.getElementById("ticked-elsewhere");

const boxes = () => [...form.elements].filter((element) => element.name === "r");

// A review that this list does not show gets a box beside the buttons, where it can be unticked.
function addBox(slug, title) {
  const box = Object.assign(document.createElement("input"), { type: "checkbox", name: "r", value: slug, checked: true });
  box.dataset.title = title;
  const label = Object.assign(document.createElement("label"), { className: "chip" });
  label.append(box, Object.assign(document.createElement("bdi"), { textContent: title }));
  elsewhere.append(label);
}

function restore() {
  const ticked = new Map(JSON.parse(sessionStorage.getItem(KEY)));
  elsewhere.replaceChildren();
  for (const box of boxes()) {
    box.checked = ticked.has(box.value);
    ticked.delete(box.value);
  }
  for (const [slug, title] of ticked) addBox(slug, title);
}

document.addEventListener("change", ({ target }) => {
  if (target.form !== form) return;
  const ticked = boxes().filter((box) => box.checked);
  sessionStorage.setItem(KEY, JSON.stringify(ticked.map((box) => [box.value, box.dataset.title])));
});

restore();
// Going back may show this page as it was left, before others were ticked.
addEventListener("pageshow", restore);
