// One try, from top to bottom: read the form, call the service, show the result or the error.
// Each try is an entry of the browser's history, so Back shows it again without another call.

import { describe } from "./advice.js";
import { cliCall, curlCall, pythonCall } from "./calls.js";
import { showPage, showPassages } from "./content.js";
import { follow, originOf } from "./credentials.js";
import { button, byId, element, fill } from "./dom.js";
import { clearFacts, showPageFacts, showSiteFacts } from "./facts.js";
import * as options from "./options.js";
import { call, endpoint, needsToken } from "./service.js";
import { showTiles } from "./tiles.js";

const MODES = {
  fetch: { path: "v1/fetch", waiting: "Fetching…" },
  search: { path: "v1/site/search", waiting: "Reading the site. The first search takes longest…" },
};
const ON_THE_FORM = ["url", "question", "one-page", "whole-site", "with-tiles", "fresh"];
const INVITATION = byId("status").textContent;

let current = new AbortController();
/** While the URL field holds a page that a search led to: that `page`, and the search's `site`. */
let opened = null;

/** Runs `task` in place of the last one. Ending that one frees its page in the service. */
async function start(waiting, task) {
  current.abort();
  current = new AbortController();
  const { signal } = current;
  // What has the focus may be about to go, and the keyboard would lose its place.
  if (document.activeElement.closest("#more-options, #status, #result")) byId("go").focus();
  byId("more-options").open = false; // It would keep the result out of sight.
  byId("viewer").close();
  byId("error").hidden = byId("result").hidden = true;
  byId("status").textContent = waiting;
  clearFacts();
  try {
    await options.load();
    if (!signal.aborted) await task(signal);
  } catch (error) {
    if (!signal.aborted) showError(error);
  }
}

/** `passage` is the text to scroll to, if a source is being opened. */
function submit(passage = "") {
  const [url, question] = ["url", "question"].map((id) => byId(id).value.trim());
  const mode = byId("whole-site").checked ? "search" : "fetch";
  const given = {
    [mode === "search" ? "query" : "prompt"]: question,
    fresh: byId("fresh").checked,
  };
  const set = Object.fromEntries(Object.entries(given).filter(([, value]) => value));
  showAddress();
  start(MODES[mode].waiting, (signal) => {
    // A try that gave no result is not worth going back to.
    history[history.state?.result ? "pushState" : "replaceState"](
      { form: formValues(), opened },
      "",
    );
    return ask({ mode, passage, request: { url, ...set, ...options.read(mode) } }, signal);
  });
}

/** Makes the call of the entry that is shown once more, in its place. */
function again(entry, changes = {}) {
  const request = { ...entry.request, ...changes };
  start(MODES[entry.mode].waiting, (signal) => ask({ ...entry, request }, signal));
}

async function ask({ mode, request, passage }, signal) {
  const started = performance.now();
  const result = await call(MODES[mode].path, options.withCredentials(mode, request), signal);
  const seconds = (performance.now() - started) / 1000;
  const allowed = await call("try/allow-private", { url: request.url }, signal);
  const entry = { ...history.state, mode, request, passage, result, seconds, allowed };
  try {
    history.replaceState(entry, "");
  } catch {
    // The browser will not keep a result this large. Back then brings only its form.
  }
  show(entry, signal, true);
}

function show(entry, signal, isNew) {
  const { mode, request, result, allowed } = entry;
  const whole = options.withCredentials(mode, request);
  byId("call-cli").textContent = cliCall(whole, allowed, result);
  byId("call-python").textContent = pythonCall(whole, allowed, result);
  byId("call-curl").textContent = curlCall(whole, endpoint(MODES[mode].path), needsToken);
  byId("result").hidden = false;
  // An image is its own screenshot.
  const hasTiles = mode === "fetch" && byId("with-tiles").checked && !result.images.length;
  byId("tiles-card").hidden = !hasTiles;
  showWarnings(result);
  if (mode === "search") {
    const further = button("Read further", () => again(entry));
    showSiteFacts(result, request.url, entry.seconds, further);
    showPassages(result, request.query, (source) => openSource(source, request.url));
  } else {
    const refetch = button("Fetch again", () => again(entry, { fresh: true }));
    showPageFacts(result, refetch);
    showPage(result, request, entry.passage);
  }
  if (hasTiles) showTiles(() => options.screenshotOf(request.url), result, signal, isNew);
}

