"""Removes the boxes that a role or a name marks as clutter, and then controls and breadcrumbs.

A role is the page's own word, and is believed. A name is a guess: `share-capital` is no share bar,
and `signature` may belong to a function. So a named box goes by its name only if it has nothing to
read. With prose, code or a table it needs a second sign, and `_has_second_sign` lists them all.
"""

from collections import Counter
from itertools import takewhile

from browserfetch.readers.html.elements.editing import closest
from browserfetch.readers.html.elements.fields import Labels, is_for_browsing
from browserfetch.readers.html.removals.clutter import (
    Clutter,
    by_name,
    by_role,
    is_consent_banner,
    speaks_of_consent,
    suspects_in,
)
from browserfetch.readers.html.removals.pruning import (
    BUTTONS,
    TEXT_TAGS,
    Pruning,
    is_home,
    is_in_sentence,
)
from browserfetch.readers.html.tree import (
    HEADINGS,
    Node,
    ancestors,
    attribute,
    distinct,
    next_element,
    previous_element,
    words,
)
from browserfetch.support.patterns import regex

_OWNERS = ("article", "section", "main", "blockquote", "figure", "li", "details")
_CONTENTS = regex(r"\btoc\b|contents|index")
_FIELDS = "input:not([type=hidden], [type=checkbox]), textarea, select"
_PERSON = "img[class*=avatar i], [class*=avatar i] img, [rel~=author], [itemprop=author]"

MAX_PROMPT = 400
"""The most characters of a box that only introduces a field."""

_SCRIPTED = (
    ":is(a[href='#'], a[href^='javascript:void'], a[href='javascript:;'], [role=button], "
    "a.button:not([href]), a.btn:not([href]))"
    ":not([aria-expanded], [aria-controls], [role=tab], summary, ul > *)"
)
_SETTINGS = (
    ":is(label[for], label:has(> input), span[data-bf~=value][data-bf~=block])"
    ":not(:is(li, p, td) > *)"
)
_FULL_STOP = regex(r"[^\W\d][.!?](?: |$)|[。！？]")
_FACTS = "address, code, a[href^='tel:'], a[href^='mailto:'], [data-bf~=value]"
_PERSONAL = "input[type=email i], input[type=tel i], input[name*=email i], textarea"


def drop_page_frame(page: Pruning) -> None:
    """A header or footer frames the page unless it belongs to a part of the content."""
    weights = page.weights
    total = weights.text(page.main)
    for node in [each for each in page.find("header, footer") if weights.text(each) < total]:
        is_owned = closest(node, _OWNERS, 30)
        if node.tag == "footer":
            if not is_owned or page.is_small_print(node, 2000) or weights.link_share(node) > 0.5:
                page.drop(node)
        elif not is_owned and (weights.link_share(node) > 0.3 or not node.css("h1, h2, h3, h4, p")):
            page.drop(node)


def drop_marked(page: Pruning) -> None:
    weights, column = page.weights, page.column()
    suspects = [
        (node, role, level)
        for node in page.in_main(suspects_in(page.body))
        if not (page.is_kept(node) or node.tag in TEXT_TAGS or node.tag == "button")
        and (level := max(role := by_role(node), by_name(node)))
        and not (node.tag == "a" and level == Clutter.IF_LINKS)
    ]
    # The cards of a listing are each small, and together are the page.
    alike: Counter[str] = Counter()
    for node, _, _ in suspects:
        alike[attribute(node, "class")] += weights.text(node)
    doomed = []
    gone: set[int] = set()
    for node, role, level in suspects:
        if node.mem_id in gone:
            continue
        together = alike[name] if (name := attribute(node, "class")) else weights.text(node)
        is_most = 2 * together > weights.text(page.main) and level < Clutter.SURE
        if is_most and (page.has_landmark or together > 3 * weights.text(node)):
            continue
        if _is_clutter(node, role, level, column, page):
            doomed.append(node)
            gone.update([each.mem_id for each in node.traverse()])
    for node in _spare_index(doomed, page):
        page.drop(node)


