// A button with data-copy="id" copies that field's text.
document.addEventListener("click", async (event) => {
  const button = event.target.closest("[data-copy]");
  if (!button) return;
  const field = document.getElementById(button.dataset.copy);
  field.select();
  try {
    await navigator.clipboard.writeText(field.value);
    button.textContent = "Copied";
  } catch {
    button.textContent = "Selected";
  }
});

// Not every browser opens the <details> that a link leads into.
const reveal = () => document.querySelector(":target")?.closest("details")?.setAttribute("open", "");
addEventListener("load", reveal);
addEventListener("hashchange", reveal);
