// What the page has arranged to happen on scrolling.

const watched = new Set();
const heeded = new WeakSet();
const listens = { always: false, once: false };

wrap(
  IntersectionObserver.prototype,
  "observe",
  noting(([target]) => watched.add(target)),
);
onListening((target, type, options) => {
  if (type !== "scroll" && type !== "scrollend") return;
  if (target instanceof Element) heeded.add(target);
  else listens[options?.once ? "once" : "always"] = true;
});

Object.assign(answers, {
  heedsScrolling(_, pane) {
    const always = listens.always || window.onscroll || document.onscroll;
    return { always: !!(always || heeded.has(pane) || pane.onscroll), once: listens.once };
  },
  watched() {
    for (const target of watched) {
      if (!target.isConnected) watched.delete(target);
      else point(target);
    }
  },
});
