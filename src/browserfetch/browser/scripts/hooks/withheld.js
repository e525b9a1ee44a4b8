// A read loads no images or fonts, and no tab runs a service worker. A page must not wait on them.

/** A page that fetches each picture once the last has come would never stop. */
const MAX_EXCUSED = 200;

let excused = 0;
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
  apply(dispatchEvent, image, [new Event("load")]);
}
function watchImage(target, type) {
  if (type === "load" && target instanceof HTMLImageElement)
    apply(addEventListener, target, ["error", excuseImage]);
}
onListening(watchImage);
const loadHandler = Object.getOwnPropertyDescriptor(HTMLElement.prototype, "onload");
wrap(
  loadHandler,
  "set",
  noting((_, element) => watchImage(element, "load")),
);
Object.defineProperty(HTMLElement.prototype, "onload", loadHandler);

// It would never settle. As an error it lets the page go on, or else is reported.
if (window.ServiceWorkerContainer) {
  Object.defineProperty(ServiceWorkerContainer.prototype, "ready", {
    get: () => Promise.reject(new Error("It waits for a service worker, and none is run.")),
  });
}
