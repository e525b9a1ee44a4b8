"""Writes what a page's fields hold, under their labels. A secret is never written.

    <label for=b>Berth</label> <input id=b value="North quay">          Berth: North quay
    <label>Unit <select><option>kg<option selected>t</select></label>   Unit: t
    <label><input type=checkbox checked> Notify me</label>              Notify me (checked)

The fields themselves stay in the tree, since other passes take them for signs of a form.
"""

import re

from browserfetch.document.characters import one_line
from browserfetch.readers.html.elements.editing import neighbour
from browserfetch.readers.html.tree import (
    Node,
    ancestors,
    assign,
    attribute,
    create,
    find,
    mark,
    marked,
    remembered,
    remove,
    respell,
    words,
)

MAX_LABEL = 150

_TYPED = (
    "textarea, input[value]:not([type=password], [type=hidden], [type=checkbox], [type=radio], "
    "[type=submit], [type=button], [type=reset], [type=image], [type=file], [type=range])"
)
# scripts/snapshot.js has the same two rules, so that what was typed never leaves the browser.
_SECRET_USE = re.compile(r"password|one-time-code|cc-", re.I)
_SECRET_NAME = re.compile(
    r"(pass(word|wd|phrase|code)|pwd|cv[cv]|(card|cc).?(num(ber)?|no))"
    r".?(confirm(ation)?|field|input|\d)?\W*$",
    re.I,
)
_MASKED = re.compile(r"text-security\s*:\s*(disc|circle|square)", re.I)
_GAUGES = (
    "input[type=range][value], progress[value], meter[value], [aria-valuenow]:is([role=slider], "
    "[role=spinbutton], [role=progressbar], [role=meter]):not(input)"
)
_SWITCHES = "[aria-checked]:is([role=checkbox], [role=switch], [role=radio]):not(input)"
_FIELDS = "input, select, textarea"
_STATE = "data-bf-state"


def note_states(root: Node) -> None:
    """Copies a checkbox's state to its label, since style often hides the box and draws another."""
    if not (boxes := find(root, "input:is([type=checkbox], [type=radio])")):
        return
    labels = _Labels(root)
    for box in boxes:
        is_shown = not (marked(box, "hidden") or marked(box, "unseen"))
        is_radio, is_checked = attribute(box, "type").lower() == "radio", "checked" in box.attrs
        if is_shown and not is_radio and any(a.tag in ("li", "td") for a in ancestors(box, 6)):
            continue  # It is written as a task's box.
        label = labels.of(box)
        # Manuals use a hidden box with no name to fold a menu by style alone.
        if label is not None and (is_shown or "name" in box.attrs or _holds(label, box)):
            assign(label, _STATE, _state(is_checked, is_radio))


def write_typed(root: Node) -> None:
    """Runs before the main content is chosen, so that a value weighs as the text that it is."""
    fields = [(field, _typed_in(field)) for field in find(root, _TYPED)]
    if filled := [each for each in fields if each[1].strip() and not _is_shown_beside(*each)]:
        labels = _Labels(root)
        for field, value in filled:
            for text in [*field.iter(include_text=True)]:
                respell(text, value)
            if not _is_secret(field, labels.of(field)):
                labels.write(field, value)


def write_choices(root: Node) -> None:
    """Menus, sliders and switches, where they have been kept as content."""
    for label in find(root, f"[{_STATE}]:not([{_STATE}=''])"):
        _append(label, attribute(label, _STATE))
    if not (controls := find(root, f"select, {_GAUGES}, {_SWITCHES}")):
        return
    labels = _Labels(root)
    for control in controls:
        if control.tag == "select":
            labels.write(control, _chosen_in(control))
        elif "aria-checked" in control.attrs:
            is_radio = attribute(control, "role") == "radio"
            state = _state(attribute(control, "aria-checked") == "true", is_radio)
            if words(control):
                _append(control, state)
            elif state:
                labels.write(control, state, needs_label=True)
        elif control.tag in ("progress", "meter") or not any(map(str.isdigit, control.text())):
            labels.write(control, _reading_of(control), needs_label="role" in control.attrs)


def _typed_in(field: Node) -> str:
    return field.text() if field.tag == "textarea" else attribute(field, "value")


def _is_secret(field: Node, label: Node | None) -> bool:
    """A password, even while it is shown, and a code or a card's number."""
    names = [attribute(field, each) for each in ("name", "id", "aria-label")]
    names += [] if label is None else [words(label)]
    return bool(
        _SECRET_USE.search(attribute(field, "autocomplete"))
        or _MASKED.search(attribute(field, "style"))
        or any(_SECRET_NAME.search(name[-MAX_LABEL:]) for name in names)
    )


