"""The service's page, in a real browser, against the real service."""

import asyncio
import json
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from io import BytesIO
from pathlib import Path

import pytest
from PIL import Image
from playwright.sync_api import expect
from service.running import TOKEN, Service
from sites import PROSE, SENTENCES, app

from browserfetch import FetchOptions, Policy, ScreenshotOptions, SearchOptions
from browserfetch.policy.urls import parse_typed
from browserfetch.service.page import _needs_exception

expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def service():
    with Service() as running:
        yield running


@pytest.fixture(scope="module")
def locked():
    with Service(token=TOKEN) as running:
        yield running


@pytest.fixture(autouse=True)
def no_script_errors(page):
    errors = []
    page.set_default_timeout(60_000)
    page.on("pageerror", lambda error: errors.append(error))
    page.on("console", lambda it: re.search(r"directive.*-src", it.text) and errors.append(it.text))
    yield
    assert not errors


def submit(page, url, tiles=False):
    page.get_by_role("checkbox", name="Screenshot").set_checked(tiles)
    page.get_by_label("URL", exact=True).fill(url)
    page.get_by_role("button", name="Fetch", exact=True).click()


def option(page, name):
    if page.locator("#more-options").get_attribute("open") is None:
        page.get_by_text("More options").click()
    return page.locator("#more-options label:visible", has_text=re.compile(f"^{name}")).locator(
        "> *"
    )


def saved(page, button):
    with page.expect_download() as download:
        page.get_by_role("button", name=button, exact=True).click()
    return download.value.suggested_filename, download.value.path().read_bytes()


def run(page, button, program, folder):
    """What a copied call prints, in an environment that allows no private host."""
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.get_by_role("button", name=button).click()
    expect(page.get_by_role("button", name=button)).to_have_text("Copied")
    call = page.evaluate("navigator.clipboard.readText()")
    assert TOKEN not in call
    path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    environment = os.environ | {"PATH": path, "BROWSERFETCH_TOKEN": TOKEN}
    printed = subprocess.check_output([program, "-c", call], env=environment, cwd=folder)
    return printed.decode().strip()


def test_a_whole_result_by_keyboard(page, service, site, refused_site):
    html = f"<h1>Workshop 🪚</h1>{PROSE * 8}<h2>Care</h2>{PROSE * 8}"
    url = site.add("/", app(html, markup=f"<script src={refused_site.url}/x.js></script>"))
    asked = []
    page.on("request", lambda request: asked.append(request.url))
    page.goto(service.url)
    expect(page.get_by_label("URL", exact=True)).to_be_focused()
    expect(page.get_by_label("Token")).to_be_hidden()
    page.keyboard.type(url)
    page.keyboard.press("Enter")

    expect(page.get_by_role("status")).to_contain_text("rendered in the browser")
    assert page.locator("#text").text_content() == service.fetch(url).json()["content"]
    expect(page.locator("#content .heading")).to_have_text(["# Workshop 🪚", "## Care"])
    expect(page.locator("#warnings")).to_contain_text("REQUEST_BLOCKED")
    expect(page.locator("#blocked")).to_contain_text(f"{refused_site.url}/x.js")
    expect(page.locator("#timings")).to_contain_text("total")
    expect(page.locator("#tiles img").first).to_have_js_property("naturalWidth", 1280)

    for _ in range(40):
        page.keyboard.press("Tab")
        if page.locator(":focus").text_content() == "Care":
            break
    expect(page.get_by_text("## Care")).not_to_be_in_viewport()
    page.keyboard.press("Enter")
    expect(page.get_by_text("## Care")).to_be_in_viewport()
    assert all(each.startswith((service.url, "data:")) for each in asked)


def test_fetched_text_stays_text(page, service, site):
    markup = "<img src=x onerror=alert(1)><b id=injected>"
    written = markup.replace("<", "&lt;")
    url = site.add("/", f"<title>{written}</title><h1>{written}</h1>{PROSE}{markup}")
    page.goto(service.url)
    option(page, "format").select_option("html")
    submit(page, url)
    expect(page.get_by_role("status")).to_contain_text(markup)
    expect(page.locator("#content")).to_contain_text("injected")
    assert page.locator("#injected, main img").count() == 0
    submit(page, f"http://{markup}")
    expect(page.get_by_role("alert")).to_contain_text(markup)
    expect(page.locator("#result")).to_be_hidden()
    assert page.locator("#injected, main img").count() == 0


