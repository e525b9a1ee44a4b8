"""The service's own errors and their shape, and what the replies of all its APIs share."""

import json
from collections.abc import Mapping
from http.client import responses

from pydantic import BaseModel, Field
from starlette.requests import Request
from starlette.responses import Response

from browserfetch.agents.advice import for_route
from browserfetch.document.characters import one_line
from browserfetch.errors import Busy, FetchError, InvalidOption
from browserfetch.results import Page, Screenshot

RETRY_AFTER_SECONDS = 2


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


class SlowRequest(FetchError):
    code = "SLOW_REQUEST"
    http_status = 408


class Problem(BaseModel):
    code: str = Field(description="Stable, such as POLICY_DENIED.")
    message: str = Field(description="What happened, and what to do next.")
    status: int | None = Field(default=None, description="HTTP_STATUS: the site's own status.")
    body: str | None = Field(default=None, description="HTTP_STATUS: the start of its answer.")


class Failure(BaseModel):
    error: Problem


def headers_for(error: FetchError) -> dict[str, str]:
    if isinstance(error, Busy):
        return {"Retry-After": str(RETRY_AFTER_SECONDS)}
    return {"WWW-Authenticate": "Bearer"} if isinstance(error, Unauthorized) else {}


def failure(
    status: int, problem: Mapping[str, object], headers: Mapping[str, str] | None = None
) -> Response:
    return json_reply({"error": problem}, status, headers)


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
