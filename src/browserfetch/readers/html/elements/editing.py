"""Small changes to the tree that several passes make."""

import re
from functools import lru_cache

from browserfetch.readers.html.tree import Node, create, find

_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")


def contents(node: Node) -> list[Node]:
    """The child elements, and the text between them that is more than white space."""
    return [each for each in node.iter(include_text=True) if _counts(each)]


def neighbour(node: Node, *, after: bool) -> Node | None:
    """The element or the text next to a node, white space aside."""
    other = node.next if after else node.prev
    while other is not None and not _counts(other):
        other = other.next if after else other.prev
    return other


def _counts(node: Node) -> bool:
    return node.is_element_node or bool((node.text_content or "").strip())


def move_contents(source: Node, target: Node) -> Node:
    for child in [*source.iter(include_text=True)]:
        target.insert_child(child, move=True)
    return target


def wrap_contents(node: Node, tag: str, **attributes: str) -> None:
    node.insert_child(move_contents(node, create(node, tag, **attributes)), move=True)


def anchors_in(node: Node) -> list[Node]:
    """Empty stand-ins for the ids in an element that is to be rewritten, so that links arrive."""
    named = (each for each in find(node, "[id], a[name]") if each.mem_id != node.mem_id)
    return [create(node, "span", id=each.id or each.attrs.get("name") or "") for each in named]


def words_of_name(name: str) -> tuple[str, ...]:
    """`alertBox--is-warning` gives alert, box, is and warning."""
    return _words_of(name[:200])


@lru_cache(maxsize=4096)
def _words_of(name: str) -> tuple[str, ...]:
    return tuple(word.lower() for word in _WORD.findall(name))
