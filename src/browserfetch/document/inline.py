"""Writes a line of spans, as Markdown or as plain text. White space collapses as in a browser.

A line is first a draft, with `signs` for its markup. Whether stress holds and what must be escaped
depend on the neighbours, so `escaped` decides both for the whole line. Where a link ends up is not
known until the lists and quotes around it are indented, so `finished` finds it in the whole text.
"""

import re
from functools import partial

from browserfetch.document import signs as s
from browserfetch.document import stress, syntax
from browserfetch.document.blocks import Line, Span, text_of
from browserfetch.document.characters import one_line, visible
from browserfetch.document.layout import Layout, LinkSpan
from browserfetch.support.patterns import regex

_TARGETS = regex(f"{s.LABEL_END}\\(([^{s.LINK_END}{s.IMAGE_END}]*+).")
_MARKS = regex(f"{s.MARK}[^{s.MARK_END}]*+.")
_NESTING = frozenset(("link", "strong", "em", "del", "quotation", "cell"))
_OTHER_SPACES = regex(r"[\r\f\u2028\u2029]")
_SPACES = regex("  +")
_WHITE_SPACE = regex(r"\s+")
_BREAKS = regex(r" ?\n[ \n]*")
_PARAGRAPH_ENDS = regex(r"(\A\s++| ?\n ?\n\s*+|(?<!\s)\s++\Z)")

_new_link = partial(tuple.__new__, LinkSpan)  # Calling the class takes twice as long.


class TextLines:
    """Writes the words with no markup. In what it returns, a newline is a forced break."""

    def drafted(self, line: Line) -> str:
        """Keeps any white space at the edges."""
        if len(line) == 1 and isinstance(text := line[0], str):
            return _collapsed(text)
        pieces = [""]
        for part in line:
            piece = _collapsed(part) if isinstance(part, str) else self._span(part)
            if piece := piece.lstrip(" ") if pieces[-1][-1:] == " " else piece:
                pieces.append(piece)
        return "".join(pieces)

    def escaped(self, draft: str) -> str:
        """`draft` is all of a paragraph, a heading or a cell."""
        return draft.replace(s.DEL_END * 2 + s.DEL * 2, "")

    def unbroken(self, line: Line, gap: str) -> str:
        """Drafts and escapes it as one line, with `gap` for each break."""
        text = self.drafted(line).strip()
        return self.escaped(_BREAKS.sub(gap, text) if "\n" in text else text)

    def finished(self, draft: str) -> Layout:
        """The text with its links, and no parts."""
        return Layout(s.markdown(draft), is_markdown=False)

    def note(self, label: str) -> str:
        return f"[{label}]"

    def _span(self, span: Span) -> str:
        """Markup cannot start or end with white space, nor span paragraphs."""
        inner = self._inside(span)
        if inner is inner.strip() and "\n" not in inner:
            return inner and self._spell(span, inner)
        return "".join(
            ("\n" * text.count("\n") or " ") if at % 2 else text and self._spell(span, text)
            for at, text in enumerate(_PARAGRAPH_ENDS.split(inner))
        )

    def _inside(self, span: Span) -> str:
        """What the span's markup goes around, with any white space at its edges."""
        kind, parts = span.kind, span.parts
        if kind in _NESTING:
            return self.drafted(parts)
        if kind == "break":
            return "\n"
        if kind == "row":
            return " | ".join(filter(None, (self.drafted([cell]).strip() for cell in parts)))
        if kind in ("code", "listing"):
            text = "".join([part for part in parts if isinstance(part, str)])
            if kind == "listing":
                return self._listing(visible(text))
            return text if text.isprintable() else visible(_WHITE_SPACE.sub(" ", text))
        text = text_of(parts)
        if kind == "image":
            return self._image(text, span.url)
        if kind == "figure":
            return self._figure(text, one_line(span.selector), span.url)
        return self.note(text) if kind == "note" else text

    def _spell(self, span: Span, text: str) -> str:
        if span.kind == "del":  # Without its marks, an old price would read as the current one.
            return stress.stressed("del", text)
        return f'"{text}"' if span.kind == "quotation" else text

    def _listing(self, text: str) -> str:
        return text

    def _image(self, alt: str, url: str) -> str:
        return alt

    def _figure(self, label: str, selector: str, url: str) -> str:
        return f"[{_figure_text(label, selector, url)}]"


