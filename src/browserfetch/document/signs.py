"""The control characters that stand for Markdown's markup in a draft, one for each character.

No text can hold one, since `visible` has removed them. So a draft tells markup from text without
being parsed, and its offsets are those of the Markdown.
"""

from browserfetch.support.patterns import regex

LINK, LINK_END, IMAGE, ALT, IMAGE_END, LABEL_END, MARK, MARK_END = "\1\2\3\4\5\6\7\10"
"""A mark is a figure's or a footnote's, and keeps its brackets in plain text."""
CODE, CODE_END, LESS, MORE, DOLLAR, ESCAPE = "\x0e\x0f\x10\x11\x12\x13"
STRONG, STRONG_END, EM, EM_END, DEL, DEL_END = "\x14\x15\x16\x17\x18\x19"
PIPE = "\x1a"
"""A bar within a cell. In the draft of a table, a real bar is always a cell's edge."""
BLANK = "\x1b"
"""A space that is no text. A finished draft also has it in place of each link's target."""
UNKNOWN = "\0"
"""Fills the draft of Markdown that we did not write."""

CELL_BREAK, DEL_TAG, DEL_END_TAG = (f"{LESS}{tag}{MORE}" for tag in ("br", "del", "/del"))

_KEPT = {MARK: "[", MARK_END: "]", DOLLAR: "$", DEL: "~", DEL_END: "~", PIPE: "|"}
_DROPPED = {
    LINK: "[",
    LINK_END: ")",
    IMAGE: "!",
    ALT: "[",
    IMAGE_END: ")",
    LABEL_END: "]",
    CODE: "`",
    CODE_END: "`",
    LESS: "<",
    MORE: ">",
    ESCAPE: "\\",
    BLANK: " ",
    **dict.fromkeys((STRONG, STRONG_END, EM, EM_END), "*"),
}
_AS_WORDS = str.maketrans({**_KEPT, **dict.fromkeys(_DROPPED, "")})
_STRESS = f"[{STRONG}-{EM_END}]*+"
_BETWEEN_DIGITS = regex(rf"(?<=\d){_STRESS}{LINK}(?={_STRESS}\d)")
_LINE_BREAKS = regex(f"{CELL_BREAK}(?:[ {LINK}{IMAGE}{ALT}{LABEL_END}{BLANK}]*+{CELL_BREAK})*+")


def markdown(draft: str) -> str:
    for sign, character in (*_KEPT.items(), *_DROPPED.items()):
        draft = draft.replace(sign, character)
    return draft


def words(draft: str) -> str:
    """Without markup. Struck-out text keeps its tildes, or an old price would join the new."""
    if draft.isprintable():
        return draft.strip()
    if LESS in draft:
        draft = _LINE_BREAKS.sub("\n", draft).replace(DEL_TAG, "~~").replace(DEL_END_TAG, "~~")
    # A linked digit after a number is a footnote's mark.
    return _BETWEEN_DIGITS.sub("^", draft).translate(_AS_WORDS).strip()
