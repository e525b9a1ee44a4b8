"""Linked sheets on the plain route, and the choice between a page's two readings."""

import asyncio

import pytest
from checks import codes, has_prose
from sites import PROSE

from browserfetch import Fetcher, Policy
from browserfetch.pipeline import rendered, sheets
from browserfetch.readers.html import styles, tree
from browserfetch.readers.html.css.sheets import sheets_of
from browserfetch.readers.html.source import Source

CSS = "text/css"
HIDES = ".off{display:none}"
PAGE = f"<link rel=stylesheet href=/a.css><main>{PROSE}<p class=off>Sold out</p></main>"


async def test_linked_sheets_and_their_imports_are_read(fetcher, site):
    site.add("/a.css", status=302, headers={"Location": "/v2/a.css"})
    site.add("/v2/a.css", "@import 'b.css';", CSS)
    site.add("/v2/b.css", HIDES, CSS)
    page = await fetcher.fetch(site.add("/", PAGE))
    assert page.via == "http" and has_prose(page) and "Sold out" not in page.content


async def test_each_fetch_goes_by_the_sheets_that_it_got(fetcher, site):
    for number, css in enumerate([HIDES, HIDES, "", "", HIDES]):
        site.add("/a.css", css, CSS)
        page = await fetcher.fetch(site.add(f"/{number}", PAGE))
        assert ("Sold out" in page.content) == (not css)


@pytest.mark.parametrize("fault", ["missing", "page", "huge", "slow"])
async def test_a_sheet_that_fails_leaves_the_markup_standing(fetcher, site, fault):
    answers = {
        "missing": (HIDES, CSS, 404),
        "page": (HIDES,),
        "huge": (HIDES + " " * sheets.MAX_SHEET_BYTES, CSS),
        "slow": (lambda _: site.closing.wait(),),
    }
    site.add("/a.css", *answers[fault])
    page = await fetcher.fetch(site.add("/", PAGE))
    assert site.requests("/a.css") and "Sold out" in page.content
    assert codes(page) == ["REQUEST_FAILED"] * (fault in ("page", "slow"))


async def test_a_sheet_comes_through_the_guard(site):
    elsewhere = site.add("/a.css", HIDES, CSS).replace("127.0.0.1", "localhost")
    url = site.add("/", PAGE.replace("/a.css", elsewhere))
    async with Fetcher(policy=Policy(allow_private=True, deny_hosts=["localhost"])) as fetcher:
        page = await fetcher.fetch(url)
    assert "Sold out" in page.content and not site.requests("/a.css")


async def test_both_routes_write_the_same_tokens(fetcher, site, monkeypatch):
    html = f"""<!doctype html><style>
      .g {{ display: grid; grid-template-columns: 4em repeat(2, 1fr) }} .f {{ display: flex }}
      .was {{ text-decoration: line-through }} .tag {{ margin: 0 .4em }} .off {{ display: none }}
      .t {{ display: table }} .t > div {{ display: table-row }} .t p {{ display: table-cell }}
      .code {{ font: 1em monospace; white-space: pre }} .th {{ font-weight: 700 }}
      .serif {{ font-family: serif }}
      .sr {{ position: absolute; width: 1px; height: 1px; overflow: hidden }}
    </style>{PROSE}<div id=a class=g><span id=b class=th>x</span></div><p id=c class=f><i id=d>x</i>
    <p><span id=e class=was>x</span><span id=f class=tag>x</span><code id=g class=tag>x</code>
    <div id=h class=t><div id=i><p id=j>x</div></div><div id=k class=code><div id=l>x</div></div>
    <div id=o style="font-family: monospace"><div id=p class=serif><p id=q class=code>x</div></div>
    <p id=m class=off>x<p id=n class=sr>x"""
    snapshots, convert = [], rendered.convert

    async def keep(job, options, snapshot, *others, **named):
        snapshots.append(snapshot)
        return await convert(job, options, snapshot, *others, **named)

    def tokens(root):
        return {each.id: set(tree.attribute(each, "data-bf").split()) for each in root.css("[id]")}

    monkeypatch.setattr(rendered, "convert", keep)
    await fetcher.fetch(site.add("/", html), render="always")
    plain = Source(html).take().root
    styles.annotate(plain, sheets_of(plain, str, {}), scripted=True)
    assert tokens(plain) == tokens(tree.parse(snapshots[-1]))
    assert tokens(plain)["a"] == {"grid", "cols-3"}


