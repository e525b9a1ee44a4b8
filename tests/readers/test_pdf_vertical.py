"""Chinese and Japanese in columns."""

import pytest
from pdfs import FONT, at, pdf, rule

from browserfetch.readers.pdf.read import read_pdf

MINCHO = (
    "/{0} <</Type /Font /Subtype /Type0 /BaseFont /Mincho /Encoding /UniJIS-UCS2-{0} "
    "/DescendantFonts [<</Type /Font /Subtype /CIDFontType0 /BaseFont /Mincho /DW 1000 "
    "/CIDSystemInfo <</Registry (Adobe) /Ordering (Japan1) /Supplement 2>> >>]>>"
)
FONTS = f"/Resources <<{FONT[:-2]} {MINCHO.format('H')} {MINCHO.format('V')}>> >>"
PROSE = "港の近くに小さな図書館がある。館長は毎朝七時に扉を開け、窓を拭き、返された本を棚に戻す。"


def level(x, y, text, size=10, font="H"):
    return f"BT /{font} {size} Tf {x} {792 - y} Td <{text.encode('utf-16-be').hex()}> Tj ET "


def by_font(x, y, text, size=10):
    """As TeX sets a column: the font itself advances downwards. `x` is its middle."""
    return level(x, y, text, size, "V")


def by_glyph(x, y, text, size=10):
    """As browsers and word processors do."""
    places = enumerate(text)
    return "".join(level(x - size / 2, y + (n + 0.88) * size, each, size) for n, each in places)


def columns(down, y, text, step=17):
    return "".join(down(500 - step * n, y, text[16 * n : 16 * n + 16]) for n in range(3))


def read(*pages):
    return read_pdf(pdf(*pages, page=FONTS))


@pytest.mark.parametrize("down", [by_font, by_glyph])
def test_columns_are_read_downwards_from_the_right_and_one_tier_after_the_other(down):
    lower = PROSE.replace("港", "駅")
    page = down(540, 100, "朝の仕事", 16) + columns(down, 100, PROSE) + columns(down, 280, lower)
    assert read(page).content == f"[Page 1]\n\n# 朝の仕事\n\n{PROSE}\n\n{lower}"


@pytest.mark.parametrize("down", [by_font, by_glyph])
def test_ruby_upright_numbers_and_latin_words_keep_their_places_in_a_column(down):
    sideways = "BT /F 10 Tf 0 -1 1 0 496.2 622 Tm (PDF) Tj ET "
    page = down(500, 100, "図書館には") + at(494.5, 158.8, "48") + down(500, 160, "の")
    page += sideways + down(500, 190, "がある。") + down(507.5, 102, "としょかん", 5)
    assert read(page).content.endswith("\n\n図書館(としょかん)には48のPDFがある。")


def test_widely_spaced_columns_are_one_paragraph():
    assert read(columns(by_font, 100, PROSE, step=21)).content == f"## Page 1\n\n{PROSE}"


def test_level_text_stays_level_and_page_numbers_go():
    pages = [columns(by_font, 200, PROSE) + at(300, 750, str(n)) for n in (1, 2)]
    title = level(400, 180, "今月のお知らせ") + at(470, 180, "A4") + level(482.2, 180, "版")
    found = read(pages[0] + title, pages[1])
    assert found.content == f"## Page 1\n\n今月のお知らせA4版\n\n{PROSE}\n\n## Page 2\n\n{PROSE}"


def test_a_stacked_label_does_not_turn_a_level_page():
    page = level(72, 100, PROSE) + by_glyph(77, 130, "合計") + level(72, 180, PROSE)
    assert read(page).content == f"## Page 1\n\n{PROSE}\n\n合\n計\n\n{PROSE}"


def test_stacked_headings_stay_in_their_table():
    rules = [rule(70, y, 190, y) for y in (95, 125, 145)]
    rules += [rule(x, 95, x, 145) for x in (70, 130, 190)]
    head = by_glyph(100, 100, "人口") + by_glyph(160, 100, "面積")
    page = "".join(rules) + head + at(80, 139, "12,400") + at(140, 139, "31.5")
    assert read(page).content.endswith("| 人口 | 面積 |\n| --- | --- |\n| 12,400 | 31.5 |")


def test_letters_are_read_whose_font_neither_the_file_nor_the_machine_has():
    # Each glyph is blank, as that of a missing font is, whatever fonts this machine has.
    blank = "<</Type /Font /Subtype /Type1 /BaseFont /Courier /ToUnicode 3 0 R /Encoding {}>>"
    blank = blank.format("<</Differences [65 /space /space]>>")
    letters = "2 beginbfchar <41> <4EBA> <42> <53E3> endbfchar"
    more = [f"<</Length {len(letters)}>>\nstream\n{letters}\nendstream"]
    page = "BT /X 10 Tf 80 700 Td (A) Tj ET BT /X 10 Tf 86 700 Td (B) Tj ET "
    fonts = f"/Resources <<{FONT[:-2]} /X {blank}>> >>"
    assert "人口" in read_pdf(pdf(page + at(80, 139, "12,400"), page=fonts, more=more)).content
