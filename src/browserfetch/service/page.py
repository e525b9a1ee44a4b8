"""The page for trying the service, the API's interactive docs, and their files."""

from contextlib import closing
from importlib.resources import files
from pathlib import PurePath

from fastapi import APIRouter, Request, Response
from starlette.exceptions import HTTPException

from browserfetch.network.dial import direct_dialer, system_resolver
from browserfetch.network.permit import Network, Permit
from browserfetch.policy.rules import Policy, Reach, Rules
from browserfetch.policy.urls import Url, parse_typed
from browserfetch.service.config import Config
from browserfetch.service.replies import json_object
from browserfetch.settings import Settings

_MEDIA_TYPES = {".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
_DOCS_CSP = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data: blob:; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)
# Swagger UI writes the API's descriptions as HTML. Our own page never assigns markup.
_PAGE_CSP = f"{_DOCS_CSP}; require-trusted-types-for 'script'"


def routes(config: Config, policy: Policy) -> APIRouter:
    router, folder = APIRouter(include_in_schema=False), files(__package__) / "static"
    contents = {
        each.name: (each.read_bytes(), media_type)
        for each in folder.iterdir()
        if (media_type := _MEDIA_TYPES.get(PurePath(each.name).suffix))
    }
    console = (folder / "docs.html").read_text("utf-8")
    settings = " ".join([*Policy.model_fields, *Settings.model_fields])
    html = (folder / "index.html").read_text("utf-8").replace("{settings}", settings)
    if config.token:
        html = html.replace('id="token-field" hidden', 'id="token-field"')

    @router.api_route("/", methods=["GET", "HEAD"])
    async def index() -> Response:
        return Response(html, 200, {"Content-Security-Policy": _PAGE_CSP}, "text/html")

    @router.api_route("/docs", methods=["GET", "HEAD"])
    async def docs() -> Response:
        return Response(console, 200, {"Content-Security-Policy": _DOCS_CSP}, "text/html")

    @router.get("/static/{name}")
    async def static(name: str) -> Response:
        if name not in contents:
            raise HTTPException(404)
        content, media_type = contents[name]
        return Response(content, media_type=media_type)

    @router.post("/try/allow-private")
    async def allow_private(request: Request) -> bool | tuple[str, ...]:
        """The `allow_private` with which a call outside the service reaches this URL."""
        url = parse_typed(json_object(await request.body()).get("url", ""))
        if not await _needs_exception(policy, url):
            return False
        # Without a token the caller is the operator. Others do not learn the list of hosts.
        place = f"[{url.host}]:{url.port}" if ":" in url.host else f"{url.host}:{url.port}"
        return (place,) if config.token else policy.allow_private

    return router


async def _needs_exception(policy: Policy, url: Url) -> bool:
    if not policy.allow_private:
        return False
    with closing(Permit(Network(Rules(policy), system_resolver, direct_dialer), url)) as permit:
        permit.check(url)
        return await permit.reach() is not Reach.PUBLIC
