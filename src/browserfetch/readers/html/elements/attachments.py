"""What pages attach to a listing: numbered remarks, and links that run it."""

import re
from itertools import islice
from urllib.parse import unquote

from browserfetch.readers.html.elements.editing import move_contents
from browserfetch.readers.html.tree import (
    Node,
    ancestors,
    assign,
    attribute,
    create,
    find,
    mark,
    marked,
    next_element,
    outermost,
    previous_element,
    remove,
    replace,
    words,
)

_PACKED = 200
"""A query this long, on a button beside a listing, is the listing."""


def show_callout_numbers(root: Node) -> None:
    """Style draws the number of `<i data-value="1"></i><b>(1)</b>`, and hides the one in words."""
    for drawn in find(root, "i[data-value]:empty"):
        number, written = attribute(drawn, "data-value"), next_element(drawn)
        if written is not None and number.isdigit() and words(written).strip("()") == number:
            mark(written, "revealed")
            remove(drawn, "decoration")


def move_annotations_out(block: Node) -> None:
    """A script may fold a numbered remark into its line. It follows the code, as it was sent."""
    folded = [each for each in outermost(block.css("aside")) if words(each)]
    folded = [each for each in folded if not (marked(each, "hidden") or marked(each, "unseen"))]
    if not folded or block.parent is None:
        return
    remarks = create(block, "ol")
    for number, aside in enumerate(folded, 1):
        # The remark is a tooltip, shut until its number is pressed.
        for fold in aside.css("aside > [data-bf~=hidden], [role=tooltip]"):
            assign(fold, "role", "none")
            mark(fold, "revealed")
        remarks.insert_child(move_contents(aside, create(block, "li")), move=True)
        replace(aside, create(block, "span", f"({number})"))
    block.insert_after(remarks, move=True)


def drop_links_that_repeat(block: Node, text: str) -> None:
    """A "Run" link beside a listing carries it all again in its address, quoted or packed."""
    start = "".join(text[:200].split())[:40]
    for near in (block, *ancestors(block, 2)):
        for other in (previous_element(near), next_element(near)):
            if other is None or other.tag == "pre" or not _is_small(other):
                continue
            for link in other.css("a[href]"):
                carried = re.split("[?#]", attribute(link, "href"), maxsplit=1)[1:]
                said = "".join(unquote("".join(carried)).replace("+", " ").split())
                repeats = len(start) > 15 and start.replace("+", "") in said
                if len(other.text().strip()) <= 40 and (repeats or len(said) > _PACKED):
                    remove(link, "decoration")


def _is_small(node: Node) -> bool:
    return next(islice(node.traverse(), 20, None), None) is None
