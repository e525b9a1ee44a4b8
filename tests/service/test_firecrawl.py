"""Firecrawl's routes, through its own Python SDK wherever that can show the point."""

import io
import socket
import warnings

import PIL.Image
import pytest
import routed_app
from pdfs import pdf, text
from service.running import TOKEN, client_of, code_of
from sites import PROSE, SENTENCES, app

with warnings.catch_warnings(action="ignore"):  # Its models shadow names of pydantic's.
    from firecrawl import Firecrawl
    from firecrawl.v2.utils.error_handler import FirecrawlError

pytestmark = pytest.mark.filterwarnings("ignore::pydantic.PydanticDeprecatedSince20")

PAGE = f"""<html lang=en><title>Tools</title><meta name=description content="All about tools">
<meta property="og:title" content="Our tools"><meta property="og:image" content="/card.png">
<meta name=status_code content=many><meta name=error content=Forged><link rel=icon href=/i.png>
<nav><a href=/home>Start page</a></nav>
<main><h1>Workshop</h1>{PROSE}<script type=application/json>{{"stock": 7}}</script>
<p id=more data-shelf=top>See <a href=saws>the saws</a> <img src=/a.png alt=Saw></main>"""
BLUE, RED = (0, 0, 200), (200, 0, 0)


@pytest.fixture
def sdk(locked):
    return Firecrawl(api_key=TOKEN, api_url=locked.url)


@pytest.fixture
def url(site):
    return site.add("/tools", PAGE)


@pytest.fixture
def post(locked, url):
    return lambda **fields: locked.client.post("/v2/scrape", json={"url": url} | fields)


def picture_at(url):
    """With no token, as the clients download it."""
    with client_of("", {}) as client:
        return PIL.Image.open(io.BytesIO(client.get(url).content))


def failure_of(call, *arguments, **options):
    with pytest.raises(FirecrawlError) as raised:
        call(*arguments, **options)
    return raised.value.status_code, str(raised.value)


def test_both_versions_scrape_and_map_a_client_rendered_site(sdk, site):
    routed_app.serve(site, "any link", names=["home", "one", "two"])
    for page in (sdk.scrape(f"{site.url}/one"), sdk.v1.scrape_url(f"{site.url}/one")):
        assert page.markdown.startswith(f"# one\n\nIn one: {SENTENCES[0]}")
        assert page.warning is None
    found = sdk.map(site.url, search="two")
    assert [(each.url, each.title) for each in found.links[:1]] == [(f"{site.url}/two", "two")]
    assert found.agent_hints is None
    assert sdk.v1.map_url(site.url).links == [f"{site.url}/{it}" for it in ("", "one", "two")]


def test_formats_of_a_plain_page(sdk, site, url):
    formats = ["markdown", "html", "rawHtml", "links", "images"]
    page = sdk.scrape(url, formats=formats)
    assert page.markdown.startswith("# Workshop") and page.warning is None
    assert page.raw_html == PAGE
    assert f'<a href="{site.url}/saws">' in page.html
    assert "Start page" not in page.html and "stock" not in page.html
    assert page.links == [f"{site.url}/home", f"{site.url}/saws"]
    assert page.images == [f"{site.url}/a.png", f"{site.url}/card.png"]
    assert len(site.requests("/tools")) == 1
    said = page.metadata
    assert (said.title, said.og_title, said.language) == ("Tools", "Our tools", "en")
    assert (said.source_url, said.favicon) == (url, f"{site.url}/i.png")
    assert (said.status_code, said.error, said.content_type) == (200, None, "text/html")


def test_attributes(post):
    attributes = {"type": "attributes", "selectors": [{"selector": "p", "attribute": "shelf"}]}
    data = post(formats=[attributes]).json()["data"]
    assert data["attributes"] == [{"selector": "p", "attribute": "shelf", "values": ["top"]}]
    assert "markdown" not in data


def test_a_long_page_comes_whole_beside_its_highlights(sdk, site):
    sections = "".join(f"<h2>Part {n}</h2><p>Bin {n}: {' '.join(SENTENCES)}" for n in range(400))
    url = site.add("/long", f"{sections}<h2>Glue</h2><p>Hide glue sets overnight.")
    page = sdk.scrape(url, formats=["markdown", {"type": "highlights", "query": "glue"}])
    assert page.markdown.count(SENTENCES[0]) == 400 and page.markdown.endswith("overnight.")
    assert "sets overnight" in page.highlights and len(page.highlights) < 20_000


def test_choosing_parts(sdk, url):
    both = {"formats": ["markdown", "html"]}
    for form in ("markdown", "html"):
        assert "Start page" in getattr(sdk.scrape(url, only_main_content=False, **both), form)
        part = sdk.scrape(url, include_tags=["h1", "#more"], exclude_tags=["img"], **both)
        kept = getattr(part, form)
        assert "Workshop" in kept and "saws" in kept
        assert "chisel" not in kept and "a.png" not in kept


