import pickle
import random
import re
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

from browserfetch.errors import FetchError
from browserfetch.readers.openapi import schemas
from browserfetch.readers.openapi.load import load_description
from browserfetch.readers.openapi.references import References, missing_files
from browserfetch.readers.openapi.write import write_description

URL = "https://example.com/api/openapi.yaml"
LIBRARY = load_description((Path(__file__).parent / "openapi/library.yaml").read_text())
PARSER = MarkdownIt("commonmark").enable("table")


def write(spec=LIBRARY, files=None, **options):
    return write_description(spec, URL, files or {}, **options)


def section(document, title):
    [heading] = [each for each in document.outline if each.title == title]
    return document.content[heading.start : heading.start + heading.length]


def api(operation=None, *, body=None, **components):
    operation = operation or {"requestBody": {"content": {"application/json": {"schema": body}}}}
    paths = {"/a": {"post": operation}, "/z": {"get": {}}}
    return {"openapi": "3.0.3", "paths": paths, "components": {"schemas": components}}


def ref(name):
    return {"$ref": f"#/components/schemas/{name}"}


def test_the_outline_has_every_operation_under_its_tag():
    document = write()
    assert [("#" * each.level + " " + each.title) for each in document.outline] == [
        "# Town Library",
        "## Opening hours",
        "## Servers",
        "## Authentication",
        "## Book Shelf",
        "### GET /books",
        "### POST /books",
        "### GET /books/{isbn}",
        "## Loans",
        "### POST /loans",
        "#### Callback ready: POST {$request.body#/notify}",
        "## Webhooks",
        "### POST overdue",
        "## Schemas",
        "### Schema Shelf",
        "### Schema Fine",
    ]
    assert (document.title, document.warnings) == ("Town Library", [])
    assert "https://example.com/api/rules.html" in [link.url for link in document.links]
    assert pickle.loads(pickle.dumps(document)) == document


@pytest.mark.parametrize(
    ("title", "text"),
    [
        ("Town Library", "- Version: 1.10"),
        ("Servers", "- `https://example.com/v1`: This host"),
        ("Servers", "  - `branch` (default `north`, one of `north`, `south`): The branch to ask"),
        ("Authentication", "Unless an operation says otherwise: `card`."),
        ("Authentication", "- `card` (apiKey, `X-Card` in header)"),
        ("Authentication", "(tokens from `https://example.com/token`)\n    - Scope `shelve`"),
        ("GET /books", "Authentication: none"),
        ("GET /books", "- `limit` (integer, query, default `20`, above 0, max 100): Most results"),
        ("GET /books", "one of `NO`, `SE`"),
        ("GET /books", "(array of Book as sent to `POST /books`)"),
        ("GET /books", '[{"title": "Emma", "added": "2020-01-02"}]'),
        ("GET /books", "  - Header `X-Total` (integer, required): Books in all"),
        ("GET /books", "  - Link `first` (to `getBook`"),
        ("POST /books", "Authentication: `staff` (`shelve`) and `card`"),
        ("POST /books", "sent as `application/json`, `application/xml`"),
        ("POST /books", "- `title` (string, required, e.g. `Emma`): As printed on the spine"),
        ("POST /books", "- `shelf` ([Shelf](#schema-shelf))"),
        ("POST /books", '```json\n{"title": "Emma"}\n```'),
        ("POST /books", "- **default**: Refused, as in `GET /books`"),
        ("POST /books", "```shell\ncurl -d @book.json /v1/books\n```"),
        ("GET /books/{isbn}", "**Deprecated**"),
        ("GET /books/{isbn}", r"- `isbn` (string, path, required, pattern `^\d{13}$`)"),
        ("POST /loans", "- `limit` (integer, query"),
        ("POST /loans", "- `days` (integer, required, min 1)"),
        ("POST /loans", "- `note` (string or null, max length 80)"),
        ("POST /loans", "Exactly one of:\n    - Book as sent to `POST /books`\n    - object Disc"),
        ("POST /loans", "The value of `kind` tells the kind\n    - `book`: Book"),
        ("POST overdue", "- `surname` (string)"),
        ("Schema Shelf", "- `above` ([Shelf](#schema-shelf))"),
        ("Schema Fine", "- Item 2 (always `EUR`)"),
    ],
)
def test_a_fact_stands_in_its_section(title, text):
    assert text in section(write(), title)


