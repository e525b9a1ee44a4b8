"""Walks a pruned tree once and writes it out."""

import re
from collections.abc import Callable, Iterable
from functools import partial

from browserfetch.reading import tables
from browserfetch.reading.characters import one_line, visible
from browserfetch.reading.flow import Block, Flow, join
from browserfetch.reading.links import Resolver
from browserfetch.reading.media import embed_of, image_of
from browserfetch.reading.sections import Sections
from browserfetch.reading.syntax import Markdown
from browserfetch.reading.tree import HEADING_TAGS, Node, attribute, children, names, only_text

MAX_NESTING = 32
"""Lists, quotes and the like that lie deeper keep their text and lose their markers."""

BLOCK_TAGS = HEADING_TAGS | names(
    "address article aside blockquote body caption center dd details dialog dir div dl dt fieldset "
    "figcaption figure footer form header hgroup hr legend li main menu nav ol option p pre search "
    "section summary table tbody td tfoot th thead tr ul"
)
_GAPS = dict.fromkeys(BLOCK_TAGS, "\n") | dict.fromkeys(("button", "label", "select"), " ")
_STRESS = {"b": "strong", "strong": "strong", "i": "em", "em": "em", "s": "del", "del": "del"}
_STRESS["strike"] = "del"
_ROLES = {"table": "table", "grid": "table", "treegrid": "table", "heading": "h2"}
_LINE_STARTS = re.compile(r"\n(?=[^\n])")

Handler = Callable[[Node, Flow], None]


