"""Makes every request of a walk, and turns each answer into a `Step`.

It obeys robots.txt, and never signs out. A URL that is fetched earns reach and gets the caller's
credentials, so pages are asked of the start's origin alone. What the site names elsewhere, such as
a sitemap, is a side request.
"""

import asyncio
import re
import time
from contextlib import suppress
from dataclasses import replace
from functools import partial

from browserfetch.batching.many import Problem
from browserfetch.crawling.memory import Memory, Record, Step
from browserfetch.crawling.options import CrawlOptions
from browserfetch.crawling.robots import AGENT, Robots
from browserfetch.crawling.scope import Scope, key_of, leads_back, split
from browserfetch.crawling.tokens import SessionIds, signs_out
from browserfetch.errors import (
    Busy,
    ConnectionFailed,
    FetchError,
    HttpStatus,
    NotADocument,
    PolicyDenied,
    TooManyRedirects,
)
from browserfetch.network.download import Download
from browserfetch.options import Action, FetchOptions
from browserfetch.pipeline.job import OnRedirect
from browserfetch.pipeline.pipeline import Checked, Pipeline
from browserfetch.policy.addresses import as_address
from browserfetch.policy.rules import Reach, Rules
from browserfetch.policy.urls import Url, parse, parse_typed
from browserfetch.readers.html.selection import check_selectors
from browserfetch.results import Page
from browserfetch.runtime.cache import Validity
from browserfetch.runtime.pacing import Bulk
from browserfetch.support.tasks import Tasks
from browserfetch.wholeness import PARTIAL, improves_on, is_whole, says_not_found

MAX_CRAWL_DELAY = 60
SAMPLED_LISTS = 6
SIGNS_OUT = "It would sign out."
DISALLOWED = "robots.txt disallows it."

_LOGIN = re.compile(r"\b(log|sign)[_-]?in\b", re.I)
_CAUSE = re.compile(r" \(([^()]*)\)")
_ADVISED_CLICK = re.compile(r'\{"type": "click".*\}')


class Unwanted(PolicyDenied):
    """A URL that the walk leaves alone on purpose."""


class _Redirected(TooManyRedirects):
    """Ends a fetch at a redirect, so that its target can be asked for in another way."""


