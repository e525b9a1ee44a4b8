// Holds grids and lists to the counts that they declare. A grid that declares more than it draws,
//
//   <div role="grid" aria-rowcount="301"><div role="row" aria-rowindex="2">...</div>...</div>
//
// is scrolled through and written as one table, with each cell where its indexes put it. That also
// joins pinned columns, and reads the table that a canvas keeps for screen readers.

const ROWS = "tr, [role=row]";
const CELLS = "td, th, [role~=gridcell], [role=cell], [role=columnheader], [role=rowheader]";
const GRIDS = "[aria-rowcount], [role=grid], [role=treegrid]";
const SETS = "ul, ol, [role=list], [role=feed], [role=tree], [role=listbox], [role=group]";
const NOT_AN_ITEM = "[role=tab], [role=radio], [role^=menuitem], [role=row], tr";
const MAX_COLUMNS = 1000;
/** Headers are put first, and other rows that give no index last. */
const [HEADER_INDEX, FOOTER_INDEX] = [-1e9, 1e9];
const REDRAW_MILLISECONDS = 1000;

/** Where less is held than the page declares: `{ kind, held, declared }` for each such element. */
const shortfalls = new Map();

/** A canvas's table has no box of its own. */
const drawnAs = (grid) => grid.closest("canvas") ?? grid;
const isContent = (box) => isShown(box) && !isRead(box) && !inAppFrame(box);
const rowsOf = (grid) =>
  findAll(ROWS, grid).filter((row) => closest(row, (each) => each.matches(GRIDS)) === grid);
/** A count of -1, or none, says that the grid does not know. */
const rowCountOf = (grid) => (Number(grid.ariaRowCount) > 0 ? Number(grid.ariaRowCount) : Infinity);
const isHeaderRow = (row) =>
  !!row.closest("thead") || findAll("[role=columnheader]", row).length > 0;

function* readGrids(top) {
  for (const grid of findAll(GRIDS, top)) {
    const rows = isContent(drawnAs(grid)) ? rowsOf(grid) : [];
    if (!rows.some((row) => row.ariaRowIndex)) continue;
    const indexes = new Set(rows.map((row) => row.ariaRowIndex ?? row));
    const mayLackRows = rowCountOf(grid) < Infinity || findAll("*", grid).some(scrollsItself);
    if ((mayLackRows && indexes.size < rowCountOf(grid)) || lacksColumns(grid, rows))
      yield* readGrid(grid);
  }
}

function lacksColumns(grid, rows) {
  const columns = new Set(rows.slice(0, 3).flatMap((row) => [...cellsOf(row).keys()]));
  return columns.size < Number(grid.ariaColCount);
}

/** The cells of a row, by their columns. */
function cellsOf(row) {
  // A cell that is drawn inside another is part of that one.
  const own = (cell) =>
    closest(parentOf(cell), (each) => each.matches(`${ROWS}, ${CELLS}`)) === row;
  const cells = findAll(CELLS, row).filter((cell) => own(cell) && !cell.ariaHidden);
  const columnOf = (cell, at) => Math.min(Number(cell.ariaColIndex) || at + 1, MAX_COLUMNS);
  return new Map((cells.length ? cells : [row]).map((cell, at) => [columnOf(cell, at), cell]));
}

function* readGrid(first) {
  const find = track(first);
  const grid = () => find() ?? first;
  const table = new Map();
  const shortfall = { kind: "rows", held: 0, declared: 0 };
  shortfalls.set(first, shortfall);
  const look = () => {
    const seen = noteCells(grid(), table);
    // The first row may be a header that stands outside the grid.
    const hasHeader = [...table.keys()].some((index) => index < 0);
    const held = table.size + Number(!hasHeader && table.has(2) && !table.has(1));
    // Until its end is reached, a grid with no count is known only to have more.
    const declared = rowCountOf(grid()) < Infinity ? rowCountOf(grid()) : null;
    Object.assign(shortfall, { held, declared });
    // The table is written only when it is wanted, and is whole up to here if time runs out.
    captures.instead.set(grid(), () => tableOf(grid(), table));
    return seen;
  };
  const began = performance.now();
  let isCut = false;
  const isHopeless = () => {
    const spent = performance.now() - began;
    const part = (downwards.scrollTop + downwards.clientHeight) / downwards.scrollHeight;
    const done = shortfall.declared ? table.size / shortfall.declared : part;
    const needed = spent / done - spent;
    isCut ||= spent > FEED_MILLISECONDS && needed > 2 * (unfoldingEnds - performance.now());
    return isCut;
  };
  look();
  const sideways = lacksColumns(grid(), rowsOf(grid())) && scrollersOf(grid(), "X")[0];
  const downwards = scrollersOf(grid(), "Y")[0] ?? scrollerOf(drawnAs(grid()));
  const wasCut = remarks.has("sideways");
  if (sideways) remarks.add("sideways");
  do {
    yield* scrollDownGrid(grid, downwards, look, isHopeless);
  } while (sideways && !isHopeless() && (yield* scrollAcross(sideways)));
  if (!(wasCut || isCut)) remarks.delete("sideways");
  if (!isCut) shortfall.declared ??= shortfall.held;
  panelsRead.add(grid());
  for (const scroller of [sideways, downwards]) panesRead.add(scroller);
  yield jump(downwards, 0);
}

