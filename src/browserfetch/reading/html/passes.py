"""The passes that make a tree ready to write, in their order."""

from browserfetch.reading.html.elements import typography
from browserfetch.reading.html.elements.code import normalise_code
from browserfetch.reading.html.elements.footnotes import normalise_footnotes
from browserfetch.reading.html.elements.formulas import normalise_formulas
from browserfetch.reading.html.elements.tabs import label_tabs
from browserfetch.reading.html.removals import furniture
from browserfetch.reading.html.removals.hidden import drop_hidden
from browserfetch.reading.html.tree import Node


def normalise(root: Node) -> None:
    """Formulas and tabs come before hidden text goes, since they keep parts of it."""
    normalise_formulas(root)
    furniture.drop_non_text(root)
    label_tabs(root)
    normalise_code(root)
    typography.keep_line_breaks(root)
    drop_hidden(root)
    normalise_footnotes(root)
    furniture.drop_furniture(root)
    typography.join_rows(root)
    typography.stress_titles(root)
