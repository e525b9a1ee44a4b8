import html
import json
from pathlib import Path

import pytest

from browserfetch.readers.openapi.detect import embedded_descriptions, is_viewer, own_text
from browserfetch.readers.openapi.literals import named_description
from browserfetch.readers.openapi.load import load_description
from browserfetch.readers.openapi.write import write_description
from browserfetch.readers.text import read_text

LIBRARY = load_description((Path(__file__).parent / "openapi/library.yaml").read_text())
SPEC = {"paths": {"/a": {"x": [True, 0.5, "it's } é"]}}, "openapi": "3.0.0"}
JSON = json.dumps(SPEC)
YAML = 'paths:\n  /a: {x: [true, 0.5, "it\'s } é"]}\nopenapi: 3.0.0'


@pytest.mark.parametrize(
    "source",
    [
        f'<script type="application/json">{JSON}</script>',
        f'<script type="application/yaml">\n{YAML}\n</script>',
        f'<script type="application/yaml">\n    {YAML.replace(chr(10), chr(10) + "    ")}</script>',
        f'<x-api document="{html.escape(JSON)}"></x-api>',
        f'<p data-configuration="{html.escape(json.dumps({"content": JSON}))}">',
        f"<script>const __redoc_state = {json.dumps({'spec': {'data': SPEC}})}; go()</script>",
        f"<script>// don't\nfunction f() {{ var options = {{swaggerDoc: {JSON}}} }}</script>",
        f"<script>show(JSON.parse({json.dumps(JSON)}))</script>",
        f"<script>show({{content: `{YAML}`}})</script>",
        r"""<script>UI({spec: {paths: {'/a': {x: [!0, .5, 'it\'s } \xe9',], /* { */}},
            openapi: '3.0.0'}})</script>""",
        f"<script>a({JSON})</script><script>b({JSON})</script>",
    ],
    ids=range(11),
)
def test_an_embedded_description(source):
    assert embedded_descriptions(source) == [SPEC]


@pytest.mark.parametrize(
    "source",
    [
        f"<pre>{JSON}</pre><button data-copy='{html.escape(JSON)}'>Copy</button>",
        "<script>x = {openapi: '3.0.0', paths: {'/a': load()}}</script>",
        "<script>x = {openapi: '3.0.0', paths: {" + "'/*`" * 20_000 + "</script>",
    ],
    ids=range(3),
)
def test_no_embedded_description(source):
    assert embedded_descriptions(source) == []


CONSOLE = """# Town Library 1.10 OAS 3.1

Borrow and return books from the branches of the town library.

Authorize

### Book Shelf

GET /books List the books

POST /books Donate a book

GET /books/{isbn} Look up one book

### Loans

POST /loans Borrow something"""
INTRODUCTION = """## Before you begin

Ask the front desk for a developer card, and keep its number out of your source code.

```sh
export CARD=1234
```"""
TUTORIAL = f"""# Build a reading list with the Town Library

{INTRODUCTION}

## List the books

We start by calling `GET /books`, because every later step needs an identifier from its answer.

My own first attempt forgot about paging, so it showed twenty titles and stopped there.
"""


@pytest.mark.parametrize(
    "text",
    [
        "",
        "Loading ...",
        "Chargement…",
        "# Town Library",
        CONSOLE,
        CONSOLE[:160],
        CONSOLE.replace("Authorize", "Autoriser Essayer Annuler Serveurs Télécharger"),
        CONSOLE.replace("Authorize", "Client Libraries Shell Ruby Node.js PHP Python More Kotlin"),
        "## Donate a book\n\npost /books\n\nSend API Request\n\ntitle string required",
        write_description(LIBRARY, "https://example.com/", {}).content.partition("## Webhooks")[0],
    ],
    ids=range(10),
)
def test_a_viewer_with_nothing_of_its_own(text):
    page = read_text(text, URL, markdown=True)
    assert is_viewer(LIBRARY, page.layout)
    assert own_text(LIBRARY, page).content == ""