def test_a_cached_result_says_so_and_can_be_renewed(page, service, site):
    url = site.add("/", f"<h1>Old</h1>{PROSE}")
    page.goto(service.url)
    submit(page, url)
    expect(page.locator("#text")).to_contain_text("# Old")
    expect(page.get_by_role("status")).not_to_contain_text("cache")
    site.add("/", f"<h1>New</h1>{PROSE}")
    submit(page, url)
    expect(page.get_by_role("status")).to_contain_text(re.compile(r"from the cache, \d+ s old"))
    expect(page.locator("#timings")).to_be_hidden()
    page.get_by_role("button", name="Fetch again").press("Enter")
    expect(page.locator("#text")).to_contain_text("# New")
    expect(page.get_by_role("status")).not_to_contain_text("cache")
    expect(page.locator("#go")).to_be_focused()


@pytest.mark.parametrize(("format", "ending"), [("markdown", "md"), ("text", "txt")])
def test_with_a_question_all_describes_what_is_shown(page, service, site, format, ending):
    code = "## Storage" if format == "markdown" else ""  # Only Markdown fences its code.
    oil = f"<p>Linseed oil keeps handles supple 🪚.</p><pre># Storage\n{code}</pre>"
    html = f"<title>../Tools: 2</title><h1>Workshop</h1><h2>Storage</h2>{PROSE * 12}"
    url = site.add("/", f"{html}<h2>Care of <code>wood</code></h2>{oil}")
    page.goto(service.url)
    page.get_by_label("Question").fill("linseed oil")
    option(page, "format").select_option(format)
    submit(page, url)
    expect(page.locator("#outline li")).to_have_text(["Workshop", "Care of wood"])
    part = service.fetch(url, prompt="linseed oil", format=format).json()
    size = f"{len(part['content'])} characters shown; the page has {part['total_length']:,}"
    expect(page.get_by_role("status")).to_contain_text(size)
    assert saved(page, "Download") == (f"tools-2.{ending}", part["content"].encode())


def test_an_image_is_saved_and_not_copied(page, service, site, tmp_path):
    Image.new("RGB", (300, 200), "teal").save(tmp_path / "made.png")
    data = (tmp_path / "made.png").read_bytes()
    page.goto(service.url)
    submit(page, site.add("/art/swatch.png", data, "image/png"), tiles=True)
    assert saved(page, "Save Image") == ("swatch.png", data)
    expect(page.get_by_role("button", name="Copy the content")).to_be_hidden()
    expect(page.locator("#tiles")).to_be_hidden()
    run(page, "Copy the command", "sh", tmp_path)
    assert (tmp_path / "image.png").read_bytes() == data


def test_tiles_can_be_enlarged_saved_and_tried_again(page, service, site):
    def serve(word, status=200):
        body = f"<title>Tall</title><h1>{word}</h1>{PROSE}<div style=height:2800px></div>End"
        return site.add("/", body, status=status)

    page.goto(service.url)
    option(page, "max_tiles").fill("1")
    submit(page, serve("First"), tiles=True)
    page.get_by_role("button", name="More tiles").click()
    expect(page.get_by_text("loaded again for the tiles below, and no change")).to_be_in_viewport()

    serve("Closed for lunch", 404)
    page.get_by_role("button", name="More tiles").click()
    expect(page.locator("#tiles").get_by_role("alert")).to_contain_text("Closed for lunch")
    serve("Second")
    page.get_by_role("button", name="Try again").press("Enter")
    expect(page.locator("#tiles > *")).to_contain_text(
        ["Tile 1 of", "no change", "Tile 2 of", "it had changed", "Tile 3 of"]
    )
    expect(page.get_by_text("it had changed")).to_be_in_viewport()
    expect(page.get_by_role("alert")).to_have_count(0)

    first = page.get_by_role("button", name="Enlarge Tile 1")
    first.press("Enter")
    viewer = page.get_by_role("dialog")
    assert viewer.get_by_role("img").bounding_box()["width"] == 1280
    viewer.get_by_role("button", name="Next").press("Enter")
    expect(viewer.get_by_role("heading")).to_contain_text("Tile 2 of")
    name, data = saved(page, "Save")
    assert (name, Image.open(BytesIO(data)).size) == ("tall-2.png", (1280, 896))
    page.keyboard.press("Escape")
    expect(first).to_be_focused()


