"""Definitions, calls and results, against the types of each provider's SDK."""

import json
from collections.abc import Iterator
from pkgutil import resolve_name

import jsonschema
import pytest
from pydantic import TypeAdapter

from browserfetch import Toolset
from browserfetch.errors import InvalidOption

# By name, since the SDKs take seconds to import, and every worker collects this file.
CHAT = "openai.types.chat:ChatCompletion"
DEFINITIONS = {
    "anthropic": "anthropic.types:ToolParam",
    "openai": "openai.types.responses:FunctionToolParam",
    "openai-chat": f"{CHAT}FunctionToolParam",
    "gemini": "google.genai.types:Tool",
    "mcp": "mcp.types:Tool",
}
CALLS = {
    "anthropic": "anthropic.types:ToolUseBlock",
    "openai": "openai.types.responses:ResponseFunctionToolCall",
    "openai-chat": f"{CHAT}MessageFunctionToolCall",
    "gemini": "google.genai.types:FunctionCall",
    "mcp": "mcp.types:CallToolRequestParams",
}
RESULTS = {
    "anthropic": "anthropic.types:ToolResultBlockParam",
    "openai": "openai.types.responses.response_input_param:FunctionCallOutput",
    "openai-chat": f"{CHAT}ToolMessageParam",
    "gemini": "google.genai.types:Part",
    "mcp": "mcp.types:CallToolResult",
}


def result_type(provider):
    kind = resolve_name(RESULTS[provider])
    if provider == "openai-chat":
        return list[kind | resolve_name(f"{CHAT}UserMessageParam")]
    return kind


def sdk_call(provider, name, arguments, key="call_1"):
    as_text = {"name": name, "arguments": json.dumps(arguments)}
    fields = {
        "anthropic": {"type": "tool_use", "id": key, "name": name, "input": arguments},
        "openai": {"type": "function_call", "id": "item_9", "call_id": key, **as_text},
        "openai-chat": {"type": "function", "id": key, "function": as_text},
        "gemini": {"id": key, "name": name, "args": arguments},
        "mcp": {"name": name, "arguments": arguments},
    }
    return resolve_name(CALLS[provider])(**fields[provider])


def drained(value):
    """Pydantic checks an Iterable only as it is read."""
    if isinstance(value, dict):
        return {key: drained(each) for key, each in value.items()}
    return [drained(each) for each in value] if isinstance(value, list | Iterator) else value


def check(kind, value):
    adapter = TypeAdapter(kind)
    valid = drained(adapter.validate_python(value))
    if isinstance(valid, dict | list):
        assert valid == value, "the SDK's type does not know every key"


@pytest.mark.parametrize("provider", DEFINITIONS)
@pytest.mark.parametrize("allowed", [(), ("headers", "cookies", "actions")])
@pytest.mark.heavy
def test_definitions(provider, allowed):
    definitions = Toolset(allow_options=allowed).definitions(provider)
    for each in definitions:
        check(resolve_name(DEFINITIONS[provider]), each)
    text = json.dumps(definitions)
    assert '"web_fetch"' in text
    assert '"web_screenshot"' in text
    assert ('"cookies"' in text) == bool(allowed)
    assert not any(word in text for word in ("$ref", "anyOf", "exclusiveMinimum"))


def test_the_schemas_describe_real_calls():
    tools = Toolset(allow_options=["actions", "headers"])
    for each in tools.definitions("mcp"):
        call = {"url": "a", "headers": {"A": "b"}, "actions": [{"type": "press", "key": "Tab"}]}
        jsonschema.validate(call, each["inputSchema"])
        with pytest.raises(jsonschema.ValidationError):
            jsonschema.validate(call | {"actions": [{"type": "drag"}]}, each["inputSchema"])


@pytest.mark.parametrize("provider", RESULTS)
@pytest.mark.parametrize(
    ("name", "path", "expected"),
    [
        ("web_fetch", "/manual", ["Secret 11."]),
        ("web_fetch", "/missing", ["Error HTTP_STATUS"]),
        ("web_screenshot", "/manual", ["tile 1 of 1", "iVBORw0KGgo"]),
    ],
)
async def test_results(tools, site, manual, provider, name, path, expected):
    result = await tools.run(provider, sdk_call(provider, name, {"url": site.url + path}))
    check(result_type(provider), result)
    text = json.dumps(result)
    assert all(each in text for each in expected)
    assert "call_1" in text or provider == "mcp"
    if provider in ("anthropic", "gemini", "mcp"):
        assert ('rror": true' in text or '"error":' in text) == (path == "/missing")


@pytest.mark.parametrize("provider", RESULTS)
async def test_a_call_may_be_a_dict(tools, manual, provider):
    call = sdk_call(provider, "web_fetch", {"url": manual}).model_dump()
    assert "Secret 11." in json.dumps(await tools.run(provider, call))


async def test_a_gemini_call_may_be_a_part_and_have_no_id(tools, manual):
    part = result_type("gemini").from_function_call(name="web_fetch", args={"url": manual})
    for call in (part, part.model_dump(by_alias=True)):
        response = (await tools.run("gemini", call))["function_response"]
        assert response.keys() == {"name", "response"}
        assert "Secret 11." in response["response"]["output"]


async def test_gemini_images_follow_all_responses_as_ordinary_parts(tools, manual):
    calls = [sdk_call("gemini", name, {"url": manual}) for name in ("web_screenshot", "web_fetch")]
    parts = await tools.run_all("gemini", calls)
    for part in parts:
        check(result_type("gemini"), part)
    assert [next(iter(each)) for each in parts] == [
        *["function_response"] * 2,
        "text",
        "inline_data",
    ]
    assert "parts" not in parts[0]["function_response"]


async def test_chat_images_follow_all_tool_messages_without_the_pages_text(tools, manual):
    arguments = {"url": manual, "full_page": True, "max_tiles": 2}
    calls = [
        sdk_call("openai-chat", "web_screenshot", arguments, "a"),
        sdk_call("openai-chat", "web_fetch", {"url": manual}, "b"),
    ]
    first, second, user = await tools.run_all("openai-chat", calls)
    assert (first["tool_call_id"], second["tool_call_id"], user["role"]) == ("a", "b", "user")
    assert [each["type"] for each in user["content"]] == ["text", *["text", "image_url"] * 2]
    assert "Title: Manual" in first["content"]
    assert "Title: Manual" not in json.dumps(user)


async def test_the_programmers_mistakes_are_raised(tools):
    with pytest.raises(InvalidOption, match="Unknown provider"):
        tools.definitions("claude")
    with pytest.raises(InvalidOption, match="not a tool call"):
        await tools.run("anthropic", {"type": "text", "text": "Hello"})


async def test_a_toolset_closes_only_a_fetcher_that_it_made(fetcher, manual, monkeypatch):
    monkeypatch.setenv("BROWSERFETCH_ALLOW_PRIVATE", "127.0.0.1")
    for given in (None, fetcher):
        async with Toolset(given) as tools:
            await tools.run("mcp", sdk_call("mcp", "web_screenshot", {"url": manual}))
            assert tools.fetcher.stats().browser_running
        assert tools.fetcher.stats().browser_running == (given is fetcher)
