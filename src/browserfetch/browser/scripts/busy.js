// Signs that more is coming though no request is pending: a stream that is bringing text, a page
// that shows that it is busy while it has a way to hear from its server, and a fade.

/** A third of this will do for a panel that unfolding has opened. */
const STREAM_QUIET_MILLISECONDS = 3000;
const MAX_BAR_HEIGHT = 8;
const BUSY_MILLISECONDS = 10_000;
const MAX_FADE_MILLISECONDS = 5000;
const MAX_SPIN_MILLISECONDS = 3000;
const BUSY_ROLES =
  "[aria-busy=true], progress:not([value]), [role=progressbar]:not([aria-valuenow])";
/** As in "Running..." or "Working out the tides…". */
const BUSY_WORDS = /^\s*\p{L}{2,}ing\b[^.]{0,40}(…|\.\.\.)\s*$/u;

const streaming = { until: 0, size: 0, greeted: false };

/**
 * Whether a stream may have more text to bring: it brought some a moment ago, or the page has a hole
 * and the stream is yet to speak, or speaks in sentences. `fetched` counts those read by `fetch`.
 */
function awaitsStream(open, fetched) {
  const grew = progress.most > streaming.size;
  streaming.size = progress.most;
  const said = open ? { ...ask("streams", { grew }) } : {};
  const awaited = (said.silent || fetched) && !streaming.greeted;
  streaming.greeted ||= !!awaited;
  if (said.fed || (fetched && grew) || ((said.prose || awaited) && looksUnfinished()))
    streaming.until = performance.now() + STREAM_QUIET_MILLISECONDS / (unfolding ? 3 : 1);
  return !!(open || fetched) && performance.now() < streaming.until;
}

/** The elements that show that the page is at work, in its content or in its header. */
function busySigns() {
  const says = (each) => BUSY_WORDS.test(each.ariaLabel || each.alt || each.textContent);
  const spins = ({ effect, playState }) => {
    const { iterations, duration } = effect.getComputedTiming();
    if (playState !== "running" || iterations !== Infinity || duration > MAX_SPIN_MILLISECONDS)
      return false;
    const turns = (frame) => /rotate/.test(frame.transform) || frame.rotate;
    const { width, height } = getComputedStyle(effect.target, effect.pseudoElement);
    const isBar = parseFloat(height) <= MAX_BAR_HEIGHT && parseFloat(width) > 5 * MAX_BAR_HEIGHT;
    return isBar || effect.getKeyframes().some(turns) || !!effect.target?.closest(LOADING_MARK);
  };
  const animations = rootsUnder(document).flatMap((root) => root.getAnimations());
  return [
    ...findAll(BUSY_ROLES),
    ...findAll("[role=status], [role=img], img[alt], svg[aria-label]").filter(says),
    ...notices().filter((each) => !each.closest(QUOTED)),
    ...animations.filter(spins).map(({ effect }) => effect.target),
  ].filter(isInSight);
}

function isInSight(element) {
  if (!element || !isShown(element) || element.closest("nav, footer, aside")) return false;
  const { width, height, right, bottom } = element.getBoundingClientRect();
  // The root is transparent while a page is read.
  const isFaded = (each) =>
    each !== document.documentElement && Number(getComputedStyle(each).opacity) < 0.05;
  return (
    width > 1 &&
    height > 1 &&
    right + scrollX > 0 &&
    bottom + scrollY > 0 &&
    !closest(element, isFaded)
  );
}

/** The signs that were waited on in vain. They are not waited on again, and the result says so. */
const staleSigns = new Set();
const isStillBusy = () => [...staleSigns].some((each) => each.isConnected && isInSight(each));

/** The spinner at the end of a feed, or on a page yet to be drawn, turns until it is scrolled to. */
const waitsToBeReached = (sign) =>
  sign.getBoundingClientRect().top > innerHeight &&
  (ask("heedsScrolling", {}, scrollerOf(sign))?.always ||
    askForElements("watched").some((each) => boxAround(each, sign, 2)));

/** Call it only if the page has a socket, a stream or a worker, or polls its server. */
function isBusy() {
  const signs = busySigns().filter((each) => !staleSigns.has(each) && !waitsToBeReached(each));
  if (performance.now() - progress.grewAt < BUSY_MILLISECONDS) return signs.length > 0;
  for (const sign of signs) staleSigns.add(sign);
  return false;
}

/** For each element that a script has made see-through: its opacity, and which way that last went. */
const fades = new WeakMap();
let fadesEnd = 0;

/** For one step of unfolding. A later one waits for what is left of them. */
function skipFades() {
  fadesEnd = -1;
}

/** Whether a script is fading something in or out. What turns round is pulsing, and never ends. */
async function isFading() {
  const opacityOf = (each) => Number(each.style.opacity || 1);
  const isOpen = (each) =>
    opacityOf(each) < 1 && fades.get(each)?.opacity !== opacityOf(each) && !fades.get(each)?.pulses;
  const watched = new Map(
    findAll("[style*=opacity]")
      .filter(isOpen)
      .map((each) => [each, opacityOf(each)]),
  );
  fadesEnd ||= watched.size && performance.now() + MAX_FADE_MILLISECONDS;
  if (!watched.size || performance.now() > fadesEnd) return false;
  await sleep(50);
  await nextFrame();
  let fading = false;
  for (const [element, opacity] of watched) {
    const way = Math.sign(opacityOf(element) - opacity);
    const pulses = way * fades.get(element)?.way < 0;
    fades.set(element, { opacity, way, pulses });
    fading ||= !!way && !pulses;
  }
  return fading;
}
