// Finds the controls that page through content in place. turning.js turns their pages.
//
//   <button>Previous</button> <span>Page 1 of 5</span> <button>Next</button>
//
// Slides, steps and a viewer's pages are one document, and are all read, with the page's writes held
// back. The pages of a list are read only up to the caller's max_pages, since they ask the site for
// data. A pager made of links is left to readers/html/pagination.py.

const MAX_TURNED = 200;
const MAX_FIGURES_TEXT = 80;
const MAX_BAR_TEXT = 200;
const MAX_PAGE_NUMBERS = 15;
const MAX_FIGURES = 10;
const MAX_NUMBERED = 60;
const MAX_STEP_TEXT = 4000;
const OF = String.raw`(?:\b(?:of|von|de|sur|di|van)\b|из|/)`;
const COUNT = String.raw`(\d{1,3}(?:[,.\u202f\xa0]\d{3})+|\d{1,9})`;
const HAS_TOTAL = /(?:of|von|de|sur|di|van|из|\/)\s*\d/;
const RANGE = new RegExp(
  String.raw`${COUNT}\s*(?:[-–—]|to|through|bis|à|a)\s*${COUNT}\D{0,15}?${OF}\D{0,12}?${COUNT}`,
  "i",
);
const POSITION = new RegExp(String.raw`(?<![\d/.,])(\d{1,4})\s*${OF}\s*(\d{1,6})(?![\d/]|[.,]\d)`);
const STEP_WORD = /\b(step|slide|question|schritt|folie|étape|paso)\b/i;
const PAGE_WORD = /\b(page|seite|p[aá]gina)\b/i;
const NEXT_WORD =
  /^(go to )?(the )?(next|older|weiter|nächste|(page )?suivante?|siguiente|próxima|avanti|volgende|次へ|下一[页步]|다음|далее)( (page|step|slide|visual|question|seite))?$/i;
const NEXT_SIGN = /^([›>→❯▶⟩]|(chevron|arrow|keyboard_arrow)_(right|forward)|navigate_next)$/;
const PREVIOUS_WORD = /\b(prev(ious)?|back|newer|zurück|précédente?|anterior)\b/i;
const PRESSABLE =
  "button, [role=button], input[type=button], a:not([href]), a[href^='#'], a[href^='javascript:']";
const DISABLED = ":disabled, [aria-disabled=true], .disabled, [class*=-disabled]";
const NOT_A_STEP =
  "script, style, dialog, [role=dialog], [role=alert], [role=menu], [role=tooltip]";
const SLIDES = "[role=tabpanel], [aria-roledescription=slide], [class*=carousel-item]";
const FIELDS = "input:not([type=checkbox], [type=hidden]), select, textarea";

/** Whether a pager is being turned. What its pages hold is not searched for another. */
let isTurning = false;
/** The steps that are in the document, though they do not show. */
const revealedSteps = new WeakSet();

const wordsOf = (text) => text.replace(/[^\p{L}\p{N}]+/gu, " ").trim();
const nameOfControl = (control) =>
  control.ariaLabel || control.title || flatText(control).trim() || control.value || "";
const isNumber = (each) => /^\s*\d{1,5}\s*$/.test(each.textContent);
const saysContinue = (control) => /^\P{L}*continue\P{L}*$/iu.test(flatText(control));
const isDisabled = (control) => control.matches(DISABLED) || parentOf(control).matches(DISABLED);

function saysNext(control) {
  if (control.textContent.length > MAX_FIGURES_TEXT) return false;
  const name = `${nameOfControl(control)}`;
  if (name) return NEXT_WORD.test(wordsOf(name)) || NEXT_SIGN.test(name);
  const icon = control.querySelector("[aria-label]")?.ariaLabel ?? "";
  return NEXT_WORD.test(icon) || /(^|[-_ ])next($|[-_ ])/i.test(control.getAttribute("class"));
}

