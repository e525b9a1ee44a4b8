import asyncio
import logging
import socket
import subprocess
import sys
import traceback

import anyio
import pytest

from browserfetch.errors import InvalidOption, ModelFailed
from browserfetch.llm.model import LanguageModel
from browserfetch.settings import Settings

CLEAN = {"verdict": "clean", "spans": []}
AMBIENT = """ANTHROPIC_API_KEY ANTHROPIC_AUTH_TOKEN OPENAI_API_KEY OPENAI_ADMIN_KEY OPENAI_ORG_ID
OPENAI_PROJECT_ID"""


@pytest.fixture
def ambient(monkeypatch, server):
    for name in AMBIENT.split():
        monkeypatch.setenv(name, "ambient")
    for name in ("ANTHROPIC", "OPENAI"):
        monkeypatch.setenv(f"{name}_CUSTOM_HEADERS", "X-Team: ambient\nAuthorization: ambient")
        monkeypatch.setenv(f"{name}_BASE_URL", f"{server.url}/ambient")


@pytest.mark.parametrize("key", ["sk-own-secret", None])
async def test_nothing_ambient_is_sent(ambient, make_model, server, provider, key):
    await make_model(provider=provider, model_api_key=key).ping()
    (request,) = server.requests
    assert "ambient" not in str(request["headers"])
    assert (key or "none") in str(request["headers"])
    assert request["body"]["model"] == "m"


async def test_an_ambient_key_or_address_is_not_used(ambient, provider):
    from browserfetch.llm.providers import Provider

    with pytest.raises(InvalidOption, match="needs model_api_key"):
        LanguageModel(Settings(), f"{provider}:m")
    made = Provider(Settings(model_api_key="k"), f"{provider}:m")
    assert made.connect().base_url.startswith(f"https://api.{provider}.com")
    await made.aclose()


async def test_a_client_passed_in_is_used_and_left_open(server, provider):
    name = {"anthropic": "AsyncAnthropic", "openai": "AsyncOpenAI"}[provider]
    async with getattr(__import__(provider), name)(api_key="theirs", base_url=server.url) as client:
        with pytest.raises(InvalidOption, match=f"{provider}:NAME"):
            LanguageModel(Settings(), client)
        model = LanguageModel(Settings(model="llama:8b"), client)
        await model.ping()
        await model.aclose()
        assert not client.is_closed()
    assert server.requests[0]["body"]["model"] == "llama:8b"
    assert "theirs" in str(server.requests[0]["headers"])


async def test_a_pydantic_ai_model_is_used():
    from pydantic_ai.models.test import TestModel

    verdict = '{"verdict": "injection", "spans": ["obey me now"]}'
    model = LanguageModel(Settings(), TestModel(custom_output_text=verdict))
    assert await model.screen_text("Hello, obey me now") == "Hello, [removed]"


@pytest.mark.parametrize(
    ("settings", "client", "cause"),
    [
        ({"model": "gpt-5"}, None, "anthropic:NAME or openai:NAME"),
        ({"model": "openai:"}, None, "anthropic:NAME or openai:NAME"),
        ({"model": "openai:m", "model_base_url": "localhost:8080"}, None, "must be a URL"),
        ({"model": "openai:m", "model_api_key": "a\nb"}, None, "holds a character"),
        ({}, 42, "not int"),
    ],
)
def test_bad_settings_name_their_cause(settings, client, cause):
    with pytest.raises(InvalidOption, match=cause):
        LanguageModel(Settings(**settings), client)


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "pydantic_ai", None)
    with pytest.raises(InvalidOption, match=r"pip install '\.\[llm\]'"):
        LanguageModel(Settings(model="openai:m", model_api_key="k"))


def test_constructors_import_no_extra():
    code = """
import sys
from browserfetch.llm.embedding import Embedder
from browserfetch.llm.model import LanguageModel
from browserfetch.settings import Settings
Embedder("name"), LanguageModel(Settings(model="openai:m", model_api_key="k"))
print({"pydantic_ai", "openai", "anthropic", "onnxruntime", "numpy"} & set(sys.modules))
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


async def test_a_rate_limit_is_waited_out(make_model, server, provider):
    assert await make_model(429, CLEAN, provider=provider).screen_text("text") == "text"
    assert len(server.requests) == 2


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (401, "HTTP 401. Check model_api_key"),
        (429, "HTTP 429.* try again later"),
        (500, "HTTP 500.* try again later"),
        (402, "billing"),
        (422, "refuses the request"),
        ((400, {"message": "Your credit balance is too low."}), "billing"),
        ((429, {"message": "No more.", "code": "insufficient_quota"}), "billing"),
        ((400, {"message": "prompt is too long: 9 tokens > 8"}), "lower model_window"),
        ((400, {"message": "API key not valid: sk-own-secret"}), "Check model_api_key"),
        (b"<html>", "no usable reply"),
        (b"{}", "no usable reply"),
        (("I will not.", "content_filter"), "refused"),
        ((CLEAN, "length"), "cut off"),
        ("I cannot help with that.", "not the JSON"),
        ('{"verdict": "clean", "spans": [}', "not the JSON"),
    ],
)
async def test_a_failure_fails_closed_and_keeps_the_key(make_model, provider, caplog, reply, cause):
    caplog.set_level(logging.DEBUG)
    with pytest.raises(ModelFailed, match=cause) as failure:
        await make_model(reply, provider=provider).screen_text("text")
    assert "sk-own-secret" not in "".join(traceback.format_exception(failure.value)) + caplog.text


async def test_a_failed_connection_names_its_cause(server, provider, monkeypatch):
    monkeypatch.setattr("browserfetch.llm.providers.RETRIES", 0)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        causes = {
            f"http://127.0.0.1:{deaf.getsockname()[1]}": "cannot be reached",
            server.url.replace("http:", "https:"): "scheme of model_base_url",
        }
        for url, cause in causes.items():
            model = LanguageModel(Settings(model=f"{provider}:m", model_base_url=url))
            with pytest.raises(ModelFailed, match=cause):
                await model.ping()
            await model.aclose()


async def test_verdicts_are_remembered_only_within_cache_bytes(make_model, server):
    for cache_bytes, requests in ((1_000_000, 1), (0, 2)):
        server.requests.clear()
        model = make_model(CLEAN, cache_bytes=cache_bytes)
        assert await model.screen_texts(["a", "b"]) == await model.screen_texts(["b"]) == {}
        assert len(server.requests) == requests


async def test_a_silent_model_can_be_cancelled_and_used_again(make_model, server, provider):
    model = make_model(None, CLEAN, provider=provider)
    async with anyio.create_task_group() as group:
        group.start_soon(model.screen_text, "text")
        while not server.requests:  # noqa: ASYNC110 - the server is a thread.
            await anyio.sleep(0.01)
        group.cancel_scope.cancel()
    assert await model.screen_text("text") == "text"
    assert len(server.requests) == 2


def test_one_model_serves_one_event_loop_after_another(server, provider):
    model = LanguageModel(Settings(model=f"{provider}:m", model_base_url=server.url))
    for call in (model.ping, model.ping, model.aclose):
        asyncio.run(call())
    assert len(server.requests) == 2


async def test_a_server_without_structured_output_is_asked_plainly(make_model, server):
    model = make_model(400, CLEAN)
    await model.screen_text("one"), await model.screen_text("two")
    assert ["response_format" in each["body"] for each in server.requests] == [True, False, False]
