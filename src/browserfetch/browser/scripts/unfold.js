// Runs scrolling.js and panels.js one step at a time, while the page is kept from leaving.

const MORE_BUTTON = /^(load|show|view|see) (more|older)\b/i;
let unfolding = null;
let navigationsStopped = 0;

function keepFromLeaving() {
  const options = { capture: true, signal: untilLeft.signal };
  const submit = (event) => {
    event.preventDefault();
    event.stopImmediatePropagation();
  };
  const navigate = (event) => {
    const { pathname, hash } = new URL(event.destination.url);
    const elsewhere =
      pathname !== location.pathname ||
      (hash.split("?")[0] !== location.hash.split("?")[0] && /^#[/!]/.test(hash));
    if (event.destination.sameDocument && !elsewhere) return;
    event.preventDefault();
    navigationsStopped += 1;
  };
  addEventListener("submit", submit, options);
  window.navigation?.addEventListener("navigate", navigate, options);
}

function moreButtonIn(top) {
  const more = (each) =>
    MORE_BUTTON.test(each.textContent.trim()) &&
    !each.ariaExpanded &&
    !each.matches(":disabled, [aria-disabled=true]") &&
    isShown(each) &&
    !inChrome(each);
  return findAll("button, [role=button]", top).find(more);
}

function* unfoldEverything() {
  keepFromLeaving();
  const lazyFrames = findAll("iframe[loading=lazy]").filter((each) => !inChrome(each));
  for (const element of lazyFrames) element.loading = "eager";
  if (lazyFrames.length) yield;
  yield* scrollThrough();
  yield* openPanels(() => document.documentElement);
  if (clicks) yield* scrollPanes(document); // A panel that was opened may hold one.
  const button = moreButtonIn(document);
  if (button) remarks.add(`more:${lastingName(button)}`);
}

/** What "Load more (20 left)" is still called after a click. */
function lastingName(button) {
  const name = (button.ariaLabel || button.innerText).split(/[\d(]/)[0].trim() || textOf(button);
  return name.split(/\s+/).slice(0, 6).join(" ").slice(0, 80);
}

/** Takes one step. Returns how the page took it, as `advance` does, or null if there was none left. */
async function unfold() {
  unfolding ??= unfoldEverything();
  disturb();
  if (unfolding.next().done) return null;
  await nextFrame(); // Scroll events and observers run as part of a frame.
  const stirred = measure() || pending(1500).next;
  return stirred ? { state: "waiting" } : advance({ framed: true });
}
