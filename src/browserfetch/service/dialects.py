"""An error in the shape of the API that the request was for, wherever it was raised."""

from collections.abc import Mapping

from starlette.requests import Request
from starlette.responses import Response

from browserfetch.errors import FetchError
from browserfetch.service.config import Config
from browserfetch.service.firecrawl import errors as firecrawl
from browserfetch.service.jina import errors as jina
from browserfetch.service.jina.targets import is_for_reader
from browserfetch.service.replies import failure, headers_for, json_reply


def refusal(request: Request, config: Config, error: FetchError) -> Response:
    if is_for_reader(request):
        status, body = jina.reply_for(error, exact=config.jina_exact)
        return json_reply(body, status, headers_for(error))
    return problem_reply(request, error.http_status, error.to_dict(), headers_for(error))


def problem_reply(
    request: Request, status: int, problem: Mapping[str, object], headers: Mapping[str, str] | None
) -> Response:
    if firecrawl.PATHS.fullmatch(request.scope["path"]):
        status, body = firecrawl.reply_for(status, problem)
        return json_reply(body, status, headers)
    return failure(status, problem, headers)
