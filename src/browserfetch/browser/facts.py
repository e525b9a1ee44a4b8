"""What the running browser is and has, for `doctor`."""

from dataclasses import dataclass
from importlib.resources import files

from playwright.async_api import Error

from browserfetch.browser.pool import Pool
from browserfetch.errors import BrowserLost

_SAMPLES = {"A": "Latin", "漢": "Chinese and Japanese", "한": "Korean", "😀": "emoji"}


@dataclass(frozen=True)
class Facts:
    executable: str
    version: str
    sandboxed: bool
    missing_fonts: list[str]


async def facts_of(pool: Pool) -> Facts:
    script = (files(__package__) / "scripts/fonts.js").read_text("utf-8")
    async with pool.lease() as tab:
        try:
            missing = await tab.page.evaluate(f"({script})", list(_SAMPLES))
        except Error as error:
            raise BrowserLost from error
        chromium = tab.chromium
        fonts = [_SAMPLES[each] for each in missing]
        return Facts(chromium.executable, chromium.browser.version, chromium.sandboxed, fonts)
