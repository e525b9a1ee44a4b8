"""Says in markup what a page says only by style: titles, rows, badges and line breaks."""

import re
from itertools import islice, pairwise

from browserfetch.readers.html.elements.editing import (
    closest,
    neighbour,
    texts_in,
    wrap,
    wrap_contents,
)
from browserfetch.readers.html.tree import (
    HEADING_TAGS,
    HEADINGS,
    Node,
    ancestors,
    attribute,
    create,
    find,
    lineage,
    mark,
    marked,
    only_text,
    outermost,
    respell,
    unmark,
    words,
)
from browserfetch.support.patterns import regex

_TITLES = "summary, p:is(.rubric, .sidebar-title, .topic-title)"
_BADGES = (
    "[data-bf~=apart], :is(span, small, sup, em, i, b, strong, a):is([class*=badge i], "
    "[class*=pill i], [class*=chip i], [class*=label i], [class*=tag i], [class*=flag i], "
    "[class$=-attributes])"
)
_BADGE = regex(r"(?:badge|pill|chip|label|(?<![a-z])tag|flag|attributes)(?![a-z])|Badge|Tag", re.A)
_FIELD = ":is(span[class] + span[class]):not(:is(pre, code, [data-bf~=mono], [data-bf~=pre]) *)"
_UNSPACED_SCRIPTS = "\u0e00"
"""From here on in Unicode lie the scripts that put no space between words."""
_LISTS = ("ul", "ol", "menu", "dir")
_SMALL_ROW = 120
_CARD_PARTS = 60
_QUOTES = " \"'“‘«"


def stress_titles(root: Node) -> None:
    """The title of a fold or a box is written in bold, so that it reads as one."""
    for title in find(root, _TITLES):
        if title.css_first(f"{HEADINGS}, b, strong, pre, p > p, ul, table") is None:
            wrap_contents(title, "strong")
    # What stands before a fold's heading, such as a version, belongs under it.
    for heading in find(root, f"summary > * > :is({HEADINGS})"):
        if neighbour(heading, after=False) and (first := (heading.parent or heading).first_child):
            first.insert_before(heading, move=True)


def space_badges(root: Node) -> None:
    """`backoff<span class="badge">beta</span>` is two words, though only a margin parts them."""
    for badge in find(root, _BADGES):
        is_named = _BADGE.search(attribute(badge, "class"))
        if not (is_named or marked(badge, "apart")) or badge.tag in ("code", "kbd", "mark"):
            continue
        for after in (False, True):
            inner, outer = _edge(badge, last=after), _beside(badge, after=after)
            parts = inner.isalnum() and outer.isalnum() and min(inner, outer) < _UNSPACED_SCRIPTS
            # Letters are boxed one by one to be animated.
            if parts and len(only_text(badge) or "word") > 1:
                (badge.insert_after if after else badge.insert_before)(" ")
            elif is_named and inner.isalnum() and not after and outer in (")", "]", ">"):
                badge.insert_before(" ")


def space_fields(root: Node) -> None:
    """`<span class=name>amount</span><span class=type>integer</span>`, when the sheets are missing.

    A box that holds nothing but differently named spans is a row of fields, and no single word.
    """
    rows = {row.mem_id: row for span in find(root, _FIELD) if (row := span.parent) is not None}
    for row in rows.values():
        parts = [part for part in row.iter(include_text=True) if not part.is_comment_node]
        if any((part.text_content or "").strip() for part in parts):
            continue
        for left, right in pairwise(parts):
            if _are_fields(left, right):
                right.insert_before(" ")


def _are_fields(left: Node, right: Node) -> bool:
    if left.tag != "span" or right.tag != "span":
        return False
    named = {attribute(left, "class"), attribute(right, "class")}
    edges = _edge(left, last=True), _edge(right, last=False)
    return (
        len(named - {""}) == 2
        and all(edge.isalnum() and edge < _UNSPACED_SCRIPTS for edge in edges)
        and min(len(left.text()), len(right.text())) > 1
    )


def _beside(node: Node, *, after: bool) -> str:
    """The character that touches an element."""
    for each in (node, *ancestors(node, 2)):
        other = each.next if after else each.prev
        while other is not None and other.is_comment_node:
            other = other.next if after else other.prev
        if other is not None:
            return _edge(other, last=not after)
    return ""


def _edge(node: Node, *, last: bool) -> str:
    for _ in range(6):
        if (child := node.last_child if last else node.first_child) is None:
            break
        while child.is_comment_node and (other := child.prev if last else child.next):
            child = other
        node = child
    text = node.text_content or ""
    return text[-1:] if last else text[:1]


