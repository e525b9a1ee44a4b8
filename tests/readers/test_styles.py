"""What the plain route makes of a page's style sheets, and the limits of parsing."""

import pytest

from browserfetch import to_markdown
from browserfetch.readers.html import tree
from browserfetch.readers.html.bounds import MAX_ATTRIBUTES, MAX_COPIED
from browserfetch.readers.html.css.sheets import Linked
from browserfetch.readers.html.read import read_html
from browserfetch.readers.openapi.detect import embedded_descriptions

URL = "https://example.com/"
PROSE = "<p>Each job waits in its queue until a worker is free to take it.</p>" * 8
SCRIPT = "<script src=app.js></script>"
STORY = "<p>The eels came back once a ramp of bristles was bolted to the weir.</p>" * 4


def shows(css, head="", sheets=None):
    box = "<div class=box><i></i><p id=it class='a b md:off' lang=en>Sold out</p></div>"
    html = f"<!doctype html>{head}<style>{css}</style><main>{PROSE}{box}</main>"
    return "Sold out" in read_html(html, URL, sheets=sheets).content


@pytest.mark.parametrize(
    "css",
    [
        ".a{display:none}",
        "/* } */ .a::after{content:'}'} .x, MAIN .box > i + .a.b[lang] { DISPLAY : NONE }",
        r".md\:off{display:none}",
        "#it{display:none} .box .a.b{display:block}",
        ".a{display:block} .b{display:none}",
        ".a{display:none!important} #it{display:block}",
        ".a{display:none} :where(#it){display:block}",
        ".a{display:none} .box:hover .a{display:block}",
        ".a:not(:focus){position:absolute;left:-9999px}",
        ".a{max-height:0} .b{overflow:hidden}",
        ".box{visibility:hidden}",
        ".a{opacity:0}",
        "@media screen and (min-width:60em){.a{display:none}}",
        "@media print, (600px <= width < 2000px){.a{display:none}}",
        "@media not all and (max-width:600px){.a{display:none}}",
        "@supports (display:grid){.a{display:none}}",
        "@layer x{#it{display:block}} p.a{display:none}",
        "@layer x,y; @layer y{.a{display:none}} @layer x{#it{display:block}}",
        "@layer x{.a{display:none!important}} #it{display:block!important}",
        ".box{color:red; .a{&.b{display:none}}}",
        ".a{@media (min-width:1px){display:none}}",
        "@charset 'utf-8'; @font-face{src:url(//a/*.woff)} .a{display:none",
    ],
)
def test_a_sheet_hides(css):
    assert not shows(css)


@pytest.mark.parametrize(
    "css",
    [
        "/* .a{display:none} */ .x{content:'} .a{display:none}'}",
        ".a::before, .a:after, .a:hover, .x .a, main > .a, .a + i{display:none}",
        ".a{display:none} .b{display:block}",
        ".a{display:none} @media (min-width:768px){.a{display:block}}",
        "@media (max-width:600px){.a{display:none}} @media print{.a{display:none}}",
        "@media (prefers-color-scheme:dark){.a{display:none}}",
        "@keyframes a{p{display:none}}",
        ".box{visibility:hidden} .a{visibility:visible}",
        ".a{opacity:0;animation:appear 1s forwards}",
        ".box{font-size:0}",
        ".a{height:0;overflow:hidden;padding-bottom:56%}",
        "body{display:none} html{opacity:0}",
        # What cannot be judged may show, and never hides.
        "@container (width>1px){.a{display:none}}",
        ".a{display:none} @container (width>1px){.a{display:block}}",
        ".a:unheard-of{display:none}",
        ".a{display:none} .a:unheard-of{display:block}",
    ],
)
def test_a_sheet_does_not_hide(css):
    assert shows(css)


def test_linked_and_imported_sheets_apply_in_order():
    sheets = {
        URL + "a.css": Linked(URL + "v2/a.css", "@import 'b.css'; @import 'c.css' print;"),
        URL + "v2/b.css": Linked(URL + "v2/b.css", "@import '/a.css'; .a{display:none}"),
        URL + "v2/c.css": Linked(URL + "v2/c.css", ".a{display:block}"),
    }
    assert not shows("", "<link rel=stylesheet href=a.css>", sheets)
    assert not shows("@import url(a.css);", "", sheets)
    assert shows("@import url(a.css) layer(base); p{display:block}", "", sheets)
    assert shows(".b{display:block}", "<link rel=stylesheet href=a.css>", sheets)
    assert shows("", "<link rel=stylesheet href=a.css media=print>", sheets)
    assert shows("", "<link rel='alternate stylesheet' href=a.css>", sheets)
    assert shows("", "<link rel=stylesheet href=missing.css>", sheets)


def test_a_shadow_roots_sheet_stays_inside():
    shadow = "<template shadowrootmode=open><style>p{display:none}</style></template>"
    assert "Each job" in to_markdown(f"<div>{shadow}</div>{PROSE}")


