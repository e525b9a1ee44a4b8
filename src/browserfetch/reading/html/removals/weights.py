"""How much text, and how much of it in links, each element holds."""

from collections import defaultdict

from browserfetch.reading.html.tree import Node, remove


class Weights:
    """Measured once, and kept true as elements are removed through it."""

    def __init__(self, root: Node) -> None:
        self._text: dict[int, int] = defaultdict(int)
        self._linked: dict[int, int] = defaultdict(int)
        self._parents: dict[int, int] = {}
        links = {link.mem_id for link in root.css("a[href]")}
        links -= {link.mem_id for link in root.css(":is(h1, h2, h3, h4) a[href^='#']")}
        text, linked, parents = self._text, self._linked, self._parents
        for node in reversed([*root.traverse(include_text=True, skip_empty=True)]):
            if (parent := node.parent) is None:
                continue
            above = parent.mem_id
            if (content := node.text_content) is not None:
                text[above] += len(" ".join(content.split()))
                continue
            own = node.mem_id
            parents[own] = above
            if own in links:
                linked[own] = text[own]
            text[above] += text[own]
            if own in linked:
                linked[above] += linked[own]

    def text(self, node: Node) -> int:
        return self._text[node.mem_id]

    def prose(self, node: Node) -> int:
        """Characters outside links."""
        return self._text[node.mem_id] - self._linked[node.mem_id]

    def link_share(self, node: Node) -> float:
        return self._linked[node.mem_id] / max(self.text(node), 1)

    def remove(self, node: Node) -> None:
        own = node.mem_id
        text, linked = self._text[own], self._linked[own]
        above = self._parents.pop(own, None)
        for _ in range(200 if text else 0):
            if above is None:
                break
            self._text[above] -= text
            self._linked[above] = min(max(self._linked[above] - linked, 0), self._text[above])
            above = self._parents.get(above)
        remove(node)
