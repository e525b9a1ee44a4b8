"""The phrases, paragraphs and list items that a description is written in, and its author's text.

Whatever is empty is left out, so callers need not test for it. An author's Markdown becomes blocks
that cannot reach past their own place.
"""

import html
import json
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache
from typing import Any

from browserfetch.document import blocks as b
from browserfetch.document.characters import visible
from browserfetch.document.layout import Layout
from browserfetch.readers.html.read import read_blocks
from browserfetch.readers.links import Resolver
from browserfetch.readers.markdown import layout_of
from browserfetch.readers.openapi.load import Node, line, mapping, sequence
from browserfetch.readers.openapi.references import References
from browserfetch.readers.text import links_of

Phrase = str | b.Span | b.Line
Blocks = list[b.Block]

# HTML, fences, headings, relative links and link definitions: what could reach past its own text.
_NEEDS_CARE = re.compile(
    r"<|```|~~~|\]\((?!https?://)|\]:|^[ \t>*+\-\d.)]*+#|^[ \t>]*+[-=]++[ \t]*$", re.M
)
_MAY_BE_MARKUP = re.compile(r"[\\`*_<&~\[\]\n]|://|^[\W\d]")
_TAG = re.compile(r"</?([a-zA-Z][^\s/<>]*+)[^<>]*+>")
_HEADING_TAG = re.compile(r"(</?)h([1-6])\b", re.I)
_ELEMENTS = frozenset(
    "a abbr aside b blockquote br caption center cite code col colgroup dd del details div dl dt "  # noqa: SIM905
    "em figcaption figure font h1 h2 h3 h4 h5 h6 hr i iframe img ins kbd li mark ol p picture pre "
    "s samp script section small span strike strong style sub summary sup table tbody td tfoot th "
    "thead tr tt u ul var".split()
)
_NEED_NO_END = frozenset(("br", "col", "dd", "dt", "hr", "img", "li", "p", "td", "th", "tr"))


def code(value: object) -> b.Span:
    text = line(value if isinstance(value, str) else json.dumps(value, ensure_ascii=False))
    return b.Span("code", [text or '""'])


def codes(values: object) -> b.Line:
    return joined(", ", map(code, sequence(values)))


def bold(text: str) -> b.Span:
    return b.Span("strong", [text])


def joined(gap: str, phrases: Iterable[Phrase]) -> b.Line:
    parts: b.Line = []
    for phrase in filter(None, phrases):
        parts += (gap, *phrase) if isinstance(phrase, list) else (gap, phrase)
    return parts[1:]


def spaced(*phrases: Phrase) -> b.Line:
    return joined(" ", phrases)


def listed(facts: Iterable[Phrase], gap: str = ", ") -> b.Line:
    """A fact that is given twice is stated once."""
    lines = [fact if isinstance(fact, list) else [fact] for fact in facts if fact]
    return joined(gap, {b.text_of(each): each for each in lines}.values() if lines[1:] else lines)


def merged(*texts: Blocks) -> Blocks:
    """One after another. A text that is given twice is written once."""
    kept = list(filter(None, texts))
    distinct = {repr(text): text for text in kept}.values() if kept[1:] else kept
    return [block for text in distinct for block in text]


def paragraph(*phrases: Phrase) -> Blocks:
    return [b.Paragraph(words)] if (words := spaced(*phrases)) else []


def bullets(items: Iterable[Blocks]) -> Blocks:
    return [b.List(kept)] if (kept := [b.Item(each) for each in items if each]) else []


def item(
    label: Phrase,
    facts: Iterable[Phrase] = (),
    text: Sequence[b.Block] = (),
    children: Iterable[Blocks] = (),
) -> Blocks:
    """`label (facts): text`, with the rest of the text and a list of the children below it."""
    stated = listed(facts)
    head = spaced(label, ["(", *stated, ")"] if label and stated else stated)
    match text:
        case []:
            blocks: Blocks = [b.Paragraph(head)]
        case [b.Paragraph(words), *rest]:
            blocks = [b.Paragraph([*head, ": ", *words]), *rest]
        case [b.Markdown(layout) as prose, *rest] if _opens_with_words(layout):
            blocks = [replace(prose, lead=[*head, ": "]), *rest]
        case _:
            blocks = [b.Paragraph([*head, ":"]), *text]
    return blocks + bullets(children)


