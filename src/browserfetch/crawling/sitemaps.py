"""The pages that a site lists itself: in sitemaps (XML, RSS, Atom or text) and in llms.txt.

A sitemap that the site names is a promise of pages, so one that cannot be read leaves a gap. The
usual names are only guesses, and a site may well have nothing there.
"""

import asyncio
import re
import zlib
from collections.abc import AsyncIterator, Iterable, Iterator
from itertools import islice
from typing import NamedTuple

import anyio.to_thread
from w3lib.html import replace_entities

from browserfetch.crawling.scope import MAX_URLS, page_url
from browserfetch.crawling.site import Site
from browserfetch.errors import FetchError, PolicyDenied, TooManyRedirects
from browserfetch.network.download import Download
from browserfetch.readers.markdown import layout_of
from browserfetch.readers.sniff import decode
from browserfetch.readers.text import links_of

MAX_SITEMAPS = 100
MAX_SITEMAP_BYTES = 50 * 1024 * 1024

# Not an XML parser: real sitemaps have bare ampersands, and entities are never expanded this way.
_ROOT = re.compile(r"<(?:\w++:)?(urlset|sitemapindex|rss|RDF|feed)\b[^<>]*+>")
_TEXT = r"\s*+(?:<!\[CDATA\[([^<>]*)\]\]>|([^<]*+))"
_LOC = re.compile(rf"<(?!image:|video:)(?:\w++:)?loc>{_TEXT}")
_RSS_LINK = re.compile(rf"<link>{_TEXT}")
_ATOM_LINK = re.compile(
    r"""<(?:\w++:)?link\s(?![^<>]*?\brel=["'](?!alternate))[^<>]*?\bhref=["']()([^"'<>]*+)"""
)
_ENTRY = {"rss": _RSS_LINK, "RDF": _RSS_LINK, "feed": _ATOM_LINK}
# Nor a Markdown reader, which for a list of this size would need gigabytes of this process.
_URL_LINE = re.compile(r"^[ \t]*+(https?://[^\s<>]++)[ \t\r]*+$", re.M)


class _Listing(NamedTuple):
    entries: tuple[str, ...] = ()
    is_index: bool = False
    """Whether the entries are further sitemaps."""
    fault: str = ""
    """Why some may be missing."""


async def listed_pages(
    site: Site, origin: str, folders: Iterable[str], gaps: list[str]
) -> AsyncIterator[str]:
    """Adds to `gaps` each list that exists, or may, and could not be read to its end."""
    usual = [origin + folder + name for name in ("sitemap.xml", "llms.txt") for folder in folders]
    named = dict.fromkeys(_sitemaps(await site.sitemaps(gaps), origin))
    known, done = named | dict.fromkeys(usual), 0
    while batch := list(known)[done : min(done + site.width, MAX_SITEMAPS)]:
        done += len(batch)
        listings = await asyncio.gather(*(_read(site, each, each in named) for each in batch))
        for address, listing in zip(batch, listings, strict=True):
            if listing.fault:
                gaps.append(f"{address.partition('?')[0]} could not be read: {listing.fault}")
            if listing.is_index:
                named |= dict.fromkeys(_sitemaps(listing.entries, origin))
                known |= named
            else:
                for entry in listing.entries:
                    yield _respelled(entry, address, origin)
    if len(known) > done:
        gaps.append(f"Only the first {MAX_SITEMAPS} sitemaps were read.")


async def _read(site: Site, address: str, is_named: bool) -> _Listing:
    try:
        download = await site.download(address, MAX_SITEMAP_BYTES)
        if download.ok:
            listing = await anyio.to_thread.run_sync(_listing, download)
            return listing or _Listing(fault="It is no sitemap." if is_named else "")
        if is_named or await _is_withheld(site, address, download.status):
            return _Listing(fault=f"The server answered {download.status}.")
    except (PolicyDenied, TooManyRedirects) as error:
        return _Listing(fault=error.message if is_named else "")
    except (FetchError, zlib.error) as error:
        return _Listing(fault=str(error))
    return _Listing()


async def _is_withheld(site: Site, address: str, status: int) -> bool:
    """Amazon S3 answers 403 for every file that it lacks, so a made-up name is asked for too."""
    if status not in (401, 403):
        return False
    folder, _, name = address.rpartition("/")
    return (await site.download(f"{folder}/no-such-{name}", 1)).status != status


def _sitemaps(addresses: Iterable[str], origin: str) -> list[str]:
    """Makes them absolute. A sitemap on the site's own host gets the site's own scheme."""
    places = filter(None, (page_url(address, origin) for address in addresses))
    host = origin.partition("//")[2]
    return [
        (each._replace(origin=origin) if each.origin.partition("//")[2] == host else each).url
        for each in places
    ]


def _respelled(address: str, sitemap: str, origin: str) -> str:
    """A sitemap often still says http://, differs from the site by a www, or gives only paths."""
    if "://" not in address and (place := page_url(address, sitemap)):
        address = place.url
    _, _, rest = address.partition("//")
    host, slash, path = rest.partition("/")
    same = host.lower().removeprefix("www.") == origin.partition("//")[2].removeprefix("www.")
    return origin + slash + path if same else address


def _listing(download: Download) -> _Listing | None:
    """None for what is no list at all, such as an app's answer to every path."""
    body, whole = download.body, not download.truncated
    if body.startswith(b"\x1f\x8b"):
        unpacker = zlib.decompressobj(zlib.MAX_WBITS | 16)
        body = unpacker.decompress(body, MAX_SITEMAP_BYTES)
        whole = unpacker.eof
    text, kind = decode(body, "", "text").strip(), ""
    if not text.startswith("<"):
        found = _links(text, download.url.href)
    elif root := _ROOT.search(text):
        kind = root[1]
        places = _ENTRY.get(kind, _LOC).finditer(text)
        found = ((each[1] or _unescaped(each[2] or "")).strip() for each in places)
        whole &= root[0].endswith("/>") or bool(re.search(rf"</(?:\w++:)?{kind}\s*+>", text))
    elif text.startswith("<?xml") and "<html" not in text:
        return _Listing(fault="It is cut off, or no sitemap.")
    else:
        return None
    entries = tuple(islice(found, MAX_URLS))
    fault = "" if whole else f"It is cut off, or larger than {MAX_SITEMAP_BYTES:,} bytes."
    if next(found, None) is not None:
        fault = f"It has more than {MAX_URLS:,} entries."
    return _Listing(entries, kind == "sitemapindex", fault)


def _links(text: str, base: str) -> Iterator[str]:
    """The addresses in Markdown, or in a sitemap with a URL on each line."""
    # An address that fills its line is whole, though it may end in punctuation.
    layout = layout_of(_URL_LINE.sub(r"[](<\1>)", text))
    return (url for url, _ in links_of(layout, base))


def _unescaped(address: str) -> str:
    return re.sub(r"&#?\w+;", lambda found: replace_entities(found[0]), address)
