import random
import re
from collections import Counter

import pytest
from pdfs import at, column, pdf, rule

from browserfetch.document.excerpt.take import anchor_span, find_sections
from browserfetch.readers.pdf import read as reader
from browserfetch.readers.pdf.read import read_pdf

ROWS = [
    ("Tide", "Time", "Height"),
    ("Low water", "04:12", "0.8 m"),
    ("High | spring", "10:31", "5.1 m"),
]
TABLE = (
    "| Tide | Time | Height |\n| --- | --- | --- |\n"
    "| Low water | 04:12 | 0.8 m |\n| High \\| spring | 10:31 | 5.1 m |"
)
WEST = [
    "The ferry leaves the north quay at six and",
    "crosses to the island in under an hour if",
    "the wind is kind, though in winter it may",
    "take nearly twice as long as that.",
]
EAST = [
    "Bicycles travel free on the lower deck and",
    "must be lashed to the rail by their owners",
    "before the ramp is raised, since the crew",
    "have other work to do by then.",
]


def body(*pages, **more):
    return read_pdf(pdf(*pages, **more)).content.partition("\n\n")[2]


def cells(rows, y=200, header="F"):
    return "".join(
        at(75 + 100 * x, y + 20 * n, cell, "F" if n else header)
        for n, row in enumerate(rows)
        for x, cell in enumerate(row)
        if cell
    )


ACROSS = "".join(rule(70, y, 370, y) for y in (186, 206, 226, 246))
DOWN = "".join(rule(x, 186, x, 246) for x in (70, 170, 270, 370))


@pytest.mark.parametrize("rules", ["", ACROSS, ACROSS + DOWN], ids=["bare", "rows", "grid"])
def test_a_table_is_a_table_ruled_or_not(rules):
    page = at(72, 170, "Tides today.") + rules + cells(ROWS) + at(72, 290, "Times are local.")
    assert body(page) == f"Tides today.\n\n{TABLE}\n\nTimes are local."
    assert "Low water\t04:12\t0.8 m" in read_pdf(pdf(page), format="text").content


def test_a_merged_cell_is_repeated_in_its_rows():
    across = "".join(rule(170 if y == 226 else 70, y, 370, y) for y in (186, 206, 226, 246))
    rows = [*ROWS[:2], ("", "16:40", "0.9 m")]
    assert body(across + DOWN + cells(rows)).endswith("| Low water | 16:40 | 0.9 m |")


def test_a_diagram_is_no_table():
    frame = rule(70, 186, 370, 186) + rule(70, 246, 370, 246) + rule(70, 186, 70, 246)
    box = rule(170, 186, 170, 206) + rule(170, 206, 270, 206) + rule(270, 186, 270, 206)
    labels = at(75, 200, "Quay") + at(175, 200, "Ferry") + at(275, 240, "Island")
    assert "|" not in body(frame + box + labels)


def test_a_cell_may_take_two_lines():
    page = cells(ROWS, header="B") + at(275, 231, "at the bar")
    assert "| Low water | 04:12 | 0.8 m at the bar |" in body(page.replace(" 552 Td", " 541 Td"))


@pytest.mark.parametrize("repeats", [True, False])
def test_a_table_has_its_header_on_every_page(repeats):
    later = [("Neap", "11:00", "3.9 m"), ("Ebb", "13:00", "2.0 m"), ("Slack", "14:00", "1.5 m")]
    second = cells([ROWS[0], *later], 60, "B") if repeats else cells(later, 60)
    content = body(cells(ROWS, 60, "B"), second)
    assert "| Tide | Time | Height |\n| --- | --- | --- |\n| Neap |" in content


@pytest.mark.parametrize("order", ["in turn", "right first", "by line"])
def test_columns_are_read_in_turn_however_they_are_stored(order):
    west, east = (
        [at(x, 200 + 12 * n, line) for n, line in enumerate(side)]
        for x, side in ((72, WEST), (300, EAST))
    )
    stored = {
        "in turn": west + east,
        "right first": east + west,
        "by line": [line for pair in zip(west, east, strict=True) for line in pair],
    }
    assert body("".join(stored[order])) == f"{' '.join(WEST)}\n\n{' '.join(EAST)}"


def test_code_keeps_its_indentation():
    code = at(72, 200, "if tide:", "M") + at(96, 212, "sail[*crew]", "M") + at(72, 236, "rest", "M")
    assert body(code) == "```\nif tide:\n    sail[*crew]\n\nrest\n```"


def test_a_hyphen_stays_only_if_it_belongs_to_the_word():
    lines = [
        "A half-day ticket lets you leave the har-",
        "bour at any hour, and is sold as a half-",
        "day return.",
    ]
    assert body(column(72, 200, lines)) == (
        "A half-day ticket lets you leave the harbour at any hour, and is sold as a half-day return."
    )


def test_lists_nest_and_a_drawn_dot_is_a_bullet():
    page = (
        at(72, 200, "1. Pack") + "88 581 3 3 re f " + at(98, 212, "rope") + at(72, 224, "2. Sail")
    )
    assert body(page) == "1. Pack\n   - rope\n2. Sail"


def test_a_space_made_by_letter_spacing_is_a_space():
    page = "BT /F 10 Tf 72 600 Td (belo) Tj 2.5 Tc (wt) Tj 0 Tc [250 (ide)] TJ ET"
    assert body(page) == "below tide"


def test_a_turned_page_reads_as_an_upright_one():
    assert body("0 1 -1 0 792 0 cm " + cells(ROWS), page="/Rotate 90", size="792 612") == TABLE