class Site:
    """With `samples` only a few pages and sitemaps will be read, as for a search."""

    def __init__(
        self, session: Pipeline, start: Url, options: CrawlOptions, memory: Memory, samples: bool
    ) -> None:
        self.width = min(options.per_host, session.settings.concurrency)
        self.dropped_credentials = False
        self.ids = SessionIds()
        self.lists = 0
        """How many sitemaps have been asked for."""
        self.llms_texts: list[Download] = []
        """The llms.txt files. A search keeps them, since their links have titles."""
        self._session, self._home, self._options = session, start, options
        self._reading, self._memory, self._samples = options.for_pages(), memory, samples
        self._bulk = Bulk(options.delay, load_each=options.load_each)
        self._robots = Robots(session, bulk=Bulk())
        self._slots = asyncio.Semaphore(self.width)
        self._tasks, self._requests_before = Tasks(), session.requests
        self._early: dict[str, asyncio.Task[Checked]] = {}
        self._start_gave_state = False

    @property
    def logged_in(self) -> bool:
        return self._options.logs_in or self._session.logged_in(self._home, self._reading)

    @property
    def delay(self) -> float:
        """Seconds between pages, robots.txt's Crawl-delay included."""
        return self._bulk.interval

    @property
    def requests(self) -> int:
        """How many it has sent by the plain route, style sheets included."""
        return self._session.requests - self._requests_before

    def _ask_early(self, addresses: list[str]) -> None:
        """Asks for stored pages, and for the start, without waiting for robots.txt or the start.

        An earlier walk was allowed each of them. Today's robots.txt is applied to the answers.
        """

        async def stop(target: Url, status: int) -> None:
            if status >= 300:
                raise _Redirected(target.href)
            await self._check_redirect(target, status)

        for url in [self._home, *map(self._own, addresses)]:
            if url.href not in self._early:
                work = self._request(url, self._recall(url), stop)
                self._early[url.href] = self._tasks.spawn(work)

    async def enter(self) -> Step:
        """Reads the start page, or raises. Where its redirects end is the site from then on."""
        check_selectors(self._reading)
        if self._memory.early is not None:
            self._ask_early(self._memory.early)
        if self._options.logs_in:
            await self._log_in()
        cookies = self._session.logins.digest(self._home)
        await self._obey_robots()
        step = Step(url="")
        step.page = page = await self._read(self._home, step, is_start=True)
        step.url = split(self.ids.without(self._home.href)).url
        logins = self._session.logins
        self._start_gave_state = page.via == "browser" or logins.digest(self._home) != cookies
        if (reached := parse(page.url)).origin != self._home.origin:
            self._move(reached)
            await self._obey_robots()
        return step

    async def visit(self, address: str, scope: Scope) -> Step:
        """A step of the kind "page" may yet prove to be a duplicate."""
        step = Step(url=address)
        try:
            await self._check(url := self._own(address))
            async with self._slots:
                page = await self._read(url, step)
            _note_page(step, page, scope)
        except FetchError as error:
            _note_error(step, error, is_stored=key_of(address) in self._memory.stored)
        return step

    async def sitemaps(self, gaps: list[str]) -> list[str]:
        """Returns the sitemaps that robots.txt names."""
        try:
            return list((await self._robots.rules(self._home, self._reading)).sitemaps)
        except FetchError:  # Only under ignore_robots_txt: otherwise the walk has ended already.
            gaps.append("robots.txt could not be read, and it may name sitemaps.")
            return []

    async def download(self, address: str, limit: int) -> Download:
        """Gets a sitemap, with no more reach than the start has. Raises for a 5xx or a 429."""
        url, options = parse(address), self._reading
        self.lists += 1
        if self._samples and self.lists > SAMPLED_LISTS:
            raise Busy(f"Only {SAMPLED_LISTS} sitemaps are read for a search.")
        if self.logged_in and signs_out(split(url)):
            raise Unwanted(SIGNS_OUT)
        if url.origin != self._home.origin:
            options = _without_credentials(options)
        found = await self._session.download(
            url,
            on_behalf_of=self._home,
            options=options,
            limit=limit,
            bulk=self._bulk,
            on_redirect=self._check_redirect,
        )
        if found.status >= 500 or found.status == 429:
            raise HttpStatus(f"The server answered {found.status}.", found.status)
        if self._samples and found.ok and address.endswith("/llms.txt"):
            self.llms_texts.append(found)
        return found

    async def aclose(self) -> None:
        await self._tasks.aclose()

    async def _read(self, url: Url, step: Step, *, is_start: bool = False) -> Page:
        """Returns the page from memory if this run has read it, or if it has not changed."""
        known = self._recall(url)
        if known and known.read_at >= self._memory.resumes_from and not is_start:
            step.read_at = known.read_at
            return known.page
        on_redirect = partial(self._follow, step, not step.redirected)
        step.read_at = time.time()
        try:
            answer = await self._early_answer(url, known) or await self._request(
                url, known, on_redirect
            )
        except _Redirected as redirect:
            return await self._read(self._own(redirect.message), step, is_start=is_start)
        step.fresh_until = answer.validity.fresh_until
        if answer.page is None:
            assert known, "A 304 to a request with no validators is an error."
            return known.page
        reached, validity = parse(answer.page.url), answer.validity
        if reached.without_fragment != (step.led_to or url.without_fragment):
            step.note_redirect(reached, 0)
        if is_start:
            self.ids = SessionIds(answer.page)
        page, compares = answer.page, self._compares(known)
        page = await self._with_navigation(url, page) if answer.lacks_links else page
        page = self.ids.clean(await self._load_more(page) if compares else page)
        if page is not answer.page:  # No single response stands for it.
            validity = Validity()
        if is_whole(page):
            record = Record(page=page, was_compared=compares, **vars(validity))
            self._memory.remember(page.url, record)
        return page

    async def _follow(self, step: Step, may_recall: bool, target: Url, status: int) -> None:
        """Checks and notes a redirect. A stored page is asked for anew, with its validators."""
        try:
            await self._check_redirect(target, status)
        except FetchError:
            step.note_redirect(target, status)
            raise
        if status >= 300:  # Where a script leads counts only if the page stays there.
            step.note_redirect(target, status)
            if may_recall and target.origin == self._home.origin and self._recall(target):
                raise _Redirected(target.href)

    def _recall(self, url: Url) -> Record | None:
        known = self._memory.recall(url.href)
        return known if known and (known.was_compared or self._samples) else None

    def _compares(self, known: Record | None) -> bool:
        """Whether to try the browser on a page that looks whole. It may have found more before."""
        return not self._samples or bool(known and known.page.via == "browser")

    async def _request(self, url: Url, known: Record | None, on_redirect: OnRedirect) -> Checked:
        """A search has one round for this, so it leaves out the check of the style sheets."""
        bulk = replace(self._bulk, reads_many=lambda _: self._compares(known))
        validators = dict(known.validators) if known else {}
        if known and self._samples and known.digest:
            validators["digest"] = known.digest
        elif known and validators and known.styles:
            validators["styles"] = known.styles
        return await self._session.fetch_if_changed(
            url, self._reading, bulk, validators, on_redirect
        )

    async def _early_answer(self, url: Url, known: Record | None) -> Checked | None:
        """An early request lacked any cookie that the start page gives, as a share link does.

        One that was led elsewhere is made again, so that its step notes where to.
        """
        if (task := self._early.pop(url.href, None)) is None:
            return None
        try:
            answer = await task
        except FetchError as error:
            if self._start_gave_state or isinstance(error, _Redirected | Unwanted):
                return None
            raise
        is_same = answer.page is None or (known and known.page.version == answer.page.version)
        return answer if is_same or not self._start_gave_state else None

    async def _load_more(self, page: Page) -> Page:
        """Presses a list's "Load more" button as its warning advises, to find the other pages."""
        advice = (
            _ADVISED_CLICK.search(it.message) for it in page.warnings if it.code == "FEED_CUT"
        )
        click, url = next(filter(None, advice), None), parse(page.url)
        options = self._reading
        may_press = url.origin == self._home.origin and options.render != "never"
        if not (click and may_press) or options.actions:
            return page
        pressing = options.model_copy(update={"actions": [Action.model_validate_json(click[0])]})
        # A session takes any action for a login, so a visitor's must not see this one.
        async with self._session.in_session(apart=not self.logged_in) as session:
            with suppress(FetchError):
                full = await session.fetch(
                    self._own(url.href), pressing, bulk=self._bulk, on_redirect=self._check_redirect
                )
                return full if full.url == page.url and improves_on(full, page) else page
        return page

    async def _with_navigation(self, url: Url, page: Page) -> Page:
        """An app's own Markdown lacks the navigation, which only its rendered HTML has."""
        as_html = self._reading.model_copy(update={"format": "html"})
        marked_up = await self._session.fetch(
            url, as_html, bulk=self._bulk, with_model=False, on_redirect=self._check_redirect
        )
        links = {link.url: link for link in marked_up.links + page.links}
        canonical = page.metadata.canonical_url or marked_up.metadata.canonical_url
        metadata = page.metadata.model_copy(update={"canonical_url": canonical})
        return page.model_copy(update={"links": list(links.values()), "metadata": metadata})

    async def _log_in(self) -> None:
        """This is no bulk fetch, since a slow or failed login must not be tried again."""
        given, options = self._options.login_url, self._options.for_login()
        url = self._home if given is None else _beside(self._home, given)
        if url.origin != self._home.origin:
            options = _without_credentials(options)
        try:
            await self._session.fetch(url, options, with_model=False)
        except FetchError as error:
            error.message = f"The login failed. {error.message}"
            error.args = (error.message,)
            raise

    def _own(self, address: str) -> Url:
        url = parse(address)
        if url.origin != self._home.origin:
            raise PolicyDenied(f"{url.origin} is not the site that is being crawled.")
        return replace(url, credentials=self._home.credentials)

    async def _check(self, url: Url, *, is_redirect: bool = False) -> None:
        if self.logged_in and signs_out(split(url)):
            raise Unwanted(SIGNS_OUT)
        if self._options.ignore_robots_txt:
            return
        if not await self._robots.allows(url, self._reading, self._home):
            led = f"It leads to {url.without_query}, and " if is_redirect else ""
            raise Unwanted(led + DISALLOWED)

    async def _check_redirect(self, target: Url, _status: int) -> None:
        await self._check(target, is_redirect=True)

    async def _obey_robots(self) -> None:
        if not self._options.ignore_robots_txt:
            await self._robots.check(self._home, self._reading)
            asked = (await self._robots.rules(self._home, self._reading)).crawl_delay(AGENT) or 0
            self._bulk.interval = max(self._options.delay, min(asked, MAX_CRAWL_DELAY))

    def _move(self, reached: Url) -> None:
        if _may_gain_reach(Rules(self._session.policy), self._home, reached):
            raise PolicyDenied(
                f"The start page leads to {reached.origin}, which allow_private might cover "
                f"though it does not cover the start. To crawl it, start at {reached.without_query}"
            )
        if not self._options.logs_in and _gains_login(self._session, self._home, reached):
            raise PolicyDenied(
                f"The start page leads to {reached.origin}, whose stored login no other site may "
                f"use. To read it, start at {reached.without_query}"
            )
        reading = self._reading
        self.dropped_credentials = bool(
            reading.headers or reading.cookies or self._home.credentials
        )
        self._home, self._reading = reached, _without_credentials(reading)


