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

function enlarge(figure) {
  const it = shown.get(figure);
  const all = [...figure.parentElement.querySelectorAll("figure")];
  for (const [id, step] of Object.entries({ previous: -1, next: 1 })) {
    const other = all[all.indexOf(figure) + step];
    byId(id).hidden = all.length === 1;
    byId(id).ariaDisabled = String(!other); // A disabled button would drop the focus.
    byId(id).onclick = () => other && enlarge(other);
  }
  byId("viewer-title").textContent = caption(it);
  byId("viewer-save").onclick = () => savePicture(it);
  byId("enlarged").replaceChildren(img(it));
  byId("viewer").showModal();
  byId("enlarged").scrollTo(0, 0);
}

byId("close").onclick = () => byId("viewer").close();
byId("viewer").onclick = ({ target }) => target === byId("viewer") && byId("viewer").close();
