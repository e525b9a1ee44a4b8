"""Follows headings, defined terms and ids through the writing, to say where each ended up.

A place in the text is not known until every list and quote around it has been indented. So the
draft holds a numbered sign at each place, and `finish` takes the signs out and counts.
"""

from collections.abc import Iterator
from contextlib import contextmanager

from browserfetch.readers.markdown.outline import MAX_TITLE, Mark, outline_from
from browserfetch.results import Heading

_SIGN = "\0"
"""Brackets a place's number in the draft. No text of a page holds it."""


class Sections:
    def __init__(self) -> None:
        self.waiting: list[str] = []
        """Ids with no text after them yet. If a heading or a term comes next, they are its own."""
        self._headings: dict[int, Mark] = {}
        self._ids: dict[str, int] = {}
        self._places = 0
        self._current = 0

    def saw_text(self) -> None:
        for id_ in self.waiting:
            self._ids.setdefault(id_, self._current)
        self.waiting.clear()

    def begin(self, level: int, title: str, anchor: str) -> str:
        """Notes a heading, and returns the sign to write in front of it."""
        anchor = anchor or (self.waiting[-1] if self.waiting else "")
        sign = self._enter()
        self._headings[self._current] = Mark(level, title[:MAX_TITLE], anchor, 0)
        return sign

    @contextmanager
    def term(self) -> Iterator[str]:
        """Gives the sign for a term. Ids lead to it until its definition ends."""
        outer, headings = self._current, len(self._headings)
        yield self._enter()
        if len(self._headings) == headings:
            self._current = outer

    def finish(self, draft: str) -> tuple[str, list[Heading], dict[str, int]]:
        """The content without signs, its outline, and the line to which each further id leads."""
        self.saw_text()
        pieces = draft.split(_SIGN)
        starts: dict[int, int] = {}
        length = line = 0
        for text, number in zip(pieces[::2], pieces[1::2], strict=False):
            if "\n" in text:
                line = length + text.rfind("\n") + 1
            length += len(text)
            starts[int(number)] = line
        content = "".join(pieces[::2])
        marks = [
            self._headings[number]._replace(start=start)
            for number, start in starts.items()
            if number in self._headings
        ]
        outline = outline_from(marks, len(content))
        own = {heading.anchor for heading in outline}
        anchors = {id_: starts[n] for id_, n in self._ids.items() if n in starts and id_ not in own}
        return content, outline, anchors

    def _enter(self) -> str:
        self._current = self._places = self._places + 1
        self.saw_text()
        return f"{_SIGN}{self._current}{_SIGN}"
