"""Chooses the route by trial where many pages of a site are read.

The first page of each template is read both ways. If the browser found more, the template's other
pages are rendered; if not, they are read as sent.
"""

import re
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field

import anyio

from browserfetch.document.figures import MARK
from browserfetch.errors import FetchError
from browserfetch.options import FetchOptions
from browserfetch.pipeline import plain, rendered
from browserfetch.pipeline.job import Job
from browserfetch.pipeline.plain import Markup
from browserfetch.pipeline.readings import Reading
from browserfetch.readers.html import routes
from browserfetch.wholeness import lacks_something

MAX_TEMPLATES = 20
"""For one origin. Past that its pages have little in common, and their markup alone decides."""
MAX_TRIALS = 2
"""Of one template, where each has failed or come only in part."""
MIN_GAIN = 4
"""Words. Fewer that only the browser shows are an ornament, such as a date or a counter."""

_TARGET = re.compile(r"\]\([^()\s]*+\)")


@dataclass
class _Template:
    needs_browser: bool | None = None
    trials: int = 0
    lock: anyio.Lock = field(default_factory=anyio.Lock)


Templates = dict[object, _Template]


async def read(job: Job, options: FetchOptions, markup: Markup) -> Reading | None:
    """None where the page's own markup has to decide."""
    template = _template_of(job, options, markup)
    if template is None:
        return None
    async with template.lock:
        if template.needs_browser is None and template.trials < MAX_TRIALS:
            template.trials += 1
            with suppress(FetchError):
                return await _compare(job, options, markup, template)
    if template.needs_browser is None:
        return None
    if template.needs_browser and (whole := await rendered.if_possible(job, options, markup)):
        return whole
    if not template.needs_browser and (options.selector or options.extract):
        return None  # A script may yet make its element.
    sent = await plain.read(job, options, markup)
    if template.needs_browser:
        return sent
    return await rendered.if_text_is_hidden(job, options, markup, sent)


def _template_of(job: Job, options: FetchOptions, markup: Markup) -> _Template | None:
    survey, origin = markup.survey, markup.download.url.origin
    if not (job.bulk and job.bulk.reads_many(job.url.origin)) or options.format == "html":
        return None
    if not survey.scripted or survey.shell or markup.is_hash_route:
        return None
    known = job.session.templates.setdefault(origin, {})
    # That one page's signs of a gap were false says nothing of a page with other signs.
    key = (survey.template, survey.gap, options.main_content, options.selector)
    return known.setdefault(key, _Template()) if len(known) < MAX_TEMPLATES else known.get(key)


async def _compare(job: Job, options: FetchOptions, markup: Markup, template: _Template) -> Reading:
    as_sent, as_drawn = job.on_trial(), job.on_trial()
    sent = await plain.read(as_sent, options, markup)
    drawn = await rendered.read_page(as_drawn, options, markup)
    gained = (_words(drawn) - _words(sent)).total() >= MIN_GAIN
    codes = [each.code for each in as_drawn.warnings + drawn.document.warnings]
    failed = lacks_something(codes, rendered=True)
    if gained or not failed:
        template.needs_browser = gained
    # A page whose markup shows a gap keeps the warning that the browser could not fill it.
    use_drawn = gained or (failed and markup.lacks_content) or routes.hides_text(sent.document)
    job.accept(as_drawn if use_drawn else as_sent)
    return drawn if use_drawn else sent


def _words(reading: Reading) -> Counter[str]:
    """In a script without spaces, each character counts as one."""
    text = _TARGET.sub("]", MARK.sub("", reading.document.content))
    return Counter(re.findall(r"[\u2e80-\u9fff]|[^\W_]+", text.casefold()))
