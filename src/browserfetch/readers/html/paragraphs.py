"""Walks a cleaned tree, gathering its text into paragraphs. `blocks.py` adds the other blocks."""

import re
from collections.abc import Callable, Iterable, Iterator

from browserfetch.document import blocks as b
from browserfetch.document.blocks import BREAK, Block, Line, Paragraph, Span, SpanKind, text_of
from browserfetch.document.characters import one_line
from browserfetch.readers.html.css.looks import BLOCK_TAGS
from browserfetch.readers.html.elements.media import image_of
from browserfetch.readers.html.elements.notes import KIND, KINDS
from browserfetch.readers.html.tree import Node, attribute, index_of, only_text
from browserfetch.readers.links import Resolver

MAX_NESTING = 32
"""Lists, quotes and the like that lie deeper keep their text and lose their markers."""

_PARAGRAPH, _SPACE = "\n", " "
_GAPS = dict.fromkeys(("button", "label", "select"), _SPACE)
_GAPS |= dict.fromkeys((*BLOCK_TAGS, "dir", "option"), _PARAGRAPH)
_ROLES = {"table": "table", "grid": "table", "treegrid": "table", "heading": "h2"}
_ROLES |= {"list": "ul", "note": "div"}
_STRESS: dict[str | None, SpanKind] = {"b": "strong", "i": "em", "s": "del", "strike": "del"}
_STRESS |= {kind: kind for kind in _STRESS.values()}
_MAY_HOLD_ENTRIES = frozenset(("", "item", "strong", "em", "a", "code"))
_NO_ID = ("", 0)
_ANY_ID, _EMPTY, _NAMED, _NEVER = 1, 2, 3, 4
"""How surely an id marks a place: on any element, on one that is only an anchor, as `<a name>`."""
_TELLING = ("id", "name", "role", "data-bf", KIND)
_BLANK = " \n\t\r\f\xa0\u200b\ufeff"


class ParagraphWalk:
    """Gathers the current paragraph in `_line`, and the current container's blocks in `_blocks`.

    An id leads to the heading or defined term that follows it, or else to the one that it stands
    under. An anchor with no text between it and a paragraph leads to that paragraph,
    which then opens an entry.
    """

    def __init__(self, resolve: Resolver) -> None:
        self._resolve = resolve
        self._ordinary: dict[int, str] = {}
        """The tag of each element that is known to have no attribute that matters here."""
        self._line: Line = []
        self._blocks: list[Block] = []
        self._open: list[str] = []
        """The kinds of container and span that the walk is in."""
        self._waiting: list[str] = []
        """Ids with no text after them yet."""
        self._leading = _NO_ID
        """The strongest of those, and its strength."""
        self._seen: set[str] = set()
        self._section_ids: list[str] = []
        self._entry_ids: list[str] = []
        """Those of the paragraph that is being gathered."""
        self._outer_lines: list[Line] = []
        self._last_block: Block | None = None
        self._alert = 0
        self._leaves: dict[str, Callable[[Node], None]] = {
            "br": lambda node: self._line.append(BREAK),
            "img": self._image,
            "input": self._checkbox,
            "bf-math": self._math,
            "bf-note": lambda node: self._line.append(Span("note", [node.text()])),
        }
        """These handlers do not walk on, so they apply at any depth."""
        self._handlers = self._leaves | {
            "a": self._link,
            "q": lambda node: self._span("quotation", "q", node),
            **dict.fromkeys(("sup", "sub"), self._script),
            **dict.fromkeys(("code", "kbd", "samp", "tt"), self._code),
            **dict.fromkeys(filter(None, _STRESS), self._stress),
        }

    def blocks_of(self, scopes: list[Node]) -> list[Block]:
        if scopes and (index := index_of(scopes[0])):
            self._ordinary = dict(index.tags)
            for name in _TELLING:
                for number in index.attributes[name]:
                    self._ordinary.pop(number, None)
        for scope in scopes:
            self._walk([scope])
            self._end_paragraph()
        self._saw_text("block")
        # The handlers refer to the walk, and would keep all that it holds until a collection.
        self._handlers = self._leaves = {}
        return self._blocks

    def _walk(self, nodes: Iterable[Node]) -> None:  # noqa: C901
        """Plain wrappers are entered without recursion, so any depth will do."""
        handlers = self._handlers if len(self._open) < MAX_NESTING else self._leaves
        line, waiting, ordinary = self._line, self._waiting, self._ordinary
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
                if tag := ordinary.get(node.mem_id):
                    gap = _GAPS.get(tag)
                else:
                    tag, gap = self._as_what(node)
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

    def _as_what(self, node: Node) -> tuple[str, str | None]:
        """Notes an element's id. Returns the tag that it stands for, and what sets it apart."""
        tag, given = node.tag or "", node.attributes
        if name := given.get("id") or (tag == "a" and given.get("name")):
            self._waiting.append(name)
            if (strength := _strength(node, given)) > self._leading[1]:
                self._leading = name, strength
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
        if has_content(line):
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

    def _saw_text(self, kind: str = "") -> None:
        """Gives the waiting ids their place. `kind` is that of a span that the text is in."""
        ids = [name for name in self._waiting if name not in self._seen]
        self._seen.update(ids)
        self._waiting.clear()
        self._section_ids += ids
        (name, strength), self._leading = self._leading, _NO_ID
        if name in ids and strength >= self._needed_for_entry(kind):
            self._entry_ids = ids[ids.index(name) :]

    def _needed_for_entry(self, kind: str) -> int:
        """An anchor marks a place. Any other id does so only on a line that starts like a term."""
        last, kinds = self._last_block, {kind, *self._open}
        if last is None or not kinds <= _MAY_HOLD_ENTRIES:
            return _NEVER
        if any(map(has_content, (self._line, *self._outer_lines))):
            return _NEVER
        if isinstance(last, b.Heading) and last.anchor:
            return _NAMED
        return _ANY_ID if kinds & {"strong", "code"} and "item" not in kinds else _EMPTY

    def _begin(self) -> list[str]:
        """Starts a section or a definition, and returns the list that gathers its ids."""
        self._section_ids = []
        self._saw_text("block")
        return self._section_ids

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
        last = self._line[-1] if self._line else ""
        after_digit = (last if isinstance(last, str) else text_of([last]))[-1:].isdigit()
        line, blocks = self._inline("", node)
        tags = () if only_text(node) else [each.tag for each in node.traverse()]
        if blocks:
            self._add(*blocks)
        elif "bf-note" in tags:
            self._line += line
        elif "a" in tags:
            self._line += _bracketed(line) if after_digit and text_of(line)[:1].isalnum() else line
        else:
            self._line += b.scripted(line, node.tag == "sup", after_digit)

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


def _strength(node: Node, given: dict[str, str | None]) -> int:
    if node.tag == "a":
        return _NAMED if "name" in given else _ANY_ID if "href" in given else _EMPTY
    return _EMPTY if node.tag in ("span", "hr") and node.first_child is None else _ANY_ID


def has_content(line: Line) -> bool:
    for part in line:
        if isinstance(part, str):
            if part.strip(_BLANK):
                return True
        elif part.kind in ("image", "figure") or has_content(part.parts):
            return True
    return False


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
    first = next(part for part in line if has_content([part]))
    return isinstance(first, Span) and first.kind == "image"
