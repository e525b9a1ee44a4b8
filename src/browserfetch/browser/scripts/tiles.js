// Moves the page from tile to tile. screenshots.py has the other half.
//
// What must hold: a tile starts no lower than the one before it ended, or the gap is reported. So
// each is placed from where the last one really was, and never from its number. Rows are CSS pixels
// of the viewport, counted from the top of the element or of the page.

const OVERLAP = 64;
const MAX_HASHED = 5000;
const MAX_STRETCHED_FRAMES = 20;
let subject = null;

/** Returns false if the selector matches nothing that is drawn. */
function prepare(selector, exclude, tiled = true) {
  hideConsent();
  if (exclude) findAll(exclude).forEach(hide);
  const element =
    selector &&
    findAll(selector).find((each) => each.getBoundingClientRect().height && isShown(each));
  if (selector && !element) return false;
  const scroller = tiled ? scrollerFor(element) : mainScroller();
  // `end` is the row at which the last tile ended, and `lost` counts those removed above it since.
  subject = { element: element || null, scroller, end: 0, lost: 0, marks: [], frames: new Set() };
  const title = document.title.toWellFormed();
  if (!tiled) return { title };
  for (const each of chainOf(scroller, null))
    restyle(each, { "scroll-snap-type": "none", "overflow-anchor": "none" });
  if (element && scroller !== pageScroller())
    scroller.scrollIntoView({ block: "start", behavior: "instant" });
  wrapListings(element || document);
  stretchBoxes(subject);
  // A page that is little but a frame is scrolled inside that frame.
  const fills = (each) => areaOf(each) > (innerWidth * innerHeight) / 2;
  const alone = !element && layout().height <= layout().view + 20;
  const framed = alone && findAll("iframe, frame").find(fills);
  return {
    title,
    frame: framed ? frameElements.push(framed) - 1 : null,
    state: stateOfPage(),
    still: isStill(),
    zoomedIn: visualViewport.height < innerHeight - 20,
  };
}

/** What is moved between tiles. A pane will do only if all of its window can be seen at once. */
function scrollerFor(element) {
  const page = pageScroller();
  const around = (each) => closest(each, hidesRows) ?? page;
  let scroller = element ? around(element) : mainScroller();
  // Moving a low pane would give many tiles that show little else than the page around it.
  const isLow = !element && scroller !== page && scroller.clientHeight < innerHeight * 0.6;
  if (isLow && (canStretch(scroller, page) || drawsOnlyInView(scroller))) scroller = page;
  // An app's fixed pane may scroll only once the boxes in it are stretched.
  const holdsBoxes = (each) =>
    positionOf(each) === "fixed" &&
    areaOf(each) > (innerWidth * innerHeight) / 2 &&
    hidesRows(each, -1) &&
    findAll("*", each).some((box) => hidesRows(box));
  if (!element && scroller === page && !outOfView(page))
    scroller = floating().find(holdsBoxes) ?? page;
  while (scroller !== page) {
    const outer = around(parentOf(scroller));
    const tall = scroller.getBoundingClientRect().height > innerHeight + 1;
    const partOfPage = !element && outOfView(page) > 20;
    if (!(tall || partOfPage) || !canStretch(scroller, outer)) break;
    stretch(scroller, outer);
    scroller = outer;
  }
  return scroller;
}

/** What `version` is a digest of: the text, the pictures, the colours and the size. */
function stateOfPage() {
  const top = subject.element ?? document.documentElement;
  const looks = findAll(":not(pre *, head *)", top)
    .slice(0, MAX_HASHED)
    .map((each) => getComputedStyle(each).backgroundColor + (each.src ?? "").toString().slice(-99));
  const { height, view } = layout();
  const text = textOf(top, (each) => each.hidden);
  return [height, view, innerWidth, text, ...looks].join().toWellFormed();
}

/** Whether scrolling through the page would change nothing in it. */
function isStill() {
  const waits = (each) =>
    (each.loading === "lazy" && !each.complete) ||
    getComputedStyle(each).contentVisibility === "auto";
  return !(
    [subject.scroller, ...stretched].some((each) => ask("heedsScrolling", {}, each)?.always) ||
    askForElements("watched").length ||
    findAll("iframe").length ||
    findAll(":not(pre *)").some(waits)
  );
}

