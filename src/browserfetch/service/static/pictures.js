// Tiles, images and figures: each can be seen at full size, and saved.

import { button, byId, element, save } from "./dom.js";

/** What each drawn figure shows. */
const shown = new WeakMap();

const img = ({ image, name }) =>
  Object.assign(element("img"), {
    src: `data:${image.media_type};base64,${image.data}`,
    alt: name,
    width: image.width,
    height: image.height,
  });

const caption = ({ image, name }) => `${name} · ${image.width} × ${image.height}`;

function savePicture({ image, stem }) {
  const bytes = Uint8Array.from(atob(image.data), (each) => each.charCodeAt(0));
  save(`${stem}.${image.media_type.split("/")[1]}`, bytes);
}

export function picture(image, name, stem) {
  const it = { image, name, stem };
  const zoom = button(img(it), () => enlarge(figure), "zoom");
  const keep = button("Save", () => savePicture(it));
  zoom.ariaLabel = `Enlarge ${name}`;
  keep.ariaLabel = `Save ${name}`;
  const label = element("span", "", caption(it));
  const figure = element("figure", "", zoom, element("figcaption", "", label, keep));
  shown.set(figure, it);
  return figure;
}

/** For a panel that has further pictures to load: the function that loads them. */
export const loaders = new WeakMap();

const figuresBeside = (figure) => [...figure.parentElement.querySelectorAll("figure")];

function enlarge(figure) {
  const it = shown.get(figure);
  const [all, load] = [figuresBeside(figure), loaders.get(figure.parentElement)];
  const at = all.indexOf(figure);
  const open = (other) => other && (() => enlarge(other));
  async function loadNext() {
    const waiting = element("span", "", "Taking the next tiles…");
    byId("viewer-title").replaceChildren(waiting);
    await load();
    if (!waiting.isConnected || !figure.isConnected || !byId("viewer").open) return;
    const next = figuresBeside(figure)[at + 1];
    // If the tiles did not come, the panel behind the viewer says why.
    if (next) enlarge(next);
    else byId("viewer").close();
  }
  const moves = { previous: open(all[at - 1]), next: open(all[at + 1]) ?? (load && loadNext) };
  for (const [id, move] of Object.entries(moves)) {
    byId(id).hidden = !(moves.previous || moves.next);
    byId(id).ariaDisabled = String(!move); // A disabled button would drop the focus.
    byId(id).onclick = move ?? null;
  }
  byId("viewer-title").textContent = caption(it);
  byId("viewer-save").onclick = () => savePicture(it);
  byId("enlarged").replaceChildren(img(it));
  byId("viewer").showModal();
  byId("enlarged").scrollTo(0, 0);
}

byId("close").onclick = () => byId("viewer").close();
byId("viewer").onclick = ({ target }) => target === byId("viewer") && byId("viewer").close();
