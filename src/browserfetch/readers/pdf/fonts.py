"""Whether a font is bold, italic or monospaced, and whether its text can be read at all.

Few files say so, so the font's name, its widths and the text itself decide.
"""

import ctypes
import re
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from pypdfium2 import raw  # type: ignore[import-untyped]

from browserfetch.readers.pdf.model import Font, Word

# TeX's fonts go by initials: CMBX12, SFTI1000, CMSLTT10.
_BOLD = re.compile(r"bold|black|heavy|demi|-medi(?:ital)?$|^(?:cm|sf|ec)(?:ss)?(?:bx|b\d|sx)", re.I)
_ITALIC = re.compile(r"ital|obli|slant|-(?:bold)?it$|^(?:cm|sf|ec)(?:bx)?(?:ti|sl|bi)", re.I)
_MONO = re.compile(r"mono(?!type)|courier|consol|menlo|^(?:cm|sf|ec)(?:sl|i)?tt", re.I)
_ITALIC_FLAG = 1 << 6
_NARROW, _WIDE = frozenset("iljtfr"), frozenset("mwMWodnuphg")
_SAMPLE = 12
_LEAST_VARIETY = 5
_LETTER, _VOWEL = re.compile("[a-z]", re.I | re.A), re.compile("[aeiouy]", re.I | re.A)
_CONTROL = re.compile("[\x00-\x0a\x12-\x14\x17-\x1a]")
"""TeX has its ligatures, quotation marks and dashes at the other codes below a space."""
_BRACKET_PIECE = re.compile("[\uf8e5-\uf8ff]")


class Fonts:
    """The fonts of one document."""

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
