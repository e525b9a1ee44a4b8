"""What links say of the pages that they lead to, and so which page to read next. No I/O."""

import re
from collections import Counter
from functools import cache
from urllib.parse import unquote

from browserfetch.crawling.scope import Place, Scope, place_of
from browserfetch.crawling.sessions import signs_out
from browserfetch.document.excerpt.terms import terms
from browserfetch.document.links import without_targets
from browserfetch.document.model import Document
from browserfetch.readers.markdown.spans import plain
from browserfetch.searching.ranking import gain, ideas_of, rarity, standing, summed, weighted
from browserfetch.searching.rows import Lead, Target
from browserfetch.searching.store import Store

AROUND = 160
"""Characters on either side of a link that count as saying where it leads."""
MAX_URL = 2_000

_USUAL_LENGTH = 40
_ALL_LEADS = 0.5
_CONTENTS_TEXT = re.compile(
    r"(?:(?:full|complete|general|keyword|alphabetical|site|documentation|a.z) )?"
    r"(?:index|(?:table of )?contents)|site ?map|all (?:pages|topics|articles)|a.z",
    re.I,
)
_CONTENTS_FILE = re.compile(r"/(?:genindex(?:-all)?|bookindex|contents|toc|site-?map)(?:\.\w+|/)?$")
_SAYS_NOTHING = re.compile(
    r"\W*(?:next|prev(?:ious)?|up|back|here|(?:read |learn )?more|source|\d*)\W*", re.I
)


def leads_of(document: Document, base: str, scope: Scope, *, logged_in: bool) -> list[Lead]:
    """From a page's navigation, and from the words around each link of its content."""
    short = without_targets(document).laid_out()
    found = [(link.url, link.text, link.text) for link in document.links]
    found += [
        (target.strip("<>"), plain(short.text[start:end]), _around(short.text, start, end))
        for kind, start, _, end, target, *_ in short.links
        if kind == "text"
    ]

    @cache
    def locate(address: str) -> tuple[Place, Lead] | None:
        place = place_of(address, base)
        return (place, lead) if place and (lead := address_lead(place, scope)) else None

    leads: dict[Lead, None] = {}
    exits = set()
    for address, label, words in found:
        # An index links to each page many times, by one anchor after another.
        page, _, fragment = address.partition("#")
        is_route = fragment.startswith(("/", "!"))
        if target := locate(address if is_route else page or base):
            place, lead = target
            names_page = not (place.anchor if is_route else fragment)
            title = label if names_page and not _SAYS_NOTHING.fullmatch(label) else ""
            leads[lead] = leads[lead._replace(title=title, terms=" ".join(terms(words)))] = None
            if logged_in and signs_out(place, label):
                exits.add(lead.key)
    return [lead for lead in leads if lead.key not in exits]


def address_lead(place: Place, scope: Scope) -> Lead | None:
    """What its address says of a page. None if it is no page of the site."""
    if not (place.is_page and scope.admits(place)) or len(place.url) > MAX_URL:
        return None
    own = unquote(place.path.removeprefix(scope.folder) + place.query + place.route)
    return Lead(place.key, place.url, "", " ".join(terms(own)))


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
    twins = {e.key for e in sources if (p := place_of(e.url)) and keys.intersection(p.html_twins)}
    return [target for target in targets if target.key not in twins]


def by_promise(store: Store, targets: list[Target], query: str) -> list[Target]:
    """Best first: by its best link, and by what all its links say together. Ties keep order."""
    ideas, wanted = ideas_of(query), {target.id for target in targets}
    holding = {term: store.leads_holding(term) for idea in ideas for term in idea}
    total = store.count_targets()
    rarities = {t: rarity(len({row[1] for row in rows}), total) for t, rows in holding.items()}
    asked = [weighted(idea, rarities) for idea in ideas]
    leads_to = {lead: target for rows in holding.values() for lead, target, _ in rows}

    def of_leads(term: str) -> dict[int, float]:
        return {lead: gain(1, length / _USUAL_LENGTH) for lead, _, length in holding[term]}

    def of_targets(term: str) -> dict[int, float]:
        counts = Counter(target for _, target, _ in holding[term] if target in wanted)
        return {target: gain(count, 1) for target, count in counts.items()}

    best: dict[int, float] = {}
    for lead, score in summed(asked, of_leads).items():
        best[leads_to[lead]] = max(score, best.get(leads_to[lead], 0))
    together = summed(asked, of_targets)

    def promise(target: Target) -> float:
        score = best.get(target.id, 0) + _ALL_LEADS * together.get(target.id, 0)
        return score and score * standing(target.url, query)

    return sorted(targets, key=lambda target: -promise(target))
