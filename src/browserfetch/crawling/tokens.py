"""What a login puts in a site's URLs: session ids, a share link's key, the way out. No I/O."""

import re
from collections import defaultdict
from collections.abc import Callable
from typing import Any, TypeVar
from urllib.parse import unquote

from pydantic import BaseModel

from browserfetch.crawling.scope import PageUrl, page_url
from browserfetch.document.links import with_targets
from browserfetch.policy.tokens import secrets_in
from browserfetch.policy.urls import Url
from browserfetch.results import Page, digest, document_of, keep_layout

M = TypeVar("M", bound=BaseModel)

HIDDEN = "REDACTED"
SHORTEST_BARE_SECRET = 8

_WORD = r"(?:[A-Z]?[a-z]{1,14}|[A-Z]{1,14})"
_WORDS = re.compile(rf"{_WORD}(?:[-_.+](?:{_WORD}|\d{{1,5}})){{0,3}}")
_SURELY_SECRET = re.compile(r"token|secret|pass|pw|signature|credential|api.?key", re.I)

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


def signs_out(place: PageUrl, text: str = "") -> bool:
    """For `<a href="/logout">`, `<a href="?action=logout">` or `<a href="/bye">Sign out</a>`."""
    address = unquote(place.path + place.query + place.route)
    return bool(_SIGN_OUT_URL.search(address) or _SIGN_OUT_TEXT.fullmatch(text))


class SessionIds:
    """Takes session ids out of a page's URLs, where each new one would make every page new.

    `PHPSESSID` is always one. `sid` may as well name a story, so it counts only if the start page
    puts one value on most of its links.
    """

    def __init__(self, first: Page | None = None) -> None:
        names = "|".join(
            [_ALWAYS_ID, *map(re.escape, _names_on_most_links(first) if first else ())]
        )
        self._pattern = re.compile(rf";(?:{names})=[^/?#;]*|(?<=[?&])(?:{names})=[^&#]*&?", re.I)

    def without(self, url: str) -> str:
        address, mark, fragment = url.partition("#")
        bare, found = self._pattern.subn("", address)
        return bare.rstrip("?&") + mark + fragment if found else url

    def clean(self, page: Page) -> Page:
        urls = [page.url, page.next_url or "", *(link.url for link in page.links)]
        return _with_urls(page, self.without) if any(map(self._pattern.search, urls)) else page


class Secrets:
    """Hides the secrets of a start URL in what is stored, and puts them back into its URLs."""

    def __init__(self, start: Url) -> None:
        self._secrets = secrets_in(start)
        leads = [lead for lead, _ in self._secrets]
        masks: dict[str, str] = {}
        for number, (lead, secret) in enumerate(self._secrets, 1):
            # A mask must stand for one text only, or a stored URL could not be asked for again.
            numbered = f"{HIDDEN}-{number}-"
            is_alone = sum(each.endswith(lead) or lead.endswith(each) for each in leads) == 1
            masks[lead + secret] = lead + (HIDDEN if is_alone else numbered)
            if _is_secret_anywhere(lead, secret) and secret.lower() not in start.origin:
                masks[secret] = numbered
        self._masks = masks

    def hide(self, text: str) -> str:
        return _replaced(text, self._masks)

    def restore(self, url: str) -> str:
        return _replaced(url, {mask: text for text, mask in self._masks.items()})

    def are_in(self, name: str) -> bool:
        """Whether a file name was made of one, as its letters and digits in lower case."""
        letters = (re.sub(r"[\W_]", "", unquote(each)).casefold() for _, each in self._secrets)
        return any(each[:20] in re.sub(r"[\W_]", "", name) for each in letters if each)

    def hidden(self, model: M) -> M:
        """A copy of a step, a record or a manifest."""
        if not self._secrets:
            return model
        if page := getattr(model, "page", None):
            page = _with_urls(page, self.hide)
            content = self._blank(page.content)
            page = page.model_copy(update={"content": content, "version": digest(content)})
            model = model.model_copy(update={"page": page})
        return model.model_validate(_mapped(model.model_dump(), self.hide))

    def restored(self, model: M) -> M:
        if not self._secrets:
            return model
        return model.model_validate(_mapped(model.model_dump(), self.restore))

    def _blank(self, text: str) -> str:
        """Keeps the length, so that the offsets into a page's content still hold."""
        blanks = {
            lead + secret: lead + "x" * len(secret)
            for named, secret in self._secrets
            for lead in (named, "")
            if lead + secret in self._masks
        }
        return _replaced(text, blanks)


def _is_secret_anywhere(lead: str, secret: str) -> bool:
    """The value of `spaceKey=PLATFORM` is a word of the site's, wherever else it stands."""
    is_word = _WORDS.fullmatch(secret) and not _SURELY_SECRET.search(lead)
    return len(secret) >= SHORTEST_BARE_SECRET and not is_word


def _replaced(text: str, changes: dict[str, str]) -> str:
    """In one pass and the longest first, since one secret may be part of another."""
    pattern = "|".join(map(re.escape, sorted(changes, key=len, reverse=True)))
    return re.sub(pattern, lambda found: changes[found[0]], text) if changes else text


def _mapped(value: Any, change: Callable[[str], str]) -> Any:
    """Changes every string in JSON data but a page's content."""
    if isinstance(value, dict):
        return {
            change(name): each if name == "content" else _mapped(each, change)
            for name, each in value.items()
        }
    if isinstance(value, list | tuple):
        return [_mapped(each, change) for each in value]
    return change(value) if isinstance(value, str) else value


def _with_urls(page: Page, change: Callable[[str], str]) -> Page:
    document = with_targets(document_of(page), lambda url, _: change(url))
    changed = page.model_copy(
        update={
            "url": change(page.url),
            "requested_url": change(page.requested_url),
            "next_url": page.next_url and change(page.next_url),
            "links": [each.model_copy(update={"url": change(each.url)}) for each in page.links],
            "content": document.content,
            "outline": document.outline,
            "anchors": document.anchors,
            "total_length": len(document.content),
            "version": digest(document.content),
        }
    )
    return keep_layout(changed, document.layout)


def _names_on_most_links(page: Page) -> list[str]:
    own = page_url(page.url)
    places = (page_url(link.url) for link in page.links)
    targets, carriers = set(), defaultdict(set)
    for place in places:
        if place and own and place.origin == own.origin and place.url != own.url:
            targets.add(target := _MAYBE_ID.sub("", place.url))
            for pair in _MAYBE_ID.findall(place.query):
                carriers[pair].add(target)
    return [name for (name, _), on in carriers.items() if len(on) > max(1, len(targets) / 2)]
