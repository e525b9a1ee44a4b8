"""Writes each tab's panel under its label, with a rule after the last.

A tab is known by its role, by its class, or as one of a row of short labels of which just one is
marked as chosen:

    <div><div class="t_77d current_0a2">Debian</div><div class="t_77d">Fedora</div></div>

No panel's text is removed here. A tab whose panel is not in the markup has None for it, which
sends the page to the browser.
"""

import re
from collections import defaultdict
from itertools import islice

from browserfetch.readers.html.elements.editing import ids_of, wrap_contents
from browserfetch.readers.html.elements.languages import language_of
from browserfetch.readers.html.removals.hidden import targets_of
from browserfetch.readers.html.tree import (
    HEADING_TAGS,
    HEADINGS,
    Node,
    ancestors,
    attribute,
    children,
    create,
    distinct,
    find,
    mark,
    marked,
    next_element,
    outermost,
    previous_element,
    respell,
    words,
)
from browserfetch.support.patterns import regex

MAX_LABEL = 120
MAX_PLAIN_LABEL = 60
MAX_PLAIN_TABS = 20

_CANDIDATES = (
    "[role=tab], [data-toggle=tab], [data-toggle=pill], [data-bs-toggle=tab], "
    "[data-bs-toggle=pill], label[for], :is(button, li, a, div)[class*=tab i]"
)
_TAB_CLASS = regex(
    r"(?:^|[\s_-])tabs?(?:[-_]*(?:button|btn|links?|label|title|trigger|nav-item))(?:\s|$)", re.I
)
_BARE_TAB_CLASS = regex(r"(?:^|[\s_-])tab(?:s?[-_]+item)?(?:\s|$)", re.I)
_TAB_SET = regex(r"tab(?!le)|code-group", re.I)
_MAYBE_CHOSEN = (
    ":is(button, li, a, div, span):is([class*=active i], [class*=current i], [class*=selected i], "
    "[aria-selected=true], [aria-pressed=true], [data-state=active])"
)
_CHOSEN_CLASS = regex(
    r"(?:^|[\s_-])(?<!not-)(?<!text-)(?i:active|current|selected)(?:[\s_-]|$)"
    r"|[a-z](?:Active|Current|Selected)(?:[\s_-]|$)"
)
_NOT_IN_A_BAR = "a[href]:not([href^='#'], [href^='javascript:']), input, p, pre, [aria-expanded]"


def tabs_and_panels(root: Node) -> list[tuple[list[Node], list[Node | None]]]:
    """The tabs of each bar, and the panel of each tab, where the page has it."""
    if not (bars := _bars(root)):
        return []
    # A panel is also listed under `^` and the id of the tab that labels it.
    labelled = find(root, "[role=tabpanel][aria-labelledby]")
    by_id = ids_of(root) | {"^" + attribute(each, "aria-labelledby"): each for each in labelled}
    return [(tabs, _panels_of(tabs, by_id)) for tabs in bars]


def _bars(root: Node) -> list[list[Node]]:
    """The tabs of the page, grouped by the bar that they stand in."""
    bars: dict[int, list[Node]] = defaultdict(list)
    for tab in outermost([node for node in find(root, _CANDIDATES) if _is_tab(node)]):
        bars[_bar(tab).mem_id].append(tab)
    known = {node.mem_id for tabs in bars.values() for tab in tabs for node in (tab, _bar(tab))}
    for chosen in filter(_is_chosen, find(root, _MAYBE_CHOSEN)):
        bar = _bar(chosen)
        if not known & {chosen.mem_id, bar.mem_id} and (tabs := _plain_tabs(bar)):
            bars[bar.mem_id] = tabs
        known.add(bar.mem_id)
    hidden = find(root, ":is(div, section, pre)[data-bf~=hidden]")
    for box in distinct(panel.parent for panel in hidden if panel.parent is not None):
        if (tabs := _tabs_by_count(box)) and not known & {tabs[0].mem_id, _bar(tabs[0]).mem_id}:
            bars[_bar(tabs[0]).mem_id] = tabs
    return list(bars.values())


def _tabs_by_count(box: Node) -> list[Node]:
    """A row of labels, before as many boxes of which just one shows."""
    parts = [each for each in islice(box.iter(), MAX_PLAIN_TABS + 2) if each.is_element_node]
    for bar, panels in ((parts[0], parts[1:]), (previous_element(box), parts)):
        if bar is None or marked(bar, "hidden") or len({panel.tag for panel in panels}) > 1:
            continue
        is_one_shown = sum(not marked(panel, "hidden") for panel in panels) == 1
        tabs = [*islice(bar.iter(), len(panels) + 1)]
        is_row = is_one_shown and len(tabs) == len(panels) and _are_labels(tabs, bar)
        if is_row and all(map(words, panels)):
            return tabs
    return []


def _are_labels(tabs: list[Node], bar: Node) -> bool:
    """A few words each, in elements of one kind that show and lead nowhere else."""
    if not 1 < len(tabs) <= MAX_PLAIN_TABS or len({tab.tag for tab in tabs}) > 1:
        return False
    if any(marked(tab, "hidden") or attribute(tab, "role") == "tabpanel" for tab in tabs):
        return False
    is_worded = all(0 < len(words(tab)) <= MAX_PLAIN_LABEL for tab in tabs)
    return is_worded and bar.css_first(_NOT_IN_A_BAR) is None


def _panels_of(tabs: list[Node], by_id: dict[str, Node]) -> list[Node | None]:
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
    return [shown if _is_chosen(tab) else None for tab in tabs]


