"""A schema as a nested list: one item for each field, with its type, rules and description.

Each named schema is written once, so the description is gone through twice. The survey only counts
who mentions what. Then a schema with one mention stands in its place, a shared one in the first
request body that is made of it, and any other under a heading of its own.
"""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TypeVar

from browserfetch.document import blocks as b
from browserfetch.document.outline import slug
from browserfetch.readers.openapi.examples import example_fact, facts_of, given, type_of
from browserfetch.readers.openapi.load import Node, line, mapping, mappings, sequence
from browserfetch.readers.openapi.prose import (
    Blocks,
    Phrase,
    Prose,
    bullets,
    code,
    codes,
    item,
    joined,
    listed,
    merged,
    paragraph,
    spaced,
)
from browserfetch.readers.openapi.references import References, is_reference, name_in

T = TypeVar("T")

MAX_INLINE_DEPTH = 5
MAX_DEPTH = 30
MAX_STEPS = 500_000
MAX_CHARACTERS = 20_000_000

_SMALL = 200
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
    def pointer(self) -> Phrase:
        if self.home:
            return spaced(self.name, "as sent to", code(self.home))
        return b.Span("link", [self.name], f"#{self.anchor}")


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
        self.written.clear()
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

    def charge(self, written: T) -> T:
        self.steps += 1
        self.characters += _length(written)
        return written


def _length(written: object) -> int:
    """Roughly the characters in a phrase or in blocks."""
    if isinstance(written, str):
        return len(written)
    if isinstance(written, b.Span):
        return _length(written.parts) + len(written.url) + 2
    if isinstance(written, (list, tuple)):
        return sum(map(_length, written))
    if isinstance(written, b.Markdown):
        return len(written.layout.text) + _length(written.lead)
    return _length([getattr(written, name) for name in getattr(written, "__match_args__", ())])


@dataclass
class Shape:
    kind: b.Line = field(default_factory=list)
    facts: list[Phrase] = field(default_factory=list)
    text: Blocks = field(default_factory=list)
    fields: list[Blocks] = field(default_factory=list)

    def item(self, label: Phrase, *facts: Phrase) -> Blocks:
        stated = [self.kind, *facts, *self.facts]
        if not label and not any(stated):
            label = "a value" if self.fields else "any value"
        return item(label, stated, self.text, self.fields)

    def blocks(self) -> Blocks:
        stated = listed([self.kind, *self.facts])
        return paragraph(stated and ["Type: ", *stated]) + self.text + bullets(self.fields)


