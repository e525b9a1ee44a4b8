"""Finds the blocks of a text that no writer of ours has laid out: a site's own, or a stored page.

It goes line by line, and is lenient about indentation, since much Markdown is written for MDX and
the like. markdown-it's block parser is strict about that, and many times slower.
"""

import re
from collections.abc import Collection, Iterator

from browserfetch.document.characters import one_line
from browserfetch.document.layout import Layout, Part, PartKind, plain_layout
from browserfetch.document.model import Heading
from browserfetch.document.outline import MAX_TITLE, MOST_TERMS, Mark, is_label, outline_from
from browserfetch.readers.markdown.spans import links_in, plain

_DEEPEST_TERM = 40
"""Each definition is searched to its end, so the indentation up to which one counts is limited."""

_FRONT_MATTER = re.compile(
    r"---[ \t]*\r?\n(?=[\w\"'-]+:).*?\n(?:---|\.\.\.)[ \t]*\r?$", re.S | re.M
)
_ITEM = re.compile(r"(?:[-+*]|\d{1,9}[.)])[ \t]")
_LINE = re.compile(rf"((?:[ \t>]|{_ITEM.pattern})*+)(.*)\n?")
_ANY_LINE = re.compile(r"^.*", re.M)
_FENCE = re.compile(r"`{3,}+(?=[^`]*$)|~{3,}")
_DELIMITER_ROW = re.compile(r"[ \t>]*+(?=.*\|)\|?(?: *+:?-++:? *+(?:\||\r?$))++[ \t\r]*+$", re.M)
_ROW = re.compile(r"\n(?![ \t>]*+(?:```|~~~|# ))(?=.*\|).*")
_ATX = re.compile(r"(#{1,6})[ \t]++(.*)")
_UNDERLINE = re.compile(r" {0,3}(=++|--++)[ \t\r]*$", re.M)
_PREFORMATTED = re.compile(r"<pre\b(?s:(?!</?pre\b).)*+</pre>.*")
_HANGS = re.compile(r": |\[\^[^\]]+\]:")
_OWN_ANCHOR = re.compile(r" ?\{:? ?#([^\s{}]+) ?\}$")
# A meaning opens with a colon, or is only indented if it opens with code or a list.
_COLON = re.compile(r"\n[> ]*+: ")
_INDENTED = re.compile(r"\n\n  \S")
_MEANING = re.compile(r"\n(?:[> ]*+: |[> ]*  \S|[> ]*+\n[> ]*+\S)")


def layout_of(
    text: str, markdown: bool, media_type: str = "", named: Collection[int] = ()
) -> Layout:
    """`named` are the places that ids lead to. A paragraph at one is taken for a term."""
    if not markdown:
        return plain_layout(text, media_type)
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
    return one_line(plain(inline[:MAX_TITLE]))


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
