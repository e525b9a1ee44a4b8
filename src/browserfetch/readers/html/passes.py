"""The passes that make a tree ready to write, in their order."""

from browserfetch.readers.html.elements import fields, figures, tables, typography
from browserfetch.readers.html.elements.code import normalise_code
from browserfetch.readers.html.elements.footnotes import normalise_footnotes, reveal_notes
from browserfetch.readers.html.elements.formulas import normalise_formulas
from browserfetch.readers.html.elements.icons import (
    describe_icon_cells,
    describe_ratings,
    mark_ligatures,
)
from browserfetch.readers.html.elements.media import place_noscript_images
from browserfetch.readers.html.elements.notes import mark_notes
from browserfetch.readers.html.elements.signatures import normalise_signatures
from browserfetch.readers.html.elements.tabs import label_tabs
from browserfetch.readers.html.removals.hidden import drop_decoration, drop_hidden, drop_non_text
from browserfetch.readers.html.removals.omissions import Omissions
from browserfetch.readers.html.tree import Node, keep_ledger


def normalise(root: Node, omissions: Omissions | None = None, *, has_scripts: bool = False) -> None:
    keep_ledger(root, omissions)
    # These keep something of what is hidden or is no text, so they come before it goes.
    normalise_formulas(root)
    place_noscript_images(root)
    figures.mark_figures(root)
    drop_non_text(root)
    mark_ligatures(root)
    label_tabs(root)
    normalise_code(root)
    typography.keep_line_breaks(root)
    tables.normalise_grids(root)
    describe_icon_cells(root)
    describe_ratings(root)
    reveal_notes(root)
    fields.note_states(root)
    drop_hidden(root, has_scripts)

    # These move or copy text, so they see only what a reader sees.
    normalise_footnotes(root)
    figures.describe_drawings(root)
    drop_decoration(root)
    fields.list_variants(root)
    typography.bracket_readings(root)
    typography.space_badges(root)
    normalise_signatures(root)
    tables.join_fixed_headers(root)
    tables.split_at_headings(root)
    tables.drop_row_selectors(root)
    mark_notes(root)
    typography.list_stray_items(root)
    typography.mark_inline_code(root)
    typography.strike_out(root)
    typography.join_rows(root)
    typography.join_initials(root)
    typography.link_covered_cards(root)
    typography.stress_titles(root)
