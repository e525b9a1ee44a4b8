// Opens accordions and popovers. A fold says `aria-expanded=false`, or is a heading, a question or
// one of a row of like labels that takes clicks and has nothing on show after it:
//
//   <div class="q">Do I have to book?</div><div class="a" style="display: none">...</div>

const MAX_FOLD_LABEL = 200;
const NOT_A_DISCLOSURE =
  "[aria-haspopup]:not([aria-haspopup=false]), [role=combobox], [role=menuitem], [role=tab], [role=treeitem], input, select, [popovertarget]";
const HEADINGS = "h1, h2, h3, h4, h5, h6";
const FOLD_CLASS = /accordion|collaps|disclos|expand|faq|question|spoiler/i;
const FOLD_ARROW = /^[▼▾▶▸►⌄]|[▼▾▶▸►⌄]$/;
const BUTTON_LIKE = "button, a, [role=button], [class*=btn i], [class*=button i]";
const LINK_AWAY = "a[href]:not([href^='#'], [href^='javascript:'])";
const ELLIPSIS = /(…|\.\.\.)\s*$/;
const SAYS_REST =
  /more|expand|unfold|\b(full|rest|reading)\b|(show|see|view|read) (all|on)|mehr|lesen|plus|suite|más|mais|altro|più|meer|\bmer\b|więcej|devam|ещ[её]|далее|полностью|развернуть|المزيد|展[开開]|更多|全[文部]|もっと|続き|더 ?보기/i;
const EXPAND_ALL = /^\W*expand all\W*$/i;
const NOT_A_PANEL =
  "dialog, form, [role=dialog], [role=menu], [role=tooltip], [role=alert], [role=status]";

const isSummary = (element) => element.localName === "summary";
const isQuestion = (control) => /[?？؟]\P{L}{0,3}$/u.test(labelOf(control));
const isHeading = (control) =>
  !!(control.closest(`${HEADINGS}, dt`) ?? findAll(HEADINGS, control)[0]);
const isBar = (control) => control.offsetWidth > Math.max(300, parentOf(control).offsetWidth * 0.8);
const isClosed = (panel) => isFilled(panel) && !isNotText(panel) && !isOpenToView(panel);

/** What follows a control, or the heading around it. */
function following(control) {
  let head = control;
  for (let up = 0; up < 3 && endsItsBox(head) && head.parentElement; up++)
    head = head.parentElement;
  return head.nextElementSibling;
}

/** Whether nothing follows it but an arrow or the like, on its own line. */
function endsItsBox(head) {
  const next = head.nextElementSibling;
  if (!next) return true;
  if (next.nextElementSibling || /\S/.test(flatText(next))) return false;
  const [own, its] = [head, next].map((each) => each.getBoundingClientRect());
  return its.left >= own.right - 1 && its.top < own.bottom && next.checkVisibility();
}

/** A fold finds its control, and gives its panel while that is open. */
function declaredFold(control) {
  const find = track(control);
  const isOpen = () => find()?.ariaExpanded === "true";
  const panel = () => (isOpen() ? (controlled(find()) ?? following(find())) : null);
  return { find, label: labelOf(control), isOpen, panel };
}

function* openAccordions(scope, later) {
  const tried = new WeakSet();
  const lazy = (control) => {
    const panel = controlled(control) ?? following(control);
    const waits = (controlled(control) || isClosed(panel)) && isComplete(panel);
    return (
      !tried.has(control) &&
      !waits &&
      !control.matches(NOT_A_DISCLOSURE) &&
      mayPress(control) &&
      !isRead(control)
    );
  };
  for (let depth = 0; depth < 4 && scope(); depth++) {
    const folded = findAll("details:not([open])", scope());
    const empty = folded.filter(
      (each) => textOf(each, isSummary).length < BLANK && !inAppFrame(each),
    );
    for (const details of empty) {
      details.removeAttribute("name"); // Or opening one would close the others.
      details.open = true;
    }
    const controls = findAll("[aria-expanded=false]", scope()).filter(lazy);
    if (!controls.length && !empty.length) return;
    const folds = controls.map(declaredFold);
    // Any other control may be a menu's or a drawer's, which holds none of the content.
    const isSection = (control) =>
      isHeading(control) || isQuestion(control) || (controlled(control) && isBar(control));
    const sections = folds.filter(({ label }, at) => label && isSection(controls[at]));
    const opened = yield* openFolds(folds, later);
    for (const fold of sections) if (!opened.has(fold)) unopened(fold.label, fold.panel);
    for (const { find } of folds) if (find()) tried.add(find());
  }
}