def _is_clutter(node: Node, role: Clutter, level: Clutter, column: Node, page: Pruning) -> bool:
    is_minor = _is_minor(node, level, page)
    if (role or is_minor) and is_consent_banner(node):
        return True
    if not is_minor or is_in_sentence(node) or _is_part_of_text(node, role, column, page):
        return False
    return (
        bool(role) or not _has_content(node, column, page) or _has_second_sign(node, column, page)
    )


def _is_minor(node: Node, level: Clutter, page: Pruning) -> bool:
    """No mark removes a box that holds much of the page, and a weak one only a row of links."""
    weights = page.weights
    share = weights.unlinked(node) / max(weights.unlinked(page.main), 1)
    if level > Clutter.IF_LINKS:
        return share < (0.7 if level == Clutter.SURE else 0.4) or weights.link_share(node) > 0.7
    if weights.link_share(node) <= 0.6 or share >= 0.2:
        return False
    links = len(node.css("a"))
    is_card = (links == 1 and weights.text(node) > 60) or (links < 3 and node.css_first(HEADINGS))
    return not is_card


def _has_content(node: Node, column: Node, page: Pruning) -> bool:
    """Prose, code or a table. Within the text also a bare fact, such as "Share price: 412p"."""
    if page.weights.prose(node) or page.is_technical(node):
        return True
    if not (page.weights.text(node) and page.weights.is_under(node, column)):
        return False
    if node.css_first("code, tt, var, samp") and not node.css_first("li a"):
        return True
    is_bare = _is_among_text(node) and not node.css_first(f"a[href], button, time, {_FIELDS}")
    return is_bare and len(node.text(separator=" ").split()) > 3


def _has_second_sign(node: Node, column: Node, page: Pruning) -> bool:
    weights = page.weights
    if node.css_first("pre, bf-math, bf-footnote"):
        return False
    if page.is_technical(node) or not weights.prose(node):
        return page.is_pager(node) or weights.link_share(node) > 0.8
    return bool(
        not weights.is_under(node, column)
        or page.is_above_title(node)
        or weights.link_share(node) > 0.5
        or node.css_first(f"{_FIELDS}, {_PERSON}")
        or (weights.prose(node) < 1000 and node.css_first(BUTTONS))
        or page.is_small_print(node)
        or page.is_pager(node)
        or (weights.text(node) < 600 and node.css_first("a") and speaks_of_consent(node.text()))
    )


def _is_among_text(node: Node) -> bool:
    beside = (previous_element(node), next_element(node))
    return any(each and (each.tag in TEXT_TAGS or each.tag in ("ul", "ol")) for each in beside)


def _is_part_of_text(node: Node, role: Clutter, column: Node, page: Pruning) -> bool:
    """A side note, a sheet of details, or a list of a chapter's pages, that stands in the text."""
    weights, name = page.weights, attribute(node, "class")
    if role and page.is_technical(node):
        return role == Clutter.LIKELY or weights.prose(node) > 200
    is_dialog = any(attribute(each, "role") == "dialog" for each in (node, *ancestors(node, 1)))
    if node.tag == "aside" and closest(node, ("section",), 4) and not by_name(node):
        # A line in a reference: "Inherited from Base. Defined in pool.ts:95".
        is_line = weights.text(node) < 300 and len(node.css("a")) < 4
        if is_line and not node.css_first(f"img, form, button, {HEADINGS}"):
            return True
    if is_dialog or node.tag == "aside" or "sidebar" in name:
        is_placed = weights.prose(node) > 300 if is_dialog else _is_among_text(node)
        is_plain = weights.link_share(node) < 0.3 and not node.css_first(f"form, {_FIELDS}")
        return is_placed and is_plain and (not is_dialog or weights.is_under(node, column))
    is_contents = _CONTENTS.search(name) and _is_among_text(node)
    return bool(is_contents and not node.css_first("a[href^='#']"))


def _spare_index(doomed: list[Node], page: Pruning) -> list[Node]:
    """When next to nothing would be left, the page may be an index, and its links its content."""
    weights = page.weights
    left = weights.text(page.main) - sum(map(weights.text, doomed))
    indexes = [n for n in doomed if 2 * weights.text(n) >= left and len(n.css("a[href]")) >= 3]
    if left > (100 if page.has_landmark else 40):
        indexes = [n for n in indexes if _CONTENTS.search(f"{attribute(n, 'class')} {n.id}")]
    index = max(indexes, key=weights.text, default=None)
    is_spared = index is not None and left <= 1500 and not is_consent_banner(index)
    return [node for node in doomed if not (is_spared and node is index)]


