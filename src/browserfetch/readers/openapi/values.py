"""In a stranger's JSON any value may stand anywhere. These read it without failing."""

from typing import Any

from browserfetch.document.characters import one_line

Node = dict[str, Any]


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
