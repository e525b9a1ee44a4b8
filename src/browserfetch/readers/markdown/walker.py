"""Walks a pruned tree once, handing each element that has a spelling to its handler."""

from collections.abc import Callable, Iterable
from itertools import dropwhile

from browserfetch.readers.characters import visible
from browserfetch.readers.html.elements.notes import KIND, KINDS
from browserfetch.readers.html.tree import HEADING_TAGS, Node, names
from browserfetch.readers.links import Resolver
from browserfetch.readers.markdown.flow import Block, Flow, join
from browserfetch.readers.markdown.sections import Sections
from browserfetch.readers.markdown.syntax import Markdown

MAX_NESTING = 32
"""Lists, quotes and the like that lie deeper keep their text and lose their markers."""

BLOCK_TAGS = HEADING_TAGS | names(
    "address article aside blockquote body caption center dd details dialog dir div dl dt fieldset "
    "figcaption figure footer form header hgroup hr legend li main menu nav ol option p pre search "
    "section summary table tbody td tfoot th thead tr ul"
)
_GAPS = dict.fromkeys(BLOCK_TAGS, "\n") | dict.fromkeys(("button", "label", "select"), " ")
_INLINE = names("strong em del a q")
_ROLES = {"table": "table", "grid": "table", "treegrid": "table", "heading": "h2"}
_ROLES |= {"list": "ul", "note": "div"}

Handler = Callable[[Node, Flow], None]


class Walker:
    def __init__(self, syntax: Markdown, resolve: Resolver) -> None:
        self.sections = Sections()
        self._syntax = syntax
        self._resolve = resolve
        self._open: list[str] = []
        self._handlers: dict[str, Handler] = {}
        self._leaves: dict[str, Handler] = {}

    def _handle(self, tags: str, handler: Handler, leaf: bool = False) -> None:
        """A leaf's handler does not walk on, so it applies at any depth."""
        for tag in tags.split():
            self._handlers[tag] = handler
            if leaf:
                self._leaves[tag] = handler

    def write(self, nodes: Iterable[Node]) -> str:
        flow = Flow(self._syntax)
        for node in nodes:
            self._walk([node], flow)
            flow.end_paragraph()
        # A rule at the very start would be taken for front matter.
        return join([*dropwhile(lambda block: block.kind == "rule", flow.finish())], self._syntax)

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
                    tag = "bf-callout" if given.get(KIND) in KINDS else tag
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
        flow = Flow(self._syntax, in_link="a" in self._open, in_line=kind in _INLINE)
        self._walk([*nodes], flow)
        self._open.pop()
        return flow

    def _inside(self, kind: str, node: Node) -> Flow:
        return self._within(kind, node.iter(include_text=True))

    def _as_line(self, blocks: list[Block], gap: str) -> str:
        return gap.join([text.replace("\n", gap) for kind, text in blocks if kind != "rule"])

    @property
    def _on_one_line(self) -> bool:
        return "cell" in self._open or "heading" in self._open

    def _wrap(self, inner: Flow, flow: Flow, kind: str, spell: Callable[[str], str]) -> None:
        """Inline markup cannot span blocks, so it is put on each paragraph."""
        if not inner.blocks:
            first, *rest = inner.take_line().split("\n\n")
            flow.add_span(kind, first, spell)
            for text in rest:
                flow.end_paragraph()
                flow.add_span(kind, text, spell)
            return
        if spell is str:
            flow.end_paragraph()
            flow.blocks += inner.finish()
            return
        for block in inner.finish():
            flow.add_block(
                block.kind, spell(block.text) if block.kind == "paragraph" else block.text
            )

    def _plainly(self, node: Node, flow: Flow) -> None:
        self._wrap(self._inside("", node), flow, "", str)


def _styled_gap(tokens: str | None, usual: str | None) -> str | None:
    """What sets an element off from its neighbours: nothing, a space or a new paragraph."""
    if not tokens:
        return usual
    if "beside" in tokens or ("inline" in tokens and usual):
        return " "
    return "\n" if "block" in tokens or "frame" in tokens else usual
