"""How Markdown is spelled: CommonMark with GitHub's tables, footnotes and alerts.

Only what would be read as markup is escaped, so that snake_case and a[0] stay searchable.
Markup within a line is given as `signs`.
"""

import re

from browserfetch.document import signs as s
from browserfetch.support.patterns import regex

BAR_IN_CELL = s.ESCAPE + s.PIPE

_MARKUP = regex(
    rf"""[\\`*_<&~\[\]](?:
          (?<=`)
        | (?<=\\)(?![^\W_]|\ )
        | (?<=\*)(?:(?<!\ \*)|(?!\ ))            # unless between spaces
        | (?<=_)_*+                              # _escaped spares those inside a word
        | (?<=<)(?:(?![ =\d-])|(?=[^ <>@]{{1,64}}@))  # a tag or an autolink
        | (?<=&)(?=\#?\w+;)
        | (?<=~)(?:(?=[~{s.DEL}{s.DEL_END}])|(?<=[~{s.DEL}{s.DEL_END}]~))
        | (?<=\])(?=\()
        | (?<=\[)(?=\^)
    )""",
    re.X,
)
_LINE_START = regex(
    r"^(?:\d{1,9}(?=[.)](?: |$))|(?=#{1,6}(?: |$)|>|[-+*](?: |$)|[-=|:][-=|: ]*$"
    rf"|[\[{s.MARK}](?:[\\{s.ESCAPE}].|[^\]{s.MARK_END}{s.CODE}\n])*+[\]{s.MARK_END}]:"
    r"|\[[ xX]\] |: ))",
    re.M,
)
_NOT_TEXT = regex(
    f"({s.LINK}|{s.LABEL_END}[^{s.LINK_END}]*+.|{s.IMAGE}[^{s.IMAGE_END}]*+."
    f"|{s.CODE}[^{s.CODE_END}]*+.|{s.MARK}[^{s.MARK_END}]*+."
    f"|{s.LESS}[^{s.MORE}]*+.|{s.DOLLAR}[^{s.DOLLAR}]*+.)"
)
_CLOSING_HASHES = regex(r"(?<![^ ])#+$")
_BRACKET = regex(rf"{s.ESCAPE}.|([\[\]])")
# TeX has no escapes for these, but it ignores a space and an empty group.
_MARKUP_IN_TEX = regex(r"<(?=[a-zA-Z/!?][^<>]*>)|\](?=\()")
_BLOCK_IN_TEX = regex(r"^(?=#|```|~~~|\$\$|<|\[[^\]\n]*\]:)", re.M)
_CLOSING_TILDE = regex(rf"{s.ESCAPE}.|(?<![^\w\s])(?<! )~|(?<=[^\w\s])~(?![^\W_])")
_TICKS = regex("`+")
_UNSAFE_IN_URL = regex(r"[\x00- <>\\|`]")
_BALANCED = regex(r"(?:[^()]++|\([^()]*+\))*+")


def escape(text: str, in_link: bool = False, backslash: str = "\\") -> str:
    """Plain text as it must be written within a line."""
    if not _may_be_markup(text):
        return text
    text = _MARKUP.sub(_escaped, text)
    if in_link:
        text = _BRACKET.sub(lambda match: match[0].rjust(2, s.ESCAPE), text)
    return text.replace(s.ESCAPE, backslash)


def _may_be_markup(text: str) -> bool:
    # Each of these tests is many times quicker than a search with a pattern.
    is_common = "_" in text or "[" in text or "]" in text or "*" in text or "&" in text
    return is_common or "<" in text or "`" in text or "\\" in text or "~" in text


def _escaped(match: re.Match[str]) -> str:
    text, start, end = match.string, match.start(), match.end()
    if match[0][0] == "_" and text[start - 1 : start].isalnum() and text[end : end + 1].isalnum():
        return match[0]
    return s.ESCAPE + s.ESCAPE.join(match[0])


