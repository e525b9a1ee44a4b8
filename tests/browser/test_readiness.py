import pytest
from checks import codes, fails, has_prose
from sites import PROSE, app

LATE = "app.insertAdjacentHTML('beforeend', '<p>Arrived late.</p>')"
DRAW = f"app.innerHTML = `{PROSE}`; {LATE}"
WORKER = "new Worker(URL.createObjectURL(new Blob(['setTimeout(() => postMessage(1), 500)'])))"

WAITS = {
    "a slow request": ("", f"fetch('/echo?delay=1.5').then(() => {{ {DRAW} }})"),
    "a long timer": ("Loading...", f"setTimeout(() => {{ {DRAW} }}, 7000)"),
    "a request after content": (PROSE, f"fetch('/echo?delay=0.7').then(() => {LATE})"),
    "a timer after content": (PROSE, f"setTimeout(() => {LATE}, 2000)"),
    "timers between requests": (
        PROSE,
        "(async () => { for (let n = 0; n < 3; n++) { await new Promise(r => setTimeout(r, 500));"
        f" await fetch('/echo?n=' + n) }} {LATE} }})()",
    ),
    "many pages of data": (
        PROSE,
        f"(async () => {{ for (let n = 0; n < 25; n++) await fetch('/echo?page=' + n); {LATE} }})()",
    ),
    "a slow request behind a spinner": (
        f"{PROSE}<div class=spinner style='height:20px'></div>",
        f"fetch('/echo?delay=4').then(() => {LATE})",
    ),
    "a module": ("", "import('/module.js?delay=0.5')"),
    "a worker": (PROSE, f"{WORKER}.onmessage = () => {LATE}"),
    "IndexedDB": ("", f"indexedDB.open('a').onsuccess = () => {{ {DRAW} }}"),
    "IndexedDB behind a catch-all route": (
        "404 Not found",
        f"indexedDB.open('a').onsuccess = () => {{ {DRAW} }}",
    ),
    "text that streams in": (
        PROSE,
        f"let n = 0; const id = setInterval(() => {{ app.append('more '); if (++n == 8) {{ clearInterval(id); {LATE} }} }}, 300)",
    ),
    "a clock that is watched": (
        "",
        f"const start = Date.now(); setInterval(() => {{ if (Date.now() - start > 1200 && !app.innerText) {{ {DRAW} }} }}, 50)",
    ),
    "a request that its timeout must not beat": (
        PROSE,
        "const c = new AbortController(); setTimeout(() => c.abort(), 2900);"
        f"fetch('/echo?delay=0.5', {{signal: c.signal}}).then(() => {LATE})",
    ),
    "a long timer behind a placeholder": (
        f"{PROSE}<p id=soon>Loading examples...</p>",
        f"setTimeout(() => {{ soon.remove(); {LATE} }}, 6000)",
    ),
    "idle callbacks": (
        PROSE,
        f"let n = 0; (function again() {{ ++n < 4 ? requestIdleCallback(again) : {LATE} }})()",
    ),
    "a splash screen": (
        "<style>@keyframes out { to { opacity: 0 } }</style>"
        "<p id=splash style='animation: out 3s'>Welcome to the workshop, which will open in just a moment</p>",
        f"splash.onanimationend = () => {{ {DRAW} }}",
    ),
    "a dialog": ("", f"alert(1); if (confirm(2) === false) {{ {DRAW} }}"),
    "a timer that is given source": (PROSE, f"setTimeout(`{LATE}`, 2000)"),
    "a page that garbles our questions": (
        "<form><input name=matches></form>",
        f"Array.prototype.toJSON = () => 5; fetch('/echo?delay=1').then(() => {{ {DRAW} }})",
    ),
    "a page that breaks the globals": (
        "",
        f"{DRAW}; Map = JSON.stringify = Array.prototype.push = null",
    ),
}


@pytest.mark.parametrize("name", WAITS)
async def test_it_waits_for(fetcher, site, name):
    site.add("/module.js", DRAW, "text/javascript")
    page = await fetcher.fetch(site.add("/", app(*WAITS[name])))
    assert has_prose(page) and "Arrived late." in page.content
    assert codes(page) == []


@pytest.mark.parametrize(
    ("step", "again"),
    [
        (10, "requestAnimationFrame(count)"),
        ("((window.turn = -~window.turn) > 12) * 40", "requestAnimationFrame(count)"),
        (40, "setTimeout(count, 100)"),
        (8, "setTimeout(count, 16)"),
    ],
)
async def test_a_number_that_counts_up_is_read_at_its_end(fetcher, site, step, again):
    script = (
        f"(function count() {{ n.textContent -= -{step}; if (n.textContent < 400) {again} }})()"
    )
    url = site.add("/", app(f"{PROSE}<p>We have made <span id=n>0</span> chairs.", script))
    assert (await fetcher.fetch(url)).content.endswith("made 400 chairs.")


