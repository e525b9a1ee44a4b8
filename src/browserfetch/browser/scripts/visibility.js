// What computed style says about an element, as the tokens that readers/html/tree.py lists.
// readers/html/styles.py writes the same tokens from style sheets, for pages that are not rendered.

const BLOCK_TAGS = new Set(
  `html body address article aside blockquote caption center dd details dialog div dl dt fieldset
  figcaption figure footer form h1 h2 h3 h4 h5 h6 header hgroup hr legend li main menu nav ol p pre
  search section summary table tbody td tfoot th thead tr ul`.split(/\s+/),
);
const PADDED_TAGS = new Set("code kbd samp tt var mark sub sup".split(" "));
const TABLE_PARTS = {
  table: "as-table",
  "inline-table": "as-table",
  "table-row": "as-row",
  "table-cell": "as-cell",
};
const MONOSPACE = /mono|courier|consolas|menlo/i;
const TRANSPARENT = "rgba(0, 0, 0, 0)";
const FAR = 5000;

/** What an element hands down to its children. A null `ground` is a background that is not one colour. */
function rootLook() {
  const { documentElement: root, body, dir } = document;
  const unknown = getComputedStyle(root).colorScheme === "dark" || EMBEDDED;
  // Read here, since each question to the document costs as much as one about an element.
  const page = { root, body, rightToLeft: dir === "rtl", width: innerWidth, height: innerHeight };
  const ground = unknown ? null : "rgb(255, 255, 255)";
  return { page, ground, dx: scrollX, dy: scrollY, depth: 0 };
}

/** Returns the element's own look, with the tokens in which it differs from its parent's. */
function lookOf(element, parent) {
  const style = getComputedStyle(element);
  const { display } = style;
  const tokens = [];
  const look = {
    ...parent,
    element,
    style,
    tokens,
    display,
    unseenText: null,
    startsVeil: false,
    depth: parent.depth + 1,
  };
  const inline = display.startsWith("inline") || display.startsWith("ruby");

  look.invisible = style.visibility !== "visible";
  if (display === "none") look.undrawn = true;
  look.inLine = display === "inline" || (display === "contents" && parent.inLine);
  look.inDigit ||= display === "inline-block" && isRolledDigit(element);
  look.isLetter =
    parent.inDigit || (inline && element.localName === "div" && isLetter(element, style));
  const turnsInvisible = look.invisible && !parent.invisible;
  if (display === "none" || turnsInvisible) tokens.push("hidden");
  else if (
    display !== "contents" &&
    !look.isLetter &&
    inline === BLOCK_TAGS.has(element.localName)
  ) {
    tokens.push(inline ? "inline" : "block");
  }
  if (display.endsWith("flex") && style.flexDirection.startsWith("row")) tokens.push("row");
  if (!parent.inCode) tokens.push(...arrangement(element, style, display));

  const starts = (token, holds) => {
    look[token] = holds;
    if (holds && !parent[token]) tokens.push(token);
  };
  starts("noselect", style.userSelect === "none");
  if (!parent.inCode) {
    starts("pre", /^(preserve|break-spaces)$/.test(style.whiteSpaceCollapse));
    // The family is the dearest property to read, so it is asked for last.
    const mayBeMono = look.pre || !inline || element.localName === "span";
    starts("mono", mayBeMono && MONOSPACE.test(style.fontFamily));
    look.bold = Number(style.fontWeight) >= 600;
    if (look.bold && !parent.bold && /^(div|span|p)$/.test(element.localName)) tokens.push("bold");
    if (isLigature(element, style, parent.style)) tokens.push("icon");
    look.inCode = element.localName === "pre";
  }

  const { backgroundColor, position } = style;
  if (backgroundColor !== TRANSPARENT)
    look.ground = isOpaque(backgroundColor) ? backgroundColor : null;
  if (position === "fixed") tokens.push("fixed");
  if (!look.undrawn) {
    if (look.clipper && escapes(element, position, look.clipper)) look.clipper = null;
    if (look.indented && !inline) look.indented = isIndentedAway(style);
    const verdict =
      display === "contents" ? null : (faded(look, position) ?? misplaced(look, position));
    if (verdict && !tokens.includes(verdict)) tokens.push(verdict);
    look.startsVeil = verdict ? look.clipper === element || look.indented : turnsInvisible;
    if (!verdict && isVeiled(parent) && !isVeiled(look) && hasSubstance(element))
      tokens.push("shown");
  } else if (
    position === "absolute" &&
    display !== "none" &&
    style.width === "1px" &&
    style.overflow !== "visible"
  ) {
    tokens.push("unseen"); // Words for screen readers in a closed panel, which has no boxes to measure.
  }
  return look;
}

