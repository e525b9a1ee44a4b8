"""Writes client/arguments.py from the option models. Run it when an option changes."""

import inspect
import re
from pathlib import Path
from types import UnionType
from typing import Annotated, Literal, Union, get_args, get_origin

from browserfetch.crawling.options import CrawlOptions
from browserfetch.options import (
    Action,
    Extract,
    FetchOptions,
    ImageLimits,
    ScreenshotOptions,
    Viewport,
)
from browserfetch.searching.options import IndexOptions, MapOptions, SearchOptions

TARGET = Path(__file__).parents[1] / "src/browserfetch/client/arguments.py"
HEAD = '''"""The keywords of each call, for editors and type checkers.

Written by scripts/arguments.py from the option models. Change those, and run it again.
"""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, TypedDict

from pydantic import BaseModel

from browserfetch.options import Action, Extract, ImageLimits, Viewport
'''
CALLS = {
    "FetchArguments": FetchOptions,
    "ScreenshotArguments": ScreenshotOptions,
    "CrawlArguments": CrawlOptions,
    "SearchArguments": SearchOptions,
    "IndexArguments": IndexOptions,
    "MapArguments": MapOptions,
}
# Validation takes more than it gives: a mapping for a model, and these.
ALSO = {
    "selector": "Sequence[str]",
    "exclude": "Sequence[str] | None",
    "include": "None",
    "wait_for": "Sequence[str]",
    "actions": "None",
    "headers": "None",
    "cookies": "None",
    "limits": "None",
    "viewport": "str | tuple[int, int]",
    "output_schema": "type[BaseModel]",
}


def spelled(kind) -> str:
    origin, parts = get_origin(kind), get_args(kind)
    if origin is Annotated:
        return spelled(parts[0])
    if origin is Literal:
        return "Literal[" + ", ".join(f'"{each}"' for each in parts) + "]"
    if origin in (Union, UnionType):
        return " | ".join(map(spelled, parts))
    if origin in (list, tuple):
        return f"Sequence[{spelled(parts[0])}]"
    if origin is dict:
        return f"Mapping[{spelled(parts[0])}, {spelled(parts[1])}]"
    if kind in (Action, Extract, ImageLimits, Viewport):
        return f"{kind.__name__} | Mapping[str, Any]"
    return "None" if kind is type(None) else kind.__name__


def typed_dict(name: str, model) -> str:
    lines = [f"class {name}(TypedDict, total=False):"]
    for option, field in model.model_fields.items():
        both = f"{spelled(field.annotation)} | {ALSO.get(option, '')}"
        kinds = dict.fromkeys(each.strip() for each in re.split(r"\|(?![^[]*\])", both))
        ordered = sorted(filter(None, kinds), key="None".__eq__)
        lines += [f"    {option}: {' | '.join(ordered)}", f'    """{field.description}"""']
    return "\n".join(lines) + "\n"


def text() -> str:
    batch = inspect.cleandoc('''
        class BatchArguments(FetchArguments, ScreenshotArguments, total=False):
            screenshot: bool
            """Take screenshots instead of text."""
    ''')
    classes = [typed_dict(name, model) for name, model in CALLS.items()]
    return "\n\n".join([HEAD, *classes, batch + "\n"])


if __name__ == "__main__":
    TARGET.write_text(text())
