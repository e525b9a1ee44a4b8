"""Finds that a page is only part of its document, and words the warnings that say so.

    <a href="?page=2">2</a>         <button>Load more</button>
    <table aria-rowcount="500">     <span>1-20 of 100</span> <button>Next</button>

The evidence for a next page is the address: a link to this same one with its page number one
higher. `rel=next` alone is not enough, since manuals put it on the link to their next chapter.

Rendering would not press "Load more", so the plain route only warns of it. It believes fewer words
than `browser/scripts/unfold.js` does: with no layout to go by, a bare "Show more" is as likely to
unfold text that is already there. A pager or a short grid is for the browser to judge and to read.
"""

import re
from contextlib import suppress
from itertools import islice
from urllib.parse import parse_qsl, urlsplit

from browserfetch.document.model import PageWarning
from browserfetch.options import MAX_PAGES, USUAL_REPEAT, spell_action
from browserfetch.readers.html.tree import (
    Node,
    ancestors,
    attribute,
    find,
    find_by_href,
    marked,
    names,
    words,
)
from browserfetch.readers.links import Resolver
from browserfetch.support.patterns import regex

MAX_LINKS = 5000
MAX_PAGER_NODES = 100
MAX_ADDRESS = 2000

_PAGE = r"(?:pag(?:e|ed|ina|ing)|pg|seite|strona|sayfa|sida)(?:[-_]?(?:no|nr|num|number|index))?"
_PAGE_KEY = regex(rf"(?!comment|review|.*per[-_])(?:.*[-_\[])?{_PAGE}\]?|pn", re.I)
_OFFSET_KEY = regex(r"start|offset|skip|from|st", re.I)
_CURSOR_KEY = regex(r"after|cursor|(?:page|next)[-_]?token|continue", re.I)
_NAMED_IN_PATH = regex(rf"[/_,.-]{_PAGE}[/_-]?(\d{{1,5}})$", re.I)
_BARE_IN_PATH = regex(r"[/_,-]p?(\d{1,3})$")
_ENDING = regex(r"(?:/index)?\.(?:s?html?|php|aspx?)$|/$")
_NUMBER = regex(r"[0-9]{1,7}")
_NUMBERED = regex(r"[=/_,epg-]\d{1,5}(?:$|[/&#.])")
_MAY_BE_PAGE = regex(r"[?0-9]")
_TRACKING = regex(r"utm_.*|fbclid|gclid|ref|sid")
_PAGER = regex(r"pag(?:in|er|e-?(?:nav|link|num))", re.I)

MAX_BUTTONS = 300
MAX_PAGER_TEXT = 200

_MORE = regex(
    r"load (?:more|older)\b(?! (?:comment|repl))|(?:show|view|see) (?:more|older) "
    r"(?:results|posts|articles|stories|items|products|entries|rows)\b",
    re.I,
)
_NEXT = regex(r"(?:go to )?next(?: page| step| question)?\W*|[›>→]", re.I)
_PREVIOUS = regex(r"\W*(?:prev|back)", re.I)
_FIGURES = regex(r"\d ?(?:of|/) ?\d|\b1\W+2\b")
_NEEDS_BROWSER = "The page has a pager or a grid whose other rows or steps only its scripts show."
_ITEMS = names("li div article")
_AROUND = names("nav aside footer dialog")


def next_url_of(root: Node, url: str, resolve: Resolver) -> str | None:
    """Call it before the page's head and navigation are removed."""
    declared = find(root, "link[rel~=next i][href], a[rel~=next i][href]")[:10]
    numbered = filter(_may_be_page, find_by_href(root, _MAY_BE_PAGE)[:MAX_LINKS])
    with suppress(ValueError):
        here = _Address(url)
        for link in (*declared, *numbered):
            target = resolve(attribute(link, "href")[:MAX_ADDRESS]).partition("#")[0]
            with suppress(ValueError):
                if target and here.host in target and _continues(here, _Address(target), link):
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
    has_number = _NUMBERED.search(href[-200:])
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


