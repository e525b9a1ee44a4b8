"""Turns the operator's settings or client into a pydantic-ai model, and its errors into advice."""

import re
import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from browserfetch.errors import InvalidOption, ModelFailed
from browserfetch.settings import Settings
from browserfetch.support.extras import require

if TYPE_CHECKING:
    from pydantic_ai.models import Model

RETRIES = 2

_BASE_URLS = {"anthropic": "https://api.anthropic.com", "openai": "https://api.openai.com/v1"}
_CLIENTS = {"anthropic": "AsyncAnthropic", "openai": "AsyncOpenAI"}

_NO_CREDIT = "The account has no credit or quota left: check its billing."
_TOO_LONG = "The request is too long for the model: lower model_window."
_BAD_KEY = "Check model_api_key."
_NO_MODEL = "Check the model's name and model_base_url."

# Providers disagree on statuses. An empty account is 400 at Anthropic and 429 at OpenAI, where
# waiting would not help, and a wrong key is 400 at Gemini.
_BY_WORDS = {
    r"insufficient[_ ](quota|credit|balance|funds)|credit balance|usage limits": _NO_CREDIT,
    r"context[_ ](length|size|window)|prompt is too long|request too large": _TOO_LONG,
    r"(invalid|incorrect|valid)[_ ]api[_ ]key|api[_ ]key[_ ](not valid|invalid)": _BAD_KEY,
    r"model_not_found|(invalid|unknown) model": _NO_MODEL,
}
_BY_STATUS = {
    401: _BAD_KEY,
    402: _NO_CREDIT,
    403: "Check that model_api_key may use this model.",
    404: _NO_MODEL,
    405: "Check model_base_url: nothing there takes a model's requests.",
    407: "A proxy on the way wants a login.",
    408: "Try again later.",
    413: _TOO_LONG,
    429: "Its rate limit is reached: try again later.",
}
# By the names of an error's classes and causes, since any client may have been passed in.
_BY_CLASS = {
    r"SSLCertVerification": "The certificate of the model's server is not trusted here.",
    r"SSLError": "TLS to the model's server failed. Check the scheme of model_base_url.",
    r"gaierror": "The name of the model's server was not found. Check model_base_url.",
    r"ConnectError|ConnectTimeout|ConnectionRefused": (
        "The model's server cannot be reached. Check model_base_url, and that it is running."
    ),
    r"Timeout": "The model's server did not answer in time. Try again, or lower model_window.",
    r"Connection|ProtocolError|ReadError": "The model's server dropped the connection. Try again.",
    r"ContentFilter": "The model refused to read this page. Try another model.",
}


def _is_a(client: object, module: str, name: str) -> bool:
    """Without importing: whoever made such a client has imported its module already."""
    return module in sys.modules and isinstance(client, getattr(sys.modules[module], name))


def _is_web_address(url: str) -> bool:
    try:
        parts = urlsplit(url)
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False


