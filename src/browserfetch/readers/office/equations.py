"""Office's equations as TeX, by way of the MathML that the reader of web pages knows.

<m:f><m:num><m:r><m:t>a</m:t></m:r></m:num><m:den>…</m:den></m:f>  ->  <mfrac>…</mfrac>
"""

import re
from html import escape

from browserfetch.document.blocks import as_line, text_of
from browserfetch.readers.office.archive import Element, attribute, tag_of
from browserfetch.readers.office.write import blocks_in

_LAYOUTS = {
    "f": ("mfrac", "num", "den"),
    "rad": ("mroot", "e", "deg"),
    "sSub": ("msub", "e", "sub"),
    "sSup": ("msup", "e", "sup"),
    "sSubSup": ("msubsup", "e", "sub", "sup"),
    "limLow": ("munder", "e", "lim"),
    "limUpp": ("mover", "e", "lim"),
}
_TOKEN = re.compile(r"(\d+(?:\.\d+)?)|([^\W\d]+)|\S")


def tex(equation: Element) -> str:
    return text_of(as_line(blocks_in(mathml(equation))))


def mathml(equation: Element) -> str:
    """Of an `oMath`, or of an `oMathPara`, which stands on a line of its own."""
    display = "block" if tag_of(equation) == "oMathPara" else "inline"
    return f'<math display="{display}">{_row(equation)}</math>'


def _row(element: Element | None) -> str:
    return f"<mrow>{''.join(map(_part, () if element is None else element))}</mrow>"


def _part(element: Element) -> str:
    tag = tag_of(element)

    def rows(*names: str) -> str:
        return "".join(_row(element.find("{*}" + name)) for name in names)

    def has(name: str) -> bool:
        return element.find(f"{{*}}{name}//{{*}}t") is not None

    def sign(name: str, default: str) -> str:
        given = element.find(f"{{*}}{tag}Pr/{{*}}{name}")
        text = default if given is None else attribute(given, "val")
        return f"<mo>{escape(text)}</mo>" if text else ""

    if layout := ("msqrt", "e") if tag == "rad" and not has("deg") else _LAYOUTS.get(tag):
        return f"<{layout[0]}>{rows(*layout[1:])}</{layout[0]}>"
    match tag:
        case "t":
            return _TOKEN.sub(_token, element.text or "")
        case "d":
            inner = sign("sepChr", "|").join(map(_row, element.findall("{*}e")))
            return f"<mrow>{sign('begChr', '(')}{inner}{sign('endChr', ')')}</mrow>"
        case "nary":
            limits = [name for name in ("sub", "sup") if has(name)]
            kind = "m" + ("".join(limits) or "row")
            return f"<{kind}>{sign('chr', '∫')}{rows(*limits)}</{kind}>{rows('e')}"
        case "acc" | "bar":
            return f"<mover>{rows('e')}{sign('chr', '^' if tag == 'acc' else '¯')}</mover>"
        case "m" | "eqArr":
            lines = [row.findall("{*}e") for row in element.findall("{*}mr")]
            lines += [[each] for each in element.findall("{*}e")]
            cells = ("".join(f"<mtd>{_row(each)}</mtd>" for each in line) for line in lines)
            return f"<mtable>{''.join(f'<mtr>{each}</mtr>' for each in cells)}</mtable>"
    return "" if tag.endswith("Pr") or tag == "del" else "".join(map(_part, element))


def _token(found: re.Match[str]) -> str:
    kind = "mn" if found[1] else "mi" if found[2] else "mo"
    return f"<{kind}>{escape(found[0])}</{kind}>"
