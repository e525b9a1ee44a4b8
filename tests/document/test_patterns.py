import re

import pytest

from browserfetch.document.excerpt import quoting
from browserfetch.document.excerpt.take import take
from browserfetch.errors import InvalidOption
from browserfetch.options import FetchOptions
from browserfetch.readers.text import read_text

PADDING = "Other wörds 🙂 go here. " * 30
TEXT = "# Log\n\n" + "".join(
    f"## Day {n}\n\n{PADDING}\n\nSaw ticket T-{n:03} today.\n\n{PADDING}\n\n" for n in range(25)
)


def search(pattern, text=TEXT, **options):
    document = read_text(text, "https://example.com/", markdown=True)
    return take(document, FetchOptions(pattern=pattern, **options))


def test_a_match_comes_with_its_count_headings_and_context():
    assert search("T-007").content == (
        "[1 match]\n\n# Log\n\n## Day 7\n\n[…]\n\nSaw ticket T-007 today.\n\n[…]"
    )
    assert search("zebra").content == "[0 matches]"
    assert search(r"^Saw", section="Day 3").content.startswith("[1 match]")


def test_context_inside_a_long_paragraph_is_whole_words():
    content = search("needle", f"{PADDING}needle {PADDING}").content
    assert set(content.split()[2:]) == {*PADDING.split(), "needle", "[…]"}
    assert len(content) < 3 * quoting.CONTEXT


@pytest.mark.parametrize("size", [12, 60, 300, 5000])
def test_paging_shows_each_match_once(size):
    seen, start = [], 0
    while start is not None:
        piece = search(r"T-\d+", max_length=size, start_index=start)
        assert len(piece.content) <= size
        assert size < 60 or piece.content.startswith("[25 matches")
        seen += re.findall(r"T-\d+", piece.content)
        start = piece.next_index
    assert seen == [f"T-{n:03}" for n in range(25)]


def test_a_match_that_is_cut_is_reported():
    piece = search("(?s)Day 1.*", max_length=200)
    assert len(piece.content) <= 200
    assert [warning.code for warning in piece.warnings] == ["TRUNCATED"]


@pytest.mark.parametrize("pattern", ["(", "a(?=b)", r"(a)\1", "*a", r"\pL{900}", "a{9999}"])
def test_a_bad_pattern_is_refused_quietly(pattern, capfd):
    with pytest.raises(InvalidOption, match="pattern is"):
        search(pattern)
    assert capfd.readouterr().err == ""


def test_a_pattern_that_would_backtrack_for_ever_finishes():
    assert search("(a+)+$", "a" * 50_000 + "!").content == "[0 matches]"


def test_empty_matches_do_not_count():
    assert search("x*", "a xx b").content.startswith("[1 match]")


def test_too_many_matches_are_refused(monkeypatch):
    monkeypatch.setattr(quoting, "MOST_MATCHES", 1000)
    with pytest.raises(InvalidOption, match="Make it narrower"):
        search(".", "a" * (quoting.MOST_MATCHES + 1))


def test_prompt_and_pattern_together_are_refused():
    with pytest.raises(InvalidOption, match="only one"):
        search("T", prompt="tickets")


def test_a_quoted_heading_stays_text():
    page = "# The `<Teleport>` tag\n\n" + "Filler.\n\n" * 100 + "A needle.\n"
    excerpt = take(read_text(page, "", markdown=True), FetchOptions(pattern="needle"))
    assert "# The \\<Teleport> tag\n" in excerpt.content
