"""A page's HTML, parsed and walked once for both the survey and the reading.

Content that the markup holds out of place, such as a shadow root or a part that was streamed late,
is put where a browser would show it.
"""

from collections import defaultdict

from browserfetch.readers.html import tree
from browserfetch.readers.html.elements.figures import locate_figures
from browserfetch.readers.html.tree import (
    Node,
    Parsed,
    assign,
    attribute,
    create,
    fill,
    find,
    letters,
    lineage,
    outermost,
    remove,
    replace,
    unassign,
)
from browserfetch.support.patterns import regex

_COLOUR = r"--[-a-z]++:[-#0-9a-zA-Z ]++|color: ?#[0-9a-fA-F]++"
_COLOURED = regex(rf'<span style="(?:(?:{_COLOUR});?)++">([^<]*+)(?<!&)</span>')
_LINE = regex(r'<span class="line">([^<]*+)(?<!&)</span>(?=\n|</code>)')
_SHOWS_MARKUP = regex("<(?i:textarea|xmp)")
MAX_SHADOW_DEPTH = 32
MIN_OWN_TEXT = 170
"""With fewer letters than this, a page that was not rendered is read from its `noscript` parts."""
MIN_OFFER = 200
MAX_NOTICE = 1500
"""Characters up to which a text that speaks of JavaScript only asks for it to be switched on."""
MAX_OFFERS = 10

_TAG = regex(r"<[^<>]*+>")
_ASIDE = "head, script, style, noscript, nav, header, footer, svg, [hidden]"
_TEMPLATES = "template[shadowrootmode], template[shadowroot]"


class Source:
    """The survey looks at the tree, and the first reading takes it. A later one parses again."""

    def __init__(self, html: str) -> None:
        self.html = html
        self._unread: list[Parsed] = []

    def look(self) -> Parsed:
        """The caller must leave the tree as it was."""
        if not self._unread:
            self._unread.append(self._parse())
        return self._unread[0]

    def take(self, *, rendered: bool = False, is_exact: bool = False) -> Parsed:
        """The caller owns the tree, and ends with `tree.close`. An exact one has every element."""
        try:
            parsed = ([] if rendered or is_exact else self._unread).pop()
        except IndexError:  # Not asked first, since a reading in another thread may take it.
            parsed = self._parse(rendered, is_exact)
        if not rendered:
            _fall_back_on_noscript(parsed.root)
        return parsed

    def _parse(self, rendered: bool = False, is_exact: bool = False) -> Parsed:
        parsed = tree.parse_page(self.html if is_exact else _without_colours(self.html))
        tree.walk(parsed.root)
        if not rendered:
            _arrange(parsed.root)
        return parsed

    def __reduce__(self) -> tuple[type["Source"], tuple[str]]:
        """A worker process gets the text alone."""
        return Source, (self.html,)

    def __del__(self) -> None:
        for parsed in self._unread:
            tree.close(parsed.root)


def _arrange(root: tree.Node) -> None:
    """Puts a page that was not rendered in the order in which a browser would show it."""
    if _place_streamed(root):
        tree.walk(root)
    locate_figures(root)
    if flatten_shadow_roots(root):
        tree.walk(root)
    forget_annotations(root)
    _unmask_addresses(root)


def _without_colours(html: str) -> str:
    """A highlighter may wrap each token in a span that only sets its colour: half of a manual.

    Spans with a class stay, since one may be a gutter, unless they are all plain lines.
    """
    pieces = html.split("</pre>")
    if len(pieces) == 1 or _SHOWS_MARKUP.search(html):
        return html
    for at, piece in enumerate(pieces[:-1]):
        before, start, listing = piece.rpartition("<pre")
        # Where nothing else parts the lines, a style sheet may make one of each span.
        has_lines = "\n" in listing.rstrip() or '<span class="line">' in listing
        if start and has_lines and len(tokens := _COLOURED.split(listing)) > 1:
            bare = "".join(_LINE.split(listing := "".join(tokens)))
            pieces[at] = before + start + (listing if "<span" in bare else bare)
    return "</pre>".join(pieces)


