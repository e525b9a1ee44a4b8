"""What can be told of a page's scripts without running or downloading them."""

import re

from browserfetch.reading.html.tree import Node, attribute

MAX_INLINE = 30_000
"""A longer script is a bundle or a page's data, and names too much to be evidence."""

_EXECUTABLE = re.compile(r"|module|.*(?:java|ecma|j)script.*|text/babel")
_LOOKUP = re.compile(
    r"""(?:getElementById|getElementsByClassName|querySelector(?:All)?|\$|jQuery)\(\s*["'`]"""
    r"""([^"'`\n]{1,200})"""
)
_BY_GLOBAL = re.compile(r"(?<![\w.])(\w{1,40}+)\.(?:innerHTML|insertAdjacent|append|textContent)")


def executable(root: Node) -> list[Node]:
    scripts = root.css("script")
    return [s for s in scripts if _EXECUTABLE.fullmatch(attribute(s, "type").strip().lower()[:80])]


def is_scripted(root: Node) -> bool:
    return bool(executable(root)) or root.css_first("body[onload]") is not None


class Mentions:
    """The ids and classes that those inline scripts look up which also do a certain thing."""

    def __init__(self, sources: list[str], does: re.Pattern[str]) -> None:
        self._names: set[str] = set()
        for source in filter(does.search, sources):
            for selector in _LOOKUP.findall(source):
                self._names.update(re.findall(r"[\w-]+", selector))
            self._names.update(_BY_GLOBAL.findall(source))

    def __bool__(self) -> bool:
        return bool(self._names)

    def __contains__(self, node: Node) -> bool:
        given = node.attributes
        own = [given.get("id"), *(given.get("class") or "").split(), *given]
        return any(name in self._names for name in own if name not in ("id", "class", "style"))


def inline_sources(root: Node) -> list[str]:
    sources = (script.text() for script in executable(root))
    return [source for source in sources if 0 < len(source) <= MAX_INLINE]