def test_actions_run_once_for_text_html_and_pictures(sdk, site):
    drawn = f"<h1>Workshop</h1>{PROSE}<input id=q><div style=height:2000px></div><p id=end>End"
    script = f"""document.body.style = 'margin: 0; background: rgb{BLUE}';
        end.style = 'margin: 0; height: 300px; background: rgb{RED}';
        q.onkeydown = e => {{ if (e.key == 'Enter') {{ fetch('/order'); end.append(q.value) }} }}"""
    site.add("/order", "")
    actions = [
        {"type": "click", "selector": "#q"},
        {"type": "write", "text": " of glue"},
        {"type": "press", "key": "Enter"},
        {"type": "screenshot"},
    ]
    formats = ["markdown", "rawHtml", {"type": "screenshot", "full_page": True, "quality": 90}]
    page = sdk.scrape(site.add("/", app(drawn, script)), formats=formats, actions=actions)
    assert "End of glue" in page.markdown and page.warning is None
    assert "End of glue</p>" in page.raw_html and "q.onkeydown" in page.raw_html
    assert len(site.requests("/")) == len(site.requests("/order")) == 1
    window, whole = picture_at(page.actions["screenshots"][0]), picture_at(page.screenshot)
    assert (window.size, window.convert("RGB").getpixel((900, 800))) == ((1280, 896), BLUE)
    assert whole.format == "JPEG" and whole.height > 2300
    assert whole.getpixel((900, whole.height - 50)) == pytest.approx(RED, abs=5)


def test_v1_spellings_on_a_phone_after_a_wait(sdk, locked, site):
    script = "setTimeout(() => app.append(`Late at ${innerWidth}`), 50)"
    url = site.add("/", "<meta name=viewport content='width=device-width'>" + app(script=script))
    formats = ["markdown", "screenshot@fullPage"]
    page = sdk.v1.scrape_url(url, formats=formats, mobile=True, wait_for=100)
    assert "Late at 393" in page.markdown and "iPhone" in site.seen[0].headers["User-Agent"]
    assert picture_at(page.screenshot).height > picture_at(page.screenshot).width
    assert page.screenshot.rpartition("/")[2] not in locked.log


def test_headers_and_the_cache(sdk, site, url):
    options = {"headers": {"Cookie": "a=1"}, "location": {"languages": ["de", "en"]}}
    states = [
        sdk.scrape(url, **options, **more).metadata.cache_state
        for more in ({"store_in_cache": False}, {}, {}, {"max_age": 0})
    ]
    assert states == ["miss", "miss", "hit", "miss"] and len(site.seen) == 3
    sent = site.seen[0].headers
    assert (sent["Cookie"], sent["Accept-Language"]) == ("a=1", "de, en")


def test_files(sdk, site):
    url = site.add("/a.pdf", pdf(text("First"), text("Second"), text("Third")), "application/pdf")
    parsers = [{"type": "pdf", "max_pages": 2}]
    page = sdk.scrape(url, formats=["markdown", "html", "screenshot"], parsers=parsers)
    assert "Second" in page.markdown and "Third" not in page.markdown + page.html
    assert sdk.scrape(url, formats=["rawHtml"], parsers=parsers).raw_html == page.html
    assert "<p>Second</p>" in page.html and picture_at(page.screenshot).format
    assert (page.metadata.num_pages, page.metadata.total_pages, page.warning) == (2, 3, None)
    assert "read as text" in sdk.v1.scrape_url(url, parse_pdf=False).warning
    data = site.add("/a.json", '{"a": "<b>"}', "application/json")
    assert sdk.scrape(data, formats=["rawHtml"]).raw_html == '{"a": "<b>"}'


def test_an_error_page_is_a_result_with_its_status(sdk, site):
    url = site.add("/", "<h1>Down for repairs</h1>", status=502)
    page = sdk.scrape(url, formats=["markdown", "html"], include_tags=["article"])
    assert page.markdown.startswith("# Down for repairs") and "<h1>Down" in page.html
    assert (page.metadata.status_code, page.metadata.error) == (502, "Bad Gateway")
    assert len(site.seen) == 1
    page = sdk.scrape(
        site.add("/closed", "<h1>Keep out</h1>", status=403), include_tags=["article"]
    )
    assert (page.markdown, page.metadata.status_code) == ("# Keep out", 403)


def test_a_partial_page_says_so_wherever_a_client_looks(post, site):
    site.add("/style.css", "", status=500)
    url = site.add("/", f"<link rel=stylesheet href=/style.css>{PROSE}")
    reply = post(url=url).json()
    assert "REQUEST_FAILED" in reply["warning"]
    assert reply["warning"] == reply["data"]["warning"] == reply["data"]["metadata"]["warning"]


@pytest.mark.parametrize(
    ("fields", "name"),
    [
        ({"formats": ["markdown", "changeTracking"]}, "changeTracking"),
        ({"formats": [{"type": "markdown", "shine": True}]}, "markdown.shine"),
        ({"location": {"country": "DE"}}, "location.country"),
        ({"proxy": "stealth"}, "proxy: stealth"),
        ({"removeBase64Images": False}, "removeBase64Images"),
        ({"jsonOptions": {"prompt": "Prices"}}, "jsonOptions"),
        ({"timeout": 999_000}, "lowered to the service's limit of 180 s"),
        ({"notYetInvented": 1}, "notYetInvented"),
    ],
)
def test_what_has_no_effect_is_named(post, fields, name):
    data = post(**fields).json()["data"]
    assert SENTENCES[0] in data["markdown"] and name in data["warning"]


