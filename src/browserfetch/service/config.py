"""What the operator sets for the service, by flag or BROWSERFETCH_* variable."""

import re
from typing import Any

from pydantic import Field, SecretStr, field_validator

from browserfetch.agents.specs import OptIn
from browserfetch.errors import FetchError, InvalidOption
from browserfetch.options import VisitOptions
from browserfetch.policy.urls import parse_typed
from browserfetch.settings import FromEnvironment, Settings


class Config(FromEnvironment):
    host: str = Field(default="127.0.0.1", min_length=1, description="Address to listen on.")
    port: int = Field(default=8000, ge=0, le=65535, description="Port; 0 takes a free one.")
    token: SecretStr | None = Field(
        default=None,
        description="Bearer token, required beyond loopback. "
        "BROWSERFETCH_TOKEN keeps it out of the process list.",
    )
    server_names: tuple[str, ...] = ()
    allow_options: tuple[OptIn, ...] = ()
    max_timeout: float = Field(default=180, gt=0, le=3600, description="Most seconds for a call.")
    jina_exact: bool = Field(
        default=False,
        description="Answer as Jina Reader does: error pages as results, screenshots at a URL.",
    )

    @property
    def usual_timeout(self) -> float:
        return float(min(self.max_timeout, VisitOptions.model_fields["timeout"].default))

    @field_validator("token")
    @classmethod
    def _fits_a_header(cls, token: SecretStr | None) -> SecretStr | None:
        if token is None:
            return None
        text = token.get_secret_value().strip()
        if not re.fullmatch(r"[!-~]+", text):
            raise ValueError("give printable ASCII without spaces, as from `openssl rand -hex 24`")
        return SecretStr(text)

    @field_validator("server_names", "allow_options", mode="before")
    @classmethod
    def _words(cls, value: Any) -> list[str]:
        return re.findall(r"[^\s,]+", value if isinstance(value, str) else " ".join(value))

    @field_validator("server_names")
    @classmethod
    def _hosts(cls, names: tuple[str, ...]) -> tuple[str, ...]:
        if any("*" in name for name in names):
            raise ValueError("list each name; wildcards are not supported")
        try:
            return tuple(parse_typed(name).host.rstrip(".") for name in names)
        except FetchError as error:
            raise ValueError(error.message) from None


def check_actions(config: Config, settings: Settings) -> None:
    has_logins = settings.storage_state or settings.cookies_file or settings.host_headers
    if has_logins and "actions" not in config.allow_options:
        raise InvalidOption(
            "actions would click and type under the operator's stored logins. "
            "The operator can allow that with --allow-option actions."
        )
