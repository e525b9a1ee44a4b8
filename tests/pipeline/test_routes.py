"""Which route a page takes, and what comes back for each kind of response."""

import os

import pytest
from checks import codes, fails, has_prose
from sites import PROSE, SENTENCES, app

from browserfetch import Fetcher, Page

SOURCE = "\n\n".join(["# Source", *SENTENCES])


async def test_a_static_page_needs_no_browser(fetcher, site):
    html = (
        f"<html lang=en><title>Tools</title><nav><a href=/a>A</a></nav><main><h1>Saws</h1>{PROSE}"
    )
    page = await fetcher.fetch(site.add("/", html))
    assert (page.via, page.status, page.status_text, page.content_type) == (
        "http",
        200,
        "OK",
        "text/html",
    )
    assert (page.title, page.metadata.language, page.outline[0].title) == ("Tools", "en", "Saws")
    assert [each.url for each in page.links] == [f"{site.url}/a"]
    assert page.total_length == len(page.content) and has_prose(page)
    assert Page.model_validate_json(page.model_dump_json()) == page


async def test_a_shell_is_rendered_from_the_one_download(fetcher, site):
    page = await fetcher.fetch(site.add("/", app()))
    assert page.via == "browser" and page.content.startswith("# Workshop") and has_prose(page)
    assert len(site.seen) == 1


async def test_render_and_format_can_be_chosen(fetcher, site):
    url = site.add("/", app())
    assert "NOT_RENDERED" in codes(await fetcher.fetch(url, render="never"))
    assert (await fetcher.fetch(site.add("/static", PROSE), render="always")).via == "browser"
    assert (await fetcher.fetch(url, format="text")).content.startswith("Workshop\n")
    html = (await fetcher.fetch(url, format="html")).content
    assert "<h1>Workshop</h1>" in html and "data-bf" not in html


async def test_a_hash_route_is_rendered_even_over_a_full_page(fetcher, site):
    html = f"<main id=m>{PROSE}</main><script>m.prepend(location.hash.slice(2))</script>"
    assert "billing" in (await fetcher.fetch(site.add("/", html) + "#/billing")).content


@pytest.mark.parametrize("refusal", ["403", "reset"])
@pytest.mark.parametrize(
    ("body", "label"), [(PROSE, "text/html"), (f'"{PROSE}"', "application/json")]
)
async def test_the_browser_asks_for_itself_when_the_plain_client_is_turned_away(
    fetcher, site, refusal, body, label
):
    def picky(handler):
        if fetcher.stats().active:  # The two routes send the same headers.
            handler.reply(body, label)
        elif refusal == "403":
            handler.reply("No robots", status=403)
        else:
            handler.close_connection = True

    page = await fetcher.fetch(site.add("/", picky))
    assert has_prose(page) and (page.via, page.status, page.content_type) == ("browser", 200, label)


@pytest.mark.parametrize(
    ("body", "status", "start"),
    [
        ("<h1>Gone away</h1><p>Sorry.</p>", 410, "Gone away"),
        (f"<h1>Members only</h1>{PROSE}", 403, "# Members only"),
        (app("<h1>No such page</h1>"), 404, "# No such page"),
        (app(f"<h1>404: not found</h1>{PROSE}"), 404, "# 404"),
        ("", 500, ""),
    ],
)
async def test_an_error_page_is_an_error_with_the_start_of_its_body(
    fetcher, site, body, status, start
):
    with fails("HTTP_STATUS", str(status)) as caught:
        await fetcher.fetch(site.add("/", body, status=status))
    assert caught.value.status == status and caught.value.body.startswith(start)


async def test_an_app_under_an_error_status_is_read_with_a_warning(fetcher, site):
    page = await fetcher.fetch(site.add("/", app(), status=404))
    assert has_prose(page) and (page.status, codes(page)) == (404, ["ERROR_STATUS"])


async def test_a_meta_refresh_is_followed_and_judged(fetcher, site, refused_site):
    site.add("/new", PROSE)
    refresh = "<meta http-equiv=refresh content='0; url={}'>"
    page = await fetcher.fetch(site.add("/", refresh.format("/new")))
    assert (page.url, page.via) == (f"{site.url}/new", "http")
    with fails("POLICY_DENIED"):
        await fetcher.fetch(site.add("/out", refresh.format(refused_site.url)))
    site.add("/b", refresh.format("/a"))
    with fails("TOO_MANY_REDIRECTS"):
        await fetcher.fetch(site.add("/a", refresh.format("/b")))


@pytest.mark.parametrize(
    "label", ["application/json", "text/markdown", "text/csv", "application/yaml"]
)
async def test_text_passes_through_unchanged(fetcher, site, label):
    text = '{"a_b": "<b>é</b>"}\r\n  * \n'
    assert (await fetcher.fetch(site.add("/", text, label))).content == text


