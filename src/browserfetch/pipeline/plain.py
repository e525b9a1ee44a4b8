"""The plain route: what a GET gives, read as it was sent."""

import hashlib
import json
import re
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

import anyio

from browserfetch.document.model import Document
from browserfetch.errors import FetchError, TooManyRedirects
from browserfetch.network.download import Download, split_list
from browserfetch.options import FetchOptions
from browserfetch.pipeline import consoles, fallback, sheets
from browserfetch.pipeline.job import Job
from browserfetch.pipeline.readings import Reading, convert, styles_of
from browserfetch.policy.urls import Url, parse
from browserfetch.readers.html import pagination
from browserfetch.readers.html.css.sheets import Downloaded
from browserfetch.readers.html.scripts import fills
from browserfetch.readers.html.shell import Survey, survey
from browserfetch.readers.html.source import Source
from browserfetch.readers.sniff import decode, sniff
from browserfetch.readers.text import read_text
from browserfetch.wholeness import compare

ACCEPT_MARKDOWN = "text/markdown,text/plain;q=0.9,*/*;q=0.1"
MIN_SHARE = 0.95
"""The share of a page's words that its site's Markdown must have, to be used in its place."""
MAX_REFRESHES = 5
HEAD_START = 0.005
"""Seconds in which the requests for sheets go out, before a thread competes with the loop."""
MAX_STUB = 500
"""Bytes under which a file with a `Refresh` header counts as a redirect."""

_MARKDOWN_TWIN = re.compile(r"""<([^>]+)>(?=[^<]*\brel="?alternate)[^<]*\btype="?text/markdown""")
_ASKS_OF_SCREEN = re.compile(
    r"""(?:@media|\bmedia=)[^{};<>]{0,200}?(?:width|height|hover|pointer|orientation)""", re.I
)
_FRONT_MATTER = re.compile(
    r"\A\s*+(---|\+\+\+)[ \t]*\r?\n.*?^\1[ \t\r]*$", re.DOTALL | re.MULTILINE
)
_REFERRER_META = re.compile(r"""<meta\b[^<>]{0,200}?\bname=["']?referrer\b[^<>]{0,200}""", re.I)
_CONTENT = re.compile(r"""\bcontent=["']?([\w, -]*)""", re.I)
_HASH_ROUTE = ("/", "!")


@dataclass(frozen=True)
class Markup:
    """A web page as the server sent it."""

    download: Download
    html: str
    survey: Survey
    source: Source | None = None
    """The same HTML with the tree that the survey parsed, which the first reading takes."""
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
    job: Job,
    options: FetchOptions,
    validators: dict[str, str] | None,
    by_browser: fallback.ByBrowser[Reading] | None,
) -> Markup | Download | Reading:
    """Returns a web page, another kind of file, or the browser's reading if it had to ask."""
    url, insists, validators = job.url, options.render == "always", dict(validators or {})
    digest, styles = validators.pop("digest", None), validators.pop("styles", None)
    for _ in range(MAX_REFRESHES + 1):
        get = partial(
            fallback.get, job, url, by_browser, insists=insists, truncate=options.truncate
        )
        found = await get(headers=validators)
        if isinstance(found, Download) and found.status == 304 and styles:
            now = await sheets.download(job, tuple(json.loads(styles)))
            if styles_of(now.sheets) != styles:
                found, validators = await get(headers={}), {}
        if isinstance(found, Reading) or (found.status == 304 and validators):
            return found
        if found.status == 304:
            raise await job.status_error(found)
        if digest and found.status == 200 and hashlib.sha256(found.body).hexdigest() == digest:
            return replace(found, status=304, body=b"")
        page: Markup | Download = found
        onward = found.refresh if len(found.body) < MAX_STUB else None
        if sniff(found.body, found.content_type)[0] == "html":
            page = await surveyed(job, found)
            facts = page.survey
            onward = found.refresh if facts.stub else None
            if not onward and facts.refresh and found.ok:
                onward = found.url.follow(facts.refresh)
            job.client.referrer_policy = _referrer_policy(found, page.html)
        if not (onward and found.ok):
            return page
        url, validators, digest = onward, {}, None
        await job.going_on_to(url)
    raise TooManyRedirects(f"{url.host} sent the reader on more than {MAX_REFRESHES} times.")


