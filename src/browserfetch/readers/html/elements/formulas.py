"""Replaces typeset mathematics by its TeX, as a `bf-math` element."""

import re

from browserfetch.readers.html.elements.mathml import from_glyphs, from_katex, from_mathml
from browserfetch.readers.html.tree import (
    Node,
    ancestors,
    assign,
    attribute,
    create,
    find,
    outermost,
    previous_element,
    remove,
    replace,
    respell,
)

_FORMULAS = (
    ".katex-display, .katex, mjx-container, .mwe-math-element, math, script[type^='math/tex'], "
    "img.math, img.latex, div.math > p > img"
)
_SOURCES = ("data-latex", "data-tex", "data-math", "alttext")
_DELIMITED = re.compile(r"\\\((.+)\\\)|\\\[(.+)\\\]|\$\$(.+)\$\$|\$(.+)\$|(\\begin\{.+\})", re.S)
# A second opening delimiter ends a search, which keeps it linear.
_IN_TEXT = r"\\\(((?:(?!\\\().)+?)\\\)|(?<!\\)\\\[((?:(?!(?<!\\)\\\[).)+?)\\\]|\$\$(.+?)\$\$"
_IN_DOLLARS = r"|(?<![\\\w])\$([^\s$](?:[^$]{0,500}[^\s$\\])?)\$(?!\d)"
_TYPESETTERS = "script[src*=mathjax i], script[src*=katex i]"
_DOLLAR_OPTION = re.compile(r"""(?:\[|left['"]?:)\s*['"]\$['"]""")
_VERBATIM = ("pre", "code", "kbd", "samp", "script", "style", "textarea", "bf-math", "head")


def normalise_formulas(root: Node) -> None:
    for node in outermost(find(root, _FORMULAS)):
        if node.tag == "script":
            _drop_typeset(node)
        if tex := _tex(node).strip():
            _replace(node, tex, _is_display(node))
        elif drawn := node.css_first(".katex-html"):
            _replace(node, from_katex(drawn), _is_display(node))
    for node in outermost(find(root, ".math, .arithmatex")):
        for number in node.css(".eqno"):
            node.insert_after(number, move=True)
        if node.css_first("bf-math") is None and (
            match := _DELIMITED.fullmatch(node.text().strip())
        ):
            _replace(node, match[match.lastindex or 0].strip(), match.lastindex in (2, 3, 5))
    if root.parser.css_first(_TYPESETTERS) is not None:
        _read_delimited(root)


def _read_delimited(root: Node) -> None:
    """TeX that stands in the text, waiting for a typesetter that has not run."""
    dollars = any(_DOLLAR_OPTION.search(script.text()) for script in root.parser.css("script"))
    pattern = re.compile(_IN_TEXT + (_IN_DOLLARS if dollars else ""), re.S)
    for node in [each for each in root.traverse(include_text=True) if each.is_text_node]:
        text = node.text_content or ""
        matches = [*pattern.finditer(text)] if "\\" in text or "$" in text else []
        if not matches or any(each.tag in _VERBATIM for each in ancestors(node, 6)):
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
    formula = create(near, "bf-math", tex)
    if display:
        assign(formula, "display", "")
    return formula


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
        return from_mathml(mathml)
    drawn = node.css_first("mjx-math, [data-mml-node=math]")
    return from_glyphs(drawn) if drawn else attribute(node, "aria-label")
