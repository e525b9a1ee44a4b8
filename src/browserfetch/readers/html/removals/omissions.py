"""The account of what a reading leaves out, which becomes `Page.omitted`.

It stays small whatever the page holds: the longest boxes of prose have an entry each, and all
else is summed by reason. Text that no reader can see is counted and never quoted, since it is
where a page would put words meant for a model.
"""

from collections import Counter
from typing import Literal

from browserfetch.readers.characters import one_line
from browserfetch.results import Omitted

MAX_PROSE_ENTRIES = 8
PREVIEW_LENGTH = 120

Reason = Literal[
    "prose", "navigation", "footer", "teasers", "controls", "consent", "repeat", "profile"
]


class Omissions:
    def __init__(self) -> None:
        self._hidden = 0
        self._boxes: list[tuple[int, Reason, str]] = []

    def add(self, reason: Reason, length: int, text: str) -> None:
        if length:
            self._boxes.append((length, reason, text[: 4 * PREVIEW_LENGTH]))

    def add_hidden(self, length: int) -> None:
        self._hidden += length

    def entries(self) -> list[Omitted]:
        """Prose first, then the longest first. A sum has the preview of its longest part."""
        boxes = sorted(self._boxes, key=lambda box: (box[1] != "prose", -box[0]))
        apart = sum(reason == "prose" for _, reason, _ in boxes[: MAX_PROSE_ENTRIES - 1])
        entries = [_entry(reason, length, text) for length, reason, text in boxes[:apart]]
        lengths: Counter[str] = Counter()
        texts: dict[str, str] = {}
        for length, reason, text in boxes[apart:]:
            lengths[reason] += length
            texts.setdefault(reason, text)
        entries += [_entry(reason, lengths[reason], text) for reason, text in texts.items()]
        return entries + ([Omitted(reason="hidden", length=self._hidden)] if self._hidden else [])


def _entry(reason: str, length: int, text: str) -> Omitted:
    line = one_line(text)
    preview = line if len(line) <= PREVIEW_LENGTH else line[: PREVIEW_LENGTH - 1] + "…"
    return Omitted(reason=reason, length=length, preview=preview)
