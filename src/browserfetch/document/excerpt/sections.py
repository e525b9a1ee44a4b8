"""Finds sections by heading, defined term, anchor or page number, as people type them."""

import difflib
import re
import unicodedata
from collections.abc import Callable
from urllib.parse import parse_qs, unquote

from browserfetch.document.cuts import Span, span_around
from browserfetch.document.model import Document, Heading
from browserfetch.document.outline import PAGE_END, PDF_PAGE, named_entries
from browserfetch.errors import NoMatch

NEAREST_HEADINGS = 8

_STEP = re.compile(r"\s+[>›»→]\s+|(?<=\w)>(?=\w)")

# "Page 3", "Pages 3-9", "#page-3", and the fragment that viewers take: "#page=3&zoom=80".
_NAME = re.compile(r"(?:^|&)\[?pages?[-= ] *0*(\d{1,9})(?: ?[-–] ?(\d{1,9}))?\]?(?:$|&)", re.I)


def parents_of(outline: list[Heading]) -> list[int | None]:
    """For each heading, the index of the one that it stands under."""
    parents: list[int | None] = []
    above: list[int] = []
    for index, heading in enumerate(outline):
        while above and outline[above[-1]].level >= heading.level:
            above.pop()
        parents.append(above[-1] if above else None)
        above.append(index)
    return parents


def _typed(text: str) -> str:
    """Without case, Markdown marks or odd spacing. Punctuation still tells C from C++."""
    text = unicodedata.normalize("NFKC", text).casefold()
    return " ".join(re.sub(r"[`*\\]", "", text).strip().lstrip("#").strip(" \"'“”").split())


def _words(text: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", _typed(text)))


def _tests(name: str) -> list[Callable[[Heading], bool]]:
    """Ways in which a heading can answer to a name, strictest first."""
    typed, words = _typed(name), _words(unquote(name))
    anchor = unquote(name).strip().removeprefix("#")
    exact: list[Callable[[Heading], bool]] = [
        lambda heading: name.strip().startswith("#") and heading.anchor == anchor,
        lambda heading: _typed(heading.title) == typed,
        lambda heading: heading.anchor.casefold() == anchor.casefold(),
    ]
    loose: list[Callable[[Heading], bool]] = [
        lambda heading: _words(heading.title).replace(" ", "") == words.replace(" ", ""),
        lambda heading: f"{_typed(heading.title)} ".startswith((f"{typed} ", f"{typed}(")),
        lambda heading: f" {words} " in f" {_words(heading.title)} ",
    ]
    return exact + loose if words else exact


def _named(headings: list[Heading], name: str) -> list[Heading]:
    matches = (list(filter(test, headings)) for test in _tests(name))
    return next(filter(None, matches), [])


def _spans(headings: list[Heading]) -> list[Span]:
    spans: list[Span] = []
    for heading in headings:
        if not spans or heading.start >= spans[-1][1]:
            spans.append((heading.start, heading.start + heading.length))
    return spans


def _by_path(outline: list[Heading], steps: list[str]) -> list[Heading]:
    found = _named(outline, steps[0])
    for step in steps[1:]:
        bodies = [(start + 1, end) for start, end in _spans(found)]
        found = _named([each for each in outline if span_around(bodies, each.start)], step)
    return found


def _terms(document: Document) -> list[Heading]:
    return [
        Heading(level=0, title=title, anchor=anchor, start=start, length=end - start)
        for title, anchor, start, end in named_entries(document)
    ]


def _by_id(document: Document, name: str) -> list[Heading]:
    if (start := anchor_start(document, name)) is None:
        return []
    return [each for each in (*document.outline, *_terms(document)) if each.start == start]


def anchor_span(document: Document, fragment: str) -> Span | None:
    """The section or defined term that a URL fragment names."""
    if page := page_span(document, fragment):
        return page
    return next(iter(_spans(_by_id(document, fragment))), None) if fragment else None


def find_sections(document: Document, name: str) -> list[Span]:
    """Every section that answers to the name, in page order."""
    if page := page_span(document, name):
        return [page]
    outline = document.outline
    found = _named(outline, name)
    if not any(_typed(heading.title) == _typed(name) for heading in found):
        found = _by_id(document, name) or found
    found = found or _by_path(outline, _STEP.split(name)) or _named(_terms(document), name)
    if not found:
        raise NoMatch(_no_such_section(outline, name))
    return _spans(found)


def _no_such_section(outline: list[Heading], name: str) -> str:
    if not outline:
        return "This page has no headings, so it has no sections. Use prompt or pattern instead."
    titles = {_typed(heading.title)[:80]: heading.title[:80] for heading in outline}
    last = _typed(_STEP.split(name)[-1])[:80]
    nearest = difflib.get_close_matches(last, titles, NEAREST_HEADINGS, cutoff=0)
    listed = ", ".join(repr(titles[each]) for each in nearest)
    return f"No section is called {name[:200]!r}. The nearest headings are: {listed}."


def anchor_start(document: Document, fragment: str) -> int | None:
    """Where the section that a URL fragment names begins; None if it names none."""
    fragment = fragment.strip().removeprefix("#").partition(":~:")[0]
    names = [fragment]
    if fragment.startswith(("/", "!")):
        # A hash route holds its anchor in `?id=` (docsify) or after a second `#` (Vue Router).
        route, _, inner = fragment.partition("#")
        names += [inner, *parse_qs(route.partition("?")[2]).get("id", [])]
    # A real id goes before the same name made from a title, which the outline alone has.
    known = {each.anchor: each.start for each in reversed(document.outline)} | document.anchors
    folded = {unquote(anchor).casefold(): start for anchor, start in known.items()}
    for name in filter(None, names):
        if (start := known.get(name, known.get(unquote(name)))) is not None:
            return start
        if (start := folded.get(unquote(name).casefold())) is not None:
            return start
    return None


def pages_named(name: str) -> range | None:
    """The numbers of the pages that a section's name or a fragment asks for."""
    match = _NAME.search(unquote(name).strip().lstrip("# "))
    return (range(int(match[1]), int(match[2] or match[1]) + 1) or None) if match else None


def page_span(document: Document, name: str) -> Span | None:
    """A paragraph that runs over a page break belongs to both pages."""
    pages, anchors = pages_named(name), document.anchors
    if not pages or (start := anchors.get(f"{PDF_PAGE}{pages.start}")) is None:
        return None
    following = anchors.get(f"{PDF_PAGE}{pages.stop}", len(document.content))
    return start, anchors.get(f"{PDF_PAGE}{pages[-1]}{PAGE_END}", following)