/** Presses all at once, and returns those that showed something. */
function* openFolds(folds, later) {
  for (const { find, isOpen } of folds) if (find() && !isOpen()) press(find());
  yield;
  finishAnimations();
  const open = folds.filter((fold) => fold.isOpen());
  if (!open.length || open.length === folds.length)
    return new Set(open.filter((fold) => viewOf(fold.panel())));
  // Where opening one closes the rest, each is read while it is open.
  const opened = new Set();
  for (const fold of folds) {
    if (fold.find() && !fold.isOpen()) yield press(fold.find());
    finishAnimations();
    const panel = fold.panel();
    if (!isFilled(panel) && !viewOf(panel)) continue;
    opened.add(fold);
    const html = yield* readPanel(panel);
    later.push(() => {
      if (!fold.find()) return unopened(fold.label);
      if (fold.isOpen()) return;
      captures.after.set(fold.find().closest(HEADINGS) ?? fold.find(), html);
      if (panel.isConnected) captures.instead.set(panel, "");
    });
  }
  return opened;
}

/** A whole item may take the click, with the label as its first part. */
function handleOf(element) {
  const { firstElementChild: first, lastElementChild: last } = element;
  const wraps = first && !element.matches(`${BUTTON_LIKE}, ${HEADINGS}`);
  const isItem = () =>
    first === last
      ? flatText(first).trim() === flatText(element).trim() && !isClosed(element.nextElementSibling)
      : isClosed(last);
  return wraps && isItem() ? first : element;
}

function plainHandles(scope, listening) {
  const named = findAll("div, section, article, ul, dl, li", scope).filter((each) =>
    FOLD_CLASS.test(each.getAttribute("class")),
  );
  const hints = [
    ...findAll(`${HEADINGS}, dt, button, [onclick]`, scope),
    ...named.flatMap((each) => [...each.children]),
  ];
  const mayBeHandle = (each) =>
    flatText(each).length <= 2 * MAX_FOLD_LABEL &&
    /\p{L}/u.test(flatText(each)) &&
    !each.closest(`${NOT_A_DISCLOSURE}, ${CODE_BOXES}, [aria-expanded], summary, label`) &&
    takesClicks(each, listening) &&
    !each.querySelector(`[aria-expanded], summary, input, ${LINK_AWAY}`) &&
    mayPress(each) &&
    (isQuestion(each) || !ACTION.test(labelOf(each)) || isHeading(each)) &&
    isInside(each, scope) &&
    !isRead(each);
  const heard = [...hints, ...listening].filter((each) => takesClicks(each, listening));
  const handles = [...new Set(heard.map(handleOf))].filter(mayBeHandle);
  // A click on the innermost reaches the others.
  const outer = new Set(
    handles.flatMap((each) => [each.parentElement, each.parentElement?.parentElement]),
  );
  const kindOf = (each) =>
    `${each.localName} ${each.classList[0]} ${each.parentElement?.localName}`;
  const groups = Map.groupBy(
    handles.filter((each) => !outer.has(each)),
    kindOf,
  );
  return [...groups.values()].flatMap(foldsAmong);
}

