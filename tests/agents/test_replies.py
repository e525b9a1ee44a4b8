"""What a reply says besides the content: what was left out, and how old the result is."""

import json
import re

import pytest
from sites import PROSE

from browserfetch.agents.replies import Call, of_page
from browserfetch.results import Page

BOUNDARY = re.compile(r"<(untrusted-\w{12})>.*</\1>", re.DOTALL)
SIDE = "The office is closed for the whole of August, and letters will wait."


async def reply(tools, arguments):
    result = await tools.run("mcp", {"name": "web_fetch", "arguments": arguments})
    return result["content"][0]["text"]


async def test_the_reply_gives_the_call_for_prose_that_was_left_out(tools, site):
    url = site.add("/a", f"<main><h1>Queues</h1>{PROSE}</main><aside><p>{SIDE}</p></aside>")
    text = await reply(tools, {"url": url})
    outside = BOUNDARY.sub("", text)
    assert SIDE in text
    assert "August" not in outside
    offered = re.search(rf"Left out: {len(SIDE)} characters .*: web_fetch (.*)", outside)
    whole = await reply(tools, json.loads(offered[1]))
    assert f"\n\n{SIDE}" in whole
    assert "Left out" not in whole


async def test_menus_and_hidden_text_are_not_mentioned(tools, site):
    html = f"<nav><a href=/>Home</a></nav><main>{PROSE}<p hidden>{SIDE}</p></main>"
    text = await reply(tools, {"url": site.add("/a", html)})
    assert "Left out" not in text
    assert "August" not in text


@pytest.mark.parametrize(("age", "said"), [(0, None), (0.2, "1 s"), (95, "95 s"), (290, "5 min")])
def test_a_cached_result_says_how_old_it_is(age, said):
    page = Page(url="https://example.com/", requested_url="", status=200, age=age)
    text = of_page(page, Call("fetch", {}), "All.", with_outline=False).text
    found = re.search(r"From the cache, (.*) old", text)
    assert (found and found[1]) == said
