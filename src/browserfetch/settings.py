"""What the operator sets, in code or through BROWSERFETCH_* variables. Tool callers never do."""

import json
import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    FilePath,
    SecretStr,
    ValidationError,
    field_validator,
)

from browserfetch.errors import InvalidOption
from browserfetch.options import Headers, describe
from browserfetch.support.patterns import regex

USER_AGENT = (
    "Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 (KHTML, like Gecko) "
    "Chrome/156.0.0.0 Safari/537.36"
)
MIB = 1024 * 1024

_HOST = regex(r"(https?://)?([\w.-]+|\[[\da-f:.]+\])(:\d{1,5})?/?", re.IGNORECASE)


def variables_of(model: type[BaseModel], environment: Mapping[str, str]) -> dict[str, str]:
    given = {key.lower(): text for key, text in environment.items()}
    found = {name: given.get(f"browserfetch_{name}", "") for name in model.model_fields}
    return {name: text for name, text in found.items() if text}


class FromEnvironment(BaseModel):
    """A field that is not given comes from its BROWSERFETCH_* variable, unless that is empty."""

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        validate_default=True,
        hide_input_in_errors=True,
        defer_build=True,
    )

    def __init__(self, **values: Any) -> None:
        try:
            super().__init__(**variables_of(type(self), os.environ) | values)
        except ValidationError as error:
            where = f"{type(self).__name__} (or its BROWSERFETCH_* variable)"
            raise InvalidOption(f"{where}: {describe(error)}") from None


class Settings(FromEnvironment):
    chromium: str | None = Field(default=None, description="Path or command name of the browser.")
    sandbox: Literal["auto", "required", "off"] = Field(
        default="auto",
        description="Chromium's sandbox; auto turns it off only where it cannot start.",
    )
    concurrency: int = Field(default=4, ge=1, description="Pages rendered at once.")
    queue_size: int = Field(default=256, ge=0, description="Fetches in flight beyond concurrency.")
    idle_timeout: float = Field(
        default=120, gt=0, description="Seconds after which an idle browser stops."
    )
    page_memory: int = Field(
        default=1536 * MIB, ge=128 * MIB, description="Bytes that a page may use."
    )
    max_bytes: int = Field(default=32 * MIB, ge=1, description="Largest download, decoded.")
    cache_bytes: int = Field(default=64 * MIB, ge=0, description="Size of the cache of results.")
    cache_ttl: float = Field(default=300, ge=0, description="Seconds for which a result is reused.")
    cache_dir: Path | None = Field(
        default=None, description="Folder for search indexes; by default the user's cache folder."
    )

    user_agent: str = Field(
        default=USER_AGENT, pattern=r"^[ -~]+$", description="Sent on both routes."
    )
    locale: str = Field(
        default="en-US", pattern=r"^[\w-]+$", description="Language to ask sites for."
    )
    timezone: str | None = Field(
        default=None, description="Time zone of the browser, as Europe/Paris."
    )
    proxy: SecretStr | None = Field(
        default=None, description="Upstream http://, https:// or socks5:// proxy."
    )
    proxy_dns: bool = Field(default=False, description="Let the upstream proxy resolve names.")
    ca_bundle: FilePath | None = Field(
        default=None, description="PEM file of further CAs to trust."
    )
    trust_env: bool = Field(
        default=True, description="Read HTTPS_PROXY and its kin, NO_PROXY and SSL_CERT_FILE."
    )
    storage_state: FilePath | None = Field(
        default=None, description="File of a login, from `browserfetch login` or Playwright."
    )
    cookies_file: FilePath | None = Field(
        default=None, description="A cookies.txt, or cookies exported as JSON."
    )
    host_headers: dict[str, Headers] = Field(
        default={}, repr=False, description="Headers for each host, as JSON in the variable."
    )

    mcp_result_bytes: int | None = Field(
        default=None, ge=4_000, le=300_000,
        description="Most bytes of text in an MCP result; by default what the client takes.",
    )  # fmt: skip

    ranker: Literal["bm25", "semantic"] = Field(
        default="bm25", description="How prompt ranks passages."
    )
    embedding_model: str = Field(
        default="Xenova/all-MiniLM-L6-v2",
        description="Hugging Face name or folder of the ONNX model.",
    )

    model: str | None = Field(default=None, description="anthropic:NAME or openai:NAME.")
    model_api_key: SecretStr | None = Field(default=None, description="Key for the model.")
    model_base_url: str | None = Field(
        default=None, description="Address of a gateway or local server."
    )
    model_window: int = Field(
        default=60_000, ge=1_000, description="Characters of page in one request."
    )
    screening: Literal["redact", "reject", "off"] = Field(
        default="redact", description="What to do with suspected prompt injection, given a model."
    )

    @field_validator("host_headers", mode="before")
    @classmethod
    def _from_json(cls, value: Any) -> Any:
        try:
            return json.loads(value) if isinstance(value, str) else value
        except ValueError:
            raise ValueError('give JSON such as {"example.com": {"X-Key": "..."}}') from None

    @field_validator("host_headers")
    @classmethod
    def _named_by_host(cls, by_host: dict[str, Headers]) -> dict[str, Headers]:
        if not all(map(_HOST.fullmatch, by_host)):
            raise ValueError("each key is one host, such as example.com or localhost:8000")
        return by_host
