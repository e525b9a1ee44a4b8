"""A request that cost the page something gives a warning, and one that cost nothing gives none."""

import base64
import hashlib
import json

import pytest
from checks import codes, has_prose
from sites import PROSE, SENTENCES, app

HOLE = "<div id=late></div>"
SHOW = "const show = (text) => (window.late ?? content).append(text);"
READ = ".then(r => r.ok && r.text()).then(text => text && show(text)).catch(() => 0)"
XHR = "const x = new XMLHttpRequest();"
SOCKET = "new WebSocket(`ws://${location.host}/socket`)"
PARTS = [f"Part {word} of the answer." for word in ("one", "two", "three")]


@pytest.fixture
def read(fetcher, site, other_site):
    for each in (site, other_site):
        for status in (401, 403, 500):
            for path in (f"/{status}", f"/{status}/me", f"/{status}/events"):
                each.add(path, "No", status=status, headers={"Access-Control-Allow-Origin": "*"})
    site.add("/index.js", "<!doctype html><div id=app></div>")
    site.add("/index.md", "<!doctype html><div id=app></div>")
    site.add("/cut.js", "show('Never", "text/javascript")
    site.add("/cut.json", '{"text": "Nev', "application/json")
    site.add("/mistyped.js", "window.ran = true")
    site.add("/part", "Half", "text/plain", 206)

    async def read(script, hole="", html=PROSE):
        html = f"<nav id=menu></nav><main id=content>{html}{hole}</main>"
        page = app(html, SHOW + script.replace("OTHER", other_site.url))
        return await fetcher.fetch(site.add("/", page))

    return read


def script_tag(source):
    return f"document.head.append(Object.assign(document.createElement('script'), {{src: '{source}'}}))"


LOSSES = {
    "data with a name like telemetry": (f"fetch('/500/events', {{method: 'POST'}}){READ}", "status 500"),
    "data that is withheld": (f"fetch('/403'){READ}", "status 403"),
    "data that needs a login": ("(async () => { const r = await fetch('/401'); r.ok && show(1) })()", "status 401"),
    "data by XHR": (f"{XHR} x.open('GET', '/403'); x.addEventListener('load', () => x.status); x.send()", "status 403"),
    "another site's data": (f"fetch('OTHER/500'){READ}", "status 500"),
    "a 404 that the page reports": ("fetch('/gone').then(r => r.ok || show('Could not load'))", "status 404"),
    "part of a body": (f"fetch('/part'){READ}", "status 206"),
    "a chunk that is the index page": ("import('/index.js').catch(() => 0)", "answered as text/html"),
    "a script that is the index page": (script_tag("/index.js"), "wrong type"),
    "a script that is cut": (script_tag("/cut.js"), "cut short"),
    "a chunk that is cut": ("import('/cut.js')", "cut short"),
    "a style sheet that is the index page": ("app.insertAdjacentHTML('beforeend', '<link rel=stylesheet href=/index.js>')", "answered as text/html"),
    "JSON that is cut": ("fetch('/cut.json').then(r => r.json()).catch(() => 0)", "cut short"),
    "JSON that is cut, by XHR": (f"{XHR} x.open('GET', '/cut.json'); x.onload = () => JSON.parse(x.response); x.send()", "cut short"),
    "text that is the index page": (f"fetch('/index.md'){READ}", "a web page"),
    "the page's own timeout": (f"fetch('/echo?delay=30', {{signal: AbortSignal.timeout(400)}}){READ}", "ABORTED"),
    "the timeout of an XHR": (f"{XHR} x.open('GET', '/echo?delay=30'); x.timeout = 400; x.onload = show; x.send()", "ABORTED"),
    "an event stream that is refused": ("new EventSource('/500').onmessage = show", "status 500"),
    "a socket that is refused": (f"{SOCKET}.onmessage = show", "stream broke"),
}  # fmt: skip


@pytest.mark.parametrize("name", LOSSES)
async def test_a_loss_is_named(read, name):
    script, reason = LOSSES[name]
    page = await read(script)
    assert has_prose(page) and codes(page) == ["REQUEST_FAILED"]
    assert reason in page.warnings[0].message


