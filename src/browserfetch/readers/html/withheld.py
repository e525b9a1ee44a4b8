"""Text that a page sends hidden, for its scripts to show. It must never be lost in silence.

<div id=app style="opacity: 0">the whole page</div>      read as it stands
<div id=story class=is-loading>most of the text</div>    needs the browser
"""

import re
from collections.abc import Iterator

from browserfetch.document.model import PageWarning
from browserfetch.readers.html.scripts import SHOWS, Mentions, inline_sources, is_scripted
from browserfetch.readers.html.tree import (
    Node,
    ancestors,
    attribute,
    find,
    find_first,
    ledger_of,
    letters,
    lineage,
    mark,
    marked,
    outermost,
    previous_element,
    remembered,
    words,
)
from browserfetch.support.patterns import regex

MIN_PROSE = 170
"""Letters from which one hidden box is worth a browser."""
MIN_ANSWER = 17
"""The same, for a box that stands under a question."""
MIN_SHOWN = 250
MAX_LABEL = 200
MAX_BOXES = 300
MAX_LAYERS = 8

_NOT_SHOWN = "[data-bf~=hidden], [data-bf~=unseen]"
_UNREAD = ("script", "style", "noscript")
_NOT_PROSE = "script, style, noscript, svg, a, button, label, select, textarea, nav"
_AROUND = (
    "nav, footer, aside, body > header, dialog, [role=dialog], [role=alertdialog], [aria-modal], "
    "[role=navigation], [role=banner], [role=contentinfo], [role=tooltip], [role=alert], "
    "[role=menu], [data-bf~=fixed], pre, svg"
)
_OVERLAY = regex(r"modal|pop-?up|dialog|drawer|cookie|consent|tooltip|menu", re.I)
_WARNING = PageWarning(
    code="NOT_RENDERED",
    message="Part of the page is missing: it is hidden until a script shows it, and none was run.",
)


def samples_of(root: Node) -> list[str]:
    """Marks a hidden page as revealed. Returns a sample of each part that awaits a script."""
    reveal_whole_page(root)
    return [_sample(node) for node in _awaiting(root)] if is_scripted(root) else []


def warnings_of(samples: list[str], kept: Node, has_scripts: bool) -> list[PageWarning]:
    """None for a part that was kept as a panel, or that repeats what is shown for small screens.

    A page with scripts is also a shell if next to nothing shows, and more than that is hidden.
    """
    ledger = ledger_of(kept)
    removed = ledger.removed if ledger and has_scripts else []
    hidden = sum(each.length for each in removed if each.reason == "hidden")
    is_shell = hidden and letters(kept) < min(hidden, MIN_SHOWN)
    text = "".join(kept.text().split()) if samples else ""
    return [_WARNING] if is_shell or any(sample not in text for sample in samples) else []


def reveal_whole_page(root: Node) -> None:
    """`<div id=app style="opacity: 0">`, around all the text, waits only until it has loaded."""
    landmarks = lineage(find(root, "main, [role=main], h1, main > div")[:40])
    wrappers = [n for n in find(root, _NOT_SHOWN) if n.mem_id in landmarks and n.tag != "h1"][:20]
    if wrappers:
        whole = _prose(_scope(root) if is_scripted(root) else find_first(root, "body") or root)
        whole_page = [node for node in wrappers if _prose(node) > 0.9 * whole]
        for node in whole_page:
            mark(node, "revealed")
        for wrapper in outermost(whole_page):
            _reveal_layers(wrapper, whole)


def _reveal_layers(wrapper: Node, whole: int) -> None:
    """`.box { visibility: hidden }` hides the boxes inside the outermost one too."""
    for _ in range(MAX_LAYERS):
        layer = outermost([n for n in find(wrapper, _NOT_SHOWN) if not marked(n, "revealed")])
        if len(layer) > MAX_BOXES or 2 * sum(map(_prose, layer)) <= whole:
            return
        for node in layer:
            mark(node, "revealed")


def _scope(root: Node) -> Node:
    mains = find(root, "main, [role=main]")
    return mains[0] if len(mains) == 1 else find_first(root, "body") or root


def _awaiting(root: Node) -> Iterator[Node]:
    scope = _scope(root)
    hidden = [node for node in find(scope, _NOT_SHOWN) if not marked(node, "revealed")]
    worded = [node for node in outermost(hidden) if letters(node) >= MIN_ANSWER]
    if not worded:
        return
    titled = lineage(find(root, "main, [role=main], h1")[:20])
    around = {node.mem_id for node in find(root, _AROUND)} - lineage([scope])
    boxes = [
        (node, length)
        for node in worded[:MAX_BOXES]
        if not any(_is_aside(each, around, titled) for each in (node, *ancestors(node, 30)))
        and (length := _prose(node)) >= MIN_ANSWER
    ]
    if not boxes:
        return
    mentions, prose = Mentions(inline_sources(root), SHOWS), remembered(_prose)
    for node, length in boxes:
        has_handle = _is_handle(previous_element(node), mentions)
        if length < MIN_PROSE and not has_handle:
            continue
        is_step = node.css_first("input, textarea") is not None  # Of a form.
        is_expected = has_handle or node in mentions or marked(node, "switched")
        if (is_expected and not is_step) or 2 * length > prose(scope):
            yield node


def _sample(node: Node) -> str:
    texts = (each for each in node.traverse(include_text=True) if each.is_text_node)
    prose = (each for each in texts if each.parent and each.parent.tag not in _UNREAD)
    return max(("".join(each.text().split()) for each in prose), key=len, default="")[:80]


def _is_aside(node: Node, around: set[int], titled: set[int]) -> bool:
    if node.mem_id in titled:
        return False
    return node.mem_id in around or bool(_OVERLAY.search(f"{attribute(node, 'class')} {node.id}"))


def _is_handle(node: Node | None, mentions: Mentions) -> bool:
    """`<div class=question>Do I have to book?</div>`, before its hidden answer."""
    if node is None or marked(node, "hidden") or not 0 < len(label := words(node)) <= MAX_LABEL:
        return False
    pressed = node in mentions or "onclick" in node.attributes
    return pressed or label.endswith(("?", "\uff1f"))


def _prose(node: Node) -> int:
    """Letters outside links, controls and scripts."""
    return letters(node) - letters(*outermost(find(node, _NOT_PROSE)))
