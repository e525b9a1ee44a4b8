"""Fuzz the reading of API descriptions: python benchmarks/fuzz_openapi.py SECONDS [FIRST_SEED]

Each seed mutates one description, and fails on any exception but a FetchError, or on a document
that has lost an operation, points nowhere or holds live HTML. A seed can be run again alone.
"""

import copy
import json
import re
import sys
import time
import traceback
from collections.abc import Iterator
from pathlib import Path
from random import Random
from typing import Any

import yaml
from markdown_it import MarkdownIt

from browserfetch.document.model import Document
from browserfetch.errors import FetchError
from browserfetch.readers.openapi import detect, literals
from browserfetch.readers.openapi.load import load_description, load_part
from browserfetch.readers.openapi.operations import operations_of
from browserfetch.readers.openapi.references import References, missing_files
from browserfetch.readers.openapi.write import write_description
from browserfetch.readers.text import read_text

SOURCE = (Path(__file__).parents[1] / "tests/readers/openapi/library.yaml").read_text()
SPEC = load_description(SOURCE)
URL = "https://example.com/openapi.json"
PARSER = MarkdownIt("commonmark").enable("table")

PIECES = [
    *("", " ", "\n", "\n\n", "\r", "\t", "    ", "\0", "\x1b[2J", "\ud800", "\u2028", "語", "a"),
    *("`", "``", "```", "~~~", "# ", "## x", "---", "===", "- ", "1. ", "> ", "|", "*", "_", "\\"),
    *("<script>", "</script>", "<img src=x onerror=y>", "<!--", "<pre>", "<h1>", "<b", "&lt;"),
    *("[", "]", "](", ")", "[a]: b", "![", "javascript:x", "{", "}", "'", '"', "%", "#/", "//["),
]
ATOMS = [None, True, False, 0, -1, 1.5, 10**30, float("inf"), [], {}, [[]], [None], [{}], "body"]
KEYWORDS = """$ref $id $anchor $defs $dynamicRef $dynamicAnchor allOf anyOf oneOf not if items const
enum default example examples value externalValue externalDocs properties patternProperties required
dependentRequired discriminator mapping type format title name in schema content encoding headers
links callbacks servers host basePath schemes consumes produces definitions securityDefinitions flow
scopes tags summary description get parameters requestBody responses security url minimum
exclusiveMinimum x-displayName x-codeSamples additionalOperations""".split()  # noqa: SIM905
FRAGMENTS = ["", "", "", "/Book%20Shelf/addBook", "operation/getBook", "post-/loans", "!/%ff"]


def places(node: Any, pointer: str = "#") -> Iterator[tuple[Any, Any, str]]:
    if isinstance(node, dict | list):
        for key in list(node) if isinstance(node, dict) else range(len(node)):
            path = f"{pointer}/{str(key).replace('/', '~1')}"
            yield node, key, path
            yield from places(node[key], path)


def junk(chance: Random) -> str:
    return "".join(chance.choices(PIECES, k=chance.randint(1, 7)))


def mutated(chance: Random) -> Any:
    spec = copy.deepcopy(SPEC)
    for _ in range(chance.choice([1, 2, 4, 8, 16, 32])):
        found = list(places(spec))
        (holder, key, _), (other, other_key, pointer) = chance.choices(found, k=2)
        reference = {"$ref": chance.choice(["", "", "part.yaml", "gone.yaml"]) + pointer}
        values = [chance.choice(ATOMS), junk(chance), junk(chance), other[other_key], reference]
        value = copy.deepcopy(chance.choice(values))
        match chance.randrange(6) if isinstance(holder, dict) else 0:
            case 0 | 1:
                holder[key] = value
            case 2 | 3:
                holder[chance.choice(KEYWORDS)] = chance.choice([value, value, [value]])
            case 4:
                holder[junk(chance)] = holder.pop(key)
            case 5 if len(holder) > 1:
                del holder[key]
    return spec


def scratched(text: str, chance: Random) -> str:
    at = chance.randrange(len(text))
    piece = chance.choice([junk(chance), " &a ", " *a ", "<<: ", "!!set ", "? "])
    return text[:at] + piece + text[at + chance.randrange(4) :]


def check(document: Document, operations: int) -> None:
    document.content.encode()
    assert not re.search(r"[\0-\x08\x0b-\x1f]", document.content), "a control character"
    starts = {heading.start for heading in document.outline}
    assert set(document.anchors.values()) <= starts, "an anchor off a heading"
    tokens = PARSER.parse(document.content)
    for token in [*tokens, *(child for each in tokens for child in each.children or [])]:
        assert not token.type.startswith("html") or token.content == "<br>", "live HTML"
    if not any(warning.code == "TRUNCATED" for warning in document.warnings):
        headings = sum(token.tag == "h3" and token.nesting == 1 for token in tokens)
        assert headings >= operations, "a lost operation"
        known = {*document.anchors, *(heading.anchor for heading in document.outline)}
        assert set(re.findall(r"\]\(#(schema-[\w-]+)\)", document.content)) <= known, "a pointer"


def run(seed: int) -> None:
    chance = Random(seed)
    spec = mutated(chance)
    files = {"https://example.com/part.yaml": mutated(chance) if seed % 8 == 0 else SPEC}
    fragment = chance.choice(FRAGMENTS)
    missing_files(spec, URL, files)
    document = write_description(spec, URL, files, fragment=fragment)
    check(document, 0 if fragment else len(list(operations_of(spec, References(spec, URL, files)))))
    if seed % 4 == 0:
        write_description(spec, URL, files, format=chance.choice(["text", "html"]))
        detect.is_viewer(spec, document.laid_out())
        detect.own_text(spec, read_text(scratched(document.content, chance), URL, markdown=True))
        page = scratched(f"<script>Redoc.init({json.dumps(spec)})</script>", chance)
        detect.embedded_descriptions(page)
        literals.named_description(page, URL)
        load_part(scratched(SOURCE, chance))
    if seed % 64 == 0:
        load_description(yaml.safe_dump(spec))


def main(seconds: float, first: int = 0) -> int:
    seed, failed, refused, slowest = first, [], 0, 0.0
    end = time.monotonic() + seconds
    while seed == first or time.monotonic() < end:
        began = time.process_time()
        try:
            run(seed)
        except FetchError:
            refused += 1
        except Exception:
            failed.append(seed)
            print(f"seed {seed}: {traceback.format_exc(limit=-2)}", file=sys.stderr)
        slowest = max(slowest, time.process_time() - began)
        seed += 1
    figures = {"cases": seed - first, "refused": refused, "slowest_cpu_seconds": round(slowest, 2)}
    print(json.dumps(figures | {"failed": failed}))
    return bool(failed)


if __name__ == "__main__":
    sys.exit(main(float(sys.argv[1]), *map(int, sys.argv[2:])))
