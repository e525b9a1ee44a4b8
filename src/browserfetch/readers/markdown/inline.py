"""Writes what stands within a line: stress, links, code, formulas and images."""

import re
from collections.abc import Callable
from functools import partial

from browserfetch.readers.characters import one_line, visible
from browserfetch.readers.html.elements.media import image_of
from browserfetch.readers.html.tree import Node, attribute, only_text
from browserfetch.readers.links import Resolver
from browserfetch.readers.markdown.flow import Block, Flow
from browserfetch.readers.markdown.syntax import Markdown
from browserfetch.readers.markdown.walker import Walker

_STRESS = {"b": "strong", "i": "em", "s": "del", "strike": "del"}
_STRESS |= {tag: tag for tag in _STRESS.values()}
_SUFFIXES = ("st", "nd", "rd", "th", "TM")
_TERM = re.compile(r"[-+−]?\w{1,12}(?:[.,]\d{1,12}){0,8}")
_EXPRESSION = re.compile(r"[-+−]?[\w.]{1,6}(?: ?[-+−*/×·] ?[\w.]{1,6}){1,8}")
_FIRST_ITEM = re.compile(r"\A((?:- |\d+\. )++)(?![#>|\0]|```|\$\$)(.*\S)")
_HEADING_START = re.compile(r"\0\d+\0(?:#+ )?|#+ ")


class InlineWriter(Walker):
    def __init__(self, syntax: Markdown, resolve: Resolver) -> None:
        super().__init__(syntax, resolve)
        self._handle("br", lambda node, flow: flow.add_markup("\n"), leaf=True)
        self._handle("img", self._image, leaf=True)
        self._handle("input", self._checkbox, leaf=True)
        self._handle("bf-math", self._math, leaf=True)
        self._handle("bf-note", self._note, leaf=True)
        self._handle("a", self._link)
        self._handle("q", self._quotation)
        self._handle("sup sub", self._script)
        self._handle("code kbd samp tt", self._code)
        self._handle(" ".join(_STRESS), self._stress)

    def _stress(self, node: Node, flow: Flow) -> None:
        kind = _STRESS[node.tag or ""]
        if kind in self._open or (kind == "strong" and "heading" in self._open):
            self._plainly(node, flow)
        else:
            self._wrap(self._inside(kind, node), flow, kind, partial(self._syntax.stress, kind))

    def _link(self, node: Node, flow: Flow) -> None:
        reference = node.attrs.get("href")
        url = "" if reference in ("", "#") or "a" in self._open else self._resolve(reference)
        is_own = _leads_here(reference or "") and (
            "heading" in self._open or (node.id and reference == f"#{node.id}")
        )
        if not url or is_own:
            self._plainly(node, flow)
            return
        inner = self._inside("a", node)
        spell = partial(self._syntax.link, url=url)
        if not inner.blocks:
            before = node.prev
            if before is not None and before.tag == "a":
                flow.add_gap(" ")
            self._wrap(inner, flow, "", spell)
            return
        _link_card(inner.finish(), flow, spell)

    def _code(self, node: Node, flow: Flow) -> None:
        if (text := only_text(node)) and text.isprintable():
            self.sections.saw_text()
            flow.add_span("code", text, self._syntax.code)
            return
        if node.css_first("pre") is not None:
            self._plainly(node, flow)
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

    def _math(self, node: Node, flow: Flow) -> None:
        if "display" in node.attrs and not self._on_one_line:
            lines = filter(None, map(one_line, node.text().split("\n")))
            flow.add_block("other", self._syntax.math("\n".join(lines), display=True))
        else:
            flow.add_span("", one_line(node.text()), partial(self._syntax.math, display=False))

    def _script(self, node: Node, flow: Flow) -> None:
        """Keeps 10<sup>3</sup> from becoming 103, and 2<sup>n-1</sup> from becoming 2n-1."""
        text = node.text().strip()
        before = flow.raw[-1][-1:] if flow.raw else ""
        opening = closing = ""
        if node.css_first("a, bf-note") is None and text not in _SUFFIXES:
            if _TERM.fullmatch(text):
                runs_on = before.isdigit() and text[0].isdigit()
                opening = "^" if node.tag == "sup" else "_" * runs_on
            elif _EXPRESSION.fullmatch(text):
                opening, closing = "^(" if node.tag == "sup" else "_(", ")"
        flow.raw += filter(None, [opening])
        self._plainly(node, flow)
        flow.raw += filter(None, [closing])

    def _quotation(self, node: Node, flow: Flow) -> None:
        self._wrap(self._inside("q", node), flow, "", '"{}"'.format)

    def _image(self, node: Node, flow: Flow) -> None:
        alt, url = image_of(node, self._resolve)
        if url:
            flow.add_markup(self._syntax.image(alt, url))
        elif alt:
            flow.raw.append(f" {alt} " if len(alt) > 2 else alt)

    def _checkbox(self, node: Node, flow: Flow) -> None:
        if attribute(node, "type") == "checkbox" and ("item" in self._open or self._on_one_line):
            flow.add_markup("[x] " if "checked" in node.attrs else "[ ] ")

    def _note(self, node: Node, flow: Flow) -> None:
        flow.add_markup(self._syntax.footnote(one_line(node.text())))


def _link_card(blocks: list[Block], flow: Flow, spell: Callable[[str], str]) -> None:
    """A link around blocks goes on their title, or failing that on their first words."""
    paragraphs = [block for block in blocks if block.kind == "paragraph"]
    titles = [block for block in blocks if block.kind == "heading"]
    titles += [block for block in paragraphs if not block.text.startswith("![")] or paragraphs
    if not titles and blocks and blocks[0].kind in ("list", "late list"):
        linked, count = _FIRST_ITEM.subn(lambda item: item[1] + spell(item[2]), blocks[0].text, 1)
        blocks[0] = Block(blocks[0].kind, linked)
        if count:
            spell = str
    for block in blocks:
        text = block.text
        if titles and block is titles[0]:
            start = _HEADING_START.match(text) if block.kind == "heading" else None
            at = start.end() if start else 0
            text = text[:at] + spell(text[at:])
        flow.add_block(block.kind, text)
    if not titles and blocks and spell is not str:
        flow.add_block("paragraph", spell("Link"))


def _leads_here(reference: str) -> bool:
    """Whether a link in a heading is the heading's own permalink."""
    return reference.startswith("#") and (not reference.startswith("#/") or "?id=" in reference)
