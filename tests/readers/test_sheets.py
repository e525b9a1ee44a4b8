"""A cell reads as what it means, in a workbook of any kind and in a CSV file."""

import docx
import openpyxl
import pytest
import xlwt
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont
from openpyxl.styles import Font
from samples import excel, saved, unzipped, zipped

from browserfetch import Page, TooLarge
from browserfetch.readers.delimited import tables_of
from browserfetch.readers.office import kinds
from browserfetch.readers.office.number_formats import formatter
from browserfetch.readers.office.read import read_document
from browserfetch.readers.sniff import decode, sniff

SHEET = "xl/worksheets/sheet1.xml"


def read(data, format="markdown"):
    return read_document(data, sniff(data, "")[1], "", format, 10**7).content


def column(data):
    return [line.strip("| ") for line in read(data).splitlines()[4:]]


def with_cells(cells, is_stale=False):
    parts = unzipped(excel([["Value"]]))
    rows = "".join(f'<row r="{n}"><c r="A{n}" {cell}</c></row>' for n, cell in enumerate(cells, 2))
    parts[SHEET] = parts[SHEET].replace(b"</sheetData>", f"{rows}</sheetData>".encode())
    flag = b'fullCalcOnLoad="1"'
    assert flag in parts["xl/workbook.xml"]
    parts["xl/workbook.xml"] = parts["xl/workbook.xml"].replace(flag, flag * is_stale)
    return zipped(parts)


@pytest.mark.parametrize(
    ("code", "value", "text"),
    [
        ("#,##0.00;[Red]#,##0.00", -1234.5, "-1,234.50"),
        ("[Red][<0]0.0;0.0", -2, "-2.0"),
        ('"$"0;[Red]"$"0', -3, "-$3"),
        ("0.00;[Red]-0.00", -2, "-2.00"),
        ('0 "CR";0 "DR"', -7, "7 DR"),
        ("0.00", -0.001, "0.00"),
        ("0.00", 1.005, "1.01"),
        (";;;", 12.5, "12.5"),
        ('_("$"* #,##0.00_);_("$"* \\(#,##0.00\\);_("$"* "-"??_);_(@_)', -1234.5, "$(1,234.50)"),
        ('_(* #,##0_);_(* \\(#,##0\\);_(* "-"??_);_(@_)', 0, "-"),
        ("#,##0.00\\ [$€-407]", 1234.5, "1,234.50 €"),
        ('0.0,,"M"', 12_345_678, "12.3M"),
        ("0.0#", 2, "2.0"),
        ("[<=9999999]###-####;(###) ###-####", 5551234567, "(555) 123-4567"),
        ("0.00E+00", 99999.5, "1.00E+05"),
        ("##0.0E+0", 0.00012, "120.0E-6"),
        ("# ?/?", 2.75, "2 3/4"),
        ("# ?/8", 0.5, "4/8"),
        ('General" m"', -1.5, "-1.5 m"),
        ("dddd, mmmm d, yyyy", 45356, "Tuesday, March 5, 2024"),
        ('yyyy"年"m"月"d"日"', 45356, "2024年3月5日"),
        ("yyyy-mm-dd", 1, "1900-01-01"),
        ("yyyy-mm-dd", -1, "-1"),
        ("yyyy-mm-dd", 1e9, "1000000000"),
        ("mm:ss.00", 61.256 / 86400, "01:01.26"),
        ("h:mm a/p", 0.5, "12:00 p"),
        ("[mm]:ss", 0.05, "72:00"),
    ],
)
def test_number_formats(code, value, text):
    assert formatter(code)(value) == text


def test_a_sign_and_a_value_survive_conditions_and_bare_units():
    assert formatter('[>=1000000]0,,"M";0,"K"')(-2_500_000) == "-2500K"
    assert formatter("[<1]0%;0")(-5) == "-500%"
    assert formatter("0.00 EUR")(3) == "3.00 EUR"
    assert formatter("#,##0 USD")(1200) == "1,200 USD"
    assert formatter("# ?/8")(0.3125) == "3/8"


def test_dates_may_count_from_1904():
    assert formatter("yyyy-mm-dd", True)(1) == "1904-01-02"


MEANT = ["-1234.50", "10^6", "~~40~~", "~~old~~ new"]


def test_xlsx_keeps_signs_superscripts_and_strikes():
    book = openpyxl.Workbook()
    power = CellRichText("10", TextBlock(InlineFont(vertAlign="superscript"), "6"))
    mixed = CellRichText(TextBlock(InlineFont(strike=True), "old"), " new")
    for value in ("Value", -1234.5, power, 40, mixed):
        book.active.append([value])
    book.active["A2"].number_format = "0.00;[Red]0.00"
    book.active["A4"].font = Font(strike=True)
    assert column(saved(book)) == MEANT
    assert "~~40~~" in read(saved(book), "text")
    assert "<td><s>40</s></td>" in read(saved(book), "html")


def test_xls_keeps_signs_superscripts_and_strikes():
    book = xlwt.Workbook()
    sheet = book.add_sheet("Sheet")
    sheet.write(0, 0, "Value")
    sheet.write(1, 0, -1234.5, xlwt.easyxf(num_format_str="0.00;[Red]0.00"))
    sheet.write_rich_text(2, 0, ["10", ("6", xlwt.easyfont("escapement superscript"))])
    sheet.write(3, 0, 40, xlwt.easyxf("font: struck_out on"))
    sheet.write_rich_text(4, 0, [("old", xlwt.easyfont("struck_out on")), (" new", xlwt.Font())])
    assert column(saved(book)) == MEANT


