"""Reads the data that a script spells out, without running it."""

import json
import re
from collections.abc import Iterator

from browserfetch.readers.openapi.load import might_be_description

# An unclosed string or comment runs to its limit, so that no stretch is scanned twice.
_TOKEN = re.compile(
    r"""//[^\n]*+|/\*.*?(?:\*/|\Z)"""
    r"""|("(?:[^"\\\n]++|\\.)*+"?|'(?:[^'\\\n]++|\\.)*+'?|`(?:[^`\\]++|\\.)*+`?"""
    r"""|-?(?:\d++\.?\d*+|\.\d++)(?:[eE][-+]?\d++)?|[\w$]++|![01]|\S)""",
    re.S,
)
_ESCAPE = re.compile(r"\\(?:u([\da-fA-F]{4})|x([\da-fA-F]{2})|(.))", re.S)
_ESCAPED = {"n": "\n", "t": "\t", "r": "\r", "b": "", "f": "", "\n": ""}
_CONSTANTS = {"!0": "true", "!1": "false", "undefined": "null"}


def tokens_of(script: str) -> list[str]:
    return list(filter(None, _TOKEN.findall(script)))


def is_string(token: str) -> bool:
    return len(token) > 1 and token[0] in "\"'`" and token[0] == token[-1]


def unquoted(token: str) -> str:
    if not is_string(token):
        return token
    text = _ESCAPE.sub(_unescaped, token[1:-1])
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _unescaped(match: re.Match[str]) -> str:
    digits = match[1] or match[2]
    return chr(int(digits, 16)) if digits else _ESCAPED.get(match[3], match[3])


def candidates(script: str) -> Iterator[str]:
    """The JSON or YAML of each object literal or string that may be a description."""
    tokens = tokens_of(script)
    opened: list[int] = []
    wanted = None
    for at, token in enumerate(tokens):
        if token == "{":
            opened.append(at)
        elif token == "}" and opened:
            if opened.pop() == wanted and wanted is not None:
                yield _as_json(tokens[wanted : at + 1])
                wanted = None
        elif wanted is None and token == ":" and opened:
            if might_be_description("".join(tokens[at - 1 : at + 3])[:60]):
                wanted = opened[-1]
        elif wanted is None and len(token) > 30 and might_be_description(token):
            yield unquoted(token)


def _as_json(tokens: list[str]) -> str:
    """Code among the data makes the result invalid, and it is then passed over."""
    written = []
    for token, following in zip(tokens, [*tokens[1:], ""], strict=True):
        if is_string(token) or following == ":":
            written.append(json.dumps(unquoted(token)))
        elif not (token == "," and following in ("}", "]")):
            written.append(_CONSTANTS.get(token) or re.sub(r"^(-?)\.", r"\g<1>0.", token))
    text = " ".join(written)
    try:
        json.loads(text)
    except (ValueError, RecursionError):
        return ""
    return text
