"""Sorts the blocks of a page into the description's, the viewer's furniture and the page's own."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from browserfetch.readers.markdown.layout import layout_of
from browserfetch.readers.openapi.operations import METHODS
from browserfetch.readers.openapi.values import Node, line, mapping, mappings

# The vocabulary of API consoles in general, so that one we have not met is covered too.
FURNITURE = frozenset(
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
_SENTENCE_END = re.compile(r"[^\W\d][)\"”*`]*+(?:[.!?](?:\s|$)|:$)|[。！？]", re.M)
_PAUSE = re.compile(r"[\n,:;|()`]")
_SENTENCE_WORDS = 6
_CLAUSE_WORDS = 5


def words_of(text: str) -> list[str]:
    return _WORD.findall(_ADDRESS.sub(" ", text).casefold())


@dataclass(frozen=True)
class Block:
    text: str
    words: list[str]
    foreign: int
    """Words that neither the description nor a viewer explains."""
    is_code: bool
    is_own: bool
    """Sentences that the description does not hold."""
    is_quoted: bool
    """Plainly taken from the description."""


class Evidence:
    def __init__(self, spec: Node, page_text: str) -> None:
        self._words: set[str] = set()
        self._pairs: set[tuple[str, str]] = set()
        for text in set(_strings(spec)):
            words = words_of(text)
            self._words.update(words)
            self._pairs.update(pairwise(words))
        self._title = words_of(line(mapping(spec.get("info")).get("title")))
        self._tags = [words_of(line(tag.get("name"))) for tag in mappings(spec.get("tags"))]
        self._operations = [
            (words_of(path), words_of(line(mapping(operation).get("summary"))))
            for key in ("paths", "webhooks")
            for path, item in mapping(spec.get(key)).items()
            for method, operation in mapping(item).items()
            if method in METHODS
        ]
        self.blocks = [self._judge(text, is_code) for text, is_code in _blocks(page_text)]
        shown = (b.words for b in self.blocks if not b.is_own and not b.is_code)
        self._shown = f" {' '.join(word for words in shown for word in words)} "

    def _judge(self, text: str, is_code: bool) -> Block:
        words = words_of(text)
        foreign = sum(word not in self._words and word not in FURNITURE for word in words)
        pairs = list(pairwise(words))
        held = sum(pair in self._pairs for pair in pairs)
        bare = _ADDRESS.sub("", text.replace("<br>", "\n"))
        is_own = (
            not is_code
            and not text.startswith("|")
            and foreign > 0
            and self._is_new(words, _SENTENCE_WORDS)
            and any(self._is_new(words_of(each), _CLAUSE_WORDS) for each in _PAUSE.split(bare))
            and _is_prose(bare, foreign)
        )
        is_quoted = (
            not is_code and not foreign and (held > len(pairs) * 0.8 or words == self._title)
        )
        return Block(text, words, foreign, is_code, is_own, is_quoted and bool(words))

    def _is_new(self, words: list[str], least: int) -> bool:
        """Single words prove little, since a long description uses most of a language."""
        usual = sum(pair in self._pairs or FURNITURE.issuperset(pair) for pair in pairwise(words))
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


def _blocks(markdown: str) -> Iterator[tuple[str, bool]]:
    done = 0
    code = [(p.start, p.end) for p in layout_of(markdown, markdown=True).parts if p.kind == "code"]
    for start, end in [*code, (len(markdown), len(markdown))]:
        for text in re.split(r"\n[ \t]*\n", markdown[done:start]):
            if text.strip():
                yield text.strip("\n"), False
        if start < end:
            yield markdown[start:end], True
        done = end
