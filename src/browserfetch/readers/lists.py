"""Counts and nests the items of lists, for files that give each item only a level."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from browserfetch.document import blocks as b

BULLET = "•"
_COUNTED = re.compile(r"(0|[1-9][0-9]{0,7})[.)]?")
_ROMAN = (
    (1000, "m"), (900, "cm"), (500, "d"), (400, "cd"), (100, "c"), (90, "xc"), (50, "l"),
    (40, "xl"), (10, "x"), (9, "ix"), (5, "v"), (4, "iv"), (1, "i"),
)  # fmt: skip


class Counter:
    """The last number at each level of a list. `first` is the number that a level starts with."""

    def __init__(self) -> None:
        self._last: dict[int, int] = {}

    def count(self, level: int, first: int) -> int:
        """The number of one more item, which ends the levels below it."""
        self.end(level + 1)
        self._last[level] = self._last.get(level, first - 1) + 1
        return self._last[level]

    def last(self, level: int, first: int) -> int:
        """The number that an outer level has in a label such as "4.2"."""
        return self._last.setdefault(level, first)

    def restart(self, level: int, number: int) -> None:
        self._last[level] = number - 1

    def end(self, level: int) -> None:
        """Ends a level and those below it."""
        self._last = {at: number for at, number in self._last.items() if at < level}


def spelled(number: int, kind: str) -> str:
    """`kind` is Word's name for it, such as lowerRoman."""
    if kind.endswith("Letter") and 0 < number < 800:
        text = chr(ord("a") + (number - 1) % 26) * ((number + 25) // 26)
    elif kind.endswith("Roman") and 0 < number < 4000:
        text = ""
        for value, letters in _ROMAN:
            times, number = divmod(number, value)
            text += letters * times
    else:
        text = f"{number:02}" if kind == "decimalZero" else str(number)
    return text.upper() if kind.startswith("upper") else text


class Entry(NamedTuple):
    """Blocks that may be a list's item. `label` is BULLET, a number as it is shown, or empty."""

    blocks: list[b.Block]
    label: str = ""
    level: float = 0
    """Levels that differ by less than a half are the same."""


def listed(entries: Iterable[Entry]) -> list[b.Block]:
    """Items nest by their levels. Markdown's lists can count "4.", but "4.2" and "(b)" are text."""
    result: list[b.Block] = []
    lists: list[tuple[float, bool, b.List]] = []  # Each that is open, its level and if it counts.
    for blocks, label, level in entries:
        if not blocks:
            continue
        number, first = _COUNTED.fullmatch(label), blocks[0]
        is_heading = isinstance(first, b.Heading)
        is_item = bool(number or label == BULLET) and not is_heading
        goes_on = False
        while lists and (is_heading or lists[-1][0] > level - 0.5):
            if goes_on := is_item and lists[-1][1] == bool(number) and lists[-1][0] <= level + 0.5:
                break
            lists.pop()
        outer = lists[-1][2].items[-1].blocks if lists else result
        if not is_item:
            if label not in ("", BULLET) and isinstance(first, b.Heading | b.Paragraph):
                first.line = [f"{label} ", *first.line]
            elif label not in ("", BULLET):
                outer.append(b.Paragraph([label]))
            outer += blocks
            continue
        if not goes_on:
            outer.append(new := b.List([]))
            lists.append((level, bool(number), new))
        lists[-1][2].items.append(b.Item(blocks, int(number[1]) if number else None))
    return result
