"""Hiding a start URL's secrets loses no page and no ordinary word."""

import pytest
from sites import PROSE

from browserfetch.crawling.tokens import Secrets
from browserfetch.policy.urls import parse


def tagged(title, text=""):
    body = f"<title>{title}</title><main><h1>{title}</h1><p>{text}{PROSE.replace('shelf', title)}"

    def answer(it):
        is_same = it.headers["If-None-Match"]
        it.reply("" if is_same else body, status=304 if is_same else 200, headers={"ETag": '"1"'})

    return answer


@pytest.mark.parametrize(
    ("name", "value", "is_secret"),
    [("spaceKey", "PLATFORM", False), ("key", "k3y77secret", True), ("token", "swordfish", True)],
)
async def test_an_update_keeps_pages_whose_path_has_the_value(
    fetcher, site, tmp_path, name, value, is_secret
):
    site.add("/wiki/", tagged("Home", f"Set {value} first. <a href=/wiki/{value}/a>Apples</a>"))
    site.add(f"/wiki/{value}/a", tagged("Apples"))
    start = f"{site.url}/wiki/?{name}={value}"
    first, second = [await fetcher.crawl_into(start, tmp_path) for _ in range(2)]
    assert second.complete and not second.removed and not second.broken_links
    assert [(it.file, "unchanged") for it in first.pages] == [
        (it.file, it.change) for it in second.pages
    ]
    assert len(second.pages) == 2
    stored = "".join(f"{it} {it.read_text()}" for it in tmp_path.rglob("*") if it.is_file())
    assert value not in stored if is_secret else f"Set {value} first." in stored


@pytest.mark.parametrize(
    "query",
    [
        "key=a1b2c3d4&apikey=e5f6a7b8",
        "key=a1b2c3d4&key=e5f6a7b8",
        "key=a1b2c3d4&token=a1b2c3d4e5f6a7b8",
        "key=a1b2c3d4&token=a1b2c3d4",
    ],
)
def test_every_hidden_url_can_be_restored(query):
    secrets = Secrets(parse(f"https://club.test/?{query}"))
    url = f"https://club.test/a1b2c3d4/page?{query}"
    hidden = secrets.hide(url)
    assert "a1b2" not in hidden and "e5f6" not in hidden
    assert secrets.hide(hidden) == hidden and secrets.restore(hidden) == url
