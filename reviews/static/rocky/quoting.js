// Selecting text in a file offers it as a claim's or a finding's quote, with its lines.

const source = document.getElementById("source");
const quoting = document.getElementById("quoting");
let offered;

function selectedLines() {
  const selection = getSelection();
  if (selection.isCollapsed || !source.contains(selection.anchorNode)) return [];
  const selected = selection.getRangeAt(0);
  const lines = [...source.children].filter((line) => selected.intersectsNode(line));
  const parts = lines.map((line) => {
    const part = document.createRange();
    part.selectNodeContents(line);
    if (line.contains(selected.startContainer)) part.setStart(selected.startContainer, selected.startOffset);
    if (line.contains(selected.endContainer)) part.setEnd(selected.endContainer, selected.endOffset);
    return { number: line.dataset.line, text: part.toString() };
  });
  const written = (part) => part.text.trim();
  return parts.slice(Math.max(parts.findIndex(written), 0), parts.findLastIndex(written) + 1);
}

function offerSelection() {
  const lines = selectedLines();
  if (!lines.length) return;
  const text = lines.map((line) => line.text).join("\n").trim();
  const numbers = [...new Set([lines[0].number, lines.at(-1).number])].join("-");
  const values = { text, path: `${source.dataset.path}:${numbers}`, brief: text.replace(/\s+/g, " ").slice(0, 300) };
  if (!quoting.hidden && offered === values.path + text) return;
  offered = values.path + text;
  for (const element of quoting.querySelectorAll("[data-quote]")) {
    element[element.matches("input") ? "value" : "textContent"] = values[element.dataset.quote];
  }
  for (const status of quoting.querySelectorAll(".status")) status.replaceChildren();
  quoting.hidden = false;
}

if (source) {
  let settling;
  document.addEventListener("selectionchange", () => {
    clearTimeout(settling);
    settling = setTimeout(offerSelection, 200);
  });
  quoting.addEventListener("htmx:afterRequest", ({ detail }) => {
    if (detail.xhr.status < 400) detail.elt.reset();
  });
  quoting.querySelector("[data-close-quoting]").addEventListener("click", () => (quoting.hidden = true));
}
