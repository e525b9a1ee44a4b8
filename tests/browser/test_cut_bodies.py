"""A body that we read for the browser ends in the same way whether or not it was cut."""

import subprocess
import zlib
from pathlib import Path
from urllib.parse import urlencode

import playwright
import pytest
import trustme
from checks import codes
from sites import PROSE, app

from browserfetch import Fetcher, Settings

NODE = Path(playwright.__file__).parent / "driver/node"


def broken_off(text, content_type, framing):
    """From a server that closes every connection, so that hanging up says nothing."""

    def answer(it):
        body, headers = text.encode(), {"Connection": "close", "Cache-Control": "max-age=999"}
        if framing == "chunked":
            body, headers["Transfer-Encoding"] = b"%x\r\n%s\r\n" % (len(body), body), "chunked"
        else:
            packer = zlib.compressobj(wbits=31)
            body = packer.compress(body) + packer.flush(zlib.Z_SYNC_FLUSH)
            headers |= {"Content-Encoding": "gzip", "Content-Length": len(body) + 50}
        it.start(content_type, headers=headers)
        it.wfile.write(body)
        it.close_connection = True

    return answer


@pytest.mark.parametrize("framing", ["chunked", "gzip"])
async def test_a_session_warns_of_a_cut_script(fetcher, site, framing):
    site.add("/a.js", broken_off("app.append('One');", "text/javascript", framing))
    site.add("/", app(markup="<script defer src=/a.js></script>"))
    async with fetcher.session() as session:
        assert codes(await session.fetch(site.url)) == ["REQUEST_FAILED"]


@pytest.mark.parametrize(("end", "expected"), [("", ["REQUEST_FAILED"]), ("</html>", [])])
async def test_a_page_that_a_script_leads_to_warns_if_it_is_cut(fetcher, site, end, expected):
    site.add("/next", broken_off(f"<html>{PROSE}{end}", "text/html", "chunked"))
    site.add("/", app("", "location = '/next'"))
    assert codes(await fetcher.fetch(site.url)) == expected


async def test_a_file_that_a_script_leads_to_warns_if_it_is_cut(fetcher, site):
    def answer(it):
        it.start("text/markdown", headers={"Transfer-Encoding": "chunked"})
        it.wfile.write(b"b\r\n# The start\r\n")

    site.add("/next", answer)
    site.add("/", app("", "location = '/next'"))
    page = await fetcher.fetch(site.url)
    assert page.content_type == "text/markdown" and "REQUEST_FAILED" in codes(page)


@pytest.fixture(scope="module")
async def http2(policy, tmp_path_factory):
    """A fetcher that trusts the server, and a function that makes its URLs."""
    folder, authority = tmp_path_factory.mktemp("http2"), trustme.CA()
    authority.cert_pem.write_to_path(folder / "ca.pem")
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(folder / "key")
    command = [NODE, Path(__file__).with_name("http2_site.mjs"), folder / "key"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as server:  # noqa: ASYNC220
        try:
            origin = f"https://127.0.0.1:{int(server.stdout.readline())}"
            async with Fetcher(policy, Settings(ca_bundle=folder / "ca.pem")) as trusting:
                yield trusting, lambda **query: f"{origin}/?{urlencode(query)}"
        finally:
            server.kill()


ENDS = [("reset", ""), ("reset", "gzip"), ("drop", ""), ("whole", ""), ("whole", "gzip")]


@pytest.mark.parametrize(("end", "framing"), ENDS)
async def test_a_script_that_is_cut_over_http2(http2, site, end, framing):
    fetcher, url = http2
    script = url(text="app.append('One');", type="text/javascript", end=end, framing=framing)
    site.add("/", app(markup=f"<script defer src='{script}'></script>"))
    async with fetcher.session() as session:
        assert codes(await session.fetch(site.url)) == ["REQUEST_FAILED"] * (end != "whole")


@pytest.mark.parametrize(
    ("end", "framing", "text"),
    [
        ("reset", "", f"<html>{PROSE}"),
        ("reset", "gzip", f"<head></head><body>{PROSE}"),
        ("drop", "", PROSE),
        ("whole", "gzip", f"<html>{PROSE}</html>"),
        ("whole", "", f"<html lang=en><title>Minified</title><body class=a>{PROSE}"),
    ],
    ids=["reset", "reset gzip", "drop", "whole", "no optional tags"],
)
async def test_a_page_that_is_cut_over_http2(http2, site, end, framing, text):
    fetcher, url = http2
    onward = url(text=text, type="text/html", end=end, framing=framing)
    page = await fetcher.fetch(site.add("/", app("", f"location = '{onward}'")))
    assert codes(page) == ["REQUEST_FAILED"] * (end != "whole")
