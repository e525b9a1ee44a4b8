"""Which column of a table holds the pages to fetch.

A heading is one sign and the cells are another. Where they leave two columns, the user is asked:
a wrong guess would fetch other pages and report success.
"""

import re

from browserfetch.errors import InvalidOption

URL = re.compile(r"""[\s"'<]*(https?://|www\.)""", re.I)
BARE_URL = re.compile(r"([\w-]+\.)+[a-z]{2,}([:/]\S*)?", re.I)

_ADDRESS = re.compile(r"\S*\w[.:/]\S+")
_NAME = re.compile(r"(\w+[ _-])*(urls?|uris?|(hyper)?links?|href|(web ?)?sites?|address|domains?)")
_PLAIN_NAME = re.compile(r"((web ?)?page[ _-])?(urls?|uris?|(hyper)?links?|href)")
_IMAGE_NAME = re.compile(r"(?<![a-z])(image|img|picture|photo|thumb(nail)?|logo|(fav)?icon|avatar)")
_IMAGE_URL = re.compile(r"\.(png|jpe?g|gif|webp|avif|svg|ico)([?#]|$)", re.I)


def named_places(heading: list[str], wanted: str | None) -> list[int]:
    """The columns whose names speak of URLs. A row that has none is not the heading."""
    names = [_name(cell) for cell in heading]
    exact = [at for at, name in enumerate(names) if name == _name(wanted or "url")]
    if exact or wanted:
        return exact
    return [at for at, name in enumerate(names) if _NAME.fullmatch(name)]


def choose(heading: list[str], rows: list[list[str]], wanted: str | None) -> int:
    """The place of the URL column, given some of the `rows` under the heading."""
    places = named_places(heading, wanted)
    if not wanted and "url" not in map(_name, heading):
        places = _likeliest(heading, rows, places)
    if len(places) > 1:
        names = " and ".join(repr(heading[place][:60]) for place in places[:5])
        raise InvalidOption(f"The columns {names} may each hold the URLs. Name one with --column.")
    return places[0]


def is_address(cell: str) -> bool:
    """Whether a cell could be a URL at all, with or without its scheme."""
    return bool(URL.match(cell) or _ADDRESS.fullmatch(cell))


def _likeliest(heading: list[str], rows: list[list[str]], named: list[int]) -> list[int]:
    cells = [[row[at] for row in rows if row[at:] and row[at]] for at in range(len(heading))]
    named_set = set(named)

    def may_hold_urls(at: int) -> bool:
        if at in named_set:  # But an `Address` may be a street, and a `Link` its text.
            return not cells[at] or any(map(is_address, cells[at]))
        return any(
            URL.match(cell) or ("/" in cell and BARE_URL.fullmatch(cell)) for cell in cells[at]
        )

    def holds_images(at: int) -> bool:
        by_cells = cells[at] and all(map(_IMAGE_URL.search, cells[at]))
        return bool(by_cells or _IMAGE_NAME.search(_name(heading[at])))

    places = [at for at in range(len(heading)) if may_hold_urls(at)] or named
    places = [at for at in places if not holds_images(at)] or places
    places = [at for at in places if _PLAIN_NAME.fullmatch(_name(heading[at]))] or places
    if len(places) == 2:  # As in `Domain,Landing page`, where one only repeats the other's host.
        for host, page in (places, places[::-1]):
            if cells[host] and _are_hosts_of(cells[host], cells[page]):
                return [page]
    return places


def _are_hosts_of(hosts: list[str], urls: list[str]) -> bool:
    return len(hosts) == len(urls) and all(
        f".{url.split('://')[-1].partition('/')[0]}".casefold().endswith(f".{host}".casefold())
        for host, url in zip(hosts, urls, strict=True)
    )


def _name(cell: str) -> str:
    return cell.casefold().strip("'*:# ") or cell
