"""A chunk cites an anchor that is on the page, and that anchor leads back to the chunk."""

import pytest

import browserfetch
from browserfetch.document.excerpt.take import take
from browserfetch.document.links import figures_in
from browserfetch.options import FetchOptions
from browserfetch.results import Page, document_of

URL = "https://example.com/guide"
NAMES = ["alpha", "beta", "gamma"]


def convert(html, **options):
    return browserfetch.convert(html.encode(), url=URL, main_content=False, **options)


def cited(page):
    return [(each.url.partition("#")[2], each.content) for each in page.chunks()]


def test_an_anchor_made_from_a_title_is_not_cited():
    page = convert("<h1>Guide</h1><p>One.<h2 id=tls>TLS</h2><p>Two.<h3>If it is slow</h3><p>Three.")
    assert [anchor for anchor, _ in cited(page)] == ["", "tls", "tls"]
    assert take(document_of(page), FetchOptions(section="#if-it-is-slow")).content.endswith("ee.")


@pytest.mark.parametrize(
    "entry",
    [
        '<a name="{0}"></a><hr><div id="box-{0}"><p>SET {0}<p>About {0}.</div>',
        '<a name="{0}"></a><hr><p><b>SET {0}</b><p>About {0}.\n',
        '<p><a id="{0}"></a>SET {0}<p>About {0}.',
        '<p><b><a name="{0}">SET {0}</a></b><p>About {0}.',
        '<div id="{0}"><p><code>SET {0}</code><p>About {0}.</div>',
        '<ul><li><a name="{0}"></a>SET {0}<p>About {0}.</ul>',
    ],
)
def test_an_entry_is_cited_and_returned_by_its_own_anchor(entry):
    page = convert(
        f"<h2 id=list>List</h2><p>All.</p>{''.join(map(entry.format, NAMES))}<h2>End</h2>"
    )
    stored = Page.model_validate_json(page.model_dump_json())
    assert stored == page and cited(stored) == cited(page)
    for name in NAMES:
        (content,) = (text for anchor, text in cited(page) if anchor == name)
        section = take(document_of(page), FetchOptions(section=f"#{name}")).content
        assert f"About {name}." in content and section.strip() == content
        assert section.count("About") == 1


def test_a_rule_under_a_heading_is_no_chunk():
    page = convert("<h2 id=list>List</h2><a name=one></a><hr><p>SET one")
    assert cited(page) == [("one", "## List\n\n---\n\nSET one")]


def test_an_id_on_every_paragraph_does_not_cut_the_section():
    page = convert("<h2 id=s>S</h2>" + "".join(f"<p id=p{n}>Words {n}." for n in range(5)))
    assert [anchor for anchor, _ in cited(page)] == ["s"]


def test_a_sites_own_markdown_has_anchors_too():
    text = '# Guide\n\nAll.\n\n<a name="one"></a>\n\nFirst.\n\n<a id=two></a>Second.\n'
    page = browserfetch.convert(text.encode(), url=f"{URL}.md", media_type="text/markdown")
    assert page.content == text
    assert [anchor for anchor, _ in cited(page)] == ["guide", "one", "two"]


def test_an_id_follows_the_place_and_a_hash_the_text():
    html = "<h2>A</h2><p>{}<h2>B</h2><p>Second part.<p>{}"
    old = convert(html.format("Short.", "Third part.")).chunks(24)
    new = convert(html.format("Other words.", "Third part.")).chunks(24)
    assert [each.id for each in old] == [each.id for each in new]
    assert len({each.id for each in old}) == 3
    assert [a.hash == b.hash for a, b in zip(old, new, strict=True)] == [False, True, True]


@pytest.mark.parametrize("options", [{}, {"links": "text"}])
@pytest.mark.parametrize(
    "cell",
    [
        '340<sup><a href="/how">2</a></sup>',
        '<b>340</b><sup><a href="/how">2</a>,<a href="/why">3</a></sup>',
        '340<a href="/how"><sup>2</sup></a>',
        '340<sup><a href="#">2</a></sup>',
    ],
)
def test_a_footnotes_mark_does_not_join_its_number(cell, options):
    page = convert(f"<table><tr><th>Office<th>People<tr><td>South<td>{cell}</table>", **options)
    ((_, people),) = page.tables[0].rows
    assert people.startswith(("340[2]", "340^2"))
    assert Page.model_validate_json(page.model_dump_json()).tables == page.tables


def test_the_tables_of_a_sites_own_markdown():
    text = (
        "a | b\n--|--\n340<sup>2</sup> | [x][ref] \\| y\n\n[ref]: /x\n\n## Plans\n\n"
        "<table>\n<tr><th>Plan</th><th>Note</th></tr>\n\n<tr><td>a|b</td><td>*1*</td></tr>\n</table>"
    )
    page = browserfetch.convert(text.encode(), media_type="text/markdown")
    assert [(each.section, each.header, each.rows) for each in page.tables] == [
        ("", ["a", "b"], [["340^2", "x | y"]]),
        ("Plans", ["Plan", "Note"], [["a|b", "*1*"]]),
    ]


NESTED = (
    "<h1>Fares</h1><ul><li>Zones<ul><li>North<ul><li>First stop</li>"
    "<li>Map of the line <img src='/map.png' alt='Map' width=600 height=400></li></ul></ul></ul>"
    "<h2>Prices</h2><table><tr><th>Zone<th>Price"
    + "".join(f"<tr><td><a href='/z{n}'>Zone {n}</a><td><b>{n}</b> euros" for n in range(40))
    + f"</table><h2>Code</h2><pre>{'fare = zone * 2' * 30}\nprint(fare)</pre><p>The end.</p>"
)


@pytest.mark.parametrize(
    "options",
    [
        {"max_length": 400},
        {"max_length": 300, "start_index": "| [Zone 10]"},
        {"section": "Prices", "max_length": 200},
        {"section": "Code", "max_length": 200},
        {"pattern": "Zone 3[01]|print"},
        {"prompt": "price of zone 17", "max_length": 600},
    ],
    ids=str,
)
async def test_an_excerpt_knows_its_layout_and_agrees_with_its_json(fetcher, site, options):
    url = site.add("/", NESTED)
    if row := options.get("start_index"):
        whole = await fetcher.fetch(url, main_content=False)
        options = options | {"start_index": whole.content.index(row) + 2}
    page = await fetcher.fetch(url, main_content=False, **options)
    again = Page.model_validate_json(page.model_dump_json())
    assert document_of(page).layout is document_of(page).layout  # It is not read anew.
    assert (page.tables, page.chunks(120)) == (again.tables, again.chunks(120))
    assert page.tables or options.get("section") == "Code"


async def test_an_excerpt_that_starts_within_a_link_has_no_address_in_its_cell(fetcher, site):
    url = site.add("/", NESTED)
    start = (await fetcher.fetch(url, main_content=False)).content.index("10](")
    page = await fetcher.fetch(url, main_content=False, start_index=start)
    assert page.tables[0].rows[0] == ["10", "10 euros"]


async def test_an_excerpt_that_starts_deep_in_a_list_has_its_figure(fetcher, site):
    url = site.add("/", NESTED)
    start = (await fetcher.fetch(url, main_content=False)).content.index("    - Map")
    page = await fetcher.fetch(url, main_content=False, start_index=start)
    assert [each.label for each in figures_in(document_of(page).layout)] == ["Map"]
