// Takes out of a screenshot what would cover the page: consent banners, and bars that float.

const CONSENT_WORDS = /cookie|consent|gdpr|privacy|datenschutz|confidentialit|privacidad/i;
const CONSENT_ANSWER =
  /accept|agree|allow|reject|decline|got it|understand|\bok|akzept|zustimm|acept|accet/i;

const hide = (element) => restyle(element, { display: "none" });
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
    if (getComputedStyle(root).overflowY === "hidden") restyle(root, { overflow: "visible" });
    if (positionOf(root) === "fixed") restyle(root, { position: "static" });
  }
}

/** Some pages draw all of their content in a fixed box, and move that as they are scrolled. */
const carriesPage = (element, scroller) =>
  scroller.scrollHeight > 1.2 * innerHeight && element.scrollHeight > 0.9 * scroller.scrollHeight;

/** Bars would cover the same strip of every tile. `keeps` picks those that may stay. */
function clearFloating({ element, scroller }, keeps) {
  const { top, height } = windowOf(scroller);
  const liesOverPane = (each) => {
    if (positionOf(each) !== "absolute" || isInside(each.offsetParent, scroller)) return false;
    const box = each.getBoundingClientRect();
    return box.bottom > top && box.top < top + height && box.height < height / 2;
  };
  const over = scroller === pageScroller() ? [] : findAll(":not(pre *)").filter(liesOverPane);
  for (const each of [...floating(), ...over]) {
    if (isInside(element ?? scroller, each) || keeps(each.getBoundingClientRect())) continue;
    if (positionOf(each) === "sticky") {
      restyle(each, { position: "relative", inset: "auto" });
    } else if (!(Number(getComputedStyle(each).zIndex) < 0 || carriesPage(each, scroller))) {
      restyle(each, { transition: "none", opacity: "0" });
    }
  }
}

function restyle(element, styles) {
  for (const [name, value] of Object.entries(styles))
    element.style?.setProperty(name, value, "important");
}
