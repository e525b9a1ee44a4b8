"""Writes blocks: headings, code, quotes, lists and tables."""

import re
from collections.abc import Iterator

from browserfetch.readers.characters import one_line, visible
from browserfetch.readers.html.elements import tables
from browserfetch.readers.html.elements.editing import contents
from browserfetch.readers.html.elements.media import embed_of
from browserfetch.readers.html.elements.notes import KIND
from browserfetch.readers.html.tree import HEADING_TAGS, Node, attribute, children
from browserfetch.readers.links import Resolver
from browserfetch.readers.markdown.definitions import DefinitionWriter
from browserfetch.readers.markdown.flow import Block, Flow, indent, join
from browserfetch.readers.markdown.syntax import Markdown

_SHORT_CELL = 300
_ADDRESS = re.compile(r"\]\([^ )]*+")


class Writer(DefinitionWriter):
    def __init__(self, syntax: Markdown, resolve: Resolver) -> None:
        super().__init__(syntax, resolve)
        self.inline_images: dict[str, str] = {}
        self._handle("hr", lambda node, flow: flow.add_block("rule", syntax.rule()), leaf=True)
        self._handle("pre", self._code_block, leaf=True)
        self._handle("iframe frame video audio embed", self._embed, leaf=True)
        self._handle("bf-figure", self._figure, leaf=True)
        self._handle(" ".join(HEADING_TAGS), self._heading)
        self._handle("blockquote", self._quote)
        self._handle("ul ol menu dir", self._list)
        self._handle("bf-footnote", self._footnote)
        self._handle("table", self._table)
        self._handle("tr", self._row)
        self._handle("bf-callout", self._callout)

    def _code_block(self, node: Node, flow: Flow) -> None:
        text = visible(node.text())
        self.sections.saw_text()
        if self._on_one_line:
            lines = (self._syntax.code(line) for line in text.split("\n") if line.strip())
            flow.add_block("paragraph", "\n".join(lines))
        elif text.strip():
            flow.add_block("code", self._syntax.code_block(text, _language(node)))

    def _heading(self, node: Node, flow: Flow) -> None:
        title = one_line(node.text())
        if self._on_one_line or node.css_first("pre, table, ul, p + p") is not None:
            self._plainly(node, flow)
            return
        level = _level(node)
        named = node.css_first("[id], a[name]")
        anchor = node.id or ""
        if not anchor and named is not None and named.tag in ("a", "span"):
            anchor = named.id or attribute(named, "name")
        sign = self.sections.begin(level, title, visible(anchor)) if title else ""
        if text := self._as_line(self._inside("heading", node).finish(), " "):
            flow.add_block("heading", sign + self._syntax.heading(level, text))

    def _quote(self, node: Node, flow: Flow) -> None:
        # Generators use a quote with a class only to indent a listing, or another such quote.
        held = [each.tag for each in contents(node)] if "class" in node.attrs else []
        is_wrapper = held in (["blockquote"], ["pre"])
        if self._on_one_line or is_wrapper:
            self._plainly(node, flow)
        elif text := join(self._inside("quote", node).finish(), self._syntax):
            flow.add_block("other", self._syntax.quote(text))

    def _callout(self, node: Node, flow: Flow) -> None:
        kind = attribute(node, KIND)
        del node.attrs[KIND]  # Now it is written as the table, list or box that it is.
        blocks = self._within("quote", [node]).finish()
        if blocks and self._on_one_line:
            flow.add_block("paragraph", f"{kind.title()}: " + self._as_line(blocks, "\n"))
        elif blocks:
            gap = "\n" if blocks[0].kind == "paragraph" else "\n\n"
            text = self._syntax.note(kind) + gap + join(blocks, self._syntax)
            flow.add_block("other", self._syntax.quote(text))

    def _list(self, node: Node, flow: Flow) -> None:
        items: list[tuple[int, list[Block]]] = []
        number = _number(node, "start", 1)
        step = -1 if "reversed" in node.attrs else 1
        if step < 0:
            number = _number(node, "start", len(children(node)))
        for child in _items(node):
            if child.is_empty_text_node:
                continue
            blocks = self._within("item", [child]).finish()
            if child.tag == "li" or (blocks and not (items and child.tag in ("ul", "ol"))):
                number = _number(child, "value", number) if child.tag == "li" else number
                items += [(number, blocks)] if blocks else []
                number = max(number + step, 0)
            elif blocks:
                items[-1][1].extend(blocks)
        ordered = node.tag == "ol"
        if not ordered and all(blocks[0].kind == "heading" for _, blocks in items):
            # Sections that a page sets out as a list. Their headings say more than bullets would.
            for block in (block for _, blocks in items for block in blocks):
                flow.add_block(*block)
            return
        texts = [self._item(f"{n}. " if ordered else "- ", blocks) for n, blocks in items]
        late = ordered and items and items[0][0] != 1
        flow.add_block("late list" if late else "list", "\n".join(texts))

    def _item(self, marker: str, blocks: list[Block]) -> str:
        if self._on_one_line:
            return marker + self._as_line(blocks, "\n")
        if blocks[0].text in ("[x]", "[ ]") and blocks[1:] and blocks[1].kind == "paragraph":
            # Style sets a task's box apart from its words.
            blocks = [Block("paragraph", f"{blocks[0].text} {blocks[1].text}"), *blocks[2:]]
        text = join(blocks, self._syntax, tight=True)
        if text.startswith(("\\[x] ", "\\[ ] ")):
            text = text[1:]
        return marker + indent(text, len(marker))

    def _footnote(self, node: Node, flow: Flow) -> None:
        text = join(self._inside("footnote", node).finish(), self._syntax)
        label = self._syntax.footnote(one_line(attribute(node, "label")))
        flow.add_block("other", f"{label}: " + indent(text, 4))

    def _table(self, node: Node, flow: Flow) -> None:
        table = None if self._on_one_line else tables.data_table(node)
        if table is None:
            self._plainly(node, flow)
            return
        self._beside_table(table.before, flow)
        if lines := tables.grid(table.rows, self._cell):
            flow.add_block("other", self._syntax.table(lines))
        self._beside_table(table.after, flow)

    def _row(self, node: Node, flow: Flow) -> None:
        """A row of a table that is not written as one. Short cells stay on their line."""
        cells = [self._within("", [cell]).finish() for cell in node.iter(include_text=True)]
        blocks = [block for cell in cells for block in cell]
        if all(len(cell) <= 1 for cell in cells) and all(map(_is_short, blocks)):
            flow.add_block("paragraph", " | ".join(block.text for block in blocks))
        else:
            for block in blocks:
                flow.add_block(*block)

    def _beside_table(self, nodes: list[Node], flow: Flow) -> None:
        self._wrap(self._within("", nodes), flow, "", str)

    def _cell(self, node: Node) -> str:
        return self._as_line(self._within("cell", [node]).finish(), self._syntax.cell_break)

    def _figure(self, node: Node, flow: Flow) -> None:
        selector, file = attribute(node, "selector"), attribute(node, "file")
        if selector and file.startswith("data:") and file != "data:,":
            self.inline_images[selector] = file
        url = self._resolve(file) if file and not file.startswith("data:") else ""
        self.sections.saw_text()
        flow.add_block("paragraph", self._syntax.figure(attribute(node, "label"), selector, url))

    def _embed(self, node: Node, flow: Flow) -> None:
        label, url = embed_of(node, self._resolve)
        if url and "a" not in self._open:
            flow.add_block("paragraph", self._syntax.link(self._syntax.text(label, True), url))


def _is_short(block: Block) -> bool:
    words = _ADDRESS.sub("", block.text)
    return block.kind == "paragraph" and "\n" not in words and len(words) <= _SHORT_CELL


def _items(node: Node, depth: int = 3) -> Iterator[Node]:
    """The children of a list, less any boxes that group its items."""
    for child in node.iter(include_text=True):
        is_box = child.is_element_node and child.tag not in ("li", "ul", "ol", "a", "menu", "dir")
        inner = [*_items(child, depth - 1)] if is_box and depth else []
        yield from inner if any(each.tag == "li" for each in inner) else [child]


def _level(node: Node) -> int:
    tag = node.tag or ""
    own = int(tag[1]) if tag in HEADING_TAGS else 2
    return min(max(_number(node, "aria-level", own), 1), 6)


def _number(node: Node, name: str, default: int) -> int:
    value = attribute(node, name).strip()
    return int(value) if value.isascii() and value.isdigit() and len(value) < 9 else default


def _language(block: Node) -> str:
    return re.sub(r"[^\w#+.-]", "", attribute(block, "data-bf-language"))
