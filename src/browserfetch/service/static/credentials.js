// Headers, cookies and actions may hold secrets, so each belongs to the origin that was in the
// URL field when it was typed. A call gets those of its own URL, whichever mode it is made in.

import { button, byId, fill } from "./dom.js";

export const PRIVATE = ["headers", "cookies", "actions"];
const LOCAL_HOST =
  /^[^.[]+$|\.localhost$|^(10|127|192\.168|172\.(1[6-9]|2\d|3[01]))\.[\d.]+$|^\[(::1]|f[cd])/;

/** @type {Map<string, Record<string, string>>} The text of the fields, by origin. */
const typed = new Map();
const fields = [];
/** The origin that the fields show. What is typed before any URL goes to the first one. */
let owner = "";

/** As the service reads an address: with no scheme, a local host gets http and any other https. */
export function originOf(address) {
  const text = address.trim().replace(/^[<"'`(]+|[>"'`)]+$/g, "");
  const parsed = (url) => (URL.canParse(url) ? new URL(url) : null);
  if (/^[a-z][\w+.-]*:\//i.test(text)) return parsed(text)?.origin ?? text;
  const plain = parsed(`http://${text}`);
  if (!plain) return text;
  const isLocal = LOCAL_HOST.test(plain.hostname) && !["443", "8443"].includes(plain.port);
  const isPlain = isLocal || /^[^/?#]*:80(?![^/?#])/.test(text);
  return isPlain ? plain.origin : parsed(`https://${text}`).origin;
}

export const typedFor = (url, name) => typed.get(originOf(url))?.[name] ?? "";

/** A page and a site each have a field of this name, and both show the same text. */
export function watch(name, input) {
  fields.push({ name, input });
  input.addEventListener("input", () => set(name, input.value));
}

export function set(name, text) {
  typed.set(owner, { ...typed.get(owner), [name]: text });
  byId("withheld").hidden = true;
  show();
}

function show() {
  for (const { name, input } of fields) {
    const text = typed.get(owner)?.[name] ?? "";
    if (input.value !== text) input.value = text;
  }
}

const namesFor = (origin) => PRIVATE.filter((name) => typed.get(origin)?.[name]?.trim());

/** Makes the fields show what was typed for the URL field's origin, and says what was put away. */
export function follow() {
  const [before, origin] = [owner, originOf(byId("url").value)];
  if (!origin || origin === before) return;
  owner = origin;
  if (!before) typed.set(origin, { ...typed.get("") });
  show();
  const names = namesFor(origin).length ? [] : namesFor(before);
  const adopt = () => {
    for (const name of names) set(name, typed.get(before)[name]);
    byId("more-options").dispatchEvent(new Event("input"));
    byId("go").focus();
  };
  byId("withheld").hidden = !names.length;
  const told = `Not sent to ${origin}: the ${names.join(" and ")} typed for ${before}. `;
  fill("withheld", names.length ? [told, button("Use them here too", adopt)] : []);
}
