"""A page as OCR found it: the words and boxes of an hOCR file, set level like a text layer."""

import re
from collections import Counter
from html import unescape
from statistics import median
from typing import NamedTuple, Protocol

from browserfetch.document.characters import visible
from browserfetch.readers.pdf.lines import Font, Page, Rule, Word, phrases_of

LEAST_CONFIDENCE = 60
"""Out of 100. Handwriting, a photograph and text that is upside down all score far lower."""

_ELEMENT = re.compile(r"<\w+ class='ocrx?_(\w+)'[^>]*?title=(['\"])(.*?)\2[^>]*>([^<]*)")
_LINES = ("line", "header", "caption", "textfloat")
_FONT = Font()
_TEXT_SIZE = 10
"""In points: what the usual type of a picture is taken to be, if it has no known resolution."""
_INK = 0.92
"""The height from the tops of the tall letters to the foot of a "p", in ems."""


class Bitmap(NamedTuple):
    """Grey pixels, a byte for each, row by row."""

    pixels: bytes
    width: int
    height: int
    dpi: int | None = None


class Ocr(Protocol):
    def wants(self, number: int) -> bool:
        """Whether the caller asked for this page, or for the whole file."""

    def read(self, bitmap: Bitmap, reserve: float = 0) -> str:
        """Gives hOCR. Raises TimeoutError so as to leave `reserve` seconds for other work."""


class _Found(NamedTuple):
    kind: str
    numbers: dict[str, list[float]]
    text: str


def _elements(hocr: str) -> list[_Found]:
    found = []
    for kind, _, title, text in _ELEMENT.findall(hocr):
        properties = (each.split() for each in title.split(";") if '"' not in each)
        numbers = {name: [float(value) for value in values] for name, *values in properties}
        found.append(_Found(kind, numbers, visible(unescape(text)).strip()))
    return found


def confidence_of(hocr: str) -> float:
    """The mean over the characters, or 0 if there are none."""
    words = [each for each in _elements(hocr) if each.kind == "word"]
    total = sum(len(word.text) for word in words)
    return sum(len(word.text) * word.numbers["x_wconf"][0] for word in words) / (total or 1)


def scanned_page(hocr: str, number: int, dpi: int | None) -> Page | None:
    """None if nothing could be read with confidence."""
    if confidence_of(hocr) < LEAST_CONFIDENCE:
        return None
    found = _elements(hocr)
    lines = [each.numbers for each in found if each.kind in _LINES]
    usual = median(line["x_size"][0] for line in lines)
    scale = 72 / dpi if dpi else _TEXT_SIZE * _INK / usual
    frame = _Frame(scale, _slope(lines), found[0].numbers["bbox"][3])
    page = Page(number, top=-frame.height * scale, bottom=0, state="recognised")
    words: list[Word] = []
    sizes = iter(_sizes(found))
    baseline = size = 0.0
    for kind, numbers, text in found:
        left, top, right, bottom = numbers["bbox"]
        x, y = (left + right) / 2, (top + bottom) / 2
        start, end = frame.point(left, y)[0], frame.point(right, y)[0]
        if kind in _LINES:
            slope, rise = numbers.get("baseline", (0, 0))
            baseline = frame.point(x, bottom + rise + slope * (x - left))[1]
            size = round(next(sizes) * scale / _INK, 1)
        elif kind == "separator" and right - left > bottom - top:
            page.horizontal.append(Rule(frame.point(x, y)[1], start, end))
        elif kind == "word" and text.strip("|"):  # A rule between two cells is read as a bar.
            is_spaced = text[0] < "\u2e80"
            words.append(Word(text, start, end, baseline, size, _FONT, len(words), is_spaced))
    page.horizontal.sort()
    page.lines = phrases_of(words)
    return page if words else None


class _Frame(NamedTuple):
    scale: float
    slope: float
    height: float

    def point(self, x: float, y: float) -> tuple[float, float]:
        """From the pixels of a sheet that lay askew, to points on a straight one."""
        return (x + self.slope * y) * self.scale, (y - self.slope * x - self.height) * self.scale


def _slope(lines: list[dict[str, list[float]]]) -> float:
    """That of the longer lines, whose baselines are measured best."""
    longest = sorted(lines, key=lambda line: line["bbox"][0] - line["bbox"][2])
    return median(line.get("baseline", [0])[0] for line in longest[: len(lines) // 3 + 1])


def _sizes(found: list[_Found]) -> list[float]:
    """One for each line. Measured heights scatter, so those near a commoner one are taken as it."""
    heights: list[float] = []
    weights: Counter[float] = Counter()
    for kind, numbers, text in found:
        if kind in _LINES:
            heights.append(max(round(numbers["x_size"][0]), 1))
        elif kind == "word":
            weights[heights[-1]] += len(text)
    common = [height for height, _ in weights.most_common()]
    return [next((e for e in common if 0.8 < height / e < 1.22), height) for height in heights]
