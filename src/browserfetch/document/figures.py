"""Finds where figures stand in Markdown: its images, and the marks that the writer leaves.

    ![Wiring](https://example.com/wiring.png)
    [Figure: Sales by month; selector `#sales`]
    [Figure: Index pages; selector `#tree object`; file <https://example.com/tree.svg>]

It works on any piece of a page, and passes over code.
"""

import re
from bisect import bisect_right
from typing import NamedTuple

from browserfetch.document.layout import layout_of
from browserfetch.document.links import ends_of_links

MARK = re.compile(
    r"(?<!\\)\[Figure(?:: (?P<label>(?:\\.|[^\\\[\]`\n]){1,500}?))?"
    r"(?=; selector `|; file <)(?:; selector `(?P<selector>[^`\n]{1,400})`)?"
    r"(?:; file <(?P<url>[^<>\s]{1,2000})>)?\]"
)

_ESCAPE = re.compile(r"\\([!-/:-@\[-`{-~])")


class Place(NamedTuple):
    end: int
    """Where the figure is shown: after its mark, and after any link around that."""
    label: str
    selector: str
    url: str

    @property
    def key(self) -> str:
        return self.url or self.selector


def places_in(text: str) -> list[Place]:
    """In reading order. Of a figure that occurs again, only the first place."""
    if "![" not in text and "[Figure" not in text:
        return []
    layout = layout_of(text, markdown=True)
    links = ends_of_links(layout)
    link_ends = {closing.start(): closing.end() for _, closing in links}
    found = [
        Place(
            link_ends.get(closing.end(), closing.end()),
            _ESCAPE.sub(r"\1", text[opening.end() : closing.start()]),
            "",
            _ESCAPE.sub(r"\1", closing["target"].strip("<>")),
        )
        for opening, closing in links
        if opening[0] == "![" and closing["target"]
    ]
    code = [edge for frame in layout.frames if frame.fence for edge in (frame.start, frame.end)]
    for mark in MARK.finditer(text):
        if bisect_right(code, mark.start()) % 2 == 0:
            label, selector, url = (each or "" for each in mark.groups())
            end = link_ends.get(mark.end(), mark.end())
            found.append(Place(end, _ESCAPE.sub(r"\1", label), selector, url))
    first: dict[str, Place] = {}
    for place in sorted(found):
        first.setdefault(place.key, place)
    return [*first.values()]
