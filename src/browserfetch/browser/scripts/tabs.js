// Reads each panel of a tab bar. A bar is `role=tablist`, or a row of short labels that take clicks
// and of which just one is marked as chosen:
//
//   <div><div class="tab current">Debian</div><div class="tab">Fedora</div></div><div>...</div>
//
// Where the markup does not say which box is the panel, it is the one that a press changes.

const MAX_TABS = 20;
const MAX_TAB_LABEL = 60;
const MAX_NEIGHBOURS = 24;
const CHOSEN =
  "[aria-selected=true], [aria-pressed=true], [aria-current=true], [data-state=active], [data-active]:not([data-active=false]), [data-selected]:not([data-selected=false])";
const CHOSEN_CLASS = /^(is-)?on$|(^|[-_])(?<!not?[-_]|text-)(active|current|selected)([-_]|$)/;
const TAB_CLASS = /tab(?!le|ular)/i;
const OTHER_WIDGETS =
  "[role=tablist], [role=listbox], [role=menu], [role=tree], [role=radiogroup], [role=toolbar], pre, tr, tbody, select";

const isDeclared = (bar) => bar.role === "tablist" || bar.firstElementChild?.role === "tab";
/** Some put the role on a box that also holds the panels. */
const rowOfTabs = (list) =>
  (list.querySelector("[role=tabpanel]") && list.querySelector("[role=tab]")?.parentElement) ||
  list;
/** Rows that are drawn only in view, or that are paged, can be read only while their panel shows. */
const isReady = (panel) =>
  isComplete(panel) && !panel.querySelector(GRIDS) && !RANGE.test(panel.textContent);
const withText = (elements) => [...elements].filter((each) => /\S/.test(each.textContent));

/** A tab's box may only wrap the element that is marked and takes the click. */
function controlOf(tab) {
  if (tab.role === "tab") return tab;
  const inner = withText(tab.children);
  return tab.querySelector("a, button") ?? (inner.length === 1 ? inner[0] : tab);
}

function tabsOf(bar) {
  if (!bar) return [];
  const declared = isDeclared(bar) ? findAll("[role=tab]", bar) : [];
  if (declared.length) return declared;
  const labels = [...bar.children].filter((each) => /\S/.test(flatText(each)) && isShown(each));
  if (!isDeclared(bar)) return labels;
  // Where only the bar has its role, it may also hold a button.
  const chosen = labels[chosenAmong(labels)];
  const plainClass = (each) => [...each.classList].find((name) => !CHOSEN_CLASS.test(name));
  const isTab = (each) => plainClass(each) === plainClass(chosen) && !ACTION.test(labelOf(each));
  return chosen ? labels.filter(isTab) : [];
}

function isMarked(element) {
  const names = [...element.classList].filter((name) => !name.includes(":"));
  const spelled = (name) => name.replace(/(?<=[a-z])[A-Z]/g, "-$&").toLowerCase();
  return element.matches(CHOSEN) || names.some((name) => CHOSEN_CLASS.test(spelled(name)));
}

/** Utility classes have no word for it, and draw a line under the chosen tab. */
function isUnderlined(element) {
  const style = getComputedStyle(element);
  const drawn = parseFloat(style.borderBottomWidth) >= 2 && style.borderBottomColor !== TRANSPARENT;
  return drawn && !parseFloat(style.borderTopWidth);
}

/** The index of the one tab that stands out from the rest, or -1. */
function chosenAmong(tabs) {
  finishAnimations();
  for (const standsOut of [isMarked, isUnderlined]) {
    const found = tabs.filter((tab) => standsOut(tab) || standsOut(controlOf(tab)));
    if (found.length === 1) return tabs.indexOf(found[0]);
  }
  return -1;
}

const isNamedTabs = (bar) =>
  [bar, bar.parentElement, bar.firstElementChild].some((each) =>
    TAB_CLASS.test(`${each?.getAttribute("class")} ${each?.id}`),
  );

const isSureBar = (bar) => isDeclared(bar) || isNamedTabs(bar);

