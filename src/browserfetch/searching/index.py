"""An open index: it takes in the steps of a walk, and says which pages a start URL leads to.

Who the walk reads as is settled once, since that chooses the index, and checked before each save.
"""

import copy
import hashlib
import json
import secrets
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable
from contextlib import AbstractAsyncContextManager, asynccontextmanager, suppress
from typing import Any, NamedTuple, TypeVar

from anyio.to_thread import run_sync

import browserfetch
from browserfetch.crawling.crawler import Crawl, crawl
from browserfetch.crawling.memory import (
    Memory,
    Record,
    Step,
    Stored,
    Update,
    Verdict,
    is_notice,
    may_be_notice,
    says_outage,
)
from browserfetch.crawling.options import CrawlOptions
from browserfetch.crawling.robots import RobotsUnavailable
from browserfetch.crawling.scope import PageUrl, Scope, key_of, page_url, split
from browserfetch.crawling.site import DISALLOWED
from browserfetch.document.model import Document
from browserfetch.errors import (
    BotCheck,
    Busy,
    ConnectionFailed,
    FetchError,
    HttpStatus,
    PolicyDenied,
)
from browserfetch.network.logins import Logins
from browserfetch.options import VisitOptions
from browserfetch.pipeline.pipeline import Pipeline
from browserfetch.policy.tokens import is_login_form
from browserfetch.policy.urls import Url, parse
from browserfetch.results import document_of
from browserfetch.searching import rows
from browserfetch.searching.rows import LinkText, SiteFacts, State, StoredPage, Target, Visit
from browserfetch.searching.store import Store
from browserfetch.wholeness import is_whole

T = TypeVar("T")

TRIES = 3


class LoginChanged(Exception):
    """The session is someone else by now, whose pages belong in another index."""


class Caller:
    """Use it only on the event loop, where the session's logins change."""

    def __init__(self, pipeline: Pipeline, start: Url, options: VisitOptions) -> None:
        self._pipeline, self._start, self._options = pipeline, start, options
        self.user, self._revision = pipeline.identity(start, options)
        self.access = digest_of((pipeline.policy.allow_private, self._revision))
        """What else may shape a page. One that was read under another must be read again."""
        self._generation = pipeline.logins.generation

    def session(self) -> AbstractAsyncContextManager[Pipeline]:
        """All visitors share an index, so they walk in a session that no sign-in can reach."""
        if self.user:
            return self._pipeline.in_session()
        login = Logins.of_visitor(self._pipeline.settings, self._start)
        return self._pipeline.in_session(apart=True, login=login)

    def check(self) -> bool:
        """Raises if the user has changed. Returns False if that may have happened unnoticed."""
        if not self.user:
            return True
        user, revision = self._pipeline.identity(self._start, self._options)
        if user != self.user:
            raise LoginChanged
        return (revision, self._pipeline.logins.generation) == (self._revision, self._generation)


async def as_one_user(work: Callable[[], Awaitable[T]]) -> T:
    """Begins the work again, as the new user, if the login changes under it."""
    for _ in range(TRIES):
        with suppress(LoginChanged):
            return await work()
    raise Busy("The session's login kept changing while the site was read. Try again.")


class View(NamedTuple):
    """The part of an index that one start URL leads to."""

    pages: list[StoredPage]
    """Every URL that has been visited, whatever came of it."""
    waiting: list[Target]
    """The URLs that have not, and the pages whose links are not known."""

    @property
    def read(self) -> list[StoredPage]:
        return [page for page in self.pages if page.is_read]


