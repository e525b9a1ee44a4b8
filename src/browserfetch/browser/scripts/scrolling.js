// Scrolls to whatever loads on scroll or draws only what is in view. It goes only where there is a
// sign of either. Each `yield` waits for the page to settle.

const MAX_FEED_ROUNDS = 50;
const FEED_MILLISECONDS = 4000;
const LAG_MILLISECONDS = 300;
const MAX_WAITS_IN_VAIN = 3;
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
  yield* tryWheels();
}

/** A terminal may keep its own scroll position, so that only the wheel shows that it has more. */
function* tryWheels() {
  for (const box of askForElements("wheeled").slice(0, MAX_SCROLLERS)) {
    const holdsRead = (each) => isInside(each, box) || isInside(box, each);
    if (box.clientHeight < 100 || box.clientHeight > innerHeight || box.closest(CODE_BOXES))
      continue;
    const [before, row] = [textOf(box), textNodes(box).map(parentOf).at(-1)];
    const isTerminal = row && MONOSPACE.test(getComputedStyle(row).fontFamily);
    if (!isTerminal || !isContent(box) || [...panesRead].some((it) => it && holdsRead(it)))
      continue;
    const wheel = (deltaY) => ({ deltaY, wheelDeltaY: -deltaY, cancelable: true });
    const turn = (deltaY) => box.dispatchEvent(new WheelEvent("wheel", wheel(deltaY)));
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
    if (panesRead.has(pane) || !isContent(pane) || pane.closest(CODE_BOXES)) continue;
    if (scrollers >= MAX_SCROLLERS) return void remarks.add("panes");
    panesRead.add(pane);
    scrollers += 1;
    if (isOnlyScrollBar(pane)) scrollBars.set(parentOf(pane), pane);
    const isCollected = yield* readScroller(pane);
    if (scrolledByScript.has(pane) && !isCollected) remarks.add("rows");
  }
}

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
  const kindOf = (each) => `${each.localName} ${each.classList[0]}`;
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
  const due = performance.now() + LAG_MILLISECONDS;
  while (!changes.list() && performance.now() < due) yield ONE_FRAME;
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
      yield* jumpFar(scroller, scroller.scrollHeight, changes);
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

/** Notices text that goes away on scrolling, and names the element whose children it was in. */
function watchRemovals(scroller) {
  const parents = new Set();
  let lost = 0;
  const takenFrom = new WeakMap();
  const note = (records) => {
    for (const { target, removedNodes } of records)
      for (const node of removedNodes) takenFrom.set(node, target);
    for (const { target, removedNodes, oldValue } of records) {
      const gone = [...removedNodes]
        .filter((node) => !node.isConnected)
        .map((node) => node.textContent);
      const texts = [...gone, oldValue ?? ""].filter(
        (text) => /\S/.test(text) && !LOADING_TEXT.test(text),
      );
      let parent = oldValue ? target.parentElement : (target.host ?? target);
      // Some grids take a row out and then take it apart.
      for (let up = 0; parent && !parent.isConnected && up < 20; up++)
        parent = parentOf(parent) ?? takenFrom.get(parent);
      parent = parent?.host ?? parent;
      if (
        !texts.length ||
        !parent?.isConnected ||
        inChrome(parent) ||
        scrollerOf(parent.firstElementChild ?? parent) !== scroller
      )
        continue;
      const floats = (each) => /fixed|sticky/.test(positionOf(each)) && !isInside(scroller, each);
      if (closest(parent, floats)) continue;
      // One element that keeps changing is a counter; a list loses many rows or a big one.
      if (
        parents.has(parent) &&
        texts.length === 1 &&
        texts[0].length < BLANK &&
        !parent.childElementCount
      )
        continue;
      parents.add(parent);
      lost += texts.reduce((sum, text) => sum + (text.length > THIN ? 3 : 1), 0);
    }
  };
  const observer = new MutationObserver(note);
  const options = {
    childList: true,
    subtree: true,
    characterData: true,
    characterDataOldValue: true,
  };
  const isBar = scrollBars.get(parentOf(scroller)) === scroller;
  for (const root of rootsUnder(isBar ? parentOf(scroller) : scroller))
    observer.observe(root, options);
  const list = () => {
    note(observer.takeRecords());
    const left = [...parents].filter((each) => each.isConnected);
    if (lost < 3 || !left.length) return null;
    let common = closest(left[0], (each) => left.every((other) => isInside(other, each)));
    while (common?.childElementCount === 1) common = common.firstElementChild;
    return common;
  };
  return { list, stop: () => observer.disconnect() };
}

