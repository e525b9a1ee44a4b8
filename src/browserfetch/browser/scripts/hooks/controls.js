// Which elements listen for a click, and a hold on what a press could send to the site.

const clickable = new Set();
const hold = { on: false, refused: 0 };

/** While a control that only looks like a tab is tried, nothing that writes leaves the page. */
function isHeldBack({ method }) {
  const refused = hold.on && method !== "GET" && method !== "HEAD";
  if (refused) hold.refused += 1;
  return refused;
}

onListening((target, type) => {
  if (target instanceof Element && /^(click|(mouse|pointer)(down|up))$/.test(type))
    clickable.add(target);
});

// React listens at the root, but sets this on each element that has a handler.
const clickHandler = Object.getOwnPropertyDescriptor(HTMLElement.prototype, "onclick");
wrap(
  clickHandler,
  "set",
  noting((_, element) => clickable.add(element)),
);
Object.defineProperty(HTMLElement.prototype, "onclick", clickHandler);

Object.assign(answers, {
  clickable() {
    for (const element of clickable) if (!element.isConnected) clickable.delete(element);
    for (const element of clickable) if (!element.closest("nav, a[href]")) point(element);
  },
  /** Returns how many requests were refused since it was last asked. */
  hold({ on }) {
    const { refused } = hold;
    Object.assign(hold, { on, refused: 0 });
    return refused;
  },
});
