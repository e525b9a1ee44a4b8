"""The words of a page, with their places and fonts.

A call into PDFium costs more than anything else here, so a word is measured by its first and last
character. Only one that changes font or direction is taken a character at a time.
"""

import ctypes
import math
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import pairwise
from statistics import mode
from typing import Any, NamedTuple

from pypdfium2 import raw  # type: ignore[import-untyped]

from browserfetch.document.characters import visible
from browserfetch.readers.pdf import bidi, vertical
from browserfetch.readers.pdf.lines import SPACE, Font, Word
from browserfetch.readers.symbols import as_drawn, symbol_font

# PDFium writes a hyphen at the end of a line as U+FFFE or U+0002, and runs the lines together.
_WORD = re.compile("[^ \r\n\t\xa0\ufffe\x02]+[\ufffe\x02]?|[\ufffe\x02]")
_PRESENTATION_FORM = re.compile("[\ufb00-\ufdff\ufe10-\ufe48\ufe70-\ufefc\u2f00-\u2fdf]")
_NO_LETTERS = re.compile("[\ue000-\uf8ff\ufffd]{3,}")
_SPELLING = str.maketrans(
    {"\ufffe": "-", "\x02": "-", "\xad": "-"}
    # Word processors draw bullets from symbol fonts, which map to the private use area.
    | dict.fromkeys("\uf0b7\uf0a7\uf0d8\uf076\uf06c\uf06e", "•")
)
# TeX's bitmap fonts name no characters, and these are the codes of their ligatures and quotes.
_TEX = str.maketrans(
    dict(zip("\x1b\x1c\x1d\x1e\x1f", ("ff", "fi", "fl", "ffi", "ffl"), strict=True))
    | dict(zip("\x0b\x0c\x0e\x0f", ("ff", "fi", "ffi", "ffl"), strict=True))
    | dict(zip("\x10\x11\x15\x16\x88", "“”–—•", strict=True))
)
_ACCENTS = dict(
    zip(
        "´¨ˆ˜ˇ˘˚¸˙˝¯",
        "\u0301\u0308\u0302\u0303\u030c\u0306\u030a\u0327\u0307\u030b\u0304",
        strict=True,
    )
)
_LOOSE_ACCENT = re.compile(f"([{''.join(_ACCENTS)}])([A-Za-zı])")

# TeX's fonts go by initials: CMBX12, SFTI1000, CMSLTT10.
_BOLD = re.compile(r"bold|black|heavy|demi|-medi(?:ital)?$|^(?:cm|sf|ec)(?:ss)?(?:bx|b\d|sx)", re.I)
_ITALIC = re.compile(r"ital|obli|slant|-(?:bold)?it$|^(?:cm|sf|ec)(?:bx)?(?:ti|sl|bi)", re.I)
_MONO = re.compile(r"mono(?!type)|courier|consol|menlo|^(?:cm|sf|ec)(?:sl|i)?tt", re.I)
_ITALIC_FLAG = 1 << 6
_NARROW, _WIDE = frozenset("iljtfr"), frozenset("mwMWodnuphg")
_SAMPLE = 12
_WIDEST_TRACKING = 0.25
"""In ems, the space between the letters of one word."""
_LEAST_VARIETY = 5
_LETTER, _VOWEL = re.compile("[a-z]", re.I | re.A), re.compile("[aeiouy]", re.I | re.A)
_CONTROL = re.compile("[\x00-\x0a\x12-\x14\x17-\x1a]")
"""TeX has its ligatures, quotation marks and dashes at the other codes below a space."""
_BRACKET_PIECE = re.compile("[\uf8e5-\uf8ff]")


class Fonts:
    """The fonts of one document. Few files say what each is, so its name and widths decide."""

    def __init__(self) -> None:
        self._by_name: dict[str, Font] = {}
        self._pitches: defaultdict[Font, dict[str, float]] = defaultdict(dict)

    def of(self, handle: Any) -> Font:
        buffer = ctypes.create_string_buffer(200)
        raw.FPDFFont_GetBaseFontName(handle, buffer, len(buffer))
        name = buffer.value.decode("latin-1")
        if font := self._by_name.get(name):
            return font
        family = name.rpartition("+")[2]
        font = Font(
            bold=bool(_BOLD.search(family)),
            italic=bool(_ITALIC.search(family) or _is_flagged_italic(handle)),
            mono=bool(_MONO.search(family)),
            symbols=symbol_font(family),
        )
        if name:  # Bitmap fonts have none, and are measured anew on each page.
            self._by_name[name] = font
        return font

    def measure(self, words: Iterable[Word]) -> None:
        """A font is monospaced if words of narrow letters and of wide ones have the same pitch."""
        for word in words:
            pitches, text = self._pitches[word.font], word.text
            if len(pitches) < _SAMPLE and len(text) > 3 and text.isascii() and text.isalpha():
                pitches[text] = (word.right - word.left) / len(text) / word.size
                letters = set("".join(pitches))
                if len(pitches) > 3 and letters & _NARROW and letters & _WIDE:
                    is_even = max(pitches.values()) < 1.025 * min(pitches.values())
                    word.font.mono |= is_even


