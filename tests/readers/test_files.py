import datetime
import io
import json
import struct
import zipfile

import docx
import openpyxl
import pptx
import pytest
import xlwt
import xlwt.CompoundDoc
from openpyxl.comments import Comment
from PIL import Image
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE
from samples import epub, excel, notebook, saved, slides, unzipped, word, zipped

from browserfetch import TooLarge, UnsupportedContent
from browserfetch.readers.office import kinds
from browserfetch.readers.office.read import read_document
from browserfetch.readers.sniff import sniff

W = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'
M = 'xmlns:m="http://schemas.openxmlformats.org/officeDocument/2006/math"'
RELATION = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"


def read(data, format="markdown", limit=10**7, label=""):
    return read_document(data, sniff(data, label)[1], "", format, limit)


def run(text):
    return f'<w:r><w:t xml:space="preserve">{text}</w:t></w:r>'


def word_of(body, prologue="", relations="", **parts):
    files = unzipped(word())
    files["word/document.xml"] = (
        f"{prologue}<w:document {W} {M}><w:body>{body}</w:body></w:document>"
    )
    for name, xml in parts.items():
        files[f"word/{name}.xml"] = xml
        relations += f'<Relationship Id="{name}" Type="{RELATION}/{name}" Target="{name}.xml"/>'
    listing, end = "word/_rels/document.xml.rels", b"</Relationships>"
    files[listing] = files[listing].replace(end, relations.encode() + end)
    return zipped(files)


def open_document(kind, body):
    return zipped(
        {"mimetype": kind, "content.xml": f"<document><body>{body}</body></document>"},
        zipfile.ZIP_STORED,
    )


def test_word_has_headings_lists_tables_and_its_header():
    document = docx.Document()
    own = document.styles.add_style("Kapitel", 1)
    own.base_style = document.styles["Heading 2"]
    document.core_properties.title = "Manual"
    document.sections[0].header.paragraphs[0].text = "Draft"
    document.add_paragraph("Parts", "Kapitel")
    document.add_paragraph("Use <b> and *stars*")
    document.add_paragraph("Chain", "List Bullet")
    table = document.add_table(2, 2)
    for cell, text in zip(table._cells, ["Part", "Size", "a|b", "3"], strict=True):
        cell.text = text
    found = read(saved(document))
    assert found.title == "Manual"
    assert [(each.level, each.title) for each in found.outline] == [(2, "Parts")]
    assert found.content == (
        "## Parts\n\nUse \\<b> and \\*stars\\*\n\n- Chain\n\n"
        "| Part | Size |\n| --- | --- |\n| a\\|b | 3 |\n\nPage header: Draft"
    )


def test_word_keeps_footnotes_fields_text_boxes_and_equations():
    fraction = (
        "<m:f><m:num><m:r><m:t>a</m:t></m:r></m:num><m:den><m:r><m:t>2</m:t></m:r></m:den></m:f>"
    )
    box = f"<w:r><w:drawing><shape><w:txbxContent><w:p>{run('Boxed')}</w:p></w:txbxContent></shape></w:drawing></w:r>"
    data = word_of(
        f'<w:p>{run("Figure ")}<w:fldSimple>{run("7")}</w:fldSimple><w:r><w:footnoteReference w:id="2"/></w:r>{box}</w:p>'
        f"<w:p>{run('So ')}<m:oMath>{fraction}</m:oMath><w:del>{run('gone')}</w:del></w:p>",
        footnotes=f'<w:footnotes {W}><w:footnote w:id="2"><w:p>{run("A note.")}</w:p></w:footnote></w:footnotes>',
    )
    assert read(data).content == "Figure 7[^1]\n\nBoxed\n\nSo $\\frac{a}{2}$\n\n[^1]: A note."


def test_word_numbers_are_those_that_word_shows():
    level = '<w:lvl w:ilvl="{}"><w:start w:val="1"/><w:numFmt w:val="{}"/><w:lvlText w:val="{}"/></w:lvl>'
    levels = level.format(0, "decimal", "%1.") + level.format(1, "lowerRoman", "%1(%2)")
    restart = '<w:lvlOverride w:ilvl="0"><w:startOverride w:val="7"/></w:lvlOverride>'
    lists = "".join(
        f'<w:num w:numId="{n}"><w:abstractNumId w:val="0"/>{own}</w:num>'
        for n, own in [(1, ""), (2, restart)]
    )

    def item(name, depth, text, more=""):
        return f'<w:p><w:pPr>{more}<w:numPr><w:ilvl w:val="{depth}"/><w:numId w:val="{name}"/></w:numPr></w:pPr>{run(text)}</w:p>'

    body = item(1, 0, "A") + item(1, 1, "B") + item(1, 1, "C") + item(1, 0, "D") + item(1, 1, "E")
    body += item(2, 0, "F", '<w:pStyle w:val="Heading1"/>')
    rules = f'<w:numbering {W}><w:abstractNum w:abstractNumId="0">{levels}</w:abstractNum>{lists}</w:numbering>'
    found = read(word_of(body, numbering=rules))
    assert found.content == "1. A\n\n   1(i) B\n\n   1(ii) C\n2. D\n\n   2(i) E\n\n# 7. F"


