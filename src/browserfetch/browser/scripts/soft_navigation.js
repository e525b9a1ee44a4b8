// Takes a running app to another of its pages, which spares a crawl the app's start each time.

/** What the page before had drawn and is still there, each with what it said then. */
const leftovers = new Map();
let navigated = false;

// Taken whole, since a block of code is thousands of text nodes and a picture none.
const WHOLE = "pre, img, iframe";
const saying = (node) => node.src ?? node.textContent;

/**
 * Undoes what reading the page did; the next call gets these scripts anew. Returns false for an app
 * with sockets or workers, since the next page would not know to wait for what they bring.
 */
function leave() {
  untilLeft.abort();
  ask("leaveDeferred");
  for (const scroller of [pageScroller(), ...panesRead]) jump(scroller, 0);
  delete globalThis[CHANNEL];
  return !pending().talks && !wasTurned;
}

function navigateSoftly(url) {
  const wholes = [];
  const skip = (each) => each.matches(NOT_CONTENT) || (each.matches(WHOLE) && wholes.push(each));
  for (const node of [...textNodes(document.body, skip), ...wholes])
    leftovers.set(node, saying(node));
  navigated = true;
  if (followLink(url)) return;
  // Routers that mind only their own links still follow the back and forward buttons.
  history.pushState({}, "", url);
  dispatchEvent(new PopStateEvent("popstate", { state: history.state }));
}

/** A link of our own, since one of the page's may do more than lead somewhere. */
function followLink(href) {
  let followed = true;
  const stay = (event) => {
    if (event.destination.sameDocument) return;
    event.preventDefault();
    followed = false;
  };
  const link = document.body.appendChild(Object.assign(document.createElement("a"), { href }));
  navigation.addEventListener("navigate", stay);
  link.click();
  navigation.removeEventListener("navigate", stay);
  link.remove();
  return followed;
}

function stillThere() {
  for (const [node, said] of leftovers) {
    if (!node.isConnected || saying(node) !== said) leftovers.delete(node);
  }
  return [...leftovers];
}

/** As `sizeOf` counts. The page before must not pass for the content that is awaited. */
function leftoverSize() {
  return stillThere().reduce((sum, [node]) => sum + lengthOf(node), 0);
}

/** Null if the app has loaded the page after all. */
function leftOver() {
  return navigated ? stillThere().map(([, said]) => said) : null;
}
