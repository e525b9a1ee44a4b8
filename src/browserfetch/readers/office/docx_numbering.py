"""The numbers of Word's lists and headings. A file stores only the rules that they follow.

A paragraph names a list and a level, itself or through its style. The level has a pattern:

    <w:numFmt w:val="lowerLetter"/><w:lvlText w:val="%1(%2)"/>  ->  4(b)
"""

import re

from browserfetch.readers.lists import BULLET, Counter, spelled
from browserfetch.readers.office.archive import Element, W, attribute, word_value


class Numbering:
    def __init__(self, roots: list[Element]) -> None:
        patterns = [each for root in roots for each in root.iterfind(W + "abstractNum")]
        # A pattern may stand for that of a list style.
        styled = {word_value([each], "styleLink"): each for each in patterns}
        self._patterns = {
            attribute(each, "abstractNumId"): styled.get(
                word_value([each], "numStyleLink") or "?", each
            )
            for each in patterns
        }
        self._lists = {attribute(it, "numId"): it for e in roots for it in e.iterfind(W + "num")}
        self._begun: set[str] = set()
        self._counters: dict[Element, Counter] = {}

    def next_label(self, holders: list[Element]) -> tuple[str, int]:
        """The label and level of a paragraph, given with its styles, nearest first."""
        found = [it for each in holders for it in each.iterfind(f"{W}pPr/{W}numPr")]
        if (own := self._lists.get(name := word_value(found, "numId"))) is None:
            return "", 0
        shared = self._patterns.get(word_value([own], "abstractNumId"), own)
        levels: dict[int, list[Element]] = {}
        for each in (*own.iter(W + "lvl"), *shared.iter(W + "lvl")):
            levels.setdefault(int(each.get(W + "ilvl", 0)), []).append(each)
        styles = {each.get(W + "styleId") for each in holders[1:2]}
        of_style = (at for at, rules in levels.items() if word_value(rules, "pStyle") in styles)
        depth = int(word_value(found, "ilvl") or next(of_style, 0))
        # Lists with one pattern count on from each other, unless one says where it starts.
        counter = self._counters.setdefault(shared, Counter())
        if name not in self._begun:
            self._begun.add(name)
            for each in own.iterfind(W + "lvlOverride"):
                if start := word_value([each], "startOverride"):
                    counter.restart(int(attribute(each, "ilvl") or 0), int(start))

        def rule(level: int, what: str) -> str:
            return word_value(levels.get(level, ()), what)

        def number(level: int) -> str:
            count = counter.last(level, int(rule(level, "start") or 1))
            # Under "Article IV", legal numbering has "Section 4.01".
            is_legal = level < depth and any(
                it.find(W + "isLgl") is not None for it in levels[depth]
            )
            return spelled(count, "" if is_legal else rule(level, "numFmt"))

        counter.count(depth, int(rule(depth, "start") or 1))
        if (kind := rule(depth, "numFmt")) in ("bullet", "none"):
            return BULLET * (kind == "bullet"), depth
        label = re.sub(r"%(\d)", lambda it: number(int(it[1]) - 1), rule(depth, "lvlText")[:100])
        return label.strip(), depth
