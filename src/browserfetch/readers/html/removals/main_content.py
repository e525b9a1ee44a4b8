"""Finds the part of a page that it is there for, and clears the clutter out of it."""

from browserfetch.readers.html.metadata import Subject
from browserfetch.readers.html.removals.applications import drop_frame, is_application
from browserfetch.readers.html.removals.boxes import drop_marked, drop_page_frame
from browserfetch.readers.html.removals.clutter import by_name, by_role
from browserfetch.readers.html.removals.controls import drop_controls, drop_trail
from browserfetch.readers.html.removals.pruning import Pruning, is_in_sentence
from browserfetch.readers.html.removals.repeats import drop_repeats
from browserfetch.readers.html.removals.teasers import drop_teasers, has_buy_box, runs_in
from browserfetch.readers.html.removals.threads import (
    drop_biography,
    drop_comments,
    drop_reviews,
    drop_signatures,
    tidy_thread,
)
from browserfetch.readers.html.tree import (
    HEADINGS,
    Node,
    ancestors,
    children,
    create,
    lineage,
    previous_element,
    respell,
    words,
)

_EXHIBITS = "pre, table, bf-figure"


def main_content(body: Node, title: str, subject: Subject) -> list[Node]:
    """The elements to write, in order."""
    page = Pruning(body, title)
    if subject is None and is_application(page):
        drop_frame(page)
        return [body]
    page.narrow_to_main()
    drop_page_frame(page)
    if subject != "product":
        _keep_shelf(page)
    drop_marked(page)
    if subject == "article":
        drop_comments(page)
    if subject == "product" or has_buy_box(page):
        drop_reviews(page)
    is_thread = tidy_thread(page)
    drop_signatures(page)
    drop_teasers(page, subject)
    if subject == "article":
        drop_biography(page)
    drop_controls(page)
    drop_trail(page)
    drop_repeats(page, is_thread)
    scopes = page.with_title(_core(page))
    page.keep_only(scopes)
    if page.title is not None and page.title.tag in ("div", "span", "p"):
        _make_heading(page.title)
    return scopes


def _make_heading(title: Node) -> None:
    """`<div class="title">Pool Reference</div>`, which repeats the page's `title`."""
    if title.css_first(HEADINGS) is None and not is_in_sentence(title):
        heading = create(title, "h1", words(title))
        for child in [*title.iter(include_text=True)]:
            respell(child, heading.text())
        title.insert_child(heading, move=True)


def _keep_shelf(page: Pruning) -> None:
    """Cards that make up much of a page are what it is for, whatever their box is named."""
    weights = page.weights
    for run in runs_in(page, 0.2 * weights.text(page.main)):
        if any(map(by_role, ancestors(run.cards[0]))):
            continue
        if run.is_goods or (run.is_pictured and run.size > 2 * weights.prose(page.main)):
            page.keep(run.box)


def _core(page: Pruning) -> Node:
    """Narrows to the element that holds the title and nearly all the text outside links."""
    weights, node = page.weights, page.main
    total = weights.unlinked(node)
    titled = lineage([page.title]) if page.title is not None else set()
    for _ in range(50 if total >= 500 else 0):
        best = max(children(node), key=weights.unlinked, default=None)
        if best is None or best.tag not in ("div", "article", "section", "main", "form", "body"):
            break
        if weights.unlinked(best) < 0.9 * total or (titled and best.mem_id not in titled):
            break
        # A sentence that the page puts in its landmark is content, however short.
        has_more = weights.prose(best) < weights.prose(node)
        if page.has_landmark and (has_more or weights.text(best) < 0.8 * weights.text(node)):
            break
        if any(page.is_kept(each) for each in children(node) if each.mem_id != best.mem_id):
            break
        if any(_is_plain_text(each, page) for each in children(node) if each.mem_id != best.mem_id):
            break
        if not titled and _is_opening(previous_element(best), page):
            break
        if len(best.css(_EXHIBITS)) < len(node.css(_EXHIBITS)):
            break
        node = best
    return node


def _is_opening(node: Node | None, page: Pruning) -> bool:
    """On a page with no heading, a few words just before the text may be what it answers."""
    if node is None or by_name(node) or page.weights.link_share(node) > 0.2:
        return False
    return page.weights.unlinked(node) >= 20


def _is_plain_text(node: Node, page: Pruning) -> bool:
    """Sentences with no sign of being clutter, such as the notes under a chapter."""
    if not page.weights.prose(node) or page.weights.link_share(node) > 0.2:
        return False
    is_marked = by_name(node) or page.is_small_print(node)
    return not (is_marked or node.css_first("button, input, img"))
