"""The signs of symbol fonts, which files store as other characters: in Symbol, "m" is drawn as μ.

A file has either the glyph's code itself, or that code moved into the private use area at U+F000.
"""

import re
from collections.abc import Iterable
from functools import lru_cache

_PRIVATE = 0xF000
_SYMBOL = (
    " !∀#∃%&∋()∗+,−./0123456789:;<=>?≅ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ[∴]⊥_"
    "‾αβχδεφγηιϕκλμνοπθρστυϖωξψζ{|}∼"
    "ϒ′≤⁄∞ƒ♣♦♥♠↔←↑→↓°±″≥×∝∂•÷≠≡≈…⏐⎯↵ℵℑℜ℘⊗⊕∅∩∪⊃⊇⊄⊂⊆∈∉∠∇®©™∏√⋅¬∧∨⇔⇐⇑⇒⇓"
    "◊〈®©™∑⎛⎜⎝⎡⎢⎣⎧⎨⎩⎪ 〉∫⌠⎮⌡⎞⎟⎠⎤⎥⎦⎫⎬⎭"
)


def _numbers(first: int) -> dict[int, str]:
    return dict(enumerate("⓪①②③④⑤⑥⑦⑧⑨⑩⓿❶❷❸❹❺❻❼❽❾❿", first))


def _glyphs(codes: Iterable[int], signs: str) -> dict[int, str]:
    return dict(zip(codes, signs, strict=True))


# Of the dingbats, those that say something: ticks, boxes, dots, arrows, faces and numbers.
_FONTS = {
    "symbol": _glyphs([*range(0x20, 0x7F), *range(0xA1, 0xFF)], _SYMBOL),
    "wingdings": _glyphs(b"(*JKLopqrx\xa1\xa8\xab\xfb\xfc\xfd\xfe", "☎✉☺😐☹☐☐☐☐☒○☐★✗✓☒☑")
    | _glyphs(b"\xd8\xdf\xe0\xe1\xe2\xe7\xe8\xe9\xea\xef\xf0\xf1\xf2\xf3", "➢←→↑↓←→↑↓←→↑↓↔")
    | _glyphs(b"CDlmnuv\x9f\xa7", "👍👎●○■◆❖•▪")
    | _numbers(0x80),
    "wingdings2": _glyphs(b"OPQRST\x98\x99\xa2\xa3", "✗✓☒☑☒☒●○■☐") | _numbers(0x69),
    "wingdings3": _glyphs(b'!"#$fghipqrstu', "←→↑↓←→↑↓▲▼△▽◀▶"),
    "webdings": _glyphs(b"3456acgnr", "◀▶▲▼✓☐■●✗"),
}
_NAME = re.compile(r"(symbol)(?:mt|\d)?|(wingdings[23]?|webdings)(?:-regular)?")


@lru_cache(maxsize=256)
def symbol_font(name: str) -> str:
    """Which of these fonts a name means. It is empty for any other font."""
    found = _NAME.fullmatch(name.lower().replace(" ", ""))
    return found[1] or found[2] if found else ""


def as_drawn(text: str, font: str, *, only_private: bool = False) -> str:
    """`font` is what `symbol_font` gave."""
    return text.translate(_signs(font, only_private)) if font else text


@lru_cache
def _signs(font: str, only_private: bool) -> dict[int, str]:
    private = {_PRIVATE + code: sign for code, sign in _FONTS[font].items()}
    return private if only_private else private | _FONTS[font]
