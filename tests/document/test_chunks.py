import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from browserfetch.errors import InvalidOption
from browserfetch.readers.html.read import read_html
from browserfetch.results import Link, Page

URL = "https://example.com/guide"
PARSER = MarkdownIt("commonmark").enable("table")
CODE = "\n".join(f"line_{n} = call({n})" for n in range(60))
ROWS = "".join(f"<tr><td>key{n}<td>value {n}" for n in range(60))
GUIDE = f"""<title>Guide</title><h1 id=top>Spooler</h1><h2 id=set>Settings</h2><p>Two matter.
<dl><dt id=RATE><code>rate</code> (<a href=/types>integer</a>)<dd><p>Jobs a second.<p>At most 9.
<dt id="the depth">depth<dd>Jobs that wait.</dl><p>Both are read at the start.
<h2 id=code>Code</h2><pre>{CODE}</pre>
<h2 id=keys>Keys</h2><table><tr><th>Key<th>Value{ROWS}</table>"""


def page_of(html, url=URL, **changes):
    document = read_html(html, url, main_content=False)
    fields = {name: getattr(document, name) for name in ("content", "title", "outline", "anchors")}
    fields |= {"content_type": "text/html", "total_length": len(document.content)}
    return Page(url=url, requested_url=url, status=200, **fields | changes)


def test_each_chunk_has_its_anchor_and_headings():
    chunks = page_of(GUIDE).chunks()
    assert [(each.url.removeprefix(URL), each.headings) for each in chunks] == [
        ("#set", ["Spooler", "Settings"]),
        ("#RATE", ["Spooler", "Settings", "rate (integer)"]),
        ("#the%20depth", ["Spooler", "Settings", "depth"]),
        ("#set", ["Spooler", "Settings"]),
        ("#code", ["Spooler", "Code"]),
        ("#keys", ["Spooler", "Keys"]),
    ]
    assert chunks[0].content == "# Spooler\n\n## Settings\n\nTwo matter."
    assert chunks[1].content.endswith("At most 9.") and chunks[0].title == "Guide"


@given(st.integers(80, 2000))
@settings(max_examples=30, deadline=None)
def test_code_and_tables_stay_valid_and_whole(size):
    code, cells = [], []
    for chunk in page_of(GUIDE).chunks(size):
        assert len(chunk.content) <= size
        tokens = PARSER.parse(chunk.content)
        code += [each.content for each in tokens if each.type == "fence"]
        cells += [tokens[n + 1].content for n, each in enumerate(tokens) if each.type == "td_open"]
    assert "".join(code).strip() == CODE
    assert cells == [text for n in range(60) for text in (f"key{n}", f"value {n}")]


def test_a_lead_in_goes_with_its_example():
    html = f"<p>{'Some words. ' * 12}<p>For example:<pre>{CODE[:100]}</pre>"
    assert page_of(html).chunks(200)[1].content.startswith("For example:\n\n```\nline_0")


@pytest.mark.parametrize(
    ("url", "link", "cited"),
    [
        ("/#/api?id=old", "/#/api?id=set", "/#/api?id=set"),
        ("/#/api", "/#/help", "/#/api#set"),
        ("/api?id=x#old", "/help", "/api?id=x#set"),
    ],
)
def test_an_anchor_is_spelled_as_the_site_spells_it(url, link, cited):
    page = page_of(GUIDE, URL + url, links=[Link(url=URL + link)])
    assert page.chunks()[0].url == URL + cited


def test_an_excerpt_is_cut_at_its_own_headings():
    whole = page_of(GUIDE)
    excerpt = whole.model_copy(update={"content": whole.content[whole.outline[2].start :]})
    assert [(each.url, each.headings) for each in excerpt.chunks()] == [
        (f"{URL}#code", ["Code"]),
        (f"{URL}#keys", ["Keys"]),
    ]


def test_each_chunk_of_a_csv_has_the_header():
    rows = [f'{n},"two\nlines"' for n in range(9)]
    content = "\n".join(["id,note", *rows])
    page = Page(url=URL, requested_url=URL, status=200, content_type="text/csv", content=content)
    assert [each.content for each in page.chunks(30)] == [f"id,note\n{row}" for row in rows]


def test_nothing_gives_no_chunks_and_no_room_is_refused():
    assert page_of("").chunks() == []
    with pytest.raises(InvalidOption, match="max_length"):
        page_of(GUIDE).chunks(0)


def test_a_pdf_is_cited_by_its_pages():
    content = "[Page 1]\n\nThe first words.\n\n[Page 2]\n\nThe last words."
    anchors = {"page=1": 0, "page=2": content.index("[Page 2]")}
    page = page_of("", content=content, anchors=anchors, total_length=len(content))
    assert [each.url for each in page.chunks(30)] == [f"{URL}#page=1", f"{URL}#page=2"]


def test_a_term_with_an_empty_definition_owns_what_follows():
    html = "<dl><dt id=stop>stop()<dd></dl><p>Ends it.<h2>Next</h2><p>More."
    assert page_of(html).chunks()[0].content == "stop()\n\nEnds it."


@pytest.mark.parametrize("first", [f"<p>{'Mind the gap. ' * 12}</p>", "<pre>spool --drain</pre>"])
def test_no_chunk_ends_with_the_mark_of_an_alert(first):
    note = f'<div class="admonition note">{first}<p>Then restart it.</p></div>'
    page = page_of(f"<p>{'Jobs wait in the queue. ' * 5}</p>{note}")
    assert "[!NOTE]" in page.content
    for size in range(125, 200):
        assert not any(
            each.content.rstrip("> \n").endswith("[!NOTE]") for each in page.chunks(size)
        )