/** Those of a group of like controls that have a closed panel, or seem to have one made on click. */
function foldsAmong(group) {
  const distinct = (describe) => new Set(group.map(describe)).size === group.length;
  const isStack =
    group.length > 1 && distinct(labelOf) && distinct((each) => each.getBoundingClientRect().top);
  const isNamed = (each) =>
    FOLD_CLASS.test(each.getAttribute("class")) ||
    (!each.previousElementSibling && FOLD_CLASS.test(each.parentElement?.getAttribute("class")));
  const hides = (each) =>
    isClosed(following(each)) &&
    !following(each).matches(NOT_A_PANEL) &&
    (isQuestion(each) ||
      isHeading(each) ||
      isNamed(each) ||
      findAll("svg", each).some((icon) => knownArrow(icon)?.way === RIGHT) ||
      (isBar(each) && !each.closest(BUTTON_LIKE) && each.parentElement.childElementCount === 2) ||
      (isStack && (!each.closest(BUTTON_LIKE) || isBar(each))));
  // The box after a bar with an arrow may stay empty until it is opened.
  const awaitsPress = (each) =>
    isBar(each) &&
    each.nextElementSibling?.matches("div, section") &&
    !each.nextElementSibling.matches(NOT_A_PANEL) &&
    !isOpenToView(each.nextElementSibling) &&
    (FOLD_ARROW.test(labelOf(each)) || FOLD_CLASS.test(each.parentElement?.getAttribute("class")));
  const closed = group.filter((each) => hides(each) || awaitsPress(each));
  // A small button with an icon may be named so too, as "Collapse all" is.
  const hasArrow = (each) =>
    isNamed(each) && !!each.querySelector("svg, i") && (!each.closest(BUTTON_LIKE) || isBar(each));
  const mayBeMade = isStack || (group.length === 1 && hasArrow(group[0]));
  if (closed.length || !mayBeMade || !group.every((each) => isQuestion(each) || isNamed(each)))
    return closed;
  const members = new Set(group);
  const isBare = (each) => members.has(each.nextElementSibling) || !viewOf(each.nextElementSibling);
  const bare = group.filter(isBare);
  // What comes after the last of a flat list may be no answer.
  return bare.length === group.length - 1 && !isBare(group.at(-1)) ? group : bare;
}

function* openPlainFolds(scope, listening, later) {
  const handles = scope() ? plainHandles(scope(), listening) : [];
  if (!handles.length) return;
  const finders = handles.map(track);
  const plainFold = (control, at) => {
    const [find, before] = [finders[at], viewOf(following(control))];
    const panel = () => {
      const box = find() && following(find());
      const isNew = ![before, ""].includes(viewOf(box));
      return isNew && !finders.some((other) => box.contains(other())) ? box : null;
    };
    return { find, label: labelOf(control), isOpen: () => !!panel(), panel };
  };
  const folds = handles.map(plainFold);
  yield* onTrial(function* () {
    const opened = yield* openFolds(folds, later);
    if (wasRefused()) for (const { label } of folds) unopened(label);
    // The reader keeps the label of a button that says that it is a fold's.
    for (const { find } of opened) if (find()) find().ariaExpanded = "true";
    return opened.size > 0;
  });
  yield* openAccordions(scope, later);
}

/** A tree's own switch opens what no other sign marks as closed. It stands if the other text stays. */
function* expandAll(scope) {
  const isSwitch = (each) => EXPAND_ALL.test(flatText(each)) && mayPress(each) && !isRead(each);
  const controls = scope() ? findAll(PRESSABLE, scope()).filter(isSwitch) : [];
  if (!controls.length) return;
  const before = linesOf(scope()).filter((line) => !/expand/i.test(line));
  yield* onTrial(function* () {
    for (const find of controls.map(track)) if (find()) press(find());
    yield;
    if (wasRefused()) unopened(labelOf(controls[0]));
    const now = viewOf(scope());
    return before.filter((line) => now.includes(line)).length >= before.length * 0.8;
  });
}

