"""Forms and lists are worked in two calls of a real MCP client, from what the first reply says."""

import json
import re

import pytest
from mcp_client import LOOPBACK, connect, text_of
from sites import PROSE, app

LOGIN = """<nav><a href=/elsewhere>Sign in</a></nav><h1>Sign in</h1><form action=/account>
<label>Email * <input name=user></label><label for=p>Password:</label>
<input id=p type=password name=word><button>Sign in</button></form>"""
LIST = (
    f"<h1>Stock</h1>{PROSE}<ul id=list><li>Item 0.</ul><button id=more>Load more (3 left)</button>"
)
MORE = """let n = 0; more.onclick = async () => { more.disabled = true;
const text = await (await fetch(`/echo?text=Item ${++n}.`)).text();
list.insertAdjacentHTML('beforeend', `<li>${text}`); more.disabled = false;
more.textContent = `Load more (${3 - n} left)`; if (n == 3) more.remove() }"""


@pytest.fixture(scope="module")
async def client():
    async with connect(*LOOPBACK, "--allow-option", "actions") as connected:
        yield connected


def labels(reply):
    inside = re.search(r"<(untrusted-\w+)>(.*)</\1>", reply, re.S)[2]
    return dict(re.findall(r'^- (\w+) "(.*)" \(', inside, re.M))


async def test_a_login(client, site):
    site.add("/account", f"<h1>Welcome, Ada</h1>{PROSE}")
    url = site.add("/", LOGIN)
    named = labels(await text_of(client, url=url, controls=True))
    actions = [
        {"type": "fill", "text": named["text"], "value": "ada"},
        {"type": "fill", "text": named["password"], "value": "hunter2"},
        {"type": "click", "text": named["button"]},
    ]
    reply = await text_of(client, url=url, actions=actions, timeout=90)
    assert "# Welcome, Ada" in reply and "/account?user=ada&word=hunter2" in reply


async def test_a_search_box_that_a_script_draws(client, site):
    box = f"<h1>Docs</h1>{PROSE}<input type=search id=q placeholder='Search docs…'><p id=out></p>"
    script = "q.onkeydown = e => e.key == 'Enter' && (out.textContent = 'Found: ' + q.value)"
    url = site.add("/", app(box, script))
    label = labels(await text_of(client, url=url, controls=True, timeout=90))["search"]
    actions = [{"type": "fill", "text": label, "value": "saws"}, {"type": "press", "key": "Enter"}]
    assert "Found: saws" in await text_of(client, url=url, actions=actions, timeout=90)


@pytest.mark.parametrize(
    "html", [app(LIST, MORE), f"{LIST}<script>{MORE}</script>"], ids=["app", "sent"]
)
async def test_a_list_that_loads_more(client, site, html):
    url = site.add("/", html)
    first = await text_of(client, url=url, timeout=90)
    action = json.loads(re.search(r"FEED_CUT: .*?(\{.*\})", first)[1])
    second = await text_of(client, url=url, actions=[action], timeout=90)
    assert re.findall(r"Item (\d)", second) == list("0123") and "FEED_CUT" not in second


async def test_controls_are_offered_only_with_actions(tools, site):
    assert "controls" not in tools.definitions("anthropic")[0]["input_schema"]["properties"]
