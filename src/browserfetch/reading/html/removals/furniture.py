"""What is never text to read: scripts, icons, permalink glyphs and copy buttons."""

import re

from browserfetch.reading.html.tree import (
    HEADINGS,
    Node,
    ancestors,
    attribute,
    create,
    find,
    outermost,
    remembered,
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
_OPERATOR = re.compile(r"(?![#^]$)[!-~ ±×÷∀-⋿]+")
_ICONS_IN_A_CELL = 20


def drop_non_text(root: Node) -> None:
    remove_all(root, _NOT_TEXT)


def drop_furniture(root: Node) -> None:
    has_few_drawings = remembered(lambda cell: len(cell.css("svg")) <= _ICONS_IN_A_CELL)
    for drawing in outermost(root.css("svg")):
        cell = next((a for a in ancestors(drawing, 3) if a.tag == "td"), None)
        _describe(drawing, cell if cell is not None and has_few_drawings(cell) else None)
    remove_all(root, _ICONS)
    _drop_permalinks(root)
    for node in find(root, f"button, [role=button], [class*=copy i]:not({HEADINGS}, td, th, dt)"):
        if node.css_first("pre, code") is None and _COPY.fullmatch(words(node)):
            remove(node)


def _describe(drawing: Node, cell: Node | None) -> None:
    """A diagram leaves its labels; an icon leaves nothing, unless it is all that a cell says."""
    labels = [words(node) for node in find(drawing, "text, foreignObject")]
    if len(labels := [*filter(None, labels)]) > 1:
        replace(drawing, create(drawing, "p", "; ".join(labels)))
        return
    name = attribute(drawing, "aria-label") or words(drawing)
    if cell is not None and name and words(cell) == words(drawing):
        replace(drawing, create(drawing, "span", name))
    else:
        remove(drawing)


def _drop_permalinks(root: Node) -> None:
    for link in filter(_is_permalink, root.css("a[href*='#']")):
        if name := link.id or attribute(link, "name"):
            replace(link, create(link, "span", id=name))
        else:
            remove(link)


def _is_permalink(link: Node) -> bool:
    """A link that says nothing but a glyph such as ¶. An operator such as `+=` is a word."""
    text = link.text().strip()
    if _HAS_WORD.search(text):
        return _is_named_permalink(link) and bool(_PERMALINK_WORDS.fullmatch(text))
    if len(text) > 2 or link.css_first("img[alt]:not([alt=''])") is not None:
        return False
    if not text or _is_named_permalink(link) or attribute(link, "href").endswith("#"):
        return True
    in_code = link.css_first("code") or any(each.tag == "code" for each in ancestors(link, 2))
    return not (in_code or _OPERATOR.fullmatch(text))


def _is_named_permalink(link: Node) -> bool:
    return bool(_PERMALINK.search(attribute(link, "class")))
