"""What is said of a schema in few words: its keywords, and short examples.

An example is the author's own where there is one, and else is made from the schema.
"""

import json
from itertools import chain, islice

from browserfetch.document import blocks as b
from browserfetch.document.characters import visible
from browserfetch.readers.openapi.load import Node, line, mapping, sequence
from browserfetch.readers.openapi.prose import Phrase, code, codes, spaced
from browserfetch.readers.openapi.references import References

MAX_EXAMPLE = 700
MAX_EXAMPLES = 3

_MADE_VALUES = 60
_MADE_DEPTH = 6
_STAND_INS: dict[str, object] = {
    "date": "2024-01-31",
    "date-time": "2024-01-31T12:00:00Z",
    "email": "user@example.com",
    "uuid": "00000000-0000-4000-8000-000000000000",
    "uri": "https://example.com",
    "string": "string",
    "integer": 0,
    "number": 0,
    "boolean": True,
}

_FLAGS = {
    "deprecated": "deprecated",
    "readOnly": "read-only",
    "writeOnly": "write-only",
    "nullable": "nullable",
    "x-nullable": "nullable",
    "uniqueItems": "unique items",
    "allowEmptyValue": "may be empty",
    "allowReserved": "reserved characters allowed",
}
_MEASURES = {
    "multipleOf": "multiple of",
    "minLength": "min length",
    "maxLength": "max length",
    "minItems": "min items",
    "maxItems": "max items",
    "minContains": "min matches",
    "maxContains": "max matches",
    "minProperties": "min fields",
    "maxProperties": "max fields",
    "contentMediaType": "holds",
    "contentEncoding": "encoded as",
    "style": "style",
    "collectionFormat": "style",
}
_VALUES = {"const": "always", "default": "default", "pattern": "pattern"}
_BOUNDS = (
    ("minimum", "exclusiveMinimum", "min", "above"),
    ("maximum", "exclusiveMaximum", "max", "below"),
)
_KEYWORDS = {
    *_FLAGS,
    *_MEASURES,
    *_VALUES,
    *(key for bound in _BOUNDS for key in bound[:2]),
    *("enum", "explode", "additionalProperties", "unevaluatedProperties", "dependentRequired"),
    "xml",
}


def given(node: Node) -> list[object]:
    """The examples of a schema or parameter that are plain values."""
    single = [node[key] for key in ("example", "x-example") if node.get(key) is not None]
    return single + sequence(node.get("examples"))


def values_of(example: Node) -> list[object]:
    """What an Example Object shows: the data, and then the form in which it is sent."""
    return [example[key] for key in ("value", "dataValue", "serializedValue") if key in example]


