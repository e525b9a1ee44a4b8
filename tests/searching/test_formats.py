"""What release 0.2.0 stored opens whole. `formats/1` is its own work, from the site in club.py."""

import json
import shutil
import time
from pathlib import Path

import pytest
from searching.club import Club

from browserfetch import Settings
from browserfetch.searching import indexes

DOCS, WIKI, KEY = "http://club.test/docs/", "http://wiki.test", "?share=K3Y77secret"


@pytest.fixture
def club():
    return Club()


@pytest.fixture
def stored(tmp_path, monkeypatch):
    """A copy, with the clock set to a day after it was made."""
    copy = shutil.copytree(Path(__file__).parent / "formats/1", tmp_path / "stored")
    made = min(each.site.finished for each in indexes.listing(Settings(cache_dir=copy)))
    now, shift = time.time, made + 86_400 + 60 - time.time()
    monkeypatch.setattr(time, "time", lambda: now() + shift)
    return copy


@pytest.fixture
async def fetcher(club, stored):
    async with club.fetcher(stored) as own:
        yield own


def text_of(folder):
    return " ".join(f"{p.name} {p.read_text()}" for p in folder.rglob("*") if p.is_file())


async def test_an_index_answers_with_no_site_and_gives_its_age(fetcher, club):
    club.is_up = False
    found = await fetcher.search(DOCS, "ticket")
    assert "40 crowns" in found.content and "1 day ago" in found.content
    assert (found.pages_read, found.complete) == (3, True)
    club.is_up = True
    result = await fetcher.index(DOCS)
    assert (result.pages, result.added, result.removed, result.complete) == (3, 0, 0, True)


async def test_a_saved_login_opens_its_index_and_no_visitor_does(fetcher, club, stored):
    club.is_up = False
    assert "91,000" not in (await fetcher.search(DOCS, "salary")).content
    async with fetcher.session(stored / "login.json") as session:
        found = await session.search(DOCS, "salary")
        assert "91,000" in found.content and found.pages_read == 4
        club.is_up = True
        assert "91,000" in (await session.fetch(f"{DOCS}pay")).content


async def test_an_index_of_several_starts_gives_each_only_its_own(fetcher, club):
    found = await fetcher.search(f"{WIKI}/", "salary bonus ticket")
    assert "40 crowns" in found.content and found.complete
    assert not any(each in found.model_dump_json() for each in ("91,000", "7,300", "K3Y", "9f8e"))
    club.is_up = False
    assert "7,300" in (await fetcher.search(f"{WIKI}/notes/9f8e7d6c/", "bonus")).content
    assert "91,000" in (await fetcher.search(f"{WIKI}/docs/{KEY}", "salary")).content


async def test_a_folder_is_updated_under_its_login_and_loses_nothing_without(fetcher, stored):
    folder = stored / "member"
    manifest = await fetcher.crawl_into(DOCS, folder)
    assert not manifest.removed and not manifest.complete and "91,000" in text_of(folder)
    async with fetcher.session(stored / "login.json") as session:
        manifest = await session.crawl_into(DOCS, folder)
    assert manifest.complete and len(manifest.pages) == 4
    assert {each.change for each in manifest.pages if each.file != "index.md"} == {"unchanged"}


async def test_a_folder_loses_the_key_that_was_written_into_it(fetcher, stored):
    folder = stored / "shared"
    assert "K3Y77secret" in json.loads((folder / "manifest.json").read_text())["start_url"]
    manifest = await fetcher.crawl_into(DOCS + KEY, folder)
    assert manifest.complete and len(manifest.pages) == 4 == len(list(folder.glob("*.md")))
    assert "k3y77secret" not in text_of(folder).lower() and "91,000" in text_of(folder)
