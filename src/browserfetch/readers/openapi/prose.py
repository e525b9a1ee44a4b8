"""An author's descriptions, made safe to set inside our own Markdown."""

import html
import re
from functools import cache
from typing import TYPE_CHECKING, Any

from browserfetch.document import syntax
from browserfetch.document.characters import visible
from browserfetch.readers.html.read import read_html
from browserfetch.readers.links import Resolver
from browserfetch.readers.openapi.references import References
from browserfetch.readers.openapi.values import Node, line, mapping, paragraphs

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

# HTML, fences, headings, relative links and link definitions: what could reach past its own text.
_NEEDS_CARE = re.compile(
    r"<|```|~~~|\]\((?!https?://)|\]:|^[ \t>*+\-\d.)]*+#|^[ \t>]*+[-=]++[ \t]*$", re.M
)
_BLOCK_START = re.compile(r"[-*+>|`~#]\s|[|>]|\d+[.)]\s|```|\$\$|.*\n[ |:]*-[- |:]*(?:\n|$)")
_LINE_BREAK = re.compile(r"\n(?=.)")
_TAG = re.compile(r"</?([a-zA-Z][^\s/<>]*+)[^<>]*+>")
_HEADING_TAG = re.compile(r"(</?)h([1-6])\b", re.I)
_ELEMENTS = frozenset(
    "a abbr aside b blockquote br caption center cite code col colgroup dd del details div dl dt "  # noqa: SIM905
    "em figcaption figure font h1 h2 h3 h4 h5 h6 hr i iframe img ins kbd li mark ol p picture pre "
    "s samp script section small span strike strong style sub summary sup table tbody td tfoot th "
    "thead tr tt u ul var".split()
)
_NEED_NO_END = frozenset(("br", "col", "dd", "dt", "hr", "img", "li", "p", "td", "th", "tr"))


@cache
def parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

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
    def __init__(self, references: References) -> None:
        self._references = references
        self._resolve = Resolver(references.url)
        self._done: dict[tuple[str, int | None], str] = {}

    def __call__(self, value: object, level: int | None = None) -> str:
        """Markdown whose headings start at `level`; with None, as in a list, they become bold."""
        value = self._references.end(value)
        if not isinstance(value, str):
            return line(value)
        if (value, level) not in self._done:
            text = visible(value.replace("\r\n", "\n").replace("\r", "\n")).strip()
            if _NEEDS_CARE.search(text) or text.count("`") % 2:
                closed = set(re.findall(r"</(\w+)", text.lower()))
                page = _demoted(parser().render(text, {"closed": closed}), level)
                text = read_html(f"<body>{page}", self._resolve.base, main_content=False).content
            self._done[value, level] = text.strip()
        return self._done[value, level]

    def about(self, node: Node, level: int | None = None) -> str:
        """A node's description, and its link to further documentation."""
        text = self(node.get("description"), level)
        if more := mapping(node.get("externalDocs")):
            label = line(more.get("description")) or "More"
            return paragraphs(text, self.link(label, more.get("url")))
        return text

    def link(self, label: object, address: object) -> str:
        url = self._resolve(line(address)) if line(address) else ""
        text = line(label) or url
        if not url:
            return syntax.escape_line_starts(syntax.escape(text))
        return syntax.link(syntax.escape(text, in_link=True), url)


def item(label: str, facts: list[str], text: str = "", children: str = "") -> str:
    """`- label (facts): text`, with the rest of the text and the children indented below it."""
    stated = ", ".join(dict.fromkeys(filter(None, facts)))
    head = f"{label} ({stated})" if label and stated else label or stated
    if text:
        head += f":\n\n{text}" if _BLOCK_START.match(text) else f": {text}"
    if children:
        head += ("\n\n" if "\n" in head or not children.startswith("- ") else "\n") + children
    return "- " + _LINE_BREAK.sub("\n  ", head)
