// The page's half of deciding that it is ready; readiness.py has the requests' half.

const BLANK = 40;
const THIN = 200;
const LOADING_TEXT =
  /^\s*(loading|please wait|fetching)\b[^.]{0,30}(…|\.\.\.)\s*$|^\s*(loading|please wait)\s*$/i;
const NOT_FOUND = /\b404\W+(\w+ )?not found|\bpage not found/i;
const LOADING_MARK =
  "[aria-busy=true], [class*=skeleton i], [class*=spinner i], progress:not([value])";
const QUOTED = "pre, code, kbd, a, button, td, th, li, dt, h1, h2, h3, h4, h5, h6, label, option";
const NOT_CONTENT = `${NOT_TEXT}, [hidden], ${CHROME}`;
// Frames given to a page that keeps asking for one. An endless animation does too.
const MAX_TURNS = 6;
const MAX_HURRIED = 40;
// A CSS animation with no text that takes longer than this is a countdown.
const ANIMATION_HORIZON = 3000;
// A timer shorter than this is part of loading, and may well redirect. A longer one is a countdown.
const COUNTDOWN_TICK = 500;

const progress = {
  most: 0,
  size: 0,
  grewAt: performance.now(),
  heardAt: 0,
  polls: 0,
  skewAtGrowth: 0,
  hurried: 0,
  floor: 0,
  nudged: false,
  nextDelay: 0,
  endGuard: null,
};

const lengthOf = (node) => node.textContent.replace(/\s+/g, "").length;

/** By textContent and subtraction, which is many times quicker than a walk. */
function sizeOf(root) {
  let size = root ? lengthOf(root) : 0;
  let outer = null;
  for (const element of root?.querySelectorAll(NOT_CONTENT) ?? []) {
    if (outer?.contains(element)) continue;
    outer = element;
    size -= lengthOf(element);
  }
  return size;
}

function sizeOfPage() {
  const shown = rootsUnder(document).filter((root) => !root.host || !inChrome(root.host));
  const sizes = shown.map((root) => sizeOf(root === document ? root.documentElement : root));
  return sizes.reduce((sum, size) => sum + size, -leftoverSize());
}

/** Counts the text outside navigation. Only growth is progress: a clock changes for ever. */
function measure() {
  const size = remembered(sizeOfPage);
  // Text that shrinks a lot has been replaced, and what follows counts from there.
  if (size < progress.most / 2) progress.most = size;
  progress.size = size;
  if (size <= progress.most) return false;
  progress.most = size;
  noteProgress();
  return true;
}

function noteProgress() {
  restartClock();
  ask("grew");
}

function pending(horizon = 0) {
  // The page can answer anything at all.
  const said = { ...ask("pending", { after: progress.floor, horizon }) };
  const urls = (list) => (Array.isArray(list) ? list.map(String) : []);
  return {
    ...said,
    unawaited: [...urls(said.shared), ...urls(said.beacons)],
    skew: +said.skew || 0,
    last: +said.last || 0,
    next: +said.next || null,
  };
}

function restartClock() {
  Object.assign(progress, { grewAt: performance.now(), skewAtGrowth: pending().skew, hurried: 0 });
}

/** From here on, only timers that are set later are evidence. */
function disturb() {
  Object.assign(progress, { floor: pending().last, polls: 0 });
  fadesEnd = 0;
  forgetMotion();
  restartClock();
}

/** The elements whose text is "Loading" or the like. */
const notices = () => remembered(findNotices);

function findNotices() {
  const mentions = (node) => /loading|please wait|fetching/i.test(node.textContent);
  const hasShadows = rootsUnder(document).length > 1;
  const skip = (each) =>
    isChrome(each) || each.localName === "pre" || !(hasShadows || mentions(each));
  return textNodes(document.body, skip)
    .filter((node) => LOADING_TEXT.test(node.data))
    .map(parentOf);
}

function saysLoading() {
  return notices().some((each) => !each.closest(QUOTED) && isShown(each));
}

const saysNotFound = () => NOT_FOUND.test(textOf(document.body, isChrome));

function looksLoading() {
  return saysLoading() || findAll(LOADING_MARK).some((each) => isShown(each) && !inChrome(each));
}

function stage() {
  if (progress.size >= THIN && document.readyState !== "loading") return "content";
  const waiting = progress.size < BLANK || document.readyState === "loading";
  // A page that is one frame, picture or canvas has no text to wait for.
  const shows = () =>
    findAll("iframe, frame, canvas, video, img, embed").some((each) => each.clientHeight > 100);
  return (waiting && !shows() && !saysNotFound()) || saysLoading() ? "blank" : "thin";
}

/** How the page is doing while requests are pending. */
function pulse() {
  measure();
  const still = (performance.now() - progress.grewAt) / 1000;
  const { unawaited, streams } = pending();
  awaitsStream(streams, 0);
  return {
    stage: stage(),
    loading: looksLoading(),
    still,
    size: progress.most,
    unawaited,
  };
}

/**
 * One step, taken while no request is pending. Nothing but time is then left to wait for, so the
 * page's short timers are run early, one a step: `timer` is the one that the last step named.
 * `heard` says that a request has ended since that step, `framed` that a frame just has, and
 * `missing` that the site has answered 404 for some of the page's data. `doubts` says that some
 * request has failed, and `fetched` counts the event streams that `fetch` is reading.
 */
