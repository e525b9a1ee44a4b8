// WebSockets and event streams: which are open, what they last brought, and which broke.

const MAX_SAMPLES = 20;
const MAX_SAMPLED_LENGTH = 5000;

const openStreams = new Map();

/** The longest run of plain words in a message, by which its text can be found in the page. */
function sampleOf(message) {
  const runs = message.slice(0, MAX_SAMPLED_LENGTH).replace(/"\w+":|\\\w|<[^<>]*>/g, "|");
  const longest = (best, run) => (run.trim().length > best.length ? run.trim() : best);
  return (runs.match(/\p{L}[\p{L}\p{N} ]*/gu) ?? []).reduce(longest, "").slice(0, 60);
}

function noteMessage(call, { data }) {
  // A binary message cannot be searched for, and so it matches any page.
  const sample = typeof data === "string" ? sampleOf(data) : "";
  call.heard = true;
  const telling = typeof data !== "string" || sample.length > 2;
  if (telling && call.samples.push(sample) > MAX_SAMPLES) call.samples.shift();
}

function watchStream(stream, kind) {
  const call = { ...callTo(stream.url, "GET", kind), awaited: true, fed: false, samples: [] };
  const on = (type, listener) => apply(addEventListener, stream, [type, listener]);
  callOf.set(stream, call);
  openStreams.set(stream, call);
  on("message", (event) => noteMessage(call, event));
  on("close", ({ wasClean, code }) => {
    const orderly = wasClean && [1000, 1005].includes(code);
    if (openStreams.delete(stream) && !orderly) mishap(call, "broken");
  });
  if (kind !== "eventsource") return;
  on("error", () => {
    // An event stream has no end of its own. Its page closes it when it has had all.
    const refused = stream.readyState === stream.CLOSED;
    const judge = () => {
      const left = openStreams.delete(stream);
      if (refused || (left && (call.fed || call.samples.some(isInPage)))) mishap(call, "broken");
    };
    if (refused) judge();
    else apply(setTimeout, window, [judge]);
  });
}

const isInPage = (sample) => !!document.body?.textContent.includes(sample);

for (const name of ["WebSocket", "EventSource"]) {
  wrap(
    window[name].prototype,
    "close",
    noting((_, stream) => openStreams.delete(stream)),
  );
  wrap(window, name, {
    construct(native, values, subclass) {
      const stream = construct(native, values, subclass);
      if (!isForReloading(name, values)) watchStream(stream, name.toLowerCase());
      return stream;
    },
  });
}

// An event stream may give its events names of its own.
onListening((stream, type) => {
  const call = openStreams.get(stream);
  if (call?.kind === "eventsource" && !/^(open|message|error)$/.test(type))
    apply(addEventListener, stream, [type, (event) => noteMessage(call, event)]);
});

wrap(WebSocket.prototype, "send", {
  apply(native, socket, values) {
    if (isHeldBack({ method: "SEND" })) return;
    if (openStreams.has(socket)) expectReply();
    apply(native, socket, values);
  },
});

Object.assign(answers, {
  /** `grew` says that the page's text has grown since the last question. */
  streams({ grew }) {
    const found = { open: openStreams.size, fed: false, silent: false, prose: false };
    for (const call of openStreams.values()) {
      const fed = grew && call.samples.some(isInPage);
      const latest = call.samples.at(-1);
      found.prose ||= latest !== call.latest && /\S+ \S+ \S/.test(latest ?? "");
      found.silent ||= !call.heard;
      found.fed ||= fed;
      Object.assign(call, { latest, fed: call.fed || fed }, fed && { samples: [] });
    }
    return found;
  },
});