HARMLESS = {
    "a beacon": "fetch('/500', {method: 'POST'}).catch(() => 0)",
    "a beacon whose answer is not looked at": "(async () => { await fetch('/500', {method: 'POST'}) })()",
    "a beacon that outlives the page": "fetch('/500', {method: 'POST', keepalive: true}).then(r => r.ok)",
    "a beacon by XHR": f"{XHR} x.open('POST', '/500'); x.send()",
    "a beacon that stalls": "fetch('/echo?delay=60', {method: 'POST'})",
    "a development server's socket": "new WebSocket(`ws://${location.host}/`, 'vite-hmr').onmessage = show",
    "its long poll": f"{XHR} x.open('GET', '/livereload/1/2?delay=60'); x.onload = show; x.send()",
    "who am I": f"fetch('/401/me'){READ}",
    "a 401 that only changes the menu": "fetch('/401').then(r => menu.append(r.ok ? 'Hello' : 'Sign in'))",
    "a script of the wrong type that runs": script_tag("/mistyped.js"),
    "a request that is made again": "const c = new AbortController(), ask = (how) => fetch('/echo?delay=0.3', how)"
    f"{READ}; ask({{signal: c.signal}}); setTimeout(() => {{ c.abort(); ask() }}, 50)",
    "an abort after the answer": f"const c = new AbortController(); fetch('/echo', {{signal: c.signal}}){READ}.then(() => c.abort())",
}  # fmt: skip


@pytest.mark.parametrize("name", HARMLESS)
async def test_what_cost_nothing_is_no_warning(read, name):
    page = await read(HARMLESS[name], HOLE)
    assert has_prose(page) and codes(page) == []


DOUBTFUL = {
    "a 404": f"fetch('/gone'){READ}",
    "a report to another site": f"fetch('OTHER/500', {{method: 'POST'}}){READ}",
    "another site's script": script_tag("OTHER/500"),
}


@pytest.mark.parametrize("name", DOUBTFUL)
@pytest.mark.parametrize(("hole", "warnings"), [("", []), (HOLE, ["REQUEST_FAILED"])])
async def test_a_hole_in_the_content_decides(read, name, hole, warnings):
    assert codes(await read(DOUBTFUL[name], hole)) == warnings


@pytest.mark.parametrize(
    ("drawn", "warnings"), [(PROSE + HOLE, []), ("Sorry", ["REQUEST_FAILED", "LITTLE_TEXT"])]
)
async def test_a_file_was_optional_if_the_page_is_drawn_without_it(read, drawn, warnings):
    script = f"fetch('/_sidebar.md').then(r => content.innerHTML = r.ok || `{drawn}`)"
    assert codes(await read(script, html="")) == warnings


@pytest.mark.parametrize("first", [100_000_000, 1_500_000_000, 1_500_000_000_000])
async def test_long_ids_are_no_poll(read, first):
    script = f"""(async () => {{ for (let n = 0; n < 8; n++) await fetch('/echo?delay=0.1&id=' + ({first} + n));
      show('The end') }})()"""
    page = await read(script)
    assert "The end" in page.content and codes(page) == []


def stream(site, is_socket, ending):
    """Sends the parts more than a second apart in all, and then stays open or hangs up."""

    def answer(handler):
        if is_socket:
            key = handler.headers["Sec-WebSocket-Key"] + "258EAFA5-E914-47DA-95CA-C5AB0DC85B11"
            accept = base64.b64encode(hashlib.sha1(key.encode()).digest()).decode()
            upgrade = {"Upgrade": "websocket", "Connection": "Upgrade"}
            handler.start(None, 101, upgrade | {"Sec-WebSocket-Accept": accept})
        else:
            handler.start("text/event-stream")
        for part in PARTS:
            data = json.dumps({"text": part}).encode()
            frame = bytes([0x81, len(data)]) + data if is_socket else b"data: %b\n\n" % data
            handler.wfile.write(frame)
            site.closing.wait(0.6)
        if ending == "stays open":
            site.closing.wait()

    return answer


HEAR = "onmessage = ({data}) => show(JSON.parse(data).text)"
LISTENERS = {
    "socket": f"{SOCKET}.{HEAR}",
    "events": f"new EventSource('/events').{HEAR}",
    "fetch": "fetch('/events').then(async r => { for await (const text of r.body.pipeThrough(new TextDecoderStream())) show(text) })",
}


