// The scripts of this folder run in the page's own world, before the page does. They note what only
// that world can know, and answer the isolated world through DOM events. The page can lie here, so
// the answers decide how long to wait and where to look, never what may be reached.

// world.py passes in setTimeout and a few other globals, so that the page cannot replace ours.
const { apply, construct } = Reflect;
const { stringify, parse } = JSON;
const now = performance.now.bind(performance);
const wrap = (owner, name, traps) => {
  if (owner[name]) owner[name] = new Proxy(owner[name], traps);
};

function wrapSetter(owner, name, traps) {
  const property = Object.getOwnPropertyDescriptor(owner, name);
  wrap(property, "set", traps);
  Object.defineProperty(owner, name, property);
}

const noting = (note) => ({
  apply(native, self, values) {
    note(values, self);
    return apply(native, self, values);
  },
});

const listened = new WeakMap();
const listeningNotes = [];
const onListening = (note) => listeningNotes.push(note);
const hasListener = (target, type) => !!listened.get(target)?.has(type);
wrap(
  EventTarget.prototype,
  "addEventListener",
  noting(([type, , options], self) => {
    const target = self ?? window;
    if (/^(load|loadend|error|readystatechange)$/.test(type))
      listened.set(target, (listened.get(target) ?? new Set()).add(type));
    for (let at = 0; at < listeningNotes.length; at++) listeningNotes[at](target, type, options);
  }),
);

/** An answer is JSON, so an element is named to the isolated world by an event on it. */
const point = (element) =>
  apply(dispatchEvent, element, [new Event(`${CHANNEL}-element`, { composed: true })]);

const answers = {};
const answer = (event) => {
  const { question, ...values } = parse(event.detail);
  const detail = stringify(answers[question](values, event.composedPath()[0]) ?? null);
  apply(dispatchEvent, window, [new CustomEvent(`${CHANNEL}-answer`, { detail })]);
};
const listen = () => apply(addEventListener, window, [CHANNEL, answer, true]);
listen();

// Mutes dialogs and the console. Each use costs the driver an event, so a page could flood it.
for (const name of ["alert", "prompt", "print", "open"]) window[name] = () => null;
window.confirm = () => false;
const logError = console.error;
// Frameworks in development run their work through the task that `createTask` returns.
const isMuted = (name) => typeof console[name] === "function" && name !== "createTask";
for (const name in console) if (isMuted(name)) console[name] = () => {};
wrap(console, "context", { apply: () => console });

// The first few are let through, for `diagnostics`.
let logged = 0;
console.error = (...values) => {
  const short = (value) => (typeof value === "string" ? value.slice(0, 5000) : value);
  if (++logged <= 20) apply(logError, console, values.slice(0, 10).map(short));
};

// The driver is told of the first few errors, but of none from a trial press or from an excuse of
// withheld.js. A page may give way to an error screen, so it does not hear of those that we caused.
let errors = 0;
function screenError(event) {
  if (++errors > 20 || hold.on || isExcusing) event.preventDefault();
  if (isExcusing || event.reason === noWorker) event.stopImmediatePropagation();
}
for (const type of ["error", "unhandledrejection"])
  apply(addEventListener, window, [type, screenError]);
