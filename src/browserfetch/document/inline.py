"""Writes a line of spans, as Markdown or as plain text. White space collapses as in a browser.

Where a link ends up is not known until the lists and quotes around it are indented. So a draft has
a control character in place of each of a link's brackets, and `finished` finds and replaces those.
No text can hold one, since `visible` has removed them.
"""

import re

from browserfetch.document import syntax
from browserfetch.document.blocks import Line, Span, text_of
from browserfetch.document.characters import one_line, visible
from browserfetch.document.layout import LinkSpan

_LINK, _IMAGE, _FIGURE, _MIDDLE, _END, _FIGURE_END = "\1\2\3\4\5\6"
_BRACKETS = {_LINK: "[", _IMAGE: "!", _FIGURE: "[", _MIDDLE: "]", _END: ")", _FIGURE_END: "]"}
_SIGNS = re.compile("[\1\2\3\4](?:(?<=\4)\\(([^\5]*+)\5|(?<=\3)[^\6]*+\6|)")
_SEAMS = frozenset(("![", f"!{_LINK}", f"!{_FIGURE}", "](", f"{_FIGURE_END}(", "[^", "~~"))
"""Pairs of characters that make markup if two pieces bring them together."""
_MERGING = frozenset(("strong", "em", "del", "code"))
_LONGEST_MERGE = 2000
_OTHER_SPACES = re.compile(r"[\t\r\f\u2028\u2029]")
_SPACES = re.compile("  +")
_WHITE_SPACE = re.compile(r"\s+")
_BREAKS = re.compile(r" ?\n[ \n]*")


class TextLines:
    """Writes the words with no markup. In what it returns, a newline is a forced break."""

    def paragraphs(self, line: Line) -> list[str]:
        text = self._line(line).strip()
        return _paragraphs(text) if "\n" in text else [text] if text else []

    def unbroken(self, line: Line, gap: str) -> str:
        """With `gap` for each break."""
        text = self._line(line).strip()
        return _BREAKS.sub(gap, text) if "\n" in text else text

    def finished(self, draft: str) -> tuple[str, list[LinkSpan]]:
        return draft, []

    def _line(self, parts: Line, in_link: bool = False, nested: bool = False) -> str:  # noqa: C901
        if len(parts) == 1 and isinstance(parts[0], str):
            return self._text(_collapsed(parts[0]), in_link, nested)
        pieces: list[str] = []
        stressed: dict[int, tuple[str, str]] = {}
        raw = last_kind = last_core = ""
        after_tilde = nested  # Part of a line cannot know what came before it.
        # Text is escaped a run at a time, since markup may span parts: `<`, `b`, `>`.
        for part in (*parts, None):
            if isinstance(part, str):
                raw += part
                continue
            inner = self._inside(part, in_link) if part else ""
            core = inner.strip()
            lead = inner[: inner.find(core[0])] if core and core is not inner else ""
            if not core and part:
                if "\n" not in inner:
                    raw += inner and " "
                    continue
                lead = inner
            if lead and "\n" not in lead:
                raw += " "
            if raw:
                raw = _collapsed(raw)
                if raw := raw.lstrip(" ") if pieces and pieces[-1][-1] == " " else raw:
                    self._append(pieces, self._text(raw, in_link, after_tilde))
                    after_tilde, last_kind, raw = after_tilde or "~" in raw, "", ""
            if "\n" in lead:
                pieces.append("\n" * lead.count("\n"))
                last_kind = ""
            if not (core and part):
                continue
            kind, trail = part.kind, "" if core is inner else inner[len(lead) + len(core) :]
            if kind == last_kind and kind in _MERGING and len(last_core) < _LONGEST_MERGE:
                pieces.pop()
                both = (last_core, core) if kind == "code" else self._apart(last_core, core)
                core = "".join(both)
            if "\n" in core:  # Markup cannot span paragraphs, so each gets its own.
                *others, core = _paragraphs(core)
                for other in others:
                    self._append(pieces, self._spell(part, other) + "\n\n")
            self._append(pieces, self._spell(part, core))
            after_tilde, last_kind, last_core = after_tilde or "~" in pieces[-1], kind, core
            if kind in syntax.STRESS:
                stressed[len(pieces) - 1] = (kind, core)
            if "\n" in trail:
                pieces.append("\n" * trail.count("\n"))
                last_kind = ""
            elif trail:
                raw = " "
        return self._joined(pieces, stressed) if stressed else "".join(pieces)

    def _inside(self, span: Span, in_link: bool) -> str:
        """What the span's markup goes around, with any white space at its edges."""
        kind, parts = span.kind, span.parts
        if kind == "link":
            return self._line(parts, True, True)
        if kind in syntax.STRESS or kind == "quotation":
            return self._line(parts, in_link, True)
        if kind == "break":
            return "\n"
        if kind == "row":
            cells = (self._line([cell], in_link, True).strip() for cell in parts)
            return " | ".join(filter(None, cells))
        if kind == "cell":
            return self._line(parts, in_link, True)
        if kind in ("code", "listing"):
            text = "".join([part for part in parts if isinstance(part, str)])
            if kind == "listing":
                return self._code(visible(text))
            return text if text.isprintable() else visible(_WHITE_SPACE.sub(" ", text))
        text = text_of(parts)
        if kind == "image":
            return self._image(text, span.url)
        if kind == "figure":
            return self._figure(text, one_line(span.selector), span.url)
        return self.note(text) if kind == "note" else text

    def _spell(self, span: Span, text: str) -> str:
        return f'"{text}"' if span.kind == "quotation" else text

    def _text(self, text: str, in_link: bool, after_tilde: bool) -> str:
        return text

    def _append(self, pieces: list[str], piece: str) -> None:
        if pieces and pieces[-1][-1] + piece[0] in _SEAMS:
            pieces[-1], piece = self._apart(pieces[-1], piece)
        pieces.append(piece)

    def _apart(self, before: str, after: str) -> tuple[str, str]:
        return before, after

    def _joined(self, pieces: list[str], stressed: dict[int, tuple[str, str]]) -> str:
        return "".join(pieces)

    def _code(self, text: str) -> str:
        return text

    def _image(self, alt: str, url: str) -> str:
        return alt

    def _figure(self, label: str, selector: str, url: str) -> str:
        return f"[{_figure_text(label, selector, url)}]"

    def note(self, label: str) -> str:
        return f"[{label}]"