def test_no_file_makes_us_read_a_path_or_a_url(tmp_path, site):
    (secret := tmp_path / "secret").write_text("classified")
    for address in (secret.as_uri(), site.add("/secret", "classified")):
        entity = f'<!DOCTYPE d [<!ENTITY e SYSTEM "{address}">]>'
        image = f'<w:r><w:pict><v:imagedata xmlns:v="urn:schemas-microsoft-com:vml" xmlns:r="{RELATION}" r:id="far"/></w:pict></w:r>'
        far = f'<Relationship Id="far" Type="{RELATION}/image" Target="{address}" TargetMode="External"/>'
        assert read(word_of(f"<w:p>{run('a&e;b')}{image}</w:p>", entity, far)).content == "ab"
        assert read(epub({address: "", "a.xhtml": "Own"})).content == "Own"
        parts, name = unzipped(excel()), "xl/worksheets/sheet1.xml"
        parts[name] = entity.encode() + parts[name].replace(b"<v>12", b"<v>&e;")
        with pytest.raises(UnsupportedContent, match="damaged"):
            read(zipped(parts))
    assert not site.requests("/secret")


SHOWN = [
    (0.256, "0.0%", "25.6%"),
    (1234.5, '"$"#,##0.00', "$1,234.50"),
    (-5, "0;(0)", "(5)"),
    (42, "00000", "00042"),
    (0.1 + 0.2, "General", "0.3"),
    (4006381333931, "General", "4006381333931"),
    (datetime.date(2024, 3, 5), "d mmm yyyy", "5 Mar 2024"),
    (datetime.date(2024, 3, 5), "dd/mm/yyyy", "05/03/2024"),
    (datetime.time(14, 5), "h:mm AM/PM", "2:05 PM"),
    (1.5, "[h]:mm", "36:00"),
    (-0.0625, "[h]:mm", "-1:30"),
    (-0.0625, "h:mm;-h:mm", "-1:30"),
    (datetime.date(2024, 3, 5), "[$-411]ge.m.d", "2024.3.5"),
    (True, "General", "TRUE"),
]


def test_numbers_and_dates_read_as_a_sheet_shows_them():
    new, old = openpyxl.Workbook(), xlwt.Workbook()
    sheet = old.add_sheet("Sheet")
    for row, (value, code, _) in enumerate(SHOWN):
        new.active.cell(row + 1, 1, value).number_format = code
        sheet.write(row, 0, value, xlwt.easyxf(num_format_str=code))
    for book in (new, old):
        assert read(saved(book), "text").content.split("\n")[2:] == [text for *_, text in SHOWN]


def test_a_workbook_has_every_sheet_title_link_comment_and_formula():
    book = openpyxl.Workbook()
    sheet = book.active
    for row in (["Prices"], [], ["Kind", "Part"], ["Drive", "Chain"], [None, "=1+1"]):
        sheet.append(row)
    sheet.merge_cells("A4:A5")
    sheet["B4"].hyperlink = "https://example.com/chain"
    sheet["B4"].comment = Comment("Oily", "Ann")
    hidden = book.create_sheet("Old")
    hidden.sheet_state = "hidden"
    hidden["XFD900"] = datetime.date(2024, 3, 5)
    hidden["XFD900"].number_format = "mm-dd-yy"
    assert read(saved(book)).content == (
        "## Sheet\n\nPrices\n\n| Kind | Part |\n| --- | --- |\n"
        "| Drive | [Chain](https://example.com/chain) |\n| Drive | =1+1 |\n\n"
        "Comment on B4: Oily\n\n## Old (hidden)\n\n2024-03-05"
    )


def test_a_wide_sheet_goes_on_in_further_tables():
    content = read(excel([range(300), range(1000, 1300)])).content
    assert "| 0 | 200 | 201 |" in content
    assert "| 1000 | 1200 | 1201 |" in content
    assert content.endswith("| 1299 |")


def test_slides_have_lists_groups_charts_and_notes_from_the_top_down():
    deck = pptx.Presentation()
    slide = deck.slides.add_slide(deck.slide_layouts[1])
    slide.shapes.title.text = "Plan"
    slide.placeholders[1].text = "Build\nFrame"
    slide.placeholders[1].text_frame.paragraphs[1].level = 1
    data = CategoryChartData(number_format="0%")
    data.categories = ["May"]
    data.add_series("Done", [0.5])
    slide.shapes.add_chart(XL_CHART_TYPE.PIE, 0, 6_000_000, 9, 9, data)
    slide.shapes.add_group_shape().shapes.add_textbox(0, 5_000_000, 9, 9).text = "Grouped"
    slide.notes_slide.notes_text_frame.text = "Smile."
    assert read(saved(deck)).content == (
        "## Slide 1: Plan\n\n- Build\n  - Frame\n\nGrouped\n\nChart\n\n"
        "| Category | Done |\n| --- | --- |\n| May | 50% |\n\n### Notes\n\nSmile."
    )


def test_a_book_is_in_spine_order_with_notes_and_links_across_chapters():
    found = read(
        epub(
            {
                "z.xhtml": '<h1 id="t">One</h1><p>Café<a epub:type="noteref" href="a.xhtml#n">1</a> <a href="a.xhtml#t">on</a></p>',
                "a.xhtml": '<h1 id="t">Two</h1><img src="x.png" alt="A wheel"/><aside epub:type="footnote" hidden="" id="n">Note.</aside>',
                "lost.xhtml": "",
            }
        )
    )
    assert found.content == "# One\n\nCafé[^1] [on](#t-2)\n\n[^1]: Note.\n\n# Two\n\nA wheel"
    assert (found.title, [each.anchor for each in found.outline]) == ("Bikes", ["t", "t-2"])
    assert "1 of the book's 3 chapters" in found.warnings[0].message


