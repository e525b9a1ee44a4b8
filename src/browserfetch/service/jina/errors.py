"""Our errors in Jina Reader's shape, which has room for our own beside it. No I/O."""

from typing import Any

from browserfetch import errors
from browserfetch.service.replies import Unauthorized, fitted

SPELLINGS = {
    "cookies": "X-Set-Cookie",
    'format="html"': "X-Respond-With: html",
    "fresh": "X-No-Cache",
    "main_content=False": "X-Respond-With: markdown",
    "render": "X-Engine: browser",
    "render=never": "X-Engine: curl",
    "selector": "X-Target-Selector",
    "timeout": "X-Timeout",
    "wait_for": "X-Wait-For-Selector",
}
"""The options that a message may advise, as this API takes them."""


class OverBudget(errors.TooLarge):
    """The page has more tokens than X-Token-Budget allows."""


class WrongStatus(errors.HttpStatus):
    """The site's status is not that of X-Assert-Status-Code."""

    http_status = 422


# Jina's own `status` is the HTTP status and two more digits. The first kind that fits counts.
_KINDS: list[tuple[Any, str, int]] = [
    (errors.InvalidUrl | errors.InvalidOption, "ParamValidationError", 40001),
    (Unauthorized, "AuthenticationRequiredError", 40103),
    (OverBudget, "BudgetExceededError", 40904),
    (errors.TooLarge, "TargetFileTooLargeError", 41302),
    (errors.PolicyDenied, "SecurityCompromiseError", 45102),
    (errors.Busy, "ServiceNodeResourceDrainError", 50303),
]
_OF_THE_PAGE = (415, 422, 502, 504)


def reply_for(error: errors.FetchError, *, exact: bool) -> tuple[int, dict[str, Any]]:
    """With `exact`, the HTTP status is Jina's too."""
    other = (type(error).__name__, error.http_status * 100)
    usual = ("AssertionFailureError", 42206) if error.http_status in _OF_THE_PAGE else other
    name, detail = next((row[1:] for row in _KINDS if isinstance(error, row[0])), usual)
    status = detail // 100 if exact else error.http_status
    message = fitted(error.code, error.message, SPELLINGS)
    return status, {
        "data": None,
        "code": status,
        "name": name,
        "status": detail if detail // 100 == status else status * 100,
        "message": message,
        "readableMessage": f"{name}: {message}",
        "error": error.to_dict() | {"message": message},
    }
