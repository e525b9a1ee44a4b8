"""What a walk gives to the folder or the index that stores it, and when that replaces a page.

Text that was read in full is given up only for the whole of the page's new text, or on the site's
own word. An outage can look like a change, so what is in doubt is kept, until the site has given
the same answer for `PATIENCE`. No I/O.
"""

import math
import re
import time
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

from pydantic import BaseModel, ConfigDict, Field

from browserfetch.batching.many import Problem
from browserfetch.crawling.scope import key_of
from browserfetch.document.layout import is_read_as_markdown
from browserfetch.document.model import Document
from browserfetch.policy.urls import Url, parse
from browserfetch.readers.markdown import layout_of
from browserfetch.results import Link, Page, document_of
from browserfetch.wholeness import Difference, compare, is_whole, lacks_something

PATIENCE = 7 * 24 * 3600
LONGEST_NOTICE, LONGEST_UNWORDED_NOTICE = 400, 150
"""In words. The second is for a notice that has none of the usual words of an outage."""
FEWEST_VANISHED = 3

_WALLS = {"BOT_CHECK", "LOGIN_WALL", "CONSENT_WALL"}
_OUTAGE = re.compile(
    r"maintenance|unavailable|be right back|back (?:soon|shortly|online)|try again (?:later|in|s)"
    r"|went wrong|technical (?:difficult|problem|issue)|(?:server|database|application) error"
    r"|bad gateway|gateway time|too many requests|over capacity|outage|\bis (?:down|offline)"
    r"|wartung|nicht (?:verfügbar|erreichbar)|indispon[ií]|mantenimiento|no disponible"
    r"|manuten[zç]|onderhoud|технические работы|недоступ|メンテナンス|维护|維護|점검",
    re.I,
)


class Step(BaseModel):
    """What became of one URL. A folder's journal has these, less the excluded fields."""

    model_config = ConfigDict(defer_build=True)

    url: str
    kind: Literal["page", "duplicate", "skipped", "broken", "failed"] = "page"
    """A broken link leads to no page, so nothing is missing. A failed one may well lead to one."""
    page: Page | None = None
    same_as: str = ""
    reason: str = ""
    error: Problem | None = None
    found: tuple[str, ...] = ()
    """The URLs that it added to the queue."""
    redirected: bool = False
    superseded: bool = False
    """Whether the site says that another URL has taken this one's place, as a 301 does."""
    away: str = ""
    """Where a skipped URL redirects to."""

    led_to: str = Field(default="", exclude=True)
    """The target of the last redirect."""
    dropped: Page | None = Field(default=None, exclude=True)
    """The page of a duplicate."""
    links: dict[str, Link] = Field(default={}, exclude=True)
    """By key, every link of the page that the walk follows."""
    read_at: float = Field(default=0, exclude=True)
    fresh_until: float = Field(default=0, exclude=True)
    """The time up to which its HTTP headers say that it holds."""

    def note_redirect(self, target: Url, status: int) -> None:
        self.superseded = status in (301, 308) and (self.superseded or not self.redirected)
        self.redirected, self.led_to = True, target.without_fragment

    @property
    def leads_to(self) -> str:
        """The URL of what the site gives for this one, if it gives anything."""
        return self.page.url if self.page else self.same_as or self.away

    @property
    def keys(self) -> list[str]:
        """The key of its URL and then, if that redirects to another page, the key of that."""
        return list(dict.fromkeys(key_of(it.url) for it in (self, self.page) if it))


class Record(BaseModel):
    """A whole page with its validators. A 304 brings no links, so the page is judged from this."""

    recipe: str = ""
    """Stands for the options, the login and the release that made the page of the response."""
    validators: dict[str, str] = {}
    digest: str = ""
    """Of the response's body, for a server that gives no validators."""
    styles: str = ""
    """Stands for the style sheets that it was read with."""
    page: Page
    was_compared: bool = True
    """Whether the browser had its chance to find more in the page's template."""
    read_at: float = Field(default=0, exclude=True)