const keptInputs = () => [...ON_THE_FORM.map((id) => [id, byId(id)]), ...options.keepable()];
const propertyOf = (input) => (["checkbox", "radio"].includes(input.type) ? "checked" : "value");
const formValues = () =>
  Object.fromEntries(keptInputs().map(([name, input]) => [name, input[propertyOf(input)]]));

/** Shows the history's present entry: after Back or Forward, or when the page is loaded again. */
function restore() {
  const entry = history.state;
  start(INVITATION, (signal) => {
    if (!entry?.form) return;
    for (const [name, input] of keptInputs()) {
      if (name in entry.form) input[propertyOf(input)] = entry.form[name];
    }
    opened = entry.opened;
    showAddress();
    showScope();
    if (entry.result) show(entry, signal, false);
  });
}

function openSource({ url, content }, site) {
  opened = { page: url, site };
  options.resetPage();
  readPage(url, content);
}

function readPage(url, passage = "") {
  if (opened?.page === byId("url").value) opened = { ...opened, page: url };
  byId("url").value = url;
  byId("question").value = "";
  byId("one-page").checked = true;
  showScope();
  submit(passage);
}

function showWarnings({ warnings, requested_url: asked = "", next_url: next = "" }) {
  // A page must not choose another site for the options on the form.
  const staysOnSite = next && originOf(next) === originOf(asked);
  const item = (warning) => {
    const goOn = warning.code === "MORE_PAGES" && staysOnSite;
    const more = goOn ? [" ", button("Read it", () => readPage(next))] : [];
    return element("li", "warning", ...describe(warning), ...more);
  };
  fill("warnings", warnings.map(item));
}

function showAddress() {
  follow();
  options.showChosen();
}

function showError(error) {
  byId("status").textContent = "";
  byId("result").hidden = true;
  fill(
    "error",
    describe({ code: error.code ?? "INTERNAL", message: error.message, body: error.body }),
  );
  byId("error").hidden = false;
  if (error.code === "UNAUTHORIZED") {
    byId("token").focus();
    byId("token").select();
  }
}

function showScope() {
  const isSite = byId("whole-site").checked;
  for (const each of document.querySelectorAll("[data-for]")) {
    each.toggleAttribute("hidden", each.matches("[data-for=site]") !== isSite);
  }
  byId("with-tiles").disabled = isSite;
  byId("go").textContent = isSite ? "Search" : "Fetch";
  byId("question").required = isSite;
  byId("question").placeholder = isSite
    ? "Asked of all pages under the URL"
    : "Optional: only what answers it";
  options.showChosen();
}

async function copy(pressed) {
  const source = byId(pressed.dataset.copy);
  try {
    await navigator.clipboard.writeText(source.textContent);
    pressed.textContent = "Copied";
  } catch {
    // Plain HTTP beyond localhost has no clipboard.
    getSelection().selectAllChildren(source);
    pressed.textContent = "Selected";
  }
  setTimeout(() => (pressed.textContent = "Copy"), 2000);
}

byId("form").addEventListener("submit", (event) => {
  event.preventDefault();
  submit();
});
byId("url").addEventListener("change", showAddress);
byId("scope").addEventListener("change", () => {
  // The next question is for the site that was searched, and not for the folder of one source.
  if (byId("whole-site").checked && opened?.page === byId("url").value) {
    byId("url").value = opened.site;
    showAddress();
  }
  showScope();
});
addEventListener("popstate", restore);
byId("more-options").addEventListener("input", options.showChosen);
byId("reset").addEventListener("click", options.reset);
for (const each of document.querySelectorAll("[data-copy]")) {
  each.addEventListener("click", () => copy(each));
}
showScope();
if (history.state) restore();
else options.load().catch(showError);
