"""The parsed page, and the few operations on it that every pass needs.

All HTML is parsed here, so that none escapes the limits of `bounds.py`. All changes go through
here too, which keeps two things true: the index that `find` answers from, and the ledger. Text
leaves the tree only by `remove` and `replace`, and both enter it there.

Passes speak of appearance only through the tokens of `data-bf`. The browser writes those from
computed style, and `styles.py` writes them from the page's style sheets on the plain route.

    hidden      not shown, though a control might show it
    switched    hidden, and a rule of the page shows it in another state (plain route only)
    unseen      never shown: off screen, of no size, or the colour of its background
    veiled      hidden but for the descendants that undo it, as by `visibility`, which are `shown`
    revealed    to be read, though it is hidden or unseen
    panel       revealed by a tab
    block       on a line of its own, though its tag is inline; `inline` is the reverse
    apart       inline, and set off from its neighbours by margin or padding
    row         its children stand side by side
    grid        its children fill the columns that `cols-3` counts
    as-table    laid out as that part of a table; also `as-row` and `as-cell`
    pre         white space is kept from here down
    mono        a monospace font from here down, on a block or a span, or where white space is kept
    icon        its word is drawn as one picture; `icon-font` if only its font says so
    value       what a field holds
    italic      plain route only, and only a book's reader writes it as emphasis
    struck, bold, noselect, fixed
"""

import re
from collections.abc import Callable, Iterable, Iterator
from itertools import compress
from typing import NamedTuple, TypeVar

from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser, LexborNode

from browserfetch.readers.html.bounds import MAX_TAGS, within_bounds
from browserfetch.readers.html.css.selectors import parse_list
from browserfetch.readers.html.index import Ids, Index, Matcher, reaches
from browserfetch.readers.html.index import previous_element as previous_element
from browserfetch.readers.html.removals.omissions import Omissions, Reason
from browserfetch.support.patterns import regex

Node = LexborNode
T = TypeVar("T")

HEADINGS = "h1, h2, h3, h4, h5, h6"
HEADING_TAGS = frozenset(HEADINGS.split(", "))

NOT_TEXT = frozenset(
    ("head", "title", "script", "style", "noscript", "template", "noembed", "noframes")
)
"""What these hold is never drawn, so the ledger does not count it."""

_XHTML = regex(r"""<html\b[^<>]{0,300}?\bxmlns\s*=\s*["']http://www.w3.org/1999/xhtml""")
_SELF_CLOSED = regex(
    r"<(?!(?:area|base|br|col|embed|hr|img|input|link|meta|param|source|track|wbr)\b)"
    r"([a-z][\w:-]*+)((?:\s[^<>]*)?)/>"
)


class _Document(LexborHTMLParser):
    """Every node leads here, by its `parser`."""

    index: Index | None = None
    ledger: Omissions | None = None


class Parsed(NamedTuple):
    root: Node
    cut: bool
    """Whether the page had too many tags, and only its start was parsed."""


def names(text: str) -> frozenset[str]:
    return frozenset(text.split())


def parse(html: str) -> Node:
    """The root element. As in a browser that runs scripts, `noscript` holds only text."""
    return parse_page(html).root


def parse_page(html: str, max_tags: int = MAX_TAGS) -> Parsed:
    if _XHTML.search(html, 0, 2000):
        # To an HTML parser, `<title/>` or `<script src="a.js"/>` opens and swallows the page.
        html = _SELF_CLOSED.sub(r"<\1\2></\1>", html)
    html, cut = within_bounds(html, max_tags)
    root = _Document(html, options=LexborDocumentOptions.WO_EVENTS, scripting=True).root
    assert root is not None
    return Parsed(root, cut)


def fill(node: Node, html: str) -> None:
    """Gives an element the children that `html` spells."""
    node.inner_html = within_bounds(html).html


def walk(root: Node) -> Index:
    """Indexes the elements under `root`, until `close` is called."""
    assert isinstance(root.parser, _Document)
    index = root.parser.index = Index(root)
    return index


def index_of(node: Node) -> Index | None:
    return getattr(node.parser, "index", None)


def keep_ledger(root: Node, ledger: Omissions | None) -> None:
    """From now on, all text that leaves this tree is entered in `ledger`."""
    assert isinstance(root.parser, _Document)
    root.parser.ledger = ledger


def ledger_of(node: Node) -> Omissions | None:
    return getattr(node.parser, "ledger", None)


def close(root: Node) -> None:
    """The index and the tree refer to each other, and would wait for the garbage collector."""
    assert isinstance(root.parser, _Document)
    root.parser.index = None


def find(scope: Node, selector: str) -> list[Node]:
    """Matches in document order, `scope` included. Most of a page is answered from the index."""
    index, own = index_of(scope), scope.mem_id
    is_indexed = index and (own == index.root.mem_id or (own in index.wide and own in index.nodes))
    if not (index and is_indexed and (parsed := parse_list(selector))):
        found = scope.css(selector)  # This repeats a match for each part of a list.
        return distinct(found) if len(found) > 1 else found
    found, inside = index.in_order(Matcher(index, trusted=True).any_of(parsed)), {own: True}
    return found if own == index.root.mem_id else [n for n in found if reaches(n, inside)]


def find_ids(root: Node, selector: str) -> Ids:
    """As `find` on the whole page, in no order. Elements that were removed may be among them."""
    index = index_of(root)
    assert index is not None
    return Matcher(index, trusted=True).any_of(parse_list(selector))


