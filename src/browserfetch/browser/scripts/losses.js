// Signs that a page lacks something: a hole in its content, or content that a timer took away.
// They decide what a failed request means, in failures.py.

const MAX_CHANGES = 50_000;
const HOLES =
  ":is(p, div, section, article, ul, ol, tbody, table, pre, span)[id], ul, ol, tbody, section, article, [class]:is(div, p)";

/** An empty box in the content that is there to be filled, as `<div id="reviews"></div>` is. */
function hasHole() {
  const scope = findAll("main, [role=main]")[0] ?? document;
  const isHole = (box) => {
    if (box.firstElementChild || box.shadowRoot || /\S/.test(box.textContent)) return false;
    if (!box.checkVisibility() || inChrome(box) || box.closest(`${CODE_BOXES}, a, button`))
      return false;
    const { position, clear, backgroundImage, maskImage } = getComputedStyle(box);
    const drawn = ["::before", "::after"].some(
      (part) => getComputedStyle(box, part).content !== "none",
    );
    const plain = [clear, backgroundImage, maskImage].every((value) => value === "none");
    // An empty span before a heading is only a place to link to.
    const anchor = box.localName === "span" && !box.previousSibling;
    return plain && !drawn && !anchor && !/absolute|fixed/.test(position);
  };
  return findAll(HOLES, scope).some(isHole);
}

const looksUnfinished = () => stage() !== "content" || looksLoading() || hasHole();

/** What the page knows of its failed requests, and how it stands. The page can answer anything. */
function reviewLosses(doubts) {
  if (!doubts && !pending().mishaps) return null;
  const said = { ...ask("mishaps") };
  const list = (value) => (Array.isArray(value) ? value : []);
  const stem = (path) => path.split("?")[0].match(/([^/.]*)[^/]*\/?$/)[1];
  const ownStem = stem(/^#!?\//.test(location.hash) ? location.hash : location.pathname);
  const mishaps = list(said.mishaps).map((each) => ({
    url: `${each?.url}`,
    kind: `${each?.kind}`,
    method: `${each?.method}`,
    fault: `${each?.fault}`,
    wanted: !!each?.wanted,
    brief: !!each?.brief,
    fed: !!each?.fed,
    went_on: !!each?.wentOn,
    changed_content: !!each?.changedContent,
    changed_landmarks: !!each?.changedLandmarks,
    named_after_page: !!ownStem && stem(`${each?.url}`) === ownStem,
  }));
  const apologises = progress.size < 5 * THIN && saysNotFound();
  return {
    mishaps,
    scripts_run: list(said.scriptsRun).map(String),
    embedded: EMBEDDED,
    has_content: stage() === "content" && !looksLoading() && !apologises,
    has_hole: hasHole(),
  };
}

// What went wrong on this page of an app says nothing of its next.
untilLeft.signal.addEventListener("abort", () => ask("forgetMishaps"));

/** Records changes to the document, so that they can be taken back. */
function recordChanges() {
  const records = [];
  const keep = (found) => {
    for (const record of found) if (records.length < MAX_CHANGES) records.push(record);
  };
  const observer = new MutationObserver(keep);
  const all = {
    subtree: true,
    childList: true,
    attributeOldValue: true,
    characterDataOldValue: true,
  };
  for (const root of rootsUnder(document)) observer.observe(root, all);
  const stop = () => {
    keep(observer.takeRecords());
    observer.disconnect();
    return records.length;
  };
  const undo = () => {
    if (stop() < MAX_CHANGES) records.reverse().forEach(undoChange);
  };
  return { stop, undo };
}

function undoChange({
  type,
  target,
  attributeName,
  oldValue,
  addedNodes,
  removedNodes,
  nextSibling,
}) {
  if (type === "characterData") target.data = oldValue;
  else if (type === "attributes" && oldValue === null) target.removeAttribute(attributeName);
  else if (type === "attributes") target.setAttribute(attributeName, oldValue);
  for (const node of addedNodes) if (node.parentNode === target) node.remove();
  const before = nextSibling?.parentNode === target ? nextSibling : null;
  for (const node of removedNodes) if (!node.contains(target)) target.insertBefore(node, before);
}

function shownText() {
  const tops = rootsUnder(document).flatMap((root) =>
    root === document ? [document.body] : [...root.children],
  );
  return tops.map((each) => each?.innerText ?? "").join("\n");
}

/**
 * For timers that are run early on a page that has content: a countdown must not lead away, nor a
 * session timeout clear it. Returns a function that ends the watch, and puts back what was lost.
 */
function guardContent() {
  const [before, changes, ended] = [shownText(), recordChanges(), new AbortController()];
  const stay = (event) => {
    if (event.destination.sameDocument || !event.cancelable) return;
    event.preventDefault();
    remarks.add(`countdown:${event.destination.url.split("?")[0].slice(0, 150)}`);
  };
  window.navigation?.addEventListener("navigate", stay, { signal: ended.signal });
  return () => {
    ended.abort();
    if (!changes.stop()) return;
    const after = shownText();
    const lines = new Set(after.split("\n"));
    const kept = before.split("\n").filter((line) => lines.has(line));
    const replaced = kept.join().length < before.length / 2 && after.length < before.length * 0.8;
    if (!replaced) return;
    changes.undo();
    remarks.add("replaced");
  };
}