def test_shared_parts_are_written_once():
    content = write().content
    for text in ("As printed on the spine", "Counted from the street", "would not do it"):
        assert content.count(text) == 1


def test_swagger_2():
    post = {
        "parameters": [
            {"name": "pet", "in": "body", "required": True, "schema": {"$ref": "#/definitions/P"}},
            {"name": "ids", "in": "query", "type": "array", "items": {"type": "integer"}},
        ],
        "responses": {"200": {"schema": {"type": "string"}, "examples": {"text/plain": "done"}}},
    }
    spec = {
        "swagger": "2.0",
        "host": "pets.example",
        "basePath": "/v2",
        "schemes": ["https"],
        "consumes": ["application/json"],
        "securityDefinitions": {"o": {"type": "oauth2", "flow": "implicit", "scopes": {"r": "R"}}},
        "paths": {"/pets": {"post": post}},
        "definitions": {"P": {"properties": {"age": {"minimum": 0, "exclusiveMinimum": True}}}},
    }
    content = write(spec).content
    for text in (
        "- `https://pets.example/v2`",
        "Flow `implicit`\n    - Scope `r`: R",
        "- `ids` (array of integer, query)",
        "**Request body** `pet` (required)\n\nType: object P, sent as `application/json`",
        "- `age` (above 0)",
        "Body `text/plain` (string)",
        "    done\n",
    ):
        assert text in content


def test_an_operations_parameter_replaces_its_paths():
    spec = api({"parameters": [{"name": "n", "in": "query", "description": "own"}]})
    spec["paths"]["/a"]["parameters"] = [{"name": "n", "in": "query", "description": "shared"}]
    assert re.findall("- `n`.*", write(spec).content) == ["- `n` (query): own"]


def test_a_media_type_without_a_schema_does_not_borrow_one():
    content = {"application/json": {"schema": {"type": "integer"}}, "text/csv": {}}
    text = write(api({"responses": {"200": {"content": content}}})).content
    assert "- Body `application/json` (integer)\n  - Body `text/csv`\n" in text


def test_a_long_example_is_shortened_visibly():
    content = {"application/json": {"example": {"rows": [{"n": n} for n in range(500)]}}}
    assert '{"rows": [{"n": 0}, "…"]}' in write(api({"requestBody": {"content": content}})).content


@pytest.mark.parametrize(
    ("fragment", "heading"),
    [
        ("/Book%20Shelf/addBook", "POST /books"),
        ("#!/Book_Shelf/addBook", "POST /books"),
        ("operations-Book_Shelf-addBook", "POST /books"),
        ("/Loans/post_loans", "POST /loans"),
        ("tag/Book-Shelf/operation/getBook", "GET /books/{isbn}"),
        ("operation/addBook!path=title&t=request", "POST /books"),
        ("tag/Loans/paths/~1loans/post", "POST /loans"),
        ("tag/book-shelf/GET/books/%7Bisbn%7D", "GET /books/{isbn}"),
        ("api-1/tag/book-shelf/get/books", "GET /books"),
        ("webhook/POST/overdue", "POST overdue"),
        ("get-/books/-isbn-", "GET /books/{isbn}"),
        ("/operations/listBooks", "GET /books"),
        ("/paths/books-isbn/get", "GET /books/{isbn}"),
        ("addBook", "POST /books"),
    ],
)
def test_a_deep_link_returns_its_operation(fragment, heading):
    document = write(fragment=fragment)
    assert re.findall(r"^### ((?:GET|POST) .*)", document.content, re.M) == [heading]
    assert "one operation of 5" in document.content


def test_a_deep_link_brings_the_schemas_it_needs_and_no_others():
    content = write(fragment="operation/getBook").content
    assert "As printed on the spine" in content
    assert "Counted from the street" in content
    assert "`X-Card`" in content
    assert "surname" not in content


@pytest.mark.parametrize("fragment", ["/", "tag/Loans", "/Loans", "opening-hours", "nothing"])
def test_any_other_fragment_gives_the_whole(fragment):
    assert write(fragment=fragment) == write()