/** Text that a script has cut short, with a control after its ellipsis that brings the rest. */
function* openEllipses(scope, listening) {
  const endsCutText = (control) => {
    const [label, around] = [control.textContent.trim(), parentOf(control)?.textContent.trimEnd()];
    if (control.nextElementSibling || label.length > BLANK / 2 || !around?.endsWith(label))
      return false;
    const cut = around.slice(0, around.length - label.replace(/^[….\s]+/, "").length);
    const isProse = cut.length > BLANK && /\p{L}/u.test(label) && ELLIPSIS.test(cut.slice(-20));
    // A teaser's own buttons, such as "Archive", also come after its ellipsis.
    const bringsRest = /^(…|\.\.\.)/.test(label) || SAYS_REST.test(label);
    if (!isProse || !bringsRest || ACTION.test(label) || saysNext(control)) return false;
    // A script may keep a copy of the text off the screen, to measure it by.
    return mayPress(control) && !control.closest("[aria-hidden=true]");
  };
  const heard = [...listening].filter((each) => isInside(each, scope()));
  const candidates = new Set(scope() ? [...findAll(PRESSABLE, scope()), ...heard] : []);
  const controls = [...candidates].filter((each) => endsCutText(each) && !isRead(each));
  if (!controls.length) return;
  const label = labelOf(controls[0]);
  const texts = controls.map(parentOf).map((box) => ({ find: track(box), cut: box.textContent }));
  const rest = linesOf(scope()).filter((line) => !/…|\.\.\./.test(line));
  yield* onTrial(function* (hasLeft) {
    for (const find of controls.map(track)) if (find() && !hasLeft()) press(find());
    yield;
    if (wasRefused()) unopened(label);
    // The same control may open a dialog, or put another view in the place of a list.
    const now = new Set(linesOf(scope()));
    const isRestKept = rest.filter((line) => now.has(line)).length >= rest.length * 0.8;
    const changed = texts.filter(({ find, cut }) => find()?.textContent !== cut);
    const goesOn = ({ find, cut }) => find()?.textContent.length > cut.length - BLANK / 2;
    const stands = isRestKept && changed.length > 0 && changed.every(goesOn);
    if (stands && changed.length < texts.length) unopened(label);
    return stands;
  });
}

/** Popovers that are filled on opening: a native one, or a note on a word in a sentence. */
function* openPopovers(scope, later) {
  const inSentence = (control) =>
    control.closest("p, li, dd")?.textContent.length > control.textContent.length + BLANK;
  const targetOf = (control) => control.popoverTargetElement ?? controlled(control);
  const lazy = (control) =>
    !isFilled(targetOf(control)) &&
    (control.popoverTargetElement || inSentence(control)) &&
    !ACTION.test(labelOf(control)) &&
    mayPress(control) &&
    !isRead(control);
  const selector = "[popovertarget], [aria-haspopup=dialog][aria-expanded=false]";
  const dialogs = () => findAll("[role=dialog], dialog, :popover-open").filter(isShown);
  for (const find of (scope() ? findAll(selector, scope()) : []).filter(lazy).map(track)) {
    if (!find()) continue;
    const [label, before] = [labelOf(find()), dialogs()];
    yield* onTrial(function* () {
      yield press(find());
      const popover = dialogs().find((each) => !before.includes(each));
      if (wasRefused() || !viewOf(popover)) unopened(label);
      else {
        const inner = serializeChildren(popover);
        later.push(() => {
          const block = find()?.closest("p") ?? find();
          if (!block) return unopened(label);
          const html = `<div data-bf="revealed">${inner}</div>`;
          captures.after.set(block, (captures.after.get(block) ?? "") + html);
          captures.instead.set(popover, "");
        });
      }
      if (popover && find()) yield press(find());
      return !popover || !dialogs().includes(popover);
    });
  }
}
