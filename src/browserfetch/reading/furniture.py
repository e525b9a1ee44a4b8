"""What is never text to read: scripts, icons, permalink glyphs and copy buttons."""

import re

from browserfetch.reading.tree import (
    Node,
    ancestors,
    attribute,
    create,
    find,
    outermost,
    remove,
    remove_all,
    replace,
    words,
)

_NOT_TEXT = (
    "head, title, script, style, noscript, template, noembed, noframes, canvas, map, datalist, "
    "rp, progress"
)
_ICONS = (
    "[class*=material-icons], [class*=material-symbols], .mw-editsection, .viewcode-link, "
    "clipboard-copy"
)
_PERMALINK = re.compile(r"headerlink|(?:header|heading)-anchor|hash-?link|permalink|anchor-?link")
_PERMALINK_WORDS = re.compile(r"(?:(?:perma|direct |copy )?link(?: to .*| for .*)?|anchor)?", re.I)
_COPY = re.compile(r"(?:copy|copied)(?: code| to clipboard| link| page)?!?", re.I)
_HAS_WORD = re.compile(r"[^\W_]")


def drop_non_text(root: Node) -> None:
    remove_all(root, _NOT_TEXT)


def drop_furniture(root: Node) -> None:
    for drawing in outermost(root.css("svg")):
        _describe(drawing)
    remove_all(root, _ICONS)
    _drop_permalinks(root)
    for node in find(root, "button, [role=button], [class*=copy i]"):
        if node.css_first("pre, code") is None and _COPY.fullmatch(words(node)):
            remove(node)


def _describe(drawing: Node) -> None:
    """A diagram leaves its labels; an icon leaves nothing, unless it is all that a cell says."""
    labels = [words(node) for node in find(drawing, "text, foreignObject")]
    if len(labels := [*filter(None, labels)]) > 1:
        replace(drawing, create(drawing, "p", "; ".join(labels)))
        return
    cell = next((a for a in ancestors(drawing, 3) if a.tag == "td"), None)
    name = attribute(drawing, "aria-label") or words(drawing)
    if cell is not None and name and words(cell) == words(drawing):
        replace(drawing, create(drawing, "span", name))
    else:
        remove(drawing)


def _drop_permalinks(root: Node) -> None:
    for link in root.css("a[href*='#']"):
        text = link.text().strip()
        if _HAS_WORD.search(text):
            named = _PERMALINK.search(attribute(link, "class"))
            if not (named and _PERMALINK_WORDS.fullmatch(text)):
                continue
        elif link.css_first("img[alt]:not([alt=''])") is not None:
            continue
        name = link.id or attribute(link, "name")
        if name:
            replace(link, create(link, "span", id=name))
        elif len(text) < 3 or _HAS_WORD.search(text):
            remove(link)
