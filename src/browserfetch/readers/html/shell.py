"""Judges, from the HTML alone, whether a browser would get more of a page."""

import re
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from hashlib import blake2b

from browserfetch.readers.html import tree
from browserfetch.readers.html.css.sheets import linked_addresses
from browserfetch.readers.html.elements.editing import is_small
from browserfetch.readers.html.gaps import (
    SCRIPT_PLACE,
    Column,
    gap_in,
    has_content_frame,
    vacant_names,
)
from browserfetch.readers.html.metadata import resolver_of
from browserfetch.readers.html.scripts import MAX_INLINE, executable, inline_sources, is_scripted
from browserfetch.readers.html.source import Source, offers_without_scripts
from browserfetch.readers.html.tree import Node, ancestors, assign, attribute, find, find_first
from browserfetch.readers.links import Resolver
from browserfetch.readers.sniff import as_text
from browserfetch.support.collector import collector_paused
from browserfetch.support.patterns import regex

MIN_CONTENT = 250
"""A page with scripts and fewer characters of content than this is a shell."""
MIN_CONTENT_BESIDE_MOUNT = 1500
"""The same, when the page also has an empty element of the kind that apps are drawn into."""
MAX_REFRESH_SECONDS = 10
SURVEYED_TAGS = 40_000

_UNSEEN = "head, script, style, noscript, noframes, template, svg, select, dialog"
_HIDDEN = "[hidden], [style*='display:none'], [style*='display: none']"
_FRAME = (
    "nav, footer, aside, body > header, [role=navigation], [role=banner], [role=contentinfo], "
    "[role=dialog], .sidebar, #sidebar, .footer, #footer, .navbar, [id*=cookie i], "
    "div[class*=cookie-], div[class*=consent-]"
)
_MOUNTS = (
    "#root, #app, #__next, #__nuxt, #___gatsby, #svelte, #main, #content, app-root, main, "
    "[role=main], [ng-view], [ui-view], router-outlet, router-view, [data-reactroot]"
)
_REFRESH = regex(r"\s*(\d{1,9})[\d.]*\s*[;,\s]\s*(?:url\s*=\s*)?[\"']?([^\"']+)", re.I)
_CALL = regex(r"\.(\w{1,40})\(")
_STRING = regex(r""""(?:[^"\\]++|\\.)*+"?|'(?:[^'\\]++|\\.)*+'?""", re.S)
_NUMBERED = regex(r"[\w-]*\d[\w-]*")


@dataclass(frozen=True)
class Survey:
    shell: bool = False
    """There is too little content without a browser."""
    gap: str = ""
    """There is real content, and this kind of sign that a browser would get more."""
    scripted: bool = False
    stub: bool = False
    """It has so little text that it may be only a signpost."""
    refresh: str | None = None
    """Where such a page sends its reader at once."""
    markdown_twin: str | None = None
    sheets: tuple[str, ...] = ()
    """The addresses of the style sheets that it links to."""
    vacant: frozenset[str] = frozenset()
    """The names of empty boxes in the text, which one of `scripts` may turn out to fill."""
    scripts: tuple[str, ...] = ()
    template: str = ""
    """Equal for the pages of a site that are built from one template, with the same scripts."""
    most_text: int = 0
    """Characters of text in the markup, hidden or not. No plain reading has much more."""
    noscript_text: int = 0
    """How many of those are in `noscript`."""

    @property
    def incomplete(self) -> bool:
        return bool(self.gap)


def looks_like_shell(html: str | bytes) -> bool:
    """Whether a page needs a browser before it has anything to read."""
    return survey(as_text(html), "").shell


@collector_paused()
def survey(html: str | Source, url: str) -> Survey:
    source = html if isinstance(html, Source) else Source(html)
    root, cut = source.look()
    resolve = resolver_of(root, url)
    scripted = is_scripted(root) or (cut and "<script" in source.html)
    refresh = _refresh(root, resolve, url)
    twin = find_first(root, "link[rel~=alternate i][type^='text/markdown' i][href]")
    sheets, template = tuple(linked_addresses(root, resolve)), _template_of(root, resolve)
    offered = sum(len(node.text()) for node in find(root, "body noscript"))
    if offered > MIN_CONTENT_BESIDE_MOUNT and _has_edition_without_scripts(root):
        return Survey(scripted=scripted, sheets=sheets, template=template, most_text=offered)
    sources, scripts = inline_sources(root), _own_scripts(root, resolve)
    markdown_twin = resolve(attribute(twin, "href")) or None if twin else None
    with closing(_Pared(root)) as page:
        _mark_places(page, root, source.html)
        # Highlighting is most of many pages, and says nothing here.
        listings = [each for each in tree.outermost(find(root, "pre")) if not is_small(each, 2)]
        for listing in listings:
            page.insert(tree.create(listing, "pre", listing.text()), listing)
        page.remove(listings + find(root, _UNSEEN))
        most_text = offered + len(root.text(separator=" ", strip=True, skip_empty=True))
        page.remove(_frame_of(root))
        mains = find(root, "main, [role=main]")[:10] or [root]
        main = max(mains, key=lambda node: len(node.text())) if mains[1:] else mains[0]
        column = Column(main)
        is_bare = column.is_short and tree.letters(main) < MIN_CONTENT
        framed = has_content_frame(Column(root) if is_bare else column)
        gap = "frame" if framed else gap_in(column, sources) if scripted else ""
        vacant = vacant_names(column) if scripts and not gap else frozenset()
        page.remove(find(root, _HIDDEN))
        length = tree.letters(root)
        shell = (scripted or framed) and tree.letters(main) < MIN_CONTENT
        if scripted and not shell and length < MIN_CONTENT_BESIDE_MOUNT:
            shell = any(
                tree.letters(mount) < 30 for mount in find(root, _MOUNTS) if mount.tag != "a"
            )
    return Survey(
        shell=shell,
        gap="" if shell else gap,
        stub=length < MIN_CONTENT * 2,
        scripted=scripted,
        refresh=refresh if length < MIN_CONTENT * 2 else None,
        markdown_twin=markdown_twin,
        sheets=sheets,
        vacant=vacant,
        scripts=scripts if vacant else (),
        template=template,
        most_text=most_text,
        noscript_text=offered,
    )


