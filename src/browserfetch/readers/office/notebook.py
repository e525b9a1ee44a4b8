"""A Jupyter notebook: its Markdown cells as they are, its code in fences, and its text output."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from markdown_it import MarkdownIt

from browserfetch.document import syntax
from browserfetch.document.characters import one_line, visible
from browserfetch.document.model import Document
from browserfetch.errors import UnsupportedContent
from browserfetch.options import Format
from browserfetch.readers.html.read import read_html
from browserfetch.readers.office.write import Draft, Links, write
from browserfetch.readers.text import read_text

_DATA = r"data:[\w.+-]++/[\w.+-]++(?:;[\w.=-]++)*?;base64,"
_EMBEDDED_IMAGE = re.compile(rf"!\[([^\[\]]*+)\]\(\s*+(?:attachment:|{_DATA})[^()]*+\)")
_BASE64 = re.compile(rf"({_DATA})[A-Za-z\d+/=]{{100,}}+")
_TERMINAL_CODE = re.compile(r"\x1b\[[\d;?]*+[A-Za-z]")
_OBJECT = re.compile(r"<[^\n]*>")
_FENCE = re.compile(r"^ {0,3}(`{3,}+(?=[^`\n]*$)|~{3,}+)(.*)", re.M)


def read_notebook(text: str, url: str, format: Format) -> Document:
    try:
        notebook = json.loads(text, strict=False)
        metadata = notebook.get("metadata") or {}
        # Before version 4, cells were in worksheets.
        sheets = [notebook] if "cells" in notebook else notebook["worksheets"]
        language = _language(metadata)
        blocks = [
            block
            for sheet in sheets
            for cell in sheet["cells"]
            for block in _cell(cell, language, url)
            if block.strip()
        ]
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        raise UnsupportedContent(
            f"The notebook is damaged or incomplete, and cannot be read ({type(error).__name__})."
        ) from error
    markdown = visible(_BASE64.sub(r"\1…", "\n\n".join(blocks)))
    if format == "markdown":
        document = read_text(markdown, url, markdown=True)
    else:
        document = write(Draft(MarkdownIt().enable("table").render(markdown)), Links(url), format)
    return replace(document, title=one_line(str(metadata.get("title") or document.title)))


def _language(metadata: dict[str, Any]) -> str:
    info, kernel = metadata.get("language_info") or {}, metadata.get("kernelspec") or {}
    return str(info.get("name") or kernel.get("language") or "python")


def _cell(cell: dict[str, Any], language: str, url: str) -> Iterator[str]:
    source = _joined(cell.get("source") or cell.get("input"))
    match cell["cell_type"]:
        case "markdown":
            yield _prose(source)
        case "heading":
            yield syntax.heading(min(int(cell.get("level", 1)), 6), one_line(source))
        case "code":
            yield _fenced(source, cell.get("language") or language)
            for output in cell.get("outputs") or ():
                if (text := _output(output, url)).strip():
                    yield f"Output:\n\n{text}"
        case _:
            yield _fenced(source)


def _output(output: dict[str, Any], url: str) -> str:
    if "ename" in output:
        trace = "\n".join(output.get("traceback") or ())
        return _printed(trace or f"{output['ename']}: {output.get('evalue', '')}")
    forms = output.get("data") or output

    def form(*names: str) -> str:
        return next((_joined(forms[name]) for name in names if name in forms), "")

    plain, html = form("text/plain", "text"), form("text/html", "html")
    if prose := form("text/markdown", "markdown", "text/latex", "latex") * ("<table" not in html):
        return _prose(prose)
    # The plain form of a rich result is often only its class, as in <Figure size 640x480>.
    says_little = not plain or _OBJECT.fullmatch(plain.strip())
    says_more = html and (says_little or "<table" in html)
    if says_more and (text := read_html(html, url, main_content=False).content):
        return text
    if says_little and any(re.match("image/|png|jpeg|svg", name) for name in forms):
        return "(An image.)"
    if says_little and "application/json" in forms:
        return _fenced(json.dumps(forms["application/json"], ensure_ascii=False), "json")
    return _printed(plain)


def _prose(markdown: str) -> str:
    """A fence that a cell leaves open is closed, or it would swallow the cells after it."""
    markdown = _EMBEDDED_IMAGE.sub(r"\1", markdown).strip("\n").rstrip()
    fence = ""
    for found in _FENCE.finditer(markdown):
        if not fence:
            fence = found[1]
        elif found[1].startswith(fence) and not found[2].strip():
            fence = ""
    return f"{markdown}\n{fence}".rstrip()


def _printed(text: str) -> str:
    """As a terminal leaves it: with no colours, and only the last state of a progress bar."""
    lines = _TERMINAL_CODE.sub("", text).split("\n")
    return _fenced("\n".join(line.rstrip("\r").rpartition("\r")[2] for line in lines))


def _fenced(code: str, language: str = "") -> str:
    code = visible(code).strip("\n").rstrip()
    return code and syntax.code_block(code, re.sub(r"[^\w#+.-]", "", language).lower())


def _joined(text: str | list[str] | None) -> str:
    return "".join(text or "").replace("\r\n", "\n")