class Memory:
    """What earlier walks have read. This one has nothing; the folder and the index have more.

    A walk resumes by starting again, and takes every record from `resumes_from` on as it is. For
    an older one it asks the site whether the page has changed.
    """

    resumes_from = math.inf
    stored: Mapping[str, str] = {}
    """The URLs of its pages, by key. Each is asked for, whether or not anything links to it."""
    siblings: bool | None = None
    """Whether earlier walks took the pages beside the start page, if there were any."""
    early: list[str] | None = None
    """Stored pages to ask for at once, side by side with robots.txt and the start page."""

    def recall(self, url: str) -> Record | None:
        return None

    def remember(self, url: str, record: Record) -> None:
        return None


class Stored(NamedTuple):
    """A page as a folder or an index has it."""

    title: str
    content: str
    """Empty if the user has deleted it, which accepts any change."""
    warnings: Sequence[str] = ()
    login: str | None = ""
    """The login that it was read with, or None if that is not known."""
    doubt: str = ""
    """The `doubt` of the last verdict on it."""
    version: str = ""
    has_links: bool = False

    def compared_with(self, page: Page) -> Difference:
        return compare(Document(self.content, layout=layout_of(self.content)), document_of(page))


class Verdict(NamedTuple):
    action: Literal["replace", "remove", "keep"]
    why: str = ""
    """Why it is kept, unless the URL simply failed."""
    doubt: str = ""
    """The answer that was not believed, and when it was first given. Store it with the page."""


class _Case(NamedTuple):
    verdict: Verdict
    answer: str
    doubt: str
    loses_text: bool
    """Whether the stored text is nowhere in what the site now gives for the URL."""