def escape_draft(draft: str) -> str:
    """Escapes the text between the code, targets, formulas and marks of a whole line."""
    if _may_be_markup(draft):
        pieces, in_link, after_tilde = _NOT_TEXT.split(draft), False, False
        for at, piece in enumerate(pieces):
            if at % 2 == 0:
                pieces[at] = piece = escape(piece, in_link, s.ESCAPE)
                if "~" in piece:
                    pieces[at], after_tilde = _escape_tildes(piece, after_tilde), True
            elif piece[0] == s.CODE:
                pieces[at] = code(piece[1:-1])
            elif piece[0] in (s.LINK, s.LABEL_END):
                in_link = piece == s.LINK
        draft = "".join(pieces)
    # Before a link or a mark, "!" would make an image. After a mark, "(" would make a link.
    if s.MARK in draft:
        draft = draft.replace(f"!{s.MARK}", f"{s.ESCAPE}!{s.MARK}")
        draft = draft.replace(f"{s.MARK_END}(", f"{s.MARK_END}{s.ESCAPE}(")
    return draft.replace(f"!{s.LINK}", f"{s.ESCAPE}!{s.LINK}") if "!" in draft else draft


def escape_line_starts(text: str, backslash: str = "\\") -> str:
    """Keeps the lines of a paragraph from opening a list, a heading or another block."""
    if "\n" in text or _LINE_START.match(text):
        return _LINE_START.sub(lambda start: start[0] + backslash, text)
    return text


def _escape_tildes(text: str, after_one: bool) -> str:
    """GFM strikes out what stands between single tildes too, so none may close a pair."""
    start = 0 if after_one else text.find("~") + 1
    return _CLOSING_TILDE.sub(
        lambda found: s.ESCAPE * (found[0] == "~" and found.start() >= start) + found[0], text
    )


def heading(level: int, text: str) -> str:
    if text.endswith("#"):
        text = _CLOSING_HASHES.sub(lambda end: s.ESCAPE + end[0], text)
    return f"{'#' * level} {text}"


def code(text: str) -> str:
    ticks = _longest_ticks(text) + 1
    pad = s.BLANK if text.startswith("`") or text.endswith("`") else ""
    return f"{s.CODE * ticks}{pad}{text}{pad}{s.CODE_END * ticks}"


def code_block(text: str, language: str) -> str:
    fence = "`" * max(3, _longest_ticks(text) + 1)
    return f"{fence}{language}\n{text}\n{fence}"


def table(rows: list[list[str]]) -> str:
    lines = [" | ".join([cell.replace("|", BAR_IN_CELL) for cell in row]) for row in rows]
    lines.insert(1, " | ".join(["---"] * len(rows[0])))
    return "\n".join([f"| {line} |" for line in lines])


def _longest_ticks(text: str) -> int:
    return max(map(len, _TICKS.findall(text))) if "`" in text else 0


def math(tex: str, *, display: bool) -> str:
    tex = _MARKUP_IN_TEX.sub(r"\g<0> ", tex)
    return f"$$\n{_BLOCK_IN_TEX.sub('{}', tex)}\n$$" if display else s.DOLLAR + tex + s.DOLLAR


def destination(url: str) -> str:
    """An address as it may stand between the parentheses of a link."""
    if _UNSAFE_IN_URL.search(url):
        url = _UNSAFE_IN_URL.sub(lambda unsafe: f"%{ord(unsafe[0]):02X}", url)
    if ("(" in url or ")" in url) and not _BALANCED.fullmatch(url):
        return url.replace("(", "%28").replace(")", "%29")
    return url


def is_autolink(text: str, url: str) -> bool:
    return text == url and url.startswith("http") and url == destination(url)


def link(text: str, url: str) -> str:
    """`text` is Markdown already."""
    return f"<{url}>" if is_autolink(text, url) else f"[{text}]({destination(url)})"
