// The scripts of this folder run in the page's own world, before the page does. They note what only
// that world can know, and answer the isolated world through DOM events. The page can lie here, so
// the answers decide how long to wait and where to look, never what may be reached.

const { setTimeout, setInterval, clearTimeout, CustomEvent, Event, Proxy, Number } = window;
const { apply, construct } = Reflect;
const { stringify, parse } = JSON;
const { addEventListener, dispatchEvent } = EventTarget.prototype;
const now = performance.now.bind(performance);
const wrap = (owner, name, traps) => {
  if (owner[name]) owner[name] = new Proxy(owner[name], traps);
};

const noting = (note) => ({
  apply(native, self, values) {
    note(values, self);
    return apply(native, self, values);
  },
});

const answers = {};
const answer = (event) => {
  const { question, ...values } = parse(event.detail);
  const detail = stringify(answers[question](values, event.composedPath()[0]) ?? null);
  apply(dispatchEvent, window, [new CustomEvent(`${CHANNEL}-answer`, { detail })]);
};
const listen = () => apply(addEventListener, window, [CHANNEL, answer, true]);
listen();
