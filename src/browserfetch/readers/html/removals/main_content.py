"""Finds the part of a page that it is there for, and clears the clutter out of it.

The rules for clutter were made for articles and shops. In a dashboard, a forge or an admin page,
what they take for clutter is the content: a list of links is the files, and a question with buttons
is a chat. So an application loses only its frame.
"""

from collections import Counter

from browserfetch.readers.html.elements.editing import closest, respell_contents, words_of_name
from browserfetch.readers.html.metadata import Subject
from browserfetch.readers.html.removals.boxes import (
    drop_controls,
    drop_marked,
    drop_page_frame,
    drop_trail,
)
from browserfetch.readers.html.removals.clutter import (
    Clutter,
    by_name,
    by_role,
    is_consent_banner,
    suspects_in,
)
from browserfetch.readers.html.removals.pruning import Pruning, is_in_sentence
from browserfetch.readers.html.removals.repeats import drop_repeats
from browserfetch.readers.html.removals.teasers import drop_teasers, has_buy_box, keep_shelf
from browserfetch.readers.html.removals.threads import drop_additions, tidy_thread
from browserfetch.readers.html.tree import (
    HEADINGS,
    Node,
    ancestors,
    attribute,
    create,
    find,
    lineage,
    marked,
    names,
    outermost,
    words,
)

MIN_CONTROLS = 4
TEXT_PER_CONTROL = 400
"""With more characters than this for each control, a page is there to be read."""

_WORKSPACES = (
    "[role=application], [role=log], [role=grid], [role=treegrid], [role=textbox], [role=slider], "
    "[contenteditable]:not([contenteditable=false])"
)
_CONTROLS = (
    "button, select, textarea, input:not([type=hidden]), [role=button], [role=combobox], "
    "[role=switch], [role=checkbox], [role=menuitem], [aria-haspopup]"
)
_SELLING = "form:is([action*=cart i], [action*=basket i])"
_OVERLAYS = names("dialog alertdialog modal popup dropdown menu")
_NAVIGATION = ("navigation", "menubar", "search")
_EDGES = "header, footer, [role=banner], [role=contentinfo]"


def main_content(body: Node, title: str, subject: Subject) -> list[Node]:
    """The elements to write, in order."""
    page = Pruning(body, title)
    if subject in (None, "other") and _is_application(page, is_published=bool(subject)):
        _drop_frame(page)
        return [body]
    scopes = page.narrow_to_main()
    drop_page_frame(page)
    if subject != "product":
        keep_shelf(page)
    drop_marked(page)
    is_product = subject == "product" or has_buy_box(page)
    drop_additions(page, is_article=subject == "article", is_product=is_product)
    is_thread = tidy_thread(page)
    drop_teasers(page, subject)
    drop_controls(page)
    drop_trail(page)
    drop_repeats(page, is_thread)
    if page.title is not None and page.title.tag in ("div", "span", "p"):
        _make_heading(page.title)
    return scopes


def _make_heading(title: Node) -> None:
    """`<div class="title">Pool Reference</div>`, which repeats the page's `title`."""
    if title.css_first(HEADINGS) is None and not is_in_sentence(title):
        heading = create(title, "h1", words(title))
        respell_contents(title, heading.text())
        title.insert_child(heading, move=True)


def _is_application(page: Pruning, *, is_published: bool) -> bool:
    """Whether it is there to be operated. In a publication, the widgets must hold much text.

    Frameworks give every app the tags of one, so a conversation in its flow is enough too.
    """
    body, weights = page.body, page.weights
    if is_published:
        widgets = outermost(find(body, f"{_WORKSPACES}, [data-bf~=value]"))
        logs = find(body, "[role=log]:not([data-bf~=fixed], [data-bf~=fixed] *)")
        has_log = any(weights.prose(log) and log.css("p")[1:] for log in logs)
        return has_log or 3 * sum(map(weights.text, widgets)) > weights.text(body)
    if find(body, _SELLING):
        return False
    values = find(body, "[data-bf~=value]")
    if find(body, _WORKSPACES) or values[1:] or any(weights.text(each) > 20 for each in values):
        return True
    least = MIN_CONTROLS if 3 * weights.prose(body) > weights.unlinked(body) else 2
    return len(find(body, _CONTROLS)) >= max(least, weights.prose(body) / TEXT_PER_CONTROL)


def _drop_frame(page: Pruning) -> None:
    """Landmarks and requests for consent go, and so do menus that stand outside `main`."""
    weights, body = page.weights, page.body
    edges = find(body, _EDGES)
    alike = Counter(map(_shape, edges))
    filled = lineage(find(body, "[data-bf~=value], bf-figure"))
    for node in edges:
        # Each card or comment may have a header too, which names its subject or its author.
        is_pages = alike[_shape(node)] == 1 and not _is_in_part(node)
        if is_pages and not (node.mem_id in filled or page.is_technical(node) or _has_facts(node)):
            page.drop(node)
    for node in suspects_in(body):
        if is_consent_banner(node):
            page.drop(node)
        elif marked(node, "hidden") and _is_overlay(node):
            page.drop(node, "prose" if page.is_technical(node) else "controls")
        elif node.tag == "nav" or attribute(node, "role") in _NAVIGATION:
            if not page.is_technical(node) and 2 * weights.prose(node) <= weights.text(node):
                page.drop(node)
        elif weights.link_share(node) > 0.7 and _is_menu(node, page):
            page.drop(node)


def _has_facts(edge: Node) -> bool:
    """A view's own header says more than a logo and a user's name do: a state, a time, a count."""
    if edge.tag != "header" or attribute(edge, "role"):
        return False
    plain = (text for text in edge.traverse(True) if words(text) and text.is_text_node)
    return sum(not closest(text, ("a", "button", "nav", "label"), 12) for text in plain) > 3


def _shape(node: Node) -> tuple[str, ...]:
    return tuple(f"{each.tag} {attribute(each, 'class')}" for each in (node, *ancestors(node, 1)))


def _is_in_part(node: Node) -> bool:
    owners = ("main", "article", "section", "li", "figure", "dialog")
    return any(box.tag in owners or attribute(box, "role") in owners for box in ancestors(node))


def _is_overlay(node: Node) -> bool:
    """A closed dialog or menu holds what the reader might do next, and nothing of the page."""
    said = f"{node.tag} {attribute(node, 'role')} {attribute(node, 'class')}"
    return not _OVERLAYS.isdisjoint(words_of_name(said))


def _is_menu(node: Node, page: Pruning) -> bool:
    """Links in a side panel, or in a box that is named as a menu, unless they are all there is."""
    is_in_main = page.has_landmark and page.weights.is_under(node, page.main)
    if is_in_main or 2 * page.weights.text(node) > page.weights.text(page.body):
        return by_name(node) == Clutter.SURE
    is_named = bool(by_role(node)) or by_name(node) > Clutter.IF_LINKS or page.has_landmark
    return is_named and len(node.css("a[href]")) > 2 and node.css_first("td, [role=cell]") is None
