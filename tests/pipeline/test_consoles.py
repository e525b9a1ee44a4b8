"""API consoles through the whole fetch, with a viewer that nobody has seen."""

import json

import pytest
from checks import codes, has_prose
from sites import PROSE, app


def description(schema="tool.json"):
    body = {"content": {"application/json": {"schema": {"$ref": schema}}}}
    done = {"responses": {"200": {"description": "Done"}}}
    return {
        "openapi": "3.1.0",
        "info": {"title": "Tool library", "version": "1"},
        "paths": {
            "/tools": {
                "post": {"operationId": "addTool", "summary": "Add a tool", "requestBody": body}
                | done
            },
            "/loans": {"get": {"operationId": "listLoans", "summary": "List the loans"} | done},
        },
    }


DRAW = """(spec) => { location.hash = '#/'; app.innerHTML = `<h1>${spec.info.title}</h1>` +
  Object.values(spec.paths).map(item => `<p>${Object.values(item)[0].summary}</p>`).join('') }"""
VIEWER = app("", f"fetch('/api/spec').then(r => r.json()).then({DRAW})")


@pytest.fixture
def api(site):
    site.add("/api/spec", json.dumps(description()), "application/json")
    site.add(
        "/api/tool.json", '{"properties": {"bladeWidth": {"type": "number"}}}', "application/json"
    )
    return site


async def test_a_viewer_is_read_from_what_it_loaded(fetcher, api):
    page = await fetcher.fetch(api.add("/", VIEWER))
    assert all(each in page.content for each in ("POST /tools", "GET /loans", "bladeWidth"))
    assert (page.title, codes(page)) == ("Tool library", [])
    assert len(api.requests("/api/spec")) == 1


async def test_a_description_inside_the_page_or_its_set_up_script_is_found(fetcher, api):
    script = f"const spec = {json.dumps(description('/api/tool.json'))}; ({DRAW})(spec)"
    api.add("/swagger-ui-init.js", script, "text/javascript")
    for path, page in {
        "/a": app("", script),
        "/b": "<div id=app></div><script src=swagger-ui-init.js></script>",
    }.items():
        assert "bladeWidth" in (await fetcher.fetch(api.add(path, page))).content


async def test_a_bare_viewer_needs_no_browser(fetcher, api):
    page = await fetcher.fetch(
        api.add("/", "<redoc spec-url=/api/spec></redoc><script src=/redoc.standalone.js></script>")
    )
    assert page.via == "http" and "bladeWidth" in page.content


async def test_a_deep_link_gives_one_operation(fetcher, api):
    page = await fetcher.fetch(api.add("/", VIEWER) + "#operation/listLoans")
    assert "GET /loans" in page.content and "POST /tools" not in page.content


async def test_a_tutorial_keeps_its_own_text_and_options_read_the_dom(fetcher, api):
    page = await fetcher.fetch(
        api.add("/tutorial", app(f"<h1>Lesson</h1>{PROSE}", "fetch('/api/spec')"))
    )
    assert has_prose(page) and "POST /tools" not in page.content
    for options in ({"selector": "#app"}, {"main_content": False}):
        page = await fetcher.fetch(api.add("/", VIEWER), **options)
        assert "Add a tool" in page.content and "POST /tools" not in page.content


async def test_references_go_through_the_guard_without_the_callers_headers(
    fetcher, site, other_site, refused_site
):
    site.add(
        "/api/spec", json.dumps(description(f"{refused_site.url}/tool.json")), "application/json"
    )
    page = await fetcher.fetch(site.add("/", VIEWER))
    assert "POST /tools" in page.content and "REQUEST_BLOCKED" in codes(page)
    assert [each.url for each in page.blocked] == [f"{refused_site.url}/tool.json"]
    assert refused_site.connections == 0

    site.add(
        "/api/spec", json.dumps(description(f"{other_site.url}/gone.json")), "application/json"
    )
    assert "REQUEST_FAILED" in codes(await fetcher.fetch(site.url, headers={"X-Key": "k"}))
    assert other_site.seen[0].headers["X-Key"] is None
