"""Tells an app that works under an error status from an error page."""

import re
from typing import TypeVar

from browserfetch.document.model import Document
from browserfetch.network.download import Download
from browserfetch.options import FetchOptions
from browserfetch.pipeline.job import Job
from browserfetch.readers.html.shell import looks_like_shell
from browserfetch.readers.markup import has_match

Options = TypeVar("Options", bound=FetchOptions)

REAL_CONTENT = 300
"""Characters from which a page is more than an apology."""

_ERROR_HEADING = re.compile(r"\b([45]\d\d|not found|forbidden|denied|error|unavailable)\b", re.I)


async def check_status(job: Job, download: Download, drawn: Document) -> None:
    """Static hosts serve an app's deep links as their 404 page. Other errors stay errors."""
    is_app = await job.compute(len(download.body), looks_like_shell, download.body)
    heading = drawn.outline[0].title if drawn.outline else drawn.title
    says_so = _ERROR_HEADING.search(heading) and len(drawn.content) < 5 * REAL_CONTENT
    walled = any(each.code in ("BOT_CHECK", "LOGIN_WALL") for each in drawn.warnings)
    if not is_app or says_so or walled or len(drawn.content) < REAL_CONTENT:
        raise await job.status_error(download, drawn.content)
    job.warn("ERROR_STATUS", f"The server answered {download.status}, but the page drew content.")


async def for_error_page(job: Job, options: Options, html: str) -> Options:
    """An error page that is to be the result is read whole if it lacks what the caller named."""
    if options.selector and not await job.compute(len(html), has_match, html, options.selector):
        return options.model_copy(update={"selector": None})
    return options
