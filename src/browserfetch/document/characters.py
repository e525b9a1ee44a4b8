"""Takes out the characters that no reader sees."""

from browserfetch.support.patterns import regex

# These may hide an instruction or drive a terminal.
_UNSEEN = regex(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\xad\u200b\u202d\u202e\u2060-\u2064\ufeff"
    "\ud800-\udfff\U000e0000-\U000e007f]"
)


def visible(text: str) -> str:
    return text if text.isprintable() else _UNSEEN.sub("", text)


def one_line(text: str) -> str:
    line = " ".join(text.split())
    return line if line.isprintable() else " ".join(visible(line).split())
