"""Changes where the links of Markdown lead, and nothing else."""

import re
from collections.abc import Callable, Iterator
from urllib.parse import quote

from markdown_it.common.utils import unescapeAll

from browserfetch.readers.markdown.outline import prose_spans

_TARGET = r"<[^<>\n]*+>|(?:\\[()]|[^\s()]|\([^\s()]*+\))++"
_SYNTAX = re.compile(
    r"\\.|(?<!`)(?P<ticks>`++)(?:[^\n]|\n(?!\s*\n))*?(?<!`)(?P=ticks)(?!`)|`++"
    r"|<(?P<tag>pre|code)\b[^<>]*+>(?s:(?!</?(?P=tag)\b).)*+</(?P=tag)>"
    rf"|^ {{0,3}}\[[^\[\]^\n]++\]:[ \t]*+(?P<defined>{_TARGET})(?=[ \t]*(?:[\"'(].*)?\r?$)"
    rf"|(?P<open>!?\[)|\]\((?P<target>{_TARGET})(?=\)|\s+[\"'(])|(?P<close>\])",
    re.M,
)
_LIST_ITEM = re.compile(r"\s*(?:[-*+:]|\d+[.)]|\[\^[^\]]+\]:)\s")

Relink = Callable[[str, bool], str]
"""Given a destination and whether it is an image's, returns the new one."""


def rewrite_links(markdown: str, relink: Relink) -> str:
    pieces, copied = [], 0
    for start, end, is_image in _destinations(markdown):
        old = unescapeAll(markdown[start:end].removeprefix("<").removesuffix(">"))
        if (new := relink(old, is_image)) != old:
            pieces += [markdown[copied:start], as_destination(new)]
            copied = end
    return "".join([*pieces, markdown[copied:]])


def as_destination(url: str) -> str:
    return re.sub(r"[\s()<>\\|`]", lambda found: quote(found[0]), url)


def _destinations(markdown: str) -> Iterator[tuple[int, int, bool]]:
    for start, end in _outside_code(markdown):
        opened: list[str] = []
        for match in _SYNTAX.finditer(markdown, start, end):
            if match["open"]:
                opened.append(match["open"])
            elif match["defined"]:
                yield *match.span("defined"), False
            elif opened and (match["target"] or match["close"]):
                is_image = opened.pop() == "!["
                if match["target"]:
                    yield *match.span("target"), is_image


def _outside_code(markdown: str) -> Iterator[tuple[int, int]]:
    """Also leaves out indented code, which a site's own Markdown may have."""
    for start, end in prose_spans(markdown):
        # A span starts at the end of a fence, and an indented fence stands in a list.
        fence = markdown[markdown.rfind("\n", 0, start) + 1 : start]
        position, in_list, may_start = start, fence.startswith((" ", "\t")), True
        for line in markdown[start:end].splitlines(keepends=True):
            indented = line.startswith(("    ", "\t"))
            if not line.strip():
                may_start = True
            elif indented and may_start and not in_list:
                yield start, position
                start = position + len(line)
            else:
                continues = in_list and (line[0] in " \t" or not may_start)
                in_list, may_start = continues or bool(_LIST_ITEM.match(line)), False
            position += len(line)
        yield start, end
