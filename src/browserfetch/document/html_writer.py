"""Writes blocks as simple HTML, for files that have no HTML of their own."""

from collections.abc import Iterable
from html import escape

from browserfetch.document import blocks as b
from browserfetch.document.characters import visible
from browserfetch.document.model import Document
from browserfetch.document.outline import MAX_TITLE, Mark, outline_from

_TAGS = {"strong": "b", "em": "i", "del": "s", "quotation": "q", "code": "code", "listing": "code"}


def write_html(blocks: Iterable[b.Block]) -> Document:
    """The content, with its outline and anchors."""
    writer = _Writer()
    writer.write(blocks, "\n\n")
    content = "".join(writer.pieces).rstrip()
    return Document(content, outline=outline_from(writer.marks, len(content)), anchors=writer.ids)


class _Writer:
    def __init__(self) -> None:
        self.pieces: list[str] = []
        self.marks: list[Mark] = []
        self.ids: dict[str, int] = {}
        self._length = 0

    def write(self, blocks: Iterable[b.Block], gap: str = "") -> None:
        for block in blocks:
            self.ids.update(dict.fromkeys(block.ids, self._length))
            self._block(block)
            self._add(gap)

    def _add(self, html: str) -> None:
        self.pieces.append(html)
        self._length += len(html)

    def _within(self, start: str, blocks: list[b.Block], end: str) -> None:
        self._add(start)
        self.write(blocks)
        self._add(end)

    def _block(self, block: b.Block) -> None:
        match block:
            case b.Heading(level=level, line=line):
                if title := b.text_of(line)[:MAX_TITLE]:
                    self.marks.append(Mark(level, title, block.anchor, self._length))
                name = f' id="{_escaped(block.anchor)}"' if block.anchor else ""
                self._add(f"<h{level}{name}>{_line(line)}</h{level}>")
            case b.Code():
                name = f' class="language-{_escaped(block.language)}"' if block.language else ""
                self._add(f"<pre><code{name}>{_escaped(block.text)}</code></pre>")
            case b.List(items=[first, *_]):
                self._add("<ul>" if first.number is None else "<ol>")
                for blocks, number in block.items:
                    start = "<li>" if number is None else f'<li value="{number}">'
                    self._within(start, blocks, "</li>")
                self._add("</ul>" if first.number is None else "</ol>")
            case b.Table():
                self._add("<table>")
                for at, row in enumerate(block.rows):
                    tag = "th" if at < block.header_rows else "td"
                    self._add(f"<tr>{''.join([_cell(cell, tag) for cell in row])}</tr>\n")
                self._add("</table>")
            case b.Quote(kind=""):
                self._within("<blockquote>", block.blocks, "</blockquote>")
            case b.Footnote():
                self._within(f'<div id="note-{_escaped(block.label)}">', block.blocks, "</div>")
            case _:
                self._add(f"<p>{_line(b.as_line([block]))}</p>")


def _cell(cell: b.Cell, tag: str) -> str:
    spans = f' colspan="{cell.columns}" rowspan="{cell.rows}"' if isinstance(cell, b.Merged) else ""
    return f"<{tag}{spans}>{_line(b.line_of(cell))}</{tag}>"


def _line(line: b.Line) -> str:
    return "".join([_escaped(part) if isinstance(part, str) else _span(part) for part in line])


def _span(span: b.Span) -> str:
    inner = _line(span.parts)
    match span.kind:
        case "break":
            return "<br>"
        case "link":
            return f'<a href="{_escaped(span.url)}">{inner}</a>'
        case "image":
            return f'<img src="{_escaped(span.url)}" alt="{inner}">'
        case "figure":
            return f"[Figure: {inner}]" if inner else "[Figure]"
        case "note":
            return f'<sup><a href="#note-{inner}">{inner}</a></sup>'
        case "math":
            return f'<math><annotation encoding="application/x-tex">{inner}</annotation></math>'
        case "cell":
            return f"{inner} "
    return f"<{tag}>{inner}</{tag}>" if (tag := _TAGS.get(span.kind)) else inner


def _escaped(text: str) -> str:
    return escape(visible(text))
