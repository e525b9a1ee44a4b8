// Scrolls to whatever loads on scroll, and collects the rows of lists that draw only what is in
// view. It goes only where there is a sign of either. Each `yield` waits for the page to settle.

const MAX_FEED_ROUNDS = 50;
const FEED_MILLISECONDS = 4000;
const MAX_SCROLLERS = 20;
// These are watched to highlight a table of contents, to prefetch or to load a picture.
const WATCHED_FOR_SHOW = "a, img, picture, video, source, h1, h2, h3, h4, h5, h6";

function watchedElements() {
  const found = [];
  const hear = (event) => found.push(event.composedPath()[0]);
  addEventListener(`${CHANNEL}-element`, hear, true);
  ask("watched");
  removeEventListener(`${CHANNEL}-element`, hear, true);
  return found.filter((each) => !each.matches(WATCHED_FOR_SHOW) && each.checkVisibility() && !inChrome(each));
}

/** Elements that may be waiting to be reached: watched ones, and tall ones with nothing in them. */
function placeholders(blocks, listens) {
  const watched = watchedElements();
  for (const element of watched) revealedOnScroll.add(element);
  if (!listens) return watched;
  const hollow = (each) => each.clientHeight > 80 && each.childElementCount < 3 && each.textContent.trim().length < BLANK;
  const notices = textNodes(document.body).filter((node) => LOADING_TEXT.test(node.data)).map(parentOf);
  return [...watched, ...[...blocks.filter(hollow), ...notices].filter((each) => !inChrome(each))];
}

function* scrollThrough() {
  const visited = new WeakSet();
  const blocks = () => findAll("div, section, main, article, ul, ol, tbody, body, :not(:defined), [is]");
  const hosts = rootsUnder(document).slice(1).map((root) => root.host);
  const inner = [...blocks(), ...hosts].filter((each) => scrollsItself(each) && !inChrome(each) && !each.closest(`pre, .${EDITORS.join(", .")}`));
  const listens = pending().scrolls;
  const unvisited = () => placeholders(blocks(), listens).filter((each) => !visited.has(each));
  for (const scroller of [pageScroller(), ...inner.slice(0, MAX_SCROLLERS)]) {
    const stops = () => unvisited().filter((each) => scrollerOf(each) === scroller);
    if (scroller === pageScroller() && !listens && !stops().length) continue;
    const changes = watchRemovals(scroller);
    yield* reachTheEnd(scroller, stops, visited, changes);
    const list = changes.list();
    changes.stop();
    if (list) yield* collectRows(scroller, list);
  }
}

function* reachTheEnd(scroller, stops, visited, changes) {
  const started = performance.now();
  for (let round = 0; ; round++) {
    const [height, size] = [scroller.scrollHeight, progress.most];
    const view = windowOf(scroller).height;
    const places = stops().map((each) => [offsetIn(scroller, each), each]);
    for (const [, element] of places.sort(([a], [b]) => a - b)) {
      visited.add(element);
      const top = offsetIn(scroller, element);
      if (!element.isConnected || (top >= scroller.scrollTop && top < scroller.scrollTop + view * 0.8)) continue;
      yield jump(scroller, top - view * 0.1);
      if (changes.list()) return;
    }
    if (scroller.scrollTop + view < scroller.scrollHeight - 1) yield jump(scroller, scroller.scrollHeight);
    if (changes.list() || (scroller.scrollHeight <= height && progress.most <= size)) return;
    if (round >= MAX_FEED_ROUNDS || performance.now() - started > FEED_MILLISECONDS) return void remarks.add("feed");
  }
}

/** Notices text that goes away on scrolling, and names the element whose children it was in. */
function watchRemovals(scroller) {
  const parents = new Set();
  let lost = 0;
  const note = (records) => {
    for (const { target, removedNodes, oldValue } of records) {
      const gone = [...removedNodes].filter((node) => !node.isConnected).map((node) => node.textContent);
      const texts = [...gone, oldValue ?? ""].filter((text) => /\S/.test(text) && !LOADING_TEXT.test(text));
      const parent = oldValue ? target.parentElement : target.host ?? target;
      if (!texts.length || !parent || inChrome(parent) || scrollerOf(parent.firstElementChild ?? parent) !== scroller) continue;
      if (closest(parent, (each) => /fixed|sticky/.test(getComputedStyle(each).position) && !isInside(scroller, each))) continue;
      // One element that keeps changing is a counter; a list loses many rows or a big one.
      if (parents.has(parent) && texts.length === 1 && texts[0].length < BLANK && !parent.childElementCount) continue;
      parents.add(parent);
      lost += texts.reduce((sum, text) => sum + (text.length > THIN ? 3 : 1), 0);
    }
  };
  const observer = new MutationObserver(note);
  const options = { childList: true, subtree: true, characterData: true, characterDataOldValue: true };
  for (const root of rootsUnder(scroller)) observer.observe(root, options);
  const list = () => {
    note(observer.takeRecords());
    const left = [...parents].filter((each) => each.isConnected);
    if (lost < 3 || !left.length) return null;
    let common = closest(left[0], (each) => left.every((other) => isInside(other, each)));
    while (common?.childElementCount === 1) common = common.firstElementChild;
    return common;
  };
  return { list, stop: () => observer.disconnect() };
}

function* collectRows(scroller, list) {
  const find = track(list);
  const rows = [];
  const known = new WeakMap();
  const view = windowOf(scroller).height;
  const started = performance.now();
  const firstHeight = scroller.scrollHeight;
  // Set now, so that what has been collected is kept if time runs out.
  const publish = () => captures.inside.set(find() ?? list, rows.sort((a, b) => a.top - b.top).map((row) => row.html).join(""));
  remarks.add("feed");
  for (let top = 0; ; ) {
    yield jump(scroller, top);
    captures.inside.delete(find());
    let reach = 0;
    for (const element of childrenOf(find() ?? list).filter((node) => node.nodeType === Node.ELEMENT_NODE)) {
      const text = textOf(element);
      if (!text) continue;
      const row = { text, top: offsetIn(scroller, element), height: element.getBoundingClientRect().height };
      if (row.top < scroller.scrollTop + view * 2) reach = Math.max(reach, row.top);
      if (known.get(element) !== text) addRow(rows, row, element);
      known.set(element, text);
    }
    publish();
    if (scroller.scrollTop + view >= scroller.scrollHeight - 1 || scroller.scrollTop < top - 2) break;
    const endless = scroller.scrollHeight > firstHeight * 2;
    if (endless && performance.now() - started > FEED_MILLISECONDS) return;
    top = Math.max(scroller.scrollTop + view * 0.8, Math.min(reach, scroller.scrollTop + view * 1.5));
  }
  remarks.delete("feed");
}

/** A row is known by its text and place; a fuller row replaces a placeholder in the same place. */
function addRow(rows, row, element) {
  const near = rows.filter((each) => Math.abs(each.top - row.top) <= Math.max(2, row.height * 0.6));
  if (near.some((each) => each.text.includes(row.text))) return;
  const outgrown = near.find((each) => row.text.includes(each.text) || LOADING_TEXT.test(each.text));
  if (outgrown) rows.splice(rows.indexOf(outgrown), 1);
  rows.push({ ...row, html: serialize(element) });
}

/** The scroll action: to the end of the page, or of a pane that scrolls. */
async function scrollToEnd(selector) {
  const scroller = selector ? findAll(selector).find(scrollsItself) : mainScroller();
  if (scroller) jump(scroller, scroller.scrollHeight);
  await nextFrame();
}
