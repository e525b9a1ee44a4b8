"""What can be told of a page's scripts without running or downloading them."""

import re
from collections.abc import Iterable
from functools import cache, cached_property, partial

from browserfetch.readers.html.tree import Node, attribute, find, find_first
from browserfetch.support.patterns import regex

MAX_INLINE = 30_000
"""A longer script is a bundle or a page's data, and names too much to be evidence."""
MAX_QUICK_LOOKS = 100

_WRITES = (
    r"\.(?:inner(?:HTML|Text)|outerHTML|textContent)\s*\+?=(?!=)|createRoot\(|\.(?:html|load|mount"
    r"|render|append(?:Child|To)?|prepend|before|after|insertAdjacent\w+|replace(?:Children|With))\("
)
WRITES = regex(_WRITES)
FETCHES = regex(r"\bfetch\(|XMLHttpRequest|\.(?:ajax|getJSON|load)\(|\baxios\b|\$\.get\(")
SCROLLS = regex(
    rf"\A(?=.*?(?:IntersectionObserver|[\"']scroll[\"']|onscroll|\.scroll\())(?=.*?(?:{_WRITES}))",
    re.S,
)
SHOWS = regex(r"\.style\b|classList|className|\.hidden\b|Attribute\(|\.(?:show|fade|slide|css)")

_EXECUTABLE = regex(r"|module|.*(?:java|ecma|j)script.*|text/babel")
_LOOKUP = regex(
    r"""(?:getElementById|getElementsByClassName|querySelector(?:All)?|\$|jQuery|mount)\(\s*["'`]"""
    r"""([^"'`\n]{1,200})"""
)
_BY_GLOBAL = regex(r"(?<![\w.])(\w{1,40}+)\.(?:innerHTML|insertAdjacent|append|textContent)")


def executable(root: Node) -> list[Node]:
    scripts = find(root, "script")
    return [s for s in scripts if _EXECUTABLE.fullmatch(attribute(s, "type").strip().lower()[:80])]


def is_scripted(root: Node) -> bool:
    return bool(executable(root)) or find_first(root, "body[onload]") is not None


def inline_sources(root: Node) -> list[str]:
    sources = (script.text() for script in executable(root))
    return [source for source in sources if 0 < len(source) <= MAX_INLINE]


def handles_of(node: Node) -> list[str]:
    """The names by which a script could look an element up."""
    given = node.attributes
    data = (name for name in given if name.startswith("data-") and "data-bf" not in name)
    return [*filter(None, [given.get("id")]), *(given.get("class") or "").split(), *data]


def fills(scripts: list[str], vacant: frozenset[str]) -> bool:
    """Whether one of these scripts writes into the page, and looks up a box with such a name."""
    return not vacant.isdisjoint(Mentions(scripts, WRITES).names)


class Mentions:
    """The names that scripts look up, of those scripts that also do a certain thing."""

    def __init__(self, sources: Iterable[str], does: re.Pattern[str]) -> None:
        self._sources = [*sources]
        self._answers: dict[str, bool] = {}
        self._looked_up = cache(partial(_looked_up, does=does))

    @cached_property
    def names(self) -> set[str]:
        return set().union(*map(self._looked_up, self._sources))

    def __bool__(self) -> bool:
        return any(map(self._looked_up, self._sources))

    def __contains__(self, node: Node) -> bool:
        """A script is searched only if it has one of the element's names somewhere."""
        return bool(self._sources) and any(map(self._is_looked_up, handles_of(node)))

    def _is_looked_up(self, name: str) -> bool:
        if name not in self._answers:
            # After many names, it is quicker to have searched every script.
            is_few = len(self._answers) < MAX_QUICK_LOOKS
            likely = [each for each in self._sources if name in each] if is_few else []
            found = any(name in self._looked_up(each) for each in likely)
            self._answers[name] = found if is_few else name in self.names
        return self._answers[name]


def _looked_up(source: str, does: re.Pattern[str]) -> set[str]:
    found: set[str] = set()
    if does.search(source):
        for selectors in _LOOKUP.findall(source):
            subjects = (each.split()[-1] for each in selectors.split(",") if each.strip())
            found.update(re.findall(r"[\w-]+", " ".join(subjects)))
        if len(source) <= MAX_INLINE:
            found.update(_BY_GLOBAL.findall(source))
    return found
