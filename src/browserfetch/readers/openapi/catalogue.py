"""Decides where each named schema is written, so that it is written once.

The description is written twice. The survey only counts who mentions what. Then a schema with one
mention stands in its place, a shared one in the first request body that is made of it, and any
other under a heading of its own.
"""

from collections import deque
from dataclasses import dataclass

from browserfetch.document import syntax
from browserfetch.document.outline import slug
from browserfetch.readers.openapi.values import Node, code, line

MAX_INLINE_DEPTH = 5

_SMALL = 200


@dataclass
class Entry:
    name: str
    schema: Node
    mentions: int = 0
    home: str = ""
    """The heading of the first operation whose request body this is."""
    placed: bool = False

    @property
    def anchor(self) -> str:
        return slug(f"Schema {self.name}")

    @property
    def pointer(self) -> str:
        if not self.home:
            return f"[{syntax.escape(self.name, in_link=True)}](#{self.anchor})"
        return f"{syntax.escape(self.name)} as sent to {code(self.home)}"


class Catalogue:
    def __init__(self) -> None:
        self.surveying = True
        self.waiting: deque[Entry] = deque()
        """Schemas that were pointed to and need a heading."""
        self.written: list[Entry] = []
        """Schemas that were written out since the last heading."""
        self._entries: dict[int, Entry] = {}
        self._anchors: set[str] = set()

    def end_survey(self) -> None:
        self.surveying = False
        self.waiting.clear()
        for entry in self._entries.values():
            entry.placed = False

    def entry(self, schema: Node, name: str) -> Entry:
        if id(schema) not in self._entries:
            entry = self._entries[id(schema)] = Entry(line(name)[:200] or "Unnamed", schema)
            if entry.anchor in self._anchors:
                entry.name += f" {len(self._entries)}"
            self._anchors.add(entry.anchor)
        return self._entries[id(schema)]

    def belongs_here(self, entry: Entry, depth: int, body_of: str) -> bool:
        """Whether to write the schema out at this mention. If not, it is sure of a place."""
        if _is_small(entry.schema):
            here = True
        elif self.surveying:
            entry.mentions += 1
            entry.home = entry.home or body_of
            here = False
        elif entry.home:
            here = not entry.placed and entry.home == body_of
        else:
            here = not entry.placed and entry.mentions == 1 and depth <= MAX_INLINE_DEPTH
        if here:
            entry.placed = True
            self.written.append(entry)
        elif self.surveying or not entry.home:
            self.give_heading(entry)
        return here

    def give_heading(self, entry: Entry) -> None:
        if not entry.placed:
            entry.placed = True
            self.waiting.append(entry)


def _is_small(schema: Node) -> bool:
    """A plain value with a short description is quicker to repeat than to look up."""
    size, items = len(schema), schema.get("items")
    if size > _SMALL:
        return False
    if isinstance(items, dict) and "items" not in items and _is_small(items):
        schema = schema | {"items": ""}
    for key, value in schema.items():
        for each in value[:_SMALL] if isinstance(value, list) else [value]:
            if key == "$ref" or isinstance(each, dict | list):
                return False
            size += len(str(each)) + 1
        if size > _SMALL:
            return False
    return True
