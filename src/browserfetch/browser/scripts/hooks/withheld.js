// A read loads no images or fonts, and no tab loads media or runs a service worker. A page must not
// wait on them. Tiny files in their place would cost every page time, and a video would play to its end.

/** A page that fetches each picture once the last has come would never stop. */
const MAX_EXCUSED = 200;

let excused = 0;
let isExcusing = false;
let hasPictures = false;
answers.hasPictures = () => {
  hasPictures = true;
};

const excusing = (standIn) => ({
  apply: (native, self, values) =>
    apply(native, self, values).catch((error) => {
      if (hasPictures || !/^(Network|Encoding)Error$/.test(error?.name)) throw error;
      return standIn(self);
    }),
});
wrap(
  HTMLImageElement.prototype,
  "decode",
  excusing(() => undefined),
);
wrap(
  FontFace.prototype,
  "load",
  excusing((face) => face),
);
wrap(
  Object.getPrototypeOf(document.fonts),
  "load",
  excusing((faces) => [...faces]),
);

const PLAYABLE = ["loadedmetadata", "loadeddata", "canplay", "canplaythrough"];
const awaitedFiles = new Set();
/** A real file would have come later, when a player had begun to listen. */
const failedEarly = new WeakSet();
let filesDue = 0;

/** The events by which the element would say that its file has come. None if it does get its file. */
function successOf(element) {
  if (element instanceof HTMLMediaElement) return PLAYABLE;
  return element instanceof HTMLImageElement && !hasPictures ? ["load"] : [];
}
const isWithheld = (element) => successOf(element).length > 0 && /^http/.test(element.currentSrc);

/** An element whose success the page listens for gets those events in place of its error. */
function excuse(error) {
  const { target } = error;
  const isLastSource = target.localName === "source" && !target.matches(":has(~ source)");
  const element = isLastSource ? target.parentElement : target;
  if (!isWithheld(element)) return;
  const isHeard = (type) => element[`on${type}`];
  if (!awaitedFiles.has(element) && !successOf(element).some(isHeard))
    return void (element instanceof HTMLMediaElement && failedEarly.add(element));
  if (++excused > MAX_EXCUSED) return;
  error.stopImmediatePropagation();
  announce(element);
}

function announce(element) {
  isExcusing = true;
  for (const type of successOf(element)) {
    // A promise gets the event only after its dispatch, when Chromium has cleared its target.
    const event = Object.defineProperty(new Event(type), "target", { value: element });
    apply(dispatchEvent, element, [event]);
  }
  isExcusing = false;
}
apply(addEventListener, window, ["error", excuse, true]);

/** The window hears nothing from an element that is outside the document or in a shadow tree. */
function awaitFile(element, type) {
  if (!successOf(element).includes(type) || excused > MAX_EXCUSED) return;
  awaitedFiles.add(element);
  filesDue = now() + 1000;
  apply(addEventListener, element, ["error", excuse, true]);
  if (failedEarly.delete(element)) window.setTimeout(() => announce(element));
}
onListening(awaitFile);
for (const type of ["load", ...PLAYABLE]) {
  const traps = noting(([listener], element) => listener && awaitFile(element, type));
  wrapSetter(HTMLElement.prototype, `on${type}`, traps);
}

/** readiness.py does not await these requests, so the page says whether one is still unanswered. */
function awaitsFile() {
  const isLoading = (each) =>
    each.networkState === 2 || (each.complete === false && each.loading !== "lazy");
  return now() < filesDue && [...awaitedFiles].some(isLoading);
}

// A script may ask the element instead, or calculate with what it says.
const reading = (standIn) => ({
  apply(native, element) {
    const hasFailed = element.complete || element.networkState === 3;
    return apply(native, element, []) || (hasFailed && isWithheld(element) ? standIn : 0);
  },
});
wrapGetter(HTMLImageElement.prototype, "naturalWidth", reading(1));
wrapGetter(HTMLImageElement.prototype, "naturalHeight", reading(1));
wrapGetter(HTMLMediaElement.prototype, "readyState", reading(HTMLMediaElement.HAVE_ENOUGH_DATA));
wrapGetter(HTMLMediaElement.prototype, "duration", reading(0));

wrap(CanvasRenderingContext2D.prototype, "drawImage", {
  apply(native, context, values) {
    if (!isWithheld(values[0])) apply(native, context, values);
  },
});

// It would never settle. As an error it lets the page go on, or else is reported.
const noWorker = new Error("It waits for a service worker, and none is run.");
if (window.ServiceWorkerContainer) {
  Object.defineProperty(ServiceWorkerContainer.prototype, "ready", {
    get: () => Promise.reject(noWorker),
  });
}
