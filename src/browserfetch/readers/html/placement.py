"""Puts content that markup holds out of place where a browser would show it."""

import re
from collections import defaultdict

from browserfetch.readers.html.tree import (
    Node,
    attribute,
    create,
    fill,
    lineage,
    remove,
    remove_all,
    replace,
    words,
)

MAX_SHADOW_DEPTH = 32
MIN_TEXT_WITHOUT_SCRIPTS = 200
"""With less text than this, a page that was not rendered is read from its `noscript` parts."""
MIN_OFFER = 200
MAX_OFFERS = 10

_TAG = re.compile(r"<[^<>]*+>")
_TEMPLATES = "template[shadowrootmode], template[shadowroot]"


def flatten_shadow_roots(root: Node) -> None:
    for _ in range(MAX_SHADOW_DEPTH):
        templates = root.css(_TEMPLATES)
        if not templates:
            return
        for template in templates:
            if (host := template.parent) is not None:
                _attach(host, template)


def place_streamed(root: Node) -> None:
    """React streams late parts into hidden elements, each paired by id with a placeholder."""
    places = {node.id: node for node in root.css("template[id^='B:'], template[id^='P:']")}
    for part in root.css("[hidden][id^='S:']"):
        number = attribute(part, "id")[2:]
        place = places.get(f"B:{number}") or places.get(f"P:{number}")
        if place is None or place.parent is None or part.mem_id in lineage([place]):
            continue
        while place.id == f"B:{number}" and (fallback := place.next) is not None:
            if fallback.is_comment_node:
                break
            remove(fallback)
        for child in [*part.iter(include_text=True)]:
            place.insert_before(child, move=True)


def fall_back_on_noscript(root: Node) -> None:
    """Some forums and shops put the whole page there, for clients such as this one."""
    for offer in offers_without_scripts(root):
        holder = create(offer, "div")
        fill(holder, offer.text())
        replace(offer, holder)


def offers_without_scripts(root: Node) -> list[Node]:
    """The `noscript` elements that say more than a notice, if the page has little else."""
    long = (node for node in root.css("body noscript") if len(node.text()) > MIN_OFFER)
    offers = [node for node in long if len(_TAG.sub("", node.text()).strip()) > MIN_OFFER]
    if not offers:
        return []
    shown = root.clone()
    remove_all(shown, "head, script, style, noscript, nav, header, footer, svg, [hidden]")
    return offers[:MAX_OFFERS] if len(words(shown)) < MIN_TEXT_WITHOUT_SCRIPTS else []


def _attach(host: Node, template: Node) -> None:
    fragment = template.template_fragments()[0]
    for sheet in fragment.css("style, link"):  # Its rules would reach the whole page.
        remove(sheet)
    shadow = [*fragment.iter(include_text=True)]
    remove(template)
    light: dict[str, list[Node]] = defaultdict(list)
    for child in [*host.iter(include_text=True)]:
        light[attribute(child, "slot") if child.is_element_node else ""].append(child)
        remove(child)
    for child in shadow:
        host.insert_child(child, move=True)
    for slot in host.css("slot:not([data-bf-filled])"):
        slot.attrs["data-bf-filled"] = ""
        given = light.pop(attribute(slot, "name"), [])
        if any(not child.is_empty_text_node for child in given):
            for fallback in [*slot.iter(include_text=True)]:
                remove(fallback)
            for child in given:
                slot.insert_child(child, move=True)
