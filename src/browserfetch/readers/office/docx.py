"""Word, through mammoth. What mammoth would drop is first rewritten in a form that it keeps."""

import io
import re
import zipfile
from collections.abc import Iterable, Iterator

import mammoth
from lxml import etree

from browserfetch.document.html_writer import write_html
from browserfetch.document.model import PageWarning
from browserfetch.readers.office.archive import (
    ON,
    Element,
    Package,
    attribute,
    choose_alternatives,
    tag_of,
)
from browserfetch.readers.office.blocks import (
    embedded_note,
    margins,
    spelled,
)
from browserfetch.readers.office.drawings import Drawing, mathml
from browserfetch.readers.office.read import File

W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"

_STYLE_MAP = """
p[style-name='Title'] => h1:fresh
p[style-name='Quote'] => blockquote > p:fresh
p[style-name='Intense Quote'] => blockquote > p:fresh
p[style-name='Block Text'] => blockquote > p:fresh
p[style-name='Source Code'] => pre:separator('\\n')
p[style-name='Code'] => pre:separator('\\n')
p[style-name='HTML Preformatted'] => pre:separator('\\n')
p[style-name='Preformatted Text'] => pre:separator('\\n')
r[style-name='Verbatim Char'] => code
r[style-name='HTML Code'] => code
r[style-name='Emphasis'] => em
comment-reference => sup
"""
_WRAPPERS = ("fldSimple", "dir", "bdo", "ruby", "rubyBase")
_STAND_IN = re.compile("\ufdd0(\\d+)\ufdd1")
_NUMBER = re.compile("(<li>)?\ufdd2(\\d+)\ufdd3")
_BODY_TEXT = 9
_EMBEDDED = "The document embeds {} other files (altChunk), whose text was not read."


def read(file: File) -> str:
    package = Package(file)
    main, stand_ins, embedded = package.main, list[str](), 0
    styles = {
        attribute(style, "styleId"): style
        for root in package.read(main, "styles")
        for style in root.iter(W + "style")
    }
    rules = next(iter(package.read(main, "numbering")), etree.Element("none"))
    notes = (package.related(main, kind) for kind in ("footnotes", "endnotes", "comments"))
    for part in (main, *(each for parts in notes for each in parts)):
        root = package.xml(part)
        choose_alternatives(root, "Fallback")
        _lift_text_boxes(root)
        _mark_runs(root, styles, file)
        _stand_in(root, Drawing(package, part), stand_ins)
        _mark_paragraphs(root, styles, Numbering(rules))
        _mark_header_rows(root)
        embedded += len(root.findall(f".//{W}altChunk"))
        etree.strip_elements(root, W + "rt", W + "rubyPr")
        etree.strip_tags(root, *(W + name for name in _WRAPPERS))
        package.parts[part] = etree.tostring(root)
    with zipfile.ZipFile(rewritten := io.BytesIO(), "w") as packed:
        for name, data in package.parts.items():
            packed.writestr(name, data)
    html = mammoth.convert_to_html(
        rewritten,
        style_map=_STYLE_MAP,
        include_embedded_style_map=False,
        external_file_access=False,
        convert_image=mammoth.images.img_element(lambda image: {}),  # Its description alone.
    ).value
    waiting = {str(number): each for number, each in enumerate(stand_ins)}
    html = _STAND_IN.sub(lambda found: waiting.pop(found[1], ""), html)
    html = _NUMBER.sub(lambda it: f'<li value="{it[2]}">' if it[1] else f"{it[2]}. ", html)
    if embedded:
        file.warnings.append(PageWarning(code="TRUNCATED", message=_EMBEDDED.format(embedded)))
    return html + write_html(margins(_margins(package))).content


def _lift_text_boxes(root: Element) -> None:
    """Their paragraphs follow the one that the box is anchored in."""
    for box in reversed(list(root.iter(W + "txbxContent"))):
        if (anchor := next(box.iterancestors(W + "p"), None)) is not None:
            for block in reversed(box):
                anchor.addnext(block)