def test_errors_say_what_happened_and_lead_to_their_remedy(page, service, site, refused_site):
    def members_only(request):
        if request.headers["Cookie"] == "id=a=1; theme=dark":
            return request.reply(f"<h1>Members</h1>{PROSE}")
        return request.reply("<p>Your trial ended &lt;b>in May&lt;/b>.", status=401)

    page.goto(service.url)
    alert = page.get_by_role("alert")
    submit(page, "  ")
    expect(alert).to_contain_text("The URL is empty")
    submit(page, site.url.replace("http", "htp"))
    expect(alert).to_contain_text("INVALID_URL The URL's scheme is misspelt")
    submit(page, refused_site.url)
    expect(alert).to_contain_text(
        f"BROWSERFETCH_ALLOW_PRIVATE=127.0.0.3:{refused_site.port} browserfetch serve"
    )

    submit(page, site.add("/", members_only))
    expect(alert.locator("blockquote")).to_have_text("Your trial ended <b>in May</b>.")
    expect(alert).to_contain_text("storage_state is a setting of the service")
    for typed, complaint in (('{"id": ', "cookies: "), ("id", "cookies: Input should be")):
        alert.get_by_role("button", name="Set cookies").click()
        page.locator(":focus").fill(typed)
        page.keyboard.press("Enter")
        expect(alert).to_contain_text(f"INVALID_OPTION {complaint}")
    option(page, "cookies").fill("id=a=1; theme=dark;")
    page.keyboard.press("Enter")
    expect(page.locator("#text")).to_contain_text("# Members")
    expect(page.locator("#more-options > summary")).to_have_text("More options cookies")


def test_the_page_has_every_option_and_fills_in_an_advised_action(page, service, site):
    more = "<button onclick='this.outerHTML = String(6 * 7) + \"nd rasp\"'>Load more</button>"
    page.goto(service.url)
    submit(page, site.add("/", app(f"<h1>Workshop</h1>{PROSE}{more}")))
    page.get_by_role("button", name="Set actions").click()
    page.keyboard.press("Enter")
    expect(page.locator("#text")).to_contain_text("42nd rasp")

    def fields(*groups):
        labels = page.locator(", ".join(f"#{each}-options label" for each in groups))
        return set(labels.evaluate_all("all => all.map(it => it.firstChild.data)"))

    of_a_page = {*FetchOptions.model_fields, *ScreenshotOptions.model_fields}
    assert fields("fetch", "screenshot") == of_a_page - {"prompt", "fresh", "full_page"}
    assert fields("search") == set(SearchOptions.model_fields) - {"fresh"}
    option(page, "actions")
    page.get_by_role("button", name="Reset these").click()
    expect(option(page, "actions")).to_be_empty()


def test_rows_controls_and_the_next_page_are_shown(page, service, site, other_site):
    first = f"<h1>One</h1>{PROSE}<button>Order</button><a rel=next href=?page=2>Next page</a>"
    page.goto(service.url)
    option(page, "extract").fill('{"rows": "h1", "fields": {"name": ""}}')
    option(page, "controls").check()
    option(page, "render").select_option("never")
    submit(page, site.add("/", first))
    expect(page.locator("#controls")).to_contain_text("button “Order”")
    assert json.loads(page.locator("#data").text_content()) == [{"name": "One"}]
    site.add("/", f"<h1>Two</h1>{PROSE}")
    page.get_by_role("button", name="Read it").click()
    expect(page.locator("#text")).to_contain_text("# Two")

    submit(page, f"{site.url}/redirect?to={other_site.add('/', first)}")
    expect(page.get_by_role("status")).to_contain_text(f"Led to {other_site.url}")
    expect(page.locator("#warnings")).to_contain_text("MORE_PAGES")
    expect(page.get_by_role("button", name="Read it")).to_have_count(0)


