"""A caller's selectors: whether they are well formed, and the parts of a page that they name."""

import re

from selectolax.lexbor import LexborHTMLParser, SelectolaxError

from browserfetch.errors import InvalidOption, NoMatch
from browserfetch.options import FetchOptions, ScreenshotOptions, VisitOptions
from browserfetch.readers.html import tree
from browserfetch.readers.html.elements.languages import language_of
from browserfetch.readers.html.tree import Node
from browserfetch.support.patterns import regex

# The browser closes whatever is still open at the end: `a[href="x` is valid.
_ESCAPE = regex(r"\\(?:[0-9a-f]{1,6}\s?|.|$)", re.I | re.S)
_STRING_OR_COMMENT = regex(r"""("[^"]*"?|'[^']*'?)|/\*.*?(?:\*/|$)""", re.S)
_ARGUMENTS = regex(r"\([^()]*(?:\)|$)")
_PSEUDO = regex(r"::?[\w-]+|&[\w-]*")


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
        raise _invalid(option, selector) from None


def has_match(html: str, selector: str) -> bool:
    return bool(matches(tree.parse(html), "selector", selector))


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


def check_selectors(options: VisitOptions) -> None:
    """Raises InvalidOption for a selector that would fail on every page, before one is asked for.

    Nothing is refused that a fetch would accept. The browser knows pseudo-classes that our parser
    does not, such as `:lang(en)`, so of a selector that goes there only the syntax is checked.
    """
    chosen = [("selector", options.selector), ("exclude", options.exclude)]
    if isinstance(options, FetchOptions) and (extract := options.extract):
        from browserfetch.readers.html.parts.read import as_css

        fields = (as_css(each.selector) for each in extract.fields.values())
        chosen += [("extract", each) for each in (extract.rows, *fields)]
    live = [("wait_for", options.wait_for), *(("actions", a.selector) for a in options.actions)]
    for option, selector in chosen + live:
        in_browser = isinstance(options, ScreenshotOptions) or (option, selector) in live
        if selector and not (_parses(selector) or (in_browser and _parses(_skeleton(selector)))):
            raise _invalid(option, selector)


def _invalid(option: str, selector: str) -> InvalidOption:
    return InvalidOption(f"{option}: {selector!r} is not a valid CSS selector.")


def _skeleton(selector: str) -> str:
    """`p:lang(en) > a[href="x` becomes `p.x > a[href=""]`."""
    text = _STRING_OR_COMMENT.sub(
        lambda found: '""' if found[1] else "", _ESCAPE.sub("x", selector)
    )
    while (shorter := _ARGUMENTS.sub("", text)) != text:
        text = shorter
    return _PSEUDO.sub(".x", text) + "]" * (text.rfind("[") > text.rfind("]"))


def _parses(selector: str) -> bool:
    try:
        LexborHTMLParser("").css(selector)
    except (SelectolaxError, UnicodeError):
        return False
    return True
