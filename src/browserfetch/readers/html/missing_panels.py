"""Tabs, accordions and popovers whose content a script makes only when they are opened."""

import re
from collections.abc import Callable

from browserfetch.readers.html.column import MAX_CANDIDATES, Column, is_empty, names_an_aside
from browserfetch.readers.html.elements.tabs import ids_of, panels_of, tab_bars
from browserfetch.readers.html.removals.hidden import targets_of
from browserfetch.readers.html.tree import (
    HEADING_TAGS,
    Node,
    attribute,
    children,
    find,
    next_element,
    remembered,
    words,
)

MAX_LABEL = 150

_FOLD = re.compile(r"accordion|collaps|disclos|expand|faq", re.I)


def lacks_panels(column: Column) -> bool:
    main = column.main
    bars = [tabs for tabs in tab_bars(main) if len(tabs) > 1 and not _is_beside(tabs[0], column)]
    toggles = main.css("[aria-expanded=false]:not([aria-haspopup], [role=combobox], a, input)")
    toggles = [
        each for each in toggles + main.css("[popovertarget]") if not _is_beside(each, column)
    ]
    if not bars and not toggles:
        return _has_bare_questions(column)
    by_id, empty = ids_of(main), remembered(is_empty)
    for tabs in bars:
        leads_away = any(tab.css_first("a[href]:not([href^='#'])") for tab in tabs)
        panels = panels_of(tabs, by_id)
        if not leads_away and any(panel is None or empty(panel) for panel in panels):
            return True
    return any(_lacks_panel(each, by_id, empty) for each in toggles) or _has_bare_questions(column)


def _is_beside(control: Node, column: Column) -> bool:
    """`<button aria-label="Sort by price">`, or the first tab of `Comments | Likes`."""
    label = f"{attribute(control, 'aria-label')} {words(control)}"
    if label.count(" ") < 5 and "?" not in label and names_an_aside(label):
        return True
    return control.parent is not None and column.is_beside(control.parent)


def _has_bare_questions(column: Column) -> bool:
    """`<div class=faq><div>Can I bring a dog?</div><div>Is there parking?</div></div>`"""
    for box in find(column.main, "[class*=faq i], [class*=accordion i]")[:MAX_CANDIDATES]:
        labels = [words(each).rstrip("+ ") for each in children(box)[-3:] if each.tag != "a"]
        asked = sum(label.endswith("?") and label.count("?") == 1 for label in labels[-2:])
        if asked == 2 and box.css_first("a[href]") is None and not column.is_beside(box):
            return True
    return False


def _lacks_panel(toggle: Node, by_id: dict[str, Node], empty: Callable[[Node], bool]) -> bool:
    label = words(toggle)
    if len(toggle.css("p, h2, h3, h4, li, tr")) > 1 or len(label) > MAX_LABEL:
        return False  # It says of itself that it is folded, and holds its panel.
    if not label or re.search(r"menu|search|nav|share|copy", label, re.I):
        return False
    targets = (*targets_of(toggle), attribute(toggle, "popovertarget"))
    if panels := [by_id[name] for name in targets if name in by_id]:
        return all(map(empty, panels))
    holder = toggle.parent or toggle
    classes = f"{attribute(toggle, 'class')} {attribute(holder, 'class')}"
    is_title = holder.tag in HEADING_TAGS or (toggle.tag == "button" and len(label) > 20)
    if not (is_title or "?" in label or _FOLD.search(classes)):
        return False
    panel = next_element(toggle) or next_element(holder)
    return panel is None or empty(panel) or panel.css_first("[aria-expanded]") is not None
