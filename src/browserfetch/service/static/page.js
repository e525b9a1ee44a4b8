// One try, from top to bottom: read the form, call the service, show the result or the error.

import { describe } from "./advice.js";
import { cliCall, curlCall, pythonCall } from "./calls.js";
import { showPage, showPassages } from "./content.js";
import { button, byId, element, fill } from "./dom.js";
import { clearFacts, showPageFacts, showSiteFacts } from "./facts.js";
import * as options from "./options.js";
import { call, endpoint, needsToken } from "./service.js";
import { showTiles } from "./tiles.js";

let current = new AbortController();

/** Runs `task` in place of the last one. Ending that one frees its page in the service. */
async function start(waiting, task) {
  current.abort();
  current = new AbortController();
  const { signal } = current;
  // What has the focus may be about to go, and the keyboard would lose its place.
  if (document.activeElement.closest("#more-options, #status, #result")) byId("go").focus();
  byId("more-options").open = false; // It would keep the result out of sight.
  byId("error").hidden = byId("result").hidden = true;
  byId("status").textContent = waiting;
  clearFacts();
  try {
    await options.load();
    await task(signal);
  } catch (error) {
    if (!signal.aborted) showError(error);
  }
}

function submit() {
  const [url, question] = ["url", "question"].map((id) => byId(id).value.trim());
  if (byId("whole-site").checked) {
    start("Reading the site. The first search takes longest…", (signal) =>
      search({ url, query: question, ...options.read("search") }, signal),
    );
  } else {
    const given = { prompt: question, fresh: byId("fresh").checked };
    const set = Object.fromEntries(Object.entries(given).filter(([, value]) => value));
    start("Fetching…", (signal) => fetchPage({ url, ...set, ...options.read("fetch") }, signal));
  }
}

async function fetchPage(request, signal) {
  const shot = byId("with-tiles").checked && options.screenshotOf(request);
  const page = await ask("v1/fetch", request, signal);
  const again = () => start("Fetching…", (next) => fetchPage({ ...request, fresh: true }, next));
  showPageFacts(page, button("Fetch again", again));
  showWarnings(page);
  showPage(page, request);
  // An image is its own screenshot.
  byId("tiles-card").hidden = !shot || page.images.length > 0;
  if (!byId("tiles-card").hidden) showTiles(shot, page, signal);
}

async function search(request, signal) {
  const started = performance.now();
  const found = await ask("v1/site/search", request, signal);
  showSiteFacts(found, request.url, (performance.now() - started) / 1000);
  showWarnings(found);
  showPassages(found, request.query, readPage);
  byId("tiles-card").hidden = true;
}

/** Makes the call, and shows how to make it from elsewhere. */
async function ask(path, request, signal) {
  const result = await call(path, request, signal);
  const allowed = await call("try/allow-private", { url: request.url }, signal);
  byId("call-cli").textContent = cliCall(request, allowed, result);
  byId("call-python").textContent = pythonCall(request, allowed, result);
  byId("call-curl").textContent = curlCall(request, endpoint(path), needsToken);
  byId("result").hidden = false;
  return result;
}

function readPage(url) {
  byId("url").value = url;
  byId("question").value = "";
  byId("one-page").checked = true;
  showScope();
  submit();
}

function showWarnings({ warnings, requested_url: asked = "", next_url: next = "" }) {
  // The form may hold headers and cookies, and a page must not choose another site for them.
  const staysOnSite = next && new URL(next).origin === new URL(asked).origin;
  const item = (warning) => {
    const goOn = warning.code === "MORE_PAGES" && staysOnSite;
    const more = goOn ? [" ", button("Read it", () => readPage(next))] : [];
    return element("li", "warning", ...describe(warning), ...more);
  };
  fill("warnings", warnings.map(item));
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
  byId("with-tiles").disabled = byId("fresh").disabled = isSite;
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
byId("scope").addEventListener("change", showScope);
byId("more-options").addEventListener("input", options.showChosen);
byId("reset").addEventListener("click", options.reset);
for (const each of document.querySelectorAll("[data-copy]")) {
  each.addEventListener("click", () => copy(each));
}
showScope();
options.load().catch(showError);