def test_a_book_is_read_as_its_style_sheets_show_it():
    css = """.a, aside { display: none } .b { font-style: italic } .c { font-weight: bold }
    .d { white-space: pre; font-family: monospace }"""
    link = '<link rel="stylesheet" href="../css/a%20b.css"/>'
    one = """<h1><span class="c">One</span></h1><p class="a">Draft.</p><p>Ride <span class="b">the
    Comet</span> <span class="c">now</span>.<a epub:type="noteref" href="#n">1</a></p>
    <div class="d">if wet:\n  stay()</div><aside epub:type="footnote" id="n">Note.</aside>"""
    chapters = {"text/1.xhtml": link + one, "text/2.xhtml": '<p class="a b">No sheet here.</p>'}
    book = epub(chapters, {"book/css/a b.css": css})
    assert read(book).content == (
        "# One\n\nRide *the Comet* **now**.[^1]\n\n```\nif wet:\n  stay()\n```\n\n[^1]: Note."
        "\n\nNo sheet here."
    )
    assert [(each.reason, each.length) for each in read(book).omitted] == [("hidden", 6)]
    assert "data-bf" not in read(book, "html").content


def test_hidden_text_is_left_out_and_counted():
    document = docx.Document()
    document.styles.add_style("Secret", 1).font.hidden = True
    document.add_paragraph("Pay ").add_run("never ").font.hidden = True
    document.paragraphs[0].add_run("today.")
    document.add_paragraph("Draft.", "Secret")
    style = '<style name="S"><text-properties display="none"/></style>'
    text = '<p>Pay <span style-name="S">never </span>today.</p><section display="none"><p>Draft.</p></section>'
    for data in (saved(document), open_document(kinds.ODT, f"<text>{style}{text}</text>")):
        found = read(data)
        assert found.content == "Pay today."
        assert [each.reason for each in found.omitted] == ["hidden"]


def test_opendocument():
    note = "<note><note-citation>i</note-citation><note-body><p>Note.</p></note-body></note>"
    text = f'<text><h outline-level="2">Care</h><list><list-item><p>Oil<s/>it{note}</p></list-item></list></text>'
    assert read(open_document(kinds.ODT, text)).content == "## Care\n\n- Oil it[^1]\n\n[^1]: Note."
    row = '<table-row number-rows-repeated="{}"><table-cell number-columns-repeated="{}">{}</table-cell></table-row>'
    sheet = '<spreadsheet><table name="S">{}</table></spreadsheet>'
    rows = row.format(2, 2, "<p>5%</p>") + row.format(10**6, 1024, "")
    assert (
        read(open_document(kinds.ODS, sheet.format(rows)), "text").content == "S\n\n5%\t5%\n5%\t5%"
    )
    with pytest.raises(TooLarge, match="1,000,000 cells"):
        read(open_document(kinds.ODS, sheet.format(row.format(10**6, 1024, "<p>x</p>"))))
    page = '<presentation><page><frame class="title"><p>Plan</p></frame><notes><p>Smile.</p></notes></page></presentation>'
    assert read(open_document(kinds.ODP, page)).content == "## Slide 1: Plan\n\n### Notes\n\nSmile."


def test_opendocument_lists_count_on_and_a_page_footer_is_kept():
    steps = '<list style-name="L" {}><list-item><p>{}</p></list-item></list>'
    text = (
        steps.format("", "Oil") + "<p>Wait.</p>" + steps.format('continue-numbering="true"', "Ride")
    )
    parts = unzipped(open_document(kinds.ODT, f"<text>{text}</text>"))
    parts["styles.xml"] = (
        '<s><list-style name="L"><level num-format="1" start-value="4"/></list-style>'
        "<master-page><header><p><page-number>1</page-number></p></header>"
        "<footer><p>Order 77</p></footer></master-page></s>"
    )
    found = read(zipped(parts, zipfile.ZIP_STORED))
    assert found.content == "4. Oil\n\nWait.\n\n5. Ride\n\nPage footer: Order 77"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_notebook_has_cells_and_text_output_and_no_base64(encoding):
    picture = "QUJD" * 100
    outputs = [
        {"output_type": "stream", "text": ["10%\r100%\n", "\x1b[31m```\x1b[0m\n"]},
        {"data": {"image/png": picture, "text/plain": "<Figure size 1x1>"}},
        {"data": {"text/html": "<table><tr><th>a<th>b<tr><td>1<td>2</table>", "text/plain": "a b"}},
        {"ename": "KeyError", "evalue": "x", "traceback": []},
    ]
    data = notebook(
        {
            "cell_type": "markdown",
            "source": ["# Fit\n", f"$a_1$ ![plot](data:image/png;base64,{picture})\n```\nopen"],
        },
        {"cell_type": "code", "source": "# no heading", "outputs": outputs},
    )
    found = read(data.decode().encode(encoding), label="text/plain")
    assert found.content.split("\n\nOutput:\n\n") == [
        "# Fit\n$a_1$ plot\n```\nopen\n```\n\n```python\n# no heading\n```",
        "````\n100%\n```\n````",
        "(An image.)",
        "| a | b |\n| --- | --- |\n| 1 | 2 |",
        "```\nKeyError: x\n```",
    ]
    assert [each.title for each in found.outline] == ["Fit"]