@pytest.mark.parametrize(
    ("fields", "reason"),
    [
        ({"formats": ["branding"]}, "none of these is supported"),
        ({"formats": [{"type": "json", "prompt": "Prices"}]}, "needs a model"),
        ({"formats": ["highlights"]}, '"query"'),
        ({"checkPromptInjection": True}, "needs a model"),
        ({"actions": [{"type": "executeJavascript", "script": "1"}]}, "cannot run scripts"),
        ({"actions": [{"type": "screenshot"}, {"type": "scroll"}]}, "only after all other"),
        ({"redactPII": True}, "redactPII is refused"),
        ({"lockdown": True}, "lockdown is refused"),
        ({"waitFor": "soon"}, "waitFor"),
        ({"url": None}, "url"),
    ],
)
def test_what_cannot_be_done_is_refused_before_the_site_is_asked(post, site, fields, reason):
    response = post(**fields)
    assert code_of(response) == (400, "INVALID_OPTION") and reason in response.json()["error"]
    assert response.json()["success"] is False and site.connections == 0


def test_failures_reach_the_sdk_and_are_not_retried(sdk, locked, site, held, refused_site):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        before = locked.metric("requests_total", route="/v2/scrape")
        assert failure_of(sdk.scrape, f"http://127.0.0.1:{closed.getsockname()[1]}")[0] == 500
        assert locked.metric("requests_total", route="/v2/scrape") == before + 1
    assert failure_of(sdk.scrape, f"{site.url}/held", timeout=200)[0] == 408
    for call in (sdk.scrape, sdk.map):
        assert failure_of(call, refused_site.url)[0] == 403
    assert refused_site.connections == 0
    status, message = failure_of(Firecrawl(api_key="other", api_url=locked.url).scrape, site.url)
    assert status == 401 and "The token is wrong" in message


def test_other_jobs_are_out_of_scope_and_the_reply_says_so(sdk, locked, site):
    for call, given in ((sdk.batch_scrape, [site.url]), (sdk.search, "a")):
        assert "only Firecrawl's scrape, map and crawl" in failure_of(call, given)[1]
    assert (
        "only Firecrawl's scrape, map and crawl"
        in locked.client.get("/v1/crawl/active").json()["error"]
    )
    assert site.connections == 0


def test_map_options(sdk, site):
    site.add("/", f"{PROSE}<a href=/linked>Linked</a> <a href=/linked?sort=up>Sorted</a>")
    for path in ("/linked", "/listed"):
        site.add(path, PROSE)
    site.add(
        "/sitemap.xml", f"<urlset><url><loc>{site.url}/listed</loc></url></urlset>", "text/xml"
    )

    def paths(**options):
        return {each.url.removeprefix(site.url) for each in sdk.map(site.url, **options).links}

    assert paths() == {"/", "/linked", "/listed"}
    assert paths(sitemap="only") == {"/listed"}
    assert paths(sitemap="skip", ignore_query_parameters=False) == {
        "/",
        "/linked",
        "/linked?sort=up",
    }
    found = sdk.map(site.url, limit=1, include_subdomains=True)
    assert len(found.links) == 1 and "includeSubdomains" in found.agent_hints[0]


def test_a_map_obeys_robots_txt_and_says_when_it_may_be_partial(sdk, site, other_site):
    for number in range(12):
        site.add(f"/{number or ''}", f"{PROSE}<a href=/{number + 1}>On to {number + 1}</a>")
    assert "may lack pages" in sdk.map(site.url).agent_hints[0]
    listed = "".join(f"<loc>{site.url}/{number}</loc>" for number in range(1, 13))
    site.add("/sitemap.xml", f"<urlset>{listed}</urlset>", "text/xml")
    assert sdk.map(site.url).agent_hints is None
    other_site.add("/robots.txt", "User-agent: *\nDisallow: /", "text/plain")
    assert "robots.txt" in failure_of(sdk.map, other_site.add("/", PROSE))[1]


def test_the_routes_are_described(service):
    description = service.client.get("/openapi.json").json()
    assert {"/v1/scrape", "/v2/scrape", "/v1/map", "/v2/map"} <= description["paths"].keys()
    assert (
        "onlyMainContent" in description["components"]["schemas"]["FirecrawlScrape"]["properties"]
    )


def test_advice_names_only_this_apis_fields(post, site):
    error = post(includeTags=["#none"]).json()["error"]
    assert "Use the format rawHtml to see the markup, or waitFor if" in error
    wall = post(url=site.add("/in", "<h1>Sign in</h1><form><input type=password></form>"))
    assert wall.json()["warning"].endswith("Pass headers of a signed-in session.")
