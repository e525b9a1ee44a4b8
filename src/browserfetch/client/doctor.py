"""Checks an installation with its real parts, or each step of reaching one URL.

What must hold: a finding can be pasted into a bug report. It has no path or query of a URL, no
header that was sent, no cookie and no proxy's address.
"""

import asyncio
import re
from contextlib import aclosing, closing, suppress
from dataclasses import dataclass, replace
from typing import Literal

from browserfetch.browser.chromium import SANDBOX_HINT
from browserfetch.client.calls import pipeline_of
from browserfetch.client.fetcher import Fetcher, network_of
from browserfetch.document.characters import one_line
from browserfetch.errors import FetchError, PolicyDenied
from browserfetch.network.probe import STEPS, probe
from browserfetch.options import VisitOptions
from browserfetch.policy.rules import Policy
from browserfetch.policy.urls import Url
from browserfetch.readers.html.walls import may_be_bot_check
from browserfetch.settings import Settings
from browserfetch.support.extras import own_command

MODEL_SECONDS = 30
OCR_SECONDS = 10
ANSWER_SECONDS = 30

_BEYOND_ORIGIN = re.compile(r"(\w+://)(?:[^\s/]*@)?([^\s/?#]*)\S*")

# A socket and a redirect hop, since only the proxy can stop the first.
_PROBE = """<p id=said></p><script>
const socket = new Promise(done => new WebSocket("ws://127.0.0.1:{port}/").onclose = done);
Promise.allSettled([socket, fetch("/onward")]).then(() => said.textContent = "Probed ".repeat(50));
</script>"""


@dataclass(frozen=True)
class Finding:
    check: str
    state: Literal["ok", "warning", "failed", "skipped"]
    detail: str


