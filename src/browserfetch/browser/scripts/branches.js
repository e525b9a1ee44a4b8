// Opens the branches of trees, and rows that expand: those that ARIA declares, and those that
// arrows.js finds. A branch shows its content in no box that could be named beforehand.

const MAX_KEYS_IN_VAIN = 20;

/** Opens the branches of trees with the right arrow key, since a click would also choose the item. */
function* openTrees(scope) {
  const isEmpty = (item) =>
    !findAll("[role=treeitem]", item).length &&
    !isFilled(controlled(item)) &&
    ![item.nextElementSibling, following(item)].some(
      (each) => each?.role === "group" && isFilled(each),
    );
  const closed = () =>
    findAll(":is([role=treeitem], [role=row][aria-level])[aria-expanded=false]", scope()).filter(
      (item) => isEmpty(item) && mayPress(item) && !isRead(item),
    );
  if (!closed().length) return;
  yield* onTrial(function* () {
    const tried = new WeakSet();
    for (let item = closed()[0]; item && clicks++ < MAX_CLICKS; ) {
      const find = track(item);
      tried.add(item);
      item.focus({ preventScroll: true });
      yield pressRightArrow(item);
      // Some trees mind only their own arrow, which is the first thing in the item.
      const arrow = find()?.ariaExpanded === "false" && arrowOf(find());
      const isDrawnSo = () => find().role !== "row" && !!arrowIn(firstLeaf(arrow));
      if (arrow && isShown(arrow) && (leadsText(arrow, find()) || isDrawnSo())) yield press(arrow);
      if (find()) tried.add(find());
      item = closed().find((each) => !tried.has(each));
    }
    return true;
  });
  for (const item of closed().filter((each) => !isLeaf(each)))
    unopened(labelOf(item), () => (item.ariaExpanded === "true" ? item : null));
}

function arrowOf(item) {
  const isArrow = (each) =>
    !/[\p{L}\d]/u.test(textOf(each)) &&
    (each.matches("svg, i, button, [role=button]") ||
      SWITCH_CLOSED.test(classesOf([each])) ||
      (!each.firstElementChild && !!styledArrow(each)));
  return findAll("*", item).find(isArrow);
}

/** Some trees call a leaf closed too, and hide its arrow, or give one only to the other items. */
function isLeaf(item) {
  const leadingArrow = (each) => [arrowOf(each)].find((arrow) => arrow && leadsText(arrow, each));
  const own = leadingArrow(item);
  if (own) return !isShown(own);
  const open = item.closest("[role=tree]")?.querySelector("[role=treeitem][aria-expanded=true]");
  return !!open && !!leadingArrow(open);
}

/** A row's arrow stands before the row's text, or before its cell's. Its other buttons act on it. */
function leadsText(arrow, row) {
  const leads = (box) => {
    const [first] = textNodes(box, (each) => each === arrow || each.matches("svg, i"));
    return !!first && isAfter(arrow, first);
  };
  return !ACTION.test(labelOf(arrow)) && [row, arrow.closest(CELLS)].some(leads);
}

/** A tree that says of no item whether it is open still minds the key. A leaf ignores it. */
function* openSilentTrees(scope) {
  const isSilent = (tree) => !findAll("[aria-expanded]", tree).length && isContent(tree);
  for (const find of findAll("[role=tree]", scope()).filter(isSilent).map(track)) {
    yield* onTrial(function* () {
      const items = () => (find() ? findAll("[role=treeitem]", find()) : []);
      const count = items().length;
      for (
        let at = 0;
        at < items().length && (at < MAX_KEYS_IN_VAIN || items().length > count);
        at++
      ) {
        if (++clicks > MAX_CLICKS) unopened(labelOf(items()[at]));
        if (clicks > MAX_CLICKS) break;
        yield pressRightArrow(items()[at]);
      }
      return true;
    });
  }
}

/** Whether the arrows of a kind open anything. Where the first does not, the others are spared. */
const arrowsWork = new Map();

