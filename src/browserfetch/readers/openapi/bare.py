"""Recognises a page that is nothing but a known viewer and the address of one description."""

import re
from itertools import pairwise

from browserfetch.readers.html import tree
from browserfetch.readers.html.metadata import resolver_of
from browserfetch.readers.openapi.literals import is_string, tokens_of, unquoted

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
