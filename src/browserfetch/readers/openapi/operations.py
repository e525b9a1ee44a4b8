"""The operations of a description, and the fragments by which viewers link to them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from urllib.parse import unquote

from browserfetch.readers.openapi.references import References
from browserfetch.readers.openapi.values import Node, line, mapping, sequence

METHODS = ("get", "put", "post", "delete", "patch", "head", "options", "trace", "query")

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
