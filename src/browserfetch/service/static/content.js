// The content, exactly as an agent gets it, with a list that leads to each of its headings.

import { button, byId, element, fileStem, fill, save } from "./dom.js";
import { lengthOf } from "./facts.js";
import { picture } from "./pictures.js";

const FORMATS = { markdown: ["Markdown", "md"], text: ["Text", "txt"], html: ["HTML", "html"] };

/** `passage` is a search's quote from the page, which is then brought into view. */
export function showPage(page, { format = "markdown" }, passage) {
  const [title, ending] = FORMATS[format];
  const stem = fileStem(page.title || page.url.split(/[?#]/)[0].replace(/.*\/(?=.)|\.\w+$/g, ""));
  const isImage = !page.content && page.images.length > 0;
  showText(page, isImage ? "Image" : title, `${stem}.${ending}`);
  const headings = format === "html" ? [] : headingsIn(page, format);
  const marks = mark(page.content, headings);
  const entry = ({ level, title }, index) =>
    element("li", `level-${level}`, jumpTo(marks[index], title));
  fill("outline", headings.map(entry));
  fill("pictures", [
    ...page.images.map((image) => picture(image, "Image", stem)),
    ...page.figures.map((it, n) => picture(it, it.label || `Figure ${n + 1}`, `${stem}-${n + 1}`)),
  ]);
  if (passage) scrollToPassage(passage);
}

/** A quote has no link targets, so it is found by its first words. */
function scrollToPassage(passage) {
  const first = passage.match(/[\p{L}\p{N}]+/gu)?.slice(0, 8) ?? [];
  const pattern = new RegExp(first.join("(?:\\]\\([^()\\s]*\\))?[^\\p{L}\\p{N}]+"), "u");
  for (const node of byId("text").childNodes) {
    const found = node instanceof Text && first.length && pattern.exec(node.data);
    if (!found) continue;
    const [range, marked] = [new Range(), element("mark")];
    range.setStart(node, found.index);
    range.setEnd(node, found.index + found[0].length);
    range.surroundContents(marked);
    byId("content").scrollTop = marked.offsetTop - 72;
    byId("content").scrollIntoView({ block: "nearest" });
    return;
  }
}

/** `read` is called with a passage whose page the user wants. */
export function showPassages(found, query, read) {
  showText(found, "Passages", `${fileStem(query)}.md`);
  let after = 0;
  const places = found.passages.flatMap((passage) => {
    const address = found.content.indexOf(`\n<${passage.url}>\n`, after);
    if (address < 0) return [];
    after = address + 1;
    return [{ ...passage, start: found.content.lastIndexOf("\n", address - 1) + 1 }];
  });
  const marks = mark(found.content, places);
  const entry = (passage, index) => {
    const { url, title, headings } = passage;
    const open = element("a", "quiet", url.replace(/^\w+:\/\/[^/]+/, ""));
    if (/^https?:/.test(url)) Object.assign(open, { href: url, rel: "noreferrer" });
    open.onclick = (event) => {
      // With a key held, the browser opens the site's own page in another tab or window.
      if (event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
      event.preventDefault();
      read(passage);
    };
    return element("li", "", jumpTo(marks[index], headings.at(-1) || title || "Untitled"), open);
  };
  fill("sources", places.map(entry));
  fill("pictures", []);
}

function showText({ content, answer, data: rows }, title, fileName) {
  byId("content-title").textContent = title;
  byId("content").scrollTop = 0;
  byId("copy").hidden = byId("download").hidden = !content;
  byId("download").onclick = () => save(fileName, content);
  byId("answer").hidden = !answer?.text;
  const quotes = (answer?.quotes ?? []).map((quote) => element("blockquote", "quiet", quote));
  fill("answer-text", [answer?.text ?? "", ...quotes]);
  const data = answer?.data ?? rows ?? null;
  byId("data-card").hidden = data === null;
  byId("data").textContent = JSON.stringify(data, null, 2);
}

/** Writes the content, and returns an element for the line at each `start`. */
function mark(content, places) {
  const parts = [];
  let done = 0;
  const marks = places.map(({ start }) => {
    const lineEnd = content.indexOf("\n", start);
    const end = lineEnd < 0 ? content.length : lineEnd;
    const line = element("span", "heading", content.slice(start, end));
    parts.push(content.slice(done, start), line);
    done = end;
    return line;
  });
  fill("text", [...parts, content.slice(done)]);
  return marks;
}

/**
 * The headings that the content holds, each with the start of its line. The outline's own offsets
 * count the whole page, so in an excerpt a heading is known by its words.
 */
function headingsIn({ content, outline, total_length: total }, format) {
  const isWhole = lengthOf(content) === total;
  const byStart = new Map(outline.map((each) => [each.start, each]));
  const byLine = new Map(outline.map((it) => [`${it.level} ${words(it.title)}`, it]));
  const byTitle = new Map(format === "text" ? outline.map((it) => [it.title, it]) : []);
  function headingOf(line) {
    const level = line.match(/^#{1,6}(?= )/)?.[0].length;
    return level ? byLine.get(`${level} ${words(line)}`) : byTitle.get(line);
  }

  const found = [];
  let [start, codePoints, fence] = [0, 0, ""];
  for (const line of content.split("\n")) {
    const heading = isWhole ? byStart.get(codePoints) : !fence && headingOf(line);
    if (heading) found.push({ ...heading, start });
    if (!fence) fence = line.match(/^(`{3,}|~{3,})(?!.*`)/)?.[0] ?? "";
    else if (line.startsWith(fence)) fence = "";
    start += line.length + 1;
    codePoints += lengthOf(line) + 1;
  }
  return found;
}

/** Without Markdown's marks and the targets of links. */
const words = (line) => line.replace(/\]\([^()\s]*\)/g, "").replace(/[^\p{L}\p{N}]/gu, "");

function jumpTo(line, title) {
  const jump = () => {
    byId("content").scrollTop = line.offsetTop - 12;
    byId("content").scrollIntoView({ block: "nearest" });
  };
  return button(title, jump, "plain");
}