def drop_controls(page: Pruning) -> None:
    """What is there to be operated and not read: small forms, buttons and their prompts."""
    weights = page.weights
    _drop_sign_ups(page)
    _drop_polls(page)
    for node in page.find("form"):
        most = min(1500 if node.css_first(_PERSONAL) else 500, 0.3 * weights.unlinked(page.main))
        # Some forums put each post in a form, with nothing to fill in until it is edited.
        is_text = weights.prose(node) and not node.css_first(f"{_FIELDS}, [type=checkbox]")
        if weights.unlinked(node) < most and not is_text:
            page.drop(node, "controls")
    _drop_settings(page)
    for selector, longest in ((BUTTONS, 40), (_SCRIPTED, 24)):
        for node in page.find(selector):
            if weights.text(node) > longest or is_in_sentence(node):
                continue
            # A question, a heading, code or a figure says something, whatever it is set in.
            says = "?" in (text := node.text()) or node.css_first(f"code, {HEADINGS}")
            if not (says or (selector == _SCRIPTED and any(map(str.isdigit, text)))):
                page.drop(node, "controls")


def _drop_settings(page: Pruning) -> None:
    """Menus that sort or count, and short labels. A labelled choice on another subject is text."""
    labels, kept = Labels(page.body), set()
    for field in page.find("select, [role=combobox], [role=slider]"):
        if (label := labels.of(field)) and not is_for_browsing(field, label):
            kept.add(label.mem_id)
        elif field.tag == "select":
            page.drop(field, "controls")
    for node in page.find(_SETTINGS):
        is_short = page.weights.text(node) < (30 if node.tag == "label" else 12)
        if is_short and node.mem_id not in kept and "?" not in node.text():
            page.drop(node, "controls")


def _drop_sign_ups(page: Pruning) -> None:
    """A field for the reader's address or message goes with the few words that ask for it."""
    weights = page.weights
    for field in page.find(_PERSONAL)[:50]:
        most, box = 0.2 * weights.unlinked(page.main), None
        for each in ancestors(field, 8):
            limit = 5 * MAX_PROMPT if each.tag == "form" else MAX_PROMPT
            if page.is_kept(each) or weights.text(each) > min(limit, most):
                break
            if box and each.tag != "form" and weights.prose(each) > MAX_PROMPT / 2:
                break
            box = each
        if box and box.css_first("button, [type=submit]") and not box.css_first(_FACTS):
            page.drop(box, "controls")


def _drop_polls(page: Pruning) -> None:
    """A question that ends the page, with buttons for its answers: "Did this help?" Yes, No."""
    for row in distinct(button.parent or button for button in page.find(BUTTONS)[-12:]):
        if not 2 <= sum(child.tag == "button" for child in row.iter()) <= 5:
            continue
        for box in (row, *ancestors(row, 2)):
            is_short = page.weights.text(box) <= MAX_PROMPT / 2
            is_question = is_short and sum(map(box.text().count, "?？؟")) == 1
            if is_question and page.prose_after(box) < MAX_PROMPT:
                page.drop(box, "controls")
                break


def drop_trail(page: Pruning) -> None:
    """A line of links above the title: breadcrumbs, the site's name or a choice of version."""
    weights, column = page.weights, page.main if page.has_landmark else page.column()
    for link in takewhile(page.is_above_title, page.find("a[href]")[:40]):
        for box in reversed([*ancestors(link, 4)]):
            if weights.text(box) >= 250 or (weights.prose(box) and _FULL_STOP.search(words(box))):
                continue
            count, share = len(box.css("a[href]")), weights.link_share(box)
            is_trail = (count > 3 and share > 0.3) or (count > 1 and share > 0.2 and is_home(link))
            is_outside = share > 0.5 and not weights.is_under(box, column)
            is_banner = is_outside and not box.css_first(f"time, [rel~=author], {HEADINGS}")
            if is_trail or is_banner or (box.tag == "h1" and is_home(link)):
                page.drop(box, "navigation")
