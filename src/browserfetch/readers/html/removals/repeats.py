"""Removes the second copy of a passage, as in a layout for phones or a carousel that loops.

A repeat can mean something, as when two functions have the same parameters or a song has a
refrain. So a copy goes only from a box of its own, and never from a listing, a table, a quotation
or a definition. It must follow the first with nothing between them, unless it is a whole section
of a page that is no reference, or a post of a thread.
"""

from collections import Counter
from collections.abc import Iterator
from itertools import accumulate, pairwise
from typing import NamedTuple

from browserfetch.readers.html.removals.pruning import Pruning
from browserfetch.readers.html.tree import (
    HEADING_TAGS,
    HEADINGS,
    Node,
    ancestors,
    attribute,
    outermost,
)

MIN_REPEAT = 100
MIN_DISTANT_REPEAT = 300

_BOXES = HEADING_TAGS | {"div", "section", "article", "p", "ul", "ol", "li", "figure", "a"}
_MEANT = "pre, table, blockquote, dl, bf-math, bf-footnote"


class _Repeat(NamedTuple):
    """Places among the page's texts."""

    first: int
    start: int
    end: int


def drop_repeats(page: Pruning, is_thread: bool) -> None:
    texts = page.texts()
    repeats, twins = [*_repeats(texts)], [] if page.is_reference else [*_twins(texts)]
    if not (repeats or twins):
        return
    nodes = [node for node in page.main.traverse(True, skip_empty=True) if node.is_text_node]
    repeats = [each for each in repeats if _is_idle(each, nodes, page, is_thread)]
    boxes = outermost(page.find(_MEANT)) if repeats or twins else []
    meant = {node.mem_id for box in boxes for node in box.traverse()}
    for first, start, end in repeats:
        originals = {box.mem_id for box in ancestors(nodes[first], 2)}
        for box in _boxes_of(nodes[start:end], texts[start:end], page):
            is_refrain = box.tag in ("p", "li") and box.parent and box.parent.mem_id in originals
            if not (is_refrain or box.mem_id in meant or page.is_technical(box)):
                page.drop(box, "repeat")
    for at in twins:
        copy = _plainer(nodes[at], nodes[at + 1], page)
        if copy is not None and copy.mem_id not in meant:
            page.drop(copy, "repeat")


def _repeats(texts: list[str]) -> Iterator[_Repeat]:
    offsets = [0, *accumulate(map(len, texts))]
    seen: dict[str, int] = {}
    at = 0
    while at < len(texts):
        first, count = seen.get(texts[at]), 0
        if first is None:
            seen[texts[at]] = at
            at += 1
            continue
        while first + count < at and at + count < len(texts):
            if texts[first + count] != texts[at + count]:
                break
            count += 1
        step = 1
        if offsets[at + count] - offsets[at] >= MIN_REPEAT:
            step = count
            yield _Repeat(first, at, at + count)
        seen.update((texts[index], index) for index in range(at, at + step))
        at += step


def _is_idle(repeat: _Repeat, nodes: list[Node], page: Pruning, is_thread: bool) -> bool:
    """Two questions may share an answer, so a distant copy must repeat its heading too."""
    first, start, end = repeat
    if start - first == end - start:
        return True
    copy = nodes[start:end]
    if sum(len(node.text_content or "") for node in copy) < MIN_DISTANT_REPEAT:
        return False
    is_headed = any(box.tag in HEADING_TAGS for box in ancestors(copy[0], 3))
    return is_thread or (is_headed and not page.is_reference)


def _twins(texts: list[str]) -> Iterator[int]:
    """A lone word or figure may well come twice, as in the cells of a grid."""
    for at, (one, other) in enumerate(pairwise(texts)):
        if one == other and " " in one and any(map(str.isalpha, one)):
            yield at


def _plainer(one: Node, other: Node, page: Pruning) -> Node | None:
    """Of `<h3>Blue kettle</h3><span class=for-readers>Blue kettle</span>`, the span.

    Two elements of one kind are items of a list, and both stay.
    """
    first, second = (_box_of(text, page) for text in (one, other))
    if len({box and (box.tag, attribute(box, "class")) for box in (first, second)}) == 1:
        return None
    plain = (box for box in (second, first) if box is not None and box.tag in ("span", "div"))
    return next((box for box in plain if box.css_first(f"a, img, {HEADINGS}") is None), None)


def _box_of(text: Node, page: Pruning) -> Node | None:
    """The largest element that holds no other text."""
    size = len(" ".join((text.text_content or "").split()))
    boxes = [box for box in ancestors(text, 4) if page.weights.text(box) == size]
    return boxes[-1] if boxes else None


def _boxes_of(nodes: list[Node], texts: list[str], page: Pruning) -> list[Node]:
    """The largest boxes that hold these texts and no other."""
    covered: Counter[int] = Counter()
    boxes = {}
    for node, text in zip(nodes, texts, strict=True):
        for box in ancestors(node, 12):
            covered[box.mem_id] += len(text)
            boxes[box.mem_id] = box
    whole = (box for key, box in boxes.items() if covered[key] == page.weights.text(box))
    return outermost([box for box in whole if box.tag in _BOXES])
