"""Makes the bold, italics and strikes of a draft line such that a parser pairs them as we do.

The rules are CommonMark's, in "Emphasis and strong emphasis". Where a pair would not hold,
punctuation moves out of it: `a**(b)**c` becomes `a(**b**)c`. If that is not enough, bold and
italics are left off, and a strike becomes `<del>`, since it changes the meaning.
"""

import re
from itertools import takewhile
from unicodedata import category

from browserfetch.document import signs as s
from browserfetch.support.patterns import regex

PAIRS = {
    "strong": (s.STRONG * 2, s.STRONG_END * 2),
    "em": (s.EM, s.EM_END),
    "del": (s.DEL * 2, s.DEL_END * 2),
}
_MOST_ROUNDS = 4
"""Leaving one pair off may break the next. After this many rounds, all are left off."""

_OPEN, _CLOSE = s.STRONG + s.EM + s.DEL, s.STRONG_END + s.EM_END + s.DEL_END
_STARS = s.STRONG + s.STRONG_END + s.EM + s.EM_END
_SIGN = regex(f"[{_OPEN}{_CLOSE}]")
_STRIKES = s.DEL + s.DEL_END
_UNSURE = regex(
    rf"""[{_OPEN}{_CLOSE}](?:
          (?<=[^\s{_OPEN}][{_OPEN}])
        | (?<=[{_CLOSE}])(?:[^\s{_CLOSE},.:;)]|(?<![^\W_].)(?<![^\W_][{_CLOSE}].)[,.:;)])
        | (?<=[{_STRIKES}])[{_STARS}]
        | (?<=[{_STARS}])[{_STRIKES}]
    )""",
    re.X,
)
"""A pair is sure to hold if it has white space around it, or ends a word before a comma or stop."""
_RUNS = regex(f"[{_STARS}]+|[{_STRIKES}]+")
_STRESSED = [regex(f"({start})([^{end[0]}]*+)({end})") for start, end in PAIRS.values()]
_NEEDLESS = regex("|".join(f"{start}{end}|{end}{start}" for start, end in PAIRS.values()))
_INSTEAD = {s.DEL: s.DEL_TAG, s.DEL_END: s.DEL_END_TAG}


def stressed(kind: str, draft: str) -> str:
    """Stress within stress of the same kind adds nothing."""
    start, end = PAIRS[kind]
    return f"{start}{draft.replace(start, '').replace(end, '')}{end}"


def settled(draft: str) -> str:
    """`draft` is a whole line, whose text is not yet escaped."""
    if not ((s.STRONG in draft or s.EM in draft or s.DEL in draft) and _UNSURE.search(draft)):
        return draft
    for _ in range(_MOST_ROUNDS):
        for pairs in _STRESSED:
            draft = pairs.sub(_narrowed, _joined(draft))
        if not (failed := _failures(draft := _joined(draft))):
            return draft
        draft = _without(draft, failed)
    return _without(draft, {sign.start() for sign in _SIGN.finditer(draft)})


def _joined(draft: str) -> str:
    """Without empty pairs, and with those that touch made one."""
    for _ in PAIRS:
        draft = _NEEDLESS.sub("", draft)
    return draft


def _narrowed(pair: re.Match[str]) -> str:
    """The pair, after the punctuation that touches a letter outside it has moved out."""
    (start, text, end), line = pair.groups(), pair.string
    alike = _STRIKES if start[0] == s.DEL else _STARS
    before = line[max(0, pair.start() - 6) : pair.start()].rstrip(alike)[-1:]
    after = line[pair.end() : pair.end() + 6].lstrip(alike)[:1]
    is_bracketed = text and category(text[0]) in ("Ps", "Pi") and category(text[-1]) in ("Pe", "Pf")
    head = tail = ""
    if _is_letter(before) or (is_bracketed and _is_letter(after)):
        head, text = _peeled(text)
    if _is_letter(after) or (is_bracketed and head):
        tail, text = (each[::-1] for each in _peeled(text[::-1]))
    if start[0] == s.DEL and not text:  # The punctuation is what was struck out.
        return pair[0]
    return f"{head}{start}{text}{end}{tail}"


def _peeled(text: str) -> tuple[str, str]:
    """The punctuation that it starts with, and the rest, which keeps any stars among that."""
    head = "".join(takewhile(lambda each: each in _STARS or _is_movable(each), text))
    return _SIGN.sub("", head), "".join(_SIGN.findall(head)) + text[len(head) :]


def _is_movable(character: str) -> bool:
    if character.isascii():
        return character in "\"'(),.:;?%/ "
    return category(character)[0] in "PZ"


def _is_letter(character: str, symbols: bool = True) -> bool:
    """Neither space nor punctuation. Symbols, such as £, were letters until CommonMark 0.31."""
    if character.isascii():
        return character.isalnum()
    return not character.isspace() and category(character)[0] not in ("P" if symbols else "PS")


def _flanks(inside: str, outside: str) -> set[bool]:
    """Whether a run of marks can start or end the text inside, by each version of CommonMark."""
    return {
        bool(inside.strip()) and (_is_letter(inside, each) or not _is_letter(outside, each))
        for each in (True, False)
    }


def _failures(draft: str) -> set[int]:
    """The offsets of the signs of each pair that a parser might not pair."""
    failed: set[int] = set()
    unclosed: list[tuple[int, int, set[bool]]] = []  # An offset, its run's length, if it can close.
    for run in _RUNS.finditer(draft):
        start, end = run.span()
        before, after, length = draft[start - 1 : start], draft[end : end + 1], end - start
        opens, closes = _flanks(after, before), _flanks(before, after)
        for at in range(start, end):
            if draft[at] in _CLOSE:
                opener, its_length, its_closes = unclosed.pop()
                is_barred = True in opens | its_closes and _are_barred(its_length, length)
                if opener in failed or False in closes or is_barred:
                    failed |= {opener, at}
                continue
            # A run that could close one that is still open would do so.
            would_close = True in closes and any(
                not _are_barred(its_length, length)
                for other, its_length, _ in unclosed
                if other < start and (draft[other] in _STARS) == (draft[at] in _STARS)
            )
            if False in opens or would_close:
                failed.add(at)
            unclosed.append((at, length, closes))
    return failed


def _are_barred(first: int, second: int) -> bool:
    """Whether runs of these lengths cannot pair if either can both open and close."""
    return (first + second) % 3 == 0 and first % 3 != 0


def _without(draft: str, offsets: set[int]) -> str:
    def instead(sign: re.Match[str]) -> str:
        at = sign.start()
        if at not in offsets:
            return sign[0]
        return "" if draft[at - 1 : at] == sign[0] else _INSTEAD.get(sign[0], "")

    return _SIGN.sub(instead, draft)
