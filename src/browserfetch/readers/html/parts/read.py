"""HTML in, its rows and controls out.

`extract` gives a row for each match of one selector, and in it a value for each field's. Selectors
are matched before hidden elements go, so that `td:nth-child(3)` counts as a browser does. Values
are taken afterwards, so that they hold only what the Markdown could.
"""

from collections.abc import Iterable
from typing import NamedTuple

from browserfetch.document.characters import visible
from browserfetch.document.model import Control, PageWarning, Row
from browserfetch.errors import NoMatch, TooLarge
from browserfetch.options import Extract, ExtractField
from browserfetch.readers.html import styles, tree, withheld
from browserfetch.readers.html.css.sheets import Downloaded
from browserfetch.readers.html.elements.fields import Labels
from browserfetch.readers.html.elements.tabs import label_tabs
from browserfetch.readers.html.metadata import resolver_of
from browserfetch.readers.html.parts.controls import MAX_CONTROLS, controls_in, inside, text_of
from browserfetch.readers.html.removals.hidden import drop_hidden, drop_non_text
from browserfetch.readers.html.scripts import is_scripted
from browserfetch.readers.html.selection import choose, matches
from browserfetch.readers.html.source import Source
from browserfetch.readers.html.tree import Node, attribute, mark, names
from browserfetch.readers.links import Resolver
from browserfetch.support.patterns import regex

_CUT = f"Only the first {MAX_CONTROLS} controls are listed. Pass selector to get others."
MAX_MATCHES = 1_000_000
MAX_CHARACTERS = 20_000_000

_ADDRESSES = names("href src data-src poster action cite")
_ROW = "data-bf-scope"
_FROM_THE_ROW = regex(r":scope\b|^(?=>)")
_TOO_MUCH = "extract matches too much of the page. Choose narrower selectors."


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
    root = Source(html).take(rendered=rendered, is_exact=True).root
    resolve = resolver_of(root, url)
    if not rendered:
        styles.apply_sheets(root, resolve, sheets or {}, is_scripted(root))
    tree.close(root)
    listed, cut = controls_in(root, selector, exclude) if controls else ([], False)
    # Last, since it changes the tree.
    data = _rows_in(root, extract, resolve, selector, exclude, rendered) if extract else None
    return Parts(data, listed, [PageWarning(code="TRUNCATED", message=_CUT)] if cut else [])


def _rows_in(
    root: Node,
    extract: Extract,
    resolve: Resolver,
    selector: str | None,
    exclude: str | None,
    rendered: bool,
) -> list[Row]:
    matched = _match(root, extract)
    is_chosen = inside(choose(root, selector, exclude) or [root])
    _drop_unread(root, rendered)
    is_shown, labels = inside([root]), Labels(root)
    data: list[Row] = []
    room = MAX_CHARACTERS
    for row, cells in matched:
        if is_shown(row) and is_chosen(row):
            data.append({})
            for (name, field), nodes in zip(extract.fields.items(), cells, strict=True):
                values = _values(filter(is_shown, nodes), field, labels, resolve)
                data[-1][name] = values if field.all else next(iter(values), None)
                if (room := room - sum(map(len, values))) < 0:
                    raise TooLarge(_TOO_MUCH)
    if not data and extract.must_match:
        raise NoMatch(
            f"Nothing that the page shows matches extract's rows, {extract.rows!r}. "
            'Use format="html" to see the markup, or wait_for if they appear late.'
        )
    return data


def as_css(selector: str) -> str:
    """`> td` and `:scope > td` start at the row, which lexbor has no word for."""
    return _FROM_THE_ROW.sub(f"[{_ROW}]", selector)


def _match(root: Node, extract: Extract) -> list[tuple[Node, list[list[Node]]]]:
    selectors = [as_css(field.selector) for field in extract.fields.values()]
    matched, room = [], MAX_MATCHES
    for row in matches(root, "extract", extract.rows):
        row.attrs[_ROW] = ""
        cells = [_in_row(row, each) for each in selectors]
        del row.attrs[_ROW]
        matched.append((row, cells))
        if (room := room - len(cells) - sum(map(len, cells))) < 0:
            raise TooLarge(_TOO_MUCH)
    return matched


def _in_row(row: Node, selector: str) -> list[Node]:
    """The row itself counts only if nothing in it matches."""
    found = matches(row, "extract", selector) if selector else [row]
    return [node for node in found if node.mem_id != row.mem_id] or found


def _drop_unread(root: Node, rendered: bool) -> None:
    for fact in root.css("meta[itemprop], link[itemprop]"):  # Never drawn, and there to be read.
        mark(fact, "revealed")
    if not rendered:
        withheld.reveal_whole_page(root)
    has_scripts = rendered or is_scripted(root)
    drop_non_text(root)
    label_tabs(root)
    drop_hidden(root, has_scripts)


def _values(
    nodes: Iterable[Node], field: ExtractField, labels: Labels, resolve: Resolver
) -> list[str]:
    values = []
    for node in nodes:
        # Some frameworks copy what was typed into the markup.
        is_typed = (node.tag, field.attribute) in (("input", "value"), ("textarea", None))
        if is_typed and (attribute(node, "type").lower() == "hidden" or labels.is_secret(node)):
            continue
        if field.attribute is None:
            values.append(text_of(node))
        elif field.attribute in node.attrs:
            value = visible(attribute(node, field.attribute)).strip()
            values.append((field.attribute in _ADDRESSES and value and resolve(value)) or value)
        if values and not field.all:
            break
    return values
