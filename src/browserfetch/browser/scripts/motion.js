// Text in motion: a script types it, scrambles it or counts it up, in quick small steps. It is awaited
// until it rests. Of text that never does, a typewriter gives a phrase that it typed in full, a clock
// gives what it shows, and other words get a warning.

/** The steps of one motion are closer together than this. */
const STEP_MILLISECONDS = 500;
/** A page that asks for frame after frame is watched for so long, in case it is typing. */
const LETTER_MILLISECONDS = 300;
/** After a step, so that a machine that stalls does not make text seem at rest. */
const LOOKS_AT_REST = 3;
/** Text that grows by more at once has been replaced. A hurried step may type several letters. */
const [MAX_GROWTH, MAX_HURRIED_GROWTH] = [5, 30];
const MAX_MOVING_LENGTH = 2000;
/** For one element, from when its text was last longer than ever. The page has twice as long in all. */
const MOTION_MILLISECONDS = 3000;
/** The most that a hurried step counts for, so that a busy machine follows as many of them. */
const HURRIED_STEP_MILLISECONDS = 30;
/** Fewer changes of its letters than this do not show that a text is typed or scrambled. */
const MIN_LETTER_STEPS = 3;

/** What is known of each element whose text has been written while the page was left to itself. */
const motions = new Map();
const animatedTexts = new WeakSet();
const moving = { isWatched: false, at: 0, ahead: 0, spent: 0, looksDue: 0 };

const rewrites = new MutationObserver((records) => {
  if (!moving.isWatched && !motions.size) return;
  // A typewriter may go on inside an element that it has just typed.
  const isTyped = (each) => motions.get(each)?.typed >= MIN_LETTER_STEPS;
  const elementOf = (node) => closest(node, isTyped) ?? closest(node, () => true);
  const elements = new Set([...new Set(records.map(({ target }) => target))].map(elementOf));
  const { skew } = pending();
  for (const element of elements)
    if (element && (moving.isWatched || motions.has(element))) noteRewrite(element, skew);
});
untilLeft.signal.addEventListener("abort", () => rewrites.disconnect());

function watchMotion() {
  moving.isWatched = true;
  for (const root of rootsUnder(document))
    rewrites.observe(root, { subtree: true, childList: true, characterData: true });
}

/**
 * What a step of unfolding changes is no motion. What has been given up on stays so, and a typewriter
 * that has only paused may yet erase its phrase.
 */
function forgetMotion() {
  moving.isWatched = false;
  for (const [element, { isEndless, draft, phrase }] of motions) {
    if (phrase && !draft) captures.instead.set(element, phrase.html);
    else if (!isEndless && !draft) motions.delete(element);
  }
}

const lettersOf = (text) => text.replace(/\P{L}+/gu, "");
const digitsOf = (text) => text.replace(/\D+/g, "");

/** `ahead` is the time by which the page has been hurried. */
function noteRewrite(element, ahead) {
  const [text, motion] = [element.textContent, motions.get(element)];
  const time = performance.now() + ahead;
  const growth = motion?.isEndless && motion.phrase ? MAX_GROWTH : MAX_HURRIED_GROWTH;
  if (!motion || text.length > Math.min(motion.text.length + growth, MAX_MOVING_LENGTH)) {
    if (motion?.phrase) captures.instead.delete(element);
    return void motions.set(element, { text, time, most: 0, letterSteps: 0, typed: 0 });
  }
  const hasNewLetters = lettersOf(text) !== lettersOf(motion.text);
  // A counter with a slow start writes its zero again and again.
  const isStarting = !motion.movedAt && !unfolding && digitsOf(text) === "0";
  const isStep = hasNewLetters || isStarting || digitsOf(text) !== digitsOf(motion.text);
  const isQuick = time - motion.time < STEP_MILLISECONDS;
  noteTyping(element, motion, text);
  Object.assign(motion, { text }, isStep && { time });
  if (isStep && isQuick && isShown(element)) noteStep(element, motion, hasNewLetters, ahead);
  if ((motion.isEndless || unfolding) && motion.phrase)
    captures.instead.set(element, motion.phrase.html);
}

function noteStep(element, motion, hasNewLetters, ahead) {
  const isLongest = hasNewLetters && !motion.phrase && motion.text.length > motion.most;
  if (isLongest || !motion.movedAt)
    [motion.most, motion.since] = [motion.text.length, moving.spent];
  motion.movedAt = performance.now();
  if (!motion.isEndless) moving.looksDue = LOOKS_AT_REST;
  motion.letterSteps += hasNewLetters;
  if (motion.letterSteps >= MIN_LETTER_STEPS) animatedTexts.add(element);
  // While the page as a whole grows, readiness.py limits the wait.
  if (isLongest && progress.size >= progress.most) return;
  motion.isEndless ||=
    moving.spent > Math.min(motion.since, MOTION_MILLISECONDS) + MOTION_MILLISECONDS;
  if (motion.isEndless) return;
  const most = ahead > moving.ahead ? HURRIED_STEP_MILLISECONDS : STEP_MILLISECONDS;
  moving.spent += Math.min(motion.movedAt - moving.at, most);
  Object.assign(moving, { at: motion.movedAt, ahead });
  if (hasNewLetters) noteProgress();
}

/** What a typewriter starts to erase was whole. Keeps the longest such phrase, and notes a repeat. */
function noteTyping(element, motion, text) {
  const [before, after] = [lettersOf(motion.text), lettersOf(text)];
  if (!after.startsWith(before) && !before.startsWith(after)) {
    if (motion.phrase) captures.instead.delete(element);
    Object.assign(motion, { typed: 0, draft: null, phrase: null });
  } else if (text.length > motion.text.length) {
    motion.typed += after !== before;
    if (motion.typed >= MIN_LETTER_STEPS && !captures.instead.has(element))
      motion.draft = { text, html: serialize(element) };
  } else if (after !== before && motion.draft) {
    motion.isEndless ||= motion.draft.text === motion.phrase?.text;
    if (motion.draft.text.length > (motion.phrase?.text.length ?? 0)) motion.phrase = motion.draft;
    motion.draft = null;
  }
}

/** Such text goes away as the rows of a virtual list do, but has no room for rows. */
const isAnimatedText = (element) =>
  element.scrollHeight < innerHeight / 3 &&
  (!!closest(element, (each) => animatedTexts.has(each)) ||
    [...element.children].some(isRolledDigit));

/** Whether some text took a step a moment ago, or may be between two steps. Waits a little if so. */
async function isMoving() {
  const moves = ({ movedAt, isEndless }) =>
    !isEndless && performance.now() - movedAt < STEP_MILLISECONDS;
  const isNew = !unfolding && performance.now() - progress.grewAt < LETTER_MILLISECONDS;
  const isLate = moving.looksDue-- > 0;
  if (!(isLate || [...motions.values()].some(moves) || (isNew && pending().wantsTurn)))
    return false;
  await sleep(50);
  return true;
}

/** Whether words that were given up on are still changing, with no whole phrase to stand for them. */
function hasUnfinishedWords() {
  const isUnfinished = ([element, { isEndless, phrase, letterSteps, movedAt }]) =>
    isEndless &&
    !phrase &&
    letterSteps >= MIN_LETTER_STEPS &&
    performance.now() - movedAt < MOTION_MILLISECONDS &&
    isShown(element);
  return [...motions].some(isUnfinished);
}
