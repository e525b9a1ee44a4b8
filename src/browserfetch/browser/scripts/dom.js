// What the other scripts of the isolated world share: the flat tree, and a line to hooks/.

const CHROME =
  "nav, footer, body > header, aside, [role=navigation], [role=banner], [role=contentinfo]";
const APP_FRAME = `${CHROME}, [role=complementary], [role=toolbar], [role=menubar]`;
const NOT_TEXT = "script, style, noscript, template, head, svg:not(:has(foreignObject))";
const NOT_TEXT_TAGS = new Set(NOT_TEXT.match(/(?<=^| )\w+/g));
const EMBEDDED = window !== top;
const MAX_NODES = 400_000;
/** Ends our listeners, when a crawl moves on to the next page of an app. */
const untilLeft = new AbortController();

/** An element's children as drawn: its shadow tree, or what a slot was given. */
function childrenOf(element) {
  const assigned = element.localName === "slot" && element.assignedNodes?.();
  if (assigned?.length) return assigned;
  const children = [];
  const parent = element.shadowRoot ?? element;
  for (let node = parent.firstChild; node; node = node.nextSibling) children.push(node);
  return children;
}

function parentOf(node) {
  return node.assignedSlot ?? node.parentElement ?? node.parentNode?.host ?? null;
}

function closest(node, test) {
  while (node && !(node.nodeType === Node.ELEMENT_NODE && test(node))) node = parentOf(node);
  return node;
}

const isInside = (node, ancestor) => !!closest(node, (each) => each === ancestor);
// Through the prototype, since a form's field named "matches" would hide the method.
const isChrome = (element) => Element.prototype.matches.call(element, CHROME);
const isNotText = (element) => NOT_TEXT_TAGS.has(element.localName) && element.matches(NOT_TEXT);
const inChrome = (node) => !!closest(node, isChrome);
const kindOf = (element) => `${element.localName} ${element.classList[0]}`;
const isShown = (element) => element.checkVisibility({ visibilityProperty: true });

/** Whether the node is in an application's own bars and side columns, which unfolding leaves alone. */
function inAppFrame(node) {
  const isFrame = (each) => Element.prototype.matches.call(each, APP_FRAME);
  if (closest(node, isFrame)) return true;
  const isMain = (each) => each.localName === "main" || each.role === "main";
  return !closest(node, isMain) && !!closest(node, isSideColumn);
}

/** It stands at one side of the window, is about as high, and stays there. */
function isSideColumn(element) {
  const { left, right, top, width, height } = element.getBoundingClientRect();
  const atSide = left < 80 !== right > innerWidth - 80;
  if (!atSide || !width || height < innerHeight * 0.7 || height > innerHeight + 1) return false;
  const stays = /fixed|sticky/.test(getComputedStyle(element).position);
  if (stays) return width < innerWidth * 0.45;
  return width < innerWidth * 0.3 && top < 200 && pageScroller().scrollHeight < innerHeight + 20;
}

/** What is known of the document for as long as it does not change. */
const facts = new Map();
const watcher = new MutationObserver(() => forgetDocument());
const CHANGES = {
  subtree: true,
  childList: true,
  characterData: true,
  attributeFilter: ["hidden", "role"],
};

function forgetDocument() {
  facts.clear();
  watcher.disconnect();
}

/** Runs `find` again only if elements or text have changed since it last ran. */
function remembered(find) {
  if (watcher.takeRecords().length) forgetDocument();
  if (!facts.size) {
    const roots = findRoots(document);
    facts.set(findRoots, roots);
    for (const root of roots) watcher.observe(root, CHANGES);
    addEventListener(`${CHANNEL}-root`, forgetDocument, { signal: untilLeft.signal });
    // The parser attaches shadow roots with no sign of it.
    if (document.readyState === "loading") queueMicrotask(forgetDocument);
  }
  if (!facts.has(find)) facts.set(find, find());
  return facts.get(find);
}

/** `top` and every shadow root under it. */
const rootsUnder = (top) => (top === document ? remembered(findRoots) : findRoots(top));

function findRoots(top) {
  const roots = top.shadowRoot ? [top, top.shadowRoot] : [top];
  for (const root of roots) {
    // Touching an element is what costs, and most of a manual's are highlighted words.
    for (const { shadowRoot } of root.querySelectorAll(":not(pre span)"))
      if (shadowRoot) roots.push(shadowRoot);
  }
  return roots;
}

/** @param {ParentNode} top */
function findAll(selector, top = document) {
  if (top === document.documentElement) top = document;
  return rootsUnder(top).flatMap((root) => [...root.querySelectorAll(selector)]);
}

