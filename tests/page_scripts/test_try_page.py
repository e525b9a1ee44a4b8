"""The service's page, in a real browser, against the real service."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from playwright.sync_api import expect
from service.running import TOKEN, Service
from sites import PROSE, SENTENCES, app

# pytest-playwright defines a fixture of its own in a way that pytest has deprecated.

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
    page.get_by_role("button", name="Fetch").click()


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
    assert page.locator("#content").text_content() == service.fetch(url).json()["content"]
    expect(page.locator("#content .heading")).to_have_text(["# Workshop 🪚", "## Care"])
    expect(page.locator("#warnings")).to_contain_text("REQUEST_BLOCKED")
    expect(page.locator("#blocked")).to_contain_text(f"{refused_site.url}/x.js")
    expect(page.locator("#timings")).to_contain_text("total")
    expect(page.locator("#tiles img").first).to_have_js_property("naturalWidth", 1280)

    for _ in range(20):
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
    page.get_by_label("Format").select_option("html")
    submit(page, url)
    expect(page.get_by_role("status")).to_contain_text(markup)
    expect(page.locator("#content")).to_contain_text("injected")
    assert page.locator("#injected, main img").count() == 0
    submit(page, f"http://{markup}")
    expect(page.get_by_role("alert")).to_contain_text(markup)
    expect(page.locator("#result")).to_be_hidden()
    assert page.locator("#injected, main img").count() == 0


@pytest.mark.parametrize("scheme", ["http://", ""])
def test_the_token_and_the_calls_to_copy(page, locked, site, tmp_path, scheme):
    site.add("/", f"<h1>Workshop</h1>{PROSE}")
    url = f"{scheme}127.0.0.1:{site.port}/?a=it's&b=$HOME"
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.goto(locked.url)
    page.get_by_label("Question").fill("""-where's the "chisel"? $(touch a) `touch b` \\ é!""")
    page.get_by_label("Skip the cache").check()
    submit(page, url)
    expect(page.get_by_role("alert")).to_contain_text("Enter the token")
    page.keyboard.type(TOKEN)
    page.keyboard.press("Enter")
    expect(page.locator("#content")).to_contain_text(SENTENCES[0])

    environment = os.environ | {
        "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}",
        "BROWSERFETCH_ALLOW_PRIVATE": "127.0.0.1",
        "BROWSERFETCH_TOKEN": TOKEN,
    }

    def run(button, program):
        page.get_by_role("button", name=button).click()
        expect(page.get_by_role("button", name=button)).to_have_text("Copied")
        call = page.evaluate("navigator.clipboard.readText()")
        assert TOKEN not in call
        return subprocess.check_output(
            [program, "-c", call], env=environment, cwd=tmp_path
        ).decode()

    shown = page.locator("#content").text_content().strip()
    assert run("Copy the command", "sh").strip() == shown
    assert run("Copy the Python", sys.executable).strip() == shown
    assert json.loads(run("Copy the curl call", "sh"))["content"].strip() == shown
    assert [each.path for each in site.requests("/")] == ["/?a=it%27s&b=$HOME"] * 4
    assert not list(tmp_path.iterdir())


def test_phone_width_and_dark_mode(page, service, site):
    page.set_viewport_size({"width": 340, "height": 700})
    page.goto(service.url)
    long = "x" * 200
    submit(page, site.add(f"/{long}", f"<title>{long}</title><h1>{long}</h1>{PROSE}"), tiles=True)
    expect(page.locator("#tiles img")).to_be_visible()
    assert page.evaluate("document.documentElement.scrollWidth") == 340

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