def _is_shown_beside(field: Node, value: str) -> bool:
    """A field for copying from may repeat the text next to it."""
    if field.tag != "input" or len(value) < 20:
        return False
    beside = (neighbour(box, after=True) for box in (field, *ancestors(field, 2)))
    return any(each is not None and words(each) == one_line(value) for each in beside)


def _chosen_in(menu: Node) -> str:
    """The other options do not show until the menu is opened, and go to the ledger."""
    options = menu.css("option")
    chosen = [each for each in options if "selected" in each.attrs]
    if "multiple" not in menu.attrs:
        chosen = chosen[-1:] or options[:1]
    said = "; ".join(attribute(each, "label") or words(each) for each in chosen)
    for option in chosen:
        respell(option, said, "controls")
    for rest in [*menu.iter(include_text=True)]:
        remove(rest, "controls")
    return said


def _reading_of(gauge: Node) -> str:
    value = attribute(gauge, "aria-valuenow") or attribute(gauge, "value")
    is_share = gauge.tag in ("progress", "meter") or attribute(gauge, "role") == "progressbar"
    most = attribute(gauge, "aria-valuemax") or attribute(gauge, "max")
    most = most or ("1" if gauge.tag in ("progress", "meter") else "100")
    return attribute(gauge, "aria-valuetext") or (f"{value} of {most}" if is_share else value)


def _state(is_checked: bool, is_radio: bool) -> str:
    if is_radio:
        return "selected" if is_checked else ""
    return "checked" if is_checked else "not checked"


def _append(label: Node, state: str) -> None:
    texts = [each for each in label.traverse(True, skip_empty=True) if each.is_text_node]
    if texts and state:
        texts[-1].insert_after(f" ({state})")


def _holds(label: Node, field: Node) -> bool:
    return any(box.mem_id == label.mem_id for box in ancestors(field, 5))


class _Labels:
    def __init__(self, root: Node) -> None:
        self._by_field = {attribute(each, "for"): each for each in find(root, "label[for]")}
        self._by_field.pop("", None)
        self._is_plain = remembered(_is_plain)
        is_referred_to = bool(
            find(root, f":is({_FIELDS}, {_GAUGES}, {_SWITCHES})[aria-labelledby]")
        )
        self._by_id = {each.id: each for each in find(root, "[id]")} if is_referred_to else {}

    def of(self, field: Node) -> Node | None:
        """The element on the page that names a field."""
        named = (self._by_id.get(name) for name in attribute(field, "aria-labelledby").split()[:1])
        around = (box for box in ancestors(field, 5) if box.tag == "label")
        return self._by_field.get(field.id or "") or next(around, None) or next(named, None)

    def write(self, field: Node, value: str, *, needs_label: bool = False) -> None:
        label, name = self.of(field), ""
        stands_in_line = any(a.tag in ("td", "th", "p", "li") for a in ancestors(field, 2))
        if label is None:
            in_cell = any(box.tag == "td" for box in ancestors(field, 4))
            name = "" if in_cell else one_line(attribute(field, "aria-label"))[:MAX_LABEL]
            name = "" if name == value or _follows(field, name) else name
        elif self._is_plain(label) and not _is_within_words(field, label):
            name = words(label)
            for text in [each for each in label.traverse(True) if each.is_text_node]:
                respell(text, name)
        if not value.strip() or (needs_label and not (label or attribute(field, "aria-label"))):
            value = ""
        joint = "" if not (name and value) else " " if name.endswith((":", "?")) else ": "
        first, *rest = value.strip("\n").split("\n")
        if rest:  # Its lines and its indents matter, as in a query or a file of settings.
            field.insert_before(create(field, "div", name), move=True)
            field.insert_before(create(field, "pre", value.strip("\n"), data_bf="value"), move=True)
        elif name or value:
            said = create(field, "span", f" {name}{joint}{first} ")
            mark(said, "value" if stands_in_line or not name else "value block")
            field.insert_before(said, move=True)


def _follows(field: Node, name: str) -> bool:
    """Whether the text before a field already gives its name."""
    before = next(
        filter(None, (neighbour(n, after=False) for n in (field, *ancestors(field, 6)))), None
    )
    return bool(name) and before is not None and words(before).rstrip(":").endswith(name)


def _is_plain(label: Node) -> bool:
    """Whether it is a few plain words, which can be written on one line with the value."""
    is_short = label.tag == "label" and len(words(label)) <= MAX_LABEL
    return is_short and len(label.css(_FIELDS)) < 2 and label.css_first("a[href]") is None


def _is_within_words(field: Node, label: Node) -> bool:
    """As in `<label>Keep <input value=7> days</label>`."""
    return _holds(label, field) and neighbour(field, after=True) is not None
