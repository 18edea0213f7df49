// A page's forms are sent one at a time, saves before steps, and what was typed is never dropped.

import { released } from "./morph.js";

const unsaved = new Map(); // autosaving form -> the number of its latest edit
const tried = new Map(); // autosaving form -> the number of the edit that it last sent
const unanswered = new Map(); // autosaving form -> a save that the server may or may not have made
const begun = new Set(); // other forms that hold typed text
const refused = new Set(); // those of them that were sent in vain, and not edited since
const waiting = new Set(); // other forms that are in the queue
let edits = 0;
let queue = Promise.resolve();

// A poll has no form, and a look-up beside an input has its own `hx-sync`.
const formOf = (elt) => (elt.hasAttribute("hx-sync") ? null : elt.closest("form"));
const sender = ({ detail }) => formOf(detail.requestConfig?.elt ?? detail.elt);
const autosaves = (form) => form?.matches("[data-autosave]");
const onPage = (forms) => [...forms].filter((form) => form.isConnected);
const holdsTypedText = () => onPage([...unsaved.keys(), ...begun]).length > 0;
const TYPED_IN = "textarea, input:not([type])";
// Signing in again changes the token, so it is read from the cookie each time.
const csrfToken = () => document.cookie.match(/(?:^|; )csrftoken=([^;]+)/)?.[1] ?? "";

function enqueue(task) {
  queue = queue.then(() => released).then(task).catch(reportError);
}

function flush() {
  for (const form of onPage(unsaved.keys())) htmx.trigger(form, "flush");
}

// Puts a notice in the form's status line, and returns the button that ends it.
function showNotice(form, message, label) {
  const notice = Object.assign(document.createElement("p"), { className: "notice bad" });
  const button = Object.assign(document.createElement("button"), { type: "button", className: "link" });
  button.append(label);
  notice.append(`${message} `, button);
  form.querySelector(".status")?.replaceChildren(notice);
  return button;
}

function showProblem(form, message) {
  showNotice(form, message, "Try again").dataset.retry = "";
}

// Resolves when the answer is on the page. htmx itself says nothing if it declines to send.
function send(issue) {
  let answered;
  const note = ({ detail }) => (answered = new Promise((done) => detail.xhr.addEventListener("loadend", done)));
  document.addEventListener("htmx:beforeSend", note);
  issue(false);
  document.removeEventListener("htmx:beforeSend", note);
  return answered?.then(() => released);
}

async function save(form, issue, insists) {
  // Leaving a field fires "change". Saving again then would redraw what is about to be clicked.
  if (!insists && (!unsaved.has(form) || unsaved.get(form) === tried.get(form))) return;
  const repeats = unanswered.has(form);
  await send(issue);
  if (repeats && unsaved.has(form) && !unanswered.has(form)) await send(issue);
}

// An action would go by what is stored, and its answer may load the page again, so it waits for
// everything that was typed. Only an action that removes a field has no need of that field.
async function act(form, issue, verb) {
  const isNeeded = (other) => other !== form && other.id !== form.dataset.removes;
  const failed = onPage([...unsaved.keys(), ...refused]).find(isNeeded);
  if (failed && verb === "post") holdBack(form, failed);
  else {
    form.querySelector("[data-held-back]")?.remove();
    await send(issue);
    refused[begun.has(form) ? "add" : "delete"](form);
  }
  waiting.delete(form);
}

function holdBack(form, failed) {
  const message = "Not done: something that you typed on this page is not saved. Mend it, or load the page again to drop it.";
  const button = showNotice(form, message, "Show me");
  button.parentElement.dataset.heldBack = "";
  button.addEventListener("click", () => reveal(failed));
}

function reveal(form) {
  for (let above = form; above; above = above.parentElement.closest("details")) {
    if (above.matches("details")) above.open = true;
  }
  form.querySelector(TYPED_IN)?.focus({ preventScroll: true });
  (form.querySelector(".status") ?? form).scrollIntoView({ block: "center" });
}

// Save first. If that fails the problem shows, and a second try asks before it leaves.
function leaveOnceSaved(event, control, leave) {
  if (!onPage(unsaved.keys()).length || control.dataset.tried) return;
  event.preventDefault();
  control.dataset.tried = "yes";
  flush();
  enqueue(() => {
    const [failed] = onPage(unsaved.keys());
    if (failed) reveal(failed);
    else leave();
  });
}

