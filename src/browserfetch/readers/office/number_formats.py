"""Shows a cell's number as its format code says: 0.256 and `0.0%` give 25.6%.

A code has up to four sections, for positive numbers, negative ones, zero and text (ECMA-376 part 1,
18.8.31). Each code is parsed once, since a sheet may apply it a million times. Where Excel would
show a wrong or empty cell, the value is kept: a loss that is only red gets its minus sign.
"""

import math
import operator
import re
from collections.abc import Callable
from datetime import datetime, timedelta
from decimal import ROUND_HALF_UP, Context, Decimal
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple

# Excel shows 14, 22 and the East Asian dates as the reader's country does, which no file stores.
BUILT_IN = dict.fromkeys((14, *range(27, 32), 34, 35, 36, *range(50, 59)), "yyyy-mm-dd") | {
    0: "General", 1: "0", 2: "0.00", 3: "#,##0", 4: "#,##0.00", 9: "0%", 10: "0.00%",
    5: "$#,##0;($#,##0)", 6: "$#,##0;($#,##0)",
    7: "$#,##0.00;($#,##0.00)", 8: "$#,##0.00;($#,##0.00)",
    11: "0.00E+00", 12: "# ?/?", 13: "# ??/??", 15: "d-mmm-yy", 16: "d-mmm", 17: "mmm-yy",
    18: "h:mm AM/PM", 19: "h:mm:ss AM/PM", 20: "h:mm", 21: "h:mm:ss", 22: "yyyy-mm-dd h:mm",
    32: "h:mm", 33: "h:mm:ss", 37: "#,##0;(#,##0)", 38: "#,##0;(#,##0)",
    39: "#,##0.00;(#,##0.00)", 40: "#,##0.00;(#,##0.00)",
    41: "#,##0;(#,##0);-", 42: "$#,##0;$(#,##0);$-",
    43: "#,##0.00;(#,##0.00);-", 44: "$#,##0.00;$(#,##0.00);$-",
    45: "mm:ss", 46: "[h]:mm:ss", 47: "mm:ss.0", 48: "##0.0E+0", 49: "@",
}  # fmt: skip
EPOCH = datetime(1899, 12, 30)
DAYS_TO_1904 = 1462

_LONGEST_CODE = 255
# Not shown are a colour, and the name of a Japanese era, since its year is given in full.
_TOKEN = re.compile(
    r'"(?P<quoted>[^"]*)"?|\\(?P<escaped>.)|\[\$(?P<currency>[^\]-]*)[^\]]*\]|(?P<blank>[_*].)'
    r"|\[(?P<test>[<>=]{1,2} *-?\d+\.?\d*)\]|(?P<G>general|@)|(?P<E>e[-+])"
    r"|(?P<D>\[(?:h+|m+|s+)\]|am/pm|a/p|y+|m+|d+|h+|s+|(?<![#0?])e+(?![-+]))"
    r"|(?P<unshown>\[[^\]]*\]|g+(?=e))|(?P<other>.)",
    re.I | re.S,
)
_TEST = re.compile(r"([<>=]+) *(.*)")
_TESTS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_TESTS |= {"=": operator.eq, "<>": operator.ne}
_FRACTION = re.compile(r"(?:(0[0,]*)[^0/]+)?(0+)/([01]+)")
_PADDING = {"0": "0", "#": "", "?": ""}
_DECIMALS = Context(prec=1000, rounding=ROUND_HALF_UP)
_MONTHS = "January February March April May June July August September October November December"
_DAYS = "Monday Tuesday Wednesday Thursday Friday Saturday Sunday"
_MONTH_NAMES, _DAY_NAMES = _MONTHS.split(), _DAYS.split()
_UNITS = {"m": "month", "d": "day", "h": "hour", "n": "minute", "s": "second"}
_SECONDS = {"h": 3600, "m": 60, "s": 1}

Show = Callable[[float], str]


class _Token(NamedTuple):
    kind: str
    """0 for a digit's place, 1 for a literal digit, L for other literal text, D for a part of a
    date, E for an exponent and G for General. The signs `.,%/` are their own kinds."""
    text: str


def _shape(tokens: list[_Token]) -> str:
    return "".join([token.kind for token in tokens])


def general(value: float) -> str:
    """All that Excel keeps. How much of it Excel shows depends on the column's width."""
    return f"{value:.15g}"


