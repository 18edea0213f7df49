// The desk's small controls. Sending and saving are in saving.js.

import "./saving.js";

function edited(form) {
  form.dispatchEvent(new Event("input", { bubbles: true }));
}

function blank(row) {
  for (const input of row.querySelectorAll("input, select, textarea")) input.value = "";
  return row;
}

const buttons = {
  retry(button, form) {
    htmx.trigger(form, "submit");
  },
  addRow(button, form) {
    const rows = form.querySelector(".rows");
    rows.append(blank(rows.lastElementChild.cloneNode(true)));
    rows.lastElementChild.firstElementChild.focus();
  },
  removeRow(button, form) {
    const row = button.closest(".row");
    if (row.parentElement.children.length > 1) row.remove();
    else blank(row);
    edited(form);
  },
  reveals(button) {
    document.getElementById(button.dataset.reveals).scrollIntoView();
  },
  clearChoice(button, form) {
    for (const radio of form.querySelectorAll("[type=radio]")) radio.checked = false;
    edited(form);
  },
};

document.addEventListener("click", (event) => {
  const button = event.target.closest("button");
  for (const name of Object.keys(button?.dataset ?? {})) buttons[name]?.(button, button.closest("form"));
});

// "I checked and found nothing" cannot stand beside something that was found.
document.addEventListener("input", ({ target }) => {
  const nothing = target.closest("form")?.elements.checked;
  if (!nothing) return;
  const inputs = nothing.form.querySelectorAll("select, textarea, input:not([type]), [name=done]:checked");
  nothing.disabled = [...inputs].some((input) => input.value.trim());
  nothing.checked &&= !nothing.disabled;
});

document.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || event.shiftKey || !event.target.matches("[data-send-on-enter] textarea")) return;
  event.preventDefault();
  event.target.form.requestSubmit();
});

document.addEventListener("change", ({ target }) => {
  target.closest("form[data-submit-on-change]")?.requestSubmit();
});

document.querySelector(".tabs [aria-current]")?.scrollIntoView({ block: "nearest", inline: "center" });

// A blocker's link leads to its field, ready to type in.
const FIELD = "form:target :is(textarea, select, input:not([type=hidden])), :target [autofocus]";
const focusTarget = () => document.querySelector(FIELD)?.focus();
addEventListener("load", focusTarget);
addEventListener("hashchange", focusTarget);
