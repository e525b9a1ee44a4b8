"""Reads a page's scripts without running them: the descriptions that they spell out or name."""

import json
import re
from collections.abc import Iterator
from itertools import pairwise

from browserfetch.readers.html import tree
from browserfetch.readers.html.metadata import resolver_of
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

MAX_BARE_PAGE = 20_000

_BUNDLE = re.compile(
    r"(?:swagger-ui(?:-es)?-(?:bundle|standalone-preset)|redoc\.standalone|rapidoc-min)"
    r"(?:\.min)?\.js$|@scalar/api-reference(?:@[^/]+)?(?:/dist/browser/standalone(?:\.min)?\.js)?$"
    r"|@stoplight/elements(?:@[^/]+)?/web-components\.min\.js$"
)
_URL_ATTRIBUTES = {
    "redoc": "spec-url",
    "rapi-doc": "spec-url",
    "elements-api": "apidescriptionurl",
    "script#api-reference": "data-url",
}
# Everything that a quick start says around the options of its set-up call.
_SET_UP = re.compile(
    r"(?P<wrapped>window \. onload = (?:function \( \)|\( \) = >) \{ )?"
    r"(?:(?:const|let|var) \w+ = |window \. \w+ = )?"
    r"(?:SwaggerUIBundle \( |Scalar \. createApiReference \( S , |Redoc \. init \( (?P<first>S)"
    r"(?: , )?)(?:O(?: , document \. (?:getElementById|querySelector) \( S \))?)?(?: ,)? \)(?: ;)?"
    r"(?: window \. \w+ = \w+(?: ;)?)?(?(wrapped) \}(?: ;)?)"
)
_OTHER_SOURCES = frozenset(("urls", "spec", "sources", "content", "configUrl", "proxyUrl"))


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


def named_description(html: str, url: str) -> str | None:
    """The description's address if the page holds nothing else; None on any doubt."""
    if len(html) > MAX_BARE_PAGE or "?" in url.partition("#")[0].rstrip("?"):
        return None
    root = tree.parse(html)
    named: list[str | None] = [
        node.attrs.get(name)
        for selector, name in _URL_ATTRIBUTES.items()
        for node in root.css(selector)
    ]
    scripts = root.css("script")
    sources = [src for node in scripts if (src := tree.attribute(node, "src"))]
    if not sources or not all(_BUNDLE.search(src.partition("?")[0]) for src in sources):
        return None
    named += [_url_in(tokens) for node in scripts if (tokens := tokens_of(node.text()))]
    resolve = resolver_of(root, url)
    if len(named) != 1 or not named[0] or _has_more(root):
        return None
    address = resolve(named[0]).partition("#")[0]
    return address if address.startswith(("http://", "https://")) else None


def _has_more(root: tree.Node) -> bool:
    if root.css("iframe, frame, object, embed, template, [onload], meta[http-equiv=refresh i]"):
        return True
    settings = (tree.attribute(n, "data-configuration") for n in root.css("[data-configuration]"))
    if any({"url", *_OTHER_SOURCES} & set(map(unquoted, tokens_of(each))) for each in settings):
        return True
    tree.remove_all(root, "head, script, style, noscript")
    return bool(tree.words(root))


def _url_in(tokens: list[str]) -> str | None:
    """The address in a script that consists of one set-up call."""
    span = _options_span(tokens)
    options = tokens[span]
    outside = [*tokens[: span.start], *["O"] * bool(options), *tokens[span.stop :]]
    call = _SET_UP.fullmatch(" ".join("S" if is_string(token) else token for token in outside))
    keys = {unquoted(key) for key, following in pairwise(options) if following == ":"}
    if not call or keys & _OTHER_SOURCES or _runs_code(options):
        return None
    values = [
        options[at + 2 : at + 4]
        for at, pair in enumerate(pairwise(options))
        if (unquoted(pair[0]), pair[1]) == ("url", ":")
    ]
    if call["first"]:
        values.append([next(filter(is_string, outside)), ","])
    if len(values) != 1 or values[0][1:] not in ([","], ["}"]):
        return None
    literal = values[0][0]
    return unquoted(literal) if is_string(literal) and "${" not in literal else None


def _runs_code(options: list[str]) -> bool:
    """A call, a function or a spread could change the address or draw text."""
    return "(" in options or "=" in options or (".", ".") in pairwise(options)


def _options_span(tokens: list[str]) -> slice:
    """The first object literal that is passed to a call."""
    opening = (
        at + 1 for at, pair in enumerate(pairwise(tokens)) if pair in (("(", "{"), (",", "{"))
    )
    start, depth = next(opening, len(tokens)), 0
    for at in range(start, len(tokens)):
        depth += (tokens[at] == "{") - (tokens[at] == "}")
        if not depth:
            return slice(start, at + 1)
    return slice(len(tokens), len(tokens))
