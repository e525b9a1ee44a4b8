"""Whether a hyphen at the end of a line is part of the word. The document's other words decide."""

import re
from collections.abc import Iterable

from browserfetch.readers.pdf.model import Page

_WORD = re.compile(r"[^\W\d_]+(?:-[^\W\d_]+)*")
_HEAD = re.compile(r"[^\W\d_]+(?=[-‐]$)")
_TAIL = re.compile(r"[^\W\d_]+")


class Vocabulary:
    def __init__(self) -> None:
        self._words: set[str] = set()

    def learn(self, pages: Iterable[Page]) -> None:
        texts: set[str] = set()
        for page in pages:
            is_broken = False
            for line in page.lines:
                # The halves of a broken word are no evidence that either is a word.
                was_broken, is_broken = is_broken, line.words[-1].text.endswith("-")
                texts.update([e.text for e in line.words[was_broken : len(line.words) - is_broken]])
        self._words.update(_WORD.findall(" ".join(texts).lower()))

    def is_soft(self, before: str, after: str) -> bool:
        """True for "exam-" and "ple", and false for "well-" and "known"."""
        if before.endswith("/-"):  # An address that was broken after a slash.
            return True
        before, after = before.rpartition(" ")[2], after.partition(" ")[0]
        head, tail = _HEAD.search(before[-60:]), _TAIL.match(after)
        if not (head and tail):
            return False
        first, second = head[0].lower(), tail[0].lower()
        if first + second in self._words:
            return True
        if f"{first}-{second}" in self._words or tail[0][0].isupper() != head[0].isupper():
            return False
        is_compound = min(len(first), len(second)) > 3 and {first, second} <= self._words
        # Typesetters do not break a word that has a hyphen anywhere else.
        return not (is_compound or len(first) < 2 or "-" in before[:-1] or "-" in after[:-1])
