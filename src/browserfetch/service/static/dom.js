// Whatever a site sent enters the document through these, as a text node and never as markup.

/** @type {(id: string) => HTMLElement & Partial<HTMLInputElement & HTMLDialogElement>} */
export const byId = (id) => /** @type {any} */ (document.getElementById(id));

export function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

export function button(label, onclick, className = "") {
  return Object.assign(element("button", className, label), { type: "button", onclick });
}

/** One at a time, since a long page has more headings than a call takes arguments. */
export function fill(id, children) {
  byId(id).replaceChildren();
  for (const child of children) byId(id).append(child);
}

/** A page chooses its title, so only letters and digits of it reach a file's name. */
export function fileStem(title) {
  const words = title.toLowerCase().match(/[\p{L}\p{M}\p{N}]+/gu) ?? ["page"];
  return Array.from(words.join("-")).slice(0, 50).join("");
}

export function save(name, content) {
  // A neutral type, so that the browser never draws a site's HTML under our origin.
  const href = URL.createObjectURL(new Blob([content], { type: "application/octet-stream" }));
  Object.assign(element("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
