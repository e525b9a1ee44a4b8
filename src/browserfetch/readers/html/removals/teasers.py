"""Removes invitations to other pages: other products, more stories, a list of headlines.

They come as a run of cards: sibling boxes of one shape, each with little text and a link to a
different page. On a shop's shelf or a site's front page such a run is the content. So a run goes
only from a page that has a subject of its own: a product, or a text that the run follows.
"""

import re
from itertools import islice
from typing import NamedTuple

from browserfetch.readers.html.elements.editing import closest
from browserfetch.readers.html.metadata import Subject
from browserfetch.readers.html.removals.clutter import by_role
from browserfetch.readers.html.removals.pruning import Pruning, is_in_sentence
from browserfetch.readers.html.tree import (
    HEADINGS,
    Node,
    ancestors,
    attribute,
    names,
    outermost,
    previous_element,
    words,
)
from browserfetch.support.patterns import regex

MIN_CARDS = 3
MAX_CARD = 3000
SMALL_CARD = 700
"""Longer boxes are cards only if they are much of a size. The sections of a text are not."""
MAX_RUNS = 100

_SIGNS = ("[$€£¥₹₩₽]", r"\b(?:USD|EUR|GBP|CHF)", r"\bkr")
_SIGNED = "|".join(rf"(?<={sign}\d)|(?<={sign}\s\d)" for sign in _SIGNS)
# It starts at the digit and looks back for the sign, which is much quicker to search for.
_PRICE = regex(rf"\d(?:{_SIGNED}|\s?(?:[€₽円元]|(?:kr|zł|Kč|EUR)\b))")
_CARD_TAGS = names("li div article a section figure")
MAX_LABEL = 150
MAX_OPENING = 350

_LABEL = regex(
    r"(?:related|recent|latest|popular|similar|suggested|recommended|trending|featured|more|other) "
    r"(?:\w+ )?(?:posts|articles|stories|products|items|topics|news|content|reads|reading|guides"
    r"|insights|resources|blogs?)"
    r"|you (?:may|might|['’]ll) also|(?:customers|people) (?:also|who)|more (?:from|like|on)\b"
    r"|read (?:next|more)|keep reading|further reading|editor['’]s picks|recommended|related\b"
    r"|frequently bought|recently viewed|most (?:read|popular)|up next|from (?:the|our) blog"
    r"|what to read",
    re.I,
)
_LINKED_HEADINGS = ":is(h2, h3, h4) a[href], a[href] :is(h2, h3, h4)"
_OTHER_GOODS = regex(r"related|similar|sponsored|viewed|also (?:like|bought)", re.I)
_BUY = (
    "form:is([action*='cart/add'], [action*='basket/add']), :is(button, input):is("
    "[id*=add-to-cart i], [name*=add-to-cart i], [class*=add-to-cart i], [class*=addtocart i]), "
    "[id*=buybox i], [id*=buy-box i]"
)


class Run(NamedTuple):
    cards: list[Node]
    size: int
    """Characters of text in the cards."""

    def most_have(self, selector: str) -> bool:
        return 2 * sum(c.css_first(selector) is not None for c in self.cards) > len(self.cards)

    @property
    def is_pictured(self) -> bool:
        return self.most_have("img, picture")

    @property
    def is_goods(self) -> bool:
        is_shown = self.is_pictured or self.most_have(HEADINGS)
        priced = (bool(_PRICE.search(card.text(separator=" "))) for card in self.cards)
        return is_shown and 2 * sum(priced) > len(self.cards)


def _runs_in(page: Pruning) -> list[Run]:
    """The outermost runs, in document order."""
    weights = page.weights
    runs = []
    for boxes in page.linking_siblings(_CARD_TAGS, MIN_CARDS):
        cards = [box for box in boxes if 0 < weights.text(box) <= MAX_CARD]
        if len(cards) >= MIN_CARDS and _are_cards(cards, page):
            runs.append(Run(cards, sum(map(weights.text, cards))))
    runs.sort(key=lambda run: weights.place(run.cards[0]))
    outer = {card.mem_id for card in outermost([card for run in runs for card in run.cards])}
    return [run for run in runs if run.cards[0].mem_id in outer][:MAX_RUNS]


