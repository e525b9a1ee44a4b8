// Turns the pages that pagers.js has found, and joins them. The page redraws its elements, so each
// page is kept as the HTML that was written for it.

/** Whether the app may change its address in place, as it does for the next slide. */
let mayChangeAddress = false;
/** Whether a page was turned. The app then no longer stands as a later fetch would find it. */
let wasTurned = false;

function* readPages(pager) {
  const { figures, scope } = pager;
  const { from, to, rows } = figures?.range ?? {};
  const declared = figures?.total ?? null;
  const counted = rows && { rows: to - from + 1, all_rows: rows };
  const shortfall = { kind: "pages", held: 1, declared, turns: !!pager.next, ...counted };
  shortfalls.set(scope, shortfall);
  if (pager.next && maxPages > 1) yield* turnPages(pager, shortfall, maxPages);
  // A grid counts the rows of all its pages.
  for (const [each, { kind }] of shortfalls) {
    const isOwn = each instanceof Element && (isInside(each, scope) || !each.isConnected);
    if (isOwn && kind !== "pages" && kind !== "steps") shortfalls.delete(each);
  }
}

function* readSteps(pager) {
  const { next, figures, scope } = pager;
  const steps = stepsInDocument(pager);
  for (const step of steps ?? []) revealedSteps.add(step);
  if (steps) return;
  const shortfall = { kind: "steps", held: 1, declared: figures?.total ?? null };
  shortfalls.set(scope, shortfall);
  yield* onTrial(function* () {
    const turned = yield* turnPages(pager, shortfall, MAX_TURNED);
    const asks = () => wasRefused(true) || findAll(":invalid, [aria-invalid=true]", scope).length;
    const isSure = figures ? figures.unit || (next && shortfall.moved) : next && asks();
    if (!turned && !isSure) shortfalls.delete(scope);
    return turned;
  });
}

/** Reads up to `most` pages, and puts them in the scope's place. Returns whether any was added. */
function* turnPages(first, shortfall, most) {
  const findScope = track(first.scope);
  const scope = () => findScope() ?? first.scope;
  const isList = shortfall.kind === "pages";
  const pages = [];
  const firstSlide = !first.figures && drawsOneSlide(first) && viewOf(scope());
  let pager = first;
  const keep = () => {
    // The figures of one page would be untrue of the joined list.
    for (const { figures } of isList ? pagersIn(scope()) : [])
      if (figures) captures.instead.set(figures.element, "");
    pages.push(treeOf(serialize(scope())));
  };
  keep();
  for (let presses = 0; pages.length < most && presses < 5 * most; presses++) {
    const { next, figures } = pager;
    // At the last step the same button may send the form.
    if ((next && isDisabled(next)) || figures?.at >= figures?.total) break;
    const before = linesOf(scope());
    if (!(yield* turn(pager))) break;
    pager = pagersIn(scope()).find((each) => !each.figures === !figures) ?? { isLast: true };
    const moved = !figures || pager.isLast || pager.figures.at > figures.at;
    shortfall.moved ||= moved && !!figures;
    const change = changeIn(scope(), before);
    if (!change || (!moved && isList) || (!figures && change === "added")) break;
    if (viewOf(scope()) === firstSlide) {
      shortfall.declared = pages.length; // A carousel has come round.
      break;
    }
    if (!moved && pages.length === 1 && findAll(FIELDS, scope()).length) break; // It asks for input.
    forgetInside(scope());
    yield* unfoldInside(scope);
    if (!moved) pages.pop(); // A slide that builds up is kept as it ends.
    keep();
    captures.instead.set(scope(), () => joined(pages, isList));
    shortfall.held = pages.length;
    const { from, to } = pager.figures?.range ?? {};
    if (to) shortfall.rows += to - from + 1;
    const isLast = pager.isLast || (pager.next && isDisabled(pager.next));
    if (isLast && !first.figures) shortfall.declared = pages.length;
    // A row of numbers shows only those that are near.
    else if (pager.figures && !to) shortfall.declared = pager.figures.total;
    if (pager.isLast) break;
  }
  if (pages.length > 1) panelsRead.add(scope());
  return pages.length > 1;
}

