"""A response is read as Chromium reads it, and part of one never passes for the whole."""

import gzip
import sys
import time
import zlib

import brotli
import pytest
from clients import fetches

from browserfetch.network.codings import Decoder
from browserfetch.network.download import BodyCut, Download
from browserfetch.policy.urls import parse

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

TEXT = b"".join(b"<p>Paragraph %d</p>" % (number * 7919) for number in range(100))
ENCODED = [
    ("gzip", gzip.compress),
    ("X-Gzip", gzip.compress),
    ("deflate", zlib.compress),
    ("deflate", lambda data: zlib.compress(data, wbits=-15)),
    ("br", lambda data: brotli.compress(data, quality=2)),
    ("zstd", zstd.compress),
    ("gzip, identity, br", lambda data: brotli.compress(gzip.compress(data), quality=2)),
]
each_coding = pytest.mark.parametrize(("name", "pack"), ENCODED, ids=[each[0] for each in ENCODED])


def head(name, *values):
    return Download(parse("http://a.test/docs/old"), 200, "OK", [(name, v) for v in values], b"")


@each_coding
def test_a_stream_is_finished_at_its_last_byte_and_no_earlier(name, pack):
    decoder, body, finished = Decoder(name), b"", []
    for byte in pack(TEXT):
        body += b"".join(decoder.decode(bytes([byte])))
        finished.append(decoder.finished)
    assert body == TEXT and finished[-1] and not any(finished[:-1])


@each_coding
def test_a_bomb_comes_out_whole_in_small_pieces(name, pack):
    decoder = Decoder(name)
    sizes = [len(piece) for piece in decoder.decode(pack(bytes(8 * 2**20)))]
    assert sum(sizes) == 8 * 2**20 and max(sizes) <= 2**20 and decoder.finished


@each_coding
async def test_a_cut_or_unfitting_body_is_a_failed_transfer(site, name, pack):
    encoding, whole = {"Content-Encoding": name}, pack(TEXT)
    async with fetches() as session:
        assert (await session.get(site.add("/", whole, headers=encoding))).body == TEXT
        assert (await session.get(site.add("/", b"", headers=encoding))).body == b""
        for body in (whole[: len(whole) // 2], TEXT, lambda it: it.start(headers=encoding)):
            with pytest.raises(BodyCut):
                await session.get(site.add("/", body, headers=encoding))


@pytest.mark.parametrize(
    ("name", "body"),
    [
        ("gzip", gzip.compress(TEXT[:99]) + gzip.compress(TEXT[99:])),
        ("zstd", zstd.compress(TEXT[:99]) + zstd.compress(TEXT[99:])),
        ("gzip", gzip.compress(TEXT) + b"\n<!-- cached -->"),
        ("deflate", zlib.compress(TEXT) + b"\n"),
        ("UTF-8", TEXT),
    ],
    ids=["members", "frames", "junk", "newline", "no coding"],
)
async def test_odd_but_whole_bodies_are_read(site, name, body):
    async with fetches() as session:
        download = await session.get(site.add("/", body, headers={"Content-Encoding": name}))
    assert download.body == TEXT


@pytest.mark.parametrize("span", ["bytes 0-3/8", "bytes 4-7/8", "bytes 0-3/*", None])
async def test_a_part_is_an_error_unless_it_was_asked_for(site, span):
    url = site.add("/", "half", status=206, headers={"Content-Range": span})
    async with fetches() as session:
        with pytest.raises(BodyCut, match="206"):
            await session.get(url)
        assert (await session.get(url, own={"Range": "bytes=0-3"})).truncated


async def test_a_206_of_everything_is_whole_only_if_everything_came(site):
    span = {"Content-Range": "bytes 0-3/4"}
    async with fetches() as session:
        download = await session.get(site.add("/", "full", status=206, headers=span))
        assert (download.body, download.truncated) == (b"full", False)
        with pytest.raises(BodyCut):
            await session.get(site.add("/", "fu", status=206, headers=span))


@pytest.mark.parametrize(
    ("values", "chosen"),
    [
        (["text/plain", "text/html"], "text/html"),
        (["text/html; charset=gbk", "text/html"], "text/html; charset=gbk"),
        (["text/html;charset=gbk, text/html;charset=utf-8"], "text/html;charset=utf-8"),
        (["text/plain; charset=gbk", "text/html"], "text/html"),
        (["text/html", "*/*", "nonsense", ""], "text/html"),
        (['text/html; note="a, text/plain"'], 'text/html; note="a, text/plain"'),
        ([], ""),
    ],
)
def test_of_two_content_types_the_last_counts(values, chosen):
    assert head("content-type", *values).content_type == chosen


@pytest.mark.parametrize(
    "form",
    ["%a, %d %b %Y %H:%M:%S GMT", "%A, %d-%b-%y %H:%M:%S GMT", "%a %b %e %H:%M:%S %Y", "600"],
)
def test_retry_after_is_read_in_every_form_and_time_zone(monkeypatch, form):
    value = time.strftime(form, time.gmtime(time.time() + 600))
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "JST-9")
        time.tzset()
        waits = [head("retry-after", *values).retry_after for values in ([value], [value] * 2)]
    time.tzset()
    assert waits == pytest.approx([600, 600], abs=60)


@pytest.mark.parametrize("value", ["", "soon", "-5", "Fri, 01 Jan 99999 00:00:00 GMT", "²"])
def test_a_retry_after_that_makes_no_sense_is_none(value):
    assert head("retry-after", value).retry_after is None


@pytest.mark.parametrize(
    ("value", "target"),
    [
        ("0; url=/new", "http://a.test/new"),
        ("1.5,URL = 'new?a=1,2' rest", "http://a.test/docs/new?a=1,2"),
        ("0 ; https://b.test/it's", "https://b.test/it's"),
        ("0", None),
        ("0; ", None),
        ("0; url=", None),
        ("0; url=old#top", None),
        ("600; url=/logout", None),
        ("0; url=file:///etc/passwd", None),
        ("url=/new", None),
    ],
)
def test_a_refresh_header_leads_on_only_to_another_page_and_soon(value, target):
    found = head("refresh", value).refresh
    assert (found and found.href) == target


async def test_the_caller_hears_of_a_redirect_in_time_to_stop_it(site):
    async def refuse(target, status):
        raise LookupError(target.href, status)

    async with fetches() as session:
        with pytest.raises(LookupError) as caught:
            await session.get(f"{site.url}/redirect?to=/next", on_redirect=refuse)
    assert caught.value.args == (f"{site.url}/next", 302) and not site.requests("/next")
