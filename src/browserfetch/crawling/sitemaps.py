"""The pages that a site lists itself, in sitemaps and llms.txt."""

import asyncio
import re
import zlib
from collections.abc import AsyncIterator, Iterable

import anyio.to_thread
from w3lib.html import replace_entities

from browserfetch.crawling.scope import Scope, place_of
from browserfetch.crawling.site import Site
from browserfetch.errors import FetchError, PolicyDenied, TooManyRedirects
from browserfetch.network.download import Download
from browserfetch.reading.sniff import decode, sniff
from browserfetch.reading.text import read_text

MAX_SITEMAPS = 100
MAX_SITEMAP_BYTES = 50 * 1024 * 1024

# Not an XML parser: real sitemaps have bare ampersands, and entities are never expanded this way.
_LOC = re.compile(r"<(?!image:|video:)(?:\w+:)?loc>\s*+(?:<!\[CDATA\[([^<>]*)\]\]>|([^<]*+))")
_INDEX = re.compile(r"<(\w+:)?sitemapindex\b")


async def listed_pages(site: Site, scope: Scope, gaps: list[str]) -> AsyncIterator[str]:
    """Adds to `gaps` each list that exists, or may, and could not be read to its end."""
    names = ("sitemap.xml", "llms.txt")
    usual = [scope.origin + folder + name for name in names for folder in (scope.folder, "/")]
    known = dict.fromkeys(_on_origin([*await site.sitemaps(), *usual], scope.origin))
    done = 0
    while batch := list(known)[done : min(done + site.width, MAX_SITEMAPS)]:
        done += len(batch)
        for entries, is_index, gap in await asyncio.gather(*(_read(site, each) for each in batch)):
            gaps += filter(None, [gap])
            if is_index:
                known |= dict.fromkeys(_on_origin(entries, scope.origin))
            else:
                for entry in entries:
                    yield entry
    if len(known) > done:
        gaps.append(f"Only the first {MAX_SITEMAPS} sitemaps were read.")


async def _read(site: Site, address: str) -> tuple[list[str], bool, str]:
    """The addresses, whether they are further sitemaps, and why some may be missing."""
    try:
        download = await site.download(address, MAX_SITEMAP_BYTES)
        entries, is_index, whole = await anyio.to_thread.run_sync(_entries, download)
    except (PolicyDenied, TooManyRedirects):
        return [], False, ""
    except (FetchError, zlib.error) as error:
        return [], False, f"{address} could not be read: {error}"
    cut = f"{address} is cut off, or larger than {MAX_SITEMAP_BYTES:,} bytes."
    return entries, is_index, "" if whole else cut


def _on_origin(addresses: Iterable[str], origin: str) -> list[str]:
    places = (place_of(address, origin) for address in addresses)
    return [place.url for place in places if place and place.origin == origin]


def _entries(download: Download) -> tuple[list[str], bool, bool]:
    """The addresses, whether they are further sitemaps, and whether that is all of them."""
    body, whole = download.body, not download.truncated
    if not download.ok:
        return [], False, True
    if body.startswith(b"\x1f\x8b"):
        unpacker = zlib.decompressobj(zlib.MAX_WBITS | 16)
        body = unpacker.decompress(body, MAX_SITEMAP_BYTES)
        whole = unpacker.eof
    text = decode(body, "", "text")
    if found := _LOC.findall(text):
        entries = [
            raw or re.sub(r"&#?\w+;", lambda m: replace_entities(m[0]), escaped)
            for raw, escaped in found
        ]
        return entries, bool(_INDEX.search(text)), whole
    if sniff(body, download.content_type)[0] == "html" or text.lstrip().startswith("<"):
        return [], False, True  # An app's answer to every path, or an empty sitemap.
    links = read_text(text, download.url.href, markdown=True).links
    return [link.url for link in links], False, whole
