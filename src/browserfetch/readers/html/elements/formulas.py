"""Replaces typeset mathematics by its TeX, as a `bf-math` element.

Where the page has no source, the TeX is made from MathML, or from the boxes that were drawn.
"""

import re
import unicodedata
from itertools import zip_longest

from browserfetch.readers.html.elements.editing import classes_of, closest, neighbour, texts_in
from browserfetch.readers.html.tree import (
    Node,
    ancestors,
    attribute,
    children,
    create,
    find,
    names,
    outermost,
    previous_element,
    remove,
    replace,
    respell,
)
from browserfetch.support.patterns import regex

_FORMULAS = (
    ".katex-display, .katex, mjx-container, .mwe-math-element, math, script[type^='math/tex'], "
    "img.math, img.latex, div.math > p > img"
)
_SOURCES = ("data-latex", "data-tex", "data-math", "alttext")
_SOURCE = regex(r"^data-(?:.*-)?(?:latex|tex|formula|equation)$")
_DELIMITED = regex(r"\\\((.+)\\\)|\\\[(.+)\\\]|\$\$(.+)\$\$|\$(.+)\$|(\\begin\{.+\})", re.S)
# A second opening delimiter ends a search, which keeps it linear.
_IN_TEXT = r"\\\(((?:(?!\\\().)+?)\\\)|(?<!\\)\\\[((?:(?!(?<!\\)\\\[).)+?)\\\]|\$\$(.+?)\$\$"
_IN_DOLLARS = r"|(?<![\\\w])\$([^\s$](?:[^$]{0,500}[^\s$\\])?)\$(?!\d)"
_TYPESETTERS = "script[src*=mathjax i], script[src*=katex i]"
_DOLLAR_OPTION = regex(r"""(?:\[|left['"]?:)\s*['"]\$['"]""")
_VERBATIM = ("pre", "code", "kbd", "samp", "script", "style", "textarea", "bf-math", "head")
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
_NO_BAR = regex(r"0+(?:\.0*)?[a-z%]*")
_GLYPH = regex(r"(?:^|\bmjx-c)(0?[\dA-F]{2,5})\b")


def normalise_formulas(root: Node) -> None:
    for node in outermost(find(root, _FORMULAS)):
        if node.tag == "script":
            _drop_typeset(node)
        if tex := _tex(node).strip():
            _replace(node, tex, _is_display(node))
        elif drawn := node.css_first(".katex-html"):
            _replace(node, _from_katex(drawn), _is_display(node))
    for glyphs in find(root, "[data-mml-node=math]"):
        _read_bare_drawing(glyphs)
    for node in outermost(find(root, ".math, .arithmatex")):
        for number in node.css(".eqno"):
            node.insert_after(number, move=True)
        match = _DELIMITED.fullmatch(node.text().strip())
        if match and node.css_first("bf-math") is None:
            _replace(node, match[match.lastindex or 0].strip(), match.lastindex in (2, 3, 5))
    if find(root.parser.root or root, _TYPESETTERS):
        _read_delimited(root)


def _read_bare_drawing(glyphs: Node) -> None:
    """A typesetter's SVG that was pasted alone. A box around it may have kept the source."""
    drawing = closest(glyphs, ("svg",), 4)
    if drawing is None or drawing.parent is None:
        return
    boxes = [drawing]
    for box in ancestors(drawing, 3):
        if neighbour(boxes[-1], after=False) or neighbour(boxes[-1], after=True):
            break
        boxes.append(box)
    given = (attribute(box, name) for box in boxes for name in box.attrs if _SOURCE.search(name))
    is_block = any(box.tag in ("div", "section", "p", "figure") for box in boxes)
    _replace(drawing, (next(filter(None, given), "") or _from_glyphs(glyphs)).strip(), is_block)


