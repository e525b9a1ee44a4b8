"""Finds what a model says it copied from a text."""

import re
from collections.abc import Iterator
from functools import cached_property

from browserfetch.document.cuts import Span

_LETTER = re.compile(r"[^\W_]")


def _letters(text: str) -> str:
    # One for one, so that offsets hold: "İ" alone grows when lowered, and "Σ" has two forms.
    return "".join(_LETTER.findall(text)).replace("İ", "i").lower().replace("ς", "σ")


def _occurrences(text: str, part: str) -> Iterator[Span]:
    return (found.span() for found in re.finditer(re.escape(part), text)) if part else iter(())


class Locator:
    """Models drop Markdown marks and change spacing and case, so only letters must agree."""

    def __init__(self, text: str) -> None:
        self.text = text

    @cached_property
    def _letters(self) -> str:
        return _letters(self.text)

    @cached_property
    def _offsets(self) -> list[int]:
        return [letter.start() for letter in _LETTER.finditer(self.text)]

    def find(self, copied: str) -> list[Span]:
        """Every place where it stands, exact copies first."""
        loose = _occurrences(self._letters, _letters(copied))
        return [
            *_occurrences(self.text, copied.strip()),
            *((self._offsets[start], self._offsets[end - 1] + 1) for start, end in loose),
        ]