/** The text of a small box, with what its fields show, as in "Page [2] of 5". */
function spelling(box) {
  const parts = [];
  const skip = (each) => each.localName === "select" || !each.checkVisibility();
  const add = (node) => {
    if (node instanceof Text) parts.push(node.data);
    else if (node instanceof HTMLInputElement) parts.push(node.value || node.placeholder);
    else if (node instanceof Element && (node === box || !skip(node)))
      childrenOf(node).forEach(add);
  };
  add(box);
  return parts.join(" ").replace(/\s+/g, " ");
}

/** Reads "21–40 of 100" or "2 / 5". `at` and `total` count pages. */
function figuresIn(element) {
  const text = spelling(element);
  const count = (digits) => Number(digits.replace(/\D/g, ""));
  const [from, to, rows] = text.match(RANGE)?.slice(1).map(count) ?? [];
  if (from <= to && to <= rows) {
    const size = to - from + 1;
    const at = Math.ceil((from - 1) / size) + 1;
    return { element, at, total: at + Math.ceil((rows - to) / size), range: { from, to, rows } };
  }
  const [at, total] = text.match(POSITION)?.slice(1).map(Number) ?? [];
  const unit = STEP_WORD.test(text) ? "step" : PAGE_WORD.test(text) ? "page" : null;
  return at >= 1 && at <= total ? { element, at, total, unit } : null;
}

/** The smallest boxes that hold such figures. Only boxes whose text has a total are entered. */
function figuresUnder(top) {
  const hasTotal = (each) => HAS_TOTAL.test(each.textContent);
  const open = rootsUnder(top === document.documentElement ? document : top)
    .flatMap((root) =>
      root === document ? [document.body] : root.host ? [...root.children] : root,
    )
    .filter((each) => each && hasTotal(each));
  const found = new Map();
  for (const box of open) {
    if (isNotText(box) || box.matches("pre, code, a[href], tbody")) continue;
    const inner = [...box.children].filter(hasTotal);
    open.push(...inner);
    let each = inner.length ? null : box;
    for (let up = 0; each && up < 3 && lengthOf(each) <= MAX_FIGURES_TEXT; up++) {
      const figures = each.checkVisibility() && figuresIn(each);
      if (figures) found.set(each, figures);
      each = figures ? null : each.parentElement;
    }
  }
  // A page of ratings has hundreds, and a pager is at the start or the end of its list.
  return [...found.values()].filter((_, at, all) => Math.min(at, all.length - at) < MAX_FIGURES);
}

/** A row of page numbers, of which one is marked. Its figures, and the control of the next page. */
function numbersAround(control) {
  for (let bar = parentOf(control), up = 0; bar && up < 3; bar = parentOf(bar), up++) {
    if (lengthOf(bar) > MAX_BAR_TEXT || bar.closest("tbody, [role=row], [role=tablist]")) break;
    const items = [...bar.children].filter(isNumber);
    const numbers = items.map((each) => Number(each.textContent));
    const rises = numbers.every((number, at) => !at || number > numbers[at - 1]);
    if (items.length < 2 || items.length > MAX_PAGE_NUMBERS || !rises) continue;
    const isChosen = (each) =>
      [each, controlOf(each)].some((it) => isMarked(it) || it.matches("[aria-current=page]"));
    const isPlain = (each) => !each.matches(PRESSABLE) && !each.querySelector(PRESSABLE);
    const isCurrent = items.some(isChosen) ? isChosen : isPlain;
    const at = items.findIndex(isCurrent);
    if (at < 0 || items.findLastIndex(isCurrent) !== at) return null;
    const next = items[at + 1] && controlOf(items[at + 1]);
    return {
      element: bar,
      at: numbers[at],
      total: numbers.at(-1),
      unit: "page",
      next,
      isNumbered: true,
    };
  }
  return null;
}

const boxesAround = (control) =>
  chainOf(control, document.body)
    .slice(1, 9)
    .filter((box) => lengthOf(box) < MAX_STEP_TEXT);
