"""What a screenshot cannot show: the warnings that a fetch would give, and why it is blank."""

from typing import TYPE_CHECKING

from browserfetch.images.blank import only_colour
from browserfetch.options import ScreenshotOptions
from browserfetch.pipeline.job import Job
from browserfetch.results import Diagnostic, Image, PageWarning

if TYPE_CHECKING:
    from browserfetch.browser.visit import Visit

MAX_TEXT = 8_000
"""Characters up to which a page is read beside its viewport's shot. No wall has more."""
MAX_TEXT_IF_TILED = 100_000

_WHITE = (255, 255, 255)
_OF_THE_PAGE = ("BOT_CHECK", "LOGIN_WALL", "CONSENT_WALL", "MORE_PAGES", "LITTLE_TEXT")


async def glance(visit: "Visit", options: ScreenshotOptions) -> str:
    """The page's HTML if it is short. Call it before the camera hides anything."""
    from browserfetch.browser.snapshot import Snapshots

    most = MAX_TEXT_IF_TILED if options.full_page else MAX_TEXT
    return await Snapshots(visit).take_if_short(most)


async def warnings_of(job: Job, html: str, url: str) -> list[PageWarning]:
    from browserfetch.readers.html.read import read_html

    if not html:
        return []
    page = await job.compute(len(html), read_html, html, url, rendered=True)
    return [each for each in page.warnings if each.code in _OF_THE_PAGE]


def is_blank(images: list[Image], options: ScreenshotOptions) -> bool:
    """A later tile, or an element, may well be of one colour."""
    first = None if options.start_tile else only_colour(images[0])
    if first is None or (options.selector and first != _WHITE):
        return False
    return all(only_colour(each) == first for each in images[1:])


def why_blank(found: list[Diagnostic], has_text: bool) -> str:
    """A failed script or request for data explains an error better than the other way round."""

    def rank(each: Diagnostic) -> int:
        if each.kind == "request":
            return 3 if " of image " in each.message or " of font " in each.message else 0
        return 1 if each.kind == "exception" else 2

    causes = [str(each) for each in sorted(found, key=rank)[:2]]
    if causes:
        return f"The image is blank. The likely cause: {'; '.join(causes)}"
    if has_text:
        return "The image is blank, though the page has text. It may be covered or out of view."
    return "The image is blank. No script or request failed, so wait_for or actions may help."