/** The boxes that scroll a grid along an axis. Some grids lay an empty one over their rows. */
function scrollersOf(grid, axis) {
  const area = drawnAs(grid).getBoundingClientRect();
  const room = (box) =>
    axis === "Y" ? box.scrollHeight - box.clientHeight : box.scrollWidth - box.clientWidth;
  const overlaps = ({ left, right, top, bottom }) =>
    left < area.right && right > area.left && top < area.bottom && bottom > area.top;
  const scrolls = (box) =>
    room(box) > 20 &&
    /auto|scroll/.test(getComputedStyle(box)[`overflow${axis}`]) &&
    overlaps(box.getBoundingClientRect());
  for (let top = drawnAs(grid), up = 0; top && up < 4; top = parentOf(top), up++) {
    const found = [top, ...findAll("*", top)].filter(scrolls);
    if (found.length) return found.sort((a, b) => room(b) - room(a) || areaOf(b) - areaOf(a));
  }
  return [];
}

function* scrollAcross(scroller) {
  const before = scroller.scrollLeft;
  yield scroller.scrollBy({ left: scroller.clientWidth * 0.7, behavior: "instant" });
  return scroller.scrollLeft > before;
}

/** Each step starts from where the grid really is, since it may have corrected the last one. */
function* scrollDownGrid(grid, scroller, look, isHopeless) {
  if (scroller.scrollTop > 0) yield jump(scroller, 0);
  let { last } = look();
  for (let reached = -1; last.index < rowCountOf(grid()) && !isHopeless(); ) {
    const [view, before] = [windowOf(scroller), scroller.scrollTop];
    const { top, height } = last.row.getBoundingClientRect();
    const toLastRow = height ? top - height - view.top : view.height * 0.7;
    const step = Math.max(view.height / 2, Math.min(toLastRow, view.height * 4));
    yield scrollGrid(grid(), scroller, step);
    let seen;
    const isDrawn = () => {
      seen = look();
      if (seen.last.index > last.index || scroller.scrollTop <= before) return true;
      return seen.last.row.getBoundingClientRect().bottom >= view.top + view.height - height;
    };
    yield* awaitRedraw(isDrawn, REDRAW_MILLISECONDS);
    if (seen.last.index <= last.index || seen.isFilling) {
      yield;
      seen = look();
    }
    const { bottom } = drawnAs(grid()).getBoundingClientRect();
    const isPast = isAround(scroller, grid()) && bottom < view.top + view.height;
    if (seen.last.index <= last.index && (isPast || scroller.scrollTop <= reached)) return;
    reached = Math.max(reached, scroller.scrollTop);
    last = seen.last;
  }
}

const isAround = (scroller, grid) => isInside(parentOf(drawnAs(grid)), scroller);

/** A grid that draws its own scroll bar moves only by the wheel. */
function scrollGrid(grid, scroller, step) {
  const box = drawnAs(grid);
  const { left, top, width, height } = box.getBoundingClientRect();
  if (isAround(scroller, grid) && scroller === pageScroller() && height <= innerHeight) {
    const place = { clientX: left + width / 2, clientY: top + height / 2 };
    const turn = { ...place, deltaY: height * 0.7, bubbles: true, cancelable: true };
    (rowsOf(grid).at(-1) ?? box).dispatchEvent(new WheelEvent("wheel", turn));
  } else scroller.scrollBy({ top: step, behavior: "instant" });
  return ONE_FRAME;
}

