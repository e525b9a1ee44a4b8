"""The links, images and figures of a laid-out text, and the text with other links in it."""

from bisect import bisect_right
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import NamedTuple
from urllib.parse import quote

from browserfetch.document import signs
from browserfetch.document.grid import cells_in, joined_cells
from browserfetch.document.layout import Layout, LinkSpan, Part
from browserfetch.document.model import Document
from browserfetch.support.patterns import regex

Edit = tuple[int, int, str]
"""The start and the end of a stretch of text, and what is to stand in its place."""

_BLOCK_MARK = regex(r"\d{1,9}(?=[.)] )|(?=#{1,6} |>|[-+] |```|~~~)")
_MARGIN = regex(r"(?:[ \t>]|[-+*:] |\d{1,9}[.)] )*+")
_WIDEST_MARGIN = 80
_NO_EDGE = regex(r"[^|\n]+")
_UNSAFE = regex(r"[\s()<>\\|`]")


class FigureMark(NamedTuple):
    """An image, or the mark that stands for a drawing."""

    end: int
    """Where the figure is shown: after its mark, and after any link around that."""
    label: str
    selector: str
    url: str

    @property
    def key(self) -> str:
        return self.url or self.selector


def address_of(link: LinkSpan) -> str:
    """Where it leads, as far as its own spelling says."""
    target = link.target.removeprefix("<").removesuffix(">")
    if link.kind in ("address", "figure") or not ("\\" in target or ";" in target):
        return target
    from markdown_it.common.utils import unescapeAll  # Slow to import, and seldom needed.

    return unescapeAll(target)


def figures_in(layout: Layout) -> list[FigureMark]:
    """In reading order. Of a figure that occurs again, only the first mark."""
    link_ends = {link.label_end: link.end for link in layout.links if link.kind == "link"}
    marks: dict[str, FigureMark] = {}
    for link in layout.links:
        if link.kind in ("image", "figure") and (link.target or link.selector):
            end = link_ends.get(link.end, link.end)
            mark = FigureMark(end, link.label, link.selector, address_of(link))
            marks.setdefault(mark.key, mark)
    return [*marks.values()]


def words_of(layout: Layout, start: int = 0, end: int | None = None, *, labels: bool = True) -> str:
    """The text without addresses and the marks of figures, and perhaps without links at all."""
    end, edits = len(layout.text) if end is None else end, []
    first, last = (bisect_right(layout.links, at, key=lambda link: link.end) for at in (start, end))
    for link in layout.links[first:last]:
        if link.kind in ("link", "image", "figure"):
            gone = link.label_end + 1 if labels and link.kind != "figure" else link.start
            edits.append((max(gone - start, 0), link.end - start, ""))
    return edited(layout.text[start:end], edits)[0]


def with_targets(document: Document, relink: Callable[[str, bool], str]) -> Document:
    """`relink` is given each address, and whether it is an image's, and returns the new one."""
    layout, edits, links = document.laid_out(), [], []
    for link in layout.links:
        if link.kind in ("link", "image", "reference") and link.target:
            old = address_of(link)
            if (new := relink(old, link.kind == "image")) != old:
                start = layout.text.index(link.target, link.label_end + 2)
                edits.append((start, start + len(link.target), as_destination(new)))
                link = link._replace(target=edits[-1][2])
        links.append(link)
    return with_edits(document, edits, links)


def as_destination(url: str) -> str:
    """Safe between parentheses or angle brackets, whatever it holds."""
    return _UNSAFE.sub(lambda found: quote(found[0]), url)


def without_targets(document: Document, *, keep_images: bool = False) -> Document:
    """Each link becomes its text. The layout still says where it is and where it led."""
    layout, edits, links = document.laid_out(), [], []
    for link in layout.links:
        if link.kind == "link" or (link.kind == "image" and not keep_images):
            label = link.start + (2 if link.kind == "image" else 1)
            edits += [(link.start, label, ""), (link.label_end, link.end, "")]
            # At the start of a line, the label `1. Setup` would become a list.
            if (mark := _BLOCK_MARK.match(layout.text, label)) and _starts_line(layout, link.start):
                edits.append((mark.end(), mark.end(), "\\"))
            links += [link._replace(kind="text")] if link.kind == "link" else []
        else:
            links.append(link)
    return with_edits(document, edits, links)


def _starts_line(layout: Layout, at: int) -> bool:
    before = layout.text[max(0, at - _WIDEST_MARGIN) : at].rpartition("\n")[2]
    return bool(_MARGIN.fullmatch(before))


def edited(text: str, edits: Iterable[Edit]) -> tuple[str, Callable[[int], int]]:
    """The new text, and where each old offset is in it. An edit within another has no effect."""
    pieces, old, new = [], [0], [0]
    for start, end, replacement in sorted(edits):
        if start >= old[-1]:
            pieces += [text[old[-1] : start], replacement]
            new.append(new[-1] + start - old[-1] + len(replacement))
            old.append(end)

    def moved(at: int) -> int:
        index = bisect_right(old, at) - 1
        shifted = new[index] + at - old[index]
        return shifted if index + 1 == len(new) else min(shifted, new[index + 1])

    return "".join([*pieces, text[old[-1] :]]), moved


def redacted(layout: Layout, edits: list[Edit]) -> Layout:
    """The edits are in order and apart. What they touch keeps no copy of its old text."""
    text, moved = edited(layout.text, edits)

    def is_touched(start: int, end: int) -> bool:
        index = bisect_right(edits, start, key=lambda edit: edit[1])
        return index < len(edits) and edits[index][0] < end

    def cells(table: Part) -> str:
        """They stay in their columns, though an edit takes the bars between them."""
        draft, own = layout.own_draft(table.start, table.end), []
        for start, end, new in edits if draft else ():
            start, end = start - table.start, end - table.start
            if 0 <= start < len(draft):
                own.append((start, end, new + _NO_EDGE.sub("", draft[start:end])))
        rows = cells_in(edited(draft, own)[0])
        return joined_cells([*rows[:1], *filter(any, rows[1:])])

    parts = []
    for part in layout.parts:
        if is_touched(part.start, part.start + part.indent + 1):  # Its markup is gone.
            part = Part("paragraph", part.start, part.end)
        elif is_touched(part.start, part.end):
            plain = cells(part) if part.kind == "table" else ""
            part = part._replace(title=part.title and "…", plain=plain)
        parts += [kept] if (kept := part.moved(moved)).start < kept.end else []
    links = [link.moved(moved) for link in layout.links if not is_touched(link.start, link.end)]
    draft = layout.draft and edited(layout.draft, edits)[0]
    return Layout(text, parts, links, layout.is_markdown, moved(layout.header), draft)


def with_edits(document: Document, edits: list[Edit], links: list[LinkSpan]) -> Document:
    """Edits the content and moves all offsets. `links` are those that remain, as they were.

    What an edit puts in counts as markup, and so is no part of a cell's text.
    """
    if not edits:
        return document
    text, moved = edited(document.content, edits)
    old = document.laid_out()
    blanks = ((start, end, signs.BLANK * len(new)) for start, end, new in edits)
    draft = old.draft and edited(old.draft, blanks)[0]
    parts = [part.moved(moved) for part in old.parts]
    outline = []
    for heading in document.outline:
        start, end = moved(heading.start), moved(heading.start + heading.length)
        outline.append(heading.model_copy(update={"start": start, "length": end - start}))
    anchors = {name: moved(start) for name, start in document.anchors.items()}
    layout = Layout(text, parts, [link.moved(moved) for link in links], draft=draft)
    return replace(document, content=text, outline=outline, anchors=anchors, layout=layout)
