"""What the writers note about their output, against what the Markdown reader finds in it."""

from pathlib import Path

import pytest

from browserfetch.document.blocks import (
    BREAK,
    Code,
    Heading,
    Item,
    List,
    Markdown,
    Merged,
    Paragraph,
    Quote,
    Span,
    Table,
)
from browserfetch.document.grid import tables_in
from browserfetch.document.links import figures_in, redacted, with_targets, words_of
from browserfetch.document.writer import write
from browserfetch.readers.html.read import read_html
from browserfetch.readers.markdown import layout_of, with_plain_tables

PAGES = sorted((Path(__file__).parents[1] / "readers" / "pages").glob("*.html"))
PICTURE = Span("link", [Span("image", ["A [b]"], "/a.png")], "/big.png")
BLOCKS = [
    Heading(1, ["Fees"], "fees"),
    Quote([List([Item([Paragraph(["Run:"]), Code("a\n\nb", "sh")], 9), Item([], 10)])]),
    Paragraph(["Was ", Span("del", ["9 "]), "now!", PICTURE], ids=["offer"]),
    Table([[Merged(["Plan"], columns=2)], ["a|b", [Span("figure", ["Use"], selector="#x")]]]),
]


def test_markdown_and_its_layout():
    document = write(BLOCKS)
    assert [document.content[part.start : part.end] for part in document.layout.parts] == [
        "# Fees",
        "> 9. Run:",
        ">    ```sh\n>    a\n>\n>    b\n>    ```",
        "Was ~~9~~ now\\![![A \\[b\\]](/a.png)](/big.png)",
        "| Plan |  |\n| --- | --- |\n| a\\|b | [Figure: Use; selector `#x`] |",
    ]
    assert document.content[document.anchors["offer"] :].startswith("Was")
    image, drawing = figures_in(document.layout)
    assert (image.label, image.url, drawing.selector) == ("A [b]", "/a.png", "#x")
    assert document.content[: image.end].endswith("(/big.png)")


def test_text_has_no_syntax_but_markers_and_what_is_struck_out():
    assert write(BLOCKS, "text").content == (
        "Fees\n\n9. Run:\n\n   a\n\n   b\n\nWas ~~9~~ now!A [b]\n\n"
        "Plan\t\na|b\t[Figure: Use; selector #x]"
    )


def test_the_layout_follows_new_targets():
    document = with_targets(write(BLOCKS), lambda url, _: f"https://example.com{url}")
    again = layout_of(document.content)
    assert (document.layout.links, document.layout.frames) == (again.links, again.frames)
    assert "example.com" not in words_of(document.layout) and "Figure" not in words_of(again)


def test_stress_closes_in_each_paragraph():
    line = [Span("em", ["One. ", BREAK, " ", BREAK, "Two."])]
    assert write([Paragraph(line)]).content == "*One.*\n\n*Two.*"


def test_a_figure_in_a_cell_keeps_its_label():
    document = write([Table([["Plan"], [[Span("figure", ["a\\|b"], selector="#x")]]])])
    assert [each.label for each in figures_in(document.layout)] == ["a\\|b"]


def test_no_text_can_forge_a_link():
    signs = "".join(map(chr, range(9)))
    kinds = ["code", "listing", "math", "note", "image", "figure", "link"]
    line = [signs, *(Span(kind, [f"{signs}x"], f"/{signs}", signs) for kind in kinds)]
    document = write([Paragraph(line), Code(f"{signs}x", signs), Heading(1, line, signs)])
    assert not set(signs) & set(document.content)
    assert [link.kind for link in document.layout.links] == ["image", "figure", "link"] * 2


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.stem)
def test_the_reader_finds_what_the_writer_noted(path):
    document = read_html(path.read_text(encoding="utf-8"), "https://example.com/")
    noted, found = document.layout, layout_of(document.content)
    assert (noted.blocks, noted.frames) == (found.blocks, found.frames)
    assert noted.links == [link for link in found.links if link.kind != "address"]
    assert tables_in(noted) == tables_in(with_plain_tables(found))


