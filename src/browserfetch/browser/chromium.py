"""One running browser and its driver, from launch to the last process gone.

`stop` may be called in any state, even after a failed start, and leaves no process or folder.
"""

import asyncio
import logging
import os
import secrets
import shutil
import sys
import tempfile
from collections.abc import Awaitable, Callable
from contextlib import suppress
from pathlib import Path

import anyio.to_thread
import psutil
from playwright.async_api import Browser, CDPSession, Error, Playwright, async_playwright

from browserfetch.browser import flags
from browserfetch.browser.find import find_chromium, use_unpacked_libraries
from browserfetch.errors import BrowserUnavailable
from browserfetch.network import identity
from browserfetch.network.gate import Gate
from browserfetch.settings import Settings
from browserfetch.support.extras import own_command

LAUNCH_SECONDS = 30
CLOSE_SECONDS = 3
PING_SECONDS = 10
MAX_TMPDIR_BYTES = 50
"""A socket's path has at most 104 bytes on macOS and 108 on Linux. Chromium adds about 45."""

SANDBOX_HINT = (
    "Run as an ordinary user with user namespaces enabled; docs/deployment.md has the flags "
    "for Docker and Ubuntu."
)

logger = logging.getLogger(__name__)


class Chromium:
    browser: Browser
    executable: str
    sandboxed: bool

    def __init__(self, settings: Settings, *, visible: bool = False) -> None:
        """A `visible` one has windows, for a person to sign in."""
        self._visible = visible
        self.dead = self.capped = False
        self.on_death: set[Callable[[], None]] = set()
        self._settings = settings
        self._driver: Playwright | None = None
        self._processes: ProcessTree | None = None
        self._session: CDPSession | None = None
        self._folder: str | None = None
        self._link: Path | None = None
        # It never gets a permit, so whatever Chromium asks for by itself goes nowhere.
        self._closed_gate = Gate()

    async def start(self, try_sandbox: bool) -> None:
        try:
            await self._closed_gate.open()
            self._folder = tempfile.mkdtemp(prefix="browserfetch-")
            self._driver = await start_driver()
            self.executable = find_chromium(
                self._settings.chromium, self._driver.chromium.executable_path, self._visible
            )
            await self._launch_sandboxed_if_possible(self._driver, self._folder, try_sandbox)
            identity.note_browser(self._settings, self.browser.version)
            self.browser.on("disconnected", lambda _: self._died())
            self._session = await self.browser.new_browser_cdp_session()
            processes = (await self._session.send("SystemInfo.getProcessInfo"))["processInfo"]
        except (Error, OSError) as error:
            reason = str(error).partition("\n")[0][:200]
            raise BrowserUnavailable(
                f"The browser did not start ({reason}). To mend it, run: {own_command('install')}"
            ) from error
        pid = next(each["id"] for each in processes if each["type"] == "browser")
        with suppress(psutil.Error, ValueError):  # A launcher may hide it in a container.
            self._processes = ProcessTree(pid, self._settings.page_memory)
            self.capped = self._processes.cap_memory()

    async def context_ids(self) -> list[str]:
        """As the browser counts them; Playwright's own list misses those that leaked."""
        assert self._session
        found: list[str] = (await self._session.send("Target.getBrowserContexts"))[
            "browserContextIds"
        ]
        return found

    async def kill_runaways(self) -> None:
        if self._processes:
            await anyio.to_thread.run_sync(self._processes.kill_runaways)

    async def ping(self) -> None:
        """Playwright says nothing when its driver dies or the browser hangs."""
        try:
            async with asyncio.timeout(PING_SECONDS):
                await self.context_ids()
        except (Error, OSError):
            self.kill()

    def kill(self) -> None:
        """Ends the browser at once. The driver stays for `stop`, to clear up after it."""
        if self._processes:
            self._processes.kill_browser()
        self._died()

    async def stop(self) -> None:
        try:
            if self._session and not self.dead:
                self._died()
                await _briefly(self.browser.close())
            self.kill()
            if self._driver:
                await _briefly(self._driver.stop())
        finally:
            self.kill()
            self._closed_gate.close()
            if self._processes:
                self._processes.kill_driver()
            if self._link:
                self._link.unlink(missing_ok=True)
            for folder in (self._folder, self._processes and self._processes.profile):
                if folder:
                    shutil.rmtree(folder, ignore_errors=True)

    def _died(self) -> None:
        self.dead = True
        while self.on_death:
            self.on_death.pop()()

    def _short_path(self, folder: str) -> str:
        """The full browser binds a socket under its TMPDIR, and aborts if the path is too long."""
        if os.name == "posix" and len(os.fsencode(folder)) > MAX_TMPDIR_BYTES:
            with suppress(OSError):  # The headless shell starts without it.
                link = Path("/tmp", f"browserfetch-{secrets.token_hex(8)}")
                link.symlink_to(folder)
                self._link = link
        return str(self._link or folder)

    async def _launch_sandboxed_if_possible(
        self, driver: Playwright, folder: str, try_sandbox: bool
    ) -> None:
        mode = self._settings.sandbox
        environment = flags.environment(self._visible) | {"TMPDIR": self._short_path(folder)}
        environment |= await anyio.to_thread.run_sync(flags.trust, self._settings, Path(folder))

        async def launch(sandbox: bool) -> None:
            self.sandboxed = sandbox
            self.browser = await driver.chromium.launch(
                executable_path=self.executable,
                chromium_sandbox=sandbox,
                headless=not self._visible,
                args=flags.GUARD_SWITCHES if self._visible else flags.SWITCHES,
                ignore_default_args=flags.IGNORED_DEFAULTS,
                proxy={"server": self._closed_gate.url, "bypass": flags.BYPASS_NOTHING},
                env=environment,
                artifacts_dir=folder,
                timeout=LAUNCH_SECONDS * 1000,
                # Signals are the host program's to handle; the browser ends with its pipe.
                handle_sigint=False,
                handle_sigterm=False,
                handle_sighup=False,
            )

        is_root = hasattr(os, "geteuid") and os.geteuid() == 0
        if mode != "off" and try_sandbox and not is_root:
            try:
                return await launch(sandbox=True)
            except Error as error:
                if "sandbox" not in str(error).lower():
                    raise
        if mode == "required":
            raise BrowserUnavailable(
                f"Chromium's sandbox is required and cannot start. {SANDBOX_HINT} "
                "To go without it, set BROWSERFETCH_SANDBOX=off."
            )
        if mode == "auto" and try_sandbox:
            logger.warning(
                "Chromium's sandbox cannot start, so it is off. %s "
                "BROWSERFETCH_SANDBOX=off silences this.",
                SANDBOX_HINT,
            )
        await launch(sandbox=False)


