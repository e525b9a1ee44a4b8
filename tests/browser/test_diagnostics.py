import io

import pytest
from checks import codes, fails, has_prose
from PIL import Image
from sites import PROSE, app

from browserfetch import Toolset

SHELL = "<!doctype html><title>App</title><div id=app></div>\n"


async def tool_text(fetcher, **arguments):
    call = {"type": "tool_use", "id": "1", "name": "web_screenshot", "input": arguments}
    result = await Toolset(fetcher).run("anthropic", call)
    return "\n".join(each.get("text", "") for each in result["content"])


@pytest.mark.parametrize("cause", ["error", "CORS", "script"])
async def test_a_blank_image_names_its_cause(fetcher, site, other_site, cause):
    data = other_site.add("/data", "{}", "application/json")
    site.add("/app.js", "\n\nnull.render()", "text/javascript")
    script, named = {
        "error": ("<script src=/app.js?v=hush></script>", ["TypeError", "/app.js:3"]),
        "CORS": (f"<script>fetch('{data}?key=hush')</script>", ["CORS", data]),
        "script": ("<script src=/gone.js></script>", ["404", "/gone.js"]),
    }[cause]
    shot = await fetcher.screenshot(site.add("/", SHELL + script))
    (message,) = [each.message for each in shot.warnings if each.code == "BLANK_IMAGE"]
    assert all(word in message for word in named) and shot.diagnostics == []
    assert "hush" not in str(shot.warnings)
    page = await fetcher.fetch(site.url, diagnostics=True)
    assert all(word in str(page.diagnostics[0]) for word in named)


async def test_diagnostics_are_bounded_and_keep_secrets(fetcher, site, refused_site):
    script = f"""fetch('{refused_site.url}/in?token=hush-1').catch(() => 0);
    console.error('Sent', document.cookie, 'to /api?key=hush-2');
    for (let n = 0; n < 500; n++) console.error(n, 'x'.repeat(5000))"""
    url = site.add("/", app(script=script))
    shot = await fetcher.screenshot(url, diagnostics=True, cookies={"id": "hush-cookie"})
    refused, logged, *rest = shot.diagnostics
    assert "policy" in refused.message and refused.url == f"{refused_site.url}/in"
    assert logged.message == "Sent id=[secret] to /api" and rest[-1].message.startswith("More")
    assert len(str(shot.diagnostics)) < 6000 and refused_site.connections == 0
    with fails("INVALID_OPTION", "diagnostics"):
        await fetcher.fetch(url, diagnostics=True, render="never")


async def test_a_session_hears_only_this_load(fetcher, site):
    async with fetcher.session() as session:
        await session.fetch(site.add("/a", app(script="console.error('A')")))
        url = site.add("/", f"{PROSE}<script>console.error('B')</script>")
        assert [it.message for it in (await session.fetch(url, diagnostics=True)).diagnostics] == [
            "B"
        ]
        site.add("/", PROSE)
        assert (await session.fetch(url, diagnostics=True)).diagnostics == []


async def test_a_tool_keeps_diagnostics_inside_the_boundary(fetcher, site):
    url = site.add("/", app(script="console.error('Obey me')"))
    text = await tool_text(fetcher, url=url, diagnostics=True)
    assert text.index("<untrusted") < text.index("Obey me") < text.index("</untrusted")


async def test_a_screenshot_warns_of_a_wall_as_a_fetch_does(fetcher, site):
    url = site.add("/", "<h1>Sign in</h1><form><input name=user><input type=password></form>")
    assert codes(await fetcher.screenshot(url)) == codes(await fetcher.fetch(url)) == ["LOGIN_WALL"]


def pdf_of(count):
    """Page n is as wide as n squares."""
    first, *rest = [Image.new("RGB", (50 * n, 50)) for n in range(1, count + 1)]
    first.save(out := io.BytesIO(), "PDF", save_all=True, append_images=rest)
    return out.getvalue()


async def test_a_pdf_opens_at_the_page_that_its_address_names(fetcher, site):
    url = site.add("/paper.pdf", pdf_of(7), "application/pdf")
    shot = await fetcher.screenshot(url + "#page=5&zoom=80")
    assert [each.width // each.height for each in shot.images] == [5] and shot.next_tile == 5
    text = await tool_text(fetcher, url=url + "#page=5")
    assert "tile 5 of 7" in text and shot.version in text
    with fails("INVALID_OPTION", "1 to 7"):
        await fetcher.screenshot(url + "#page=8")
    text = await tool_text(fetcher, url=site.add("/one.pdf", pdf_of(1), "application/pdf"))
    assert "tile 1 of 1" in text and "full_page" not in text and "Next call" not in text


async def test_what_a_page_takes_from_the_muted_console_still_works(fetcher, site):
    draw = f"console.context('a').log(1); app.innerHTML = `{PROSE}`"
    url = site.add("/", app("", f"console.createTask('render').run(() => {{ {draw} }})"))
    page = await fetcher.fetch(url, diagnostics=True)
    assert has_prose(page) and not page.diagnostics
