"""Removes what no reader sees, and what is no text: scripts, icons, permalinks and copy buttons.

There is one rule for hidden text: what a control on the page reveals is content, the rest not.
"""

import re
from collections import defaultdict
from collections.abc import Callable
from itertools import chain, islice, takewhile
from urllib.parse import unquote

from browserfetch.readers.html.elements.editing import closest, is_small, is_unshown, neighbour
from browserfetch.readers.html.scripts import handles_of
from browserfetch.readers.html.tree import (
    HEADINGS,
    Node,
    ancestors,
    assign,
    attribute,
    children,
    create,
    distinct,
    find,
    lineage,
    mark,
    marked,
    next_element,
    outermost,
    previous_element,
    remembered,
    remove,
    remove_all,
    replace,
    respell,
    words,
)
from browserfetch.support.patterns import regex

MAX_PANELS = 30
MAX_LABEL = 150
MIN_PANEL = 30

_UNSHOWN = ":is([data-bf~=hidden], [data-bf~=unseen]):not([data-bf~=panel], html, body)"
_FRAME = "nav, body > header, footer, [role=navigation], [role=banner], [role=contentinfo]"
_STEP_TAGS = ("section", "div", "article", "li", "fieldset", "figure", "form")
_NOT_IN_A_STEP = "aside, dialog, [role=dialog], [role=tooltip], [role=menu], [role=alert]"
_REFERENCES = (
    "aria-controls",
    "data-target",
    "data-bs-target",
    "data-tab",
    "popovertarget",
    "commandfor",
    "href",
)
_CONTROLS = ", ".join("a[href^='#']" if name == "href" else f"[{name}]" for name in _REFERENCES)
_TOGGLES = "[aria-expanded], [data-toggle], [data-bs-toggle], summary"
_HEADING_BUTTONS = (
    ":is(button, [role=button]) :is(h2, h3, h4, h5), :is(h2, h3, h4, h5)[role=button], "
    ":is(h2, h3, h4, h5) > button:only-child"
)
_HANDLES = (
    "button, a, label, summary, dt, h2, h3, h4, h5, li, [role], [onclick], [tabindex], "
    "[class*=title i], [class*=head i], [class*=question i], [class*=toggle i], [class*=trigger i]"
)
_PANEL = regex(
    r"tab(?:bed|s)?[-_]*(?:pane|content|block|item|body)|accordion|collaps|faq|spoiler"
    r"|expand(?:able|er)|toggle[-_]*(?:content|body)|carousel-item|(?:swiper|slick)-slide",
    re.I,
)
_MORE = regex(r"\b(?:show|read|see|view) (?:more|all|full|answer|solution|details)|expand", re.I)

# The title of an icon may be all that a cell says.
_NOT_TEXT = (
    "head, title:not(td title, [role=cell] title), script, style, noscript, template, noembed, "
    "noframes, map, datalist, rp"
)
_GLYPHS = "[data-bf~=icon], .mw-editsection, .viewcode-link, clipboard-copy"
_PERMALINK = regex(r"headerlink|(?:header|heading)-anchor|hash-?link|permalink|anchor-?link")
_PERMALINK_WORDS = regex(r"(?:(?:perma|direct |copy )?link(?: to .*| for .*)?|anchor)?", re.I)
_COPY = regex(r"(?:copy|copied)(?: code| to clipboard| link| page)?!?", re.I)
_HAS_WORD = regex(r"[^\W_]")
_OPERATOR = regex(r"(?![#^]$)[!-~ ±×÷∀-⋿]+")


def targets_of(control: Node) -> list[str]:
    """The ids that a control says it shows."""
    given = control.attributes
    values = filter(None, map(given.get, _REFERENCES))
    return [unquote(each.rpartition("#")[2]) for value in values for each in value.split()]


