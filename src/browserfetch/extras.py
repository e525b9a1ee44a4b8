"""Says which extra is missing, without importing it."""

from importlib.util import find_spec

from browserfetch.errors import InvalidOption


def require(extra: str, purpose: str, *modules: str) -> None:
    if missing := [name for name in modules if find_spec(name) is None]:
        raise InvalidOption(
            f"{purpose} needs {', '.join(missing)}: in your clone of browserfetch, run "
            f"pip install '.[{extra}]'"
        )
