// Writes the flat tree as HTML, each element marked with what computed style says about it.

const VOID_TAGS = new Set(
  "area base br col embed hr img input link meta source track wbr".split(" "),
);
const DROPPED_TAGS = new Set(["style", "noscript", "template", "noframes", "noembed"]);
const HEAD_TAGS = new Set(["title", "meta", "link", "base"]);
const STYLELESS_TAGS = new Set("head path circle rect line polyline polygon use".split(" "));
// The parser would treat what follows these differently from the tree that we have.
const RENAMED_TAGS = {
  template: "div",
  frameset: "div",
  frame: "iframe",
  plaintext: "pre",
  xmp: "pre",
};
const ENDS_PARAGRAPH =
  /^(div|p|pre|[uod]l|h[1-6r]|table|section|aside|figure|details|blockquote|form|iframe)$/;
const TYPESETTER = /mathjax|katex/i;
const TYPESET = "mjx-container, [class^=MathJax], .katex";
const DATA_SCRIPT = /^(math\/|application\/ld\+json)/;
const UNWRITTEN = /^(data-bf|on|checked$|selected$|srcdoc$)|[^\w:.-]/;
const SECRET_NAME =
  /(pass(word|wd|phrase|code)|pwd|cv[cv]|(card|cc).?(num(ber)?|no)).?(confirm(ation)?|field|input|\d)?\W*$/i;
const ESCAPES = { "&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;" };
const MAX_ATTRIBUTE = 20_000;
const MAX_STYLED_DEPTH = 1000;
const MAX_HTML = 30_000_000;

/**
 * HTML that unfolding captured, to stand instead of an element, inside it or after it. What stands
 * instead may be a function that writes it.
 */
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
  if (saysLoading() || isStillBusy()) remarks.add("loading");
  else remarks.delete("loading");
  if (hasUnfinishedWords()) remarks.add("motion");
  else remarks.delete("motion");
  if (isAllCanvas()) remarks.add("canvas");
  else remarks.delete("canvas");
  const short = [...shortfalls.values()].filter(isShort);
  return {
    html,
    remarks: [...remarks],
    unopened: stillUnopened(),
    shortfalls: short,
    stage: stage(),
  };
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
  if (ancestors.some((each) => each.localName === "canvas")) return { unstyled: true };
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

const serializeChildren = (element) => childrenOf(element).map(serializeNode).join("");

function serializeNode(node) {
  if (node instanceof Element) return serialize(node);
  return node instanceof Text ? escapeHtml(node.data) : "";
}

function textIn(text, look) {
  if (look.isHead) return "";
  if (!look.style || !/\S/.test(text)) return escapeHtml(text);
  look.unseenText ??= textIsUnseen(look);
  return look.unseenText ? " " : escapeHtml(text);
}