function looksLikeTabs(bar, listening) {
  if (bar.childElementCount < 2 || bar.childElementCount > MAX_TABS) return false;
  if (bar.closest(OTHER_WIDGETS) || inChrome(bar)) return false;
  if (bar.querySelector("input, pre, p, [aria-expanded], [role=tab]")) return false;
  const tabs = tabsOf(bar);
  const isTab = (tab) => {
    const control = controlOf(tab);
    const place = control.hash && bar.getRootNode().getElementById(control.hash.slice(1));
    return (
      tab.localName === tabs[0].localName &&
      tab.textContent.trim().length <= MAX_TAB_LABEL &&
      tab.querySelectorAll("a, button").length < 2 &&
      mayPress(control) &&
      takesClicks(control, listening) &&
      !(place && isShown(place) && !isMarked(tab) && !isMarked(control)) // A table of contents.
    );
  };
  if (tabs.length < 2 || !tabs.every(isTab) || chosenAmong(tabs) < 0) return false;
  const labels = tabs.map(labelOf);
  const isPager = labels.filter((label) => /^\d{1,3}$/.test(label)).length > 1;
  if (isPager && findAll(PRESSABLE, parentOf(bar)).some(saysNext)) return false;
  return isNamedTabs(bar) || !(isPager || labels.some((label) => ACTION.test(label)));
}

function tabBars(scope, listening) {
  // By tag first: a selector for part of a class would be tried on each highlighted word.
  const mayBeChosen = (each) =>
    /active|current|selected/i.test(each.getAttribute("class")) || each.matches(CHOSEN);
  const marked = findAll("button, li, a[href^='#'], div, div > span", scope).filter(mayBeChosen);
  const hints = [...marked, ...findAll("[onclick]", scope), ...listening];
  const boxes = hints.flatMap((each) => [
    each,
    each.parentElement,
    each.parentElement?.parentElement,
  ]);
  const plain = [...new Set(boxes)].filter(
    (box) => box && looksLikeTabs(box, listening) && isInside(box, scope),
  );
  const declared = findAll("[role=tablist]", scope).filter(
    (each) => !inAppFrame(each) || findAll("[role=tab]", each).some(isTabOfContent),
  );
  return [...declared.map(rowOfTabs), ...plain].sort((a, b) => (isAfter(a, b) ? -1 : 1));
}

/** The panels that the markup ties to the bar. */
function panelsOf(bar) {
  const named = tabsOf(bar).map(controlled).filter(Boolean);
  if (named.length) return [...new Set(named)];
  for (
    let box = isDeclared(bar) && parentOf(bar), up = 0;
    box && up < 5;
    box = parentOf(box), up++
  ) {
    const panels = findAll("[role=tabpanel]", box).filter((each) => !isInside(bar, each));
    const outermost = panels.filter(
      (each) => !panels.some((other) => other !== each && other.contains(each)),
    );
    const others = findAll("[role=tablist]", box).filter((each) => !each.contains(bar));
    const nextBar = others.find(
      (each) => isAfter(bar, each) && !outermost.some((panel) => panel.contains(each)),
    );
    const own = outermost.filter(
      (each) => isAfter(bar, each) && !(nextBar && isAfter(nextBar, each)),
    );
    // One that shows elsewhere, as a carousel's slide does, belongs to something else.
    const belongs = (each) =>
      parentOf(each) === parentOf(own[0]) || kindOf(each) === kindOf(own[0]) || !isOpenToView(each);
    if (own.length) return own.filter(belongs);
    if (outermost.length && !others.length) return outermost; // The bar stands under its panels.
  }
  return [];
}

function isAfter(first, second) {
  const position = first.compareDocumentPosition(second);
  return !!(position & (Node.DOCUMENT_POSITION_FOLLOWING | Node.DOCUMENT_POSITION_DISCONNECTED));
}

