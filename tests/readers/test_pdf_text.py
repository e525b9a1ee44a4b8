"""What a PDF must not lose, repeat or garble."""

import pytest
from pdfs import SCAN, at, column, pdf, rule, text

from browserfetch.readers.pdf.read import read_pdf

NAMES = ("Alder", "Birch", "Cedar", "Dogwood", "Elm", "Fir")


def pages(*margins):
    """Each margin is a function of the page's number."""
    return read_pdf(
        pdf(
            *(
                column(72, 140, [f"This is billed to {name} for work in March.", "Pay soon."])
                + "".join(margin(number) for margin in margins)
                for number, name in enumerate(NAMES, 1)
            )
        )
    )


@pytest.mark.parametrize(
    ("margin", "kept"),
    [
        (lambda n: at(72, 40, f"Invoice number {1000 + n}"), "Invoice number 100"),
        (lambda n: at(72, 40, f"Invoice {n}"), "Invoice "),
        (lambda n: at(72, 40, "Invoice no.") + at(500, 40, str(40 + n)), "Invoice no. 4"),
        (lambda n: at(72, 40, f"Customer {NAMES[n - 1]}") + at(500, 40, f"Page {n}"), "Customer "),
        (lambda n: at(72, 750, "Total due: 9.99 EUR"), "Total due: 9.99 EUR"),
        (lambda n: at(72, 750, "To pay") + at(500, 750, "$75"), "To pay $75"),
        (lambda n: at(72, 750, f"Crates {(75, 20)[n % 3 == 0]}"), "Crates "),
        (lambda n: at(72, 60, "Terms of sale", "B", 12), "Terms of sale"),
    ],
    ids=range(8),
)
def test_a_number_a_total_or_a_heading_stays_though_it_stands_in_the_margin(margin, kept):
    assert pages(margin).content.count(kept) == len(NAMES)


def test_the_number_in_a_running_head_is_kept_once_and_the_rest_is_in_the_ledger():
    document = pages(lambda n: at(72, 40, "Invoice 7731") + at(500, 40, f"Page {n} of 6"))
    assert (document.content.count("Invoice 7731"), document.content.count("of 6")) == (1, 0)
    assert document.omitted[0].length == 5 * len("Invoice 7731") + 6 * len("Page 1 of 6")


def test_a_running_head_that_repeats_a_heading_goes():
    heading = lambda n: at(72, 110, f"{n} About {NAMES[n - 1]}", "B", 16)  # noqa: E731
    head = lambda n: at(72, 40, f"Chapter {n}: About {NAMES[n - 1]}") + at(500, 40, str(n))  # noqa: E731
    document = pages(heading, head)
    assert "Chapter" not in document.content
    assert [each.title for each in document.outline][-1] == "6 About Fir"


@pytest.mark.parametrize("height", [40, 750])
def test_a_caption_that_repeats_a_heading_stays(height):
    def marks(n):
        caption = at(72, height, f"Table {n}: About {NAMES[n - 1]}")
        return caption + at(72, 110, f"About {NAMES[n - 1]}", "B", 16)

    assert pages(marks).content.count("Table ") == len(NAMES)


@pytest.mark.parametrize("shift", [0, 0.4, 1.2])
def test_text_that_is_drawn_twice_comes_once(shift):
    lines = [f"Gate {letter} opens at 11 11" for letter in "ABCDEFGH"]
    page = column(72, 200, lines) + column(72 + shift, 200 + shift, lines)
    assert read_pdf(pdf(page), format="text").content.split()[2:] == " ".join(lines).split()


def test_a_price_that_is_struck_out_says_so():
    page = (
        at(72, 200, "Now") + at(94, 200, "40.00") + at(122, 200, "25.00") + rule(94, 197, 119, 197)
    )
    assert read_pdf(pdf(page)).content.endswith("Now ~~40.00~~ 25.00")


def unmapped(words, shift=0):
    """In a font whose glyphs have names that say nothing, and codes `shift` away from ASCII."""
    names = " ".join(f"/g{code}x" for code in range(1, 128))
    codes = bytes(ord(letter) + shift for letter in words).hex()
    data = pdf(at(72, 100, "Lease") + f"BT /M 10 Tf 72 600 Td <{codes}> Tj ET")
    return data.replace(
        b"/Courier>>", f"/Courier /Encoding <</Differences [1 {names}]>>>>".encode()
    )


def test_a_font_with_no_map_gives_its_text_if_its_codes_are_ascii():
    document = read_pdf(unmapped("The tenant keeps the hedge low"))
    assert "The tenant keeps the hedge low" in document.content
    assert not document.warnings


def test_a_font_with_no_map_gives_a_warning_and_no_gibberish():
    document = read_pdf(unmapped("The tenant keeps the hedge low", -29))
    assert document.content == "## Page 1\n\nLease\n\n(Text on this page cannot be read.)"
    [warning] = document.warnings
    assert warning.code == "UNREADABLE_TEXT"
    assert "page 1 of 1" in warning.message and "install tesseract" in warning.message


def test_a_cover_with_no_text_is_noted_and_not_warned_of():
    document = read_pdf(pdf(SCAN, text("one"), text("two")))
    assert document.content.startswith("## Page 1\n\n(This page has no text layer.)")
    assert not document.warnings
    assert "pages 1-2 of 3" in read_pdf(pdf(SCAN, SCAN, text("one"))).warnings[0].message


def test_a_scan_is_known_under_a_long_stamp_in_its_margin():
    stamp = at(
        20, 20, "Downloaded from the county archive on the ninth of March by a guest. " * 2, size=6
    )
    assert [each.code for each in read_pdf(pdf(SCAN + stamp)).warnings] == ["LITTLE_TEXT"]


def test_the_background_of_slides_is_no_scan():
    document = read_pdf(pdf(SCAN + text("Plan"), SCAN + text("Costs")))
    assert (document.content, document.warnings) == ("## Page 1\n\nPlan\n\n## Page 2\n\nCosts", [])


def test_the_last_letter_that_a_scanner_places_apart_stays_with_its_word():
    def word(x, letters):
        last = x + 8 * (len(letters) - 1)
        spaced = f"BT /M 10 Tf 2 Tc {x} 700 Td ({letters[:-1]}) Tj ET "
        return spaced + f"BT /M 10 Tf 0 Tc {last} 700 Td ({letters[-1]} ) Tj ET "

    document = read_pdf(pdf(word(72, "Depot") + word(120, "138588")), format="text")
    assert document.content.split()[2:] == ["Depot", "138588"]
