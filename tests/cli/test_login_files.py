import json
import time

import pytest
from sites import PROSE

from browserfetch import Fetcher, InvalidOption, Settings

# As Cookie-Editor and EditThisCookie write them.
EXPORTED = {
    "domain": "127.0.0.1", "hostOnly": True, "httpOnly": True, "path": "/", "secure": False,
    "session": False, "storeId": None, "id": 1, "sameSite": "unspecified",
    "expirationDate": time.time() + 9999.5, "name": "sid", "value": "1",
}  # fmt: skip


@pytest.mark.parametrize(
    ("setting", "encoding", "render"),
    [("cookies_file", "utf-8-sig", "always"), ("cookies_file", "utf-16", "never"), ("storage_state", "utf-8", "never")],
)  # fmt: skip
async def test_cookies_are_read_as_extensions_export_them(
    policy, site, tmp_path, setting, encoding, render
):
    listed = [
        EXPORTED,
        EXPORTED | {"name": "tab", "session": True, "expirationDate": None, "sameSite": None},
        EXPORTED | {"name": "old", "expirationDate": 1000.5},
        EXPORTED | {"name": "other", "domain": ".example.com", "hostOnly": False},
    ]
    (file := tmp_path / "cookies.json").write_text(json.dumps(listed, indent=2), encoding)
    url = site.add("/", f"{PROSE}<script>fetch('/data')</script>")
    async with Fetcher(policy, Settings(**{setting: file})) as fetcher:
        await fetcher.fetch(url, render=render)
        sent = site.requests("/data" if render == "always" else "/")[0].headers["Cookie"]
        assert sorted(sent.split("; ")) == ["sid=1", "tab=1"]
        file.write_text('[{"value": "secret"}]')
        with pytest.raises(InvalidOption, match=f"{setting} is not") as caught:
            await fetcher.fetch(url)
    assert "secret" not in caught.value.message


async def test_a_session_reads_a_login_file_again_when_it_changes(policy, site, tmp_path):
    (file := tmp_path / "cookies.json").write_text(json.dumps([EXPORTED]))
    url = site.add("/", PROSE, headers={"Set-Cookie": "seen=1"})
    async with (
        Fetcher(policy, Settings(cookies_file=file)) as fetcher,
        fetcher.session() as session,
    ):
        await session.fetch(url)
        file.write_text(json.dumps([EXPORTED | {"name": "token", "value": "22"}]))
        await session.fetch(url, fresh=True)
    sent = [sorted(each.headers["Cookie"].split("; ")) for each in site.requests("/")]
    assert sent == [["sid=1"], ["seen=1", "token=22"]]
