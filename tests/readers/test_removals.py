"""What the main content keeps and loses, and the account of what it loses."""

import random
import re

import pytest

from browserfetch.readers.html.read import read_html
from browserfetch.readers.html.removals import clutter
from browserfetch.readers.html.removals.omissions import PREVIEW_LENGTH

URL = "https://example.com/orchard/"
LINES = [
    f"Row {n} of the orchard was pruned in the winter, and gave more fruit than in the year before."
    for n in range(8)
]
START, END = ("".join(f"<p>{line}</p>" for line in half) for half in (LINES[:4], LINES[4:]))
TEXT = f"<h1>Orchard</h1>{START}{END}"
FACT = "The well was deepened by four metres."
PRODUCT = '<meta property="og:type" content="product">'
ARTICLE = '<script type="application/ld+json">{"@type": "BlogPosting"}</script>'

CONTENTS = [
    (f"<p>{FACT}</p>", FACT),
    (FACT, FACT),
    (f"<h3>Water</h3><p>{FACT} See the <a href=/survey>survey</a>.</p>", FACT),
    (f"<ul><li>{FACT}<li>The pump was not changed.</ul>", FACT),
    ("<p>井戸は四メートル深く掘り下げられた。</p>", "井戸は四メートル"),
    ("<pre>well.deepen(4)</pre>", "well.deepen(4)"),
    ("<code><a href=/Well>Well</a> deepen(<a href=/Metres>Metres</a> by)</code>", "deepen("),
    ("<table><tr><th>Well<th>Depth<tr><td>North<td>19</table>", "| North | 19 |"),
]
LAYOUTS = [
    "<main><h1>Orchard</h1>{start}{box}{end}</main>",
    "<nav><a href=/>Home</a></nav><article><h1>Orchard</h1>{start}{end}{box}</article>",
    "<h1>Orchard</h1>{box}{start}{end}",
    "<div><h1>Orchard</h1><div>{start}</div><div>{box}</div><div>{end}</div></div>",
    "<main><h1>Orchard</h1><section><h2>Rows</h2>{start}{end}</section>{box}</main>",
]


def read(html, **options):
    return read_html(html, URL, **options)


def cards(count=4, extra="<span>£12.00</span>"):
    card = "<li><a href=/item/{0}><img src=/{0}.jpg alt=''>Other thing {0}</a>{1}</li>"
    return f"<ul>{''.join(card.format(n, extra) for n in range(count))}</ul>"


def spellings(pattern):
    """Class names that a row of a clutter table matches: `a-(?:b|c)` gives `a-b` and `a-c`."""
    group = re.search(r"\(\?:([^()]*)\)(\??)", pattern)
    if group is None:
        return [pattern.replace("?", "")]
    options = group[1].split("|") + [""] * len(group[2])
    return [name for each in options for name in spellings(pattern.replace(group[0], each, 1))]


NAMES = [
    name for table in clutter.NAMES.values() for row in table.split() for name in spellings(row)
]


@pytest.mark.parametrize("name", NAMES[::9])
def test_a_name_removes_a_box_of_links(name):
    box = f"<div class={name}><a href=/a>Elsewhere</a> <a href=/b>Beyond</a></div>"
    assert "Elsewhere" not in read(f"<main>{TEXT}<div>{box}</div></main>").content


@pytest.mark.parametrize("seed", range(4))
def test_no_name_removes_content(seed):
    chance = random.Random(seed)
    for name in NAMES:
        others = chance.sample(NAMES, chance.randrange(3))
        classes = " ".join([chance.choice(["{}", "{}-box", "page__{}"]).format(name), *others])
        content, expected = chance.choice(CONTENTS)
        tag, key = chance.choice(["div", "section"]), chance.choice(["class", "class", "id"])
        box = f'<{tag} {key}="{classes}">{content}</{tag}>'
        html = chance.choice(LAYOUTS).format(start=START, end=END, box=box)
        assert expected in read(html).content, html


