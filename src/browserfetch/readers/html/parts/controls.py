"""Lists what can be operated on a page: fields, buttons and menus.

What must hold: nothing that a field holds is listed, so neither is a password. What is hidden or in
a frame is left out, since no action could reach it.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import partial

from browserfetch.document.characters import one_line, visible
from browserfetch.document.model import Control
from browserfetch.readers.html.css.looks import BLOCK_TAGS
from browserfetch.readers.html.elements.editing import classes_of, ids_of, shortened
from browserfetch.readers.html.elements.figures import Paths
from browserfetch.readers.html.index import reaches
from browserfetch.readers.html.tree import Node, ancestors, attribute, find, names
from browserfetch.support.patterns import regex

MAX_CONTROLS = 500
MAX_OPTIONS = 300
MAX_LABEL = 80

_ROLES = {
    "button": "button", "menuitem": "button", "tab": "tab", "checkbox": "checkbox",
    "switch": "checkbox", "radio": "radio", "textbox": "text", "searchbox": "search",
    "combobox": "select", "listbox": "select",
}  # fmt: skip
_CONTROLS = ", ".join(
    [
        "input:not([type=hidden i]), textarea, select, button, summary",
        "a[href='#'], a[href^='javascript:' i], [aria-haspopup]:not([aria-haspopup=false])",
        "[contenteditable=''], [contenteditable=true]",
        *(f"[role={role}]" for role in _ROLES),
    ]
)
_UNSHOWN = ":is([data-bf~=hidden], [data-bf~=unseen]):not([data-bf~=revealed], html, body)"
_OUT_OF_REACH = "[data-bf~=frame], [inert], details:not([open]) > :not(summary)"
_BUTTON_TYPES = names("submit button reset image")
_FIELD_TYPES = names(
    "password email search tel url number date time datetime-local month week color range file "
    "checkbox radio"
)
_PRESSED = names("button menu tab")
_FIELD_TAGS = names("input select textarea")
_NO_LABEL = _FIELD_TAGS | names("script style noscript svg datalist")
MAX_VALUE = 60
MAX_SEARCHES = 2000
"""Each one walks the whole page. Past that, controls are named by their place."""

# An id or a class with a long number in it, such as `ember1042`, differs from load to load.
_STABLE = regex(r"(?!.*\d{3})[A-Za-z][\w-]{0,60}", re.ASCII)
_TELLING = ("name", "data-testid", "aria-label", "placeholder", "title", "type", "for")
_APART_TAGS = BLOCK_TAGS | {"br", "option", "button", "label"}
_APART_TOKENS = frozenset(("block", "apart", "beside", "frame"))


def controls_in(
    root: Node, selector: str | None = None, exclude: str | None = None
) -> tuple[list[Control], bool]:
    """In the order of the page, and whether there were too many to list."""
    lister = _Lister(root)
    is_chosen = inside(find(root, selector) if selector else [root])
    is_out = inside(find(root, _OUT_OF_REACH) + (find(root, exclude) if exclude else []))
    listed: list[Control] = []
    for node in find(root, _CONTROLS):
        if is_chosen(node) and not is_out(node) and (control := lister.describe(node)):
            if len(listed) == MAX_CONTROLS:
                return listed, True
            listed.append(control)
    return listed, False


class _Lister:
    def __init__(self, root: Node) -> None:
        self._paths = Paths(root, MAX_SEARCHES)
        self._is_unshown = inside(root.css(_UNSHOWN))
        self._ids = ids_of(root)
        self._labels: dict[str, list[Node]] = defaultdict(list)
        for label in root.css("label[for]:not([for=''])"):
            self._labels[attribute(label, "for")].append(label)

    def describe(self, node: Node) -> Control | None:
        kind, target = _kind(node), node
        labels = self._labels.get(node.id or "", [])[:3]
        labels = labels or [each for each in ancestors(node, 3) if each.tag == "label"]
        if self._is_unshown(node):
            # A box that style has replaced by a drawing is ticked through its label.
            shown = [each for each in labels if not self._is_unshown(each)]
            if kind not in ("checkbox", "radio") or not shown:
                return None
            target = shown[0]
        given, options = node.attributes, node.css("option, [role=option]")[:MAX_OPTIONS]
        is_checked = "checked" in given or given.get("aria-checked") == "true"
        return Control(
            kind=kind,
            label=shortened(self._label(node, kind, labels), MAX_LABEL),
            selector=_selector_of(target, self._paths),
            options=[shortened(attribute(n, "label") or n.text(), MAX_LABEL) for n in options],
            checked=is_checked if kind in ("checkbox", "radio") else None,
            disabled="disabled" in given or given.get("aria-disabled") == "true",
        )

    def _label(self, node: Node, kind: str, labels: list[Node]) -> str:
        """What a reader sees comes first, and what a screen reader would say next."""
        named = attribute(node, "aria-labelledby").split()[:3]
        labels = labels + [self._ids[name] for name in named if name in self._ids]
        labels = [each for each in labels if each.tag not in _NO_LABEL]
        shown = " ".join(dict.fromkeys(self._words(n) for n in labels if not self._is_unshown(n)))
        is_pressed = kind in _PRESSED or (kind in ("checkbox", "radio") and node.tag != "input")
        if is_pressed:
            own = attribute(node, "value") if node.tag == "input" else self._words(node)
            shown = own if any(map(str.isalnum, own)) else attribute(node, "aria-label") or own
        said = (attribute(node, name) for name in ("aria-label", "placeholder", "alt", "title"))
        spoken = [node, *labels] if is_pressed else labels
        return (
            one_line(shown)
            or next(filter(None, map(one_line, said)), "")
            or next(filter(None, (text_of(each, _is_no_label) for each in spoken)), "")
            or ("" if is_pressed else self._beside(node, after=kind in ("checkbox", "radio")))
            or ("Submit" if attribute(node, "type") == "submit" else attribute(node, "name"))
        )

    def _words(self, node: Node) -> str:
        return text_of(node, lambda each: _is_no_label(each) or self._is_unshown(each))

    def _beside(self, field: Node, *, after: bool) -> str:
        """Old forms have no labels: `<td>Name</td><td><input>`, or `<input type=radio> Yes`."""
        for box in (field, *ancestors(field, 2)):
            other: Node | None = box
            for _ in range(4):
                if other is None or (other := other.next if after else other.prev) is None:
                    break
                if other.is_element_node and other.css_first(_CONTROLS) is not None:
                    return ""
                is_read = other.tag not in _NO_LABEL and not self._is_unshown(other)
                if is_read and (text := self._words(other)):
                    return text if len(text) <= MAX_LABEL else ""
        return ""


def _is_no_label(node: Node) -> bool:
    return node.tag in _NO_LABEL or "material-" in attribute(node, "class")


def _kind(node: Node) -> str:
    if node.tag == "input":
        given = attribute(node, "type").lower()
        return "button" if given in _BUTTON_TYPES else given if given in _FIELD_TYPES else "text"
    if node.tag in ("select", "textarea"):
        return node.tag
    kind = _ROLES.get(attribute(node, "role"), "button")
    if kind == "button" and attribute(node, "aria-haspopup") in ("true", "menu", "listbox"):
        return "menu"
    is_edited = "contenteditable" in node.attrs and attribute(node, "contenteditable") != "false"
    return "textarea" if is_edited else kind


def _selector_of(node: Node, paths: Paths) -> str:
    """By what it is, failing that by what it is in, and failing that by its place."""
    own = list(_descriptions(node))
    if found := next(filter(paths.is_unique, own), None):
        return found
    path = paths.step(node)
    for box in ancestors(node):
        if anchor := next(filter(paths.is_unique, _descriptions(box)), None):
            within = (f"{anchor} {each}" for each in own)
            return next(filter(paths.is_unique, within), f"{anchor} > {path}")
        path = f"{paths.step(box)} > {path}"
    return path


def _descriptions(node: Node) -> Iterator[str]:
    tag = node.tag if node.tag and _STABLE.fullmatch(node.tag) else "*"
    if _STABLE.fullmatch(node.id or ""):
        yield f"#{node.id}"
    tests = list(filter(None, (_test(node, name) for name in _TELLING)))
    yield from (tag + test for test in tests)
    # Only these have a value that nobody typed.
    if attribute(node, "type") in ("radio", "checkbox", "submit") and _test(node, "value"):
        yield tag + _test(node, "name") + _test(node, "value")
    classes = filter(_STABLE.fullmatch, classes_of(node)[:3])
    yield from (f"{tag}.{name}" for name in classes)
    if tag in ("body", "main", "form", "select", "textarea", "button", "input"):
        yield tag


def _test(node: Node, name: str) -> str:
    value = attribute(node, name)
    if _STABLE.fullmatch(value):
        return f"[{name}={value}]"
    is_plain = 0 < len(value) <= MAX_VALUE and value.isprintable() and not {*"'\\"} & {*value}
    return f"[{name}='{value}']" if is_plain else ""


def text_of(element: Node, skip: Callable[[Node], bool] = lambda _: False) -> str:
    """On one line, but for a listing. With no text, it is what its images say."""
    pieces, images = [], []
    stack: list[Node | str] = [element]
    while stack:
        node = stack.pop()
        if isinstance(node, str):
            pieces.append(node)
        elif node.is_text_node:
            pieces.append(node.text_content or "")
        elif node.is_element_node and (node is element or not skip(node)):
            tokens = attribute(node, "data-bf").split()
            if node.tag in _APART_TAGS or not _APART_TOKENS.isdisjoint(tokens):
                gap = "\n" if node.tag == "br" else "" if element.tag == "pre" else " "
                pieces.append(gap)
                stack.append(gap * (node.tag != "br"))
            if node.tag == "img":
                images.append(attribute(node, "alt"))
            stack += [*node.iter(include_text=True)][::-1]
    text = "".join(pieces)
    if element.tag == "pre":
        return visible(text).strip("\n")
    return one_line(text) or one_line(" ".join(images))


def inside(boxes: Iterable[Node]) -> Callable[[Node], bool]:
    """Tells whether a node is one of `boxes` or under one."""
    return partial(reaches, known={box.mem_id: True for box in boxes})
