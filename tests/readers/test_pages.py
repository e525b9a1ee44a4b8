"""Each `pages/NAME.html` reads as `NAME.md`. A name that ends in `.rendered` is a snapshot."""

from pathlib import Path

import pytest

from browserfetch.readers.html.read import read_html

PAGES = sorted((Path(__file__).parent / "pages").glob("*.html"))


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.stem)
def test_page_reads_as_expected(path):
    html = path.read_text(encoding="utf-8")
    document = read_html(
        html, "https://example.com/docs/", rendered=path.stem.endswith(".rendered")
    )
    assert document.content + "\n" == path.with_suffix(".md").read_text(encoding="utf-8")