def _is_flagged_italic(handle: Any) -> bool:
    flags: int = raw.FPDFFont_GetFlags(handle)
    return flags > 0 and bool(flags & _ITALIC_FLAG)


def is_gibberish(codes: str) -> bool:
    """Whether codes that no font maps to letters are arbitrary, and not ASCII as TeX's are."""
    words = _BRACKET_PIECE.sub(" ", codes).split(" ")
    text = "".join([word for word in words if len(word) > 2])  # Symbols stand alone.
    if len(set(text)) < _LEAST_VARIETY:
        return False
    letters = _LETTER.findall(text)
    return (
        (len(letters) > 11 and len(_VOWEL.findall(text)) < 0.22 * len(letters))
        or len(_CONTROL.findall(text)) > 0.1 * len(text)
        or sum(each > "~" for each in text) > 0.4 * len(text)
    )


def _direct(function: Any, result: Any, *arguments: Any) -> Any:
    """The same function with plain addresses for pointers, which ctypes passes much faster."""
    return ctypes.cast(function, ctypes.CFUNCTYPE(result, *arguments))


_ADDRESS, _INT = ctypes.c_void_p, ctypes.c_int
_object_at = _direct(raw.FPDFText_GetTextObject, _ADDRESS, _ADDRESS, _INT)
_box_at = _direct(raw.FPDFText_GetLooseCharBox, _INT, _ADDRESS, _INT, _ADDRESS)
_matrix_at = _direct(raw.FPDFText_GetMatrix, _INT, _ADDRESS, _INT, _ADDRESS)
_size_at = _direct(raw.FPDFText_GetFontSize, ctypes.c_double, _ADDRESS, _INT)
_origin_at = _direct(raw.FPDFText_GetCharOrigin, _INT, _ADDRESS, _INT, _ADDRESS, _ADDRESS)
_is_unmapped_at = _direct(raw.FPDFText_HasUnicodeMapError, _INT, _ADDRESS, _INT)
_is_generated_at = _direct(raw.FPDFText_IsGenerated, _INT, _ADDRESS, _INT)
_font_of = _direct(raw.FPDFTextObj_GetFont, _ADDRESS, _ADDRESS)


def upright(x: float, y: float, angle: int) -> tuple[float, float]:
    """A point of the file, as it lies once text at that angle is level and y grows downwards."""
    if not angle:
        return x, -y
    cos, sin = math.cos(math.radians(angle)), math.sin(math.radians(angle))
    return x * cos + y * sin, x * sin - y * cos


class _Run(NamedTuple):
    """What the characters of one text object share."""

    font: Font
    size: float
    baseline: float
    angle: int


