from pathlib import Path

import pytest
from markdown_it import MarkdownIt

from browserfetch.document.outline import named_entries
from browserfetch.readers.html.read import read_html

PAGE = "<h1>Reference</h1>" + (Path(__file__).parent / "pages/definitions.html").read_text()


@pytest.mark.parametrize("format", ["markdown", "text"])
@pytest.mark.parametrize(
    ("anchor", "first", "last"),
    [
        ("Spool", "- class Spool", "safe in threads."),
        ("Spool.close", "close()", "pass"),
        ("close", "close()", "Also at exit."),
    ],
)
def test_an_id_leads_to_its_term(format, anchor, first, last):
    document = read_html(PAGE, "", format=format)
    start = document.anchors[anchor]
    (end,) = (each.end for each in named_entries(document) if each.start == start)
    entry = document.content[start:end].strip("` \n")
    assert entry.startswith(first)
    assert entry.endswith(last)
    assert document.anchors["after"] == 0


def test_no_depth_of_definitions_is_taken_for_code():
    html = "<dl><dt>term<dd><p>first<p>second" * 5
    tokens = MarkdownIt().parse(read_html(html, "").content)
    assert "code_block" not in {token.type for token in tokens}
