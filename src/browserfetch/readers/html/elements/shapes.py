"""Tells a tick from a cross by the corners of an SVG drawing that has no name.

The corners are scaled to a unit square. That serves both for strokes and for filled outlines.
"""

import re
from collections.abc import Iterator

from browserfetch.readers.html.tree import Node, attribute, find

YES, NO = "✓", "✗"
MAX_PATH = 2000

Point = tuple[float, float]

_NUMBER = r"[\s,]*+(-?(?:\d++\.?\d*+|\.\d++))"
_FLAG = r"[\s,]*+([01])"
_COUNTS = {"h": 1, "v": 1, "m": 2, "l": 2, "t": 2, "s": 4, "q": 4, "c": 6}
_ARGUMENTS = {command: re.compile(_NUMBER * count) for command, count in _COUNTS.items()}
_ARGUMENTS["a"] = re.compile(_NUMBER * 3 + _FLAG * 2 + _NUMBER * 2)
_STEP = re.compile(r"([A-Za-z])([^A-Za-z]*)")


def sign_of(drawing: Node) -> str:
    """Empty for any other shape."""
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
            while kind in _ARGUMENTS and (step := _ARGUMENTS[kind].match(given, at)):
                at, numbers = step.end(), [*map(float, step.groups())]
                from_x, from_y = (x, y) if command == kind else (0, 0)
                x = x if kind == "v" else from_x + numbers[-1 if kind == "h" else -2]
                y = y if kind == "h" else from_y + numbers[-1]
                outline.append((x, y))
        yield outline
