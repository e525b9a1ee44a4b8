// The page's half of deciding that it is ready; readiness.py has the requests' half.

const BLANK = 40;
const THIN = 200;
const LOADING_TEXT = /^\s*(loading|please wait|fetching)\b[^.]{0,30}(…|\.\.\.)\s*$|^\s*(loading|please wait)\s*$/i;
const LOADING_MARK = "[aria-busy=true], [class*=skeleton i], [class*=spinner i], progress:not([value])";
const QUOTED = "pre, code, kbd, a, button, td, th, li, dt, h1, h2, h3, h4, h5, h6, label, option";
const MAX_HURRIED = 40;

const progress = { most: 0, size: 0, grewAt: performance.now(), heardAt: 0, skewAtGrowth: 0, hurried: 0, floor: 0 };

/** Counts the text outside navigation. Only growth is progress: a clock changes for ever. */
function measure() {
  const outside = (element) => element.hidden === true || isChrome(element);
  let size = 0;
  for (const node of textNodes(document.documentElement, outside)) size += node.data.trim().length;
  // Text that shrinks a lot has been replaced, and what follows counts from there.
  if (size < progress.most / 2) progress.most = size;
  progress.size = size;
  if (size <= progress.most) return false;
  progress.most = size;
  restartClock();
  ask("grew");
  return true;
}

function pending(horizon = 0) {
  // The page can answer anything at all.
  const said = { ...ask("pending", { after: progress.floor, horizon }) };
  const shared = Array.isArray(said.shared) ? said.shared.map(String) : [];
  return { ...said, shared, skew: +said.skew || 0, last: +said.last || 0, next: +said.next || null };
}

function restartClock() {
  Object.assign(progress, { grewAt: performance.now(), skewAtGrowth: pending().skew, hurried: 0 });
}

/** From here on, only timers that are set later are evidence. */
function disturb() {
  progress.floor = pending().last;
  restartClock();
}

function saysLoading() {
  const notices = textNodes(document.body).filter((node) => LOADING_TEXT.test(node.data));
  return notices.map(parentOf).some((each) => !each.closest(QUOTED) && isShown(each) && !inChrome(each));
}

function looksLoading() {
  return saysLoading() || findAll(LOADING_MARK).some((each) => isShown(each) && !inChrome(each));
}

function stage() {
  if (progress.size >= THIN && document.readyState !== "loading") return "content";
  const waiting = progress.size < BLANK || document.readyState === "loading";
  // A page that is one frame, picture or canvas has no text to wait for.
  const shows = () => findAll("iframe, frame, canvas, video, img, embed").some((each) => each.clientHeight > 200);
  return (waiting && !shows()) || saysLoading() ? "blank" : "thin";
}

/** How the page is doing while requests are pending. */
function pulse() {
  measure();
  const still = (performance.now() - progress.grewAt) / 1000;
  return { stage: stage(), loading: looksLoading(), still, size: progress.most, untracked: pending().shared };
}

/**
 * One step, taken while no request is pending. Nothing but time is then left to wait for, so the
 * page's short timers are run early, one a step: `timer` is the one that the last step named.
 * `traffic` says that a request has ended since that step.
 */
async function advance(timer, first, traffic) {
  if (traffic) progress.heardAt = performance.now();
  if (timer) {
    ask("hurry", { id: timer });
    progress.hurried += 1;
    await sleep(0);
  }
  measure();
  const level = stage();
  const report = (state, next = null) => ({ state, timer: next, stage: level, size: progress.most });
  const still = performance.now() - Math.max(progress.grewAt, progress.heardAt);
  const horizon = !first ? 1500 : { content: 3000, thin: 5000, blank: 10_000 }[level];
  const { next, ticking, skew, talks, expectsReply } = pending(horizon);

  // A page with little text gets time for work that cannot be seen from here, such as IndexedDB.
  const wary = first && level !== "content" && innerHeight > 30;
  // A script that has arrived may still be compiling, which holds the document up.
  const unfinished = { loading: 10_000, interactive: 1500 }[document.readyState] ?? 0;
  const grace = Math.max(wary ? (talks ? 2000 : 200) : 0, expectsReply ? 1000 : 0, first ? unfinished : 0);
  if (still < grace) {
    await sleep(10);
    return report("waiting");
  }
  const worthHurrying = () => progress.hurried < MAX_HURRIED && skew - progress.skewAtGrowth < horizon;
  if (next && worthHurrying()) return report("waiting", next);
  if (wary && level === "blank" && still < (talks || ticking || movesOn() || saysLoading() ? 6000 : 1000)) {
    await sleep(25);
    return report("waiting");
  }
  // Frameworks draw in tasks, frames and observers, which all have had a turn after this.
  await nextFrame();
  const stirred = measure() || (pending(horizon).next && worthHurrying());
  return report(stirred ? "waiting" : "ready");
}

function movesOn() {
  return parseFloat(document.querySelector("meta[http-equiv=refresh i]")?.content) <= 5;
}

function isPresent(selector, words) {
  const squeeze = (text) => text.replace(/\s+/g, "").toLowerCase();
  const drawn = (element) => element.checkVisibility() || getComputedStyle(element).display === "contents";
  if (words) return squeeze(textOf(document.body, (each) => !drawn(each))).includes(squeeze(words));
  return findAll(selector).some((each) => drawn(each) || NOT_TEXT.has(each.localName) || each.closest("head"));
}

function isValidSelector(selector) {
  try {
    document.createDocumentFragment().querySelector(selector);
    return true;
  } catch {
    return false;
  }
}