const numbersIn = (box) =>
  findAll(":not(:has(*), pre *, tr *)", box).filter((each) => isNumber(each) && isShown(each));

/** Steps that are numbered down the page, with the button in the open one: 1 … Continue, 2, 3. */
function stepsAround(control) {
  for (const box of boxesAround(control)) {
    const numbers = numbersIn(box);
    const ahead = numbers.filter((each) => isAfter(control, each));
    const at = Number(ahead[0]?.textContent) - 1;
    const rises = ahead.every((each, index) => Number(each.textContent) === at + 1 + index);
    const isOpen = (each) => Number(each.textContent) === at && isAfter(each, control);
    const isOnly = findAll(PRESSABLE, box).filter(saysContinue).filter(isShown).length === 1;
    if (rises && numbers.some(isOpen) && isOnly)
      return { element: ahead[0], at, total: at + ahead.length, unit: "step" };
  }
  return null;
}

/** Steps that are named and numbered across the page, above the button: 1 Cart, 2 Address. */
function stepsAbove(control) {
  for (const box of boxesAround(control)) {
    const numbers = numbersIn(box).filter((each) => isAfter(each, control));
    const topOf = (each) => each.getBoundingClientRect().top;
    const line = numbers.filter((each) => Math.abs(topOf(each) - topOf(numbers[0])) < 5);
    if (line.length < 2 || line.some((each, at) => Number(each.textContent) !== at + 1)) continue;
    const element = boxAround(line[0], line.at(-1), 6);
    const names = element ? textNodes(element).filter((node) => /\p{L}/u.test(node.data)) : [];
    if (
      names.length >= line.length &&
      lengthOf(element) <= MAX_BAR_TEXT &&
      !isInside(control, element)
    )
      return { element, at: 1, total: line.length, unit: "step" };
  }
  return null;
}

/** The nearest box around both, if it is at most `levels` above each. */
function boxAround(one, other, levels) {
  const near = (element) => chainOf(element, null).slice(0, levels + 1);
  return near(one).find((box) => near(other).includes(box));
}

/** Among two or four icons beside the figures, Next is the first of the second half. */
function unnamedNext(figures, controls, isUsable) {
  for (let bar = figures.element, up = 0; bar && up < 3; bar = parentOf(bar), up++) {
    if (lengthOf(bar) > MAX_BAR_TEXT) break;
    const icons = controls.filter(
      (each) => isInside(each, bar) && isUsable(each) && !/\p{L}|\d/u.test(textOf(each)),
    );
    if (icons.length === 2 || icons.length === 4) return icons[icons.length / 2];
  }
  return null;
}

