"""How each element is spelled, in Markdown and in plain text."""

import re
from collections.abc import Callable
from functools import cache
from itertools import dropwhile
from typing import Any
from unicodedata import category

# Only what would be read as markup is escaped, so that snake_case and a[0] stay searchable.
_MARKUP = re.compile(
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
_LINE_START = re.compile(
    r"^(?:\d{1,9}(?=[.)](?: |$))|(?=#{1,6}(?: |$)|>|[-+*](?: |$)|[-=|:][-=|: ]*$"
    r"|\[(?:\\.|[^\]\\`\n])*+\]:|\[[ xX]\] |: ))",
    re.M,
)
_CLOSING_HASHES = re.compile(r"(?<![^ ])#+$")
_BRACKET = re.compile(r"\\.|[\[\]]")
# TeX has no escapes for these, but it ignores a space and an empty group.
_MARKUP_IN_TEX = re.compile(r"<(?=[a-zA-Z/!?][^<>]*>)|\](?=\()")
_BLOCK_IN_TEX = re.compile(r"^(?=#|```|~~~|\$\$|<|\[[^\]\n]*\]:)", re.M)
_CLOSING_TILDE = re.compile(r"\\.|(?<![^\w\s])(?<! )~|(?<=[^\w\s])~(?![^\W_])")
_TICKS = re.compile("`+")
_UNSAFE_IN_URL = re.compile(r"[ <>\\|`]")
_BALANCED = re.compile(r"(?:[^()]++|\([^()]*+\))*+")


def _escaped(match: re.Match[str]) -> str:
    text, start, end = match.string, match.start(), match.end()
    if match[0][0] == "_" and text[start - 1 : start].isalnum() and text[end : end + 1].isalnum():
        return match[0]
    return "".join(f"\\{character}" for character in match[0])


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


def _ends_escaped(text: str) -> bool:
    head = text[:-1]
    return (len(head) - len(head.rstrip("\\"))) % 2 == 1


def _longest_ticks(text: str) -> int:
    return max(map(len, _TICKS.findall(text))) if "`" in text else 0


def _destination(url: str) -> str:
    url = _UNSAFE_IN_URL.sub(lambda unsafe: f"%{ord(unsafe[0]):02X}", url)
    return url if _BALANCED.fullmatch(url) else url.replace("(", "%28").replace(")", "%29")


@cache
def _markdownify_rule(tag: str) -> Callable[..., str]:
    # It loads Beautiful Soup, which takes longer than reading a page. Text and images need neither.
    from markdownify import ATX, MarkdownConverter

    converter: Any = MarkdownConverter(heading_style=ATX)  # Its stubs omit `get_conv_fn`.
    rule: Callable[..., str] = converter.get_conv_fn(tag)
    return rule


class Markdown:
    """markdownify's rules, changed where they would lose or alter something.

    Its own walk is not used: that needs a second parse, recurses, and is quadratic in lists.
    """

    line_break = "  \n"
    cell_break = "<br>"

    def _spell(self, tag: str, text: str) -> str:
        return _markdownify_rule(tag)(None, text, parent_tags=frozenset()).strip("\n")

    def text(self, text: str, in_link: bool = False) -> str:
        text = _MARKUP.sub(_escaped, text)
        if in_link and ("[" in text or "]" in text):
            return _BRACKET.sub(lambda match: match[0].rjust(2, "\\"), text)
        return text

    def tildes(self, text: str, after_one: bool) -> str:
        """GFM strikes out what stands between single tildes too, so none may close a pair."""
        start = 0 if after_one else text.find("~") + 1
        return _CLOSING_TILDE.sub(
            lambda found: "\\~" if found[0] == "~" and found.start() >= start else found[0], text
        )

    def flanked(self, tag: str, text: str, before: str, after: str) -> str:
        """Stress that holds between these neighbours. `a**(b)**c` does not; `a(**b**)c` does."""
        head = tail = ""
        is_bracketed = category(text[0]) in ("Ps", "Pi") and category(text[-1]) in ("Pe", "Pf")
        if _is_letter(before) or (is_bracketed and _is_letter(after)):
            rest = "".join(dropwhile(_is_movable, text))
            head, text = text[: len(text) - len(rest)], rest
        if (_is_letter(after) or (is_bracketed and head)) and not (
            text.endswith(")") and "](" in text
        ):
            rest = "".join(dropwhile(_is_movable, text[::-1]))[::-1]
            text, tail = (text, "") if rest.endswith("\\") else (rest, text[len(rest) :])
        bare = text.strip("*")
        opens = bare[:1].isalnum() or (not _is_letter(before) and not bare[:1].isspace())
        closes = bare[-1:].isalnum() or (not _is_letter(after) and not bare[-1:].isspace())
        if bare and opens and closes:
            return head + self.stress(tag, text) + tail
        # Bold and italics can be spared. That something is struck out cannot.
        return f"<del>{head}{text}{tail}</del>" if tag == "del" else head + text + tail

    def apart(self, before: str, after: str) -> tuple[str, str]:
        """Two pieces that were spelled on their own, changed if they would make markup together."""
        seam = before[-1:] + after[:1]
        if seam not in ("![", "](", "[^", "~~") or _ends_escaped(before):
            return before, after
        if seam == "![" or (seam == "~~" and not before.endswith("~~")):
            return f"{before[:-1]}\\{before[-1]}", after
        return before, after if after.startswith("~~") else f"\\{after}"

    def paragraph(self, text: str) -> str:
        return _LINE_START.sub(lambda start: f"{start[0]}\\", text)

    def heading(self, level: int, text: str) -> str:
        return self._spell(f"h{level}", _CLOSING_HASHES.sub(lambda end: f"\\{end[0]}", text))

    def stress(self, tag: str, text: str) -> str:
        if tag == "del":  # A third tilde would open a block of code.
            text = f"\\{text}" if text.startswith("~") else text
            if text.endswith("~") and not _ends_escaped(text):
                text = f"{text[:-1]}\\~"
        return self._spell(tag, text)

    def quote(self, text: str) -> str:
        return self._spell("blockquote", text)

    def note(self, kind: str) -> str:
        return f"[!{kind}]"

    def rule(self) -> str:
        return self._spell("hr", "")

    def code(self, text: str) -> str:
        ticks = "`" * (_longest_ticks(text) + 1)
        pad = " " if text[0] == "`" or text[-1] == "`" else ""
        return f"{ticks}{pad}{text}{pad}{ticks}"

    def code_block(self, text: str, language: str) -> str:
        fence = "`" * max(3, _longest_ticks(text) + 1)
        return f"{fence}{language}\n{text}\n{fence}"

    def math(self, tex: str, display: bool) -> str:
        tex = _MARKUP_IN_TEX.sub(r"\g<0> ", tex)
        return f"$$\n{_BLOCK_IN_TEX.sub('{}', tex)}\n$$" if display else f"${tex}$"

    def link(self, text: str, url: str) -> str:
        if text == url and url.startswith("http") and url == _destination(url):
            return f"<{url}>"
        return f"[{text}]({_destination(url)})"

    def image(self, alt: str, url: str) -> str:
        alt = self.text(alt, in_link=True)
        return f"![{alt}]({_destination(url)})" if url else alt

    def figure(self, label: str, selector: str, url: str) -> str:
        """`document/figures.py` finds these marks again."""
        parts = [
            f"Figure: {self.text(label, in_link=True)}" if label else "Figure",
            selector and f"selector {self.code(selector)}",
            url and f"file {self._address(url)}",
        ]
        return f"[{'; '.join(filter(None, parts))}]"

    def _address(self, url: str) -> str:
        # With no scheme, it would be taken for a tag.
        return f"<{_destination(url)}>" if url.startswith(("http:", "https:")) else self.code(url)

    def footnote(self, label: str) -> str:
        return f"[^{label}]"

    def definition(self, text: str) -> str:
        return f": {text}"

    def table(self, rows: list[list[str]]) -> str:
        lines = [" | ".join(cell.replace("|", "\\|") for cell in row) for row in rows]
        lines.insert(1, " | ".join(["---"] * len(rows[0])))
        return "\n".join(f"| {line} |" for line in lines)


class PlainText(Markdown):
    """The same text in the same order, with no syntax but the markers of lists."""

    line_break = "\n"
    cell_break = " "

    def _spell(self, tag: str, text: str) -> str:
        return text

    def text(self, text: str, in_link: bool = False) -> str:
        return text

    def tildes(self, text: str, after_one: bool) -> str:
        return text

    def flanked(self, tag: str, text: str, before: str, after: str) -> str:
        return text

    def note(self, kind: str) -> str:
        return f"{kind.title()}:"

    def apart(self, before: str, after: str) -> tuple[str, str]:
        return before, after

    def paragraph(self, text: str) -> str:
        return text

    def heading(self, level: int, text: str) -> str:
        return text

    def stress(self, tag: str, text: str) -> str:
        return text

    def code(self, text: str) -> str:
        return text

    def code_block(self, text: str, language: str) -> str:
        return text

    def math(self, tex: str, display: bool) -> str:
        return tex

    def link(self, text: str, url: str) -> str:
        return text

    def image(self, alt: str, url: str) -> str:
        return alt

    def _address(self, url: str) -> str:
        return url

    def footnote(self, label: str) -> str:
        return f"[{label}]"

    def definition(self, text: str) -> str:
        return f"  {text}"

    def table(self, rows: list[list[str]]) -> str:
        return "\n".join("\t".join(row) for row in rows if any(row))