class _Pared:
    """Cuts a tree down to what counts as content. `close` restores it for the reading."""

    def __init__(self, root: Node) -> None:
        index = tree.index_of(root)
        assert index is not None
        self._index, self._indexed = index, index.nodes.copy()
        self._undo: list[Callable[[], None]] = []

    def remove(self, nodes: list[Node]) -> None:
        for node in tree.outermost([each for each in nodes if each.tag not in ("html", "body")]):
            parent, following = node.parent, node.next
            assert parent is not None
            put_back = following.insert_before if following else parent.insert_child
            self._undo.append(partial(put_back, node, move=True))
            tree.remove(node, "hidden")

    def insert(self, new: Node, before: Node) -> None:
        before.insert_before(new, move=True)
        self._undo.append(new.decompose)

    def close(self) -> None:
        for step in reversed(self._undo):
            step()
        self._index.nodes = self._indexed


def _has_edition_without_scripts(root: Node) -> bool:
    """Whether `noscript` holds this very page, under its title, as some forums have it."""
    title = "".join(tree.words(each) for each in find(root, "head > title")[:1]).casefold()
    for offer in offers_without_scripts(root)[:3]:
        edition = tree.parse_page(offer.text(), SURVEYED_TAGS).root
        headings = (tree.words(each).casefold() for each in edition.css("h1")[:3])
        if any(len(heading) > 10 and heading[:40] in title for heading in headings):
            for node in _frame_of(edition):
                tree.remove(node, "navigation")
            return tree.letters(edition) > MIN_CONTENT_BESIDE_MOUNT
    return False


def _own_scripts(root: Node, resolve: Resolver) -> tuple[str, ...]:
    """Those of the page's own host, last first, since a site's code follows its libraries."""
    site = resolve("/")
    addresses = (resolve(attribute(each, "src") or None) for each in reversed(executable(root)))
    return tuple(address for address in addresses if site and address.startswith(site))


def _mark_places(page: _Pared, root: Node, html: str) -> None:
    """Leaves an empty box where a script may write, and where a streamed part never came."""
    for script in find(root, "body script:not([async], [defer], [type=module])"):
        source = attribute(script, "src")
        if source or "document.write" in (source := script.text()):
            place = tree.create(script, "div")
            assign(place, SCRIPT_PLACE, source[:500])
            page.insert(place, script)
    for part in find(root, "template[id^='B:']")[:50]:
        if f"S:{attribute(part, 'id')[2:]}" not in html:
            page.insert(tree.create(part, "div", data_bf_pending=""), part)


def _refresh(root: Node, resolve: Resolver, url: str) -> str | None:
    meta = find_first(root, "meta[http-equiv=refresh i]")
    match = _REFRESH.match(attribute(meta, "content")[:8000]) if meta else None
    if not match or int(match[1]) > MAX_REFRESH_SECONDS:
        return None
    target = resolve(match[2].strip())
    return target if target and target != url else None


def _frame_of(root: Node) -> list[Node]:
    content = tree.lineage(find(root, "main, [role=main], h1"))
    return [n for n in find(root, _FRAME) if n.mem_id not in content or n.tag in ("nav", "footer")]


def _template_of(root: Node, resolve: Resolver) -> str:
    """A fingerprint of the template that a page was built from.

    Pages with the same one are taken to need the same route, so it covers what decides that: the
    scripts, and the frame of elements around the content.
    """
    parts = set()
    for script in executable(root):
        if source := attribute(script, "src"):
            parts.add(resolve(source).partition("?")[0])
        elif len(code := script.text()) <= MAX_INLINE:  # Its calls, and not its data.
            parts.update(_CALL.findall(_STRING.sub("", code)))
    # The classes of `body` and of the content itself tend to name the page.
    content = find_first(root, "main, [role=main]") or find_first(root, "article, h1")
    frame = [_sketch(each) for each in ancestors(content, 30)][:-2] if content else []
    text = "\n".join([*sorted(parts), *frame])
    return blake2b(text.encode(errors="replace"), digest_size=8).hexdigest()


def _sketch(node: Node) -> str:
    first_class = "".join(attribute(node, "class").split()[:1])[:100]
    return f"{node.tag}.{_NUMBERED.sub('', first_class)}"