@pytest.mark.parametrize(("box", "via"), [("fees", "browser"), ("other", "http")])
async def test_the_pages_own_script_says_whether_a_box_is_filled(fetcher, site, box, via):
    site.add("/a.js", f"document.getElementById('{box}')?.append('Ten pounds')", "text/javascript")
    html = f"<main>{PROSE}<div id=fees></div>{PROSE}</main><script src=/a.js></script>"
    page = await fetcher.fetch(site.add("/", html))
    assert (page.via, "Ten pounds" in page.content) == (via, via == "browser")


async def test_text_that_a_script_reveals_is_rendered(fetcher, site):
    site.add("/a.css", HIDES, CSS)
    story = "<p>The eels came back once a ramp of bristles was bolted to the weir.</p>" * 4
    script = "<script>document.getElementById('s').className = ''</script>"
    url = site.add(
        "/", PAGE.replace("</main>", f"<div id=s class=off>{story}</div></main>{script}")
    )
    page = await fetcher.fetch(url)
    assert "eels" in page.content and "Sold out" not in page.content and not page.warnings
    assert codes(await fetcher.fetch(url, render="never")) == ["NOT_RENDERED"]


@pytest.mark.parametrize(
    "html",
    [
        f"<div id=app></div><noscript>{PROSE}</noscript><script src=/gone.js></script>",
        f"<main id=m>{PROSE}<fee-table></fee-table></main><script>m.innerHTML = ''</script>",
    ],
    ids=["noscript", "wiped"],
)
async def test_rendering_never_makes_a_page_worse(fetcher, site, html):
    page = await fetcher.fetch(site.add("/", html))
    assert has_prose(page) and page.via == "http" and "NOT_RENDERED" in codes(page)
    assert ("REQUEST_FAILED" in codes(page)) == ("gone.js" in html)


async def test_what_a_working_script_removes_stays_removed(fetcher, site):
    old = "<p>This notice is for browsers that cannot run our scripts.</p>" * 40
    html = f"<main>{PROSE}<div id=old>{old}</div></main><script>old.remove()</script>"
    page = await fetcher.fetch(site.add("/", html), render="always")
    assert page.via == "browser" and "notice" not in page.content


@pytest.mark.parametrize("kind", ["text/html", "text/plain"])
async def test_a_refresh_header_is_followed_from_a_stub(fetcher, site, kind):
    site.add("/new", PROSE)
    onward = {"Refresh": "0; url=/new"}
    assert (await fetcher.fetch(site.add("/", "Moved", kind, 200, onward))).url.endswith("/new")
    full = site.add("/full", PROSE * 3, kind, 200, onward)
    assert (await fetcher.fetch(full)).url == full


async def test_a_session_asks_once_for_a_sheet_whether_it_is_there_or_not(fetcher, site):
    site.add("/a.css", HIDES, CSS, headers={"Cache-Control": "max-age=600"})
    html = f"<link rel=stylesheet href=/gone.css>{PAGE}"
    async with fetcher.session() as session:
        pages = await asyncio.gather(*(session.fetch(site.add(f"/{n}", html)) for n in range(4)))
    assert not any("Sold out" in page.content for page in pages)
    assert len(site.requests("/a.css")) == len(site.requests("/gone.css")) == 1


async def test_a_mislabelled_sheet_hides_nothing_on_either_route(fetcher, site):
    site.add("/a.css", ".off { display: none }", "text/plain")
    url = site.add(
        "/", f"<!doctype html><link rel=stylesheet href=/a.css>{PROSE}<p class=off>Shown."
    )
    for render in ("never", "always"):
        page = await fetcher.fetch(url, render=render)
        assert "Shown." in page.content
