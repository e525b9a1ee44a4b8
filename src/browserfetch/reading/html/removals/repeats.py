"""Removes the second copy of a passage, as in a layout for phones or a carousel that loops.

A repeat can mean something, as when two functions have the same parameters or a song has a
refrain. So a copy goes only from a box of its own, never from a listing, a table, a quotation or a
definition, and only if it follows the first with nothing between them.
"""

from collections import Counter

from browserfetch.reading.html.removals.pruning import Pruning
from browserfetch.reading.html.tree import HEADING_TAGS, Node, ancestors, find, outermost

MIN_REPEAT = 100

_BOXES = HEADING_TAGS | {"div", "section", "article", "p", "ul", "ol", "li", "figure", "a"}
_MEANT = "pre, table, blockquote, dl, bf-math, bf-footnote"


def drop_repeats(page: Pruning) -> None:
    nodes = [n for n in page.main.traverse(True, skip_empty=True) if n.text_content is not None]
    texts = [" ".join((node.text_content or "").split()) for node in nodes]
    repeats = _repeats(texts)
    boxes = outermost(find(page.main, _MEANT)) if repeats else []
    meant = {node.mem_id for box in boxes for node in box.traverse()}
    for first, start, end in repeats:
        originals = {box.mem_id for box in ancestors(nodes[first], 2)}
        for box in _boxes_of(nodes[start:end], texts[start:end], page):
            is_refrain = box.tag in ("p", "li") and box.parent and box.parent.mem_id in originals
            if not (is_refrain or box.mem_id in meant or page.is_technical(box)):
                page.drop(box, "repeat")


def _repeats(texts: list[str]) -> list[tuple[int, int, int]]:
    """Where each passage first starts, and where its copy starts and ends."""
    offsets = [0]
    for text in texts:
        offsets.append(offsets[-1] + len(text))
    seen: dict[str, int] = {}
    found, at = [], 0
    while at < len(texts):
        first, count = seen.get(texts[at]), 0
        while first is not None and first + count < at and at + count < len(texts):
            if texts[first + count] != texts[at + count]:
                break
            count += 1
        length = offsets[at + count] - offsets[at]
        step = 1
        if first is not None and length >= MIN_REPEAT:
            step = count
            if first + count == at:
                found.append((first, at, at + count))
        seen.update((texts[index], index) for index in range(at, at + step))
        at += step
    return found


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