class Index(Memory):
    """With `passages` false only links are kept."""

    def __init__(self, store: Store, start: Url, caller: Caller, *, passages: bool = True) -> None:
        self.store, self.start, self.site = store, start, store.site()
        self.root = self.prefix = ""
        """The key and the folder of the start page, if the index is that of a folder above."""
        self.changes = 0
        """Rises whenever a ranking might come out differently."""
        self.start_has_new_links = False
        self.kept: list[str] = []
        """Why pages were not replaced by what the site gave."""
        self._caller, self._passages = caller, passages
        self._accesses = [caller.access]
        """Pages read under any of these may be quoted. New pages are marked with the last."""
        self._view: View | None = None
        """The last one, until something is stored."""
        self._unsaved: dict[str, Record] = {}
        self._samples = False

    @property
    def _recipe(self) -> str:
        return f"{browserfetch.__version__} {self._accesses[-1]}"

    def check_login(self) -> None:
        """Call it between reading and storing. Raises `LoginChanged` if nothing may be stored."""
        if not self._caller.check() and len(self._accesses) == 1:
            # Nobody else has this mark, so others read these pages again before they quote them.
            self._accesses.append(secrets.token_hex())

    def view(self) -> View:
        """Follows the stored links from the sitemaps' pages and the start page."""
        self._view = self._view or self._follow_links()
        return self._view

    def _follow_links(self) -> View:
        if self.site is None or not self.site.home:
            return View([], [])
        root, prefix = self.root or self.site.home, self.prefix or self.site.prefix
        with self.store.transaction():
            targets = {each.id: each for each in self.store.targets(prefix)}
            stored = {page.id: page for page in self.store.pages(prefix, *self._accesses)}
        ahead = [each.id for each in targets.values() if each.is_listed or each.key == root]
        unreached = targets.keys() - ahead
        while ahead and unreached:
            if (page := stored.get(ahead.pop())) and page.links:
                ahead += (found := unreached.intersection(json.loads(page.links)))
                unreached -= found
        reached = [each for each in targets.values() if each.id not in unreached]
        waiting = (
            it for it in _distinct(reached) if it.id not in stored or not stored[it.id].links
        )
        return View([stored[each.id] for each in reached if each.id in stored], list(waiting))

    def recall(self, url: str) -> Record | None:
        record = self.store.record(key_of(url))
        if record is None or record.recipe == self._recipe:
            return record
        return Record(page=record.page, was_compared=record.was_compared)

    def remember(self, url: str, record: Record) -> None:
        """Holds the record until its step is stored, which it is only if `Update` believes it."""
        self._unsaved[key_of(url)] = record

    @asynccontextmanager
    async def walk(self, options: CrawlOptions, *, samples: bool) -> AsyncIterator[Crawl]:
        """Yields the walk once its start page is stored. Raises if that fails.

        The session has no model, since only what is returned gets screened.
        """
        self._samples = samples
        self.check_login()
        async with self._caller.session() as session:
            unscreened = copy.copy(session)
            unscreened.model = None
            try:
                async with crawl(unscreened, self.start, options, self, samples=samples) as pages:
                    first = await pages.step()
                    assert first
                    self.check_login()
                    await run_sync(self._begin, pages, first)
                    yield pages
            except FetchError as error:
                self.check_login()
                if self.site and is_refusal(error):
                    await run_sync(lambda: self.note(home=""))
                raise

    def note(self, **changes: Any) -> None:
        """Changes some facts of the site, and leaves those that another process has changed."""
        with self.store.transaction(write=True):
            known = self.store.site() or SiteFacts(split(self.start).url, "")
            self.site = known._replace(**changes)
            self._view = None
            if self.site != known:
                self.store.note(self.site)

    def add_listed(self, places: Iterable[PageUrl], scope: Scope, *, only: bool = False) -> None:
        """Stores the pages of the sitemaps. With `only`, no other page counts as listed."""
        texts = {place.key: text for place in places if (text := rows.address_text(place, scope))}
        with self.store.transaction(write=True):
            known = self.store.target_ids(list(texts))
            self.store.add_link_texts(text for key, text in texts.items() if key not in known)
            self.store.set_listed(list(texts), only=only)
        self.changes, self._view = self.changes + 1, None

    async def save(self, steps: list[Step], scope: Scope) -> None:
        """Stores what `Update` allows of the steps, in one transaction."""
        self.check_login()
        await run_sync(self._save, steps, scope)

    def _save(self, steps: list[Step], scope: Scope) -> None:
        store, update = self.store, Update(self.store.count_pages())
        cases = [
            (key, step, store.page(key, *self._accesses)) for step in steps for key in step.keys
        ]
        for key, step, before in cases:
            if before and before.is_read and not _is_unchanged(step, before):
                update.judge(key, step, self._as_stored(before))
        verdicts, self._view = update.verdicts(), None
        visits = [self._visit(*case, verdicts.get(case[0])) for case in cases]
        texts = [LinkText(each.key, each.url, "", "") for each in visits if each]
        for key, step, before in cases:
            texts += self._link_texts(step, before, scope) if key == step.keys[-1] else []
        with store.transaction(write=True):
            store.add_link_texts(texts)
            for visit, (key, step, _) in zip(visits, cases, strict=True):
                record = self._unsaved.pop(key, None) if key == step.keys[-1] else None
                if visit is None:
                    continue
                self.changes += store.save([visit])
                if visit.state != "read" and (step.redirected or not step.dropped):
                    store.keep_record(key, None)
                elif record and self._passages:
                    store.keep_record(key, record.model_copy(update={"recipe": self._recipe}))

    def _begin(self, pages: Crawl, first: Step) -> None:
        home = self.store.page(self.site.home) if self.site else None
        if home and home.is_read and first.page:
            if _is_refused(first, home):
                raise HttpStatus("The start page now asks for a login.", 401)
            stored = self._as_stored(home)
            has_moved = first.keys[-1] != home.key and is_notice(first.page, stored)
            if has_moved and (not first.links or says_outage(first.page, stored)):
                raise ConnectionFailed("The start page leads to what looks like an outage notice.")
        self._save([first], pages.scope)
        after = self.store.page(first.keys[-1])
        self.start_has_new_links = not (home and after and home.links == after.links)
        scope = {"prefix": prefix_of(pages.scope), "siblings": pages.took_siblings}
        self.note(home=first.keys[-1], delay=pages.site.delay, **scope)

    def _link_texts(self, step: Step, before: StoredPage | None, scope: Scope) -> list[LinkText]:
        """A search chooses pages by all that links say. A whole walk needs one link to each."""
        if (page := step.page or step.dropped) is None:
            return []
        if self._samples and not (before and before.links and _is_unchanged(step, before)):
            source = document_of(page)
        else:
            known = self.store.target_ids(list(step.links))
            source = Document("", links=[it for key, it in step.links.items() if key not in known])
        return [
            text for text in rows.link_texts_of(source, page.url, scope) if text.key in step.links
        ]

    def _as_stored(self, page: StoredPage) -> Stored:
        has_links = page.links not in (None, "[]")
        content = "\n\n".join([f"# {page.title}", *self.store.texts(page.id)])
        return Stored(
            page.title, content, page.warnings.split(), "", page.doubt, has_links=has_links
        )

    def _visit(
        self, key: str, step: Step, before: StoredPage | None, verdict: Verdict | None
    ) -> Visit | None:
        """Returns what to store of a URL, or None if the stored page stays as it is."""
        page = step.page if key == step.keys[-1] else None
        state: State = ("read" if is_whole(page) else "in part") if page else _state_of(step)
        access = self._accesses[-1]
        visit = Visit(key, step.url, state, entries=[], links=list(step.links), access=access)
        visit = visit._replace(read_at=step.read_at, doubt=_doubt_of(step, before))
        # What the site now denies this caller is never quoted, even if it might come back.
        if before and verdict and verdict.action == "keep" and not _is_refused(step, before):
            if verdict.why:
                self.kept.append(f"{before.url} {verdict.why}, so its old text is kept.")
            if state not in ("gone", "left out"):
                self.store.set_doubt(before.id, verdict.doubt or rows.FAILED, before.read_at)
                return None
            visit = visit._replace(entries=None)
        if page is None:
            leads_to = [key_of(step.leads_to)] if step.leads_to and not step.away else []
            title = before.title if before and before.is_read else ""
            version = step.dropped.version if step.dropped else ""
            return visit._replace(title=title, version=version, links=[*leads_to, *step.links])
        is_same = before and (before.version, before.state) == (page.version, "no page")
        if before and is_same and self._samples and self.store.has_version(page.version):
            # It is a copy still, of a page that this walk has not come to.
            self.store.set_doubt(before.id, rows.UNSURE, step.read_at)
            return None
        had = before and before.is_read and (before.title, before.version)
        needs_entries = self._passages and had != (page.title, page.version)
        return visit._replace(
            url=split(page.url).url,
            title=page.title,
            version=page.version,
            entries=rows.entries_of(page) if needs_entries else None,
            language=rows.language_of_page(page),
            fresh_until=step.fresh_until,
            warnings=" ".join(each.code for each in page.warnings),
        )