def drop_hidden(root: Node, has_scripts: bool = False) -> None:
    if has_scripts:
        _reveal_steps(root)
        _reveal_labelled(root)
    for box in find(root, "input[type=checkbox][data-bf]"):
        # A task list hides the real box and draws a nicer one.
        if any("task" in attribute(each, "class") for each in (box, *ancestors(box, 3))):
            mark(box, "revealed")
    unseen = find(root, "[data-bf~=unseen]:not([data-bf~=revealed])")
    _drop([node for node in unseen if node.mem_id != root.mem_id])
    hidden = find(root, ":is([data-bf~=hidden], [data-bf~=veiled]):not([data-bf~=revealed])")
    if not hidden:
        return
    # Only an id on a hidden box, or on its parent, can be what a control names.
    has_ids = any(node.id or (node.parent or node).id for node in hidden)
    controls = find(root, _CONTROLS) if has_ids else []
    controlled = {name for control in controls for name in targets_of(control)} - {""}
    has_handle = remembered(lambda node: node.css_first(_HANDLES) is not None)
    _drop([node for node in hidden if not _is_revealable(node, controlled, has_handle)])


def _reveal_steps(root: Node) -> None:
    """Slides, or the steps of a wizard: boxes like the one that shows, with most of the text."""
    hidden = find(root, _UNSHOWN)
    alike: dict[tuple[int, str | None], list[Node]] = defaultdict(list)
    for node in hidden:
        if node.tag in _STEP_TAGS or "-" in (node.tag or ""):
            alike[(node.parent or node).mem_id, node.tag].append(node)
    groups = [steps for boxes in alike.values() if len(steps := _like_one_shown(boxes)) > 1]
    if not groups:
        return
    steps = max(groups, key=lambda group: sum(map(_length, group)))
    # A page that is hidden whole until it has loaded counts as shown.
    around = lineage(ancestors(steps[0], 1))
    if any(node.mem_id in around and not marked(node, "revealed") for node in hidden):
        return
    unshown = [node for node in (*hidden, *find(root, _FRAME)) if node.mem_id not in around]
    shown = _length(root) - sum(map(_length, outermost(distinct(unshown))))
    in_links = sum(_length(link) for step in steps for link in step.css("a[href]"))
    if sum(map(_length, steps)) - in_links <= shown:
        return
    # A slide has hidden parts of its own, which appear one by one.
    for step in children(steps[0].parent or root):
        if _is_like(step, steps[0]):
            asides = {node.mem_id for box in step.css(_NOT_IN_A_STEP) for node in box.traverse()}
            for node in (*find(step, "[data-bf~=hidden]"), step):
                if node.mem_id not in asides:
                    mark(node, "revealed")


def _reveal_labelled(root: Node) -> None:
    """An accordion with no roles: hidden sentences, each after a label, in pairs of one shape."""
    pairs: dict[tuple[object, ...], list[tuple[Node, Node]]] = defaultdict(list)
    for panel in outermost(find(root, "[data-bf~=hidden]:not([data-bf~=revealed], html, body)")):
        if (label := previous_element(panel)) is not None and not marked(label, "hidden"):
            # The pairs stand in one box, or each in a box of its own within one.
            is_alone = previous_element(label) is None and next_element(panel) is None
            home = [*ancestors(panel, 1 + is_alone)][-1]
            shape = (label.tag, attribute(label, "class"), panel.tag, attribute(panel, "class"))
            pairs[home.mem_id, *shape].append((label, panel))
    for group in (each for each in pairs.values() if len(each) > 1):
        if 2 * sum(_is_fold(*pair) for pair in group) > len(group) + 1:
            for label, panel in group:
                mark(panel, "revealed")
                for button in label.css("button"):
                    assign(button, "aria-expanded", "true")


def _is_fold(label: Node, panel: Node) -> bool:
    if not 1 < _length(label) <= MAX_LABEL or label.css_first("a[href]:not([href^='#'])"):
        return False
    text = words(panel)
    unlinked = len(text) - sum(map(_length, panel.css("a, button")))
    is_text = 2 * unlinked > len(text) >= MIN_PANEL and attribute(panel, "role") in ("", "region")
    return is_text and panel.css_first("input, select, textarea") is None