document.addEventListener("input", ({ target }) => {
  const form = target.closest("form[hx-post]");
  if (autosaves(form)) {
    unsaved.set(form, ++edits);
    form.querySelector(".saved")?.remove();
  } else if (form && target.matches(TYPED_IN)) {
    const holdsText = [...form.querySelectorAll(TYPED_IN)].some((input) => input.value !== input.defaultValue);
    begun[holdsText ? "add" : "delete"](form);
    refused.delete(form);
  }
});

document.addEventListener("htmx:confirm", (event) => {
  const { elt, verb, issueRequest, triggeringEvent } = event.detail;
  const form = formOf(elt);
  if (!form) return;
  event.preventDefault();
  if (autosaves(form) && verb === "post") {
    enqueue(() => save(form, issueRequest, ["click", "submit"].includes(triggeringEvent.type)));
  } else if (!waiting.has(form)) {
    waiting.add(form);
    flush();
    enqueue(() => act(form, issueRequest, verb));
  }
});

document.addEventListener("htmx:configRequest", (event) => {
  const { detail } = event;
  const form = sender(event);
  const seen = document.getElementById("seen");
  detail.headers["X-CSRFToken"] = csrfToken();
  if (!form || detail.verb !== "post") return;
  if (autosaves(form)) {
    // A save whose answer was lost goes again first, so that the next one knows what it replaces.
    if (!unanswered.has(form)) unanswered.set(form, { parameters: detail.formData, edit: unsaved.get(form) });
    detail.parameters = unanswered.get(form).parameters;
    tried.set(form, unanswered.get(form).edit);
  } else if (seen) detail.parameters.seen = seen.value;
});

// A job that ends reloads the page, unless that would wipe something half typed.
document.addEventListener("htmx:beforeOnLoad", (event) => {
  const { xhr, elt } = event.detail;
  if (xhr.status < 400) begun.delete(sender(event));
  const job = elt.matches("[hx-get]") && elt.closest(".job");
  if (job && xhr.getResponseHeader("HX-Refresh") && holdsTypedText()) {
    event.preventDefault();
    job.replaceChildren("The job is done. Reload the page to see its result.");
  }
});

// A form's answer goes into its own status line, so its inputs are never replaced.
document.addEventListener("htmx:beforeSwap", (event) => {
  const { detail } = event;
  const form = sender(event);
  if (!detail.xhr.getResponseHeader("Rocky-Fragment")) return;
  const failed = detail.xhr.status >= 400;
  detail.shouldSwap = !failed || Boolean(form);
  detail.isError = false;
  if (form && (failed || !detail.requestConfig.elt.hasAttribute("hx-target"))) {
    detail.target = form.querySelector(".status");
    detail.swapOverride = "innerHTML";
  }
  if (![401, 403].includes(detail.xhr.status)) unanswered.delete(form);
  if (!failed && unsaved.get(form) === tried.get(form)) unsaved.delete(form);
});

for (const failure of ["htmx:sendError", "htmx:timeout", "htmx:responseError"]) {
  document.addEventListener(failure, (event) => {
    const { status } = event.detail.xhr;
    const form = sender(event);
    const cause = status ? `the server answered ${status}` : "no connection";
    if (status >= 400 && status < 500) unanswered.delete(form);
    if (form) showProblem(form, `Not saved: ${cause}. What you typed is still here.`);
  });
}

document.addEventListener("submit", (event) => {
  const { target: form, submitter } = event;
  const token = form.elements.csrfmiddlewaretoken;
  if (token) token.value = csrfToken() || token.value;
  // htmx has stopped those that it sends itself. The rest leave the page, within a later task:
  // a form cannot be submitted while its last submission is being announced.
  if (!event.defaultPrevented) leaveOnceSaved(event, form, () => setTimeout(() => form.requestSubmit(submitter)));
});

document.addEventListener("click", (event) => {
  const button = event.target.closest("button");
  if (button?.type === "submit" && event.detail > 1) event.preventDefault();

  const link = event.target.closest("a[href]:not([target])");
  if (link && !event.ctrlKey && !event.metaKey) leaveOnceSaved(event, link, () => (location.href = link.href));
});

addEventListener("beforeunload", (event) => {
  if (holdsTypedText()) event.preventDefault();
});
