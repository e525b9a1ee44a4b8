// Writes a warning or an error, with a way to act on each option or setting that it names.

import { button, element } from "./dom.js";
import * as options from "./options.js";

// The others, such as `model` and `proxy`, are ordinary words too.
const SETTINGS = document.body.dataset.settings.split(" ").filter((name) => name.includes("_"));

export function describe({ code, message, body = "" }) {
  const parts = [element("strong", "code", code), " ", ...withAdvice(message)];
  if (body)
    parts.push(element("span", "advice", "The site said:"), element("blockquote", "", body));
  return parts;
}

export function withAdvice(message) {
  const words = new Set(message.replace(/\w+:\/\/\S+/g, "").match(/[a-z]+(?:[_-][a-z]+)*/g));
  if (words.has("action")) words.add("actions");
  const isNamed = (name) => words.has(name) || words.has(name.replaceAll("_", "-"));
  const fields = options.offered().filter((field) => isNamed(field.name));
  const spelt = { actions: message.match(/the action (\{.*\})/)?.[1] };
  const set = (field) =>
    button(`Set ${field.name}`, () => options.reveal(field, spelt[field.name]));
  return [
    message,
    ...fields.flatMap((field) => [" ", set(field)]),
    ...SETTINGS.filter(isNamed).map((name) => whereToSet(name, message)),
  ];
}

function whereToSet(name, message) {
  const value = message.match(new RegExp(`add ([\\w.:/-]+) to ${name}`))?.[1] ?? "…";
  const command = `BROWSERFETCH_${name.toUpperCase()}=${value} browserfetch serve`;
  const why = `${name} is a setting of the service, given when it starts: `;
  return element("span", "advice", why, element("code", "", command));
}
