"""TeX for a formula that has no source: from MathML, or from the boxes that were drawn for it."""

import re
import unicodedata
from itertools import zip_longest

from browserfetch.readers.html.tree import Node, attribute, children, names

MAX_FORMULA_DEPTH = 40

_SHAPES = {
    "mfrac": r"\frac{{{}}}{{{}}}",
    "msup": "{}^{{{}}}",
    "msub": "{}_{{{}}}",
    "msubsup": "{}_{{{}}}^{{{}}}",
    "munder": "{}_{{{}}}",
    "mover": r"\overset{{{1}}}{{{0}}}",
    "munderover": "{}_{{{}}}^{{{}}}",
    "mroot": r"\sqrt[{1}]{{{0}}}",
}
_JOINS = {"mtable": r" \\ ", "mtr": " & "}
_WRAPS = {
    "msqrt": r"\sqrt{{{}}}",
    "mtable": r"\begin{{matrix}}{}\end{{matrix}}",
    "mfenced": "({})",
}
_FUNCTIONS = names("sin cos tan sinh cosh tanh log ln exp lim max min sup inf det")
_STACKS = names("mfrac msupsub accent sqrt op-limits")
_GLYPH = re.compile(r"(?:^|\bmjx-c)(0?[\dA-F]{2,5})\b")


def from_mathml(node: Node, depth: int = MAX_FORMULA_DEPTH) -> str:
    tag = node.tag or ""
    if tag in ("annotation", "annotation-xml", "mphantom"):
        return ""
    parts = [from_mathml(child, depth - 1) for child in children(node)] if depth else []
    return _compose(tag, parts) if parts else _token(tag, node.text())


def from_glyphs(node: Node, depth: int = MAX_FORMULA_DEPTH) -> str:
    """MathJax names its boxes after MathML's elements, and its glyphs by their code points."""
    kind = _kind(node)
    boxes = _boxes(node, depth)
    if kind == "mphantom":
        return ""
    if not boxes:
        return _token(kind, "".join(map(_character, node.css("[data-c], mjx-c, text, mjx-utext"))))
    parts = [from_glyphs(box, depth - 1) for box in boxes]
    is_svg = node.tag == "g"
    if kind in ("msqrt", "mroot"):
        parts.pop(-1 if is_svg else min(kind == "mroot", len(parts) - 1))  # The radical sign.
    # Boxes come in the order in which they are drawn.
    if kind in ("msubsup", "munderover") and len(parts) == 3:
        if not (is_svg and _is_lowered(boxes[1])):
            parts = [parts[0], parts[2], parts[1]]
    elif kind == "munderover" and len(parts) == 2:
        return _compose("msup", parts[::-1])
    elif kind in ("mroot", "mover") and not is_svg:
        parts.reverse()
    return _compose(kind, parts)


def from_katex(node: Node, depth: int = MAX_FORMULA_DEPTH) -> str:
    """KaTeX stacks the parts of a fraction or a script from the bottom up."""
    inner = children(node) if depth > 0 else []
    if not inner:
        return _token("", node.text().replace("\u200b", ""))
    kinds = _classes(node)
    if "mtable" in kinds:
        columns = [_stack(column, depth) for column in inner if column.text()]
        rows = [_compose("mtr", [*row]) for row in zip_longest(*columns, fillvalue="")]
        return _compose("mtable", rows)
    if not _STACKS.intersection(kinds):
        return "".join(from_katex(child, depth - 1) for child in inner)
    parts = _stack(node, depth)
    hangs = "vlist-t2" in attribute(inner[0], "class")
    if "mfrac" in kinds:
        return _compose("mfrac", parts[::-1])
    if "accent" in kinds:
        return _compose("mover", parts)
    if "msupsub" in kinds:
        return _compose("msubsup" if len(parts) == 2 else "msub" if hangs else "msup", ["", *parts])
    if "sqrt" in kinds:
        degree = [from_katex(each, depth - 1) for each in inner if "root" in _classes(each)]
        return _compose("mroot" if degree else "msqrt", parts + degree)
    if len(parts) == 3:
        return _compose("munderover", [parts[1], parts[0], parts[2]])
    return _compose("munder", parts[::-1])


def _stack(node: Node, depth: int) -> list[str]:
    lists = (each.css_first(".vlist") for each in children(node) if "vlist-t" in _classes(each))
    stack = next(lists, None) or node
    return [*filter(None, (from_katex(layer, depth - 1) for layer in children(stack)))]


def _classes(node: Node) -> list[str]:
    return [name.removeprefix("katex-") for name in attribute(node, "class").split()]


def _is_lowered(box: Node) -> bool:
    return re.match(r"translate\([^,]*,\s*-", attribute(box, "transform")) is not None


def _kind(node: Node) -> str:
    kind = (attribute(node, "data-mml-node") or node.tag or "").lower().removeprefix("mjx-")
    return kind if kind.startswith("m") or kind == "texatom" else ""


def _boxes(node: Node, depth: int) -> list[Node]:
    """The nearest descendants that stand for MathML, past those that only lay them out."""
    found: list[Node] = []
    for child in children(node) if depth > 0 else []:
        found += [child] if _kind(child) not in ("", "mid", "mark") else _boxes(child, depth - 1)
    return found


def _character(glyph: Node) -> str:
    code = _GLYPH.search(attribute(glyph, "data-c") or attribute(glyph, "class"))
    if not code or 0xD800 <= int(code[1], 16) <= 0xDFFF:
        return glyph.text()
    character = chr(int(code[1], 16))
    is_italic = "ITALIC" in unicodedata.name(character, "") or character == "\u210e"
    return unicodedata.normalize("NFKC", character) if is_italic else character


def _token(kind: str, text: str) -> str:
    if kind == "mtext" and text.strip():
        return rf"\text{{{text}}}"
    text = text.strip()
    return rf"\{text} " if text in _FUNCTIONS else text


def _compose(kind: str, parts: list[str]) -> str:
    if kind in _SHAPES and len(parts) == (3 if kind in ("msubsup", "munderover") else 2):
        return _SHAPES[kind].format(*map(str.strip, parts))
    return _WRAPS.get(kind, "{}").format(_JOINS.get(kind, "").join(parts))
