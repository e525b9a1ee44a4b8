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
  excusing(() => []),
);

/** An image that is fetched ahead counts as loaded, unless the page has a plan for its failure. */
function excuseImage({ target: image }) {
  if (hasPictures || image.onerror || hasListener(image, "error") || ++excused > MAX_EXCUSED)
    return;
  apply(dispatchEvent, image, [new Event("load")]);
}
wrap(window, "Image", {
  construct(native, values, subclass) {
    const image = construct(native, values, subclass);
    apply(addEventListener, image, ["error", excuseImage]);
    return image;
  },
});

// It would never settle. As an error it lets the page go on, or else is reported.
if (window.ServiceWorkerContainer) {
  Object.defineProperty(ServiceWorkerContainer.prototype, "ready", {
    get: () => Promise.reject(new Error("It waits for a service worker, and none is run.")),
  });
}
