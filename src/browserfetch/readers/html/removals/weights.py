"""How much text each element holds, how much of it is in links, and how much is prose."""

import re
from collections import defaultdict

from browserfetch.readers.html.tree import Node, find, names

SENTENCE = 20
"""The fewest characters of a block that count as prose if it ends a sentence."""
PARAGRAPH = 90
"""The fewest characters of a block that count as prose however it ends."""

_STOP = re.compile(r"""[.!?:।؟。！？](?:["'”’)]*$| (?<=[^\W\d][.!?] )|(?<=[。！？]))""")
_INLINE = names(
    "a abbr b bdi bdo big br cite code data del dfn em font i ins kbd mark q s samp small span "
    "strong sub sup time tt u var wbr"
)
_NEVER_PROSE = names("button option select textarea")


class Weights:
    """Measured once, and kept true as elements are removed through it."""

    def __init__(self, root: Node) -> None:
        self._text: dict[int, int] = defaultdict(int)
        self._linked: dict[int, int] = defaultdict(int)
        self._prose: dict[int, int] = defaultdict(int)
        self.parents: dict[int, int] = {}
        self._order: dict[int, int] = {}
        self.texts: list[tuple[Node, str, int]] = []
        """Each text node, last first, with its words and its parent."""
        links = {link.mem_id for link in find(root, "a[href]")}
        links -= {link.mem_id for link in find(root, ":is(h1, h2, h3, h4) a[href^='#']")}
        self._measure(root, links)

    def _measure(self, root: Node, links: set[int]) -> None:
        """Children before parents. `line` is the unlinked text that no block has claimed yet."""
        text, linked, prose = self._text, self._linked, self._prose
        parents, order, texts = self.parents, self._order, self.texts
        line: dict[int, int] = defaultdict(int)
        stopped: set[int] = set()
        for place, node in enumerate(reversed([*root.traverse(True, skip_empty=True)])):
            above = parent.mem_id if (parent := node.parent) is not None else 0
            if (content := node.text_content) is not None:
                content = " ".join(content.split())
                texts.append((node, content, above))
                text[above] += (length := len(content))
                line[above] += 2 * length if content.endswith(("。", "！", "？")) else length
                if above not in stopped and _STOP.search(content):
                    stopped.add(above)
                continue
            own = node.mem_id
            parents[own], order[own] = above, -place
            if own not in text:
                continue
            if own in links:
                linked[own], prose[own] = text[own], 0
            elif (tag := node.tag) in _INLINE:
                line[above] += line[own]
                if own in stopped:
                    stopped.add(above)
            elif tag in _NEVER_PROSE:
                prose[own] = 0
            elif line[own] >= (SENTENCE if own in stopped else PARAGRAPH):
                prose[own] = min(prose[own] + line[own], text[own])
            text[above] += text[own]
            linked[above] += linked.get(own, 0)
            prose[above] += prose.get(own, 0)

    def text(self, node: Node) -> int:
        return self._text[node.mem_id]

    def unlinked(self, node: Node) -> int:
        return self._text[node.mem_id] - self._linked[node.mem_id]

    def prose(self, node: Node) -> int:
        """Characters of sentences and paragraphs, outside links. A label is not prose."""
        return self._prose[node.mem_id]

    def link_share(self, node: Node) -> float:
        return self._linked[node.mem_id] / max(self.text(node), 1)

    def place(self, node: Node) -> int:
        """A number that grows in document order."""
        return self._order.get(node.mem_id, 0)

    def is_under(self, node: Node, above: Node) -> bool:
        """Whether `node` is `above` or inside it, and has not been removed from there."""
        own: int | None = node.mem_id
        goal = above.mem_id
        while own is not None and own != goal:
            own = self.parents.get(own)
        return own is not None

    def subtract(self, node: Node) -> None:
        own = node.mem_id
        text, linked, prose = self._text[own], self._linked[own], self._prose[own]
        above = self.parents.pop(own, None)
        while text and above is not None:
            self._text[above] -= text
            self._linked[above] = min(max(self._linked[above] - linked, 0), self._text[above])
            self._prose[above] = min(max(self._prose[above] - prose, 0), self._text[above])
            above = self.parents.get(above)
