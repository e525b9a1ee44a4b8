"""A Jupyter notebook: its Markdown cells as they are, its code in fences, and its text output."""

import json
import re
from collections.abc import Iterator
from typing import Any

from markdown_it import MarkdownIt

from browserfetch.document import blocks as b
from browserfetch.document.characters import one_line, visible
from browserfetch.readers.html.read import read_blocks
from browserfetch.readers.markdown import layout_of
from browserfetch.readers.office.read import File
from browserfetch.readers.sniff import decode

_DATA = r"data:[\w.+-]++/[\w.+-]++(?:;[\w.=-]++)*?;base64,"
_EMBEDDED_IMAGE = re.compile(rf"!\[([^\[\]]*+)\]\(\s*+(?:attachment:|{_DATA})[^()]*+\)")
_BASE64 = re.compile(rf"({_DATA})[A-Za-z\d+/=]{{100,}}+")
_TERMINAL_CODE = re.compile(r"\x1b\[[\d;?]*+[A-Za-z]")
_OBJECT = re.compile(r"<[^\n]*>")


def read(file: File) -> list[b.Block]:
    notebook = json.loads(decode(file.data, "", "text"), strict=False)
    metadata = notebook.get("metadata") or {}
    file.title = str(metadata.get("title") or "")
    info, kernel = metadata.get("language_info") or {}, metadata.get("kernelspec") or {}
    cells = _Cells(file, str(info.get("name") or kernel.get("language") or "python"))
    # Before version 4, cells were in worksheets.
    sheets = [notebook] if "cells" in notebook else notebook["worksheets"]
    return [block for sheet in sheets for cell in sheet["cells"] for block in cells.blocks(cell)]


class _Cells:
    def __init__(self, file: File, language: str) -> None:
        self._file, self._language = file, language
        self._parser = None if file.format == "markdown" else MarkdownIt().enable("table")

    def blocks(self, cell: dict[str, Any]) -> Iterator[b.Block]:
        source = _joined(cell.get("source") or cell.get("input"))
        match cell["cell_type"]:
            case "markdown":
                yield from self._prose(source)
            case "heading":
                level = min(int(cell.get("level", 1)), 6)
                yield from self._prose(f"{'#' * level} {one_line(source)}")
            case "code":
                yield from _code(source, cell.get("language") or self._language)
                for output in cell.get("outputs") or ():
                    if blocks := self._output(output):
                        yield from (b.Paragraph(["Output:"]), *blocks)
            case _:
                yield from _code(source)

    def _output(self, output: dict[str, Any]) -> list[b.Block]:
        if "ename" in output:
            trace = "\n".join(output.get("traceback") or ())
            return _printed(trace or f"{output['ename']}: {output.get('evalue', '')}")
        forms = output.get("data") or output

        def form(*names: str) -> str:
            return next((_joined(forms[name]) for name in names if name in forms), "")

        plain, html = form("text/plain", "text"), form("text/html", "html")
        prose = form("text/markdown", "markdown", "text/latex", "latex")
        if prose and "<table" not in html:
            return self._prose(prose)
        # The plain form of a rich result is often only its class, as in <Figure size 640x480>.
        says_little = not plain or _OBJECT.fullmatch(plain.strip())
        if html and (says_little or "<table" in html) and (blocks := self._html(html)):
            return blocks
        if says_little and any(re.match("image/|png|jpeg|svg", name) for name in forms):
            return [b.Paragraph(["(An image.)"])]
        if says_little and "application/json" in forms:
            return _code(json.dumps(forms["application/json"], ensure_ascii=False), "json")
        return _printed(plain)

    def _prose(self, markdown: str) -> list[b.Block]:
        markdown = _trimmed(_EMBEDDED_IMAGE.sub(r"\1", markdown))
        if not markdown:
            return []
        if self._parser:
            return self._html(self._parser.render(markdown))
        layout = layout_of(markdown)
        # A fence that a cell leaves open is closed, or it would swallow the cells after it.
        for last in layout.frames[-1:]:
            if last.fence and last.body_end == len(markdown):
                layout = layout_of(f"{markdown}\n{last.margin}{last.fence}")
        return [b.Markdown(layout)]

    def _html(self, html: str) -> list[b.Block]:
        blocks, links = read_blocks(_trimmed(html), self._file.resolve.base, self._file.omissions)
        self._file.links += links
        return blocks


def _printed(text: str) -> list[b.Block]:
    """As a terminal leaves it: with no colours, and only the last state of a progress bar."""
    lines = _TERMINAL_CODE.sub("", text).split("\n")
    return _code("\n".join(line.rstrip("\r").rpartition("\r")[2] for line in lines))


def _code(text: str, language: str = "") -> list[b.Block]:
    text = _trimmed(text)
    return [b.Code(text, re.sub(r"[^\w#+.-]", "", language).lower())] if text else []


def _trimmed(text: str) -> str:
    return _BASE64.sub(r"\1…", visible(text)).strip("\n").rstrip()


def _joined(text: str | list[str] | None) -> str:
    return "".join(text or "").replace("\r\n", "\n")
