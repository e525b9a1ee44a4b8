"""Tells a request for consent from a text about cookies: the request has buttons to answer with."""

import re

from browserfetch.reading.html.tree import Node, ancestors, attribute, find, lineage, marked, words

MAX_BANNER_TEXT = 3000

_TOPIC = re.compile(
    r"cookie|consent|privacy|personal data|gdpr|dsgvo|rgpd|datenschutz|einwillig|privacidad"
    r"|toestemming|samtyk?c?ke|eväste|çerez|ciastecz|sütik|informasjonskaps|куки|クッキー|쿠키",
    re.I,
)
_ANSWERS = "button, [role=button], input[type=submit i], input[type=button i]"
_CHOICE = re.compile(r"consent|accept|agree|reject|decline|gdpr", re.I)


def is_banner(node: Node) -> bool:
    """A box over the page that speaks of cookies and waits for an answer."""
    overlay = marked(node, "fixed") or "dialog" in attribute(node, "role") or node.tag == "dialog"
    asks = overlay and node.css_first(_ANSWERS) and not node.css_first("h1, pre")
    return bool(asks and len(text := words(node)) < MAX_BANNER_TEXT and _TOPIC.search(text))


def asks_for_consent(body: Node) -> bool:
    """Whether the page has buttons to answer with, and next to no text on any other subject."""
    answers = find(body, f"{_ANSWERS}, a[href*=consent i], a[href*=accept i], a[href*=agree i]")
    answers = [each for each in answers[:50] if each.css_first("svg, img") is None or words(each)]
    if not answers or body.css_first("pre"):
        return False
    labels = [
        label for each in answers if len(label := words(each) or attribute(each, "value")) > 2
    ]
    texts = [
        text
        for node in find(body, "p, li, td, div:not(:has(div, p, li, td))")[:500]
        if len(text := words(node)) >= 25
        and len(text) > 2 * sum(len(words(a)) for a in node.css("a"))
    ] or [words(body)]
    on_topic = [text for text in texts if _TOPIC.search(text) or any(b in text for b in labels)]
    names = (
        " ".join(filter(None, n.attributes.values())) for n in (*answers, *body.css("form")[:9])
    )
    is_choice = len(labels) > 1 or any(_CHOICE.search(name) for name in names)
    if not (is_choice and any(map(_TOPIC.search, texts))):
        return False
    # A short page under a banner is still a page: there the request has a box of its own.
    heading = body.css_first("h1")
    if heading is not None and _has_own_box(answers, heading):
        return False
    return sum(map(len, on_topic)) >= 0.5 * sum(map(len, texts))


def _has_own_box(answers: list[Node], heading: Node) -> bool:
    titled = lineage([heading])
    for answer in answers:
        boxes = [box for box in ancestors(answer, 8) if box.mem_id not in titled]
        if boxes and len(text := words(boxes[-1])) > 40 and _TOPIC.search(text):
            beside = boxes[-1].parent
            return beside is not None and len(words(beside)) - len(text) > len(words(heading)) + 20
    return False
