"""Follows `$ref`, within a description and into the other files that it names."""

import re
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any
from urllib.parse import unquote

from browserfetch.readers.links import Resolver
from browserfetch.readers.openapi.load import Node, is_description, mapping

MAX_CHAIN = 50

# The keys of these mappings are names that an author chose, not keywords.
_NAME_MAPS = frozenset(
    "$defs callbacks definitions examples headers links mediaTypes parameters pathItems "  # noqa: SIM905
    "patternProperties properties requestBodies responses schemas securitySchemes webhooks".split()
)
_INDEX = re.compile(r"0|[1-9][0-9]{0,8}")
_DATA = frozenset(("const", "dataValue", "default", "enum", "example", "value"))
_READ_EXTENSIONS = ("x-webhooks", "x-codeSamples", "x-code-samples", "x-ms-paths")


def missing_files(spec: Node, url: str, files: Mapping[str, object]) -> list[str]:
    """The addresses of referenced files that are not in `files` yet."""
    references = References(spec, url, files)
    wanted = (
        references.address(reference, node)
        for document in references.documents.values()
        for node in _keyword_nodes(document)
        for reference in _references_in(node)
        if not reference.startswith("#")
    )
    return [
        address
        for address in dict.fromkeys(wanted)
        if address.startswith(("http://", "https://"))
        and address not in references.documents
        and address not in references.identified
    ]


def _references_in(node: Node) -> Iterator[str]:
    if isinstance(reference := node.get("$ref"), str):
        yield reference
    discriminator = mapping(node.get("discriminator"))
    targets = *mapping(discriminator.get("mapping")).values(), discriminator.get("defaultMapping")
    yield from (each for each in targets if isinstance(each, str) and "/" in each)


def _keyword_nodes(document: object) -> Iterator[Node]:
    """Every mapping that is part of the description itself, and not of an example."""
    stack, seen = [(document, False)], set()
    while stack:
        node, holds_names = stack.pop()
        if not isinstance(node, dict | list) or id(node) in seen:
            continue
        seen.add(id(node))
        if isinstance(node, list):
            stack += [(child, False) for child in reversed(node)]
            continue
        yield node
        # A file of parts may call one of them `default`.
        named = holds_names or (node is document and not is_description(node))
        stack += [
            (child, not holds_names and key in _NAME_MAPS)
            for key, child in reversed(node.items())
            if isinstance(child, dict | list) and (named or not _is_data(key, child))
        ]


def _is_data(key: str, value: object) -> bool:
    if key.startswith("x-"):
        return key not in _READ_EXTENSIONS
    return key in _DATA or (key == "examples" and isinstance(value, list))


class References:
    def __init__(self, spec: Node, url: str, files: Mapping[str, object]) -> None:
        self.url = url.partition("#")[0]
        self.documents = {**files, self.url: spec}
        self.unresolved: dict[str, None] = {}
        # A document's `$self` is the base of its references, and a further name for it.
        self._bases = {
            address: Resolver(address)(name) or name
            for address, document in self.documents.items()
            if isinstance(name := mapping(document).get("$self"), str)
        }
        self._named = {base: address for address, base in self._bases.items()}
        self._homes = {
            id(node): address
            for address, document in files.items()
            if address != self.url
            for node in _keyword_nodes(document)
        }

    def address(self, reference: str, origin: Node) -> str:
        """The file that a reference means, given the mapping that holds it."""
        home, path = self._homes.get(id(origin), self.url), reference.partition("#")[0]
        if not path:
            return home
        base = self._bases.get(home, home)
        address = Resolver(base if base.startswith(("http://", "https://")) else home)(path)
        return self._named.get(address or path, address)

    @cached_property
    def identified(self) -> dict[str, Node]:
        """Schemas that name themselves through `$id` or `$anchor`."""
        found = {}
        for document in self.documents.values():
            for node in _keyword_nodes(document):
                if isinstance(name := node.get("$id"), str) and not name.startswith("#"):
                    found[self.address(name, node)] = node
                if isinstance(name := node.get("$anchor"), str):
                    found[f"{self.address('', node)}#{name}"] = node
        return found

    def find(self, reference: str, origin: Node) -> Any:
        """What a reference points to, or None."""
        address, pointer = self.address(reference, origin), unquote(reference.partition("#")[2])
        if pointer and not pointer.startswith("/"):
            return self.identified.get(f"{address}#{pointer}")
        node = (self.documents if address in self.documents else self.identified).get(address)
        for step in pointer.split("/")[1:]:
            if isinstance(node, list) and _INDEX.fullmatch(step):
                node = node[int(step)] if int(step) < len(node) else None
            else:
                node = mapping(node).get(step.replace("~1", "/").replace("~0", "~"))
        return node

    def target(self, node: Node) -> Any:
        """One step along a node's `$ref`. A failure is noted for the warning."""
        found = self.find(node["$ref"], node)
        if found is None:
            self.unresolved[node["$ref"]] = None
        return found

    def unaliased(self, node: Node) -> Node:
        """What a schema stands for if it is a bare reference, as in a table of files."""
        for _ in range(MAX_CHAIN):
            found = self.find(node["$ref"], node) if len(node) == 1 and is_reference(node) else None
            if not isinstance(found, dict):
                break
            node = found
        return node

    def end(self, value: object) -> Any:
        """The value at the end of a chain of references, or None."""
        for _ in range(MAX_CHAIN):
            if not (isinstance(value, dict) and is_reference(value)):
                return value
            last, value = value["$ref"], self.target(value)
        self.unresolved[last] = None
        return None

    def follow(self, value: object) -> Node:
        """A mapping, through any references. Keys beside the `$ref` override the target's."""
        node = mapping(value)
        if not is_reference(node):
            return node
        found = self.end(node)
        if not isinstance(found, dict):
            self.unresolved[node["$ref"]] = None
            found = {"description": "(Its definition could not be read.)"}
        beside = {key: each for key, each in node.items() if key != "$ref"}
        return found | beside if beside else found


def is_reference(node: Node) -> bool:
    return isinstance(node.get("$ref"), str)


def name_in(reference: str) -> str:
    """`Pet`, from `#/components/schemas/Pet` or `models/Pet.yaml`."""
    path, _, pointer = unquote(reference).partition("#")
    if steps := [step for step in pointer.split("/") if step]:
        return steps[-1].replace("~1", "/").replace("~0", "~")
    return path.rpartition("/")[2].partition(".")[0]
