"""The index answers a selector as the parser's own engine does, and one parse serves two uses."""

import pickle
import random

import pytest

from browserfetch.options import Extract
from browserfetch.readers.html import tree
from browserfetch.readers.html.parts.read import read_parts
from browserfetch.readers.html.read import read_html
from browserfetch.readers.html.shell import survey
from browserfetch.readers.html.source import Source

URL = "https://example.com/"
TAGS = ["div", "section", "span", "aside", "x-card"]
ATTRIBUTES = [
    "",
    "class=a",
    "class='a Big-b'",
    "class=''",
    "id=c",
    "role=tab",
    "hidden",
    "data-bf='bold row'",
    "lang=en-GB",
]
SIMPLE = [
    *(".a", ".Big-b", "#c", "[role]", "[role=tab]", "[class*=big i]", "[class*=big]", "[class~=a]"),
    *("[class^=a]", "[class$='-b']", "[lang|=en]", "[class='']", "[class*='']", "[hidden]"),
    *(":not(.a)", ":is(span, [role])", ":not(div, #c)", ":first-child", ":has(> span)", ":empty"),
    *("[data-bf~=row]", "[class*='a big' i]"),
]  # fmt: skip


def markup(chance, depth):
    tags = chance.choices(TAGS, k=chance.randint(1, 3) if depth else 0)
    return "".join(
        f"<{t} {chance.choice(ATTRIBUTES)}>{markup(chance, depth - 1)}</{t}>" for t in tags
    )


def selector(chance):
    def compound():
        return chance.choice([*TAGS, "*"]) + "".join(chance.sample(SIMPLE, chance.randrange(3)))

    outer = (compound() + chance.choice([" ", " > ", " + "]) for _ in range(chance.randrange(2)))
    return "".join(outer) + compound()


@pytest.mark.parametrize("seed", range(3))
def test_the_index_agrees_with_the_parser_while_the_tree_changes(seed):
    chance = random.Random(seed)
    root = tree.parse("<!doctype html>" + "".join(markup(chance, 4) for _ in range(6)))
    tree.walk(root)
    matched = 0
    for step in range(400):
        if step % 40 == 0:
            one, other = chance.sample(root.css("body *"), 2)
            tree.assign(one, "role", "tab")
            tree.unmark(one, "row") if tree.marked(one, "row") else tree.mark(one, "row")
            tree.unassign(one, "lang")
            one.insert_before(tree.create(one, "span", role="note"), move=True)
            tree.remove(other, "hidden")
        asked = f"{selector(chance)}, {selector(chance)}"
        found = {node.mem_id for node in tree.find(root, asked)}
        assert found == {node.mem_id for node in root.css(asked)}, asked
        matched += bool(found)
    assert matched > 100


PAGE = (
    "<title>Weir</title><script src=a.js></script><nav>Home</nav><main><p>The eels are back.</main>"
)


def test_the_reading_takes_the_tree_that_the_survey_left_whole():
    source = Source(PAGE)
    surveyed, root = survey(source, URL), source.look().root
    assert surveyed == survey(PAGE, URL)
    assert root.html == tree.parse(PAGE).html
    first = read_html(source, URL)
    assert root.css_first("nav") is None
    again = [read_html(each, URL) for each in (source, pickle.loads(pickle.dumps(source)), PAGE)]
    assert {(each.title, each.content) for each in (first, *again)} == {
        ("Weir", "The eels are back.")
    }


def test_the_survey_puts_back_all_that_it_set_aside():
    html = (
        "<title>Weir</title><nav>Home</nav><aside hidden><script src=a.js></script></aside><main>a"
        "<pre><b>x</b></pre><svg><g/></svg><svg></svg>b<script src=b.js></script><p hidden>c</main>"
    )
    source = Source(html)
    root = source.look().root
    before = root.html, [node.mem_id for node in tree.find(root, "*")]
    assert survey(source, URL).shell
    assert (root.html, [node.mem_id for node in tree.find(root, "*")]) == before


def test_a_wide_scope_finds_only_what_is_in_it():
    root = Source("<p>a<main class=x><p>b<div><p class=x>c</div></main><p>d").take().root
    main = tree.find(root, "main")[0]
    assert [node.text() for node in tree.find(main, "p, .x")] == ["bc", "b", "c"]


def test_an_edition_without_scripts_cannot_bring_tokens():
    prose = "<p>The eels came back once a ramp was bolted to the weir.</p>" * 8
    html = f"<body><noscript>{prose}<p hidden data-bf=revealed>Secret</p></noscript>"
    content = read_html(html, URL).content
    assert "eels" in content and "Secret" not in content


def test_coloured_markup_that_a_field_shows_is_left_whole():
    markup = '<pre><span style="color: #008800">if</span> ready</pre>'
    assert (
        markup in read_html(f"<label>HTML<textarea>{markup}</textarea>", URL, format="text").content
    )


def test_rows_have_the_addresses_that_the_reading_has():
    masked = "".join(f"{byte ^ 7:02x}" for byte in b"\0eel@example.com")
    html = f"<ul><li><span data-cfemail={masked}>[protected]</span></ul>"
    parts = read_parts(html, URL, extract=Extract(rows="ul", fields={"to": "li"}), controls=False)
    assert parts.data == [{"to": "eel@example.com"}]
