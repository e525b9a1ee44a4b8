"""Is this page a viewer of an API description, and which description?"""

from collections.abc import Iterator
from itertools import groupby

from browserfetch.readers.html import tree
from browserfetch.readers.openapi.evidence import Block, Evidence
from browserfetch.readers.openapi.literals import candidates
from browserfetch.readers.openapi.load import load_description, might_be_description
from browserfetch.readers.openapi.values import Node

MAX_EMBEDDED = 10

_INTRODUCTION_WORDS = 250
_SUBSTANTIAL_WORDS = 8


def embedded_descriptions(html: str) -> list[Node]:
    """Descriptions in a page's scripts and attributes. Those that it shows as code are text."""
    if "openapi" not in html and "swagger" not in html:
        return []
    found: list[Node] = []
    for source in filter(might_be_description, _sources(html)):
        for spec in _descriptions_in(source):
            if spec not in found:
                found.append(spec)
            if len(found) == MAX_EMBEDDED:
                return found
    return found


def _sources(html: str) -> Iterator[str]:
    for node in tree.parse(html).traverse():
        if node.tag == "script":
            yield node.text()
        # A copy button holds the code beside it.
        if node.is_element_node and node.tag != "button":
            yield from filter(None, node.attributes.values())


def _descriptions_in(source: str, depth: int = 0) -> Iterator[Node]:
    if spec := load_description(source):
        yield spec
    elif depth < 3:  # A string may hold JSON that holds a string.
        for text in candidates(source):
            yield from _descriptions_in(text, depth + 1)


def is_viewer(spec: Node, page_text: str) -> bool:
    """Whether a page's Markdown is this description as a viewer draws it, in whole or in part."""
    evidence = Evidence(spec, page_text)
    own = sum(len(block.words) for block in evidence.blocks if block.is_own)
    rest = [block for block in evidence.blocks if not block.is_own and not block.is_code]
    foreign = sum(block.foreign for block in rest)
    explained = sum(len(block.words) for block in rest) - foreign
    operations = evidence.operations_shown
    if not operations and not evidence.names_shown:
        # Nothing is drawn yet, unless the page has words or code of its own.
        return not own and foreign <= 1 and not any(block.is_code for block in evidence.blocks)
    if operations >= 0.8 and foreign <= explained:
        return own <= max(explained, min(_INTRODUCTION_WORDS, 3 * explained))
    return own + 2 * foreign <= explained


def own_text(spec: Node, page_text: str) -> str:
    """What a viewer's page says besides the description, with its headings, lists and code."""
    blocks = Evidence(spec, page_text).blocks
    runs = (list(run) for quoted, run in groupby(blocks, lambda b: b.is_quoted) if not quoted)
    return "\n\n".join(block.text for run in runs for block in _own_part(run))


def _own_part(run: list[Block]) -> list[Block]:
    own = [at for at, block in enumerate(run) if block.is_own]
    if sum(len(run[at].words) for at in own) < _SUBSTANTIAL_WORDS:
        return []
    start, end = own[0], own[-1] + 1
    while start and run[start - 1].text.startswith("#"):
        start -= 1
    while end < len(run) and _continues_prose(run[end]):
        end += 1
    return run[start:end]


def _continues_prose(block: Block) -> bool:
    return block.is_code or (block.text.startswith(("- ", "1. ", "|", ">")) and block.foreign > 0)
