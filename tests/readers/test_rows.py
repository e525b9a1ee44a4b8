"""Tables, `extract` and the list of controls, on the plain route."""

import pytest
from checks import codes, fails
from sites import PROSE

from browserfetch import Extract, Page
from browserfetch.readers.html.parts.read import read_parts

URL = "https://shop.example/tools/"
PRICES = """<table><caption>Prices <em>per piece</em></caption><tr><th>Tool<th>Price<th>Note
<tr><td rowspan=2><a href=/saw>Saw</a><td><s>12</s> 9<td>a|b *c* <code>x|y</code> &lt;i&gt; d\\e
<tr><td>-3<td>one<br>two</table>"""
SHOP = """<style>.old { display: none }</style><ul>
<li class=item data-sku=A1><i class=old>0</i><h2>Saw<span hidden> SECRET</span></h2>
  <b class="price old">SECRET</b><b class=price>9</b><a href=saw>More</a>
  <p><span class=tag>steel</span><span class=tag>sharp</span></p><script>SECRET</script>
<li class="item old"><h2>SECRET</h2>
<li class=item data-sku=B2><i></i><h2><div>Block</div><div>plane</div></h2>
</ul><x-card><template shadowrootmode=open><p class=item><i></i><b class=price>4</b></p></template></x-card>"""


def tables_of(markdown):
    return Page(url=URL, requested_url=URL, status=200, content=markdown).tables


def data_of(html, rows, selector=None, exclude=None, **fields):
    extract = Extract(rows=rows, fields=fields)
    chosen = {"selector": selector, "exclude": exclude}
    return read_parts(html, URL, extract=extract, controls=False, **chosen).data


def controls_of(html, **options):
    return [str(c) for c in read_parts(html, URL, extract=None, controls=True, **options).controls]


async def test_a_page_has_its_tables_as_plain_text(fetcher, site):
    bare = "<p>No caption.</p><table><tr><td>a<td>b<tr><td>c<td></table>"
    html = f"<h1>Tools</h1>{PROSE}{PRICES}{bare}<pre>| x |\n| --- |</pre>"
    page = await fetcher.fetch(site.add("/", html))
    first, second = page.tables
    assert (first.caption, first.section) == ("Prices per piece", "Tools")
    assert first.header == ["Tool", "Price", "Note"]
    assert first.rows == [["Saw", "~~12~~ 9", "a|b *c* x|y <i> d\\e"], ["Saw", "-3", "one\ntwo"]]
    assert (second.caption, second.header, second.rows) == ("", [], [["a", "b"], ["c", ""]])
    first.rows[0].clear()
    assert page.tables[0].rows[0]
    assert Page.model_validate_json(page.model_dump_json()).tables == page.tables


def test_a_page_that_was_asked_for_no_rows_stores_none():
    stored = Page(url=URL, requested_url=URL, status=200, content="a | b\n--- | ---").model_dump()
    assert not {"tables", "captions", "data", "controls"} & stored.keys()


@pytest.mark.parametrize(
    ("layout", "captions"),
    [
        ("Table 1: A,T,Table 2. B,T", ["Table 1: A", "Table 2. B"]),
        ("T,Table 1: A,T,Table 2. B", ["Table 1: A", "Table 2. B"]),
        ("T,Table 2 Sizes,T", ["", "Table 2 Sizes"]),
        ("Table 2.1 shows the sizes.,T", [""]),
    ],
)
def test_a_numbered_caption_may_stand_above_or_below(layout, captions):
    blocks = ["a | b\n--|--\n1 | 2" if each == "T" else each for each in layout.split(",")]
    assert [each.caption for each in tables_of("\n\n".join(blocks))] == captions


def test_tables_in_quotes_and_lists_with_formulas_and_references():
    markdown = "- > | a | b |\n  > |:-|-:|\n  > | $\\alpha*\\{x\\}*y$ | [doc][d] [^1] |\n\n[d]: /d\n\n[^1]: x"
    assert tables_of(markdown)[0].rows == [["$\\alpha*\\{x\\}*y$", "doc [^1]"]]


def test_extract_takes_text_and_attributes_and_nothing_hidden():
    tags = {"selector": ".tag", "all": True}
    data = data_of(
        SHOP, ".item", name="h2", price=".price", url="a@href", sku="@data-sku", tags=tags
    )
    assert [list(row.values()) for row in data] == [
        ["Saw", "9", f"{URL}saw", "A1", ["steel", "sharp"]],
        ["Block plane", None, None, "B2", []],
        [None, "4", None, None, []],
    ]
    assert data_of(SHOP, "li", all="")[0] == {"all": "Saw 9More steelsharp"}


