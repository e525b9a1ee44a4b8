// The line above a result, and the lists beside it.

import { withAdvice } from "./advice.js";
import { byId, element, fill } from "./dom.js";

const count = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
const duration = (seconds) =>
  seconds < 1 ? `${Math.round(seconds * 1000)} ms` : `${seconds.toFixed(2)} s`;
const chip = (text, className = "") => element("span", `chip ${className}`, text);
const folded = (summary, ...inside) =>
  element("li", "", element("details", "", element("summary", "", summary), ...inside));

/** As the service counts: by code point. */
export const lengthOf = (text) => text.replace(/[\ud800-\udbff]/g, "").length;

function showStatus(title, parts) {
  fill("status", [element("strong", "", title), ...parts.flatMap((each) => [" ", each])]);
}

/** `refetch` is the button that goes with a cached result. */
export function showPageFacts(page, refetch) {
  const parts = [
    chip(`${page.status} ${page.status_text}`.trim()),
    chip(page.via === "browser" ? "rendered in the browser" : "plain HTTP"),
    chip(sizeOf(page)),
  ];
  if (page.next_index !== null) parts.push(chip(`goes on at start_index ${page.next_index}`));
  if (page.age) parts.push(chip(`from the cache, ${ageOf(page)} old`, "old"), refetch);
  else parts.push(chip(duration(page.timings.total)));
  if (page.url !== page.requested_url) parts.push(element("span", "place", `Led to ${page.url}`));
  showStatus(page.title || page.url, parts);
  showRequests([page]);
  fill("omitted", page.omitted.map(omission));
  fill("controls", (page.controls ?? []).map(control));
  // The time of a look into the cache says nothing about the page.
  fill("timings", page.age ? [] : timings(page.timings));
}

/** `further` is the button that goes with a search of part of the site. */
export function showSiteFacts(found, url, seconds, further) {
  const pages = count(found.pages_read, "page");
  showStatus(url, [
    found.complete ? chip(`whole site, ${pages}`) : chip(`part of the site, ${pages}`, "old"),
    ...(found.complete ? [] : [further]),
    chip(count(found.passages.length, "passage")),
    chip(duration(seconds)),
  ]);
}

const ageOf = ({ age }) => (age < 90 ? `${Math.ceil(age)} s` : `${Math.round(age / 60)} min`);

function sizeOf({ content, images, total_length: total }) {
  if (!content && images.length) return images[0].media_type;
  const shown = lengthOf(content);
  if (shown === total) return count(total, "character");
  return `${count(shown, "character")} shown; the page has ${total.toLocaleString("en")}`;
}

/** What the page asked for in vain, over the fetch and each screenshot. */
export function showRequests(results) {
  const distinct = (name) => [
    ...new Map(results.flatMap((it) => it[name]).map((it) => [JSON.stringify(it), it])).values(),
  ];
  const refusal = ({ url, reason }) => folded(url, ...withAdvice(reason));
  fill("blocked", distinct("blocked").map(refusal));
  fill("diagnostics", distinct("diagnostics").map(diagnostic));
}

const twoLines = (first, second) => element("li", "", first, element("p", "quiet", second));
const diagnostic = ({ message, url, line }) => twoLines(message, line ? `${url}:${line}` : url);
const control = ({ kind, label, selector }) => twoLines(`${kind} “${label}”`, selector);

function omission({ reason, length, preview }) {
  const what = `${reason}, ${count(length, "character")}`;
  return preview ? folded(what, element("p", "quiet", preview)) : element("li", "", what);
}

function timings({ total, ...phases }) {
  return Object.entries({ ...phases, total }).map(([phase, seconds]) => {
    const bar = element("span", "fill");
    bar.style.width = `${Math.min(100, (100 * seconds) / (total || 1))}%`;
    const parts = [element("span", "", phase), element("span", "track", bar), duration(seconds)];
    return element("li", "", ...parts);
  });
}

export function clearFacts() {
  for (const list of byId("panels").querySelectorAll(".facts ul")) list.replaceChildren();
}
