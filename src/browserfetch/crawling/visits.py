"""One URL of a crawl: its page, or what it means that there is none.

Only the site's word makes a link broken, and only a file that is no document is skipped. Any other
error, ours or the site's, is a failure: a page may well be there.
"""

import re
from typing import Any

from browserfetch.batching.many import Problem
from browserfetch.crawling.frontier import Entry
from browserfetch.crawling.scope import Scope, split
from browserfetch.crawling.site import Redirects, Site, Unwanted
from browserfetch.crawling.steps import Step
from browserfetch.errors import ConnectionFailed, FetchError, HttpStatus, NotADocument
from browserfetch.policy.urls import parse
from browserfetch.results import Page
from browserfetch.wholeness import PARTIAL, says_not_found

_WALLS = ("LOGIN_WALL", "BOT_CHECK")
_LOGIN = re.compile(r"\b(log|sign)[_-]?in\b", re.I)
_CAUSE = re.compile(r" \(([^()]*)\)")


async def visit(site: Site, scope: Scope, entry: Entry, *, is_stored: bool) -> Step:
    """A step of the kind "page" has yet to be judged: it may be a duplicate."""
    redirects = Redirects()
    try:
        fields = _of_page(await site.page(entry.place.url, redirects), scope)
    except FetchError as error:
        fields = _of_error(error, redirects, is_stored)
    return Step(
        url=entry.place.url,
        depth=entry.depth,
        redirected=redirects.last is not None,
        superseded=redirects.are_permanent and "error" not in fields,
        **fields,
    )


def _of_page(page: Page, scope: Scope) -> dict[str, Any]:
    if not scope.admits(reached := split(parse(page.url))):
        away = reached.origin + reached.path
        if walls := [each.message for each in page.warnings if each.code in _WALLS]:
            raise HttpStatus(f"It leads out, to {away}. {walls[0]}", 401)
        return {"kind": "skipped", "reason": f"It leads out, to {away}.", "away": away}
    if page.images and not page.content:
        raise NotADocument("It is an image.")
    if says_not_found(page):
        raise _absence(page)
    return {"kind": "page", "page": page}


def _of_error(error: FetchError, redirects: Redirects, is_stored: bool) -> dict[str, Any]:
    away = redirects.last.without_query if redirects.last else ""
    if isinstance(error, Unwanted) and _LOGIN.search(away):
        error = HttpStatus(f"It leads to a login, at {away}.", 401)
    elif isinstance(error, Unwanted) or (isinstance(error, NotADocument) and not is_stored):
        return {"kind": "skipped", "reason": error.message, "away": away}
    elif is_stored and Problem.of(error).is_gone and away and not redirects.are_permanent:
        # A 404 at the end of a temporary redirect is about that other address.
        error = ConnectionFailed(f"It leads to {away}, which is gone.")
    problem = Problem.of(error)
    return {"kind": "broken" if problem.is_gone else "failed", "error": problem}


def _absence(page: Page) -> FetchError:
    """An app also draws "not found" when it cannot get its data, and that proves nothing."""
    for warning in page.warnings:
        causes = set(_CAUSE.findall(warning.message))
        is_absence = causes and causes <= {"status 404", "status 410"}
        if warning.code in PARTIAL and not (warning.code == "REQUEST_FAILED" and is_absence):
            return ConnectionFailed(f"The page says that it was not found. {warning.message}")
    return HttpStatus("The page says that it was not found.", 404)
