// What listens for a click or a scroll, a hold on what a press could send to the site, and which
// fields were for passwords.

const clickable = new Set();
const hold = { on: false, refused: [] };

/** While a control that only looks like a tab is tried, nothing that writes leaves the page. */
function isHeldBack(call) {
  const refused = hold.on && call.method !== "GET" && call.method !== "HEAD";
  if (refused) hold.refused.push(call);
  return refused;
}

// This fires no submit event, and a form whose target is a frame does not leave the page.
wrap(HTMLFormElement.prototype, "submit", {
  apply(native, form, values) {
    if (!isHeldBack({ method: "SUBMIT" })) apply(native, form, values);
  },
});

// A press may sign out or fill a basket with no request, and a session would keep that.
const storedBefore = new Map();
for (const name of ["setItem", "removeItem", "clear"]) {
  wrap(Storage.prototype, name, {
    apply(native, storage, values) {
      if (hold.on && !storedBefore.has(storage)) storedBefore.set(storage, { ...storage });
      apply(native, storage, values);
    },
  });
}
wrapSetter(Document.prototype, "cookie", {
  apply: (native, self, values) => hold.on || apply(native, self, values),
});

function restoreStorage() {
  for (const [storage, items] of storedBefore) {
    storage.clear();
    for (const key in items) storage.setItem(key, items[key]);
  }
  storedBefore.clear();
}

onListening((target, type) => {
  if (target instanceof Element && /^(click|(mouse|pointer)(down|up))$/.test(type))
    clickable.add(target);
});

// React listens at the root, but sets this on each element that has a handler.
wrapSetter(
  HTMLElement.prototype,
  "onclick",
  noting((_, element) => clickable.add(element)),
);

Object.assign(answers, {
  clickable() {
    for (const element of clickable) if (!element.isConnected) clickable.delete(element);
    for (const element of clickable) if (!element.closest("nav, a[href]")) point(element);
  },
  hold({ on }) {
    Object.assign(hold, { on, refused: [] });
    if (!on) restoreStorage();
  },
  refused: ({ orSent }) =>
    hold.refused.splice(0).some((call) => isWanted(call) || (orSent && call.method === "SEND")),
});

// A "show password" button makes its field a plain one.
const passwords = new WeakSet();
new MutationObserver((changes) => {
  for (const { target, oldValue } of changes)
    if (/^password$/i.test(oldValue)) passwords.add(target);
}).observe(document, { subtree: true, attributeFilter: ["type"], attributeOldValue: true });
answers.wasPassword = (_, field) => passwords.has(field);

const watched = new Set();
const wheeled = new Set();
const heeded = new WeakSet();
const listens = { always: false, once: false };

wrap(
  IntersectionObserver.prototype,
  "observe",
  noting(([target]) => watched.add(target)),
);
onListening((target, type, options) => {
  if (type === "wheel" && target instanceof Element) wheeled.add(target);
  if (type !== "scroll" && type !== "scrollend") return;
  if (target instanceof Element) heeded.add(target);
  else listens[options?.once ? "once" : "always"] = true;
});

function pointAtAll(elements) {
  for (const element of elements) {
    if (element.isConnected) point(element);
    else elements.delete(element);
  }
}

Object.assign(answers, {
  heedsScrolling(_, pane) {
    const always = listens.always || window.onscroll || document.onscroll;
    const itself = !!(heeded.has(pane) || pane.onscroll);
    return { always: !!always || itself, itself, once: listens.once };
  },
  watched: () => pointAtAll(watched),
  wheeled: () => pointAtAll(wheeled),
});
