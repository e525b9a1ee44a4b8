"""What is never text to read: scripts, icons, permalink glyphs and copy buttons."""

import re

from browserfetch.readers.html.elements.editing import neighbour
from browserfetch.readers.html.tree import (
    HEADINGS,
    Node,
    ancestors,
    attribute,
    create,
    find,
    remove,
    remove_all,
    replace,
    respell,
    words,
)

# The title of an icon may be all that a cell says.
_NOT_TEXT = (
    "head, title:not(td title, [role=cell] title), script, style, noscript, template, noembed, "
    "noframes, map, datalist, rp"
)
_GLYPHS = "[data-bf~=icon], .mw-editsection, .viewcode-link, clipboard-copy"
_PERMALINK = re.compile(r"headerlink|(?:header|heading)-anchor|hash-?link|permalink|anchor-?link")
_PERMALINK_WORDS = re.compile(r"(?:(?:perma|direct |copy )?link(?: to .*| for .*)?|anchor)?", re.I)
_COPY = re.compile(r"(?:copy|copied)(?: code| to clipboard| link| page)?!?", re.I)
_FOLD = re.compile(r"\s*+\[?[-+−–▶►▸▼▾]\]?\s*+")
_HAS_WORD = re.compile(r"[^\W_]")
_OPERATOR = re.compile(r"(?![#^]$)[!-~ ±×÷∀-⋿]+")


def drop_non_text(root: Node) -> None:
    remove_all(root, _NOT_TEXT)
    # What these hold is shown only by a browser that cannot draw them.
    for player in find(root, "video, audio, iframe, canvas, progress, meter"):
        for fallback in [*player.iter(include_text=True)]:
            if player.tag == "iframe":
                respell(fallback, fallback.text())  # It is markup, and no text.
            elif fallback.tag != "source":
                remove(fallback, "decoration")


def drop_decoration(root: Node) -> None:
    remove_all(root, _GLYPHS)
    _drop_permalinks(root)
    for control in find(root, "a[href^='javascript:'], a[role=button]"):
        if _FOLD.fullmatch(control.text()):
            remove(control, "controls")
    for button in find(root, f":is({HEADINGS}, dt) button:has(> img)"):
        if not words(button):
            remove(button, "controls")
    for node in find(root, f"button, [role=button], [class*=copy i]:not({HEADINGS}, td, th, dt)"):
        is_copy = node.css_first("pre, code") is None and _COPY.fullmatch(words(node))
        if is_copy and _is_in_sentence(node):
            replace(node, create(node, "span", words(node), data_bf=attribute(node, "data-bf")))
        elif is_copy:
            remove(node, "controls")


def _is_in_sentence(button: Node) -> bool:
    """As in "Press <button>Copy</button> to share". After code, it is there to copy the code."""
    before, after = neighbour(button, after=False), neighbour(button, after=True)
    if after is None or not after.is_text_node:
        return False
    if before is None:
        return bool(_HAS_WORD.search(after.text()))
    return before.tag in ("-text", "b", "strong", "em", "i")


def _drop_permalinks(root: Node) -> None:
    for link in filter(_is_permalink, find(root, "a[href*='#']")):
        if name := link.id or attribute(link, "name"):
            replace(link, create(link, "span", id=name))
        else:
            remove(link, "decoration")


def _is_permalink(link: Node) -> bool:
    """A link that says nothing but a glyph such as ¶. An operator such as `+=` is a word."""
    text = link.text().strip()
    if _HAS_WORD.search(text):
        return _is_named_permalink(link) and bool(_PERMALINK_WORDS.fullmatch(text))
    if len(text) > 2 or link.css_first("img[alt]:not([alt=''])") is not None:
        return False
    if not text and attribute(link, "href") == "#" and link.css_first("img") is not None:
        return False  # A picture to press, such as a product's colour.
    if not text or _is_named_permalink(link) or attribute(link, "href").endswith("#"):
        return True
    in_code = link.css_first("code") or any(each.tag == "code" for each in ancestors(link, 2))
    return not (in_code or _OPERATOR.fullmatch(text))


def _is_named_permalink(link: Node) -> bool:
    return bool(_PERMALINK.search(attribute(link, "class")))
