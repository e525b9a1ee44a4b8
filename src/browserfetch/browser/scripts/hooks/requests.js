// What the page makes of its requests that go wrong. The network alone cannot tell a beacon that
// nobody waits for from the article's data, nor see that a body did not parse. failures.py judges.

const MAX_MISHAPS = 100;
const WEB_PAGE = /^\s*<(!doctype html|html)\b/i;
const DATA_FILE = /\.(json|md|txt|ya?ml|csv)$/;
const LANDMARKS = "nav, header, footer, aside, [role=navigation], [role=banner]";

const mishaps = new Set();
const unanswered = new Set();
const scriptsRun = new Set();
const callOf = new WeakMap();
let lastBody = null;

/**
 * The record of one request. `awaited` says that code runs when it succeeds, and `examined` that
 * the page looked at an answer with an error status.
 */
function callTo(address, method = "GET", kind = "fetch") {
  const url = URL.parse(address, document.baseURI)?.href.split("#")[0] ?? "";
  return { url, kind, method: `${method}`.toUpperCase(), began: now(), awaited: false };
}

function textLengths() {
  const textOf = (element) => element?.innerText ?? "";
  const landmarks = [...document.querySelectorAll(LANDMARKS)]
    .filter((each) => !each.parentElement?.closest(LANDMARKS))
    .map(textOf)
    .join("");
  return { landmarks, main: Math.max(0, textOf(document.body).length - landmarks.length) };
}

/** Notes the fault, and the page's text just before and just after it hears of it. */
function mishap(call, fault) {
  if (call.fault || mishaps.size >= MAX_MISHAPS) return;
  Object.assign(call, { fault, lasted: now() - call.began, before: textLengths() });
  mishaps.add(call);
  apply(setTimeout, window, [() => (call.after ??= textLengths()), 20]);
}

/** `await` and `then` both read a promise's constructor, and `catch` calls `then`. */
function notingAwait(promise, call) {
  const { constructor: kind, then } = promise;
  let chaining = false;
  return Object.defineProperties(promise, {
    constructor: {
      configurable: true,
      get() {
        call.awaited ||= !chaining;
        return kind;
      },
    },
    // biome-ignore lint/suspicious/noThenProperty: it is a promise.
    then: {
      configurable: true,
      writable: true,
      value(fulfilled, rejected) {
        call.awaited ||= typeof fulfilled === "function";
        chaining = true;
        const next = apply(then, promise, [fulfilled, rejected]);
        chaining = false;
        return call.awaited ? next : notingAwait(next, call);
      },
    },
  });
}

function noteExamination(answer, call, parts) {
  const get = (prototype, key, self) => {
    call.examined ||= parts.test(String(key));
    return Reflect.get(prototype, key, self);
  };
  call.examined = false;
  Object.setPrototypeOf(answer, new Proxy(Object.getPrototypeOf(answer), { get }));
}

function noteBody(call, text, type) {
  const isPage = WEB_PAGE.test(text);
  if (isPage && DATA_FILE.test(call.url.split("?")[0])) mishap(call, "a web page");
  // Some libraries try every text as JSON, so text that says it is something else may fail that.
  else if (text && (isPage || !/^text\/|xml|yaml/.test(type ?? ""))) lastBody = { call, text };
}

wrap(JSON, "parse", {
  apply(native, self, values) {
    try {
      return apply(native, self, values);
    } catch (error) {
      if (lastBody && values[0] === lastBody.text) mishap(lastBody.call, "unreadable");
      throw error;
    }
  },
});

wrap(window, "fetch", {
  apply(native, self, values) {
    const [target, options] = values;
    const given = (name) => options?.[name] ?? target?.[name];
    const call = callTo(target?.url ?? target, given("method"));
    // The answer to these cannot be read, or is meant to arrive after the page has gone.
    call.beacon = given("mode") === "no-cors" || !!given("keepalive");
    if (isHeldBack(call)) return notingAwait(new Promise(() => {}), call);
    const aborted = () => call.response?.bodyUsed !== false && mishap(call, "aborted");
    given("signal")?.addEventListener?.("abort", aborted);
    unanswered.add(call);
    const send = () => apply(native, self, values);
    const sent = mayBePrefetch(call)
      ? new Promise((resolve) => defer(call, () => resolve(send())))
      : send();
    const answered = (response) => {
      unanswered.delete(call);
      callOf.set(response, call);
      call.response = response;
      if (response.status < 400) return response;
      mishap(call, "status");
      noteExamination(response, call, /^(?!then$)/);
      return response;
    };
    const failed = (error) => {
      unanswered.delete(call);
      mishap(call, "network");
      throw error;
    };
    return notingAwait(sent.then(answered, failed), call);
  },
});

