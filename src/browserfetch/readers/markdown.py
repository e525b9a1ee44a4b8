"""Finds the layout of Markdown that no writer of ours laid out: a site's own, or a stored page.

The text itself is never changed. It is read line by line, and leniently as to indentation, since
much Markdown is written for MDX. markdown-it's block parser is strict, and many times slower.
"""

import re
from collections.abc import Collection, Iterator
from dataclasses import replace
from functools import cache
from typing import TYPE_CHECKING, Any

from browserfetch.document import signs
from browserfetch.document.characters import one_line
from browserfetch.document.grid import joined_cells, may_be_captions
from browserfetch.document.layout import (
    CELL_EDGE,
    CELL_END,
    ROW_END,
    Layout,
    LinkSpan,
    Part,
    PartKind,
)
from browserfetch.document.model import Heading
from browserfetch.document.outline import MAX_TITLE, MOST_TERMS, Mark, is_label, outline_from
from browserfetch.support.patterns import regex

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

MAX_HTML = 200_000
"""Characters of one table in HTML. A longer one is left unread."""
_DEEPEST_TERM = 40
"""Each definition is searched to its end, so the indentation up to which one counts is limited."""

_FRONT_MATTER = regex(r"---[ \t]*\r?\n(?=[\w\"'-]+:).*?\n(?:---|\.\.\.)[ \t]*\r?$", re.S | re.M)
_ITEM = regex(r"(?:[-+*]|\d{1,9}[.)])[ \t]")
_LINE = regex(rf"((?:[ \t>]|{_ITEM.pattern})*+)(.*)\n?")
_ANY_LINE = regex(r"^.*", re.M)
_FENCE = regex(r"`{3,}+(?=[^`]*$)|~{3,}")
_DELIMITER_ROW = regex(r"[ \t>]*+(?=.*\|)\|?(?: *+:?-++:? *+(?:\||\r?$))++[ \t\r]*+$", re.M)
_ROW = regex(r"\n(?![ \t>]*+(?:```|~~~|# ))(?=.*\|).*")
_ATX = regex(r"(#{1,6})[ \t]++(.*)")
_UNDERLINE = regex(r" {0,3}(=++|--++)[ \t\r]*$", re.M)
_PREFORMATTED = regex(r"<pre\b(?s:(?!</?pre\b).)*+</pre>.*")
_HANGS = regex(r": |\[\^[^\]]+\]:")
_OWN_ANCHOR = regex(r" ?\{:? ?#([^\s{}]+) ?\}$")
# A meaning opens with a colon, or is only indented if it opens with code or a list.
_COLON = regex(r"\n[> ]*+: ")
_INDENTED = regex(r"\n\n  \S")
_MEANING = regex(r"\n(?:[> ]*+: |[> ]*  \S|[> ]*+\n[> ]*+\S)")
_SEPARATOR = regex(f"[{CELL_END}{ROW_END}]")
_HTML_TABLE = regex(rf"<table\b(?s:(?!</?table\b).){{0,{MAX_HTML}}}+</table>", re.I)

