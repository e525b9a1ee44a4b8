"""A response that has been read, by either route."""

import time
from dataclasses import dataclass
from email.utils import parsedate_to_datetime

from browserfetch.errors import TooLarge
from browserfetch.policy.urls import Url


@dataclass(frozen=True)
class Download:
    url: Url
    status: int
    status_text: str
    headers: list[tuple[str, str]]
    """With names in lower case."""
    body: bytes
    truncated: bool = False

    @property
    def ok(self) -> bool:
        return self.status // 100 == 2

    @property
    def content_type(self) -> str:
        return self.header("content-type")

    @property
    def retry_after(self) -> float | None:
        """Seconds that the server asks us to stay away."""
        value = self.header("retry-after").strip()
        try:
            if value.isdecimal():
                return float(value)
            return max(0.0, parsedate_to_datetime(value).timestamp() - time.time())
        except (ValueError, OverflowError):
            return None

    def header(self, name: str) -> str:
        return ", ".join(value for key, value in self.headers if key == name)


def too_large(url: Url, limit: int) -> TooLarge:
    return TooLarge(
        f"The response from {url.host} is larger than {limit:,} bytes. Raise max_bytes "
        "(BROWSERFETCH_MAX_BYTES) or, for text, set truncate to get the start of it."
    )
