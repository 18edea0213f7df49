// A page's forms are sent one at a time, saves before steps, and what was typed is never dropped.

import { released } from "./morph.js";

const unsaved = new Map(); // autosaving form -> the number of its latest edit
const tried = new Map(); // autosaving form -> the number of the edit that it last sent
const unanswered = new Map(); // autosaving form -> a save that the server may or may not have made
const begun = new Set(); // other forms that hold typed text
const waiting = new Set(); // other forms that are in the queue
let edits = 0;
let queue = Promise.resolve();

// A poll has no form, and a look-up beside an input has its own `hx-sync`.
const formOf = (elt) => (elt.hasAttribute("hx-sync") ? null : elt.closest("form"));
const sender = ({ detail }) => formOf(detail.requestConfig?.elt ?? detail.elt);
const autosaves = (form) => form?.matches("[data-autosave]");
const onPage = (forms) => [...forms].filter((form) => form.isConnected);
const holdsTypedText = () => onPage([...unsaved.keys(), ...begun]).length > 0;
// Signing in again changes the token, so it is read from the cookie each time.
const csrfToken = () => document.cookie.match(/(?:^|; )csrftoken=([^;]+)/)?.[1] ?? "";

function enqueue(task) {
  queue = queue.then(() => released).then(task).catch(reportError);
}

function flush() {
  for (const form of onPage(unsaved.keys())) htmx.trigger(form, "flush");
}

function showProblem(form, message) {
  const notice = Object.assign(document.createElement("p"), { className: "notice bad" });
  const retry = Object.assign(document.createElement("button"), { type: "button", className: "link" });
  retry.dataset.retry = "";
  retry.append("Try again");
  notice.append(`${message} `, retry);
  form.querySelector(".status")?.replaceChildren(notice);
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

async function act(form, issue) {
  if (form.closest("#signing") && onPage(unsaved.keys()).length) {
    showProblem(form, "Not done: something that you typed on this page is not saved.");
  } else await send(issue);
  waiting.delete(form);
}

document.addEventListener("input", ({ target }) => {
  const form = target.closest("form[hx-post]");
  if (autosaves(form)) {
    unsaved.set(form, ++edits);
    form.querySelector(".saved")?.remove();
  } else if (form && target.matches("textarea, input:not([type])")) begun[target.value ? "add" : "delete"](form);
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
    enqueue(() => act(form, issueRequest));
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

document.addEventListener("submit", ({ target }) => {
  const token = target.elements.csrfmiddlewaretoken;
  if (token) token.value = csrfToken() || token.value;
});

document.addEventListener("click", (event) => {
  const button = event.target.closest("button");
  if (button?.type === "submit" && event.detail > 1) event.preventDefault();

  const link = event.target.closest("a[href]:not([target])");
  if (link && onPage(unsaved.keys()).length && !link.dataset.tried && !event.ctrlKey && !event.metaKey) {
    // Save first. If that fails the problem shows, and a second click asks before it leaves.
    event.preventDefault();
    link.dataset.tried = "yes";
    flush();
    enqueue(() => {
      const [failed] = onPage(unsaved.keys());
      if (failed) failed.scrollIntoView({ block: "center" });
      else location.href = link.href;
    });
  }
});

addEventListener("beforeunload", (event) => {
  if (holdsTypedText()) event.preventDefault();
});