@pytest.mark.parametrize("label", [None, "application/octet-stream", "text/markdown"])
async def test_a_mislabelled_shell_is_still_rendered(fetcher, site, label):
    headers = {"Content-Disposition": "attachment"}
    assert has_prose(await fetcher.fetch(site.add("/", app(), label, headers=headers)))


@pytest.mark.parametrize(
    ("encoding", "label", "markup"),
    [
        ("utf-8", "text/html", ""),
        ("shift_jis", "text/html; charset=Shift_JIS", ""),
        ("euc_jp", "text/html", "<meta charset=euc-jp>"),
        ("utf-16", "text/html", ""),
    ],
)
async def test_a_rendered_page_keeps_its_character_set(fetcher, site, encoding, label, markup):
    body = app(f"<h1>道具箱</h1>{PROSE}", markup=markup).encode(encoding)
    assert "# 道具箱" in (await fetcher.fetch(site.add("/", body, label))).content


async def test_other_binary_types_are_unsupported(fetcher, site):
    with fails("UNSUPPORTED_CONTENT", "application/zip"):
        await fetcher.fetch(site.add("/", b"PK\x03\x04" + bytes(100), "application/zip"))


async def test_a_script_that_moves_to_a_file_gives_the_file(fetcher, site):
    site.add(
        "/notes.txt", "Plain notes", "text/plain", headers={"Content-Disposition": "attachment"}
    )
    page = await fetcher.fetch(site.add("/", app("", "location = '/notes.txt'")))
    assert (page.url, page.content) == (f"{site.url}/notes.txt", "Plain notes")


def negotiating(markdown, page=PROSE, status=200):
    def answer(it):
        if "text/markdown" in it.headers["Accept"]:
            return it.reply(markdown, "text/markdown", status, {"Vary": "Accept"})
        return it.reply(page, headers={"Vary": "Accept-Encoding, Accept"})

    return answer


async def test_a_sites_own_markdown_is_asked_for_unless_the_dom_is_needed(fetcher, site):
    url = site.add("/", negotiating(SOURCE))
    assert (await fetcher.fetch(url)).content == SOURCE
    for options in ({"selector": "p"}, {"format": "html"}, {"main_content": False}):
        page = await fetcher.fetch(url, **options)
        assert has_prose(page) and "Source" not in page.content


@pytest.mark.parametrize(
    "answer",
    [
        negotiating("---\ntitle: Workshop\n---\n\n# Source\n", app()),
        negotiating(SOURCE.replace(SENTENCES[2], "<Shelves />")),
        negotiating("No Source here", status=404),
        negotiating("No Source here", status=500),
    ],
    ids=["front matter", "a part", "404", "500"],
)
async def test_markdown_that_is_worse_than_the_page_is_not_used(fetcher, site, answer):
    page = await fetcher.fetch(site.add("/", answer))
    assert has_prose(page) and "Source" not in page.content


async def test_a_session_stops_asking_a_site_that_has_no_markdown(fetcher, site):
    url = site.add("/", PROSE, headers={"Vary": "Accept"})
    async with fetcher.session() as session:
        for number in range(3):
            assert has_prose(await session.fetch(f"{url}?{number}"))
    assert len(site.seen) == 4


async def test_a_server_that_will_not_negotiate_is_asked_for_html(fetcher, site):
    url = site.add(
        "/", lambda it: it.reply(PROSE, status=406 if "markdown" in it.headers["Accept"] else 200)
    )
    assert has_prose(await fetcher.fetch(url))


@pytest.mark.parametrize("where", ["element", "header"])
@pytest.mark.parametrize(
    ("twin", "used"),
    [("/a.md", True), ("/gone.md", False), ("/llms.txt", False), ("/html.md", False)],
)
async def test_a_markdown_twin_is_used_if_it_is_one(fetcher, site, where, twin, used):
    for path in ("/a.md", "/llms.txt"):
        site.add(path, SOURCE, "text/markdown")
    site.add("/html.md", f"<!doctype html>{PROSE}", "text/markdown")
    link = f"<link rel=alternate type=text/markdown href={twin}>" if where == "element" else ""
    headers = (
        {"Link": f'<{twin}>; rel="alternate"; type="text/markdown"'} if where == "header" else {}
    )
    page = await fetcher.fetch(
        site.add("/", f"{link}<nav><a href=/b>B</a></nav>{PROSE}", headers=headers)
    )
    assert (page.content == SOURCE) == used and has_prose(page)
    assert f"{site.url}/b" in [each.url for each in page.links]


@pytest.mark.skipif("BROWSERFETCH_LIVE_URL" not in os.environ, reason="Set BROWSERFETCH_LIVE_URL.")
async def test_a_live_site_is_read_and_photographed():
    async with Fetcher() as fetcher:
        page = await fetcher.fetch(os.environ["BROWSERFETCH_LIVE_URL"])
        assert page.title and len(page.content) > 100
        assert (await fetcher.screenshot(page.url)).images[0].width == 1280
