"""The one comparison of two readings of a page.

`compare` says how much text one has lost or gained: by words, whatever their order or their links.
`lines_of` gives what must be equal for one to repeat another.
"""

from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

from browserfetch.document.links import with_targets, words_of
from browserfetch.document.model import Document
from browserfetch.support.patterns import regex

_WORD = regex(r"[\u2e80-\u9fff]|[^\W_\u2e80-\u9fff]+")


class Difference(NamedTuple):
    """Numbers of words."""

    shared: int
    lost: int
    added: int

    @property
    def share_kept(self) -> float:
        """How much of the old text the new one still has, from 0 to 1."""
        return self.shared / (self.shared + self.lost) if self.lost else 1


def compare(old: Document, new: Document) -> Difference:
    before, after = _words(old), _words(new)
    shared = (before & after).total()
    return Difference(shared, before.total() - shared, after.total() - shared)


def _words(document: Document) -> Counter[str]:
    """In a script without spaces, each character counts as one word."""
    return Counter(_WORD.findall(words_of(document.laid_out()).casefold()))


def lines_of(document: Document, is_own: Callable[[str], bool]) -> list[str]:
    """Its lines, less the targets of links to the page itself, which repeat the page's address."""
    return with_targets(document, lambda url, _: "" if is_own(url) else url).content.splitlines()
