"""The crawl command and its folder."""

import json
import shutil
import subprocess
import sys
import threading
from pathlib import Path

import pytest
from click.testing import CliRunner
from sites import PROSE

from browserfetch.cli import main

FORMATS = Path(__file__).parent / "formats"


def page(title, *links):
    listed = "".join(f'<p>Read <a href="{link}">about it</a> as well.</p>' for link in links)
    return f"<title>{title}</title><main><h1>{title}</h1>{PROSE}{listed}</main>"


def arguments(site, folder, *more):
    return ["crawl", site.url, "-o", str(folder), "--allow-private", "127.0.0.1", *more]


def run(site, folder, *more):
    return CliRunner().invoke(main, arguments(site, folder, *more), catch_exceptions=False)


def manifest(folder):
    return json.loads((folder / "manifest.json").read_text())


def changes(folder):
    return {each["file"]: each["change"] for each in manifest(folder)["pages"]}


def contents(folder):
    files = (each for each in folder.rglob("*") if each.is_file())
    return {each.relative_to(folder).as_posix(): each.read_text() for each in files}


@pytest.fixture
def docs(site):
    site.add("/", page("Home", "a", "guide/b#part", "old"))
    site.add("/a", page("A", "/"))
    site.add("/guide/b", page("B", "/moved", "/gone"))
    site.add("/moved", status=301, headers={"Location": "/a"})
    site.add("/old", page("Old"))
    return site


def test_the_folder(docs, tmp_path):
    result, files = run(docs, tmp_path), contents(tmp_path)
    assert (result.exit_code, result.stdout) == (0, "")
    assert f"Broken links (1):\n  {docs.url}/gone" in result.stderr
    pages = {"index.md", "a.md", "guide/b.md", "old.md"}
    assert files.keys() == pages | {"llms.txt", "llms-full.txt", "manifest.json"}
    assert files["guide/b.md"].startswith(f"---\nurl: {docs.url}/guide/b\ntitle: B\n---\n\n# B\n")
    assert "](../a.md)" in files["guide/b.md"] and f"]({docs.url}/gone)" in files["guide/b.md"]
    assert "](guide/b.md)" in files["index.md"]
    assert "- [A](a.md)\n- [B](guide/b.md)\n" in files["llms.txt"]
    assert files["llms-full.txt"].count("A chisel") == 4 and ".md" not in files["llms-full.txt"]
    assert manifest(tmp_path)["complete"] and manifest(tmp_path)["version"] == 1


def test_plain_text_is_saved_as_it_is(site, tmp_path):
    site.add("/", page("Home", "notes.txt"))
    text = "call[0](a) call[1](#b) call[2](index.md)"
    site.add("/notes.txt", text, "text/plain")
    for _ in ("read", "kept from the run before"):
        run(site, tmp_path)
        assert contents(tmp_path)["notes.txt.md"].endswith(f"\n\n{text}\n")
        assert text in contents(tmp_path)["llms-full.txt"]
        site.add("/notes.txt", status=500)


def test_a_run_with_other_options_starts_afresh_and_takes_over_the_files(site, tmp_path):
    site.add("/", "<title>Home</title><p>Start at <a href=b>B</a>, the only page.")
    site.add("/b", "<title>B</title><p>The second page.")
    copy_of(FORMATS / "1/interrupted", site, tmp_path / "out")
    result = run(site, tmp_path / "out", "--exclude", "x")
    assert result.exit_code == 0 and "Resuming" not in result.stderr
    assert sorted(each.name for each in tmp_path.glob("out/*.md")) == ["b.md", "index.md"]


def test_the_summary_explains_a_warning_and_names_the_chunks(docs, tmp_path):
    docs.add("/old", "<title>Old</title><p>Gone.")
    said = run(docs, tmp_path, "--chunks").stderr
    assert "/old: LITTLE_TEXT: The page has next to no text" in said
    assert str(tmp_path / "chunks.jsonl") in said


def test_list_only_prints(docs, tmp_path):
    result = run(docs, tmp_path, "--list", "--exclude", "old", "--exclude", "/guide")
    assert result.stdout.split() == [docs.url + "/", docs.url + "/a"]
    assert not contents(tmp_path)