def test_the_writer_notes_the_words_of_each_cell():
    marked = ["340", Span("link", ["2"], "/n"), " ", Span("strong", ["a|b"]), Span("note", ["1"])]
    listing = [Span("listing", ["if x:"]), BREAK, Span("listing", ["  y"])]
    pictured = ["a", BREAK, Span("image", [""], "/i.png"), BREAK, Span("math", [r"\pi"])]
    layout = write([Table([["A", "*B*", "C"], [marked, listing, pictured]])]).layout
    rows = [["A", "*B*", "C"], ["340^2 a|b[^1]", "if x:\n  y", "a\n$\\pi$"]]
    assert [[each.header, *each.rows] for each in tables_in(layout)] == [rows]
    assert tables_in(layout) == tables_in(with_plain_tables(layout_of(layout.text)))


PRICES = Table(
    [
        ["Item", "Note", "Price"],
        [
            "Saw",
            [Span("strong", ["Cuts a|b"]), BREAK, Span("link", ["brass"], "/brass"), " too"],
            "9",
        ],
        ["Glue", "Dries", "2"],
        ["Awl", "Bores", "4"],
    ]
)


@pytest.mark.parametrize(
    ("first", "last", "rows"),
    [
        ("| Item", "<br>", [["Saw", "Cuts a|b", ""]]),
        ("<br>", "| Awl", [["", "brass too", "9"], ["Glue", "Dries", "2"]]),
        (" too", "ies", [["", "too", "9"], ["Glue", "Dr", ""]]),
        ("ts a", "ass]", [["", "ts a|b\nbr", ""]]),
        ("ass)", "| Glue", [["", "too", "9"]]),
        ("| Glue", "| Awl", [["Glue", "Dries", "2"]]),
    ],
)
def test_a_piece_of_a_table_has_the_cells_that_were_written(first, last, rows):
    layout = write([PRICES]).layout
    piece = layout.laid_out_piece(layout.text.index(first), layout.text.index(last))
    (table,) = tables_in(piece)
    assert (table.header, table.rows) == (["Item", "Note", "Price"], rows)


@pytest.mark.parametrize(
    ("first", "last", "rows"),
    [
        ("[brass]", " too", [["Saw", "Cuts a|b\n… too", "9"], ["Glue", "Dries", "2"]]),
        ("Glue", " | 2", [["Saw", "Cuts a|b\nbrass too", "9"], ["…", "", "2"]]),
        ("<br>", " | 4", [["Saw", "Cuts a|b…", ""], ["", "", "4"]]),
    ],
)
def test_a_redaction_leaves_each_cell_in_its_column(first, last, rows):
    layout = write([PRICES]).layout
    edit = layout.text.index(first), layout.text.index(last), "…"
    (table,) = tables_in(redacted(layout, [edit]))
    assert table.rows[:2] == rows


@pytest.mark.parametrize(("first", "last"), [("<br>", "ies"), ("| Saw", "\n| Awl")])
def test_a_piece_of_a_redacted_table_has_the_rows_that_it_shows(first, last):
    layout = write([Table([*PRICES.rows, ["Pin", "Holds", "1"]])]).layout
    layout = redacted(layout, [(layout.text.index(first), layout.text.index(last), "…")])
    piece = layout.laid_out_piece(layout.text.index("| Awl"), layout.text.index("| Pin"))
    assert tables_in(piece)[0].rows == [["Awl", "Bores", "4"]]


def test_a_caption_keeps_its_words_when_it_is_cut_or_redacted():
    caption = Paragraph([Span("strong", ["Table 1: Fees for *new* members"])])
    layout = write([caption, PRICES]).layout
    at = layout.text.index("members")
    assert (
        tables_in(redacted(layout, [(at, at + 9, "…")]))[0].caption == "Table 1: Fees for *new* …"
    )
    layout = write([PRICES, caption]).layout
    piece = layout.laid_out_piece(0, layout.text.index(" members"))
    assert tables_in(piece)[0].caption == "Table 1: Fees for *new*"


def test_an_authors_markdown_keeps_its_layout_in_a_list():
    own = layout_of("See [a](/a).\n\n[B](/b) | C\n-|-\n1 | 2\n\n- ![d](/d.png)")
    noted = write([List([Item([Markdown(own, [Span("code", ["x"]), ": "])])])]).layout
    found = layout_of(noted.text)
    assert noted.text.startswith("- `x`: See [a](/a).\n\n  [B](/b) | C\n  -|-")
    assert (noted.parts, noted.links) == (found.parts, found.links)