def test_what_only_resembles_a_document_is_not_taken_for_one():
    assert sniff(zipped({"a.docx": word()}, zipfile.ZIP_STORED), "application/zip") == (
        "binary",
        "application/zip",
    )
    assert (
        sniff(json.dumps({"cells": [{"cell_type": "neuron"}]}).encode(), "application/json")[1]
        == "application/json"
    )
    assert sniff(b"a,b\n1,2", kinds.XLS)[0] == "text"
    assert sniff(b"<html>Log in", kinds.DOCX)[0] == "html"


@pytest.mark.parametrize(
    "make", [word, excel, slides, lambda: epub({"a": "A"}), lambda: notebook({"cell_type": "raw"})]
)
def test_a_file_that_is_cut_short_is_refused(make):
    with pytest.raises(UnsupportedContent, match="damaged or incomplete"):
        read(make()[:-40])


def test_an_encrypted_file_is_refused():
    office = kinds.COMPOUND_FILE.ljust(1152, b"\0") + "EncryptedPackage\0".encode("utf-16-le")
    drm = {"META-INF/encryption.xml": '<e><CipherReference URI="book/a"/></e>'}
    for data in (office, epub({"a": "A"}, drm)):
        with pytest.raises(UnsupportedContent, match="is encrypted"):
            read(data)
    assert read(epub({"b": "Only a font is."}, drm)).content == "Only a font is."


def test_the_limit_counts_the_bytes_that_are_unpacked():
    data = epub({"a": "A"}, {"big": b" " * 3_000_000})
    with pytest.raises(TooLarge, match="unpacks to more than 2,000,000 bytes"):
        read(data, limit=2_000_000)
    true, small, huge = (size.to_bytes(4, "little") for size in (3_000_000, 10, 2**31))
    with pytest.raises(UnsupportedContent, match="damaged"):
        read(data.replace(true, small), limit=2_000_000)
    assert read(data.replace(true, huge), limit=4_000_000).content == "A"


def text_document(body, styles="", **objects):
    files = {f"{name}/content.xml": xml for name, xml in objects.items()}
    content = f"<d>{styles}<body><text>{body}</text></body></d>"
    return read(zipped({"mimetype": kinds.ODT, "content.xml": content} | files, 0)).content


def test_opendocument_reads_its_charts_and_formulas_and_marks_other_objects():
    def framed(name):
        return f'<frame width="9cm" height="6cm"><object href="./{name}"/><image/></frame>'

    def row(*cells):
        return f"<table-row>{''.join(f'<table-cell>{it}</table-cell>' for it in cells)}</table-row>"

    head = row("<p>Year</p>", "<p>Tons</p><g><desc>Sheet1.B1</desc></g>")
    rows = row("<p>2023</p>", "<p>41</p>") + row("<p>2024</p>", "<p>NaN</p>")
    table = f"<table><table-header-rows>{head}</table-header-rows>{rows}</table>"
    pictures = '<frame width="9cm" height="6cm"><image/></frame><frame width="2cm" height="2cm"><image/></frame>'
    found = text_document(
        f"<p>Up by {framed('sum')} a year.{framed('chart')}</p><p>{framed('loop')}{pictures}</p>",
        chart=f"<d><body><chart><title><p>Cargo</p></title>{table}</chart></body></d>",
        sum="<math><semantics><msup><mi>x</mi><mn>2</mn></msup><annotation>x sup 2</annotation></semantics></math>",
        loop=f"<d><body><text>{framed('')}</text></body></d>",
    )
    assert found.replace("{2}", "2").split("\n\n") == [
        "Up by $x^2$ a year.",
        "Chart: Cargo",
        "| Year | Tons |\n| --- | --- |\n| 2023 | 41 |\n| 2024 |  |",
        "(An embedded file was not read.)",
        "[Figure: a picture with no description]",
    ]


def test_opendocument_headings_have_their_automatic_numbers():
    styles = (
        '<outline-style><l level="1" num-format="1"/><l level="2" num-format="a" display-levels="2"/></outline-style>'
        '<list-style name="annex"><l level="1" num-format="I" num-prefix="Annex " num-suffix=":"/></list-style>'
        '<style name="bare" list-style-name=""/>'
    )
    body = (
        '<h style-name="bare">Preface</h><h>Ships</h><h outline-level="2">Hulls</h>'
        '<h outline-level="2">Masts</h><h is-list-header="true">Aside</h><h>Ports</h>'
        '<h outline-level="2">Quays</h><h outline-level="3">Steps</h>'
        '<list style-name="annex"><list-item><h>Tides</h></list-item></list>'
    )
    assert text_document(body, styles).split("\n\n") == [
        "# Preface", "# 1 Ships", "## 1.a Hulls", "## 1.b Masts", "# Aside", "# 2 Ports",
        "## 2.a Quays", "### Steps", "# Annex I: Tides",
    ]  # fmt: skip


def test_xls_keeps_text_boxes_and_marks_charts_and_embedded_files():
    def record(kind, data=b""):
        return struct.pack("<HH", kind, len(data)) + data

    def shape(kind, rest=b""):
        return record(0x5D, struct.pack("<4H", 0x15, 18, kind, 1).ljust(22, b"\0") + rest)

    book = xlwt.Workbook()
    book.add_sheet("Cargo").write(0, 0, "Tons")
    stream, end = book.get_biff_data(), record(0xA)
    stream = stream.removesuffix(end) + record(0x809, b"\0\6\x20\0".ljust(16, b"\0"))
    stream += record(0x100D, b"\0\0\7\0By year") + end
    stream += shape(8, struct.pack("<9H", 7, 2, 2, 8, 2, 0, 9, 2, 0))
    stream += shape(6) + record(0x1B6, struct.pack("<9H", 0, 0, 0, 0, 0, 5, 8, 0, 0))
    stream += record(0x3C, b"\0Draft") + record(0x3C, bytes(8)) + end
    xlwt.CompoundDoc.XlsDoc().save(file := io.BytesIO(), stream)
    assert read(file.getvalue()).content.endswith(
        "Tons\n\n[Figure: a chart, By year]\n\n(An embedded file was not read.)\n\nDraft"
    )


