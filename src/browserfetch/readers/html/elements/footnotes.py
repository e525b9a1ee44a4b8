"""Ties each footnote's mark (`bf-note`) to its text (`bf-footnote`).

A mark is a raised link to a place on the page. That place is the note, or the label that opens it:

    <li id="n1">Text <a href="#r1">↩</a></li>
    <p><a name="n1" href="#r1">[1]</a> Text</p>
    <h5><a id="n1" href="#r1">(1)</a></h5><p>Text</p>

A note that stands outside the article is moved to its end, so that it is kept when its mark is.
"""

import re
from itertools import islice
from urllib.parse import unquote

from browserfetch.readers.html.elements.editing import (
    closest,
    contents,
    ids_of,
    move_contents,
    neighbour,
)
from browserfetch.readers.html.tree import (
    HEADING_TAGS,
    Node,
    ancestors,
    assign,
    attribute,
    create,
    find,
    find_first,
    lineage,
    marked,
    only_text,
    remove,
    remove_all,
    replace,
    respell,
    words,
)
from browserfetch.support.patterns import regex

MAX_HIDDEN_NOTE = 2000

_MARKS = (
    "sup > a[href^='#'], a[href^='#']:has(> sup), a[role=doc-noteref], a[data-footnote-ref], "
    "a.footnote-ref, a.footnote-reference, a.footnote[href^='#'], a.fnref, a[rel=footnote]"
)
_WAYS_BACK = (
    "[role=doc-backlink], [data-footnote-backref], [class*=backref], .reversefootnote, "
    ".footnote-back, .mw-cite-backlink, a[href^='#fnref'], span.label:has(.fn-bracket)"
)
_BOXES = ("li", "aside", "div", "p", "table", "section", "dd")
_LABELS = (*HEADING_TAGS, "dt")
_BRACKETED = regex(r"\[\d{1,3}\]")
_SIGN = regex(r"\d{1,3}|[*†‡]{1,3}")
_WORD_END = regex(r"[^\W\d][.,;]?$")
_BRACKETS = regex(r"[\[\]()]")


def reveal_notes(root: Node) -> None:
    """A note that shows only when its mark is pointed at is content, like any other."""
    marks = find(root, f"{_MARKS}, :is(sup, sup > *, button, a)[aria-describedby]")
    marks = [each for each in marks if _SIGN.fullmatch(_label(each)) and not marked(each, "hidden")]
    if not (marks and find(root, "[data-bf~=hidden]")):
        return
    places = ids_of(root)
    for sign in marks:
        name = _target(sign) or attribute(sign, "aria-describedby")
        if (note := places.pop(name, None)) is None or not 0 < len(words(note)) < MAX_HIDDEN_NOTE:
            continue
        if any(marked(box, "hidden") for box in (note, *ancestors(note, 3))):
            # It leaves its hidden box, which may hold other things too.
            shown = move_contents(note, create(note, "li", id=name))
            assign(note, "id", "")
            home = closest(sign, ("article", "main", "body")) or root
            home.insert_child(shown, move=True)
            if not _target(sign):
                link = create(sign, "a", _label(sign), href=f"#{name}", role="doc-noteref")
                replace(sign, link)


def _keep_unlinked(root: Node) -> None:
    """`So<sup>1</sup>` in the text, and `<p><sup>1</sup> Counted in March` in the page's footer."""
    signs = find(root, ":is(footer, aside) :is(p, li, div) > sup")
    if not signs or not (home := find_first(root, "main, [role=main], article")):
        return
    called = {_label(each) for each in home.css("sup")}
    apart = lineage(signs) - {each.mem_id for each in home.traverse()} - lineage([home])
    for sign in signs:
        note, label = sign.parent or sign, _label(sign)
        is_note = note.mem_id in apart and neighbour(sign, after=False) is None
        if is_note and label in called and _SIGN.fullmatch(label):
            home.insert_child(move_contents(note, create(sign, "p")), move=True)


def normalise_footnotes(root: Node) -> None:
    _keep_unlinked(root)
    raised = {mark.mem_id for mark in find(root, _MARKS)}
    marks = [
        link
        for link in find(root, "a[href*='#']")
        if link.mem_id in raised
        or (_BRACKETED.fullmatch(only_text(link) or "") and _is_local(link))
        or (_SIGN.fullmatch(only_text(link) or "") and _touches_word(link))
    ]
    if not marks:
        return
    named = find(root, "[id], a[name]")
    places = {node.id or attribute(node, "name"): node for node in reversed(named)}
    titled = lineage(find(root, "h1")[:1])
    labels: dict[str, str] = {}
    taken: set[str] = set()
    top = [root, *ancestors(root)][-1].mem_id
    for mark in marks:
        name = _target(mark)
        label = _label(mark)
        if not name or name not in places or not re.fullmatch(r"[\w*†‡:.-]{1,20}", label):
            continue
        around = [mark, *ancestors(mark)]
        if name not in labels:
            if (around[-1].mem_id != top and len(around) < 200) or places[name].parent is None:
                continue  # A way back, which has gone with its note's label.
            parts = _note_at(places[name], label)
            if not parts or {each.mem_id for each in parts} & {each.mem_id for each in around}:
                del places[name]
                continue  # A link to a section, or to the top of its own.
            labels[name] = f"{label}-{len(labels)}" if label in taken else label
            taken.add(labels[name])
            definition = _define(parts, label, labels[name], mark)
            _keep_with_text(definition, around, titled)
        # In `<sup>[<a>1</a>]</sup>` the brackets are part of the mark.
        raised_by = closest(mark, ("sup",), 1) or mark
        is_whole = len([*islice(raised_by.iter(), 2)]) < 2 and _label(raised_by) == label
        replace(raised_by if is_whole else mark, create(mark, "bf-note", labels[name]))