/** The boxes after the bar, then those after each of its ancestors; for a sure bar, also before. */
function neighboursOf(bar) {
  const rows = [];
  const sides = ["nextElementSibling", ...(isSureBar(bar) ? ["previousElementSibling"] : [])];
  const isBefore = ([first]) => Number(!!first && isAfter(first, bar));
  for (let box = bar, up = 0; box && box !== document.body && up < 4; box = parentOf(box)) {
    if (lengthOf(parentOf(box) ?? box) !== lengthOf(box)) up++; // A mere wrapper is no step.
    for (const side of sides) {
      const row = [];
      for (let each = box[side]; each && row.length < MAX_NEIGHBOURS; each = each[side])
        if (!each.matches("main, h1") && !each.querySelector("main, h1")) row.push(each);
      rows.push(row);
    }
  }
  return isDeclared(bar) ? rows : rows.sort((a, b) => isBefore(a) - isBefore(b));
}

/** Returns a function that gives the boxes that have changed since. Bars further off may follow suit. */
function watchNeighbours(find) {
  const before = new Map(
    neighboursOf(find())
      .flat()
      .map((box) => [box, viewOf(box)]),
  );
  const views = new Set(before.values());
  const changedIn = (row) => {
    const run = [];
    for (const box of row) {
      const view = viewOf(box);
      if (view && (before.has(box) ? before.get(box) !== view : !views.has(view))) run.push(box);
      else if (view && run.length) break;
    }
    return run.sort((a, b) => (isAfter(a, b) ? -1 : 1));
  };
  return () => (find() ? neighboursOf(find()) : []).map(changedIn).find((run) => run.length) ?? [];
}

/** One box for each tab, all filled and all but one hidden, need only be named as panels. */
function nameReadyPanels(bar, tabs) {
  const [row] = neighboursOf(bar).filter((each) => each.length);
  const isSet = (boxes) =>
    boxes.length === tabs.length &&
    boxes.every(isFilled) &&
    boxes.filter(isOpenToView).length === 1 &&
    boxes.findIndex(isOpenToView) === chosenAmong(tabs);
  const panels = row && [row.slice(0, tabs.length), [...row[0].children]].find(isSet);
  for (const [index, panel] of panels?.entries() ?? []) {
    panel.role = "tabpanel";
    panel.id ||= `${CHANNEL}-${++panelsNamed}`;
    tabs[index].role = "tab";
    tabs[index].setAttribute("aria-controls", panel.id);
  }
  return !!panels;
}

let panelsNamed = 0;

function* readTabs(find, later) {
  const [bar, tabs] = [find(), tabsOf(find())];
  const declared = panelsOf(bar);
  if (tabs.length < 2 || declared.filter(isReady).length >= tabs.length) return;
  if (!declared.length && nameReadyPanels(bar, tabs)) return;
  const steps = declared.length
    ? () => readDeclaredPanels(find, later)
    : (hasLeft) => readChangingPanels(find, later, hasLeft);
  yield* tabs[0].role === "tab" ? steps(() => false) : onTrial(steps);
}

/** The tab to start from, and the others that can be pressed. One that is a link is another page. */
function choices(bar) {
  const tabs = tabsOf(bar);
  const chosen = Math.max(0, chosenAmong(tabs));
  const others = [...tabs.keys()].filter((at) => at !== chosen && mayPress(controlOf(tabs[at])));
  return { chosen, others, labels: tabs.map(labelOf) };
}

function* choose(find, index) {
  const tabs = tabsOf(find());
  if (tabs[index] && chosenAmong(tabs) !== index) yield press(controlOf(tabs[index]));
  finishAnimations();
}

function* readView(boxes) {
  const view = {
    lines: boxes.flatMap((box) => viewOf(box).split(/\s*\n\s*/)),
    source: boxes.map((box) => box.textContent).join(),
    hasCode: boxes.some((box) => box.matches("pre") || box.querySelector("pre")),
    html: "",
  };
  for (const box of boxes) view.html += yield* readPanel(box);
  return view;
}

