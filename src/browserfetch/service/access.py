"""Who may ask: the Host, the page that a request comes from, and the token. No I/O."""

import hashlib
import hmac
import re

from starlette.datastructures import Headers
from starlette.requests import Request

from browserfetch.policy.addresses import as_address
from browserfetch.service.config import Config
from browserfetch.service.jina.targets import is_for_reader
from browserfetch.service.replies import Forbidden, Unauthorized, WrongHost

_HOST = re.compile(r"(?:\[([0-9a-f:.]+)\]|([\w.-]+?)\.?)(?::\d{1,5})?", re.ASCII)
# Browsers send Sec-Fetch-Site over plain HTTP to these hosts only, so any other needs the token.
_LOOPBACK = re.compile(r"localhost|127(?:\.\d{1,3}){3}|::1")
_OPEN_PATHS = re.compile(r"/|/docs|/healthz|/openapi\.json|/static/.*|/pictures/[\w.-]+")


def is_loopback(host: str) -> bool:
    return bool(_LOOPBACK.fullmatch(host))


def admit(config: Config, request: Request) -> None:
    """Raises unless the request may go on. The open paths fetch nothing.

    Of them only a picture can hold a secret, and its name is the key to that.
    """
    headers = request.headers
    host = headers.get("host", "").lower()
    _check_host(config, host)
    _check_origin(headers, host)
    is_open = _OPEN_PATHS.fullmatch(request.scope["path"]) and not is_for_reader(request)
    if is_open and request.method in ("GET", "HEAD"):
        return
    _check_initiator(headers)
    if config.token:
        _check_token(headers, config.token.get_secret_value())


def _check_host(config: Config, host: str) -> None:
    """DNS rebinding needs a name of the attacker's, so an address is safe."""
    found = _HOST.fullmatch(host)
    name = found[1] or found[2] if found else ""
    known = name in (*config.server_names, config.host.lower()) or as_address(name)
    if not (is_loopback(name) or (config.token and known)):
        raise WrongHost(
            "The service does not answer to this host name. To let in a client that uses it, such "
            "as one in a container, set BROWSERFETCH_TOKEN to a secret, run `browserfetch serve "
            f"--host 0.0.0.0 --server-name {name[:100] or 'NAME'}`, and give the client that "
            "token as its key."
        )


def _check_origin(headers: Headers, host: str) -> None:
    own = (f"http://{host}", f"https://{host}")
    if any(origin.lower() not in own for origin in headers.getlist("origin")):
        raise Forbidden(
            "Pages of other origins cannot use the service. "
            "If this is its own page behind a proxy, have the proxy pass Host on unchanged."
        )


def _check_initiator(headers: Headers) -> None:
    """Images and links carry no Origin. "none" is the address bar, but also a page's prefetch."""
    foreign = headers.get("sec-fetch-site", "none") not in ("none", "same-origin")
    if foreign or "sec-purpose" in headers:
        raise Forbidden("Another site's page cannot make the service fetch. Use its page at /.")


def _check_token(headers: Headers, token: str) -> None:
    scheme, _, offered = headers.get("authorization", "").partition(" ")
    # Digests are compared so that the time taken does not give the length away.
    ours, theirs = (hashlib.sha256(each.encode()).digest() for each in (token, offered.strip()))
    if scheme.lower() != "bearer" or not offered.strip():
        raise Unauthorized("Send the service's token as `Authorization: Bearer TOKEN`.")
    if not hmac.compare_digest(ours, theirs):
        raise Unauthorized("The token is wrong. Ask the service's operator for the current one.")
