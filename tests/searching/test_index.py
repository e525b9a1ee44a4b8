import os
import shutil
import sqlite3
import sys
import threading
import time
from contextlib import closing
from pathlib import Path

import anyio
import pytest
from service.running import eventually

from browserfetch import Fetcher, InvalidOption, Policy, SearchOptions, Settings
from browserfetch.client.calls import pipeline_of
from browserfetch.document.excerpt.terms import terms
from browserfetch.policy.urls import parse
from browserfetch.searching import indexes
from browserfetch.searching.rows import Row, Visit
from browserfetch.searching.store import Store

COMMAND = [sys.executable, "-m", "browserfetch"]
ALLOW = ["--allow-private", "127.0.0.1,127.0.0.2"]


def file_of(settings):
    (path,) = indexes.folder_of(settings).glob("*.sqlite")
    return path


def execute(path, script):
    with closing(sqlite3.connect(path)) as db:
        db.executescript(script)


def set_age(path, days):
    then = time.time() - days * 24 * 3600
    execute(path, f"UPDATE pages SET read_at = {then}")


def environment(settings):
    return os.environ | {"BROWSERFETCH_CACHE_DIR": str(settings.cache_dir)}


async def test_an_update_changes_only_what_changed(fetcher, manual):
    told = []
    first = await fetcher.index(manual.url, progress=lambda *counts: told.append(counts))
    assert (first.pages, first.added, first.complete, told[-1]) == (45, 45, True, (45, 45))
    manual.put("retries", "Retries", "<p>A failed upload is retried nine times.")
    del manual.site.routes["/docs/colours"]
    manual.site.add("/docs/limits", "No", status=501)
    manual.asked()
    second = await fetcher.index(manual.url)
    assert (second.pages, second.added, second.changed, second.removed) == (44, 0, 1, 1)
    assert not second.complete and "/docs/limits" in second.gaps[0]
    assert manual.site.requests("/docs/note-3")[0].headers["If-None-Match"]
    found = await fetcher.search(manual.url, "upload max_depth tinted")
    assert "nine times" in found.content and "512" in found.content
    assert "three times" not in found.content and "Output is" not in found.content
    assert not found.complete


async def test_a_limit_or_an_exclusion_shows(fetcher, manual):
    cut = await fetcher.index(manual.url, max_pages=5)
    assert (cut.pages, cut.complete) == (5, False) and "max_pages" in cut.gaps[0]
    assert "three times" in (await fetcher.search(manual.url, "retries")).content
    assert (await fetcher.index(manual.url, exclude="note-*")).pages == 5


async def test_searches_work_while_another_process_indexes_and_a_kill_is_resumed(
    fetcher, manual, settings, clock
):
    release, answer = threading.Event(), manual.site.routes["/docs/limits"]
    manual.site.add("/docs/limits", lambda request: release.wait(100) and answer(request))
    manual.put(
        "terms", "Index", "".join(f"<a href=n{n}>N</a>" for n in range(9)) + "<a href=limits>"
    )
    command = [*COMMAND, "index", manual.url, *ALLOW]
    async with await anyio.open_process(command, env=environment(settings)) as process:
        try:
            eventually(lambda: sum(each.pages for each in indexes.listing(settings)) > 40)
            call = fetcher.search(manual.url, "retried upload", timeout=30)
            found = await clock.run_out(
                call, 30, once=lambda: len(manual.site.requests("/docs/limits")) > 1, left=3.2
            )
        finally:
            process.kill()
    assert "three times" in found.content and not found.complete
    release.set()
    manual.asked()
    result = await fetcher.index(manual.url)
    assert (result.pages, result.added, result.complete) == (45, 1, True)
    assert not [path for path in manual.asked() if "note" in path]


async def test_a_stale_index_says_so_and_reads_again_what_it_would_quote(fetcher, manual, settings):
    await fetcher.index(manual.url)
    set_age(file_of(settings), days=30)
    manual.put("colours", "Colours", "<p>Output is tinted in mauve.")
    found = await fetcher.search(manual.url, "tinted")
    assert "mauve" in found.content and not found.complete
    assert found.warnings[0].code == "INDEX_STALE" and "30 days" in found.warnings[0].message
    manual.site.add("/docs/", "Down", status=501)
    found = await fetcher.search(manual.url, "tinted")
    assert "mauve" in found.content and "could not be read now" in found.warnings[0].message


