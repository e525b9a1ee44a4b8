"""Flags derived from the option, settings and policy models, so that each is declared once."""

import json
import logging
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, Literal, TypeVar, get_args, get_origin

import click
from pydantic import BaseModel
from pydantic.fields import FieldInfo

from browserfetch.cli import console
from browserfetch.policy.rules import Policy
from browserfetch.settings import Settings, variables_of

Command = TypeVar("Command", bound=Callable[..., Any])
Values = dict[str, Any]

# Keys stay out of the command line, where other users of the machine can read them.
_SETTINGS_AS_FLAGS = (
    "chromium", "sandbox", "concurrency", "max_bytes", "user_agent", "locale", "timezone",
    "proxy", "ca_bundle", "storage_state", "cookies_file", "ranker", "model", "screening",
)  # fmt: skip
_PATH_SETTINGS = ("ca_bundle", "storage_state", "cookies_file", "cache_dir")
_PATH_OR_NAME_SETTINGS = ("chromium", "embedding_model")


def _pairs(separator: str) -> Callable[[Any], dict[str, str]]:
    def parse(given: tuple[str, ...]) -> dict[str, str]:
        parts = [
            each for item in given for each in (item.split(";") if separator == "=" else [item])
        ]
        split = [each.partition(separator) for each in parts if each.strip()]
        if not all(found for _, found, _ in split):
            raise click.BadParameter(f"give NAME{separator}VALUE")
        return {name.strip(): value.strip() for name, _, value in split}

    return parse


def _json(given: str) -> Any:
    """JSON itself, or a file that holds it."""
    try:
        return json.loads(given if given.lstrip()[:1] in "[{" else console.read(Path(given)))
    except (OSError, ValueError) as error:
        raise click.BadParameter(f"give JSON, or a file of JSON ({error})") from None


def _actions(given: tuple[str, ...]) -> list[Any]:
    values = map(_json, given)
    return [each for value in values for each in (value if isinstance(value, list) else [value])]


def _hosts(given: tuple[str, ...]) -> str:
    return ",".join(given)


# For the fields that are no plain value: the flags, the metavar, whether it repeats, the parser.
_SPECIAL: dict[str, tuple[list[str], str, bool, Callable[[Any], Any]]] = {
    "headers": (["-H", "--header"], "'NAME: VALUE'", True, _pairs(":")),
    "cookies": (["--cookie"], "NAME=VALUE", True, _pairs("=")),
    "actions": (["--action"], "JSON", True, _actions),
    "login_actions": (["--login-action"], "JSON", True, _actions),
    "output_schema": (["--output-schema"], "JSON|FILE", False, _json),
    "extract": (["--extract"], "JSON|FILE", False, _json),
    "limits": (["--limits"], "JSON", False, _json),
    "allow_private": (["--allow-private"], "HOST", True, _hosts),
    "allow_hosts": (["--allow-host"], "HOST", True, _hosts),
    "deny_hosts": (["--deny-host"], "HOST", True, _hosts),
}


def flags_of(
    model: type[BaseModel], names: Iterable[str] | None = None
) -> Callable[[Command], Command]:
    """One flag for each field, or for the named ones. A flag that is not given is None."""

    def decorate(command: Command) -> Command:
        for name in reversed(list(model.model_fields if names is None else names)):
            command = _flag(name, model.model_fields[name])(command)
        return command

    return decorate


def operator_flags(command: Command) -> Command:
    """The policy, the common settings and --verbose. `operator_values` reads them."""
    verbose = click.option(
        "-v", "--verbose", is_flag=True, expose_value=False, callback=_log_more,
        help="Log each fetch to stderr.",
    )  # fmt: skip
    return flags_of(Policy)(flags_of(Settings, _SETTINGS_AS_FLAGS)(verbose(command)))


def operator_values(values: Values) -> tuple[Policy, Settings]:
    """Takes the operator's flags out of `values`. Those not given come from the environment."""
    policy = only_set({name: values.pop(name) for name in Policy.model_fields})
    settings = only_set(
        {name: values.pop(name) for name in Settings.model_fields if name in values}
    )
    if remote := console.caller.get():
        policy = variables_of(Policy, remote.environment) | policy
        settings = variables_of(Settings, remote.environment) | settings
        for name, value in settings.items():
            may_be_path = name in _PATH_OR_NAME_SETTINGS and (remote.cwd / value).exists()
            if name in _PATH_SETTINGS or (may_be_path and "/" in value):
                settings[name] = str(remote.cwd / value)
    return Policy(**policy), Settings(**settings)


def only_set(values: Values) -> Values:
    """Leaves out the flags that were not typed."""
    return {name: value for name, value in values.items() if value is not None}


def _flag(name: str, field: FieldInfo) -> Callable[[Command], Command]:
    flag, text = name.replace("_", "-"), field.description or ""
    if name in _SPECIAL:
        flags, metavar, repeats, parse = _SPECIAL[name]
        return click.option(
            *flags, name, metavar=metavar, multiple=repeats, help=text,
            callback=lambda _, __, value: parse(value) if value else None,
        )  # fmt: skip
    if field.annotation == tuple[str, ...]:
        return click.option(
            f"--{flag}", name, metavar="TEXT", multiple=True, help=f"{text} May be repeated.",
            callback=lambda _, __, value: value or None,
        )  # fmt: skip
    if field.annotation is bool:
        spelled = f"--{flag}/--no-{flag}" if field.default else f"--{flag}"
        return click.option(spelled, name, is_flag=True, default=None, help=text)
    if isinstance(field.default, int | float | str) and len(str(field.default)) < 20:
        text += f"  [default: {field.default}]"
    if get_origin(field.annotation) is Literal:
        choices = click.Choice(get_args(field.annotation), case_sensitive=False)
        return click.option(f"--{flag}", name, type=choices, help=text)
    kinds = {field.annotation, *get_args(field.annotation)}
    return click.option(
        f"--{flag}", name, metavar="N" if kinds & {int, float} else "TEXT", help=text
    )


def _log_more(_: click.Context, __: click.Parameter, verbose: bool) -> None:
    if remote := console.caller.get():
        remote.verbose = verbose
    elif verbose:
        logging.getLogger("browserfetch").setLevel(logging.INFO)