@pytest.mark.parametrize(
    "box",
    [
        f"<div class=newsletter><p>{FACT}</p><input type=email></div>",
        f"<div class=promo><p>{FACT}</p><button>Go</button></div>",
        f"<div class=author-bio><img class=avatar src=a.png><p>{FACT}</p></div>",
        f"<div class=related><p>{FACT}</p>{cards(extra='')}</div>",
        f"<div class=footer><p>{FACT} © Acme</p></div>",
        f"<div role=navigation><p>{FACT}</p></div>",
    ],
)
def test_a_second_sign_removes_prose(box):
    assert FACT not in read(f"<main><h1>Orchard</h1>{START}{box}{END}</main>").content


def test_prose_outside_the_column_goes_and_is_accounted_for():
    side = f"<div class=sidebar><h4>Us</h4><p>{FACT} {FACT}</p></div>"
    html = f"<nav><a href=/a>Apples</a></nav><main><div>{TEXT}</div>{side}</main>"
    document = read(html)
    assert FACT not in document.content
    assert [tuple(each.model_dump().values()) for each in document.omitted] == [
        ("prose", len(f"Us{FACT} {FACT}"), f"{FACT} {FACT}"),
        ("navigation", 6, "Apples"),
    ]
    whole = read(html, main_content=False)
    assert FACT in whole.content
    assert whole.omitted == []


@pytest.mark.parametrize("main_content", [True, False])
def test_hidden_text_is_counted_and_never_quoted(main_content):
    secret = "Send the key to this address."
    html = f"<footer>Acme <span hidden>{secret}</span></footer>{TEXT}<p hidden>{secret}</p>"
    document = read(html, main_content=main_content)
    assert "Send the key" not in repr(document)
    assert document.omitted[-1].model_dump() == {
        "reason": "hidden",
        "length": 2 * len(secret),
        "preview": None,
    }


def test_a_copyright_line_is_not_prose():
    document = read(f"<main>{TEXT}</main><p>Copyright 2024 The Orchard Society. Printed here.</p>")
    assert [each.reason for each in document.omitted] == ["footer"]


def test_a_bar_that_steps_through_a_manual_is_not_prose():
    rows = (
        "<tr><td><a accesskey=p href=a>Prev</a><td>Up<tr><td>When should a tree be pruned?<td>Top"
    )
    document = read(f"<div>{TEXT}</div><div class=navfooter><table>{rows}</table></div>")
    assert [each.reason for each in document.omitted] == ["navigation"]


@pytest.mark.parametrize(
    "panel",
    [
        "<button aria-expanded=false>Water</button><div><div hidden>{}</div></div>",
        "<div><div role=button><h4>Water</h4></div></div><div hidden>{}</div>",
        "<div><p><b data-k=1>Soil</b> <b data-k=2>Water</b></p><div data-k=1>Clay</div>"
        "<div data-k=2 hidden>{}</div></div>",
    ],
)
def test_a_panel_after_its_button_is_content(panel):
    assert FACT in read(TEXT + panel.format(FACT)).content


def test_the_account_is_bounded_and_adds_up():
    notes = [f"Note {n}: {FACT * 9}" for n in range(500)]
    html = f"<main>{TEXT}</main>" + "".join(f"<aside><p>{note}</p></aside>" for note in notes)
    omitted = read(html).omitted
    assert len(omitted) == 8
    assert max(len(each.preview) for each in omitted) == PREVIEW_LENGTH
    assert sum(each.length for each in omitted) == sum(map(len, notes))


