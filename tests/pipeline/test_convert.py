import json
import sys

import anyio.to_thread
import pytest
import xlwt
from click.testing import CliRunner
from samples import epub, excel, notebook, saved, slides, word

from browserfetch import InvalidOption, Settings, Timeout, TooLarge, UnsupportedContent, convert
from browserfetch.cli import main
from browserfetch.readers.office import kinds

HTML = b"<title>Care</title><h1>Care</h1><p>Oil the <a href='chain'>chain</a>.</p>"
FILES = {
    "a.docx": word(),
    "a.xlsx": excel(),
    "a.pptx": slides(),
    "a.epub": epub({"a": "<p>Chain</p>"}),
    "a.ipynb": notebook({"cell_type": "markdown", "source": "# Chain"}),
}


@pytest.mark.parametrize(
    ("name", "data"),
    [*FILES.items(), ("a", HTML), ("a.md", b"# [Chain](b)")],
    ids=lambda it: str(it)[:7],
)
async def test_convert_gives_what_a_fetch_gives(fetcher, site, name, data):
    url = site.add(f"/{name}", data, "application/octet-stream")
    fetched = await fetcher.fetch(url)
    converted = await anyio.to_thread.run_sync(convert, data, None, url)
    assert "chain" in fetched.content.lower()
    assert converted.model_dump(exclude={"timings"}) == fetched.model_dump(exclude={"timings"})


def test_convert_makes_no_request(site, monkeypatch):
    monkeypatch.setenv("BROWSERFETCH_ALLOW_PRIVATE", "127.0.0.1")
    url = site.add("/a.css", "p {display: none}", "text/css")
    page = convert(
        b"<link rel=stylesheet href=a.css><meta http-equiv=refresh content='0;url=a.css'>" + HTML,
        url=url + "/..",
    )
    assert "Oil" in page.content
    assert not site.requests("/a.css")


def test_convert_needs_no_url_and_takes_a_fetchs_options():
    assert convert(HTML).content == "# Care\n\nOil the [chain](chain)."
    assert convert(FILES["a.docx"], format="text", max_length=5).next_index
    assert (
        convert(b"<div id=root></div><script src=app.js></script>").warnings[0].code
        == "NOT_RENDERED"
    )


def test_convert_refuses():
    with pytest.raises(InvalidOption, match="give bytes"):
        convert("a.docx")
    with pytest.raises(InvalidOption, match="headers: convert has no such option"):
        convert(HTML, headers={})
    with pytest.raises(UnsupportedContent, match="Word document is damaged"):
        convert(b"Access denied", kinds.DOCX)
    with pytest.raises(Timeout):
        convert(FILES["a.docx"], timeout=0.001)
    with pytest.raises(TooLarge, match="larger than 10 bytes"):
        convert(HTML, settings=Settings(max_bytes=10))


def test_the_command_reads_a_file_or_stdin(tmp_path):
    (tmp_path / "a.md").write_text("# Notes")
    result = CliRunner().invoke(main, ["convert", str(tmp_path / "a.md"), "--json"])
    assert json.loads(result.stdout)["title"] == "Notes"
    result = CliRunner().invoke(main, ["convert", "-"], input=FILES["a.docx"])
    assert result.stdout == "# Care\n\nOil the chain.\n"
    assert CliRunner().invoke(main, ["convert", str(tmp_path / "none")]).exit_code == 2


async def test_a_crawl_takes_files_and_skips_those_that_need_the_extra(
    fetcher, site, tmp_path, monkeypatch
):
    (old := xlwt.Workbook()).add_sheet("Parts")
    files = FILES | {"a.xls": saved(old)}
    url = site.add(
        "/", "<h1>Files</h1>" + "".join(f"<p><a href={name}>{name}</a>" for name in files)
    )
    for name, data in files.items():
        site.add(f"/{name}", data, "application/octet-stream")
    monkeypatch.setitem(sys.modules, "xlrd", None)
    manifest = await fetcher.crawl_into(url, tmp_path)
    assert len(manifest.pages) == len(files)
    assert "pip install '.[documents]'" in manifest.skipped[url + "a.xls"]