/** Presses Next, or the right arrow key. Returns false if the page tried to go elsewhere. */
function* turn({ next, figures }) {
  const stopped = navigationsStopped;
  mayChangeAddress = !!figures || maxPages > 1;
  if (next) press(next);
  else pressRightArrow(document.body);
  yield;
  if (finishAnimations()) yield; // The page that is leaving goes when its animation ends.
  mayChangeAddress = false;
  wasTurned = true;
  return navigationsStopped === stopped;
}

/** The lines that show, less those of the pager, which are short and have figures in them. */
const linesOf = (scope) =>
  viewOf(scope)
    .split(/\s*\n\s*/)
    .filter((line) => line.length > MAX_FIGURES_TEXT || !(POSITION.test(line) || RANGE.test(line)));

/** How a press changed the lines that show: "replaced", "added" or not at all. */
function changeIn(scope, before) {
  const [old, now] = [new Set(before), new Set(linesOf(scope))];
  if ([...now].every((line) => old.has(line))) return null;
  return before.every((line) => now.has(line)) ? "added" : "replaced";
}

/** The elements of HTML that `serialize` wrote, each with its HTML and the text that shows in it. */
function treeOf(html) {
  const open = [{ children: [], text: "", from: 0 }];
  for (const { 0: token, 1: ends, 2: tag, index } of html.matchAll(
    /<(\/?)([\w:.-]+)[^>]*>|[^<]+/g,
  )) {
    const text = tag ? (token.match(/ (?:src|value)="[^"]*"/)?.[0] ?? "") : token.trim();
    const isHidden = !!tag && /data-bf="(?![^"]*revealed)[^"]*\bhidden/.test(token);
    if (!ends) open.push({ tag, start: token, children: [], text, isHidden, from: index });
    if (open.length < 2 || !(ends || !tag || VOID_TAGS.has(tag))) continue;
    const node = open.pop();
    node.html = html.slice(node.from, index + token.length);
    open.at(-1).children.push(node);
    if (!node.isHidden) open.at(-1).text += node.text;
  }
  return { ...open[0], start: "", html };
}

/**
 * Joins the states of one box. What they all start and end with is written once, as a table's header
 * is, and what lies between is written for each in turn.
 */
function joined(states, isList) {
  const every = states.flatMap(({ children }) => children);
  const shown = new Set(every.filter((each) => !each.isHidden).map((each) => each.text));
  const counts = (each) => (each.tag || each.text) && !(each.isHidden && shown.has(each.text));
  const lists = states.map(({ children }) => children.filter(counts));
  const least = Math.min(...lists.map((list) => list.length));
  const isCommon = (at) => lists.every((list) => list.at(at).text === lists[0].at(at).text);
  let [head, tail] = [0, 0];
  while (head < least && isCommon(head)) head++;
  while (head + tail < least && isCommon(-1 - tail)) tail++;
  const middles = lists.map((list) => list.slice(head, list.length - tail));
  const [start, end] = [lists[0].slice(0, head), lists[0].slice(lists[0].length - tail)];
  const inner = htmlOf(start) + joinedMiddles(middles, isList) + htmlOf(end);
  return states[0].tag ? `${states[0].start}${inner}</${states[0].tag}>` : inner;
}

const htmlOf = (nodes) => nodes.map((each) => each.html).join("");

/** The parts of a list's page, such as its table and its caption, are each joined in their place. */
function joinedMiddles(middles, isList) {
  const [first] = middles;
  const shapeOf = (nodes) => nodes.map((each) => each.tag).join();
  const holdsRows = (each) => /<tr\b| role="row"|<li\b/.test(each.html.slice(each.start.length));
  const hasParts = first.length === 1 || (isList && first.filter(holdsRows).length === 1);
  if (!hasParts || middles.some((each) => shapeOf(each) !== shapeOf(first))) return inTurn(middles);
  const isWrapper = ({ tag, start, children }) =>
    tag &&
    !/^(tr|li|p|pre|h\d|img|input)$/.test(tag) &&
    !start.includes(' role="row"') &&
    children.every((each) => each.tag || !each.text);
  const joinedAt = (_, at) => {
    const states = middles.map((each) => each[at]);
    return states.every(isWrapper) ? joined(states, isList) : inTurn(states.map((each) => [each]));
  };
  return first.map(joinedAt).join("");
}

/** Text that stands loose gets a box, so that one page's does not run into the next's. */
function inTurn(runs) {
  const isLoose = runs.flat().some((each) => !each.tag);
  return runs.map((each) => (isLoose ? `<div>${htmlOf(each)}</div>` : htmlOf(each))).join("");
}