def brief(value: object, limit: int = MAX_EXAMPLE) -> str:
    """A value as text. In a long one, an ellipsis replaces later items and deeper levels."""
    if isinstance(value, str):
        text = value.strip()
    else:
        for width, depth in ((100, 12), (1, 8), (1, 3), (1, 2), (1, 1)):
            if depth > 1 and _has_more_values(value, width, depth, limit // 3):
                continue
            text = json.dumps(_pruned(value, width, depth), ensure_ascii=False)
            if len(text) <= limit:
                break
    return visible(text if len(text) <= limit else text[:limit] + "…")


def fenced(value: object, media_type: str) -> b.Block:
    text = brief(value)
    if not isinstance(value, str) or ("json" in media_type and text.startswith(("{", "["))):
        return b.Code(text, "json")
    return b.Code(text or '""', "xml" if text.startswith("<") else "")


def _has_more_values(value: object, width: int, depth: int, most: int) -> bool:
    """Rules out a size without writing it, since one huge example may be named many times."""
    level = [value]
    for _ in range(depth):
        groups = (v.values() if isinstance(v, dict) else sequence(v)[:width] for v in level)
        level = list(islice(chain.from_iterable(groups), most + 1))
        most -= len(level)
        if most < 0 or not level:
            break
    return most < 0


def _pruned(value: object, width: int, depth: int) -> object:
    if isinstance(value, str):
        return value if width > 1 or len(value) <= 60 else value[:60] + "…"
    if not (value and isinstance(value, dict | list)):
        return value
    if not depth:
        return "…"
    if isinstance(value, dict):
        return {key: _pruned(each, width, depth - 1) for key, each in islice(value.items(), 100)}
    kept = [_pruned(each, width, depth - 1) for each in value[:width]]
    return kept + ["…"] * (len(value) > width)


class Sample:
    """A request body that fits a schema: its required fields, or else its first few."""

    def __init__(self, references: References) -> None:
        self._references = references
        self._left = _MADE_VALUES

    def of(self, value: object, depth: int = 0) -> object:
        schema = self._merged(value, depth)
        stated = [schema[key] for key in ("const", "default") if key in schema]
        if known := given(schema) + stated + sequence(schema.get("enum")):
            return known[0]
        if "items" in schema:
            inner = self.of(schema["items"], depth + 1) if depth < _MADE_DEPTH else None
            return [] if inner is None else [inner]
        kind = line(next(iter(sequence(schema.get("type"))), schema.get("type")))
        if kind in ("integer", "number") and isinstance(schema.get("minimum"), int | float):
            return schema["minimum"] + (schema.get("exclusiveMinimum") is True)
        if kind in _STAND_INS:
            return _STAND_INS.get(line(schema.get("format")), _STAND_INS[kind])
        return self._fields(schema, depth) if depth < _MADE_DEPTH else {}

    def _fields(self, schema: Node, depth: int) -> Node:
        fields = schema["properties"]
        required = [name for name in schema["required"] if isinstance(name, str) and name in fields]
        writable = (
            name
            for name in required or fields
            if mapping(self._references.end(fields[name])).get("readOnly") is not True
        )
        chosen = islice(writable, _MADE_VALUES if required else 1 if depth else 4)
        return {name: self.of(fields[name], depth + 1) for name in chosen if self._left > 0}

    def _merged(self, value: object, depth: int) -> Node:
        within = self._left > 0 and depth <= _MADE_DEPTH
        schema = self._references.follow(value) if within else {}
        merged: Node = {"properties": {}, "required": []}
        self._left -= 1 + len(mapping(schema.get("properties"))) // 50
        first = (sequence(schema.get("oneOf")) or sequence(schema.get("anyOf")))[:1]
        bases = sequence(schema.get("allOf"))[:_MADE_VALUES] + first
        for part in [*(self._merged(each, depth + 1) for each in bases if self._left > 0), schema]:
            merged |= part | {
                "properties": merged["properties"] | mapping(part.get("properties")),
                "required": merged["required"] + sequence(part.get("required")),
            }
        return merged


def type_of(schema: Node) -> str:
    given = schema.get("type")
    if not isinstance(given, list):
        return line(given)
    names = ("null" if each is None else line(each) for each in given)
    return " or ".join(filter(None, names))


def facts_of(node: Node) -> list[Phrase]:
    """For a schema, or for a parameter or header, which share these keywords."""
    if _KEYWORDS.isdisjoint(node):
        return []
    facts: list[Phrase] = [name for key, name in _FLAGS.items() if node.get(key) is True]
    if choices := sequence(node.get("enum")):
        facts.append(spaced("one of" if choices[1:] else "always", codes(choices)))
    facts += [spaced(name, code(node[key])) for key, name in _VALUES.items() if key in node]
    for key, exclusive_key, inclusive, exclusive in _BOUNDS:
        strict = node.get(exclusive_key)  # A flag up to OpenAPI 3.0, and a number since.
        if bound := line(node.get(key)):
            facts.append(f"{exclusive if strict is True else inclusive} {bound}")
        if not isinstance(strict, bool) and line(strict):
            facts.append(f"{exclusive} {line(strict)}")
    facts += [f"{name} {line(node[key])}" for key, name in _MEASURES.items() if key in node]
    if isinstance(explode := node.get("explode"), bool):
        facts.append("exploded" if explode else "not exploded")
    if False in (node.get("additionalProperties", 1), node.get("unevaluatedProperties", 1)):
        facts.append("no other fields")
    for name, others in mapping(node.get("dependentRequired")).items():
        facts.append(spaced(code(name), "requires", codes(others)))
    xml = mapping(node.get("xml"))
    if kind := line(xml.get("nodeType")) or "attribute" * (xml.get("attribute") is True):
        named = spaced("XML", kind, code(xml["name"]) if "name" in xml else "")
        facts.append("no XML node of its own" if kind == "none" else named)
    return facts


def example_fact(values: list[object]) -> Phrase:
    return ["e.g. ", code(brief(values[0], 120))] if values else ""
