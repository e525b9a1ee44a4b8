"""From the order in which text is drawn to the order in which it is read.

Files and PDFium disagree on how right-to-left text is stored, so only positions are trusted.
"""

from __future__ import annotations

import re
import unicodedata
from dataclasses import replace
from itertools import groupby
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from browserfetch.readers.pdf.lines import Word

RIGHT_TO_LEFT = re.compile("[\u0590-\u065f\u066d-\u06ef\u06fa-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]")

_MIRRORED = str.maketrans("()[]{}«»", ")(][}{»«")
_BRACKET = re.compile(r"[()\[\]]")


def direction(text: str) -> str:
    """Of a glyph or a piece of a word: Right to left, Left to right, Digits or Neutral."""
    if RIGHT_TO_LEFT.search(text):
        return "R"
    if any(map(str.isalpha, text)):
        return "L"
    return "D" if any(map(str.isdigit, text)) else "N"


def pieces(placed: list[tuple[float, Word]]) -> list[Word]:
    """Joins the glyphs of a word into runs of one direction, each in reading order.

    Each comes with the position of the pen, since joined letters overlap.
    """
    glyphs = [glyph for _, glyph in sorted(placed, key=lambda each: (each[0], _middle(each[1])))]
    marks = [each for each in glyphs if all(map(unicodedata.combining, each.text))]
    bases = [each for each in glyphs if not all(map(unicodedata.combining, each.text))]
    if not bases:
        return glyphs
    for mark in marks:
        # A mark that has width of its own comes after its letter, and so to the left of it.
        min(bases, key=lambda base: abs(_middle(base) - mark.right)).text += mark.text
    runs: list[list[Word]] = []
    for glyph in bases:
        last = runs[-1][-1] if runs else None
        kind = direction(glyph.text)
        if last and direction(last.text) == kind != "N" and not _is_apart(last, glyph):
            runs[-1].append(glyph)
        else:
            runs.append([glyph])
    return [
        replace(
            run[0],
            text=_spelled(run),
            left=min(each.left for each in run),
            right=max(each.right for each in run),
            spaced=False,
        )
        for run in runs
    ]


def _spelled(run: list[Word]) -> str:
    return "".join(each.text for each in (run[::-1] if direction(run[0].text) == "R" else run))


def _middle(word: Word) -> float:
    return (word.left + word.right) / 2


def _is_apart(left: Word, right: Word) -> bool:
    """PDFium misplaces spaces in such text, and gives some glyphs a box that is too narrow."""
    is_worded = "N" not in (direction(left.text), direction(right.text))
    least = 0.3 if left.order == right.order else 0.1 if is_worded else 0.2
    return right.left - left.right > least * right.size


def reads_leftwards(words: list[Word]) -> bool:
    """Whether the text as a whole is right-to-left."""
    kinds = [direction(word.text) for word in words]
    strong = [kind for kind in kinds if kind in "RL"]
    if "R" not in strong:
        return False
    return 2 * strong.count("R") >= len(strong) or strong[0] == strong[-1] == "R"


def logical(words: list[Word]) -> list[tuple[Word, bool]]:
    """A line's words in reading order, each with whether a space comes before it."""
    base = "R" if reads_leftwards(words) else "L"
    slots: list[Word | None] = []  # None is a space.
    for word in words:
        if slots and (last := slots[-1]) and _is_apart(last, word):
            slots.append(None)
        slots.append(word)
    kinds = _resolved("".join(direction(each.text) if each else "S" for each in slots), base)
    runs = [
        (kind, [slot for _, slot in run])
        for kind, run in groupby(zip(kinds, slots, strict=True), lambda pair: pair[0])
    ]
    if base == "R":
        runs.reverse()
    ordered = [(kind, each) for kind, run in runs for each in (run[::-1] if kind == "R" else run)]
    # A file may name a bracket by its shape or by its meaning. The first one read should open.
    first = _BRACKET.search("".join(each.text for kind, each in ordered if each and kind == "R"))
    is_mirrored = first is not None and first[0] in ")]"
    result, spaced = [], False
    for kind, slot in ordered:
        if slot and is_mirrored and kind == "R":
            result.append((replace(slot, text=slot.text.translate(_MIRRORED)), spaced))
        elif slot:
            result.append((slot, spaced))
        spaced = slot is None
    return result


def _resolved(kinds: str, base: str) -> str:
    """R or L for each piece. Neutrals follow their neighbours if those agree, else the line."""
    kinds = re.sub("(?<=D)N(?=D)", "D", kinds)  # 25.50
    if base == "R":
        kinds = re.sub("L(?:[SN]*+[LD])*+", lambda run: "L" * len(run[0]), kinds)
        return re.sub("[SN]", "R", kinds).replace("D", "L")
    kinds = re.sub("R(?:[SND]*+R)*+", lambda run: "R" * len(run[0]), kinds)
    return re.sub("[SND]", "L", kinds)
