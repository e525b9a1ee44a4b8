"""The operating system's view of the driver and the browser: capping, watching and killing them."""

import sys
from contextlib import suppress

import psutil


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
