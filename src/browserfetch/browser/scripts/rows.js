// Collects the rows of a virtual list: one that draws only what is in view, and declares no count.
// Such a list is known by the text that it removes as it is scrolled.

const LAG_MILLISECONDS = 300;
const MAX_WAITS_IN_VAIN = 3;

/** How many rows have been gathered from each list. */
const rowsCollected = new Map();

/** Some lists draw late, by a clock that cannot be hurried. Returns whether it was drawn in time. */
function* awaitRedraw(isDrawn, milliseconds = LAG_MILLISECONDS) {
  const due = performance.now() + milliseconds;
  while (!isDrawn()) {
    if (performance.now() >= due) return false;
    yield ONE_FRAME;
  }
  return true;
}

/** Some lists keep their rows in like boxes, and empty each whole when it is out of view. */
const isEmptiedPage = (box) =>
  !isFilled(box) &&
  [box.previousElementSibling, box.nextElementSibling].some(
    (each) => each && kindOf(each) === kindOf(box) && each.clientHeight > 80,
  );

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
    const left = [...parents].filter((each) => each.isConnected && !isAnimatedText(each));
    if (lost < 3 || !left.length) return null;
    let common = closest(left[0], (each) => left.every((other) => isInside(other, each)));
    if (common && isEmptiedPage(common)) return parentOf(common);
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
  let isTree;
  const wasCut = remarks.has("feed");
  remarks.add("feed");
  for (let top = 0, drift = 0, reached = -1, before = [], waitsInVain = 0; ; ) {
    yield jump(scroller, top);
    captures.inside.delete(find());
    let reach = 0;
    let drawn = [];
    const isDrawn = () => {
      drawn = drawnRows(scroller, find() ?? list);
      return fillWindow(drawn, scroller);
    };
    const patience = waitsInVain < MAX_WAITS_IN_VAIN ? LAG_MILLISECONDS : 0;
    if (!(yield* awaitRedraw(isDrawn, patience))) waitsInVain++;
    // A branch can be opened only while it is drawn. That moves none of the rows above it.
    const drawnList = () => find() ?? list;
    isTree ??= !!list.querySelector("[role=treeitem]") || closedBranches(list).length > 0;
    if (isTree) {
      yield* openTrees(drawnList);
      yield* openArrows(drawnList);
      isDrawn();
    }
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