def test_a_whole_site_is_asked(page, service, site, tmp_path):
    site.add("/care", "<h1>Care</h1><h2 id=oil>Oiling</h2><p>Linseed oil keeps handles supple.")
    url = site.add("/", f"<h1>Workshop</h1>{PROSE}<a href=/care>Care</a>")
    page.goto(service.url)
    page.get_by_label("This page").press("ArrowRight")
    page.get_by_label("Question").fill("which oil is for handles?")
    page.get_by_label("URL", exact=True).fill(url)
    page.get_by_role("button", name="Search").click()
    expect(page.get_by_role("status")).to_contain_text("whole site, 2 pages")
    expect(page.locator("#text .heading")).to_have_text(["## Care > Oiling"])
    shown = page.locator("#text").text_content().strip()
    assert "Linseed" in shown
    for name, program in (("Copy the command", "sh"), ("Copy the Python", sys.executable)):
        assert run(page, name, program, tmp_path) == shown
    assert json.loads(run(page, "Copy the curl call", "sh", tmp_path))["content"].strip() == shown

    page.get_by_role("link", name="/care#oil").click()
    expect(page.locator("#content-title")).to_have_text("Markdown")
    expect(page.locator("#text")).to_contain_text("Linseed")
    expect(page.get_by_label("This page")).to_be_checked()


def ask_site(page, question, url=None):
    page.get_by_label("Whole site").check()
    if url:
        page.get_by_label("URL", exact=True).fill(url)
    page.get_by_label("Question").fill(question)
    page.get_by_role("button", name="Search").click()


def test_credentials_go_only_to_the_origin_that_they_were_typed_for(
    page, service, site, other_site
):
    def sent(server, path):
        return {(it.headers["X-Key"], it.headers["Cookie"]) for it in server.requests(path)}

    for each in (site, other_site):
        each.add("/", f"<h1>Workshop</h1>{PROSE}<a href=/care>Care</a>")
        each.add("/care", f"<h1>Care</h1><h2 id=oil>Oiling</h2><p>Use linseed oil.</p>{PROSE}")
    page.goto(service.url)
    option(page, "headers").fill("X-Key: secret")
    option(page, "cookies").fill("id=1")
    submit(page, f"127.0.0.1:{site.port}")
    expect(page.locator("#text")).to_contain_text("# Workshop")

    def open_the_source(url):
        ask_site(page, "linseed", url)
        page.get_by_role("link", name="/care#oil").click()
        expect(page.locator("#text mark")).to_contain_text("Use linseed oil")

    open_the_source(other_site.url)
    expect(page.locator("#withheld")).to_contain_text(f"headers and cookies typed for {site.url}")
    expect(page.locator("#call-cli")).not_to_contain_text("secret")
    assert sent(other_site, "/") | sent(other_site, "/care") == {(None, None)}

    open_the_source(site.url)
    expect(page.locator("#call-cli")).to_contain_text("X-Key: secret")
    assert sent(site, "/") | sent(site, "/care") == {("secret", "id=1")}
    assert "secret" not in page.evaluate("JSON.stringify(history.state)")

    page.get_by_label("URL", exact=True).fill(other_site.add("/own", f"<h1>Own</h1>{PROSE}"))
    page.get_by_label("Question").focus()
    page.get_by_role("button", name="Use them here too").click()
    page.keyboard.press("Enter")
    expect(page.locator("#text")).to_contain_text("# Own")
    assert sent(other_site, "/own") == {("secret", "id=1")}