@pytest.mark.parametrize("name", [":scope > :nth-child(2)", "> h2", "h2::text", " h2 "])
def test_a_field_as_people_spell_it(name):
    assert data_of(SHOP, "li", name=name) == [{"name": "Saw"}, {"name": "Block plane"}]


def test_extract_heeds_selector_and_exclude():
    assert data_of(SHOP, ".item", "ul", "[data-sku=A1]", sku="::attr(data-sku)") == [{"sku": "B2"}]


def test_extract_gives_no_password():
    html = "<p><input type=password value=hunter2><input name=cvv value=123><input value=ada></p>"
    assert data_of(html, "p", value={"selector": "input", "attribute": "value", "all": True}) == [
        {"value": ["ada"]}
    ]


@pytest.mark.parametrize(
    ("path", "extract", "code", "words"),
    [
        ("/", {"rows": "li.old", "fields": {"a": "h2"}}, "NO_MATCH", "li.old"),
        ("/", {"rows": "li", "fields": {"a": "h2[["}}, "INVALID_OPTION", "CSS"),
        ("/", {"name": "h2"}, "INVALID_OPTION", "fields"),
        ("/a.txt", {"rows": "li", "fields": {"a": "h2"}}, "NO_MATCH", "tables"),
    ],
)
async def test_an_extract_that_cannot_work_says_why(fetcher, site, path, extract, code, words):
    site.add("/", PROSE + SHOP)
    site.add("/a.txt", "Words.", "text/plain")
    with fails(code, words):
        await fetcher.fetch(site.url + path, extract=extract, render="never")


async def test_data_is_the_callers_own_and_leaves_the_content_alone(fetcher, site):
    url, extract = site.add("/", PROSE + SHOP), {"rows": "li", "fields": {"name": "h2"}}
    page = await fetcher.fetch(url, extract=extract, render="never")
    page.data[0].clear()
    again = await fetcher.fetch(url, extract=extract, render="never")
    assert again.age and again.data[0] == {"name": "Saw"}
    assert again.content == (await fetcher.fetch(url, render="never")).content


def test_controls_have_labels_and_selectors_and_no_values():
    html = """<form><label for=u>User <b>*</b></label><input id=u value=ada>
    <input type=password name=pw aria-label=Password value=hunter2><input type=hidden name=t>
    <label>Size <select id=ember1042><option>S<option>M</select></label>
    <table><tr><td>Notes<td><textarea name=n>typed</textarea></table>
    <label class=box><input type=checkbox checked style="display:none">Keep me</label>
    <input type=radio name=r value=y> Yes <input type=radio name=r value=n> No
    <input type=submit value=Go disabled></form>
    <div><button aria-haspopup=menu>Account</button><button aria-label=Close>x</button></div>
    <div><button>Copy</button><button>Copy<i hidden>SECRET</i></button></div>
    <div hidden><button>SECRET</button></div>"""
    assert controls_of(html) == [
        'text "User *" (#u)',
        'password "Password" (input[name=pw])',
        'select "Size" (select): S | M',
        'textarea "Notes" (textarea[name=n])',
        'checked checkbox "Keep me" (label.box)',
        'radio "Yes" (input[name=r][value=y])',
        'radio "No" (input[name=r][value=n])',
        'disabled button "Go" (input[type=submit])',
        'menu "Account" (body > div:nth-of-type(1) > button:nth-of-type(1))',
        'button "x" (button[aria-label=Close])',
        'button "Copy" (body > div:nth-of-type(2) > button:nth-of-type(1))',
        'button "Copy" (body > div:nth-of-type(2) > button:nth-of-type(2))',
    ]
    assert len(controls_of(html, selector="div", exclude="[aria-label]")) == 3


def test_too_many_controls_are_cut_with_a_warning():
    parts = read_parts("<button>Go</button>" * 501, URL, extract=None, controls=True)
    assert (len(parts.controls), parts.warnings[0].code) == (500, "TRUNCATED")


@pytest.mark.parametrize(
    ("button", "is_cut"),
    [
        ("<button>Load more (20)</button>", True),
        ("<button>Show more</button>", False),
        ("<button hidden>Load more</button>", False),
        ("<aside><button>Load more</button></aside>", False),
    ],
)
async def test_a_list_that_is_sent_in_part_says_how_to_go_on(fetcher, site, button, is_cut):
    page = await fetcher.fetch(site.add("/", f"<main>{PROSE}{button}</main><script>go()</script>"))
    assert (page.via, "FEED_CUT" in codes(page)) == ("http", is_cut)
    assert not is_cut or '"text": "Load more", "repeat": 20}' in page.warnings[0].message