class Update:
    """The verdicts of one run, or of one batch of it, over a store of `size` pages."""

    def __init__(self, size: int, login: str = "") -> None:
        self._size, self._login = size, login
        self._cases: dict[str, _Case] = {}
        self._alike: defaultdict[str, set[str]] = defaultdict(set)
        """The pages that have lost their text, by their new title or else their new text."""

    def judge(self, key: str, step: Step, stored: Stored) -> None:
        """`key` is the stored page's, and one of the step's keys."""
        page, is_own = step.page or step.dropped, key == step.keys[-1]
        if step.page and is_own and step.page.version == stored.version:
            self._cases[key] = _Case(Verdict("replace"), "", "", loses_text=False)
            return
        loses_text = bool(stored.content) and not (page and _lives_on_in(page, stored))
        answer = page.version if page else step.away or "gone"
        if step.page and is_own:
            verdict = self._of_reading(step.page, stored)
        else:
            verdict = self._of_absence(step, stored, loses_text)
        if page and loses_text and not (step.redirected or step.superseded):
            self._alike[page.version if page.title == stored.title else page.title].add(key)
        self._cases[key] = _Case(verdict, answer, stored.doubt, loses_text)

    def verdicts(self) -> dict[str, Verdict]:
        """By key. Some signs of an outage show only across pages."""
        lost = {key: case.verdict for key, case in self._cases.items() if case.loses_text}
        vanished = [key for key, verdict in lost.items() if verdict.action == "remove"]
        alike = (key for keys in self._alike.values() if len(keys) > 1 for key in keys)
        doubts = dict.fromkeys(alike, "now says the same as other pages")
        if len(vanished) >= max(FEWEST_VANISHED, self._size // 2 + 1):
            doubts |= dict.fromkeys(vanished, "is gone with most of the site, as if a login ended")
        return {key: _settled(case, doubts.get(key, "")) for key, case in self._cases.items()}

    def _of_reading(self, page: Page, stored: Stored) -> Verdict:
        if not stored.content:
            return Verdict("replace")
        if stored.login and not self._login and stored.compared_with(page).lost:
            return Verdict("keep", "was read with a login, which this run lacks")
        if is_worse(page, stored):
            is_wall = any(each.code in _WALLS for each in page.warnings)
            return Verdict("keep" if is_wall else "replace", "came only in part, or as no web page")
        return Verdict("replace", "looks like an outage notice" if is_notice(page, stored) else "")

    def _of_absence(self, step: Step, stored: Stored, loses_text: bool) -> Verdict:
        page = step.page or step.dropped
        is_gone = step.kind == "broken" or step.superseded or bool(page and not loses_text)
        if not (is_gone or step.leads_to):
            return Verdict("keep")
        if stored.content and stored.login != self._login:
            if stored.login is None:
                return Verdict("remove", "is gone, and may have been read with a login")
            return Verdict("keep", "is not there for this run, which is not under the same login")
        if is_gone and not (page and loses_text and says_outage(page, stored)):
            return Verdict("remove")
        return Verdict("remove", f"now gives the page at {step.leads_to}" if stored.content else "")


def _settled(case: _Case, further_doubt: str) -> Verdict:
    """A verdict with a reason against it takes effect only once that has stood for `PATIENCE`."""
    action, why, _ = case.verdict
    if action == "keep" or not (why := why or further_doubt):
        return case.verdict._replace(doubt=case.doubt if action == "keep" else "")
    answer, _, first = case.doubt.rpartition(" ")
    since = int(first) if answer == case.answer and first.isdecimal() else int(time.time())
    if time.time() - since >= PATIENCE:
        return Verdict(action)
    return Verdict("keep", why, f"{case.answer} {since}")


def is_worse(page: Page, stored: Stored) -> bool:
    """Whether it is a bot check, a spinner or a page without its data, where there was more."""
    if not is_markdown(page) and _is_source(page.content) and not _is_source(stored.content):
        return True  # A page's HTML, sent as plain text, or an error in JSON.
    faults = {each.code for each in page.warnings} - set(stored.warnings)
    if is_whole(page) and "LITTLE_TEXT" not in faults:
        return False
    _, lost, added = stored.compared_with(page)
    if not lacks_something(stored.warnings, rendered=False):
        return bool(lost)
    # Of two parts, the shorter is taken only if nothing new is wrong with it.
    return added < lost and bool(faults or not added)


def is_notice(page: Page, stored: Stored) -> bool:
    """Whether a short text stands in the stored one's place, by its words or by what it lacks."""
    shared, lost, added = stored.compared_with(page)
    size, is_renamed = shared + added, page.title != stored.title
    if not lost or size > LONGEST_NOTICE:
        return False
    has_shrunk = shared + lost >= max(50, size * (2 if is_renamed else 4))
    is_dead_end = is_renamed and lost > shared and stored.has_links and not page.links
    is_bare = size <= LONGEST_UNWORDED_NOTICE and (has_shrunk or is_dead_end)
    return is_bare or says_outage(page, stored)


def may_be_notice(page: Page) -> bool:
    """Whether a first reading, with nothing to compare it to, is short and headed as an outage."""
    return len(page.content) < 6 * LONGEST_NOTICE and says_outage(page, Stored("", ""))


def says_outage(page: Page, stored: Stored) -> bool:
    """Whether it has the words of an outage: in a new heading, or in place of most of the text."""
    new, old = (f"{it.title} {it.content.lstrip().partition(chr(10))[0]}" for it in (page, stored))
    if _OUTAGE.search(new[:300]) and not _OUTAGE.search(old[:300]):
        return True
    said = {each.casefold() for each in _OUTAGE.findall(page.content)}
    is_new = any(each not in stored.content.casefold() for each in said)
    return is_new and stored.compared_with(page).share_kept < 0.5


def is_markdown(page: Page) -> bool:
    is_source = parse(page.url).without_query.endswith((".md", ".mdx"))
    return is_source or is_read_as_markdown(page.content_type)


def _is_source(content: str) -> bool:
    return content.lstrip().startswith(("<", "{"))


def _lives_on_in(page: Page, stored: Stored) -> bool:
    """Whether `page` is the stored page still, perhaps edited, and not a notice in its place."""
    kept = stored.compared_with(page).share_kept
    return kept == 1 or (kept >= 0.5 and page.title == stored.title and is_whole(page))