NEVER_END = {
    "an event stream": "new EventSource('/events')",
    "a clock": "setInterval(() => clock.textContent = Date.now(), 20)",
    "polling": "setInterval(() => fetch('/echo?delay=0.2&t=' + Date.now()), 100)",
    "an animation": "(function spin() { clock.style.left = Math.random() + 'px'; requestAnimationFrame(spin) })()",
    "a session timeout": "setTimeout(() => app.innerHTML = 'Expired', 15000)",
    "a shared worker": "new SharedWorker('/shared.js')",
}


@pytest.mark.parametrize("name", NEVER_END)
async def test_it_does_not_wait_for(fetcher, site, name):
    def events(handler):
        handler.start("text/event-stream")
        while not site.closing.wait(0.05):
            handler.wfile.write(b"data: tick\n\n")

    site.add("/events", events)
    site.add("/shared.js", "", "text/javascript")
    page = await fetcher.fetch(
        site.add("/", app(script=NEVER_END[name], markup="<p id=clock></p>"))
    )
    assert has_prose(page) and codes(page) == []


async def test_a_request_that_is_given_up_on_is_named(fetcher, site):
    page = await fetcher.fetch(site.add("/", app(script="fetch('/echo?delay=60&token=secret')")))
    assert has_prose(page) and codes(page) == ["NOT_SETTLED"]
    assert page.warnings[0].message.endswith(f"{site.url}/echo.")


async def test_a_page_that_grows_for_ever_says_so(fetcher, site, clock):
    script = (
        "let n = 0; setInterval(() => { app.append('line '); ++n == 300 && fetch('/late') }, 10)"
    )
    call = fetcher.fetch(site.add("/", app(script=script)), timeout=8)
    page = await clock.run_out(call, 8, once=lambda: site.requests("/late"), left=2.1)
    assert has_prose(page) and "NOT_SETTLED" in codes(page)


async def test_a_page_that_shows_nothing_in_time_is_a_timeout(fetcher, site):
    with fails("TIMEOUT"):
        await fetcher.fetch(site.add("/", app("", "fetch('/echo?delay=60')")), timeout=3)


@pytest.mark.parametrize(
    ("page", "named"),
    [
        (app(markup="<script src=/gone.js></script>"), "/gone.js (status 404)"),
        (app(script="fetch('/broken').then(r => r.ok)"), "/broken (status 500)"),
        (app(markup="<iframe src=/broken></iframe>"), "/broken (status 500)"),
        (app(script="fetch('/broken', {method: 'POST'}).then(r => r.ok)"), "/broken (status 500)"),
        (app("", "missing()"), "missing is not defined"),
    ],
    ids=["script", "data", "frame", "query", "exception"],
)
async def test_what_failed_is_named(fetcher, site, page, named):
    site.add("/broken", "Oops", status=500)
    warnings = (await fetcher.fetch(site.add("/", page))).warnings
    assert [each.code for each in warnings if named in each.message] == ["REQUEST_FAILED"]


async def test_a_script_may_move_the_page(fetcher, site):
    site.add("/new/", app(f"{PROSE}<a href=next>Next</a>"))
    page = await fetcher.fetch(
        site.add("/", app("", "setTimeout(() => location = '/new/#/a', 300)"))
    )
    assert page.url == f"{site.url}/new/#/a" and f"{site.url}/new/next" in page.content


async def test_a_request_that_unfolding_gives_up_on_is_named(fetcher, site):
    html = f"""{PROSE}<div><button aria-expanded=false onclick="fetch('/echo?delay=60')">More</button></div>"""
    assert codes(await fetcher.fetch(site.add("/", app(html)))) == ["NOT_SETTLED"]


async def test_a_document_that_breaks_off_in_the_browser_is_no_plain_success(fetcher, site):
    def broken(headers, frame):
        def answer(handler):
            handler.start(headers=headers)
            handler.wfile.write(frame + PROSE.encode())
            handler.close_connection = True

        return answer

    site.add("/short", broken({"Content-Length": 9000}, b""))
    site.add("/chunked", broken({"Transfer-Encoding": "chunked"}, b"2000\r\n"))
    with fails("CONNECTION_FAILED"):
        await fetcher.fetch(site.add("/a", app("", "location = '/short'")))
    page = await fetcher.fetch(site.add("/b", app("", "location = '/chunked'")))
    assert codes(page) == ["REQUEST_FAILED"]


async def test_a_forged_frame_mark_does_no_harm(fetcher, site):
    forged = '<script type="application/ld+json"><iframe data-bf-frame="7" src="" title=""></iframe></script>'
    assert has_prose(await fetcher.fetch(site.add("/", app(markup=forged))))