@lru_cache(maxsize=1024)
def formatter(code: str, date1904: bool = False) -> Show:
    sections, tests = _parsed(code if len(code) <= _LONGEST_CODE else "General")
    shows = [_section(tokens, date1904) for tokens in sections]
    if not tests:
        tests = [[], [(operator.ge, 0.0)], [(operator.gt, 0.0), (operator.lt, 0.0)]][len(shows) - 1]
    elif len(tests) == 1 and len(shows) == 3:
        tests.append((operator.lt, 0.0))

    def section_for(value: float) -> Show:
        passed = (show for show, (test, to) in zip(shows, tests, strict=False) if test(value, to))
        return next(passed, shows[-1])

    def is_marked(value: float, text: str) -> bool:
        # A section that also serves zero may differ from another only by a unit, as K from M.
        is_shared = section_for(value) is section_for(0)
        return _is_marked(text, section_for(-value)(-value)) and not (
            is_shared and set(text).isdisjoint("(-")
        )

    def show(value: float) -> str:
        try:
            section = section_for(value) if tests else shows[0]
            if value < 0 and isinstance(section, _Date) and section.has_day:
                return general(value)
            text = section(abs(value)).strip()
            if value < 0 and text and not is_marked(value, text):
                return f"-{text}" if text != section(0).strip() else text
        except (ArithmeticError, ValueError):  # Such as a date after the year 9999.
            return general(value)
        return text or (general(value) if value else "")

    return general if list(map(_shape, sections)) == ["G"] else show


def _is_marked(negative: str, positive: str) -> bool:
    """Whether a negative number has a sign, brackets or a word that its opposite would lack."""
    return any(not (each.isdigit() or each in " .,") for each in set(negative) - set(positive))


def _parsed(code: str) -> tuple[list[list[_Token]], list[tuple[Callable[..., bool], float]]]:
    """The sections for numbers, and the conditions under which the first ones apply."""
    sections: list[list[_Token]] = [[]]
    tests: list[tuple[Callable[..., bool], float]] = []
    for match in _TOKEN.finditer(code or "General"):
        name = match.lastgroup or ""
        text = match[name]
        if name == "test" and (test := _TEST.match(text)):
            tests.append((_TESTS.get(test[1], operator.eq), float(test[2])))
        elif name == "other" and text == ";":
            sections.append([])
        elif name == "other":
            kind = "0" if text in "0#?" else "1" if text in "123456789" else text
            sections[-1].append(_Token(kind if kind in "01.,%/" else "L", text))
        elif name == "blank":
            sections[-1].append(_Token("L", " " * (text[0] == "_")))
        elif name != "unshown":
            sections[-1].append(_Token(name if name in "GED" else "L", text))
    sections = [_with_plain_unit(each) for each in sections]
    if sections[1:] and _Token("G", "@") in sections[-1]:
        sections.pop()
    return sections[:3], tests


def _with_plain_unit(tokens: list[_Token]) -> list[_Token]:
    """Programs write `0.00 USD` with no quotes. In a date, only a second's decimals are places."""
    shape = _shape(tokens)
    if "0" not in re.sub(r"D\.0+", "", shape):
        return tokens
    return [_Token("L", each.text) if each.kind == "D" else each for each in tokens]


def _section(tokens: list[_Token], date1904: bool) -> Show:
    shape = _shape(tokens)
    if "D" in shape and "G" not in shape:
        return _Date(tokens, date1904)
    if "G" in shape or "0" not in shape:
        return lambda value: "".join([general(value) if k == "G" else t for k, t in tokens])
    if match := _FRACTION.search(shape):
        return _fraction(tokens, match)
    if "E" in shape:
        return _scientific(tokens, shape.index("E"))
    return _fixed(tokens)


def _fixed(tokens: list[_Token]) -> Show:
    shape = _shape(tokens)
    point = shape.index(".") if "." in shape else len(shape)
    # A comma between places groups the digits, and each one after the last place divides by 1,000.
    thousands = sum(map(len, re.findall(r"(?<=0),+(?![0,])", shape)))
    scale, is_grouped = 2 * shape.count("%") - 3 * thousands, "0,0" in shape[:point]
    shown = [(at, e) for at, e in enumerate(tokens) if e.kind != "," or "0" not in shape[:at]]
    whole = [token for at, token in shown if at < point]
    decimals = [token for at, token in shown if at > point]
    if "0" not in shape[:point]:
        whole.append(_Token("0", "#"))
    places = [token.text for token in decimals if token.kind == "0"]
    unit, kept = Decimal(1).scaleb(-len(places)), len("".join(places).rstrip("#?"))
    width = len("".join([token.text for token in whole if token.kind == "0"]).lstrip("#?"))

    def show(value: float) -> str:
        exact = Decimal(f"{value:.15g}").scaleb(scale).quantize(unit, context=_DECIMALS)
        before, _, after = f"{exact:f}".partition(".")
        before = f"{int(before):,}" if is_grouped else before
        text = _filled(whole, before.lstrip("0").zfill(width)) + "." * (point < len(shape))
        digits = iter(after.rstrip("0").ljust(kept, "0"))
        return text + "".join([next(digits, "") if k == "0" else t for k, t in decimals])

    return show