/** Whether it is hidden in one of the three ways that a descendant can undo. */
const isVeiled = (look) => look.invisible || look.clipper || look.indented;
const hasSubstance = (element) =>
  /\S/.test(flatText(element)) || element.matches("img, :has(img, input, iframe)");
const isIndentedAway = (style) => parseFloat(style.textIndent) < -900;

/** A box does not clip what is placed against a box further out. */
const escapes = (element, position, clipper) =>
  /absolute|fixed/.test(position) && !isInside(element.offsetParent, clipper);

/** Animations put each letter of a word in a box, which is no wider than the letter. */
function isLetter(element, { marginLeft, marginRight }) {
  if (element.firstElementChild || element.textContent.length !== 1) return false;
  const letter = new Range();
  letter.selectNodeContents(element);
  const width = Math.min(element.offsetWidth, element.getBoundingClientRect().width);
  const room = width + parseFloat(marginLeft) + parseFloat(marginRight);
  return element.offsetWidth > 0 && room < letter.getBoundingClientRect().width + 2;
}

/** A counter that rolls gives each digit a box of blocks, whose width an unseen digit holds. */
const isRolledDigit = (element) =>
  element.childElementCount === 2 &&
  /^\d\d$/.test(element.textContent) &&
  element.innerText?.trim().length === 1;

/** A name such as "arrow_drop_down", which a font of its own draws as one picture. */
function isLigature(element, style, around) {
  if (BLOCK_TAGS.has(element.localName) || PADDED_TAGS.has(element.localName)) return false;
  if (element.firstElementChild || !/^\s*[a-z][a-z\d_]+\s*$/.test(element.textContent))
    return false;
  const { fontFamily } = style;
  if (fontFamily === around?.fontFamily) return false;
  return (
    /^[^,]*(icon|symbol)/i.test(fontFamily) ||
    (!fontFamily.includes(",") && /"liga"(?! 0)/.test(style.fontFeatureSettings))
  );
}

/** Grids, tables made by style, and inline text that is struck out or set off. */
function arrangement(element, style, display) {
  const name = element.localName;
  const tokens = [];
  if (display.endsWith("grid")) {
    // A grid that is drawn gives each column's width. One that is not gives what its rule says.
    const tracks = style.gridTemplateColumns.replace(/\[[^\]]*\]/g, " ");
    const columns = tracks.includes("(") ? 0 : tracks.trim().split(/\s+/).length;
    if (columns > 1) tokens.push("grid", `cols-${columns}`);
  } else if (display in TABLE_PARTS && !/^(table|tr|td|th)$/.test(name)) {
    tokens.push(TABLE_PARTS[display]);
  }
  if (style.textDecorationLine.includes("line-through") && !/^(s|del|strike)$/.test(name))
    tokens.push("struck");
  if (display.startsWith("inline") && !BLOCK_TAGS.has(name) && !PADDED_TAGS.has(name)) {
    const gaps = [style.marginLeft, style.marginRight, style.paddingLeft, style.paddingRight];
    if (gaps.some((gap) => parseFloat(gap) >= 2) && /\S/.test(element.textContent))
      tokens.push("apart");
  }
  return tokens;
}

/** Content that fades in when reached keeps its place in the flow, and has a way to appear. */
function faded({ element, style, page }, position) {
  if (style.opacity > 0.02 || element === page.root) return null; // See stopPainting.
  // A checkbox that lies unseen over a drawing of itself is still there to be clicked.
  if (element.type === "checkbox" && element.offsetWidth > 10) return null;
  const inFlow = position === "static" || position === "relative";
  const animated = parseFloat(style.transitionDuration) > 0 || style.animationName !== "none";
  const appears = animated || style.transform !== "none" || revealedOnScroll.has(element);
  return inFlow && appears ? null : "hidden";
}

