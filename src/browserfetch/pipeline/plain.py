"""The plain route: what a GET gives, read as it was sent."""

import hashlib
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

import anyio

from browserfetch.document.model import Document
from browserfetch.errors import FetchError, HttpStatus, TooManyRedirects
from browserfetch.network.download import ConnectionDropped, Download
from browserfetch.options import FetchOptions
from browserfetch.pipeline import consoles, sheets
from browserfetch.pipeline.job import Job
from browserfetch.pipeline.readings import Reading, convert
from browserfetch.policy.urls import Url, parse
from browserfetch.readers.html import routes
from browserfetch.readers.html.css.sources import Downloaded
from browserfetch.readers.html.shell import Survey, survey
from browserfetch.readers.sniff import decode, sniff
from browserfetch.readers.text import read_text

ACCEPT_HTML = None
ACCEPT_MARKDOWN = "text/markdown,text/html;q=0.9"
MAX_REFRESHES = 5
HEAD_START = 0.005
"""Seconds in which the requests for sheets go out, before a thread competes with the loop."""
MAX_STUB = 500
"""Bytes under which a file with a `Refresh` header counts as a redirect."""

_MARKDOWN_TWIN = re.compile(r"""<([^>]+)>(?=[^<]*\brel="?alternate)[^<]*\btype="?text/markdown""")
_ASKS_OF_SCREEN = re.compile(
    r"""(?:@media|\bmedia=)[^{};<>]{0,200}?(?:width|height|hover|pointer|orientation)""", re.I
)
_HASH_ROUTE = ("/", "!")


@dataclass(frozen=True)
class Markup:
    """A web page as the server sent it."""

    download: Download
    html: str
    survey: Survey
    sheets: Downloaded | None = None
    """The page's style sheets; None until they have been asked for."""
    faulty_sheet: str | None = None
    """The address of a style sheet of the site's own that failed to load."""
    document: Document | None = None
    """The page as read with those sheets, if it was read while they downloaded."""

    @property
    def is_hash_route(self) -> bool:
        return self.survey.scripted and self.download.url.fragment.startswith(_HASH_ROUTE)

    @property
    def adapts_to_screen(self) -> bool:
        """The plain route judges media queries for a desktop, and so not for a device."""
        sheets = [each.css for each in (self.sheets or {}).values()]
        return any(map(_ASKS_OF_SCREEN.search, [self.html, *sheets]))

    @property
    def lacks_content(self) -> bool:
        return self.survey.shell or self.survey.incomplete or self.is_hash_route


async def download(
    job: Job, options: FetchOptions, validators: dict[str, str] | None
) -> Markup | Download | FetchError:
    """Returns a web page, another kind of file, or a refusal that a browser may not get."""
    url, validators = job.url, dict(validators or {})
    digest = validators.pop("digest", None)
    get = partial(request, job, truncate=options.truncate, is_final=options.render == "never")
    for _ in range(MAX_REFRESHES + 1):
        takes_markdown = _takes_markdown(options, url) and not job.extras.markup
        accept = ACCEPT_MARKDOWN if takes_markdown else ACCEPT_HTML
        found = await get(url, accept=accept, headers=validators)
        if takes_markdown and isinstance(found, Download) and _has_no_markdown(found):
            found = await get(url, headers=validators)
        if isinstance(found, Download) and found.status == 304 and not validators:
            raise await job.status_error(found)
        if isinstance(found, FetchError) or found.status == 304:
            return found
        if digest and found.status == 200 and hashlib.sha256(found.body).hexdigest() == digest:
            return replace(found, status=304, body=b"")
        page: Markup | Download = found
        onward = found.refresh if len(found.body) < MAX_STUB else None
        if sniff(found.body, found.content_type)[0] == "html":
            html = decode(found.body, found.content_type, "html")
            facts = await job.compute(len(html), survey, html, found.url.href)
            page, onward = Markup(found, html, facts), found.refresh if facts.stub else None
            if not onward and facts.refresh and found.ok:
                onward = found.url.follow(facts.refresh)
        if not (onward and found.ok):
            return page
        url, validators, digest = onward, {}, None
        job.credentials.came_to(url)
    raise TooManyRedirects(f"{url.host} sent the reader on more than {MAX_REFRESHES} times.")


async def request(
    job: Job,
    url: Url,
    *,
    accept: str | None = ACCEPT_HTML,
    truncate: bool = False,
    headers: Mapping[str, str] | None = None,
    is_final: bool = False,
) -> Download | HttpStatus | ConnectionDropped:
    """Asks for the page itself. An error is returned, not raised, if a browser may fare better.

    With `is_final` no browser will try, so a refusal's page is returned if those are wanted.
    """

    async def on_redirect(target: Url, status: int) -> None:
        job.credentials.came_to(target)
        if job.bulk and job.bulk.on_redirect:
            await job.bulk.on_redirect(target, status)

    try:
        with job.clock.phase("download"):
            download = await job.client.get(
                url,
                accept=accept,
                truncate=truncate,
                headers=headers,
                store=not job.bulk,  # A crawl reads each page only once.
                on_redirect=on_redirect,
            )
    except ConnectionDropped as error:
        if job.attempt.is_first and job.deadline - anyio.current_time() > 2:
            raise  # More likely a passing fault, and the pacer's second try is cheaper.
        return error
    await job.permit.enter(download.url)
    if download.status == 403 and (job.refuses(download) or not is_final):
        return await job.status_error(download)
    return download


