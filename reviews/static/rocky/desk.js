// What htmx does not do by itself: keep track of unsaved fields, and never drop what was typed.

const unsaved = new Map(); // form -> the number of its latest edit
const sent = new Map(); // form -> the number of the edit that it last sent
const begun = new Set(); // forms that are sent by a button, and hold typed text
let edits = 0;
const formOf = (event) => (event.detail.requestConfig?.elt ?? event.detail.elt).closest("form");
let leavingFor = null;

const holdsTypedText = () => [...unsaved.keys(), ...begun].some((form) => form.isConnected);

function leaveIfSaved() {
  if (leavingFor && unsaved.size === 0) location.href = leavingFor;
}

function showProblem(form, message) {
  const notice = document.createElement("p");
  const retry = document.createElement("button");
  notice.className = "notice bad";
  Object.assign(retry, { type: "button", className: "link", textContent: "Try again" });
  retry.dataset.retry = "";
  notice.append(`${message} What you typed is still here. `, retry);
  form.querySelector(".status")?.replaceChildren(notice);
}

function edited(form) {
  form.dispatchEvent(new Event("input", { bubbles: true }));
}

function blank(row) {
  for (const input of row.querySelectorAll("input, select")) input.value = "";
  return row;
}

document.addEventListener("input", ({ target }) => {
  const form = target.closest("form[hx-post]");
  if (form && !form.matches("[data-autosave]")) {
    if (target.matches("textarea, input:not([type])")) begun[target.value ? "add" : "delete"](form);
    return;
  }
  if (!form) return;
  unsaved.set(form, ++edits);
  form.querySelector(".saved")?.remove();
});

document.addEventListener("htmx:configRequest", ({ detail }) => {
  // Signing in again changes the token, so it is read from the cookie each time.
  detail.headers["X-CSRFToken"] = document.cookie.match(/(?:^|; )csrftoken=([^;]+)/)?.[1] ?? "";
});

// Leaving a field fires "change". Saving again then would redraw what is about to be clicked.
document.addEventListener("htmx:confirm", (event) => {
  const { elt, triggeringEvent } = event.detail;
  const typing = ["input", "change"].includes(triggeringEvent?.type);
  const isNew = unsaved.has(elt) && unsaved.get(elt) !== sent.get(elt);
  if (elt.matches("[data-autosave]") && typing && !isNew) event.preventDefault();
});

document.addEventListener("htmx:beforeRequest", (event) => {
  sent.set(formOf(event), unsaved.get(formOf(event)));
});

// A job that ends reloads the page, unless that would wipe something half typed.
document.addEventListener("htmx:beforeOnLoad", (event) => {
  const { xhr, elt } = event.detail;
  if (xhr.status < 400) begun.delete(formOf(event));
  const job = elt.matches("[hx-get]") && elt.closest(".job");
  if (job && xhr.getResponseHeader("HX-Refresh") && holdsTypedText()) {
    event.preventDefault();
    job.replaceChildren("The job is done. Reload the page to see its result.");
  }
});

// A form's answer goes into its own status line, so its inputs are never replaced.
document.addEventListener("htmx:beforeSwap", (event) => {
  const { detail } = event;
  const form = formOf(event);
  if (!detail.xhr.getResponseHeader("Rocky-Fragment")) return;
  const failed = detail.xhr.status >= 400;
  detail.shouldSwap = !failed || Boolean(form);
  detail.isError = false;
  if (form && (failed || !detail.requestConfig.elt.hasAttribute("hx-target"))) {
    detail.target = form.querySelector(".status");
    detail.swapOverride = "innerHTML";
  }
  if (failed) leavingFor = null;
  else if (unsaved.get(form) === sent.get(form)) unsaved.delete(form);
});

document.addEventListener("htmx:afterRequest", leaveIfSaved);
document.addEventListener("htmx:afterSettle", leaveIfSaved);

for (const failure of ["htmx:sendError", "htmx:timeout", "htmx:responseError"]) {
  document.addEventListener(failure, (event) => {
    const { status } = event.detail.xhr;
    const form = formOf(event);
    leavingFor = null;
    if (form) showProblem(form, `Not saved: ${status ? `the server answered ${status}` : "no connection"}.`);
  });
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
  clearChoice(button, form) {
    for (const radio of form.querySelectorAll("[type=radio]")) radio.checked = false;
    edited(form);
  },
};

document.addEventListener("click", (event) => {
  const button = event.target.closest("button");
  for (const name of Object.keys(button?.dataset ?? {})) buttons[name]?.(button, button.closest("form"));

  const link = event.target.closest("a[href]:not([target])");
  if (link && unsaved.size && !link.dataset.tried && !event.ctrlKey && !event.metaKey) {
    // Save first. If that fails the problem shows, and a second click asks before it leaves.
    event.preventDefault();
    link.dataset.tried = "yes";
    leavingFor = link.href;
    for (const form of unsaved.keys()) htmx.trigger(form, "flush");
  }
});

document.addEventListener("change", ({ target }) => {
  target.closest("form[data-submit-on-change]")?.requestSubmit();
});

addEventListener("beforeunload", (event) => {
  if (holdsTypedText()) event.preventDefault();
});

document.querySelector(".tabs [aria-current]")?.scrollIntoView({ block: "nearest", inline: "center" });

// A blocker's link leads to its field, ready to type in.
const focusTarget = () => document.querySelector("form:target :is(textarea, select, input:not([type=hidden]))")?.focus();
addEventListener("load", focusTarget);
addEventListener("hashchange", focusTarget);
