"""Tells a request for consent from a text about cookies: the request has buttons to answer with."""

import re
from itertools import islice

from browserfetch.readers.html.tree import (
    Node,
    ancestors,
    attribute,
    distinct,
    find,
    lineage,
    marked,
    names,
    next_element,
    outermost,
    previous_element,
    words,
)

MAX_BANNER_TEXT = 3000

_TOPICS = {"personal data"} | names(
    "cookie consent privacy gdpr dsgvo rgpd datenschutz einwillig privacidad toestemming samtycke "
    "samtykke eväste çerez ciastecz sütik informasjonskaps куки クッキー 쿠키"
)
ANSWERS = "button, [role=button], input[type=submit i], input[type=button i]"
_LINES = ":is(p, li, td, div, div > span):not(:has(div, p, li, td), footer *)"
_CHOICE = re.compile(r"consent|accept|agree|reject|decline|gdpr", re.I)


def is_banner(node: Node) -> bool:
    """A box over the page that speaks of cookies and waits for an answer."""
    overlay = marked(node, "fixed") or "dialog" in attribute(node, "role") or node.tag == "dialog"
    asks = overlay and node.css_first(ANSWERS) and not node.css_first("h1, pre")
    return bool(asks and len(text := words(node)) < MAX_BANNER_TEXT and _mentions(text))


def is_notice(node: Node) -> bool:
    """A few lines about cookies, with something to press or a link to the policy."""
    if len(text := node.text()) > 20 * MAX_BANNER_TEXT or node.css_first("code, pre"):
        return False
    return bool(node.css_first(f"{ANSWERS}, a") and _mentions(text) > 1)


def asks_for_consent(body: Node) -> bool:
    """Whether the page has buttons to answer with, and little text on any other subject."""
    if find(body, "pre") or _has_other_prose(body) or not _mentions(body.text()):
        return False
    answers = find(body, f"{ANSWERS}, [onclick], a:is([href*=accept i], [href*=agree i])")[:50]
    answers = distinct([*answers, *filter(_is_choice, find(body, "a[href]")[:20])])
    labels = [
        label for each in answers if len(label := words(each) or attribute(each, "value")) > 1
    ]
    named = (*answers, *find(body, "form")[:10])
    is_named = any(_CHOICE.search(value or "") for n in named for value in n.attributes.values())
    is_named = is_named or any(_CHOICE.search(label) for label in labels)
    if len(labels) < (1 if is_named else 2):
        return False
    lines = [
        (node, words(node)) for node in outermost(find(body, _LINES)[:500]) if _is_sentence(node)
    ]
    # A request lists its purposes, which need not name the topic.
    lines = [(node, text) for node, text in lines if node.tag != "li" or _mentions(text)]
    total = sum(len(text) for _, text in lines)
    others = [(n, t) for n, t in lines if not (_mentions(t) or any(b in t for b in labels))]
    if not any(_mentions(text) for _, text in lines):
        return False
    if sum(len(text) for _, text in others) > (0.7 if is_named else 0.5) * total:
        return False
    # A short page under a banner is still a page: its text is outside the request's box.
    first = next(node for node, text in lines if _mentions(text))
    around = lineage(answers)
    box = next((each for each in (first, *ancestors(first)) if each.mem_id in around), body)
    inside = {node.mem_id for node in box.traverse()}
    return all(node.mem_id in inside for node, _ in others)


def _is_choice(link: Node) -> bool:
    """A link that stands beside a button, or beside another answer to the same address."""
    path = attribute(link, "href").partition("?")[0]
    return any(
        other is not None
        and (other.tag == "button" or attribute(other, "href").startswith(f"{path}?"))
        for other in (previous_element(link), next_element(link))
    )


def _has_other_prose(body: Node) -> bool:
    """A quick test that spares most pages the rest: a dozen paragraphs on another subject."""
    long = (text for each in find(body, "p") if len(text := each.text()) > 100)
    return next(islice((text for text in long if not _mentions(text)), 11, None), None) is not None


def _is_sentence(node: Node) -> bool:
    length = len(words(node))
    return length >= 20 and length > 2 * sum(len(words(each)) for each in node.css("a, button"))


def _mentions(text: str) -> int:
    """How often it names the topic."""
    return sum(map(text.lower().count, _TOPICS))