def _filled(tokens: list[_Token], digits: str) -> str:
    """Puts the digits in their places from the right. The first place takes all that are left."""
    first = next((at for at, token in enumerate(tokens) if token.kind == "0"), -1)
    parts = [token.text for token in tokens]
    for at in range(len(tokens) - 1, -1, -1):
        if tokens[at].kind == "0":
            taken, digits = (digits, "") if at == first else (digits[-1:], digits[:-1])
            parts[at] = taken or _PADDING[parts[at]]
    return "".join(parts)


def _scientific(tokens: list[_Token], at: int) -> Show:
    mantissa, letter, plus = _fixed(tokens[:at]), tokens[at].text[0], tokens[at].text[1]
    shape = _shape(tokens[:at])
    step, decimals = (part.count("0") for part in shape.partition(".")[::2])

    def show(value: float) -> str:
        rounded = float(f"{value:.{decimals}e}") if step < 2 else value
        power = math.floor(math.log10(rounded)) // max(step, 1) * max(step, 1) if value else 0
        sign = "-" if power < 0 else plus.strip("-")
        exponent = _filled(tokens[at + 1 :], str(abs(power)))
        return f"{mantissa(float(Decimal(value).scaleb(-power)))}{letter}{sign}{exponent}"

    return show


def _fraction(tokens: list[_Token], match: re.Match[str]) -> Show:
    def text(start: int, end: int | None) -> str:
        return "".join([token.text for token in tokens[start:end]])

    before, after, below = text(0, match.start()), text(match.end(), None), text(*match.span(3))

    def show(value: float) -> str:
        if below.isdigit() and int(below):
            top, bottom = math.floor(value * int(below) + 0.5), int(below)
        else:
            top, bottom = Fraction(value).limit_denominator(10 ** len(below) - 1).as_integer_ratio()
        whole, top = divmod(top, bottom) if match[1] else (0, top)
        parts = [str(whole)] * bool(whole or not top) + [f"{top}/{bottom}"] * bool(top)
        return before + " ".join(parts) + after

    return show


class _Date:
    def __init__(self, tokens: list[_Token], date1904: bool) -> None:
        self._offset = DAYS_TO_1904 * date1904
        self._parts: list[tuple[str, str]] = []
        """Each field's name in lower case, or else some literal text."""
        fields = [token.text.lower() for token in tokens if token.kind == "D"]
        self._is_twelve_hour = "am/pm" in fields or "a/p" in fields
        self._decimals = at = 0
        for kind, text in tokens:
            if kind == "D":
                # An "m" is a minute after an hour or before a second, and otherwise a month.
                near = fields[at - 1].strip("[")[0] if at else "", "".join(fields[at + 1 : at + 2])
                is_minute = fields[at] in ("m", "mm") and (near[0] == "h" or near[1][:1] == "s")
                name = fields[at].replace("m", "n") if is_minute else fields[at]
                self._parts.append((name, text))
                at += 1
            elif kind == "0" and at and "s" in fields[at - 1] and self._decimals < 3:
                self._parts.append((str(self._decimals), ""))
                self._decimals += 1
            else:
                self._parts.append(("", text))
        self.has_day = any(name.startswith(("y", "e", "m", "d")) for name, _ in self._parts)
        """If not, it is a length of time, which may be negative."""

    def __call__(self, value: float) -> str:
        seconds = round(value * 86400, self._decimals)
        # Excel counts a 29 February 1900, so the days before it are one later than they seem.
        days = self._offset or int(value < 60)
        moment = EPOCH + timedelta(days, seconds)
        return "".join([self._field(e, t, moment, seconds) if e else t for e, t in self._parts])

    def _field(self, name: str, written: str, moment: datetime, seconds: float) -> str:
        match name[0], len(name):
            case "[", length:
                return str(int(seconds // _SECONDS[name[1]])).zfill(length - 2)
            case "a", _:
                return written.split("/")[moment.hour >= 12]
            case (("y" | "e") as letter, length):
                return str(moment.year)[2 * (letter == "y" and length < 3) :]
            case "m", length if length > 2:
                return _MONTH_NAMES[moment.month - 1][: {3: 3, 5: 1}.get(length)]
            case "d", length if length > 2:
                return _DAY_NAMES[moment.weekday()][: 3 if length == 3 else None]
            case "h", length if self._is_twelve_hour:
                return str(moment.hour % 12 or 12).zfill(min(length, 2))
        if name.isdigit():
            return f"{moment.microsecond:06}"[int(name)]
        return str(getattr(moment, _UNITS[name[0]])).zfill(min(len(name), 2))
