"""What a site's login sessions put in its links: session ids, and the way to sign out. No I/O."""

import hashlib
import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable
from itertools import accumulate
from urllib.parse import unquote

from browserfetch.crawling.links import rewrite_links
from browserfetch.crawling.scope import Place, place_of
from browserfetch.results import Page

_ALWAYS_ID = r"jsessionid|phpsessid|aspsessionid\w*|cfid|cftoken|oscsid|zenid"
_MAYBE_ID = re.compile(r"[?&](s|sid|\w*sess\w*)=((?=[^&#]*\d)[\w.%-]{8,})(?=[&#]|$)", re.I)

_SIGN_OUT = (
    r"(?:log|sign)[\s_-]?(?:me[\s_-])?(?:out|off)|end[\s_-]?session|abmelden|ausloggen|uitloggen"
    r"|(?:se )?d[ée]connexion|(?:se |me )?d[ée]connecter|cerrar[\s_-]sesi[óo]n|terminar sessão"
    r"|wyloguj|logga ut|выйти|выход|ログアウト|로그아웃|退出登录|登出"
)
_SIGN_OUT_TEXT = re.compile(rf"\W*(?:{_SIGN_OUT})(?!\w).{{0,40}}", re.I | re.S)
_SIGN_OUT_URL = re.compile(
    rf"(?:^|[/?&=#!])(?:(?:do|user|account|customer|auth|sso)[_.-]?)?(?:{_SIGN_OUT})"
    r"(?:\.\w+)?(?:$|[/?&=;#])|/sessions?/(?:destroy|delete|end)\b",
    re.I,
)


def signs_out(place: Place, text: str = "") -> bool:
    """For `<a href="/logout">`, `<a href="?action=logout">` or `<a href="/bye">Sign out</a>`."""
    address = unquote(place.path + place.query + place.route)
    return bool(_SIGN_OUT_URL.search(address) or _SIGN_OUT_TEXT.fullmatch(text))


def has_session_id(page: Page) -> bool:
    return SessionIds(page).clean(page) is not page


class SessionIds:
    """Takes session ids out of a page's URLs, where each new one would make every page new.

    `PHPSESSID` is always one. `sid` may as well name a story, so it counts only if the start page
    puts one value on most of its links.
    """

    def __init__(self, first: Page) -> None:
        names = "|".join([_ALWAYS_ID, *map(re.escape, _names_on_most_links(first))])
        self._pattern = re.compile(rf";(?:{names})=[^/?#;]*|(?<=[?&])(?:{names})=[^&#]*&?", re.I)

    def without(self, url: str) -> str:
        address, mark, fragment = url.partition("#")
        bare, found = self._pattern.subn("", address)
        return bare.rstrip("?&") + mark + fragment if found else url

    def clean(self, page: Page) -> Page:
        urls = [page.url, page.next_url or "", *(link.url for link in page.links)]
        if not any(map(self._pattern.search, urls)):
            return page
        content = rewrite_links(page.content, lambda url, _: self.without(url))
        moved = _offsets(page.content, content)
        outline = [
            each.model_copy(
                update={
                    "start": moved(each.start),
                    "length": moved(each.start + each.length) - moved(each.start),
                }
            )
            for each in page.outline
        ]
        links = [each.model_copy(update={"url": self.without(each.url)}) for each in page.links]
        return page.model_copy(
            update={
                "url": self.without(page.url),
                "next_url": page.next_url and self.without(page.next_url),
                "links": links,
                "content": content,
                "outline": outline,
                "anchors": {name: moved(at) for name, at in page.anchors.items()},
                "total_length": len(content),
                "version": hashlib.sha256(content.encode(errors="replace")).hexdigest()[:16],
            }
        )


def _offsets(old: str, new: str) -> Callable[[int], int]:
    """Maps an offset in `old` to the same line of `new`, whose lines differ only in length."""
    before, after = (
        list(accumulate((len(line) + 1 for line in text.split("\n")), initial=0))
        for text in (old, new)
    )

    def moved(at: int) -> int:
        line = bisect_right(before, min(at, len(old))) - 1
        return min(after[line] + at - before[line], after[line + 1] - 1)

    return moved


def _names_on_most_links(page: Page) -> list[str]:
    own = place_of(page.url)
    places = (place_of(link.url) for link in page.links)
    targets, carriers = set(), defaultdict(set)
    for place in places:
        if place and own and place.origin == own.origin and place.url != own.url:
            targets.add(target := _MAYBE_ID.sub("", place.url))
            for pair in _MAYBE_ID.findall(place.query):
                carriers[pair].add(target)
    return [name for (name, _), on in carriers.items() if len(on) > max(1, len(targets) / 2)]