def test_a_later_run_reports_what_changed(docs, tmp_path):
    run(docs, tmp_path)
    untouched = (tmp_path / "a.md").stat().st_ino
    docs.add("/", page("Home", "a", "guide/b", "new"))
    docs.add("/new", page("New"))
    del docs.routes["/old"]
    result = run(docs, tmp_path)
    assert "(1 added, 1 changed, 1 removed)" in result.stderr
    assert f"Removed (1):\n  {docs.url}/old" in result.stderr
    assert changes(tmp_path) == {
        "index.md": "changed", "a.md": "unchanged", "guide/b.md": "unchanged", "new.md": "added",
    }  # fmt: skip
    assert f"are in {tmp_path / manifest(tmp_path)['previous']}" in result.stderr
    assert not (tmp_path / "old.md").exists() and (tmp_path / "a.md").stat().st_ino == untouched


@pytest.mark.parametrize("trouble", ["error", "bot check", "cut"])
def test_a_bad_run_says_so_and_loses_nothing(docs, tmp_path, trouble):
    run(docs, tmp_path)
    before = contents(tmp_path)
    if trouble == "error":
        docs.add("/old", "Oops", status=500)
    elif trouble == "bot check":
        docs.add("/old", "<title>Just a moment...</title><p>Verify you are human to continue.")
    result = run(docs, tmp_path, "--max-pages", "3" if trouble == "cut" else "9")
    assert result.exit_code == 1 and "Incomplete: " in result.stderr
    assert not manifest(tmp_path)["complete"] and changes(tmp_path)["old.md"] == "not_checked"
    after = contents(tmp_path)
    assert after.keys() == before.keys() and after["old.md"] == before["old.md"]
    assert "# Old\n" in after["llms-full.txt"]


@pytest.mark.parametrize("warning", ["REQUEST_BLOCKED", "LITTLE_TEXT", "NOT_SETTLED"])
def test_a_bot_check_replaces_not_even_a_page_that_was_in_part(docs, tmp_path, warning):
    run(docs, tmp_path)
    path = tmp_path / "manifest.json"
    path.write_text(path.read_text().replace('"warnings": []', f'"warnings": ["{warning}"]'))
    docs.add("/old", "<title>Just a moment...</title><p>Verify you are human to continue.")
    assert run(docs, tmp_path, "--render", "never").exit_code == 1
    assert changes(tmp_path)["old.md"] == "not_checked"
    assert "# Old\n" in contents(tmp_path)["old.md"]


def test_a_start_at_a_leaf_says_that_it_took_the_siblings(docs, tmp_path):
    docs.url += "/a"
    assert "its siblings in / were taken" in run(docs, tmp_path).stderr
    assert manifest(tmp_path)["siblings"] and "old.md" in changes(tmp_path)


def test_patterns_that_cannot_work_are_pointed_out(docs, tmp_path):
    assert "matches --include" in run(docs, tmp_path, "--list", "--include", "/a,/old").stderr
    assert "matches --include" not in run(docs, tmp_path, "--list", "--include", "/a").stderr
    result = run(docs, tmp_path, "--exclude", "^/old.*")
    assert result.exit_code == 2 and "not a regular expression" in result.stderr


def test_a_folder_that_cannot_be_looked_at(site, tmp_path):
    result = run(site, tmp_path / ("x" * 300))
    assert result.exit_code == 2 and "cannot be read" in result.stderr


def test_a_failed_start_leaves_no_folder(site, tmp_path):
    assert run(site, tmp_path / "out").exit_code == 1
    assert not (tmp_path / "out").exists()


def test_other_files_are_never_overwritten_or_removed(docs, tmp_path):
    (tmp_path / "a.md").write_text("Mine")
    run(docs, tmp_path)
    (tmp_path / "old.md").write_text("Edited")
    del docs.routes["/old"]
    assert run(docs, tmp_path).exit_code == 0
    assert [contents(tmp_path)[name] for name in ("a.md", "old.md")] == ["Mine", "Edited"]
    assert "# A\n" in next(tmp_path.glob("a-*.md")).read_text()


