"""Is this page a viewer of an API description, and what does it say besides?

Each block of the page is the description's, the viewer's own wording, or the page's.
"""

import re
from collections.abc import Iterator
from itertools import groupby, pairwise
from typing import NamedTuple

from browserfetch.document.joining import extract
from browserfetch.document.layout import Layout, Part
from browserfetch.document.links import words_of
from browserfetch.document.model import Document
from browserfetch.readers.html import tree
from browserfetch.readers.openapi.literals import candidates
from browserfetch.readers.openapi.load import (
    METHODS,
    Node,
    line,
    load_description,
    mapping,
    mappings,
    might_be_description,
)

MAX_EMBEDDED = 10

_INTRODUCTION_WORDS = 250
_SUBSTANTIAL_WORDS = 8

# The vocabulary of API consoles in general, so that one we have not met is covered too.
_VIEWER_WORDS = frozenset(
    """a accept additional all allowed and any api apis application apply array auth authentication
    authorization authorize available base basic bearer body boolean by callback callbacks clear
    client code collapse console constraints contact containing content cookie copy curl default
    definition delete deprecated description details docs document documentation download
    encoded endpoint endpoints enum example examples execute expand explore false fetching field
    filter flow followed for form format get head header headers hide http https id in integer
    is it items json key libraries license links loading media method model models more name no
    none not null nullable number oas oauth oauth2 object of one only open openapi operation
    operations optional options or out overview parameter parameters password patch path payload
    please post powered properties put query rapidoc read redoc redocly reference request
    required response responses sample samples scalar schema schemas scheme schemes scope scopes
    search security select selected send server servers service set shell show space spec
    specification status stoplight string swagger terms test the to token true try type ui url
    username value values version wait webhook webhooks with word write xml yaml
    """.split()  # noqa: SIM905
)

_WORD = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]|[^\W\d_\u3040-\u30ff\u3400-\u9fff]+")
_ADDRESS = re.compile(r"\]\([^()\s]*+\)|https?://\S+|</?[a-z][^<>]*+>|&\w+;")
_SENTENCE_END = re.compile(r"[^\W\d][)\]\"”*`]*+(?:[.!?](?:\s|$)|:$)|[。！？]", re.M)
_PAUSE = re.compile(r"[\n,:;|()`]")
_SENTENCE_WORDS = 6
_CLAUSE_WORDS = 5


class Block(NamedTuple):
    part: Part
    words: list[str]
    foreign: int
    """Words that neither the description nor a viewer explains."""
    is_code: bool
    is_own: bool
    """Sentences that the description does not hold."""
    is_quoted: bool
    """Plainly taken from the description."""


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


def is_viewer(spec: Node, page: Layout) -> bool:
    """Whether a page is this description as a viewer draws it, in whole or in part."""
    evidence = Evidence(spec, page)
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


def own_text(spec: Node, page: Document) -> Document:
    """What a viewer's page says besides the description, with its headings, lists and code."""
    blocks = Evidence(spec, page.laid_out()).blocks
    runs = (list(run) for quoted, run in groupby(blocks, lambda b: b.is_quoted) if not quoted)
    kept = filter(None, map(_own_part, runs))
    return extract(page, [(run[0].part.start, run[-1].part.end) for run in kept])


def _own_part(run: list[Block]) -> list[Block]:
    own = [at for at, block in enumerate(run) if block.is_own]
    if sum(len(run[at].words) for at in own) < _SUBSTANTIAL_WORDS:
        return []
    start, end = own[0], own[-1] + 1
    while start and run[start - 1].part.kind == "heading":
        start -= 1
    while end < len(run) and _continues_prose(run[end]):
        end += 1
    return run[start:end]


def _continues_prose(block: Block) -> bool:
    is_list_or_table = block.part.indent > 0 or block.part.kind == "table"
    return block.is_code or (is_list_or_table and block.foreign > 0)


def _words(text: str) -> list[str]:
    return _WORD.findall(_ADDRESS.sub(" ", text).casefold())


class Evidence:
    def __init__(self, spec: Node, page: Layout) -> None:
        self._words: set[str] = set()
        self._pairs: set[tuple[str, str]] = set()
        for text in set(_strings(spec)):
            words = _words(text)
            self._words.update(words)
            self._pairs.update(pairwise(words))
        self._title = _words(line(mapping(spec.get("info")).get("title")))
        self._tags = [_words(line(tag.get("name"))) for tag in mappings(spec.get("tags"))]
        self._operations = [
            (_words(path), _words(line(mapping(operation).get("summary"))))
            for key in ("paths", "webhooks")
            for path, item in mapping(spec.get(key)).items()
            for method, operation in mapping(item).items()
            if method in METHODS
        ]
        self.blocks = [self._judge(e, words_of(page, e.start, e.end)) for e in _blocks(page)]
        shown = (b.words for b in self.blocks if not b.is_own and not b.is_code)
        self._shown = f" {' '.join(word for words in shown for word in words)} "

    def _judge(self, part: Part, text: str) -> Block:
        words, is_code = _words(text), part.kind == "code"
        foreign = sum(word not in self._words and word not in _VIEWER_WORDS for word in words)
        pairs = list(pairwise(words))
        held = sum(pair in self._pairs for pair in pairs)
        bare = _ADDRESS.sub("", text.replace("<br>", "\n"))
        is_own = (
            part.kind not in ("code", "table")
            and foreign > 0
            and self._is_new(words, _SENTENCE_WORDS)
            and any(self._is_new(_words(each), _CLAUSE_WORDS) for each in _PAUSE.split(bare))
            and _is_prose(bare, foreign)
        )
        is_quoted = (
            not is_code and not foreign and (held > len(pairs) * 0.8 or words == self._title)
        )
        return Block(part, words, foreign, is_code, is_own, is_quoted and bool(words))

    def _is_new(self, words: list[str], least: int) -> bool:
        """Single words prove little, since a long description uses most of a language."""
        usual = sum(
            pair in self._pairs or _VIEWER_WORDS.issuperset(pair) for pair in pairwise(words)
        )
        return len(words) >= least and usual < (len(words) - 1) / 2

    def _shows(self, words: list[str]) -> bool:
        return bool(words) and f" {' '.join(words)} " in self._shown

    @property
    def names_shown(self) -> int:
        """How many of the title and the tags are on the page."""
        return sum(map(self._shows, [self._title, *self._tags[:100]]))

    @property
    def operations_shown(self) -> float:
        """The share of operations whose path or summary is on the page."""
        sample = self._operations[:200]
        return sum(any(map(self._shows, names)) for names in sample) / max(len(sample), 1)


def _is_prose(text: str, foreign: int) -> bool:
    """A viewer's labels end in no full stop, and most start with a capital."""
    starts = [word[0] for word in _WORD.findall(text)]
    running = foreign >= 4 and sum(map(str.isupper, starts)) < len(starts) / 3
    return running or bool(_SENTENCE_END.search(text))


def _strings(spec: Node) -> Iterator[str]:
    stack: list[object] = [spec]
    while stack:
        node = stack.pop()
        if isinstance(node, str):
            yield node
        elif isinstance(node, dict):
            stack += [*node, *node.values()]
        elif isinstance(node, list):
            stack += node


def _blocks(page: Layout) -> list[Part]:
    """The items of a list count as one block."""
    blocks: list[Part] = []
    for part in page.parts:
        if blocks and part.start == blocks[-1].end + 1 and part.kind == blocks[-1].kind != "code":
            blocks[-1] = blocks[-1]._replace(end=part.end)
        elif part.kind != "definition":
            blocks.append(part)
    return blocks
