// Scrolls to whatever loads on scroll or draws only what is in view. It goes only where there is a
// sign of either. Each `yield` waits for the page to settle.

const MAX_FEED_ROUNDS = 50;
const FEED_MILLISECONDS = 4000;
const MAX_SCROLLERS = 50;
// These are watched to highlight a table of contents, to prefetch or to load a picture.
const WATCHED_FOR_SHOW = "a, img, picture, video, source, h1, h2, h3, h4, h5, h6";

function watchedElements() {
  return askForElements("watched").filter(
    (each) => !each.matches(WATCHED_FOR_SHOW) && each.checkVisibility() && !inChrome(each),
  );
}

/** Elements that may be waiting to be reached: watched ones, and tall ones with nothing in them. */
function placeholders(blocks, listens) {
  const watched = watchedElements();
  for (const element of watched) revealedOnScroll.add(element);
  if (!listens) return watched;
  const hollow = (each) =>
    each.clientHeight > 80 && each.childElementCount < 3 && each.textContent.trim().length < BLANK;
  return [
    ...watched,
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
}

function* scrollPanes(top) {
  const hosts = rootsUnder(top)
    .slice(1)
    .map((root) => root.host);
  const boxes = [...(top === document ? [] : [top]), ...blocksIn(top), ...hosts];
  if (boxes.some(hasUndrawnColumns)) remarks.add("sideways");
  for (const pane of boxes.filter(scrollsItself)) {
    if (panesRead.has(pane) || !isContent(pane) || pane.closest(CODE_BOXES)) continue;
    if (scrollers >= MAX_SCROLLERS) return void remarks.add("panes");
    panesRead.add(pane);
    scrollers += 1;
    yield* readScroller(pane);
  }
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

function* readScroller(scroller) {
  const listens = ask("heedsScrolling", {}, scroller)?.always;
  const stops = () =>
    placeholders(blocksIn(document), listens).filter(
      (each) => !visited.has(each) && scrollerOf(each) === scroller,
    );
  if (!listens && !stops().length) return;
  const changes = watchRemovals(scroller);
  yield* reachTheEnd(scroller, stops, changes);
  const list = changes.list();
  changes.stop();
  if (list) yield* collectRows(scroller, list);
}

function* reachTheEnd(scroller, stops, changes) {
  const started = performance.now();
  for (let round = 0; ; round++) {
    const [height, size] = [scroller.scrollHeight, progress.most];
    const view = windowOf(scroller).height;
    const places = stops().map((each) => [offsetIn(scroller, each), each]);
    for (const [, element] of places.sort(([a], [b]) => a - b)) {
      visited.add(element);
      const top = offsetIn(scroller, element);
      if (
        !element.isConnected ||
        (top >= scroller.scrollTop && top < scroller.scrollTop + view * 0.8)
      )
        continue;
      yield jump(scroller, top - view * 0.1);
      if (changes.list()) return;
    }
    if (scroller.scrollTop + view < scroller.scrollHeight - 1)
      yield jump(scroller, scroller.scrollHeight);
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
