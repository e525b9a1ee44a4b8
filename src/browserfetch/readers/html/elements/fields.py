"""Writes what a page's fields hold, under their labels. A secret is never written.

    <label for=b>Berth</label> <input id=b value="North quay">          Berth: North quay
    <label>Unit <select><option>kg<option selected>t</select></label>   Unit: t
    <label><input type=checkbox checked> Notify me</label>              Notify me (checked)

Of the sizes and colours in which a product is sold, all the choices are listed, whether they are a
menu, radio buttons or a row of buttons: "Size: Small; Large (unavailable)".

The fields themselves stay in the tree, since other passes take them for signs of a form.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from browserfetch.document.characters import one_line
from browserfetch.readers.html.elements.editing import (
    closest,
    ids_of,
    is_small,
    is_unshown,
    neighbour,
    respell_contents,
    texts_in,
    words_of_name,
)
from browserfetch.readers.html.tree import (
    Node,
    ancestors,
    assign,
    attribute,
    create,
    find,
    mark,
    names,
    next_element,
    remembered,
    remove,
    respell,
    unassign,
    words,
)
from browserfetch.support.patterns import regex

MAX_LABEL = 150
MAX_NAME = 40
"""The most characters of a text that is taken to name the field after it."""

_TYPED = (
    "textarea, input[value]:not([type=password], [type=hidden], [type=checkbox], [type=radio], "
    "[type=submit], [type=button], [type=reset], [type=image], [type=file], [type=range])"
)
# scripts/snapshot.js has the same two patterns, so that what was typed never leaves the browser.
_SECRET_USE = regex(r"password|one-time-code|cc-", re.I)
_SECRET_NAME = regex(
    r"(pass(word|wd|phrase|code)|pwd|cv[cv]|(card|cc).?(num(ber)?|no))"
    r".?(confirm(ation)?|field|input|\d)?\W*$",
    re.I,
)
_MASKED = regex(r"text-security\s*:\s*(disc|circle|square)", re.I)
_MASKS_AGAIN = regex(r"\b(?:hide|toggle)[ _-](?:the )?password|password[ _-]visibility", re.I)
_PRIVATE_KEY = regex(r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY")
_CARD = regex(r"[2456]\d{3}(?:[ -]?\d{4}){3}|3[47]\d\d[ -]?\d{6}[ -]?\d{5}", re.A)
_GAUGES = (
    "input[type=range][value], progress[value], meter[value], [aria-valuenow]:is([role=slider], "
    "[role=spinbutton], [role=progressbar], [role=meter]):not(input)"
)
_SWITCHES = "[aria-checked]:is([role=checkbox], [role=switch], [role=radio]):not(input)"
_FIELDS = "input, select, textarea"
_STATE = "data-bf-state"

MAX_GROUPS = 8
"""With more, they belong to the cards of a collection."""
MAX_CHOICES = 100
MAX_CONTROLS = 500
MAX_CHOICE = 100

_CHOICES = (
    "select, input[type=radio], button, [role=radio], [role=option], [role=button], a[href='#']"
)
_BUYS = regex(r"add to (?:cart|basket|bag)|buy(?: now)?", re.I)
_VARIES = names(
    "size sizes colour colours color colors variant variants variation variations swatch swatches "
    "material finish flavour flavor capacity length width"
)
_SELLS = names("cart basket bag buy product warenkorb panier carrito carrello winkelwagen")
_OTHER_USE = names(
    "filter filters facet facets sort quantity qty country currency language locale rating review "
    "page theme scheme mode search share"
)
_ACTIONS = names("quantity increase decrease scroll previous next")


def note_states(root: Node) -> None:
    """Copies a checkbox's state to its label, since style often hides the box and draws another."""
    labels = Labels(root)
    for box in find(root, "input:is([type=checkbox], [type=radio])"):
        is_shown = not is_unshown(box)
        is_radio, is_checked = attribute(box, "type").lower() == "radio", "checked" in box.attrs
        if is_shown and not is_radio and closest(box, ("li", "td"), 6):
            continue  # It is written as a task's box.
        label = labels.of(box)
        # Manuals use a hidden box with no name to fold a menu by style alone.
        if label is not None and (is_shown or "name" in box.attrs or _holds(label, box)):
            assign(label, _STATE, _state(is_checked, is_radio))
        if is_radio and not is_shown:  # It has no text, and tells what its label is.
            mark(box, "revealed")


