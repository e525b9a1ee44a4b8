"""Refuses a malformed selector before any page is asked for, so that a batch says so once.

Nothing is refused here that a fetch would accept. A read's `selector` and `exclude` are matched by
lexbor, which can be asked now. The rest go to the browser, which knows pseudo-classes that lexbor
does not (`:lang(en)`), so only their syntax is checked.
"""

import re

from selectolax.lexbor import LexborHTMLParser, SelectolaxError

from browserfetch.errors import InvalidOption
from browserfetch.options import FetchOptions, ScreenshotOptions, VisitOptions
from browserfetch.readers.html.parts.read import as_css
from browserfetch.support.patterns import regex

# The browser closes whatever is still open at the end: `a[href="x` is valid.
_ESCAPE = regex(r"\\(?:[0-9a-f]{1,6}\s?|.|$)", re.I | re.S)
_STRING_OR_COMMENT = regex(r"""("[^"]*"?|'[^']*'?)|/\*.*?(?:\*/|$)""", re.S)
_ARGUMENTS = regex(r"\([^()]*(?:\)|$)")
_PSEUDO = regex(r"::?[\w-]+|&[\w-]*")


def check_selectors(options: VisitOptions) -> None:
    """Raises InvalidOption for a selector that would fail on every page."""
    chosen = [("selector", options.selector), ("exclude", options.exclude)]
    if isinstance(options, FetchOptions) and (extract := options.extract):
        fields = (as_css(each.selector) for each in extract.fields.values())
        chosen += [("extract", each) for each in (extract.rows, *fields)]
    live = [("wait_for", options.wait_for), *(("actions", a.selector) for a in options.actions)]
    for option, selector in chosen + live:
        in_browser = isinstance(options, ScreenshotOptions) or (option, selector) in live
        if selector and not (_parses(selector) or (in_browser and _parses(_skeleton(selector)))):
            raise InvalidOption(f"{option}: {selector!r} is not a valid CSS selector.")


def _skeleton(selector: str) -> str:
    """`p:lang(en) > a[href="x` becomes `p.x > a[href=""]`."""
    text = _STRING_OR_COMMENT.sub(
        lambda found: '""' if found[1] else "", _ESCAPE.sub("x", selector)
    )
    while (shorter := _ARGUMENTS.sub("", text)) != text:
        text = shorter
    return _PSEUDO.sub(".x", text) + "]" * (text.rfind("[") > text.rfind("]"))


def _parses(selector: str) -> bool:
    try:
        LexborHTMLParser("").css(selector)
    except (SelectolaxError, UnicodeError):
        return False
    return True
