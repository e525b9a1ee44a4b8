"""The browser's route: load the page or move to it, unfold it, and read its snapshot."""

from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING

from browserfetch.document.model import Document
from browserfetch.errors import BrowserUnavailable, FetchError, NoMatch, PageCrashed
from browserfetch.network.download import Download
from browserfetch.options import FetchOptions, Viewport
from browserfetch.pipeline import consoles, figures, plain, routers
from browserfetch.pipeline.files import read_file
from browserfetch.pipeline.job import Job
from browserfetch.pipeline.plain import Markup
from browserfetch.pipeline.readings import Reading, convert
from browserfetch.pipeline.routers import Rendering
from browserfetch.pipeline.statuses import check_status, for_error_page
from browserfetch.pipeline.tabs import Navigation, in_browser
from browserfetch.policy.urls import Url
from browserfetch.readers.html import routes
from browserfetch.readers.sniff import decode
from browserfetch.results import Image, Screenshot

if TYPE_CHECKING:
    from browserfetch.browser.visit import Visit


async def read(job: Job, options: FetchOptions, source: Download | Url) -> Reading:
    """`source` is the page as downloaded or, if the browser must ask for it, its URL."""

    async def render(navigation: Navigation) -> Rendering:
        trial = job.on_trial()
        return Rendering(await _render(trial, options, source, navigation), trial)

    router = routers.of(job, options, source)
    rendering = await (router.reach(job, options, render) if router else render(Navigation()))
    job.accept(rendering.job)
    return rendering.reading


async def read_page(job: Job, options: FetchOptions, markup: Markup) -> Reading:
    """The rendered page or, with a warning, its markup if the scripts left less than that has."""
    source = markup.download
    # The markup says nothing of a hash route, or of what the caller has the page do.
    if options.needs_live_page or markup.is_hash_route or options.format == "html":
        return await read(job, options, source)
    try:
        drawn = await read(job, options, source)
    except (NoMatch, PageCrashed):
        if sent := await _as_sent(job, options, markup, routes.LITTLE):
            return sent
        raise
    same_page = drawn.url.without_query == source.url.without_query
    needed = routes.length_to_beat(drawn.document, job.warnings, same_page)
    if needed is None or drawn.images:
        return drawn
    return await _as_sent(job, options, markup, needed) or drawn


async def _as_sent(job: Job, options: FetchOptions, markup: Markup, least: int) -> Reading | None:
    """The plain reading, if it has at least so much text."""
    if markup.survey.most_text >= least:
        with suppress(NoMatch):
            sent = await plain.read(job, options, markup)
            if routes.text_length(sent.document) >= least:
                job.warn("NOT_RENDERED", routes.FELL_BACK)
                return replace(sent, from_source_alone=False)
    return None


async def after_refusal(
    job: Job, options: FetchOptions, source: Download | Url, refusal: FetchError
) -> Reading:
    """What the plain route was refused stands if there is no browser to try with."""
    if options.render == "never":
        raise refusal
    try:
        return await read(job, options, source)
    except BrowserUnavailable:
        raise refusal from None


async def despite_status(job: Job, options: FetchOptions, markup: Markup) -> Reading:
    """An error page that is a shell may be an app's deep link. Any other is an error."""
    error = await job.status_error(markup.download)
    if markup.survey.shell and markup.survey.scripted and not markup.download.truncated:
        return await after_refusal(job, options, markup.download, error)
    raise error


async def if_possible(job: Job, options: FetchOptions, markup: Markup) -> Reading | None:
    """The rendered page or, with a warning, None where the markup will have to do."""
    why = "It needs the browser, which render=never and truncate rule out."
    try:
        if options.render != "never" and not markup.download.truncated:
            return await read_page(job, options, markup)
    except BrowserUnavailable as error:
        if markup.survey.shell:
            raise
        why = error.message
    job.warn("NOT_RENDERED", f"Part of the page is missing. {why}")
    return None