def test_word_and_slides_mark_embedded_files_and_large_pictures():
    Image.new("L", (8, 8)).save(png := io.BytesIO(), "PNG")
    note, mark = "(An embedded file was not read: Excel.Sheet.12.)", "Figure: a picture"
    document, deck = docx.Document(), pptx.Presentation()
    shapes = deck.slides.add_slide(deck.slide_layouts[6]).shapes
    for inches in (0.5, 4):
        document.add_picture(png, docx.shared.Inches(inches))
        shapes.add_picture(png, 0, 0, docx.shared.Inches(inches))._element.nvPicPr.cNvPr.set(
            "descr", ""
        )
    shapes.add_ole_object(io.BytesIO(b"x"), "Excel.Sheet.12", 0, 0, 9, 9)
    for file in (document, deck):
        assert read(saved(file)).content.count(mark) == 1
    assert [each.code for each in read(saved(document)).warnings] == ["LITTLE_TEXT"]
    assert note in read(saved(deck)).content
    embedded = '<w:r><w:object><OLEObject ProgID="Excel.Sheet.12"/></w:object></w:r>'
    assert read(word_of(f"<w:p>{run('See ')}{embedded}</w:p>")).content == f"See {note}"


def test_opendocument_is_known_wherever_its_mimetype_stands():
    content = "<d><body><text><p>Tides</p></text></body></d>"
    assert read(zipped({"content.xml": content, "mimetype": kinds.ODT}, 0)).content == "Tides"


def field(settings, instruction="", shown=""):
    mark = '<w:r><w:fldChar w:fldCharType="{}">{}</w:fldChar></w:r>'
    begin = mark.format("begin", f"<w:ffData>{settings}</w:ffData>")
    said = f"<w:r><w:instrText>{instruction}</w:instrText></w:r>{mark.format('separate', '')}"
    return begin + said + shown + mark.format("end", "")


def styled(text, font):
    return f"<w:r><w:rPr>{font}</w:rPr><w:t>{text}</w:t></w:r>"


def formula(kind, settings="", **parts):
    inner = (f"<m:{name}><m:r><m:t>{text}</m:t></m:r></m:{name}>" for name, text in parts.items())
    return f"<m:oMath><m:{kind}>{settings}{''.join(inner)}</m:{kind}></m:oMath>"


RAISED = '<w:vertAlign w:val="superscript"/>'
CHOICES = '<w:result w:val="1"/><w:listEntry w:val="Basic"/><w:listEntry w:val="Gold"/>'


@pytest.mark.parametrize(
    ("paragraph", "text"),
    [
        (run("5 ") + styled("m", '<w:rFonts w:ascii="Symbol"/>') + run("g"), "5 μg"),
        ('<w:r><w:sym w:font="Symbol" w:char="F02D"/><w:t>7</w:t></w:r>', "−7"),
        ('<w:r><w:sym w:font="Wingdings" w:char="F0FE"/></w:r>', "☑"),
        ("<w:r><w:t>12</w:t><w:ptab/><w:t>500</w:t><w:cr/><w:t>34</w:t></w:r>", "12 500\n34"),
        ('<w:r><w:t>34</w:t><w:br w:type="page"/><w:t>56</w:t></w:r>', "34\n56"),
        (run("10") + styled("-", RAISED) + styled("3", RAISED), "10^-3"),
        (run("10") + styled("6", '<w:position w:val="8"/>'), "10^6"),
        (field(f"<w:ddList>{CHOICES}</w:ddList>"), "Gold"),
        (field('<w:checkBox><w:default w:val="0"/><w:checked/></w:checkBox>'), "☒"),
        (field('<w:checkBox><w:default w:val="0"/></w:checkBox>'), "☐"),
        (
            f"<w:sdt><w:sdtPr><w:checkbox/></w:sdtPr><w:sdtContent>{run('☒')}</w:sdtContent></w:sdt>",
            "☒",
        ),
        (f"<w:moveFrom>{run('old')}</w:moveFrom><w:unknown>{run('new')}</w:unknown>", "new"),
        (
            f"<w:r><w:ruby><w:rt>{run('ひ')}</w:rt><w:rubyBase>{run('日')}</w:rubyBase></w:ruby></w:r>",
            "日",
        ),
        (f"<w:pPr><w:rPr><w:del/></w:rPr></w:pPr>{run('Pay')}</w:p><w:p>{run('day')}", "Payday"),
        (formula("sPre", sub=6, sup=14, e="C"), "_{6}^{14}C"),
        (
            formula("f", '<m:fPr><m:type m:val="noBar"/></m:fPr>', num=5, den=2),
            r"\begin{matrix}5 \\ 2\end{matrix}",
        ),
    ],
)
def test_a_word_paragraph_reads_as_word_shows_it(paragraph, text):
    assert read(word_of(f"<w:p>{paragraph}</w:p>"), "text").content == text


