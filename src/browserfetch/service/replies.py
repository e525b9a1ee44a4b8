"""The one shape of every error that the service sends."""

import json
from collections.abc import Mapping

from pydantic import BaseModel, Field
from starlette.responses import Response

from browserfetch.errors import Busy, FetchError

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


def refusal(error: FetchError) -> Response:
    headers = {}
    if isinstance(error, Busy):
        headers["Retry-After"] = str(RETRY_AFTER_SECONDS)
    elif isinstance(error, Unauthorized):
        headers["WWW-Authenticate"] = "Bearer"
    return failure(error.http_status, error.to_dict(), headers)


def failure(
    status: int, problem: Mapping[str, object], headers: Mapping[str, str] | None = None
) -> Response:
    return Response(json.dumps({"error": problem}), status, headers, "application/json")