def _like_one_shown(boxes: list[Node]) -> list[Node]:
    parent = boxes[0].parent
    if len(boxes) < 2 or parent is None or closest(boxes[0], ("nav", "footer")):
        return []
    shown = [n for n in children(parent) if n.tag == boxes[0].tag and not is_unshown(n)]
    shown = [*filter(_has_something, shown)][:10]
    # Steps show one at a time, or two as in a book. The rows of a layout show together.
    shown = [n for n in shown if sum(_is_like(n, m) for m in shown) <= 1 + (len(boxes) > 3)]
    steps = [box for box in boxes if not attribute(box, "role").endswith(("dialog", "menu"))]
    found = ([n for n in steps if _is_like(n, each) and _has_something(n)] for each in shown)
    return max(found, key=len, default=[])


def _is_like(one: Node, other: Node) -> bool:
    """Two `div` need a class or a data attribute in common. Other tags say enough."""
    if one.tag != other.tag or one.tag != "div":
        return one.tag == other.tag
    return not set(handles_of(one)).isdisjoint(handles_of(other))


def _has_something(node: Node) -> bool:
    return bool(node.text().strip()) or node.css_first("img, svg, bf-figure") is not None


def _length(node: Node) -> int:
    return len(words(node))


def _drop(nodes: list[Node]) -> None:
    boxes = [node for node in nodes if node.tag not in ("html", "body")]
    parts = (_around_shown(box) if marked(box, "veiled") else [box] for box in boxes)
    for part in outermost(distinct(chain.from_iterable(parts))):
        remove(part, "hidden")


def _around_shown(veiled: Node) -> list[Node]:
    boxes, parts, kept = [veiled], [], lineage(veiled.css("[data-bf~=shown]"))
    for box in boxes:
        for child in box.iter(include_text=True):
            if child.mem_id not in kept:
                parts.append(child)
            elif not marked(child, "shown"):
                boxes.append(child)
    return parts


def _is_revealable(node: Node, controlled: set[str], has_handle: Callable[[Node], bool]) -> bool:
    given = node.attributes
    if (role := given.get("role")) in ("tooltip", "menu", "listbox", "alert", "status"):
        return False
    # Some widgets hide a panel's only child, and not the panel.
    boxes = [node, *ancestors(node, len([*takewhile(_is_alone, (node, *ancestors(node, 1)))]))]
    is_panel = _PANEL.search(given.get("class") or "") or marked(node, "switched")
    return bool(
        any(box.id in controlled or attribute(box, "role") == "tabpanel" for box in boxes[:2])
        or given.get("hidden") == "until-found"
        or (role == "region" and "aria-labelledby" in given)
        or (role == "group" and any(attribute(n, "role") == "treeitem" for n in ancestors(node, 2)))
        or (closest(node, ("details",), 1) and "hidden" not in given and "style" not in given)
        or (is_panel and _has_control_nearby(node, has_handle))
        or _is_keyed_panel(node)
        or any(map(_follows_toggle, boxes))
    )


def _has_control_nearby(node: Node, has_handle: Callable[[Node], bool]) -> bool:
    """A panel that is only named as one needs something beside it that could be pressed."""
    for each in (node, *ancestors(node, 3)):
        before = previous_element(each)
        for _ in range(MAX_PANELS):
            if before is None or not _PANEL.search(attribute(before, "class")):
                break
            if has_handle(before):
                return True
            before = previous_element(before)
        beside = (before, next_element(each))
        if any(other is not None and has_handle(other) for other in beside):
            return True
    return False


