"""The ledger of what a reading leaves out, which becomes `Page.omitted`.

That stays small whatever the page holds: the longest boxes of prose have an entry each, and all
else is summed by reason. Text that may be hidden is counted and never quoted, since it is where a
page would put words meant for a model.
"""

from collections import Counter
from typing import Literal, NamedTuple

from browserfetch.document.characters import one_line
from browserfetch.document.model import Omitted

MAX_PROSE_ENTRIES = 8
PREVIEW_LENGTH = 120

Reason = Literal[
    "prose", "navigation", "footer", "teasers", "controls", "consent", "repeat", "profile",
    "decoration", "hidden",
]  # fmt: skip

_UNQUOTED: tuple[Reason, ...] = ("decoration", "hidden")
_MAX_ADDED = 2000
"""Characters that a pass may put between two pieces of text that it keeps."""


class Removed(NamedTuple):
    reason: Reason
    length: int
    text: str
    preview: str = ""
    """The most telling part of the text, where that is not its start."""


class Omissions:
    def __init__(self) -> None:
        self.removed: list[Removed] = []

    def add(self, reason: Reason, length: int, text: str, preview: str = "") -> None:
        if length:
            self.removed.append(Removed(reason, length, text, preview))

    def enter(self, reason: Reason, pieces: list[str], kept: str, preview: str) -> None:
        """Adds the texts of a node, less those that `kept` has, in their order."""
        if len(pieces) == 1 and pieces[0] in kept:
            return
        if kept := "".join(kept.split()):
            pieces = [] if "".join("".join(pieces).split()) in kept else _lacking(pieces, kept)
        length = len(" ".join("\0".join(pieces).split())) - max(len(pieces) - 1, 0)
        self.add(reason, length, " ".join(pieces), preview)

    def entries(self) -> list[Omitted]:
        """Prose first, then the longest first. A sum has the preview of its longest part."""
        boxes = sorted(self.removed, key=lambda box: (box.reason != "prose", -box.length))
        apart = sum(box.reason == "prose" for box in boxes[: MAX_PROSE_ENTRIES - 1])
        lengths: Counter[Reason] = Counter()
        texts: dict[Reason, str] = {}
        for reason, length, text, preview in boxes[apart:]:
            lengths[reason] += length
            texts.setdefault(reason, preview or text)
        sums = [Removed(reason, lengths[reason], text) for reason, text in texts.items()]
        return [
            *(_quoted(box) for box in boxes[:apart] + sums if box.reason not in _UNQUOTED),
            *(Omitted(reason=each, length=lengths[each]) for each in _UNQUOTED if lengths[each]),
        ]


def _lacking(pieces: list[str], kept: str) -> list[str]:
    lacking, at = [], 0
    for piece in pieces:
        letters = "".join(piece.split())
        found = kept.find(letters, at, at + len(letters) + _MAX_ADDED)
        if found < 0:
            lacking.append(piece)
        else:
            at = found + len(letters)
    return lacking


def _quoted(box: Removed) -> Omitted:
    line = one_line((box.preview or box.text)[: 4 * PREVIEW_LENGTH])
    preview = line if len(line) <= PREVIEW_LENGTH else line[: PREVIEW_LENGTH - 1] + "…"
    return Omitted(reason=box.reason, length=box.length, preview=preview)