/** Enters the cells that are drawn. A row with nothing in it yet is still being filled. */
function noteCells(grid, table) {
  const seen = { last: { index: 0, row: grid }, isFilling: false };
  const unindexed = { headers: 0, footers: 0 };
  for (const row of rowsOf(grid)) {
    let index = Number.parseInt(row.ariaRowIndex, 10);
    if (index > seen.last.index) seen.last = { index, row };
    // A grid may keep a row that is never shown, to measure its columns by.
    const isShownRow = () => textOf(row) && (isShown(row) || drawnAs(grid) !== grid);
    if (Number.isNaN(index) && (!isShownRow() || row.closest("[aria-hidden=true]"))) continue;
    // Some grids count their header and their first row both as 1.
    if (isHeaderRow(row)) index = HEADER_INDEX + (index || ++unindexed.headers);
    else if (Number.isNaN(index)) index = FOOTER_INDEX + ++unindexed.footers;
    const known = table.get(index) ?? new Map();
    const cells = [...cellsOf(row)].map(([column, cell]) => ({ column, cell, text: textOf(cell) }));
    if (cells.some(({ text }) => LOADING_TEXT.test(text)) && cells.length === 1) {
      seen.isFilling = true;
      continue;
    }
    for (const { column, cell, text } of cells) {
      const old = known.get(column)?.text;
      if (old === undefined || (text && text !== old)) known.set(column, cellOf(cell, text));
    }
    seen.isFilling ||= !table.has(index) && !cells.some(({ text }) => text);
    table.set(index, known);
  }
  return seen;
}

function cellOf(cell, text) {
  const isHeader =
    cell.role === "columnheader" || (cell.localName === "th" && cell.role !== "rowheader");
  const span = Math.min(Number(cell.ariaColSpan ?? cell.colSpan) || 1, MAX_COLUMNS);
  return { text, html: serializeChildren(cell), tag: isHeader ? "th" : "td", span };
}

function tableOf(grid, table) {
  const ascending = (a, b) => a - b;
  const columns = [...new Set([...table.values()].flatMap((row) => [...row.keys()]))];
  columns.sort(ascending);
  const written = (row) => {
    let covered = 0;
    const cellAt = (column) => {
      if (column < covered) return "";
      const { tag = "td", html = "", span = 1 } = row.get(column) ?? {};
      covered = column + span;
      return `<${tag}${span > 1 ? ` colspan="${span}"` : ""}>${html}</${tag}>`;
    };
    return `<tr>${columns.map(cellAt).join("")}</tr>`;
  };
  const rows = [...table.keys()].sort(ascending).map((index) => written(table.get(index)));
  const isApart = (each) => each.matches(ROWS) || each.ariaHidden || !isOpenToView(each);
  const caption = escapeHtml(textOf(grid, isApart));
  return `${caption && `<p>${caption}</p>`}<table>${rows.join("")}</table>`;
}

/** Compares the other grids, and sets of items, with their counts once they have been scrolled. */
function noteShortfalls(top) {
  const collectedIn = (box) =>
    [...rowsCollected].filter(([list]) => isInside(list, box)).map(([, count]) => count);
  const note = (box, kind, drawn, declared) => {
    const held = Math.max(drawn, ...collectedIn(box));
    const lacksOnlyHeader = kind === "rows" && held + 1 === declared;
    if (!shortfalls.has(box) && !lacksOnlyHeader && isContent(drawnAs(box)))
      shortfalls.set(box, { kind, held, declared });
  };
  for (const grid of findAll("[aria-rowcount]", top))
    note(grid, "rows", rowsOf(grid).length, Number(grid.ariaRowCount));
  const items = findAll("[aria-setsize]", top).filter((each) => !each.matches(NOT_AN_ITEM));
  const setOf = (item) => closest(parentOf(item), (each) => each.matches(SETS)) ?? scrollerOf(item);
  for (const [set, members] of Map.groupBy(items, setOf)) {
    const sizes = members.map((each) => Number(each.ariaSetSize) || 0);
    const declared = sizes.reduce((most, size) => Math.max(most, size));
    note(set, "items", members.length, declared);
  }
}

const isShort = ({ held, declared }) => declared === null || held < declared;
