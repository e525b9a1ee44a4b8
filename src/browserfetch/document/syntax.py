"""How Markdown is spelled: CommonMark with GitHub's tables, footnotes and alerts.

Only what would be read as markup is escaped, so that snake_case and a[0] stay searchable.
"""

import re
from itertools import dropwhile
from unicodedata import category

from browserfetch.support.patterns import regex

STRESS = {"strong": "**", "em": "*", "del": "~~"}

_MARKUP = regex(
    r"""[\\`*_<&~\[\]](?:
          (?<=`)
        | (?<=\\)(?![^\W_]|\ )
        | (?<=\*)(?:(?<!\ \*)|(?!\ ))            # unless between spaces
        | (?<=_)_*+                              # _escaped spares those inside a word
        | (?<=<)(?:(?![ =\d-])|(?=[^ <>@]{1,64}@))  # a tag or an autolink
        | (?<=&)(?=\#?\w+;)
        | (?<=~)(?:(?=~)|(?<=~~))
        | (?<=\])(?=\()
        | (?<=\[)(?=\^)
    )""",
    re.X,
)
_LINE_START = regex(
    r"^(?:\d{1,9}(?=[.)](?: |$))|(?=#{1,6}(?: |$)|>|[-+*](?: |$)|[-=|:][-=|: ]*$"
    r"|\[(?:\\.|[^\]\\`\n])*+\]:|\[[ xX]\] |: ))",
    re.M,
)
_ESCAPE = regex(r"\\([!-/:-@\[-`{-~])")
_CLOSING_HASHES = regex(r"(?<![^ ])#+$")
_BRACKET = regex(r"\\.|[\[\]]")
# TeX has no escapes for these, but it ignores a space and an empty group.
_MARKUP_IN_TEX = regex(r"<(?=[a-zA-Z/!?][^<>]*>)|\](?=\()")
_BLOCK_IN_TEX = regex(r"^(?=#|```|~~~|\$\$|<|\[[^\]\n]*\]:)", re.M)
_CLOSING_TILDE = regex(r"\\.|(?<![^\w\s])(?<! )~|(?<=[^\w\s])~(?![^\W_])")
_TICKS = regex("`+")
_UNSAFE_IN_URL = regex(r"[\x00- <>\\|`]")
_BALANCED = regex(r"(?:[^()]++|\([^()]*+\))*+")


def escape(text: str, in_link: bool = False) -> str:
    """Plain text as it must be written within a line."""
    has_bracket = "[" in text or "]" in text
    # Each of these tests is many times quicker than a search with the pattern.
    if has_bracket or "_" in text or "*" in text or "&" in text or "<" in text or "`" in text:
        text = _MARKUP.sub(_escaped, text)
    elif "\\" in text or "~" in text:
        return _MARKUP.sub(_escaped, text)
    if in_link and has_bracket:
        return _BRACKET.sub(lambda match: match[0].rjust(2, "\\"), text)
    return text


def _escaped(match: re.Match[str]) -> str:
    text, start, end = match.string, match.start(), match.end()
    if match[0][0] == "_" and text[start - 1 : start].isalnum() and text[end : end + 1].isalnum():
        return match[0]
    return "".join(f"\\{character}" for character in match[0])


def unescape(text: str) -> str:
    return _ESCAPE.sub(r"\1", text) if "\\" in text else text


def escape_line_starts(text: str) -> str:
    """Keeps the lines of a paragraph from opening a list, a heading or another block."""
    if "\n" in text or _LINE_START.match(text):
        return _LINE_START.sub(lambda start: f"{start[0]}\\", text)
    return text


def escape_tildes(text: str, after_one: bool) -> str:
    """GFM strikes out what stands between single tildes too, so none may close a pair."""
    start = 0 if after_one else text.find("~") + 1
    return _CLOSING_TILDE.sub(
        lambda found: "\\~" if found[0] == "~" and found.start() >= start else found[0], text
    )


def ends_escaped(text: str) -> bool:
    head = text[:-1]
    return (len(head) - len(head.rstrip("\\"))) % 2 == 1


def heading(level: int, text: str) -> str:
    if text.endswith("#"):
        text = _CLOSING_HASHES.sub(lambda end: f"\\{end[0]}", text)
    return f"{'#' * level} {text}"


def stress(kind: str, text: str) -> str:
    if kind == "del":  # A third tilde would open a block of code.
        text = f"\\{text}" if text.startswith("~") else text
        if text.endswith("~") and not ends_escaped(text):
            text = f"{text[:-1]}\\~"
    return f"{STRESS[kind]}{text}{STRESS[kind]}"


def stress_between(kind: str, text: str, before: str, after: str) -> str:
    """Stress that holds between these neighbours. `a**(b)**c` does not; `a(**b**)c` does."""
    head = tail = ""
    is_bracketed = category(text[0]) in ("Ps", "Pi") and category(text[-1]) in ("Pe", "Pf")
    if _is_letter(before) or (is_bracketed and _is_letter(after)):
        rest = "".join(dropwhile(_is_movable, text))
        head, text = text[: len(text) - len(rest)], rest
    if _is_letter(after) or (is_bracketed and head):
        rest = "".join(dropwhile(_is_movable, text[::-1]))[::-1]
        text, tail = (text, "") if rest.endswith("\\") else (rest, text[len(rest) :])
    bare = text.strip("*")
    opens = bare[:1].isalnum() or (not _is_letter(before) and not bare[:1].isspace())
    closes = bare[-1:].isalnum() or (not _is_letter(after) and not bare[-1:].isspace())
    if bare and opens and closes:
        return head + stress(kind, text) + tail
    # Bold and italics can be spared. That something is struck out cannot.
    return f"<del>{head}{text}{tail}</del>" if kind == "del" else head + text + tail


def _is_letter(character: str) -> bool:
    """Whether it is neither space nor punctuation to every version of CommonMark."""
    if character.isascii():
        return character.isalnum()
    return not character.isspace() and category(character)[0] != "P"


def _is_movable(character: str) -> bool:
    """Punctuation that is surely text, and no part of a link, code or an escape."""
    if character.isascii():
        return character in "\"'(),.:;?%/ "
    return category(character)[0] in "PZ"


def code(text: str) -> str:
    if "`" not in text:
        return f"`{text}`"
    ticks = "`" * (_longest_ticks(text) + 1)
    pad = " " if text[0] == "`" or text[-1] == "`" else ""
    return f"{ticks}{pad}{text}{pad}{ticks}"


def code_block(text: str, language: str) -> str:
    fence = "`" * max(3, _longest_ticks(text) + 1)
    return f"{fence}{language}\n{text}\n{fence}"


def table(rows: list[list[str]]) -> str:
    lines = [" | ".join([cell.replace("|", "\\|") for cell in row]) for row in rows]
    lines.insert(1, " | ".join(["---"] * len(rows[0])))
    return "\n".join([f"| {line} |" for line in lines])


def _longest_ticks(text: str) -> int:
    return max(map(len, _TICKS.findall(text))) if "`" in text else 0


def math(tex: str, *, display: bool) -> str:
    tex = _MARKUP_IN_TEX.sub(r"\g<0> ", tex)
    return f"$$\n{_BLOCK_IN_TEX.sub('{}', tex)}\n$$" if display else f"${tex}$"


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
