// Scrolls to whatever loads on scroll, and hands a list that draws only what is in view to rows.js.
// It goes only where there is a sign of either. Each `yield` waits for the page to settle.

const MAX_FEED_ROUNDS = 50;
const FEED_MILLISECONDS = 4000;
const MAX_SCROLLERS = 50;
/** For a fade to begin: by an animation that has a delay, or else by a timer that polls. */
const [APPEAR_MILLISECONDS, POLL_MILLISECONDS] = [700, 200];
// These are watched to highlight a table of contents, to prefetch or to load a picture.
const WATCHED_FOR_SHOW = "a, img, picture, video, source, h1, h2, h3, h4, h5, h6";
const CONCEALABLE =
  "[style*=opacity], [style*=visibility], :is([class], div, section, p):not(a, span, button, code, svg *, pre *)";

function watchedElements() {
  return askForElements("watched").filter(
    (each) => !each.matches(WATCHED_FOR_SHOW) && each.checkVisibility() && !inChrome(each),
  );
}

function isConcealed(element) {
  const { visibility, opacity } = getComputedStyle(element);
  return visibility === "hidden" || parseFloat(opacity) < 0.02;
}

const isStyledByScript = ({ style }) => !!(style?.opacity || style?.visibility);

/** Without the text of the children that are not drawn. */
function lengthDrawn(element) {
  const isDrawn = (node) =>
    node instanceof Element ? node.checkVisibility() || isOpenToView(node) : node instanceof Text;
  const drawn = [...element.childNodes].filter(isDrawn);
  return drawn.reduce((sum, node) => sum + node.textContent.trim().length, 0);
}
const lengthShown = (element) => (isConcealed(element) ? 0 : lengthDrawn(element));

/**
 * Boxes that keep room for text that they do not show. A class counts only below the window, and
 * not with a transition of opacity, by which visibility.js knows that the text is there to be read.
 */
function concealedText() {
  const keepsItsRoom = (each) => each.clientHeight && /static|relative/.test(positionOf(each));
  const waitsBelow = (each) =>
    getComputedStyle(parentOf(each)).visibility !== "hidden" &&
    each.getBoundingClientRect().top > innerHeight &&
    (!isShown(each) || !parseFloat(getComputedStyle(each).transitionDuration));
  return findAll(CONCEALABLE).filter(
    (each) =>
      each !== document.documentElement &&
      isConcealed(each) &&
      keepsItsRoom(each) &&
      (isStyledByScript(each) || waitsBelow(each)) &&
      isFilled(each) &&
      !inChrome(each),
  );
}

/** Elements that may be waiting to be reached: watched, concealed, or tall with nothing in them. */
function placeholders(blocks, listens) {
  const watched = watchedElements();
  for (const element of watched) revealedOnScroll.add(element);
  if (!listens)
    return watched.length || pending().wantsTurn ? [...watched, ...concealedText()] : [];
  const hollow = (each) =>
    each.clientHeight > 80 && each.childElementCount < 3 && lengthDrawn(each) < BLANK;
  return [
    ...watched,
    ...concealedText(),
    ...[...blocks.filter(hollow), ...notices()].filter((each) => !inChrome(each)),
  ];
}

const blocksIn = (top) =>
  findAll("div, section, main, article, ul, ol, tbody, body, :not(:defined), [is]", top);
const visited = new WeakSet();
const panesRead = new Set();
let scrollers = 0;

function* scrollThrough() {
  yield* readGrids(document);
  yield* readScroller(pageScroller());
  yield* scrollPanes(document);
  yield* tryWheels();
}

/** A terminal may keep its own scroll position, so that only the wheel shows that it has more. */
function* tryWheels() {
  for (const box of askForElements("wheeled").slice(0, MAX_SCROLLERS)) {
    const holdsRead = (each) => isInside(each, box) || isInside(box, each);
    if (box.clientHeight < 100 || box.clientHeight > innerHeight || box.closest(CODE_BOXES))
      continue;
    const texts = textNodes(box);
    const isTerminal =
      texts.length && MONOSPACE.test(getComputedStyle(parentOf(texts.at(-1))).fontFamily);
    if (!isTerminal || !isContent(box) || [...panesRead].some((it) => it && holdsRead(it)))
      continue;
    const wheel = (deltaY) => ({ deltaY, wheelDeltaY: -deltaY, cancelable: true });
    const turn = (deltaY) => box.dispatchEvent(new WheelEvent("wheel", wheel(deltaY)));
    const before = texts.map((node) => node.data.trim()).join(" ");
    yield turn(-120);
    if (textOf(box) === before) continue;
    remarks.add("rows");
    return yield turn(120);
  }
}

