"""JSON or YAML text to plain data, within limits.

In a stranger's data any value may stand anywhere, so it is read through `mapping` and its kin.
"""

import json
import re
from dataclasses import dataclass
from typing import Any

from browserfetch.document.characters import one_line
from browserfetch.errors import TooLarge

Node = dict[str, Any]

METHODS = ("get", "put", "post", "delete", "patch", "head", "options", "trace", "query")
MAX_NESTING = 200
MAX_ALIASED_VALUES = 1_000_000
ALIASED_VALUES_PER_CHARACTER = 10

_VERSION = r"""\\?["']?\s{0,20}:\s{0,20}\\?["']?[23](?:\.\d|[\s"'\\,}])"""
_KEYS = [re.compile(key + _VERSION) for key in ("openapi", "swagger")]
_CONSTANTS = {"": None, "~": None, "null": None, "true": True, "false": False}
_NUMBER = re.compile(r"-?(?:0|[1-9]\d{0,30})(?:\.\d+)?(?:[eE][-+]?\d{1,2})?", re.ASCII)


def mapping(value: object) -> Node:
    return value if isinstance(value, dict) else {}


def sequence(value: object) -> list[Any]:
    return value if isinstance(value, list) else []


def mappings(value: object) -> list[Node]:
    return [each for each in sequence(value) if isinstance(each, dict)]


def line(value: object) -> str:
    """A name or a title, on one line."""
    if isinstance(value, str):
        return value if value.isalnum() else one_line(value)
    return str(value) if isinstance(value, (int, float)) else ""


def might_be_description(text: str) -> bool:
    """Whether a key such as `openapi: 3` stands anywhere in the text."""
    return any(key.search(text) for key in _KEYS)


def is_description(value: object) -> bool:
    if not isinstance(value, dict):
        return False
    version = value.get("openapi", value.get("swagger"))
    return (
        isinstance(version, str | int | float)
        and str(version).partition(".")[0] in ("2", "3")
        and any(isinstance(value.get(key), dict) for key in ("paths", "webhooks", "components"))
    )


def load_description(text: str) -> Node | None:
    """An OpenAPI or Swagger description, or None if the text is something else."""
    value = load_part(text) if might_be_description(text) else None
    return value if isinstance(value, dict) and is_description(value) else None


def load_part(text: str) -> object:
    """A referenced file: its mapping or list, or else its text, as for a Markdown file."""
    text = text.removeprefix("\ufeff")
    try:
        value = json.loads(text, strict=False)
    except RecursionError:
        raise _too_deep() from None
    except ValueError:
        value = _load_yaml(text)
    else:
        _check_nesting(value)
    return value if isinstance(value, dict | list) else text


def _too_deep() -> TooLarge:
    return TooLarge(
        f"The API description is nested more than {MAX_NESTING} levels deep. "
        "Use main_content=False to read the page as it is drawn."
    )


def _check_nesting(value: object) -> None:
    level = [value] if isinstance(value, dict | list) else []
    for _ in range(MAX_NESTING):
        level = [
            child
            for node in level
            for child in (node.values() if isinstance(node, dict) else node)
            if isinstance(child, dict | list)
        ]
        if not level:
            return
    raise _too_deep()


@dataclass
class _Open:
    """A mapping or sequence whose end has not been reached."""

    is_mapping: bool
    anchor: str | None
    items: list[Any]
    values_before: int

    def close(self) -> Any:
        if not self.is_mapping:
            return self.items
        pairs = zip(self.items[::2], self.items[1::2], strict=True)
        own = {key: value for key, value in pairs if isinstance(key, str)}
        merged = own.pop("<<", [])
        for other in merged if isinstance(merged, list) else [merged]:
            if isinstance(other, dict):
                own |= {key: value for key, value in other.items() if key not in own}
        return own

    def wants_text(self) -> bool:
        """Keys are text, as status codes must be, and so is a version such as 1.10."""
        return self.is_mapping and (len(self.items) % 2 == 0 or self.items[-1] == "version")


def _load_yaml(text: str) -> object:
    import yaml

    limit = min(MAX_ALIASED_VALUES, ALIASED_VALUES_PER_CHARACTER * len(text))
    try:
        return _build(yaml.parse(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader)), limit)
    except (yaml.YAMLError, UnicodeError) as error:
        if "nesting depth" in str(error):  # libyaml looks ahead, and may meet its own limit first.
            raise _too_deep() from None
        return None


def _build(events: Any, limit: int) -> object:
    """PyYAML's own builder recurses in C, and follows YAML 1.1, where the country NO is false."""
    stack = [_Open(False, None, [], 0)]
    anchored: dict[str | None, tuple[Any, int]] = {}
    values = aliased = 0
    for event in events:
        match type(event).__name__:
            case "ScalarEvent":
                plain = event.implicit[0] and not stack[-1].wants_text()
                value = _typed(event.value) if plain else event.value
                size = 1 + len(event.value) // 100
                anchored[event.anchor] = value, size
                values += size
            case "AliasEvent":
                value, size = anchored.get(event.anchor, (None, 1))
                values, aliased = values + size, aliased + size
                if aliased > limit:
                    raise TooLarge(
                        f"The aliases of this YAML file expand to over {limit:,} "
                        "values. Use main_content=False to read the page as it is drawn."
                    )
            case "MappingStartEvent" | "SequenceStartEvent" as kind:
                stack.append(_Open(kind == "MappingStartEvent", event.anchor, [], values))
                values += 1
                if len(stack) > MAX_NESTING:
                    raise _too_deep()
                continue
            case "MappingEndEvent" | "SequenceEndEvent":
                done = stack.pop()
                value = done.close()
                anchored[done.anchor] = value, values - done.values_before
            case _:
                continue
        stack[-1].items.append(value)
    return next(iter(stack[0].items), None)


def _typed(text: str) -> object:
    if len(text) <= 5 and text.lower() in _CONSTANTS:
        return _CONSTANTS[text.lower()]
    return json.loads(text) if _NUMBER.fullmatch(text) else text
