"""Turns a cleaned tree into blocks, in one walk. All the text that is left in the tree is kept."""

import re
from collections.abc import Callable, Iterable, Iterator

from browserfetch.document import blocks as b
from browserfetch.document.blocks import BREAK, Block, Line, Paragraph, Span, SpanKind, text_of
from browserfetch.document.characters import one_line
from browserfetch.readers.html.data_tables import data_table
from browserfetch.readers.html.elements.editing import contents
from browserfetch.readers.html.elements.media import embed_of, image_of
from browserfetch.readers.html.elements.notes import KIND, KINDS
from browserfetch.readers.html.tree import (
    HEADING_TAGS,
    HEADINGS,
    Node,
    attribute,
    children,
    index_of,
    names,
    only_text,
)
from browserfetch.readers.links import Resolver

MAX_NESTING = 32
"""Lists, quotes and the like that lie deeper keep their text and lose their markers."""

_PARAGRAPH, _SPACE = "\n", " "
_GAPS = dict.fromkeys(("button", "label", "select"), _SPACE) | dict.fromkeys(
    HEADING_TAGS
    | names(
        "address article aside blockquote body caption center dd details dialog dir div dl dt "
        "fieldset figcaption figure footer form header hgroup hr legend li main menu nav ol option "
        "p pre search section summary table tbody td tfoot th thead tr ul"
    ),
    _PARAGRAPH,
)
_ROLES = {"table": "table", "grid": "table", "treegrid": "table", "heading": "h2"}
_ROLES |= {"list": "ul", "note": "div"}
_STRESS: dict[str | None, SpanKind] = {"b": "strong", "i": "em", "s": "del", "strike": "del"}
_STRESS |= {kind: kind for kind in _STRESS.values()}
_MAY_HOLD_ENTRIES = frozenset(("", "item", "strong", "em", "a"))
_TELLING = frozenset(("id", "name", "role", "data-bf", KIND))
_NOT_IN_HEADINGS = frozenset(("pre", "table", "ul"))
_BLANK = " \n\t\r\f\xa0\u200b\ufeff"
_SHORT_CELL = 300
_SUFFIXES = ("st", "nd", "rd", "th", "TM")
_TERM = re.compile(r"[-+−]?\w{1,12}(?:[.,]\d{1,12}){0,8}")
_EXPRESSION = re.compile(r"[-+−]?[\w.]{1,6}(?: ?[-+−*/×·] ?[\w.]{1,6}){1,8}")