@pytest.mark.parametrize("shown", ["HGF 12 DCBA", "DCBA"])
def test_right_to_left_text_is_in_logical_order(shown):
    letters = "1 beginbfrange <41> <48> <05D0> endbfrange"
    cmap = f"begincmap 1 begincodespacerange <00> <FF> endcodespacerange {letters} endcmap"
    data = pdf(at(72, 200, shown), more=[f"<</Length {len(cmap)}>>\nstream\n{cmap}\nendstream"])
    data = data.replace(b"/Helvetica>>", b"/Helvetica /ToUnicode 3 0 R>>")
    assert read_pdf(data).content.endswith("אבגד 12 וזח" if " " in shown else "\nאבגד")


def test_type_sizes_become_headings():
    page = at(72, 100, "Ferries", size=20) + at(72, 170, "Times", size=14) + column(72, 200, WEST)
    document = read_pdf(pdf(page, at(72, 170, "Cargo", size=14) + column(72, 200, EAST)))
    levels = [(heading.level, heading.title) for heading in document.outline]
    assert levels == [(1, "Ferries"), (2, "Times"), (2, "Cargo")]
    assert document.title == "Ferries"


def guide(*more):
    first = at(72, 170, "1 Times") + column(72, 200, WEST[:2])
    second = column(72, 200, WEST[2:]) + at(72, 270, "1.1 Cargo") + column(72, 300, EAST)
    marks = [
        "<</Title (Times) /Dest [10 0 R /Fit] /First 4 0 R>>",
        "<</Title (Cargo) /Dest [12 0 R /XYZ 0 535 0]>>",
    ]
    pages = first, second, at(72, 200, "End."), *more
    return pdf(*pages, catalog="/Outlines <</First 3 0 R>>", more=marks)


def test_bookmarks_become_headings_and_a_paragraph_crosses_the_page():
    assert read_pdf(guide()).content == (
        f"[Page 1]\n\n# 1 Times\n\n{' '.join(WEST)}\n\n[Page 2]\n\n## 1.1 Cargo\n\n"
        f"{' '.join(EAST)}\n\n[Page 3]\n\nEnd."
    )


@pytest.mark.parametrize("format", ["markdown", "text", "html"])
def test_pages_and_sections_can_both_be_asked_for(format):
    document = read_pdf(guide(), format=format)

    def held(span):
        text = document.content[span[0] : span[1]]
        return [word for word in ("Times", "winter", "Bicycles", "End.") if word in text]

    assert held(anchor_span(document, "page=1")) == ["Times", "winter"]
    for name in ("page=2", "page-2", "page=2&zoom=80"):
        assert held(anchor_span(document, name)) == ["winter", "Bicycles"]
    assert held(find_sections(document, "Page 3")[0]) == ["End."]
    assert held(find_sections(document, "Cargo")[0]) == ["Bicycles", "End."]


def test_running_heads_and_page_numbers_go_and_are_accounted_for(monkeypatch):
    monkeypatch.setattr(reader, "PAGES_AT_ONCE", 3)
    pages = [
        at(72, 40, "Harbour guide")
        + column(72, 100, WEST)
        + at(72, 700, f"Total {n * n * 7}")
        + at(300, 760, f"- {n + 10} -")
        for n in range(1, 7)
    ]
    document = read_pdf(pdf(*pages))
    assert "Harbour" not in document.content
    assert "- 1" not in document.content
    assert document.content.count("Total") == document.content.count("The ferry") == 6
    assert [(each.reason, each.preview) for each in document.omitted] == [
        ("repeat", "Harbour guide")
    ]


def test_a_very_long_file_keeps_its_text_headings_tables_and_markup():
    long = read_pdf(
        guide(cells(ROWS), at(72, 200, "Keep") + at(97, 200, "left.", "B"), *[""] * 1000)
    )
    assert long.content.startswith(read_pdf(guide()).content)
    assert [heading.title for heading in long.outline] == ["1 Times", "1.1 Cargo"]
    assert TABLE in long.content and "Keep **left.**" in long.content


def test_no_arrangement_loses_or_repeats_a_word():
    chance = random.Random(0)
    for _ in range(20):
        words = [f"w{n}x" for n in range(240)]
        places = dict(zip(range(0, 240, 3), chance.sample(range(120), 80), strict=True))
        drawn = [
            at(
                75 + 125 * (places[n] % 3) + chance.choice((0, 0, 9)),
                200 + 6 * (places[n] // 3),
                " ".join(words[n : n + 3]),
                chance.choice("FFBM"),
                chance.choice((10, 10, 10, 7, 12)),
            )
            for n in places
        ]
        data = pdf(ACROSS + DOWN + "".join(drawn[:40]), "".join(drawn[40:]))
        found = re.findall(r"w\d+x", read_pdf(data, format="text").content)
        assert Counter(found) == Counter(words)


def test_a_picture_leaves_a_mark_and_a_logo_or_a_background_none():
    def picture(x, y, width, height):
        place = f"{width} 0 0 {height} {x} {792 - y - height}"
        return f"q {place} cm BI /W 1 /H 1 /BPC 8 /CS /G /F /AHx ID 80> EI Q "

    prose = column(72, 200, WEST) + column(72, 500, EAST)
    strips = "".join(picture(72, 280 + 30 * n, 200, 30) for n in range(5))
    crest, letterhead, icon = (
        picture(400, 560, 130, 60),
        picture(72, 30, 200, 60),
        picture(400, 300, 40, 40),
    )
    found = body(
        prose + strips + crest + letterhead + icon, picture(60, 180, 400, 90) + prose + crest
    )
    assert "as that.\n\n[Figure: a picture on page 1]\n\nBicycles" in found
    assert found.count("Figure") == 1
