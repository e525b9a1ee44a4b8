"""Every way a fetch can fail. Each class knows its code, exit status and HTTP status."""

import logging
from typing import Any, ClassVar, Literal, Self

# Here, since all that logs has imported this module, and a session's command starts sooner without.
logging.getLogger("browserfetch").addHandler(logging.NullHandler())

ErrorCode = Literal[
    "INVALID_URL",
    "INVALID_OPTION",
    "POLICY_DENIED",
    "DNS_FAILED",
    "CONNECTION_FAILED",
    "TLS_FAILED",
    "TOO_MANY_REDIRECTS",
    "HTTP_STATUS",
    "BOT_CHECK",
    "TOO_LARGE",
    "UNSUPPORTED_CONTENT",
    "NO_MATCH",
    "TIMEOUT",
    "BROWSER_UNAVAILABLE",
    "PAGE_CRASHED",
    "BUSY",
    "INJECTION_SUSPECTED",
    "MODEL_FAILED",
    "INTERNAL",
    # The service alone answers with these.
    "UNAUTHORIZED",
    "FORBIDDEN",
    "WRONG_HOST",
    "SLOW_REQUEST",
    "NOT_FOUND",
    "METHOD_NOT_ALLOWED",
]


class FetchError(Exception):
    """A failure with a stable `code` and a `message` that says what to do next."""

    code: ClassVar[ErrorCode]
    exit_status: ClassVar[int] = 1
    http_status: ClassVar[int] = 502

    def __init__(self, message: str) -> None:
        super().__init__(message)
        self.message = message

    def to_dict(self) -> dict[str, Any]:
        return {"code": self.code, "message": self.message}


class InvalidUrl(FetchError):
    code = "INVALID_URL"
    exit_status = 2
    http_status = 400


class InvalidOption(FetchError):
    code = "INVALID_OPTION"
    exit_status = 2
    http_status = 400


class PolicyDenied(FetchError):
    code = "POLICY_DENIED"
    exit_status = 3
    http_status = 403


class DnsFailed(FetchError):
    code = "DNS_FAILED"


class ConnectionFailed(FetchError):
    code = "CONNECTION_FAILED"


class TlsFailed(FetchError):
    code = "TLS_FAILED"


class TooManyRedirects(FetchError):
    code = "TOO_MANY_REDIRECTS"


class HttpStatus(FetchError):
    """The site answered with a status outside 2xx. `body` is the start of what it said.

    For a server on loopback it is all of it, and a failed screenshot has its `screenshot` too.
    """

    code: ClassVar[ErrorCode] = "HTTP_STATUS"

    def __init__(
        self, message: str, status: int = 0, body: str = "", retry_after: float | None = None
    ) -> None:
        super().__init__(message)
        self.status = status
        self.body = body
        self.retry_after = retry_after
        self.screenshot: Any = None

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {"status": self.status, "body": self.body}


class BotCheck(HttpStatus):
    """The site answered with a check that wants a person, or that did not let the browser in."""

    code = "BOT_CHECK"
    ADVICE = (
        "Look for another source, such as the site's API; ask its owner to allow this client; or "
        "pass the check in your own browser and give its cookies (cookies_file)."
    )


class TooLarge(FetchError):
    code = "TOO_LARGE"
    http_status = 413


class UnsupportedContent(FetchError):
    code = "UNSUPPORTED_CONTENT"
    http_status = 415


class NotADocument(UnsupportedContent):
    """The URL is a kind of file that is not read, as against a document that could not be."""


class NoMatch(FetchError):
    code = "NO_MATCH"
    http_status = 422


class Timeout(FetchError):
    code = "TIMEOUT"
    http_status = 504


class BrowserUnavailable(FetchError):
    code = "BROWSER_UNAVAILABLE"
    http_status = 503


class BrowserLost(BrowserUnavailable):
    """The browser died under a fetch, which another browser may well serve."""

    def __init__(self, message: str = "The browser stopped during the fetch. Try again.") -> None:
        super().__init__(message)


class PageCrashed(FetchError):
    code = "PAGE_CRASHED"


class Busy(FetchError):
    code = "BUSY"
    http_status = 503


class InjectionSuspected(FetchError):
    code = "INJECTION_SUSPECTED"
    http_status = 422


class ModelFailed(FetchError):
    code = "MODEL_FAILED"


class Internal(FetchError):
    """A fault of browserfetch's own, which says nothing about the page."""

    code = "INTERNAL"
    http_status = 500

    @classmethod
    def of(cls, fault: BaseException) -> Self:
        """The fault is the cause. Its message is not repeated, since it may hold a secret."""
        error = cls(
            f"The page met a fault in browserfetch ({type(fault).__name__}). Please report it; "
            "another render or format option may get round it."
        )
        error.__cause__ = fault
        return error