for (const name of ["text", "json"]) {
  wrap(Response.prototype, name, {
    async apply(native, response) {
      const call = callOf.get(response);
      try {
        const body = await apply(native, response, []);
        if (call && name === "text") noteBody(call, body, response.headers.get("content-type"));
        return body;
      } catch (error) {
        const hasBody = response.status === 200 && call?.method !== "HEAD";
        if (call && hasBody && error.name === "SyntaxError") mishap(call, "unreadable");
        throw error;
      }
    },
  });
}

function noteProgress({ type, target: request }) {
  const call = callOf.get(request);
  if (type !== "readystatechange") return mishap(call, type === "error" ? "network" : "aborted");
  if (request.readyState !== request.DONE) return;
  unanswered.delete(call);
  const { status, responseType } = request;
  if (status >= 400) {
    mishap(call, "status");
    noteExamination(request, call, /^(status|response|get\w*ResponseHeader)/);
  } else if (status === 200 && call.method !== "HEAD") {
    if (responseType === "json" && request.response === null) mishap(call, "unreadable");
    if (responseType === "" || responseType === "text")
      noteBody(call, request.response, request.getResponseHeader("content-type"));
  }
}

// Listening from the start puts us before the page's own listeners.
wrap(window, "XMLHttpRequest", {
  construct(native, values, subclass) {
    const request = construct(native, values, subclass);
    for (const type of ["readystatechange", "error", "abort", "timeout"])
      apply(addEventListener, request, [
        type,
        (event) => callOf.has(request) && noteProgress(event),
      ]);
    return request;
  },
});
wrap(
  XMLHttpRequest.prototype,
  "open",
  noting(([method, address, inBackground = true], request) =>
    callOf.set(request, { ...callTo(address, method, "xhr"), blocks: !inBackground }),
  ),
);
wrap(XMLHttpRequest.prototype, "send", {
  apply(native, request, values) {
    const call = callOf.get(request);
    const send = () => apply(native, request, values);
    if (!call) return send();
    const { onload, onloadend, onreadystatechange } = request;
    call.awaited = !!(call.blocks || onload || onloadend || onreadystatechange);
    Object.assign(call, { request, beacon: isForReloading("xhr", [call.url]) });
    if (isHeldBack(call)) return;
    unanswered.add(call);
    if (call.blocks || !mayBePrefetch(call)) return send();
    defer(call, () => callOf.get(request) === call && request.readyState === 1 && send());
  },
});

// A script that is cut, or is no script, does not parse. Such an error has no stack frames.
for (const type of ["error", "unhandledrejection"]) {
  const noteSyntax = ({ error, reason, filename }) => {
    const { name, stack } = error ?? reason ?? {};
    if (name !== "SyntaxError" || typeof stack !== "string" || /\n\s+at /.test(stack)) return;
    const call = callTo(filename ?? "", "GET", "script");
    const inline = filename && call.url === document.URL.split("#")[0];
    if (!inline) mishap({ ...call, awaited: true }, "unreadable");
  };
  apply(addEventListener, window, [type, noteSyntax]);
}
const noteScript = ({ type, target: script }) => {
  if (script.localName !== "script") return;
  const call = callTo(script.src, "GET", "script");
  // `<script async src>` with no listener: the page goes on the same way whether or not it comes.
  const awaited = !script.async || !!script.onload || hasListener(script, "load");
  if (type === "load") scriptsRun.add(call.url);
  else mishap({ ...call, awaited }, "network");
};
for (const type of ["load", "error"]) apply(addEventListener, document, [type, noteScript, true]);

function isWanted({ awaited, beacon, examined, request }) {
  const heard =
    request && ["load", "loadend", "readystatechange"].some((type) => hasListener(request, type));
  return !beacon && (examined ?? !!(awaited || heard));
}

/** Requests that are under way only to tell the site something. */
const beacons = () =>
  [...unanswered]
    .filter((call) => call.beacon || (call.method !== "GET" && !isWanted(call)))
    .map((call) => call.url);

Object.assign(answers, {
  forgetMishaps: () => mishaps.clear(),
  mishaps() {
    const present = mishaps.size ? textLengths() : null;
    const account = (call) => {
      const { url, kind, method, fault, before, after = present } = call;
      const wentOn = present.main > 2 * before.main;
      return {
        url,
        kind,
        method,
        fault,
        wanted: isWanted(call),
        brief: call.lasted < 250,
        fed: call.fed,
        wentOn,
        changedContent: !wentOn && Math.abs(after.main - before.main) > 4,
        changedLandmarks: after.landmarks !== before.landmarks,
      };
    };
    return { mishaps: [...mishaps].map(account), scriptsRun: [...scriptsRun] };
  },
});
