"""The service's own errors, and what the requests and replies of all its APIs share."""

import json
from codecs import BOM_UTF8
from collections.abc import Mapping
from http.client import responses
from typing import Any

from pydantic import BaseModel
from pydantic_core import from_json
from starlette.requests import Request
from starlette.responses import Response

from browserfetch.agents.advice import for_route
from browserfetch.document.characters import one_line
from browserfetch.errors import FetchError, InvalidOption
from browserfetch.results import Page, Screenshot

BUG = "This is a bug in browserfetch. The service's log has the details."

Data = dict[str, Any]


class Unauthorized(FetchError):
    code = "UNAUTHORIZED"
    http_status = 401


class Forbidden(FetchError):
    code = "FORBIDDEN"
    http_status = 403


class WrongHost(FetchError):
    code = "WRONG_HOST"
    http_status = 421


class NotFound(FetchError):
    code = "NOT_FOUND"
    http_status = 404


class WrongMethod(FetchError):
    code = "METHOD_NOT_ALLOWED"
    http_status = 405


class SlowRequest(FetchError):
    code = "SLOW_REQUEST"
    http_status = 408


def described(body: type[BaseModel], **example: Any) -> dict[str, Any]:
    """A route's body in OpenAPI. With no example, a console would send "string" for each field."""
    schema = {"$ref": f"#/components/schemas/{body.__name__}"}
    content = {"schema": schema, "example": {"url": "https://example.com"} | example}
    return {"requestBody": {"required": True, "content": {"application/json": content}}}


def json_object(body: bytes) -> dict[str, Any]:
    """Whatever the Content-Type, since `curl -d` labels JSON as a form."""
    example = 'Send a JSON object in UTF-8, such as {"url": "https://example.com"}.'
    try:
        value = from_json(body.removeprefix(BOM_UTF8), allow_inf_nan=False)
    except ValueError as error:
        raise InvalidOption(f"The body is not JSON ({error}). {example}") from None
    if not isinstance(value, dict):
        raise InvalidOption(example)
    return value


def json_reply(
    body: Mapping[str, object], status: int = 200, headers: Mapping[str, str] | None = None
) -> Response:
    """In ASCII, so that half of a surrogate pair from a page or a caller cannot fail it."""
    return Response(json.dumps(body), status, headers, "application/json")


def own_origin(request: Request) -> str:
    """The service's origin, by the name and scheme that the client used. `admit` has checked it."""
    is_tls = request.headers.get("x-forwarded-proto", "").lower().startswith("https")
    return f"{'https' if is_tls else 'http'}://{request.headers['host']}"


def warnings_of(result: Page | Screenshot, spellings: Mapping[str, str]) -> list[str]:
    return [f"{it.code}: {for_route(one_line(it.message), spellings)}" for it in result.warnings]


def fitted(code: str, message: str, spellings: Mapping[str, str]) -> str:
    """An error's message. One about the request is in the words of its API already."""
    return message if code == InvalidOption.code else for_route(message, spellings)


def status_line(result: Page | Screenshot) -> str:
    """The standard words for its status, since a site's own could say anything."""
    return responses.get(result.status, "Error")


def warned(warnings: list[str]) -> Data:
    return {"warning": "\n".join(dict.fromkeys(warnings))} if warnings else {}
