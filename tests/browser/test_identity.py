import json
import re

import pytest
from sites import PROSE, app

from browserfetch import Fetcher, Settings
from browserfetch.network import identity

NAMES = ("User-Agent", "Sec-CH-UA", "Sec-CH-UA-Mobile", "Sec-CH-UA-Platform")
WINDOWS = "Mozilla/5.0 (Windows NT 10.0; Win64; x64) Chrome/131.0.0.0 Safari/537.36"
SCRIPT = "fetch('/script'); app.append(JSON.stringify(navigator.userAgentData))"


@pytest.mark.parametrize("own", [None, WINDOWS, "Mine/1"])
async def test_both_routes_claim_to_be_the_same_browser(policy, site, own):
    async with Fetcher(policy, Settings(**{"user_agent": own} if own else {})) as fetcher:
        page = await fetcher.fetch(site.add("/", app(script=SCRIPT)), format="text")
        await fetcher.fetch(site.add("/plain", PROSE))
    plain, script = (site.requests(path)[0].headers for path in ("/plain", "/script"))
    assert [plain[name] for name in NAMES] == [script[name] for name in NAMES]
    assert plain["User-Agent"] == own or not own
    assert "Headless" not in f"{script}{page.content}"
    if major := re.search(r"Chrome/(\d+)", plain["User-Agent"]):
        brands = json.loads(page.content[page.content.index("{") :])["brands"]
        assert {"brand": "Chromium", "version": major[1]} in brands
        assert f'"Chromium";v="{major[1]}"' in plain["Sec-CH-UA"]
    else:
        assert plain["Sec-CH-UA"] is None


def test_the_default_follows_the_browser_that_started():
    settings = Settings(chromium="another-chromium")
    identity.note_browser(settings, "141.0.7390.37")
    assert " Chrome/141.0.0.0 " in identity.user_agent(settings)