def write_typed(root: Node) -> None:
    """Runs before the main content is chosen, so that a value weighs as the text that it is."""
    labels = Labels(root)
    for field in find(root, _TYPED):
        if (value := _typed_in(field)).strip() and not _is_shown_beside(field, value):
            is_secret = labels.is_secret(field)
            respell_contents(field, value)
            if not is_secret:
                labels.write(field, value)


def empty_secrets(root: Node) -> None:
    """For a snapshot that is returned as HTML. The browser knows a secret by fewer signs."""
    labels = Labels(root)
    for field in filter(labels.is_secret, find(root, _TYPED)):
        respell_contents(field, "")
        unassign(field, "value")


def write_choices(root: Node) -> None:
    """Menus, sliders and switches, where they have been kept as content."""
    for label in find(root, f"[{_STATE}]:not([{_STATE}=''])"):
        _append(label, attribute(label, _STATE))
    labels = Labels(root)
    for control in find(root, f"select, {_GAUGES}, {_SWITCHES}"):
        if control.tag == "select":
            labels.write(control, _chosen_in(control))
        elif "aria-checked" in control.attrs:
            is_radio = attribute(control, "role") == "radio"
            state = _state(attribute(control, "aria-checked") == "true", is_radio)
            if words(control) and not control.css_first(f"[{_STATE}]"):
                _append(control, state)
            elif state and not words(control):
                is_named = 0 < len(_words_before(control)) < MAX_NAME and not is_radio
                labels.write(control, state, needs_label=not is_named)
        elif control.tag in ("progress", "meter") or not any(map(str.isdigit, control.text())):
            labels.write(control, _reading_of(control), needs_label="role" in control.attrs)


def _typed_in(field: Node) -> str:
    return field.text() if field.tag == "textarea" else attribute(field, "value")


def _has_secret_form(value: str) -> bool:
    """A private key, or a card's number whose check digit is right (ISO/IEC 7812)."""
    if not _CARD.fullmatch(value.strip()):
        return bool(_PRIVATE_KEY.search(value))
    digits = [int(each) for each in reversed(value) if each.isdigit()]
    return sum(digits[::2] + [sum(divmod(2 * each, 10)) for each in digits[1::2]]) % 10 == 0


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


class Labels:
    """Finds the labels of a page's fields, and writes values under them."""

    def __init__(self, root: Node) -> None:
        self._root = root
        self._is_plain = remembered(_is_plain)

    @cached_property
    def by_field(self) -> dict[str | None, Node]:
        return {
            attribute(each, "for"): each for each in find(self._root, "label[for]:not([for=''])")
        }

    @cached_property
    def _by_id(self) -> dict[str, Node]:
        return ids_of(self._root)

    def of(self, field: Node) -> Node | None:
        """The element on the page that names a field."""
        named = (self._by_id.get(name) for name in attribute(field, "aria-labelledby").split()[:1])
        return self.by_field.get(field.id) or closest(field, ("label",), 5) or next(named, None)

    def is_secret(self, field: Node) -> bool:
        """Whether it holds a password (even while that is shown), a code, a card's number or a key.

        A field with no telling name may be told by the words before it, by the button that would
        mask it again, or by the form of its value.
        """
        said = [attribute(field, each) for each in ("name", "id", "aria-label", "placeholder")]
        if label := self.of(field):
            said.append(words(label))
        elif len(before := _words_before(field)) < MAX_NAME and not before.endswith("?"):
            said.append(before)
        after = next_element(field)
        is_button = after and is_small(after, 10) and not after.css_first(_FIELDS)
        return bool(
            _SECRET_USE.search(f"{attribute(field, 'type')} {attribute(field, 'autocomplete')}")
            or _MASKED.search(attribute(field, "style"))
            or any(_SECRET_NAME.search(name[-MAX_LABEL:]) for name in said)
            or (after and is_button and _MASKS_AGAIN.search(after.html or ""))
            or _has_secret_form(_typed_in(field))
        )

    def write(self, field: Node, value: str, *, needs_label: bool = False) -> None:
        label, name = self.of(field), ""
        stands_in_line = closest(field, ("td", "th", "p", "li"), 2)
        if label is None:
            in_cell = closest(field, ("td",), 4)
            name = "" if in_cell else one_line(attribute(field, "aria-label"))[:MAX_LABEL]
            name = "" if name == value or _words_before(field).endswith(name) else name
        elif self._is_plain(label) and not _is_within_words(field, label):
            name = words(label)
            for text in texts_in(label):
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