def test_word_has_links_bookmarks_code_quotes_and_comments():
    def paragraph(style, inner):
        return f'<w:p><w:pPr><w:pStyle w:val="{style}"/></w:pPr>{inner}</w:p>'

    link = field("", 'HYPERLINK "https://example.com/" \\l "oil"', run("Shop"))
    mark = '<w:r><w:commentReference w:id="0"/></w:r>'
    body = '<w:bookmarkStart w:name="care"/>' + paragraph("Heading2", run("Care"))
    body += (
        f'<w:p>{link}{run(", ")}<w:hyperlink w:anchor="care">{run("up")}</w:hyperlink>{mark}</w:p>'
    )
    body += "".join(paragraph("C", run(text)) for text in ("if wet:", "", "  stay()"))
    body += paragraph("Q", run("Ride.")) * 2
    style = '<w:style w:styleId="{}"><w:name w:val="{}"/></w:style>'
    found = read(
        word_of(
            body,
            styles=f"<w:styles {W}>{style.format('C', 'Code')}{style.format('Q', 'Quote')}</w:styles>",
            comments=f'<w:comments {W}><w:comment w:id="0" w:author="Ann"><w:p>{run("Why?")}{mark}</w:p></w:comment></w:comments>',
        )
    )
    assert found.content == (
        "## Care\n\n[Shop](https://example.com/#oil), [up](#care)[^1]\n\n"
        "```\nif wet:\n\n  stay()\n```\n\n> Ride.\n>\n> Ride.\n\n[^1]: Comment by Ann: Why?"
    )
    assert found.outline[0].anchor == "care"


def test_the_cells_of_a_word_table_are_in_their_columns():
    def row(settings, *cells):
        inner = (
            f"<w:tc><w:tcPr>{own}</w:tcPr><w:p>{run(text)}</w:p></w:tc>" for text, own in cells
        )
        return f"<w:tr><w:trPr>{settings}</w:trPr>{''.join(inner)}</w:tr>"

    rows = row('<w:gridBefore w:val="1"/><w:tblHeader/>', ("2023", ""), ("2024", ""))
    rows += row("", ("Sales", '<w:vMerge w:val="restart"/>'), ("10", ""), ("20", ""))
    rows += row("<w:del/>", ("Gone", ""), ("1", ""), ("2", ""))
    rows += row("", ("", "<w:vMerge/>"), ("30", '<w:gridSpan w:val="2"/>'))
    found = read(word_of(f"<w:tbl>{rows}</w:tbl>"), "text")
    assert found.content == "\t2023\t2024\nSales\t10\t20\nSales\t30\t"
    lone = row("", ("Total", ""), ("12", ""))
    assert read(word_of(f"<w:tbl>{lone}</w:tbl>")).content == "Total | 12"
    header = row("<w:tblHeader/>", ("Part", ""), ("Size", ""))
    assert read(word_of(f"<w:tbl>{header}</w:tbl>")).content == "| Part | Size |\n| --- | --- |"


def test_word_numbers_follow_list_styles_and_legal_numbering():
    level = '<w:lvl w:ilvl="{}"><w:numFmt w:val="{}"/><w:lvlText w:val="{}"/>{}</w:lvl>'
    levels = level.format(0, "upperRoman", "Article %1", "")
    levels += level.format(1, "decimalZero", "%1.%2", '<w:isLgl/><w:pStyle w:val="Sub"/>')
    rules = (
        f'<w:numbering {W}><w:abstractNum w:abstractNumId="0"><w:styleLink w:val="Law"/>{levels}</w:abstractNum>'
        '<w:abstractNum w:abstractNumId="1"><w:numStyleLink w:val="Law"/></w:abstractNum>'
        '<w:num w:numId="1"><w:abstractNumId w:val="1"/></w:num></w:numbering>'
    )
    listed = '<w:pPr><w:numPr><w:numId w:val="1"/></w:numPr></w:pPr>'
    styles = f'<w:styles {W}><w:style w:styleId="Sub">{listed}</w:style></w:styles>'
    body = f'<w:p>{listed}{run("Rent")}</w:p><w:p><w:pPr><w:pStyle w:val="Sub"/></w:pPr>{run("Due")}</w:p>'
    body += f"<w:p>{listed}<m:oMathPara>{formula('box', e='x')}</m:oMathPara></w:p>"
    found = read(word_of(body, numbering=rules, styles=styles))
    assert found.content == "Article I Rent\n\n1.01 Due\n\nArticle II\n\n$$\nx\n$$"


def test_opendocument_items_have_the_numbers_that_are_shown():
    styles = (
        '<list-style name="L"><l level="1" num-format="1" num-suffix="."/>'
        '<l level="2" num-format="a" num-prefix="(" num-suffix=")"/></list-style>'
    )
    inner = "<list><list-item><p>{}</p></list-item></list>"
    body = (
        f'<list style-name="L" id="x"><list-item><p>Rent</p>{inner.format("Due")}</list-item></list>'
        '<list style-name="L"><list-item start-value="7"><p>Other</p></list-item></list>'
        f'<list style-name="L" continue-list="x"><list-item>{inner.format("Late")}</list-item>'
        "<list-item><p>Keys</p></list-item></list>"
    )
    found = text_document(body, styles)
    assert found == "1. Rent\n\n   (a) Due\n7. Other\n\n   (b) Late\n2. Keys"


def test_a_slide_has_lettered_items_and_symbols():
    deck = pptx.Presentation()
    deck.slides.add_slide(deck.slide_layouts[1]).placeholders[1].text = "5 mg\n5 \uf06dg in 5 mm"
    parts, name = unzipped(saved(deck)), "ppt/slides/slide1.xml"
    parts[name] = parts[name].replace(
        b"<a:p><a:r>",
        b'<a:p><a:pPr><a:buAutoNum type="alphaLcParenR"/></a:pPr><a:r><a:rPr><a:sym typeface="Symbol"/></a:rPr>',
    )
    assert read(zipped(parts)).content == "## Slide 1\n\na) 5 mg\n\nb) 5 μg in 5 mm"