/** Returns the branches that opened. */
function* openArrows(scope) {
  const [tried, opened] = [new WeakSet(), []];
  const isNew = ({ icon, row, label }) =>
    !tried.has(icon) && !opened.some((each) => each.label === label && each.findRow() === row);
  const closed = () => closedBranches(scope()).filter(isNew);
  for (let branches = closed(); branches.length; ) {
    const pressed = clicks;
    for (const branch of branches) {
      if (!branch.icon.isConnected) break; // The tree was redrawn.
      const [kind, find] = [classesOf(chainOf(branch.icon, null).slice(0, 4)), track(branch.icon)];
      if (arrowsWork.get(kind) !== false) {
        if (!branch.isSure || clicks >= MAX_CLICKS) unopened(branch.label);
        else
          arrowsWork.set(kind, (yield* openArrow(branch, scope, opened)) || !!arrowsWork.get(kind));
      }
      tried.add(find() ?? branch.icon);
    }
    branches = clicks > pressed ? closed() : [];
  }
  return opened;
}

/**
 * Presses an arrow, and keeps what it did only if something then shows in or under its row. Returns
 * whether the arrow is a branch's, though it may not have opened.
 */
function* openArrow({ control, row, label, wasOpen = false }, scope, opened) {
  const [find, findRow, pane] = [track(control), track(row), scrollerOf(row)];
  const [before, ownLines] = [linesOf(scope()), linesOf(row).length];
  const list = closest(row, (each) => linesOf(each).length > ownLines) ?? row;
  const mayGo = new Set([...linesOf(list), ...opened.flatMap(({ added }) => added)]);
  const changed = watchNeighbours(findRow);
  let isBranch = false;
  yield* onTrial(function* (hasLeft) {
    yield press(control);
    if (hasLeft()) return false;
    const [now, isRefused] = [new Set(linesOf(scope())), wasRefused()];
    const isKept = !!findRow() && textOf(findRow()).includes(label);
    const boxes = isKept ? changed().filter((_, __, [first]) => standsUnder(first, findRow())) : [];
    const added = [...now.difference(new Set(before))];
    isBranch = isRefused || (isKept && (boxes.length > 0 || linesOf(findRow()).length > ownLines));
    // The press may also have chosen the item, and put its view in the place of another.
    const lost = before.filter((line) => !now.has(line) && !mayGo.has(line));
    if (isRefused || (isBranch && lost.join("").length > BLANK)) return void unopened(label);
    const isOpened = isBranch && (added.length > 0 || linesOf(scope()).length >= before.length);
    if (isOpened) {
      // The reader keeps the label of a button that says that it is a fold's.
      findRow().closest("button")?.setAttribute("aria-expanded", "true");
      return opened.push({ label, added, findRow, pane, html: boxes.map(revealed).join("") });
    }
    const isAsBefore = () => linesOf(scope()).join() === before.join();
    const isEmpty = isKept && isAsBefore() && !closedBranches(findRow()).length;
    isBranch ||= isEmpty || linesOf(scope()).length < before.length;
    // It turned to another view, and a second press would only turn on.
    if (!isBranch && added.length && before.some((line) => !now.has(line)))
      return void unopened(label);
    // It was open already, or it is a menu's. The same press takes that back.
    if (wasOpen || !isKept || !find() || isAsBefore()) return isAsBefore();
    // An open one is captured as it opens again, since the next may close it.
    const again = { control: find(), row: findRow(), label, wasOpen: true };
    if (linesOf(scope()).length < before.length) yield* openArrow(again, scope, opened);
    else yield press(find());
    return isAsBefore();
  });
  return isBranch;
}

/** A menu also drops under its bar, but floats there. The rows of a virtual list all float. */
function standsUnder(box, row) {
  const floats = (each) => /absolute|fixed/.test(getComputedStyle(each).position);
  const gap = box.getBoundingClientRect().top - row.getBoundingClientRect().bottom;
  const isMenu = floats(box) && !chainOf(row, parentOf(box)).some(floats);
  return Math.abs(gap) < 2 * MAX_ICON_SIZE && !isMenu;
}

/** Opening one branch may have closed another, which is then written from its capture. */
function keepBranches(opened, scope) {
  const shown = new Set(opened.length ? linesOf(scope) : []);
  for (const { label, added, findRow, pane, html } of opened) {
    if (added.filter((line) => shown.has(line)).length >= added.length / 2) continue;
    const isCollected = () => [...rowsCollected.keys()].some((list) => isInside(list, pane));
    if (html && findRow() && textOf(findRow()).includes(label)) captures.after.set(findRow(), html);
    else unopened(label, () => (isCollected() ? pane : null));
  }
}

function* openBranches(scope) {
  yield* openTrees(scope);
  yield* openSilentTrees(scope);
  keepBranches(yield* openArrows(scope), scope());
}
