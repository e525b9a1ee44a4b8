"""Says which extra is missing, without importing it."""

from importlib.util import find_spec

from browserfetch.errors import FetchError, InvalidOption


def require(
    extra: str, purpose: str, *modules: str, error: type[FetchError] = InvalidOption
) -> None:
    if missing := [name for name in modules if find_spec(name) is None]:
        raise error(
            f"{purpose} needs {', '.join(missing)}: in your clone of browserfetch, run "
            f"pip install '.[{extra}]'"
        )
