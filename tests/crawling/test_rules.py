"""The parts of a crawl that need no I/O."""

import re

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from browserfetch.crawling import files
from browserfetch.crawling.files import Names, Saved, is_safe, stem_of
from browserfetch.crawling.scope import Scope, key_of, page_url, start_folder

SITE = "https://site.example"


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        ("/a", "/a#part", True),
        ("/", "/index.html#/", True),
        ("/#/a", "/#/a?id=part", True),
        ("/#!/a", "/#!/a#part", True),
        ("/a?x=1&y=2", "/a?y=2&utm_source=z&x=1", True),
        ("/é", "/%c3%a9", True),
        ("/a/b", "/a%2Fb", False),
        ("/#/a", "/#/b", False),
        ("/#/item?id=1", "/#/item?id=2", False),
        ("/a?id=x", "/a?id=y", False),
        ("/a", "/A", False),
    ],
)
def test_which_urls_are_one_page(one, other, same):
    assert (key_of(SITE + one) == key_of(SITE + other)) is same


@pytest.mark.parametrize(
    ("asked", "reached", "folder"),
    [
        ("/docs", "/docs", "/docs/"),
        ("/docs/v1.2", "/docs/v1.2/", "/docs/v1.2/"),
        ("/docs/intro.html", "/docs/intro.html", "/docs/"),
        ("/docs/", "/docs/en/intro", "/docs/"),
        ("/latest/", "/v3/intro", "/v3/"),
    ],
)
def test_the_start_path(asked, reached, folder):
    assert start_folder(page_url(SITE + asked), page_url(SITE + reached)) == folder


@pytest.mark.parametrize(
    ("pattern", "path", "matches"),
    [
        ("api", "/docs/api/x", True),
        ("api", "/api/x", False),
        ("*.pdf", "/docs/a.pdf?v=1", True),
        ("/docs/api", "/docs/api/x", True),
        ("/docs/api", "/docs/apis", False),
        ("/api/*", "/docs/#/api/x", True),
        ("/api/*", "/docs/api/x", True),
        ("/blog/*", "/blog", True),
        (SITE + "/blog/", "/blog/x", True),
        ("?print", "/docs/sprint", False),
    ],
)
def test_patterns(pattern, path, matches):
    assert Scope(SITE, "/docs/", (pattern,)).admits(page_url(SITE + path)) is matches


@pytest.mark.parametrize(
    ("path", "stem"),
    [
        ("/docs/", "index"),
        ("/docs/Guide/Intro.html", "guide/intro"),
        ("/docs/index.html#/api/", "api/index"),
        ("/docs/list?page=2", "list-page-2"),
        ("/docs/#/../../etc/passwd", "_/_/etc/passwd"),
        ("/docs/..%5C..%2Fx", "x"),
        ("/docs/CON/nul.txt", "con_/nul_.txt"),
        ("/docs/.git/a.md/b", "git/a-md/b"),
        ("/docs/हिन्दी", "हिन्दी"),
    ],
)
def test_file_names(path, stem):
    assert stem_of(page_url(SITE + path), "/docs/") == stem


@settings(deadline=None)
@given(st.lists(st.text() | st.sampled_from(["/", "..", "#/", "%2e", "%00", "aux", "é" * 200])))
def test_any_url_gives_a_name_that_every_system_takes(parts):
    if place := page_url(f"{SITE}/" + "".join(parts)):
        name = stem_of(place, "/") + ".md"
        assert is_safe(name) and len(name) < 160 and name == name.casefold()
        assert not re.search(r'[<>:"|?*\\ ]|\./|(^|/)aux[./]', name)


def test_no_two_pages_share_a_name_and_none_takes_a_file_that_is_there(tmp_path):
    (tmp_path / "mine.md").touch()
    (tmp_path / "file").touch()
    (tmp_path / "link").symlink_to(tmp_path.parent)
    names = Names(tmp_path, [])
    paths = ["/a", "/A", "/a.html", "/a?", "/mine", "/file/x", "/link/x"]
    given = [names.new(page_url(SITE + path), "/") for path in paths]
    assert len(set(given)) == len(paths)
    assert "mine.md" not in given and not any("/" in name for name in given)


def local(markdown):
    saved = {key_of(f"{SITE}/b"): "b.md", key_of(f"{SITE}/#/c"): "x/é.md", f"{SITE}/x/a": "x/a.md"}
    return files.with_local_links(markdown, f"{SITE}/x/a", "x/a.md", saved)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (f"[B]({SITE}/b#part)", "[B](../b.md#part)"),
        (f"[`C`]({SITE}/#/c?id=part)", "[`C`](%C3%A9.md#part)"),
        (f"[here]({SITE}/x/a#part)", "[here](#part)"),
        ('[B](/b "Title") [D](d)', f'[B](../b.md "Title") [D]({SITE}/x/d)'),
        ("[![B](/b)](/b)", f"[![B]({SITE}/b)](../b.md)"),
        (r"[D](d\(1\)) [E](e\))", f"[D]({SITE}/x/d%281%29) [E]({SITE}/x/e%29)"),
        ("[D](d?a=1&amp;b=2&copy=3)", f"[D]({SITE}/x/d?a=1&b=2&copy=3)"),
        ("[label]: </b>", "[label]: ../b.md"),
        ("- a\n  - b\n\n    [B](/b)", "- a\n  - b\n\n    [B](../b.md)"),
    ],
)
def test_links_lead_to_the_local_files(before, after):
    assert local(before) == after


@pytest.mark.parametrize(
    "text",
    [
        "```md\n[B](/b)\n```",
        "> - ~~~\n>   [B](/b)\n>   ~~~",
        "Text\n\n    [B](/b)\n    [B](/b)",
        "```\ncode\n```\n\n    [B](/b)",
        "`[B](/b)` and ``a ` [B](/b)``",
        "<pre>\n[B](/b)\n</pre>",
        r"[B\](/b)",
        "a](/b)",
        "[mail](mailto:a@b)",
    ],
)
def test_code_and_text_are_left_alone(text):
    assert local(text) == text


HOSTILE = "x\n---\nurl: evil\n](http://evil.example) <script> # \x1b \u2028 'q\""


def test_a_title_stays_text():
    saved = Saved(url=SITE, file="a.md", title=HOSTILE, description=HOSTILE)
    _, head, body = re.split(r"^---$", files.page_file(saved, "Body"), flags=re.M)
    assert yaml.safe_load(head)["url"] == SITE and "<script>" in yaml.safe_load(head)["title"]
    assert body.strip() == "Body"
    html = MarkdownIt().render(files.llms_txt([saved], SITE))
    assert re.findall(r'href="(.*?)"', html) == ["a.md"] and "<script>" not in html