class WordReader:
    def __init__(self, text_page: Any, fonts: Fonts) -> None:
        self._text = _characters(text_page)
        self._page = ctypes.cast(text_page.raw, _ADDRESS).value
        self._fonts = fonts
        self._known_fonts: dict[int, Font] = {}
        self._runs: dict[int, _Run] = {}
        self._floats = (ctypes.c_float * 6)()
        self._doubles = (ctypes.c_double * 2)()
        self._out = ctypes.addressof(self._floats)
        self._has_unmapped = False
        self.columns_angle: int | None = None
        """After `by_angle`: the angle that vertical Chinese or Japanese was given, if any."""

    def drop_gibberish(self) -> int:
        """After `by_angle`, blanks the characters that mean nothing. Returns their number."""
        text = self._text
        places = {at for match in _NO_LETTERS.finditer(text) for at in range(*match.span())}
        if self._has_unmapped:
            places.update(at for at in range(len(text)) if _is_unmapped_at(self._page, at) == 1)
        if not places:
            return 0
        if not is_gibberish("".join([e if at in places else " " for at, e in enumerate(text)])):
            return 0
        self._text = "".join([" " if at in places else each for at, each in enumerate(text)])
        return len(places)

    def by_angle(self) -> dict[int, list[Word]]:
        """In the order of the file, each turned upright."""
        found: defaultdict[int, list[Word]] = defaultdict(list)
        text, page = self._text, self._page
        is_mixed = bidi.RIGHT_TO_LEFT.search(text) is not None
        for match in _WORD.finditer(text):
            start, end = match.span()
            if is_mixed and bidi.RIGHT_TO_LEFT.search(text, max(start - 2, 0), end + 2):
                for angle, words in self._right_to_left(start, end).items():
                    found[angle] += words
                continue
            source = _object_at(page, start)
            if source and (end - start == 1 or source == _object_at(page, end - 1)):
                run = self._runs.get(source) or self._run(source, start)
                self._add(found[run.angle], self._word(run, start, end), run.angle)
            else:
                for run, first, last in self._parts(start, end):
                    found[run.angle].append(self._word(run, first, last))
        self._turn_columns(found)
        for words in found.values():
            self._fonts.measure(words)
            for word in words:
                if not (word.text.isascii() and word.text.isprintable()):
                    word.text = _spelled(as_drawn(word.text, word.font.symbols, only_private=True))
        return {
            angle: [each for each in words if each.text and _is_placed(each)]
            for angle, words in found.items()
        }

    def _add(self, words: list[Word], word: Word, angle: int) -> None:
        """Scanners space a word's letters out to fit the picture, and place its last one apart.

        PDFium then makes up a space, though the gap is no wider than that between the others.
        """
        if len(word.text) == 1 and words and len((last := words[-1]).text) > 1:
            at, gap = word.order, (word.left - last.right) / word.size
            is_next = last.order + len(last.text) == at - 1 and last.baseline == word.baseline
            if is_next and 0 < gap < _WIDEST_TRACKING and _is_generated_at(self._page, at - 1):
                tracking = self._extent(at - 2, angle)[0] - self._extent(at - 3, angle)[1]
                if abs(gap - tracking / word.size) < gap / 3:
                    last.text, last.right = last.text + word.text, word.right
                    return
        words.append(word)

    def _turn_columns(self, found: defaultdict[int, list[Word]]) -> None:
        samples = ([*self._singly(*each.span())] for each in vertical.SAMPLE.finditer(self._text))
        pairs = [each for each in samples if len(each) == 2]
        if vertical.is_vertical([(one, other) for (_, one), (_, other) in pairs], self._text):
            angle = mode(pair[0][0] for pair in pairs)
            self.columns_angle = turned = (angle - 90) % 360
            glyphs = [glyph for own, glyph in self._singly(0, len(self._text)) if own == angle]
            found[angle], found[turned] = vertical.in_columns(glyphs, found[turned])

    def _singly(self, start: int, end: int) -> Iterator[tuple[int, Word]]:
        """Each character as a word, with its angle. A wide one has its whole square."""
        for run, at in self._glyphs(start, end):
            glyph = self._word(run, at, at + 1)
            left, glyph.baseline = self._origin(at, run.angle)
            if vertical.WIDE.match(glyph.text):
                glyph.left, glyph.right, glyph.is_square = left, left + run.size, True
            if _is_placed(glyph) and not glyph.text.isspace():
                yield run.angle, glyph

    def _word(self, run: _Run, start: int, end: int) -> Word:
        left, right = self._extent(start, run.angle)
        if end - start > 1:
            other_left, other_right = self._extent(end - 1, run.angle)
            left = left if left < other_left else other_left
            right = right if right > other_right else other_right
        text, spaced = self._text[start:end], self._text[start - 1] in " \xa0"
        return Word(text, left, right, run.baseline, run.size, run.font, start, spaced)

    def _extent(self, index: int, angle: int) -> tuple[float, float]:
        box = self._floats  # left, top, right, bottom
        _box_at(self._page, index, self._out)
        if not angle:
            return box[0], box[2]
        ends = [upright(x, y, angle)[0] for x in (box[0], box[2]) for y in (box[1], box[3])]
        return min(ends), max(ends)

    def _glyphs(self, start: int, end: int) -> Iterator[tuple[_Run, int]]:
        for index in range(start, end):
            if source := _object_at(self._page, index):
                yield self._runs.get(source) or self._run(source, index), index

    def _parts(self, start: int, end: int) -> Iterator[tuple[_Run, int, int]]:
        """The stretches of a word that each keep to one font and baseline, with no space inside.

        PDFium misses a space that is made by widening the letter spacing, as Ghostscript's are.
        """
        glyphs = list(self._glyphs(start, end))
        extents = [self._extent(index, run.angle) for run, index in glyphs]
        gaps = [after[0] - before[1] for before, after in pairwise(extents)]
        tracking = max(min(gaps), 0) if len(gaps) > 1 else 0
        for ((run, _), (following, index)), gap in zip(pairwise(glyphs), gaps, strict=True):
            if following != run or gap - tracking > SPACE * run.size:
                yield run, start, index
                start = index
        if glyphs:
            yield glyphs[-1][0], start, end

    def _right_to_left(self, start: int, end: int) -> dict[int, list[Word]]:
        found: defaultdict[int, list[tuple[float, Word]]] = defaultdict(list)
        for run, index in self._glyphs(start, end):
            glyph, before = self._word(run, index, index + 1), found[run.angle]
            glyph.order = start
            last = before[-1][1] if before else None
            if last and (last.left, last.right) == (glyph.left, glyph.right):
                # One glyph for several letters. PDFium reversed them along with the line.
                is_reversed = bidi.direction(glyph.text) == "R"
                last.text = glyph.text + last.text if is_reversed else last.text + glyph.text
            else:
                before.append((self._origin(index, run.angle)[0], glyph))
        return {angle: bidi.pieces(glyphs) for angle, glyphs in found.items()}

    def _origin(self, index: int, angle: int) -> tuple[float, float]:
        point = ctypes.addressof(self._doubles)
        _origin_at(self._page, index, point, point + ctypes.sizeof(ctypes.c_double))
        return upright(self._doubles[0], self._doubles[1], angle)

    def _run(self, source: int, index: int) -> _Run:
        page, handle = self._page, _font_of(source)
        if (font := self._known_fonts.get(handle)) is None:
            font = self._known_fonts[handle] = self._fonts.of(ctypes.cast(handle, raw.FPDF_FONT))
        self._has_unmapped = self._has_unmapped or _is_unmapped_at(page, index) == 1
        _matrix_at(page, index, self._out)
        a, b, c, d = self._floats[:4]
        nominal = _size_at(page, index)
        size = abs(nominal * (a * d - b * c)) / (math.hypot(a, b) or 1)
        angle = 0
        if b or a * nominal < 0:  # The text layer of a scan leans by a degree or two.
            angle = round(math.degrees(math.atan2(b * nominal, a * nominal)) / 15) * 15 % 360
        if not 2 < size < 2000:  # A bitmap font may have its scale in a matrix of its own.
            _box_at(page, index, self._out)
            size = max(abs(self._floats[1] - self._floats[3]), size, 0.1)
        baseline = self._origin(index, angle)[1]
        run = self._runs[source] = _Run(font, round(size, 1), round(baseline, 1), angle)
        return run


