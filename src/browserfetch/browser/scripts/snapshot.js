// Writes the flat tree as HTML, each element marked with what computed style says about it.

const VOID_TAGS = new Set(
  "area base br col embed hr img input link meta source track wbr".split(" "),
);
const DROPPED_TAGS = new Set(["style", "noscript", "template", "noframes", "noembed"]);
const STYLELESS_TAGS = new Set("head path circle rect line polyline polygon use".split(" "));
// The parser would treat what follows these differently from the tree that we have.
const RENAMED_TAGS = { frameset: "div", frame: "iframe", plaintext: "pre", xmp: "pre" };
const ENDS_PARAGRAPH =
  /^(div|p|pre|[uod]l|h[1-6r]|table|section|aside|figure|details|blockquote|form|iframe)$/;
const TYPESETTER = /mathjax|katex/i;
const TYPESET = "mjx-container, [class^=MathJax], .katex";
const DATA_SCRIPT = /^(math\/|application\/ld\+json)/;
const EDITORS = ["cm-editor", "CodeMirror", "monaco-editor", "ace_editor"];
const CODE_BOXES = `pre, .${EDITORS.join(", .")}`;
const EDITOR_LINES = ".cm-line, .CodeMirror-line, .view-line, .ace_line";
const ESCAPES = { "&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;" };
const MAX_ATTRIBUTE = 20_000;
const MAX_STYLED_DEPTH = 1000;
const MAX_HTML = 30_000_000;

/** HTML that unfolding captured, to stand instead of an element, inside it or after it. */
const captures = { instead: new Map(), inside: new Map(), after: new Map() };
const frameElements = [];
const remarks = new Set();

