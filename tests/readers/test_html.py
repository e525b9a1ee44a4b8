import pickle
import subprocess
import sys

import pytest
from markdown_it import MarkdownIt

from browserfetch.errors import InvalidOption, NoMatch
from browserfetch.readers.html.bounds import MAX_TAGS, within_bounds
from browserfetch.readers.html.read import read_html, to_markdown

URL = "https://example.com/docs/"
PROSE = "<p>Each job waits in its queue until a worker is free to take it.</p>" * 30
PAGE = """<html lang="en-GB"><title> Queues | Acme </title><base href="/v2/">
<meta name="description" content="All about queues"><link rel="canonical" href="queues">
<script type="application/ld+json">{"@graph": [{"author": [{"name": "Ada"}, {"name": "Lin"}],
"datePublished": "2024-01-02"}]}</script><script type="application/ld+json">{broken</script>
<nav><a href="#/start">Start</a><a href="#/start">Again</a><a href="javascript:x()">No</a></nav>
<main><h1 id="top">Queues</h1><p class="lead">Use <b>one_queue</b>, as <a href="faq">told</a>.</p>
<section id="sizes"><h2>Size <code>n</code></h2><p id="cap">At most 9.</p></section>
<h2>Notes</h2><pre># not a heading</pre><h2>Notes</h2></main>"""


def codes(html):
    return [warning.code for warning in read_html(html, URL).warnings]


def test_title_metadata_and_links():
    document = read_html(PAGE, URL)
    assert document.title == "Queues | Acme"
    assert document.metadata.model_dump() == {
        "description": "All about queues",
        "language": "en-GB",
        "author": "Ada, Lin",
        "published": "2024-01-02",
        "modified": None,
        "canonical_url": "https://example.com/v2/queues",
    }
    assert [(link.text, link.url) for link in document.links] == [
        ("Start", "https://example.com/v2/#/start"),
        ("told", "https://example.com/v2/faq"),
    ]
    assert pickle.loads(pickle.dumps(document)) == document


@pytest.mark.parametrize(
    ("format", "section"),
    [("markdown", "## Size `n`\n\nAt most 9.\n\n"), ("text", "Size n\n\nAt most 9.\n\n")],
)
def test_outline_points_into_the_content(format, section):
    document = read_html(PAGE, URL, format=format)
    top, sizes, *_ = document.outline
    assert [h.anchor for h in document.outline] == ["top", "sizes", "notes", "notes-1"]
    assert (top.start, top.length) == (0, len(document.content))
    assert document.content[sizes.start :][: sizes.length] == section
    assert document.anchors["cap"] == sizes.start


def test_text_has_no_syntax():
    assert read_html(PAGE, URL, format="text").content.startswith(
        "Queues\n\nUse one_queue, as told."
    )


def test_html_is_whole_and_without_annotations():
    content = read_html('<nav data-bf="row">A</nav>', URL, format="html", rendered=True).content
    assert content == "<html><head></head><body><nav>A</nav></body></html>"
    assert read_html(PAGE, URL, format="html", selector="h1").content == '<h1 id="top">Queues</h1>'


def test_main_content_can_be_turned_off():
    assert "Start" not in read_html(PAGE, URL).content
    assert "[Start]" in read_html(PAGE, URL, main_content=False).content


@pytest.mark.parametrize(
    ("html", "selector", "exclude", "content"),
    [
        (PAGE, "#cap, h1, main > h1", None, "# Queues\n\nAt most 9."),
        (PAGE, "section, section p", "h2", "At most 9."),
        ("<div><nav>Kept</nav></div>", "div", None, "Kept"),
        ("<p hidden>Asked for</p>", "p", None, "Asked for"),
        ("<ol><li>a<li>b</ol>", "li", None, "1. a\n2. b"),
        ("<table><tr><th>a<th>b<tr><td>1<td>2", "tr", None, "| a | b |\n| --- | --- |\n| 1 | 2 |"),
        ("<div class=language-c><pre><code>a\n b</code></pre>", "code", None, "```c\na\n b\n```"),
        ("<p>Kept</p><p class=x>Gone</p>", "body", ".x", "Kept"),
        ("<title>Name</title>", "title", None, "Name"),
    ],
)
def test_selector_and_exclude(html, selector, exclude, content):
    assert read_html(html, URL, selector=selector, exclude=exclude).content == content


def test_selector_errors():
    with pytest.raises(NoMatch, match="#absent"):
        read_html(PAGE, URL, selector="#absent")
    for option in ("selector", "exclude"):
        with pytest.raises(InvalidOption, match=option):
            read_html(PAGE, URL, **{option: "p[["})


def test_to_markdown_takes_bytes_and_needs_no_url():
    html = '<meta charset="windows-1251"><a href="a.html">Да</a>'.encode("cp1251")
    assert to_markdown(html) == "[Да](a.html)"


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        ("<h1>Welcome back</h1><form><input><input type=password></form>", ["LOGIN_WALL"]),
        ("<title>Sign in - Acme</title><p>Enter your work address.</p>", ["LOGIN_WALL"]),
        (f"<h1>Login forms</h1>{PROSE}<input type=password>", []),
        ("<header><input type=password></header><p>We are closed on Sunday.</p>", []),
        ("<title>Just a moment...</title><p>example.com</p>", ["BOT_CHECK"]),
        ("<p>Please verify you are a human.</p>", ["BOT_CHECK"]),
        (f"<h1>Verify you are human</h1>{PROSE}", []),
        ("<div id=app></div>", ["LITTLE_TEXT"]),
    ],
)
def test_warnings(html, expected):
    assert codes(html) == expected


