// Joins the pages that pagers.js has turned. The page redraws its elements, so each page is kept as
// the HTML that was written for it.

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
