import io
import pickle
import random

import pytest
from markdown_it import MarkdownIt
from pdfs import FONT, SCAN, pdf, text
from PIL import Image as Pillow

from browserfetch.errors import InvalidOption, TooLarge, UnsupportedContent
from browserfetch.images.fit import fits
from browserfetch.images.pdf import draw_pages
from browserfetch.options import ImageLimits
from browserfetch.readers.pdf import pages
from browserfetch.readers.pdf import read as reader
from browserfetch.readers.pdf.read import read_pdf

LIMITS = ImageLimits()


def test_text_comes_by_page_and_paragraph():
    document = read_pdf(pdf(text("one", "two", "", "three", "four"), "", text("five")))
    assert document.content == (
        "## Page 1\n\none\ntwo\n\nthree\nfour\n\n## Page 2\n\n(Blank.)\n\n## Page 3\n\nfive"
    )
    assert [heading.title for heading in document.outline] == ["Page 1", "Page 2", "Page 3"]
    assert document.content[document.anchors["page=3"] :] == "## Page 3\n\nfive"
    assert not document.warnings
    assert pickle.loads(pickle.dumps(document)) == document


def test_text_that_looks_like_markup_stays_text():
    lines = ["# not a heading", "*a* <b> snake_case", "> quote", "~~~", "===", "[a](b)"]
    data = pdf(text(*lines))
    [*_, paragraph, _] = tokens = MarkdownIt().parse(read_pdf(data).content)
    assert len(tokens) == 6
    assert [child.content for child in paragraph.children if child.type != "softbreak"] == lines
    assert read_pdf(data, format="text").content == "\n".join(["Page 1", "", *lines])
    assert "&lt;b&gt;" in read_pdf(data, format="html").content


def test_metadata_links_and_bookmarks():
    link = "<</Subtype /Link /Rect [70 716 200 732] /A <</S /URI /URI ({})>>>>"
    links = link.format("https://example.com/a") + link.format("javascript:x")
    document = read_pdf(
        pdf(
            text("the site", "", "or https://example.com/b."),
            text("end"),
            page=f"/Annots [{links}]",
            catalog="/Outlines <</First 4 0 R>>",
            trailer="/Info 3 0 R",
            more=[
                "<</Title <FEFF00C9007400E9> /Author (Ann) /CreationDate (D:20200102030405Z)>>",
                "<</Title (The End) /Dest [12 0 R /Fit]>>",
            ],
        )
    )
    assert (document.title, document.metadata.author) == ("Été", "Ann")
    assert document.metadata.published == "2020-01-02"
    assert [(link.url, link.text) for link in document.links] == [
        ("https://example.com/a", "the site"),
        ("https://example.com/b", ""),
    ]
    assert document.content[document.anchors["The End"] :].startswith("# The End\n\nend")


def test_what_was_typed_into_a_form_is_read():
    field = "<</Subtype /Widget /FT /Tx /T (n) /V (Lovelace) /F 4 /Rect [72 600 300 620]>>"
    form = f"/AcroForm <</Fields [3 0 R] /DA (/F 12 Tf 0 g) /DR <<{FONT}>>>>"
    data = pdf(text("Surname"), page="/Annots [3 0 R]", catalog=form, more=[field])
    assert read_pdf(data).content.split()[3:] == ["Surname", "Lovelace"]


def drawing(words):
    content = f"BT /F 12 Tf 2 6 Td ({words}) Tj ET"
    form = f"/Subtype /Form /BBox [0 0 200 20] /Resources <<{FONT}>> /Length {len(content)}"
    return f"<<{form}>>\nstream\n{content}\nendstream"


@pytest.mark.parametrize("kind", ["Widget", "FreeText", "Stamp"])
def test_what_an_annotation_draws_is_read_though_the_file_lists_no_form(kind):
    mark = f"<</Subtype /{kind} /Rect [72 600 272 620] /AP <</N 4 0 R>>>>"
    data = pdf(text("Amount"), page="/Annots [3 0 R]", more=[mark, drawing("Paid 300")])
    assert read_pdf(data).content == "## Page 1\n\nAmount\n\nPaid 300"


def test_a_form_has_its_ticks_and_a_page_its_comments():
    box = "<</Subtype /Widget /Rect [56 {} 66 {}] /AS /{} /AP <</N <</Yes 3 0 R>>>>>>"
    marks = box.format(719, 729, "Yes") + box.format(705, 715, "Off")
    marks += "<</Subtype /FreeText /Rect [72 600 272 620] /AP <</N 4 0 R>>>>"
    marks += "<</Subtype /Text /Rect [0 0 9 9] /Contents (Ask again.)>>"
    marks += "<</Subtype /Text /Rect [0 0 9 9] /F 2 /Contents (Hidden.)>>"
    more = [drawing("4"), drawing("Signed")]
    assert read_pdf(pdf(text("Smoker", "Diver"), page=f"/Annots [{marks}]", more=more)).content == (
        "## Page 1\n\n☒ Smoker\n☐ Diver\n\nSigned\n\nComment: Ask again."
    )


