"""Fits the advice in a message to the arguments that its reader can pass.

Messages are written for the Python API. A tool offers only some of its options, and a command
spells them as flags. A message says what happened first, and advises in later sentences.
"""

import re
from collections.abc import Callable, Collection, Mapping

from browserfetch.options import FetchOptions, ScreenshotOptions

_LOGINS = ("cookies", "headers", "storage_state")
_OPTIONS = {*FetchOptions.model_fields, *ScreenshotOptions.model_fields, *_LOGINS}
_VALUE = r'"[^"]*"|\w+'
_NAME = re.compile(rf"(?<![\w-])(?P<name>{'|'.join(_OPTIONS)}|action)\b(?:=(?P<value>{_VALUE}))?")
_ADVISES = re.compile(
    r"^(Pass|Use|Try|Set|Raise|Check it|Take less|Fetch a|To go on|To get)\b|"
    r"^(Call again|Or use|controls)\b|"
    r"\b(may (help|open|get round)|would press)\b"
)
# An action in JSON quotes the page, whose full stops end no sentence.
_SENTENCE = re.compile(r"(?:\{\"type\".*\}|[^.]|\.(?! ))+\.?", re.DOTALL)

# This advises another call, whose argument it is.
_OF_SCREENSHOT = re.compile(r"(?<=screenshot) with start_tile=\d+")

_NO_LOGIN = "This tool cannot log in: the user can, with `browserfetch login`."
_NO_ACTIONS = "Acting on the page would get more, and the user has not allowed it."


def for_tool(message: str, offered: Collection[str]) -> str:
    instead = {"actions": _NO_ACTIONS} | dict.fromkeys(_LOGINS, _NO_LOGIN)
    return " ".join(_fitted(message, offered, instead, lambda found: found[0]))


def for_command(message: str, offered: Collection[str]) -> str:
    sentences = _fitted(message, offered, {}, _as_flag)
    if any("cookies" in _named(each) for each in sentences[1:] if _ADVISES.search(each)):
        sentences.append("`browserfetch login` gets them from a person.")
    return " ".join(sentences)


def for_route(message: str, spellings: Mapping[str, str]) -> str:
    """For another service's API. `spellings` has its words for an option, or for `option=value`."""

    def spelled(found: re.Match[str]) -> str:
        return spellings.get(found[0]) or spellings.get(found["name"]) or found[0]

    offered = {each.partition("=")[0] for each in spellings}
    return " ".join(_fitted(_OF_SCREENSHOT.sub("", message), offered, {}, spelled))


def _fitted(
    message: str,
    offered: Collection[str],
    instead: dict[str, str],
    spelled: Callable[[re.Match[str]], str],
) -> list[str]:
    """Its sentences. Advice loses the options that are not offered, and has the rest `spelled`."""
    sentences = [each.strip() for each in _SENTENCE.findall(message)]
    kept = sentences[:1]
    for sentence in sentences[1:]:
        if not _ADVISES.search(sentence):
            kept.append(sentence)
            continue
        missing = [name for name in _named(sentence) if name not in offered]
        for name in missing:
            choice = rf"(?:set )?{name}\b(?:=(?:{_VALUE}))?"
            sentence = re.sub(rf"\b{choice}(, or | or |, )|(,? or |, ){choice}", "", sentence)
        # Some other choice is left, or else the sentence gives way to what can be done.
        left = _named(sentence)
        if missing and (not left or any(name not in offered for name in left)):
            sentence = instead.get(missing[0], "")
        sentence = _NAME.sub(spelled, sentence)
        kept += [sentence] if sentence and (not missing or sentence not in kept) else []
    return kept


def _named(sentence: str) -> list[str]:
    words = _OF_SCREENSHOT.sub("", sentence.partition("{")[0])
    return [re.sub("^action$", "actions", each["name"]) for each in _NAME.finditer(words)]


def _as_flag(found: re.Match[str]) -> str:
    """A plain word such as `timeout` reads as well as its flag, and may not be meant as one."""
    flag, value = found["name"].replace("_", "-"), found["value"]
    value = value and (value if " " in value else value.strip('"'))
    if "{" in found.string[: found.start()] or not (value or "-" in flag):
        return found[0]
    return {None: f"--{flag}", "True": f"--{flag}", "False": f"--no-{flag}"}.get(
        value, f"--{flag} {value}"
    )