function* scrollPanes(top) {
  const hosts = rootsUnder(top)
    .slice(1)
    .map((root) => root.host);
  const boxes = [...(top === document ? [] : [top]), ...blocksIn(top), ...hosts];
  if (boxes.some(hasUndrawnColumns)) remarks.add("sideways");
  for (const box of boxes.filter(clipsUndrawnRows)) scrolledByScript.add(box);
  for (const pane of boxes.filter(scrollsItself)) {
    if (panesRead.has(pane) || pane.closest(CODE_BOXES)) continue;
    if (!isContent(pane) && !isSideList(pane)) continue;
    if (scrollers >= MAX_SCROLLERS) return void remarks.add("panes");
    panesRead.add(pane);
    scrollers += 1;
    if (isOnlyScrollBar(pane)) scrollBars.set(parentOf(pane), pane);
    const isCollected = yield* readScroller(pane);
    if (scrolledByScript.has(pane) && !isCollected) remarks.add("rows");
  }
}

/** A side column that no landmark names is part of the result, and its list may load on scroll. */
const isSideList = (pane) =>
  isShown(pane) &&
  !isRead(pane) &&
  !closest(pane, (each) => each.matches(APP_FRAME)) &&
  !!ask("heedsScrolling", {}, pane)?.itself;

function isOnlyScrollBar(pane) {
  const box = parentOf(pane);
  const isAsHigh = box && Math.abs(box.clientHeight - pane.offsetHeight) < 40;
  return isAsHigh && !isFilled(pane) && isFilled(box) && !scrollsItself(box);
}

/** Like rows fill its window, and it clips room for many more, in which nothing is drawn. */
function clipsUndrawnRows(box) {
  const { clientHeight, scrollHeight } = box;
  if (clientHeight < 100 || scrollHeight < clientHeight * 3) return false;
  if (getComputedStyle(box).overflowY !== "hidden" || box === document.body) return false;
  const { top } = box.getBoundingClientRect();
  const reach = (each) => each.getBoundingClientRect().bottom - top + box.scrollTop;
  const drawn = [...textNodes(box).map(parentOf), ...findAll("img, svg, canvas, video", box)];
  if (drawn.some((each) => reach(each) > (scrollHeight + clientHeight) / 2)) return false;
  const fillsWindow = (like) =>
    like.filter(isFilled).length > 2 && like.some((each) => reach(each) >= clientHeight);
  return blocksIn(box).some((list) =>
    [...Map.groupBy(list.children, kindOf).values()].some(fillsWindow),
  );
}

/** Room to scroll sideways with nothing in it is kept for items that are drawn only in view. */
function hasUndrawnColumns(box) {
  const { clientWidth, scrollWidth } = box;
  if (clientWidth < 100 || scrollWidth < clientWidth * 1.5 || box === pageScroller()) return false;
  if (
    !/auto|scroll/.test(getComputedStyle(box).overflowX) ||
    !isContent(box) ||
    panesRead.has(box) ||
    box.closest(CODE_BOXES)
  )
    return false;
  const items = findAll("*", box).filter(
    (each) => getComputedStyle(each).position === "absolute" && textOf(each),
  );
  if (items.length < 3) return false;
  const { left } = box.getBoundingClientRect();
  const isFar = (each) =>
    each.getBoundingClientRect().right - left + box.scrollLeft > scrollWidth - clientWidth / 3;
  return !findAll("*", box).some((each) => !each.childElementCount && isFar(each));
}

/** Returns whether it held a list that draws only what is in view. */
function* readScroller(scroller) {
  const listens = scrolledByScript.has(scroller) || ask("heedsScrolling", {}, scroller)?.always;
  const stops = () =>
    placeholders(blocksIn(document), listens).filter(
      (each) => !visited.has(each) && scrollerOf(each) === scroller,
    );
  if (!listens && !stops().length) return false;
  const changes = watchRemovals(scroller);
  if (scroller !== pageScroller()) yield* reachTheStart(scroller, changes);
  if (!changes.list()) yield* reachTheEnd(scroller, stops, changes);
  const list = changes.list();
  changes.stop();
  if (list) yield* collectRows(scroller, list);
  else restoreWhatWasShown();
  shownInView.clear();
  return !!list;
}