async def with_resources(job: Job, options: FetchOptions, markup: Markup) -> Markup:
    """Gets the page's sheets, and asks its scripts whether they fill a box that it leaves empty."""
    facts = markup.survey
    if markup.sheets is not None:
        return markup
    styles = () if options.format == "html" and not options.wants_parts else facts.sheets
    # While the sheets download, read the page with their last copies. A session has no such wait.
    guessed, early = None if job.session.lasting else sheets.guess(job, styles), None

    async def read_meanwhile() -> None:
        nonlocal early
        await anyio.sleep(HEAD_START)
        with suppress(FetchError):  # The reading that counts will raise it again.
            early = await convert(job, options, markup.html, markup.download.url, sheets=guessed)

    async with anyio.create_task_group() as group:
        if guessed is not None:
            group.start_soon(read_meanwhile)
        found = await sheets.download(job, styles, facts.scripts)
        if found.sheets != guessed:
            group.cancel_scope.cancel()
    if found.scripts:
        filled = await job.compute(0, routes.fills, found.scripts, facts.vacant)
        facts = replace(facts, gap="vacancy") if filled else facts
    own = (each for each in found.faulty if each.startswith(f"{markup.download.url.origin}/"))
    return replace(
        markup,
        faulty_sheet=next(own, None),
        survey=facts,
        sheets=found.sheets,
        document=early if found.sheets == guessed else None,
    )


async def read(job: Job, options: FetchOptions, markup: Markup) -> Reading:
    source, url = markup.download, markup.download.url
    if source.truncated:
        job.warn_truncated()
    markup = await with_resources(job, options, markup)
    if markup.faulty_sheet:
        name = markup.faulty_sheet.partition("?")[0][:150]
        job.warn("REQUEST_FAILED", f"The style sheet {name} did not load, so hidden text may show.")
    document = markup.document or await convert(
        job, options, markup.html, url, sheets=markup.sheets
    )
    console = None
    if consoles.wanted(options):
        found = await consoles.embedded(job, markup.html, url.href)
        console = await consoles.viewed(job, options, found, document, url)
    reading = _reading(options, console or document, source)
    return replace(reading, from_source_alone=not console, sheets=markup.sheets)


async def own_source(job: Job, options: FetchOptions, markup: Markup) -> Reading | None:
    """The page's own source, if it names one: a Markdown twin or an API description."""
    source, url = markup.download, markup.download.url
    linked = _MARKDOWN_TWIN.search(source.header("link"))
    twin = markup.survey.markdown_twin or (linked and linked[1])
    if twin and _takes_markdown(options, url) and (own := await _twin(job, twin, url)):
        page = await convert(job, options, markup.html, url)
        links = list({each.url: each for each in page.links + own.links}.values())
        document = replace(own, title=page.title or own.title, metadata=page.metadata, links=links)
        return replace(_reading(options, document, source), lacks_links=markup.survey.shell)
    may_be_viewer = markup.survey.shell and consoles.wanted(options)
    if may_be_viewer and (description := await consoles.named(job, markup.html, url)):
        document = await consoles.write(job, [description], Document(""), url, options)
        return _reading(options, document, source)
    return None


def _reading(options: FetchOptions, document: Document, source: Download) -> Reading:
    return Reading(document, source, source.url, "http", options.format == "markdown")


def _takes_markdown(options: FetchOptions, url: Url) -> bool:
    """A site's own Markdown serves only where no option, and no hash route, needs the DOM."""
    plain = options.format == "markdown" and consoles.wanted(options)
    needs_dom = options.must_render or options.figures
    return plain and not needs_dom and not url.fragment.startswith(_HASH_ROUTE)


def _has_no_markdown(found: Download) -> bool:
    """Sites that negotiate may have no Markdown for a page, and say so badly."""
    negotiated = "markdown" in found.content_type and "accept" in found.header("vary").lower()
    is_empty = negotiated and found.status != 304 and not (found.ok and found.body.strip())
    return found.status == 406 or is_empty


async def _twin(job: Job, address: str, page: Url) -> Document | None:
    try:
        url = parse(address, page.href)
        if re.search(r"/llms(-full)?\.txt$", url.without_query):  # An index of the whole site.
            return None
        twin = await job.download(url, accept="text/markdown,text/plain;q=0.9,*/*;q=0.1")
    except FetchError:
        return None
    kind, _ = sniff(twin.body, twin.content_type)
    if not twin.ok or kind not in ("markdown", "text") or not twin.body.strip():
        return None
    text = decode(twin.body, twin.content_type, kind)
    return await job.compute(len(text), read_text, text, twin.url.href, markdown=True)