class Walk:
    """Gathers the current paragraph in `_line`, and the current container's blocks in `_blocks`.

    An id leads to the heading or defined term that follows it, or else to the one that it stands
    under. An anchor in front of a paragraph leads to that paragraph, which then opens an entry.
    """

    def __init__(self, resolve: Resolver) -> None:
        self.inline_images: dict[str, str] = {}
        """The data URI of each figure that has one, by its selector."""
        self._resolve = resolve
        self._known: dict[int, dict[str, str | None]] = {}
        """The attributes that the index has read already."""
        self._line: Line = []
        self._blocks: list[Block] = []
        self._open: list[str] = []
        """The kinds of container and span that the walk is in."""
        self._waiting: list[str] = []
        """Ids with no text after them yet."""
        self._seen: set[str] = set()
        self._section_ids: list[str] = []
        self._entry_ids: list[str] = []
        """Those of the paragraph that is being gathered."""
        self._anchor: Node | None = None
        """The last element with an id that came before any text of its paragraph."""
        self._outer_lines: list[Line] = []
        self._last_block: Block | None = None
        self._alert = 0
        self._leaves: dict[str, Callable[[Node], None]] = {
            "br": lambda node: self._line.append(BREAK),
            "hr": lambda node: self._add(b.Rule()),
            "img": self._image,
            "input": self._checkbox,
            "pre": self._code_block,
            "bf-math": self._math,
            "bf-note": lambda node: self._line.append(Span("note", [node.text()])),
            "bf-figure": self._figure,
            **dict.fromkeys(("iframe", "frame", "video", "audio", "embed"), self._embed),
        }
        """These handlers do not walk on, so they apply at any depth."""
        self._handlers = self._leaves | {
            "a": self._link,
            "q": lambda node: self._span("quotation", "q", node),
            "blockquote": self._quote,
            "dl": self._definitions,
            "table": self._table,
            "tr": self._row,
            "bf-callout": self._callout,
            "bf-footnote": self._footnote,
            **dict.fromkeys(("sup", "sub"), self._script),
            **dict.fromkeys(("code", "kbd", "samp", "tt"), self._code),
            **dict.fromkeys(("ul", "ol", "menu", "dir"), self._list),
            **dict.fromkeys(filter(None, _STRESS), self._stress),
            **dict.fromkeys(HEADING_TAGS, self._heading),
        }

    def blocks_of(self, scopes: Iterable[Node]) -> list[Block]:
        for scope in scopes:
            self._known = index.attributes if (index := index_of(scope)) else {}
            self._walk([scope])
            self._end_paragraph()
        self._anchor = None
        self._saw_text()
        return self._blocks

    def _walk(self, nodes: Iterable[Node]) -> None:  # noqa: C901
        """Plain wrappers are entered without recursion, so any depth will do."""
        handlers = self._handlers if len(self._open) < MAX_NESTING else self._leaves
        line, waiting, known = self._line, self._waiting, self._known
        outer: list[tuple[Iterator[Node], str | None]] = []
        siblings, closing = iter(nodes), None
        while True:
            for node in siblings:
                if (text := node.text_content) is not None:
                    if not text.isspace():
                        if waiting:
                            self._saw_text()
                        line.append(text)
                    elif line or self._outer_lines:
                        line.append(text)
                    continue
                tag = node.tag or ""
                if (given := known.get(node.mem_id)) is None:
                    given = node.attributes
                if _TELLING.isdisjoint(given):
                    gap = _GAPS.get(tag)
                else:
                    tag, gap = self._as_what(node, tag, given)
                if gap is _SPACE:
                    line.append(gap)
                elif gap and line:
                    self._end_paragraph()
                if (handler := handlers.get(tag)) is None:
                    outer.append((siblings, closing))
                    siblings, closing = node.iter(include_text=True), gap
                    break
                handler(node)
                if gap is _SPACE:
                    line.append(gap)
                elif gap and line:
                    self._end_paragraph()
            else:
                if closing is _SPACE:
                    line.append(closing)
                elif closing and line:
                    self._end_paragraph()
                if not outer:
                    return
                siblings, closing = outer.pop()

    def _as_what(
        self, node: Node, tag: str, given: dict[str, str | None]
    ) -> tuple[str, str | None]:
        """Notes an element's id. Returns the tag that it stands for, and what sets it apart."""
        if name := given.get("id") or (tag == "a" and given.get("name")):
            self._waiting.append(name)
            if not (self._line or self._outer_lines) or self._is_line_empty():
                self._anchor = node
        if KIND in given and given[KIND] in KINDS and node.mem_id != self._alert:
            tag = "bf-callout"
        elif "role" in given:
            tag = _ROLES.get(given["role"] or "", tag)
        gap, tokens = _GAPS.get(tag), given.get("data-bf") or ""
        if "beside" in tokens or (gap and "inline" in tokens):
            return tag, _SPACE
        return tag, _PARAGRAPH if "block" in tokens or "frame" in tokens else gap

    def _end_paragraph(self) -> None:
        line = self._line
        if _has_content(line):
            self._last_block = paragraph = Paragraph(line[:])
            self._blocks.append(paragraph)
            if self._entry_ids:
                paragraph.ids, self._entry_ids = self._entry_ids, []
        line.clear()

    def _add(self, *blocks: Block) -> None:
        if self._line:
            self._end_paragraph()
        self._blocks += blocks

    def _within(self, kind: str, nodes: Iterable[Node]) -> list[Block]:
        """The blocks of a container."""
        outer = self._line, self._blocks, self._outer_lines
        self._line, self._blocks, self._outer_lines = [], [], []
        self._open.append(kind)
        self._walk(nodes)
        if self._line:
            self._end_paragraph()
        self._open.pop()
        blocks = self._blocks
        self._line, self._blocks, self._outer_lines = outer
        return blocks

    def _inline(self, kind: str, node: Node) -> tuple[Line, list[Block]]:
        """What an inline element holds: part of a line, or else blocks."""
        if (text := only_text(node)) is not None:
            if self._waiting and not text.isspace():
                self._saw_text(kind)
            return [text], []
        outer = self._line, self._blocks
        self._outer_lines.append(self._line)
        self._line, self._blocks = [], []
        self._open.append(kind)
        self._walk(node.iter(include_text=True))
        if self._blocks:
            self._end_paragraph()
        self._open.pop()
        self._outer_lines.pop()
        inner = self._line, self._blocks
        self._line, self._blocks = outer
        return inner

    def _plainly(self, node: Node) -> None:
        line, blocks = self._inline("", node)
        self._add(*blocks) if blocks else self._line.extend(line)

    @property
    def _on_one_line(self) -> bool:
        return "cell" in self._open or "heading" in self._open

    # Ids

    def _is_line_empty(self) -> bool:
        return not any(map(_has_content, (self._line, *self._outer_lines)))

    def _saw_text(self, kind: str = "") -> None:
        """Gives the waiting ids their place."""
        ids = [name for name in self._waiting if name not in self._seen]
        self._seen.update(ids)
        self._waiting.clear()
        if ids and self._anchor is not None and self._opens_entry(self._anchor, kind):
            self._entry_ids = ids[::-1]
        self._section_ids += ids
        self._anchor = None

    def _opens_entry(self, anchor: Node, kind: str) -> bool:
        """An anchor marks a place. Any other id does so only on a line that starts like a term."""
        last = self._last_block
        if last is None or not _MAY_HOLD_ENTRIES.issuperset(self._open):
            return False
        is_named = anchor.tag == "a" and "name" in anchor.attrs
        if isinstance(last, b.Heading) and last.anchor and not is_named:
            return False
        if anchor.tag == "a":
            return is_named or "href" not in anchor.attrs
        is_empty = anchor.tag in ("span", "hr") and anchor.first_child is None
        return is_empty or (
            (kind in ("strong", "code") or "strong" in self._open) and "item" not in self._open
        )

    def _begin(self) -> list[str]:
        """Starts a section or a definition, and returns the list that gathers its ids."""
        self._section_ids, self._anchor = [], None
        self._saw_text()
        return self._section_ids

    # Spans

    def _stress(self, node: Node) -> None:
        kind = _STRESS[node.tag]
        if kind in self._open or (kind == "strong" and "heading" in self._open):
            self._plainly(node)
        else:
            self._span(kind, kind, node)

    def _span(self, kind: SpanKind, name: str, node: Node) -> None:
        line, blocks = self._inline(name, node)
        if not blocks:
            self._line.append(Span(kind, line))
            return
        for block in blocks:
            if isinstance(block, Paragraph):
                block.line = [Span(kind, block.line)]
        self._add(*blocks)

    def _link(self, node: Node) -> None:
        reference = node.attrs.get("href")
        url = "" if reference in ("", "#") or "a" in self._open else self._resolve(reference)
        if not (url and reference) or (reference[0] == "#" and self._is_permalink(node, reference)):
            self._plainly(node)
            return
        line, blocks = self._inline("a", node)
        if blocks:
            self._add(*_linked(blocks, url))
            return
        if self._line and type(self._line[-1]) is Span and (n := node.prev) and n.tag == "a":
            self._line.append(" ")
        self._line.append(Span("link", line, url))

    def _is_permalink(self, node: Node, reference: str) -> bool:
        """Whether a link leads to the very heading or element that it is."""
        is_route = reference.startswith("#/") and "?id=" not in reference
        return not is_route and ("heading" in self._open or reference[1:] == node.id)

    def _code(self, node: Node) -> None:
        url = ""
        if (text := only_text(node)) is None:
            inner = [*node.traverse(include_text=True)]
            tags = [each.tag for each in inner]
            if "pre" in tags:
                self._plainly(node)
                return
            texts = (
                each.text_content or " " * (tag == "br")
                for each, tag in zip(inner, tags, strict=True)
            )
            text = re.sub(r"\s+", " ", "".join(texts))
            link = node.css_first("a[href]") if "a" in tags and "a" not in self._open else None
            if link is not None and one_line(link.text()) == one_line(text):
                url = self._resolve(attribute(link, "href"))
        if self._waiting:
            self._saw_text("code")
        code = Span("code", [text])
        self._line.append(Span("link", [code], url) if url else code)

    def _script(self, node: Node) -> None:
        """Keeps 10<sup>3</sup> from becoming 103, and 340 with footnote 2 from becoming 3402."""
        text = node.text().strip()
        last = self._line[-1] if self._line else ""
        after_digit = (last if isinstance(last, str) else text_of([last]))[-1:].isdigit()
        line, blocks = self._inline("", node)
        if blocks:
            self._add(*blocks)
        elif only_text(node) is None and node.css_first("a, bf-note") is not None:
            if after_digit and text[:1].isalnum() and node.css_first("bf-note") is None:
                line = _bracketed(line)
            self._line += line
        elif _TERM.fullmatch(text) and text not in _SUFFIXES:
            runs_on = after_digit and text[0].isdigit()
            self._line += ["^" if node.tag == "sup" else "_" * runs_on, *line]
        elif _EXPRESSION.fullmatch(text):
            self._line += ["^(" if node.tag == "sup" else "_(", *line, ")"]
        else:
            self._line += line

    def _math(self, node: Node) -> None:
        if "display" in node.attrs and not self._on_one_line:
            self._add(b.Formula(node.text()))
        else:
            self._line.append(Span("math", [node.text()]))

    def _image(self, node: Node) -> None:
        alt, url = image_of(node, self._resolve)
        if url:
            self._line.append(Span("image", [alt], url))
        elif alt:
            self._line.append(f" {alt} " if len(alt) > 2 else alt)

    def _checkbox(self, node: Node) -> None:
        if attribute(node, "type") == "checkbox" and ("item" in self._open or self._on_one_line):
            self._line.append("[x] " if "checked" in node.attrs else "[ ] ")

    # Blocks

    def _code_block(self, node: Node) -> None:
        self._anchor = None
        self._saw_text()
        if (text := node.text()).strip():
            language = re.sub(r"[^\w#+.-]", "", attribute(node, "data-bf-language"))
            code = self._last_block = b.Code(text, language)
            self._add(Paragraph(b.as_line([code])) if self._on_one_line else code)

    def _figure(self, node: Node) -> None:
        selector, file = attribute(node, "selector"), attribute(node, "file")
        if selector and file.startswith("data:") and file != "data:,":
            self.inline_images[selector] = file
        url = self._resolve(file) if file and not file.startswith("data:") else ""
        self._anchor = None
        self._saw_text()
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
        for member, group in _members(node):
            if member.tag == "dt" and meanings:
                self._definition(terms, meanings, nests)
                terms, meanings = [], []
            self._waiting += filter(None, [group])
            (terms if member.tag == "dt" else meanings).append(member)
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
                line = b.as_line(self._within("cell", (cell,)))
                row.append(line if columns == spanned == 1 else b.Merged(line, columns, spanned))
        self._add(b.Table(rows, table.header_rows), *self._within("", table.after))

    def _row(self, node: Node) -> None:
        """A row of a table that is not written as one. Short cells stay on their line."""
        cells = [self._within("", [cell]) for cell in node.iter(include_text=True)]
        blocks = [block for cell in cells for block in cell]
        short = [each for each in blocks if isinstance(each, Paragraph) and _is_short(each.line)]
        if len(short) == len(blocks) > 1 and all(len(cell) <= 1 for cell in cells):
            row = Span("row", [Span("cell", each.line) for each in short])
            blocks = [Paragraph([row], ids=short[0].ids)]
        self._add(*blocks)


