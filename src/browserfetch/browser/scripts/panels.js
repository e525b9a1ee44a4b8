// Opens tabs and accordions whose panels do not exist until they are clicked. A panel that is in
// the DOM already is left to reading/. Each `yield` waits for the page to settle.

const MAX_CLICKS = 300;
const NOT_A_DISCLOSURE =
  "[aria-haspopup]:not([aria-haspopup=false]), [role=combobox], [role=menuitem], [role=tab], [role=treeitem], input, select, [popovertarget]";
let clicks = 0;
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

function mayPress(control) {
  const link = control.closest("a[href]")?.getAttribute("href");
  const leaves = link && !/^(#(?![/!])|javascript:)/.test(link);
  const off = control.matches(":disabled, [aria-disabled=true]");
  return (
    !leaves &&
    !off &&
    isShown(control) &&
    !inChrome(control) &&
    !control.closest("[role=dialog], dialog")
  );
}

function press(control) {
  if (++clicks > MAX_CLICKS) return void remarks.add("panels");
  // The page's handlers run, and the browser's own action (submit, follow a link) does not.
  const acts = control.closest("a[href]") || (control.form && control.type !== "button");
  const cancel = (event) => acts && event.preventDefault();
  addEventListener("click", cancel, true);
  const options = { bubbles: true, cancelable: true, composed: true, button: 0 };
  for (const type of ["pointerdown", "mousedown", "pointerup", "mouseup", "click"]) {
    control.dispatchEvent(new PointerEvent(type, options));
  }
  removeEventListener("click", cancel, true);
}

function controlled(control) {
  const id = control.getAttribute("aria-controls")?.trim().split(/\s+/)[0];
  return (id && control.getRootNode().getElementById(id)) || null;
}

const isFilled = (panel) =>
  !!panel && textNodes(panel).some((node) => !LOADING_TEXT.test(node.data));

/** What follows a control, or the heading around it. */
function following(control) {
  let head = control;
  for (let up = 0; up < 3 && !head.nextElementSibling && head.parentElement; up++)
    head = head.parentElement;
  return head.nextElementSibling;
}

/** What captured HTML to put where, once nothing will be redrawn any more. */
function* openPanels(scope) {
  const later = [];
  yield* openAccordions(scope, later);
  for (const find of findAll("[role=tablist]", scope()).map(track)) {
    if (find() && !inChrome(find()) && !isRead(find())) yield* readTabs(find, later);
  }
  for (const place of later) place();
}

/** Unfolds what an open panel holds, and captures it before it is closed again. */
function* readPanel(element, more) {
  const panel = track(element);
  const scope = () => panel() ?? document.createElement("div");
  yield* openPanels(scope);
  yield* scrollPanes(scope());
  panelsRead.add(scope());
  return revealed(panel() ?? element, more);
}

/** The next tab may be drawn with the same elements, so what is known of them no longer holds. */
function forgetInside(panel) {
  for (const known of [panelsRead, panesRead, ...Object.values(captures)]) {
    for (const element of known.keys()) if (isInside(element, panel)) known.delete(element);
  }
}

/** Frameworks split one word over neighbouring text nodes. */
function labelOf(tab) {
  const parts = textNodes(tab).map(
    (node, at, all) => (node.previousSibling === all[at - 1] ? "" : " ") + node.data,
  );
  return parts.join("").replace(/\s+/g, " ").trim() || tab.ariaLabel || "";
}

const tabsOf = (list) => (list ? findAll("[role=tab]", list) : []);

function panelsOf(list) {
  const named = tabsOf(list).map(controlled).filter(Boolean);
  if (named.length) return [...new Set(named)];
  for (let box = parentOf(list), up = 0; box && up < 5; box = parentOf(box), up++) {
    const panels = findAll("[role=tabpanel]", box).filter((each) => !isInside(list, each));
    const outermost = panels.filter(
      (each) => !panels.some((other) => other !== each && other.contains(each)),
    );
    const others = findAll("[role=tablist]", box).filter((each) => each !== list);
    const nextList = others.find(
      (each) => isAfter(list, each) && !outermost.some((panel) => panel.contains(each)),
    );
    const own = outermost.filter(
      (each) => isAfter(list, each) && !(nextList && isAfter(nextList, each)),
    );
    if (own.length) return own;
  }
  // With no roles to go by, the panel is what comes after the bar and its arrows.
  for (let bar = list, up = 0; bar && up < 5; bar = parentOf(bar), up++) {
    if (isFilled(bar.nextElementSibling)) return [bar.nextElementSibling];
  }
  return [];
}

function isAfter(first, second) {
  const position = first.compareDocumentPosition(second);
  return !!(position & (Node.DOCUMENT_POSITION_FOLLOWING | Node.DOCUMENT_POSITION_DISCONNECTED));
}

function* readTabs(find, later) {
  const tabs = tabsOf(find());
  if (tabs.length < 2 || panelsOf(find()).filter(isFilled).length >= tabs.length) return;
  const chosen = Math.max(
    0,
    tabs.findIndex((tab) => tab.ariaSelected === "true"),
  );
  const shows = (panel) =>
    isShown(panel) && (isFilled(panel) || findAll("img, video, iframe", panel).length);
  const shownPanel = () => find() && panelsOf(find()).find(shows);
  const read = [];
  const seen = new Set();
  const clicksBefore = clicks;
  for (const index of [chosen, ...[...tabs.keys()].filter((each) => each !== chosen)]) {
    const tab = tabsOf(find())[index];
    if (!tab || (index !== chosen && !mayPress(tab))) continue;
    const label = labelOf(tab);
    if (tab.ariaSelected !== "true") {
      panelsOf(find()).forEach(forgetInside);
      yield press(tab);
    }
    if (!shownPanel()) continue;
    seen.add(shownPanel().role === "tabpanel" ? index : shownPanel().innerHTML);
    read[index] = yield* readPanel(shownPanel(), ` role="tabpanel" aria-label="${escape(label)}"`);
  }
  const first = tabsOf(find())[chosen];
  if (first && first.ariaSelected !== "true" && mayPress(first)) yield press(first);
  // What looked like the panel did not change, so the real one was not found.
  if (seen.size < 2 && (!read.length || read[chosen]))
    return void (clicks > clicksBefore && remarks.add("panels"));
  for (const panel of find() ? panelsOf(find()) : []) panelsRead.add(panel);
  later.push(() => {
    if (!find()) return void remarks.add("panels");
    for (const panel of panelsOf(find())) captures.instead.set(panel, "");
    captures.instead.set(find(), `<div>${read.join("")}</div>`);
  });
}

function revealed(panel, more = "") {
  finishAnimations();
  const html = serialize(panel).replace(/^(<[^>]*?) role="tabpanel"/, "$1");
  return `<div${more} data-bf="revealed">${html}</div>`;
}

function* openAccordions(scope, later) {
  const tried = new WeakSet();
  const lazy = (control) => {
    const panel = controlled(control) ?? following(control);
    const waits =
      isFilled(panel) && (controlled(control) || !isShown(panel) || panel.clientHeight < 2);
    return (
      !tried.has(control) &&
      !waits &&
      !control.matches(NOT_A_DISCLOSURE) &&
      mayPress(control) &&
      !isRead(control)
    );
  };
  for (let depth = 0; depth < 4 && scope(); depth++) {
    const folded = findAll("details:not([open])", scope()).filter((each) => !inChrome(each));
    const empty = folded.filter((each) => textOf(each, isSummary).length < BLANK);
    for (const details of empty) {
      details.removeAttribute("name"); // Or opening one would close the others.
      details.open = true;
    }
    const controls = findAll("[aria-expanded=false]", scope()).filter(lazy);
    if (!controls.length && !empty.length) return;
    const finders = controls.map(track);
    for (const find of finders) if (find()?.ariaExpanded === "false") press(find());
    yield;
    // Where opening one closes the rest, each is read while it is open.
    const closed = finders.filter((find) => find()?.ariaExpanded === "false");
    if (closed.length < finders.length && closed.length) yield* readOneByOne(finders, later);
    for (const find of finders) if (find()) tried.add(find());
  }
}

const isSummary = (element) => element.localName === "summary";

function* readOneByOne(finders, later) {
  for (const find of finders) {
    if (find()?.ariaExpanded === "false") yield press(find());
    const panel = find()?.ariaExpanded === "true" && (controlled(find()) ?? following(find()));
    if (!isFilled(panel)) continue;
    const html = yield* readPanel(panel);
    later.push(() => {
      const control = find();
      if (!control) return void remarks.add("panels");
      if (control.ariaExpanded !== "true")
        captures.after.set(control.closest("h1, h2, h3, h4, h5, h6") ?? control, html);
      if (control.ariaExpanded !== "true" && panel.isConnected) captures.instead.set(panel, "");
    });
  }
}
