"""The signs of symbol fonts, which files store as other characters: in Symbol, "m" is drawn as μ.

A file has either the glyph's code itself, or that code moved into the private use area at U+F000.
"""

import re
from functools import lru_cache

_PRIVATE = 0xF000
_SYMBOL = (
    " !∀#∃%&∋()∗+,−./0123456789:;<=>?≅ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ[∴]⊥_"
    "‾αβχδεφγηιϕκλμνοπθρστυϖωξψζ{|}∼"
    "ϒ′≤⁄∞ƒ♣♦♥♠↔←↑→↓°±″≥×∝∂•÷≠≡≈…⏐⎯↵ℵℑℜ℘⊗⊕∅∩∪⊃⊇⊄⊂⊆∈∉∠∇®©™∏√⋅¬∧∨⇔⇐⇑⇒⇓"
    "◊〈®©™∑⎛⎜⎝⎡⎢⎣⎧⎨⎩⎪ 〉∫⌠⎮⌡⎞⎟⎠⎤⎥⎦⎫⎬⎭"
)
# Of the dingbats, those that say something: ticks, boxes, arrows and faces.
_FONTS = {
    "symbol": dict(zip([*range(0x20, 0x7F), *range(0xA1, 0xFF)], _SYMBOL, strict=True)),
    "wingdings": dict(
        zip(
            b"(*JKLopqrx\xa1\xa8\xab\xdf\xe0\xe1\xe2\xe7\xe8\xe9\xea\xf0\xfb\xfc\xfd\xfe",
            "☎✉☺😐☹☐☐☐☐☒○☐★←→↑↓←→↑↓→✗✓☒☑",
            strict=True,
        )
    ),
    "wingdings2": dict(zip(b"OPQRST\xa3", "✗✓☒☑☒☒☐", strict=True)),
}
_NAME = re.compile(r"(symbol)(?:mt|\d)?|(wingdings2?)(?:-regular)?")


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