def _has_content(line: Line) -> bool:
    for part in line:
        if isinstance(part, str):
            if part.strip(_BLANK):
                return True
        elif part.kind in ("image", "figure") or _has_content(part.parts):
            return True
    return False


def _is_short(line: Line) -> bool:
    """Whether it has few words, and no break between them."""
    leaves = [*_leaves(line)]
    words = [at for at, leaf in enumerate(leaves) if _has_content([leaf])]
    is_broken = any(leaf is BREAK for leaf in leaves[words[0] : words[-1]]) if words else False
    return not is_broken and len(text_of(line)) <= _SHORT_CELL


def _leaves(line: Line) -> Iterator[str | Span]:
    for part in line:
        if isinstance(part, str) or part.kind in ("break", "image"):
            yield part
        else:
            yield from _leaves(part.parts)


def _bracketed(marks: Line) -> Line:
    links = [mark for mark in marks if isinstance(mark, Span) and mark.kind == "link"]
    for link in links:
        link.parts = [f"[{text_of(link.parts)}]"]
    return marks if links else ["[", text_of(marks), "]"]


def _linked(blocks: list[Block], url: str) -> list[Block]:
    """A link around blocks goes on their title, or failing that on their first words."""
    paragraphs = [block for block in blocks if isinstance(block, Paragraph)]
    titles: list[Paragraph | b.Heading] = [each for each in blocks if isinstance(each, b.Heading)]
    titles += [each for each in paragraphs if not _starts_with_image(each.line)] or paragraphs
    first = blocks[0]
    while isinstance(first, b.List) and first.items and not titles:
        first = first.items[0].blocks[0]
        titles += [first] if isinstance(first, Paragraph) else []
    if not titles:
        return [*blocks, Paragraph([Span("link", ["Link"], url)])]
    titles[0].line = [Span("link", titles[0].line, url)]
    return blocks


def _starts_with_image(line: Line) -> bool:
    first = next(part for part in line if _has_content([part]))
    return isinstance(first, Span) and first.kind == "image"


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
