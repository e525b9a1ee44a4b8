"""A body that we read for the browser ends in the same way whether or not it was cut."""

import zlib

import pytest
from checks import codes
from sites import PROSE, app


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
