"""Tables as reports print them, and what only looks like one."""

import random
import re

import pytest
from pdfs import at, column, pdf, rule

from browserfetch.readers.pdf.read import read_pdf

HEAD = ("Depot", "Received", "Shipped", "Lost")
ROWS = [("North", "410", "380", "30"), ("East", "417", "383", "34"), ("Quay", "424", "386", "38")]
EDGES = (70, 170, 270, 370, 470)


def body(*pages):
    return read_pdf(pdf(*pages)).content.partition("\n\n")[2]


def cells(rows, y=200, step=20, font="F"):
    return "".join(
        at(75 + 100 * x, y + step * n, cell, font)
        for n, row in enumerate(rows)
        for x, cell in enumerate(row)
        if cell
    )


def across(*heights):
    return "".join(rule(70, y, 470, y) for y in heights)


def down(top, bottom, edges=EDGES):
    return "".join(rule(x, top, x, bottom) for x in edges)


def table(head, rows):
    return "\n".join(f"| {' | '.join(row)} |" for row in [head, ["---"] * len(head), *rows])


RULES = {
    "none": "",
    "columns ruled in the header of a frame": across(186, 206, 226, 246, 266)
    + down(186, 206)
    + down(186, 266, (70, 470)),
    "only the header is boxed": across(186, 206) + down(186, 206),
    "the rows share a ruled cell": across(186, 206, 266) + down(186, 266),
    "two rows share a ruled cell": across(186, 206, 246, 266) + down(186, 266),
    "the header is above the first rule": across(206, 226, 246, 266) + down(206, 266),
    "the columns share a ruled cell": across(186, 206, 266) + down(186, 266, (70, 170, 470)),
    "rules above and below": across(186, 206, 266),
}


@pytest.mark.parametrize("rules", RULES.values(), ids=RULES)
def test_each_number_keeps_its_row_and_column_whichever_rules_are_drawn(rules):
    assert body(rules + cells([HEAD, *ROWS])) == table(HEAD, ROWS)


def test_a_row_with_one_number_is_not_part_of_the_header():
    rows = [("North", "410", "", ""), *ROWS]
    assert body(cells([HEAD, *rows])) == table(HEAD, rows)


def test_a_lone_number_keeps_its_column_where_the_body_has_no_lines():
    rows = [ROWS[0], ("", "", "383", ""), ROWS[2]]
    page = RULES["columns ruled in the header of a frame"] + cells([HEAD, *rows])
    assert body(page) == table(HEAD, rows)


def test_a_heading_over_several_columns_is_part_of_each_of_theirs():
    spanner = at(200, 186, "Tonnes last year") + rule(172, 189, 320, 189)
    page = across(174, 206, 266) + spanner + cells([HEAD, *ROWS])
    head = ("Depot", "Tonnes last year Received", "Tonnes last year Shipped", "Lost")
    assert body(page) == table(head, ROWS)


def test_a_table_goes_on_past_its_inner_headings_and_wrapped_labels():
    rows = [
        HEAD,
        ROWS[0],
        ("Sheds on the",),
        ("far bank", "12", "11", "1"),
        (),
        ("Abroad",),
        *ROWS[1:],
    ]
    expected = [ROWS[0], ("Sheds on the far bank", "12", "11", "1"), ("Abroad", "", "", "")]
    assert body(cells(rows, step=12)) == table(HEAD, [*expected, *ROWS[1:]])


def test_numbers_that_nearly_touch_are_two_cells():
    rows = [("North", "1,410,000 2,380,000 3,300,000"), ("East", "1,417,000 2,383,000 3,340,000")]
    rows.append(("Quay", "1,424,000 2,386,000 3,380,000"))
    assert "| East | 1,417,000 | 2,383,000 | 3,340,000 |" in body(cells(rows, step=12))


TYPED = [
    "Depot       Received  Shipped",
    "-----------------------------",
    "North .....      410      380",
    "East ......    1,417      383",
    "Quay ......      424    1,386",
]


def test_monospaced_columns_are_a_table_in_a_typed_report():
    rows = [("North", "410", "380"), ("East", "1,417", "383"), ("Quay", "424", "1,386")]
    assert body(column(72, 200, TYPED, "M")) == table(HEAD[:3], rows)


def test_monospaced_columns_amid_prose_stay_as_they_stand():
    prose = column(72, 100, [f"The program prints this, for the {n} time." for n in "abcd"])
    assert "\n".join(["```", *TYPED, "```"]) in body(prose + column(72, 200, TYPED, "M"))


def test_lines_of_numbers_that_make_no_table_are_not_joined():
    first = at(72, 200, "Balance brought forward from the year before") + at(500, 200, "1200")
    assert (
        body(first + at(72, 212, "350 were added in the spring, and none later")).count("\n") == 1
    )


def test_a_title_and_a_note_in_the_frame_are_not_rows():
    note = "These figures were counted by hand at the end of each month."
    page = across(166, 186, 206, 226, 246, 266, 286) + down(186, 266) + down(166, 286, (70, 470))
    page += at(75, 180, "Table 2. Crates") + cells([HEAD, *ROWS]) + at(75, 280, note)
    assert body(page) == f"Table 2. Crates\n\n{table(HEAD, ROWS)}\n\n{note}"


def test_the_axes_of_a_chart_are_no_table():
    assert "---" not in body(cells([(str(n), "", "", str(n // 10)) for n in range(500, 0, -100)]))


@pytest.mark.parametrize("seed", range(40))
def test_no_table_loses_a_word_or_joins_two_numbers(seed):
    chance, numbers = random.Random(seed), iter(range(10_000, 20_000))
    xs = sorted(chance.sample(range(70, 560, 60), chance.randint(2, 7)))
    ys = sorted(chance.sample(range(180, 340, 13), chance.randint(3, 11)))
    page, written = "", []
    for y in ys:
        page += rule(chance.choice(xs[:2]), y - 10, xs[-1] + 55, y - 10) * (chance.random() < 0.4)
        for x in (x for x in xs if chance.random() < 0.85):
            written.append(chance.choice(["", "", "", "row", "Sum"]) + str(next(numbers)))
            page += at(x + chance.choice((3, 3, 3, 9)), y, written[-1], chance.choice("FFFFBM"), 8)
    for x in (x for x in (*xs, xs[-1] + 55) if chance.random() < 0.6):
        page += rule(x, ys[0] - 10, x, chance.choice([ys[1] - 10, ys[-1] + 3]))
    content = body(page)
    assert set(re.findall(r"[a-zA-Z]*\d{5}", content)) == set(written)
    assert not re.search(r"\d{5}[*`]* [*`]*\d{5}", re.sub(r"(?m)^#.*", "", content))
