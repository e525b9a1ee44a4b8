"""Says in markup what a page says only by style: titles, rows and line breaks."""

from itertools import islice

from browserfetch.reading.html.tree import (
    HEADINGS,
    Node,
    children,
    create,
    find,
    mark,
    only_text,
    outermost,
    remove,
)

_TITLES = (
    "summary, p:is(.admonition-title, .custom-block-title, .markdown-alert-title, .rubric, "
    ".sidebar-title, .starlight-aside__title), div[class^=admonitionHeading]"
)
_SMALL_ROW = 120


def stress_titles(root: Node) -> None:
    """The title of a note or a fold is written in bold, so that it reads as one."""
    for title in find(root, _TITLES):
        if title.css_first(f"{HEADINGS}, b, strong, pre, p > p, ul, table") is None:
            bold = create(title, "strong")
            for child in [*title.iter(include_text=True)]:
                bold.insert_child(child, move=True)
            title.insert_child(bold, move=True)


def join_rows(root: Node) -> None:
    """Short items that flexbox sets side by side, such as a name and its type, share a line."""
    for sign in root.css("span[data-bf=block]"):
        if (only_text(sign) or "").strip() in (":", ",", ".", "?", "*"):
            del sign.attrs["data-bf"]
    for row in root.css("[data-bf~=row]"):
        items = [*islice(row.iter(), 13)]
        if len(items) > 12 or row.tag in ("ul", "ol", "dl"):
            continue
        spans = all(item.tag not in ("div", "p", "section", "ul", "li") for item in items)
        if spans or (len(row.text()) < _SMALL_ROW and row.css_first("p, pre, li") is None):
            for item in children(row):
                if item.css_first(f"{HEADINGS}, pre, table, ul, ol, p") is None:
                    mark(item, "beside")


def keep_line_breaks(root: Node) -> None:
    """Prose whose style keeps newlines, as in chat and comments."""
    for block in outermost(root.css("[data-bf~=pre]:not(pre, code)")):
        inner = block.css("pre, p, div, li, table")
        if any(node.mem_id != block.mem_id for node in inner):
            continue
        for node in [each for each in block.traverse(include_text=True) if each.is_text_node]:
            first, *rest = (node.text_content or "").split("\n")
            if rest:
                node.insert_before(first)
                for line in rest:
                    node.insert_before(create(block, "br"), move=True)
                    node.insert_before(line)
                remove(node)
