"""Finds where a document that is split over numbered pages goes on.

The evidence is the address: a link to this same address with its page number one higher, such as
`/story` to `/story?page=2`, or `/thread/page-2` to `/thread/page-3`. `rel=next` alone is not
enough, since manuals put it on the link to their next chapter, which is another document.
"""

import re
from contextlib import suppress
from itertools import islice
from urllib.parse import parse_qsl, urlsplit

from browserfetch.document.model import PageWarning
from browserfetch.readers.html.tree import Node, ancestors, attribute, find, words
from browserfetch.readers.links import Resolver

MAX_LINKS = 5000
MAX_PAGER_NODES = 100
MAX_ADDRESS = 2000

_PAGE = r"(?:pag(?:e|ed|ina|ing)|pg|seite|strona|sayfa|sida)(?:[-_]?(?:no|nr|num|number|index))?"
_PAGE_KEY = re.compile(rf"(?!comment|review|.*per[-_])(?:.*[-_\[])?{_PAGE}\]?|pn", re.I)
_OFFSET_KEY = re.compile(r"start|offset|skip|from|st", re.I)
_CURSOR_KEY = re.compile(r"after|cursor|(?:page|next)[-_]?token|continue", re.I)
_NAMED_IN_PATH = re.compile(rf"[/_,.-]{_PAGE}[/_-]?(\d{{1,5}})$", re.I)
_BARE_IN_PATH = re.compile(r"[/_,-]p?(\d{1,3})$")
_ENDING = re.compile(r"(?:/index)?\.(?:s?html?|php|aspx?)$|/$")
_NUMBER = re.compile(r"[0-9]{1,7}")
_TRACKING = re.compile(r"utm_.*|fbclid|gclid|ref|sid")
_PAGER = re.compile(r"pag(?:in|er|e-?(?:nav|link|num))", re.I)


def next_url_of(root: Node, url: str, resolve: Resolver) -> str | None:
    """Call it before the page's head and navigation are removed."""
    declared = find(root, "link[rel~=next i][href], a[rel~=next i][href]")[:10]
    numbered = [link for link in root.css("a[href]")[:MAX_LINKS] if _may_be_page(link)]
    with suppress(ValueError):
        here = _Address(url)
        for link in (*declared, *numbered):
            target = resolve(attribute(link, "href")[:MAX_ADDRESS]).partition("#")[0]
            with suppress(ValueError):
                if target and _continues(here, _Address(target), link):
                    return target
    return None


def warnings_of(next_url: str | None) -> list[PageWarning]:
    if next_url is None:
        return []
    advice = "To get it too, fetch this page with a higher max_pages."
    message = f"This goes on at another address ({next_url}). {advice}"
    return [PageWarning(code="MORE_PAGES", message=message)]


def _may_be_page(link: Node) -> bool:
    href = attribute(link, "href")
    has_number = re.search(r"[=/_,epg-]\d{1,5}(?:$|[/&#.])", href[-200:])
    return bool(has_number) or ("?" in href and _says_next_page(link))


def _says_next_page(link: Node) -> bool:
    return words(link).lower().strip(" »›>→") == "next page"


class _Address:
    def __init__(self, url: str) -> None:
        parts = urlsplit(url)
        self.host = parts.netloc.rpartition("@")[2]
        self.path = _ENDING.sub("", parts.path)
        self.query = {k: v for k, v in parse_qsl(parts.query) if not _TRACKING.fullmatch(k)}

    def split(self, number: re.Pattern[str]) -> tuple[str, int]:
        """The path without its page number, and that number."""
        found = number.search(self.path)
        return (self.path[: found.start()], int(found[1])) if found else (self.path, 1)


def _continues(here: _Address, there: _Address, link: Node) -> bool:
    if here.host != there.host:
        return False
    is_declared = "next" in attribute(link, "rel").lower().split()
    if here.path == there.path:
        if there.query.keys() - here.query.keys() and _says_next_page(link):
            return True  # Its cursor may have any name.
        return _query_continues(here.query, there.query, link, is_declared)
    if here.query != there.query:
        return False
    stem, number = there.split(_NAMED_IN_PATH)
    if here.split(_NAMED_IN_PATH) == (stem, number - 1):
        return True
    # `/story/2` follows `/story`. But `/issues/8` is no sequel to `/issues/7`, nor `/part-3` to
    # `/part-2`, unless a pager shows the number.
    stem, number = there.split(_BARE_IN_PATH)
    if (here.path, number) == (stem, 2):
        return is_declared or _is_in_pager(link, number)
    return here.split(_BARE_IN_PATH) == (stem, number - 1) and _is_in_pager(link, number)


def _query_continues(
    here: dict[str, str], there: dict[str, str], link: Node, is_declared: bool
) -> bool:
    # A pager may spell out defaults, such as the order, that the first page's address leaves out.
    changed = [key for key in here if here[key] != there.get(key)]
    if len(changed) > 1:
        return False
    keys = changed or [key for key in there if key not in here]
    return any(
        _counts_on(key, here.get(key), there.get(key, ""), link, is_declared) for key in keys
    )


def _counts_on(key: str, old: str | None, new: str, link: Node, is_declared: bool) -> bool:
    if _CURSOR_KEY.fullmatch(key):
        return is_declared and bool(new)
    if not (_NUMBER.fullmatch(new) and _NUMBER.fullmatch(old or "0")):
        return False
    is_second = old is None and (is_declared or words(link) == "2")
    if _OFFSET_KEY.fullmatch(key):
        return int(new) > int(old or 0) and (is_declared or is_second)
    is_one_more = int(new) == int(old or 1) + 1
    if _PAGE_KEY.fullmatch(key):
        return is_one_more or (is_second and new == "1")  # Some sites count from 0.
    return is_one_more and (_is_in_pager(link, int(new)) or (is_declared and old is None))


def _is_in_pager(link: Node, number: int) -> bool:
    """A link that shows its page's number, in a row of such numbers."""
    if not re.fullmatch(rf"(?:\w+ )?{number}", words(link)):
        return False
    for box in ancestors(link, 2):
        texts = (node.text_content or "" for node in islice(box.traverse(True), MAX_PAGER_NODES))
        follows = re.search(rf"(?<!\d){number - 1}\W+{number}(?!\d)", " ".join(texts)[:2000])
        if follows or _PAGER.search(attribute(box, "class")):
            return True
    return False