/** The rows in view, from `top` for `view`, of `height` in all. `y` is where they are on screen. */
function layout() {
  const { element, scroller } = subject;
  const isPage = scroller === pageScroller();
  const box = scroller.getBoundingClientRect();
  // A pane counts in its own pixels, which `zoom` and `scale` make larger or smaller.
  const zoom = isPage ? 1 : box.height / scroller.offsetHeight;
  const start = isPage ? 0 : box.top + scroller.clientTop * zoom;
  const y = Math.max(0, start);
  const bottom = isPage ? innerHeight : Math.min(innerHeight, start + scroller.clientHeight * zoom);
  const view = Math.max(1, Math.round(bottom - y));
  if (element && element !== scroller) {
    const { top, height } = element.getBoundingClientRect();
    return { top: y - top, height, view, y, zoom };
  }
  // A chat that grows upwards counts from its end.
  const reversed = !isPage && getComputedStyle(scroller).flexDirection === "column-reverse";
  const scrolled = isPage ? scrollY : scroller.scrollTop + (reversed ? outOfView(scroller) : 0);
  return { top: scrolled * zoom + y - start, height: scroller.scrollHeight * zoom, view, y, zoom };
}

const overlapOf = (view) => Math.min(OVERLAP, Math.floor(view / 2));
const tilesFor = (rows, view) => Math.max(0, Math.ceil((rows - 1) / (view - overlapOf(view))));

/** Elements at the foot of a tile, by which to tell later whether the content has moved up. */
function leaveMarks() {
  const { top, view, y } = layout();
  const stays = (each) =>
    /fixed|sticky/.test(positionOf(each)) && !isInside(subject.scroller, each);
  const { left, width } = (subject.element ?? subject.scroller).getBoundingClientRect();
  subject.marks = [4, 40, 120]
    .map((up) => document.elementFromPoint(left + width / 2, y + view - up))
    .filter((each) => each && !isInside(subject.scroller, each) && !closest(each, stays))
    .map((each) => ({ each, row: each.getBoundingClientRect().top - y + top }));
}

/** Rows that vanished above would be skipped below. Rows that were added are only seen twice. */
function followMarks() {
  const { top, y } = layout();
  const marks = subject.marks.filter(({ each }) => each.checkVisibility());
  const rowOf = (each) => each.getBoundingClientRect().top - y + top;
  const risen = Math.max(0, ...marks.map(({ each, row }) => Math.floor(row - rowOf(each))));
  for (const mark of marks) mark.row = Math.min(mark.row, rowOf(mark.each));
  subject.end -= risen;
  subject.lost += risen;
}

/** Scrolls to the next tile. Returns whether anything moved or changed size. */
function moveToTile() {
  const { element, scroller } = subject;
  if (subject.end > 0 && scroller !== pageScroller())
    scroller.scrollIntoView({ block: "nearest", behavior: "instant" });
  stretchBoxes(subject);
  followMarks();
  const { top, view, height, zoom } = layout();
  const next = Math.max(0, subject.end - overlapOf(view));
  const wanted = element ? next : Math.min(next, Math.max(0, height - view));
  (scroller === pageScroller() ? window : scroller).scrollBy({
    top: (wanted - top) / zoom,
    behavior: "instant",
  });
  const grew = height !== subject.height;
  subject.height = height;
  return grew || Math.abs(layout().top - top) >= 1;
}

/**
 * Call it again after the page has settled, until nothing has `moved`. `frames` have come into
 * view, and may hide something. With `unheard`, a page that scrolls itself back is not told.
 */
function showTile(unheard) {
  disturb();
  if (unheard)
    for (const type of ["scroll", "scrollend"])
      addEventListener(type, (event) => event.stopImmediatePropagation(), true);
  const { top } = layout();
  const resisted = subject.placed !== undefined && Math.abs(top - subject.placed) >= 1;
  const moved = moveToTile();
  subject.placed = layout().top;
  if (moved) announceEnds();
  return { moved, resisted, frames: framesInView() };
}

