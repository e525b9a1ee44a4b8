import pytest

from browserfetch.document.links import without_targets
from browserfetch.readers.text import read_text


def short(text):
    return without_targets(read_text(text, "https://example.com/", markdown=True))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("See [the `a[0]` form](/x_(y)).", "See the `a[0]` form."),
        ('[![Build](b.svg)](/ci "Status") [a](<b c>)', "Build a"),
        ("- [1. Setup](/1)\n\n[# of jobs](/2) [3. no](/3)", "- 1\\. Setup\n\n\\# of jobs 3. no"),
        ("| [a](/a) | b |\n| --- | --- |\n| [c](/c) | d |", "| a | b |\n| --- | --- |\n| c | d |"),
    ],
)
def test_a_link_becomes_its_text(text, expected):
    assert short(text).content == expected


@pytest.mark.parametrize(
    "text", ["`f[0](x)`", "```\nf[0](x)\n```\n", r"f[0\](x)", "<https://a.example>", "[a\n\nb](c)"]
)
def test_what_is_no_link_stays(text):
    assert short(text).content == text


def test_the_outline_follows():
    document = short("[a](/long/way)\n\n## [One](/1)\n\n[b](/b)\n\n## Two\n\nEnd.")
    sections = [document.content[each.start :][: each.length] for each in document.outline]
    assert sections == ["## One\n\nb\n\n", "## Two\n\nEnd."]
    assert len(document.links) == 3
