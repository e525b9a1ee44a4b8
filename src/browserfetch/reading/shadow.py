"""Puts declarative shadow DOM where a browser would show it."""

from collections import defaultdict

from browserfetch.reading.tree import Node, attribute, remove

MAX_SHADOW_DEPTH = 32

_TEMPLATES = "template[shadowrootmode], template[shadowroot]"


def flatten_shadow_roots(root: Node) -> None:
    for _ in range(MAX_SHADOW_DEPTH):
        templates = root.css(_TEMPLATES)
        if not templates:
            return
        for template in templates:
            if (host := template.parent) is not None:
                _attach(host, template)


def _attach(host: Node, template: Node) -> None:
    shadow = [*template.template_fragments()[0].iter(include_text=True)]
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
