"""A file is on the disk before it replaces a good one, so that a power cut leaves one of them."""

import os

import pytest
from click.testing import CliRunner
from sites import PROSE

from browserfetch.cli import main


@pytest.fixture
def replaced(monkeypatch):
    """For the name of each file that was replaced, whether all of the new one was synced first."""
    real_sync, real_replace, synced, found = os.fsync, os.replace, set(), {}

    def fsync(descriptor):
        real_sync(descriptor)
        synced.add((os.fstat(descriptor).st_ino, os.fstat(descriptor).st_size))

    def replace(source, target):
        if os.path.lexists(target):
            new = os.lstat(source)
            found[target.name] = (new.st_ino, new.st_size) in synced
        synced.clear()
        real_replace(source, target)

    monkeypatch.setattr(os, "fsync", fsync)
    monkeypatch.setattr(os, "replace", replace)
    return found


async def test_an_update_syncs_and_a_first_crawl_does_not(fetcher, site, tmp_path, replaced):
    site.add("/", f"<main>{PROSE}<p>Read <a href=a>more</a> here.</p></main>")
    site.add("/a", f"<h1>Old</h1>{PROSE}")
    await fetcher.crawl_into(site.url, tmp_path)
    assert replaced == {"index.md": False, "manifest.json": False}
    replaced.clear()
    site.add("/a", f"<h1>New</h1>{PROSE}")
    await fetcher.crawl_into(site.url, tmp_path)
    assert {"a.md", "manifest.json", "llms.txt"} <= replaced.keys() and all(replaced.values())


def test_a_batch_syncs_the_output_that_it_rewrites(site, tmp_path, replaced):
    command = ["batch", "-", "-o", str(tmp_path / "out.jsonl"), "--allow-private", site.host]
    for more in ([], ["--retry-failed"]):
        CliRunner().invoke(main, command + more, input=site.url)
    assert replaced == {"out.jsonl": True}


async def test_a_login_that_is_saved_again_is_synced(fetcher, tmp_path, replaced):
    async with fetcher.session() as session:
        for _ in range(2):
            await session.save(tmp_path / "login.json")
    assert replaced == {"login.json": True}
