import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from browserfetch.document.excerpt.take import take
from browserfetch.document.model import Document
from browserfetch.errors import InvalidOption
from browserfetch.options import FetchOptions
from browserfetch.readers.markdown import layout_of

PARSER = MarkdownIt("commonmark").enable("table")
CODE = [f"line_{number} = call({number})" for number in range(40)]
ROWS = [f"| key{number} | value {number} |" for number in range(40)]
CONTAINERS = {
    "top": ("", ""),
    "list": ("- item\n\n  ", "  "),
    "first in item": ("10. ", "    "),
    "nested list": ("1. one\n   - two\n\n     ", "     "),
    "quote": ("> ", "> "),
    "quote in list": ("- a\n  - b\n\n    > ", "    > "),
    "list in quote": ("> - a\n>   - ", ">     "),
}


def pieces(text, size, markdown=True, start=0):
    """Each piece with the part of the text that its offsets claim."""
    document = Document(text, layout=layout_of(text) if markdown else None)
    while start is not None:
        options = FetchOptions(max_length=size, start_index=start)
        piece = take(document, options)
        assert piece.total_length == len(text)
        assert piece.next_index is None or start < piece.next_index < len(text)
        yield piece.content, text[start : piece.next_index]
        start = piece.next_index


def inside(container, lines):
    first, margin = CONTAINERS[container]
    return first + f"\n{margin}".join(lines) + "\n\nAfter.\n"


fragments = st.sampled_from(
    [
        *"\n\n\n |>é字\t",
        "\r\n",
        "\n\n",
        "```\n",
        "```py\n",
        "~~~~\n",
        "- ",
        "    ",
        "# ",
        "word ",
        "| a | b |\n|---|---|\n",
        "| 1 | 2 |\n",
        "e\u0301",
        "👩‍👩‍👧",
        "🇫🇷",
        "A sentence. ",
    ]
)
documents = st.lists(fragments | st.text(max_size=12), max_size=60).map("".join)


@settings(derandomize=True, max_examples=500, deadline=None, database=None)
@given(documents, st.integers(1, 120), st.booleans())
def test_paging_gives_back_the_whole_document(text, size, markdown):
    own_parts = []
    for content, own in pieces(text, size, markdown):
        assert own in content
        assert content == own or (markdown and any(m in text for m in ("```", "~~~", "|")))
        assert len(content) <= size or (content == own and size < 16)
        own_parts.append(own)
    assert "".join(own_parts) == text


@settings(derandomize=True, max_examples=200, deadline=None, database=None)
@given(documents.filter(bool), st.integers(20, 120), st.data())
def test_any_start_index_works(text, size, data):
    start = data.draw(st.integers(0, len(text) - 1))
    content, own = next(pieces(text, size, start=start))
    assert own and own in content and len(content) <= size


def test_without_options_the_content_is_unchanged():
    text = "\n\n  # A\r\n```\nnever closed"
    assert take(Document(text), FetchOptions()).content == text


def test_blocks_that_fit_stay_whole_and_a_heading_stays_with_its_text():
    blocks = [f"## Part {n}\n\n{'word ' * (5 + n)}\n\n" for n in range(12)]
    for content, _ in pieces("".join(blocks), 150):
        assert content == "".join(block for block in blocks if block in content)


@pytest.mark.parametrize("container", CONTAINERS)
@pytest.mark.parametrize("fence", ["```", "~~~~"])
@pytest.mark.parametrize("size", [90, 131, 400])
def test_split_code_is_valid_in_each_piece(container, fence, size):
    lines = []
    for content, _ in pieces(inside(container, [f"{fence}python", *CODE, fence]), size):
        assert len(content) <= size
        tokens = PARSER.parse(content + "\n\nOutside")
        assert tokens[-2].content == "Outside"
        for token in (each for each in tokens if each.type == "fence"):
            assert token.info == "python" and token.content
            lines += token.content.splitlines()
    assert lines == CODE


@pytest.mark.parametrize("container", CONTAINERS)
@pytest.mark.parametrize("size", [110, 400])
def test_a_split_table_has_its_header_in_each_piece(container, size):
    html = ""
    for content, _ in pieces(inside(container, ["| Key | Value |", "| --- | :-: |", *ROWS]), size):
        assert len(content) <= size
        html += PARSER.render(content)
    assert [html.count(f"<td>key{number}</td>") for number in range(40)] == [1] * 40
    assert html.count("<th>Key</th>") == html.count("<table>") > 1


def test_a_row_longer_than_a_piece_goes_on_in_its_own_column():
    text = f"| A | B |\n|---|---|\n| a | {'long ' * 40}|\n"
    _, (second, _), *_ = pieces(text, 100)
    assert "<td></td>\n<td>long" in PARSER.render(second)


def test_a_line_of_code_longer_than_a_piece_is_fenced_in_each():
    found = [PARSER.parse(content) for content, _ in pieces(f"```js\n{'x' * 300}\n```\n", 64)]
    assert "".join(fence.content.strip() for (fence,) in found) == "x" * 300


def test_a_shorter_fence_inside_code_does_not_close_it():
    text = "````md\n" + "```\ntext\n```\n" * 20 + "````\n"
    assert all(content.startswith("````md\n") for content, _ in pieces(text, 60))


@pytest.mark.parametrize(
    "character", ["e\u0301\u0323", "👩‍👩‍👧", "👍🏽", "🇫🇷", "1️⃣", "\u1112\u1161\u11ab", "क्षि", "\r\n"]
)
@pytest.mark.parametrize("size", [1, 4, 7, 11])
def test_no_cut_falls_inside_a_character(character, size):
    for content, _ in pieces(character * 12, size):
        assert content.replace(character, "") == ""


def test_past_the_end_is_refused_with_the_length():
    with pytest.raises(InvalidOption, match=r"start_index 5 is past the end.* ends at 5"):
        take(Document("12345"), FetchOptions(start_index=5))
    assert take(Document(""), FetchOptions(max_length=10)).content == ""
