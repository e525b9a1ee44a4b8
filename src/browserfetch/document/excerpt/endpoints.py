"""Lists an API's endpoints. Ranking cannot: "all endpoints" shares no word with `GET /pets`."""

import re
from bisect import bisect_right
from dataclasses import dataclass
from itertools import accumulate

from browserfetch.document.cuts import Span, cut_out, span_around
from browserfetch.document.excerpt.query import STOP_WORDS, word_set
from browserfetch.document.excerpt.quoting import Quoter
from browserfetch.document.excerpt.terms import words
from browserfetch.document.layout import Layout, chained, paragraph

LONGEST_SERVERS = 1_500
LONGEST_SUMMARY = 120

_METHOD = "GET|POST|PUT|PATCH|DELETE|HEAD|OPTIONS|TRACE|QUERY"
_ENDPOINT = re.compile(
    rf"^[ \t>#*+`|\[-]*+(?:{_METHOD})[ \t*`|]++(?:/|https?://)[^\n]{{0,300}}", re.M
)
_IN_HEADING = re.compile(rf"\b(?:{_METHOD})\W{{1,3}}?(?:/|https?://)")
_SERVERS = re.compile(r"^[#* ]*+(?:servers?|base ur[li]s?)[* ]*+(?::|$)", re.I | re.M)
_EVERY_ENDPOINT = re.compile(
    r"\b(?:(?:all|list|enumerate|extract)\W+(?:\w+\W+){0,3}(?:endpoints|routes|operations)"
    r"|(?:all|every|each)\s+(?:api\s+)?(?:endpoint|route|operation))\b",
    re.I,
)

_NAMES = word_set("endpoints routes operations paths apis")
_WEAK_NAMES = word_set("endpoint route operation urls calls methods requests")
_EVERY = word_set("all every each list enumerate extract")
_FILLER = word_set(
    """api available base complete define defined describe described doc docs document
    documentation documented exist expose exposed exposes find full get give here how http
    including listed many mentioned method offer offered offers page provide provided provides rest
    return server servers service show site spec support supported supports url verbs"""
)


@dataclass(frozen=True)
class Listing:
    layout: Layout
    next_index: int | None
    is_whole_answer: bool


def _asked(prompt: str, title: str) -> set[str] | None:
    """What else a prompt for the endpoints asks; None if it is not one."""
    typed = {word.casefold() for word in words(prompt)}
    usual = STOP_WORDS | _NAMES | _WEAK_NAMES | _EVERY | _FILLER
    if rest := typed - usual - set(words(title.casefold())):
        return rest if _EVERY_ENDPOINT.search(prompt) else None
    return rest if typed & _NAMES or (typed & _WEAK_NAMES and typed & _EVERY) else None


def _endpoints(quoter: Quoter) -> list[tuple[int, str, str]]:
    """Each with its offset and summary: from headings, or else from lines that start with one."""
    text = quoter.layout.text
    found = []
    for heading in quoter.outline:
        if _IN_HEADING.search(heading.title):
            summary = _summary(quoter.layout, heading.start)
            found.append((heading.start, quoter.escaped(heading.title), summary and f": {summary}"))
    lines: dict[str, int] = {}
    for line in () if found else _ENDPOINT.finditer(text):
        lines.setdefault(re.sub(r"^[ \t>#+-]*(?:\* )?", "", line[0]).strip(), line.start())
    return found or [(start, line, "") for line, start in lines.items()]


def _summary(layout: Layout, heading: int) -> str:
    """The block after a heading, if it is a short line of words."""
    index = bisect_right(layout.parts, heading, key=lambda part: part.start)
    for part in layout.parts[index : index + 1]:
        text = layout.text[part.start : part.end].rstrip()
        is_line = part.kind == "paragraph" and not part.indent and "\n" not in text
        if is_line and text[:1].isalnum() and len(text) <= LONGEST_SUMMARY:
            return text
    return ""


def _servers(quoter: Quoter, first: int, size: int) -> list[Layout]:
    """The section or line that names the base URLs."""
    layout = quoter.layout
    if (label := _SERVERS.search(layout.text, 0, first)) is None:
        return []
    edges = quoter.starts if label.start() in quoter.starts else layout.blocks
    index = bisect_right(edges, label.end() + 2)
    stop = min([first, *edges[index : index + 1]])
    return [cut_out(layout, label.start(), stop, size)[0].stripped(), Layout("\n\n")]


def list_endpoints(
    quoter: Quoter, prompt: str, title: str, scope: list[Span], size: int | None
) -> Listing | None:
    if (rest := _asked(prompt, title)) is None:
        return None
    every = _endpoints(quoter)
    if not (found := [each for each in every if span_around(scope, each[0])]):
        return None
    room = min(LONGEST_SERVERS, size // 3 if size else LONGEST_SERVERS)
    servers = _servers(quoter, every[0][0], room) if room > 50 else []
    lead = chained([*servers, paragraph(f"[{len(every)} endpoints on the page]\n\n")])
    plain = [paragraph(f"- {name}\n") for _, name, _ in found]
    summarised = [paragraph(f"- {name}{summary}\n") for _, name, summary in found]
    for lines in (summarised, plain):
        if len((listing := chained([lead, *lines])).text) <= (size or len(listing.text)):
            return Listing(listing, None, not rest)
    if rest or size is None:
        return None
    lead = lead if len(lead.text + plain[0].text) <= size else Layout("")
    lengths = list(accumulate(len(line.text) for line in plain))
    count = max(1, bisect_right(lengths, size - len(lead.text)))
    following = found[count][0] if count < len(found) else None
    return Listing(chained([lead, *plain[:count]]).slice(0, size), following, True)
