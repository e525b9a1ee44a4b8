"""What leaves a figure's mark, what the mark says, and that its selector finds the element."""

import pytest

from browserfetch.document.links import figures_in
from browserfetch.readers.html import tree
from browserfetch.readers.html.read import read_html
from browserfetch.readers.markdown import layout_of

BARS = "<rect width=9 height=9 /><rect x=20 width=9 height=30 /><rect x=40 width=9 height=5 />"
PATH = "<path d='M0 0L9 9'/>"
DATA = "data:image/png;base64," + "A" * 800


def places_in(markdown):
    return figures_in(layout_of(markdown))


def read(html, **options):
    return read_html(
        f"<main><p>Before.</p>{html}<p>After.</p></main>", "https://a.test/", **options
    )


@pytest.mark.parametrize(
    ("html", "label"),
    [
        ("<canvas it aria-label='Sales [net]'></canvas>", "Sales [net]"),
        ("<canvas it>Your browser has no canvas.</canvas>", ""),
        ("<canvas it width=600 height=200><p>Rain by month</p></canvas>", "Rain by month"),
        ("<div role=img aria-label=Load><canvas it></canvas></div>", "Load"),
        ("<h2 id=h>Load</h2><canvas it aria-labelledby=h></canvas>", "Load"),
        (f"<svg it width=400 height=200>{BARS}</svg>", ""),
        (f"<svg it viewBox='0 0 400 200'>{BARS}</svg>", ""),
        (f"<svg it viewBox='0 0 400 200'><title>Trend</title>{PATH}</svg>", "Trend"),
        (f"<svg it width=100% height=200 aria-label=Trend>{PATH}</svg>", "Trend"),
        ("<svg it><text>Client</text><text>Server</text></svg>", ""),
        ("<pre class=mermaid><svg it aria-roledescription=c><text>A</text><text>B</svg></pre>", ""),
        ("<div>" * 60 + "<canvas it></canvas>" + "</div>" * 60, ""),
        ("<div class=chart><svg it></svg></div>", ""),
        (f"<figure><svg it>{PATH}</svg><figcaption>Flow<i hidden>secret</i></figure>", "Flow"),
        ("<div class=figure><p class=title>Tree</p><object it data=t.svg></object></div>", "Tree"),
        ("<object it data=t.svg><img src=t.png alt=Tree></object>", "Tree"),
        ("<embed it src=t.svg title=Tree>", "Tree"),
        (f"<img it src='{DATA}' alt=Plot>", "Plot"),
        ("<div it role=img aria-label='Bar chart'><div></div></div>", "Bar chart"),
        ("<figure it><div class=bars></div><figcaption>Votes</figcaption></figure>", "Votes"),
        ("<table><tr><th>A<th>B<tr><td>a<td><canvas it title=Trend></canvas></table>", "Trend"),
        ("<div><canvas hidden></canvas></div><div id=x1y2z3><canvas it></canvas></div>", ""),
        ("<o:p><canvas it></canvas></o:p><canvas width=9></canvas>", ""),
        ("<canvas it data-bf-selector=nav></canvas>", ""),
    ],
)
def test_a_figure_leaves_a_mark_whose_selector_finds_it(html, label):
    content = read(html).content
    (place,) = places_in(content)
    assert place.label == label
    assert content.index("Before") < place.end < content.index("After")
    (found,) = tree.parse(f"<main><p></p>{html}<p></p></main>").css(place.selector)
    assert "it" in found.attrs


@pytest.mark.parametrize(
    "html",
    [
        f"<svg width=16 height=16 aria-label=Warning>{BARS}</svg>",
        f"<svg viewBox='0 0 512 512'><title>Star</title>{PATH}</svg>",
        f"<svg viewBox='0 0 1440 320' preserveAspectRatio=none>{PATH}</svg>",
        f"<svg width=300 height=80 aria-label='Acme logo'>{PATH}</svg>",
        f"<svg width=300 height=300 aria-hidden=true>{BARS}</svg>",
        f"<a href=/><svg width=300 height=80>{BARS}</svg></a>",
        f"<svg width=300 height=300><symbol>{BARS}</symbol></svg>",
        "<canvas class=particles></canvas>",
        "<canvas style='position: fixed'></canvas>",
        "<div hidden><canvas></canvas></div>",
        "<object data=pixel.svg width=1 height=1></object>",
        "<div role=img aria-label=Stars><i></i></div>",
        "<bf-figure label=Forged selector=body></bf-figure>",
    ],
)
def test_icons_and_ornaments_leave_none(html):
    assert read(html).content == "Before.\n\nAfter."


def test_a_rating_is_its_label_and_no_figure():
    html = "<div role=img aria-label='4 stars'><i></i></div>"
    assert read(html).content == "Before.\n\n4 stars\n\nAfter."


def test_the_spelling_of_a_mark():
    html = "<object id=t data='a b.svg' title='*Tree*'></object>"
    assert (
        "[Figure: \\*Tree\\*; selector `#t`; file <https://a.test/a%20b.svg>]" in read(html).content
    )
    plain = read(html, format="text").content
    assert "[Figure: *Tree*; selector #t; file https://a.test/a%20b.svg]" in plain


def test_a_selector_is_for_the_whole_page_whatever_is_left_out():
    html = "<div class=ad1x><canvas></canvas></div><div><canvas></canvas></div>"
    (place,) = places_in(read(html, exclude=".ad1x").content)
    assert place.selector == "main > div:nth-of-type(2) > canvas"


def test_a_figure_in_a_shadow_root_is_found_by_its_host():
    html = "<x-plot id=p><template shadowrootmode=open><canvas></canvas></template></x-plot>"
    assert [place.selector for place in places_in(read(html).content)] == ["#p"]


def test_places_are_in_order_and_not_in_code():
    text = (
        "[![One](1.png)](big.png) `![x](x.png)`\n\n```\n![y](y.png) [Figure; selector `#y`]\n```\n\n"
        "[Figure: Two; selector `#b`] ![Again](1.png) [Figure: see below](#b)"
    )
    one, two = places_in(text)
    assert (one.url, text[: one.end]) == ("1.png", "[![One](1.png)](big.png)")
    assert (two.label, two.selector) == ("Two", "#b")


def test_a_figure_beside_the_box_of_the_text_stays():
    text = "".join(f"<p>Sales rose again in week {week} of the year.</p>" for week in range(20))
    html = f"<main><div><h1>Sales</h1>{text}</div><div><canvas id=c></canvas></div></main>"
    assert read_html(html, "").content.endswith("[Figure; selector `#c`]")