/** "hidden" is for boxes that a control may well open, such as a folded panel or a drawer. */
function misplaced(look, position) {
  const { element, style, page, dx: x, dy: y } = look;
  if (look.display === "inline" && position === "static") return null;
  if (element === page.root || element === page.body) return null;
  const { overflow, contentVisibility } = style;
  if (contentVisibility === "hidden") return "hidden";
  const clips = overflow !== "visible";
  // Measuring costs five times what a property does, and few boxes can have left their place.
  const mayBeAway = clips || position !== "static" || isDisplaced(style);
  const box = mayBeAway && element.getBoundingClientRect();
  // A script may give a box in a slide its size only once the slide shows.
  if (clips && look.inStep && !box.width && !box.height) return "hidden";
  // Under content-visibility, a section has no size until it comes into view.
  if (clips && contentVisibility !== "auto" && clipsAll(overflow, box)) {
    look.clipper = element;
    return box.width <= 1 && box.height <= 1 ? "unseen" : "hidden";
  }
  if (position !== "static" && /^rect\((\dpx),? \1,? \1,? \1\)/.test(style.clip)) return "unseen";
  if (/^(inset\((50|100)%|circle\(0)/.test(style.clipPath)) return "unseen";
  look.indented = isIndentedAway(style);
  if (look.indented) return "unseen";
  if (!box) return null;
  if (isFlattened(element, box, position)) return "hidden";

  const before = box.right + x < 0 && !page.rightToLeft;
  const beyond =
    position === "fixed" ? box.top > page.height + FAR || box.left >= page.width : false;
  const away = before || box.bottom + y < 0 || beyond || (box.left + x > FAR && !look.slides);
  const pushed = () => position === "absolute" || position === "fixed" || !look.slides;
  if (away && pushed()) return "hidden";
  if (clips) {
    look.dx += element.scrollLeft;
    look.dy += element.scrollTop;
    // A carousel or a wide table: what is beside its window can be brought into it.
    look.slides = true;
  }
  return null;
}

/** `overflow: clip` may hold for one direction alone. */
function clipsAll(overflow, { width, height }) {
  const [across, down = across] = overflow.split(" ");
  return (across !== "visible" && width <= 1) || (down !== "visible" && height <= 1);
}

/** By a transform. A box in the flow that is flat in one direction only may be about to unroll. */
function isFlattened(element, { width, height }, position) {
  const isFlat = /absolute|fixed/.test(position) ? !width || !height : !width && !height;
  return isFlat && element.offsetWidth && element.offsetHeight && !revealedOnScroll.has(element);
}

const isDisplaced = (style) =>
  style.transform !== "none" ||
  style.translate !== "none" ||
  style.scale !== "none" ||
  /\d{3}(\.|px)/.test(style.margin);

function channels(colour) {
  return colour.startsWith("rgb") ? colour.match(/[\d.]+/g).map(Number) : null;
}

const isOpaque = (colour) =>
  colour.startsWith("rgb") ? (channels(colour)[3] ?? 1) > 0.9 : !colour.includes("/");

/** Whether the element's own text is too small to see, or the colour of what is behind it. */
function textIsUnseen(look) {
  const { style, ground } = look;
  if (parseFloat(style.fontSize) < 2) return true;
  const color = style.webkitTextFillColor; // It is `color` unless it is set itself.
  const pair = `${color} on ${ground}`;
  if (!blending.has(pair)) blending.set(pair, blendsIn(color, ground));
  return blending.get(pair) && !mayStandOut(look);
}

const blending = new Map();

function blendsIn(colour, ground) {
  const [ink, paper] = [channels(colour), ground && channels(ground)];
  if (ink?.[3] < 0.03) return true;
  if (!ink || !paper) return colour === ground;
  return [0, 1, 2].every((at) => Math.abs(ink[at] - paper[at]) < 8);
}

/** White text on a photograph is common, and the photograph is seldom an ancestor's colour. */
function mayStandOut({ element, style, ground }) {
  if (style.textShadow !== "none" || parseFloat(style.webkitTextStrokeWidth) > 0) return true;
  if (element instanceof SVGElement || style.mixBlendMode !== "normal") return true;
  const paints = (each) =>
    each.backgroundImage !== "none" || ![TRANSPARENT, ground].includes(each.backgroundColor);
  for (let each = element; each; each = parentOf(each)) {
    const own = getComputedStyle(each);
    const layers = ["::before", "::after"].map((name) => getComputedStyle(each, name));
    if (own.backgroundImage !== "none" || own.backgroundClip === "text") return true;
    if (layers.some((layer) => layer.content !== "none" && paints(layer))) return true;
    if (own.backgroundColor !== TRANSPARENT) break;
  }
  const box = element.getBoundingClientRect();
  const [x, y] = [box.left + box.width / 2, box.top + box.height / 2];
  backdrops ??= findAll("*")
    .filter(
      (each) => each.matches("img, video, canvas, svg, iframe") || paints(getComputedStyle(each)),
    )
    .filter(
      (each) =>
        getComputedStyle(each).position !== "fixed" || Number(getComputedStyle(each).zIndex) < 1,
    )
    .map((each) => [each, each.getBoundingClientRect()]);
  const covers = ({ left, right, top, bottom }) => left < x && x < right && top < y && y < bottom;
  return backdrops.some(
    ([each, area]) => covers(area) && !isInside(element, each) && !isInside(each, element),
  );
}

let backdrops = null;
const revealedOnScroll = new WeakSet();
