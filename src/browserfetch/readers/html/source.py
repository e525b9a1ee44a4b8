"""A page's HTML, parsed and walked once for both the survey and the reading."""

import re
from contextlib import suppress

from browserfetch.readers.html import tree
from browserfetch.readers.html.elements.figures import locate_figures
from browserfetch.readers.html.placement import (
    flatten_shadow_roots,
    forget_annotations,
    place_streamed,
    unmask_addresses,
)
from browserfetch.readers.html.tree import Parsed

_COLOURED = re.compile(
    r'<span style="(?:(?:--shiki[\w-]*+:[#\w -]++|color: ?#\w++);?)++">([^<]*+)(?<!&)</span>'
)


class Source:
    """The survey looks at the tree, and the first reading takes it. A later one parses again."""

    def __init__(self, html: str) -> None:
        self.html = html
        self._unread: list[Parsed] = []

    def look(self) -> Parsed:
        """The caller must not change the tree."""
        if not self._unread:
            self._unread.append(self._parse())
        return self._unread[0]

    def take(self, *, rendered: bool = False, is_exact: bool = False) -> Parsed:
        """The caller owns the tree, and ends with `tree.close`. An exact one has every element."""
        with suppress(IndexError):
            if not (rendered or is_exact):
                return self._unread.pop()
        return self._parse(rendered, is_exact)

    def _parse(self, rendered: bool = False, is_exact: bool = False) -> Parsed:
        parsed = tree.parse_page(self.html if is_exact else without_colours(self.html))
        tree.walk(parsed.root)
        if not rendered:
            _arrange(parsed.root)
        return parsed

    def __reduce__(self) -> tuple[type["Source"], tuple[str]]:
        """A worker process gets the text alone."""
        return Source, (self.html,)

    def __del__(self) -> None:
        for parsed in self._unread:
            tree.close(parsed.root)


def _arrange(root: tree.Node) -> None:
    """Puts a page that was not rendered in the order in which a browser would show it."""
    if place_streamed(root):
        tree.walk(root)
    locate_figures(root)
    for change in (flatten_shadow_roots, forget_annotations):
        if change(root):
            tree.walk(root)
    unmask_addresses(root)


def without_colours(html: str) -> str:
    """Shiki wraps each token in a span that only sets its colour: half the elements of a manual.

    Spans with a class stay, since one may be a gutter.
    """
    if "shiki" not in html:
        return html
    pieces = html.split("</pre>")
    for at, piece in enumerate(pieces[:-1]):
        before, start, listing = piece.rpartition("<pre")
        if start and "shiki" in listing[:200]:
            pieces[at] = before + start + "".join(_COLOURED.split(listing))
    return "</pre>".join(pieces)