def test_lettered_items_on_a_slide_stay_under_their_item():
    deck = pptx.Presentation()
    frame = deck.slides.add_slide(deck.slide_layouts[1]).placeholders[1].text_frame
    frame.text = "Pack\nTent\nPegs\nStove\nGo\nNorth"
    for paragraph, level in zip(frame.paragraphs, [0, 1, 2, 1, 0, 1], strict=True):
        paragraph.level = level
    parts, name = unzipped(saved(deck)), "ppt/slides/slide1.xml"
    lettered = b'<a:pPr lvl="1"><a:buAutoNum type="alphaLcParenR"/></a:pPr>'
    parts[name] = parts[name].replace(b'<a:pPr lvl="1"/>', lettered)
    assert read(zipped(parts)).content == (
        "## Slide 1\n\n- Pack\n\n  a) Tent\n  - Pegs\n\n  b) Stove\n- Go\n\n  a) North"
    )


def test_an_opendocument_sub_item_in_a_list_of_its_own_keeps_its_indent():
    item = "<list><list-item>{}</list-item></list>".format
    body = item("<p>Pack</p>") + item(item("<p>Tent</p>")) + item("<p>Go</p>")
    assert text_document(body, "") == "- Pack\n  - Tent\n- Go"


def test_a_cell_or_a_span_in_a_symbol_font_has_the_signs_that_are_drawn():
    new, old = openpyxl.Workbook(), xlwt.Workbook()
    new.active.cell(1, 1, "ü").font = openpyxl.styles.Font(name="Wingdings")
    old.add_sheet("Sheet").write(0, 0, "ü", xlwt.easyxf("font: name Wingdings"))
    assert [read(saved(book)).content for book in (new, old)] == ["## Sheet\n\n✓"] * 2
    style = '<style name="S"><text-properties font-name="Symbol"/></style>'
    assert text_document('<p>5 <span style-name="S">m</span>g</p>', style) == "5 μg"


def test_a_book_keeps_its_cdata():
    chapter = "<style><![CDATA[ a {} div > b { display: none } ]]></style><div><b>x</b></div>"
    assert (
        read(epub({"a": chapter + "<pre><![CDATA[a <b> &c]]></pre>"}), "text").content == "a <b> &c"
    )


def test_an_opendocument_form_has_its_values():
    form = (
        '<forms><form><text id="a" current-value="1250"/><checkbox id="b" label="Paid" current-state="checked"/>'
        '<listbox id="c"><option label="Basic"/><option label="Gold" current-selected="true"/></listbox></form></forms>'
    )
    controls = "".join(f'<control control="{name}"/>' for name in "abc")
    menu = (
        '<param name="Dropdown_ListEntry" value="A"/><param name="Dropdown_ListEntry" value="B"/>'
    )
    fields = f'<fieldmark>{menu}<param name="Dropdown_Selected" value="1"/></fieldmark> <fieldmark type="FORMCHECKBOX"/>'
    assert text_document(f"{form}<p>Rent{controls}{fields}</p>") == "Rent 1250 ☒ Paid Gold B ☐"


def test_a_link_on_a_range_is_on_each_of_its_cells():
    book = openpyxl.Workbook()
    book.active.append(["a", "b", "c"])
    book.active["A1"].hyperlink = "https://example.com/"
    book.active["A1"].hyperlink.ref = "A1:B1048576"
    assert (
        "| [a](https://example.com/) | [b](https://example.com/) | c |" in read(saved(book)).content
    )


def test_each_category_of_a_chart_has_its_outer_label():
    deck, data = pptx.Presentation(), CategoryChartData()
    for year in ("2023", "2024"):
        category = data.add_category(year)
        category.add_sub_category("H1"), category.add_sub_category("H2")
    data.add_series("Tons", [1, 2, 3, 4])
    shapes = deck.slides.add_slide(deck.slide_layouts[6]).shapes
    shapes.add_chart(XL_CHART_TYPE.LINE, 0, 0, 9, 9, data)
    assert read(saved(deck), "text").content.endswith("2023 H2\t2\n2024 H1\t3\n2024 H2\t4")


def word_paragraph(inner, settings=""):
    return f"<w:p><w:pPr>{settings}</w:pPr>{inner}</w:p>"


def word_table(*rows):
    """A cell is its text, or its settings and what it holds."""

    def cell(given):
        settings, inner = ("", word_paragraph(run(given))) if isinstance(given, str) else given
        return f"<w:tc><w:tcPr>{settings}</w:tcPr>{inner}</w:tc>"

    inner = "".join(f"<w:tr>{''.join(map(cell, row))}</w:tr>" for row in rows)
    return f"<w:tbl>{inner}</w:tbl>"


def sign(font, code, settings=""):
    return f'<w:r><w:rPr>{settings}</w:rPr><w:sym w:font="{font}" w:char="{code}"/></w:r>'


def logo(inner=""):
    return f'<w:r><w:drawing><docPr descr="Logo">{inner}</docPr></w:drawing></w:r>'


HIDDEN, JOINED = "<w:vanish/>", "<w:rPr><w:del/></w:rPr>"
NOTE_MARK = '<w:footnoteReference w:id="2"/>'
SHOP = 'HYPERLINK "https://example.com/"'


