"""The words of an element, and whether it lies inside certain others."""

from collections.abc import Callable, Iterable

from browserfetch.document.characters import one_line, visible
from browserfetch.readers.html.css.looks import BLOCK_TAGS
from browserfetch.readers.html.tree import Node, attribute

_APART_TAGS = BLOCK_TAGS | {"br", "option", "button", "label"}
_APART_TOKENS = frozenset(("block", "apart", "beside", "frame"))


def text_of(element: Node, skip: Callable[[Node], bool] = lambda _: False) -> str:
    """On one line, but for a listing. With no text, it is what its images say."""
    pieces, images = [], []
    stack: list[Node | str] = [element]
    while stack:
        node = stack.pop()
        if isinstance(node, str):
            pieces.append(node)
        elif node.is_text_node:
            pieces.append(node.text_content or "")
        elif node.is_element_node and (node is element or not skip(node)):
            tokens = attribute(node, "data-bf").split()
            if node.tag in _APART_TAGS or not _APART_TOKENS.isdisjoint(tokens):
                gap = "\n" if node.tag == "br" else "" if element.tag == "pre" else " "
                pieces.append(gap)
                stack.append(gap * (node.tag != "br"))
            if node.tag == "img":
                images.append(attribute(node, "alt"))
            stack += [*node.iter(include_text=True)][::-1]
    text = "".join(pieces)
    if element.tag == "pre":
        return visible(text).strip("\n")
    return one_line(text) or one_line(" ".join(images))


def inside(boxes: Iterable[Node]) -> Callable[[Node], bool]:
    """Tells whether a node is one of `boxes` or under one, visiting no ancestor twice."""
    known = dict.fromkeys((box.mem_id for box in boxes), True)

    def answer(start: Node) -> bool:
        path: list[int] = []
        node: Node | None = start
        while node is not None and node.mem_id not in known:
            path.append(node.mem_id)
            node = node.parent
        found = node is not None and known[node.mem_id]
        known.update(dict.fromkeys(path, found))
        return found

    return answer