def test_ods_keeps_signs_superscripts_strikes_and_formulas():
    styles = '<style name="up"><t text-position="super 58%"/></style><style name="out"><t text-line-through-style="solid"/></style>'
    cells = [
        "><p>Value</p>",
        'value="-1234.5"><p>1234.50</p>',
        '><p>10<span style-name="up">6</span></p>',
        'style-name="out"><p>40</p>',
        '><p><span style-name="out">old</span> new</p>',
        'formula="of:=[.A2]*2" value="0">',
    ]
    rows = "".join(f"<table-row><table-cell {cell}</table-cell></table-row>" for cell in cells)
    content = (
        f'<d>{styles}<body><spreadsheet><table name="S">{rows}</table></spreadsheet></body></d>'
    )
    *found, formula = column(zipped({"mimetype": kinds.ODS, "content.xml": content}, 0))
    assert (found, formula.replace("\\", "")) == (MEANT, "=[.A2]*2")


def test_a_formula_that_was_never_calculated_is_not_zero():
    cells = [
        "><f>B1+1</f><v>0</v>",
        "><f>B1+2</f><v>2</v>",
        "><f>B1+3</f>",
        't="str"><f>""</f><v></v>',
    ]
    assert column(with_cells(cells, is_stale=True)) == ["=B1+1", "2", "=B1+3"]
    assert column(with_cells(cells)) == ["0", "2", "=B1+3"]


def test_a_shared_formula_is_given_for_its_own_cell():
    cells = ['><f t="shared" si="0">LOG10(B2)+B$2&amp;"B2"</f>', '><f t="shared" si="0"/>']
    assert column(with_cells(cells))[1] == '=LOG10(B3)+B$2&"B2"'


def test_what_no_cell_depends_on_cannot_damage_a_workbook():
    parts = unzipped(excel())
    for name, tags in {
        SHEET: "sheetView row c pageMargins",
        "xl/workbook.xml": "workbookView",
        "xl/styles.xml": "xf",
    }.items():
        for tag in tags.split():
            assert f"<{tag} ".encode() in parts[name]
            parts[name] = parts[name].replace(f"<{tag} ".encode(), f'<{tag} odd="x" '.encode())
    parts["xl/styles.xml"] = parts["xl/styles.xml"].replace(b'family val="2"', b'family val="999"')
    assert read(zipped(parts)) == read(excel())


def test_word_marks_a_double_strike_and_one_that_a_style_gives():
    document = docx.Document()
    document.styles.add_style("Gone", 2).font.strike = True
    paragraph = document.add_paragraph()
    paragraph.add_run("40").font.double_strike = True
    paragraph.add_run(" then ")
    paragraph.add_run("30", "Gone")
    paragraph.add_run(" now 25", "Gone").font.strike = False
    assert read(saved(document)) == "~~40~~ then ~~30~~ now 25"


@pytest.mark.parametrize(
    "text",
    [
        "Item,Price\r\n" + "".join(f"Widget {n},£{n}.50\r\n" for n in range(200)),
        "Date,Description,Amount\r\n01/03/2024,Rent,£950.00\r\n",
        "id,v\r\n" + "Tea,£2\r\n" * 20,
        "item,price\r\nTea,¥300\r\nRice,¥500\r\n",
        "Artikel;Preis\r\nSchraube;1,20 €\r\n",
        "What,Value\r\nHeat,20°C\r\nGrain,5µm\r\nError,±2\r\n",
    ],
    ids=range(6),
)
def test_a_csv_file_from_excel_keeps_its_signs(text):
    assert decode(text.encode("cp1252"), "text/csv", "text") == text


@pytest.mark.parametrize(
    "text",
    [
        'Part,Price\nChain,"1,20"\n"Bell ""A""",3\n',
        'Part;Price\r\nChain;1,20\r\n"Bell ""A""";3',
        'Part\tPrice\rChain\t1,20\r"Bell ""A"""\t3\r',
        'sep=;\r\nPart;Price\r\nChain;1,20\r\n"Bell ""A""";3\r\n',
        'Prices,,\n,,\nPart, Price,\n\nChain, "1,20",\n"Bell ""A""",3,\n,,\n',
    ],
    ids=range(5),
)
def test_a_csv_file_has_its_table(text):
    [table] = tables_of(text)
    assert (table.header, table.rows) == (["Part", "Price"], [["Chain", "1,20"], ['Bell "A"', "3"]])
    assert table.caption == ("Prices" if "Prices" in text else "")


@pytest.mark.parametrize(
    ("url", "label", "text", "count"),
    [
        ("https://a.test/x", "text/csv", "a,b\n1,2", 1),
        ("https://a.test/x", kinds.XLS, "a,b\n1,2", 1),
        ("https://a.test/x", "application/octet-stream", "a,b\n1,2", 1),
        ("https://a.test/x.csv?v=2", "text/plain", "a,b\n1,2", 1),
        ("https://a.test/x", "", "Dear Ann, thanks.\nYours, Bo", 0),
    ],
)
def test_csv_is_known_by_its_label_name_or_content(url, label, text, count):
    media_type = sniff(text.encode(), label)[1]
    page = Page.model_construct(url=url, content_type=media_type, content=text, total_length=0)
    assert [table.rows for table in page.tables] == [[["1", "2"]]] * count


def test_a_quotation_mark_that_never_closes_is_named():
    with pytest.raises(TooLarge, match="never closed"):
        tables_of('a,b\n"1,2\n' + "3,4\n" * 50_000)