@pytest.mark.parametrize(
    ("paragraph", "markdown"),
    [
        (logo('<hlinkClick id="shop"/>'), "[Logo](https://example.com/)"),
        (field("", SHOP, logo()), "[Logo](https://example.com/)"),
        (
            field("", f'{SHOP.lower()} \\o "Tip" \\l "oil"', run("a")),
            "[a](https://example.com/#oil)",
        ),
        (
            field("", SHOP, f"{run('a')}<w:r>{NOTE_MARK}</w:r>"),
            "[a](https://example.com/)[^1]\n\n[^1]: Note.",
        ),
        (f"{run('a')}<w:r><w:rPr>{HIDDEN}</w:rPr>{NOTE_MARK}</w:r>", "a[^1]\n\n[^1]: Note."),
        (
            f'<w:pPr><w:pStyle w:val="C"/></w:pPr>{run("x = 5")}<w:r>{NOTE_MARK}</w:r>',
            "```\nx = 5[^1]\n```\n\n[^1]: Note.",
        ),
        (f'<w:pPr><w:pStyle w:val="Heading2"/></w:pPr>{styled("a", "<w:b/>")}', "## a"),
        (f'<w:pPr><w:outlineLvl w:val="-5"/></w:pPr>{run("a")}', "a"),
        (
            styled("A ", "<w:b/>") + styled("big", "<w:b/><w:i/>") + styled(".", "<w:b/>"),
            "**A** ***big*.**",
        ),
        (sign("Symbol", "F0B4", '<w:rFonts w:ascii="Symbol"/>'), "×"),
        (sign("Segoe UI Symbol", "2611") + sign("Wingdings", "81"), "☑①"),
        (sign("Wingdings 3", "F071") + sign("Webdings", "F061"), "▼✓"),
        (f"<w:del><m:oMathPara>{formula('box', e='x')}</m:oMathPara></w:del>{run('a')}", "a"),
        (f"{run('a')}<m:oMath><m:r><w:rPr>{HIDDEN}</w:rPr><m:t>x</m:t></m:r></m:oMath>", "a"),
        (f"<w:r>{formula('box', e='x')}</w:r>", "$x$"),
        (f"<w:t>a</w:t><w:r>{run('b')}<w:t>1<w:br/>2</w:t></w:r>", "ab1 2"),
        (word_paragraph(run("12")) + word_table(["3", "4"]), "12\n\n3 | 4"),
        (f"</w:p>{run('a')}<w:p>", "a"),
        (f"<w:pPr>{JOINED}</w:pPr>{run('Pay')}</w:p><w:bookmarkEnd/><w:p>{run('day')}", "Payday"),
    ],
)
def test_word_keeps_what_a_paragraph_shows_and_no_more(paragraph, markdown):
    style = '<w:style w:styleId="{}"><w:name w:val="{}"/></w:style>'
    data = word_of(
        f"<w:p>{paragraph}</w:p>",
        relations=f'<Relationship Id="shop" Type="{RELATION}/hyperlink" Target="https://example.com/"/>',
        styles=f"<w:styles {W}>{style.format('C', 'Code')}{style.format('Heading2', 'Titre 2')}</w:styles>",
        footnotes=f'<w:footnotes {W}><w:footnote w:id="2"><w:p>{run("Note.")}</w:p></w:footnote></w:footnotes>',
    )
    assert read(data).content == markdown


def test_a_page_header_has_no_hidden_or_moved_text():
    inner = f"{run('Final')}{styled('Secret', HIDDEN)}<w:moveFrom>{run('Draft')}</w:moveFrom>"
    found = read(word_of("", header=f"<w:hdr {W}><w:p>{inner}</w:p></w:hdr>"))
    assert found.content == "Page header: Final"
    assert [(each.reason, each.length) for each in found.omitted] == [("hidden", 6)]


def test_a_word_heading_is_named_by_its_first_bookmark_though_it_has_a_text_box():
    marks = '<w:bookmarkStart w:name="care"/><w:bookmarkStart w:name="_Toc1"/>'
    box = f"<w:r><w:pict><w:txbxContent><w:p>{run('Boxed')}</w:p></w:txbxContent></w:pict></w:r>"
    heading = word_paragraph(marks + run("Oil") + box, '<w:pStyle w:val="Heading1"/>')
    assert [each.anchor for each in read(word_of(heading)).outline] == ["care"]


def test_a_long_deletion_is_read_in_one_pass():
    """Were the runs moved on from paragraph to paragraph, this would take minutes."""
    gone = word_paragraph(f"<w:del>{run('old')}</w:del><w:proofErr/>", JOINED)
    assert read(word_of(gone * 8000 + word_paragraph(run("new")))).content == "new"


def test_a_word_cell_merges_only_with_the_one_just_above():
    wide = '<w:gridSpan w:val="2"/>', word_paragraph(run("3"))
    merged = "<w:vMerge/>", word_paragraph(run("5"))
    found = read(word_of(word_table(["1", "2"], [wide], ["4", merged])), "text")
    assert found.content.split("\n")[-3:] == ["1\t2", "3\t", "4\t5"]


def test_the_short_cells_beside_a_nested_table_stay_side_by_side():
    inner = "", word_table(["Net", "10"])
    nested = "", word_table(["a", "1"], ["b", "2"])
    found = read(word_of(word_table(["Total", "12"], [inner, nested])))
    assert found.content.startswith("Total | 12\n\nNet | 10\n\n|")