def _read_delimited(root: Node) -> None:
    """TeX that stands in the text, waiting for a typesetter that has not run."""
    dollars = any(_DOLLAR_OPTION.search(script.text()) for script in root.parser.css("script"))
    pattern = re.compile(_IN_TEXT + (_IN_DOLLARS if dollars else ""), re.S)
    for node in texts_in(root):
        text = node.text_content or ""
        matches = [*pattern.finditer(text)] if "\\" in text or "$" in text else []
        if not matches or closest(node, _VERBATIM, 6):
            continue
        done = 0
        for match in matches:
            node.insert_before(text[done : match.start()])
            tex = match[match.lastindex or 0].strip()
            node.insert_before(_formula(node, tex, match.lastindex in (2, 3)), move=True)
            done = match.end()
        node.insert_before(text[done:])
        respell(node, text)  # Only the delimiters have changed.


def _replace(node: Node, tex: str, display: bool) -> None:
    replace(node, _formula(node, tex, display))


def _formula(near: Node, tex: str, display: bool) -> Node:
    return create(near, "bf-math", tex, **({"display": ""} if display else {}))


def _drop_typeset(script: Node) -> None:
    """MathJax 2 draws a formula in the elements before its source."""
    while (before := previous_element(script)) and "MathJax" in attribute(before, "class"):
        remove(before, "decoration")


def _is_display(node: Node) -> bool:
    kind = attribute(node, "type") + attribute(node, "class")
    return "display" in kind or node.css_first("[display=block], [display=true]") is not None


def _tex(node: Node) -> str:
    if node.tag in ("script", "img"):
        return attribute(node, "alt") or node.text()
    if annotation := node.css_first("annotation[encoding*=tex i]"):
        return annotation.text()
    for name in _SOURCES:
        if holder := node.css_first(f"[{name}]:not([{name}=''])"):
            return attribute(holder, name)
    if mathml := node.css_first("math"):
        return _from_mathml(mathml)
    drawn = node.css_first("mjx-math, [data-mml-node=math]")
    return _from_glyphs(drawn) if drawn else attribute(node, "aria-label")


def _from_mathml(node: Node, depth: int = MAX_FORMULA_DEPTH) -> str:
    tag = node.tag or ""
    if tag in ("annotation", "annotation-xml", "mphantom"):
        return ""
    parts = [_from_mathml(child, depth - 1) for child in children(node)] if depth else []
    if tag == "mfrac" and _NO_BAR.fullmatch(attribute(node, "linethickness")):
        tag = "mtable"  # As in a binomial coefficient, which is no fraction.
    return _compose(tag, parts) if parts else _token(tag, node.text())


def _from_glyphs(node: Node, depth: int = MAX_FORMULA_DEPTH) -> str:
    """MathJax names its boxes after MathML's elements, and its glyphs by their code points."""
    kind = _kind(node)
    boxes = _boxes(node, depth)
    if kind == "mphantom":
        return ""
    if not boxes:
        return _token(kind, "".join(map(_character, node.css("[data-c], mjx-c, text, mjx-utext"))))
    parts = [_from_glyphs(box, depth - 1) for box in boxes]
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


def _from_katex(node: Node, depth: int = MAX_FORMULA_DEPTH) -> str:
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
        return "".join(_from_katex(child, depth - 1) for child in inner)
    parts = _stack(node, depth)
    hangs = "vlist-t2" in attribute(inner[0], "class")
    if "mfrac" in kinds:
        return _compose("mfrac", parts[::-1])
    if "accent" in kinds:
        return _compose("mover", parts)
    if "msupsub" in kinds:
        return _compose("msubsup" if len(parts) == 2 else "msub" if hangs else "msup", ["", *parts])
    if "sqrt" in kinds:
        degree = [_from_katex(each, depth - 1) for each in inner if "root" in _classes(each)]
        return _compose("mroot" if degree else "msqrt", parts + degree)
    if len(parts) == 3:
        return _compose("munderover", [parts[1], parts[0], parts[2]])
    return _compose("munder", parts[::-1])


def _stack(node: Node, depth: int) -> list[str]:
    lists = (each.css_first(".vlist") for each in children(node) if "vlist-t" in _classes(each))
    stack = next(lists, None) or node
    return [*filter(None, (_from_katex(layer, depth - 1) for layer in children(stack)))]


def _classes(node: Node) -> list[str]:
    return [name.removeprefix("katex-") for name in classes_of(node)]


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
