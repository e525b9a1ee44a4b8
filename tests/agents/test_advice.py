import pytest
from mcp import Client, types
from sites import PROSE

from browserfetch import Fetcher, Settings
from browserfetch.agents import specs
from browserfetch.agents.advice import for_command, for_route, for_tool
from browserfetch.agents.mcp_server import build_server

LOGIN = (
    "<h1>Sign in</h1><form><input name=email><input type=password><button>Sign in</button></form>"
)
CLICK = 'It has more. To go on, use the action {"type": "click", "text": "More. Use cookies"}.'


@pytest.mark.parametrize(
    ("message", "spec", "fitted"),
    [
        ("It is blank. So wait_for or actions may help.", specs.SCREENSHOT, "It is blank. So wait_for may help."),
        ("It is bare. Try main_content=False, wait_for or a screenshot.", specs.SCREENSHOT, "It is bare. Try wait_for or a screenshot."),
        ("It crashed. Try render=never.", specs.SCREENSHOT, "It crashed."),
        ("It crashed. Try render=never.", specs.FETCH, "It crashed. Try render=never."),
        ("30 s ran out. A longer timeout may help.", specs.SEARCH, "30 s ran out."),
        (CLICK, specs.FETCH, "It has more. Acting on the page would get more, and the user has not allowed it."),
        (CLICK, specs.FETCH.adapted("", ["actions"]), CLICK),
        ("It is shut. Pass cookies or headers.", specs.FETCH.adapted("", ["headers"]), "It is shut. Pass headers."),
        ("No such section. The nearest are: cookies, actions.", specs.FETCH, "No such section. The nearest are: cookies, actions."),
    ],
)  # fmt: skip
def test_a_tool_is_advised_only_what_it_takes(message, spec, fitted):
    assert for_tool(message, spec.offered) == fitted


def test_a_command_is_advised_its_own_flags():
    message = "It is bare. Try main_content=False, wait_for or a screenshot."
    assert for_command(message, ["main_content", "wait_for"]).endswith(
        "Try --no-main-content, --wait-for or a screenshot."
    )
    assert for_command(message, ["main_content"]).endswith("--no-main-content or a screenshot.")
    assert for_command(CLICK, ["actions"]) == CLICK


@pytest.mark.parametrize("status", [200, 401])
async def test_a_wall_does_not_ask_a_model_for_cookies_that_it_cannot_pass(fetcher, site, status):
    url = site.add("/", LOGIN, status=status)
    for allowed in ([], ["cookies"]):
        async with Client(build_server(fetcher, allow_options=allowed)) as client:
            text = (await client.call_tool("fetch", {"url": url})).content[0].text
        assert ("cookies" in text, "browserfetch login" in text) == (bool(allowed), not allowed)
        assert "headers" not in text and "storage_state" not in text


@pytest.mark.parametrize(
    ("name", "setting", "most"),
    [
        ("Visual Studio Code - Insiders", None, 8_000),
        ("codex-mcp-client", None, 20_000),
        ("gemini-cli-mcp-client", None, 40_000),
        ("claude-code", None, 50_000),
        ("Visual Studio Code", 12_000, 12_000),
    ],
)
async def test_a_result_fits_the_client(policy, site, name, setting, most):
    parts = "".join(f"<h2>Teil {n} über Hobel</h2>{PROSE}" for n in range(120))
    arguments = {"url": site.add("/", parts), "max_length": 10**6}
    async with (
        Fetcher(policy, Settings(mcp_result_bytes=setting)) as fetcher,
        Client(
            build_server(fetcher), client_info=types.Implementation(name=name, version="1")
        ) as client,
    ):
        text = (await client.call_tool("fetch", arguments)).content[0].text
    assert 0.75 * most < len(text.encode()) <= most
    assert "Next call" in text and "From the cache" not in text


@pytest.mark.parametrize(
    ("advice", "fitted"),
    [
        ("To go on, set max_pages=10.", ""),
        ("controls=True lists what could be pressed for the rest.", ""),
        ('To go on, use the action {"type": "click", "text": "More"}.', ""),
        ('Call again with section="Pages 3-9".', ""),
        ("Or use screenshot with start_tile=2 to see the pages.", "Or use screenshot to see the pages."),
        ("Try render=never, or raise page_memory.", "Try X-Engine: curl, or raise page_memory."),
    ],
)  # fmt: skip
def test_a_route_is_advised_only_what_its_api_has(advice, fitted):
    found = for_route(f"It is cut. {advice}", {"render=never": "X-Engine: curl"})
    assert found == f"It is cut. {fitted}".strip()


def test_advice_on_a_pdf_reaches_a_tool_and_a_command():
    scan = "It is a scan. Use screenshot with start_tile=2 to see the pages."
    assert for_tool(scan, specs.FETCH.offered) == scan
    cut = 'It is cut. Call again with section="Pages 3-9".'
    assert for_command(cut, ["section"]).endswith('with --section "Pages 3-9".')