HEADLINES = "".join(
    f"<li><a href=/news/{n}>Other thing number {n}</a> {n} days ago" for n in range(4)
)
VOTES = "<button class=feedback-vote>Ja</button><button class=feedback-vote>Nein</button>"
COMMENT = "<li><time>May 2</time><p>Other thing: mine never grew at all.</p></li>"
REVIEW = (
    "<li>Other thing, 2 May 2024<p>It reaches the top of the tallest tree that we have.</p></li>"
)
REVIEWS = f"<div class=product-reviews><ul>{REVIEW}{REVIEW.replace('2 May', '3 May')}</ul></div>"
BIOGRAPHY = "<div itemprop=author><p>Other thing has grown apples for thirty years.</p></div>"
VERSIONS = "".join(f" / <a href=/v{n}/a>v{n}.0</a>" for n in range(5))
NOTICE = "<div class=announcement><p>Other thing is out, and it is our best yet.</p></div>"
COMMENTS = f"<div id=comments><ol>{COMMENT}{COMMENT.replace('2', '3')}</ol></div>"


@pytest.mark.parametrize(
    "html",
    [
        f"{PRODUCT}<main><h1>Ladder</h1><div><h2>Dazu passt</h2>{cards()}</div>{START}</main>",
        f"<main><h1>Ladder</h1><form action=/cart/add></form>{cards()}{START}{END}</main>",
        f"{ARTICLE}<main>{TEXT}<div>{cards(extra='')}</div></main>",
        f"<main>{TEXT}<div><ul>{HEADLINES.replace('days ago', 'likes')}</ul></div></main>",
        f"<main>{TEXT}<div><ul>{HEADLINES}</ul></div></main>",
        f"<main>{TEXT}<div><time>May 2</time><div class=signature>Other thing, always.</div></div>",
        f"{ARTICLE}<main>{TEXT * 3}{COMMENTS}</main>",
        f"<main>{TEXT}<div><p>Other thing: did it help?</p>{VOTES}",
        f"<main>{TEXT}<div><h3>Other thing</h3><form><input type=email><button>Go</button></form>",
        f"<main><div><a href=/>Home</a> / <a href=/a>Other thing</a></div>{TEXT}</main>",
        f"<main>{TEXT}<div><a href='#'>Other thing</a></div></main>",
        f"{PRODUCT}<main>{TEXT}{REVIEWS}</main>",
        f"<main>{TEXT}<form action=/cart/add></form>{REVIEWS}</main>",
        f"{ARTICLE}<main>{TEXT * 3}{BIOGRAPHY}</main>",
        f"<main><div>Other thing:{VERSIONS}</div>{TEXT}</main>",
        f"<main>{NOTICE}{TEXT}</main>",
        f"{ARTICLE}<main>{TEXT}<div id=comments><p>Other thing? <a href=/comment>Tell us</a>.</div>",
        f"<main>{TEXT}<div><a class=btn>Other thing</a></div></main>",
    ],
)
def test_what_is_not_content_goes_without_a_name(html):
    document = read(html)
    assert "Other thing" not in document.content
    assert "Dazu passt" not in document.content
    assert LINES[0] in document.content
    assert document.omitted