def is_refusal(error: FetchError) -> bool:
    """Whether the site or the policy denies the page to this caller, as against an outage."""
    if isinstance(error, HttpStatus):
        return error.status in (401, 403, 404, 410) and not isinstance(error, BotCheck)
    return isinstance(error, PolicyDenied) and not isinstance(error, RobotsUnavailable)


def prefix_of(scope: Scope) -> str:
    """What the key of each page in the scope starts with."""
    return PageUrl(scope.origin, scope.folder, "", "", "").key


def digest_of(value: object) -> str:
    return hashlib.sha256(ascii(value).encode()).hexdigest()[:24]


def _distinct(targets: list[Target]) -> list[Target]:
    """Without the Markdown source of a page that is there too."""
    keys = {target.key for target in targets}
    sources = (each for each in targets if ".md" in each.url)
    twins = {e.key for e in sources if (p := page_url(e.url)) and keys.intersection(p.html_twins)}
    return [target for target in targets if target.key not in twins]


def _is_unchanged(step: Step, before: StoredPage) -> bool:
    return bool(step.page and (step.keys[-1], step.page.version) == (before.key, before.digest))


def _is_refused(step: Step, before: StoredPage) -> bool:
    if step.error:
        is_denied = step.error.status in (401, 403) and step.error.code != BotCheck.code
        return is_denied or step.error.code == PolicyDenied.code
    page = step.page or step.dropped
    codes = {each.code for each in page.warnings} if page else set()
    is_sent_to_login = step.redirected and is_login_form(parse(step.leads_to or step.url))
    is_new_wall = "LOGIN_WALL" in codes and "LOGIN_WALL" not in before.warnings
    return is_new_wall or (is_sent_to_login and key_of(step.leads_to) != before.key)


def _state_of(step: Step) -> State:
    if step.error:
        return "gone" if step.kind == "broken" else "failed"
    return "left out" if step.reason.endswith(DISALLOWED) else "no page"


def _doubt_of(step: Step, before: StoredPage | None) -> str:
    """Marks a first reading that may be an outage's, so that a later search asks again."""
    page = step.page or step.dropped
    if page and may_be_notice(page):
        return rows.UNSURE if before and before.version == page.version else rows.NOTICE
    return rows.UNSURE if step.dropped and not (step.redirected or step.superseded) else ""
