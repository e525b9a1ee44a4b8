// Most of a manual's elements are a highlighter's spans. Where they say nothing but colour, a block
// of code is taken as its text, without a look at each.

const SPAN = /^<span(?: class="([^"]*)")?(?: style="([^"&]*)")?>$/;
const COLOUR_CLASS = /^(?:token |hljs-|line$|$)/;
const TELLING_CLASS = /insert|delet|addition|prefix|prompt|.line|line.|\bln\b|number[s-]/;
const plainSpans = new Map();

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
