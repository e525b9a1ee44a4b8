"""Writes the declarations of a reference manual as code, in place of italics, links and escapes.

<dt class="sig"><em>class</em> <b>Spool</b>(<em>*paths</em>)</dt>
<table><tr><td>bool push<td>(<td>Job job,<tr><td><td><td>int priority<td>)</table>
"""

import re
from itertools import dropwhile

from browserfetch.readers.html.elements.editing import (
    is_small,
    neighbour,
    respell_contents,
    wrap,
    wrap_contents,
)
from browserfetch.readers.html.tree import (
    HEADINGS,
    Node,
    attribute,
    children,
    create,
    find,
    marked,
    outermost,
    remove,
    replace,
    words,
)
from browserfetch.support.patterns import regex

MAX_LENGTH = 3000
ONE_LINE = 88

_CANDIDATES = (
    f":is(dt, div, p, td, {HEADINGS}):is([class*=sig i], [class*=proto], [class*=decl i], "
    "[class*=def], [class*=synopsis], .src, .code-header, .memname, .attr, [data-bf~=mono])"
)
_NAME = regex(
    r"(?:^|[\s_-])(?:sig|signature|prototype|funcprototype|decl|declaration|def-line|src|attr"
    r"|code-header|memname|(?:func|method|cmd)?synopsis)(?:\s|$)",
    re.I,
)
_CODE = regex(
    r"\w[(<]|::|->|=>|^[\w.]+\??: ?[\w.\[]+(?:$| ?[|=\[])|^(?:pub|public|protected|private|static"
    r"|const|class|def|fn|func|function|impl|struct|enum|type|typedef|data|newtype|interface) "
)
_SOURCE_LINK = regex(r"\[?(?:view )?(?:source|src)(?: code)?\]?|#", re.I)
_NOT_IN_A_DECLARATION = "pre, table, ul, ol, img, bf-math, bf-note, th"
_CALL = regex(r"[^()]{0,300}[^\s(] ?\(.*\)[^()]{0,60}")


def normalise_signatures(root: Node) -> None:
    for table in find(root, "table"):
        if lines := _declaration(table):
            for anchor in _anchors_in(table):
                table.insert_before(anchor, move=True)
            replace(table, create(table, "pre", _laid_out(lines), id=table.id or ""))
    for node in outermost([each for each in find(root, _CANDIDATES) if _is_signature(each)]):
        _as_code(node)
        _define(node)


def _define(signature: Node) -> None:
    """A box with an id that opens with a signature, and has no heading, is a term's definition.

    <div id="size"><p class="src">size :: Int</p><div class="doc">...</div></div>
    """
    box = signature.parent
    if box is None or signature.tag not in ("div", "p") or box.tag not in ("div", "section"):
        return
    before = signature
    for _ in range(4):
        if (other := neighbour(before, after=False)) is None or other.text().strip():
            break
        before = other
    has_id = box.id or signature.css_first("[id]") is not None
    if neighbour(before, after=False) or not has_id or box.css_first("h1, h2, h3") is not None:
        return
    definition = wrap_contents(box, "dd")
    definition.insert_before(wrap("dt", signature), move=True)
    wrap_contents(box, "dl")


def _is_signature(node: Node) -> bool:
    is_named = bool(_NAME.search(attribute(node, "class")))
    if not (is_named or marked(node, "mono")) or not is_small(node, MAX_LENGTH // 2):
        return False
    inner = find(node, f"{_NOT_IN_A_DECLARATION}, p, {HEADINGS}")
    if any(each.mem_id != node.mem_id for each in inner):
        return False
    text = words(node)
    if is_named and node.tag in ("dt", "td") and "attr" not in attribute(node, "class"):
        return 0 < len(text) <= MAX_LENGTH and (node.tag == "dt" or len(text) < 200)
    if is_named and marked(node, "mono") and text.isidentifier():
        return True
    is_sentence = not is_named and (text.endswith(".") or ". " in text)
    return len(text) <= MAX_LENGTH and not is_sentence and bool(_CODE.search(text))


def _as_code(node: Node) -> None:
    anchors = _anchors_in(node)
    for control in node.css("a[href], label, button"):
        # A parameter may be called "source" too, but more follows it.
        label = words(control)
        if _SOURCE_LINK.fullmatch(label) and words(node).rstrip(" #").endswith(label.rstrip("#")):
            remove(control, "controls")
    for part in node.css("br, div, dd, [data-bf~=block]"):
        if part.mem_id != node.mem_id:
            part.insert_before(" ")
    text = _tidy(words(node))
    respell_contents(node, text)
    for child in (*anchors, create(node, "code", text)):
        node.insert_child(child, move=True)


def _anchors_in(node: Node) -> list[Node]:
    """Empty stand-ins for the ids in an element that is to be rewritten, so that links arrive."""
    named = (each for each in find(node, "[id], a[name]") if each.mem_id != node.mem_id)
    return [create(node, "span", id=each.id or each.attrs.get("name") or "") for each in named]


def _tidy(text: str) -> str:
    return re.sub(r"(?<=\() | (?=\))", "", text)


def _declaration(table: Node) -> list[str]:
    """Its lines, if a bracket opens in one cell and shuts in another, with rows hung under it."""
    if not is_small(table, MAX_LENGTH // 2) or len(table.css(_NOT_IN_A_DECLARATION)) > 1:
        return []
    rows = [cells for row in table.css("tr") if (cells := [*map(words, children(row))])]
    first, *rest = [*dropwhile(lambda row: len(row) == 1, rows)] or [[]]
    if not any(cell.count("(") > cell.count(")") for cell in first):
        return []
    if any(row[0] and not row[0].startswith(")") for row in rest):
        return []
    lines = [re.sub(r" (?=[(,;])", "", " ".join(filter(None, row))) for row in rows]
    text = " ".join(lines)
    return [*filter(None, lines)] if len(text) <= MAX_LENGTH and _CALL.fullmatch(text) else []


def _laid_out(lines: list[str]) -> str:
    line = _tidy(" ".join(lines))
    if len(line) <= ONE_LINE:
        return line
    return _tidy("\0".join(lines).replace("\0)", ")")).replace("\0", "\n    ")
