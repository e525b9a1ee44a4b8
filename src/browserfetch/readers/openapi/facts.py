"""The keywords of a schema that fit in a few words each."""

from browserfetch.readers.openapi.examples import brief
from browserfetch.readers.openapi.values import Node, code, codes, line, mapping, sequence, words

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


def type_of(schema: Node) -> str:
    given = schema.get("type")
    if not isinstance(given, list):
        return words(given)
    names = ("null" if each is None else words(each) for each in given)
    return " or ".join(filter(None, names))


def facts_of(node: Node) -> list[str]:
    """For a schema, or for a parameter or header, which share these keywords."""
    if _KEYWORDS.isdisjoint(node):
        return []
    facts = [name for key, name in _FLAGS.items() if node.get(key) is True]
    if choices := sequence(node.get("enum")):
        facts.append(f"one of {codes(choices)}" if choices[1:] else f"always {codes(choices)}")
    facts += [f"{name} {code(node[key])}" for key, name in _VALUES.items() if key in node]
    for key, exclusive_key, inclusive, exclusive in _BOUNDS:
        strict = node.get(exclusive_key)  # A flag up to OpenAPI 3.0, and a number since.
        if bound := words(node.get(key)):
            facts.append(f"{exclusive if strict is True else inclusive} {bound}")
        if not isinstance(strict, bool) and line(strict):
            facts.append(f"{exclusive} {words(strict)}")
    facts += [f"{name} {words(node[key])}" for key, name in _MEASURES.items() if key in node]
    if isinstance(explode := node.get("explode"), bool):
        facts.append("exploded" if explode else "not exploded")
    if False in (node.get("additionalProperties", 1), node.get("unevaluatedProperties", 1)):
        facts.append("no other fields")
    for name, others in mapping(node.get("dependentRequired")).items():
        facts.append(f"{code(name)} requires {codes(others)}")
    return facts + _xml_facts(mapping(node.get("xml")))


def _xml_facts(xml: Node) -> list[str]:
    kind = words(xml.get("nodeType")) or "attribute" * (xml.get("attribute") is True)
    name = f" {code(xml['name'])}" if "name" in xml else ""
    return ["no XML node of its own" if kind == "none" else f"XML {kind}{name}"] if kind else []


def example_fact(values: list[object]) -> str:
    return f"e.g. {code(brief(values[0], 120))}" if values else ""
