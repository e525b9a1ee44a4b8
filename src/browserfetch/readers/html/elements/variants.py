"""Lists the sizes and colours in which a product is sold, which a page gives only as controls.

    <label for="s">Size</label><select id="s"><option>Small<option disabled>Large</select>

becomes "Size: Small; Large (unavailable)", before the form. Radio buttons and rows of buttons
are read in the same way. Menus that sort, filter or count stay controls.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from browserfetch.readers.html.elements.editing import neighbour, words_of_name
from browserfetch.readers.html.tree import (
    Node,
    ancestors,
    attribute,
    create,
    find,
    mark,
    names,
    remembered,
    respell,
    words,
)

MAX_GROUPS = 8
"""With more, they belong to the cards of a collection."""
MAX_CHOICES = 100
MAX_CONTROLS = 500
MAX_LABEL = 100

_CONTROLS = (
    "select, input[type=radio], button, [role=radio], [role=option], [role=button], a[href='#']"
)
_BUYS = re.compile(r"add to (?:cart|basket|bag)|buy(?: now)?", re.I)
_VARIES = names(
    "size sizes colour colours color colors variant variants variation variations swatch swatches "
    "material finish flavour flavor capacity length width"
)
_SELLS = names("cart basket bag buy product warenkorb panier carrito carrello winkelwagen")
_OTHER_USE = names(
    "filter filters facet facets sort quantity qty country currency language locale rating review "
    "page font text theme scheme mode search share"
)
_ACTIONS = names("quantity increase decrease scroll previous next")


class Group(NamedTuple):
    box: Node
    """The smallest element that holds the choices."""
    name: str
    choices: list[tuple[Node, Node]]
    """Each control, with the element that labels it."""


def spare_radio_buttons(root: Node) -> None:
    """Shops hide the button and style its label. It has no text, and says what the label is."""
    for button in find(root, "input[type=radio][data-bf]"):
        mark(button, "revealed")


def list_variants(root: Node) -> None:
    controls = find(root, _CONTROLS)
    if not controls:
        return
    labels = {attribute(label, "for"): label for label in find(root, "label[for]")}
    labels.pop("", None)
    sells = remembered(_sells)
    said_on = (each.text().strip() for each in controls if each.tag == "button")
    is_shop = 0 < sum(map(bool, map(_BUYS.fullmatch, said_on))) < 3
    first_form = None
    found = []
    for group in _groups(controls[:MAX_CONTROLS], labels):
        around = [group.box, *ancestors(group.box, 12)]
        if any(each.tag in ("nav", "aside", "footer") for each in around):
            continue
        form = next((each for each in around if each.tag == "form"), None)
        title = labels.get(group.box.id or "") or _title(group)
        said = {*words_of_name(group.name), *words_of_name(words(title) if title else "")}
        said |= {word for each in around[:3] for word in words_of_name(attribute(each, "class"))}
        boxes = [each for each in around[1:3] if each.tag == "div"]
        first = group.choices[0][0]
        is_field = first.tag not in ("button", "a") and attribute(first, "role") != "button"
        if said & _OTHER_USE - {"text", "font"} or {*words_of_name(group.name)} & _OTHER_USE:
            continue
        is_sold = any(map(sells, [form] if form else boxes)) or (is_shop and first.tag == "option")
        if not (said & _VARIES or (is_field and is_sold)):
            continue
        if any({*words_of_name(_choice(*each))} & _ACTIONS for each in group.choices):
            continue
        # The forms after the first are those of other products.
        first_form = first_form or form
        if form and first_form and form.mem_id != first_form.mem_id:
            break
        is_wrapped = len(around) > 1 and around[1].tag == "label"
        found.append((group, title, form or around[is_wrapped], not (is_sold or is_shop)))
    written: set[str] = set()
    for group, title, place, is_setting in found if len(found) <= MAX_GROUPS else ():
        _write(group, title, place, written, is_setting)


def _write(
    group: Group, title: Node | None, place: Node, written: set[str], is_setting: bool
) -> None:
    """Where nothing is sold, the choice that has been made is what the field says."""
    texts = [*dict.fromkeys(filter(None, (_choice(*each) for each in group.choices)))]
    if len(texts) < 2 or texts[:3] == ["1", "2", "3"] or max(map(len, texts)) > MAX_LABEL:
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


def _groups(controls: list[Node], labels: dict[str, Node]) -> Iterator[Group]:
    together: dict[str, list[tuple[Node, Node]]] = defaultdict(list)
    for control in controls:
        above = [*ancestors(control, 12 if control.tag == "input" else 2)]
        if control.tag == "select":
            together[f"{control.mem_id}"] = [(each, each) for each in control.css("option")]
        elif control.tag == "input":
            label = labels.get(control.id or "") or next(
                (a for a in above if a.tag == "label"), None
            )
            form = next((each.mem_id for each in above if each.tag == "form"), 0)
            together[f"{form} {attribute(control, 'name')}"].append((control, label or control))
        elif above:
            row = above[1] if above[0].tag == "li" and len(above) > 1 else above[0]
            together[f"{row.mem_id}"].append((control, control))
    for choices in together.values():
        if 2 <= len(choices) <= MAX_CHOICES:
            last = {each.mem_id for each in ancestors(choices[-1][0], 6)}
            if box := next((a for a in ancestors(choices[0][0], 6) if a.mem_id in last), None):
                said = [attribute(box, name) for name in ("name", "id", "aria-label")]
                yield Group(box, " ".join([*said, attribute(choices[0][0], "name")]), choices)


def _title(group: Group) -> Node | None:
    """A legend, or the few words that stand before the choices."""
    if (wrapper := group.box.parent) is not None and wrapper.tag == "label":
        return neighbour(group.box, after=False)
    own = {label.mem_id for _, label in group.choices}
    for node in (group.box, *ancestors(group.box, 2)):
        before = (
            node.css_first("legend") if node.tag == "fieldset" else neighbour(node, after=False)
        )
        if before is not None:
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


def _is_chosen(control: Node) -> bool:
    return not {"selected", "checked"}.isdisjoint(control.attributes)


def _choice(control: Node, label: Node) -> str:
    if control.tag == "option" and control.attrs.get("value", "given") in ("", None):
        return ""  # "Choose a size"
    named = (attribute(each, name) for each in (label, control) for name in ("aria-label", "title"))
    text = words(label) or next(filter(None, named), "")
    is_off = "disabled" in control.attrs or attribute(control, "aria-disabled") == "true"
    return f"{text} (unavailable)" if text and is_off else text
