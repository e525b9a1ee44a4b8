"""Gives words to a table's cell that holds only an icon, so that yes and no do not look alike.

    <td><svg><use href="#icon-check"/></svg></td>      <td><i class="fa fa-times"></i></td>

An icon is known by its label, else by its name, else by its shape. One that stays unknown gets a
number, which is the same wherever it is drawn the same.
"""

import re
from collections.abc import Iterator
from itertools import islice

from browserfetch.readers.html.elements.editing import is_small, respell_contents, words_of_name
from browserfetch.readers.html.elements.figures import WAITING
from browserfetch.readers.html.tree import (
    Node,
    attribute,
    find,
    mark,
    marked,
    names,
    only_text,
    words,
)
from browserfetch.support.patterns import regex

YES, NO, DASH = "✓", "✗", "–"
MAX_PARTS = 40
MAX_LABEL = 40

_CELLS = "td, [role=cell], [role=gridcell]"
_ICON_SET = regex(r"(?:icons|symbols)(?:-[a-z]+){0,2}(?:\s|$)")
_LIGATURE = regex(r"\s*[a-z\d][a-z\d_]{1,50}\s*")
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
MAX_PATH = 2000

Point = tuple[float, float]

_NUMBER = r"[\s,]*+(-?(?:\d++\.?\d*+|\.\d++))"
_FLAG = r"[\s,]*+([01])"
_COUNTS = {"h": 1, "v": 1, "m": 2, "l": 2, "t": 2, "s": 4, "q": 4, "c": 6}
_ARGUMENTS = {command: _NUMBER * count for command, count in _COUNTS.items()}
_ARGUMENTS["a"] = _NUMBER * 3 + _FLAG * 2 + _NUMBER * 2
_STEP = regex(r"([A-Za-z])([^A-Za-z]*)")


def mark_ligatures(root: Node) -> None:
    """An icon font draws the word `arrow_back`, or a character for private use, as an arrow.

    The browser marks such a word by its width, and the style sheets by the name of its font. Where
    neither has, the class may name a set of icons, or an `i` may be kept from screen readers.
    """
    for node in find(root, "i, [class*=icon], [class*=symbols], [data-bf~=icon-font]"):
        if node.first_child is None or not is_small(node, 2):
            continue
        is_in_font = marked(node, "icon-font") or _ICON_SET.search(attribute(node, "class"))
        is_mute = node.tag == "i" and attribute(node, "aria-hidden") == "true"
        text = node.text().strip()
        is_word = (is_in_font and only_text(node)) or (is_mute and text[:1].isalpha())
        if (is_word and _LIGATURE.fullmatch(text)) or (
            len(text) == 1 and "\ue000" <= text <= "\uf8ff"
        ):
            mark(node, "icon")


def describe_ratings(root: Node) -> None:
    """A row of stars gives its figure only in a label: `<span role=img aria-label="3 stars">`."""
    for node in find(root, ":is(span, div)[role=img][aria-label]"):
        label = attribute(node, "aria-label")
        is_figure = len(label) <= MAX_LABEL and any(map(str.isdigit, label))
        if is_figure and not (words(node) or node.css_first(f"img, bf-figure, [{WAITING}]")):
            node.insert_child(f" {label} ")


def describe_icon_cells(root: Node) -> None:
    """Runs before hidden text goes, since the label of an icon is often for screen readers only."""
    unknown: dict[str, int] = {}
    for cell in find(root, _CELLS):
        if _is_plain(cell):
            continue
        parts = [*islice((each for each in cell.traverse() if each.is_element_node), MAX_PARTS)]
        if len(parts) == MAX_PARTS or not _is_wordless(parts):
            continue
        if said := _label(cell, parts) or _by_name(cell, parts) or _by_drawing(cell, unknown):
            respell_contents(cell, said)
            cell.insert_child(said)


def _is_plain(cell: Node) -> bool:
    """Whether it starts with words, or has nothing that could name an icon."""
    if (first := cell.first_child) is None:
        return cell.attributes.keys().isdisjoint((*_NAMES, "aria-label", "title", "data-bf"))
    text = first.text_content or (first.text() if first.tag in ("a", "code") else "")
    return bool(text.strip())