@pytest.mark.parametrize(
    ("spoil", "said"),
    [
        (lambda path: path.write_bytes(b"not a database" * 99), "is damaged"),
        (lambda path: os.truncate(path, path.stat().st_size // 2), "is damaged"),
        (lambda path: execute(path, "DROP TABLE passages"), "is damaged"),
        (lambda path: execute(path, "PRAGMA user_version = 99"), "from a newer browserfetch"),
    ],
)
async def test_a_file_that_cannot_be_used_is_named_and_left(fetcher, manual, settings, spoil, said):
    await fetcher.index(manual.url)
    spoil(path := file_of(settings))
    before = path.read_bytes()
    found = await fetcher.search(manual.url, "retries")
    assert "three times" in found.content and found.warnings[0].code == "INDEX_FAILED"
    assert said in found.warnings[0].message and path.read_bytes() == before
    manual.put("retries", "Retries", "<p>Never.")
    with pytest.raises(InvalidOption, match=f"{said}.*--forget"):
        await fetcher.index(manual.url)


async def test_a_search_needs_no_folder_to_write_in(policy, manual, tmp_path):
    (tmp_path / "file").touch()  # Even root cannot make a folder under it.
    async with Fetcher(policy, Settings(cache_dir=tmp_path / "file" / "cache")) as fetcher:
        found = await fetcher.search(manual.url, "retries")
    assert "three times" in found.content and "cache_dir" in found.warnings[0].message


@pytest.mark.skipif(sys.platform != "linux", reason="needs setpriv")
@pytest.mark.parametrize("days", [0, 30])
async def test_a_read_only_index_is_searched(fetcher, manual, settings, days):
    await fetcher.index(manual.url)
    set_age(path := file_of(settings), days)
    manual.put("colours", "Colours", "<p>Output is tinted in mauve.")
    path.chmod(0o400)
    path.parent.chmod(0o500)
    before = path.read_bytes()
    # Root may write anywhere, unless it gives that up.
    bound = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    command = [*bound, *COMMAND, "search", manual.url, "tinted", *ALLOW]
    done = await anyio.run_process(command, env=environment(settings))
    path.parent.chmod(0o700)
    assert b"45 pages" in done.stdout and path.read_bytes() == before
    assert (b"mauve" in done.stdout) == (b"cannot be written" in done.stderr) == bool(days)


def test_an_index_and_the_folder_have_limits(tmp_path):
    path, entry = tmp_path / "0.sqlite", Row("u", [], "x" * 700, True, 0, 0, "", "", "x")
    with closing(Store(path, max_bytes=200_000)) as store:
        store.save([Visit("a", "a", "read", entries=[entry])])
        with pytest.raises(InvalidOption, match="its limit"), indexes.translated(path):
            store.save([Visit("b", "b", "read", entries=[entry] * 999)])
        assert [page.key for page in store.pages("")] == ["a"]
    for n in (1, 2):
        os.utime(shutil.copy(path, tmp_path / f"{n}.sqlite"), (n, n))
    indexes.make_room(tmp_path, limit=2 * path.stat().st_size)
    assert sorted(each.name for each in tmp_path.iterdir()) == ["0.sqlite", "2.sqlite"]


async def test_format_1_still_answers(settings):
    url = "https://docs.example/"
    async with Fetcher(Policy(allow_hosts=["nothing.example"]), settings) as fetcher:
        file = indexes.IndexFile(pipeline_of(fetcher), parse(url), SearchOptions())
        path = file.path
        path.parent.mkdir()
        set_age(shutil.copy(Path(__file__).parent / "formats/1.sqlite", file._old_path), days=0)
        execute(file._old_path, f"UPDATE sites SET finished = {time.time()}")
        found = await fetcher.search(url, "What is the default keepAliveTimeout?")
    assert found.complete and found.passages[0].url == f"{url}limits#keep"
    with closing(Store(path)) as store:  # Other terms for the same text need a new format.
        (row,) = store.rows(store.holding("keepalivetimeout"))
    assert row.body.split() == terms(row.content)


def test_the_commands(cli, manual, settings):
    def run(*arguments):
        return cli(*arguments, *ALLOW, env=environment(settings))

    assert "Complete: 45 pages" in run("index", manual.url).stderr
    assert "512" in run("search", manual.url, "default", "max_depth").stdout
    assert run("map", manual.url, "retries").stdout.startswith(f"{manual.url}retries\tRetries\n")
    listed = run("index", "--list").stdout
    assert listed.startswith(f"{manual.url}\t45 pages\t") and "complete on" in listed
    run("index", "--forget", manual.url)
    assert not list(indexes.folder_of(settings).iterdir())