def _are_cards(boxes: list[Node], page: Pruning) -> bool:
    classes = {attribute(box, "class").partition(" ")[0] for box in boxes}
    if 2 * len(classes) > len(boxes) + 1:
        return False
    if any(map(page.is_technical, boxes)) or any(map(is_in_sentence, boxes)):
        return False
    sizes = sorted(map(page.weights.text, boxes))
    if sizes[-1] > SMALL_CARD and sizes[-1] > 1.5 * sizes[len(sizes) // 4]:
        return False
    targets = {attribute(link, "href") for box in boxes if (link := box.css_first("a[href]"))}
    return len(targets) >= MIN_CARDS


def keep_shelf(page: Pruning) -> None:
    """Goods that make up much of a page are what it is for, whatever their boxes are named."""
    runs = [run for run in _runs_in(page) if run.is_goods]
    runs = [run for run in runs if not any(map(by_role, ancestors(run.cards[0])))]
    if 5 * sum(run.size for run in runs) >= page.weights.text(page.main):
        for run in runs:
            page.keep(run.cards[0].parent or page.main)


def drop_teasers(page: Pruning, subject: Subject) -> None:
    _drop_labelled(page, subject)
    runs = _runs_in(page)
    sells = has_buy_box(page, runs)
    in_cards = sum(page.weights.prose(card) for run in runs for card in run.cards)
    own_prose = page.weights.prose(page.main) - in_cards
    doomed = []
    for run in runs:
        boxes = _with_label(run, page)
        if _is_other_goods(run, boxes[0], page, subject == "product", sells) or (
            own_prose >= run.size
            and _ends_text(run, page)
            and _are_teasers(run, boxes[0], page, subject == "article")
        ):
            doomed += boxes
    for box in doomed:
        page.drop(box, "teasers")


def _is_other_goods(run: Run, box: Node, page: Pruning, is_product: bool, sells: bool) -> bool:
    """Some shelves call themselves a product, so a large run needs two signs."""
    share = run.size / max(page.weights.text(page.main), 1)
    is_small_part = share < (0.4 if is_product else 0.25)
    if not ((is_product or is_small_part) and run.is_goods):
        return False
    return (is_product and is_small_part) or sells or bool(_OTHER_GOODS.search(words(box)[:60]))


def _ends_text(run: Run, page: Pruning) -> bool:
    if any(page.weights.prose(card) > (450 if run.is_pictured else 250) for card in run.cards):
        return False
    before = page.prose_before(run.cards[0])
    return before >= 400 and page.prose_after(run.cards[-1]) <= 0.15 * before


def _are_teasers(run: Run, box: Node, page: Pruning, is_article: bool) -> bool:
    """As opposed to a text's own last list: its sources, its chapters, a product's features.

    `box` holds the cards and their label.
    """
    weights, before = page.weights, previous_element(box)
    # The page has closed its own `article`, and each card is headed by a link to another.
    article = closest(page.title, ("article",), 6) if page.title else None
    if article and not weights.is_under(box, article) and run.most_have(_LINKED_HEADINGS):
        return weights.prose(article) > 2 * run.size
    is_links = 2 * sum(map(weights.unlinked, run.cards)) < run.size
    if _LABEL.match(words(box)) and (run.is_pictured or (is_links and box.tag == "div")):
        return True
    lengths = (len(card.text(separator=" ").split()) for card in run.cards)
    is_worded = 2 * sum(5 <= length <= 20 for length in lengths) > len(run.cards)
    are_headlines = is_worded and not run.most_have("p")
    if run.is_pictured:
        is_news = (is_article or are_headlines) and not _is_announced(run, box, page)
        return (is_news or run.most_have("time")) and weights.prose(page.main) > 3 * run.size
    # A list that the text has brought in with a heading or a colon is part of it.
    is_introduced = not words(box).startswith(words(run.cards[0]))
    is_introduced = is_introduced or bool(before and words(before).endswith(":"))
    is_boxed = box.tag not in ("ul", "ol", "li") and not page.is_technical(page.main)
    return is_links and (
        run.most_have("time") or (are_headlines and is_boxed and not is_introduced)
    )


def _is_announced(run: Run, box: Node, page: Pruning) -> bool:
    """Whether the cards have a section of their own, with a heading and an opening sentence."""
    opening, section = previous_element(box), box.parent or box
    is_own = page.weights.text(section) <= run.size + MAX_OPENING and section.css_first(HEADINGS)
    return bool(is_own and opening and page.weights.prose(opening))


def _drop_labelled(page: Pruning, subject: Subject) -> None:
    """Pictured links under "You may also like". A plain list under "See also" is content."""
    weights = page.weights
    unlinked = weights.unlinked(page.main)
    if weights.prose(page.main) < 100 and subject != "product":
        return
    most, depth = (0.85, 7) if subject == "product" else (0.65, 4)
    short = (each for each in page.find("h2, h3, h4, h5") if weights.text(each) <= 50)
    for heading in islice((each for each in short if _LABEL.match(words(each))), 20):
        for box in ancestors(heading, depth):
            if page.is_kept(box) or weights.unlinked(box) > most * unlinked:
                break
            if words(box).find(words(heading)) > 80:
                break
            if len(box.css("img")) >= 2 and len(box.css("a[href]")) >= 2:
                page.drop(box, "teasers")
                break


def has_buy_box(page: Pruning, runs: list[Run] | None = None) -> bool:
    """Whether the page has a button to buy with that belongs to none of its cards."""
    buttons = page.find(_BUY)[:200] if page.title is not None else []
    runs = _runs_in(page) if buttons and runs is None else runs or []
    cards = {card.mem_id for run in runs for card in run.cards}
    return any(all(box.mem_id not in cards for box in ancestors(each, 15)) for each in buttons)


def _with_label(run: Run, page: Pruning) -> list[Node]:
    """The largest box that adds only a heading and a few controls to the cards."""
    weights = page.weights
    found = run.cards
    for box in ancestors(run.cards[0], 9):
        if page.is_kept(box) or weights.text(box) > run.size + MAX_LABEL:
            break
        if weights.prose(box) > sum(map(weights.prose, run.cards)) + 60:
            break
        found = [box]
    before = previous_element(found[0])
    is_heading = before and before.tag in ("h2", "h3", "h4", "h5") and len(found) == 1
    return [before, *found] if before and is_heading else found
