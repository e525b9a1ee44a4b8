"""The one comparison of two readings of a page: which words they share, and which only one has.

The order of the words does not count, nor where links lead, nor the marks of figures.
"""

import re
from collections import Counter
from typing import NamedTuple

from browserfetch.document.layout import Layout
from browserfetch.document.links import words_of

_WORD = re.compile(r"[\u2e80-\u9fff]|[^\W_\u2e80-\u9fff]+")


class Difference(NamedTuple):
    """Numbers of words."""

    shared: int
    lost: int
    added: int

    @property
    def share_kept(self) -> float:
        """How much of the old text the new one still has, from 0 to 1."""
        return self.shared / (self.shared + self.lost) if self.lost else 1


def compare(old: Layout, new: Layout) -> Difference:
    before, after = words(old), words(new)
    shared = (before & after).total()
    return Difference(shared, before.total() - shared, after.total() - shared)


def words(layout: Layout) -> Counter[str]:
    """In a script without spaces, each character counts as one word."""
    return Counter(_WORD.findall(words_of(layout).casefold()))