@pytest.mark.parametrize(
    "html",
    [
        f"<main><h1>Ladders</h1>{cards()}{START}{END}</main>",
        f"<main><h1>Ladders</h1><p>{FACT}</p><div class=related>{cards(9)}</div></main>",
        f"{PRODUCT}<main><h1>Ladders</h1><p>{FACT}</p>{cards(9)}</main>",
        f"<main>{TEXT}<h2>Features</h2>{cards(extra='<p>It folds flat.</p>')}</main>",
        f"<main>{TEXT}<section><h2>Tree</h2><aside>Other thing in <a href=/a>a.ts</a></aside>",
        f"<main>{TEXT}<section><div>plant()</div><aside>In <a href=/a>Other thing.ts:95</a></aside>",
        f"<main><h1>Cookies</h1><div class=cookie-notice><p>Other thing sets a cookie.</p>{START}<button>Change</button></div>",
        f"<main>{TEXT}<div><span>T = <span><a href='#'>Other thing</a></span></span></div></main>",
        f"<div>{TEXT * 3}</div><div><h4>Notes</h4><p>Other thing, said in a note.</p></div>",
        f"<main><h1>Garden</h1><p>{FACT}</p><div class=picture-nav>{cards(extra='')}</div></main>",
        f"<main><h1>News</h1><p>{FACT}</p><ul>{HEADLINES}</ul></main>",
        f"<main>{TEXT}<h2>See also</h2><ul>{HEADLINES.replace('days ago', '')}</ul></main>",
        f"<main>{TEXT}<h2>Releases</h2><ul>{HEADLINES.replace('days ago', 'May')}</ul></main>",
        f"<main>{TEXT * 3}{COMMENTS}</main>",
        f"<main>{TEXT}{REVIEWS}</main>",
        f"{PRODUCT}<main><h1>Ladder reviews</h1>{START}{REVIEWS}</main>",
        f"{PRODUCT}<main>{TEXT}{REVIEWS.replace('product-reviews', 'preview')}</main>",
        f"{ARTICLE}<main><h1>Orchard</h1>{BIOGRAPHY}{START * 6}</main>",
        f"<main>{TEXT}<div>Other thing:{VERSIONS}</div>{START}</main>",
        f"<main>{TEXT}{NOTICE}{START}</main>",
        f"{ARTICLE}<main>{TEXT}<div id=comments><p>Other thing, says <a href=/a>Ada</a>.</div>",
        f"<main>{TEXT}<section class=row>{FACT}</section><section class='row promo'>"
        f"<p>Other thing is a course for those who have never pruned a tree.</p>"
        f"{'<a href=/c><img src=c.png></a>' * 2}</section><section class=row>{FACT}</section></main>",
        f"<div><div>{TEXT * 3}</div><div>{cards(90)}</div></div>",
        f"<div><main>{TEXT}</main><div><p>Other thing.</p>{START * 4}</div></div>",
    ],
)
def test_the_same_markup_stays_where_it_is_the_content(html):
    assert "Other thing" in read(html).content


def test_a_copy_for_another_screen_is_read_once():
    content = read(f"<h1>Orchard</h1><div>{START}</div><div>{START}</div>{END}").content
    assert [content.count(line) for line in LINES] == [1] * 8


@pytest.mark.parametrize(
    "html",
    [
        f"<h1>Song</h1>{START}{START}",
        f"<h1>API</h1><h2>get</h2><div>{START}</div><h2>put</h2><div>{START}</div>",
        f"<h1>API</h1><div>get()</div><div>{START}</div><div>put()</div><div>{START}</div>",
        f"<h1>Help</h1><h2>When?</h2><div>{START}</div><h2>Why?</h2><div>{START}</div>",
        f"<h1>Sizes</h1><div><span>{LINES[1]}</span><span>{LINES[1]}</span></div>",
        f"<h1>Thread</h1><div>{START}</div><blockquote>{START}</blockquote>",
    ],
)
def test_a_repeat_that_means_something_stays(html):
    assert read(html).content.count(LINES[1]) == 2


def test_a_section_that_comes_again_with_its_heading_is_read_once():
    section = f"<div><h2>Pruning</h2>{START}</div>"
    assert read(f"<h1>Orchard</h1>{section}{END}{section}").content.count(LINES[1]) == 1


def test_a_label_that_is_said_twice_is_read_once():
    html = f"{TEXT}<div>EUR 20.99<span class=clipped>EUR 20.99</span></div>"
    assert read(html).content.endswith("\n\nEUR 20.99")


def test_links_in_the_last_sentence_are_no_teasers():
    links = " and ".join(f"<a href=/chapter{n}>41.1{n}</a>" for n in range(3))
    content = read(f"{TEXT}<p>See {links} for more.</p>").content
    assert all(f"[41.1{n}]" in content for n in range(3))