def test_noscript_is_read_only_when_it_is_the_page():
    assert "Each job" in to_markdown(f"<body><div id=app></div><noscript>{PROSE}</noscript>")
    assert "Aside" not in to_markdown(f"{PROSE}<noscript>Aside {PROSE}</noscript>")


@pytest.mark.parametrize(
    "opening",
    ["<div>", "<ul><li>", "<blockquote>", "<table><tr><td>", "<b>", "<dl><dd>", "<div class=copy>"],
)
@pytest.mark.heavy
def test_deep_nesting_keeps_its_text(opening):
    document = read_html(opening * 10_000 + "<p>At the very bottom</p>", URL)
    assert "At the very bottom" in document.content
    assert len(document.content) < 10_000
    assert not document.warnings


def test_structure_survives_below_the_depth_limit():
    html = (
        "<div>" * 5000 + "<h2>Deep</h2><div>a</div><div>b</div>" + "</div>" * 5000 + "<h2>Up</h2>"
    )
    assert to_markdown(html) == "## Deep\n\na\n\nb\n\n## Up"


@pytest.mark.heavy
def test_a_million_nodes_are_cut_with_a_warning():
    document = read_html("<!---->x" * 500_000, URL, main_content=False)
    assert document.content == "x" * MAX_TAGS
    assert [warning.code for warning in document.warnings] == ["TRUNCATED"]


def test_unclosed_formatting_is_not_multiplied():
    html = "".join(f"<p><font size={n}>x</p>" for n in range(3000))
    assert to_markdown(html).count("x") == 3000


def test_huge_spans_keep_every_cell():
    row = "<tr><td colspan=99999999 rowspan=99999999>x<td>y"
    content = to_markdown("<table><tr><th>a<th>b" + row * 1000)
    assert content.count("y") == 1000
    assert len(content) < 500_000


@pytest.mark.parametrize(
    ("html", "content"),
    [
        ("2<sup>n-1</sup>, 10<sup>1.5</sup>, a<sub>i+1</sub>", "2^(n-1), 10^1.5, a\\_(i+1)"),
        ("<a href='#add'><code>+=</code></a>", f"[`+=`]({URL}#add)"),
        (
            "<h2>And<a href='#and'>¶</a></h2><a href='#and'>&amp;&amp;</a>",
            f"## And\n\n[&&]({URL}#and)",
        ),
        ("<h2 class=body-copy>Copy</h2>", "## Copy"),
        ("<h2>#</h2>", "## \\#"),
        ("<div id=t>Go <sup><a href='#t'>up</a></sup></div>", f"Go [up]({URL}#t)"),
        (
            "<div><div><iframe src=demo></iframe></div><pre>x</pre></div>",
            f"[Embedded page]({URL}demo)\n\n```\nx\n```",
        ),
        (
            "<table><tr><th>Line<th>Text<tr><td class=line-number>10<td>foo</table>",
            "| Line | Text |\n| --- | --- |\n| 10 | foo |",
        ),
        (
            "<table><tr><td class=blob-code>a<tr><td>Wrong<tr><td class=blob-code>b<tr><td>Right",
            "```\na\nb\n```\n\nWrong\n\nRight",
        ),
        (
            "<div role=table><h3>Title</h3><div role=row><div role=columnheader>a</div></div>"
            "<div role=row><div role=cell>1</div><div>Detail</div></div>Total: <b>1</b></div>",
            "### Title\n\n| a |\n| --- |\n| 1 |\n\nDetail\n\nTotal: **1**",
        ),
    ],
)
def test_nothing_is_lost_or_run_together(html, content):
    assert read_html(html, URL, main_content=False).content == content


@pytest.mark.parametrize(
    ("html", "shown"),
    [
        ("<s>~5 min~</s>", "<s>~5 min~</s>"),
        ("~<s>a</s>~", "~<s>a</s>~"),
        ("[a]<a>(b)</a>", "[a](b)"),
        ("<b>[a]</b><b>(b)</b>", "<strong>[a](b)</strong>"),
        ("<code>[a]</code><code>(b)</code>", "<code>[a](b)</code>"),
        ("\\!<a href=/>a</a>", '\\!<a href="https://example.com/">a</a>'),
        ("<math alttext='<img src=x>[a](b)'></math>", "$&lt; img src=x&gt;[a] (b)$"),
        ("<math display=block alttext='a\n# b\n```'></math>", "$$\na\n{}# b\n{}```\n$$"),
    ],
)
def test_text_does_not_become_markup(html, shown):
    content = read_html(html, URL, main_content=False).content
    assert MarkdownIt().enable("strikethrough").render(content) == f"<p>{shown}</p>\n"


def test_a_bracket_after_a_footnote_mark_makes_no_link():
    html = "<p>So<sup><a href='#n'>1</a></sup>(mostly)</p><ol><li id=n>Note</ol>"
    assert to_markdown(html) == "So[^1]\\(mostly)\n\n[^1]: Note"


def test_an_element_named_like_style_does_not_lift_the_bounds():
    assert within_bounds("<style-guide>" + "<p>" * 40_000, 100).cut


def test_slow_imports_wait_until_they_are_needed():
    script = (
        "import sys, browserfetch.readers.html.read, browserfetch.document.excerpt.take;"
        "print({'markdownify', 'bs4', 're2', 'Stemmer'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"
