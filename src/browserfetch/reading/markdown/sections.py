"""Follows headings and ids through the writing, to say where each ended up."""

from browserfetch.reading.markdown.outline import MAX_TITLE, Mark, outline_from
from browserfetch.results import Heading

_SIGN = "\0"
"""Brackets a heading's number in the draft. No text of a page holds it."""


class Sections:
    def __init__(self) -> None:
        self.waiting: list[str] = []
        """Ids with no text after them yet. If a heading comes next, they are its own."""
        self._marks: list[Mark] = []
        self._ids: dict[str, int] = {}

    def saw_text(self) -> None:
        self._assign(len(self._marks) - 1)

    def begin(self, level: int, title: str, anchor: str) -> str:
        """Notes a heading, and returns the sign to write in front of it."""
        anchor = anchor or (self.waiting[-1] if self.waiting else "")
        self._assign(len(self._marks))
        self._marks.append(Mark(level, title[:MAX_TITLE], anchor, 0))
        return f"{_SIGN}{len(self._marks) - 1}{_SIGN}"

    def finish(self, draft: str) -> tuple[str, list[Heading], dict[str, int]]:
        """The content without signs, its outline, and where each further id's section starts."""
        self.saw_text()
        pieces = draft.split(_SIGN)
        starts: dict[int, int] = {}
        length = 0
        for text, number in zip(pieces[::2], pieces[1::2], strict=False):
            length += len(text)
            starts[int(number)] = length - (len(text) - text.rfind("\n") - 1)
        content = "".join(pieces[::2])
        marks = [self._marks[number]._replace(start=start) for number, start in starts.items()]
        outline = outline_from(marks, len(content))
        own = {heading.anchor for heading in outline}
        anchors = {id_: starts[n] for id_, n in self._ids.items() if n in starts and id_ not in own}
        return content, outline, anchors

    def _assign(self, number: int) -> None:
        for id_ in self.waiting:
            self._ids.setdefault(id_, number)
        self.waiting.clear()
