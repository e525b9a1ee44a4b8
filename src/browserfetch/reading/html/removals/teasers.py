"""Removes invitations to other pages: other products, more stories, a list of headlines.

They come as a run of cards: sibling boxes of one shape, each with little text and a link to a
different page. On a shop's shelf or a site's front page such a run is the content. So a run goes
only from a page that has a subject of its own, and `_leads_away` lists the signs of that.
"""

import re
from itertools import islice

from browserfetch.reading.html.removals.cards import Run, runs_in
from browserfetch.reading.html.removals.pruning import Pruning
from browserfetch.reading.html.tree import (
    Node,
    ancestors,
    previous_element,
    words,
)

MAX_LABEL = 150

_LABEL = re.compile(
    r"(?:related|recent|latest|popular|similar|suggested|recommended|trending|featured|more|other) "
    r"(?:\w+ )?(?:posts|articles|stories|products|items|topics|news|content|reads|reading|guides)"
    r"|you (?:may|might|['’]ll) also|(?:customers|people) (?:also|who)|more (?:from|like|on)\b"
    r"|read (?:next|more)|keep reading|further reading|editor['’]s picks|recommended|related\b"
    r"|frequently bought|recently viewed|most (?:read|popular)|up next",
    re.I,
)
_AGE = re.compile(r"\b\d{1,2}[:.]\d\d\b|\d+ ?\w+ ago\b|\b(?:vor|hace|il y a) \d|yesterday", re.I)


def drop_teasers(page: Pruning, is_product: bool) -> None:
    _drop_labelled(page)
    runs = runs_in(page)
    in_cards = sum(page.weights.prose(card) for run in runs for card in run.cards)
    own_prose = page.weights.prose(page.main) - in_cards
    for run in [run for run in runs if _leads_away(run, page, own_prose, is_product)]:
        for node in _with_label(run, page):
            page.drop(node, "teasers")


def _drop_labelled(page: Pruning) -> None:
    """Pictured links under "You may also like". A plain list under "See also" is content."""
    weights = page.weights
    unlinked = weights.unlinked(page.main)
    if weights.prose(page.main) < 100:
        return
    short = (each for each in page.main.css("h2, h3, h4, h5") if weights.text(each) <= 50)
    for heading in islice((each for each in short if _LABEL.match(words(each))), 20):
        for box in ancestors(heading, 4):
            if page.is_kept(box) or weights.unlinked(box) > 0.65 * unlinked:
                break
            if box.css_first("pre") or words(box).find(words(heading)) > 80:
                break
            if len(box.css("img")) >= 2 and len(box.css("a[href]")) >= 2:
                page.drop(box, "teasers")
                break


def _leads_away(run: Run, page: Pruning, own_prose: int, is_product: bool) -> bool:
    weights = page.weights
    if is_product and run.is_goods:
        return True
    if not run.most_have("a[href]") or any(weights.prose(card) > 250 for card in run.cards):
        return False
    before = page.prose_before(run.cards[0])
    after = weights.prose(page.main) - before - sum(map(weights.prose, run.cards))
    if before < 400 or after > 0.15 * before or own_prose < run.size:
        return False
    if run.is_pictured:
        return before > 3 * run.size or bool(_LABEL.match(words(_with_label(run, page)[0])))
    is_headlines = sum(map(weights.unlinked, run.cards)) < run.size / 2
    return is_headlines and (run.most_have("time") or run.most_say(_AGE))


def _with_label(run: Run, page: Pruning) -> list[Node]:
    """The largest box that adds only a heading and a few controls to the cards."""
    weights = page.weights
    found = run.cards
    for box in (run.box, *ancestors(run.box, 8)):
        if page.is_kept(box) or page.is_technical(box) or weights.text(box) > run.size + MAX_LABEL:
            break
        if weights.prose(box) > sum(map(weights.prose, run.cards)) + 60:
            break
        found = [box]
    before = previous_element(found[0])
    if before is not None and before.tag in ("h2", "h3", "h4", "h5") and len(found) == 1:
        return [before, *found]
    return found
