"""The page for trying the service, and its files."""

from importlib.resources import files

from fastapi import APIRouter, Response
from starlette.exceptions import HTTPException

from browserfetch.service.config import Config

_STATIC = {
    "page.css": "text/css",
    "page.js": "text/javascript",
    "calls.js": "text/javascript",
    "panels.js": "text/javascript",
    "icon.svg": "image/svg+xml",
}
_PAGE_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'"
)


def routes(config: Config) -> APIRouter:
    router, folder = APIRouter(include_in_schema=False), files(__package__) / "static"
    contents = {name: (folder / name).read_bytes() for name in _STATIC}
    html = (folder / "index.html").read_text("utf-8")
    if config.token:
        html = html.replace('id="token-field" hidden', 'id="token-field"')

    @router.api_route("/", methods=["GET", "HEAD"])
    async def index() -> Response:
        headers = {"Content-Security-Policy": _PAGE_POLICY}
        return Response(html, headers=headers, media_type="text/html")

    @router.get("/static/{name}")
    async def static(name: str) -> Response:
        if name not in contents:
            raise HTTPException(404)
        return Response(contents[name], media_type=_STATIC[name])

    return router
