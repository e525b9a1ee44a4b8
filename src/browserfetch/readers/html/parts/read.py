"""HTML in, its rows and controls out."""

from typing import NamedTuple

from browserfetch.document.model import Control, PageWarning, Row
from browserfetch.options import Extract
from browserfetch.readers.html import styles, tree
from browserfetch.readers.html.css.sources import Downloaded
from browserfetch.readers.html.metadata import resolver_of
from browserfetch.readers.html.parts.controls import MAX_CONTROLS, controls_in
from browserfetch.readers.html.parts.rows import rows_in
from browserfetch.readers.html.placement import (
    fall_back_on_noscript,
    flatten_shadow_roots,
    forget_annotations,
    place_streamed,
)
from browserfetch.readers.html.scripts import is_scripted

_CUT = f"Only the first {MAX_CONTROLS} controls are listed. Pass selector to get others."


class Parts(NamedTuple):
    data: list[Row] | None
    controls: list[Control]
    warnings: list[PageWarning]


def read_parts(
    html: str,
    url: str,
    *,
    extract: Extract | None,
    controls: bool,
    selector: str | None = None,
    exclude: str | None = None,
    rendered: bool = False,
    sheets: Downloaded | None = None,
) -> Parts:
    root = tree.parse(html)
    if not rendered:
        flatten_shadow_roots(root)
        forget_annotations(root)
        place_streamed(root)
        fall_back_on_noscript(root)
    resolve = resolver_of(root, url)
    if not rendered:
        tree.walk(root)
        styles.apply_sheets(root, resolve, sheets or {}, is_scripted(root))
        tree.close(root)
    listed, cut = controls_in(root, selector, exclude) if controls else ([], False)
    # Last, since it changes the tree.
    data = rows_in(root, extract, resolve, selector, exclude, rendered) if extract else None
    return Parts(data, listed, [PageWarning(code="TRUNCATED", message=_CUT)] if cut else [])
