"""The data that a page downloaded, among which an API description may be."""

import re
from collections.abc import AsyncIterator

import anyio
from playwright.async_api import Error, Response

from browserfetch.browser.visit import Visit

MAX_PAYLOADS = 40

_DATA_TYPE = re.compile(r"json|ya?ml|openapi|text/plain|octet-stream|^$")
_NOT_DATA = re.compile(r"\.(md|txt|wasm|woff2?|png|jpe?g)$")
# Some servers write the description into the script that starts the viewer.
_SET_UP_SCRIPT = re.compile(r"/(swagger-(ui-)?init\w*|[\w.-]*(openapi|spec))\.js$", re.IGNORECASE)


async def payloads(visit: Visit) -> AsyncIterator[tuple[str, bytes, bool]]:
    """Each with its URL, and whether it is a script."""
    unanswered = visit.traffic.unanswered()
    found = [each for each in visit.traffic.responses if each.request not in unanswered]
    likely = sorted(filter(_may_describe, found), key=lambda each: "api" not in each.url.lower())
    for response in likely[:MAX_PAYLOADS]:
        body = b""
        with anyio.CancelScope(deadline=visit.last_call):
            try:
                sizes = await response.request.sizes()
                if sizes["responseBodySize"] <= visit.plan.max_bytes:
                    body = await response.body()
            except Error:
                continue
        if 0 < len(body) <= visit.plan.max_bytes:
            yield response.url, body, response.request.resource_type == "script"


def _may_describe(response: Response) -> bool:
    path = response.url.partition("?")[0]
    if response.request.resource_type == "script":
        return bool(_SET_UP_SCRIPT.search(path))
    is_data = response.request.resource_type in ("xhr", "fetch") and response.status == 200
    labelled = _DATA_TYPE.search(response.headers.get("content-type", "").lower())
    return is_data and bool(labelled) and not _NOT_DATA.search(path)
