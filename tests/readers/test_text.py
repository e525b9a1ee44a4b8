from browserfetch.readers.text import read_text

URL = "https://example.com/docs/a.md"
MARKDOWN = """---
title: "Guide"
---
# The `get_all` *call* #

See [the **FAQ**](faq.md "Title"), ![a picture](a.png), `[not](this)` and https://example.org/x.

````md
# Not a heading [nor](this)
```
````

Options
-------

### [Linked](b.md) {#own}

## Options

[ref]: /c
"""


def test_markdown_is_unchanged_and_described():
    document = read_text(MARKDOWN, URL, markdown=True)
    assert (document.content, document.title) == (MARKDOWN, "Guide")
    assert [(link.text, link.url) for link in document.links] == [
        ("the FAQ", "https://example.com/docs/faq.md"),
        ("", "https://example.org/x"),
        ("Linked", "https://example.com/docs/b.md"),
        ("ref", "https://example.com/c"),
    ]


def outline_of(markdown):
    return read_text(markdown, URL, markdown=True).outline


def test_outline():
    outline = outline_of(MARKDOWN)
    assert [(h.level, h.title, h.anchor) for h in outline] == [
        (1, "The get_all call", "the-get_all-call"),
        (2, "Options", "options"),
        (3, "Linked", "own"),
        (2, "Options", "options-1"),
    ]
    section = MARKDOWN[outline[1].start :][: outline[1].length]
    assert section == "Options\n-------\n\n### [Linked](b.md) {#own}\n\n"
    assert len(outline_of(MARKDOWN.replace("\n", "\r\n"))) == 4


def test_other_text_has_no_outline():
    document = read_text("# a comment\n", URL, markdown=False)
    assert (document.content, document.outline) == ("# a comment\n", [])


def test_a_link_leads_where_its_escapes_say():
    document = read_text(r"[a](/f\(1\)) [b](/?x=1&amp;y=2&copy=3)", URL, markdown=True)
    assert [link.url for link in document.links] == [
        "https://example.com/f(1)",
        "https://example.com/?x=1&y=2&copy=3",
    ]
