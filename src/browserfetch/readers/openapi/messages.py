"""What travels in a call: parameters, bodies, responses and their headers."""

from collections.abc import Callable, Iterator
from functools import partial

from browserfetch.document import blocks as b
from browserfetch.document import writer
from browserfetch.readers.openapi import examples
from browserfetch.readers.openapi.examples import MAX_EXAMPLES, facts_of, fenced, given, values_of
from browserfetch.readers.openapi.load import Node, line, mapping, sequence
from browserfetch.readers.openapi.prose import (
    Blocks,
    Phrase,
    bold,
    bullets,
    code,
    codes,
    item,
    merged,
    paragraph,
    spaced,
)
from browserfetch.readers.openapi.schemas import Schemas, Shape

_REPEATED_PARAMETER = 400
_REPEATED = 160
_ENCODING_DEPTH = 5
_SAME_BODY: b.Line = ["The same"]


class Messages:
    def __init__(self, schemas: Schemas) -> None:
        self._schemas, self._budget, self._prose = schemas, schemas.budget, schemas.prose
        self._follow = schemas.references.follow
        # Each node is kept, so that its id is not used again.
        self._first: dict[tuple[int, str], tuple[Node, Blocks, str]] = {}
        self._again: dict[tuple[int, str], Blocks] = {}
        self._exemplified: dict[int, Node] = {}

    def _once(self, node: Node, label: b.Line, write: Callable[[], Blocks], limit: int) -> Blocks:
        """A shared part is repeated if it is short, and pointed to if not."""
        key, section = (id(node), b.text_of(label)), self._schemas.section
        if self._budget.spent:
            return []
        if key not in self._first:
            self._first[key] = node, write(), section
            return self._first[key][1]
        if key not in self._again:
            _, blocks, first = self._first[key]
            shown = blocks if label is _SAME_BODY else bullets([blocks])
            is_short = len(writer.write(shown).content) <= limit
            self._again[key] = blocks if is_short else paragraph(label, "as in", code(first))
        return self._budget.charge(self._again[key])

    def parameter(self, node: Node) -> Blocks:
        name, place = code(node.get("name", "")), line(node.get("in"))
        is_required = node.get("required") is True or place == "path"
        facts = [*filter(None, [place, "required" * is_required])]
        label: b.Line = [name, f" ({', '.join(facts)}):" if facts else ":"]
        return self._once(node, label, lambda: self._value(node, name, facts), _REPEATED_PARAMETER)

    def _value(self, node: Node, label: Phrase, facts: list[str]) -> Blocks:
        """A parameter or header. Swagger 2 puts the schema's keywords on the parameter itself."""
        content = mapping(node.get("content"))
        if not content and "schema" not in node:
            shape = self._schemas.shape({k: v for k, v in node.items() if k != "required"}, 1)
            return self._budget.charge(shape.item(label, *facts))
        holder = self._follow(next(iter(content.values()))) if content else node
        shape = self._media(holder, 1) if content else self._schemas.shape(node["schema"], 1)
        shape.text = merged(self._prose.about(node), shape.text)
        shape.facts += [*facts_of(node), spaced("as", codes(list(content))) if content else ""]
        if forms := self._first_example(holder) or self._first_example(node):
            shape.facts = [f for f in shape.facts if not (isinstance(f, list) and "e.g. " in f[:1])]
            shape.facts.append(examples.example_fact(forms))
            shape.facts += [spaced("sent as", code(examples.brief(e, 120))) for e in forms[1:]]
        return self._budget.charge(shape.item(label, *facts))

    def _first_example(self, node: Node) -> list[object]:
        named = (values_of(self._follow(each)) for each in mapping(node.get("examples")).values())
        return given(node)[:1] or next(filter(None, named), [])

    def _media(self, media: Node, depth: int = 0, body_of: str = "") -> Shape:
        """A Media Type Object. A stream, such as JSON Lines, has a schema for each of its items."""
        shape = self._schemas.shape(media.get("schema"), depth, body_of)
        shape.text = merged(self._prose.about(media), shape.text)
        if "itemSchema" in media:
            each = self._schemas.shape(media["itemSchema"], depth + 1, body_of)
            shape.fields.append(each.item("Each item of the stream"))
        shape.fields += self._encodings(media)
        return shape

    def request_body(self, node: Node) -> Blocks:
        def write() -> Blocks:
            blocks = [*self._prose.about(node)]
            for types, media in _grouped(node.get("content"), self._follow):
                shape = self._media(media, body_of=self._schemas.section)
                shape.facts.append(spaced("sent as", codes(types)) if types else "")
                blocks += shape.blocks()
                blocks += self._examples(media, types) or self._made(media, types)
            return blocks

        return self._once(node, _SAME_BODY, write, _REPEATED)

    def _encodings(self, node: Node, depth: int = 0) -> Iterator[Blocks]:
        """The parts of a form or a multipart body, by name or by position. Parts may have parts."""
        named, first = mapping(node.get("encoding")).items(), sequence(node.get("prefixEncoding"))
        parts: list[tuple[Phrase, object]] = [(code(name), each) for name, each in named]
        parts += [(f"part {number}", each) for number, each in enumerate(first, 1)]
        if "itemEncoding" in node:
            parts.append(("each further part" if first else "each part", node["itemEncoding"]))
        for name, value in parts:
            self._budget.too_deep |= depth > _ENCODING_DEPTH
            if self._budget.spent or depth > _ENCODING_DEPTH:
                return
            encoding = mapping(value)
            facts = [line(encoding.get("contentType")), *facts_of(encoding)]
            children = [*self._headers(encoding), *self._encodings(encoding, depth + 1)]
            yield self._budget.charge(item(spaced("Encoding of", name), facts, [], children))

    def response(self, status: str, node: Node, produces: list[object]) -> Blocks:
        label = bold(line(status) or "default")

        def write() -> Blocks:
            content = node.get("content")
            if content is None and ("schema" in node or "examples" in node):
                content = _swagger_content(node, produces)
            bodies = [
                self._media(media).item(spaced("Body", codes(types))) + self._examples(media, types)
                for types, media in _grouped(content, self._follow)
            ]
            children = [*bodies, *self._headers(node), *self._links(node)]
            text = self._prose(node.get("summary")) + self._prose.about(node)
            return item(label, [], self._budget.charge(text), children)

        gist = line(node.get("description"))
        short: b.Line = [label, f": {gist}," if 0 < len(gist) <= 60 else ":"]
        return self._once(node, short, write, _REPEATED)

    def _headers(self, node: Node) -> Iterator[Blocks]:
        for name, value in mapping(node.get("headers")).items():
            label, header = spaced("Header", code(name)), self._follow(value)
            facts = ["required"] * (header.get("required") is True)
            write = partial(self._value, header, label, facts)
            yield self._once(header, [*label, ":"], write, _REPEATED)

    def _links(self, response: Node) -> Iterator[Blocks]:
        for name, value in mapping(response.get("links")).items():
            if self._budget.spent:
                return
            link = self._follow(value)
            passed = mapping(link.get("parameters")).items()
            facts = [spaced("to", code(link.get("operationId", link.get("operationRef", ""))))]
            facts += [spaced(code(key), "=", code(each)) for key, each in passed]
            yield self._budget.charge(item(["Link ", code(name)], facts, self._prose.about(link)))

    def _examples(self, media: Node, types: list[str]) -> Blocks:
        if self._schemas.catalogue.surveying:
            return []
        named = [(name, self._follow(e)) for name, e in mapping(media.get("examples")).items()]
        if not named:
            schema = mapping(media.get("schema"))
            whole = given(schema) or self._named_example(self._follow(schema))
            values = given(media) or [each for each in whole if isinstance(each, dict | list)]
            named = [("", {"value": value}) for value in values[:1]]
        titles = [line(each.get("summary")) or line(name) for name, each in named]
        blocks: Blocks = []
        for title, (_, example) in zip(titles, named[:MAX_EXAMPLES], strict=False):
            blocks += paragraph("Example:", title) + self._prose.about(example)
            blocks += [fenced(value, " ".join(types)) for value in values_of(example)]
            blocks += paragraph(self._prose.link("", example.get("externalValue")))
        if others := titles[MAX_EXAMPLES:]:
            blocks += paragraph("Further examples, not shown:", "; ".join(others))
        return self._budget.charge(blocks)

    def _named_example(self, schema: Node) -> list[object]:
        """A named schema's own example is shown with the first body that is made of it."""
        is_new = id(schema) not in self._exemplified
        self._exemplified[id(schema)] = schema
        return given(schema) if is_new else []

    def _made(self, media: Node, types: list[str]) -> Blocks:
        if self._schemas.catalogue.surveying or (types and "json" not in " ".join(types)):
            return []
        value = examples.Sample(self._schemas.references).of(media.get("schema"))
        if not (value and isinstance(value, dict | list)):
            return []
        return [*paragraph("Example, made from the schema:"), fenced(value, "json")]


def _grouped(content: object, follow: Callable[[object], Node]) -> list[tuple[list[str], Node]]:
    """Media types that follow one another with the same schema are written together."""
    groups: list[tuple[list[str], Node]] = []
    for name, value in mapping(content).items():
        media = follow(value)
        keys = (*media, "schema", "itemSchema")
        if groups and all(groups[-1][1].get(key) == media.get(key) for key in keys):
            groups[-1][0].append(name)
        else:
            groups.append(([name] if name else [], media))
    return groups


def _swagger_content(response: Node, produces: list[object]) -> Node:
    schema = {"schema": response["schema"]} if "schema" in response else {}
    examples = mapping(response.get("examples"))
    content: Node = {name: schema | {"example": value} for name, value in examples.items()}
    return content | {
        line(n): schema for n in produces or [""] * (not content) if line(n) not in content
    }
