// Code in the snapshot: the text of a listing without its colours, and of an editor from its model.

const EDITORS = ["cm-editor", "CodeMirror", "monaco-editor", "ace_editor"];
const CODE_BOXES = `pre, .${EDITORS.join(", .")}`;
const EDITOR_LINES = ".cm-line, .CodeMirror-line, .view-line, .ace_line";
const SPAN = /^<span(?: class="([^"]*)")?(?: style="([^"&]*)")?>$/;
const COLOUR_CLASS = /^(?:token |hljs-|line$|$)/;
const TELLING_CLASS = /insert|delet|addition|prefix|prompt|.line|line.|\bln\b|number[s-]/;
const plainSpans = new Map();

/**
 * Most of a manual's elements are a highlighter's spans. Where they say nothing but colour, a block
 * of code is taken as its text, without a look at each.
 */
function isOnlyColoured(code, look) {
  if (code.shadowRoot || code.firstElementChild?.localName !== "span") return false;
  const html = code.innerHTML;
  // Lines that only a style sheet sets apart have no newline to show for it.
  if (/(?<!^|\n)<span class="line"/.test(html) || /<slot|<!--/.test(html)) return false;
  if (textIsUnseen(look)) return false;
  const context = `${code.className} ${parentOf(code).className} ${look.ground} ${look.style.color}`;
  return [...new Set(html.match(/<[^/][^>]*>/g))].every((tag) => {
    if (!plainSpans.has(context + tag)) plainSpans.set(context + tag, isPlainSpan(tag, code, look));
    return plainSpans.get(context + tag);
  });
}

function isPlainSpan(tag, code, look) {
  const [found, kind, style] = tag.match(SPAN) ?? [];
  if (!found || !COLOUR_CLASS.test(kind ?? "") || TELLING_CLASS.test(kind ?? "")) return false;
  const has = (name, value) =>
    value === undefined ? `:not([${name}])` : `[${name}="${CSS.escape(value)}"]`;
  const sample = code.querySelector(`span${has("class", kind)}${has("style", style)}`);
  const own = sample && lookOf(sample, look);
  return !!own && !own.tokens.length && !textIsUnseen(own);
}

/** The sign of a line in a diff, which a style sheet draws so that it is not copied. */
function drawnSign(element, look) {
  const mayHaveOne = !element.previousSibling || !element.firstChild || look.display !== "inline";
  if (!((look.mono || look.inCode) && mayHaveOne)) return "";
  const [, sign] = getComputedStyle(element, "::before").content.match(/^"([-+−]) ?"$/) ?? [];
  return sign ? ` data-bf-before="${sign === "+" ? "+" : "-"}"` : "";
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
