"""A schema as a nested list: one item for each field, with its type, rules and description.

Each named schema is written once, so the description is gone through twice. The survey only counts
who mentions what. Then a schema with one mention stands in its place, a shared one in the first
request body that is made of it, and any other under a heading of its own.
"""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from browserfetch.document import syntax
from browserfetch.document.outline import slug
from browserfetch.readers.openapi.examples import example_fact, facts_of, given, type_of
from browserfetch.readers.openapi.prose import Prose, item
from browserfetch.readers.openapi.references import References, is_reference, name_in
from browserfetch.readers.openapi.values import (
    Node,
    code,
    codes,
    line,
    lines,
    mapping,
    paragraphs,
    sequence,
    words,
)

MAX_INLINE_DEPTH = 5

_SMALL = 200

MAX_DEPTH = 30
MAX_STEPS = 500_000
MAX_CHARACTERS = 20_000_000

_CHOICES = {"oneOf": "Exactly one of", "anyOf": "One or more of"}
_SUBSCHEMAS = {
    "additionalProperties": "Any other field",
    "unevaluatedProperties": "Any other field",
    "propertyNames": "Each field's name",
    "additionalItems": "Any further item",
    "unevaluatedItems": "Any further item",
    "contains": "At least one item",
    "contentSchema": "Once decoded",
    "not": "Must not be",
    "if": "If",
    "then": "Then",
    "else": "Otherwise",
}
_KEYED = {"patternProperties": "Any field matching", "dependentSchemas": "When there is a field"}
_NESTING = {*_CHOICES, *_SUBSCHEMAS, *_KEYED, "discriminator", "prefixItems", "items", "$defs"}


@dataclass
class Entry:
    name: str
    schema: Node
    mentions: int = 0
    home: str = ""
    """The heading of the first operation whose request body this is."""
    placed: bool = False

    @property
    def anchor(self) -> str:
        return slug(f"Schema {self.name}")

    @property
    def pointer(self) -> str:
        if not self.home:
            return f"[{syntax.escape(self.name, in_link=True)}](#{self.anchor})"
        return f"{syntax.escape(self.name)} as sent to {code(self.home)}"


class Catalogue:
    def __init__(self) -> None:
        self.surveying = True
        self.waiting: deque[Entry] = deque()
        """Schemas that were pointed to and need a heading."""
        self.written: list[Entry] = []
        """Schemas that were written out since the last heading."""
        self._entries: dict[int, Entry] = {}
        self._anchors: set[str] = set()

    def end_survey(self) -> None:
        self.surveying = False
        self.waiting.clear()
        for entry in self._entries.values():
            entry.placed = False

    def entry(self, schema: Node, name: str) -> Entry:
        if id(schema) not in self._entries:
            entry = self._entries[id(schema)] = Entry(line(name)[:200] or "Unnamed", schema)
            if entry.anchor in self._anchors:
                entry.name += f" {len(self._entries)}"
            self._anchors.add(entry.anchor)
        return self._entries[id(schema)]

    def belongs_here(self, entry: Entry, depth: int, body_of: str) -> bool:
        """Whether to write the schema out at this mention. If not, it is sure of a place."""
        if _is_small(entry.schema):
            here = True
        elif self.surveying:
            entry.mentions += 1
            entry.home = entry.home or body_of
            here = False
        elif entry.home:
            here = not entry.placed and entry.home == body_of
        else:
            here = not entry.placed and entry.mentions == 1 and depth <= MAX_INLINE_DEPTH
        if here:
            entry.placed = True
            self.written.append(entry)
        elif self.surveying or not entry.home:
            self.give_heading(entry)
        return here

    def give_heading(self, entry: Entry) -> None:
        if not entry.placed:
            entry.placed = True
            self.waiting.append(entry)


def _is_small(schema: Node) -> bool:
    """A plain value with a short description is quicker to repeat than to look up."""
    size, items = len(schema), schema.get("items")
    if size > _SMALL:
        return False
    if isinstance(items, dict) and "items" not in items and _is_small(items):
        schema = schema | {"items": ""}
    for key, value in schema.items():
        for each in value[:_SMALL] if isinstance(value, list) else [value]:
            if key == "$ref" or isinstance(each, dict | list):
                return False
            size += len(str(each)) + 1
        if size > _SMALL:
            return False
    return True


class Budget:
    """References multiply work, so all of it is counted."""

    def __init__(self) -> None:
        self.steps = self.characters = 0
        self.too_deep = False

    @property
    def spent(self) -> bool:
        return self.steps > MAX_STEPS or self.characters > MAX_CHARACTERS

    def charge(self, text: str) -> str:
        self.steps += 1
        self.characters += len(text)
        return text