function framesInView() {
  const { element, frames } = subject;
  const isNew = (each) => {
    const { top, bottom, height } = each.getBoundingClientRect();
    const scrolls = each.localName === "iframe" && each.scrolling !== "no" && !inChrome(each);
    return scrolls && height > 100 && top < innerHeight && bottom > 0 && !frames.has(each);
  };
  const found = [...findAll("iframe", element ?? document), element ?? document.documentElement]
    .filter(isNew)
    .slice(0, Math.max(0, MAX_STRETCHED_FRAMES - frames.size));
  for (const each of found) frames.add(each);
  return found.map((each) => frameElements.push(each) - 1);
}

const rowsOutOfView = () => outOfView(mainScroller());

function stretchFrame(number, rows) {
  const [element, { scroller }] = [frameElements[number], subject];
  if (!canStretch(element, scroller)) return false;
  stretch(element, scroller, rows);
  return true;
}

/** Goes past tiles without showing them. Returns how many, up to `count` and short of the last. */
function skipTiles(count) {
  const { view, height } = layout();
  const first = subject.end > 0 ? 0 : 1;
  const from = subject.end || view;
  const skipped = Math.min(count, first + tilesFor(height - from, view) - 1);
  if (skipped < 1) return 0;
  Object.assign(subject, { marks: [], placed: undefined });
  subject.end = from + (skipped - first) * (view - overlapOf(view));
  return skipped;
}

/** The last touches, and what to keep of the viewport. The next tile is placed from this one. */
function frameTile(tiled) {
  hideConsent();
  finishAnimations();
  const { element, scroller } = subject;
  if (!tiled) {
    const { top, height } = layout();
    const width = visualViewport.width;
    return { top: Math.round(top), height: Math.ceil(height), left: 0, width, clip: null };
  }
  const first = subject.end <= 0 && !element;
  const only = layout().height <= layout().view;
  const keeps = (box) => box.top < innerHeight / 4 || (only && box.bottom < innerHeight - 1);
  clearFloating(subject, (box) => first && keeps(box));
  moveToTile();
  const { top, view, height, y } = layout();
  const [from, to] = [Math.max(0, top), Math.min(height, top + view)];
  const gap = from > subject.end + 1 ? [subject.end, from] : null;
  const stuck = to <= subject.end + 1 && height > to + 1;
  Object.assign(subject, { end: Math.max(to, subject.end), placed: undefined });
  leaveMarks();
  const clip = element && clipOf(element, y, y + view);
  const rowOf = (row) => Math.round(row + subject.lost);
  return {
    top: rowOf(from),
    height: rowOf(height),
    left: stuck ? 0 : tilesFor(height - subject.end, view),
    width: clip?.width ?? visualViewport.width,
    clip,
    gap: (stuck ? [subject.end, height] : gap)?.map(rowOf),
    boxes: stretchBoxes(subject).slice(0, 5).map(nameOf),
    wide: wideBoxes(element ?? document)
      .filter(isInView)
      .slice(0, 5)
      .map(nameOf),
    more: !!moreButtonIn(element ?? document),
    tooWide: element
      ? element.getBoundingClientRect().width > innerWidth + 20
      : scroller.scrollWidth > innerWidth + 50,
  };
}

function isInView(element) {
  const { top, bottom } = element.getBoundingClientRect();
  return top < innerHeight && bottom > 0;
}

function clipOf(element, from, to) {
  const box = element.getBoundingClientRect();
  const [left, top] = [Math.max(0, box.left), Math.max(box.top, from)];
  return {
    x: left + scrollX,
    y: top + scrollY,
    width: Math.max(1, Math.min(innerWidth, box.right) - left),
    height: Math.max(1, Math.min(box.bottom, to) - top),
    scale: 1,
  };
}

/** A selector, for a warning. */
function nameOf(element) {
  const [kind] = element.classList;
  const detail = element.id ? `#${CSS.escape(element.id)}` : kind ? `.${CSS.escape(kind)}` : "";
  return (element.localName + detail).slice(0, 80).toWellFormed();
}

/** The page as a fetch would read it, unless it has more than `most` characters of text. */
function snapshotIfShort(most) {
  measure();
  return progress.size <= most ? snapshot() : null;
}