async def if_text_is_hidden(
    job: Job, options: FetchOptions, markup: Markup, sent: Reading
) -> Reading:
    """With no browser, `sent` stands, and has its own warning."""
    if routes.hides_text(sent.document):
        with suppress(BrowserUnavailable):
            return await read_page(job, options, markup)
    return sent


async def _render(
    job: Job, options: FetchOptions, source: Download | Url, navigation: Navigation
) -> Reading:
    drawn: dict[str, Image | None] = {}
    extras, shots, snapshot, dom = job.extras, list[Screenshot](), "", ""

    async def take(visit: "Visit") -> tuple[str | Document, Download, Url]:
        nonlocal snapshot, dom
        # The window is photographed before unfolding moves it. Tiles alter the page, so come last.
        shots[:] = await _photograph(job, visit, full_page=False)
        taken, download, url = await _take(job, options, visit)
        snapshot = taken if isinstance(taken, str) else ""
        dom = await _dom(visit) if extras.markup else ""
        shots.extend(await _photograph(job, visit, full_page=True))
        if options.figures and isinstance(taken, str):
            taken = await convert(job, options, taken, url, rendered=True)
            drawn.update(await figures.photograph_drawn(job, options, visit, taken))
        return taken, download, url

    viewport = Viewport() if options.figures else None  # With one, the page is painted.
    viewport = extras.shots[0].viewport if extras.shots else viewport
    found = await in_browser(job, source, options, take, navigation=navigation, viewport=viewport)
    if isinstance(found, Download):
        if found.status == 304:
            raise await job.status_error(found)
        return replace(await read_file(job, options, found), via="browser", from_source_alone=False)
    taken, download, url = found
    if not isinstance(taken, Document):
        if not (download.ok or job.refuses(download)):
            options = await for_error_page(job, options, taken)
        taken = await convert(job, options, taken, url, rendered=True)
    if job.refuses(download):
        await check_status(job, download, taken)
    return Reading(
        taken, download, url, "browser", options.format == "markdown",
        drawn=drawn, snapshot=snapshot, dom=dom, shots=shots,
    )  # fmt: skip


async def _photograph(job: Job, visit: "Visit", *, full_page: bool) -> list[Screenshot]:
    if not (wanted := [each for each in job.extras.shots if each.full_page == full_page]):
        return []
    from browserfetch.pipeline.shooter import of_visit

    return [await of_visit(job, visit, each, is_last=False) for each in wanted]


async def _dom(visit: "Visit") -> str:
    from browserfetch.browser.snapshot import Snapshots

    return await Snapshots(visit).outer_html()


async def _take(
    job: Job, options: FetchOptions, visit: "Visit"
) -> tuple[str | Document, Download, Url]:
    """The snapshot, to be read once the tab is free; or an API console, written already."""
    from browserfetch.browser.snapshot import Snapshots

    snapshots, download, url = Snapshots(visit), visit.document, visit.url
    if consoles.wanted(options) and (found := await _descriptions(job, visit)):
        visit.keeps_app = False  # It would not download them again for its next page.
        page = await convert(job, options, await snapshots.take(glance=True), url, rendered=True)
        if console := await consoles.viewed(job, options, found, page, download.url):
            visit.clear_warnings()
            return console, download, url
    with job.clock.phase("unfold"):
        await snapshots.unfold()
    with job.clock.phase("snapshot"):
        return await snapshots.take(), download, url


async def _descriptions(job: Job, visit: "Visit") -> list[consoles.Description]:
    from browserfetch.browser.payloads import payloads

    source, base = visit.document, visit.url.href
    found = await consoles.embedded(job, decode(source.body, source.content_type, "html"), base)
    async for url, body, is_script in payloads(visit):
        if is_script:
            found += await consoles.embedded(
                job, f"<script>{decode(body, '', 'text')}</script>", base
            )
        else:
            found += await consoles.loaded(job, body, url)
    return found
