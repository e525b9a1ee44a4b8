"""Judges media queries for the screen that the browser would use: a light desktop window."""

import operator
import re
from functools import lru_cache

_SIZES = {"width": 1280.0, "height": 896.0}
_STATES = {
    "orientation": "landscape",
    "hover": "hover",
    "any-hover": "hover",
    "pointer": "fine",
    "any-pointer": "fine",
    "prefers-color-scheme": "light",
    "prefers-reduced-motion": "no-preference",
    "prefers-contrast": "no-preference",
    "forced-colors": "none",
    "scripting": "none",
}
_COMPARE = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_LENGTH = re.compile(r"(-?\d*\.?\d+)(px|r?em|ch|ex|pt)?")
_PIXELS = {None: 1, "px": 1, "pt": 4 / 3, "em": 16, "rem": 16, "ch": 8, "ex": 8}
_MAX_QUERY = 500


@lru_cache(maxsize=1024)
def pixels(length: str) -> float | None:
    """None for what only layout can tell, such as `50%` or `calc(1px + 2vw)`."""
    found = _LENGTH.fullmatch(length) if len(length) < 30 else None
    return float(found[1]) * _PIXELS[found[2]] if found else None


def applies(queries: str) -> bool | None:
    """Whether a list such as `print, (min-width: 60em)` holds. None if that cannot be told."""
    return _applies(queries.lower()) if len(queries) <= _MAX_QUERY else None


@lru_cache(maxsize=256)
def _applies(queries: str) -> bool | None:
    verdicts = {_query(query.strip()) for query in re.split(r",|\bor\b", queries)}
    return True if True in verdicts else None if None in verdicts else False


def _query(query: str) -> bool | None:
    negated = query.startswith(("not ", "not("))
    terms = re.split(r"\band\b", query.removeprefix("not").removeprefix("only"))
    verdicts = {_term(term.strip()) for term in terms}
    verdict = False if False in verdicts else None if None in verdicts else True
    return verdict if verdict is None else verdict != negated


def _term(term: str) -> bool | None:
    if not term.startswith("("):
        return term in ("", "all", "screen")
    feature = "".join(term.strip("()").split()).replace("device-", "")
    name, _, value = feature.partition(":")
    if name in _STATES:
        return _STATES[name] == value if value else _STATES[name] not in ("none", "no-preference")
    if name[:4] in ("min-", "max-"):
        feature = f"{name[4:]}{'>=' if name[:4] == 'min-' else '<='}{value}"
    parts = re.split(r"([<>]=?)", feature)  # As in `40em<=width<60em`.
    sides = [_SIZES.get(part, pixels(part)) for part in parts[::2]]
    known = [side for side in sides if side is not None]
    if len(known) < max(2, len(sides)):
        return None
    return all(_COMPARE[sign](known[at], known[at + 1]) for at, sign in enumerate(parts[1::2]))