def test_a_page_hidden_as_a_whole_is_read():
    html = f"<style>.wait{{display:none}}</style><main><div class=wait>{PROSE}</div></main>"
    document = read_html(f"{html}<div>{STORY}</div>{SCRIPT}", URL)
    assert "Each job" in document.content and not document.warnings


@pytest.mark.parametrize(
    ("part", "warns"),
    [
        (f"<div class=off>{STORY * 3}</div>", True),
        (f"<style>.ready .off{{display:block}}</style><div class=off>{STORY}</div>", True),
        (f"<div class=off id=s>{STORY}</div><script>$('#s').show()</script>", True),
        (f"<div class=off>{STORY}</div>", False),
        (f"<div class='off modal'>{STORY * 3}</div>", False),
        (f"<div class=off>{STORY * 4}</div>{STORY}", False),
    ],
)
def test_text_that_awaits_a_script_is_not_lost_in_silence(part, warns):
    html = f"<style>.off{{display:none}}</style><main>{PROSE}{part}</main>{SCRIPT}"
    assert [each.code for each in read_html(html, URL).warnings] == ["NOT_RENDERED"] * warns


@pytest.mark.parametrize(
    "css",
    [
        "main " + "div " * 14 + ".box{display:none}",
        f":is({'div ' * 30} nav div), div:has(~ div ~ div ~ nav){{display:none}}",
        "div{display:flex}" * 30_000,
        "a,b,i,u{" * 5000,
        "(" * 100_000 + "{display:none}",
    ],
    ids=["descendants", "arguments", "many", "nested", "unclosed"],
)
def test_a_hostile_sheet_leaves_the_markup_standing(css):
    html = f"<style>{css}</style><main>{'<div>' * 200}{PROSE}<p hidden>Secret</main>"
    content = to_markdown(html)
    assert "Each job" in content and "Secret" not in content


def test_xhtml_closes_its_empty_elements():
    html = (
        '<?xml version="1.0"?><html xmlns="http://www.w3.org/1999/xhtml"><head><title/>'
        '<script src="a.js" /></head><body><p><b/>Plain<br/>text</p></body></html>'
    )
    assert to_markdown(html).split() == to_markdown("<p>Plain<br>text</p>").split()


MANY = " ".join(f"a{number}='>'" for number in range(5000))


@pytest.mark.parametrize(
    "before", ["", "<script>if (a<b) x='</script>", "<!-- <a x=' -->", "<svg><style>"]
)
def test_a_tag_keeps_only_its_first_attributes(before):
    tag = tree.parse(f"{before}<p id=it {MANY}>Text").css_first("#it")
    assert (len(tag.attributes), tag.text()) == (MAX_ATTRIBUTES, "Text")


def test_repeated_body_tags_add_no_attributes_without_end():
    root = tree.parse("".join(f"<body a{number}>" for number in range(5000)))
    assert len(root.css_first("body").attributes) < MAX_ATTRIBUTES


def test_a_script_is_not_taken_for_a_tag():
    source = "a<b " + "word " * 1000
    assert tree.parse(f"<script>{source}</script>").css_first("script").text() == source


def test_reopened_elements_are_bounded_for_every_caller():
    unclosed = "".join(f"<b id={number}>" for number in range(1000))
    html = f"<p>openapi {unclosed}{'<p>x' * 3000}"
    assert len(tree.parse(html).css("b")) < 100_000
    assert embedded_descriptions(html) == []


def test_long_attributes_are_not_copied_into_every_paragraph():
    root = tree.parse(f"<p><b title={'x' * 50_000}><a href={'x' * 50_000}>{'<p>x' * 2000}")
    assert len(root.html) < MAX_COPIED


FIELDS = "<span class=name>amount</span><span class=kind>integer</span>"
SHEET = "<link rel=stylesheet href=site.css>"


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        (f"<div>{FIELDS}</div>", "amount integer"),
        (
            "<p><span class=a>Next</span><!-- --><span class=b><span>Pools</span></span>",
            "Next Pools",
        ),
        (f"<p>The word {FIELDS}</p>", "The word amountinteger"),
        (f"<p><code>{FIELDS}</code></p>", "`amountinteger`"),
        ("<p><span class=initial>O</span><span class=rest>nce</span></p>", "Once"),
        ("<p><span class=run>har</span><span class=run>bour</span></p>", "harbour"),
        ("<p><span class=a>東京</span><span class=b>大学</span></p>", "東京大学"),
    ],
)
def test_without_its_sheets_a_row_of_fields_is_no_single_word(markup, expected):
    assert to_markdown(SHEET + markup, URL) == expected


def test_a_page_whose_styles_are_known_is_not_second_guessed():
    sheets = {f"{URL}site.css": Linked(f"{URL}site.css", ".kind{color:red}")}
    assert read_html(f"{SHEET}<div>{FIELDS}</div>", URL, sheets=sheets).content == "amountinteger"
    assert to_markdown(f"<div>{FIELDS}</div>") == "amountinteger"