/** Each pager under `top`: its `next` control, its `figures`, and the `scope` that it pages. */
function pagersIn(top) {
  const isLink = (each) =>
    /^(?!#|javascript:)./.test(each.closest("a")?.getAttribute("href") ?? "");
  const heard = askForElements("clickable").filter((each) => !each.firstElementChild?.firstChild);
  const controls = [...new Set([...findAll(PRESSABLE, top), ...heard])];
  const isUsable = (each) => isShown(each) && !isLink(each) && isInside(each, top);
  const named = controls.filter(saysNext).filter(isUsable);
  const continues = controls.filter(saysContinue).filter(isUsable);
  const pagers = [];
  const numbered = controls
    .filter(isNumber)
    .slice(-MAX_NUMBERED)
    .filter(isUsable)
    .map(numbersAround);
  const bars = new Map(numbered.filter(Boolean).map((figures) => [figures.element, figures]));
  for (const figures of [...figuresUnder(top), ...bars.values()]) {
    const pairs = (each) => {
      const box = boxAround(each, figures.element, figures.isNumbered ? 3 : 6);
      return (
        box &&
        (figures.range ||
          figures.unit ||
          lengthOf(box) <= MAX_BAR_TEXT ||
          (figures.at === 1 && isDeck()))
      );
    };
    const distance = (each) => chainOf(figures.element, boxAround(each, figures.element, 6)).length;
    const paired = [...named, ...(figures.unit === "step" ? continues : [])].filter(pairs);
    const [nearest] = paired.sort((a, b) => distance(a) - distance(b));
    const next =
      nearest ?? (figures.isNumbered ? figures.next : unnamedNext(figures, controls, isUsable));
    if (nearest && STEP_WORD.test(nameOfControl(nearest))) figures.unit = "step";
    // A row of numbers shows only those that are near.
    if (figures.isNumbered && nearest && !isDisabled(nearest))
      figures.total = Math.max(figures.total, figures.at + 1);
    const isKnown = next && pagers.some((pager) => pager.next === next);
    if (!isKnown && (next || figures.range || figures.isNumbered || isDeck()))
      pagers.push({ next, figures });
  }
  for (const next of [...named, ...continues]) {
    if (pagers.some((pager) => pager.next === next)) continue;
    const figures = continues.includes(next) ? stepsAround(next) : undefined;
    if (figures !== null) pagers.push({ next, figures });
  }
  // Numbers above do not say which step is open, nor that the button only turns. So it is not pressed.
  const goOn = [...continues, ...named.filter((each) => STEP_WORD.test(nameOfControl(each)))];
  for (const figures of isTurning ? [] : goOn.map(stepsAbove))
    if (figures) pagers.push({ figures });
  const placed = pagers.map((pager) => ({ ...pager, scope: scopeOf(pager) }));
  // A grid counts as read once its rows are, and may still hold its own pager.
  return placed.filter(({ scope }) => isContent(scope) || shortfalls.has(scope));
}

/** A page that does not scroll may be a deck, whose figures and controls can be anywhere. */
const isDeck = () => outOfView(pageScroller()) < 20;

/** The first box around the controls that has room for something else. */
function scopeOf({ next, figures }) {
  const parts = [next, figures?.element].filter(Boolean);
  const height = Math.max(...parts.map((each) => each.getBoundingClientRect().height));
  const holdsContent = (box) =>
    parts.every((each) => isInside(each, box)) &&
    box.getBoundingClientRect().height > height + 40 &&
    (lengthOf(box) > lengthOf(barOf(box, parts)) || findAll("img, canvas", box).length);
  return closest(parentOf(parts[0]), holdsContent) ?? document.body;
}

/** The child of `box` that has the pager's parts and little else; else the first part. */
function barOf(box, parts) {
  const bar = closest(parts[0], (each) => parentOf(each) === box) ?? parts[0];
  const { height } = bar.getBoundingClientRect();
  return lengthOf(bar) <= MAX_BAR_TEXT && height < 150 ? bar : parts[0];
}

/** Whether much of the scope's text is in like rows. Unless they are a "page", they must stack. */
function holdsList({ scope, figures }) {
  const kindOf = (each) => `${each.localName} ${each.role}`;
  const much = sizeOf(scope) / 3;
  const areRows = (like) => {
    const rows = like.filter((each) => /\p{L}/u.test(each.textContent) && isOpenToView(each));
    if (rows.length < 2 || rows.reduce((sum, each) => sum + lengthOf(each), 0) < much) return false;
    if (rows[0].matches(ROWS)) return true;
    const [first, last] = [rows[0], rows.at(-1)].map((each) => each.getBoundingClientRect());
    const areAlike = rows.length > 2 && rows[1].classList[0] === rows[2].classList[0];
    const isFormOrProse = rows[0].matches("p") || rows.some((each) => each.querySelector(FIELDS));
    return areAlike && !isFormOrProse && (figures?.unit === "page" || last.top >= first.bottom - 1);
  };
  const isList = (box) =>
    box.childElementCount > 1 &&
    lengthOf(box) >= much &&
    [...Map.groupBy(box.children, kindOf).values()].some(areRows);
  return !!findAll("[role=grid]", scope).length || [scope, ...blocksIn(scope)].some(isList);
}

function* readPagers(top) {
  if (isTurning) return;
  const done = new Set();
  for (const pager of pagersIn(top)) {
    const { next, figures, scope } = pager;
    if ([...done].some((each) => isInside(scope, each)) || !scope.isConnected) continue;
    if (figures ? figures.total < 2 : isDisabled(next)) continue;
    const isList =
      figures?.range ||
      figures?.total > MAX_TURNED ||
      (figures?.unit !== "step" && holdsList(pager));
    if (!(isList ? isPagerOfList(pager) : isPagerOfSteps(pager))) continue;
    done.add(scope);
    isTurning = true;
    if (isList) yield* readPages(pager);
    else yield* readSteps(pager);
    isTurning = false;
  }
}

const previousIn = (box) =>
  findAll(PRESSABLE, box).find((each) => PREVIOUS_WORD.test(nameOfControl(each)) && isShown(each));

function isPagerOfList({ next, figures, scope }) {
  if (next) return !!figures || /\p{L}/u.test(textOf(next)) || !!previousIn(barOf(scope, [next]));
  // Figures with no control may count the rows that are in view of a list that has been read.
  const read = [...shortfalls.keys(), ...rowsCollected.keys()];
  const { to, rows } = figures.range ?? {};
  const isHeld = findAll(ROWS, scope).length >= rows || read.some((each) => isInside(each, scope));
  return to < rows && !isHeld;
}

/** A carousel's arrow counts only if the document has none of the other slides. */
const drawsOneSlide = ({ next, scope }) =>
  /slide|visual/i.test(nameOfControl(next)) && findAll(SLIDES, scope).filter(isFilled).length === 1;

/** With no figures it must be at a start, as a calendar never is. */
function isPagerOfSteps({ next, figures, scope }) {
  if (!next) return figures.at === 1;
  if (isNumber(next)) return false; // A row of numbers with no list may be any kind of choice.
  if (next.closest("[role=dialog], dialog")) return false;
  if (drawsOneSlide({ next, scope })) return true;
  const previous = previousIn(scope);
  const isAtStart = !previous || isDisabled(previous);
  return !!figures || (isAtStart && (isDeck() || NEXT_WORD.test(wordsOf(textOf(next)))));
}

/** The steps, if the document has them all: like boxes, of which most are hidden or off to a side. */
function stepsInDocument({ figures, scope }) {
  const [area, length] = [scope.getBoundingClientRect(), lengthOf(scope)];
  const isAway = (each) => {
    const { left, right, width } = each.getBoundingClientRect();
    const isFaded = Number(getComputedStyle(each).opacity) < 0.05;
    return !isOpenToView(each) || isFaded || left > area.right - width / 2 || right < area.left + 1;
  };
  const kindOf = (each) => (each.localName === "div" ? (each.classList[0] ?? "") : each.localName);
  const holdsSomething = (each) => isFilled(each) || each.querySelector("img");
  for (const box of [scope, ...blocksIn(scope)].filter((each) => each.childElementCount > 1)) {
    for (const like of Map.groupBy(box.children, kindOf).values()) {
      const steps = like.filter((each) => holdsSomething(each) && !each.matches(NOT_A_STEP));
      const shown = steps.filter((each) => !isAway(each));
      const areas = shown.reduce((sum, each) => sum + areaOf(each), 0);
      if (!shown.length || shown.length === steps.length) continue;
      if (areas < areaOf(scope) / 3 && lengthOf(box) < length * 0.7) continue;
      // A deck may group its slides in stacks.
      const count = steps.flatMap((each) => [each, ...each.querySelectorAll("section")]).length;
      const isAll = figures
        ? count >= figures.total * shown.length - shown.length + 1
        : shown.length === 1;
      if (isAll) return steps;
    }
  }
  return null;
}