@pytest.mark.parametrize(
    "text",
    [
        TUTORIAL,
        "# Release notes\n\nThis week we moved the search index to a faster machine.",
        "# Town Library\n\nWelcome back, Ada\n\n| Due | Item |\n| - | - |\n| May | Middlemarch |",
        "Dashboard\n\nThree orders pending",
        "# 使用指南\n\n请先到前台领取开发者卡片，然后再调用接口。",
        "```yaml\nopenapi: 3.1.0\n```",
        TUTORIAL * 8 + CONSOLE,
    ],
    ids=range(7),
)
def test_a_page_with_its_own_text_is_no_viewer(text):
    assert not is_viewer(LIBRARY, read_text(text, URL, markdown=True).layout)


@pytest.mark.parametrize("own", [INTRODUCTION, "Staging keys are handed out by the platform team"])
def test_an_introduction_or_a_closing_note_is_kept(own):
    for text in (f"{own}\n\n{CONSOLE}", f"{CONSOLE}\n\n{own}"):
        page = read_text(text, URL, markdown=True)
        assert is_viewer(LIBRARY, page.layout)
        kept = own_text(LIBRARY, page)
        assert kept.content == own
        assert [each.title for each in kept.outline] == ["Before you begin"] * (own[0] == "#")


URL = "https://example.com/docs/"
SWAGGER = """<div id="ui"></div><script src="/dist/swagger-ui-bundle.js"></script><script>
// `SwaggerUIBundle` is loaded now
const ui = SwaggerUIBundle({
    url: 'api.json',
    "dom_id": "#ui",
    oauth2RedirectUrl: window.location.origin + '/docs/oauth2-redirect',
    presets: [SwaggerUIBundle.presets.apis],
})
</script>"""
REDOC = '<script src="/bundles/redoc.standalone.js"></script>'
SCALAR = '<script src="/npm/@scalar/api-reference@1"></script>'


@pytest.mark.parametrize(
    "source",
    [
        SWAGGER,
        SWAGGER.replace("const ui", "window.onload = () => { window.ui").replace("})", "}); };"),
        f'<title>A</title><noscript>No JS</noscript><redoc spec-url="api.json"></redoc>{REDOC}',
        f"{REDOC}<script>Redoc.init('api.json', {{a: 1}}, document.getElementById('r'))</script>",
        f'<script id="api-reference" data-url="api.json"></script>{SCALAR}',
        f"{SCALAR}<script>Scalar.createApiReference('#a', {{url: 'api.json'}})</script>",
        '<script src="rapidoc-min.js"></script><rapi-doc spec-url="api.json"></rapi-doc>',
        '<base href="/"><script src="/@stoplight/elements/web-components.min.js"></script>'
        '<elements-api apiDescriptionUrl="docs/api.json"></elements-api>',
    ],
    ids=range(8),
)
def test_a_bare_viewer_names_its_description(source):
    assert named_description(source, URL + "#/a/b") == "https://example.com/docs/api.json"


@pytest.mark.parametrize(
    "source",
    [
        "<h1>Welcome</h1>" + SWAGGER,
        SWAGGER + '<script src="app.js"></script>',
        SWAGGER + "<script>document.write('hello')</script>",
        SWAGGER + '<iframe src="news.html"></iframe>',
        SWAGGER + '<redoc spec-url="other.json"></redoc>',
        SWAGGER.replace("})", "}); greet()"),
        SWAGGER.replace("'api.json'", "base + 'api.json'"),
        SWAGGER.replace("'api.json'", "'api.json' + version"),
        SWAGGER.replace("'api.json'", "`${base}/api.json`"),
        SWAGGER.replace("'api.json'", "'file:///api.json'"),
        SWAGGER.replace("'api.json'", "''"),
        SWAGGER.replace("presets:", "urls: [], presets:"),
        SWAGGER.replace("presets:", "configUrl: 'c.json', presets:"),
        SWAGGER.replace("presets:", "...overrides, presets:"),
        SWAGGER.replace("presets:", "requestInterceptor: r => r, presets:"),
        '<redoc spec-url="api.json"></redoc>',
    ],
    ids=range(16),
)
def test_any_doubt_means_no_shortcut(source):
    assert named_description(source, URL) is None


def test_a_query_could_override_the_address():
    assert named_description(SWAGGER, URL + "?url=other.json") is None
