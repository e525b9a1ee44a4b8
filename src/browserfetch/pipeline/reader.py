"""Gets a URL's whole content: over plain HTTP where that is all of it, else through the browser."""

import re
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Literal

from browserfetch.document import Document
from browserfetch.errors import BrowserUnavailable, FetchError, NoMatch, TooManyRedirects
from browserfetch.network.client import ACCEPT_HTML, ACCEPT_MARKDOWN
from browserfetch.network.download import Download, too_large
from browserfetch.options import FetchOptions
from browserfetch.pipeline import consoles, pictures
from browserfetch.pipeline.job import Job, unsupported
from browserfetch.pipeline.statuses import excuse_status
from browserfetch.policy.urls import Url, parse
from browserfetch.reading.html.read import read_html
from browserfetch.reading.html.shell import Survey, survey
from browserfetch.reading.sniff import decode, sniff
from browserfetch.reading.text import read_text
from browserfetch.results import Image

if TYPE_CHECKING:
    from browserfetch.browser.visit import Visit

MAX_REFRESHES = 5

_MARKDOWN_TWIN = re.compile(r"""<([^>]+)>(?=[^<]*\brel="?alternate)[^<]*\btype="?text/markdown""")
_ROUTE = ("/", "!")


@dataclass(frozen=True)
class Reading:
    document: Document
    source: Download
    url: Url
    media_type: str
    via: Literal["http", "browser"] = "http"
    is_markdown: bool = False
    images: list[Image] = field(default_factory=list)