def _note_page(step: Step, page: Page, scope: Scope) -> None:
    if not scope.admits(reached := split(page.url)):
        away = reached.origin + reached.path
        if walls := [it.message for it in page.warnings if it.code in ("LOGIN_WALL", "BOT_CHECK")]:
            raise HttpStatus(f"It leads out, to {away}. {walls[0]}", 401)
        step.kind, step.reason, step.away = "skipped", f"It leads out, to {away}.", away
    elif page.images and not page.content:
        raise NotADocument("It is an image.")
    elif says_not_found(page):
        raise _absence(page)
    else:
        step.page = page


def _note_error(step: Step, error: FetchError, *, is_stored: bool) -> None:
    """Only the site's word makes a link broken. After any other error a page may well be there."""
    away = step.led_to.partition("?")[0]
    if isinstance(error, Unwanted) and _LOGIN.search(away):
        error = HttpStatus(f"It leads to a login, at {away}.", 401)
    elif isinstance(error, Unwanted) and leads_back(step.led_to, step.url):
        error = ConnectionFailed(f"The page cannot be reached. {error.message}")
    elif isinstance(error, Unwanted) or (isinstance(error, NotADocument) and not is_stored):
        step.kind, step.reason, step.away = "skipped", error.message, away
        return
    elif is_stored and Problem.of(error).is_gone and away and not step.superseded:
        # A 404 at the end of a temporary redirect is about that other address.
        error = ConnectionFailed(f"It leads to {away}, which is gone.")
    step.error, step.superseded = Problem.of(error), False
    step.kind = "broken" if step.error.is_gone else "failed"


