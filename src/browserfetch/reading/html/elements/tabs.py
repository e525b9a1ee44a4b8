"""Writes each tab's panel under its label."""

import re
from collections import defaultdict
from itertools import islice

from browserfetch.reading.html.elements.languages import language_of
from browserfetch.reading.html.removals.hidden import targets_of
from browserfetch.reading.html.tree import (
    HEADING_TAGS,
    Node,
    ancestors,
    attribute,
    children,
    create,
    find,
    mark,
    marked,
    next_element,
    outermost,
    remove,
    words,
)

MAX_LABEL = 120

_CANDIDATES = (
    "[role=tab], [data-toggle=tab], [data-toggle=pill], [data-bs-toggle=tab], "
    "[data-bs-toggle=pill], label[for], :is(button, li, a, div)[class*=tab i]"
)
_TAB_CLASS = re.compile(
    r"(?:^|[\s_-])tabs?(?:[-_]*(?:button|btn|links?|label|title|trigger|nav-item))(?:\s|$)", re.I
)
_BARE_TAB_CLASS = re.compile(r"(?:^|[\s_-])tab(?:s?[-_]+item)?(?:\s|$)", re.I)
_TAB_SET = re.compile(r"tab(?!le)|code-group", re.I)


def tab_bars(root: Node) -> list[list[Node]]:
    """The tabs of the page, grouped by the bar that they stand in."""
    bars: dict[int, list[Node]] = defaultdict(list)
    for tab in outermost([node for node in find(root, _CANDIDATES) if _is_tab(node)]):
        bars[_bar(tab).mem_id].append(tab)
    return list(bars.values())


def panels_of(tabs: list[Node], by_id: dict[str, Node]) -> list[Node | None]:
    """The panel of each tab, where the page has it."""
    named = [_named_panel(tab, by_id) for tab in tabs]
    found = {panel.mem_id for panel in named if panel is not None}
    if found and len(found) == sum(panel is not None for panel in named):
        return named
    own = {tab.mem_id for tab in tabs}
    after = [next_element(tab) for tab in tabs]
    if all(node and node.mem_id not in own and node.tag in ("div", "section") for node in after):
        return after
    panels = _panels_after(_bar(tabs[0]), len(tabs))
    if len(panels) == len(tabs):
        return [*panels]
    shown = panels[0] if len(panels) == 1 else None
    return [shown if attribute(tab, "aria-selected") == "true" else None for tab in tabs]


def ids_of(root: Node) -> dict[str, Node]:
    """Elements by id. A panel is also listed under `^` and the id of the tab that labels it."""
    by_id = {node.id or "": node for node in reversed(root.css("[id]"))}
    for panel in root.css("[role=tabpanel][aria-labelledby]"):
        by_id["^" + attribute(panel, "aria-labelledby")] = panel
    by_id.pop("", None)
    return by_id


def label_tabs(root: Node) -> None:
    bars = tab_bars(root)
    by_id = ids_of(root) if bars else {}
    captured = root.css("[role=tabpanel][aria-label][data-bf~=revealed]")
    labels = {panel.mem_id: (panel, attribute(panel, "aria-label")) for panel in captured}
    captured_labels = {label for _, label in labels.values()}
    for tabs, panels in [(tabs, panels_of(tabs, by_id)) for tabs in bars]:
        for tab, panel in zip(tabs, panels, strict=True):
            label = words(tab) or attribute(tab, "aria-label")
            if panel is not None and tab.css_first("h1, h2, h3, h4, h5, h6") is None:
                labels.setdefault(panel.mem_id, (panel, label))
                remove(tab)
            elif panel is not None:
                mark(panel, "revealed")
            elif label in captured_labels:
                remove(tab)
    for panel, label in labels.values():
        _label(panel, label)


def _label(panel: Node, label: str) -> None:
    mark(panel, "revealed")
    first = next(iter(children(panel)), None)
    repeated = first is not None and first.tag in HEADING_TAGS and words(first) == label
    blocks = panel.css("pre")
    repeated = repeated or (bool(blocks) and language_of(blocks[-1]) == label)
    if label and not repeated and panel.parent is not None and panel.tag != "body":
        paragraph = create(panel, "p")
        paragraph.insert_child(create(panel, "strong", label), move=True)
        panel.insert_before(paragraph, move=True)


def _is_tab(node: Node) -> bool:
    given = node.attributes
    names = given.get("class") or ""
    if node.tag == "label":
        is_tab = any(_TAB_SET.search(attribute(a, "class")) for a in (node, *ancestors(node, 1)))
    elif given.get("role") == "tab" or "data-toggle" in given or "data-bs-toggle" in given:
        is_tab = True
    else:
        is_tab = bool(
            _TAB_CLASS.search(names) or (node.tag != "div" and _BARE_TAB_CLASS.search(names))
        )
    if not is_tab or given.get("role") in ("tablist", "tabpanel"):
        return False
    return len(words(node)) <= MAX_LABEL and len(node.css("a, button, pre")) <= 1


def _bar(tab: Node) -> Node:
    for parent in ancestors(tab, 3):
        if attribute(parent, "role") == "tablist" or len([*islice(parent.iter(), 2)]) > 1:
            return parent
    return tab.parent or tab


def _named_panel(tab: Node, by_id: dict[str, Node]) -> Node | None:
    link = tab.css_first("a[href^='#']") or tab
    names = (*targets_of(tab), *targets_of(link), f"^{tab.id}")
    panel = next((by_id[name] for name in names if name in by_id), None)
    if panel is None or panel.tag in (*HEADING_TAGS, "input") or panel.mem_id == tab.mem_id:
        return None
    return None if any(a.mem_id == panel.mem_id for a in ancestors(tab, 30)) else panel


def _panels_after(bar: Node, count: int) -> list[Node]:
    """Panels that are tied to their tabs only by order."""
    for start in (bar, *ancestors(bar, 3)):
        following: list[Node] = []
        node = next_element(start)
        while node is not None and len(following) <= count:
            following.append(node)
            node = next_element(node)
        if not following:
            continue
        for group in (following, children(following[0])):
            if panels := [each for each in group if attribute(each, "role") == "tabpanel"]:
                return panels
        for group in (following, children(following[0])):
            if len(group) == count > 1 and _look_alike(group):
                return group
        single = count == 1 and bar.css_first("input[type=radio]") is not None
        return following[:1] if single or _TAB_SET.search(attribute(following[0], "class")) else []
    return []


def _look_alike(group: list[Node]) -> bool:
    boxes = all(node.tag in ("div", "section", "pre", "li", "figure") for node in group)
    return boxes and any(attribute(node, "class") or marked(node, "hidden") for node in group)