class MarkdownLines(TextLines):
    def __init__(self) -> None:
        self._figures: dict[str, tuple[str, str, str]] = {}
        """The facts of each figure, by its mark."""

    def escaped(self, draft: str) -> str:
        return syntax.escape_draft(stress.settled(draft).replace(s.CODE_END + s.CODE, ""))

    def finished(self, draft: str) -> Layout:
        links: list[LinkSpan] = []

        def blank(target: re.Match[str]) -> str:
            at, end = target.span()
            if draft[end - 1] == s.LINK_END:
                start = draft.rfind(s.LINK, 0, at)
                links.append(_new_link(("link", start, at, end, target[1], "", "")))
            else:
                start = draft.rfind(s.IMAGE, 0, at)
                links.append(LinkSpan("image", start, at, end, target[1], s.words(draft[start:at])))
            return s.LABEL_END + s.BLANK * (end - at - 1)

        blanked = _TARGETS.sub(blank, draft)
        for mark in _MARKS.finditer(draft) if self._figures else ():
            if facts := self._figures.get(mark[0].replace(syntax.BAR_IN_CELL, "|")):
                links.append(LinkSpan("figure", mark.start(), mark.end(), mark.end(), *facts))
        return Layout(s.markdown(draft), links=links, draft=blanked)

    def note(self, label: str) -> str:
        return f"{s.MARK}^{label}{s.MARK_END}"

    def _spell(self, span: Span, text: str) -> str:
        kind = span.kind
        if kind == "link":
            if text == span.url and syntax.is_autolink(syntax.escape(text, True), span.url):
                return f"{s.LESS}{text}{s.MORE}"
            return f"{s.LINK}{text}{s.LABEL_END}({syntax.destination(span.url)}{s.LINK_END}"
        if kind == "code":
            return f"{s.CODE}{text}{s.CODE_END}"
        if kind in stress.PAIRS:
            return stress.stressed(kind, text)
        return syntax.math(text, display=False) if kind == "math" else super()._spell(span, text)

    def _listing(self, text: str) -> str:
        return f"{s.CODE}{text}{s.CODE_END}"

    def _image(self, alt: str, url: str) -> str:
        if not url:
            return alt
        alt = syntax.escape(alt, True, s.ESCAPE)
        return f"{s.IMAGE}{s.ALT}{alt}{s.LABEL_END}({syntax.destination(url)}{s.IMAGE_END}"

    def _figure(self, label: str, selector: str, url: str) -> str:
        is_web = url.startswith(("http:", "https:"))
        url = syntax.destination(url) if is_web else one_line(url)
        # With no scheme, an address in angle brackets would be taken for a tag.
        file = f"{s.LESS}{url}{s.MORE}" if is_web else url and syntax.code(url)
        escaped = syntax.escape(label, True, s.ESCAPE)
        text = _figure_text(escaped, selector and syntax.code(selector), file)
        mark = f"{s.MARK}{text}{s.MARK_END}"
        self._figures[mark] = (url if is_web else "", label, selector)
        return mark


def _figure_text(label: str, selector: str, file: str) -> str:
    title = f"Figure: {label}" if label else "Figure"
    return "; ".join(
        filter(None, [title, selector and f"selector {selector}", file and f"file {file}"])
    )


def _collapsed(text: str) -> str:
    if not text.isprintable():
        text = text.replace("\n", " ").replace("\t", " ").replace("\xa0", " ")
        text = text if text.isprintable() else visible(_OTHER_SPACES.sub(" ", text))
    return _SPACES.sub(" ", text) if "  " in text else text


def paragraphs_of(text: str) -> list[str]:
    """A drafted line, split wherever it has two breaks in a row."""
    return _BREAKS.sub(lambda gap: "\n" * min(gap[0].count("\n"), 2), text).split("\n\n")