def _is_placed(word: Word) -> bool:
    """A damaged matrix can send text to infinity."""
    return math.isfinite(word.left + word.right + word.baseline + word.size)


def _characters(text_page: Any) -> str:
    """A character for each of PDFium's indices."""
    count = text_page.count_chars()
    text: str = text_page.get_text_range(errors="surrogatepass") if count else ""
    if len(text) == count:
        return text
    codes = (raw.FPDFText_GetUnicode(text_page.raw, index) for index in range(count))
    return "".join(chr(code) if code <= 0x10FFFF else "\ufffd" for code in codes)


def _spelled(text: str) -> str:
    text = text.translate(_SPELLING).translate(_TEX)
    # PDFium may give a character beyond U+FFFF as two halves.
    text = text.encode("utf-16", "surrogatepass").decode("utf-16", "ignore")
    text = _PRESENTATION_FORM.sub(lambda form: unicodedata.normalize("NFKC", form[0]), text)
    return visible(_LOOSE_ACCENT.sub(_accented, text)).strip()


def _accented(match: re.Match[str]) -> str:
    """Older TeX draws an accent, then steps back and draws its letter."""
    joined = unicodedata.normalize("NFC", match[2].replace("ı", "i") + _ACCENTS[match[1]])
    return joined if len(joined) == 1 else match[0]