def _words_before(field: Node) -> str:
    """The text before a field, which names it if it has no label."""
    beside = (neighbour(box, after=False) for box in (field, *ancestors(field, 6)))
    before = next(filter(None, beside), None)
    return words(before).rstrip(":") if before and is_small(before, 200) else ""


def _is_plain(label: Node) -> bool:
    """Whether it is a few plain words, which can be written on one line with the value."""
    is_short = label.tag == "label" and len(words(label)) <= MAX_LABEL
    return is_short and len(label.css(_FIELDS)) < 2 and label.css_first("a[href]") is None


def _is_within_words(field: Node, label: Node) -> bool:
    """As in `<label>Keep <input value=7> days</label>`."""
    return _holds(label, field) and neighbour(field, after=True) is not None


class Group(NamedTuple):
    box: Node
    """The smallest element that holds the choices."""
    name: str
    choices: list[tuple[Node, Node]]
    """Each control, with the element that labels it."""


def list_variants(root: Node) -> None:
    controls, labels, sells = find(root, _CHOICES), Labels(root), remembered(_sells)
    said_on = (each.text().strip() for each in controls if each.tag == "button")
    is_shop = 0 < sum(map(bool, map(_BUYS.fullmatch, said_on))) < 3
    first_form = None
    found = []
    for group in _groups(controls[:MAX_CONTROLS], labels):
        around = [group.box, *ancestors(group.box, 12)]
        if any(each.tag in ("nav", "aside", "footer") for each in around):
            continue
        form = next((each for each in around if each.tag == "form"), None)
        title = labels.by_field.get(group.box.id) or _title(group)
        said = {*words_of_name(group.name), *words_of_name(words(title) if title else "")}
        said |= {word for each in around[:3] for word in words_of_name(attribute(each, "class"))}
        if said & _OTHER_USE or {"text", "font"} & {*words_of_name(group.name)}:
            continue
        first = group.choices[0][0]
        is_field = first.tag not in ("button", "a") and attribute(first, "role") != "button"
        boxes = [form] if form else [each for each in around[1:3] if each.tag == "div"]
        if not (said & _VARIES or is_field):
            continue
        is_sold = any(map(sells, boxes)) or (is_shop and first.tag == "option")
        is_stepper = any({*words_of_name(_choice(*each))} & _ACTIONS for each in group.choices)
        if is_stepper or not (said & _VARIES or is_sold):
            continue
        # The forms after the first are those of other products.
        first_form = first_form or form
        if form and first_form and form.mem_id != first_form.mem_id:
            break
        place = form or closest(group.box, ("label",), 1) or group.box
        found.append((group, title, place, not (is_sold or is_shop)))
    written: set[str] = set()
    for group, title, place, is_setting in found if len(found) <= MAX_GROUPS else ():
        _write_group(group, title, place, written, is_setting)


