// Finds the arrows that mark a closed branch where no ARIA does. People know one by its icon:
//
//   ›  Reports            a chevron that points right, at the start of a row
//      Reports        ⌄   one that points down, at the end of a bar that takes the click
//
// A drawn icon is judged by its outline. A read loads no fonts or pictures, so those go by name.

const MAX_ICON_SIZE = 44;
const MAX_ARROW_MARKUP = 800;
const OUTLINE_POINTS = 32;
/** Which way an arrow points, in quarter turns clockwise. */
const [RIGHT, DOWN] = [0, 1];
const SIDES = ["Right", "Bottom", "Left", "Top"];
const ARROW_NAME = /(chevron|\bangle|caret|arrow)[-_ a-z]{0,6}?(right|forward|down)/i;
/** Outside a tree, this may be a switch that is off. */
const SWITCH_CLOSED = /(switch|toggl).*close/i;
const GLYPHS = ["›❯⟩▶▸►▹▷⏵", "⌄⌵▼▾▿▽⏷"];
const LIGATURE = /^(chevron_right|expand_more|(keyboard_)?arrow_(right|(drop_)?down))$/;
const SAYS_EXPAND = /(^|[^a-z])(expand(er|able|o)?|collapsed|unfold)([^a-z]|$)|展[开開]/i;
const TREE_CLASS = /tree(?!t)|json/i;
/** Of the row itself. Further up, it names a panel that may hold anything. */
const BRANCH_CLASS = /branch|accordion|collaps|disclos|expand/i;
const ELIDED = /^\s*(…|\.\.\.|\d+ (item|key)s?)\s*$/;
const MAY_BE_ARROW =
  "svg, i, [onclick], a[title^=expand i], :is(button, div[class], span[class], td[class]:first-child):empty";
const NAMES_ARROW = /toggle|caret|chevron|^(right|down)$/i;
/** What ARIA declares is opened by its word, unless an "expand" button claims to be open already. */
const HAS_NO_BRANCHES = `${LINK_AWAY}, ${NOT_A_DISCLOSURE}, nav, aside, label, summary, thead,
  [role=columnheader], [aria-expanded=false], [aria-expanded]:not([aria-label^=expand i])`;

/** Points along what an SVG paints, as they lie on the screen. */
function outlineOf(svg) {
  const isPainted = (shape) => {
    const { fill, stroke } = getComputedStyle(shape);
    const isDrawn = shape.checkVisibility() && !shape.closest("defs, clipPath, mask, symbol");
    return isDrawn && (stroke !== "none" || !["none", TRANSPARENT].includes(fill));
  };
  const shapes = [...svg.querySelectorAll("path, polygon, polyline, line, circle, rect")];
  return shapes.filter(isPainted).flatMap((shape) => {
    const [step, matrix] = [shape.getTotalLength() / OUTLINE_POINTS, shape.getScreenCTM()];
    const at = (_, index) => shape.getPointAtLength(index * step).matrixTransform(matrix);
    return step && matrix ? Array.from({ length: OUTLINE_POINTS + 1 }, at) : [];
  });
}

/** An arrowhead's outline lies within the triangle from its tip to its two back corners. */
function drawnArrow(svg) {
  const points = outlineOf(svg);
  const [xs, ys] = [points.map(({ x }) => x), points.map(({ y }) => y)];
  const span = (values) => Math.max(...values) - Math.min(...values);
  const scaled = (values) => values.map((each) => (each - Math.min(...values)) / span(values));
  const turned = (values) => values.map((each) => -each);
  for (const [way, along] of [xs, ys, turned(xs), turned(ys)].entries()) {
    const across = way % 2 ? xs : ys;
    const breadth = span(across) / span(along);
    if (!(breadth > 1 && breadth < 2.8)) continue;
    const aside = scaled(across).map((each) => Math.abs(2 * each - 1));
    // This sum is 1 on the triangle's two sides, and falls to 0 in the middle of its back.
    const sums = scaled(along).map((each, at) => each + aside[at]);
    if (Math.max(...sums) < 1.35) return { way, isChevron: Math.min(...sums) > 0.35 };
  }
  return null;
}

const arrowsDrawn = new Map();

/** Tracing an outline is slow, above all a long one, and a page repeats its icons. */
function knownArrow(svg) {
  const [markup, matrix] = [svg.innerHTML, svg.getScreenCTM()];
  if (markup.length > MAX_ARROW_MARKUP || !matrix) return null;
  const key = `${matrix.a} ${matrix.b} ${matrix.d} ${markup}`;
  if (!arrowsDrawn.has(key)) arrowsDrawn.set(key, drawnArrow(svg));
  return arrowsDrawn.get(key);
}

/** Borders draw a triangle if one is painted between clear ones, and a chevron if two meet. */
function borderArrow(style) {
  const isWide = (side) => parseFloat(style[`border${side}Width`]) > 0;
  const isPainted = (side) => isWide(side) && style[`border${side}Color`] !== TRANSPARENT;
  const [first, second, third] = [...SIDES.keys()].filter((way) => isPainted(SIDES[way]));
  if (first === undefined || third || second - first === 2) return null;
  if (second) return { way: second - first === 1 ? first + 0.5 : 3.5, isChevron: true };
  return SIDES.filter(isWide).length > 2 ? { way: first + 2, isChevron: false } : null;
}

