"""The plain route through a client of the caller's own, which dials outside the guard."""

import secrets
from collections.abc import AsyncGenerator, AsyncIterator, Iterator, Mapping
from contextlib import aclosing, asynccontextmanager, contextmanager
from weakref import WeakKeyDictionary

import httpx2

from browserfetch.errors import ConnectionFailed, InvalidOption, InvalidUrl
from browserfetch.network.connections import Response
from browserfetch.network.download import BodyCut, ConnectionDropped, Download
from browserfetch.network.tls import transfer_error
from browserfetch.policy.urls import Url

_MARKS: WeakKeyDictionary[object, str] = WeakKeyDictionary()


def check_own_client(client: object) -> None:
    """Refuses what cannot serve as `http_client`, such as the look-alike from `httpx`."""
    if not isinstance(client, httpx2.AsyncClient):
        kind = type(client)
        raise InvalidOption(
            "http_client must be an httpx2.AsyncClient, and this is "
            f"{kind.__module__.partition('.')[0]}.{kind.__name__}. "
            "httpx2 is installed with browserfetch, and its client takes the arguments of httpx's."
        )


def credentials_of(client: httpx2.AsyncClient) -> list[object]:
    """What can be seen of the client's login. It is the same in any process, and may be empty."""
    usual = ("accept", "accept-encoding", "connection", "user-agent")
    found: list[object] = [*sorted(it for it in client.headers.items() if it[0] not in usual)]
    if type(client.auth) is httpx2.BasicAuth:
        request = next(client.auth.auth_flow(httpx2.Request("GET", "/")))
        found.append(request.headers["authorization"])
    elif client.auth:
        found.append(type(client.auth).__qualname__)
    return found


def mark_of(client: httpx2.AsyncClient) -> str:
    """Unique to the client and its auth: a hook, a transport or a certificate can log in unseen."""
    return "".join(_MARKS.setdefault(it, secrets.token_hex()) for it in (client, client.auth) if it)


@asynccontextmanager
async def get(
    client: httpx2.AsyncClient, url: Url, headers: Mapping[str, str], *, at_origin: bool
) -> AsyncIterator[Response]:
    """The client's own headers and auth may be secrets, so they are sent only `at_origin`."""
    with _translating(url, ConnectionDropped):
        merged = httpx2.Headers(client.headers if at_origin else None)
        merged.update(httpx2.Headers(dict(headers), encoding="utf-8"))
        request = httpx2.Request("GET", url.without_fragment, headers=merged)
        auth = client.auth if at_origin else None
        response = await client.send(request, stream=True, follow_redirects=False, auth=auth)
    async with aclosing(response), aclosing(_body(url, response)) as body:
        fields = response.headers.multi_items()
        if response.is_stream_consumed:  # A hook or a mock has read it, and so decoded it.
            fields = [each for each in fields if each[0] != "content-encoding"]
        yield Download(url, response.status_code, response.reason_phrase, fields, b""), body


async def _body(url: Url, response: httpx2.Response) -> AsyncGenerator[bytes, None]:
    read = response.aiter_bytes if response.is_stream_consumed else response.aiter_raw
    with _translating(url, BodyCut):
        async with aclosing(read()) as chunks:
            async for chunk in chunks:
                yield chunk


@contextmanager
def _translating(url: Url, dropped: type[ConnectionFailed]) -> Iterator[None]:
    try:
        yield
    except (httpx2.InvalidURL, UnicodeError) as error:
        raise InvalidUrl(f"A request to {url.host[:100]} cannot be sent over HTTP.") from error
    except (httpx2.HTTPError, OSError) as error:
        raise transfer_error(error, url.host, dropped) from error
