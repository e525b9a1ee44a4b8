"""Addresses as a browser resolves them, and the list of a page's links."""

from collections.abc import Iterable

from ada_url import join_url

from browserfetch.document.characters import one_line, visible
from browserfetch.document.model import Link

MAX_LINK_TEXT = 300

_NOT_PLACES = ("javascript:", "vbscript:", "data:", "blob:", "about:")


class Resolver:
    """Makes references absolute. One that leads nowhere becomes the empty string."""

    def __init__(self, base: str) -> None:
        self.base = base
        self._known: dict[str, str] = {}

    def __call__(self, reference: str | None) -> str:
        if reference is None:
            return ""
        if (url := self._known.get(reference)) is None:
            url = self._join(reference)
            url = self._known[reference] = "" if url.lower().startswith(_NOT_PLACES) else url
        return url

    def _join(self, reference: str) -> str:
        try:
            return join_url(self.base or reference, reference)
        except ValueError:
            # With no base, a relative reference is the best that there is.
            return "" if self.base else visible(" ".join(reference.split()))


def unique_links(found: Iterable[tuple[str, str]]) -> list[Link]:
    """Each address once, in order, with the first text that it was given."""
    texts: dict[str, str] = {}
    for url, text in found:
        if url and not texts.get(url):
            texts[url] = one_line(text)[:MAX_LINK_TEXT]
    return [Link(url=url, text=text) for url, text in texts.items()]
