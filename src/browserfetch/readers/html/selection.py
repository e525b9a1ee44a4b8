"""The parts of a page that a caller names with `selector` and `exclude`."""

from selectolax.lexbor import SelectolaxError

from browserfetch.errors import InvalidOption, NoMatch
from browserfetch.readers.html import tree
from browserfetch.readers.html.elements.languages import language_of
from browserfetch.readers.html.tree import Node


def choose(root: Node, selector: str | None, exclude: str | None) -> list[Node]:
    """Removes what `exclude` matches, and returns what `selector` matches."""
    chosen = matches(root, "selector", selector) if selector else []
    excluded = matches(root, "exclude", exclude) if exclude else []
    gone = {node.mem_id for node in excluded}
    chosen = [n for n in tree.outermost([*chosen, *excluded]) if n.mem_id not in gone]
    if selector and not chosen:
        raise NoMatch(
            f"Nothing on the page matches the selector {selector!r}"
            f"{' outside what exclude leaves out' if excluded else ''}. "
            'Use format="html" to see the markup, or wait_for if it appears late.'
        )
    for node in excluded:
        for part in tree.children(node) if node.tag in ("html", "body") else [node]:
            tree.remove(part, "hidden")
    return chosen


def matches(root: Node, option: str, selector: str) -> list[Node]:
    try:
        return tree.distinct(root.css(selector))
    except (SelectolaxError, UnicodeError):
        raise InvalidOption(f"{option}: {selector!r} is not a valid CSS selector.") from None


def gather(root: Node, chosen: list[Node]) -> Node:
    """One element that holds the matches. What a caller names is read even if it is hidden."""
    if chosen[0].tag in ("html", "body"):
        return root
    holder = tree.create(root, "div")
    previous = None
    for node in chosen:
        # Items and rows stay in a list or a table, and code keeps the language of its wrapper.
        context = {"li": "ul", "tr": "table"}.get(node.tag or "", "div")
        if context == "ul" and node.parent is not None and node.parent.tag == "ol":
            context = "ol"
        if node.tag == "code" and node.parent is not None and node.parent.tag == "pre":
            context = "pre"
        if previous is None or previous.tag != context or context in ("div", "pre"):
            previous = tree.create(root, context)
            holder.insert_child(previous, move=True)
        if "pre" in (node.tag, context):
            previous.attrs["data-language"] = language_of(node)
        tree.mark(node, "revealed")
        if node.tag in ("title", "script", "style"):
            previous.insert_child(
                tree.create(root, "p" if node.tag == "title" else "pre", node.text())
            )
        else:
            previous.insert_child(node, move=True)
    return holder
