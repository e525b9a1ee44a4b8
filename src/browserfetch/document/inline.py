"""Writes a line of spans, as Markdown or as plain text. White space collapses as in a browser.

Where a link ends up is not known until the lists and quotes around it are indented. So a draft has
a control character in place of each of a link's brackets, and `finished` finds and replaces those.
No text can hold one, since `visible` has removed them.
"""

from functools import partial

from browserfetch.document import syntax
from browserfetch.document.blocks import BREAK, Line, Span, text_of
from browserfetch.document.characters import one_line, visible
from browserfetch.document.layout import LinkSpan
from browserfetch.support.patterns import regex

_LINK, _IMAGE, _FIGURE, _MIDDLE, _LINK_END, _IMAGE_END, _FIGURE_END = "\1\2\3\4\5\6\7"
_BRACKETS = dict(zip("\1\2\3\4\5\6\7", "[![]))]", strict=True))
_TARGETS = regex(f"{_MIDDLE}\\(([^{_LINK_END}{_IMAGE_END}]*+).")
_FIGURES = regex(f"{_FIGURE}[^{_FIGURE_END}]*+.")
_BETWEEN_DIGITS = regex(rf"{_LINK}(?<=\d.)(?=\d)")
_SEAMS = frozenset(("![", f"!{_LINK}", f"!{_FIGURE}", "](", f"{_FIGURE_END}(", "[^", "~~"))
"""Pairs of characters that make markup if two pieces bring them together."""
_SEAM_STARTS = frozenset(seam[0] for seam in _SEAMS)
_NESTING = frozenset(("link", "strong", "em", "del", "quotation", "cell"))
_MERGING = frozenset(("strong", "em", "del", "code"))
_LONGEST_MERGE = 2000
_OTHER_SPACES = regex(r"[\r\f\u2028\u2029]")
_SPACES = regex("  +")
_WHITE_SPACE = regex(r"\s+")
_BREAKS = regex(r" ?\n[ \n]*")
_PARAGRAPH_ENDS = regex(r"(\A\s++| ?\n ?\n\s*+|(?<!\s)\s++\Z)")

_new_link = partial(tuple.__new__, LinkSpan)  # Calling the class takes twice as long.

_Run = tuple[Span | None, str]
"""A span with the text that its markup goes around, or text that is not yet escaped."""