function glyphArrow(text) {
  const way = text.length === 1 ? GLYPHS.findIndex((each) => each.includes(text)) : -1;
  return way < 0 ? null : { way, isChevron: /[›❯⟩⌄⌵]/.test(text) };
}

function namedArrow(names) {
  const [, kind, side] = names.replace("expand_more", "chevron_down").match(ARROW_NAME) ?? [];
  return kind && { way: Number(/down/i.test(side)), isChevron: /chevron|angle/i.test(kind) };
}

/** A character, borders, or an icon from a font or a sprite. A style may have turned it. */
function styledArrow(icon) {
  const pseudo = ["::before", "::after"]
    .map((part) => getComputedStyle(icon, part))
    .find(({ content }) => content !== "none");
  const [own, text] = [getComputedStyle(icon), icon.textContent.trim()];
  const arrow =
    glyphArrow(text || (pseudo?.content.slice(1, -1) ?? "")) ??
    namedArrow(`${text} ${classesOf([icon])} ${icon.querySelector("use")?.href.baseVal}`) ??
    (pseudo || !icon.matches("td") ? borderArrow(pseudo ?? own) : null);
  if (!arrow) return null;
  for (const { transform, rotate } of [pseudo, own, getComputedStyle(parentOf(icon))].filter(
    Boolean,
  )) {
    const { a, b } = new DOMMatrix(transform);
    arrow.way += Math.atan2(b, a) / (Math.PI / 2) + (parseFloat(rotate) || 0) / 90;
  }
  // A corner that nothing has turned is one of the lines that join a tree's rows.
  return { ...arrow, way: (Math.round(arrow.way * 2 + 16) / 2) % 4 };
}

const arrowIn = (icon) =>
  icon.matches("svg:not(:has(use))") ? knownArrow(icon) : styledArrow(icon);

function isIcon(element) {
  const text = element.textContent.trim();
  if (element.localName !== "svg" && /[\p{L}\d]/u.test(text) && !LIGATURE.test(text)) return false;
  const { width, height } = element.getBoundingClientRect();
  // An icon's font is not loaded, so it may have no width, or that of its name.
  const isNarrow = width <= MAX_ICON_SIZE || LIGATURE.test(text);
  return (
    element.localName === "td" ||
    (isNarrow && height <= MAX_ICON_SIZE && (height > 0 || element.localName === "i"))
  );
}

const classesOf = (boxes) => boxes.map((each) => each.getAttribute("class")).join(" ");
const nameOfIcon = (box) => `${box.ariaLabel || box.title || box.alt || ""}`.trim();
const areForExpanding = (boxes) => SAYS_EXPAND.test(`${boxes.map(nameOfIcon)} ${classesOf(boxes)}`);

function isNamedOtherwise(box) {
  const name = nameOfIcon(box);
  return !!name && !SAYS_EXPAND.test(name) && !NAMES_ARROW.test(name);
}

/** Where a row has its arrow. */
function firstLeaf(element) {
  while (element.firstElementChild && element.localName !== "svg")
    element = element.firstElementChild;
  return element;
}

const wordsIn = (box, icon) =>
  textNodes(box, (each) => each === icon).filter((node) => /[\p{L}\d]/u.test(node.data));

/** The `row` whose `words` stand beside an icon, and the wordless boxes of its `handle`. Or null. */
function rowOf(icon) {
  const chain = chainOf(icon, document.body).slice(0, 7);
  const at = chain.findIndex((each) => wordsIn(each, icon).length);
  if (at < 0) return null;
  const [words, range] = [wordsIn(chain[at], icon), new Range()];
  range.selectNode(words[0]);
  const [own, line] = [icon, range].map((each) => each.getBoundingClientRect());
  const isBeside = line.top <= own.bottom && line.bottom >= own.top - MAX_ICON_SIZE;
  return isBeside ? { row: chain[at], words, handle: chain.slice(0, at), chain } : null;
}

/**
 * The closed branch that an icon marks, or null. `isSure` is false if the same icon might play or
 * run what the row names. `listens` says whether an element has a handler of its own.
 */
