import asyncio
import os
import threading
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from browserfetch.cli import console, session_client
from browserfetch.cli.console import counted
from browserfetch.cli.flags import flags_of, only_set
from browserfetch.cli.rows import is_csv_name
from browserfetch.client.fetcher import network_of
from browserfetch.errors import NoMatch, Timeout
from browserfetch.network.logins import Logins
from browserfetch.policy.rules import Policy
from browserfetch.policy.urls import Url, parse_typed
from browserfetch.settings import Settings

if TYPE_CHECKING:
    from browserfetch.browser.login import Login

_SETTINGS = ("chromium", "sandbox", "user_agent", "locale", "proxy", "ca_bundle")


@click.command("login")
@click.argument("url")
@click.option(
    "-o", "--output", type=click.Path(dir_okay=False, path_type=Path),
    help="Add the login to this file, which any command takes as --storage-state.",
)  # fmt: skip
@click.option(
    "--session", metavar="NAME", envvar="BROWSERFETCH_SESSION",
    help="Give the login to this session.",
)  # fmt: skip
@click.option(
    "--from-browser", is_flag=True,
    help="Open no window: take this site's login from your running Chrome. First allow remote "
    "debugging there, at chrome://inspect/#remote-debugging.",
)  # fmt: skip
@click.option(
    "--user-data-dir", type=click.Path(file_okay=False, exists=True, path_type=Path),
    help="With --from-browser: Chrome's folder, if it is not the usual one.",
)  # fmt: skip
@click.option(
    "--timeout", type=click.FloatRange(min=0, min_open=True), default=600, metavar="N",
    help="Seconds to wait for the person.  [default: 600]",
)  # fmt: skip
@flags_of(Policy)
@flags_of(Settings, _SETTINGS)
@console.reporting()
def command(
    url: str,
    output: Path | None,
    session: str | None,
    from_browser: bool,
    user_data_dir: Path | None,
    timeout: float,
    **values: Any,
) -> None:
    """Open a window for a person to sign in, and keep the login in a file or a session."""
    if not (output or session):
        raise click.UsageError("Say where to keep the login: -o FILE or --session NAME.")
    if is_csv_name(output):
        raise click.UsageError("A login is saved as JSON. Use a .json name.")
    if user_data_dir and not from_browser:
        raise click.UsageError("--user-data-dir can only be used with --from-browser.")
    if session:
        session_client.checked_name(session)
    policy = Policy(**only_set({name: values.pop(name) for name in Policy.model_fields}))
    settings = Settings(**only_set(values), storage_state=None, cookies_file=None)
    # Read first, so that nobody signs in only to hear that the file is of another kind.
    kept = Logins(
        settings, output if output and output.is_file() and output.stat().st_size else None
    )
    start = parse_typed(url)
    login = console.run(_get(policy, settings, start, from_browser, user_data_dir, timeout))
    _tell(login, start)
    if output:
        kept.add(login.state)
        with suppress(OSError):  # Saving reports it.
            output.parent.mkdir(parents=True, exist_ok=True)
        kept.save(output)
        console.remark(f"Saved. Use it with --storage-state {output}, and keep it secret.")
    if session:
        with session_client.ask(session, {"login": login.state}, start=True):
            console.remark(f"Commands with --session {session} are now logged in.")


async def _get(
    policy: Policy,
    settings: Settings,
    url: Url,
    from_browser: bool,
    user_data_dir: Path | None,
    timeout: float,
) -> "Login":
    from browserfetch.browser.login import from_chrome, in_window

    network = network_of(policy, settings)
    network.rules.check_host(url.host, url.port)
    try:
        async with asyncio.timeout(timeout):
            if from_browser:
                return await from_chrome(url, user_data_dir, console.remark)
            return await in_window(network, settings, url, _on_enter(), console.remark)
    except TimeoutError:
        raise Timeout(f"{timeout:g} s passed, and nothing was saved. Raise --timeout.") from None


def _on_enter() -> asyncio.Event:
    """Never set if stdin is empty, as it is when an agent runs the command."""
    loop, pressed = asyncio.get_running_loop(), asyncio.Event()

    def wait() -> None:
        with suppress(OSError, RuntimeError):  # No stdin; the loop has ended.
            if os.read(0, 1024):
                loop.call_soon_threadsafe(pressed.set)

    threading.Thread(target=wait, daemon=True).start()
    return pressed


def _tell(login: "Login", url: Url) -> None:
    """Names what was taken, and shows no value."""
    state, lines = login.state, list[str]()
    for domain in sorted({each["domain"] for each in state["cookies"]}):
        names = sorted(each["name"] for each in state["cookies"] if each["domain"] == domain)
        lines.append(f"{counted(len(names), 'cookie')} of {domain}: {', '.join(names)}")
    for storage in state["origins"]:
        for kind in ("localStorage", "sessionStorage", "indexedDB"):
            if names := [each["name"][:60] for each in storage.get(kind, [])]:
                more = f" and {len(names) - 10:,} more" if len(names) > 10 else ""
                lines.append(f"{kind} of {storage['origin']}: {', '.join(names[:10])}{more}")
    if not lines:
        raise NoMatch(
            f"The browser has no cookie or storage for {url.origin}, so nothing was saved. "
            "Sign in first, and give the URL as the address bar shows it."
        )
    console.remark("Took:")
    for line in lines:
        console.remark("  " + " ".join(line.split()))
    if login.skipped:
        named = ", ".join(sorted(login.skipped))
        console.remark(f"Left out, as too large or not plain data: indexedDB {named}")