def label_tabs(root: Node) -> None:
    captured = find(root, "[role=tabpanel][aria-label][data-bf~=revealed]")
    labels = {panel.mem_id: (panel, attribute(panel, "aria-label")) for panel in captured}
    captured_labels = {label for _, label in labels.values()}
    by_parent: dict[int, list[Node]] = defaultdict(list)
    for each in captured:
        by_parent[(each.parent or each).mem_id].append(each)
    groups = list(by_parent.values())
    for tabs, panels in tabs_and_panels(root):
        groups.append([each for each in panels if each is not None and each.mem_id not in labels])
        for tab, panel in zip(tabs, panels, strict=True):
            icon = tab.css_first("[data-bf~=icon]")
            label = words(tab).replace(words(icon), "", 1).strip() if icon else words(tab)
            label = label or attribute(tab, "aria-label") or words(tab)
            if panel is not None and tab.css_first(HEADINGS) is None:
                labels.setdefault(panel.mem_id, (panel, label))
                respell(tab, labels[panel.mem_id][1])
            elif panel is not None:
                mark(panel, "revealed panel")
            elif label in captured_labels:
                respell(tab, label)
    for panel, _ in labels.values():
        mark(panel, "revealed panel")
    _rule_off([group for group in groups if len(group) > 1], root)
    for panel, label in labels.values():
        _label(panel, label)


def _rule_off(groups: list[list[Node]], root: Node) -> None:
    revealed = find(root, "[data-bf~=revealed]") if groups else []
    place = {panel.mem_id: number for number, panel in enumerate(revealed)}
    for group in groups:
        last = max(group, key=lambda panel: place.get(panel.mem_id, -1))
        if _needs_rule(last):
            last.insert_after(create(last, "hr"), move=True)


def _needs_rule(last: Node) -> bool:
    """Whether what comes next could be taken for more of this panel."""
    for box in (last, *ancestors(last, 6)):
        is_outer_panel = box is not last and marked(box, "revealed")
        if is_outer_panel or box.tag in ("li", "td", "th", "dd", "main", "article", "body"):
            return False
        node = box.next
        while node is not None and node.tag != "hr" and not _shows_text(node):
            node = node.next
        if node is not None:
            opening = next((each for each in node.traverse(True) if _opens_text(each)), node)
            return opening.tag not in (*HEADING_TAGS, "hr")
    return False


def _shows_text(node: Node) -> bool:
    if not node.is_element_node:
        return node.is_text_node and not node.is_empty_text_node
    shown = marked(node, "revealed") or not marked(node, "hidden")
    return shown and any(map(_opens_text, node.traverse(True)))


def _opens_text(node: Node) -> bool:
    return node.tag in (*HEADING_TAGS, "hr") or (node.is_text_node and not node.is_empty_text_node)


def _label(panel: Node, label: str) -> None:
    first = next(iter(children(panel)), None)
    repeated = first is not None and first.tag in HEADING_TAGS and words(first) == label
    blocks = panel.css("pre")
    repeated = repeated or (bool(blocks) and language_of(blocks[-1]) == label)
    if label and not repeated and panel.parent is not None and panel.tag != "body":
        panel.insert_before(paragraph := create(panel, "p", label), move=True)
        wrap_contents(paragraph, "strong")


def _is_tab(node: Node) -> bool:
    given = node.attributes
    names = given.get("class") or ""
    if node.tag == "label":
        is_tab = any(_TAB_SET.search(attribute(a, "class")) for a in (node, *ancestors(node, 1)))
    elif given.get("role") == "tab" or "data-toggle" in given or "data-bs-toggle" in given:
        is_tab = True
    else:
        is_bare = node.tag != "div" and _BARE_TAB_CLASS.search(names)
        is_tab = bool(is_bare or _TAB_CLASS.search(names))
    if not is_tab or given.get("role") in ("tablist", "tabpanel"):
        return False
    if given.get("role") != "tab" and _plain_tabs(node):  # `tabs__label` may name the whole bar.
        return False
    return len(words(node)) <= MAX_LABEL and len(node.css("a, button, pre")) <= 1


def _is_chosen(node: Node) -> bool:
    given = node.attributes
    stated = "true" in (given.get("aria-selected"), given.get("aria-pressed"))
    named = _CHOSEN_CLASS.search(given.get("class") or "")
    return stated or given.get("data-state") == "active" or bool(named)


def _plain_tabs(bar: Node) -> list[Node]:
    """Breadcrumbs, steps and pagers mark one item too, so tabs are buttons or named as tabs."""
    tabs = [each for each in islice(bar.iter(), MAX_PLAIN_TABS + 1) if each.is_element_node]
    named = (bar, *ancestors(bar, 1), *tabs[:1])
    are_controls = all(tab.tag == "button" or "onclick" in tab.attributes for tab in tabs)
    if not (are_controls or any(_TAB_SET.search(attribute(each, "class")) for each in named)):
        return []
    tabs = [tab for tab in tabs if tab.text().strip()]
    if (
        not _are_labels(tabs, bar)
        or sum(len(t) < 4 and t.isdecimal() for t in map(words, tabs)) > 1
    ):
        return []
    chosen = [tab for tab in tabs if any(map(_is_chosen, (tab, *children(tab))))]
    return tabs if len(chosen) == 1 else []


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
        while len(following) <= count and (
            node := next_element(following[-1] if following else start)
        ):
            following.append(node)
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
