"""Removes invitations to other pages: other products, more stories, a list of headlines.

They come as a run of cards: sibling boxes of one shape, each with little text and a link to a
different page. On a shop's shelf or a site's front page such a run is the content. So a run goes
only from a page that has a subject of its own: a product, or a text that the run follows.
"""

import re
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

from browserfetch.readers.html.metadata import Subject
from browserfetch.readers.html.removals.pruning import Pruning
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

MIN_CARDS = 3
MAX_CARD = 3000
SMALL_CARD = 700
"""Longer boxes are cards only if they are much of a size. The sections of a text are not."""
MAX_RUNS = 100

_SIGNS = ("[$€£¥₹₩₽]", r"\b(?:USD|EUR|GBP|CHF)", r"\bkr")
_SIGNED = "|".join(rf"(?<={sign}\d)|(?<={sign}\s\d)" for sign in _SIGNS)
# It starts at the digit and looks back for the sign, which is much quicker to search for.
PRICE = re.compile(rf"\d(?:{_SIGNED}|\s?(?:[€₽円元]|(?:kr|zł|Kč|EUR)\b))")
_CARD_TAGS = names("li div article a section figure")
_WORD = re.compile(r"[^\W\d]")
MAX_LABEL = 150
MAX_OPENING = 350

_LABEL = re.compile(
    r"(?:related|recent|latest|popular|similar|suggested|recommended|trending|featured|more|other) "
    r"(?:\w+ )?(?:posts|articles|stories|products|items|topics|news|content|reads|reading|guides"
    r"|insights|resources|blogs?)"
    r"|you (?:may|might|['’]ll) also|(?:customers|people) (?:also|who)|more (?:from|like|on)\b"
    r"|read (?:next|more)|keep reading|further reading|editor['’]s picks|recommended|related\b"
    r"|frequently bought|recently viewed|most (?:read|popular)|up next|from (?:the|our) blog"
    r"|what to read",
    re.I,
)
_OTHER_GOODS = re.compile(r"related|similar|sponsored|viewed|also (?:like|bought)", re.I)
_BUY = (
    "form:is([action*='cart/add'], [action*='basket/add']), :is(button, input):is("
    "[id*=add-to-cart i], [name*=add-to-cart i], [class*=add-to-cart i], [class*=addtocart i]), "
    "[id*=buybox i], [id*=buy-box i]"
)
_AGE = re.compile(r"\b\d{1,2}[:.]\d\d\b|\d+ ?\w+ ago\b|\b(?:vor|hace|il y a) \d|yesterday", re.I)


@dataclass(frozen=True)
class Run:
    box: Node
    cards: list[Node]
    size: int
    """Characters of text in the cards."""

    def most_have(self, selector: str) -> bool:
        return 2 * sum(c.css_first(selector) is not None for c in self.cards) > len(self.cards)

    def most_say(self, pattern: re.Pattern[str]) -> bool:
        found = sum(bool(pattern.search(card.text(separator=" "))) for card in self.cards)
        return 2 * found > len(self.cards)

    @cached_property
    def is_pictured(self) -> bool:
        return self.most_have("img, picture")

    @cached_property
    def is_goods(self) -> bool:
        return (self.is_pictured or self.most_have(HEADINGS)) and self.most_say(PRICE)


def runs_in(page: Pruning, least: float = 0) -> list[Run]:
    """The outermost runs with at least so much text, in document order."""
    weights = page.weights
    links = page.links(outbound=True)
    # Some cards are opened by a script, and have a picture and a heading but no link.
    headed = weights.lineage(page.find("h3, h4"))
    leading = weights.lineage(links) | (headed and headed & weights.lineage(page.find("img")))
    runs = []
    for boxes in page.siblings(leading, _CARD_TAGS, MIN_CARDS):
        cards = [
            box for box in boxes if 0 < weights.text(box) <= MAX_CARD and not page.is_kept(box)
        ]
        size = sum(map(weights.text, cards))
        if len(cards) >= MIN_CARDS and size >= least and _are_cards(cards, page):
            runs.append(Run(cards[0].parent or cards[0], cards, size))
    runs.sort(key=lambda run: weights.place(run.cards[0]))
    outer = {card.mem_id for card in outermost([card for run in runs for card in run.cards])}
    return [run for run in runs if run.cards[0].mem_id in outer][:MAX_RUNS]


