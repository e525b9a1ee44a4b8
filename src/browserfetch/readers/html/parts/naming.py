"""A selector for a control, which will find it again when the page is next loaded."""

import re
from collections.abc import Iterator

from browserfetch.readers.html.tree import Node, ancestors, attribute

MAX_VALUE = 60
MAX_SEARCHES = 2000
"""Each one walks the whole page. Past that, controls are named by their place."""

# An id or a class with a long number in it, such as `ember1042`, differs from load to load.
_STABLE = re.compile(r"(?!.*\d{3})[A-Za-z][\w-]{0,60}", re.ASCII)
_TELLING = ("name", "data-testid", "aria-label", "placeholder", "title", "type", "for")


class Selectors:
    def __init__(self, root: Node) -> None:
        self._root = root
        self._counts: dict[str, int] = {}
        self._steps: dict[int, str] = {}

    def of(self, node: Node) -> str:
        """By what it is, failing that by what it is in, and failing that by its place."""
        own = list(_descriptions(node))
        if found := next(filter(self._is_unique, own), None):
            return found
        path = self._step(node)
        for box in ancestors(node):
            if anchor := next(filter(self._is_unique, _descriptions(box)), None):
                within = (f"{anchor} {each}" for each in own)
                return next(filter(self._is_unique, within), f"{anchor} > {path}")
            path = f"{self._step(box)} > {path}"
        return path

    def _is_unique(self, selector: str) -> bool:
        if selector not in self._counts and len(self._counts) < MAX_SEARCHES:
            self._counts[selector] = len(self._root.css(selector))
        return self._counts.get(selector) == 1

    def _step(self, node: Node) -> str:
        if node.mem_id not in self._steps:
            siblings = node.parent.iter() if node.parent is not None else [node]
            twins = [each for each in siblings if each.tag == node.tag]
            for number, twin in enumerate(twins, 1):
                place = f":nth-of-type({number})" if len(twins) > 1 else ""
                self._steps[twin.mem_id] = _tag(node) + place
        return self._steps[node.mem_id]


def _descriptions(node: Node) -> Iterator[str]:
    tag = _tag(node)
    if _STABLE.fullmatch(node.id or ""):
        yield f"#{node.id}"
    tests = list(filter(None, (_test(node, name) for name in _TELLING)))
    yield from (tag + test for test in tests)
    # Only these have a value that nobody typed.
    if attribute(node, "type") in ("radio", "checkbox", "submit") and _test(node, "value"):
        yield tag + _test(node, "name") + _test(node, "value")
    classes = filter(_STABLE.fullmatch, attribute(node, "class").split()[:3])
    yield from (f"{tag}.{name}" for name in classes)
    if tag in ("body", "main", "form", "select", "textarea", "button", "input"):
        yield tag


def _test(node: Node, name: str) -> str:
    value = attribute(node, name)
    if _STABLE.fullmatch(value):
        return f"[{name}={value}]"
    is_plain = 0 < len(value) <= MAX_VALUE and value.isprintable() and not {*"'\\"} & {*value}
    return f"[{name}='{value}']" if is_plain else ""


def _tag(node: Node) -> str:
    return node.tag if node.tag and _STABLE.fullmatch(node.tag) else "*"