class Writer:
    def __init__(self, syntax: Markdown, resolve: Resolver) -> None:
        self.sections = Sections()
        self._syntax = syntax
        self._resolve = resolve
        self._open: list[str] = []
        self._leaves: dict[str, Handler] = {
            "br": lambda node, flow: flow.add_markup("\n"),
            "hr": lambda node, flow: flow.add_block("rule", syntax.rule()),
            "img": self._image,
            "input": self._checkbox,
            "pre": self._code_block,
            "bf-math": self._math,
            "bf-note": lambda node, flow: flow.add_markup(syntax.footnote(node.text())),
            **dict.fromkeys(("iframe", "frame", "video", "audio", "embed"), self._embed),
        }
        self._handlers: dict[str, Handler] = {
            **self._leaves,
            "a": self._link,
            "blockquote": self._quote,
            "dd": self._definition,
            "q": self._quotation,
            "table": self._table,
            "bf-footnote": self._footnote,
            **dict.fromkeys(("sup", "sub"), self._script),
            **dict.fromkeys(("code", "kbd", "samp", "tt"), self._code),
            **dict.fromkeys(("ul", "ol", "menu", "dir"), self._list),
            **dict.fromkeys(_STRESS, self._stress),
            **dict.fromkeys(HEADING_TAGS, self._heading),
        }

    def write(self, nodes: Iterable[Node]) -> str:
        flow = Flow(self._syntax)
        for node in nodes:
            self._walk([node], flow)
            flow.end_paragraph()
        return join(flow.finish(), self._syntax)

    def _walk(self, nodes: list[Node], flow: Flow) -> None:
        """Plain wrappers are entered without recursion, so any depth will do."""
        waiting, raw = self.sections.waiting, flow.raw
        handlers = self._handlers if len(self._open) < MAX_NESTING else self._leaves
        stack: list[Node | str] = [*nodes[::-1]]
        while stack:
            node = stack.pop()
            if isinstance(node, str):
                flow.add_gap(node)
            elif (text := node.text_content) is not None:
                raw.append(text)
                if waiting and not text.isspace():
                    self.sections.saw_text()
            elif node.is_element_node:
                tag = node.tag or ""
                gap = _GAPS.get(tag)
                if given := node.attributes:
                    if name := given.get("id") or (tag == "a" and given.get("name")):
                        waiting.append(visible(name))
                    tag = _ROLES.get(given.get("role") or "", tag)
                    gap = _styled_gap(given.get("data-bf"), _GAPS.get(tag))
                if gap:
                    flow.add_gap(gap)
                    stack.append(gap)
                if handler := handlers.get(tag):
                    handler(node, flow)
                else:
                    stack += [*node.iter(include_text=True)][::-1]

    def _within(self, kind: str, nodes: Iterable[Node]) -> Flow:
        self._open.append(kind)
        flow = Flow(self._syntax, in_link="a" in self._open)
        self._walk([*nodes], flow)
        self._open.pop()
        return flow

    def _inside(self, kind: str, node: Node) -> Flow:
        return self._within(kind, node.iter(include_text=True))

    def _as_line(self, blocks: list[Block], gap: str) -> str:
        return gap.join(text.replace("\n", gap) for kind, text in blocks if kind != "rule")

    @property
    def _on_one_line(self) -> bool:
        return "cell" in self._open or "heading" in self._open

    def _stress(self, node: Node, flow: Flow) -> None:
        kind = _STRESS[node.tag or ""]
        if kind in self._open or (kind == "strong" and "heading" in self._open):
            self._wrap(self._inside("", node), flow, "", str)
        else:
            self._wrap(self._inside(kind, node), flow, kind, partial(self._syntax.stress, kind))

    def _wrap(self, inner: Flow, flow: Flow, kind: str, spell: Callable[[str], str]) -> None:
        """Inline markup cannot span blocks, so it is put on each paragraph."""
        if not inner.blocks:
            first, *rest = inner.take_line().split("\n\n")
            flow.add_span(kind, first, spell)
            for text in rest:
                flow.end_paragraph()
                flow.add_span(kind, text, spell)
            return
        for block in inner.finish():
            flow.add_block(
                block.kind, spell(block.text) if block.kind == "paragraph" else block.text
            )

    def _link(self, node: Node, flow: Flow) -> None:
        reference = node.attrs.get("href")
        url = "" if reference in ("", "#") or "a" in self._open else self._resolve(reference)
        if not url or ("heading" in self._open and _leads_here(reference or "", node)):
            self._wrap(self._inside("", node), flow, "", str)
            return
        inner = self._inside("a", node)
        spell = partial(self._syntax.link, url=url)
        if not inner.blocks:
            before = node.prev
            if before is not None and before.tag == "a":
                flow.add_gap(" ")
            self._wrap(inner, flow, "", spell)
            return
        # A card: the link goes on its title, or failing that on its first words.
        blocks = inner.finish()
        titles = [block for block in blocks if block.kind == "heading"]
        titles += (b for b in blocks if b.kind == "paragraph" and not b.text.startswith("!["))
        target = titles[0] if titles else blocks[0]
        for block in blocks:
            text = block.text
            if block is target and block.kind in ("heading", "paragraph"):
                start = re.match(r"(?:\0\d+\0(?:#+ )?)?", text).end()  # type: ignore[union-attr]
                text = text[:start] + spell(text[start:])
            flow.add_block(block.kind, text)

    def _code(self, node: Node, flow: Flow) -> None:
        if (text := only_text(node)) and text.isprintable():
            self.sections.saw_text()
            flow.add_span("code", text, self._syntax.code)
            return
        if node.css_first("pre") is not None:
            self._wrap(self._inside("", node), flow, "", str)
            return
        for line_break in node.css("br"):
            line_break.replace_with(" ")
        text = visible(re.sub(r"\s+", " ", node.text()))
        link = None if "a" in self._open else node.css_first("a[href]")
        url = self._resolve(attribute(link, "href")) if link else ""
        self.sections.saw_text()
        if link and url and one_line(link.text()) == text.strip():
            flow.add_span("", text, lambda core: self._syntax.link(self._syntax.code(core), url))
        else:
            flow.add_span("code", text, self._syntax.code)

    def _code_block(self, node: Node, flow: Flow) -> None:
        text = visible(node.text())
        self.sections.saw_text()
        if self._on_one_line:
            lines = (self._syntax.code(line) for line in text.split("\n") if line.strip())
            flow.add_block("paragraph", "\n".join(lines))
        elif text.strip():
            flow.add_block(
                "code", self._syntax.code_block(text, attribute(node, "data-bf-language"))
            )

    def _math(self, node: Node, flow: Flow) -> None:
        if "display" in node.attrs and not self._on_one_line:
            lines = filter(None, map(one_line, node.text().split("\n")))
            flow.add_block("other", self._syntax.math("\n".join(lines), display=True))
        else:
            flow.add_span("", one_line(node.text()), partial(self._syntax.math, display=False))

    def _script(self, node: Node, flow: Flow) -> None:
        """Keeps 10<sup>3</sup> from becoming 103."""
        sign = "^" if node.tag == "sup" else "_"
        text = node.text().strip()
        if re.fullmatch(r"[-+−]?\w{1,12}", text) and text not in ("st", "nd", "rd", "th", "TM"):
            before = flow.raw[-1][-1:] if flow.raw else ""
            if sign == "^" or (before.isdigit() and text[0].isdigit()):
                flow.raw.append(sign if node.css_first("a, bf-note") is None else "")
        self._wrap(self._inside("", node), flow, "", str)

    def _quotation(self, node: Node, flow: Flow) -> None:
        self._wrap(self._inside("q", node), flow, "", '"{}"'.format)

    def _heading(self, node: Node, flow: Flow) -> None:
        title = one_line(node.text())
        if self._on_one_line or node.css_first("pre, table, ul, p + p") is not None:
            self._wrap(self._inside("", node), flow, "", str)
            return
        level = _level(node)
        named = node.css_first("[id], a[name]")
        anchor = node.id or attribute(node, "data-bf-anchor")
        if not anchor and named is not None and named.tag in ("a", "span"):
            anchor = named.id or attribute(named, "name")
        sign = self.sections.begin(level, title, visible(anchor)) if title else ""
        if text := self._as_line(self._inside("heading", node).finish(), " "):
            flow.add_block("heading", sign + self._syntax.heading(level, text))

    def _quote(self, node: Node, flow: Flow) -> None:
        if self._on_one_line:
            self._wrap(self._inside("", node), flow, "", str)
        elif text := join(self._inside("quote", node).finish(), self._syntax):
            flow.add_block("other", self._syntax.quote(text))

    def _list(self, node: Node, flow: Flow) -> None:
        items: list[tuple[int, list[Block]]] = []
        number = _number(node, "start", 1)
        step = -1 if "reversed" in node.attrs else 1
        if step < 0:
            number = _number(node, "start", len(children(node)))
        for child in node.iter(include_text=True):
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
        texts = [self._item(f"{n}. " if ordered else "- ", blocks) for n, blocks in items]
        late = ordered and items and items[0][0] != 1
        flow.add_block("late list" if late else "list", "\n".join(texts))

    def _item(self, marker: str, blocks: list[Block]) -> str:
        if self._on_one_line:
            return marker + self._as_line(blocks, "\n")
        text = join(blocks, self._syntax, tight=True)
        if text.startswith(("\\[x] ", "\\[ ] ")):
            text = text[1:]
        return marker + _LINE_STARTS.sub("\n" + " " * len(marker), text)

    def _definition(self, node: Node, flow: Flow) -> None:
        """Later blocks are not indented: plain CommonMark would take them for code."""
        blocks = self._inside("definition", node).finish()
        flow.end_paragraph()
        kinds = [block.kind for block in (*flow.blocks[-1:], *blocks[:1])]
        if kinds == ["paragraph", "paragraph"] and not self._on_one_line:
            term = join([flow.blocks.pop()], self._syntax)
            first = self._syntax.definition(join([blocks.pop(0)], self._syntax))
            flow.add_block("other", f"{term}\n{first}")
        flow.blocks += blocks

    def _footnote(self, node: Node, flow: Flow) -> None:
        text = join(self._inside("footnote", node).finish(), self._syntax)
        label = self._syntax.footnote(attribute(node, "label"))
        flow.add_block("other", f"{label}: " + _LINE_STARTS.sub("\n    ", text))

    def _table(self, node: Node, flow: Flow) -> None:
        rows = [] if self._on_one_line else tables.data_rows(node)
        if not rows:
            self._wrap(self._inside("", node), flow, "", str)
            return
        self._walk([child for child in children(node) if child.tag == "caption"], flow)
        if lines := tables.grid(rows, self._cell):
            flow.add_block("other", self._syntax.table(lines))

    def _cell(self, node: Node) -> str:
        return self._as_line(self._within("cell", [node]).finish(), self._syntax.cell_break)

    def _image(self, node: Node, flow: Flow) -> None:
        alt, url = image_of(node, self._resolve)
        if url:
            flow.add_markup(self._syntax.image(alt, url))
        elif alt:
            flow.raw.append(f" {alt} " if len(alt) > 2 else alt)

    def _embed(self, node: Node, flow: Flow) -> None:
        label, url = embed_of(node, self._resolve)
        if url and "a" not in self._open:
            flow.add_block("paragraph", self._syntax.link(self._syntax.text(label, True), url))

    def _checkbox(self, node: Node, flow: Flow) -> None:
        if attribute(node, "type") == "checkbox" and ("item" in self._open or self._on_one_line):
            flow.add_markup("[x] " if "checked" in node.attrs else "[ ] ")


def _styled_gap(tokens: str | None, usual: str | None) -> str | None:
    """What sets an element off from its neighbours: nothing, a space or a new paragraph."""
    if not tokens:
        return usual
    if "beside" in tokens or ("inline" in tokens and usual):
        return " "
    return "\n" if "block" in tokens or "frame" in tokens else usual


def _leads_here(reference: str, link: Node) -> bool:
    """Whether a link in a heading is the heading's own permalink."""
    return reference.startswith("#") and (not reference.startswith("#/") or "?id=" in reference)


def _level(node: Node) -> int:
    tag = node.tag or ""
    own = int(tag[1]) if tag in HEADING_TAGS else 2
    return min(max(_number(node, "aria-level", own), 1), 6)


def _number(node: Node, name: str, default: int) -> int:
    value = attribute(node, name).strip()
    return int(value) if value.isascii() and value.isdigit() and len(value) < 9 else default