function branchAt(icon, listens) {
  // Finding the row is what costs, and most icons are no arrows.
  const arrow = arrowIn(icon);
  const isSwitch = SWITCH_CLOSED.test(classesOf([icon]));
  const mayBe = arrow || isSwitch || areForExpanding(chainOf(icon, null).slice(0, 3));
  const place = mayBe && rowOf(icon);
  if (!place || place.handle.some(isNamedOtherwise)) return null;
  const { row, words, handle, chain } = place;
  const inTree =
    TREE_CLASS.test(classesOf(chain)) || BRANCH_CLASS.test(classesOf([...handle, row]));
  const saysExpand = areForExpanding(handle) || (inTree && isSwitch);
  const isTree = saysExpand || inTree;
  // On a button, a triangle says "play", and an arrow with a shaft says "go on" or "download".
  if (!isTree && !arrow?.isChevron && icon.closest(BUTTON_LIKE)) return null;
  const [button, label] = [row.closest("button"), words[0].data.trim()];
  if (button?.form && button.type !== "button") return null;
  const control = handle.findLast((each) => each.matches("button")) ?? icon;
  // A folder or a key may be called "order" too, so its arrow is named if it is not pressed.
  const branch = { icon, control, row, label, isSure: saysExpand || !ACTION.test(label) };
  if (!branch.isSure && !isTree) return null;
  if (isAfter(words.at(-1), icon)) {
    const opens = saysExpand ? !row.querySelector(FIELDS) : endsBar(place, listens);
    return arrow?.way === DOWN && opens ? branch : null;
  }
  const isNamedClosed = handle.some((each) => /^expand(?!.*collapse)/i.test(nameOfIcon(each)));
  const isClosed = arrow
    ? arrow.way === RIGHT || (arrow.way === DOWN && isNamedClosed)
    : saysExpand;
  if (!isClosed || !startsRow(icon, place, isTree)) return null;
  if (!(isTree && chain.some(listens)) && !takesClicksAsRow(place, listens)) return null;
  if (isTree || row.querySelector(":is(ul, ol):empty")) return branch;
  if (row.closest("a")) return null; // Lists of links have chevrons for bullets.
  return { ...branch, isSure: arrow.isChevron && (!button || startsBar(icon, button)) };
}

/** A wide button that acts has its icon and its words in the middle. */
function startsBar(icon, button) {
  const gap = icon.getBoundingClientRect().left - button.getBoundingClientRect().left;
  return isBar(button) && gap < parseFloat(getComputedStyle(button).paddingLeft) + MAX_ICON_SIZE;
}

/** The whole bar must take the click. A button of its own may move the row down, or vote on it. */
function endsBar({ row, handle, chain }, listens) {
  const bar = chain.find(listens);
  if (!bar || handle.includes(bar) || row.querySelector(FIELDS)) return false;
  return isBar(bar) && lengthOf(bar) === lengthOf(row);
}

/** An arrow after another icon, or beside figures, may be a pager's: "‹ › May" or "› 1 / 3". */
function startsRow(icon, { row, words }, isTree) {
  const isPager = !isTree && lengthOf(row) <= MAX_FIGURES_TEXT && !!figuresIn(row);
  if (isPager || !isAfter(icon, words[0])) return false;
  const isIndent = (each) =>
    each.localName === "i" && /^(none|"\s*")$/.test(getComputedStyle(each, "::before").content);
  // A carousel hides its way back on the first slide.
  const counts = (each) => each.matches("button") || (isShown(each) && !isIndent(each));
  const isEarlier = (each) => !isInside(icon, each) && isAfter(each, icon) && counts(each);
  return !findAll(`svg, i, img, ${PRESSABLE}`, row).some(isEarlier);
}

/** A card that takes the click as a whole may have chevrons for bullets. */
function takesClicksAsRow({ row, handle, chain }, listens) {
  const pointed = chain.findLast((each) => getComputedStyle(each).cursor === "pointer");
  return [...handle, row].some(listens) || pointed?.offsetHeight < 2 * MAX_ICON_SIZE;
}

/** A viewer of data may write a closed branch as a control between brackets: `shed: {…}`. */
function branchInBrackets(control) {
  const around = `${control.previousSibling?.textContent.at(-1)}${control.nextSibling?.textContent[0]}`;
  if (!["{}", "[]"].includes(around) || !ELIDED.test(control.textContent)) return null;
  const keyIn = (box) => wordsIn(box, control).findLast((node) => isAfter(node, control));
  const row = closest(parentOf(control), keyIn);
  return row && { icon: control, control, row, label: keyIn(row).data.trim(), isSure: true };
}

/** The closed branches under `scope`, from the top down. */
function closedBranches(scope) {
  const listening = new Set(askForElements("clickable"));
  const listens = (each) => listening.has(each) || each.matches(`${PRESSABLE}, [onclick]`);
  const heard = [...listening].filter((each) => isInside(each, scope));
  const hints = findAll(MAY_BE_ARROW, scope);
  const mayBeArrow = (each) =>
    (each.localName === "svg" || !each.firstElementChild) &&
    !isNamedOtherwise(each) &&
    !each.closest(`${HAS_NO_BRANCHES}, ${CODE_BOXES}`) &&
    isIcon(each);
  const icons = [...new Set([...hints, ...heard.map(firstLeaf)])].filter(mayBeArrow);
  const controls = [...new Set([...heard, ...findAll("button, a[href='#']", scope)])];
  const isBare = (each) => !each.firstElementChild && each.previousSibling;
  return [
    ...icons.map((icon) => branchAt(icon, listens)),
    ...controls.filter(isBare).map(branchInBrackets),
  ]
    .filter((each) => each && mayPress(each.icon) && !isRead(each.icon))
    .sort((a, b) => (isAfter(a.icon, b.icon) ? -1 : 1));
}
