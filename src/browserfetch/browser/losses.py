"""Whether a failed request cost the page anything. No I/O.

A failure counts unless there is evidence that it did no harm, since part of a page must never pass
for the whole. But a false alarm keeps a result out of the cache and a crawl from completing, so a
beacon, a 401 from "who am I" and a 404 for an optional file must not count. The evidence is what
the page did with the answer (scripts/hooks/requests.js) and how it stands now (scripts/losses.js).
"""

import re
from dataclasses import dataclass

DATA = {"xhr", "fetch"}
STREAMS = {"eventsource", "websocket"}
NEEDED = {"document", "script", "stylesheet"} | DATA

_ABSENT = ("status 404", "status 410")
_WITHHELD = ("status 401", "status 403")
_ABOUT_THE_VISITOR = re.compile(
    r"/(me|self|who-?am-?i|(current[-_]?)?user(info)?|session|auth|account|viewer)(\.json|/)?$",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Mishap:
    """The page's own account of a request that went wrong."""

    url: str
    kind: str
    method: str
    fault: str
    wanted: bool
    """The page waited for the answer, and looked at it if there was one."""
    brief: bool
    fed: bool
    """It is a stream that had brought text."""
    went_on: bool
    """Most of the content was drawn afterwards."""
    changed_content: bool
    """The content changed at once, as it does for an error message."""
    changed_landmarks: bool
    """The header or the navigation changed at once, as it does for "Sign in"."""
    named_after_page: bool


@dataclass(frozen=True)
class Standing:
    """How the page stood when it was ready."""

    has_content: bool
    has_hole: bool


@dataclass
class Failure:
    url: str
    first_url: str
    """Before any redirect. The page knows the request by this."""
    kind: str
    method: str
    reason: str
    is_foreign: bool
    """It went to another site than the page's."""
    identity: str = ""
    excused: bool = False
    """A retry succeeded, or the request was of no use to the page."""
    replaced: bool = False
    """A later request to the same path succeeded."""
    followed: bool = False
    """Other data was asked for afterwards, and came."""
    mishap: Mishap | None = None
    page: Standing | None = None

    @property
    def matters(self) -> bool:
        told = self.mishap
        dropped_by_us = "ERR_BLOCKED_BY_CLIENT" in self.reason
        if self.excused or dropped_by_us or self.kind not in NEEDED | STREAMS:
            return False
        # Chromium also says so of a body that nobody read, and when a frame or the page goes away.
        if "ERR_ABORTED" in self.reason and (
            not told or told.fault != "aborted" or (told.brief and self.replaced)
        ):
            return False
        if self.kind == "stylesheet":  # Without it, hidden text shows. Other sites' bring fonts.
            return not (self.is_foreign or self.reason in _ABSENT + _WITHHELD)
        if told and not told.wanted and self.kind in DATA:
            return False
        if not (self.page and self.page.has_content):
            return True
        if told and (told.fed or told.changed_content):
            return True
        return not self._was_optional(self.page.has_hole)

    def _was_optional(self, has_hole: bool) -> bool:
        """For a page that has content, and did not complain."""
        told = self.mishap
        went_on = bool(told and told.went_on)
        if self.kind == "script":
            return self.is_foreign and not has_hole and bool(told and not told.wanted)
        if self.kind in STREAMS:
            return not has_hole and (self.is_foreign or went_on)
        if self.kind not in DATA or (told and told.named_after_page and self.method == "GET"):
            return False
        if self.reason in _ABSENT:
            return went_on or not has_hole
        if self.reason in _WITHHELD:
            if told and told.changed_landmarks and not went_on:
                return True
            # The name is a second sign, beside the status, and never excuses a request by itself.
            if _ABOUT_THE_VISITOR.search(self.first_url.partition("?")[0]):
                return True
            return not has_hole and (self.is_foreign or (went_on and self.followed))
        if told and told.fault == "a web page":  # An app's index page, in place of a 404.
            return went_on and self.followed
        return self.is_foreign and self.method != "GET" and not has_hole