async function advance({
  timer = null,
  first = false,
  heard = false,
  framed = false,
  missing = false,
  doubts = false,
  fetched = 0,
}) {
  if (heard) progress.heardAt = performance.now();
  if (heard && progress.hurried) progress.polls += 1; // A timer led to a request, and no text came.
  if (timer) {
    if (first && progress.nextDelay >= COUNTDOWN_TICK) guardAgainstCountdown();
    watchMotion();
    ask("hurry", { id: timer });
    progress.hurried += 1;
    await sleep(0);
  }
  measure();
  const level = stage();
  const report = (state, next = null) => ({
    state,
    timer: next,
    stage: level,
    size: progress.most,
  });
  const still = performance.now() - Math.max(progress.grewAt, progress.heardAt);
  if (first && level === "content" && !progress.nudged && ask("heedsScrolling")?.once) nudge();
  const horizon = first ? horizonAt(level) : 1500;
  const { next, nextDelay, ticking, skew, talks, expectsReply, deferred, streams, wantsTurn } =
    pending(horizon);
  progress.nextDelay = nextDelay;
  if (deferred && looksUnfinished()) {
    ask("sendDeferred");
    await nextFrame();
    return report("waiting");
  }

  // A page with little text gets time for work that cannot be seen from here, such as IndexedDB.
  const explained = () => isInert() || (missing && !talks && level === "thin" && saysNotFound());
  const wary = first && level !== "content" && innerHeight > 30 && !explained();
  // A script that has arrived may still be compiling, which holds the document up.
  const unfinished = { loading: 10_000, interactive: 1500 }[document.readyState] ?? 0;
  const grace = Math.max(
    wary ? (talks ? 2000 : 200) : 0,
    expectsReply ? 1000 : 0,
    first ? unfinished : 0,
  );
  const isStreaming = awaitsStream(streams, fetched);
  if (isStreaming || still < grace) {
    await sleep(isStreaming || grace - still > 300 ? 50 : 10);
    return report("waiting");
  }
  const worthHurrying = () =>
    progress.hurried < MAX_HURRIED && skew - progress.skewAtGrowth < horizon;
  const listens = streams || fetched || talks || (ticking && progress.polls > 1);
  if (listens && isBusy()) {
    await sleep(50);
    return report("busy");
  }
  if (next && worthHurrying()) return report("waiting", next);
  if (
    wary &&
    level === "blank" &&
    still < (talks || ticking || movesOn() || saysLoading() ? 6000 : 1000)
  ) {
    await sleep(25);
    return report("waiting");
  }
  // Frameworks draw in tasks, frames and observers, which all have had a turn after this.
  if (ticking || wantsTurn) watchMotion();
  if (!framed) await nextFrame();
  await playAnimations(first, wary);
  const stirred = measure() || (pending(horizon).next && worthHurrying());
  const animates = ticking || pending().wantsTurn;
  if (stirred || (animates && ((await isMoving()) || (await isFading())))) return report("waiting");
  progress.endGuard?.();
  progress.endGuard = null;
  return { ...report("ready"), losses: reviewLosses(doubts) };
}

function guardAgainstCountdown() {
  if (stage() === "content" && !saysLoading()) progress.endGuard ??= guardContent();
}

/** Gives the page a few frames, and ends its CSS animations, since text may wait for their end. */
async function playAnimations(first, wary) {
  const lasts = ({ effect }) => effect.getComputedTiming().endTime;
  // A splash screen gives way at its end, however slow it is.
  const isDue = (each) => wary || lasts(each) <= ANIMATION_HORIZON || isFilled(each.effect.target);
  for (let turn = 0; turn < MAX_TURNS; turn++) {
    const due = runningAnimations().filter(isDue);
    if (!due.length && !pending().wantsTurn) break;
    if (first && due.some((each) => lasts(each) >= COUNTDOWN_TICK)) guardAgainstCountdown();
    for (const animation of due) animation.finish();
    await nextFrame();
  }
}

/** How far ahead a timer may be and still count. Later ones end sessions and open popups. */
function horizonAt(level) {
  const isExpected = level === "blank" || (pending(10_000).next && looksLoading());
  return isExpected ? 10_000 : { content: 3000, thin: 5000 }[level];
}

/** A listener that hears only one scroll can drive no feed, so it needs no more than a moment's visit. */
function nudge() {
  const { scrollTop, scrollHeight } = pageScroller();
  progress.nudged = true;
  jump(pageScroller(), scrollHeight);
  for (const type of ["scroll", "scrollend"])
    document.dispatchEvent(new Event(type, { bubbles: true }));
  jump(pageScroller(), scrollTop);
}

function movesOn() {
  return (
    parseFloat(document.querySelector("meta[http-equiv=refresh i]")?.getAttribute("content")) <= 5
  );
}

function isPresent(selector, words) {
  const squeeze = (text) => text.replace(/\s+/g, "").toLowerCase();
  const drawn = (element) =>
    element.checkVisibility() || getComputedStyle(element).display === "contents";
  if (words) return squeeze(textOf(document.body, (each) => !drawn(each))).includes(squeeze(words));
  return findAll(selector).some((each) => drawn(each) || isNotText(each) || each.closest("head"));
}

function isValidSelector(selector) {
  try {
    document.createDocumentFragment().querySelector(selector);
    return true;
  } catch {
    return false;
  }
}

/** A read needs the page laid out and not painted, and Chromium paints nothing that is transparent. */
function stopPainting() {
  const sheet = new CSSStyleSheet();
  sheet.replaceSync(":root { opacity: 0 !important; transition: none !important }");
  document.adoptedStyleSheets = [...document.adoptedStyleSheets, sheet];
}
