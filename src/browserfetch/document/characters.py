"""Characters that no reader sees, and where one that a reader does see ends."""

import re
import unicodedata

LONGEST_CHARACTER = 64  # Code points. A longer pile of marks is not writing, and may be cut.

# These may hide an instruction or drive a terminal.
_UNSEEN = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\xad\u200b\u202d\u202e\u2060-\u2064\ufeff"
    "\ud800-\udfff\U000e0000-\U000e007f]"
)
_JOINER = "\u200d"
_VIRAMA = 9
_CONTINUING = (
    ("\u200c", "\u200d"),  # Joiners.
    ("\u0e33", "\u0e33"),  # Thai and Lao "am".
    ("\u0eb3", "\u0eb3"),
    ("\u1160", "\u11ff"),  # Hangul vowels and finals.
    ("\uff9e", "\uff9f"),  # Half-width voicing marks.
    ("\U0001f3fb", "\U0001f3ff"),  # Skin tones.
    ("\U000e0020", "\U000e007f"),  # The tags of regional flags.
)


def visible(text: str) -> str:
    return text if text.isprintable() else _UNSEEN.sub("", text)


def one_line(text: str) -> str:
    line = " ".join(text.split())
    return line if line.isprintable() else " ".join(visible(line).split())


def _is_flag_half(point: str) -> bool:
    return "\U0001f1e6" <= point <= "\U0001f1ff"


def is_boundary(text: str, at: int, start: int) -> bool:
    """Flags are pairs, counted from `start`."""
    if not 0 < at < len(text):
        return True
    before, after = text[at - 1], text[at]
    if before in "\r\n":
        return before + after != "\r\n"
    if unicodedata.category(after)[0] == "M" or any(a <= after <= b for a, b in _CONTINUING):
        return False
    if before == _JOINER or unicodedata.combining(before) == _VIRAMA:
        return after.isspace()
    if not _is_flag_half(after):
        return True
    first = at
    while first > start and _is_flag_half(text[first - 1]):
        first -= 1
    return (at - first) % 2 == 0


def last_boundary(text: str, start: int, limit: int) -> int:
    """The last boundary in (start, limit], or the next one if a single character is wider."""
    back = range(limit, max(start, limit - LONGEST_CHARACTER), -1)
    ahead = range(limit + 1, start + LONGEST_CHARACTER)
    return next((at for at in (*back, *ahead) if is_boundary(text, at, start)), limit)