def find_by_href(root: Node, pattern: re.Pattern[str]) -> list[Node]:
    """The page's links whose `href` has a match. No node is touched for the many that have none."""
    index = index_of(root)
    if index is None:
        return [link for link in root.css("a[href]") if pattern.search(attribute(link, "href"))]
    hrefs = index.attributes["href"]
    return index.in_order(
        {*compress(hrefs, map(pattern.search, hrefs.values()))} & index.named("a")
    )


def find_first(scope: Node, selector: str) -> Node | None:
    return next(iter(find(scope, selector)), None)


def distinct(nodes: Iterable[Node]) -> list[Node]:
    return list({node.mem_id: node for node in nodes}.values())


def attribute(node: Node, name: str) -> str:
    return node.attrs.get(name) or ""


def marked(node: Node, token: str) -> bool:
    return token in (tokens := node.attrs.get("data-bf") or "") and token in tokens.split()


def mark(node: Node, token: str) -> None:
    assign(node, "data-bf", f"{attribute(node, 'data-bf')} {token}".strip())


def unmark(node: Node, *tokens: str) -> None:
    kept = (each for each in attribute(node, "data-bf").split() if each not in tokens)
    assign(node, "data-bf", " ".join(kept))


def assign(node: Node, name: str, value: str) -> None:
    node.attrs[name] = value
    if index := index_of(node):
        index.assign(node.mem_id, name, value)


def unassign(node: Node, name: str) -> None:
    if name in node.attrs:
        assign(node, name, "")
        del node.attrs[name]
        if index := index_of(node):
            del index.attributes[name][node.mem_id]


def ancestors(node: Node, limit: int = 200) -> Iterator[Node]:
    """Nearest first. The limit keeps a pass linear however deep the page is."""
    parent = node.parent
    while limit and parent is not None and parent.is_element_node:
        yield parent
        parent, limit = parent.parent, limit - 1


def children(node: Node) -> list[Node]:
    return [child for child in node.iter() if child.is_element_node]


def next_element(node: Node) -> Node | None:
    sibling = node.next
    while sibling is not None and not sibling.is_element_node:
        sibling = sibling.next
    return sibling


def lineage(nodes: Iterable[Node]) -> set[int]:
    """The ids of these nodes and of all their ancestors."""
    found: set[int] = set()
    for start in nodes:
        node: Node | None = start
        while node is not None and (number := node.mem_id) not in found:
            found.add(number)
            node = node.parent
    return found


def outermost(nodes: list[Node]) -> list[Node]:
    """Those of `nodes` that are not inside another."""
    if len(nodes) < 2:
        return nodes
    covered = {node.mem_id: True for node in nodes}
    return [node for node in nodes if not reaches(node.parent, covered)]


def remembered(ask: Callable[[Node], T]) -> Callable[[Node], T]:
    """Asks once for each element, so that many small ones do not each search a large one."""
    answers: dict[int, T] = {}

    def answer(node: Node) -> T:
        if node.mem_id not in answers:
            answers[node.mem_id] = ask(node)
        return answers[node.mem_id]

    return answer


def only_text(node: Node) -> str | None:
    """The text of an element that holds nothing else, which spares it a search."""
    child = node.first_child
    return child.text_content if child is not None and child.next is None else None


def words(node: Node) -> str:
    return " ".join(node.text().split())


def letters(*nodes: Node) -> int:
    """Their characters that are not white space. This is far quicker than counting `words`."""
    text = "".join(map(Node.text_lexbor, nodes))
    return len(text) - sum([text.count(blank) for blank in " \n\t\xa0" if blank in text])


def remove(node: Node, reason: Reason, preview: str = "", *, kept: str = "") -> None:
    """Detaches a node, which stays safe to look at. Its text, less `kept`, goes in the ledger."""
    if node.parent is None or (tag := node.tag) in ("html", "body"):
        return
    index, ledger = index_of(node), ledger_of(node)
    is_present = index is None or node.parent.mem_id in index.nodes  # Else it is entered already.
    if ledger is not None and is_present and tag not in NOT_TEXT:
        pieces = node.text(separator="\0", strip=True, skip_empty=True)
        if pieces:
            ledger.enter(reason, pieces.split("\0"), kept, preview)
    if index is not None:
        index.forget(node)
    node.decompose(recursive=False)


def remove_all(scope: Node, selector: str, reason: Reason = "decoration") -> None:
    for node in outermost([each for each in find(scope, selector) if each.mem_id != scope.mem_id]):
        remove(node, reason)


def replace(old: Node, new: Node, reason: Reason = "decoration") -> None:
    """Whatever text of `old` is not in `new` is entered in the ledger."""
    if old.parent is not None:
        old.insert_before(new, move=True)
        remove(old, reason, kept=new.text())


def respell(old: Node, said: str, reason: Reason = "decoration") -> None:
    """Removes a node whose text the caller has written elsewhere, as part of `said`."""
    remove(old, reason, kept=said)


def create(near: Node, tag: str, text: str = "", **attributes: str) -> Node:
    node = near.parser.create_node(tag)
    if index := index_of(near):
        index.add(node, near)
    for name, value in attributes.items():
        assign(node, name.replace("_", "-"), value)
    if text:
        node.insert_child(text)
    return node
