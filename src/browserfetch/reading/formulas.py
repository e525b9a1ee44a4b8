"""Replaces typeset mathematics by its TeX, as a `bf-math` element."""

import re

from browserfetch.reading.tree import (
    Node,
    attribute,
    children,
    create,
    find,
    outermost,
    previous_element,
    remove,
    replace,
)

MAX_FORMULA_DEPTH = 40

_FORMULAS = (
    ".katex-display, .katex, mjx-container, .mwe-math-element, math, script[type^='math/tex'], "
    "img.math, img.latex, div.math > p > img"
)
_SOURCES = ("data-latex", "data-tex", "data-math", "alttext")
_DELIMITED = re.compile(r"\\\((.+)\\\)|\\\[(.+)\\\]|\$\$(.+)\$\$|\$(.+)\$|(\\begin\{.+\})", re.S)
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


def normalise_formulas(root: Node) -> None:
    for node in outermost(find(root, _FORMULAS)):
        if node.tag == "script":
            _drop_typeset(node)
        if tex := _tex(node).strip():
            _replace(node, tex, _is_display(node))
        elif drawn := node.css_first(".katex-html"):
            _replace(node, drawn.text(), _is_display(node))
    for node in outermost(find(root, ".math, .arithmatex")):
        for number in node.css(".eqno"):
            node.insert_after(number, move=True)
        if node.css_first("bf-math") is None and (
            match := _DELIMITED.fullmatch(node.text().strip())
        ):
            _replace(node, match[match.lastindex or 0].strip(), match.lastindex in (2, 3, 5))


def _replace(node: Node, tex: str, display: bool) -> None:
    formula = create(node, "bf-math", tex)
    if display:
        formula.attrs["display"] = ""
    replace(node, formula)


def _drop_typeset(script: Node) -> None:
    """MathJax 2 draws a formula in the elements before its source."""
    while (before := previous_element(script)) and "MathJax" in attribute(before, "class"):
        remove(before)


def _is_display(node: Node) -> bool:
    kind = attribute(node, "type") + attribute(node, "class")
    return "display" in kind or node.css_first("[display=block], [display=true]") is not None


def _tex(node: Node) -> str:
    if node.tag in ("script", "img"):
        return attribute(node, "alt") or node.text()
    if annotation := node.css_first("annotation[encoding*=tex i]"):
        return annotation.text()
    for name in _SOURCES:
        if holder := node.css_first(f"[{name}]"):
            return attribute(holder, name)
    mathml = node.css_first("math")
    return _from_mathml(mathml, MAX_FORMULA_DEPTH) if mathml else attribute(node, "aria-label")


def _from_mathml(node: Node, depth: int) -> str:
    tag = node.tag or ""
    if tag in ("annotation", "annotation-xml", "mphantom"):
        return ""
    parts = [_from_mathml(child, depth - 1) for child in children(node)] if depth else []
    if not parts:
        text = node.text().strip()
        return rf"\text{{{text}}}" if tag == "mtext" and text else text
    if tag in _SHAPES and len(parts) == (3 if tag in ("msubsup", "munderover") else 2):
        return _SHAPES[tag].format(*parts)
    return _WRAPS.get(tag, "{}").format(_JOINS.get(tag, "").join(parts))
