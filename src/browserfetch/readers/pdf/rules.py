"""The horizontal and vertical strokes of a page, which may be the rules of a table."""

import ctypes
from collections.abc import Iterator
from itertools import islice, pairwise
from typing import Any, NamedTuple

from pypdfium2 import PdfMatrix, raw  # type: ignore[import-untyped]

from browserfetch.readers.pdf.model import Rule
from browserfetch.readers.pdf.words import upright

MAX_STROKES = 20_000
"""A page with more is a drawing, and its text is read without them."""

_THICKNESS = 3.5
_DOT = 7
_JOINT = 2.0
_MAX_DEPTH = 4

Point = tuple[float, float]


class Shapes(NamedTuple):
    horizontal: list[Rule]
    vertical: list[Rule]
    dots: list[Point]
    """The middles of small shapes. Browsers draw bullets so."""


def shapes_of(page: Any, angle: int) -> Shapes:
    """Strokes that continue one another are one rule."""
    objects = (raw.FPDFPage_GetObject(page.raw, n) for n in range(raw.FPDFPage_CountObjects(page)))
    strokes = list(islice(_strokes(objects, PdfMatrix(), 0), MAX_STROKES))
    horizontal, vertical, dots = [], [], []
    for one, other in strokes if len(strokes) < MAX_STROKES else []:
        (x0, y0), (x1, y1) = upright(*one, angle), upright(*other, angle)
        width, height = abs(x1 - x0), abs(y1 - y0)
        if 2 < width < _DOT and abs(width - height) < 0.5:
            dots.append(((x0 + x1) / 2, (y0 + y1) / 2))
        elif height < _THICKNESS < width:
            horizontal.append(Rule((y0 + y1) / 2, min(x0, x1), max(x0, x1)))
        elif width < _THICKNESS < height:
            vertical.append(Rule((x0 + x1) / 2, min(y0, y1), max(y0, y1)))
    return Shapes(_merged(horizontal), _merged(vertical), dots)


def _strokes(objects: Iterator[Any], outer: Any, depth: int) -> Iterator[tuple[Point, Point]]:
    """Opposite corners of each straight stroke, and of each filled shape."""
    for each in objects:
        kind = raw.FPDFPageObj_GetType(each)
        if kind == raw.FPDF_PAGEOBJ_PATH:
            yield from _of_path(each, outer)
        elif kind == raw.FPDF_PAGEOBJ_FORM and depth < _MAX_DEPTH:
            count = raw.FPDFFormObj_CountObjects(each)
            inner = (raw.FPDFFormObj_GetObject(each, n) for n in range(count))
            yield from _strokes(inner, _matrix(each).multiply(outer), depth + 1)


def _matrix(item: Any) -> Any:
    matrix = raw.FS_MATRIX()
    raw.FPDFPageObj_GetMatrix(item, matrix)
    return PdfMatrix.from_raw(matrix)


def _of_path(path: Any, outer: Any) -> Iterator[tuple[Point, Point]]:
    left, bottom, right, top = (ctypes.c_float() for _ in range(4))
    raw.FPDFPageObj_GetBounds(path, left, bottom, right, top)
    if min(right.value - left.value, top.value - bottom.value) * abs(outer.a + outer.b) < _DOT:
        yield outer.on_point(left.value, bottom.value), outer.on_point(right.value, top.value)
        return
    matrix = _matrix(path).multiply(outer)
    fill, stroked, x, y = ctypes.c_int(), ctypes.c_int(), ctypes.c_float(), ctypes.c_float()
    raw.FPDFPath_GetDrawMode(path, fill, stroked)
    shapes: list[list[Point]] = []
    for index in range(min(raw.FPDFPath_CountSegments(path), MAX_STROKES)):
        segment = raw.FPDFPath_GetPathSegment(path, index)
        kind = raw.FPDFPathSegment_GetType(segment)
        raw.FPDFPathSegment_GetPoint(segment, x, y)
        is_curve = kind == raw.FPDF_SEGMENT_BEZIERTO
        if kind == raw.FPDF_SEGMENT_MOVETO or (is_curve and stroked.value) or not shapes:
            shapes.append([])
        shapes[-1].append(matrix.on_point(x.value, y.value))
    for points in shapes:
        if stroked.value and len(points) > 1:
            yield from pairwise(points)
        else:
            xs, ys = zip(*points, strict=True)
            yield (min(xs), min(ys)), (max(xs), max(ys))


def _merged(rules: list[Rule]) -> list[Rule]:
    """A border is often drawn cell by cell, and sometimes twice, a hair apart."""
    bands: list[list[Rule]] = []
    for rule in sorted(rules):
        if bands and rule.at - bands[-1][0].at <= _THICKNESS:
            bands[-1].append(rule)
        else:
            bands.append([rule])
    merged: list[Rule] = []
    for band in bands:
        at = band[0].at
        for rule in sorted(band, key=lambda each: each.start):
            if merged and merged[-1].at == at and rule.start <= merged[-1].end + _JOINT:
                merged[-1] = Rule(at, merged[-1].start, max(rule.end, merged[-1].end))
            else:
                merged.append(Rule(at, rule.start, rule.end))
    return merged
