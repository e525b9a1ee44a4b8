"""Gives words to a table's cell that holds only an icon, so that yes and no do not look alike.

    <td><svg><use href="#icon-check"/></svg></td>      <td><i class="fa fa-times"></i></td>

An icon is known by its label, else by its name, else by its shape. One that stays unknown gets a
number, which is the same wherever it is drawn the same.
"""

import re
from itertools import islice

from browserfetch.readers.html.elements.editing import words_of_name
from browserfetch.readers.html.elements.figures import WAITING
from browserfetch.readers.html.elements.shapes import NO, YES, sign_of
from browserfetch.readers.html.tree import (
    Node,
    attribute,
    find,
    marked,
    names,
    respell,
    words,
)

DASH = "–"
MAX_PARTS = 40
MAX_LABEL = 40

_CELLS = "td, [role=cell], [role=gridcell]"
_ICON_FONTS = "[class*=material-icons], [class*=material-symbols]"
_ICON_FONT = re.compile("material-(?:icons|symbols)")
_NOT_ICONS = names(
    "a button input table bf-math bf-note bf-figure text iframe video audio embed object"
)
_NAMES = ("class", "href", "xlink:href", "src", "data-icon", "data-testid", "icon", "name")
_ANYWHERE = {
    NO: names("cross xmark times close cancel unchecked unsupported unavailable excluded"),
    YES: names("check checkmark tick yes done"),
}
_ALONE = {
    NO: names("x n no off false ban not cross remove unsupported"),
    YES: names("y yes on check tick ok true checked supported available included"),
    DASH: names("minus dash"),
}
_FILLERS = names(
    "icon icons i fa bi mdi ti lucide feather octicon glyphicon heroicon tabler o s is has circle "
    "square mark fill filled solid outline lg svg png gif cell status feature supported included "
    "dot red green sign"
)


def describe_icon_cells(root: Node) -> None:
    """Runs before hidden text goes, since the label of an icon is often for screen readers only."""
    unknown: dict[str, int] = {}
    for cell in find(root, _CELLS):
        first = cell.first_child
        if first is not None and first.tag in ("-text", "a", "code") and first.text().strip():
            continue
        parts = [*islice((each for each in cell.traverse() if each.is_element_node), MAX_PARTS)]
        if len(parts) == MAX_PARTS or not _is_wordless(parts):
            continue
        if said := _label(cell, parts) or _by_name(cell, parts) or _by_drawing(cell, unknown):
            for child in [*cell.iter(include_text=True)]:
                respell(child, said)
            cell.insert_child(said)


def _is_wordless(parts: list[Node]) -> bool:
    for part in parts:
        if part.tag in _NOT_ICONS or marked(part, "hidden") or WAITING in part.attrs:
            return False
        if part.tag == "img" and attribute(part, "alt").strip():
            return False
        is_label = part.tag in ("title", "desc", "style") or marked(part, "unseen")
        own = part.text(deep=False).strip()
        if own and not is_label and not _ICON_FONT.search(attribute(part, "class")):
            return False
    return True


def _label(cell: Node, parts: list[Node]) -> str:
    if any(part.tag == "img" for part in parts):
        return ""  # It may be a photograph.
    labels = [attribute(part, name) for part in parts for name in ("aria-label", "title")]
    labels += (words(part) for part in parts if part.tag == "title")
    if any(part.tag in ("svg", "i") for part in parts):
        labels += (words(part) for part in parts if marked(part, "unseen"))
    return next((label for label in labels if 0 < len(label.strip()) <= MAX_LABEL), "")


def _by_name(cell: Node, parts: list[Node]) -> str:
    ligatures = [words(each) for each in find(cell, _ICON_FONTS)]
    # A photograph may be called times-square.jpg, and a cell "close" for a closing price.
    given = [(name, True) for name in ligatures]
    given += (
        (name, part.tag != "img" and part is not parts[0])
        for part in parts[::-1]
        for key in _NAMES
        for name in attribute(part, key).split()[:20]
    )
    for name, is_icon in given:
        said = {*words_of_name(re.split("[/#]", name)[-1])}
        for sign, known in _ALONE.items():
            if is_icon and said & _ANYWHERE.get(sign, set()):
                return sign
            if said & known and said - known <= _FILLERS:
                return sign
    return next(iter(ligatures), "").replace("_", " ")


def _by_drawing(cell: Node, unknown: dict[str, int]) -> str:
    drawing = cell.css_first("svg")
    if drawing is None:
        # A style sheet draws it, so only its class tells it from the others.
        glyph = cell.css_first("i[class], span[class*=icon]")
        look = attribute(glyph, "class") if glyph and not cell.css_first("img") else ""
        return look and f"(icon {unknown.setdefault(look, len(unknown) + 1)})"
    shape = drawing.inner_html or ""
    return sign_of(drawing) or f"(icon {unknown.setdefault(shape, len(unknown) + 1)})"