def _absence(page: Page) -> FetchError:
    """An app also draws "not found" when it cannot get its data, and that proves nothing."""
    for warning in page.warnings:
        causes = set(_CAUSE.findall(warning.message))
        is_absence = causes and causes <= {"status 404", "status 410"}
        if warning.code in PARTIAL and not (warning.code == "REQUEST_FAILED" and is_absence):
            return ConnectionFailed(f"The page says that it was not found. {warning.message}")
    return HttpStatus("The page says that it was not found.", 404)


def _without_credentials(options: FetchOptions) -> FetchOptions:
    return options.model_copy(update={"headers": {}, "cookies": {}})


def _beside(home: Url, typed: str) -> Url:
    """A URL as the user typed it, or a path. On the site it has the start's password."""
    url = parse(typed, home.href) if typed.startswith("/") else parse_typed(typed)
    is_own = url.origin == home.origin and not url.credentials
    return replace(url, credentials=home.credentials) if is_own else url


def _gains_login(pipeline: Pipeline, start: Url, reached: Url) -> bool:
    """Whether a walk that moves to `reached` would get a login that the start does not have."""
    if start.host.removeprefix("www.") == reached.host.removeprefix("www."):
        return False
    has_token = any(parse_typed(it).host == reached.host for it in pipeline.settings.host_headers)
    return has_token or pipeline.logins.has_other_login(reached, than=start)


def _may_gain_reach(rules: Rules, start: Url, reached: Url) -> bool:
    def is_excepted(url: Url) -> bool:
        address = as_address(url.host)
        return rules.reach_of(url.host, url.port, [address] if address else []) is Reach.PRIVATE

    if not rules.policy.allow_private or is_excepted(start):
        return False
    # What another name resolves to is the site's choice, and can change from page to page.
    return is_excepted(reached) or reached.host != start.host