def forget_annotations(root: Node) -> None:
    """A page cannot vouch for itself with the browser's tokens."""
    for node in find(root, "[data-bf]"):
        unassign(node, "data-bf")


def flatten_shadow_roots(root: Node) -> bool:
    """Returns whether the page had any."""
    templates = outer = find(root, _TEMPLATES)
    for _ in range(MAX_SHADOW_DEPTH if outer else 0):
        for template in templates:
            if (host := template.parent) is not None:
                _attach(host, template)
        if not (templates := root.css(_TEMPLATES)):
            break
    return bool(outer)


def _place_streamed(root: Node) -> bool:
    """A server may stream late parts into hidden elements, each paired by id with a placeholder."""
    places = {node.id: node for node in find(root, "template[id^='B:'], template[id^='P:']")}
    parts = find(root, "[hidden][id^='S:']") if places else []
    for part in parts:
        number = attribute(part, "id")[2:]
        place = places.get(f"B:{number}") or places.get(f"P:{number}")
        if place is None or place.parent is None or part.mem_id in lineage([place]):
            continue
        while place.id == f"B:{number}" and (fallback := place.next) is not None:
            if fallback.is_comment_node:
                break
            remove(fallback, "hidden")
        for child in [*part.iter(include_text=True)]:
            place.insert_before(child, move=True)
    return bool(parts)


def _unmask_addresses(root: Node) -> None:
    """A CDN may hide e-mail addresses in the markup, for a script of its own to restore."""
    for link in find(root, "a[href*='/email-protection#']"):
        if address := _unmasked(attribute(link, "href").rpartition("#")[2]):
            assign(link, "href", f"mailto:{address}")
    for node in find(root, "[data-cfemail]"):
        if address := _unmasked(attribute(node, "data-cfemail")):
            node.insert_before(address)
            remove(node, "decoration")


def _unmasked(digits: str) -> str:
    """The first byte is a key, by which each of the others has been XORed."""
    try:
        key, *masked = bytes.fromhex(digits)
        return bytes(byte ^ key for byte in masked).decode()
    except ValueError:
        return ""


def _fall_back_on_noscript(root: Node) -> None:
    """Some forums and shops put the whole page there, for clients such as this one."""
    for offer in (offers := offers_without_scripts(root)):
        fill(holder := create(offer, "div"), offer.text())
        replace(offer, holder)
    if offers:
        tree.walk(root)
        forget_annotations(root)
        _unmask_addresses(root)


def offers_without_scripts(root: Node) -> list[Node]:
    """The `noscript` elements that say more than a notice, if the page has little else."""
    long = (node for node in find(root, "body noscript") if len(node.text()) > MIN_OFFER)
    offers = [node for node in long if not _is_notice(_TAG.sub("", node.text()).strip())]
    if offers and letters(root) - letters(*outermost(find(root, _ASIDE))) < MIN_OWN_TEXT:
        return offers[:MAX_OFFERS]
    return []


def _is_notice(text: str) -> bool:
    return len(text) <= (MAX_NOTICE if "javascript" in text.lower() else MIN_OFFER)


def _attach(host: Node, template: Node) -> None:
    fragment = template.template_fragments()[0]
    for sheet in fragment.css("style, link"):  # Its rules would reach the whole page.
        remove(sheet, "hidden")
    shadow = [*fragment.iter(include_text=True)]
    remove(template, "hidden")
    light: dict[str, list[Node]] = defaultdict(list)
    for child in [*host.iter(include_text=True)]:
        light[attribute(child, "slot") if child.is_element_node else ""].append(child)
        remove(child, "hidden")
    for child in shadow:
        host.insert_child(child, move=True)
    for slot in host.css("slot:not([data-bf-filled])"):
        assign(slot, "data-bf-filled", "")
        given = light.pop(attribute(slot, "name"), [])
        if any(not child.is_empty_text_node for child in given):
            for fallback in [*slot.iter(include_text=True)]:
                remove(fallback, "hidden")
            for child in given:
                slot.insert_child(child, move=True)