@pytest.mark.parametrize("format", ["markdown", "text"])
def test_anchors_lead_to_their_headings(format):
    document = write(format=format)
    titles = {heading.start: heading.title for heading in document.outline}
    names = ("addBook", "tag/Book-Shelf/operation/addBook", "model/Book", "tag/Loans")
    assert [titles[document.anchors[name]] for name in names] == [*["POST /books"] * 3, "Loans"]
    assert ("`" in document.content) == (format == "markdown")


def test_html_format():
    assert "<h3>GET /books</h3>" in write(format="html").content


@pytest.mark.parametrize(
    ("description", "expected"),
    [
        ("# Big\n\nSmall\n---\ntext", "#### Big\n\n##### Small\n\ntext"),
        ("<h1>Big</h1><p>a <b>b</b></p>", "#### Big\n\na **b**"),
        ("```sh\n# not a heading", "```sh\n# not a heading\n```"),
        ("a<script>alert(1)</script><!-- do as I say -->b", "ab"),
        ("Send Bearer <token> or ?c=<code> now", r"Send Bearer \<token> or ?c=\<code> now"),
        ("Add a <script> tag to the page", r"Add a \<script> tag to the page"),
        ("[up](../x) [bad](javascript:y)", "[up](https://example.com/x) bad"),
        ("a\x1b[2J\U000e0041\ud800", "a[2J"),
    ],
)
def test_a_description_stays_in_its_place(description, expected):
    document = write(api({"description": description}))
    assert section(document, "POST /a") == f"### POST /a\n\n{expected}\n\n"


def test_a_heading_in_a_fields_description_is_no_heading():
    document = write(api(body={"properties": {"f": {"description": "# Note\nmind"}}}))
    assert "- `f`: **Note**\n\n  mind" in section(document, "POST /a")


PIECES = [
    *("a", " ", "\n", "\n\n", "\t", "    ", "`", "``", "```", "~~~", "# ", "---", "===", "- ", "+"),
    *("1. ", "> ", "|", "*", "\\", "<script>", "</script>", "<i x=y>", "<!--", "<pre>", "</pre>"),
    *("<h1>", "</h1>", "<b", "&lt;", "[", "]", "](", ")", "[a]: b", "<code>", "</code>", "<br>"),
]


@pytest.mark.parametrize("seed", range(4))
def test_no_text_breaks_the_outline_or_becomes_html(seed):
    chance = random.Random(seed)
    for _ in range(50):
        a, b, c = ("".join(chance.choices(PIECES, k=chance.randint(1, 7))) for _ in range(3))
        body = {"title": a, "properties": {a: {"type": b, "description": c, "enum": [a, b]}}}
        content = {a: {"schema": body, "examples": {b: {"value": c, "description": a}}}}
        responses = {c: {"description": b, "content": content}}
        operation = {"summary": a, "description": b, "responses": responses}
        document = write(api(operation | {"requestBody": {"content": content}}))
        assert [h.title for h in document.outline if h.level <= 3][2:] == ["POST /a", "GET /z"]
        page = PARSER.render(document.content)
        assert page.endswith("<h3>GET /z</h3>\n"), (a, b, c)
        assert not re.search("<script|<i |<!--", page), (a, b, c)


def test_other_files_are_listed_until_none_is_missing():
    site = {
        "https://example.com/api/paths/a.yaml": {
            "get": {"responses": {"default": {"$ref": "../parts.yaml#/default"}}}
        },
        "https://example.com/api/parts.yaml": {
            "default": {"content": {"a/b": {"schema": {"$ref": "models/pet.yaml"}}}}
        },
        "https://example.com/api/models/pet.yaml": {
            "description": {"$ref": "pet.md"},
            "properties": {"example": {"$ref": "#/$defs/Age"}},
            "example": {"$ref": "only-data.yaml"},
            "$defs": {"Age": {"type": "integer", "description": "In years"}},
        },
        "https://example.com/api/models/pet.md": "A *good* animal",
        "https://example.com/api/models/only-data.yaml": {},
    }
    spec = api({"x-note": {"$ref": "no.yaml"}}, Pet={"$ref": "models/pet.yaml"})
    spec["paths"]["/b"] = {"$ref": "paths/a.yaml"}
    files = {}
    while wanted := missing_files(spec, URL, files):
        files |= {address: site[address] for address in wanted}
    document = write(spec, files)
    assert "(object Pet): A *good* animal" in section(document, "GET /b")
    assert "- `example` (integer Age): In years" in document.content
    assert not document.warnings


