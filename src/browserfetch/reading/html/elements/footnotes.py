"""Ties each footnote's mark (`bf-note`) to its text (`bf-footnote`)."""

import re
from urllib.parse import unquote

from browserfetch.reading.html.tree import (
    Node,
    ancestors,
    create,
    find,
    remove,
    remove_all,
    replace,
    words,
)

_MARKS = (
    "sup > a[href^='#'], a[href^='#']:has(> sup), a[role=doc-noteref], a[data-footnote-ref], "
    "a.footnote-ref, a.footnote-reference"
)
_WAYS_BACK = (
    "[role=doc-backlink], [data-footnote-backref], [class*=backref], .reversefootnote, "
    ".footnote-back, .mw-cite-backlink, a[href^='#fnref'], span.label:has(.fn-bracket)"
)


def normalise_footnotes(root: Node) -> None:
    marks = find(root, _MARKS)
    if not marks:
        return
    notes = {node.id: node for node in root.css(":is(li, aside, div, p)[id]")}
    labels: dict[str, str] = {}
    taken: set[str] = set()
    for mark in marks:
        name = unquote((mark.attrs.get("href") or "").partition("#")[2])
        label = re.sub(r"[\[\]()]", "", words(mark)).replace(" ", "-")
        if name not in notes or not re.fullmatch(r"[\w*†‡:.-]{1,20}", label):
            continue
        if any(each.id == name for each in ancestors(mark)):
            continue  # A link to the top of its own section.
        if name not in labels:
            labels[name] = f"{label}-{len(labels)}" if label in taken else label
            taken.add(labels[name])
        replace(mark, create(mark, "bf-note", labels[name]))
    for name, label in labels.items():
        _define(notes[name], label)


def _define(note: Node, label: str) -> None:
    remove_all(note, _WAYS_BACK)
    definition = create(note, "bf-footnote", label=label)
    for child in [*note.iter(include_text=True)]:
        definition.insert_child(child, move=True)
    holder = note.parent
    if note.tag == "li" and holder is not None and holder.parent is not None:
        holder.insert_before(definition, move=True)
        remove(note)
    else:
        replace(note, definition)
