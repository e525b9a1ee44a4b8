"""Says how to get what is missing, in words that fit however this package was installed."""

import json
import os
import shlex
import sys
from contextlib import suppress
from importlib.util import find_spec

from browserfetch.errors import FetchError, InvalidOption


def require(
    extra: str, purpose: str, *modules: str, error: type[FetchError] = InvalidOption
) -> None:
    if missing := [name for name in modules if find_spec(name) is None]:
        raise error(f"{purpose} needs {', '.join(missing)}: {_how_to_get(extra)}")


def own_command(arguments: str) -> str:
    """By its full path, since uvx, `pipx run` and an inactive venv put nothing on the PATH."""
    from importlib import metadata

    with suppress(metadata.PackageNotFoundError):
        for file in metadata.files("browserfetch") or ():
            if file.parts[-2:] == ("bin", "browserfetch"):
                return f"{shlex.quote(os.path.normpath(file.locate()))} {arguments}"
    return f"{shlex.quote(sys.executable)} -m browserfetch {arguments}"


def _how_to_get(extra: str) -> str:
    """With the place that this copy came from, which installers record (PEP 610).

    The bare name is never suggested: on PyPI it is not ours.
    """
    from importlib import metadata

    origin = {}
    with suppress(metadata.PackageNotFoundError):
        origin = json.loads(
            metadata.distribution("browserfetch").read_text("direct_url.json") or "{}"
        )
    if not origin or origin.get("dir_info", {}).get("editable"):
        return f"in your clone of browserfetch, run pip install '.[{extra}]'"
    url = origin["url"]
    if vcs := origin.get("vcs_info"):
        revision = vcs.get("requested_revision")
        url = f"{vcs['vcs']}+{url}" + (f"@{revision}" if revision else "")
    requirement = shlex.quote(f"browserfetch[{extra}] @ {url}")
    return f"give {requirement} to uvx --from, pipx install --force or pip install"