@pytest.mark.parametrize(
    ("name", "text", "says"),
    [
        ("llms.txt", "Mine", "not from a crawl"),
        (
            ".browserfetch-journal.jsonl",
            '{"format": "browserfetch-crawl-journal", "version": 1}\n',
            "is damaged",
        ),
        ("manifest.json", '{"name": "My app"}', "left alone"),
        ("manifest.json", '{"format": "browserfetch-crawl", "version": 99}', "later release"),
        ("manifest.json", (FORMATS / "1/finished/manifest.json"), "holds a crawl of"),
    ],
)
def test_a_folder_that_is_not_this_crawls_is_refused(docs, tmp_path, name, text, says):
    text = text if isinstance(text, str) else text.read_text()
    (tmp_path / name).write_text(text)
    result = run(docs, tmp_path)
    assert result.exit_code == 2 and says in result.stderr
    assert contents(tmp_path) == {name: text}


def test_a_manifest_cannot_name_a_file_outside_the_folder(docs, tmp_path):
    run(docs, tmp_path / "out")
    path = tmp_path / "out/manifest.json"
    path.write_text(path.read_text().replace('"a.md"', '"../a.md"'))
    assert run(docs, tmp_path / "out").exit_code == 2
    assert not (tmp_path / "a.md").exists()


def test_kill_and_resume(site, tmp_path):
    release = threading.Event()
    site.add("/", page("Home", *(f"p{n}" for n in range(5))))
    for n in range(12):
        site.add(f"/p{n}", page(f"P{n}", f"p{min(n + 5, 11)}"))
    site.add("/p6", lambda it: release.wait(100) and it.reply(page("P6", "p11")))
    folder = tmp_path / "killed"
    command = [sys.executable, "-m", "browserfetch", *arguments(site, folder, "--timeout", "100")]
    with subprocess.Popen(command) as process:
        try:
            site.wait_for("/p10")  # It is found on p5, the last page before the one that hangs.
            second = run(site, folder)
        finally:
            process.kill()
    assert second.exit_code == 2 and "Another run" in second.stderr
    assert not manifest(folder)["complete"]
    with (folder / ".browserfetch-journal.jsonl").open("a") as journal:
        journal.write('{"format":"browserfetch-crawl-journal","version":1,"run":"20')
    (folder / "p1.md").unlink()
    release.set()

    resumed = run(site, folder)
    assert resumed.exit_code == 0 and "Resuming after 7 URLs" in resumed.stderr
    assert [len(site.requests(f"/p{n}")) for n in range(6)] == [1] * 6
    run(site, tmp_path / "whole")
    assert manifest(folder)["pages"] == manifest(tmp_path / "whole")["pages"]
    ignored = {"manifest.json": ""}
    assert contents(folder) | ignored == contents(tmp_path / "whole") | ignored


def copy_of(fixture, site, folder):
    shutil.copytree(fixture, folder)
    for name, text in contents(folder).items():
        (folder / name).write_text(text.replace("http://site.example", site.url))


@pytest.mark.parametrize("version", sorted(FORMATS.iterdir()), ids=lambda path: path.name)
def test_every_stored_format_still_opens(version, site, tmp_path):
    site.add("/", "<title>Home</title><p>Start at <a href=a>A</a> or <a href=b>B</a>.")
    site.add("/b", "<title>B</title><p>The second page.")

    copy_of(version / "interrupted", site, tmp_path / "interrupted")
    assert run(site, tmp_path / "interrupted").exit_code == 0
    assert "The first page." in (tmp_path / "interrupted/a.md").read_text()
    assert list(changes(tmp_path / "interrupted")) == ["index.md", "a.md", "b.md"]

    copy_of(version / "finished", site, tmp_path / "finished")
    assert run(site, tmp_path / "finished").exit_code == 0
    assert changes(tmp_path / "finished")["b.md"] == "unchanged"
    assert [each["file"] for each in manifest(tmp_path / "finished")["removed"]] == ["a.md"]