_MAY_LINK = regex(r"\][(:]|://|\[Figure")
_TARGET = r"<[^<>\n]*+>|(?:\\[()]|[^\s()]|\([^\s()]*+\))"
_TITLE = r"""(?:\s++(?:"[^"\n]*+"|'[^'\n]*+'|\([^()\n]*+\)))?"""
# markdown-it does not say where a link is. Escapes and code are matched only to be stepped over.
_LINKS = regex(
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
_ESCAPED = regex(r"\\([!-/:-@\[-`{-~])")
_MARKUP = regex(r"[\\`*_<&\[\n]")
_OPENS_MARKUP = regex(r"[\\`*<&\[\n]|(?<![^\W_])_")
_SIMPLE_CODE = regex(r"(?<!`)`(?! )([^`\n]++)`(?!`)")
_FORMULA = regex(r"(?<![\\\w])\$(?=[^$`\s])(?>[^$`]*?\\[a-zA-Z])[^$`]*+(?<!\s)\$")
_TAGS = {"<br>": "\n", "<del>": "~~", "</del>": "~~"}


def layout_of(text: str, named: Collection[int] = ()) -> Layout:
    """`named` are the places that ids lead to. A paragraph at one is taken for a term."""
    parts, links = [], []
    for part in _blocks(text):
        if part.kind not in ("code", "verbatim"):
            links += links_in(text, part.start, part.end)
        if part.kind == "paragraph" and part.indent <= _DEEPEST_TERM:
            parts += _as_term(text, part, part.start in named)
            if is_label(own := text[part.start + part.indent : part.end]):
                part = part._replace(kind="label", title=_label(own))
            elif own == "---":
                part = part._replace(kind="rule")
        parts.append(part)
    return Layout(text, parts, links)


def outline_of(layout: Layout) -> list[Heading]:
    """The headings that stand in no list or quote."""
    marks = []
    for part in layout.parts:
        if part.kind == "heading" and part.indent < 4 and not layout.margin(part).strip():
            own = _OWN_ANCHOR.search(part.title)
            title, anchor = (part.title[: own.start()], own[1]) if own else (part.title, "")
            marks += [Mark(part.level, title, anchor, part.start)] if title else []
    return outline_from(marks, len(layout.text), slugs_work=True)


def front_matter(text: str) -> str:
    match = _FRONT_MATTER.match(text)
    return match[0] if match else ""


def _blocks(text: str) -> Iterator[Part]:
    at, last, after_gap, in_list = len(front_matter(text)), None, True, False
    if at:
        yield Part("verbatim", 0, at)
    while at < len(text) and (line := _LINE.match(text, at)):
        (margin, rest), at = line.groups(), line.end()
        if not rest.strip():
            after_gap = True
            continue
        is_item = bool(margin and _ITEM.search(margin))
        goes_on = last is not None and not after_gap and not is_item
        is_code = margin.startswith(("    ", "\t")) and not in_list
        is_code = is_code and (not last or after_gap or last.kind == "verbatim")
        if not is_code:
            in_list = is_item or bool(_HANGS.match(rest)) or (in_list and bool(margin or goes_on))
        after_gap = False
        kind: PartKind = "verbatim" if is_code else "paragraph"
        if part := _fenced(text, line) or (not is_code and _other_block(text, line)):
            yield from (last, part) if last else (part,)
            at, last = part.end + 1, None
        elif last and goes_on and last.kind == kind:
            last = Part(kind, last.start, line.end(2), last.indent)
        else:
            yield from (last,) if last else ()
            last = Part(kind, line.start(), line.end(2), len(margin))
    yield from (last,) if last else ()


def _fenced(text: str, first: re.Match[str]) -> Part | None:
    if (opening := _FENCE.match(first[2])) is None:
        return None
    fence, indent, quotes = opening[0], len(first[1]), first[1].count(">")
    at, end = first.end(), first.end(2)
    while at < len(text):
        if not quotes:  # No line before the next fence can close it.
            found = text.find(fence, at)
            at = text.rfind("\n", 0, found if found >= 0 else len(text) - 1) + 1
        stop = len(text) if (stop := text.find("\n", at)) < 0 else stop
        lead, has_fence, rest = text[at:stop].partition(fence)
        if quotes and not lead.lstrip().startswith(">"):
            break
        at, end = stop + 1, stop
        is_aligned = lead.count(">") == quotes and len(lead) < indent + 4 and not lead.strip(" \t>")
        if has_fence and is_aligned and not rest.rstrip().strip(fence[0]):
            break
    return Part("code", first.start(), end, indent)


def _other_block(text: str, line: re.Match[str]) -> Part | None:
    """The heading, table or `pre` element that starts on this line."""
    (margin, rest), start, indent = line.groups(), line.start(), len(line[1])
    if heading := _ATX.match(rest):
        title = re.sub(r" #+$", "", heading[2].strip()[:MAX_TITLE])
        return Part("heading", start, line.end(2), indent, _title(title), len(heading[1]))
    if "|" in rest and (row := _DELIMITER_ROW.match(text, line.end())):
        while following := _ROW.match(text, row.end()):
            row = following
        return Part("table", start, row.end(), indent)
    if rest.startswith("<pre") and (element := _PREFORMATTED.match(text, line.start(2))):
        return Part("verbatim", start, element.end(), indent)
    rule = _UNDERLINE.match(text, line.end())
    if rule and indent < 4 and not margin.strip() and rest[0] not in "|<#" and rest.strip("-=\r "):
        return Part("heading", start, rule.end(), indent, _title(rest), 1 if "=" in rule[1] else 2)
    return None


def _title(inline: str) -> str:
    return one_line(_plain(inline[:MAX_TITLE]))


def _label(paragraph: str) -> str:
    """Stress that touches other stress, as in `*n***;**`, is not always read as such."""
    return _title(paragraph.partition("  \n")[0].replace("**", ""))


def _as_term(text: str, part: Part, is_named: bool) -> list[Part]:
    """The definition that a paragraph opens, if it does."""
    first = part.start + part.indent
    colon = _COLON.search(text, first, part.end)
    is_term = colon or (not part.indent and _INDENTED.match(text, part.end))
    if not (is_named or (is_term and not _HANGS.match(text, first))):
        return []
    terms = text[first : colon.start() if colon else part.end].split("  \n", MOST_TERMS)
    title = ", ".join(_title(term.lstrip("> ")) for term in terms[: 1 if is_named else MOST_TERMS])
    end = _definition_end(text, part.start)
    has_meaning = _MEANING.search(text, part.start, end)
    return [Part("definition", part.start, end if has_meaning else part.start, part.indent, title)]


def _definition_end(text: str, start: int) -> int:
    """After its terms, each line of a definition is blank, is indented or opens with a colon.

    work_mem (integer)
    : Sets the memory for a sort.

      A later paragraph.
    """
    depth, in_terms, end = -1, True, start
    for match in _ANY_LINE.finditer(text, start):
        line = match[0]
        depth = len(line) - len(line.lstrip("> ")) if depth < 0 else depth
        outside, inside = line[:depth], line[depth:]
        is_inner = not outside.strip("> ") and inside.startswith(("  ", ": "))
        is_blank = not line.strip("> \r\n")
        if not (in_terms or is_inner or is_blank):
            break
        # In a list, the next entry may follow with no blank line.
        in_terms = in_terms and not (is_inner or is_blank or _ITEM.match(inside))
        end = end if is_blank else match.end()
    return end


def with_plain_tables(layout: Layout) -> Layout:
    """Reads the tables, and the paragraphs beside them, that we did not write."""
    references = {
        " ".join(link.label.upper().split()): {"href": "", "title": ""}
        for link in layout.links
        if link.kind == "reference"
    }
    parts = layout.leaves
    foreign = [at for at, it in enumerate(parts) if not layout.own_draft(it.start, it.end)]
    for at in foreign:
        if (part := parts[at]).kind == "table":
            parts[at] = part._replace(plain=_cells(layout.lines(part), references))
        elif part.kind == "paragraph" and (cells := _cells_of_html(layout, part)):
            parts[at] = part._replace(kind="table", plain=cells)
    for at in may_be_captions(parts).intersection(foreign):
        parts[at] = parts[at]._replace(plain=_plain("\n".join(layout.lines(parts[at])), references))
    return replace(layout, parts=parts)


def _cells(lines: list[str], references: dict[str, Any]) -> str:
    rows = []
    for line in [lines[0], *lines[2:]] if lines[1:] else ():  # A piece may end within the header.
        cells = CELL_EDGE.split(line.strip())
        cells = cells[0 if cells[0] else 1 : None if cells[-1] else -1]
        rows.append([_cell(cell, references) for cell in cells])
    return joined_cells(rows)


def _cell(inline: str, references: dict[str, Any]) -> str:
    return _SEPARATOR.sub(" ", _plain(inline.strip().replace("\\|", "|"), references))


def _cells_of_html(layout: Layout, part: Part) -> str:
    """A site's own Markdown spells a table in HTML where pipes will not do."""
    if (element := _HTML_TABLE.match(layout.text, part.start + part.indent)) is None:
        return ""
    from markdownify import markdownify  # It loads Beautiful Soup, which is slow.

    try:
        converted = layout_of(markdownify(element[0], escape_misc=True))
    except RecursionError:
        return ""
    return next(
        (_cells(converted.lines(it), {}) for it in converted.parts if it.kind == "table"), ""
    )


def links_in(text: str, start: int, end: int) -> list[LinkSpan]:
    """The links of one block, in the order of their ends."""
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
                    LinkSpan("image", at, first, last, target, _unescaped(text[at + 2 : first]))
                )
            else:
                links.append(LinkSpan("link", at, first, last, target))
        elif kind == "defined":
            at, to = match.span("name")
            links.append(LinkSpan("reference", at - 1, to, last, match[kind], match["name"]))
        elif kind == "address":
            links.append(LinkSpan("address", first, first, last, match[0]))
        elif kind == "figure":
            label, selector, file = (match[each] or "" for each in ("label", "selector", "file"))
            links.append(LinkSpan("figure", first, last, last, file, _unescaped(label), selector))
    return links


def _unescaped(text: str) -> str:
    return _ESCAPED.sub(r"\1", text)


def plain_between(layout: Layout, start: int, end: int) -> str:
    """The words of a stretch, which is parsed only if we did not write it."""
    draft = layout.own_draft(start, end)
    return one_line(signs.words(draft) if draft else _plain(layout.text[start:end]))


def _plain(inline: str, references: dict[str, Any] | None = None) -> str:
    """Removes the markup. Struck-out text keeps its tildes, or an old price would join the new."""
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