def _is_keyed_panel(node: Node) -> bool:
    """`<div data-kind=2 hidden>` after a box with another key, and a label with its own before."""
    before = previous_element(node)
    is_popup = (inner := children(node)) and all(marked(each, "fixed") for each in inner)
    if before is None or before.tag != node.tag or is_popup:
        return False
    keys = [
        (name, value)
        for name, value in node.attributes.items()
        if name.startswith("data-")
        and name != "data-bf"
        and attribute(before, name) not in ("", value or "")
    ]
    for box in ancestors(node, 2) if keys else ():
        labels = (each for each in islice(box.traverse(), 200) if each.is_element_node)
        for label in takewhile(lambda each: each.mem_id != node.mem_id, labels):
            if any(attribute(label, name) == value for name, value in keys[:5]):
                return not marked(label, "hidden")
    return False


def _follows_toggle(node: Node) -> bool:
    before = previous_element(node)
    if before is not None and attribute(before, "type") == "checkbox" and before.id:
        label = previous_element(before)
        return label is not None and attribute(label, "for") == before.id
    if before is None or marked(before, "hidden"):
        return False
    if before.tag == "label":
        box = previous_element(before)
        return box is not None and attribute(box, "type") in ("radio", "checkbox")
    if before.tag in ("button", "a") and _MORE.search(before.text()[:100]):
        return True
    if not is_small(before, 100) or (length := len(before.text())) >= 500:
        return False
    if length < 200 and before.css_first(_HEADING_BUTTONS):
        return True
    toggle = before.css_first(_TOGGLES)
    return toggle is not None and not targets_of(toggle)


def _is_alone(node: Node) -> bool:
    return neighbour(node, after=False) is None and neighbour(node, after=True) is None


def drop_non_text(root: Node) -> None:
    remove_all(root, _NOT_TEXT)
    # What these hold is shown only by a browser that cannot draw them.
    for player in find(root, "video, audio, iframe, canvas, progress, meter"):
        for fallback in [*player.iter(include_text=True)]:
            if player.tag == "iframe":
                respell(fallback, fallback.text())  # It is markup, and no text.
            elif fallback.tag != "source":
                remove(fallback, "decoration")


def drop_decoration(root: Node) -> None:
    remove_all(root, _GLYPHS)
    for link in filter(_is_permalink, find(root, "a[href*='#']")):
        if name := link.id or attribute(link, "name"):
            replace(link, create(link, "span", id=name))
        else:
            remove(link, "decoration")
    for button in find(root, f":is({HEADINGS}, dt) button:has(> img)"):
        if not words(button):
            remove(button, "controls")
    for node in find(root, f"button, [role=button], [class*=copy i]:not({HEADINGS}, td, th, dt)"):
        is_copy = node.css_first("pre, code") is None and _COPY.fullmatch(words(node))
        if is_copy and _is_in_sentence(node):
            replace(node, create(node, "span", words(node), data_bf=attribute(node, "data-bf")))
        elif is_copy:
            remove(node, "controls")


def _is_in_sentence(button: Node) -> bool:
    """As in "Press <button>Copy</button> to share". After code, it is there to copy the code."""
    before, after = neighbour(button, after=False), neighbour(button, after=True)
    if after is None or not after.is_text_node:
        return False
    if before is None:
        return bool(_HAS_WORD.search(after.text()))
    return before.tag in ("-text", "b", "strong", "em", "i")


def _is_permalink(link: Node) -> bool:
    """A link that says nothing but a glyph such as ¶. An operator such as `+=` is a word."""
    text = link.text().strip()
    if _HAS_WORD.search(text):
        return bool(
            _PERMALINK_WORDS.fullmatch(text) and _PERMALINK.search(attribute(link, "class"))
        )
    if len(text) > 2 or link.css_first("img[alt]:not([alt=''])") is not None:
        return False
    if not text and attribute(link, "href") == "#" and link.css_first("img") is not None:
        return False  # A picture to press, such as a product's colour.
    return not (_OPERATOR.fullmatch(text) or (text and link.css_first("code")))
