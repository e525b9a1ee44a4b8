// A read loads no images or fonts, and no tab runs a service worker. A page must not wait on them.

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

/** An image that a script waits for counts as loaded, unless the page has a plan for its failure. */
function excuseImage({ target: image }) {
  if (hasPictures || image.onerror || hasListener(image, "error") || ++excused > MAX_EXCUSED)
    return;
  // A promise gets the event only after its dispatch, when Chromium has cleared its target.
  const event = Object.defineProperty(new Event("load"), "target", { value: image });
  isExcusing = true;
  apply(dispatchEvent, image, [event]);
  isExcusing = false;
}
function watchImage(target, type) {
  if (type === "load" && target instanceof HTMLImageElement)
    apply(addEventListener, target, ["error", excuseImage]);
}
onListening(watchImage);
// A handler in the markup is set by no call.
const watchInline = ({ target }) => target.onload && watchImage(target, "load");
apply(addEventListener, window, ["error", watchInline, true]);
wrapSetter(
  HTMLElement.prototype,
  "onload",
  noting((_, element) => watchImage(element, "load")),
);

wrap(CanvasRenderingContext2D.prototype, "drawImage", {
  apply(native, context, values) {
    const isMissing = values[0] instanceof HTMLImageElement && !values[0].naturalWidth;
    if (hasPictures || !isMissing) apply(native, context, values);
  },
});

// It would never settle. As an error it lets the page go on, or else is reported.
const noWorker = new Error("It waits for a service worker, and none is run.");
if (window.ServiceWorkerContainer) {
  Object.defineProperty(ServiceWorkerContainer.prototype, "ready", {
    get: () => Promise.reject(noWorker),
  });
}
