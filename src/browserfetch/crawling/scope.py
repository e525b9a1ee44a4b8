"""Which page a URL names, and whether a crawl wants it. No I/O."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from typing import NamedTuple
from urllib.parse import parse_qsl, quote, unquote, unquote_to_bytes

from browserfetch.errors import FetchError
from browserfetch.policy.urls import Url, parse

MAX_URLS = 200_000
MAX_LINK_LENGTH = 2_000

_TRACKING = re.compile(r"(utm_\w+|gclid|fbclid|msclkid|mc_[ce]id|_ga|_gl)(=|$)")
_INDEX = re.compile(r"/index\.html?$")
_FILE = re.compile(
    r"/[^/]*\.(html?|xhtml|php|aspx?|jsp|mdx?|txt|xml|pdf|docx|xlsx?|pptx|od[tsp]|epub|ipynb)$",
    re.I,
)
_NO_PAGE = re.compile(
    r"\.(png|jpe?g|gif|webp|avif|svg|ico|bmp|tiff?|mp[34]|webm|mov|avi|wav|ogg|woff2?|ttf|otf|css"
    r"|zip|t?gz|bz2|xz|zst|7z|rar|tar|whl|jar|deb|rpm|dmg|exe|msi|iso|apk|wasm|rss|atom"
    r"|doc|ppt)$|/(llms(-full)?\.txt|robots\.txt|sitemap[^/]*\.xml)$",
    re.I,
)


class PageUrl(NamedTuple):
    """A URL taken apart. `query` has its `?`, and `route` its `#`."""

    origin: str
    path: str
    query: str
    route: str
    anchor: str

    @property
    def url(self) -> str:
        """What to fetch."""
        return self.origin + self.path + self.query + self.route

    @property
    def key(self) -> str:
        """The same for the spellings that are one page on any site."""
        route = "" if self.route in ("#/", "#!", "#!/") else self.route
        query = "&".join(sorted(self.query.removeprefix("?").split("&")))
        parts = (unquote_to_bytes(each) for each in _INDEX.sub("/", self.path).split("/"))
        path = "/".join(quote(each, safe="") for each in parts)
        return self.origin + path + (f"?{query}" if query else "") + route

    @property
    def has_query(self) -> bool:
        return bool(self.query) or "?" in self.route

    @property
    def is_page(self) -> bool:
        return not _NO_PAGE.search(self.path)

    @property
    def html_twins(self) -> list[str]:
        """The keys of the pages that this may be the Markdown source of."""
        stem, found = re.subn(r"\.mdx?$", "", self.path)
        stem = re.sub(r"/index$", "/", stem)
        paths = [stem, f"{stem}/", f"{stem}.html"] if found else []
        return [self._replace(path=path).key for path in paths]


def page_url(text: str, base: str | None = None) -> PageUrl | None:
    """None for what is no web address. A hash route is a page, and an anchor is not."""
    try:
        return split(parse(text, base))
    except FetchError:
        return None


def split(address: Url | str) -> PageUrl:
    url = parse(address) if isinstance(address, str) else address
    path, _, query = url.without_fragment.removeprefix(url.origin).partition("?")
    route, anchor = "", url.fragment
    if anchor.startswith(("/", "!")):
        whole, _, anchor = anchor.partition("#")
        name, _, arguments = whole.partition("?")
        pairs = arguments.split("&")
        # docsify spells an anchor ?id=name. An id that is a number names a record instead.
        own = [each for each in pairs if re.fullmatch(r"id=(?!\d+$).*", each)]
        anchor = own[0].removeprefix("id=") if own else anchor
        route = "#" + name + _query([each for each in pairs if each not in own])
    return PageUrl(url.origin, path, _query(query.split("&")), route, anchor)


def key_of(url: str) -> str:
    place = page_url(url)
    return place.key if place else url


def leads_back(redirect: str, page: str) -> bool:
    """Whether a redirect names the page to return to, as a bot check or a login's renewal does."""
    values = (value for _, value in parse_qsl(redirect.partition("?")[2]))
    places = (page_url(each, page) for each in values if each.startswith(("/", "http")))
    return any(each and each.key == key_of(page) for each in places)


def _query(pairs: list[str]) -> str:
    kept = "&".join(each for each in pairs if each and not _TRACKING.match(each))
    return f"?{kept}" if kept else ""


@dataclass(frozen=True)
class Scope:
    origin: str
    folder: str
    """The start path, with a slash at each end."""
    include: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    accepts: Callable[[str], bool] = field(default=lambda url: True, compare=False)

    def admits(self, place: PageUrl) -> bool:
        if place.origin != self.origin or any(self._match(each, place) for each in self.exclude):
            return False
        if not self.accepts(place.url):
            return False
        if not self.include:
            return self.is_under(place)
        return any(
            self._match(each, place) and (self._rooted(each) or self.is_under(place))
            for each in self.include
        )

    def is_under(self, place: PageUrl) -> bool:
        return place.origin == self.origin and _within(place.path, self.folder)

    def around(self, leaf: PageUrl) -> "Scope | None":
        """The scope of the siblings, if the start path is the page's own: /docs/ for /docs/intro.

        Not for /docs/, whose slash says that a folder is meant, and not the whole site.
        """
        parent = self.folder[:-1].rpartition("/")[0] + "/"
        is_own = unquote(leaf.path.rstrip("/") + "/") == unquote(self.folder)
        is_section = parent == "/" and leaf.path.endswith("/")
        return replace(self, folder=parent) if is_own and not is_section else None

    def has_more(self, places: Iterable[PageUrl], leaf: PageUrl) -> bool:
        """Whether any of the places is under the start path, and is not the start page again."""
        return any(self.is_under(each) and not _is_same_page(each, leaf) for each in places)

    def _rooted(self, pattern: str) -> bool:
        return pattern.startswith(("/", self.origin))

    def _match(self, pattern: str, place: PageUrl) -> bool:
        glob = unquote(pattern.removeprefix(self.origin) or "/").replace("?", "[?]")
        texts = [place.path, place.path + place.query + place.route]
        if self.is_under(place):
            texts += [place.route.lstrip("#!"), "/" + place.path.removeprefix(self.folder)]
        if not self._rooted(pattern):
            globs = [f"*{glob}" if "*" in glob else f"*{glob}*"]
        else:
            globs = [glob, glob.rstrip("/") + "/*", glob.removesuffix("/*")]
        return any(fnmatchcase(unquote(text), each) for text in texts if text for each in globs)


def start_folder(asked: PageUrl, reached: PageUrl) -> str:
    """The path that was asked for or, if the site sent us out of it, the one that we came to."""
    folder = _folder(asked.path)
    return folder if _within(reached.path, folder) else reached.path.rpartition("/")[0] + "/"


def _is_same_page(place: PageUrl, leaf: PageUrl) -> bool:
    """A last slash or an added ?theme=dark makes no other page. A changed ?title=B does."""
    if leaf.query and place.query not in ("", leaf.query):
        return False
    return (place.path.rstrip("/"), place.route) == (leaf.path.rstrip("/"), leaf.route)


def _folder(path: str) -> str:
    return _FILE.sub("/", path).rstrip("/") + "/"


def _within(path: str, folder: str) -> bool:
    return unquote(path + "/").startswith(unquote(folder))
