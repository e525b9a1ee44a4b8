"""Removes the second copy of a passage, as in a layout for phones or a carousel that loops.

A repeat can mean something, as when two functions have the same parameters or a song has a
refrain. So a copy goes only from a box of its own, and never from a listing, a table, a quotation
or a definition. It must follow the first with nothing between them, unless it is a whole section
of a page that is no reference, or a post of a thread.
"""

from collections import Counter
from collections.abc import Iterator
from itertools import accumulate, pairwise

from browserfetch.readers.html.elements.editing import closest
from browserfetch.readers.html.removals.pruning import Pruning
from browserfetch.readers.html.tree import (
    HEADING_TAGS,
    HEADINGS,
    Node,
    ancestors,
    attribute,
    names,
    next_element,
    outermost,
    previous_element,
)

MIN_REPEAT = 100
MIN_DISTANT_REPEAT = 300

_BOXES = HEADING_TAGS | {"div", "section", "article", "p", "ul", "ol", "li", "figure", "a"}
_MEANT = names("pre table blockquote dl bf-math bf-footnote")


def drop_repeats(page: Pruning, is_thread: bool) -> None:
    texts, is_reference = page.texts(), bool(page.find("pre, code, dl"))
    repeats, twins = [*_repeats(texts)], [] if is_reference else [*_twins(texts)]
    if not (repeats or twins):
        return
    nodes = [node for node in page.main.traverse(True, skip_empty=True) if node.is_text_node]
    copies = []
    for first, start, end in repeats:
        # Two questions may share an answer, so a distant copy must repeat its heading too.
        is_section = not is_reference and closest(nodes[start], HEADING_TAGS, 3)
        is_long = sum(map(len, texts[start:end])) >= MIN_DISTANT_REPEAT
        if start - first == end - start or (is_long and (is_thread or is_section)):
            originals = {box.mem_id for box in ancestors(nodes[first], 2)}
            for box in _boxes_of(nodes[start:end], texts[start:end], page):
                is_refrain = box.tag in ("p", "li") and (box.parent or box).mem_id in originals
                copies += [] if is_refrain else [box]
    copies += filter(None, (_plainer(nodes[at], nodes[at + 1], page) for at in twins))
    for box in copies:
        if box.tag not in _MEANT and not closest(box, _MEANT):
            page.drop(box, "repeat")


def _repeats(texts: list[str]) -> Iterator[tuple[int, int, int]]:
    """For each run of texts that came before: where it came first, its start and its end."""
    offsets = [0, *accumulate(map(len, texts))]
    seen: dict[str, int] = {}
    end = 0
    for at, text in enumerate(texts):
        first, seen[text] = seen.get(text), at
        if first is None or at < end:
            continue
        count, most = 1, min(at - first, len(texts) - at)
        while count < most and texts[first + count] == texts[at + count]:
            count += 1
        if offsets[at + count] - offsets[at] >= MIN_REPEAT:
            end = at + count
            yield first, at, end


def _twins(texts: list[str]) -> Iterator[int]:
    """A lone word or figure may well come twice, as in the cells of a grid."""
    for at, (one, other) in enumerate(pairwise(texts)):
        if one == other and " " in one and any(map(str.isalpha, one)):
            yield at


def _plainer(one: Node, other: Node, page: Pruning) -> Node | None:
    """Of `<h3>Blue kettle</h3><span class=for-readers>Blue kettle</span>`, the span.

    Two elements of one kind, or two in a row of three or more, are items or cells. Both stay.
    """
    first, second = (_box_of(text, page) for text in (one, other))
    if len({box and (box.tag, attribute(box, "class")) for box in (first, second)}) == 1:
        return None
    if first and second and _are_in_a_row(first, second):
        return None
    plain = (box for box in (second, first) if box is not None and box.tag in ("span", "div"))
    return next((box for box in plain if box.css_first(f"a, img, {HEADINGS}") is None), None)


def _are_in_a_row(first: Node, second: Node) -> bool:
    third = (previous_element(first), next_element(second))
    return any(each is not None and each.tag == first.tag == second.tag for each in third)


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
