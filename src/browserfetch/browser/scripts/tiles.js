// Gets the page ready to be photographed, and moves it from tile to tile.

const CONSENT_WORDS = /cookie|consent|gdpr|privacy|datenschutz|confidentialit|privacidad/i;
const CONSENT_ANSWER =
  /accept|agree|allow|reject|decline|got it|understand|\bok|akzept|zustimm|acept|accet/i;
const OVERLAP = 64;
let subject = null;

const hide = (element) => element.style.setProperty("display", "none", "important");
const positionOf = (element) => getComputedStyle(element).position;
const floating = () =>
  findAll(":not(pre *)").filter(
    (each) => /fixed|sticky/.test(positionOf(each)) || each.matches("dialog[open]"),
  );

function isConsent(element) {
  const text = textOf(
    element,
    (each) => !each.checkVisibility() && getComputedStyle(each).display !== "contents",
  );
  if (findAll("main, [role=main], nav", element).length || text.length > 4000) return false;
  const framed = findAll("iframe", element).some((each) =>
    CONSENT_WORDS.test(`${each.title} ${each.src}`),
  );
  const asks = findAll("button, [role=button], a, input", element).some((each) =>
    CONSENT_ANSWER.test(each.textContent || each.value),
  );
  return framed || (CONSENT_WORDS.test(text) && asks && !findAll("pre", element).length);
}

function hideConsent() {
  const overlays = floating();
  const banners = overlays.filter(isConsent);
  if (!banners.length) return;
  const veil = (each) =>
    each.clientWidth >= innerWidth * 0.9 && each.clientHeight >= innerHeight * 0.9 && !textOf(each);
  for (const element of [...overlays.filter(veil), ...banners]) {
    element.close?.();
    hide(element);
  }
  // A banner often locks scrolling until it is answered.
  for (const root of [document.documentElement, document.body]) {
    if (getComputedStyle(root).overflowY === "hidden")
      root.style.setProperty("overflow", "visible", "important");
    if (positionOf(root) === "fixed") root.style.setProperty("position", "static", "important");
  }
}

/** The page itself if it scrolls, else the largest pane that does. */
function mainScroller() {
  const page = pageScroller();
  const area = (each) => each.clientWidth * each.clientHeight;
  const [pane] = findAll(":not(pre *)")
    .filter(scrollsItself)
    .sort((a, b) => area(b) - area(a));
  const hidden = (each) => each.scrollHeight - each.clientHeight;
  const dominant = pane && area(pane) > (innerWidth * innerHeight) / 3;
  return dominant && hidden(page) < Math.min(hidden(pane), innerHeight / 4) ? pane : page;
}

/** Returns false if the selector matches nothing that is drawn. */
function prepare(selector, exclude) {
  hideConsent();
  if (exclude) findAll(exclude).forEach(hide);
  const element =
    selector &&
    findAll(selector).find((each) => each.getBoundingClientRect().height && isShown(each));
  if (selector && !element) return false;
  const scroller = !element
    ? mainScroller()
    : scrollsItself(element)
      ? element
      : scrollerOf(element);
  if (element && scroller !== pageScroller())
    scroller.scrollIntoView({ block: "start", behavior: "instant" });
  subject = { element, scroller };
  // A page that is little but a frame is scrolled inside that frame.
  const fills = (each) => each.clientWidth * each.clientHeight > (innerWidth * innerHeight) / 2;
  const framed = !element && layout().tiles === 1 && findAll("iframe, frame").find(fills);
  const frame = framed ? frameElements.push(framed) - 1 : null;
  return { ...layout(), frame, title: document.title.toWellFormed() };
}

/** Where tiles start and how many there are. Asked again after each, since pages grow. */
function layout() {
  const { element, scroller } = subject;
  const pane = windowOf(scroller);
  const view = Math.max(2 * OVERLAP, Math.min(pane.height, innerHeight - Math.max(0, pane.top)));
  const part = element && element !== scroller;
  const start = part ? offsetIn(scroller, element) : 0;
  const height = Math.ceil(part ? element.getBoundingClientRect().height : scroller.scrollHeight);
  const tiles = Math.max(1, Math.ceil((height - OVERLAP) / (view - OVERLAP)));
  const tooWide = element
    ? element.getBoundingClientRect().width > innerWidth + 20
    : scroller.scrollWidth > innerWidth + 50;
  return { start, height, view, tiles, tooWide };
}

function showTile(index) {
  const { start, view } = layout();
  disturb();
  jump(subject.scroller, start + index * (view - OVERLAP));
}

/** Fixed bars would cover the same strip of every tile. The first keeps those at its top. */
function clearFloating(index) {
  const { element, scroller } = subject;
  for (const each of floating()) {
    if (isInside(element ?? scroller, each)) continue;
    const atTop = each.getBoundingClientRect().top < innerHeight / 4;
    if (index === 0 && !element && atTop) continue;
    if (positionOf(each) === "sticky") {
      each.style.setProperty("position", "relative", "important");
      each.style.setProperty("inset", "auto", "important");
    } else if (!(Number(getComputedStyle(each).zIndex) < 0)) {
      each.style.setProperty("transition", "none", "important");
      each.style.setProperty("opacity", "0", "important");
    }
  }
}

/** The last touches, and the part of the viewport to keep. A null index is the page as it stands. */
function frameTile(index) {
  hideConsent();
  if (index !== null) clearFloating(index);
  finishAnimations();
  const { element, scroller } = subject;
  const plan = layout();
  if (!element) return { ...plan, top: Math.round(scroller.scrollTop), clip: null };
  const box = element.getBoundingClientRect();
  const pane = windowOf(scroller);
  const [left, top] = [Math.max(0, box.left), Math.max(0, box.top, pane.top)];
  const [right, bottom] = [
    Math.min(innerWidth, box.right),
    Math.min(innerHeight, box.bottom, pane.top + pane.height),
  ];
  const clip = {
    x: left + scrollX,
    y: top + scrollY,
    width: Math.max(1, right - left),
    height: Math.max(1, bottom - top),
    scale: 1,
  };
  return {
    ...plan,
    top: Math.round(element === scroller ? scroller.scrollTop : top - box.top),
    clip,
  };
}
