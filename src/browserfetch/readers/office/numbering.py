"""The numbers of Word's lists and headings. A file stores only the rules that they follow.

A paragraph names a list and a level, itself or through its style. The level has a pattern:

    <w:lvl w:ilvl="1"><w:numFmt w:val="lowerLetter"/><w:lvlText w:val="%1(%2)"/></w:lvl>  ->  4(b)
"""

import re
from collections.abc import Iterable

from browserfetch.readers.office.archive import Element, attribute

_ROMAN = (
    (1000, "m"), (900, "cm"), (500, "d"), (400, "cd"), (100, "c"), (90, "xc"), (50, "l"),
    (40, "xl"), (10, "x"), (9, "ix"), (5, "v"), (4, "iv"), (1, "i"),
)  # fmt: skip


class Numbering:
    def __init__(self, definitions: Element) -> None:
        self._patterns = {
            attribute(each, "abstractNumId"): each
            for each in definitions.iterfind("{*}abstractNum")
        }
        self._lists = {attribute(each, "numId"): each for each in definitions.iterfind("{*}num")}
        self._begun: set[str] = set()
        self._counts: dict[str, dict[int, int]] = {}

    def next_label(self, holders: Iterable[Element]) -> str:
        """Of a paragraph, given with its styles, nearest first. Empty if it has no number."""
        found = [it for each in holders for it in each.iterfind("{*}pPr/{*}numPr")]
        name, depth = _value(found, "numId"), int(_value(found, "ilvl") or 0)
        if (own := self._lists.get(name)) is None:
            return ""
        shared = _value([own], "abstractNumId")
        sources = [own, *([self._patterns[shared]] if shared in self._patterns else [])]
        # Lists with one pattern count on from each other, unless one says where it starts.
        counts = self._counts.setdefault(shared, {})
        if name not in self._begun:
            self._begun.add(name)
            for each in own.iterfind("{*}lvlOverride"):
                if start := _value([each], "startOverride"):
                    counts[int(attribute(each, "ilvl") or 0)] = int(start) - 1

        def rule(level: int, what: str) -> str:
            levels = (it for each in sources for it in each.iter("{*}lvl"))
            return _value((it for it in levels if attribute(it, "ilvl") == str(level)), what)

        def number(level: int) -> str:
            count = counts.setdefault(level, int(rule(level, "start") or 1))
            return _spelled(count, rule(level, "numFmt"))

        counts[depth] = counts[depth] + 1 if depth in counts else int(rule(depth, "start") or 1)
        for deeper in [level for level in counts if level > depth]:
            del counts[deeper]
        if rule(depth, "numFmt") in ("bullet", "none"):
            return ""
        return re.sub(r"%(\d)", lambda it: number(int(it[1]) - 1), rule(depth, "lvlText")[:100])


def _value(elements: Iterable[Element], name: str) -> str:
    return next(filter(None, (attribute(it.find("{*}" + name), "val") for it in elements)), "")


def _spelled(number: int, kind: str) -> str:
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
