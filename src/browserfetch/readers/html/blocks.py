"""Turns a cleaned tree into blocks, in one walk. All the text that is left in the tree is kept."""

import re
from collections.abc import Iterator

from browserfetch.document import blocks as b
from browserfetch.document.blocks import BREAK, Block, Line, Paragraph, Span, text_of
from browserfetch.document.characters import one_line
from browserfetch.readers.html.elements.editing import contents
from browserfetch.readers.html.elements.media import embed_of
from browserfetch.readers.html.elements.notes import KIND
from browserfetch.readers.html.elements.tables import data_table
from browserfetch.readers.html.paragraphs import ParagraphWalk, has_content
from browserfetch.readers.html.tree import (
    HEADING_TAGS,
    HEADINGS,
    Node,
    attribute,
    children,
    only_text,
)
from browserfetch.readers.links import Resolver

_NOT_IN_HEADINGS = frozenset(("pre", "table", "ul"))
_SHORT_CELL = 300


class Walk(ParagraphWalk):
    def __init__(self, resolve: Resolver) -> None:
        super().__init__(resolve)
        self.inline_images: dict[str, str] = {}
        """The data URI of each figure that has one, by its selector."""
        self._leaves |= {
            "hr": lambda node: self._add(b.Rule()),
            "pre": self._code_block,
            "bf-figure": self._figure,
            **dict.fromkeys(("iframe", "frame", "video", "audio", "embed"), self._embed),
        }
        self._handlers |= self._leaves | {
            "blockquote": self._quote,
            "dl": self._definitions,
            "table": self._table,
            "tr": self._row,
            "bf-callout": self._callout,
            "bf-footnote": self._footnote,
            **dict.fromkeys(("ul", "ol", "menu", "dir"), self._list),
            **dict.fromkeys(HEADING_TAGS, self._heading),
        }

    def _code_block(self, node: Node) -> None:
        self._saw_text("block")
        if (text := node.text()).strip():
            language = re.sub(r"[^\w#+.-]", "", attribute(node, "data-bf-language"))
            code = self._last_block = b.Code(text, language)
            self._add(Paragraph(b.as_line([code])) if self._on_one_line else code)

    def _figure(self, node: Node) -> None:
        selector, file = attribute(node, "selector"), attribute(node, "file")
        if selector and file.startswith("data:") and file != "data:,":
            self.inline_images[selector] = file
        url = self._resolve(file) if file and not file.startswith("data:") else ""
        self._saw_text("block")
        self._add(Paragraph([Span("figure", [attribute(node, "label")], url, selector)]))

    def _embed(self, node: Node) -> None:
        label, url = embed_of(node, self._resolve)
        if url and "a" not in self._open:
            self._add(Paragraph([Span("link", [label], url)]))

    def _heading(self, node: Node) -> None:
        inner = [] if only_text(node) else [*node.traverse()][1:]
        tags = [each.tag for each in inner]
        is_mixed = not _NOT_IN_HEADINGS.isdisjoint(tags)
        if self._on_one_line or is_mixed or (tags.count("p") > 1 and node.css_first("p + p")):
            self._plainly(node)
            return
        title, anchor = one_line(node.text()), node.id or ""
        for each in () if anchor else inner:
            if name := each.id or (each.tag == "a" and attribute(each, "name")):
                anchor = name if each.tag in ("a", "span") else ""
                break
        anchor = anchor or (self._waiting[-1] if self._waiting else "")
        ids = self._begin() if title else []
        if blocks := self._within("heading", node.iter(include_text=True)):
            tag = node.tag or ""
            level = _number(node, "aria-level", int(tag[1]) if tag in HEADING_TAGS else 2)
            heading = b.Heading(min(max(level, 1), 6), b.as_line(blocks), anchor, title, ids=ids)
            self._add(heading)
            self._last_block = heading

    def _quote(self, node: Node) -> None:
        # Generators use a quote with a class only to indent a listing, or another such quote.
        held = [each.tag for each in contents(node)] if "class" in node.attrs else []
        if self._on_one_line or held in (["blockquote"], ["pre"]):
            self._plainly(node)
        elif blocks := self._within("quote", node.iter(include_text=True)):
            self._add(b.Quote(blocks))

    def _callout(self, node: Node) -> None:
        kind = attribute(node, KIND)
        self._alert = node.mem_id  # Now it is walked as the table, list or box that it is.
        if blocks := self._within("quote", [node]):
            alert = b.Quote(blocks, kind)
            self._add(Paragraph(b.as_line([alert])) if self._on_one_line else alert)

    def _footnote(self, node: Node) -> None:
        blocks = self._within("footnote", node.iter(include_text=True))
        self._add(b.Footnote(attribute(node, "label"), blocks))

    def _list(self, node: Node) -> None:
        items: list[b.Item] = []
        ordered, number, step = node.tag == "ol", 1, 1
        if ordered:
            step = -1 if "reversed" in node.attrs else 1
            number = _number(node, "start", len(children(node)) if step < 0 else 1)
        for child in _items(node):
            blocks, tag = self._within("item", (child,)), child.tag
            if tag == "li" or (blocks and not (items and tag in ("ul", "ol"))):
                number = _number(child, "value", number) if ordered and tag == "li" else number
                if blocks:
                    items.append(b.Item(_as_task(blocks), number if ordered else None))
                number = max(number + step, 0)
            elif blocks:
                items[-1].blocks.extend(blocks)
        if not ordered and all(type(item.blocks[0]) is b.Heading for item in items):
            # Sections that a page sets out as a list. Their headings say more than bullets would.
            self._add(*(block for item in items for block in item.blocks))
        elif items:
            self._add(b.List(items))

    def _definitions(self, node: Node) -> None:
        if self._on_one_line:
            self._plainly(node)
            return
        if _is_contents(node) and ("contents" in self._open or len(node.css("dt")) > 1):
            items: list[list[Block]] = [[]]
            for member, _ in _members(node):
                items += [[]] if member.tag == "dt" else []
                items[-1] += self._within("contents", [member])
            self._add(b.List([b.Item(blocks) for blocks in items if blocks]))
            return
        nests = len(node.css("dl")) > 1
        terms: list[Node] = []
        meanings: list[Node] = []
        members = [*_members(node)]
        # Where each `dd` comes before its `dt`, as a figure does before its label, it is the term.
        tags = [member.tag for member, _ in members]
        leading = "dd" if tags == ["dd", "dt"] * (len(tags) // 2) else "dt"
        for member, group in members:
            if member.tag == leading and meanings:
                self._definition(terms, meanings, nests)
                terms, meanings = [], []
            self._waiting += filter(None, [group])
            (terms if member.tag == leading else meanings).append(member)
        self._definition(terms, meanings, nests)

    def _definition(self, terms: list[Node], meanings: list[Node], nests: bool) -> None:
        is_named = self._waiting or any(term.css_first("[id], a[name]") for term in terms)
        is_term = bool(is_named and terms and terms[0].css_first(HEADINGS) is None)
        outer = self._section_ids
        ids = self._begin() if is_term else []
        above = self._within("term", terms)
        below = [blocks for each in meanings if (blocks := self._within("definition", [each]))]
        if self._section_ids is ids:  # No heading has come since.
            self._section_ids = outer
        body = [block for blocks in below for block in blocks]
        if not above or b.Heading in map(type, (*above, *body)):
            # Such a list only lays sections out, and a section is not indented.
            self._add(*([b.Definition(above, [], ids=ids)] if is_term and above else above), *body)
        else:
            self._add(b.Definition(above, below, nests, ids=ids if is_term else ()))

    def _table(self, node: Node) -> None:
        table = None if self._on_one_line else data_table(node)
        if table is None:
            self._plainly(node)
            return
        self._add(*self._within("", table.before))
        rows: list[list[b.Cell]] = []
        for cells in table.rows:
            rows.append(row := [])
            for cell, _, columns, spanned in cells:
                line = self._cell(cell)
                row.append(line if columns == spanned == 1 else b.Merged(line, columns, spanned))
        self._add(b.Table(rows, table.header_rows), *self._within("", table.after))

    def _cell(self, node: Node) -> Line:
        """Most cells hold one text, and need no walk."""
        text = only_text(node)
        if text is None or self._waiting or self._ordinary.get(node.mem_id) not in ("td", "th"):
            return b.as_line(self._within("cell", (node,)))
        if not has_content([text]):
            return []
        self._last_block = Paragraph([text])
        return self._last_block.line

    def _row(self, node: Node) -> None:
        """A row of a table that is not written as one. Short cells stay on their line."""
        cells = [self._within("", [cell]) for cell in node.iter(include_text=True)]
        blocks = [block for cell in cells for block in cell]
        short = [each for each in blocks if isinstance(each, Paragraph) and _is_short(each.line)]
        if len(short) == len(blocks) > 1 and all(len(cell) <= 1 for cell in cells):
            row = Span("row", [Span("cell", each.line) for each in short])
            blocks = [Paragraph([row], ids=short[0].ids)]
        self._add(*blocks)


def _is_short(line: Line) -> bool:
    """Whether it has few words, and no break between them."""
    leaves = [*_leaves(line)]
    words = [at for at, leaf in enumerate(leaves) if has_content([leaf])]
    is_broken = any(leaf is BREAK for leaf in leaves[words[0] : words[-1]]) if words else False
    return not is_broken and len(text_of(line)) <= _SHORT_CELL


def _leaves(line: Line) -> Iterator[str | Span]:
    for part in line:
        if isinstance(part, str) or part.kind in ("break", "image"):
            yield part
        else:
            yield from _leaves(part.parts)


def _as_task(blocks: list[Block]) -> list[Block]:
    """Joins a task's box to its words, where style has set them apart."""
    match blocks:
        case [Paragraph(box), Paragraph() as words, *_] if text_of(box[:3]) in ("[x]", "[ ]"):
            words.line = [*box, " ", *words.line]
            return blocks[1:]
    return blocks


def _items(node: Node, depth: int = 3) -> Iterator[Node]:
    """The children of a list, less any boxes that group its items."""
    for child in node.iter(include_text=True, skip_empty=True):
        is_box = child.tag not in ("li", "ul", "ol", "a", "menu", "dir") and child.is_element_node
        inner = [*_items(child, depth - 1)] if is_box and depth else ()
        if inner and any(each.tag == "li" for each in inner):
            yield from inner
        else:
            yield child


def _members(node: Node) -> Iterator[tuple[Node, str | None]]:
    """The terms and meanings of a list. The first of a group comes with the group's id."""
    for child in contents(node):
        if child.tag == "div" and any(each.tag in ("dt", "dd") for each in child.iter()):
            yield from ((each, None if at else child.id) for at, each in enumerate(contents(child)))
        else:
            yield child, None


def _is_contents(node: Node) -> bool:
    """A table of contents defines nothing: its terms are links, with only more terms below."""
    return all(
        member.css_first("a[href]") is not None and member.css_first(HEADINGS) is None
        if member.tag == "dt"
        else [each.tag for each in contents(member)] == ["dl"]
        for member in contents(node)
    )


def _number(node: Node, name: str, default: int) -> int:
    value = attribute(node, name).strip()
    return int(value) if value.isascii() and value.isdigit() and len(value) < 9 else default