function* readDeclaredPanels(find, later) {
  const { chosen, others, labels } = choices(find());
  const panels = () => (find() ? panelsOf(find()) : []);
  const views = [];
  for (const index of [chosen, ...others]) {
    if (index !== chosen) panels().forEach(forgetInside);
    yield* choose(find, index);
    const shown = panels().find(viewOf);
    const moved = [index, -1].includes(chosenAmong(tabsOf(find())));
    const stale = !moved && shown?.textContent === views[chosen]?.source;
    const refused = wasRefused();
    if (shown && !stale && !refused && !LOADING_TEXT.test(viewOf(shown)))
      views[index] = yield* readView([shown]);
    else if (index !== chosen) {
      const own = panels().length === labels.length ? panels()[index] : null;
      unopened(labels[index], () => (own?.isConnected && !captures.instead.has(own) ? own : null));
    }
  }
  yield* choose(find, chosen);
  if (others.some((index) => views[index])) replaceBar(find, panels, views, labels, later);
  return true;
}

/** Returns false if the page could not be brought back to the tab that it started on. */
function* readChangingPanels(find, later, hasLeft) {
  const { chosen, others, labels } = choices(find());
  const isSure = isSureBar(find());
  const views = [];
  const seen = new Set();
  const unchanged = [];
  const shownAtFirst = neighboursOf(find()).flat().filter(viewOf).map(track);
  let shown = [];
  const current = () => shown.map((box) => box()).filter(Boolean);
  for (const index of others.length ? [...others, chosen] : []) {
    if (!find()) break;
    const changed = watchNeighbours(find);
    current().forEach(forgetInside);
    yield* choose(find, index);
    if (hasLeft()) return false;
    const boxes = changed();
    const moved = chosenAmong(tabsOf(find())) === index;
    if (boxes.length) shown = boxes.map(track);
    for (const box of boxes) seen.add(box);
    if (wasRefused(!boxes.length && (isSure || seen.size > 0)) && index !== chosen)
      unopened(labels[index]);
    else if (!boxes.length && !isSure && !seen.size) {
      yield* choose(find, chosen); // It picks something, but shows no panel.
      return true;
    } else if (boxes.length || (moved && shown.length)) views[index] = yield* readView(current());
    else if (moved && shownAtFirst.every((box) => viewOf(box()))) unchanged.push(index);
    else if (!moved && index !== chosen) unopened(labels[index]);
  }
  if (!views[chosen]) {
    for (const index of others) unopened(labels[index]);
    return !seen.size;
  }
  for (const index of unchanged) views[index] = views[chosen];
  const boxes = () => [...current(), ...[...seen].filter((box) => box.isConnected)];
  replaceBar(find, boxes, views, labels, later);
  return true;
}

/**
 * Leaves out the views that only filter the fullest one: its tab comes first, as "All" does, or they
 * hide parts of the same text. A line such as "3 results" may differ in its number.
 */
function withoutFiltered(views) {
  const fullest = views.reduce((most, view) =>
    view.lines.length > most.lines.length ? view : most,
  );
  const all = new Set(fullest.lines);
  const shape = (line) => line.replace(/\d+/g, "0");
  const filters = ({ lines, source, hasCode }) => {
    if (source === fullest.source && all.size > 2) return lines.every((line) => all.has(line));
    const [extra, ...more] = lines.filter((line) => !all.has(line));
    const counts = () =>
      lines.length > 1 && fullest.lines.some((line) => shape(line) === shape(extra));
    const within = !more.length && (extra === undefined || counts());
    return within && !hasCode && fullest === views[0] && all.size > 2 && lines.length < all.size;
  };
  return views.map((view) => (view !== fullest && filters(view) && !view.hasCode ? null : view));
}

function replaceBar(find, boxes, views, labels, later) {
  const labelled = (view, index) =>
    view
      ? `<div role="tabpanel" aria-label="${escapeHtml(labels[index])}" data-bf="revealed">${view.html}</div>`
      : "";
  const html = `<div>${withoutFiltered(views).map(labelled).join("")}</div>`;
  for (const box of boxes()) panelsRead.add(box);
  later.push(() => {
    if (!find()) return labels.forEach((label) => void unopened(label));
    for (const box of [find(), ...boxes()]) captures.instead.set(box, "");
    captures.instead.set((inAppFrame(find()) && boxes()[0]) || find(), html);
  });
}