class Provider:
    """Checked when made; `connect` does the slow imports."""

    def __init__(self, settings: Settings, client: object | None) -> None:
        require("llm", "A language model", "pydantic_ai", "jsonschema", "regex")
        self._client: Any = None if isinstance(client, str) else client
        self._own_client: Any = None
        self._is_model = _is_a(client, "pydantic_ai.models", "Model")
        if self._is_model:
            return
        given = (client if isinstance(client, str) else settings.model or "").strip()
        kind, _, name = given.partition(":")
        self._kind, self._name = kind.strip().lower(), name.strip()
        if self._client is None:
            self._check_settings(settings)
        else:
            self._check_client(given)

    def _check_client(self, given: str) -> None:
        kind = next((k for k, name in _CLIENTS.items() if _is_a(self._client, k, name)), None)
        if kind is None:
            raise InvalidOption(
                "model must be an 'anthropic:NAME' or 'openai:NAME' string, an AsyncAnthropic or "
                f"AsyncOpenAI client, or a pydantic-ai Model, not {type(self._client).__name__}."
            )
        if self._kind not in _CLIENTS:
            self._kind, self._name = kind, given
        if self._kind != kind or not self._name:
            raise InvalidOption(f"An {_CLIENTS[kind]} client needs Settings(model='{kind}:NAME').")

    def _check_settings(self, settings: Settings) -> None:
        if self._kind not in _CLIENTS or not self._name:
            raise InvalidOption(
                "model must be anthropic:NAME or openai:NAME. For any OpenAI-compatible server "
                "use openai:NAME with model_base_url."
            )
        require("llm", "A language model", self._kind)
        key = settings.model_api_key.get_secret_value().strip() if settings.model_api_key else ""
        base_url = (settings.model_base_url or "").strip()
        if not key and not base_url:
            raise InvalidOption(
                "The model needs model_api_key (BROWSERFETCH_MODEL_API_KEY), or model_base_url "
                f"for a server without keys. {self._kind.upper()}_API_KEY is never read."
            )
        if not (key.isascii() and key.isprintable()):
            raise InvalidOption("model_api_key holds a character that HTTP does not allow.")
        self._key, self._base_url = key or "none", base_url or _BASE_URLS[self._kind]
        if not _is_web_address(self._base_url):
            raise InvalidOption("model_base_url must be a URL, such as http://localhost:8080/v1.")

    def _make_client(self) -> Any:
        make = getattr(__import__(self._kind), _CLIENTS[self._kind])
        client = make(api_key=self._key, base_url=self._base_url, max_retries=RETRIES)
        # The SDKs fill these from the environment, and no argument stops them. No connection is
        # kept, since it would belong to one event loop and a Fetcher can outlive that.
        client._custom_headers = {"Connection": "close"}
        if self._kind == "openai":
            client.organization = client.project = client.admin_api_key = None
        return client

    def connect(self) -> "Model":
        if self._is_model:
            model: Model = self._client
            return model
        if self._client is None:
            self._own_client = self._own_client or self._make_client()
        client = self._client or self._own_client
        if self._kind == "anthropic":
            from pydantic_ai.models.anthropic import AnthropicModel
            from pydantic_ai.providers.anthropic import AnthropicProvider

            return AnthropicModel(self._name, provider=AnthropicProvider(anthropic_client=client))
        from pydantic_ai.models.openai import OpenAIChatModel
        from pydantic_ai.providers.openai import OpenAIProvider

        return OpenAIChatModel(self._name, provider=OpenAIProvider(openai_client=client))

    async def aclose(self) -> None:
        """A client that the user passed in stays open."""
        client, self._own_client = self._own_client, None
        if client is not None:
            await client.close()


def failure(error: Exception) -> ModelFailed:
    """A provider's words choose the advice. They can echo the key, so none is repeated."""
    if isinstance(status := getattr(error, "status_code", None), int) and status >= 300:
        advice = _advice(status, str(getattr(error, "body", ""))[:10_000])
        return ModelFailed(f"The model's server answered HTTP {status}. {advice}")
    return ModelFailed(
        _first_match(_BY_CLASS, " ".join(_class_names(error)))
        or f"The model gave no usable reply ({type(error).__name__}). Check that model_base_url "
        "is the address of the provider's API, and that model names that provider."
    )


def _advice(status: int, words: str) -> str:
    if advice := _first_match(_BY_WORDS, words.lower()) or _BY_STATUS.get(status):
        return advice
    if status >= 500:
        return "It is overloaded or out of order: try again later."
    return "It refuses the request. Check the model's name, and that it is a chat model."


def _first_match(table: dict[str, str], text: str) -> str | None:
    return next((advice for sign, advice in table.items() if re.search(sign, text)), None)


def _class_names(error: BaseException | None) -> Iterator[str]:
    for _ in range(10):
        if error:
            yield from (each.__name__ for each in type(error).__mro__)
            error = error.__cause__ or error.__context__
