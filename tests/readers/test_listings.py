"""A listing has the characters and blank lines that a browser shows, less a gutter that counts."""

from difflib import HtmlDiff

import pytest

from browserfetch import to_markdown

STYLE = "<style>.p{user-select:none} .lit{display:block} .m{font-family:monospace} .row{display:flex}</style>"
FILE = "```\nif lit:\n\n    flash()\n```"
DIFF = "```diff\n@@ -1,2 +1,2 @@\n if lit:\n-    wait(3)\n+    wait(5)\n```"
HUNK = "<tr><td colspan=9>@@ -1,2 +1,2 @@"
LINES = [(1, "if lit:"), (2, ""), (3, "    flash()")]
CHANGES = [(1, 1, " ", "if lit:"), (2, "", "-", "    wait(3)"), ("", 2, "+", "    wait(5)")]


def rows(pattern, lines):
    return "".join(pattern.format(*line) for line in lines)


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        ("<pre><span class=p>... </span>a\n<span class=p>...</span>\n<span class=p>7</span></pre>", "```\n... a\n...\n7\n```"),
        ("<pre>" + rows("<span class=p>{}</span>{}\n", LINES) + "</pre>", FILE),
        ("<pre><span class=p>1 </span>alone</pre>", "```\nalone\n```"),
        ("<pre>a\n\n<span class=lit>b\n</span>\n<span class=lit>c\n</span>\n\nd</pre>", "```\na\n\nb\n\nc\n\n\nd\n```"),
        ("<pre>" + rows("<span class=lit>{1}</span>\n", LINES) + "</pre>", FILE),
        ("<table>" + rows("<tr><td data-n={}><td>\n <code>{}\n</code>\n", LINES) + "</table>", FILE),
        ("<table class=m>" + rows("<tr><th><a href=#l>{}</a><td><button>+</button><td>{}", LINES) + "</table>", FILE),
        ("<div class=m>" + rows("<div class=row><div>{}</div><div>{}</div></div>", LINES) + "</div>", FILE),
        (f"<table>{HUNK}" + rows("<tr><td>{}<td>{}<td>{}<td><pre>{}</pre>", CHANGES) + "</table>", DIFF),
        (f"<table>{HUNK}" + rows("<tr><td>{0}<td>{1}<td class=m>{3}", CHANGES) + "</table>", DIFF),
        (f"<table class=m>{HUNK}" + rows("<tr><td><div>{}</div><div>{}</div><td>{}{}", CHANGES) + "</table>", DIFF),
        (
            f"<table class=m>{HUNK}<tr><td>1<td>if lit:<td>1<td>if lit:"
            "<tr><td>2<td>    wait(3)<td>2<td>    wait(5)</table>",
            DIFF,
        ),
        (
            "<table class=m><tr><td>1<td>a()<tr><td colspan=2><p>Why?</p><tr><td>2<td>b()</table>",
            "```\na()\n```\n\nWhy?\n\n```\nb()\n```",
        ),
    ],
)  # fmt: skip
def test_a_listing_is_exact(markup, expected):
    assert to_markdown(STYLE + markup) == expected


def test_a_diff_under_the_names_of_its_versions():
    page = HtmlDiff().make_file(
        ["if lit:", "    wait(3)"], ["if lit:", "    wait(5)"], "old", "new"
    )
    assert "```diff\n if lit:\n-    wait(3)\n+    wait(5)\n```" in to_markdown(page)


@pytest.mark.parametrize(
    "table",
    [
        "<tr><th>Code<th>Name<tr><td>1<td><code>EPERM</code><tr><td>2<td><code>ENOENT</code>",
        "<tr><td>1<td><code>EPERM</code><td>Not allowed<tr><td>2<td><code>ENOENT</code><td>No file",
        "<tr><td>404<td><code>missing</code><tr><td>500<td><code>broken</code>",
        "<tr><td>1<td>Run <code>make</code> first<tr><td>2<td>Then <code>make install</code>",
    ],
)
def test_a_table_of_data_stays_one(table):
    assert "| --- | --- |" in to_markdown(f"<table>{table}</table>")