@dataclass
class Shape:
    kind: str = ""
    facts: list[str] = field(default_factory=list)
    text: str = ""
    fields: str = ""

    def item(self, label: str, *facts: str) -> str:
        stated = [self.kind, *facts, *self.facts]
        if not label and not any(stated):
            label = "a value" if self.fields else "any value"
        return item(label, stated, self.text, self.fields)

    def block(self) -> str:
        stated = ", ".join(dict.fromkeys(filter(None, [self.kind, *self.facts])))
        return paragraphs(stated and f"Type: {stated}", self.text, self.fields)


@dataclass
class _Parts:
    """What a schema is made of, once `$ref` and `allOf` are followed."""

    schemas: list[Node] = field(default_factory=list)
    names: list[str] = field(default_factory=list)
    pointers: list[str] = field(default_factory=list)

    def first(self, key: str) -> object:
        for schema in self.schemas:
            if key in schema:
                return schema[key]
        return None


class Schemas:
    def __init__(self, references: References, prose: Prose, catalogue: Catalogue) -> None:
        self.references = references
        self.prose = prose
        self.catalogue = catalogue
        self.budget = Budget()
        self.section = ""
        """The heading under which we are writing."""

    def entry(self, schema: Node, name: str) -> Entry:
        return self.catalogue.entry(self.references.unaliased(schema), name)

    def shape(self, schema: object, depth: int = 0, body_of: str = "") -> Shape:
        if isinstance(schema, bool):
            return Shape("any value" if schema else "not allowed")
        parts = _Parts()
        self._gather(schema, parts, depth, body_of)
        shape = Shape() if self.catalogue.surveying else self._stated(parts, depth)
        shape.fields = lines(*self._fields(parts, shape, depth + 1), *self._rest(parts, depth + 1))
        self._add_items(parts, shape, depth, body_of)
        return _named(shape, parts)

    def _stated(self, parts: _Parts, depth: int) -> Shape:
        texts = (self.prose.about(part) for part in parts.schemas)
        shape = Shape(
            kind=next(filter(None, map(type_of, parts.schemas)), ""),
            facts=[words(parts.first("format"))],
            text=paragraphs(*dict.fromkeys(texts)),
        )
        shape.facts += [fact for part in parts.schemas for fact in facts_of(part)]
        examples = [each for part in parts.schemas for each in given(part)[:1]]
        # The example of a whole body is shown as a block instead.
        if depth or not (examples and isinstance(examples[0], dict | list)):
            shape.facts.append(example_fact(examples))
        self.budget.charge("".join([shape.text, *shape.facts]))
        return shape

    def _gather(self, value: object, parts: _Parts, depth: int, body_of: str) -> None:
        schema = mapping(value)
        self.budget.steps += 1
        if not schema or self.budget.spent:
            return
        if depth > MAX_DEPTH:
            self.budget.too_deep = True
            parts.pointers.append("nested too deeply to show")
            return
        parts.schemas.append(schema)
        if is_reference(schema):
            target = self.references.target(schema)
            if isinstance(target, dict):
                entry = self.entry(target, name_in(schema["$ref"]))
                self._mention(entry, parts, depth, body_of)
            elif not isinstance(target, bool):
                self.references.unresolved[schema["$ref"]] = None
                parts.pointers.append(f"unresolved {code(schema['$ref'])}")
        if "$dynamicRef" in schema:
            parts.pointers.append(f"the type bound to {code(schema['$dynamicRef'])}")
        for each in sequence(schema.get("allOf")):
            self._gather(each, parts, depth + 1, body_of)

    def _mention(self, entry: Entry, parts: _Parts, depth: int, body_of: str) -> None:
        if self.catalogue.belongs_here(entry, depth, body_of):
            parts.names.append(entry.name)
            self._gather(entry.schema, parts, depth + 1, "")
        else:
            parts.pointers.append(self.budget.charge(entry.pointer))

    def _fields(self, parts: _Parts, shape: Shape, depth: int) -> Iterator[str]:
        if not any("properties" in part or "required" in part for part in parts.schemas):
            return
        required = dict.fromkeys(
            name
            for part in parts.schemas
            for name in sequence(part.get("required"))
            if isinstance(name, str)
        )
        fields: dict[str, list[object]] = {}
        for part in parts.schemas:
            for name, schema in mapping(part.get("properties")).items():
                fields.setdefault(name, []).append(schema)
        if elsewhere := [name for name in required if name not in fields]:
            shape.facts.append(self.budget.charge(f"requires {codes(elsewhere)}"))
        for name, schemas in fields.items():
            if self.budget.spent:
                return
            inner = self.shape({"allOf": schemas} if schemas[1:] else schemas[0], depth)
            needed = name in required or mapping(schemas[0]).get("required") is True
            yield inner.item(self.budget.charge(code(name)), "required" * needed)

    def _rest(self, parts: _Parts, depth: int) -> Iterator[str]:
        for part in parts.schemas:
            if _NESTING.isdisjoint(part):
                continue
            for key, label in _CHOICES.items():
                if options := [
                    self.shape(each, depth).item("") for each in sequence(part.get(key))
                ]:
                    yield item(f"{label}:", [], children=lines(*options))
            if discriminator := part.get("discriminator"):
                yield self._discriminator(discriminator, part, depth)
            for label, schema in _subschemas(part):
                yield self.shape(schema, depth).item(self.budget.charge(label))

    def _discriminator(self, value: object, origin: Node, depth: int) -> str:
        name = value if isinstance(value, str) else mapping(value).get("propertyName")
        listed = {
            line(mapping(each).get("$ref"))
            for key in _CHOICES
            for each in sequence(origin.get(key))
        }
        cases = []
        targets = [
            (code(case), each) for case, each in mapping(mapping(value).get("mapping")).items()
        ]
        if default := mapping(value).get("defaultMapping"):
            targets.append(("Absent, or any other", default))
        for case, given_target in targets:
            reference = line(given_target)
            if "/" not in reference:
                reference = f"#/components/schemas/{reference}"
            target, shape = (
                self.references.find(reference, origin),
                Shape(words(name_in(reference))),
            )
            if reference not in listed and isinstance(target, dict):
                parts = _Parts()
                entry = self.entry(target, name_in(reference))
                entry.mentions += 1  # A subtype gets a heading, since it includes this schema.
                self._mention(entry, parts, depth, "")
                shape = _named(Shape(), parts)
            cases.append(self.budget.charge(f"- {case}: {shape.kind}"))
        return item(f"The value of {code(name)} tells the kind", [], children=lines(*cases))

    def _add_items(self, parts: _Parts, shape: Shape, depth: int, body_of: str) -> None:
        """An array and its items share one line, unless their rules could be confused."""
        schemas = [part["items"] for part in parts.schemas if mapping(part.get("items"))]
        if not schemas:
            return
        inner = self.shape({"allOf": schemas} if schemas[1:] else schemas[0], depth + 1, body_of)
        plain = shape.kind in ("", "array")
        if plain and not shape.fields and not (inner.text and shape.text):
            shape.kind = f"array of {inner.kind}" if inner.kind else "array"
            if rules := ", ".join(filter(None, inner.facts)):
                shape.facts.append(f"each: {rules}")
            shape.text, shape.fields = shape.text or inner.text, inner.fields
        else:
            shape.kind = shape.kind or "array"
            shape.fields = lines(shape.fields, inner.item("Each item"))