def _are_cards(boxes: list[Node], page: Pruning) -> bool:
    classes = {attribute(box, "class").partition(" ")[0] for box in boxes}
    if 2 * len(classes) > len(boxes) + 1 or any(map(page.is_technical, boxes)):
        return False
    if boxes[0].tag == "a" and any(map(_has_words_beside, boxes)):
        return False
    sizes = sorted(map(page.weights.text, boxes))
    if sizes[-1] > SMALL_CARD and sizes[-1] > 1.5 * sizes[len(sizes) // 4]:
        return False
    targets = {attribute(link, "href") for box in boxes if (link := box.css_first("a[href]"))}
    return len(targets) >= MIN_CARDS or not targets


def _has_words_beside(link: Node) -> bool:
    """Links in a sentence are siblings of one shape too."""
    beside = (each.text_content or "" for each in (link.prev, link.next) if each is not None)
    return any(_WORD.search(text) for text in beside)


def drop_teasers(page: Pruning, subject: Subject) -> None:
    _drop_labelled(page, subject)
    runs = runs_in(page)
    in_cards = sum(page.weights.prose(card) for run in runs for card in run.cards)
    own_prose = page.weights.prose(page.main) - in_cards
    sells = bool(runs) and has_buy_box(page, runs)
    doomed = [
        run
        for run in runs
        if _is_other_goods(run, page, subject == "product", sells)
        or (_ends_text(run, page, own_prose) and _are_teasers(run, page, subject == "article"))
    ]
    for run in doomed:
        for node in _with_label(run, page):
            page.drop(node, "teasers")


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
            if box.css_first("pre") or words(box).find(words(heading)) > 80:
                break
            if len(box.css("img")) >= 2 and len(box.css("a[href]")) >= 2:
                page.drop(box, "teasers")
                break


def has_buy_box(page: Pruning, runs: list[Run] | None = None) -> bool:
    """Whether the page has a button to buy with that belongs to none of its cards."""
    buttons = page.find(_BUY)[:200] if page.title is not None else []
    runs = runs_in(page) if buttons and runs is None else runs or []
    cards = {card.mem_id for run in runs for card in run.cards}
    return any(all(box.mem_id not in cards for box in ancestors(each, 15)) for each in buttons)


def _is_other_goods(run: Run, page: Pruning, is_product: bool, sells: bool) -> bool:
    """Some shelves call themselves a product, so a large run needs two signs."""
    if not run.is_goods:
        return False
    share = run.size / max(page.weights.text(page.main), 1)
    is_labelled = bool(_OTHER_GOODS.search(words(_with_label(run, page)[0])[:60]))
    if is_product:
        return share < 0.4 or sells or is_labelled or _is_labelled(run, page)
    return share < 0.25 and len(run.cards) < 12 and (sells or is_labelled)


def _is_labelled(run: Run, page: Pruning) -> bool:
    return bool(_LABEL.match(words(_with_label(run, page)[0])))


def _ends_text(run: Run, page: Pruning, own_prose: int) -> bool:
    weights = page.weights
    longest = 450 if run.is_pictured else 250
    if not run.most_have("a[href]") or any(weights.prose(card) > longest for card in run.cards):
        return False
    before = page.prose_before(run.cards[0])
    after = weights.prose(page.main) - before - sum(map(weights.prose, run.cards))
    return before >= 400 and after <= 0.15 * before and own_prose >= run.size


def _are_teasers(run: Run, page: Pruning, is_article: bool) -> bool:
    """As opposed to a text's own last list: its sources, its chapters, a product's features."""
    weights = page.weights
    is_links = sum(map(weights.unlinked, run.cards)) < run.size / 2
    is_dated = run.most_have("time") or run.most_say(_AGE)
    if _follow_article(run, page):
        return True
    if run.is_pictured:
        is_minor = weights.prose(page.main) > 3 * run.size
        is_news = is_dated or ((is_article or _are_headlines(run)) and not _is_announced(run, page))
        return (is_minor and is_news) or _is_labelled(run, page)
    if not is_links or is_dated:
        return is_links
    # A list that the text has brought in with a heading or a colon is part of it.
    box = _with_label(run, page)[0]
    before = previous_element(box)
    is_introduced = not words(box).startswith(words(run.cards[0])) or (
        before is not None and words(before).endswith(":")
    )
    is_boxed = box.tag not in ("ul", "ol", "li") and not page.is_technical(page.main)
    return is_boxed and _are_headlines(run) and (not is_introduced or _is_labelled(run, page))


def _follow_article(run: Run, page: Pruning) -> bool:
    """The page has closed its own `article`, and each card is headed by a link to another."""
    around = ancestors(page.title, 6) if page.title is not None else ()
    article = next((box for box in around if box.tag == "article"), None)
    if article is None or page.weights.is_under(run.cards[0], article):
        return False
    is_minor = page.weights.prose(article) > 2 * run.size
    return is_minor and run.most_have(":is(h2, h3, h4) a[href], a[href] :is(h2, h3, h4)")


def _is_announced(run: Run, page: Pruning) -> bool:
    """Whether the cards have a section of their own, with a heading and an opening sentence."""
    opening = previous_element(_with_label(run, page)[0])
    section = opening.parent if opening is not None else None
    if opening is None or section is None or not page.weights.prose(opening):
        return False
    heading = section.css_first(HEADINGS)
    is_own = page.weights.text(section) <= run.size + MAX_OPENING
    return is_own and heading is not None and not _LABEL.match(words(heading))


def _are_headlines(run: Run) -> bool:
    """Each card is little more than one line of several words, and all link to one site."""
    lengths = (len(card.text(separator=" ").split()) for card in run.cards)
    is_worded = 2 * sum(5 <= length <= 20 for length in lengths) > len(run.cards)
    links = (attribute(link, "href") for card in run.cards for link in card.css("a[href]")[:1])
    hosts = {href.split("/")[2] if "//" in href[:8] else "" for href in links}
    return is_worded and len(hosts) == 1 and not run.most_have("p")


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