def _stand_in(root: Element, drawing: Drawing, stand_ins: list[str]) -> None:
    """Equations, charts and diagrams pass through mammoth as a number between two noncharacters."""
    for each in list(root.iter("{*}oMathPara", "{*}oMath", W + "drawing")):
        if tag_of(each.getparent()) == "oMathPara":
            continue
        is_drawing = tag_of(each) == "drawing"
        if html := write_html(drawing.graphic(each)).content if is_drawing else mathml(each):
            text = etree.Element(W + "t")
            text.text = f"\ufdd0{len(stand_ins)}\ufdd1"
            stand_ins.append(html)
            each.getparent().replace(each, text)
    for each in root.findall(f".//{W}object/{{*}}OLEObject"):
        each.getparent().addnext(text := etree.Element(W + "t"))
        text.text = embedded_note(each.get("ProgID", ""))


def _ancestry(reference: Element | None, styles: dict[str, Element]) -> list[Element]:
    """A style, and those that it is based on."""
    found: list[Element] = []
    while (name := attribute(reference, "val")) in styles and len(found) < 9:
        found.append(styles[name])
        reference = styles[name].find(W + "basedOn")
    return found


def _mark_runs(root: Element, styles: dict[str, Element], file: File) -> None:
    """mammoth knows no hidden text, no double strike, and no strike or superscript from a style."""
    names = [W + name for name in ("vanish", "strike", "dstrike", "vertAlign")]
    marked = {name for name, style in styles.items() if next(style.iter(*names), None) is not None}
    for block in root.findall(f".//{W}p"):
        outer = _ancestry(block.find(f"{W}pPr/{W}pStyle"), styles)
        outer = [each for each in outer if attribute(each, "styleId") in marked]
        for run in block.findall(f".//{W}r" if outer else f".//{W}r[{W}rPr]"):
            if run.find(W + "t") is not None:
                holders = [run, *_ancestry(run.find(f"{W}rPr/{W}rStyle"), styles), *outer]
                _mark_run(run, [it for each in holders for it in each.iterfind(W + "rPr")], file)


def _mark_run(run: Element, fonts: list[Element], file: File) -> None:
    """`fonts` are the properties of the run and of its styles, nearest first."""

    def setting(name: str) -> str:
        found = (it for font in fonts for it in font.iterfind(W + name))
        return next((attribute(it, "val") or "1" for it in found), "0")

    if setting("vanish") in (*ON, "on"):
        file.hide("".join(run.itertext(W + "t", with_tail=False)))
        etree.strip_elements(run, W + "t")
    is_struck = any(setting(name) in (*ON, "on") for name in ("strike", "dstrike"))
    rise = setting("vertAlign").strip("0")
    for name, value in (("strike", "1" * is_struck), ("vertAlign", rise)):
        if value:
            if (own := run.find(W + "rPr")) is None:
                run.insert(0, own := etree.Element(W + "rPr"))
            own.insert(0, etree.Element(W + name, {W + "val": value}))


def _mark_paragraphs(root: Element, styles: dict[str, Element], numbering: "Numbering") -> None:
    """Headings are what Word's own outline lists, since a template may name its styles freely."""
    for properties in root.findall(f".//{W}p/{W}pPr"):
        holders = [properties.getparent(), *_ancestry(properties.find(W + "pStyle"), styles)]
        levels = (attribute(each.find(f"{W}pPr/{W}outlineLvl"), "val") for each in holders)
        level = int(next(filter(None, levels), _BODY_TEXT))
        is_deleted = properties.find(f"{W}rPr/{W}del") is not None
        is_empty = holders[0].find(f".//{W}t") is None
        is_hidden = is_empty and properties.find(f"{W}rPr/{W}vanish") is not None
        label = "" if is_deleted or is_hidden else numbering.next_label(holders)
        if level < _BODY_TEXT:
            etree.strip_elements(properties, W + "pStyle")
            etree.SubElement(properties, W + "pStyle", {W + "val": f"Heading{min(level + 1, 6)}"})
        if label:
            _show_number(properties, label, is_heading=level < _BODY_TEXT)


