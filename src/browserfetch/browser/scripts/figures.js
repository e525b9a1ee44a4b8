// Names the elements that may be figures, and brings one into view to be photographed.
// readers/html/elements/figures.py writes the same selectors for pages that are not rendered.

const FIGURE_TAGS = new Set(["canvas", "svg", "object", "embed", "figure"]);
const PLAIN_NAME = /^[A-Za-z][\w-]{0,60}$/;
// Such a name is another one at the next load, or gone once a script has run.
const PASSING_NAME = /\d[a-z]|\d{3}|^(highcharts|apexcharts|svgjs|is-|no-)|load|lazy/i;
const PICTURE_FILE = /\.(svgz?|png|jpe?g|gif|webp|avif|pdf)([?#]|$)/i;
const MIN_FIGURE = 100;
const LONG_PATH = 8;
const MAX_STEPS = 40;
const MAX_SEARCHES = 300;

/** How many elements each selector matches, and the step from its parent to each element. */
const figurePaths = () => ({ counts: new Map(), steps: new Map() });
const lasts = (name) => !!name && PLAIN_NAME.test(name) && !PASSING_NAME.test(name);

/** An `object` that shows a picture has a window too, with no text to read in it. */
const showsPicture = (object) =>
  /^image\/|pdf/.test(object.contentDocument?.contentType ?? object.type) ||
  PICTURE_FILE.test(object.data);

/** The attributes that tell the reader where an element is and how large, if it may be a figure. */
function figureMarks(element) {
  const name = element.localName;
  const inline = name === "img" && element.getAttribute("src")?.startsWith("data:");
  const called = name === "div" && element.getAttribute("role") === "img";
  if (!(FIGURE_TAGS.has(name) || inline || called)) return "";
  const { width, height } = element.getBoundingClientRect();
  // A read loads no pictures, so these do not have their real size.
  const measured = width > 0 && height > 0 && name !== "object" && name !== "embed";
  const size = measured ? ` data-bf-size="${Math.round(width)} ${Math.round(height)}"` : "";
  const unreachable = EMBEDDED || (measured && Math.max(width, height) < MIN_FIGURE);
  return unreachable ? size : `${size} data-bf-selector="${selectorOf(element)}"`;
}

/** Where no selector reaches the element alone, that of the shadow host around it. */
function selectorOf(figure) {
  const steps = [];
  for (let node = figure; node && steps.length < MAX_STEPS; node = node.parentElement) {
    const anchor = ownSelector(node);
    if (anchor) {
      const loose = `${anchor} ${figure.localName}`;
      if (steps.length && figure.localName !== "svg" && isUnique(loose)) return loose;
      return [anchor, ...steps].join(" > ");
    }
    steps.unshift(stepTo(node));
    if (steps.length % LONG_PATH === 0 && isUnique(steps.join(" > "))) return steps.join(" > ");
  }
  const { host } = figure.getRootNode();
  if (!host) return "";
  const inside = [`:host(${ownSelector(host) ?? stepTo(host)})`, ...steps].join(" > ");
  return isUnique(inside) ? inside : selectorOf(host);
}

function ownSelector(element) {
  const tag = element.localName;
  if (element === document.body) return "body";
  const [id, first] = [element.getAttribute("id"), element.classList[0]];
  const offers = [
    lasts(id) && `#${id}`,
    (tag === "main" || tag === "article") && tag,
    lasts(first) && PLAIN_NAME.test(tag) && `${tag}.${first}`,
  ];
  return offers.find((each) => each && isUnique(each));
}

function isUnique(selector) {
  const { counts } = remembered(figurePaths);
  if (!counts.has(selector) && counts.size < MAX_SEARCHES)
    counts.set(selector, findAll(selector).length);
  return counts.get(selector) === 1;
}

function stepTo(element) {
  const { steps } = remembered(figurePaths);
  if (!steps.has(element)) {
    const every = [...element.parentNode.children];
    const alike = Map.groupBy(every, (each) => each.localName);
    for (const [tag, group] of alike) {
      for (const [index, each] of group.entries())
        steps.set(each, group.length > 1 ? `${tag}:nth-of-type(${index + 1})` : tag);
    }
    for (const [index, each] of every.entries())
      if (!PLAIN_NAME.test(each.localName)) steps.set(each, `:nth-child(${index + 1})`);
  }
  return steps.get(element);
}

let shownFigure = null;

/** Brings a figure into view, out of a closed panel if need be. False if there is none. */
function showFigure(selector) {
  const found = findAll(selector);
  shownFigure = found.find(isShown) ?? found[0];
  for (let each = shownFigure; each && !isShown(shownFigure); each = parentOf(each)) {
    if (each.localName === "details") each.open = true;
    if (getComputedStyle(each).display === "none") restyle(each, { display: "block" });
    restyle(each, { visibility: "visible" });
  }
  shownFigure?.scrollIntoView({ block: "center", inline: "center", behavior: "instant" });
  return !!shownFigure;
}

/** Clears away what covers or clips the figure, and says where on the page it is. */
function frameFigure() {
  finishAnimations();
  for (const each of findAll(":not(pre *, svg *)")) {
    const floats = /fixed|sticky/.test(getComputedStyle(each).position);
    if (floats && !isInside(each, shownFigure))
      restyle(each, { opacity: isInside(shownFigure, each) ? "1" : "0" });
  }
  for (let each = shownFigure; each && each !== document.body; each = parentOf(each)) {
    const [inner, outer] = [shownFigure.getBoundingClientRect(), each.getBoundingClientRect()];
    if (inner.width > outer.width + 2 || inner.height > outer.height + 2)
      restyle(each, { overflow: "visible" });
    if (getComputedStyle(each).opacity === "0") restyle(each, { opacity: "1" });
  }
  const { left, top, right, bottom, width, height } = shownFigure.getBoundingClientRect();
  const fits = left >= 0 && top >= 0 && right <= innerWidth && bottom <= innerHeight;
  return { x: left + scrollX, y: top + scrollY, width, height, fits };
}
