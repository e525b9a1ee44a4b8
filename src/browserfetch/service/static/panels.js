// Draws results. Whatever a site sent enters the document as a text node, never as markup.

/** @type {(id: string) => HTMLElement & Partial<HTMLInputElement>} */
export const byId = (id) => document.getElementById(id);

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

function fill(id, items) {
  const list = byId(id);
  list.replaceChildren();
  for (const item of items.length ? items : [element("li", "quiet", "None")]) list.append(item);
}

const count = (number) => number.toLocaleString("en");
const duration = (seconds) =>
  seconds < 1 ? `${Math.round(seconds * 1000)} ms` : `${seconds.toFixed(2)} s`;

export const describe = (error) => [element("strong", "", error.code), " ", error.message];

export function showSummary(page) {
  const facts = [
    `${page.status} ${page.status_text}`.trim(),
    page.via === "browser" ? "rendered in the browser" : "plain HTTP",
    `${count(page.total_length)} characters`,
    duration(page.timings.total),
  ];
  byId("status").replaceChildren(
    element("strong", "", page.title || page.url),
    ...facts.flatMap((fact) => [" ", element("span", "chip", fact)]),
  );
}

export function showContent(page, format) {
  byId("content-title").textContent = { text: "Text", html: "HTML" }[format] ?? "Markdown";
  const box = byId("content");
  box.replaceChildren();
  box.scrollTop = 0;
  if (page.answer) box.append(element("span", "heading", page.answer.text), "\n\n");
  // The outline counts code points of the whole content, so it does not fit an excerpt.
  const characters = Array.from(page.content);
  const isWhole = characters.length === page.total_length && format !== "html";
  const text = (start, end) => characters.slice(start, end).join("");
  let done = 0;
  const entries = page.outline.map((heading) => {
    const entry = element("li", `level-${heading.level}`);
    if (!isWhole || heading.start < done) {
      entry.append(heading.title);
      return entry;
    }
    const lineEnd = characters.indexOf("\n", heading.start);
    const end = lineEnd < 0 ? characters.length : lineEnd;
    const mark = element("span", "heading", text(heading.start, end));
    box.append(text(done, heading.start), mark);
    done = end;
    entry.append(jumpTo(mark, heading.title));
    return entry;
  });
  box.append(text(done));
  for (const image of page.images) box.append(picture(image, "The image at this URL"));
  fill("outline", entries);
}

function jumpTo(mark, title) {
  const button = element("button", "plain", title);
  button.addEventListener("click", () => {
    byId("content").scrollTop = mark.offsetTop - 12;
    byId("content").scrollIntoView({ block: "nearest" });
  });
  return button;
}

export function showFacts(results) {
  const distinct = (name) => [
    ...new Map(
      results.flatMap((each) => each[name]).map((it) => [JSON.stringify(it), it]),
    ).values(),
  ];
  fill(
    "warnings",
    distinct("warnings").map((it) => element("li", "warning", ...describe(it))),
  );
  fill("blocked", distinct("blocked").map(refusal));
}

const refusal = ({ url, reason }) =>
  element("li", "", element("details", "", element("summary", "", url), reason));

export function showTimings({ total, ...phases }) {
  const rows = Object.entries({ ...phases, total }).map(([phase, seconds]) => {
    const bar = element("span", "fill");
    bar.style.width = `${Math.min(100, (100 * seconds) / (total || 1))}%`;
    const parts = [element("span", "", phase), element("span", "track", bar), duration(seconds)];
    return element("li", "", ...parts);
  });
  fill("timings", rows);
}

function picture(image, alt) {
  const src = `data:${image.media_type};base64,${image.data}`;
  return Object.assign(element("img"), { src, alt, width: image.width, height: image.height });
}

export function addTiles(shot, first) {
  shot.images.forEach((image, index) => {
    const name = `Tile ${first + index + 1} of ${shot.total_tiles}`;
    const caption = element("figcaption", "", `${name} · ${image.width} × ${image.height}`);
    byId("tiles").append(element("figure", "", picture(image, name), caption));
  });
}

export function noteOnTiles(className, ...children) {
  const note = element("p", className, ...children);
  byId("tiles").append(note);
  return note;
}
