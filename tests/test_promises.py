"""What programs may rely on. A line of promises.txt is never removed; a new public thing adds one."""

import inspect
from pathlib import Path
from typing import get_args

import click
from pydantic import BaseModel
from starlette.testclient import TestClient

import browserfetch
from browserfetch import results
from browserfetch.cli import main
from browserfetch.service.app import build_app
from browserfetch.service.config import Config

PROMISED = set(Path(__file__).with_name("promises.txt").read_text().splitlines())


def call(name, function):
    return f"python {name}({', '.join(each for each in inspect.signature(function).parameters if each != 'self')})"


def own_methods(kind):
    for name, function in inspect.getmembers(kind, inspect.isfunction):
        if function.__module__.startswith("browserfetch.") and not name.startswith(("_", "model_")):
            yield name, function


def python_names():
    yield from (f"export {name}" for name in browserfetch.__all__)
    for thing in [*(getattr(browserfetch, name) for name in browserfetch.__all__), Config]:
        if inspect.isfunction(thing):
            yield call(thing.__name__, thing)
        if not inspect.isclass(thing) or thing is browserfetch.Crawl:
            continue
        name = thing.__name__
        if issubclass(thing, BaseModel):
            yield from (f"field {name}.{field}" for field in thing.model_fields)
        elif "__init__" in vars(thing) or name == "PolicyDenied":
            yield from [] if name.endswith("Session") else [call(name, thing.__init__)]
        for method, function in [] if name.endswith("Options") else own_methods(thing):
            if not issubclass(thing, Exception) or (method == "to_dict" and method in vars(thing)):
                yield call(f"{name}.{method}", function)
    yield from (f"warning {code}" for code in get_args(results.WarningCode))
    for error in browserfetch.FetchError.__subclasses__():
        if error.__module__ == browserfetch.FetchError.__module__:
            yield f"error {error.code}, exit {error.exit_status}, HTTP {error.http_status}"


def flags():
    context = click.Context(main)
    for name in main.list_commands(context):
        for parameter in main.get_command(context, name).params:
            yield from (f"cli {name} {flag}" for flag in parameter.opts + parameter.secondary_opts)


def tool_arguments():
    for tool in browserfetch.Toolset().definitions("anthropic"):
        schema = tool["input_schema"]
        for name, argument in schema["properties"].items():
            needed = " required" * (name in schema["required"])
            yield f"tool {tool['name']} {name}: {argument.get('enum', argument['type'])}{needed}"


def routes():
    with TestClient(build_app(browserfetch.Fetcher(), Config()), "http://localhost") as client:
        for path, methods in client.get("/openapi.json").json()["paths"].items():
            yield from (f"route {method.upper()} {path}" for method in methods)
        for path in ("/", "/metrics", "/openapi.json", "/http://10.0.0.1/"):
            yield f"route GET {path} answers {client.get(path).status_code}"
        listing = {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}
        listed = client.post(
            "/mcp", json=listing, headers={"Accept": "application/json, text/event-stream"}
        )
        for tool in listed.json()["result"]["tools"]:
            yield from (f"mcp {tool['name']} {name}" for name in tool["inputSchema"]["properties"])


def offered():
    return {*python_names(), *flags(), *tool_arguments(), *routes()}


def test_the_public_surface_is_what_was_promised():
    found = offered()
    # A call may gain arguments at its end.
    longer = {line.removesuffix(")") + "," for line in PROMISED if line.startswith("python ")}
    kept = found | {f"{start[:-1]})" for start in longer for it in found if it.startswith(start)}
    assert sorted(PROMISED - kept) == [], "A promise is broken."
    assert sorted(found - PROMISED) == [], "Add these to promises.txt, if they are meant for good."


def test_the_blocking_twins_have_every_call():
    for kind, twin in ("Fetcher", "BlockingFetcher"), ("Session", "BlockingSession"):
        ours, theirs = (
            {call(name.replace("aclose", "close"), function) for name, function in own_methods(it)}
            for it in (getattr(browserfetch, kind), getattr(browserfetch, twin))
        )
        assert ours == theirs


def test_documented_import_paths_still_work():
    from browserfetch.batching.many import Outcome

    assert Outcome is browserfetch.Outcome