def _subschemas(schema: Node) -> Iterator[tuple[str, object]]:
    positions = sequence(schema.get("prefixItems")) or sequence(schema.get("items"))
    yield from ((f"Item {number}", each) for number, each in enumerate(positions, 1))
    for key, label in _KEYED.items():
        yield from ((f"{label} {code(k)}", each) for k, each in mapping(schema.get(key)).items())
    for each in mapping(schema.get("$defs")).values():
        if name := line(mapping(each).get("$dynamicAnchor")):
            yield f"Bound to {code('#' + name)}", each
    for key, label in _SUBSCHEMAS.items():
        if schema.get(key) is True or isinstance(schema.get(key), dict):
            yield label, schema[key] or True


def _named(shape: Shape, parts: _Parts) -> Shape:
    """Put the schema's name, and pointers to the parts written elsewhere, into its type."""
    kind = shape.kind or ("object" if parts.first("properties") else "")
    if parts.pointers:
        others = " and ".join(dict.fromkeys(parts.pointers))
        if shape.fields:
            kind = f"{kind or 'object'} with all of {others}"
        else:
            kind = others if kind in ("", "object") else f"{kind} {others}"
    name, title = " + ".join(parts.names), line(parts.first("title"))
    if title and title.replace(" ", "").casefold() != name.casefold():
        name = f'{name} "{title}"'
    return replace(shape, kind=f"{kind} {words(name)}".strip())
