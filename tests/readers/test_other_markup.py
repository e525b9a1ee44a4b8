"""Kinds of page that users report, each in several markups that no class name gives away."""

import pytest

from browserfetch.readers.html.read import read_html

URL = "https://news.test/story"
SCRIPT = "<script src=/a.js></script>"
PUBLISHED = "<link rel=canonical href=/story>"
PRODUCT = "<meta property=og:type content=product>"
PROSE = "".join(
    f"<p>Queue {n} keeps its jobs in order, and hands each one to the first worker that is idle.</p>"
    for n in range(8)
)
SHIPPING = "We ship on Mondays to all of the islands."
RETURNS = "Send it back within thirty days for a refund."
NOTE = "Counted in March by the warden."
HEADLINES = [
    "Council votes to close the old swimming baths",
    "Ferry fares to rise again in the spring",
    "Rare orchid is found on a roundabout",
    "School choir wins the county cup at last",
]


def content(html):
    return read_html(html, URL).content


def answers(count):
    return "".join(
        f"<div class=reply><b>user{n}</b><div>{PROSE.replace('Queue', f'Line {n}.')}</div></div>"
        for n in range(count)
    )


@pytest.mark.parametrize(
    "pair",
    [
        "<div><div class=q>{}</div><div style='display:none'>{}</div></div>",
        "<h3>{}</h3><div hidden>{}</div>",
        "<li><button>{} <svg></svg></button><p hidden>{}</p></li>",
        "<dt>{}</dt><dd style='max-height:0;overflow:hidden'>{}</dd>",
    ],
)
def test_panels_with_no_roles_are_read_under_their_labels(pair):
    panels = pair.format("Delivery", SHIPPING) + pair.format("Returns", RETURNS)
    page = f"<main><h1>Help</h1>{PROSE}<div>{panels}</div></main>"
    text = content(SCRIPT + page)
    assert (
        text.index("Delivery") < text.index(SHIPPING) < text.index("Returns") < text.index(RETURNS)
    )
    assert SHIPPING not in content(page)


def test_tabs_are_known_by_their_count():
    tabs = f"<div><span>Delivery</span><span>Returns</span></div><div>{SHIPPING}</div><div hidden>{RETURNS}</div>"
    assert f"**Returns**\n\n{RETURNS}" in content(f"<main>{PROSE}<div>{tabs}</div></main>")


@pytest.mark.parametrize(
    "page",
    [
        "<div><h1>Why so slow?</h1><div>{}</div></div><main>{}</main>",
        "<main><header><h1>Why so slow?</h1><div>{}</div></header><section>{}</section></main>",
        "<div><span>{}</span><button>Vote</button></div><div>{}</div>",
    ],
)
def test_a_short_question_stays_above_its_long_answers(page):
    question = "mine takes an hour, any ideas"
    assert question in content(PUBLISHED + page.format(question, answers(9)))


@pytest.mark.parametrize(
    "page",
    [
        "<div>We and our partners use cookies to measure adverts.</div><a href=/c?ok=1>Yes, fine</a> <a href=/c?ok=0>No thanks</a>",
        "<div><span>We use cookies and device data to show adverts.</span><div onclick=a()>Allow all</div><div onclick=b()>Refuse all</div></div>",
        "<main><p>Wir verwenden Cookies für Werbung.</p><ul><li>Informationen auf einem Gerät speichern und abrufen<li>Personalisierte Anzeigen und Inhalte messen</ul><button>Zustimmen</button><a href=/abo>Abo abschließen</a></main>",
    ],
)
def test_a_request_for_consent_is_a_wall(page):
    assert [each.code for each in read_html(page, URL).warnings] == ["CONSENT_WALL"]


@pytest.mark.parametrize(
    "choices",
    [
        "<div><div><span>Fit</span><select name=o><option>Short<option>Long</select></div></div>",
        "<div>Size:</div><div><a href='#'>Short</a><a href='#'>Long</a></div>",
        "<div>Size:</div><div><a href='#' title=Short><img src=s.png></a><a href='#' title=Long><img src=l.png></a></div>",
        "<p>Length</p><div><div role=button>Short</div><div role=button>Long</div></div>",
    ],
)
def test_variants_are_listed(choices):
    page = f"{PRODUCT}<main><h1>Smock</h1>{PROSE}{choices}<p><button>Add to cart</button></main>"
    assert "Short; Long" in content(page)


def test_a_setting_that_is_listed_says_which_is_chosen():
    menu = "<label>Colour <select><option>Red<option selected>Green</select></label>"
    assert content(menu) == "Colour: Red; Green (selected)"


@pytest.mark.parametrize(
    ("mark", "elsewhere"),
    [
        ("<sup><a href=#f>1</a></sup>", f"<div hidden><div id=f>{NOTE}</div><p>Secret</p></div>"),
        (f"<label for=s></label><input type=checkbox id=s hidden><span hidden> {NOTE}</span>", ""),
        ("<sup>1</sup>", f"<footer><p><sup>1</sup> {NOTE}</p><p>© Secret</p></footer>"),
        (f"<button aria-describedby=f>1</button><span id=f role=tooltip hidden>{NOTE}</span>", ""),
        ("<a href=#f>*</a>", f"<aside><p id=f>* {NOTE}</p></aside>"),
    ],
)
def test_a_note_outside_the_flow_is_kept(mark, elsewhere):
    text = content(
        f"{PUBLISHED}<main><h1>Eels</h1>{PROSE}<p>Ninety{mark} came.</p></main>{elsewhere}"
    )
    assert text.count(NOTE) == 1 and "Secret" not in text


@pytest.mark.parametrize(
    "card",
    [
        "<div><a href=https://news.test/{}>{}</a></div>",
        "<article><h2><a href=/{}>{}</a></h2><p>A line about this story of the day.</p></article>",
    ],
)
def test_headlines_after_an_article_go(card):
    cards = "".join(card.format(*each) for each in enumerate(HEADLINES))
    text = content(
        f"{PUBLISHED}<main><article><h1>Eels</h1>{PROSE}</article><div>{cards}</div></main>"
    )
    assert "Queue 7" in text and "orchid" not in text