@pytest.mark.parametrize(
    ("kind", "ending", "warnings"),
    [
        *[(kind, "stays open", []) for kind in LISTENERS],
        ("socket", "hangs up", ["REQUEST_FAILED"]),
        ("events", "hangs up", ["REQUEST_FAILED"]),
    ],
)
async def test_a_stream_that_brings_text_is_awaited(read, site, kind, ending, warnings):
    site.add("/socket", stream(site, True, ending))
    site.add("/events", stream(site, False, ending))
    page = await read(LISTENERS[kind])
    assert all(part in page.content for part in PARTS) and codes(page) == warnings


@pytest.mark.parametrize(
    "ending",
    [
        "location = '/echo?text=Gone'",
        "content.innerHTML = 'Gone'",
        "content.style.display = 'none'",
    ],
)
async def test_a_timer_that_is_run_early_does_not_take_the_content_away(read, ending):
    page = await read(f"setTimeout(() => {{ {ending} }}, 2900)")
    assert has_prose(page) and "Gone" not in page.content and codes(page) == ["NOT_SETTLED"]


@pytest.mark.parametrize(("hole", "asked"), [("", 0), (HOLE, 1)])
async def test_the_data_of_other_pages_is_not_awaited_by_a_finished_page(
    fetcher, site, hole, asked
):
    names = ["saws", "files", "drills", "clamps"]
    for name in names:
        site.add(f"/md/{name}.md", name, "text/markdown")
    site.add("/md/planes.md", PROSE + hole, "text/markdown")
    links = "".join(f"<a href=#/{name}>{name}</a>" for name in names)
    script = f"""fetch('/md/planes.md').then(r => r.text()).then(text => {{
      content.innerHTML = text; for (const name of {names}) fetch(`/md/${{name}}.md`) }})"""
    url = site.add("/", app(f"<nav>{links}</nav><main id=content></main>", script))
    page = await fetcher.fetch(f"{url}#/planes")
    assert has_prose(page) and codes(page) == []
    assert [len(site.requests(f"/md/{name}.md")) for name in names] == [asked] * 4


AWAITED = {
    "an image": "new Promise(onload => Object.assign(new Image, {onload, src: '/part'}))",
    "its listener": "new Promise(done => Object.assign(document.createElement('img'), {src: '/part'}).addEventListener('load', done))",
    "its inline handler": "new Promise(done => { window.done = done; app.innerHTML = '<img src=/part onload=done() style=visibility:hidden>' })",
    "its decoding": "Object.assign(new Image, {src: '/part'}).decode()",
    "a font": "new FontFace('a', 'url(/part)').load()",
    "a family": "document.fonts.add(new FontFace('a', 'url(/part)')).load('9px a')",
}


@pytest.mark.parametrize("name", AWAITED)
async def test_a_page_does_not_wait_for_what_a_read_leaves_out(fetcher, site, name):
    url = site.add("/", app("", f"{AWAITED[name]}.then(() => app.innerHTML = `{PROSE}`)"))
    page = await fetcher.fetch(url)
    assert has_prose(page) and codes(page) == [] and not site.requests("/part")
    # A screenshot asks for it, and shows what a browser does when it is missing.
    assert "BLANK_IMAGE" in codes(await fetcher.screenshot(url))


UPSETS = {
    "a service worker": "navigator.serviceWorker.ready.then(() => {})",
    "measuring an image": "Object.assign(new Image, {src: '/part', onload() { new ImageData(this.naturalWidth, 1) }})",
    "drawing one": f"{AWAITED['an image']}.then(({{target}}) => document.createElement('canvas').getContext('2d').drawImage(target, 0, 0))",
}


@pytest.mark.parametrize("name", UPSETS)
async def test_what_a_read_leaves_out_brings_up_no_error_screen(fetcher, site, name):
    script = f"onerror = onunhandledrejection = () => {{ app.innerHTML = 'Sorry' }}; {UPSETS[name]}"
    page = await fetcher.fetch(site.add("/", app(script=script)))
    assert has_prose(page) and codes(page) == []


async def test_a_page_that_waits_for_a_service_worker_says_so(fetcher, site):
    script = "navigator.serviceWorker.ready.then(() => app.append('Never'))"
    page = await fetcher.fetch(site.add("/", app(f"<p>{SENTENCES[0]}", script)), render="always")
    assert any("service worker" in each.message for each in page.warnings)