class TextLines:
    """Writes the words with no markup. In what it returns, a newline is a forced break."""

    _NOTE = ""

    def written(self, line: Line, in_link: bool = False, nested: bool = False) -> str:
        """Keeps any white space at the edges. A `nested` line cannot know what came before it."""
        if len(line) == 1:
            if isinstance(part := line[0], str):
                return self._text(part, in_link, nested)
            inner = self._inside(part, in_link)
            if inner is inner.strip() and "\n" not in inner:
                return inner and self._spell(part, inner)
            return self._joined(self._runs(line, in_link, inner), in_link, nested)
        return self._joined(self._runs(line, in_link), in_link, nested)

    def unbroken(self, line: Line, gap: str) -> str:
        """Writes it on one line, with `gap` for each break."""
        text = self.written(line).strip()
        return _BREAKS.sub(gap, text) if "\n" in text else text

    def finished(self, draft: str) -> tuple[str, list[LinkSpan]]:
        return draft, []

    def _runs(self, line: Line, in_link: bool, known: str | None = None) -> list[_Run]:
        """Moves the white space at the edges of spans outside them, and joins what touches.

        Text is escaped a run at a time, since markup may span parts: `<`, `b`, `>`.
        """
        runs: list[_Run] = []
        text = ""
        for part in line:
            if isinstance(part, str):
                text += part
                continue
            inner = self._inside(part, in_link) if known is None else known
            core = inner.strip()
            if "\n" in inner:
                runs += [(None, text)] * bool(text) + _around_breaks(part, inner)
                text = ""
                continue
            if core is not inner and inner[0].isspace():
                text += " "
            if not core:
                continue
            if text:
                runs.append((None, text))
            elif runs and (last := runs[-1][0]) and last.kind == part.kind in _MERGING:
                core = self._merged(part, runs, core)
            runs.append((part, core))
            text = " " if inner[-1].isspace() else ""
        return [*runs, (None, text)] if text else runs

    def _merged(self, span: Span, runs: list[_Run], core: str) -> str:
        if len(runs[-1][1]) >= _LONGEST_MERGE:
            return core
        both = runs.pop()[1], core
        return "".join(both if span.kind == "code" else self._apart(*both))

    def _joined(self, runs: list[_Run], in_link: bool, after_tilde: bool) -> str:
        pieces: list[str] = []
        stressed: list[tuple[int, str, str]] = []
        for span, text in runs:
            if span is None:
                # A lone space stands between most spans.
                piece = text if text == " " else self._text(text, in_link, after_tilde)
                piece = piece.lstrip(" ") if pieces and pieces[-1][-1] == " " else piece
            else:
                piece = self._spell(span, text)
                if span.kind in syntax.STRESS:
                    stressed.append((len(pieces), span.kind, text))
            if piece:
                if pieces and pieces[-1][-1] in _SEAM_STARTS:
                    pieces[-1], piece = self._apart(pieces[-1], piece)
                pieces.append(piece)
                after_tilde = after_tilde or "~" in piece
        if stressed:
            self._settle_stress(pieces, stressed)
        return "".join(pieces)

    def _inside(self, span: Span, in_link: bool) -> str:
        """What the span's markup goes around, with any white space at its edges."""
        kind, parts = span.kind, span.parts
        if kind in _NESTING:
            in_link = in_link or kind == "link"
            if len(parts) == 1 and isinstance(text := parts[0], str):
                return self._text(text, in_link, True)
            return self.written(parts, in_link, True)
        if kind == "break":
            return "\n"
        if kind == "row":
            cells = (self.written([cell], in_link, True).strip() for cell in parts)
            return " | ".join(filter(None, cells))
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
            return f"~~{text}~~"
        return f'"{text}"' if span.kind == "quotation" else text

    def _text(self, text: str, in_link: bool, after_tilde: bool) -> str:
        return _collapsed(text)

    def _apart(self, before: str, after: str) -> tuple[str, str]:
        return before, after

    def _settle_stress(self, pieces: list[str], stressed: list[tuple[int, str, str]]) -> None:
        pass

    def _listing(self, text: str) -> str:
        return text

    def _image(self, alt: str, url: str) -> str:
        return alt

    def _figure(self, label: str, selector: str, url: str) -> str:
        return f"[{_figure_text(label, selector, url)}]"

    def note(self, label: str) -> str:
        return f"[{self._NOTE}{label}]"


class CellLines(TextLines):
    """Writes a cell for `Page.tables`, as the Markdown reader would read it."""

    _NOTE = "^"

    def cell(self, line: Line) -> str:
        # A linked digit after a number is a footnote's mark.
        return _BETWEEN_DIGITS.sub("^", self.unbroken(line, "\n")).replace(_LINK, "").strip()

    def _spell(self, span: Span, text: str) -> str:
        if span.kind == "math":
            return syntax.math(text, display=False)
        return _LINK + text if span.kind == "link" else super()._spell(span, text)

    def _listing(self, text: str) -> str:
        return _LINK + text  # Any mark will do to keep its indentation.


