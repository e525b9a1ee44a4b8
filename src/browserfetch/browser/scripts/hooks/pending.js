// What the page is waiting for: timers, which can be run early, frames, sockets and workers.

const timers = Object.create(null);
const state = { talks: false, shared: [] };
let skew = 0; // How far the timers that were run early have moved the clock.
let replyDue = 0;

// biome-ignore lint/security/noGlobalEval: the page's own timer was given this source to run.
const runSource = window.eval;

const schedule =
  (native, repeats) =>
  (_, __, [task, delay, ...rest]) => {
    const callback = typeof task === "function" ? task : () => runSource(task);
    listen(); // Again, because document.open() drops listeners.
    delay = Number(delay) || 0;
    const timer = { delay, repeats, due: now() + skew + delay, early: 0 };
    timer.run = () => {
      if (repeats) timer.due = now() + skew + delay;
      else delete timers[id];
      apply(callback, window, rest);
    };
    const id = apply(native, window, [timer.run, delay]);
    timers[id] = timer;
    return id;
  };
const forget = (native, _, [id]) => {
  delete timers[id];
  apply(native, window, [id]);
};
wrap(window, "setTimeout", { apply: schedule(setTimeout, false) });
wrap(window, "setInterval", { apply: schedule(setInterval, true) });
wrap(window, "clearTimeout", { apply: forget });
wrap(window, "clearInterval", { apply: forget });

let wantsFrame = false;
wrap(window, "requestAnimationFrame", {
  apply(native, _, values) {
    if (!wantsFrame) apply(native, window, [() => (wantsFrame = false)]);
    wantsFrame = true;
    return apply(native, window, values);
  },
});

// Each idle callback is a task of its own, so ours must come after the page's, not before.
let idleTurns = 0;
wrap(window, "requestIdleCallback", {
  apply(native, _, values) {
    const id = apply(native, window, values);
    idleTurns++;
    apply(native, window, [() => idleTurns--]);
    return id;
  },
});

/**
 * Whether a development server announces edits by this socket or long poll, as its address or its
 * subprotocol says. The pattern for requests is narrow, since a manual may have a page of that name.
 */
function isForReloading(kind, [address, protocols = ""]) {
  const path = URL.parse(address, document.baseURI)?.pathname;
  if (kind === "WebSocket") return /\b(hmr|livereload|browser-sync)\b/.test(`${path} ${protocols}`);
  return /^\/livereload\/\d+\/\d+$/.test(path);
}

// Sockets and workers bring content with no request to show for it.
const expectReply = () => {
  state.talks = true;
  replyDue = now() + 1000;
};
for (const name of ["WebSocket", "EventSource", "Worker"]) {
  wrap(window, name, {
    construct(native, values, subclass) {
      const peer = construct(native, values, subclass);
      if (isForReloading(name, values)) return peer;
      const heard = () => (replyDue = Math.min(replyDue, now() + 100));
      apply(addEventListener, peer, ["message", heard]);
      apply(addEventListener, peer, ["error", heard]);
      expectReply();
      return peer;
    },
  });
}

// The page is never told that a shared worker's script has arrived, so it is not waited for.
wrap(window, "SharedWorker", {
  construct(native, values, subclass) {
    state.shared.push(URL.parse(values[0], document.baseURI)?.href);
    expectReply();
    return construct(native, values, subclass);
  },
});
wrap(Worker.prototype, "postMessage", noting(expectReply));

Object.assign(answers, {
  pending({ after, horizon }) {
    let next = null;
    let last = after;
    let ticking = false;
    for (const id in timers) {
      const timer = timers[id];
      last = Math.max(last, +id);
      // An interval that has been hurried a few times to no effect is a clock or a poll.
      const soon = +id > after && timer.delay <= horizon;
      const useful = soon && timer.early < 3;
      ticking ||= soon;
      if (useful && (!next || timer.due < timers[next].due)) next = +id;
    }
    return {
      ...state,
      next,
      nextDelay: timers[next]?.delay,
      last,
      ticking,
      wantsTurn: wantsFrame || idleTurns > 0,
      skew,
      beacons: beacons(),
      deferred: deferred.length,
      mishaps: mishaps.size,
      streams: openStreams.size,
      expectsReply: now() < replyDue,
    };
  },
  hurry({ id }) {
    const timer = timers[id];
    if (!timer) return;
    skew += Math.max(0, timer.due - now() - skew);
    timer.early += 1;
    if (!timer.repeats) apply(clearTimeout, window, [id]);
    timer.run();
  },
  grew() {
    for (const id in timers) timers[id].early = 0;
  },
});