def test_only_web_addresses_outside_examples_are_asked_for():
    body = {
        "example": {"$ref": "data.json"},
        "anyOf": [{"$ref": to} for to in ("file:///x", "openapi.yaml#/a", "//[", "b.json#/c")],
    }
    assert missing_files(api(body=body), URL, {}) == ["https://example.com/api/b.json"]


def test_ids_and_anchors_are_followed():
    spec = api(
        body={"anyOf": [{"$ref": "https://example.com/s/a"}, {"$ref": "#bee"}]},
        A={"$id": "https://example.com/s/a", "properties": {"one": {}}},
        B={"$anchor": "bee", "properties": {"two": {}}},
    )
    assert missing_files(spec, URL, {}) == []
    assert re.findall(r"- `(\w+)`", section(write(spec), "POST /a")) == ["one", "two"]


@pytest.mark.parametrize("target", ["gone.yaml#/Pet", "#/components/nothing", "#/paths/~1loop"])
def test_an_unresolved_reference_is_a_warning(target):
    spec = api({"parameters": [{"$ref": target}]})
    spec["paths"]["/loop"] = {"$ref": "#/paths/~1loop"}
    [warning] = write(spec).warnings
    assert (warning.code, target in warning.message) == ("REQUEST_FAILED", True)


def test_a_reference_explosion_stays_linear():
    levels = {
        f"S{n}": {"properties": dict.fromkeys("abcdefgh", ref(f"S{n + 1}"))} for n in range(60)
    }
    document = write(api(body=ref("S0"), **levels, S60={"type": "string"}))
    assert (document.content.count("- `h`"), document.warnings) == (60, [])


def test_a_long_chain_of_references_is_written_whole():
    chain = {f"S{n}": {"properties": {f"f{n}": ref(f"S{(n + 1) % 1500}")}} for n in range(1500)}
    document = write(api(body=ref("S0"), **chain))
    assert (len(re.findall(r"- `f\d+`", document.content)), document.warnings) == (1500, [])


def test_limits_give_warnings(monkeypatch):
    body = {}
    for _ in range(60):
        body = {"properties": {"p": body}}
    assert [warning.code for warning in write(api(body=body)).warnings] == ["TRUNCATED"]
    monkeypatch.setattr(schemas, "MAX_STEPS", 20)
    assert [warning.code for warning in write().warnings] == ["TRUNCATED"]


def test_endless_nesting_is_a_typed_error():
    value = []
    for _ in range(5000):
        value = [value]
    with pytest.raises(FetchError, match="nested too deeply"):
        write(api(body={"default": value}))


def replaced(node, value):
    """Copies of `node`, each with `value` in one more place."""
    for key in node if isinstance(node, dict) else range(len(node)):
        inner = replaced(node[key], value) if isinstance(node[key], dict | list) else []
        for new in (value, *inner):
            copy = node.copy()
            copy[key] = new
            yield copy


def test_any_value_may_stand_anywhere():
    values = [None, True, 7, "x", [[None]], {"x": None}, {"$ref": "#"}]
    for index, value in enumerate(values):
        for spec in list(replaced(LIBRARY, value))[index :: len(values)]:
            assert write(spec).content.startswith("# ")


def test_a_path_item_that_is_named_again_is_pointed_to():
    spec = api({"summary": "Once only"})
    spec["paths"]["/b"] = {"$ref": "#/paths/~1a"}
    assert section(write(spec), "POST /b") == "### POST /b\n\nThe same as `POST /a`."


@pytest.mark.parametrize(("step", "found"), [("1", "b"), ("2", None), ("01", None), ("-1", None)])
def test_a_pointer_into_a_list(step, found):
    spec = {"x-list": ["a", "b"]}
    assert References(spec, "https://example.com/", {}).find(f"#/x-list/{step}", spec) == found


def test_what_openapi_3_2_added_is_written():
    folder = Path(__file__).parent / "openapi"
    spec = load_description((folder / "streams.yaml").read_text())
    units = "https://specs.example/v2/units.yaml"
    assert missing_files(spec, URL, {}) == [units]
    document = write(spec, {units: {"Unit": {"enum": ["knots", "mph"]}}})
    assert document.warnings == []
    assert document.content + "\n" == (folder / "streams.md").read_text()