class MarkdownLines(TextLines):
    _NOTE = "^"

    def __init__(self) -> None:
        self._figures: dict[str, tuple[str, str, str]] = {}
        """The facts of each mark, by its text without backslashes, of which a table adds more."""

    def finished(self, draft: str) -> tuple[str, list[LinkSpan]]:
        """The text with real brackets, and where its links, images and figures are."""
        text = draft
        for sign, bracket in _BRACKETS.items():
            text = text.replace(sign, bracket)
        links: list[LinkSpan] = []
        for match in _TARGETS.finditer(draft):
            at, end = match.span()
            if draft[end - 1] == _LINK_END:
                links.append(
                    _new_link(("link", draft.rfind(_LINK, 0, at), at, end, match[1], "", ""))
                )
            else:
                start = draft.rfind(_IMAGE, 0, at)
                alt = syntax.unescape(text[start + 2 : at])
                links.append(LinkSpan("image", start, at, end, match[1], alt))
        for match in _FIGURES.finditer(draft) if self._figures else ():
            facts = self._figures[match[0].replace("\\", "")]
            links.append(LinkSpan("figure", match.start(), match.end(), match.end(), *facts))
        return text, sorted(links, key=lambda link: link.end) if self._figures else links

    def _spell(self, span: Span, text: str) -> str:
        kind = span.kind
        if kind == "link":
            if text == span.url and syntax.is_autolink(text, span.url):
                return f"<{text}>"
            return f"{_LINK}{text}{_MIDDLE}({syntax.destination(span.url)}{_LINK_END}"
        if kind == "code":
            return syntax.code(text)
        if kind in syntax.STRESS:
            return syntax.stress(kind, text)
        return syntax.math(text, display=False) if kind == "math" else super()._spell(span, text)

    def _text(self, text: str, in_link: bool, after_tilde: bool) -> str:
        if "  " in text or not text.isprintable():
            text = _collapsed(text)
        text = syntax.escape(text, in_link)
        return syntax.escape_tildes(text, after_tilde) if "~" in text else text

    def _apart(self, before: str, after: str) -> tuple[str, str]:
        """Two pieces that were spelled on their own, changed if they would make markup together."""
        seam = before[-1] + after[0]
        if seam not in _SEAMS or syntax.ends_escaped(before):
            return before, after
        if seam[0] == "!" or (seam == "~~" and not before.endswith("~~")):
            return f"{before[:-1]}\\{before[-1]}", after
        return before, after if after.startswith("~~") else f"\\{after}"

    def _settle_stress(self, pieces: list[str], stressed: list[tuple[int, str, str]]) -> None:
        """Whether stress holds depends on its neighbours, which are known only now."""
        changes = {}
        for at, kind, text in stressed:
            before = pieces[at - 1][-1] if at else ""
            after = pieces[at + 1][0] if at + 1 < len(pieces) else ""
            if (before + after).strip():
                changes[at] = syntax.stress_between(kind, text, before, after)
        for at, piece in changes.items():
            pieces[at] = piece
        for at in sorted({at + step for at in changes for step in (0, 1)} - {0, len(pieces)}):
            pieces[at - 1], pieces[at] = self._apart(pieces[at - 1], pieces[at])

    def _listing(self, text: str) -> str:
        return syntax.code(text)

    def _image(self, alt: str, url: str) -> str:
        alt = syntax.escape(alt, in_link=True)
        return f"{_IMAGE}[{alt}{_MIDDLE}({syntax.destination(url)}{_IMAGE_END}" if url else alt

    def _figure(self, label: str, selector: str, url: str) -> str:
        is_web = url.startswith(("http:", "https:"))
        url = syntax.destination(url) if is_web else one_line(url)
        # With no scheme, an address in angle brackets would be taken for a tag.
        file = f"<{url}>" if is_web else url and syntax.code(url)
        text = _figure_text(syntax.escape(label, True), selector and syntax.code(selector), file)
        mark = f"{_FIGURE}{text}{_FIGURE_END}"
        self._figures[mark.replace("\\", "")] = (url if is_web else "", label, selector)
        return mark


def _figure_text(label: str, selector: str, file: str) -> str:
    title = f"Figure: {label}" if label else "Figure"
    return "; ".join(
        filter(None, [title, selector and f"selector {selector}", file and f"file {file}"])
    )


def _collapsed(text: str) -> str:
    text = text.replace("\n", " ").replace("\t", " ").replace("\xa0", " ")
    if not text.isprintable():
        text = visible(_OTHER_SPACES.sub(" ", text))
    return _SPACES.sub(" ", text) if "  " in text else text


def _around_breaks(span: Span, inner: str) -> list[_Run]:
    """Markup cannot start or end with a break, nor span paragraphs."""
    runs: list[_Run] = []
    for at, text in enumerate(_PARAGRAPH_ENDS.split(inner)):
        if at % 2:
            runs.append((BREAK, "\n" * text.count("\n")) if "\n" in text else (None, " "))
        elif text:
            runs.append((span, text))
    return runs


def paragraphs_of(text: str) -> list[str]:
    """A written line, split wherever it has two breaks in a row."""
    return _BREAKS.sub(lambda gap: "\n" * min(gap[0].count("\n"), 2), text).split("\n\n")
