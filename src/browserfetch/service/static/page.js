import { cliCall, curlCall, pythonCall } from "./calls.js";
import * as panels from "./panels.js";

const { byId } = panels;
const DEFAULTS = { prompt: "", selector: "", format: "markdown", render: "auto" };
const needsToken = !byId("token-field").hidden;
const endpoint = (name) => new URL(`v1/${name}`, location.href).href;

let current = new AbortController();

class Failure extends Error {
  constructor({ code, message }) {
    super(message);
    this.code = code;
  }
}

function readForm() {
  const request = { url: byId("url").value.trim() };
  for (const [name, usual] of Object.entries(DEFAULTS)) {
    const value = byId(name).value.trim();
    if (value !== usual) request[name] = value;
  }
  return byId("fresh").checked ? { ...request, fresh: true } : request;
}

async function call(name, request, signal) {
  const token = byId("token").value.trim();
  const headers = { "Content-Type": "application/json" };
  if (/^[!-~]+$/.test(token)) headers.Authorization = `Bearer ${token}`;
  const options = { method: "POST", headers, body: JSON.stringify(request), signal };
  let response, reply;
  try {
    response = await fetch(endpoint(name), options);
    reply = await response.json();
  } catch {
    const message = response
      ? `The service, or a proxy before it, answered ${response.status}.`
      : "The service did not answer. Is it still running?";
    throw new Failure({ code: "NO_ANSWER", message });
  }
  if (!response.ok) throw new Failure(reply.error);
  return reply;
}

async function run() {
  // Ending the last request frees its page in the service.
  current.abort();
  current = new AbortController();
  const { signal } = current;
  const request = readForm();
  showCalls(request);
  byId("error").hidden = byId("result").hidden = true;
  byId("status").textContent = "Fetching…";
  try {
    const page = await call("fetch", request, signal);
    showPage(page, request);
    if (byId("with-tiles").checked) await takeTiles(request, 0, [page], signal);
  } catch (error) {
    if (!signal.aborted) showError(error);
  }
}

function showCalls(request) {
  byId("call-cli").textContent = cliCall(request);
  byId("call-python").textContent = pythonCall(request);
  byId("call-curl").textContent = curlCall(request, endpoint("fetch"), needsToken);
  byId("calls").hidden = false;
}

function showPage(page, request) {
  byId("result").hidden = false;
  byId("tiles-card").hidden = !byId("with-tiles").checked;
  byId("more").hidden = true;
  byId("tiles").replaceChildren();
  panels.showSummary(page);
  panels.showContent(page, request.format);
  panels.showFacts([page]);
  panels.showTimings(page.timings);
}

function showError(error) {
  if (error.code === "UNAUTHORIZED") {
    error.message = "Enter the token that the service was started with.";
    byId("token").focus();
  }
  byId("status").textContent = "";
  byId("error").replaceChildren(...panels.describe(error));
  byId("error").hidden = false;
}

async function takeTiles(request, first, results, signal) {
  const { url, selector } = request;
  const waiting = panels.noteOnTiles("quiet", "Taking the screenshot…");
  try {
    const options = { url, selector, full_page: !selector, start_tile: first };
    if (first) options.version = results.at(-1).version;
    const shot = await call("screenshot", options, signal);
    panels.addTiles(shot, first);
    panels.showFacts([...results, shot]);
    byId("more").hidden = shot.next_tile === null;
    byId("more").onclick = () => {
      byId("more").hidden = true;
      byId("tiles").focus();
      takeTiles(request, shot.next_tile, [...results, shot], signal);
    };
  } catch (error) {
    if (!signal.aborted) panels.noteOnTiles("problem", ...panels.describe(error));
  } finally {
    waiting.remove();
  }
}

async function copy(button) {
  const source = byId(button.dataset.copy);
  try {
    await navigator.clipboard.writeText(source.textContent);
    button.textContent = "Copied";
  } catch {
    // Plain HTTP beyond localhost has no clipboard.
    getSelection().selectAllChildren(source);
    button.textContent = "Selected";
  }
  setTimeout(() => (button.textContent = "Copy"), 2000);
}

byId("form").addEventListener("submit", (event) => {
  event.preventDefault();
  run();
});
for (const button of document.querySelectorAll("[data-copy]")) {
  button.addEventListener("click", () => copy(button));
}
