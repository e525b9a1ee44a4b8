"""What links say of the pages that they lead to, from which a search chooses the next. No I/O."""

import re
from functools import cache
from urllib.parse import unquote

from browserfetch.crawling.scope import MAX_LINK_LENGTH, PageUrl, Scope, page_url
from browserfetch.document.excerpt.terms import joined_terms, language_of
from browserfetch.document.links import without_targets
from browserfetch.document.model import Document
from browserfetch.readers.markdown import plain
from browserfetch.searching.rows import LinkText, Target

AROUND = 160
"""Characters on either side of a link that count as saying where it leads."""

_CONTENTS_TEXT = re.compile(
    r"(?:(?:full|complete|general|keyword|alphabetical|site|documentation|a.z) )?"
    r"(?:index|(?:table of )?contents)|site ?map|all (?:pages|topics|articles)|a.z",
    re.I,
)
_CONTENTS_FILE = re.compile(r"/(?:genindex(?:-all)?|bookindex|contents|toc|site-?map)(?:\.\w+|/)?$")
_SAYS_NOTHING = re.compile(
    r"\W*(?:next|prev(?:ious)?|up|back|here|(?:read |learn )?more|source|\d*)\W*", re.I
)


def link_texts_of(document: Document, base: str, scope: Scope) -> list[LinkText]:
    """Returns the labels of a page's links, and the words around each link of its content."""
    short = without_targets(document).laid_out()
    found = [(link.url, link.text, link.text) for link in document.links]
    found += [
        (target.strip("<>"), plain(short.text[start:end]), _around(short.text, start, end))
        for kind, start, _, end, target, *_ in short.links
        if kind == "text"
    ]

    @cache
    def locate(address: str) -> tuple[PageUrl, LinkText] | None:
        place = page_url(address, base)
        return (place, link_text) if place and (link_text := address_text(place, scope)) else None

    language = language_of(document.content, document.metadata.language)
    link_texts: dict[LinkText, None] = {}
    for address, label, words in found:
        # An index links to each page many times, by one anchor after another.
        page, _, fragment = address.partition("#")
        is_route = fragment.startswith(("/", "!"))
        if target := locate(address if is_route else page or base):
            place, link_text = target
            names_page = not (place.anchor if is_route else fragment)
            title = label if names_page and not _SAYS_NOTHING.fullmatch(label) else ""
            said = link_text._replace(title=title, terms=joined_terms(words, language))
            link_texts[link_text] = link_texts[said] = None
    return list(link_texts)


def address_text(place: PageUrl, scope: Scope) -> LinkText | None:
    """What its address says of a page. None if it is no page of the site."""
    if not (place.is_page and scope.admits(place)) or len(place.url) > MAX_LINK_LENGTH:
        return None
    own = unquote(place.path.removeprefix(scope.folder) + place.query + place.route)
    return LinkText(place.key, place.url, "", joined_terms(own))


def _around(text: str, start: int, end: int) -> str:
    """An index has the subject beside the link: `work_mem parameter, [Memory](...)`."""
    before = text[max(0, start - AROUND) : start].rpartition("\n")[2].rpartition(". ")[2]
    after = text[end : end + AROUND].partition("\n")[0].partition(". ")[0]
    return before + text[start : min(end, start + 2 * AROUND)] + after


def lists_contents(target: Target) -> bool:
    """Such a page leads to all the others, so it is read first."""
    return bool(_CONTENTS_FILE.search(target.url) or _CONTENTS_TEXT.fullmatch(target.title))


def distinct(targets: list[Target]) -> list[Target]:
    """Without the Markdown source of a page that is there too."""
    keys = {target.key for target in targets}
    sources = (each for each in targets if ".md" in each.url)
    twins = {e.key for e in sources if (p := page_url(e.url)) and keys.intersection(p.html_twins)}
    return [target for target in targets if target.key not in twins]
