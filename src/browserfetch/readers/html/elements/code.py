"""Turns each block of code, however it was highlighted, into a bare `pre` with its exact text."""

import re
from collections.abc import Callable, Iterator
from textwrap import dedent
from urllib.parse import unquote

from browserfetch.readers.html.elements.editing import (
    classes_of,
    is_small,
    is_unshown,
    move_contents,
    texts_in,
)
from browserfetch.readers.html.elements.figures import only_scales
from browserfetch.readers.html.elements.languages import drop_captions, language_of
from browserfetch.readers.html.elements.lines import gather_lines, is_in_mono, line_numbers
from browserfetch.readers.html.tree import (
    Node,
    ancestors,
    assign,
    attribute,
    create,
    distinct,
    find,
    find_by_href,
    lineage,
    mark,
    marked,
    next_element,
    only_text,
    outermost,
    previous_element,
    remembered,
    remove,
    replace,
    respell,
    words,
)
from browserfetch.support.patterns import regex

_BLOCKS = "pre, xmp, listing, div.mermaid, [data-bf~=pre], code[data-bf~=block], code:has(> br)"
_EDITORS = ".syntaxhighlighter td.code, .CodeMirror-code, .cm-content, .crayon-pre, .w3-code"
_EXTRAS = {"copy", "copybtn", "copy-button", "twoslash-popup-container", "code-language"}
_SUSPECTS = (
    "button, svg, [role], [data-bf], [aria-hidden], [class]:is([class*=line i]:not([class=line]), "
    "[class*=gutter], [class*=ln], .gl, .select-none, [class*=copy], [class*=popup], "
    ".code-language)"
)
_LINES = "div, p, li, tr, pre, [data-bf~=block]"
_LINE_SPANS = ".line, .code-line, .token-line, [data-line]"
_REMOVED_LINES = ".ec-line.del, .line.diff.remove"
_ADDED_LINES = ".ec-line.ins, .line.diff.add"
_QUERY = regex(r"[?#](.{16,})", re.S)
_BLANK_LINES = regex(r"\A(?:[ \t]*\n)+")
_NAMES_PLACE = regex(r"[\w.-]+")
_PACKED = 200
"""A query this long, on a button beside a listing, is the listing."""


def normalise_code(root: Node) -> None:
    gather_lines(root)
    _show_callout_numbers(root)
    text_of = remembered(lambda node: node.text().strip())
    blocks = [node for node in find(root, _BLOCKS) if _is_code(node, text_of)]
    blocks = outermost(distinct([*blocks, *find(root, _EDITORS)]))
    with_query = lineage(filter(_query_of, find_by_href(root, _QUERY)) if blocks else ())
    with_aside = lineage(find(root, "aside"))
    for block in blocks:
        language = drop_captions(block, language_of(block))
        if block.mem_id in with_aside:
            _move_annotations_out(block)
        text = _diagram(block) if language == "mermaid" else _text(block)
        bare = create(block, "pre", text, data_bf_language=language)
        for name, value in block.attributes.items():
            if value and name in ("id", "role", "data-bf", "hidden", "aria-labelledby"):
                assign(bare, name, value)
        replace(block, bare)
        if with_query:
            _drop_links_that_repeat(bare, with_query)


def _is_code(node: Node, text_of: Callable[[Node], str]) -> bool:
    if node.tag in ("pre", "xmp", "listing"):
        return node.css_first("svg[aria-roledescription]") is None  # A diagram drawn in its place.
    if "mermaid" in classes_of(node):
        return node.css_first("svg") is None
    if node.tag == "code":
        parent = node.parent
        if parent is None or parent.tag in ("pre", "td", "th", "li", "dt", "a"):
            return False
        has_lines = marked(node, "block") or "\n" in text_of(node) or bool(node.css("br"))
        return has_lines and text_of(parent) == text_of(node)
    is_mono = (node.tag == "div" or "-" in (node.tag or "")) and is_in_mono(node, 3)
    return is_mono and node.css_first("pre, h1, h2, h3") is None


def _sign_changes(block: Node) -> None:
    """A style sheet draws the signs of a diff, without which old lines would pass for code."""
    for line in (signed := block.css("[data-bf-before]")):
        (line.first_child or line).insert_before(attribute(line, "data-bf-before"))
    if signed or block.css_first(_REMOVED_LINES) is None:
        return
    for selector, sign in ((_REMOVED_LINES, "-"), (_ADDED_LINES, "+")):
        for line in find(block, selector):
            if (texts := texts_in(line)) and not line.text().startswith(sign):
                texts[0].insert_before(sign)


def _text(block: Node) -> str:
    if (text := _bare_text(block)) is not None:
        return _trimmed(text)
    suspects = [node for node in find(block, _SUSPECTS) if node.mem_id != block.mem_id]
    for node in suspects:
        if not _is_part_of_code(node):
            remove(node, "hidden" if _is_hidden(node) else "decoration")
    for node in line_numbers(suspects, block):
        remove(node, "decoration")
    _sign_changes(block)
    _spell_breaks(block, "\n")
    lines = [node for node in find(block, _LINES) if node.mem_id != block.mem_id]
    if len(lines) == 1 and not lines[0].text():
        lines = []  # What is left of a column of numbers.
    text = block.text()
    if not lines and "\n" not in text.strip():
        lines = find(block, _LINE_SPANS)
    if lines := [line for line in lines if _is_line(line)]:
        text = _joined(block, lines)
    return _trimmed(text)


def _bare_text(block: Node) -> str | None:
    """Of a block that holds only text, or only a `code` that does."""
    code = block.first_child
    is_wrapped = code is not None and code.tag == "code" and code.next is None
    holder = code if code is not None and is_wrapped and _is_part_of_code(code) else block
    return only_text(holder) if block.tag == "pre" else None


