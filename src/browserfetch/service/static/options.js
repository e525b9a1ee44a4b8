// "More options": a field for every option in the API's description, under the API's own name.
// So whichever option a message advises, the page has it.

import * as credentials from "./credentials.js";
import { byId, element } from "./dom.js";
import { call, Failure } from "./service.js";

const ELSEWHERE_ON_THE_FORM = ["url", "prompt", "query", "fresh", "full_page"];
const EXAMPLES = {
  actions: '[{"type": "click", "text": "More"}]',
  headers: "Name: value",
  cookies: "name=value; other=value",
  extract: '{"rows": "li", "fields": {"name": "a"}}',
  limits: '{"max_side": 1024}',
  output_schema: '{"type": "object"}',
  viewport: "1280x896",
};

const groups = { fetch: [], screenshot: [], search: [] };
let screenshotTakes = {};
let loading;

/** Builds the fields once. After a failure, the next call tries again. */
export function load() {
  loading ??= call("openapi.json").then(build, (error) => {
    loading = null;
    throw error;
  });
  return loading;
}

function build({ components: { schemas } }) {
  const { FetchRequest, ScreenshotRequest, SearchRequest } = schemas;
  // A screenshot's `version` is that of its tiles, and not that of the text.
  screenshotTakes = { ...ScreenshotRequest.properties, version: null };
  add("fetch", FetchRequest.properties);
  add("screenshot", ScreenshotRequest.properties, Object.keys(FetchRequest.properties));
  add("search", SearchRequest.properties);
}

function add(group, properties, shared = []) {
  const isSwitch = ([, schema]) => Number(schema.type === "boolean");
  for (const [name, schema] of Object.entries(properties).sort(
    (a, b) => isSwitch(a) - isSwitch(b),
  )) {
    if ([...ELSEWHERE_ON_THE_FORM, ...shared].includes(name)) continue;
    const type = (schema.anyOf?.[0] ?? schema).type ?? "object";
    const input = inputFor(name, type, schema);
    const help = element("small", "", schema.description ?? "");
    help.id = `${group}-${name}-help`;
    input.setAttribute("aria-describedby", help.id);
    const label = element("label", type === "boolean" ? "check" : "", name, input);
    byId(`${group}-options`).append(element("div", "field", label, help));
    const field = { name, type, input, usual: schema.default };
    groups[group].push(field);
    restore(field);
    if (isPrivate(field)) credentials.watch(name, input);
  }
}

const isPrivate = ({ name }) => credentials.PRIVATE.includes(name);

function inputFor(name, type, schema) {
  if (schema.enum) return element("select", "", ...schema.enum.map((each) => new Option(each)));
  return Object.assign(element("input"), {
    type: type === "boolean" ? "checkbox" : "text",
    inputMode: ["integer", "number"].includes(type) ? "decimal" : "text",
    placeholder: EXAMPLES[name] ?? (typeof schema.default === "number" ? schema.default : ""),
    spellcheck: false,
    autocapitalize: "off",
    autocomplete: "off",
  });
}

function restore({ type, input, usual }) {
  if (type === "boolean") input.checked = usual;
  else input.value = input.options ? usual : "";
}

function isSet({ type, input, usual }) {
  if (type === "boolean") return input.checked !== usual;
  return !["", String(usual ?? "")].includes(input.value.trim());
}

/** What is typed, as JSON. What fits no type is sent as it is, and the service names the fault. */
function typedIn({ name, type, input }, text = input.value.trim()) {
  if (type === "boolean") return input.checked;
  if (type === "string") return text;
  if (type === "integer" || type === "number") return Number.isFinite(+text) ? +text : text;
  if (/^[[{]/.test(text)) {
    try {
      return type === "array" ? [JSON.parse(text)].flat() : JSON.parse(text);
    } catch (error) {
      throw new Failure({ code: "INVALID_OPTION", message: `${name}: ${error.message}` });
    }
  }
  if (name === "headers") return pairs([text], ":") ?? text;
  if (name === "cookies") return pairs(text.split(";"), "=") ?? text;
  return text;
}

function pairs(items, separator) {
  const split = items.filter((each) => each.trim()).map((each) => each.split(separator));
  if (split.some((parts) => parts.length < 2)) return null;
  return Object.fromEntries(
    split.map(([key, ...rest]) => [key.trim(), rest.join(separator).trim()]),
  );
}

/** The options of one group that differ from their defaults, without the private ones. */
export function read(group) {
  const set = groups[group].filter((field) => isSet(field) && !isPrivate(field));
  return Object.fromEntries(set.map((field) => [field.name, typedIn(field)]));
}

/** `request`, with the private options that were typed for the origin of its URL. */
export function withCredentials(group, request) {
  const own = groups[group].filter(isPrivate).flatMap((field) => {
    const text = credentials.typedFor(request.url, field.name).trim();
    return text ? [[field.name, typedIn(field, text)]] : [];
  });
  return { ...request, ...Object.fromEntries(own) };
}

/** The inputs whose text may be kept in the browser's history, by a name that lasts. */
export const keepable = (names = Object.keys(groups)) =>
  names.flatMap((group) =>
    groups[group].filter((it) => !isPrivate(it)).map((it) => [`${group} ${it.name}`, it.input]),
  );

/** The screenshot of `url` by the options as they are now. */
export function screenshotOf(url) {
  const request = withCredentials("fetch", { url, ...read("fetch") });
  if (byId("fresh").checked) request.fresh = true;
  const shared = Object.entries(request).filter(([name]) => screenshotTakes[name]);
  return { ...Object.fromEntries(shared), full_page: !request.selector, ...read("screenshot") };
}

/** The fields that apply now: those of a page, or those of a site. */
export const offered = () =>
  byId("whole-site").checked ? groups.search : [...groups.fetch, ...groups.screenshot];

/** An option that is folded away still applies, so the summary names it. */
export function showChosen() {
  const chosen = offered().filter(isSet);
  byId("chosen").textContent = chosen.map((field) => field.name).join(", ");
}

export function reset() {
  offered().forEach(restore);
  for (const { name } of offered().filter(isPrivate)) credentials.set(name, "");
  showChosen();
}

/** Options that were set for some other page would hide the passage of a source. */
export function resetPage() {
  [...groups.fetch, ...groups.screenshot].filter((field) => !isPrivate(field)).forEach(restore);
}

/** `advised` goes into an empty field. Nothing is sent until the user has seen it. */
export function reveal({ input }, advised) {
  if (advised) input.value ||= advised;
  input.dispatchEvent(new Event("input", { bubbles: true }));
  byId("more-options").open = true;
  input.focus();
}