async def examine(settings: Settings) -> list[Finding]:
    reached: list[object] = []

    def note(_: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        reached.append(writer)
        writer.close()

    async def serve(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with closing(writer), suppress(OSError, EOFError):
            onward = b"/onward" in await reader.readuntil(b"\r\n\r\n")
            head = f"302 Found\r\nLocation: {refused_url}" if onward else "200 OK"
            writer.write(f"HTTP/1.0 {head}\r\n\r\n{_PROBE.format(port=refused_port)}".encode())

    with (
        closing(await asyncio.start_server(note, "127.0.0.1", 0)) as refused,
        closing(await asyncio.start_server(serve, "127.0.0.1", 0)) as allowed,
    ):
        refused_port, port = (each.sockets[0].getsockname()[1] for each in (refused, allowed))
        refused_url = f"http://127.0.0.1:{refused_port}/"
        policy = Policy(allow_private=(f"127.0.0.1:{port}",), allow_hosts=None, deny_hosts=())
        direct = settings.model_copy(update={"model": None, "proxy": None, "ranker": "bm25"})
        async with Fetcher(policy, direct) as fetcher:
            findings = await _browser(fetcher)
            render = findings[0].state == "ok"
            guard = await _guard(fetcher, f"http://127.0.0.1:{port}/", render)
    if reached:
        guard = Finding("guard", "failed", "A refused address was reached. Do not fetch with this.")
    return [*findings, guard, await _ocr(), await _model(settings)]


async def trace(url: Url, policy: Policy, settings: Settings) -> list[Finding]:
    """Follows a fetch of the URL: proxy, name, connection, TLS, and each route's answer."""
    findings: list[Finding] = []
    try:
        async for account in probe(network_of(policy, settings), settings, url):
            findings.append(Finding(STEPS[len(findings)], "ok", account))
    except FetchError as error:
        step = "policy" if isinstance(error, PolicyDenied) else STEPS[len(findings)]
        findings.append(Finding(step, "failed", error.message))
    if len(findings) < len(STEPS):
        rest = (*STEPS[len(findings) :], "plain", "browser")
        findings += [Finding(each, "skipped", "An earlier step failed.") for each in rest]
    else:
        async with Fetcher(policy, settings.model_copy(update={"model": None})) as fetcher:
            findings += [await _answer(fetcher, url, route) for route in ("plain", "browser")]
    # A fetch succeeds if either route does.
    works = any(each.state == "ok" for each in findings[-2:])
    return [
        replace(
            each,
            state="warning" if works and each.state == "failed" else each.state,
            detail=_BEYOND_ORIGIN.sub(r"\1\2", one_line(each.detail)),
        )
        for each in findings
    ]


async def _answer(fetcher: Fetcher, url: Url, route: str) -> Finding:
    options = VisitOptions(timeout=ANSWER_SECONDS)
    try:
        found = await pipeline_of(fetcher).probe(url, options, by_browser=route == "browser")
    except FetchError as error:
        return Finding(route, "failed", f"{error.code}: {error.message}")
    kind = found.content_type.partition(";")[0][:60] or "no type"
    facts = [f"Status {found.status}", kind, f"{len(found.body):,} bytes"]
    if server := found.first("server"):
        facts.append(f"server {server[:60]}")
    if found.url.href != url.href:
        facts.append(f"after a redirect to {found.url.origin}")
    is_check = found.challenge or may_be_bot_check(found.body)
    facts += ["a bot check"] if is_check else []
    return Finding(route, "ok" if found.ok and not is_check else "failed", f"{', '.join(facts)}.")


async def _browser(fetcher: Fetcher) -> list[Finding]:
    try:
        facts = await pipeline_of(fetcher).browser_facts()
    except FetchError as error:
        skipped = [
            Finding(each, "skipped", "It needs the browser.") for each in ("sandbox", "fonts")
        ]
        return [Finding("browser", "failed", error.message), *skipped]
    browser = Finding("browser", "ok", f"Chromium {facts.version} at {facts.executable}")
    sandbox = Finding("sandbox", "ok", "On.")
    if not facts.sandboxed:
        chosen = fetcher.settings.sandbox == "off"
        sandbox = Finding(
            "sandbox", "warning", "Off by setting." if chosen else f"Off. {SANDBOX_HINT}"
        )
    fonts = Finding("fonts", "ok", "Latin, Chinese, Japanese, Korean and emoji.")
    if facts.missing_fonts:
        detail = (
            f"None for {', '.join(facts.missing_fonts)}, so screenshots will show empty boxes. "
            f"To install them, run: {own_command('install')}"
        )
        fonts = Finding("fonts", "warning", detail)
    return [browser, sandbox, fonts]


async def _guard(fetcher: Fetcher, page: str, render: bool) -> Finding:
    try:
        with suppress(PolicyDenied):
            await fetcher.fetch(f"{page}onward")
        if render:
            await fetcher.fetch(page, wait_for_text="Probed")
    except FetchError as error:
        hint = "A firewall may be stopping connections on loopback."
        return Finding("guard", "failed", f"{error.message} {hint}")
    routes = "plain HTTP and the browser" if render else "plain HTTP"
    return Finding("guard", "ok", f"It kept {routes} away from a listener on loopback.")


async def _ocr() -> Finding:
    from browserfetch.readers.pdf.read import GET_TESSERACT
    from browserfetch.worker.ocr import Tesseract

    if not (tesseract := Tesseract.find(OCR_SECONDS)):
        return Finding("ocr", "skipped", f"It is optional. To read scans, {GET_TESSERACT}.")
    with suppress(TimeoutError):
        if languages := await asyncio.to_thread(lambda: tesseract.languages):
            return Finding("ocr", "ok", f"{tesseract.program} reads {', '.join(languages)}.")
    detail = f"{tesseract.program} does not run, or has no language. Install tesseract-ocr-eng."
    return Finding("ocr", "warning", detail)


async def _model(settings: Settings) -> Finding:
    if not settings.model:
        return Finding("model", "skipped", "None is set. It is optional: see BROWSERFETCH_MODEL.")
    from browserfetch.llm.model import LanguageModel

    try:
        async with aclosing(LanguageModel(settings)) as model, asyncio.timeout(MODEL_SECONDS):
            await model.ping()
    except FetchError as error:
        return Finding("model", "failed", error.message)
    except TimeoutError:
        return Finding("model", "failed", "It did not answer. Check BROWSERFETCH_MODEL_BASE_URL.")
    return Finding("model", "ok", f"{settings.model} answers.")
