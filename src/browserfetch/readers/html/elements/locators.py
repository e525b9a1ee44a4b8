"""Gives each element that may be a figure a selector that finds it in the live page.

    <div id="sales"><p><canvas></canvas></p></div>          #sales canvas
    <main><figure>...</figure><figure><svg>...              main > figure:nth-of-type(2) > svg

It must be worked out before any pass changes the tree. A snapshot's tree is not the page's, so
there `browser/scripts/figures.js` writes the same selectors.
"""

import re
from collections import Counter

from browserfetch.readers.html.tree import Node, assign, attribute, children, find, remembered

SELECTOR = "data-bf-selector"
AROUND = "data-bf-around"
"""On a frame or a shadow host, for the figures inside, which no selector reaches."""
MAX_SELECTOR = 400
LONG_PATH = 8
"""Steps at which a path needs no anchor, if it is the only one like it."""
MAX_SEARCHES = 300
"""Each one walks the whole page. Past that, paths start at `body`."""

_HOSTS = "template[shadowrootmode], template[shadowroot]"
_DRAWS = re.compile("<(?:svg|canvas|object|embed|img)")
_NAME = re.compile(r"[A-Za-z][\w-]{0,60}", re.A)
# Such a name is another one at the next load, or gone once a script has run.
_PASSING = re.compile(r"\d[a-z]|\d{3}|^(?:highcharts|apexcharts|svgjs|is-|no-)|load|lazy", re.I)


def locate(root: Node, figures: list[Node]) -> None:
    for node in find(root, f"[{SELECTOR}], [{AROUND}]"):  # A page cannot write them itself.
        for name in {SELECTOR, AROUND}.intersection(node.attributes):
            del node.attrs[name]
    paths = _Paths(root)
    for node in figures:
        assign(node, SELECTOR, paths.to(node))
    for template in find(root, _HOSTS):
        if (host := template.parent) is not None and _DRAWS.search(template.html or ""):
            assign(host, AROUND, paths.to(host))


class _Paths:
    def __init__(self, root: Node) -> None:
        self._root = root
        self._counts: dict[str, int] = {}
        self._steps = remembered(_steps_to_children)
        self._anchor = remembered(self._own_selector)

    def to(self, figure: Node) -> str:
        node: Node | None = figure
        steps: list[str] = []
        while node is not None and node.parent is not None and len(steps) < MAX_SELECTOR // 10:
            if anchor := self._anchor(node):
                # Scripts wrap a canvas or an image in boxes. They also add icons, which are SVG.
                loose = f"{anchor} {figure.tag}"
                if steps and figure.tag != "svg" and self._is_unique(loose):
                    return loose
                return " > ".join([anchor, *reversed(steps)])
            steps.append(self._steps(node.parent)[node.mem_id])
            if len(steps) % LONG_PATH == 0 and self._is_unique(path := " > ".join(steps[::-1])):
                return path
            node = node.parent
        return ""

    def _own_selector(self, node: Node) -> str:
        tag, name = node.tag or "", node.id or ""
        if tag == "body":
            return tag
        first = next(iter(attribute(node, "class").split()), "")
        offers = [
            f"#{name}" if _lasts(name) else "",
            tag if tag in ("main", "article") else "",
            f"{tag}.{first}" if _lasts(first) and _NAME.fullmatch(tag) else "",
        ]
        return next((each for each in offers if each and self._is_unique(each)), "")

    def _is_unique(self, selector: str) -> bool:
        if selector not in self._counts and len(self._counts) < MAX_SEARCHES:
            self._counts[selector] = len(self._root.css(selector))
        return self._counts.get(selector) == 1


def _lasts(name: str) -> bool:
    return bool(_NAME.fullmatch(name)) and not _PASSING.search(name)


def _steps_to_children(parent: Node) -> dict[int, str]:
    every = children(parent)
    total, seen = Counter(child.tag for child in every), Counter[str]()
    steps = {}
    for place, child in enumerate(every, 1):
        tag = child.tag or ""
        seen[tag] += 1
        if not _NAME.fullmatch(tag):
            steps[child.mem_id] = f":nth-child({place})"
        else:
            steps[child.mem_id] = tag if total[tag] == 1 else f"{tag}:nth-of-type({seen[tag]})"
    return steps
