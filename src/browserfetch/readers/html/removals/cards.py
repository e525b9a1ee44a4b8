"""Finds runs of cards: sibling boxes of one shape, each with little text about another page.

<li><a href="/kettle"><img src="kettle.jpg">Kettle</a> £20</li>
<li><a href="/teapot"><img src="teapot.jpg">Teapot</a> £12</li> ...
"""

import re
from dataclasses import dataclass

from browserfetch.readers.html.removals.pruning import Pruning
from browserfetch.readers.html.tree import HEADINGS, Node, attribute, lineage, names, outermost

MIN_CARDS = 3
MAX_CARD = 3000
SMALL_CARD = 700
"""Longer boxes are cards only if they are much of a size. The sections of a text are not."""
MAX_RUNS = 100

PRICE = re.compile(
    r"(?:[$€£¥₹₩₽]|\b(?:USD|EUR|GBP|CHF|kr))\s?\d|\d\s?(?:[€₽円元]|(?:kr|zł|Kč|EUR)\b)"
)
_CARD_TAGS = names("li div article a section figure")
_WORD = re.compile(r"[^\W\d]")
_FILE = re.compile(r"\.(?:jpe?g|png|webp|gif|avif|svg|pdf|zip)(?:$|\?)", re.I)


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

    @property
    def is_pictured(self) -> bool:
        return self.most_have("img, picture")

    @property
    def is_goods(self) -> bool:
        return (self.is_pictured or self.most_have(HEADINGS)) and self.most_say(PRICE)


def runs_in(page: Pruning, least: float = 0) -> list[Run]:
    """The outermost runs with at least so much text, in document order."""
    weights = page.weights
    links = [link for link in page.find("a[href]") if _is_outbound(attribute(link, "href"))]
    # Some cards are opened by a script, and have a picture and a heading but no link.
    headed = lineage(page.find("h3, h4"))
    leading = lineage(links) | (headed and headed & lineage(page.find("img")))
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


def _is_outbound(href: str) -> bool:
    return bool(href) and not href.startswith(("#", "javascript:")) and not _FILE.search(href)
