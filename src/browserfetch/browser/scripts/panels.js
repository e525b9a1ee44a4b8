// What tabs.js and folds.js share: pressing a control, and capturing the panel that it shows.
// A panel that is in the DOM and declared as one is left to readers/.
//
// Nothing here submits, navigates or presses an ordinary button. A control with no ARIA is pressed
// only on two signs, under `onTrial`, and counts only if a panel then shows.
// Each `yield` waits for the page to settle.

const MAX_CLICKS = 300;
const ACTION =
  /^(delete|remove|buy|pay|order|submit|send|save|cancel|confirm|(un)?subscribe|add|vote|reset|clear|start|stop|run|accept|reject|download|play|check ?out|(sign|log) ?(in|off|out|up))\b/i;
let clicks = 0;
let isOnTrial = false;
const panelsRead = new Set();
const isRead = (element) => !!closest(element, (each) => panelsRead.has(each));

/** Finds an element again after the page has redrawn it, by its place in the tree. */
function track(element) {
  const path = [];
  for (let each = element; parentOf(each); each = parentOf(each))
    path.unshift(childrenOf(parentOf(each)).indexOf(each));
  const again = () =>
    path.reduce((node, index) => node && childrenOf(node)[index], document.documentElement);
  return () =>
    element.isConnected ? element : again()?.localName === element.localName ? again() : null;
}

/** A tab may stand in an application's bar, and name a panel that does not. */
const isTabOfContent = (tab) =>
  tab.role === "tab" && controlled(tab)?.role === "tabpanel" && !inAppFrame(controlled(tab));

