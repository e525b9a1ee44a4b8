"""In a stranger's JSON any value may stand anywhere. These read it without failing."""

import json
from typing import Any

from browserfetch.document import syntax
from browserfetch.document.characters import one_line

Node = dict[str, Any]


def mapping(value: object) -> Node:
    return value if isinstance(value, dict) else {}


def sequence(value: object) -> list[Any]:
    return value if isinstance(value, list) else []


def mappings(value: object) -> list[Node]:
    return [each for each in sequence(value) if isinstance(each, dict)]


def line(value: object) -> str:
    """A name or a title, on one line and not yet escaped."""
    if isinstance(value, str):
        return value if value.isalnum() else one_line(value)
    return str(value) if isinstance(value, (int, float)) else ""


def words(value: object) -> str:
    """A name or a title as Markdown text."""
    text = line(value)
    return text if not text or text.isalnum() else syntax.escape(text)


def code(value: object) -> str:
    """Any value as a code span."""
    text = line(value if isinstance(value, str) else json.dumps(value, ensure_ascii=False))
    return syntax.code(text or '""')


def codes(values: object) -> str:
    return ", ".join(map(code, sequence(values)))


def paragraphs(*blocks: str) -> str:
    return "\n\n".join(filter(None, blocks))


def lines(*items: str) -> str:
    return "\n".join(filter(None, items))


def labelled(label: str, *blocks: str) -> str:
    body = paragraphs(*blocks)
    return f"**{label}**\n\n{body}" if body else ""