def _write_group(
    group: Group, title: Node | None, place: Node, written: set[str], is_setting: bool
) -> None:
    """Where nothing is sold, the choice that has been made is what the field says."""
    texts = [*dict.fromkeys(filter(None, (_choice(*each) for each in group.choices)))]
    if len(texts) < 2 or texts[:3] == ["1", "2", "3"] or max(map(len, texts)) > MAX_CHOICE:
        return
    chosen = [_choice(*each) for each in group.choices if is_setting and _is_chosen(each[0])]
    texts = [f"{text} (selected)" if text in chosen else text for text in texts]
    name = (words(title) if title else attribute(group.box, "aria-label")).partition(":")[0]
    if (listed := "; ".join(texts)) not in written:
        written.add(listed)
        place.insert_before(create(place, "p", f"{name}: {listed}" if name else listed), move=True)
    for node in (title, *(part for choice in group.choices for part in choice)):
        if node is not None:
            respell(node, f"{name}: {listed}", "controls")


def _groups(controls: list[Node], labels: "Labels") -> Iterator[Group]:
    together: dict[str, list[tuple[Node, Node]]] = defaultdict(list)
    for control in controls:
        if control.tag == "select":
            together[f"{control.mem_id}"] = [(each, each) for each in control.css("option")]
        elif control.tag == "input":
            form = closest(control, ("form",), 12)
            label = labels.by_field.get(control.id) or closest(control, ("label",), 5) or control
            together[f"{form and form.mem_id} {attribute(control, 'name')}"].append(
                (control, label)
            )
        elif row := (closest(control, ("li",), 1) or control).parent:
            together[f"{row.mem_id}"].append((control, control))
    for choices in together.values():
        if 2 <= len(choices) <= MAX_CHOICES:
            last = {each.mem_id for each in ancestors(choices[-1][0], 6)}
            if box := next((a for a in ancestors(choices[0][0], 6) if a.mem_id in last), None):
                said = [attribute(box, name) for name in ("name", "id", "aria-label")]
                yield Group(box, " ".join([*said, attribute(choices[0][0], "name")]), choices)


def _title(group: Group) -> Node | None:
    """A legend, or the few words that stand before the choices."""
    if closest(group.box, ("label",), 1):
        return neighbour(group.box, after=False)
    own = {label.mem_id for _, label in group.choices}
    for node in (group.box, *ancestors(group.box, 2)):
        is_set = node.tag == "fieldset"
        if before := node.css_first("legend") if is_set else neighbour(node, after=False):
            is_label = before.tag in ("legend", "label") and before.mem_id not in own
            is_label = is_label or (
                before.tag in ("span", "p", "div", "-text", "th")
                and bool({*words_of_name(before.text()[:12])} & _VARIES)
            )
            is_plain = before.is_text_node or before.css_first("select, input, button") is None
            return before if is_label and is_plain and len(words(before)) <= 40 else None
    return None


def _sells(form: Node) -> bool:
    said = [attribute(form, name) for name in ("action", "class", "id")]
    buttons = form.css("button, input[type=submit]")[-3:]
    said += (words(button) or attribute(button, "value") for button in buttons)
    return any({*words_of_name(each)} & _SELLS for each in said)


def is_for_browsing(field: Node, label: Node) -> bool:
    """Whether it sorts, filters or counts what the page shows."""
    said = f"{attribute(field, 'name')} {field.id} {words(label)}"
    return not _OTHER_USE.isdisjoint(words_of_name(said))


def _is_chosen(control: Node) -> bool:
    return not {"selected", "checked"}.isdisjoint(control.attributes)


def _choice(control: Node, label: Node) -> str:
    if control.tag == "option" and control.attrs.get("value", "given") in ("", None):
        return ""  # "Choose a size"
    named = (attribute(each, name) for each in (label, control) for name in ("aria-label", "title"))
    text = words(label) or next(filter(None, named), "")
    is_off = "disabled" in control.attrs or attribute(control, "aria-disabled") == "true"
    return f"{text} (unavailable)" if text and is_off else text