function mayPress(control) {
  const link = control.closest("a[href]")?.getAttribute("href");
  const leaves = link && !/^(#(?![/!])|javascript:)/.test(link);
  const off = control.matches(":disabled, [aria-disabled=true]");
  return (
    !leaves &&
    !off &&
    isShown(control) &&
    (!inAppFrame(control) || isTabOfContent(control)) &&
    !control.closest("[role=dialog], dialog")
  );
}

/** The labels of panels that gave nothing, each with a way to find its panel, which may yet fill. */
const unopenedPanels = new Map();

function unopened(label, findPanel = () => null) {
  unopenedPanels.set(label.slice(0, 60).toWellFormed(), findPanel);
}

const stillUnopened = () =>
  [...unopenedPanels].filter(([, find]) => !isFilled(find())).map(([label]) => label);

function press(control) {
  if (++clicks > MAX_CLICKS) return unopened(labelOf(control));
  // The page's handlers run, and the browser's own action (submit, follow a link) does not.
  const acts = control.closest("a[href]") || (control.form && control.type !== "button");
  const cancel = (event) => acts && event.preventDefault();
  addEventListener("click", cancel, true);
  // Some bars find the tab by where the pointer is.
  const { x, y, width, height } = control.getBoundingClientRect();
  const place = { clientX: x + width / 2, clientY: y + height / 2 };
  const options = { bubbles: true, cancelable: true, composed: true, button: 0, ...place };
  for (const type of ["pointerdown", "mousedown", "pointerup", "mouseup", "click"]) {
    control.dispatchEvent(new PointerEvent(type, options));
  }
  removeEventListener("click", cancel, true);
}

function pressRightArrow(target) {
  const key = { key: "ArrowRight", code: "ArrowRight", keyCode: 39, which: 39 };
  const options = { ...key, bubbles: true, cancelable: true, composed: true };
  for (const type of ["keydown", "keyup"]) target.dispatchEvent(new KeyboardEvent(type, options));
}

/**
 * Runs `steps` with the page's writes to the site held back. If they return false, or the page
 * tried to leave, its changes are undone: a router draws its next page even when it may not go there.
 */
function* onTrial(steps) {
  const [changes, stopped] = [recordChanges(), navigationsStopped];
  const wasOnTrial = isOnTrial;
  const hold = (on) => {
    isOnTrial = on;
    ask("hold", { on });
  };
  untilLeft.signal.addEventListener("abort", () => hold(false));
  hold(true);
  const stands = yield* steps(() => navigationsStopped > stopped);
  hold(wasOnTrial);
  if (stands && navigationsStopped === stopped) changes.stop();
  else changes.undo();
}

/**
 * Whether the page has waited in vain for a request that `onTrial` held back. A socket does not
 * show whether a reply is awaited, so its message counts if the press has had no effect.
 */
const wasRefused = (hadNoEffect = false) => !!ask("refused", { orSent: hadNoEffect });

/** Whether a click on the element would be heard. `listening` is what hooks/ knows. */
function takesClicks(element, listening) {
  const listens = (each) => !!each && (listening.has(each) || each.hasAttribute("onclick"));
  return (
    listens(element) ||
    listens(element.parentElement) ||
    element.matches("button, a[href]") ||
    getComputedStyle(element).cursor === "pointer"
  );
}

function controlled(control) {
  const byId = (id) => (id && control.getRootNode().getElementById(id)) || null;
  const named = byId(control.getAttribute("aria-controls")?.trim().split(/\s+/)[0]);
  const linked = control.role === "tab" ? byId(control.hash?.slice(1)) : null;
  return named ?? (linked?.role === "tabpanel" ? linked : null);
}

const isRealText = (node) => !LOADING_TEXT.test(node.data);
const isFilled = (panel) => textNodes(panel, undefined, isRealText).some(isRealText);

/** A server with a line to the page may draw into a named box only once its panel shows. */
const isComplete = (panel) =>
  isFilled(panel) &&
  (isOpenToView(panel) ||
    !findAll(":is(div, pre, p, tbody)[id]:empty", panel).length ||
    !pending().streams);

const isOpenToView = (box) =>
  (isShown(box) && box.getBoundingClientRect().height >= 2) ||
  getComputedStyle(box).display === "contents";

/** What a reader sees of a box, to tell whether a press has changed it. */
function viewOf(box) {
  if (!box || isNotText(box) || !isOpenToView(box)) return "";
  const pictures = findAll("img, video, iframe, canvas", box).filter(isShown);
  const text = box.innerText?.trim() || textOf(box, (each) => !isOpenToView(each));
  return [text, ...pictures.map((each) => `<${each.src}>`)].join("\n").trim();
}

/** Opens what is in `scope`. Captured HTML is put in place last, when nothing is redrawn any more. */
function* openPanels(scope) {
  const later = [];
  const listening = () => new Set(askForElements("clickable"));
  yield* expandAll(scope);
  yield* openAccordions(scope, later);
  yield* openPlainFolds(scope, listening(), later);
  yield* openEllipses(scope, listening());
  yield* openPopovers(scope, later);
  for (const find of tabBars(scope(), listening()).map(track)) {
    if (find() && !isRead(find())) yield* readTabs(find, later);
  }
  // Branches come last, since there may be hundreds, and a tab's redraw may close them.
  const pressed = clicks;
  yield* openBranches(scope);
  if (clicks > pressed) yield* openAccordions(scope, later);
  for (const place of later) place();
  yield* readPagers(scope());
}

function* unfoldInside(scope) {
  yield* readGrids(scope());
  yield* openPanels(scope);
  yield* scrollPanes(scope());
  noteShortfalls(scope());
}

/** Unfolds what an open panel holds, and captures it before it is closed again. */
function* readPanel(element) {
  const panel = track(element);
  const scope = () => panel() ?? document.createElement("div");
  yield* unfoldInside(scope);
  panelsRead.add(scope());
  return revealed(panel() ?? element);
}

/** The next tab may be drawn with the same elements, so what is known of them no longer holds. */
function forgetInside(panel) {
  for (const known of [panelsRead, panesRead, rowsCollected, ...Object.values(captures)]) {
    for (const element of known.keys()) if (isInside(element, panel)) known.delete(element);
  }
  // What the last panel lacked is still lacking, whatever is found of the same element next.
  for (const [element, shortfall] of isTurning ? [] : [...shortfalls]) {
    if (!(element instanceof Element && isInside(element, panel))) continue;
    shortfalls.delete(element);
    shortfalls.set(shortfall, shortfall);
  }
}

/** Frameworks split one word over neighbouring text nodes. */
function labelOf(tab) {
  const parts = textNodes(tab, (each) => each !== tab && each.ariaHidden === "true").map(
    (node, at, all) => (node.previousSibling === all[at - 1] ? "" : " ") + node.data,
  );
  return parts.join("").replace(/\s+/g, " ").trim() || tab.ariaLabel || "";
}

function revealed(panel) {
  finishAnimations();
  const html = serialize(panel).replace(/^(<[^>]*?) role="tabpanel"/, "$1");
  return `<div data-bf="revealed">${html}</div>`;
}
