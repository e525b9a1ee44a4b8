"""The text under one operation's heading."""

from collections.abc import Iterator

from browserfetch.document import syntax
from browserfetch.document.characters import visible
from browserfetch.document.outline import slug
from browserfetch.readers.openapi.messages import Messages
from browserfetch.readers.openapi.operations import Operation, operations_in
from browserfetch.readers.openapi.overview import requirement, servers_of
from browserfetch.readers.openapi.schemas import Schemas
from browserfetch.readers.openapi.values import (
    Node,
    code,
    codes,
    labelled,
    line,
    lines,
    mapping,
    mappings,
    paragraphs,
    sequence,
    words,
)

LEVEL = 3


class Calls:
    def __init__(self, spec: Node, schemas: Schemas) -> None:
        self._spec = spec
        self._schemas = schemas
        self._references = schemas.references
        self._prose = schemas.prose
        self._messages = Messages(schemas)
        self._written: dict[tuple[int, int], Operation] = {}
        self._callbacks: dict[int, tuple[Node, str]] = {}

    def write(self, operation: Operation, level: int = LEVEL) -> str:
        node, shared = operation.node, operation.path_item
        if first := self._written.get((id(node), id(shared))):
            return f"The same as {code(first.heading)}."
        self._written[id(node), id(shared)] = operation
        parameters = self._parameters(operation)
        listed = [each for each in parameters if each.get("in") != "body"]
        summaries = (self._prose(each.get("summary")) for each in (node, shared))
        descriptions = (self._prose.about(each, level + 1) for each in (node, shared))
        opening = paragraphs(
            *dict.fromkeys([*summaries, *descriptions]),
            ". ".join(self._facts(operation)),
            labelled("Servers", self._servers(node) or self._servers(shared)),
        )
        return paragraphs(
            self._schemas.budget.charge(opening),
            labelled("Parameters", lines(*map(self._messages.parameter, listed))),
            self._request_body(node, parameters),
            labelled("Responses", lines(*self._responses(node))),
            *self._samples(node),
            *self._called_back(node, level),
        )

    def _servers(self, node: Node) -> str:
        return servers_of(node, self._references.url, self._prose)

    def _facts(self, operation: Operation) -> Iterator[str]:
        if operation.node.get("deprecated") is True:
            yield "**Deprecated**"
        if operation.is_webhook:
            yield "A webhook: the API sends this request to you"
        if operation.id:
            yield f"ID: {code(operation.id)}"
        if others := operation.tags[1:]:
            yield f"Also tagged {', '.join(map(words, others))}"
        if "security" in operation.node:
            yield f"Authentication: {requirement(operation.node['security'])}"

    def _parameters(self, operation: Operation) -> list[Node]:
        """An operation's own parameter replaces its path's of the same name."""
        declared = [
            self._references.follow(each)
            for holder in (operation.path_item, operation.node)
            for each in mappings(self._references.end(holder.get("parameters")))
        ]
        self._schemas.budget.steps += len(declared)
        return list({(line(p.get("name")), line(p.get("in"))): p for p in declared}.values())

    def _inherited(self, node: Node, key: str) -> list[object]:
        return sequence(node.get(key, self._spec.get(key)))

    def _request_body(self, node: Node, parameters: list[Node]) -> str:
        body, name = self._references.follow(node.get("requestBody")), ""
        consumes = self._inherited(node, "consumes")
        for each in parameters:  # Swagger 2
            if each.get("in") == "body":
                media = {"schema": each.get("schema")}
                body = each | {"content": dict.fromkeys(map(line, consumes or [""]), media)}
                name = f" {code(each.get('name', 'body'))}"
            elif each.get("in") == "formData" and consumes and not body:
                return f"The formData parameters are sent as {codes(consumes)}."
        if not body:
            return ""
        label = f"**Request body**{name}" + " (required)" * (body.get("required") is True)
        return paragraphs(label, self._messages.request_body(body))

    def _responses(self, node: Node) -> Iterator[str]:
        produces = self._inherited(node, "produces")
        for status, value in self._references.follow(node.get("responses")).items():
            if not status.startswith("x-"):
                yield self._messages.response(status, self._references.follow(value), produces)

    def _samples(self, node: Node) -> Iterator[str]:
        for value in mappings(node.get("x-codeSamples", node.get("x-code-samples"))):
            sample = self._references.follow(value)
            source = self._references.end(sample.get("source"))
            if isinstance(source, str) and not self._schemas.budget.spent:
                language = line(sample.get("lang"))
                block = syntax.code_block(visible(source).strip("\n"), language and slug(language))
                title = f"Code sample: {words(sample.get('label')) or words(language)}"
                yield self._schemas.budget.charge(paragraphs(title.strip(), block))

    def _called_back(self, node: Node, level: int) -> Iterator[str]:
        for name, value in mapping(node.get("callbacks")).items():
            for call in operations_in(value, self._references):
                if self._schemas.budget.spent:
                    return
                title = self._schemas.budget.charge(f"Callback {words(name)}: {code(call.heading)}")
                if id(call.node) in self._callbacks:
                    yield f"{title}, as in {code(self._callbacks[id(call.node)][1])}"
                elif level == 6:
                    self._schemas.budget.too_deep = True
                    yield title
                else:
                    self._callbacks[id(call.node)] = call.node, self._schemas.section
                    yield paragraphs(syntax.heading(level + 1, title), self.write(call, level + 1))