def more_button(name: str) -> PageWarning:
    action = spell_action("click", text=name, repeat=USUAL_REPEAT)
    message = f"The page has a button that loads more. To go on, use the action {action}."
    return PageWarning(code="FEED_CUT", message=message)


def more_pages(
    held: int, total: int | None, rows: tuple[int, int] | None, asked: int, *, turns: bool = True
) -> PageWarning:
    """For a list that is paged in place. `turns` says that its pager has a control to press."""
    pages = f"{held:,} of {total:,} pages" if total else f"{held:,} of its pages"
    read = f"{rows[0]:,} of {rows[1]:,} rows" if rows else pages
    if not turns:
        advice = "Use controls=True to see what could be pressed for the rest."
    elif held >= asked:
        advice = f"To go on, fetch this page with max_pages={min(total or 10 * asked, MAX_PAGES)}."
    else:
        advice = "Its pager went no further, or time ran out."
    return PageWarning(code="MORE_PAGES", message=f"A paged list gave {read}. {advice}")


def shortfall(kind: str, held: int, declared: int | None) -> PageWarning:
    """For "rows", "items" or "steps" of which the page declares more than was read."""
    if kind == "steps":
        read = f"Only {held:,} of {f'{declared:,}' if declared else 'the'} steps could be read."
        message = f"{read} Use actions to fill in a step that asks for input."
    else:
        has = f"declares {declared:,}" if declared else "has more"
        read = f"A list {has} {kind}, and only {held:,} were read."
        message = f"{read} Raise timeout, or use actions to filter the list."
    return PageWarning(code="TRUNCATED", message=message)


def list_warnings(scope: Node) -> list[PageWarning]:
    """Call it once what is hidden has gone, and before buttons do."""
    buttons = find(scope, "button:not([disabled], [aria-expanded])")[-MAX_BUTTONS:]
    for button in buttons:
        found = _MORE.match(words(button))
        if found and not any(n.tag in _AROUND or marked(n, "hidden") for n in ancestors(button)):
            return [more_button(attribute(button, "aria-label")[:80] or found[0])]
    if any(map(_turns_pages, buttons)) or _lacks_rows(scope):
        return [PageWarning(code="NOT_RENDERED", message=_NEEDS_BROWSER)]
    return []


def _turns_pages(button: Node) -> bool:
    """Whether it is a pager's Next, and not just the arrow of a carousel."""
    text = words(button)
    name = attribute(button, "aria-label") or attribute(button, "title") or text
    if not _NEXT.fullmatch(name) or any(marked(each, "hidden") for each in ancestors(button)):
        return False
    # With no figures, only the start of a sequence counts, where nothing leads back.
    others = button.parent.css("button:not([disabled])") if button.parent else []
    leads_back = any(_PREVIOUS.match(words(each)) for each in others)
    if "page" in name.lower() or (len(text) > 3 and not leads_back):
        return attribute(button, "type") != "submit"
    bars = (each.text(separator=" ") for each in ancestors(button, 2))
    short = (" ".join(each.split()) for each in bars if len(each) < 10 * MAX_PAGER_TEXT)
    return any(len(each) < MAX_PAGER_TEXT and _FIGURES.search(each) for each in short)


def _lacks_rows(scope: Node) -> bool:
    def exceeds(node: Node, name: str, held: int) -> bool:
        declared = attribute(node, name)[:9]
        return declared.isdecimal() and int(declared) > held + 1

    items = [each for each in find(scope, "[aria-setsize]") if each.tag in _ITEMS]
    is_short = any(exceeds(each, "aria-setsize", len(items)) for each in items[:1])
    # Beside other text, such a list is a carousel of suggestions.
    if is_short and 2 * sum(len(words(each)) for each in items) > len(words(scope)):
        return True
    return any(
        exceeds(grid, "aria-rowcount", len(grid.css("tr, div[role=row]")))
        for grid in find(scope, "[aria-rowcount]")[:MAX_BUTTONS]
    )