def _is_local(link: Node) -> bool:
    """Whether it leads to this page from within a line. At the start of one it is a label."""
    return attribute(link, "href").startswith("#") and neighbour(link, after=False) is not None


def _touches_word(link: Node) -> bool:
    """Style may raise a mark, which then stands right against the word before it."""
    before = (link.prev.text_content or "") if link.prev is not None else ""
    return attribute(link, "href").startswith("#") and bool(_WORD_END.search(before[-2:]))


def _target(link: Node) -> str:
    return unquote(attribute(link, "href").partition("#")[2])


def _label(node: Node) -> str:
    return _BRACKETS.sub("", words(node)).strip().replace(" ", "-")


def _note_at(place: Node, label: str) -> list[Node]:
    """The elements that make up the note at a mark's target; none if that is no note."""
    if place.tag in _BOXES:
        text = neighbour(place, after=True)
        is_label = place.tag == "div" and _label(place) in ("", label)
        if is_label and text is not None and text.tag == "p":
            return [place, text]
        return [] if place.css_first("h1, h2, h3") is not None else [place]
    node = place
    for _ in range(4):
        if node.tag in _LABELS:
            return _under_label(node) if _label(node).rstrip(".") == label else []
        if node.tag in _BOXES or node.tag == "tr":
            return [node]
        if node.parent is None or neighbour(node, after=False) is not None:
            break
        node = node.parent
    return [place] if place.tag == "span" and len(words(place)) > len(label) + 2 else []


def _under_label(label: Node) -> list[Node]:
    parts = [label]
    while (node := neighbour(parts[-1], after=True)) and node.tag not in (*_LABELS, "hr"):
        parts.append(node)
    return parts if len(parts) > 1 else []


def _define(parts: list[Node], shown: str, label: str, mark: Node) -> Node:
    first = parts[0]
    definition = create(first, "bf-footnote", label=label)
    holder = first.parent if first.tag in ("li", "dt", "dd") else None
    (holder if holder and holder.parent else first).insert_before(definition, move=True)
    for part in parts:
        if part.tag in _LABELS:
            remove(part, "decoration")
        elif part.is_element_node and (len(parts) == 1 or part.tag == "dd"):
            move_contents(part, definition)
            remove(part, "decoration")
        else:
            definition.insert_child(part, move=True)
    remove_all(definition, _WAYS_BACK)
    origins = {each.id or attribute(each, "name") for each in (*mark.css("*"), mark.parent or mark)}
    for link in definition.css("a[href^='#']"):
        if _target(link) in origins - {""}:
            remove(link, "decoration")
    _drop_own_label(definition, shown)
    _drop_stop(definition, shown)
    return definition


def _drop_stop(definition: Node, label: str) -> None:
    """The "1." of "1. Text", or the stop that is left once its number has gone."""
    for opening in contents(definition)[:1]:
        text = opening.text_content or ""
        if stop := re.match(rf"\s*(?:(?:{re.escape(label)})?[.:)]|[*†‡]+) ", text):
            opening.insert_before(sign := create(definition, "span", stop[0]), move=True)
            opening.insert_before(text[stop.end() :])
            respell(opening, text)
            remove(sign, "decoration")


def _drop_own_label(node: Node, label: str) -> None:
    for _ in range(4):
        first = next((each for each in contents(node) if each.text().strip()), None)
        if first is None or not first.is_element_node:
            return
        if _label(first).rstrip(".") == label:
            remove(first, "decoration")
            return
        node = first


def _keep_with_text(definition: Node, around_mark: list[Node], titled: set[int]) -> None:
    home = next((each for each in around_mark if each.tag in ("article", "main")), None)
    home = home or next((each for each in around_mark if each.mem_id in titled), None)
    if home is None or home.tag in ("html", *HEADING_TAGS, "header"):
        return
    for above in ancestors(definition):
        if above.mem_id == home.mem_id:
            return
        if above.tag in ("footer", "nav") or (above.tag == "aside" and home.tag == "body"):
            break
    home.insert_child(definition, move=True)