/** Collects the rows of a list that draws only what is in view. */
function* collectRows(scroller, list) {
  const find = track(list);
  const rows = [];
  const known = new WeakMap();
  const view = windowOf(scroller).height;
  const started = performance.now();
  const firstHeight = scroller.scrollHeight;
  // Set now, so that what has been collected is kept if time runs out.
  const publish = () => {
    captures.inside.set(find() ?? list, inPlaceOrder(rows));
    rowsCollected.set(find() ?? list, rows.length);
  };
  const wasCut = remarks.has("feed");
  remarks.add("feed");
  for (let top = 0, drift = 0, reached = -1, before = [], waitsInVain = 0; ; ) {
    yield jump(scroller, top);
    captures.inside.delete(find());
    let reach = 0;
    const look = () => drawnRows(scroller, find() ?? list);
    // Some lists draw late, by a clock that cannot be hurried. Until then the window is not filled.
    const due = performance.now() + (waitsInVain < MAX_WAITS_IN_VAIN ? LAG_MILLISECONDS : 0);
    let drawn = look();
    for (; !fillWindow(drawn, scroller) && performance.now() < due; drawn = look()) yield ONE_FRAME;
    if (!fillWindow(drawn, scroller)) waitsInVain++;
    drift += driftBetween(before, drawn, view);
    before = drawn;
    for (const row of drawn) {
      if (row.top < scroller.scrollTop + view * 2) reach = Math.max(reach, row.top);
      if (known.get(row.element) !== row.text) addRow(rows, { ...row, top: row.top + drift });
      known.set(row.element, row.text);
    }
    publish();
    if (scroller.scrollTop + view >= scroller.scrollHeight - 1) break;
    // A list may correct its position, to the start of a row. One that goes no further is cut.
    if (scroller.scrollTop <= reached) {
      if (scroller.scrollTop + view * 1.5 < scroller.scrollHeight) return;
      break;
    }
    reached = scroller.scrollTop;
    const endless = scroller.scrollHeight > firstHeight * 2;
    if (endless && performance.now() - started > FEED_MILLISECONDS) return;
    top = Math.max(
      scroller.scrollTop + view * 0.8,
      Math.min(reach - view * 0.2, scroller.scrollTop + view * 1.5),
    );
  }
  if (!wasCut) remarks.delete("feed");
  yield jump(scroller, 0); // A heading that sticks names the group that is in view.
  publish();
}

/** A header, a footer or the end of the list may take up some of it. */
function fillWindow(rows, scroller) {
  const [top, view] = [scroller.scrollTop, windowOf(scroller).height];
  const reaches = (row) => row.top + row.height > top + view * 0.75;
  return rows.some(reaches) && rows.some((row) => row.top < top + view / 2);
}

function drawnRows(scroller, list) {
  const elements = childrenOf(list).filter((node) => node.nodeType === Node.ELEMENT_NODE);
  const rows = elements.map((element) => {
    const { left, width, height } = element.getBoundingClientRect();
    return {
      element,
      text: textOf(element),
      top: offsetIn(scroller, element),
      left,
      width,
      height,
    };
  });
  return rows.filter((row) => row.text);
}

/** Rows move when a list has guessed their heights wrongly. One that was drawn twice says how far. */
function driftBetween(before, after, view) {
  const [old, fresh] = [before, after].map((rows) => Map.groupBy(rows, (row) => row.text));
  for (const [text, [row, twin]] of fresh) {
    const moved = !twin && old.get(text)?.length === 1 ? old.get(text)[0].top - row.top : Infinity;
    if (Math.abs(moved) < view / 2) return moved;
  }
  return 0;
}

/** Items that stand side by side, as the cells of a grid do, are kept together. */
function inPlaceOrder(rows) {
  const lines = Map.groupBy(
    rows.sort((a, b) => a.top - b.top || a.left - b.left),
    (row) => row.top,
  );
  const html = (line) => line.map((row) => row.html).join("");
  return [...lines.values()]
    .map((line) => (line.length > 1 ? `<div data-bf="row">${html(line)}</div>` : html(line)))
    .join("");
}

/** A row is known by its text and place; a fuller row replaces a placeholder in the same place. */
function addRow(rows, row) {
  const inColumn = (each) => Math.abs(each.left - row.left) <= Math.max(2, row.width / 2);
  const near = rows.filter(
    (each) => Math.abs(each.top - row.top) <= Math.max(2, row.height * 0.6) && inColumn(each),
  );
  if (near.some((each) => each.text.includes(row.text))) return;
  const outgrown = near.find(
    (each) => row.text.includes(each.text) || LOADING_TEXT.test(each.text),
  );
  if (outgrown) rows.splice(rows.indexOf(outgrown), 1);
  rows.push({ ...row, html: serialize(row.element) });
}
