"""Finds notes, tips and warnings, which are written as `> [!NOTE]` blocks.

    <div class="admonition warning"><p class="admonition-title">Careful</p><p>...</p></div>
    <div class="x"><h3>Note</h3><p>...</p></div>
    <div class="caution"><table><tr><td><img src="sign.png"><td>...</table></div>

A note is a box with an end. Its title is never a heading, which would own all the text up to the
next one. A name alone does not make a note of a box that holds sections, or most of the page.
"""

import re

from browserfetch.readers.html.elements.editing import (
    classes_of,
    closest,
    contents,
    is_small,
    move_contents,
    neighbour,
    words_of_name,
    wrap_contents,
)
from browserfetch.readers.html.tree import (
    HEADING_TAGS,
    HEADINGS,
    Node,
    ancestors,
    assign,
    attribute,
    create,
    find,
    marked,
    names,
    remove,
    replace,
    words,
)
from browserfetch.support.patterns import regex

KIND = "data-bf-note"
MAX_LENGTH = 6000
MAX_TITLE = 120

_KINDS = {
    word: kind
    for kind, said in {
        "NOTE": "note info information remark notice",
        "TIP": "tip hint",
        "IMPORTANT": "important attention",
        "WARNING": "warning warn",
        "CAUTION": "caution danger",
    }.items()
    for word in said.split()
}
KINDS = frozenset(_KINDS.values())
_BOX_WORDS = names("admonition admonitionblock callout alert")
_FILLERS = names(
    "box block custom md markdown theme doc docs starlight aside is type gh panel bs root"
)
_TOO_COMMON = names("info information notice")
"""Alone, these name all sorts of boxes. Beside a word for a box they say its kind."""
_BOXES = ":is(div, aside, section, blockquote, p, table, dl, details)"
_NAMED = ", ".join(f"[class*={word} i]" for word in (*_KINDS, "admonition", "callout", "alert"))
_CANDIDATES = f"{_BOXES}:is({_NAMED}, [role=note], [role=doc-notice], [role=doc-tip])"
_TITLE_CLASS = regex(r"title|head|label|caption", re.I)
_HASH = regex(r"__(?=[\w-]*[A-Z\d])[\w-]{2,8}$")
_SIGNS = regex(r"^\W+|\W+$")


def mark_notes(root: Node) -> None:
    named = [(box, kind) for box in find(root, _CANDIDATES) if (kind := _kind_by_name(box))]
    for box, kind in named + _titled_boxes(root) + _signed_tables(root):
        above = [*ancestors(box, 3)]
        if not above or closest(box, ("p", "a", "button", "summary"), 2):
            continue
        # The parts of a note are often named after it.
        if any(KIND in each.attrs for each in (box, *above)):
            if KIND in above[0].attrs and kind != "NOTE" and len(contents(above[0])) == 1:
                assign(above[0], KIND, kind)
        elif _is_box_of_text(box):
            _make_note(box, kind)


def _kind_by_name(box: Node) -> str:
    given = classes_of(box)[:20]
    said = [words_of_name(_HASH.sub("", name)) for name in given]
    role = attribute(box, "role")
    # `release-note` and `note-list` name other things.
    is_box = role in ("note", "doc-notice", "doc-tip") or any(
        {*name} & _BOX_WORDS and {*name} <= _BOX_WORDS | _FILLERS | _KINDS.keys() for name in said
    )
    is_box = is_box or any(len(name) > 1 and {*name} <= _FILLERS for name in said)
    kinds = [
        word
        for name in said
        for word in name
        if word in _KINDS
        and ({*name} - {word} <= _FILLERS or (is_box and {*name} & _BOX_WORDS))
        and (is_box or len(name) > 1 or word not in _TOO_COMMON)
    ]
    stated = (attribute(box, f"data-{name}").lower() for name in ("type", "callout", "variant"))
    kinds += (word for word in stated if is_box and word in _KINDS)
    special = next((_KINDS[word] for word in kinds if _KINDS[word] != "NOTE"), "")
    is_general = role in ("note", "doc-notice") or any("admonition" in "".join(n) for n in said)
    is_general = is_general or ("callout",) in said
    return special or ("TIP" if role == "doc-tip" else "NOTE" if kinds or is_general else "")


