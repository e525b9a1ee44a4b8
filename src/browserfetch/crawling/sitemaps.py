"""The pages that a site lists itself, in sitemaps and llms.txt."""

import re
import zlib
from collections import deque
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
    waiting = deque(_on_origin([*await site.sitemaps(), *usual], scope.origin))
    seen: set[str] = set()
    while waiting:
        if (address := waiting.popleft()) in seen:
            continue
        if len(seen) == MAX_SITEMAPS:
            gaps.append(f"Only the first {MAX_SITEMAPS} sitemaps were read.")
            return
        seen.add(address)
        try:
            download = await site.download(address, MAX_SITEMAP_BYTES)
            entries, is_index, whole = await anyio.to_thread.run_sync(_entries, download)
        except (PolicyDenied, TooManyRedirects):
            continue
        except (FetchError, zlib.error) as error:
            gaps.append(f"{address} could not be read: {error}")
            continue
        if not whole:
            gaps.append(f"{address} is cut off, or larger than {MAX_SITEMAP_BYTES:,} bytes.")
        if is_index:
            waiting += _on_origin(entries, scope.origin)
        else:
            for entry in entries:
                yield entry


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
