"""What a site's login sessions put in its links: session ids, and the way to sign out. No I/O."""

import re
from collections import defaultdict
from urllib.parse import unquote

from browserfetch.crawling.scope import Place, place_of
from browserfetch.document.links import with_targets
from browserfetch.results import Page, digest, document_of, keep_layout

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
        document = with_targets(document_of(page), lambda url, _: self.without(url))
        links = [each.model_copy(update={"url": self.without(each.url)}) for each in page.links]
        clean = page.model_copy(
            update={
                "url": self.without(page.url),
                "next_url": page.next_url and self.without(page.next_url),
                "links": links,
                "content": document.content,
                "outline": document.outline,
                "anchors": document.anchors,
                "total_length": len(document.content),
                "version": digest(document.content),
            }
        )
        return keep_layout(clean, document.layout)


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
