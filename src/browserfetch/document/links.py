"""Takes the targets out of Markdown's links and images, and leaves code as it is."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

from browserfetch.document.layout import Frame, Layout

_TARGET = r"<[^<>\n]*+>|(?:\\[()]|[^\s()]|\([^\s()]*+\))*+"
_TITLE = r"""(?:[ \t]++(?:"[^"\n]*+"|'[^'\n]*+'))?"""
# The lookahead lets the engine skip to the next mark.
_SYNTAX = re.compile(
    r"(?=[\\`!\[\]\n])(?:\\.|(?P<ticks>`++)[^\n]{1,1000}?(?<!`)(?P=ticks)(?!`)|`++|(?P<gap>\n\n)"
    rf"|(?P<open>!?\[)|(?P<close>\])(?:\((?P<target>{_TARGET}){_TITLE}\))?)"
)
_MARGIN = re.compile(r"(?:[ \t>]|[-+*:] |\d{1,9}[.)] )*+")
_BLOCK_MARK = re.compile(r"\d{1,9}(?=[.)] )|(?=#{1,6} |>|[-+] |```|~~~)")
_WIDEST_MARGIN = 80


class Label(NamedTuple):
    """What is left of a link. `start` and `end` count characters of the new text."""

    start: int
    end: int
    target: str


@dataclass
class Unlinked:
    text: str = ""
    labels: list[Label] = field(default_factory=list)
    _old: list[int] = field(default_factory=lambda: [0])
    _new: list[int] = field(default_factory=lambda: [0])

    def moved(self, at: int) -> int:
        """Where an offset of the old text is in the new."""
        index = bisect_right(self._old, at) - 1
        new = self._new[index] + at - self._old[index]
        return new if index + 1 == len(self._new) else min(new, self._new[index + 1])

    def layout(self, old: Layout) -> Layout:
        """That of the new text, which is quicker to derive than to scan for."""
        if len(self._old) == 1:
            return old
        frames = []
        for frame in old.frames:
            opening = frame.opening
            if not frame.fence and "](" in opening:
                opening = unlinked(Layout(opening)).text
            places = map(self.moved, (frame.start, frame.body, frame.body_end, frame.end))
            start, body, body_end, end = places
            frames.append(Frame(start, body, body_end, end, opening, frame.margin, frame.fence))
        return Layout(self.text, sorted({*map(self.moved, old.blocks)}), frames)


def unlinked(layout: Layout, *, keep_images: bool = False) -> Unlinked:
    text = layout.text
    if not layout.is_markdown or "](" not in text:
        return Unlinked(text)
    links = [ends for ends in ends_of_links(layout) if not (keep_images and ends[0][0] == "![")]
    edits = [(*opening.span(), "") for opening, _ in links]
    edits += [(*closing.span(), "") for _, closing in links]
    edits += [(at, at, "\\") for opening, _ in links if (at := _needs_escape(opening))]
    result, pieces, copied, length = Unlinked(), [], 0, 0
    for start, end, new in sorted(edits):
        pieces += [text[copied:start], new]
        length += start - copied + len(new)
        copied = end
        result._old.append(end)
        result._new.append(length)
    result.text = "".join([*pieces, text[copied:]])
    result.labels = [
        Label(result.moved(opening.start()), result.moved(closing.end()), closing["target"])
        for opening, closing in links
        if opening[0] == "["
    ]
    return result


def ends_of_links(layout: Layout) -> list[tuple[re.Match[str], re.Match[str]]]:
    """The two ends of each link or image."""
    code = [(frame.start, frame.end) for frame in layout.frames if frame.fence]
    links = []
    for (_, start), (end, _) in pairwise([(0, 0), *code, (len(layout.text), 0)]):
        opened: list[re.Match[str]] = []
        for match in _marks(layout.text, start, end):
            if match["open"]:
                opened.append(match)
            elif match["gap"]:
                opened.clear()
            elif match["close"] and opened:
                opening = opened.pop()
                if match["target"] is not None:
                    links.append((opening, match))
    return links


def _marks(text: str, start: int, end: int) -> Iterator[re.Match[str]]:
    """Those of each paragraph that may have a link. Most have none, and are not looked at."""
    while (found := text.find("](", start, end)) >= 0:
        first = max(start, text.rfind("\n\n", start, found))
        start = end if (gap := text.find("\n\n", found, end)) < 0 else gap
        yield from _SYNTAX.finditer(text, first, start)


def _needs_escape(opening: re.Match[str]) -> int:
    """Where a label needs a backslash: at the start of a line, `1. Setup` would become a list."""
    text, start = opening.string, opening.start()
    if (mark := _BLOCK_MARK.match(text, opening.end())) is None:
        return 0
    before = text[max(0, start - _WIDEST_MARGIN) : start].rpartition("\n")[2]
    return mark.end() if _MARGIN.fullmatch(before) else 0
