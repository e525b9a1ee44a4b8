"""The browser's route: open the page in a tab, unfold it, and read its snapshot."""

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from browserfetch.document.joining import joined
from browserfetch.document.model import Document, Link
from browserfetch.errors import FetchError, NotADocument
from browserfetch.network.download import Download
from browserfetch.options import FetchOptions, Viewport
from browserfetch.pipeline import consoles, figures, soft_navigation
from browserfetch.pipeline.files import read_file
from browserfetch.pipeline.job import Job
from browserfetch.pipeline.readings import Reading, check_status, convert, for_error_page
from browserfetch.pipeline.tabs import Navigation, in_browser
from browserfetch.policy.urls import Url
from browserfetch.readers.sniff import decode, sniff
from browserfetch.results import Image, Screenshot

if TYPE_CHECKING:
    from browserfetch.browser.visit import Visit


async def read(job: Job, options: FetchOptions, source: Download | Url) -> Reading:
    """`source` is the page as downloaded or, if the browser must ask for it, its URL."""
    render = partial(_render, options=options, source=source)
    if app := soft_navigation.app_of(job, options, source):
        return await soft_navigation.reach(app, job, options, render)
    trial = job.on_trial()  # A rendering that fails must leave no warnings on a fallback.
    reading = await render(trial, Navigation())
    job.accept(trial)
    return reading


async def _render(
    job: Job, navigation: Navigation, *, options: FetchOptions, source: Download | Url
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

    viewport = Viewport() if options.figures else None  # Only a tab with a viewport paints.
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
    from browserfetch.pipeline.screenshots import of_visit

    return [await of_visit(job, visit, each, is_last=False) for each in wanted]


async def _dom(visit: "Visit") -> str:
    from browserfetch.browser.snapshot import Snapshots

    return await Snapshots(visit).outer_html()


async def _take(
    job: Job, options: FetchOptions, visit: "Visit"
) -> tuple[str | Document, Download, Url]:
    """Returns the snapshot, to be read once the tab is free, or what is read already."""
    from browserfetch.browser.snapshot import Snapshots

    snapshots, download, url = Snapshots(visit, options.max_pages), visit.document, visit.url
    is_about_page = options.format == "html" or options.selector or options.wants_parts
    shown = None if is_about_page else await snapshots.shown_pdf()
    pdf = shown and await _read_pdf(job, options, url, shown.url)
    if shown and pdf and shown.is_all:
        visit.clear_warnings()
        return pdf, download, url
    if pdf:
        await snapshots.skip_viewer()
    if consoles.wanted(options) and (found := await _descriptions(job, visit)):
        visit.keeps_app = False  # The app would not download its descriptions again.
        page = await convert(job, options, await snapshots.take(glance=True), url, rendered=True)
        if console := await consoles.viewed(job, options, found, page, download.url):
            visit.clear_warnings()
            return console, download, url
    with job.clock.phase("unfold"):
        await snapshots.unfold()
    with job.clock.phase("snapshot"):
        taken = await snapshots.take()
    if pdf:
        return joined(await convert(job, options, taken, url, rendered=True), pdf), download, url
    return taken, download, url


async def _read_pdf(job: Job, options: FetchOptions, url: Url, address: str) -> Document | None:
    """Reads the file itself, which has every page and its tables, instead of its viewer."""
    try:
        download = await job.download(url.follow(address), accept="application/pdf, */*")
        if not download.ok:
            raise await job.status_error(download)
        if sniff(download.body, download.content_type)[0] != "pdf":
            raise NotADocument("It is no PDF.")
        document = (await read_file(job, options, download)).document
    except FetchError as error:
        named = address.partition("?")[0][:200]
        job.warn("REQUEST_FAILED", f"The page shows {named}, which was not read: {error.message}")
        return None
    return replace(document, links=[Link(url=download.url.href), *document.links])


async def _descriptions(job: Job, visit: "Visit") -> list[consoles.Description]:
    from browserfetch.browser.snapshot import payloads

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
