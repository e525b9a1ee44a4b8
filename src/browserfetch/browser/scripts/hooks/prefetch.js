// Defers a burst of requests for the data of other pages, as a search plugin or a router makes.
// A page at /guide/setup that was drawn from /md/guide/setup.md shows where each page keeps its
// data. So /md/guide/usage.md is another page's, if the navigation links to /guide/usage.
// The requests go out after a moment, or as soon as they may be needed.

const MIN_BURST = 4;
const DEFERRAL_MILLISECONDS = 3000;
const MAX_PATHS = 200;

const pathsAsked = [];
let deferred = [];
let burst = [];
let deferralTimer = null;

/** The path that a router sees, which may be in the fragment. */
function routeOf({ pathname, hash }) {
  const path = /^#!?\//.test(hash) ? hash.replace(/^#!?|[?#].*/g, "") : pathname;
  return path.replace(/\/$|\.\w+$/, "");
}

function mayBePrefetch(call) {
  if (call.method !== "GET" || !call.url.startsWith(`${location.origin}/`)) return false;
  const [path, own] = [URL.parse(call.url).pathname, routeOf(location)];
  const model = own && pathsAsked.find((each) => each.includes(own));
  if (pathsAsked.length < MAX_PATHS) pathsAsked.push(path);
  if (!model) return false;
  const at = model.lastIndexOf(own);
  const [start, end] = [model.slice(0, at), model.slice(at + own.length)];
  call.route = path.slice(start.length, path.length - end.length);
  // What lies under the page's own route may well be its parts.
  return path.startsWith(start) && path.endsWith(end) && !`${call.route}/`.startsWith(`${own}/`);
}

function defer(call, send) {
  if (burst.push({ route: call.route, send }) === 1) queueMicrotask(judgeBurst);
}

function judgeBurst() {
  const calls = burst;
  burst = [];
  const links = calls.length < MIN_BURST ? [] : document.querySelectorAll(`:is(${LANDMARKS}) a`);
  const linked = new Set([...links].filter((link) => link.origin === location.origin).map(routeOf));
  const others = new Set(calls.map(({ route }) => route).filter((route) => linked.has(route)));
  if (others.size < Math.max(MIN_BURST, calls.length * 0.75)) {
    for (const { send } of calls) send();
    return;
  }
  // An app that repeats its burst on each page would otherwise pile up a flood.
  deferred = [...deferred.filter((each) => !(each.isLeft && others.has(each.route))), ...calls];
  deferralTimer ??= apply(setTimeout, window, [sendDeferred, DEFERRAL_MILLISECONDS]);
}

function stopDeferralTimer() {
  apply(clearTimeout, window, [deferralTimer]);
  deferralTimer = null;
}

/** The page has been read without them, so they wait until the app's next page needs them. */
function leaveDeferred() {
  stopDeferralTimer();
  for (const each of deferred) each.isLeft = true;
}

function sendDeferred() {
  stopDeferralTimer();
  for (const { send } of deferred.splice(0)) send();
}

for (const type of ["pointerdown", "keydown", "input"])
  apply(addEventListener, window, [type, sendDeferred, true]);

// A router may wait for its prefetch of the page that it now goes to.
window.navigation?.addEventListener("navigate", ({ destination }) => {
  const at = deferred.findIndex(({ route }) => route === routeOf(URL.parse(destination.url)));
  if (at >= 0) deferred.splice(at, 1)[0].send();
});

Object.assign(answers, { sendDeferred, leaveDeferred });

// Sites prefetch dozens of pages that a read will never open.
wrapSetter(HTMLLinkElement.prototype, "rel", {
  apply: (native, link, [value]) => value === "prefetch" || apply(native, link, [value]),
});
