import pytest
from sites import PROSE, SENTENCES

ALLOW = ("--allow-private", "127.0.0.1,127.0.0.2")


@pytest.fixture(autouse=True)
def in_tmp_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def page(price, more=""):
    links = "<p>Read <a href='/docs/faq#top'>the questions</a> or <a href=/about>about us</a>.</p>"
    return f"<title>Prices</title><h1>Prices</h1>{PROSE}<p>A rasp costs £{price}.</p>{links}{more}"


def changed(done):
    return [line for line in done.stdout.splitlines() if line[:1] in "+-" and line[1:]]


def test_a_saved_page_is_compared_with_the_live_one(cli, site, tmp_path):
    url = site.add("/", page(4))
    cli(url, *ALLOW, "-o", "saved.md")
    text = (tmp_path / "saved.md").read_text()
    (tmp_path / "windows.md").write_text(f"{text}\n", "utf-16", newline="\r\n")
    for name in ("saved.md", "windows.md"):
        done = cli("diff", name, url, *ALLOW, "--exit-code")
        assert (done.stdout, done.stderr) == ("", "No difference.\n")
    site.add("/", page(5))
    done = cli("diff", "saved.md", url, *ALLOW)
    assert changed(done) == ["--- saved.md", f"+++ {url}", "-A rasp costs £4.", "+A rasp costs £5."]
    assert f" {SENTENCES[-1]}" in done.stdout
    cli("diff", "saved.md", url, *ALLOW, "--exit-code", status=4)


def test_two_hosts_differ_only_where_their_content_does(cli, site, other_site):
    done = cli("diff", site.add("/", page(4)), other_site.add("/", page(5)), *ALLOW)
    assert changed(done)[2:] == ["-A rasp costs £4.", "+A rasp costs £5."]


def test_crawls_are_compared_page_by_page(cli, site, other_site):
    for each in (site, other_site):
        url = each.add("/docs/", page(4, "<a href=old>Old</a>"))
        each.add("/docs/faq", "<h1>Questions</h1><p>Does it rust? It does not.")
        each.add("/docs/old", "<h1>Old</h1><p>This page will go.")
    cli("crawl", url, "-o", "before", *ALLOW)
    for saved in ("before", "before/index.md"):
        assert cli("diff", saved, url, *ALLOW).stdout == ""
    cli("crawl", f"{site.url}/docs/", "-o", "mirror", *ALLOW)
    assert cli("diff", "mirror", "before").stdout == ""
    other_site.add("/docs/", page(5, "<a href=new>Old</a>"))
    other_site.add("/docs/new", "<h1>New</h1><p>This page has come.")
    cli("crawl", url, "-o", "after", *ALLOW)
    done = cli("diff", "before", "after")
    assert "+A rasp costs £5." in done.stdout and "rust" not in done.stdout
    assert f"--- {url}old\n+++ /dev/null" in done.stdout and "-This page will go." in done.stdout
    assert f"--- /dev/null\n+++ {url}new" in done.stdout and "in 3 pages" in done.stderr


def test_a_mistake_is_named_before_anything_is_fetched(cli, site, tmp_path):
    (tmp_path / "empty").mkdir()
    (tmp_path / "report.pdf").write_bytes(b"%PDF")
    for name, told in [
        ("missing.md", "no file"), ("notes/a.md", "no file"), ("docs", "no file"),
        ("empty", "not a crawl"), ("report.pdf", "convert"),
    ]:  # fmt: skip
        assert told in cli("diff", site.url, name, *ALLOW, status=2).stderr
    assert site.seen == []


def test_an_update_shows_what_it_changed(cli, site):
    url = site.add("/docs/", page(4))
    site.add("/docs/faq", "<h1>Questions</h1><p>Does it rust? It does not.")
    command = ("crawl", url, "-o", "docs", *ALLOW, "--diff")
    assert cli(*command).stdout == ""
    site.add("/docs/", page(5))
    done = cli(*command)
    assert changed(done) == [f"--- {url}", f"+++ {url}", "-A rasp costs £4.", "+A rasp costs £5."]
    assert cli("diff", "docs", "--exit-code", status=4).stdout == done.stdout
    assert cli(*command).stdout == cli("diff", "docs").stdout == ""
