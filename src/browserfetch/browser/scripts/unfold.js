// Runs scrolling.js and panels.js one step at a time, while the page is kept from leaving.

const MORE_BUTTON = /^(load|show|view|see) (more|older)\b/i;
const ACCESSIBILITY = /accessib|screen ?reader/i;
/** What a step yields if it needs only a frame to pass. Any other yield waits for the page to settle. */
const ONE_FRAME = Symbol();
const MAX_TEXT_AROUND_FILE = 300;
const MAX_CALL_MILLISECONDS = 500;

let unfolding = null;
let unfoldingEnds = 0;
let maxPages = 1;
let viewerParts = [];
/** Whether the document only describes a canvas, so that its labels are its text. */
let isSpokenOnly = false;
let navigationsStopped = 0;

function keepFromLeaving() {
  const options = { capture: true, signal: untilLeft.signal };
  const submit = (event) => {
    event.preventDefault();
    event.stopImmediatePropagation();
  };
  const navigate = (event) => {
    const { pathname, hash } = new URL(event.destination.url);
    const elsewhere =
      pathname !== location.pathname ||
      (hash.split("?")[0] !== location.hash.split("?")[0] && /^#[/!]/.test(hash));
    if (event.destination.sameDocument && (mayChangeAddress || !elsewhere)) return;
    event.preventDefault();
    navigationsStopped += 1;
  };
  addEventListener("submit", submit, options);
  window.navigation?.addEventListener("navigate", navigate, options);
}

function moreButtonIn(top) {
  const more = (each) =>
    MORE_BUTTON.test(flatText(each).trim()) &&
    !each.ariaExpanded &&
    !each.matches(":disabled, [aria-disabled=true]") &&
    isShown(each) &&
    !inChrome(each);
  return findAll("button, [role=button]", top).find(more);
}

/** Whether the page draws itself on a canvas, and so has next to no text. */
function isAllCanvas() {
  const fills = (each) => areaOf(each) > (innerWidth * innerHeight) / 2 && isShown(each);
  if (EMBEDDED || progress.size >= THIN || !findAll("canvas").some(fills)) return false;
  return (
    textOf(document.body, (each) => each.matches(`${BUTTON_LIKE}, [aria-hidden=true]`)).length <
    BLANK
  );
}

/** Such a page may have a switch that makes it write its text out for screen readers. */
function* switchOnAccessibility() {
  const isSwitch = (each) => ACCESSIBILITY.test(nameOfControl(each)) && mayPress(each);
  const control = findAll("button, [role=button], [role=switch]").find(isSwitch);
  if (!control) return;
  isSpokenOnly = true;
  // The site may store the switch as a setting of the user's account.
  yield* onTrial(function* () {
    yield press(control);
    for (let turn = 0; turn < MAX_TURNS && isAllCanvas(); turn++) yield;
    return true;
  });
}

/**
 * The page's one large frame or embedded file, or its canvases: what may be showing a PDF. `isAll`
 * says that the page has next to no text of its own.
 */
function findViewer() {
  const isLarge = (each) => each.clientHeight > 140 && each.clientWidth > 290 && isShown(each);
  const shown = findAll("iframe, frame, embed, object, canvas").filter(isLarge);
  const frames = shown.filter(
    (each) => each.localName !== "canvas" && !each.parentElement?.closest("object"),
  );
  if (!shown.length || frames.length > 1) return null;
  // The words of a drawn page lie over its canvas, and the pages are in a box that scrolls.
  const sheetOf = (canvas) =>
    closest(canvas, (box) => areaOf(parentOf(box) ?? box) > 1.5 * areaOf(canvas));
  const paneOf = (canvas) =>
    closest(canvas, (box) => scrollsItself(box) && !box.querySelector("h1"));
  viewerParts = frames.length ? frames : shown.map((each) => paneOf(each) ?? sheetOf(each) ?? each);
  const isApart = (each) =>
    viewerParts.includes(each) ||
    each.matches(`${APP_FRAME}, button, select`) ||
    (!each.checkVisibility() && !isOpenToView(each));
  return {
    url: `${frames[0]?.src ?? frames[0]?.data ?? ""}`,
    type: `${frames[0]?.type ?? ""}`,
    frame: frames[0]?.contentWindow ? frameElements.push(frames[0]) - 1 : null,
    isAll: textOf(document.body, isApart).length <= MAX_TEXT_AROUND_FILE,
  };
}

/** The viewer's file has been read, so the viewer is neither unfolded nor written. */
function skipViewer() {
  for (const part of viewerParts) {
    panelsRead.add(part);
    captures.instead.set(part, "");
  }
}

function* unfoldEverything() {
  keepFromLeaving();
  if (isAllCanvas()) yield* switchOnAccessibility();
  const lazyFrames = findAll("iframe[loading=lazy]").filter((each) => !inChrome(each));
  for (const element of lazyFrames) element.loading = "eager";
  if (lazyFrames.length) yield;
  yield* scrollThrough();
  yield* openPanels(() => document.documentElement);
  if (clicks) yield* scrollPanes(document); // A panel that was opened may hold one.
  noteShortfalls(document);
  const button = moreButtonIn(document);
  if (button) remarks.add(`more:${lastingName(button)}`);
}

/** What "Load more (20 left)" is still called after a click. */
function lastingName(button) {
  const name = (button.ariaLabel || button.innerText).split(/[\d(]/)[0].trim() || textOf(button);
  return name.split(/\s+/).slice(0, 6).join(" ").slice(0, 80);
}

/**
 * Takes one step. Returns how the page took it, as `advance` does, or null if there was none left.
 * `seconds` is the time that is left, and `pages` the caller's max_pages.
 */
async function unfold(seconds, pages) {
  unfolding ??= unfoldEverything();
  [unfoldingEnds, maxPages] = [performance.now() + seconds * 1000, pages];
  disturb();
  const due = performance.now() + MAX_CALL_MILLISECONDS;
  for (;;) {
    const { done, value } = unfolding.next();
    if (done) return null;
    await nextFrame(); // Scroll events and observers run as part of a frame.
    if (value !== ONE_FRAME) break;
    if (performance.now() > due) return { state: "ready" };
  }
  if (finishAnimations()) await nextFrame(); // What a step leads to may wait for one to end.
  const stirred = measure() || pending(1500).next;
  return stirred ? { state: "waiting" } : advance({ framed: true });
}