async def start_driver() -> Playwright:
    use_unpacked_libraries()
    try:
        async with asyncio.timeout(LAUNCH_SECONDS):
            return await async_playwright().start()
    except Exception as error:  # Playwright raises this very class when its driver exits.
        raise BrowserUnavailable(
            f"Playwright's driver did not start. To mend it, run: {own_command('install')}"
        ) from error


async def _briefly(closing: Awaitable[None]) -> None:
    with suppress(Error, OSError):
        async with asyncio.timeout(CLOSE_SECONDS):
            await closing


class ProcessTree:
    """The driver and everything under it, known by process and never by name."""

    def __init__(self, browser_pid: int, page_memory: int) -> None:
        self._page_memory = page_memory
        self._browser = psutil.Process(browser_pid)
        # A launcher script may stand between the driver and the browser.
        chain = [self._browser, *self._browser.parents()]
        self._chain = chain[: chain.index(psutil.Process())]
        switches = dict(each.partition("=")[::2] for each in self._browser.cmdline())
        profile = switches.get("--user-data-dir", "")
        self.profile = profile if "playwright_chromium" in profile else None
        """The driver's temporary folder, which stays behind if the driver is killed."""
        self._stopped: set[psutil.Process] = set()

    def cap_memory(self) -> bool:
        """Renderers fork from the zygotes, and inherit their hard limit. True if it holds."""
        if sys.platform != "linux":
            return False
        zygotes, capped = 0, 0
        for process in self._members():
            with suppress(psutil.Error, OSError, ValueError):
                if _is(process, "zygote"):
                    zygotes += 1
                    process.rlimit(psutil.RLIMIT_DATA, (self._page_memory, self._page_memory))
                    capped += 1
        return 0 < capped == zygotes

    def kill_runaways(self) -> None:
        """Kills a process that stays stopped, and a renderer past its memory where no cap holds."""
        stopped = set()
        for process in self._members():
            with suppress(psutil.Error):
                if process.status() == psutil.STATUS_STOPPED:
                    stopped.add(process)
                elif process.memory_info().rss > self._page_memory and _is(process, "renderer"):
                    process.kill()
        _kill(list(stopped & self._stopped))
        self._stopped = stopped

    def kill_browser(self) -> None:
        _kill([each for each in self._members() if each != self._chain[-1]])

    def kill_driver(self) -> None:
        _kill(self._chain[-1:])

    def _members(self) -> list[psutil.Process]:
        with suppress(psutil.Error):
            return [*self._browser.children(recursive=True), *self._chain]
        return self._chain


def _is(process: psutil.Process, kind: str) -> bool:
    return f"--type={kind}" in " ".join(process.cmdline())


def _kill(processes: list[psutil.Process]) -> None:
    for process in processes:
        with suppress(psutil.Error):
            process.kill()