def _opens_with_words(layout: Layout) -> bool:
    opens_block = layout.text.startswith(("|", "$$"))
    return not (
        opens_block or any(part.indent or part.kind == "table" for part in layout.parts[:1])
    )


@cache
def _parser() -> Any:
    from markdown_it import MarkdownIt  # Most descriptions need no parser.

    markdown = MarkdownIt("commonmark", {"maxNesting": 120}).enable(["table", "strikethrough"])
    # Every address is let through, so that the HTML reader drops the bad ones and keeps their text.
    markdown.validateLink = lambda url: True  # type: ignore[method-assign]
    for kind in ("html_inline", "html_block"):
        markdown.add_render_rule(kind, _raw_html)
    return markdown


def _raw_html(_renderer: Any, tokens: Any, index: int, _options: Any, env: Any) -> str:
    """`Bearer <token>` and `?code=<code>` are text, though Markdown takes them for HTML."""
    real = env.get("closed", _ELEMENTS) & _ELEMENTS | _NEED_NO_END
    return _TAG.sub(
        lambda tag: tag[0] if tag[1].lower() in real else html.escape(tag[0]),
        tokens[index].content,
    )


def _demoted(page: str, level: int | None) -> str:
    if level is None:
        page = re.sub(r"<h[1-6]\b[^<>]*+>", "<p><b>", page, flags=re.I)
        return re.sub(r"</h[1-6]\s*+>", "</b></p>", page, flags=re.I)
    shift = level - min((int(tag[2]) for tag in _HEADING_TAG.finditer(page)), default=level)
    return _HEADING_TAG.sub(lambda tag: f"{tag[1]}h{min(6, int(tag[2]) + shift)}", page)


class Prose:
    def __init__(self, references: References, format: str) -> None:
        self._references = references
        self._is_markdown = format == "markdown"
        self._resolve = Resolver(references.url)
        self._done: dict[tuple[str, int | None], tuple[Blocks, list[tuple[str, str]]]] = {}
        self.links: list[tuple[str, str]] = []

    def __call__(self, value: object, level: int | None = None) -> Blocks:
        """Headings start at `level`. With None, as in a list, they become bold."""
        value = self._references.end(value)
        if not (isinstance(value, str) and _MAY_BE_MARKUP.search(value)):
            return paragraph(line(value))
        if (value, level) not in self._done:
            self._done[value, level] = self._read(value, level)
        blocks, links = self._done[value, level]
        self.links += links
        return blocks

    def _read(self, text: str, level: int | None) -> tuple[Blocks, list[tuple[str, str]]]:
        text = visible(text.replace("\r\n", "\n").replace("\r", "\n")).strip()
        layout = layout_of(text)
        if self._is_markdown and text and not (_NEEDS_CARE.search(text) or text.count("`") % 2):
            return [b.Markdown(layout)], list(links_of(layout, self._resolve.base))
        closed = set(re.findall(r"</(\w+)", text.lower()))
        page = _demoted(_parser().render(text, {"closed": closed}), level)
        blocks, links = read_blocks(page, self._resolve.base)
        bare = (e.target.replace("&amp;", "&") for e in layout.links if e.kind == "address")
        return blocks, links + [(self._resolve(address), "") for address in bare]

    def about(self, node: Node, level: int | None = None) -> Blocks:
        """A node's description, and its link to further documentation."""
        text = self(node["description"], level) if "description" in node else []
        if more := mapping(node.get("externalDocs")):
            label = line(more.get("description")) or "More"
            return text + paragraph(self.link(label, more.get("url")))
        return text

    def link(self, label: object, address: object) -> Phrase:
        if not (url := line(address) and self._resolve(line(address))):
            return line(label)
        self.links.append((url, line(label)))
        return b.Span("link", [line(label) or url], url)