@dataclass
class Reader:
    job: Job
    options: FetchOptions

    async def read(self) -> Reading:
        url = self.job.url
        for _ in range(MAX_REFRESHES + 1):
            found = await self._download(url)
            if isinstance(found, FetchError):
                return await self._after_refusal(url, found)
            if sniff(found.body, found.content_type)[0] != "html":
                return await self._file(found)
            html = decode(found.body, found.content_type, "html")
            facts = await self.job.compute(len(html), survey, html, found.url.href)
            if not (facts.refresh and found.ok):
                return await self._page(found, html, facts)
            url = found.url.follow(facts.refresh)
        raise TooManyRedirects(f"{url.host} sent the reader on more than {MAX_REFRESHES} times.")

    @property
    def _must_render(self) -> bool:
        return self.options.render == "always" or self.options.needs_live_page

    def _takes_markdown(self, url: Url) -> bool:
        """A site's own Markdown serves only where no option, and no hash route, needs the DOM."""
        plain = self.options.format == "markdown" and consoles.wanted(self.options)
        return plain and not self._must_render and not url.fragment.startswith(_ROUTE)

    async def _download(self, url: Url) -> Download | FetchError:
        accept = ACCEPT_MARKDOWN if self._takes_markdown(url) else ACCEPT_HTML
        get, truncate = self.job.download_or_refusal, self.options.truncate
        found = await get(url, accept=accept, truncate=truncate)
        if isinstance(found, Download) and accept == ACCEPT_MARKDOWN:
            # Sites that negotiate may have no Markdown for this page, and say so badly.
            negotiated = (
                "markdown" in found.content_type and "accept" in found.header("vary").lower()
            )
            if found.status == 406 or (negotiated and not (found.ok and found.body.strip())):
                return await get(url, truncate=truncate)
        return found

    async def _after_refusal(self, url: Url, refusal: FetchError) -> Reading:
        if self.options.render == "never":
            raise refusal
        try:
            return await self._rendered(url)
        except BrowserUnavailable:
            raise refusal from None

    async def _page(self, download: Download, html: str, facts: Survey) -> Reading:
        may_render = self.options.render != "never" and not download.truncated
        if not download.ok:
            if may_render and facts.shell and facts.scripted:
                with suppress(BrowserUnavailable):
                    return await self._rendered(download)
            raise await self.job.status_error(download)
        if may_render and self._must_render:
            return await self._rendered(download)
        if offered := await self._offered(download, html, facts):
            return offered
        routed = facts.scripted and download.url.fragment.startswith(_ROUTE)
        lacking = facts.shell or facts.incomplete or routed
        if lacking and (rendered := await self._completed(download, facts, may_render)):
            return rendered
        try:
            return await self._as_sent(download, html)
        except NoMatch:
            if may_render and facts.scripted:  # A script may yet make the element.
                return await self._rendered(download)
            raise

    async def _completed(self, download: Download, facts: Survey, may: bool) -> Reading | None:
        """The rendered page or, with a warning, None where the markup will have to do."""
        why = "It needs the browser, which render=never and truncate rule out."
        try:
            if may:
                return await self._rendered(download)
        except BrowserUnavailable as error:
            if facts.shell:
                raise
            why = error.message
        self.job.warn("NOT_RENDERED", f"Part of the page is missing. {why}")
        return None

    async def _as_sent(self, download: Download, html: str) -> Reading:
        if download.truncated:
            self._warn_truncated()
        document = await self._read_html(html, download.url)
        if consoles.wanted(self.options):
            found = await consoles.embedded(self.job, html, download.url.href)
            document = await self._console(found, document, download.url) or document
        return self._reading(document, download, download.url, "http")

    async def _offered(self, download: Download, html: str, facts: Survey) -> Reading | None:
        """The page's own source, if it names one: a Markdown twin or an API description."""
        job, url = self.job, download.url
        linked = _MARKDOWN_TWIN.search(download.header("link"))
        twin = facts.markdown_twin or (linked and linked[1])
        if twin and self._takes_markdown(url) and (own := await self._twin(twin, url)):
            page = await self._read_html(html, url)
            links = list({each.url: each for each in page.links + own.links}.values())
            document = replace(
                own, title=page.title or own.title, metadata=page.metadata, links=links
            )
            return self._reading(document, download, url, "http")
        may_be_viewer = facts.shell and consoles.wanted(self.options)
        if may_be_viewer and (description := await consoles.named(job, html, url)):
            document = await consoles.write(job, [description], Document(""), url, self.options)
            return self._reading(document, download, url, "http")
        return None

    async def _twin(self, address: str, page: Url) -> Document | None:
        try:
            url = parse(address, page.href)
            if re.search(r"/llms(-full)?\.txt$", url.without_query):  # An index of the whole site.
                return None
            twin = await self.job.download(url, accept="text/markdown,text/plain;q=0.9,*/*;q=0.1")
        except FetchError:
            return None
        kind, _ = sniff(twin.body, twin.content_type)
        if not twin.ok or kind not in ("markdown", "text") or not twin.body.strip():
            return None
        text = decode(twin.body, twin.content_type, kind)
        return await self.job.compute(len(text), read_text, text, twin.url.href, markdown=True)

    async def _rendered(self, source: Download | Url) -> Reading:
        found = await self.job.in_browser(source, self.options, self._take)
        if isinstance(found, Download):
            return replace(await self._file(found), via="browser")
        taken, download, url = found
        document = taken if isinstance(taken, Document) else await self._read_html(taken, url, True)
        if not download.ok:
            await excuse_status(self.job, download, document)
        return self._reading(document, download, url, "browser")

    async def _take(self, visit: "Visit") -> tuple[str | Document, Download, Url]:
        """The snapshot, to be read once the tab is free; or an API console, written already."""
        from browserfetch.browser.snapshot import Snapshots

        snapshots, download, url = Snapshots(visit), visit.document, visit.url
        if consoles.wanted(self.options) and (found := await self._descriptions(visit)):
            visit.keeps_app = False  # It would not download them again for its next page.
            page = await self._read_html(await snapshots.take(glance=True), url, True)
            if console := await self._console(found, page, download.url):
                visit.forgive()
                return console, download, url
        with self.job.clock.phase("unfold"):
            await snapshots.unfold()
        with self.job.clock.phase("snapshot"):
            return await snapshots.take(), download, url

    async def _descriptions(self, visit: "Visit") -> list[consoles.Description]:
        from browserfetch.browser.payloads import payloads

        source, base = visit.document, visit.url.href
        found = await consoles.embedded(
            self.job, decode(source.body, source.content_type, "html"), base
        )
        async for url, body, is_script in payloads(visit):
            if is_script:
                script = f"<script>{decode(body, '', 'text')}</script>"
                found += await consoles.embedded(self.job, script, base)
            else:
                found += await consoles.loaded(self.job, body, url)
        return found

    async def _console(
        self, found: list[consoles.Description], page: Document, url: Url
    ) -> Document | None:
        if found and (viewed := await consoles.shown(self.job, found, page)):
            return await consoles.write(self.job, viewed, page, url, self.options)
        return None

    async def _file(self, download: Download) -> Reading:
        job, url = self.job, download.url
        if not download.ok:
            raise await job.status_error(download)
        kind, media_type = sniff(download.body, download.content_type)
        reading = Reading(Document(""), download, url, media_type)
        if kind == "binary":
            raise unsupported(media_type, "Only web pages, text, PDFs and images can be read.")
        if download.truncated:
            if kind not in ("text", "markdown"):
                raise too_large(url, job.settings.max_bytes)
            self._warn_truncated()
        if kind == "pdf":
            from browserfetch.reading.pdf.read import read_pdf

            document = await job.compute(None, read_pdf, download.body, format=self.options.format)
            return replace(reading, document=document, is_markdown=self.options.format != "text")
        if kind == "image":
            image = await pictures.from_bitmap(job, download, self.options.limits)
            return replace(reading, images=[image])
        if kind == "svg" and self.options.render != "never":
            image = await pictures.from_svg(job, download, self.options.limits)
            return replace(reading, images=[image], via="browser")
        text = decode(download.body, download.content_type, kind)
        is_markdown = kind == "markdown" or url.without_query.endswith((".md", ".mdx", "llms.txt"))
        document = await job.compute(len(text), read_text, text, url.href, markdown=is_markdown)
        return replace(reading, document=document, is_markdown=is_markdown)

    async def _read_html(self, html: str, url: Url, rendered: bool = False) -> Document:
        chosen = self.options.model_dump(include={"format", "main_content", "selector", "exclude"})
        return await self.job.compute(
            len(html), read_html, html, url.href, rendered=rendered, **chosen
        )

    def _reading(
        self, document: Document, source: Download, url: Url, via: Literal["http", "browser"]
    ) -> Reading:
        media_type = sniff(source.body, source.content_type)[1]
        return Reading(document, source, url, media_type, via, self.options.format == "markdown")

    def _warn_truncated(self) -> None:
        limit = self.job.settings.max_bytes
        self.job.warn("TRUNCATED", f"Only the first {limit:,} bytes were read (max_bytes).")
