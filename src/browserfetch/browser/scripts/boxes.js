// Makes boxes that scroll by themselves as tall as their content, so that tiles show all of it.

const MAX_BOX_ELEMENTS = 5000;
const stretched = new Set();

const outOfView = (box) => box.scrollHeight - box.clientHeight;
const areaOf = (box) => box.clientWidth * box.clientHeight;

/** However low the box is. The body's `overflow` is the page's own, unless the root has one. */
const hidesRows = (box, least = 20) =>
  box.clientHeight > 10 &&
  outOfView(box) > least &&
  box !== pageScroller() &&
  /auto|scroll/.test(getComputedStyle(box).overflowY) &&
  (box !== document.body || getComputedStyle(document.documentElement).overflowY !== "visible");

/** The page itself if it scrolls, else the largest pane that does. */
function mainScroller() {
  const page = pageScroller();
  if (outOfView(page) >= innerHeight / 4) return page;
  const [pane] = findAll(":not(pre *)")
    .filter(scrollsItself)
    .sort((a, b) => areaOf(b) - areaOf(a));
  const dominant = pane && areaOf(pane) > (innerWidth * innerHeight) / 3;
  return dominant && outOfView(page) < outOfView(pane) ? pane : page;
}

/** The box and its ancestors, up to the scroller that moves it. */
function chainOf(box, scroller) {
  const chain = [];
  for (let each = box; each && each !== scroller; each = parentOf(each)) chain.push(each);
  return chain;
}

/** A list that draws only the rows in view leaves the rest of its height empty. */
function drawsOnlyInView(box) {
  if (!ask("heedsScrolling", {}, box)?.always || outOfView(box) < box.clientHeight) return false;
  const isDrawn = (each) =>
    each.getBoundingClientRect().height < box.scrollHeight / 2 &&
    (textOf(each) ||
      each.matches("img, canvas, svg") ||
      getComputedStyle(each).backgroundColor !== "rgba(0, 0, 0, 0)");
  const drawn = findAll("*", box).slice(-MAX_BOX_ELEMENTS).findLast(isDrawn);
  const end = drawn ? offsetIn(box, drawn) + drawn.getBoundingClientRect().height : 0;
  return end < box.scrollHeight - box.clientHeight;
}

/** A fixed box does not move with the page, so what it gained would stay out of view. */
const canStretch = (box, scroller) =>
  isInside(box, scroller === pageScroller() ? document.documentElement : scroller) &&
  !chainOf(box, scroller).some((each) => positionOf(each) === "fixed") &&
  (stretched.has(box) || !drawsOnlyInView(box));

/** `min-height` wins over `height`, `max-height` and a flex box's shrinking alike. */
function stretch(box, scroller, by = outOfView(box)) {
  const chain = chainOf(box, scroller).map((each) => ({
    each,
    height: parseFloat(getComputedStyle(each).height),
    spill: outOfView(each),
  }));
  for (const { each, height, spill } of chain) {
    if (each !== box && outOfView(each) <= spill) continue;
    restyle(each, { transition: "none", "min-height": `${Math.ceil(height + by)}px` });
    // A row of a set height would let the box run over the rows below it.
    const parent = parentOf(each);
    if (parent && /grid/.test(getComputedStyle(parent).display))
      restyle(parent, { "grid-template-rows": "none", "grid-auto-rows": "auto" });
  }
  stretched.add(box);
}

/** A menu beside the content is not worth the tiles. */
function isMenu(box) {
  const inLinks = findAll("a", box).reduce((sum, link) => sum + lengthOf(link), 0);
  return inChrome(box) || inLinks > lengthOf(box) / 2;
}

/** Returns the boxes that still hide something. The innermost go first. */
function stretchBoxes({ element, scroller }) {
  const hides = (each) => hidesRows(each, 3) || (stretched.has(each) && outOfView(each) > 1);
  const boxes = [...findAll(":not(pre *)", element ?? document).reverse(), element].filter(
    (each) => each && hides(each) && !isInside(scroller, each) && isShown(each),
  );
  return boxes.filter((box) => {
    if (!element && isMenu(box)) return false;
    if (!canStretch(box, scroller)) return hidesRows(box);
    stretch(box, scroller);
    return false;
  });
}

/** The listings and tables that scroll sideways. A carousel is meant to show only part of itself. */
function wideBoxes(top) {
  const isWide = (box) =>
    box.scrollWidth > box.clientWidth + 20 &&
    box !== pageScroller() &&
    box !== document.body &&
    /auto|scroll/.test(getComputedStyle(box).overflowX);
  const holdsText = (box) =>
    box.closest(CODE_BOXES) || box.matches(`table, :has(pre, code, ${ROWS})`);
  const boxes = [...(top instanceof Element ? [top] : []), ...findAll(":not(pre span)", top)];
  return boxes.filter((box) => isWide(box) && holdsText(box) && !inChrome(box));
}

/** Breaks the long lines of listings, so that tiles show them to their ends. */
function wrapListings(top) {
  const listings = (box) => (box.closest("pre") ? [box.closest("pre")] : findAll("pre", box));
  const wrapped = { "overflow-wrap": "anywhere", "min-width": "0", "max-width": "100%" };
  for (const listing of new Set(wideBoxes(top).flatMap(listings))) {
    for (const each of [listing, ...findAll("code, code > *, pre > *", listing)]) {
      const keepsSpaces = getComputedStyle(each).whiteSpaceCollapse !== "collapse";
      restyle(each, keepsSpaces ? { ...wrapped, "white-space": "pre-wrap" } : wrapped);
    }
  }
}

/** A stretched box is never scrolled, and a feed in it waits to hear that its end is in view. */
function announceEnds() {
  for (const box of stretched)
    if (Math.abs(box.getBoundingClientRect().bottom - innerHeight / 2) <= innerHeight / 2 + 1)
      box.dispatchEvent(new Event("scroll"));
}