def _diagram(block: Node) -> str:
    """To Mermaid, a `<br>` in its element is part of a label, and the indent is nothing."""
    if "mermaid" in classes_of(block) and "\n" in block.text().strip():
        _spell_breaks(block, "<br>")
    return dedent(_text(block))


def _spell_breaks(block: Node, text: str) -> None:
    for line_break in block.css("br"):
        line_break.insert_before(text)
        remove(line_break, "decoration")


def _trimmed(text: str) -> str:
    text = text.replace("\xa0", " ").replace("\r\n", "\n").rstrip()
    return _BLANK_LINES.sub("", text, 1) if text[:1].isspace() else text


def _is_part_of_code(node: Node) -> bool:
    is_control = node.tag == "button" or attribute(node, "role") in ("button", "tooltip")
    is_control = is_control or (node.tag == "svg" and not only_scales(node))
    return not (is_control or _is_hidden(node) or _EXTRAS.intersection(classes_of(node)))


def _is_hidden(node: Node) -> bool:
    is_hidden = marked(node, "unseen") or (marked(node, "hidden") and node.tag != "code")
    return is_hidden and not marked(node, "revealed")


def _is_line(node: Node) -> bool:
    """The items of a row are blocks by style, and still share a line."""
    parent = node.parent
    in_row = parent is not None and marked(parent, "row") and node.tag != "code"
    return not in_row and not marked(node, "inline")


def _joined(block: Node, lines: list[Node]) -> str:
    """The text of code in which some or all lines are elements, as a browser lays it out."""
    is_line = {line.mem_id for line in lines}
    has_lines = lineage(line.parent for line in lines if line.parent is not None)
    pieces = [*_pieces(block, is_line, has_lines)]
    # Where every line is an element, white space between them only tidies the markup.
    has_loose_code = any(text.strip() for kind, text in pieces if kind == "text")
    parts, last = ["\n"], ""
    for kind, text in pieces:
        if kind == "text":
            is_tidying = not has_loose_code and "\n" in text
            if is_tidying or last in ("edge", "open line"):
                text = re.sub(r"\A *\n(?: +\Z)?", "", text)
        elif not parts[-1].endswith("\n"):
            parts.append("\n")
        last = "open line" if kind == "line" and not text.endswith("\n") else kind
        parts += filter(None, [text + "\n" * (last == "open line")])
    return "".join(parts)


def _pieces(block: Node, is_line: set[int], has_lines: set[int]) -> Iterator[tuple[str, str]]:
    """In order: each `line`, each `edge` of a box of lines, and the `text` outside them."""
    stack: list[Node | None] = [block]
    while stack:
        if (node := stack.pop()) is None:
            yield "edge", ""
        elif node.mem_id in has_lines:
            edge = [None] if node.mem_id in is_line else []
            stack += [*edge, *reversed([*node.iter(include_text=True)]), *edge]
        elif node.mem_id in is_line:
            yield "line", node.text()
        elif not node.is_comment_node and (text := node.text()):
            yield "text", text


def _show_callout_numbers(root: Node) -> None:
    """Style draws the number of `<i data-value="1"></i><b>(1)</b>`, and hides the one in words."""
    for drawn in find(root, "i[data-value]:empty"):
        number, written = attribute(drawn, "data-value"), next_element(drawn)
        if written is not None and number.isdigit() and words(written).strip("()") == number:
            mark(written, "revealed")
            remove(drawn, "decoration")
    # A number that floats at the end of its line stands before the line in the markup.
    for sign in find(root, "pre :is(a, button)[class*=annotation]"):
        if (number := words(sign)).isdigit() and (line := next_element(sign)):
            line.insert_child(f" ({number})")
            respell(sign, number)


def _move_annotations_out(block: Node) -> None:
    """A script may fold a numbered remark into its line. It follows the code, as it was sent."""
    folded = [
        each for each in outermost(block.css("aside")) if words(each) and not is_unshown(each)
    ]
    if not folded or block.parent is None:
        return
    remarks = create(block, "ol")
    for number, aside in enumerate(folded, 1):
        # The remark is a tooltip, shut until its number is pressed.
        for fold in aside.css("aside > [data-bf~=hidden], [role=tooltip]"):
            assign(fold, "role", "none")
            mark(fold, "revealed")
        remarks.insert_child(move_contents(aside, create(block, "li")), move=True)
        replace(aside, create(block, "span", f"({number})"))
    block.insert_after(remarks, move=True)


def _drop_links_that_repeat(block: Node, with_query: set[int]) -> None:
    """A "Run" link beside a listing carries it all again in its address, quoted or packed."""
    start = "".join(block.text()[:200].split())[:40].replace("+", "")
    for near in (block, *ancestors(block, 2)):
        for other in (previous_element(near), next_element(near)):
            if other is None or other.mem_id not in with_query or other.tag == "pre":
                continue
            is_button = is_small(other, 20) and len(other.text().strip()) <= 40
            for link in other.css("a[href]") if is_button else ():
                said = "".join(unquote(_query_of(link)).replace("+", " ").split())
                if (len(start) > 15 and start in said) or len(said) > _PACKED:
                    remove(link, "decoration")


def _query_of(link: Node) -> str:
    """The query or the fragment of its address, if that is long and is no mere name of a place."""
    found = _QUERY.search(attribute(link, "href"))
    return (
        found[1]
        if found and (len(found[1]) > _PACKED or not _NAMES_PLACE.fullmatch(found[1]))
        else ""
    )