def test_a_source_opens_at_its_passage_and_back_returns(page, service, site):
    oil = "<p>Linseed <a href=/>oil</a> keeps the handles of old chisels supple.</p>"
    site.add("/wood/care", f"<h1>Care</h1><h2 id=all>All</h2>{PROSE * 12}<h3>Last</h3>{oil}")
    site.add("/metal/rust", "<h1>Rust</h1><p>Vinegar lifts rust from a blade.</p>")
    links = "<a href=/wood/care>Care</a> <a href=/metal/rust>Rust</a>"
    page.goto(service.url)
    page.get_by_role("checkbox", name="Screenshot").uncheck()
    ask_site(page, "linseed", site.add("/", f"<h1>Workshop</h1>{PROSE}{links}"))
    source = page.locator("#sources a").first
    expect(source).to_have_attribute("href", re.compile(f"^{site.url}/wood/care#"))
    source.click()
    expect(page.locator("#text mark")).to_contain_text("Linseed")
    expect(page.locator("#text mark")).to_be_in_viewport()

    calls = []
    page.on("request", lambda request: "/v1/" in request.url and calls.append(request.url))
    for _ in range(2):
        page.go_back()
        expect(page.locator("#content-title")).to_have_text("Passages")
        expect(page.locator("#text")).to_contain_text("Linseed")
        expect(page.get_by_label("Question")).to_have_value("linseed")
        expect(page.get_by_label("Whole site")).to_be_checked()
        page.get_by_role("link", name="API docs").click()
        page.wait_for_url("**/docs")
    page.go_back()
    expect(source).to_be_visible()
    assert not calls

    source.click()
    expect(page.locator("#content-title")).to_have_text("Markdown")
    ask_site(page, "rust")
    expect(page.locator("#text")).to_contain_text("Vinegar")
    expect(page.get_by_label("URL", exact=True)).to_have_value(f"{site.url}/")


def test_a_partial_search_offers_to_read_further(page, service, site):
    paths = [site.add(f"/{n}", f"<h1>Tool {n}</h1><p>Tool {n} is a rasp.</p>") for n in range(30)]
    links = "".join(f"<li><a href={path}>Tool</a>" for path in paths)
    page.goto(service.url)
    ask_site(page, "rasp", site.add("/", f"<h1>Workshop</h1>{PROSE}<ul>{links}</ul>"))
    expect(page.get_by_role("status")).to_contain_text("part of the site")
    page.get_by_role("button", name="Read further").click()
    expect(page.get_by_role("status")).to_contain_text("whole site, 31 pages")
    expect(page.get_by_role("button", name="Read further")).to_have_count(0)


def test_a_screenshot_takes_corrected_options_and_next_reaches_each_tile(page, service, site):
    page.goto(service.url)
    option(page, "max_tiles").fill("many")
    submit(page, site.add("/", f"{PROSE}<div style=height:1000px></div>End"), tiles=True)
    expect(page.locator("#tiles").get_by_role("alert")).to_contain_text("max_tiles")
    option(page, "max_tiles").fill("1")
    page.get_by_role("button", name="Try again").click()
    page.get_by_role("button", name="Enlarge Tile 1 of 2").click()
    viewer = page.get_by_role("dialog")
    viewer.get_by_role("button", name="Next").click()
    expect(viewer.get_by_role("heading")).to_contain_text("Tile 2 of 2")
    expect(viewer.get_by_role("button", name="Next")).to_have_attribute("aria-disabled", "true")


@pytest.mark.parametrize("start", ["http://127.0.0.1", "localhost"])
def test_the_token_and_the_calls_to_copy(page, locked, site, tmp_path, start):
    site.add("/", f"<h1>Workshop</h1>{PROSE}")
    page.goto(locked.url)
    page.get_by_label("Question").fill("""-where's the "chisel"? $(touch a) `touch b` \\ é!""")
    page.get_by_label("Skip the cache").check()
    option(page, "main_content").uncheck()
    option(page, "timeout").fill(" 99.5 ")
    option(page, "headers").fill("X-Team: it's: $USER")
    submit(page, f"{start}:{site.port}/?a=it's&b=$HOME")
    for typed, answer in (("wrong", "Enter the token"), ("é", "is wrong"), (TOKEN, "is wrong")):
        expect(page.get_by_role("alert")).to_contain_text(answer)
        page.keyboard.type(f"Bearer {typed} ")
        page.keyboard.press("Enter")
    expect(page.locator("#text")).to_contain_text(SENTENCES[0])

    shown = page.locator("#text").text_content().strip()
    assert run(page, "Copy the command", "sh", tmp_path) == shown
    assert run(page, "Copy the Python", sys.executable, tmp_path) == shown
    assert json.loads(run(page, "Copy the curl call", "sh", tmp_path))["content"].strip() == shown
    seen = [(each.path, each.headers["X-Team"]) for each in site.requests("/")]
    assert seen == [("/?a=it%27s&b=$HOME", "it's: $USER")] * 4
    assert not list(tmp_path.iterdir())