/** Returns the start tag, and leaves the children and the end tag on the stack. */
function startTag(element, parent, stack, out, renamed) {
  const name = element.localName;
  if (captures.after.has(element)) stack.push(captures.after.get(element));
  const captured = captures.instead.get(element);
  if (captured !== undefined) return typeof captured === "function" ? captured() : captured;
  // A template that a script has given children of its own may be shown like any box.
  if (DROPPED_TAGS.has(name) && !(name === "template" && element.firstElementChild)) return "";
  if (name === "script") return dataScript(element);
  // A script may put anything in the head, where it is not drawn. The parser would move it out.
  if (parent.isHead && !HEAD_TAGS.has(name)) return "";
  const special = standIn(element);

  let tag = renamed || RENAMED_TAGS[name] || (/^[a-z][\w:.-]*$/i.test(name) ? name : "span");
  if (name === "frameset" && element === document.body && !renamed) tag = "body";
  // Style costs more with every level, and the reader flattens what is this deep anyway.
  const unstyled = STYLELESS_TAGS.has(name) || parent.unstyled || parent.depth > MAX_STYLED_DEPTH;
  const look = unstyled ? { unstyled, tokens: [] } : lookOf(element, parent);
  if (look.isLetter || (tag === "div" && look.inLine && look.display === "contents")) tag = "span";
  if (name === "head") look.isHead = true;
  if (name === "canvas") look.unstyled = true; // What is in it is for screen readers, and has no box.
  if (isPartOfStep(element, look) && look.tokens.includes("hidden")) look.tokens.push("revealed");
  if (look.tokens.includes("shown")) for (const at of parent.veils ?? []) unhide(out, at);
  if (look.startsVeil) look.veils = [...(parent.veils ?? []), out.length];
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
  const sign = drawnSign(element, look);
  const wrapped = !bare || look.tokens.length > 0 || !!sign;
  if (wrapped && !VOID_TAGS.has(tag)) stack.push(`</${tag}>`);
  if (captures.inside.has(element)) stack.push(captures.inside.get(element));
  else if (name === "textarea") stack.push(isSecret(element) ? "" : escapeHtml(element.value));
  else if (look.inCode && name !== "span" && isOnlyColoured(element, look))
    stack.push(escapeHtml(element.textContent));
  else {
    const children = childrenOf(element);
    for (let index = children.length; index--; ) stack.push([children[index], look]);
    const label = isSpokenOnly && element.ariaLabel;
    if (label && !element.textContent.includes(label)) stack.push(escapeHtml(label));
  }
  // The parser drops a newline right after <pre>, so it gets one to drop.
  return wrapped
    ? `<${tag}${attributes(element, parent)}${figureMarks(element)}${sign}${marks(look)}>${tag === "pre" ? "\n" : ""}`
    : "";
}

/** What a step shows bit by bit keeps its room meanwhile. A section in it is a step of its own. */
function isPartOfStep(element, look) {
  const isStep = revealedSteps.has(element);
  look.inStep ||= isStep;
  return isStep || (look.inStep && (look.display !== "none" || element.localName === "section"));
}

/** Scripts can put a block in a paragraph. The parser would end the paragraph there, but not a div. */
function widen({ start, end }, stack, out) {
  out[start] = out[start].replace(/^<p\b/, "<div");
  stack[end] = "</div>";
}

/** A child may be seen inside a parent that is not. */
function unhide(out, at) {
  out[at] = out[at].replace(/ data-bf="[^"]*/, (list) => list.replace(/hidden|unseen/g, "veiled"));
}

const marks = ({ tokens }) => (tokens.length ? ` data-bf="${tokens.join(" ")}"` : "");

/** A password, even while it is shown, and a code or a card's number. */
const isSecret = (field) =>
  field.type === "password" ||
  /password|one-time-code|cc-/.test(field.autocomplete) ||
  [field.name, field.id, field.ariaLabel].some((name) => SECRET_NAME.test(name ?? "")) ||
  (!!field.value && !!ask("wasPassword", {}, field)) ||
  getComputedStyle(field).getPropertyValue("-webkit-text-security") !== "none";

/** The attributes that say what a field holds now, where the markup says what it started with. */
function stateOfField(element) {
  if (element.localName === "option") return element.selected ? " selected" : "";
  if (element.localName !== "input") return element.checked === true ? " checked" : "";
  const isShared = !/^(hidden|file)$/.test(element.type) && !isSecret(element);
  const isToggle = /^(checkbox|radio)$/.test(element.type);
  const value = isToggle ? element.getAttribute("value") : isShared && element.value;
  const written = value ? ` value="${escapeHtml(value.slice(0, MAX_ATTRIBUTE))}"` : "";
  return element.checked ? ` checked${written}` : written;
}

function attributes(element, parent) {
  let written = stateOfField(element);
  for (const name of element.getAttributeNames()) {
    if (UNWRITTEN.test(name) || (name === "style" && parent.inCode)) continue;
    if (name === "value" && element.localName === "input") continue;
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
