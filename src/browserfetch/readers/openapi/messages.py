"""What travels in a call: parameters, bodies, responses and their headers."""

from collections.abc import Callable, Iterator

from browserfetch.readers.openapi.examples import (
    MAX_EXAMPLES,
    Sample,
    brief,
    example_fact,
    facts_of,
    fenced,
    given,
    values_of,
)
from browserfetch.readers.openapi.prose import item
from browserfetch.readers.openapi.schemas import Schemas, Shape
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

_REPEATED_PARAMETER = 400
_REPEATED = 160
_ENCODING_DEPTH = 5


class Messages:
    def __init__(self, schemas: Schemas) -> None:
        self._schemas = schemas
        self._prose = schemas.prose
        self._follow = schemas.references.follow
        self._written: dict[tuple[int, str], tuple[Node, str, str]] = {}

    def _once(self, node: Node, label: str, write: Callable[[], str], limit: int) -> str:
        """A shared part is repeated if it is short, and pointed to if not."""
        key, section = (id(node), label), self._schemas.section
        if self._schemas.budget.spent:
            return ""
        if key not in self._written:
            # The node is kept so that its id is not reused.
            self._written[key] = node, write(), section
            return self._written[key][1]
        _, text, first = self._written[key]
        pointer = f"{label} as in {code(first)}"
        return self._schemas.budget.charge(text if len(text) <= limit else pointer)

    def parameter(self, node: Node) -> str:
        label, facts = code(node.get("name", "")), [words(node.get("in"))]
        if node.get("required") is True or node.get("in") == "path":
            facts.append("required")
        short = f"{item(label, facts)}:"
        return self._once(node, short, lambda: self._value(node, label, facts), _REPEATED_PARAMETER)

    def _value(self, node: Node, label: str, facts: list[str]) -> str:
        """A parameter or header. Swagger 2 puts the schema's keywords on the parameter itself."""
        content = mapping(node.get("content"))
        holder = self._follow(next(iter(content.values()))) if content else node
        if not content and "schema" not in node:
            shape = self._schemas.shape({k: v for k, v in node.items() if k != "required"}, 1)
        else:
            shape = (
                self._media(holder, depth=1) if content else self._schemas.shape(node["schema"], 1)
            )
            shape.text = paragraphs(*dict.fromkeys([self._prose.about(node), shape.text]))
            shape.facts += [*facts_of(node), f"as {codes(list(content))}" if content else ""]
            if examples := self._short_examples(holder) or self._short_examples(node):
                shape.facts = [fact for fact in shape.facts if not fact.startswith("e.g. ")]
                shape.facts.append(example_fact(examples))
                shape.facts += [f"sent as {code(brief(each, 120))}" for each in examples[1:]]
        return self._schemas.budget.charge(shape.item(label, *facts))

    def _short_examples(self, node: Node) -> list[object]:
        """The forms of a parameter's first example."""
        named = (values_of(self._follow(each)) for each in mapping(node.get("examples")).values())
        return given(node)[:1] or next(filter(None, named), [])

    def _media(self, media: Node, depth: int = 0, body_of: str = "") -> Shape:
        """A Media Type Object. A stream, such as JSON Lines, has a schema for each of its items."""
        shape = (
            self._schemas.shape(media["schema"], depth, body_of) if "schema" in media else Shape()
        )
        shape.text = paragraphs(*dict.fromkeys([self._prose.about(media), shape.text]))
        if "itemSchema" in media:
            each = self._schemas.shape(media["itemSchema"], depth + 1, body_of)
            shape.fields = lines(shape.fields, each.item("Each item of the stream"))
        shape.fields = lines(shape.fields, *self._encodings(media))
        return shape

    def request_body(self, node: Node) -> str:
        def write() -> str:
            blocks = [self._prose.about(node)]
            for types, media in _grouped(node.get("content"), self._follow):
                shape = self._media(media, body_of=self._schemas.section)
                shape.facts.append(f"sent as {codes(types)}" if types else "")
                blocks += [shape.block(), self._examples(media, types) or self._made(media, types)]
            return paragraphs(*blocks)

        return self._once(node, "The same", write, _REPEATED)

    def _encodings(self, node: Node, depth: int = 0) -> Iterator[str]:
        """The parts of a form or a multipart body, by name or by position. Parts may have parts."""
        parts = [(code(name), each) for name, each in mapping(node.get("encoding")).items()]
        first = sequence(node.get("prefixEncoding"))
        parts += [(f"part {number}", each) for number, each in enumerate(first, 1)]
        if "itemEncoding" in node:
            parts.append(("each further part" if first else "each part", node["itemEncoding"]))
        for name, value in parts:
            self._schemas.budget.too_deep |= depth > _ENCODING_DEPTH
            if self._schemas.budget.spent or depth > _ENCODING_DEPTH:
                return
            encoding = mapping(value)
            facts = [words(encoding.get("contentType")), *facts_of(encoding)]
            children = lines(*self._headers(encoding), *self._encodings(encoding, depth + 1))
            yield self._schemas.budget.charge(item(f"Encoding of {name}", facts, children=children))

    def response(self, status: str, node: Node, produces: list[object]) -> str:
        label = f"**{words(status) or 'default'}**"

        def write() -> str:
            content = node.get("content")
            if content is None and ("schema" in node or "examples" in node):
                content = _swagger_content(node, produces)
            parts = [self._body(types, media) for types, media in _grouped(content, self._follow)]
            children = lines(*parts, *self._headers(node), *self._links(node))
            text = paragraphs(self._prose(node.get("summary")), self._prose.about(node))
            return item(label, [], self._schemas.budget.charge(text), children)

        gist = line(node.get("description"))
        short = f"- {label}: {words(gist)}," if 0 < len(gist) <= 60 else f"- {label}:"
        return self._once(node, short, write, _REPEATED)

    def _body(self, types: list[str], media: Node) -> str:
        shape = self._media(media)
        shape.fields = paragraphs(shape.fields, self._examples(media, types))
        return shape.item(f"Body {codes(types)}".strip())

    def _headers(self, node: Node) -> Iterator[str]:
        for name, value in mapping(node.get("headers")).items():
            yield self._header(f"Header {code(name)}", self._follow(value))

    def _header(self, label: str, header: Node) -> str:
        facts = ["required"] * (header.get("required") is True)
        return self._once(
            header, f"- {label}:", lambda: self._value(header, label, facts), _REPEATED
        )

    def _links(self, response: Node) -> Iterator[str]:
        for name, value in mapping(response.get("links")).items():
            link = self._follow(value)
            facts = [f"to {code(link.get('operationId', link.get('operationRef', '')))}"]
            facts += [f"{code(k)} = {code(v)}" for k, v in mapping(link.get("parameters")).items()]
            if self._schemas.budget.spent:
                return
            yield self._schemas.budget.charge(
                item(f"Link {code(name)}", facts, self._prose.about(link))
            )

    def _examples(self, media: Node, types: list[str]) -> str:
        if self._schemas.catalogue.surveying:
            return ""
        named = {name: self._follow(each) for name, each in mapping(media.get("examples")).items()}
        if not named:
            schema = mapping(media.get("schema"))
            whole = given(schema) or given(self._follow(schema)) * (not self._seen(schema))
            values = given(media) or [each for each in whole if isinstance(each, dict | list)]
            named = {"": {"value": values[0]}} if values else {}
        blocks = []
        for name, example in list(named.items())[:MAX_EXAMPLES]:
            title = words(example.get("summary")) or words(name)
            blocks += [f"Example: {title}".strip(), self._prose.about(example)]
            blocks += [fenced(value, " ".join(types)) for value in values_of(example)]
            if "externalValue" in example:
                blocks.append(self._prose.link("", example["externalValue"]))
        if others := list(named.items())[MAX_EXAMPLES:]:
            titles = (words(each.get("summary")) or words(name) for name, each in others)
            blocks.append(f"Further examples, not shown: {'; '.join(titles)}")
        return self._schemas.budget.charge(paragraphs(*blocks))

    def _seen(self, schema: Node) -> bool:
        """A named schema's own example is shown with the first body that is made of it."""
        target = self._follow(schema)
        seen = (id(target), "example") in self._written
        self._written[id(target), "example"] = target, "", ""
        return seen

    def _made(self, media: Node, types: list[str]) -> str:
        if self._schemas.catalogue.surveying or (types and "json" not in " ".join(types)):
            return ""
        value = Sample(self._schemas.references).of(media.get("schema"))
        if not (value and isinstance(value, dict | list)):
            return ""
        return f"Example, made from the schema:\n\n{fenced(value, 'json')}"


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