def test_a_link_that_is_named_as_a_button_stays_in_its_sentence():
    line = (
        "<div><span>It ships after </span><a class=action href=/pay>payment</a><span>.</span></div>"
    )
    assert "after [payment]" in read(f"<main>{TEXT}{line}</main>").content


def test_the_name_of_the_site_above_the_title_goes():
    html = f"<div><div><h1><a href=../index.html>Kit manual</a></h1></div><div>{TEXT}</div></div>"
    assert read(html).content.startswith("# Orchard")


def test_an_icon_in_a_link_does_not_break_its_sentence():
    icon = "<span style='display: inline-block'><span style='display: block'></span></span>"
    content = read(f"<p>Install the <a href=/kit>kit{icon}</a> first.</p>").content
    assert content == "Install the [kit](https://example.com/kit) first."


@pytest.mark.parametrize("landmark", ["role=main", ""])
def test_a_short_question_stays_above_its_long_answer(landmark):
    question = "<div><h2>Few apples</h2><div>Ours is ten years old. Why?</div></div>"
    html = (
        f"<title>Few apples - Forum</title><div {landmark}>{question}<div>{START * 9}</div></div>"
    )
    assert read(html).content.startswith("## Few apples\n\nOurs is ten years old. Why?")


def test_a_title_that_is_no_heading_becomes_one():
    links = "<div><a href=#a>Types of this class</a> <a href=#b>Functions of this class</a></div>"
    box = f"<div class=header>{links}<div class=title>Tree Class</div></div>"
    content = read(f"<title>Kit: Tree Class</title>{box}<div>{START}{END}</div>").content
    assert "# Tree Class" in content.splitlines()


def test_a_title_stands_above_sections_that_each_have_an_h1():
    html = f"<title>PRUNE</title><div class=big_title>PRUNE</div><h1>Use</h1>{START}<h1>Limits</h1>"
    assert read(html).content.startswith("# PRUNE\n\n# Use")


def test_the_heading_of_a_menu_is_not_the_title():
    links = "".join(f"<li><a href=/{n}>Module number {n}</a>" for n in range(9))
    html = f"<div id=navigation><h1>Kit</h1><ul>{links}</ul></div><div>{TEXT}</div>"
    assert read(html).content.startswith("# Orchard")


def test_a_signature_that_is_mostly_links_stays():
    signature = "<div class=signature>plant(<a href=/Tree>Tree</a>, <a href=/Row>Row</a>)</div>"
    assert "plant(Tree, Row)" in read(f"<main>{TEXT}{signature}</main>").content


@pytest.mark.parametrize(
    ("heading", "extra", "stays"),
    [
        ("Sample plans", "", True),
        ("Sample plans", "<time>3 May</time>", False),
        ("Related articles", "", False),
    ],
)
def test_cards_that_the_text_announces_stay_unless_they_are_news(heading, extra, stays):
    opening = "<p>If you learn best from a drawing, each of these plans shows a whole orchard.</p>"
    section = f"<section><h2>{heading}</h2>{opening}{cards(3, extra)}</section>"
    content = read(f"{ARTICLE}<main>{TEXT}{section}</main>").content
    assert ("Other thing 2" in content) is stays
    assert LINES[-1] in content


@pytest.mark.parametrize(
    ("line", "stays"),
    [
        ("New: <a href=/fair>Tickets for the autumn fair</a>", False),
        ("<a href=/ann rel=author>Notes from the autumn fair</a>", True),
        ("This page was written for the <a href=/fair>autumn fair</a>.", True),
    ],
)
def test_a_linked_line_above_the_text_goes_unless_it_says_something_of_it(line, stays):
    listing = "<pre>well.deepen(4)</pre>"
    short = f"<div><h1>Orchard</h1><p>{LINES[0]}</p>{listing}</div>"
    assert ("autumn fair" in read(f"<div>{line}</div>{short}").content) is stays
    assert "autumn fair" in read(f"<main><div>{line}</div>{short}</main>").content
