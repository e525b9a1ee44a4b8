"""Turns a failed request to a model into MODEL_FAILED, with advice that fits its cause.

A provider's own words choose the advice but are never repeated: they can echo the key or the page.
"""

import re
from collections.abc import Iterator

from browserfetch.errors import ModelFailed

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


def failure(error: Exception) -> ModelFailed:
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
