"""Small questions about the tree, and small changes to it, that several passes share."""

from collections.abc import Container
from functools import lru_cache
from itertools import islice

from browserfetch.document.characters import one_line
from browserfetch.readers.html.tree import Node, attribute, create, find, respell
from browserfetch.support.patterns import regex

_WORD = regex(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")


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


def closest(node: Node, tags: Container[str | None], limit: int = 200) -> Node | None:
    """The nearest ancestor that has one of these tags, at most `limit` steps up."""
    above = node.parent
    while limit and above is not None:
        if above.tag in tags:
            return above
        above, limit = above.parent, limit - 1
    return None


def texts_in(node: Node) -> list[Node]:
    return [each for each in node.traverse(include_text=True) if each.is_text_node]


def rows_of(table: Node) -> list[Node]:
    return [row for part in table.iter() for row in part.iter() if row.tag == "tr"]


def classes_of(node: Node) -> list[str]:
    return attribute(node, "class").split()


def ids_of(root: Node) -> dict[str, Node]:
    """Elements by their id. As in a browser, the first with an id has it."""
    return {name: node for node in reversed(find(root, "[id]")) if (name := node.id)}


def is_small(node: Node, most: int) -> bool:
    """Whether it is made of at most so many elements. The answer is quick however large it is."""
    return next(islice(node.traverse(), most, None), None) is None


def is_unshown(node: Node) -> bool:
    tokens = attribute(node, "data-bf").split()
    return "hidden" in tokens or "unseen" in tokens


def wrap(tag: str, *siblings: Node) -> Node:
    """Puts a new element around `siblings`, where the first of them stood."""
    wrapper = create(siblings[0], tag)
    siblings[0].insert_before(wrapper, move=True)
    for sibling in siblings:
        wrapper.insert_child(sibling, move=True)
    return wrapper


def respell_contents(node: Node, said: str) -> None:
    """Empties an element whose text the caller has written elsewhere, as part of `said`."""
    for child in [*node.iter(include_text=True)]:
        respell(child, said)


def move_contents(source: Node, target: Node) -> Node:
    for child in [*source.iter(include_text=True)]:
        target.insert_child(child, move=True)
    return target


def wrap_contents(node: Node, tag: str, **attributes: str) -> Node:
    wrapper = move_contents(node, create(node, tag, **attributes))
    node.insert_child(wrapper, move=True)
    return wrapper


def shortened(text: str, most: int) -> str:
    line = one_line(text)
    return line if len(line) <= most else line[: most - 1] + "…"


def words_of_name(name: str) -> tuple[str, ...]:
    """`alertBox--is-warning` gives alert, box, is and warning."""
    return _words_of(name[:200])


@lru_cache(maxsize=4096)
def _words_of(name: str) -> tuple[str, ...]:
    return tuple(word.lower() for word in _WORD.findall(name))
