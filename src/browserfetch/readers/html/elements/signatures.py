"""Writes the declarations of a reference manual as code, in place of italics, links and escapes.

<dt class="sig"><em>class</em> <b>Spool</b>(<em>*paths</em>)</dt>
<table><tr><td>bool push<td>(<td>Job job,<tr><td><td><td>int priority<td>)</table>
"""

import re
from itertools import dropwhile, islice

from browserfetch.readers.html.elements.editing import anchors_in, move_contents, neighbour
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
    respell,
    words,
)

MAX_LENGTH = 3000
ONE_LINE = 88

_CANDIDATES = (
    f":is(dt, div, p, td, {HEADINGS}):is([class*=sig i], [class*=proto], [class*=decl i], "
    "[class*=def], [class*=synopsis], .src, .code-header, .memname, .attr, [data-bf~=mono])"
)
_NAME = re.compile(
    r"(?:^|[\s_-])(?:sig|signature|prototype|funcprototype|decl|declaration|def-line|src|attr"
    r"|code-header|memname|(?:func|method|cmd)?synopsis)(?:\s|$)",
    re.I,
)
_CODE = re.compile(
    r"\w[(<]|::|->|=>|^[\w.]+\??: ?[\w.\[]+(?:$| ?[|=\[])|^(?:pub|public|protected|private|static"
    r"|const|class|def|fn|func|function|impl|struct|enum|type|typedef|data|newtype|interface) "
)
_SOURCE_LINK = re.compile(r"\[?(?:view )?(?:source|src)(?: code)?\]?|#", re.I)
_NOT_IN_A_DECLARATION = "pre, table, ul, ol, img, bf-math, bf-note, th"
_CALL = re.compile(r"[^()]{0,300}[^\s(] ?\(.*\)[^()]{0,60}")


def normalise_signatures(root: Node) -> None:
    for table in find(root, "table"):
        if lines := _declaration(table):
            for anchor in anchors_in(table):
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
    entry, term, definition = (create(box, tag) for tag in ("dl", "dt", "dd"))
    term.insert_child(signature, move=True)
    entry.insert_child(term, move=True)
    entry.insert_child(move_contents(box, definition), move=True)
    box.insert_child(entry, move=True)


def _is_signature(node: Node) -> bool:
    is_named = bool(_NAME.search(attribute(node, "class")))
    if not (is_named or marked(node, "mono")) or _is_large(node):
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


def _is_large(node: Node) -> bool:
    return next(islice(node.traverse(), MAX_LENGTH // 2, None), None) is not None


def _as_code(node: Node) -> None:
    anchors = anchors_in(node)
    for control in node.css("a[href], label, button"):
        # A parameter may be called "source" too, but more follows it.
        if _SOURCE_LINK.fullmatch(words(control)) and _ends(node, control):
            remove(control, "controls")
    for part in node.css("br, div, dd, [data-bf~=block]"):
        if part.mem_id != node.mem_id:
            part.insert_before(" ")
    text = _tidy(words(node))
    for child in [*node.iter(include_text=True)]:
        respell(child, text)
    for child in (*anchors, create(node, "code", text)):
        node.insert_child(child, move=True)


def _ends(node: Node, control: Node) -> bool:
    return words(node).rstrip(" #").endswith(words(control).rstrip("#"))


def _tidy(text: str) -> str:
    return re.sub(r"(?<=\() | (?=\))", "", text)


def _declaration(table: Node) -> list[str]:
    """Its lines, if a bracket opens in one cell and shuts in another, with rows hung under it."""
    if _is_large(table) or len(table.css(_NOT_IN_A_DECLARATION)) > 1:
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
