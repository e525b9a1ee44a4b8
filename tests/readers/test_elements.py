"""One kind of thing, in the several ways that pages mark it up."""

import pytest
from markdown_it import MarkdownIt

from browserfetch.readers.html.read import read_html

CODE = "font-family: monospace; white-space: pre"


def read(html):
    return read_html(html, "", main_content=False).content


@pytest.mark.parametrize(
    ("style", "html"),
    [
        (f"p {{{CODE}}}", "<div><p>if x:</p><p>  y()</p></div>"),
        (f"li {{{CODE}}}", "<ol><li>if x:<li>  y()</ol>"),
        (f"td {{{CODE}}}", "<table><tr><td>1<td>if x:<tr><td>2<td>  y()</table>"),
        (f"b {{display: block; {CODE}}}", "<div><b>if x:</b><b>  y()</b></div>"),
        ("code {display: block; white-space: pre}", "<code>if x:</code><code>  y()</code>"),
        (".k {font-family: monospace}", "<div class=k><div>if x:</div><div>&nbsp;&nbsp;y()</div>"),
    ],
)
def test_lines_in_boxes_make_one_listing(style, html):
    assert read(f"<style>{style}</style>{html}") == "```\nif x:\n  y()\n```"


@pytest.mark.parametrize(
    "html",
    [
        "<div class='Callout_root__a1 Callout_warning__b2'><h4>Mind</h4><p>It locks.</p></div>",
        "<blockquote class=warning><h4>Mind</h4><p>It locks.</p></blockquote>",
        "<table><tr><td rowspan=2><img src=w.png alt=Warning><th>Mind<tr><td>It locks.</table>",
    ],
)
def test_a_note_ends_and_is_no_heading(html):
    assert read(f"{html}<p>Next</p>") == "> [!WARNING]\n> **Mind**\n>\n> It locks.\n\nNext"


def test_a_box_in_running_text_does_not_own_what_follows():
    document = read_html("<p>One.</p><aside><h3>Why</h3><p>Because.</p></aside><p>Two.</p>", "")
    assert document.content == "One.\n\n> [!NOTE]\n> **Why**\n>\n> Because.\n\nTwo."
    assert not document.outline


@pytest.mark.parametrize(
    "html",
    [
        "<p>So<a href=#n id=r>[1]</a></p><p id=n><a href=#r>[1]</a> Because.</p>",
        "<p>So<sup><a href=#n>1</a></sup></p><dl><dt id=n>1<dd>Because.</dl>",
        "<p>So<sup><a href=#n>1</a></sup></p><table id=n><tr><td>[1]<td>Because.</table>",
    ],
)
def test_footnotes(html):
    assert read(html) == "So[^1]\n\n[^1]: Because."


@pytest.mark.parametrize(
    ("cell", "written"),
    [
        ("<!-- yes --><span class='dot dot--on'></span>", "✓"),
        ("<img src=red-cross.svg>", "✗"),
        ("<img src=times-square.jpg>", "![](times-square.jpg)"),
        ("<span class=material-icons>check</span> daily", "daily"),
    ],
)
def test_a_cell_is_an_icon_only_if_it_says_nothing_else(cell, written):
    assert read(f"<table><tr><th>A<th>B<tr><td>a<td>{cell}").endswith(f"| a | {written} |")


@pytest.mark.parametrize(
    ("html", "shown"),
    [
        ("<b>Note:</b>text", "<strong>Note</strong>:text"),
        ("<b>「申込」</b>を", "「<strong>申込</strong>」を"),
        ('a<i>"b"</i>c', "a&quot;<em>b</em>&quot;c"),
        ("<b><code>x</code></b>s", "<code>x</code>s"),
        ("was<s>£5</s>", "was<del>£5</del>"),
    ],
)
def test_stress_beside_punctuation_leaves_no_stray_marks(html, shown):
    assert MarkdownIt().enable("strikethrough").render(read(html)) == f"<p>{shown}</p>\n"
