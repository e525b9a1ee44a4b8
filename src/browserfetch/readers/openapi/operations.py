"""The operations of a description: the fragments by which viewers link to each, and its text."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import starmap
from urllib.parse import unquote

from browserfetch.document import blocks as b
from browserfetch.document.outline import slug
from browserfetch.readers.links import Resolver
from browserfetch.readers.openapi.load import METHODS, Node, line, mapping, mappings, sequence
from browserfetch.readers.openapi.messages import Messages
from browserfetch.readers.openapi.prose import (
    Blocks,
    Phrase,
    Prose,
    bold,
    bullets,
    code,
    codes,
    item,
    joined,
    merged,
    paragraph,
    spaced,
)
from browserfetch.readers.openapi.references import References
from browserfetch.readers.openapi.schemas import Schemas

LEVEL = 3
"""Of the heading of an operation or a schema."""

_LINKED_TAGS = 5


@dataclass(frozen=True)
class Operation:
    method: str
    path: str
    node: Node
    path_item: Node
    is_webhook: bool = False

    @property
    def heading(self) -> str:
        return f"{line(self.method).upper()} {line(self.path)}"

    @property
    def tags(self) -> list[str]:
        return list(filter(None, map(line, sequence(self.node.get("tags")))))

    @property
    def id(self) -> str:
        return line(self.node.get("operationId"))

    def fragments(self) -> Iterator[str]:
        method, path = self.method, self.path
        names = [self.id] if self.id else [method + re.sub(r"\W", "_", path)]
        pointer = f"paths/{path.replace('/', '~1')}/{method}"
        scalar = f"webhook/{method}/{path}" if self.is_webhook else f"{method}{path}"
        yield from (self.id, scalar, pointer, f"/{pointer}")
        yield f"{method}-{re.sub(r'[ #:?&={}]', '-', path)}"  # RapiDoc
        bare = re.sub("[{}]", "", path).strip("/").replace("/", "-")
        yield f"/paths/{bare}/{method}"  # Stoplight
        for name in names:
            yield from (f"operation/{name}", f"/operations/{name}", f"/webhooks/{name}")
        for tag in self.tags[:_LINKED_TAGS] or ["default"]:
            dashed = tag.replace(" ", "-")
            yield from (f"tag/{dashed}/{pointer}", f"tag/{dashed}/{scalar}")
            for name in names:
                yield f"tag/{dashed}/operation/{name}"  # Redoc
                yield from (f"/{tag}/{name}", f"operations-{tag}-{name}")  # Swagger UI


def operations_in(
    paths: object, references: References, hooks: bool = False
) -> Iterator[Operation]:
    for path, value in references.follow(paths).items():
        if not path.startswith("x-"):
            path_item = references.follow(value)
            named = {method: each for method, each in path_item.items() if method in METHODS}
            for method, node in (named | mapping(path_item.get("additionalOperations"))).items():
                yield Operation(method, path, references.follow(node), path_item, hooks)


def operations_of(spec: Node, references: References) -> Iterator[Operation]:
    for key in ("paths", "x-ms-paths", "webhooks", "x-webhooks"):
        yield from operations_in(spec.get(key), references, key.endswith("webhooks"))


def linked(operations: list[Operation], fragment: str) -> Operation | None:
    """The operation that a deep link names."""
    fragment = unquote(fragment).removeprefix("#").removeprefix("!")
    fragment = re.split(r"[!?]", fragment, maxsplit=1)[0]  # Redoc names a field after `!`.
    if not _letters(fragment):
        return None
    forms = [(form, operation) for operation in operations for form in operation.fragments()]
    if exact := next((each for form, each in forms if form == fragment), None):
        return exact
    # Viewers differ in case and punctuation, and Scalar may put the document's name first. A bare
    # word is not matched loosely, because it is more likely a tag or a heading.
    loose = {_letters(form): each for form, each in reversed(forms) if form != each.id}
    tail = fragment.partition("/")[2]
    return loose.get(_letters(fragment)) or (loose.get(_letters(tail)) if "/" in tail else None)


def _letters(text: str) -> str:
    return re.sub(r"~[01]|[\W_]", "", text).casefold()


class Calls:
    def __init__(self, spec: Node, schemas: Schemas) -> None:
        self._spec, self._schemas, self._prose = spec, schemas, schemas.prose
        self._budget, self._references = schemas.budget, schemas.references
        self._messages = Messages(schemas)
        self._written: dict[tuple[int, int], Operation] = {}
        self._callbacks: dict[int, tuple[Node, str]] = {}

    def write(self, operation: Operation, level: int = LEVEL) -> Blocks:
        node, shared = operation.node, operation.path_item
        if first := self._written.get((id(node), id(shared))):
            return paragraph(["The same as ", code(first.heading), "."])
        self._written[id(node), id(shared)] = operation
        parameters = self._parameters(operation)
        listed = [each for each in parameters if each.get("in") != "body"]
        summaries = (self._prose(each.get("summary")) for each in (node, shared))
        descriptions = (self._prose.about(each, level + 1) for each in (node, shared))
        servers = servers_of(node, self._schemas) or servers_of(shared, self._schemas)
        opening = [
            *merged(*summaries, *descriptions),
            *paragraph(joined(". ", _facts(operation))),
            *_labelled("Servers", servers),
        ]
        return [
            *self._budget.charge(opening),
            *_labelled("Parameters", map(self._messages.parameter, listed)),
            *self._request_body(node, parameters),
            *_labelled("Responses", self._responses(node)),
            *self._samples(node),
            *self._called_back(node, level),
        ]

    def _parameters(self, operation: Operation) -> list[Node]:
        """An operation's own parameter replaces its path's of the same name."""
        declared = [
            self._references.follow(each)
            for holder in (operation.path_item, operation.node)
            for each in mappings(self._references.end(holder.get("parameters")))
        ]
        self._budget.steps += len(declared)
        return list({(line(p.get("name")), line(p.get("in"))): p for p in declared}.values())

    def _inherited(self, node: Node, key: str) -> list[object]:
        return sequence(node.get(key, self._spec.get(key)))

    def _request_body(self, node: Node, parameters: list[Node]) -> Blocks:
        body, name = self._references.follow(node.get("requestBody")), b.Line()
        consumes = self._inherited(node, "consumes")
        for each in parameters:  # Swagger 2
            if each.get("in") == "body":
                media = {"schema": each.get("schema")}
                body = each | {"content": dict.fromkeys(map(line, consumes or [""]), media)}
                name = [code(each.get("name", "body"))]
            elif each.get("in") == "formData" and consumes and not body:
                return paragraph("The formData parameters are sent as", [*codes(consumes), "."])
        if not body:
            return []
        label = paragraph(bold("Request body"), name, "(required)" * (body.get("required") is True))
        return label + self._messages.request_body(body)

    def _responses(self, node: Node) -> Iterator[Blocks]:
        produces = self._inherited(node, "produces")
        for status, value in self._references.follow(node.get("responses")).items():
            if not status.startswith("x-"):
                yield self._messages.response(status, self._references.follow(value), produces)

    def _samples(self, node: Node) -> Iterator[b.Block]:
        for value in mappings(node.get("x-codeSamples", node.get("x-code-samples"))):
            sample = self._references.follow(value)
            source = self._references.end(sample.get("source"))
            if isinstance(source, str) and not self._budget.spent:
                language = line(sample.get("lang"))
                title = paragraph("Code sample:", line(sample.get("label")) or language)
                block = b.Code(source.strip("\r\n"), language and slug(language))
                yield from self._budget.charge([*title, block])

    def _called_back(self, node: Node, level: int) -> Iterator[b.Block]:
        for name, value in mapping(node.get("callbacks")).items():
            for call in operations_in(value, self._references):
                if self._budget.spent:
                    return
                title = self._budget.charge(spaced(f"Callback {line(name)}:", code(call.heading)))
                if id(call.node) in self._callbacks:
                    yield b.Paragraph([*title, ", as in ", code(self._callbacks[id(call.node)][1])])
                elif level == 6:
                    self._budget.too_deep = True
                    yield b.Paragraph(title)
                else:
                    self._callbacks[id(call.node)] = call.node, self._schemas.section
                    yield from (b.Heading(level + 1, title), *self.write(call, level + 1))


def _labelled(label: str, items: Iterable[Blocks]) -> Blocks:
    listed = bullets(items)
    return listed and paragraph(bold(label)) + listed


def _facts(operation: Operation) -> Iterator[Phrase]:
    if operation.node.get("deprecated") is True:
        yield bold("Deprecated")
    if operation.is_webhook:
        yield "A webhook: the API sends this request to you"
    if operation.id:
        yield spaced("ID:", code(operation.id))
    if others := operation.tags[1:]:
        yield f"Also tagged {', '.join(others)}"
    if "security" in operation.node:
        yield spaced("Authentication:", requirement(operation.node["security"]))


def servers_of(node: Node, schemas: Schemas) -> list[Blocks]:
    servers = mappings(node.get("servers"))
    if "host" in node or "basePath" in node:
        address = f"//{line(node['host'])}" if line(node.get("host")) else ""
        schemes = [f"{line(each)}:" for each in sequence(node.get("schemes")) if address] or [""]
        servers += [{"url": each + address + line(node.get("basePath"))} for each in schemes[:4]]
    return [_server(server, schemas.references.url, schemas.prose) for server in servers]


def _server(server: Node, url: str, prose: Prose) -> Blocks:
    address = line(server.get("url"))
    if address.startswith(("/", ".")) and "{" not in address:
        address = Resolver(url)(address) or address
    variables = []
    for name, value in mapping(server.get("variables")).items():
        node = mapping(value)
        default = spaced("default", code(node["default"])) if "default" in node else []
        choices = codes(node.get("enum"))
        facts = [default, choices and spaced("one of", choices)]
        variables.append(item(code(name), facts, prose.about(node)))
    return item(code(address or "/"), [line(server.get("name"))], prose.about(server), variables)


def requirement(security: object) -> b.Line:
    """Alternatives are joined by "or", and schemes needed together by "and"."""

    def scheme(name: str, scopes: object) -> Phrase:
        return [code(name), " (", *codes(scopes), ")"] if sequence(scopes) else code(name)

    ways = (joined(" and ", starmap(scheme, way.items())) for way in mappings(security))
    return joined(" or ", (way or "none" for way in ways)) or ["none"]