def test_a_symbol_font_gives_the_signs_that_it_draws():
    pairs = "2 beginbfchar <2D> <F02D> <6C> <F06C> endbfchar"
    font = "<</Type /Font /Subtype /Type1 /BaseFont /Symbol /ToUnicode 4 0 R>>"
    line = "BT 72 720 Td /S 12 Tf (l) Tj /F 12 Tf ( = ) Tj /S 12 Tf (-) Tj /F 12 Tf (7) Tj ET"
    data = pdf(line, more=[font, f"<</Length {len(pairs)}>>\nstream\n{pairs}\nendstream"])
    assert read_pdf(data.replace(b"/Font <</F", b"/Font <</S 3 0 R /F")).content.endswith("λ = −7")


def test_scanned_pages_are_named_even_under_a_stamp():
    document = read_pdf(pdf(text("words"), SCAN, SCAN + text("Scanned 3"), text("more"), SCAN))
    [warning] = document.warnings
    assert warning.code == "LITTLE_TEXT"
    assert "pages 2-3, 5 of 5" in warning.message
    assert "screenshot with start_tile=1" in warning.message
    assert "## Page 2\n\n(This page has no text layer.)" in document.content


def test_too_many_pages_is_said(monkeypatch):
    monkeypatch.setattr(reader, "MAX_PAGES", 1)
    [warning] = read_pdf(pdf(text("a"), text("b"))).warnings
    assert (warning.code, "first 1 of 2" in warning.message) == ("TRUNCATED", True)


def test_a_page_with_too_much_text_is_refused(monkeypatch):
    monkeypatch.setattr(pages, "MAX_PAGE_CHARACTERS", 5)
    with pytest.raises(TooLarge, match="Page 2"):
        read_pdf(pdf(text("few"), text("far too many")))


LOCK = f"<</Filter /Standard /V 1 /R 2 /P -4 /O <{'11' * 32}> /U <{'22' * 32}>>>"


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (b"", "damaged"),
        (b"%PDF-1.7\nnonsense", "damaged"),
        (pdf(text("a"))[:60], "damaged"),
        (pdf(), "damaged"),
        (pdf(text("a"), trailer="/Encrypt 3 0 R /ID [(a)(a)]", more=[LOCK]), "password"),
    ],
    ids=range(5),
)
def test_a_file_that_cannot_be_opened_says_why(data, words):
    with pytest.raises(UnsupportedContent, match=words):
        read_pdf(data)
    with pytest.raises(UnsupportedContent, match=words):
        draw_pages(data, 0, 1, LIMITS)


def test_one_damaged_page_does_not_lose_the_others():
    document = read_pdf(pdf(text("kept"), text("lost")).replace(b"12 0 obj", b"99 0 obj"))
    assert "kept" in document.content
    assert "page 2 of 2" in document.warnings[0].message


def test_damage_gives_pages_or_a_typed_error():
    chance, whole, read = random.Random(0), pdf(text("a", "b"), SCAN), 0
    for _ in range(100):
        data = bytearray(whole)
        for _ in range(3):
            data[chance.randrange(len(data))] = chance.choice(b"0129 -<>[]/\xff")
        try:
            read += read_pdf(bytes(data)).content.startswith(("## Page 1", "[Page 1]"))
            draw_pages(bytes(data), 0, 2, ImageLimits(max_side=64))
        except UnsupportedContent:
            pass
    assert read > 20


def test_pages_are_drawn_as_large_as_the_limits_allow():
    data = pdf("", "1 0 0 rg 0 396 306 396 re f", "")
    [second, _], total = draw_pages(data, 1, 8, LIMITS)
    assert (total, second.width, second.height) == (3, 952, 1232)
    assert second.scale == pytest.approx(952 / 612, abs=0.001)
    picture = Pillow.open(io.BytesIO(second.data))
    assert [picture.getpixel(at) for at in ((9, 9), (900, 9))] == [(255, 0, 0), (255, 255, 255)]
    with pytest.raises(InvalidOption, match="0 to 2"):
        draw_pages(data, 3, 1, LIMITS)


@pytest.mark.parametrize("size", ["9000000 9000000", "14400 3", "1 1", "0.1 0.1"])
def test_any_page_size_fits(size):
    [image], _ = draw_pages(pdf("", size=size), 0, 1, LIMITS)
    assert fits((image.width, image.height), LIMITS)


@pytest.mark.parametrize("kind", ["/FT /Tx", "/FT /Btn /Ff 65536", "/Parent 5 0 R"])
def test_a_field_with_a_state_is_not_always_a_box(kind):
    field = f"<</Subtype /Widget /T (a) {kind} /AS /N /Rect [72 600 272 620] /AP <</N 4 0 R>>>>"
    more = [field, drawing("Paid 300"), "<</FT /Tx /T (b) /Kids [3 0 R]>>"]
    data = pdf(text("Amount"), page="/Annots [3 0 R]", more=more)
    data = data.replace(b"/Catalog", b"/Catalog /AcroForm <</Fields [3 0 R]>>")
    assert read_pdf(data).content == "## Page 1\n\nAmount\n\nPaid 300"


def test_an_annotation_that_is_not_shown_on_screen_is_not_read():
    marks = "<</Subtype /Stamp /Rect [72 600 272 620] /AP <</N 3 0 R>>>>"
    marks += "<</Subtype /FreeText /F 32 /Rect [72 500 272 520] /AP <</N 4 0 R>>>>"
    data = pdf(text("Amount"), page=f"/Annots [{marks}]", more=[drawing("Paid"), drawing("Secret")])
    assert read_pdf(data).content == "## Page 1\n\nAmount\n\nPaid"