async def surveyed(job: Job, page: Download) -> Markup:
    source = Source(decode(page.body, page.content_type, "html"))
    facts = await job.compute(len(source.html), survey, source, page.url.href)
    return Markup(page, source.html, facts, source)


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
            early = await convert(
                job, options, markup.source or markup.html, markup.download.url, sheets=guessed
            )

    async with anyio.create_task_group() as group:
        if guessed is not None:
            group.start_soon(read_meanwhile)
        found = await sheets.download(job, styles, facts.scripts)
        if found.sheets != guessed:
            group.cancel_scope.cancel()
    if found.scripts:
        filled = await job.compute(0, fills, found.scripts, facts.vacant)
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
        job, options, markup.source or markup.html, url, sheets=markup.sheets
    )
    console = None
    if consoles.wanted(options):
        found = await consoles.embedded(job, markup.html, url.href)
        console = await consoles.viewed(job, options, found, document, url)
    reading = _reading(options, console or document, source)
    return replace(reading, from_source_alone=not console, sheets=markup.sheets)


async def own_source(job: Job, options: FetchOptions, markup: Markup) -> Reading | None:
    """Reads the page's own source, if it offers one: its Markdown, or an API description."""
    source, url = markup.download, markup.download.url
    if _takes_markdown(options, url) and (own := await _own_markdown(job, markup)):
        markup = await with_resources(job, options, markup) if not markup.survey.shell else markup
        page = markup.document or await convert(
            job, options, markup.source or markup.html, url, sheets=markup.sheets
        )
        if await job.compute(0, _is_as_good, own, None if markup.survey.shell else page):
            links = list({each.url: each for each in page.links + own.links}.values())
            title = page.title or own.title
            document = replace(
                own, title=title, metadata=page.metadata, links=links, next_url=page.next_url,
                warnings=own.warnings + pagination.warnings_of(page.next_url),
            )  # fmt: skip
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


async def _own_markdown(job: Job, markup: Markup) -> Document | None:
    """The Markdown that the page links to or, if its answers vary with Accept, gives when asked."""
    source, origin = markup.download, job.session.origin(markup.download.url)
    linked = _MARKDOWN_TWIN.search(source.header("link"))
    address = markup.survey.markdown_twin or (linked and linked[1])
    negotiates = "accept" in split_list(source.header("vary").lower())
    if not (address or (negotiates and origin.offers_markdown is not False)):
        return None
    twin = None
    with suppress(FetchError), anyio.move_on_after((job.deadline - anyio.current_time()) / 4):
        url = parse(address, source.url.href) if address else source.url
        if not re.search(r"/llms(-full)?\.txt$", url.without_query):  # An index of the whole site.
            twin = await job.download(url, accept=ACCEPT_MARKDOWN)
    if twin is None:
        return None
    kind, _ = sniff(twin.body, twin.content_type)
    is_markdown = twin.ok and (kind == "markdown" or bool(address and kind == "text"))
    if not address and twin.status not in (404, 410):  # A site may lack it for some pages only.
        origin.offers_markdown = origin.offers_markdown or is_markdown
    if not is_markdown:
        return None
    text = decode(twin.body, twin.content_type, kind)
    return await job.compute(len(text), read_text, text, twin.url.href, markdown=True)


def _is_as_good(own: Document, page: Document | None) -> bool:
    """Whether a site's Markdown says more than its title, and nearly all that its HTML says."""
    body = _FRONT_MATTER.sub("", own.content)
    if all(line.startswith("#") or not line.strip() for line in body.splitlines()):
        return False
    if page is None:
        return True
    return compare(page, own).share_kept >= MIN_SHARE


def _referrer_policy(page: Download, html: str) -> str:
    stated = _REFERRER_META.search(html, 0, 20_000)
    content = stated and _CONTENT.search(stated[0])
    return (
        (content[1] if content else page.header("referrer-policy")).lower().split(",")[-1].strip()
    )