def _show_number(properties: Element, label: str, *, is_heading: bool) -> None:
    """Markdown's lists can count "4.", but "4.2" and "(b)" must be text."""
    text = etree.Element(W + "t")
    properties.addnext(text)
    if not is_heading and re.fullmatch(r"[0-9]{1,8}[.)]", label):
        text.text = f"\ufdd2{label[:-1]}\ufdd3"
        return
    text.text = f"{label} "
    etree.strip_elements(properties, W + "numPr")
    no_list = etree.SubElement(properties, W + "numPr")
    for name in ("ilvl", "numId"):
        etree.SubElement(no_list, W + name, {W + "val": "0"})


def _mark_header_rows(root: Element) -> None:
    """mammoth knows only rows that repeat on each page, and not those styled as a header."""
    for table in root.iter(W + "tbl"):
        look, rows = table.find(f"{W}tblPr/{W}tblLook"), table.findall(W + "tr")
        has_flag = re.fullmatch(r"..[2367ABEF].", attribute(look, "val"), re.I)  # Word 2007's way.
        is_styled = has_flag or attribute(look, "firstRow") in ON
        styles = (attribute(each, "val") for each in table.iter(W + "pStyle"))
        is_layout = table.find(f".//{W}tbl") is not None or any("Heading" in it for it in styles)
        if is_styled and rows[1:] and not is_layout:
            if (properties := rows[0].find(W + "trPr")) is None:
                properties = etree.SubElement(rows[0], W + "trPr")
            etree.SubElement(properties, W + "tblHeader")


def _margins(package: Package) -> Iterator[tuple[str, str]]:
    for kind in ("header", "footer"):
        for root in package.read(package.main, kind):
            choose_alternatives(root, "Fallback")
            pieces = (each.text or " " for each in root.iter(W + "t", W + "p", W + "tab", W + "br"))
            yield kind, " ".join("".join(pieces).split())


class Numbering:
    """The numbers of lists and headings. A file stores only the rules that they follow.

    A paragraph names a list and a level, itself or through its style. The level has a pattern:

        <w:numFmt w:val="lowerLetter"/><w:lvlText w:val="%1(%2)"/>  ->  4(b)
    """

    def __init__(self, definitions: Element) -> None:
        self._patterns = {
            attribute(each, "abstractNumId"): each
            for each in definitions.iterfind("{*}abstractNum")
        }
        self._lists = {attribute(each, "numId"): each for each in definitions.iterfind("{*}num")}
        self._begun: set[str] = set()
        self._counts: dict[str, dict[int, int]] = {}

    def next_label(self, holders: Iterable[Element]) -> str:
        """Of a paragraph, given with its styles, nearest first. Empty if it has no number."""
        found = [it for each in holders for it in each.iterfind("{*}pPr/{*}numPr")]
        name, depth = _value(found, "numId"), int(_value(found, "ilvl") or 0)
        if (own := self._lists.get(name)) is None:
            return ""
        shared = _value([own], "abstractNumId")
        sources = [own, *([self._patterns[shared]] if shared in self._patterns else [])]
        # Lists with one pattern count on from each other, unless one says where it starts.
        counts = self._counts.setdefault(shared, {})
        if name not in self._begun:
            self._begun.add(name)
            for each in own.iterfind("{*}lvlOverride"):
                if start := _value([each], "startOverride"):
                    counts[int(attribute(each, "ilvl") or 0)] = int(start) - 1

        def rule(level: int, what: str) -> str:
            levels = (it for each in sources for it in each.iter("{*}lvl"))
            return _value((it for it in levels if attribute(it, "ilvl") == str(level)), what)

        def number(level: int) -> str:
            count = counts.setdefault(level, int(rule(level, "start") or 1))
            return spelled(count, rule(level, "numFmt"))

        counts[depth] = counts[depth] + 1 if depth in counts else int(rule(depth, "start") or 1)
        for deeper in [level for level in counts if level > depth]:
            del counts[deeper]
        if rule(depth, "numFmt") in ("bullet", "none"):
            return ""
        return re.sub(r"%(\d)", lambda it: number(int(it[1]) - 1), rule(depth, "lvlText")[:100])


def _value(elements: Iterable[Element], name: str) -> str:
    return next(filter(None, (attribute(it.find("{*}" + name), "val") for it in elements)), "")
