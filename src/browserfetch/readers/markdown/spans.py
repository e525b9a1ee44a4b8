"""Reads within a block of Markdown: where its links are, and what its words are without markup."""

import re
from functools import cache
from typing import TYPE_CHECKING, Any

from browserfetch.document.layout import LinkSpan
from browserfetch.document.syntax import unescape

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

_MAY_LINK = re.compile(r"\][(:]|://|\[Figure")
_TARGET = r"<[^<>\n]*+>|(?:\\[()]|[^\s()]|\([^\s()]*+\))"
_TITLE = r"""(?:\s++(?:"[^"\n]*+"|'[^'\n]*+'|\([^()\n]*+\)))?"""
# markdown-it does not say where a link is. Escapes and code are matched only to be stepped over.
_LINKS = re.compile(
    r"(?=[\\`<\[\]!h]|^ )(?:\\.|(?P<ticks>`++)(?s:.){1,2000}?(?<!`)(?P=ticks)(?!`)|`++"
    r"|<(?P<tag>pre|code)\b[^<>]*+>(?s:(?!</?(?P=tag)\b).)*+</(?P=tag)>"
    r"|(?P<figure>\[Figure(?:: (?P<label>(?:\\.|[^\\\[\]`\n]){1,500}?))?(?=; selector `|; file <)"
    r"(?:; selector `(?P<selector>[^`\n]{1,400})`)?(?:; file <(?P<file>[^<>\s]{1,2000})>)?\])"
    rf"|^ {{0,3}}\[(?P<name>[^\[\]^\n]++)\]:[ \t]*+(?P<defined>{_TARGET}++)"
    r"(?=[ \t]*(?:[\"'(].*)?\r?$)"
    rf"|(?P<open>!?\[)|(?P<close>\])(?:\(\s*+(?P<target>{_TARGET}*+){_TITLE}\s*+\))?"
    r"|(?P<address>https?://[^\s<>()\[\]\"`]*[^\s<>()\[\]\"`.,;:!?*']))",
    re.M,
)
_MARKUP = re.compile(r"[\\`*_<&\[\n]")
_OPENS_MARKUP = re.compile(r"[\\`*<&\[\n]|(?<![^\W_])_")
_SIMPLE_CODE = re.compile(r"(?<!`)`(?! )([^`\n]++)`(?!`)")
_FORMULA = re.compile(r"(?<![\\\w])\$(?=[^$`\s])(?>[^$`]*?\\[a-zA-Z])[^$`]*+(?<!\s)\$")
_TAGS = {"<br>": "\n", "<del>": "~~", "</del>": "~~"}


def links_in(text: str, start: int, end: int) -> list[LinkSpan]:
    """Those of one block, in the order of their ends."""
    links: list[LinkSpan] = []
    opened: list[int] = []
    for match in _LINKS.finditer(text, start, end) if _MAY_LINK.search(text, start, end) else ():
        (first, last), kind = match.span(), match.lastgroup
        if kind == "open":
            opened.append(first)
        elif kind == "close":
            del opened[-1:]
        elif kind == "target" and opened:
            at, target = opened.pop(), match["target"]
            while links and links[-1].kind == "address" and links[-1].start > at:
                links.pop()
            if text[at] == "!":
                links.append(
                    LinkSpan("image", at, first, last, target, unescape(text[at + 2 : first]))
                )
            else:
                links.append(LinkSpan("link", at, first, last, target))
        elif kind == "defined":
            name = match["name"]
            links.append(LinkSpan("reference", first, match.end("name"), last, match[kind], name))
        elif kind == "address":
            links.append(LinkSpan("address", first, first, last, match[0]))
        elif kind == "figure":
            label, selector, file = (match[each] or "" for each in ("label", "selector", "file"))
            links.append(LinkSpan("figure", first, last, last, file, unescape(label), selector))
    return links


def plain(inline: str, references: dict[str, Any] | None = None) -> str:
    """Without its markup. Struck-out text keeps its tildes, or an old price would join the new."""
    pieces = _SIMPLE_CODE.split(inline)
    if not _OPENS_MARKUP.search(" ".join(pieces[::2])):
        return "".join(pieces).strip()
    # TeX is written as it is, so its backslashes and stars are no markup.
    inline = _FORMULA.sub(lambda tex: _MARKUP.sub(r"\\\g<0>", tex[0]), inline)
    words: list[str] = []
    _gather(_parser().parseInline(inline, {"references": references or {}}), words)
    return "".join(words).strip()


def _gather(tokens: "list[Token]", words: list[str]) -> None:
    opens = False
    for token in tokens:
        text = token.content
        if token.children is not None:
            _gather(token.children, words)
        elif token.type == "html_inline":
            tag = re.sub(r"\s*/>", ">", text.lower())
            if tag in _TAGS and not (tag == "<br>" and words[-1:] == ["\n"]):
                words.append(_TAGS[tag])
            opens = opens or tag == "<sup>"
        elif token.type in ("softbreak", "hardbreak"):
            words.append(" ")
        elif token.type == "link_open":
            opens = True
        elif text:
            # A raised or linked digit after a number is an exponent or a footnote's mark.
            is_raised = opens and text[0].isdigit() and words and words[-1][-1].isdigit()
            words.append(f"^{text}" if is_raised else text)
            opens = False


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt  # Slow to import, and most pages have no use for it.

    return MarkdownIt("commonmark")
