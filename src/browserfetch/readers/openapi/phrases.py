"""Builds the phrases, paragraphs and list items that a description is written in.

Whatever is empty is left out, so callers need not test for it.
"""

import json
from collections.abc import Iterable, Sequence
from dataclasses import replace

from browserfetch.document import blocks as b
from browserfetch.document.layout import Layout
from browserfetch.readers.openapi.values import line, sequence

Phrase = str | b.Span | b.Line
Blocks = list[b.Block]


def code(value: object) -> b.Span:
    text = line(value if isinstance(value, str) else json.dumps(value, ensure_ascii=False))
    return b.Span("code", [text or '""'])


def codes(values: object) -> b.Line:
    return joined(", ", map(code, sequence(values)))


def bold(text: str) -> b.Span:
    return b.Span("strong", [text])


def joined(gap: str, phrases: Iterable[Phrase]) -> b.Line:
    parts: b.Line = []
    for phrase in filter(None, phrases):
        parts += (gap, *phrase) if isinstance(phrase, list) else (gap, phrase)
    return parts[1:]


def spaced(*phrases: Phrase) -> b.Line:
    return joined(" ", phrases)


def listed(facts: Iterable[Phrase], gap: str = ", ") -> b.Line:
    """A fact that is given twice is stated once."""
    lines = [fact if isinstance(fact, list) else [fact] for fact in facts if fact]
    return joined(gap, {b.text_of(each): each for each in lines}.values() if lines[1:] else lines)


def merged(*texts: Blocks) -> Blocks:
    """One after another. A text that is given twice is written once."""
    kept = list(filter(None, texts))
    distinct = {repr(text): text for text in kept}.values() if kept[1:] else kept
    return [block for text in distinct for block in text]


def paragraph(*phrases: Phrase) -> Blocks:
    return [b.Paragraph(words)] if (words := spaced(*phrases)) else []


def bullets(items: Iterable[Blocks]) -> Blocks:
    return [b.List(kept)] if (kept := [b.Item(each) for each in items if each]) else []


def item(
    label: Phrase,
    facts: Iterable[Phrase] = (),
    text: Sequence[b.Block] = (),
    children: Iterable[Blocks] = (),
) -> Blocks:
    """`label (facts): text`, with the rest of the text and a list of the children below it."""
    stated = listed(facts)
    head = spaced(label, ["(", *stated, ")"] if label and stated else stated)
    match text:
        case []:
            blocks: Blocks = [b.Paragraph(head)]
        case [b.Paragraph(words), *rest]:
            blocks = [b.Paragraph([*head, ": ", *words]), *rest]
        case [b.Markdown(layout) as prose, *rest] if _opens_with_words(layout):
            blocks = [replace(prose, lead=[*head, ": "]), *rest]
        case _:
            blocks = [b.Paragraph([*head, ":"]), *text]
    return blocks + bullets(children)


def _opens_with_words(layout: Layout) -> bool:
    opens_block = layout.text.startswith(("|", "$$"))
    return not (
        opens_block or any(part.indent or part.kind == "table" for part in layout.parts[:1])
    )