def _is_wordless(parts: list[Node]) -> bool:
    for part in parts:
        if part.tag in _NOT_ICONS or marked(part, "hidden") or WAITING in part.attrs:
            return False
        if part.tag == "img" and attribute(part, "alt").strip():
            return False
        is_label = part.tag in ("title", "desc", "style") or marked(part, "unseen")
        own = part.text(deep=False).strip()
        if own and not is_label and not marked(part, "icon"):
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
    ligatures = [words(each) for each in cell.css("[data-bf~=icon]")]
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
    return _sign_of(drawing) or f"(icon {unknown.setdefault(shape, len(unknown) + 1)})"


def _sign_of(drawing: Node) -> str:
    """Tells a tick from a cross by its corners, scaled to a unit square. Empty for other shapes."""
    outlines = [each for each in _outlines(drawing) if len(each) > 1]
    if not 0 < len(outlines) <= 4:
        return ""
    outlines.sort(key=lambda each: -max(_size(each)))
    whole = max(_size(outlines[0]))
    # A sign may stand in a ring or a box, which has one outline or two.
    inner = [each for each in outlines if max(_size(each)) < 0.7 * whole]
    for parts in (outlines, inner):
        is_one = len(parts) == 1 or [*map(len, parts)] == [2, 2]
        if is_one and (sign := _sign([point for part in parts for point in part])):
            return sign
    return ""


def _size(points: list[Point]) -> Point:
    xs, ys = zip(*points, strict=True)
    return max(xs) - min(xs), max(ys) - min(ys)


def _sign(points: list[Point]) -> str:
    width, height = _size(points)
    if not 0 < 0.7 * height < width < 2 * height:
        return ""
    left, top = map(min, zip(*points, strict=True))
    unit = [((x - left) / width, (y - top) / height) for x, y in points]

    def near(x: float, y: float) -> bool:
        return any(abs(x - a) < 0.2 and abs(y - b) < 0.2 for a, b in unit)

    corners = [near(x, y) for x in (0, 1) for y in (0, 1)]
    if corners == [False, False, True, False] and near(0, 0.55) and near(0.3, 1):
        # Down from the left edge to a third of the way across, then up to the far corner.
        off = (y - (0.5 + 1.3 * x if x < 0.35 else 1.4 - 1.35 * x) for x, y in unit)
        return YES if all(-0.37 < each < 0.2 for each in off) else ""
    if not all(corners) or any(min(abs(x - y), abs(x + y - 1)) > 0.25 for x, y in unit):
        return ""
    (x1, y1), (x2, y2) = unit[:2]
    is_stroked = len(unit) == 4 and abs(x1 - x2) * abs(y1 - y2) > 0.8
    notches = ((0.5, 0.32), (0.5, 0.68), (0.32, 0.5), (0.68, 0.5))
    return NO if is_stroked or (len(unit) >= 12 and all(near(*each) for each in notches)) else ""


def _outlines(drawing: Node) -> Iterator[list[Point]]:
    """The points at which each piece of each path ends."""
    for shape in find(drawing, "path, polyline, polygon, line"):
        ends = " ".join(attribute(shape, name) for name in ("x1", "y1", "x2", "y2"))
        path = attribute(shape, "d") or "M" + (attribute(shape, "points") or ends)
        x = y = 0.0
        outline: list[Point] = []
        for command, given in _STEP.findall(path[:MAX_PATH]):
            kind = command.lower()
            if kind == "m":
                yield outline
                outline = []
            elif kind == "z" and outline:
                x, y = outline[0]
            at = 0
            while kind in _ARGUMENTS and (step := re.compile(_ARGUMENTS[kind]).match(given, at)):
                at, numbers = step.end(), [*map(float, step.groups())]
                from_x, from_y = (x, y) if command == kind else (0, 0)
                x = x if kind == "v" else from_x + numbers[-1 if kind == "h" else -2]
                y = y if kind == "h" else from_y + numbers[-1]
                outline.append((x, y))
        yield outline
