"""Writes definition lists, so that all of a definition stays under its term.

    term                     - class Spool
    : First paragraph.         : Holds jobs.

      Later blocks.            close()
                               : Releases the file.

CommonMark has no such lists, and takes four spaces for code. Only a list item may indent further,
so a list whose definitions hold other definitions is written as items.
"""

from collections.abc import Iterator
from contextlib import nullcontext
from typing import NamedTuple

from browserfetch.readers.html.elements.editing import contents
from browserfetch.readers.html.tree import HEADINGS, Node, create
from browserfetch.readers.links import Resolver
from browserfetch.readers.markdown.flow import Block, Flow, indent, join
from browserfetch.readers.markdown.inline import InlineWriter
from browserfetch.readers.markdown.syntax import Markdown


class Entry(NamedTuple):
    terms: list[Node]
    definitions: list[Node]


class DefinitionWriter(InlineWriter):
    def __init__(self, syntax: Markdown, resolve: Resolver) -> None:
        super().__init__(syntax, resolve)
        self._handle("dl", self._definitions)

    def _definitions(self, node: Node, flow: Flow) -> None:
        if self._on_one_line:
            self._plainly(node, flow)
            return
        if _is_outline(node) and ("outline" in self._open or len(node.css("dt")) > 1):
            self._outline(node, flow)
            return
        nests = len(node.css("dl")) > 1
        for entry in _entries(node):
            named = self.sections.waiting or any(map(_has_id, entry.terms))
            is_term = named and entry.terms and entry.terms[0].css_first(HEADINGS) is None
            with self.sections.term() if is_term else nullcontext("") as sign:
                terms = self._within("term", entry.terms).finish()
                parts = [self._within("definition", [each]).finish() for each in entry.definitions]
            for block in self._entry(sign, terms, [*filter(None, parts)], nests):
                flow.add_block(*block)

    def _outline(self, node: Node, flow: Flow) -> None:
        items: list[list[Block]] = [[]]
        for member in _members(node):
            items += [[]] if member.tag == "dt" else []
            items[-1] += self._within("outline", [member]).finish()
        texts = (join(blocks, self._syntax, tight=True) for blocks in items if blocks)
        flow.add_block("list", "\n".join(f"- {indent(text, 2)}" for text in texts))

    def _entry(
        self, sign: str, terms: list[Block], parts: list[list[Block]], as_item: bool
    ) -> list[Block]:
        body = [block for part in parts for block in part]
        if not terms or any(block.kind == "heading" for block in (*terms, *body)):
            # Such a list only lays sections out, and a section is not indented.
            if sign and terms:
                terms[0] = Block("other", sign + join(terms[:1], self._syntax))
            return terms + body
        if all(block.kind == "paragraph" for block in terms):
            terms = [Block("paragraph", "\n".join(block.text for block in terms))]
        text = join(terms, self._syntax)
        may_touch = terms[-1].kind == "paragraph"
        for part in parts:
            if part[0].kind == "paragraph":
                first = self._syntax.definition(join(part[:1], self._syntax))
                text += ("\n" if may_touch else "\n\n") + (first if as_item else indent(first, 2))
                part = part[1:]
            if part:
                rest = join(part, self._syntax)
                text += "\n\n" + (rest if as_item else "  " + indent(rest, 2))
            may_touch = not part
        if not (sign or parts or as_item):
            return terms
        return [Block("other", sign + (f"- {indent(text, 2)}" if as_item else text))]


def _is_outline(node: Node) -> bool:
    """A table of contents defines nothing: its terms are links, with only more terms below."""
    return all(
        member.css_first("a[href]") is not None and member.css_first(HEADINGS) is None
        if member.tag == "dt"
        else [each.tag for each in contents(member)] == ["dl"]
        for member in contents(node)
    )


def _has_id(term: Node) -> bool:
    return term.css_first("[id], a[name]") is not None


def _entries(node: Node) -> Iterator[Entry]:
    """Each run of terms with its definitions. Whatever is no term counts as a definition."""
    entry = Entry([], [])
    for child in _members(node):
        is_term = child.tag == "dt"
        if is_term and entry.definitions:
            yield entry
            entry = Entry([], [])
        (entry.terms if is_term else entry.definitions).append(child)
    yield entry


def _members(node: Node) -> Iterator[Node]:
    for child in contents(node):
        is_group = child.tag == "div" and any(each.tag in ("dt", "dd") for each in child.iter())
        if is_group:
            if child.id and (term := child.css_first("dt")) is not None:
                term.insert_child(create(term, "span", id=child.id), move=True)
            yield from contents(child)
        else:
            yield child