const escapeHtml = (text) => text.replace(/[&<>"]/g, (character) => ESCAPES[character]);

function snapshot() {
  if (location.protocol === "chrome-error:") return null;
  finishAnimations();
  const html = serialize(
    EMBEDDED ? document.body : document.documentElement,
    EMBEDDED ? "div" : null,
  );
  measure();
  return { html, remarks: [...remarks, ...(saysLoading() ? ["loading"] : [])], stage: stage() };
}

/** The document as it stands, with its scripts and styles. Empty if that is too long. */
function outerHtml() {
  const html = document.documentElement.outerHTML;
  const doctype = document.doctype ? `<!DOCTYPE ${document.doctype.name}>` : "";
  return html.length > MAX_HTML ? "" : doctype + html.toWellFormed();
}

function inheritedLook(element) {
  const ancestors = [];
  for (let each = parentOf(element); each; each = parentOf(each)) ancestors.unshift(each);
  return ancestors.reduce((look, each) => lookOf(each, look), rootLook());
}

/** A loop and not recursion, since pages nest deeper than the stack. */
function serialize(first, firstTag = null) {
  if (!first) return "";
  backdrops = null;
  plainSpans.clear();
  const out = [];
  /** @type {(string | any[])[]} End tags, and nodes with the look of their parents. */
  const stack = [[first, inheritedLook(first)]];
  for (let nodes = 0, size = 0; stack.length; nodes++) {
    if (nodes > MAX_NODES * 2 || size > MAX_HTML) {
      remarks.add("cut");
      break;
    }
    const entry = stack.pop();
    let piece = entry;
    if (typeof entry !== "string") {
      const [node, parent] = entry;
      if (node.nodeType === Node.ELEMENT_NODE)
        piece = startTag(node, parent, stack, out, node === first && firstTag);
      else piece = node.nodeType === Node.TEXT_NODE ? textIn(node.data, parent) : "";
    }
    out.push(piece);
    size += piece.length;
  }
  return out.join("").toWellFormed();
}

function textIn(text, look) {
  if (!look.style || !/\S/.test(text)) return escapeHtml(text);
  look.unseenText ??= textIsUnseen(look);
  return look.unseenText ? " " : escapeHtml(text);
}

/** Returns the start tag, and leaves the children and the end tag on the stack. */
function startTag(element, parent, stack, out, renamed) {
  const name = element.localName;
  if (captures.after.has(element)) stack.push(captures.after.get(element));
  if (captures.instead.has(element)) return captures.instead.get(element);
  if (DROPPED_TAGS.has(name)) return "";
  if (name === "script") return dataScript(element);
  const special = standIn(element);

  let tag = renamed || RENAMED_TAGS[name] || (/^[a-z][\w:.-]*$/i.test(name) ? name : "span");
  if (name === "frameset" && element === document.body && !renamed) tag = "body";
  // Style costs more with every level, and the reader flattens what is this deep anyway.
  const unstyled = STYLELESS_TAGS.has(name) || parent.unstyled || parent.depth > MAX_STYLED_DEPTH;
  const look = unstyled ? { unstyled, tokens: [] } : lookOf(element, parent);
  if (parent.invisible && !look.invisible && !look.undrawn) unhide(parent, out);
  if (look.invisible && !parent.invisible && !look.undrawn) look.hiddenAt = out.length;
  if (parent.paragraph && (special || ENDS_PARAGRAPH.test(tag)))
    widen(parent.paragraph, stack, out);
  if (tag === "p") look.paragraph = { start: out.length, end: stack.length };
  if (name === "mjx-container" && !element.hasAttribute("data-tex")) ask("tex", {}, element);
  if (special) return `<div${marks(look)}>${special}</div>`;
  if (tag === "iframe" || (tag === "object" && element.contentWindow && !showsPicture(element)))
    return frame(element, look);

  // Highlighters make thousands of spans that say only what colour a word has.
  const bare =
    name === "slot" || (parent.inCode && name === "span" && !element.getAttribute("class"));
  const wrapped = !bare || look.tokens.length > 0;
  if (wrapped && !VOID_TAGS.has(tag)) stack.push(`</${tag}>`);
  if (captures.inside.has(element)) stack.push(captures.inside.get(element));
  else if (name === "textarea") stack.push(escapeHtml(element.value));
  else if (look.inCode && name !== "span" && isOnlyColoured(element, look))
    stack.push(escapeHtml(element.textContent));
  else {
    const children = childrenOf(element);
    for (let index = children.length; index--; ) stack.push([children[index], look]);
  }
  // The parser drops a newline right after <pre>, so it gets one to drop.
  return wrapped
    ? `<${tag}${attributes(element, parent)}${figureMarks(element)}${marks(look)}>${tag === "pre" ? "\n" : ""}`
    : "";
}

/** Scripts can put a block in a paragraph. The parser would end the paragraph there, but not a div. */
function widen({ start, end }, stack, out) {
  out[start] = out[start].replace(/^<p\b/, "<div");
  stack[end] = "</div>";
}

/** A child may be visible inside a parent that is not. */
function unhide({ hiddenAt }, out) {
  if (hiddenAt !== undefined) out[hiddenAt] = out[hiddenAt].replace(/( data-bf=")hidden ?/, "$1");
}

const marks = ({ tokens }) => (tokens.length ? ` data-bf="${tokens.join(" ")}"` : "");

function attributes(element, parent) {
  let written = element.checked === true ? " checked" : "";
  for (const name of element.getAttributeNames()) {
    if (/^(data-bf|on|checked$|srcdoc$)|[^\w:.-]/.test(name) || (name === "style" && parent.inCode))
      continue;
    let value = element.getAttribute(name) ?? "";
    if (value.length > MAX_ATTRIBUTE) value = value.startsWith("data:") ? "data:," : "";
    // A frame's links are relative to the frame, which the reader of the whole page cannot know.
    if (EMBEDDED && /^(href|(data-)?src)$/.test(name))
      value = URL.parse(value, document.baseURI)?.href ?? "";
    written += ` ${name}="${escapeHtml(value)}"`;
  }
  return written;
}

function dataScript(script) {
  // A typesetter that did not run tells the reader that TeX stands in the text.
  if (TYPESETTER.test(script.src) && !document.querySelector(TYPESET))
    return `<script type="text/plain" src="${escapeHtml(script.src)}"></script>`;
  if (!DATA_SCRIPT.test(script.type)) return "";
  const text = script.textContent.replace(/<(?=\/script|!--)/gi, "<\\");
  return `<script type="${escapeHtml(script.type)}">${text}</script>`;
}

/** snapshot.py replaces the numbered element with the frame's own snapshot. */
function frame(element, look) {
  const box = element.getBoundingClientRect();
  const tiny = !look.undrawn && (box.width < 30 || box.height < 20);
  if (tiny) return "";
  if (!frameElements.includes(element)) frameElements.push(element);
  const number = frameElements.indexOf(element);
  const address = element.src ?? element.data;
  const source = escapeHtml(/^https?:/.test(address) ? address : "");
  const title = escapeHtml(element.title);
  const around = EMBEDDED ? "" : selectorOf(element);
  return `<div data-bf-around="${around}"${marks(look)}><iframe data-bf-frame="${number}" src="${source}" title="${title}"></iframe></div>`;
}

/** The source of a diagram or an editor, whose drawing is no use as text. */
function standIn(element) {
  const diagram = element.getAttribute("data-bf-mermaid");
  if (diagram && element.querySelector("svg"))
    return `<pre><code class="language-mermaid">${escapeHtml(diagram)}</code></pre>`;
  if (element.localName !== "div" && element.localName !== "pre") return null;
  if (!EDITORS.some((name) => element.classList.contains(name))) return null;
  const model = ask("code", {}, element);
  const lines = [...element.querySelectorAll(EDITOR_LINES)];
  let text = model?.text;
  if (typeof text !== "string") {
    if (!lines.length) return null;
    lines.sort((a, b) => a.getBoundingClientRect().top - b.getBoundingClientRect().top);
    text = lines.map((line) => line.textContent).join("\n");
    const room = lines[0].parentElement.scrollHeight;
    if (room > lines.reduce((sum, line) => sum + line.offsetHeight, 0) + element.clientHeight / 2)
      remarks.add("editor");
  }
  const named =
    element.querySelector("[data-language]")?.dataset.language ??
    element.parentElement?.dataset.modeId;
  const language = `${model?.language ?? named ?? ""}`.split("/").pop().replace(/^x-/, "");
  return `<pre><code class="language-${escapeHtml(language)}">${escapeHtml(text)}</code></pre>`;
}