@dataclass
class _Parts:
    """What a schema is made of, once `$ref` and `allOf` are followed."""

    schemas: list[Node] = field(default_factory=list)
    names: list[str] = field(default_factory=list)
    pointers: list[Phrase] = field(default_factory=list)

    def first(self, key: str) -> object:
        return next((schema[key] for schema in self.schemas if key in schema), None)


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
            return Shape(["any value" if schema else "not allowed"])
        parts = _Parts()
        self._gather(schema, parts, depth, body_of)
        shape = Shape() if self.catalogue.surveying else self._stated(parts, depth)
        shape.fields = [*self._fields(parts, shape, depth + 1), *self._rest(parts, depth + 1)]
        self._add_items(parts, shape, depth, body_of)
        shape.kind = _type_name(shape, parts)
        return shape

    def _stated(self, parts: _Parts, depth: int) -> Shape:
        shape = Shape(
            kind=spaced(next(filter(None, map(type_of, parts.schemas)), "")),
            facts=[line(parts.first("format"))],
            text=merged(*map(self.prose.about, parts.schemas)),
        )
        shape.facts += [fact for part in parts.schemas for fact in facts_of(part)]
        examples = [each for part in parts.schemas for each in given(part)[:1]]
        # The example of a whole body is shown as a block instead.
        if depth or not (examples and isinstance(examples[0], dict | list)):
            shape.facts.append(example_fact(examples))
        self.budget.charge([shape.text, shape.facts])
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
                parts.pointers.append(spaced("unresolved", code(schema["$ref"])))
        if "$dynamicRef" in schema:
            parts.pointers.append(spaced("the type bound to", code(schema["$dynamicRef"])))
        for each in sequence(schema.get("allOf")):
            self._gather(each, parts, depth + 1, body_of)

    def _mention(self, entry: Entry, parts: _Parts, depth: int, body_of: str) -> None:
        if self.catalogue.belongs_here(entry, depth, body_of):
            parts.names.append(entry.name)
            self._gather(entry.schema, parts, depth + 1, "")
        else:
            parts.pointers.append(self.budget.charge(entry.pointer))

    def _fields(self, parts: _Parts, shape: Shape, depth: int) -> Iterator[Blocks]:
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
            shape.facts.append(self.budget.charge(spaced("requires", codes(elsewhere))))
        for name, schemas in fields.items():
            if self.budget.spent:
                return
            inner = self.shape({"allOf": schemas} if schemas[1:] else schemas[0], depth)
            needed = name in required or mapping(schemas[0]).get("required") is True
            label = self.budget.charge(code(name))
            yield [] if self.catalogue.surveying else inner.item(label, "required" * needed)

    def _rest(self, parts: _Parts, depth: int) -> Iterator[Blocks]:
        for part in parts.schemas:
            if _NESTING.isdisjoint(part):
                continue
            for key, choice in _CHOICES.items():
                if options := sequence(part.get(key)):
                    shapes = [self.shape(each, depth) for each in options]
                    yield item(f"{choice}:", children=[shape.item("") for shape in shapes])
            if discriminator := part.get("discriminator"):
                yield self._discriminator(discriminator, part, depth)
            for label, schema in _subschemas(part):
                yield self.shape(schema, depth).item(self.budget.charge(label))

    def _discriminator(self, value: object, origin: Node, depth: int) -> Blocks:
        name = value if isinstance(value, str) else mapping(value).get("propertyName")
        choices = {line(e.get("$ref")) for key in _CHOICES for e in mappings(origin.get(key))}
        given_cases = mapping(mapping(value).get("mapping")).items()
        targets: list[tuple[Phrase, object]] = [(code(case), each) for case, each in given_cases]
        if default := mapping(value).get("defaultMapping"):
            targets.append(("Absent, or any other", default))
        cases = []
        for case, given_target in targets:
            reference = line(given_target)
            if "/" not in reference:
                reference = f"#/components/schemas/{reference}"
            target, kind = self.references.find(reference, origin), spaced(line(name_in(reference)))
            if reference not in choices and isinstance(target, dict):
                entry = self.entry(target, name_in(reference))
                entry.mentions += 1  # A subtype gets a heading, since it includes this schema.
                self._mention(entry, parts := _Parts(), depth, "")
                kind = _type_name(Shape(), parts)
            cases.append(self.budget.charge(paragraph(joined(": ", [case, kind]))))
        return item(spaced("The value of", code(name), "tells the kind"), children=cases)

    def _add_items(self, parts: _Parts, shape: Shape, depth: int, body_of: str) -> None:
        """An array and its items share one line, unless their rules could be confused."""
        schemas = [part["items"] for part in parts.schemas if mapping(part.get("items"))]
        if not schemas:
            return
        inner = self.shape({"allOf": schemas} if schemas[1:] else schemas[0], depth + 1, body_of)
        if shape.kind in ([], ["array"]) and not shape.fields and not (inner.text and shape.text):
            shape.kind = joined(" of ", ["array", inner.kind])
            if rules := joined(", ", inner.facts):
                shape.facts.append(spaced("each:", rules))
            shape.text, shape.fields = shape.text or inner.text, inner.fields
        else:
            shape.kind = shape.kind or ["array"]
            shape.fields.append(inner.item("Each item"))


def _subschemas(schema: Node) -> Iterator[tuple[Phrase, object]]:
    positions = sequence(schema.get("prefixItems")) or sequence(schema.get("items"))
    yield from ((f"Item {number}", each) for number, each in enumerate(positions, 1))
    for key, label in _KEYED.items():
        for name, each in mapping(schema.get(key)).items():
            yield spaced(label, code(name)), each
    for each in mapping(schema.get("$defs")).values():
        if name := line(mapping(each).get("$dynamicAnchor")):
            yield spaced("Bound to", code(f"#{name}")), each
    for key, label in _SUBSCHEMAS.items():
        if schema.get(key) is True or isinstance(schema.get(key), dict):
            yield label, schema[key] or True


def _type_name(shape: Shape, parts: _Parts) -> b.Line:
    """The type, with the schema's name and pointers to the parts that are written elsewhere."""
    kind = shape.kind or (["object"] if parts.first("properties") else [])
    if parts.pointers:
        others = listed(parts.pointers, " and ")
        if shape.fields:
            kind = spaced(kind or "object", "with all of", others)
        else:
            kind = others if kind == ["object"] else spaced(kind, others)
    name, title = " + ".join(parts.names), line(parts.first("title"))
    if title and title.replace(" ", "").casefold() != name.casefold():
        name = f'{name} "{title}"'.strip()
    return spaced(kind, name) if name else kind
