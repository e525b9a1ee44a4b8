// The one script that runs in the page's own world, before the page does. It notes what only that
// world can know, and answers the isolated world through DOM events. The page can lie here, so
// the answers decide how long to wait and where to look, never what may be reached.
(channel) => {
  const { setTimeout, setInterval, clearTimeout, CustomEvent, Event, Proxy, Number } = window;
  const { apply, construct } = Reflect;
  const { stringify, parse } = JSON;
  const { addEventListener, dispatchEvent } = EventTarget.prototype;
  const now = performance.now.bind(performance);
  const wrap = (owner, name, traps) => {
    if (owner[name]) owner[name] = new Proxy(owner[name], traps);
  };

  const timers = Object.create(null);
  const watched = new Set();
  const heeded = new WeakSet();
  const state = { scrolls: false, awaitsFirstScroll: false, talks: false, shared: [] };
  let skew = 0; // How far the timers that were run early have moved the clock.
  let replyDue = 0;

  const schedule = (native, repeats) => (_, __, [callback, delay, ...rest]) => {
    if (typeof callback !== "function") return apply(native, window, [callback, delay]);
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

  let frameWanted = false;
  const { requestAnimationFrame } = window;
  wrap(window, "requestAnimationFrame", {
    apply(native, _, values) {
      if (!frameWanted) apply(requestAnimationFrame, window, [() => (frameWanted = false)]);
      frameWanted = true;
      return apply(native, window, values);
    },
  });

  // Sockets and workers bring content with no request to show for it.
  const expectReply = () => {
    state.talks = true;
    replyDue = now() + 1000;
  };
  for (const name of ["WebSocket", "EventSource", "Worker"]) {
    wrap(window, name, {
      construct(...call) {
        const peer = construct(...call);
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
    construct(...call) {
      state.shared.push(URL.parse(call[1][0], document.baseURI)?.href);
      expectReply();
      return construct(...call);
    },
  });

  const noting = (note) => ({
    apply(native, self, values) {
      note(values, self);
      return apply(native, self, values);
    },
  });
  wrap(Worker.prototype, "postMessage", noting(expectReply));
  wrap(IntersectionObserver.prototype, "observe", noting(([target]) => watched.add(target)));
  wrap(EventTarget.prototype, "addEventListener", noting(([type, , options], target) => {
    if (type !== "scroll" && type !== "scrollend") return;
    if (target instanceof Element) heeded.add(target);
    else state[options?.once ? "awaitsFirstScroll" : "scrolls"] = true;
  }));
  wrap(Element.prototype, "attachShadow", {
    apply: (native, host, [options]) => apply(native, host, [{ ...options, mode: "open" }]),
  });

  // Sites prefetch dozens of pages that a read will never open.
  const rel = Object.getOwnPropertyDescriptor(HTMLLinkElement.prototype, "rel");
  wrap(rel, "set", { apply: (native, link, [value]) => value === "prefetch" || apply(native, link, [value]) });
  Object.defineProperty(HTMLLinkElement.prototype, "rel", rel);

  // Each of these costs the driver an event, so a page could flood it.
  for (const name of ["alert", "confirm", "prompt", "print", "open"]) window[name] = () => null;
  for (const name in console) if (typeof console[name] === "function") console[name] = () => {};

  let errors = 0;
  for (const type of ["error", "unhandledrejection"]) {
    apply(addEventListener, window, [type, (event) => ++errors > 20 && event.preventDefault()]);
  }

  // Mermaid replaces a diagram's source with its drawing.
  new MutationObserver((records) => {
    for (const { target, removedNodes } of records) {
      if (!removedNodes.length || !/(^|[ -])mermaid( |$)/.test(target.className)) continue;
      const source = [...removedNodes].map((node) => (node.localName === "br" ? "<br>" : node.textContent)).join("");
      const drawn = [...removedNodes].some((node) => node.matches?.("svg, div"));
      if (!drawn && source.trim()) target.dataset.bfMermaid ??= source;
    }
  }).observe(document, { childList: true, subtree: true });

  const answers = {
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
      const scrolls = state.scrolls || !!(window.onscroll || document.onscroll);
      return { ...state, scrolls, next, last, ticking, wantsFrame: frameWanted, skew, expectsReply: now() < replyDue };
    },
    hurry({ id }) {
      const timer = timers[id];
      if (!timer) return;
      skew += Math.max(0, timer.due - now() - skew);
      timer.early += 1;
      if (!timer.repeats) apply(clearTimeout, window, [id]);
      timer.run();
    },
    heeded: (_, pane) => heeded.has(pane) || !!pane.onscroll,
    grew() {
      for (const id in timers) timers[id].early = 0;
    },
    watched() {
      for (const target of watched) {
        if (!target.isConnected) watched.delete(target);
        else apply(dispatchEvent, target, [new Event(`${channel}-element`, { composed: true })]);
      }
    },
    // MathJax 3 keeps a formula's source only in its own list. All are noted on the first question.
    tex(_, formula) {
      formula.dataset.tex = "";
      for (const { typesetRoot, inputJax, math } of window.MathJax?.startup?.document?.math ?? []) {
        if (typesetRoot?.dataset && inputJax?.name === "TeX") typesetRoot.dataset.tex = math;
      }
    },
    // An editor draws only the lines in view; its model has them all.
    code(_, editor) {
      const content = editor.querySelector(".cm-content");
      const models = window.monaco?.editor.getModels() ?? [];
      const model = models.find((each) => `${each.uri}` === editor.dataset.uri);
      const source = editor.CodeMirror ?? editor.env?.editor ?? model;
      const view = (content?.cmView ?? content?.cmTile?.root)?.view;
      const mode = model?.getLanguageId() ?? source?.getOption?.("mode");
      return { text: source?.getValue() ?? view?.state.doc.toString(), language: mode?.name ?? mode };
    },
  };
  const answer = (event) => {
    const { question, ...values } = parse(event.detail);
    const detail = stringify(answers[question](values, event.composedPath()[0]) ?? null);
    apply(dispatchEvent, window, [new CustomEvent(`${channel}-answer`, { detail })]);
  };
  const listen = () => apply(addEventListener, window, [channel, answer, true]);
  listen();
}