def test_only_the_operator_learns_the_list_of_private_hosts(service, locked, site):
    route, body = "/try/allow-private", {"url": site.url}
    assert service.client.post(route, json=body).json() == ["127.0.0.1", "127.0.0.2"]
    assert locked.client.post(route, json=body).json() == [f"127.0.0.1:{site.port}"]
    assert locked.client.post(route, json=body, headers={"Authorization": ""}).status_code == 401


@pytest.mark.parametrize(("address", "needed"), [("93.184.216.34", False), ("10.1.2.3", True)])
def test_only_a_private_url_needs_the_flag(address, needed):
    """An address is judged with no lookup and no connection. Playwright has this thread's loop."""
    verdict = _needs_exception(Policy(allow_private=True), parse_typed(address))
    with ThreadPoolExecutor() as thread:
        assert thread.submit(asyncio.run, verdict).result() is needed


def test_the_api_docs_make_a_call_with_the_token(page, locked, site):
    asked = []
    page.on("request", lambda request: asked.append(request.url))
    page.goto(locked.url)
    with page.expect_response("**/docs") as docs:
        page.get_by_role("link", name="API docs").click()
    assert "unsafe" not in docs.value.headers["content-security-policy"]
    page.get_by_role("button", name="Authorize", exact=True).click()
    page.locator(".modal-ux input").fill(TOKEN)
    page.keyboard.press("Enter")
    page.locator(".close-modal").click()
    page.locator(".opblock-summary-control", has_text="/v1/fetch").click()
    body = page.locator(".body-param__text")
    expect(body).to_have_value(re.compile("https://example.com"))
    body.fill(body.input_value().replace("https://example.com", site.add("/", PROSE)))
    page.get_by_role("button", name="Execute").click()
    expect(page.locator(".live-responses-table")).to_contain_text(SENTENCES[0])
    assert all(each.startswith((locked.url, "data:")) for each in asked)


def test_phone_width_and_dark_mode(page, service, site, refused_site):
    page.set_viewport_size({"width": 340, "height": 700})
    page.goto(service.url)
    long = "x" * 200
    script = f"<script src={refused_site.url}/{long}.js></script>"
    html = app(f"<h1>{long}</h1>{PROSE}", f"document.title = '{long}'", script)
    submit(page, site.add(f"/{long}", html), tiles=True)
    expect(page.locator("#tiles img")).to_be_visible()
    expect(page.get_by_text("REQUEST_BLOCKED")).to_be_in_viewport()
    option(page, "timeout")
    assert page.evaluate("document.documentElement.scrollWidth") == 340
    page.get_by_role("button", name="Enlarge Tile 1").click()
    expect(page.get_by_role("button", name="Close")).to_be_in_viewport(ratio=1)

    def brightness(name):
        script = f"getComputedStyle(document.body).{name}.match(/\\d+/g).map(Number)"
        return sum(page.evaluate(script)) / 3

    assert brightness("backgroundColor") > 200 > 60 > brightness("color")
    page.emulate_media(color_scheme="dark")
    assert brightness("color") > 200 > 60 > brightness("backgroundColor")


def test_another_site_cannot_make_the_service_fetch(page, service, site, other_site):
    target = other_site.add("/", "Reached")
    reader = f"{service.url}/{target}"
    url = site.add(
        "/",
        f"""<meta name=referrer content=no-referrer>
        <img src="{reader}"><iframe src="{reader}"></iframe><a href="{reader}">Link</a>
        <form method=post action="{service.url}/"><input name=url value="{target}"></form>""",
    )
    page.goto(url)
    post = "([to, body]) => fetch(to, {method: 'POST', mode: 'no-cors', body}).catch(() => {})"
    page.evaluate(post, [f"{service.url}/v1/fetch", json.dumps({"url": target})])
    for start in (lambda: page.click("a"), lambda: page.press("input", "Enter")):
        page.goto(url)
        start()
        expect(page.locator("body")).to_contain_text("FORBIDDEN")
    assert other_site.connections == 0
    page.goto(reader)  # As from the address bar.
    expect(page.locator("body")).to_contain_text("Reached")