/**
 * The text nodes under `top` that hold words, but for those in elements that `skip` picks. The walk
 * ends with the first for which `isEnough` holds.
 */
function textNodes(top, skip = (_) => false, isEnough = (_) => false) {
  const found = [];
  const stack = top ? [top] : [];
  for (let seen = 0; stack.length && seen < MAX_NODES; seen++) {
    const node = stack.pop();
    if (node.nodeType === Node.TEXT_NODE) {
      if (!/\S/.test(node.data)) continue;
      found.push(node);
      if (isEnough(node)) break;
    } else if (node.nodeType === Node.ELEMENT_NODE && !isNotText(node) && !skip(node)) {
      const children = childrenOf(node);
      for (let index = children.length; index--; ) stack.push(children[index]);
    }
  }
  return found;
}

function textOf(element, skip) {
  return textNodes(element, skip)
    .map((node) => node.data.trim())
    .join(" ");
}

/** As `textContent`, which is quicker but sees nothing of shadow trees and slots. */
const flatText = (element) =>
  rootsUnder(document).length > 1 ? textOf(element) : element.textContent;

/** Asks hooks/. Null if the page has broken it. */
function ask(question, values = {}, target = window) {
  let answer = null;
  const hear = (event) => (answer = JSON.parse(event.detail));
  addEventListener(`${CHANNEL}-answer`, hear);
  const detail = JSON.stringify({ question, ...values });
  target.dispatchEvent(new CustomEvent(CHANNEL, { detail, composed: true }));
  removeEventListener(`${CHANNEL}-answer`, hear);
  return answer;
}

/** The elements that hooks/ points at in answer to a question. */
function askForElements(question) {
  const found = [];
  const hear = (event) => found.push(event.composedPath()[0]);
  addEventListener(`${CHANNEL}-element`, hear, true);
  ask(question);
  removeEventListener(`${CHANNEL}-element`, hear, true);
  return found;
}

// Where a sandbox forbids scripts, ours run, but no timer or callback of theirs ever does.
const isInert = () => matchMedia("(scripting: none)").matches;
const sleep = (milliseconds) =>
  isInert() || new Promise((resolve) => setTimeout(resolve, milliseconds));

/**
 * Resolves once a frame has been laid out and the tasks that it led to have run. A frame that is
 * out of view is never laid out, and some pages are never idle, hence the timer.
 * @returns {Promise<void>}
 */
function nextFrame() {
  if (isInert()) return Promise.resolve();
  return new Promise((resolve) => {
    const fallback = setTimeout(resolve, EMBEDDED ? 40 : 1000);
    requestAnimationFrame(async () => {
      await scheduler.postTask(() => clearTimeout(fallback), { priority: "background" });
      resolve();
    });
  });
}

/** Those that have an end. */
function runningAnimations() {
  const ends = (animation) =>
    animation.playState !== "finished" &&
    animation.playbackRate &&
    Number.isFinite(animation.effect?.getComputedTiming().endTime);
  return rootsUnder(document).flatMap((root) => root.getAnimations().filter(ends));
}

/** Returns whether there was any to finish. */
function finishAnimations() {
  const running = runningAnimations();
  for (const animation of running) animation.finish();
  return running.length > 0;
}

/** The boxes that have no scroll bar of the browser's, and that a script scrolls by the wheel. */
const scrolledByScript = new WeakSet();

function scrollsItself(element) {
  return (
    element.clientHeight > 50 &&
    element.scrollHeight > element.clientHeight + 20 &&
    element !== document.scrollingElement &&
    (scrolledByScript.has(element) || /auto|scroll/.test(getComputedStyle(element).overflowY))
  );
}

const pageScroller = () => document.scrollingElement ?? document.documentElement;
/** For a box whose rows a script redraws, as a terminal's: the empty pane that holds its scroll bar. */
const scrollBars = new WeakMap();

function scrollerOf(element) {
  const box = closest(parentOf(element), (each) => scrollBars.has(each) || scrollsItself(each));
  return scrollBars.get(box) ?? box ?? pageScroller();
}

/** The scroller's window, in viewport coordinates. */
function windowOf(scroller) {
  if (scroller === pageScroller()) return { top: 0, height: innerHeight };
  return {
    top: scroller.getBoundingClientRect().top + scroller.clientTop,
    height: scroller.clientHeight,
  };
}

function offsetIn(scroller, element) {
  return element.getBoundingClientRect().top - windowOf(scroller).top + scroller.scrollTop;
}

const jump = (scroller, top) => scroller.scrollTo({ top, behavior: "instant" });