def _titled_boxes(root: Node) -> list[tuple[Node, str]]:
    """Boxes of any name that open with a heading: "Note", or any if running text goes on after."""
    found = []
    for heading in find(root, "h2, h3, h4, h5, h6"):
        node = heading
        for box in ancestors(heading, 3):
            if neighbour(node, after=False) is not None:
                break
            if neighbour(node, after=True) is None:
                node = box
                continue
            if box.tag in ("div", "aside", "blockquote") and "sect" not in attribute(box, "class"):
                word = _plain(heading.text())
                if word in _KINDS and word not in _TOO_COMMON:
                    found.append((box, _KINDS[word]))
                elif heading.tag != "h2" and _interrupts(box):
                    found.append((box, "NOTE"))
            break
    return found


def _interrupts(box: Node) -> bool:
    beside = (neighbour(box, after=False), neighbour(box, after=True))
    if not all(each is not None and each.tag == "p" for each in beside) or not _is_box_of_text(box):
        return False
    linked = sum(len(link.text()) for link in box.css("a"))
    is_prose = box.css_first("p") is not None and linked < 0.3 * len(box.text())
    return is_prose and box.css_first("img, input, button, iframe, table") is None


def _signed_tables(root: Node) -> list[tuple[Node, str]]:
    """Tables that set a picture beside a text: one named as a kind, or beside a title too."""
    found = []
    for sign in find(root, "tr:first-child > td:first-child > img:only-child"):
        cell, *_, table = [*ancestors(sign, 4)]
        file = attribute(sign, "src").rpartition("/")[2]
        said = (*words_of_name(attribute(sign, "alt")), *words_of_name(file))
        kind = next((_KINDS[word] for word in said if word in _KINDS), "")
        is_titled = attribute(cell, "rowspan") == "2" and table.css_first("td + th") is not None
        is_sign = (kind or (is_titled and not attribute(sign, "alt"))) and not words(cell)
        is_frame = is_sign and table.tag == "table" and is_small(table, 300)
        if is_frame and len(table.css("td, th")) == 2 + is_titled:
            found.append((table, kind or "NOTE"))
    return found


def _plain(title: str) -> str:
    return _SIGNS.sub("", title[:MAX_TITLE]).lower()


def _is_box_of_text(box: Node) -> bool:
    if marked(box, "inline") or marked(box, "fixed") or not is_small(box, MAX_LENGTH // 2):
        return False
    headings = find(box, HEADINGS)
    if len(headings) > 1 or box.css_first("h1, main, article, form, bf-footnote") is not None:
        return False
    text = words(box)
    if headings and text.find(words(headings[0])) > 20:
        return False
    return len(text) <= MAX_LENGTH and any(map(str.isalpha, text))


def _make_note(box: Node, kind: str) -> None:
    frame = box if box.tag == "table" else next(iter(contents(box)), box)
    if frame.tag == "table" and (frame is box or len(contents(box)) == 1):
        _unframe(frame)
    title = _title_of(box)
    if title is not None:
        said = _plain(words(title))
        kind = _KINDS.get(said, kind) if kind == "NOTE" else kind
        line = create(box, "p", **({"id": title.id} if title.id else {}))
        if said != kind.lower():
            wrap_contents(move_contents(title, line), "strong")
        replace(title, line)
    for heading in find(box, HEADINGS):
        line = move_contents(heading, create(box, "p"))
        wrap_contents(line, "strong")
        replace(heading, line)
    if box.tag == "blockquote":
        assign(box, "role", "note")  # It is not quoted twice.
    assign(box, KIND, kind)


def _unframe(table: Node) -> None:
    """A table that sets a sign beside the text is no data."""
    cells = table.css("td, th")
    if len(cells) <= 4 and cells and len(words(cells[0])) <= 12 and cells[0].tag == "td":
        assign(table, "role", "presentation")
        if not words(cells[0]):
            remove(cells[0], "decoration")


def _title_of(box: Node) -> Node | None:
    """The first thing in the box, if it is set as a title and more follows."""
    node, whole = box, len(words(box))
    for _ in range(6):
        parts = (each for each in contents(node) if each.text().strip())
        first = next(parts, None)
        if first is None or not first.is_element_node:
            return None
        node, text = first, words(first)
        if node.tag == "dl":
            return None  # Its first term is no title of the whole box.
        if len(text) == whole or len(text) > MAX_TITLE or node.tag in ("tr", "tbody"):
            continue
        is_set = node.tag in HEADING_TAGS or node.tag in ("th", "dt", "header", "summary")
        is_block = is_set or node.tag in ("p", "div", "td")
        if is_block and (is_set or _TITLE_CLASS.search(attribute(node, "class"))):
            return node if node.css_first("pre, table, ul") is None else None
        if is_block and _plain(text) in _KINDS:
            return node
    return None
