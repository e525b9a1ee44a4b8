"""Removes what is there to be operated and not read: small forms, buttons and their prompts."""

import re
from itertools import takewhile

from browserfetch.readers.html.removals.pruning import BUTTONS, Pruning, is_in_sentence
from browserfetch.readers.html.removals.weights import is_home
from browserfetch.readers.html.tree import HEADINGS, Node, ancestors, children, words

MAX_PROMPT = 400
"""The most characters of a box that only introduces a field."""

MAX_SHORT_VALUE = 12
"""A field with less, label and all, is a setting such as "Qty: 1"."""

_SCRIPTED = (
    ":is(a[href='#'], a[href^='javascript:void'], a[href='javascript:;'], [role=button], "
    "a.button:not([href]), a.btn:not([href]))"
    ":not([aria-expanded], [aria-controls], [role=tab], summary)"
)
_FULL_STOP = re.compile(r"[^\W\d][.!?](?: |$)|[。！？]")
_FIELDS = "input:not([type=hidden], [type=submit], [type=button]), textarea, select"
_PERSONAL = "input[type=email i], input[type=tel i], input[name*=email i], textarea"


def drop_controls(page: Pruning) -> None:
    main, weights = page.main, page.weights
    _drop_sign_ups(page)
    _drop_polls(page)
    for node in page.find("form"):
        most = min(1500 if node.css_first(_PERSONAL) else 500, 0.3 * weights.unlinked(main))
        # Some forums put each post in a form, with nothing to fill in until it is edited.
        is_text = weights.prose(node) and node.css_first(_FIELDS) is None
        if weights.unlinked(node) < most and not (is_text or page.is_technical(node)):
            page.drop(node, "controls")
    for node in page.find("select"):
        page.drop(node, "controls")
    for node in page.find("label[for], label:has(> input), span[data-bf~=value][data-bf~=block]"):
        is_task = node.parent is not None and node.parent.tag in ("li", "p", "td")
        longest = MAX_SHORT_VALUE if node.tag == "span" else 30
        if not is_task and weights.text(node) < longest and "?" not in node.text():
            page.drop(node, "controls")
    for node in page.find(BUTTONS):
        worded = weights.text(node) > 40 or "?" in node.text() or node.css_first(HEADINGS)
        if not (worded or is_in_sentence(node)):
            page.drop(node, "controls")
    for node in page.find(_SCRIPTED):
        is_label = weights.text(node) < 25 and not node.css_first(f"code, {HEADINGS}")
        if is_label and not (is_in_sentence(node) or any(map(str.isdigit, node.text()))):
            page.drop(node, "controls")


def _drop_sign_ups(page: Pruning) -> None:
    """A field for the reader's address or message goes with the few words that ask for it."""
    weights = page.weights
    for field in page.find(_PERSONAL)[:50]:
        most = 0.2 * weights.unlinked(page.main)
        box = None
        for each in ancestors(field, 8):
            limit = 5 * MAX_PROMPT if each.tag == "form" else MAX_PROMPT
            if (
                page.is_kept(each)
                or page.is_technical(each)
                or weights.text(each) > min(limit, most)
            ):
                break
            if each.tag != "form" and weights.prose(each) > MAX_PROMPT / 2 and box is not None:
                break
            box = each
        if box is not None and box.css_first("button, [type=submit]") and not _has_facts(box):
            page.drop(box, "controls")


def _has_facts(box: Node) -> bool:
    return box.css_first("address, code, a[href^='tel:'], a[href^='mailto:']") is not None


def _drop_polls(page: Pruning) -> None:
    """A question that ends the page, with buttons for its answers: "Did this help?" Yes, No."""
    weights = page.weights
    buttons = page.find(BUTTONS)[-12:]
    rows = {row.mem_id: row for button in buttons if (row := button.parent) is not None}
    for row in rows.values():
        if not 2 <= sum(child.tag == "button" for child in children(row)) <= 5:
            continue
        for box in (row, *ancestors(row, 2)):
            if page.is_kept(box) or page.is_technical(box) or weights.text(box) > MAX_PROMPT / 2:
                break
            questions = sum(words(box).count(mark) for mark in "?？؟")
            after = weights.prose(page.main) - page.prose_before(box) - weights.prose(box)
            if questions == 1 and after < MAX_PROMPT:
                page.drop(box, "controls")
                break


def drop_trail(page: Pruning) -> None:
    """A line of links above the title: breadcrumbs, a banner or a choice of version."""
    weights = page.weights
    for link in takewhile(page.is_above_title, page.links()[:40]):
        for box in reversed([*ancestors(link, 4)]):
            count = len(box.css("a[href]")) if weights.text(box) < 250 else 0
            is_bar = count > 3 and weights.link_share(box) > 0.3
            is_trail = count > 1 and is_home(link) and weights.link_share(box) > 0.2
            is_line = is_bar or is_trail or (count > 0 and _is_outside(box, page))
            if is_line and not _has_sentence(box, page) and not page.is_technical(box):
                page.drop(box, "navigation")


def _is_outside(box: Node, page: Pruning) -> bool:
    """With no landmark to go by: mostly links, and in a box that the text has no part in."""
    if page.has_landmark or page.weights.link_share(box) <= 0.5:
        return False
    is_byline = box.css_first(f"time, [rel~=author], {HEADINGS}") is not None
    return not (is_byline or page.weights.is_under(box, page.column()))


def _has_sentence(box: Node, page: Pruning) -> bool:
    """A label that ends in a colon is none."""
    return bool(page.weights.prose(box)) and bool(_FULL_STOP.search(words(box)))