class MarkdownLines(TextLines):
    def __init__(self) -> None:
        self._figures: dict[str, tuple[str, str, str]] = {}

    def finished(self, draft: str) -> tuple[str, list[LinkSpan]]:
        """The text with real brackets, and where its links, images and figures are."""
        text = draft
        for sign, bracket in _BRACKETS.items():
            text = text.replace(sign, bracket)
        links: list[LinkSpan] = []
        opened: list[int] = []
        for match in _SIGNS.finditer(draft):
            at, end = match.span()
            if (url := match[1]) is not None:
                start = opened.pop()
                if draft[start] == _LINK:
                    links.append(LinkSpan("link", start, at, end, url))
                else:
                    alt = syntax.unescape(text[start + 2 : at])
                    links.append(LinkSpan("image", start, at, end, url, alt))
            elif end == at + 1:
                opened.append(at)
            else:
                url, label, selector = self._figures[match[0].replace("\\|", "|")]
                links.append(LinkSpan("figure", at, end, end, url, label, selector))
        return text, links

    def _spell(self, span: Span, text: str) -> str:
        kind = span.kind
        if kind == "link":
            if syntax.is_autolink(text, span.url):
                return f"<{text}>"
            return f"{_LINK}{text}{_MIDDLE}({syntax.destination(span.url)}{_END}"
        if kind == "code":
            return syntax.code(text)
        if kind in syntax.STRESS:
            return syntax.stress(kind, text)
        return syntax.math(text, display=False) if kind == "math" else super()._spell(span, text)

    def _text(self, text: str, in_link: bool, after_tilde: bool) -> str:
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

    def _joined(self, pieces: list[str], stressed: dict[int, tuple[str, str]]) -> str:
        """Whether stress holds depends on its neighbours, which are known only now."""
        done: list[str] = []
        for at, piece in enumerate(pieces):
            if at in stressed:
                before = pieces[at - 1][-1] if at else ""
                after = pieces[at + 1][0] if at + 1 < len(pieces) else ""
                if (before + after).strip():
                    piece = syntax.stress_between(*stressed[at], before, after)
            self._append(done, piece)
        return "".join(done)

    def _code(self, text: str) -> str:
        return syntax.code(text)

    def _image(self, alt: str, url: str) -> str:
        alt = syntax.escape(alt, in_link=True)
        return f"{_IMAGE}[{alt}{_MIDDLE}({syntax.destination(url)}{_END}" if url else alt

    def _figure(self, label: str, selector: str, url: str) -> str:
        is_web = url.startswith(("http:", "https:"))
        url = syntax.destination(url) if is_web else one_line(url)
        # With no scheme, an address in angle brackets would be taken for a tag.
        file = f"<{url}>" if is_web else url and syntax.code(url)
        text = _figure_text(syntax.escape(label, True), selector and syntax.code(selector), file)
        mark = f"{_FIGURE}{text}{_FIGURE_END}"
        self._figures[mark.replace("\\|", "|")] = (url if is_web else "", label, selector)
        return mark

    def note(self, label: str) -> str:
        return f"[^{label}]"


def _figure_text(label: str, selector: str, file: str) -> str:
    title = f"Figure: {label}" if label else "Figure"
    return "; ".join(
        filter(None, [title, selector and f"selector {selector}", file and f"file {file}"])
    )


def _collapsed(text: str) -> str:
    if not text.isprintable():
        text = text.replace("\n", " ").replace("\xa0", " ")
        if not text.isprintable():
            text = visible(_OTHER_SPACES.sub(" ", text))
    return _SPACES.sub(" ", text) if "  " in text else text


def _paragraphs(text: str) -> list[str]:
    return _BREAKS.sub(lambda gap: "\n" * min(gap[0].count("\n"), 2), text).split("\n\n")
