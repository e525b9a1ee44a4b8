"""Which requests are for Jina Reader's routes, and the URL that each names. No I/O."""

import re
from urllib.parse import unquote

from starlette.requests import HTTPConnection

TARGET = (
    r"(?![^/]*\.(?:ico|png|svg|txt|xml|json|html?|css|js|map|php)$)"
    r"(?:\[|[\w-]+[.:]|localhost/)(?s:.*)"
)
"""A scheme or a host. /favicon.ico and its like are files that we lack, not hosts."""

_HASH_ROUTE = re.compile(r"%23(?=[/!])")
_ENCODED_HASH_ROUTE = re.compile(r"%23%2[f1].*", re.IGNORECASE)


def is_for_reader(request: HTTPConnection) -> bool:
    """`GET /` is the try-it page, which needs no token, unless it has a `url`."""
    path = request.scope["path"]
    if path == "/":
        return request.scope["method"] == "POST" or bool(request.query_params.get("url"))
    return bool(re.fullmatch(TARGET, path[1:]))


def target_of(raw_path: str, query: str) -> str:
    """The URL after the first slash, with its own percent-encoding and query left alone."""
    path = raw_path[1:]
    if re.match(r"https?%3a", path, re.IGNORECASE):
        path = unquote(path)
        return path + (("&" if "?" in path else "?") + query if query else "")
    # A client cannot send "#", but %23 is also a plain character, as in /wiki/C%23.
    path = _ENCODED_HASH_ROUTE.sub(lambda route: unquote(route[0]), path)
    url = path + (f"?{query}" if query else "")
    return url if "#" in url else _HASH_ROUTE.sub("#", url, count=1)