/** A pane that is blank where it has been scrolled to may be about to draw its rows there. */
function* jumpFar(scroller, top, changes) {
  yield jump(scroller, top);
  if (scroller === pageScroller() || changes.list()) return;
  const view = windowOf(scroller);
  const isInView = (text) => {
    const box = parentOf(text).getBoundingClientRect();
    return box.bottom > view.top + view.height / 4 && box.top < view.top + view.height;
  };
  const texts = textNodes(scroller);
  if (!texts.length || (top ? texts.reverse() : texts).some(isInView)) return;
  yield* awaitRedraw(changes.list);
}

/** A log or a chat starts at its end, and draws or loads what is older as it is scrolled up. */
function* reachTheStart(scroller, changes) {
  const started = performance.now();
  for (let height = 0; scroller.scrollTop > 0 && scroller.scrollHeight > height; ) {
    if (performance.now() - started > FEED_MILLISECONDS) return void remarks.add("history");
    height = scroller.scrollHeight;
    yield* jumpFar(scroller, 0, changes);
    if (changes.list()) return;
  }
}

/** What appeared in an element while it was in view, since some pages take that away again. */
const shownInView = new Map();
let waitsToAppearInVain = 0;
/** The classes of boxes that stayed concealed when scrolled to, as those that wait for a hover do. */
const classesInVain = new Set();

/** Brings each into view, from the top down. Returns whether that took any scrolling. */
function* visitStops(scroller, stops, changes) {
  const view = windowOf(scroller).height;
  const places = stops.map((each) => [offsetIn(scroller, each), each, lengthShown(each)]);
  let [hasMoved, arrived] = [false, performance.now()];
  for (const [, element, before] of places.sort(([a], [b]) => a - b)) {
    visited.add(element);
    const isByClass =
      isConcealed(element) && !revealedOnScroll.has(element) && !isStyledByScript(element);
    if (!element.isConnected || (isByClass && classesInVain.has(element.className))) continue;
    const top = offsetIn(scroller, element);
    const isAway = top < scroller.scrollTop || top >= scroller.scrollTop + view * 0.8;
    if (isAway) {
      skipFades();
      yield jump(scroller, top - view * 0.1);
      if (changes.list()) break;
      [hasMoved, arrived] = [true, performance.now()];
    }
    const longest = pending().wantsTurn ? APPEAR_MILLISECONDS : POLL_MILLISECONDS;
    const patience = arrived + longest - performance.now();
    const mayAppear = waitsToAppearInVain < MAX_WAITS_IN_VAIN && !revealedOnScroll.has(element);
    if (mayAppear && patience > 0 && !(yield* awaitRedraw(() => !isConcealed(element), patience)))
      waitsToAppearInVain++;
    if (isAway && isByClass && isConcealed(element)) classesInVain.add(element.className);
    const length = lengthShown(element);
    if (length <= before || !isFilled(element)) continue;
    revealedOnScroll.add(element);
    shownInView.set(element, { length, html: serialize(element) });
  }
  return hasMoved;
}

/** What is only see-through again stays as it is, since unfolding may yet open its panels. */
function restoreWhatWasShown() {
  for (const [element, { length, html }] of shownInView)
    if (!isShown(element) || lengthDrawn(element) < length / 2) captures.instead.set(element, html);
}

function* reachTheEnd(scroller, stops, changes) {
  const started = performance.now();
  for (let round = 0; ; round++) {
    const [height, size] = [scroller.scrollHeight, progress.most];
    const hasMoved = yield* visitStops(scroller, stops(), changes);
    if (changes.list()) return;
    if (scroller.scrollTop + windowOf(scroller).height < scroller.scrollHeight - 1)
      yield* jumpFar(scroller, scroller.scrollHeight, changes);
    else if (hasMoved) yield; // For the fades that were passed by.
    if (changes.list() || (scroller.scrollHeight <= height && progress.most <= size)) return;
    if (round >= MAX_FEED_ROUNDS || performance.now() - started > FEED_MILLISECONDS)
      return void remarks.add("feed");
  }
}

/** The scroll action: to the end of the page, or of a pane that scrolls. Says if it moved. */
async function scrollToEnd(selector) {
  const scroller = selector ? findAll(selector).find(scrollsItself) : mainScroller();
  const before = scroller?.scrollTop;
  if (scroller) jump(scroller, scroller.scrollHeight);
  const moved = scroller?.scrollTop !== before;
  await nextFrame();
  return moved;
}