def bracket_readings(root: Node) -> None:
    """`<ruby>図<rt>と</rt>書<rt>しょ</rt></ruby>` is 図書(としょ), so that the word stays whole."""
    for ruby in outermost(find(root, "ruby")):
        readings = outermost(ruby.css("rt"))
        said = [words(each) for each in readings]
        for each, text in zip(readings, said, strict=True):
            respell(each, text)
        if any(said):
            gap = " " if max("".join(said)) < _UNSPACED_SCRIPTS else ""
            ruby.insert_after(f"({gap.join(filter(None, said))})")


def list_stray_items(root: Node) -> None:
    """`<div><li>a</li><li>b</li></div>` shows its bullets, list or no list."""
    made: set[int] = set()
    for item in [each for each in find(root, "li") if (each.parent or each).tag not in _LISTS]:
        holder = closest(item, (*_LISTS, "li"), 4)
        if (holder is not None and holder.tag != "li") or marked(item, "inline"):
            continue
        before = neighbour(item, after=False)
        if before and before.mem_id in made:
            before.insert_child(item, move=True)
        else:
            made.add(wrap("ul", item).mem_id)


def mark_inline_code(root: Node) -> None:
    """Some generators set a name in a monospace `span`, where others write `code`."""
    for span in outermost(find(root, "span[data-bf~=mono]")):
        in_code = closest(span, ("code", "pre", "kbd", "tt"), 6)
        is_line = not marked(span, "block") and span.css_first("div, p, br, img, code") is None
        if is_line and not in_code and len(span.css("a")) <= 1:
            wrap_contents(span, "code")


def strike_out(root: Node) -> None:
    for node in find(root, "[data-bf~=struck]:not(ul, ol, dl, table, tbody, tr, pre)"):
        wrap_contents(node, "del")


def join_rows(root: Node) -> None:
    """Short items that flexbox sets side by side, such as a name and its type, share a line."""
    for sign in find(root, "span[data-bf~=block]"):
        if (only_text(sign) or "").strip() in (":", ",", ".", "?", "*"):
            unmark(sign, "block")
    # An icon is a block inside an inline box, and does not break its link's sentence.
    for icon in find(root, "a :is(span, i)[data-bf~=block]"):
        if not icon.text().strip() and icon.css_first("img") is None:
            unmark(icon, "block")
    rows = find(root, "[data-bf~=row]")
    with_blocks = lineage(find(root, f"{HEADINGS}, pre, table, ul, ol, p") if rows else ())
    for row in rows:
        items = [*islice(row.iter(), 13)]
        if len(items) > 12 or row.tag in ("ul", "ol", "dl"):
            continue
        spans = all(item.tag not in ("div", "p", "section", "ul", "li") for item in items)
        if spans or (row.css_first("p, pre, li") is None and len(row.text()) < _SMALL_ROW):
            for item in items:
                if item.is_element_node and item.mem_id not in with_blocks:
                    mark(item, "beside")


def join_initials(root: Node) -> None:
    """A large first letter is floated, and is still a part of its word."""
    for letter in find(root, ":is(p, div) > span[data-bf~=block]"):
        rest = (letter.next.text_content or "") if letter.next is not None else ""
        if rest[:1].isalpha() and len(letter.text().strip(_QUOTES)) == 1:
            unmark(letter, "block", "beside")


def link_covered_cards(root: Node) -> None:
    """A card's link may be an empty one that style stretches over it. Its heading gets the link."""
    for link in [each for each in find(root, "a[href]") if each.first_child is None]:
        for card in ancestors(link, 0 if attribute(link, "href").startswith("#") else 2):
            if len(parts := [*islice(card.traverse(), _CARD_PARTS)]) == _CARD_PARTS:
                break
            if headings := [part for part in parts if part.tag in HEADING_TAGS]:
                links = [part for part in parts if part.tag == "a"]
                if len(headings) == len(links) == 1 and headings[0].tag != "h1":
                    wrap_contents(headings[0], "a", href=attribute(link, "href"))
                break


def keep_line_breaks(root: Node) -> None:
    """Prose whose style keeps newlines, as in chat and comments."""
    for block in outermost(find(root, "[data-bf~=pre]:not(pre, code)")):
        inner = block.css("pre, p, div, li, table")
        if any(node.mem_id != block.mem_id for node in inner):
            continue
        for node in texts_in(block):
            first, *rest = (node.text_content or "").split("\n")
            if rest:
                node.insert_before(first)
                for line in rest:
                    node.insert_before(create(block, "br"), move=True)
                    node.insert_before(line)
                respell(node, node.text())
