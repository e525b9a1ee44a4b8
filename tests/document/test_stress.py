"""Whatever a line holds, a CommonMark parser gives back its text and no mark of ours."""

import random
import time
from html.parser import HTMLParser

import pytest
from markdown_it import MarkdownIt

from browserfetch.document.blocks import BREAK, Heading, Paragraph, Span, Table
from browserfetch.document.grid import tables_in
from browserfetch.document.writer import write

PARSER = MarkdownIt("commonmark").enable(["table", "strikethrough"])
TEXTS = [
    *"aab1日é     .,:;()\"'!?/-+$£©「」—*_~`\\<>&[]^|#",
    *("amp;", "&", "~~", "**", " * ", "\\ ", "\u3000", "@b.c>"),
]
KINDS = ["strong", "em", "strong", "em", "del", "code", "link"]
TAGS = {"strong": "strong", "em": "em", "s": "del", "del": "del", "code": "code", "a": "link"}


def random_line(rng, depth=3, in_link=False):
    line = []
    for _ in range(rng.randint(1, 4)):
        kind = rng.choice(KINDS)
        if rng.random() < 0.04:
            line.append(BREAK)
        elif not depth or rng.random() < 0.5 or (in_link and kind == "link"):
            line.append(rng.choice(TEXTS))
        elif kind == "code":
            line.append(Span(kind, rng.choices(TEXTS, k=2)))
        else:
            line.append(Span(kind, random_line(rng, depth - 1, in_link or kind == "link"), "/u"))
    return line


def characters(line, kinds=frozenset()):
    """Each one that is no white space, with the kinds of the spans around it."""
    for part in line:
        if isinstance(part, str):
            yield from ((each, kinds) for each in part if not each.isspace())
        else:
            yield from characters(part.parts, kinds | {part.kind})


class Rendered(HTMLParser):
    def __init__(self, markdown):
        super().__init__()
        self.open, self.characters = [], []
        self.feed(PARSER.render(markdown))

    def handle_starttag(self, tag, attrs):
        self.open += [TAGS[tag]] if tag in TAGS else []

    def handle_endtag(self, tag):
        if tag in TAGS:
            assert self.open.pop() == TAGS[tag]

    def handle_data(self, data):
        self.characters += characters([data], frozenset(self.open))


@pytest.mark.parametrize(
    "block",
    [Paragraph, lambda line: Heading(2, line), lambda line: Table([[line]])],
    ids=["paragraph", "heading", "cell"],
)
def test_a_parser_gives_back_the_text(block):
    rng = random.Random(1)
    for _ in range(2500):
        line = ["x ", *random_line(rng)][rng.randint(0, 1) :]
        markdown = write([block(line)]).content
        given, shown = [*characters(line)], Rendered(markdown).characters
        assert [each for each, _ in shown] == [each for each, _ in given], markdown
        for (character, wanted), (_, kinds) in zip(given, shown, strict=True):
            # Bold and italics may be left off, and punctuation may move out of a strike.
            spared = {"strong", "em"} if character.isalnum() else {"strong", "em", "del"}
            assert wanted - spared <= kinds <= wanted, markdown


def test_a_cell_is_the_text_that_was_given():
    rng = random.Random(2)
    for _ in range(1000):
        line = ["x", *random_line(rng)]
        (table,) = tables_in(write([Table([[line]])]).layout)
        given = "".join(each for each, _ in characters(line) if each not in "~^")
        assert "".join(each for each in table.header[0] if each not in "~^ \n\u3000") == given


def bold(*parts):
    return Span("strong", [*parts])


def italic(*parts):
    return Span("em", [*parts])


@pytest.mark.parametrize(
    ("line", "written"),
    [
        ([italic("n"), bold(";")], "*n*;"),
        ([bold("Note:"), italic("text")], "**Note**:*text*"),
        ([bold("a"), italic("b"), bold("c")], "**a***b***c**"),
        ([bold(italic("a")), bold(italic("b"))], "***ab***"),
        ([bold("a ", italic("b"), "."), " c"], "**a *b*.** c"),
        (["a", Span("del", [","]), " b"], "a<del>,</del> b"),
        ([bold(" * ")], "**\\***"),
        ([Span("code", ["a"]), bold(Span("code", ["b"])), "s"], "`ab`s"),
    ],
)
def test_stress_is_kept_where_it_can_be(line, written):
    assert write([Paragraph(line)]).content == written


def test_a_line_of_stress_that_cannot_close_takes_linear_time():
    def spent(count):
        line = [bold(*["a", italic("(", bold("+"), "b"), Span("del", ["+"])] * count)]
        start = time.process_time()
        write([Paragraph(line)])
        return time.process_time() - start

    assert spent(8000) < 40 * min(spent(1000) for _ in range(2))
