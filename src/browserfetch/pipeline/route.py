"""Chooses between plain HTTP and the browser. fallback.py decides it where a request has failed.

A single page is judged by its markup. Where many pages of a site are read, the first page of each
template is read both ways, and the template's other pages take the route that gave more.

What must hold: rendering never makes a page worse.
"""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from functools import partial

from browserfetch.document.links import words_of
from browserfetch.document.model import Document, PageWarning
from browserfetch.errors import BrowserUnavailable, FetchError, NoMatch, PageCrashed
from browserfetch.network.download import Download
from browserfetch.options import FetchOptions
from browserfetch.pipeline import plain, rendered
from browserfetch.pipeline.edits import checking_for_edits
from browserfetch.pipeline.files import read_file
from browserfetch.pipeline.job import Job
from browserfetch.pipeline.plain import Markup
from browserfetch.pipeline.readings import Reading, for_error_page
from browserfetch.policy.urls import Url
from browserfetch.runtime.session import Template
from browserfetch.wholeness import compare, lacks_something

MAX_TEMPLATES = 20
"""Templates kept for one origin. A site with more has little in common from page to page."""
MAX_TRIALS = 2
"""Comparisons of one template that may fail before its pages are judged by their markup."""
MIN_GAIN = 4
"""Words that the browser must add to count. Fewer are an ornament, such as a date or a counter."""
LITTLE = 200
"""Characters under which a page is next to empty."""

_FELL_BACK = (
    "The browser showed less than the page's HTML holds, so that was read instead. "
    "Whatever its scripts would add is missing."
)
_FAILURES = frozenset(("REQUEST_FAILED", "REQUEST_BLOCKED", "NOT_SETTLED"))
_WALLS = frozenset(("BOT_CHECK", "LOGIN_WALL", "CONSENT_WALL"))


async def read(  # noqa: C901
    job: Job, options: FetchOptions, validators: dict[str, str] | None
) -> Reading:
    # 1. Ask over plain HTTP or, failing that, by the browser. A file needs no rendering.
    by_browser = None if options.render == "never" else partial(_from_the_start, options=options)
    async with checking_for_edits(job):
        found = await plain.download(job, options, validators, by_browser)
    if isinstance(found, Reading):
        return found
    if isinstance(found, Download):
        return await read_file(job, options, found)
    if job.refuses(found.download):
        return await _despite_status(job, options, found)
    if not (found.download.ok or (found.survey.shell and found.survey.scripted)):
        # The caller wants error pages as results, but meant its actions for the real page.
        options = options.model_copy(update={"wait_for": None, "actions": []})
        options = await for_error_page(job, options, found.html)
    download, survey = found.download, found.survey
    may_render = options.render != "never" and not download.truncated
    if may_render and options.must_render:
        return await _render_or_markup(job, options, found)

    # 2. A page's own source, such as Markdown or an API description, beats reading it.
    if not job.extras.markup and (source := await plain.own_source(job, options, found)):
        return source

    # 3. Render it if its markup lacks something: by the look of it, or as its template has shown.
    if not found.lacks_content:
        found = await plain.with_resources(job, options, found)
    by_trial = may_render and not options.device
    if by_trial and (compared := await _by_template(job, options, found)):
        return compared
    needs_browser = found.lacks_content or (options.device and found.adapts_to_screen)
    if needs_browser and (whole := await _render_if_possible(job, options, found)):
        return whole

    # 4. Otherwise the markup is the page, unless a script would show more of it.
    try:
        sent = await plain.read(job, options, found)
    except NoMatch:
        if may_render and survey.scripted:  # A script may yet make the selected element.
            return await rendered.read(job, options, download)
        raise
    if may_render and not found.lacks_content:
        return await _render_if_hidden(job, options, found, sent)
    return sent


async def _render_or_markup(job: Job, options: FetchOptions, markup: Markup) -> Reading:
    """The rendered page or, with a warning, its markup if the scripts left less than that has."""
    source = markup.download
    # The markup is no fallback for a hash route, or for a page that the caller acts on.
    if options.needs_live_page or markup.is_hash_route or options.format == "html":
        return await rendered.read(job, options, source)
    try:
        drawn = await rendered.read(job, options, source)
    except (NoMatch, PageCrashed):
        if sent := await _as_sent(job, options, markup, LITTLE):
            return sent
        raise
    same_page = drawn.url.without_query == source.url.without_query
    needed = _length_to_beat(drawn.document, job.warnings, same_page)
    # What `noscript` holds is for those who cannot draw the page, so it never beats a drawn one.
    own_text = markup.survey.most_text - markup.survey.noscript_text
    if needed is None or drawn.images or (own_text < needed and _was_drawn(drawn.document)):
        return drawn
    return await _as_sent(job, options, markup, needed) or drawn


async def _as_sent(job: Job, options: FetchOptions, markup: Markup, least: int) -> Reading | None:
    """The plain reading, if it has at least so much text."""
    if markup.survey.most_text >= least:
        with suppress(NoMatch):
            sent = await plain.read(job, options, markup)
            if _text_length(sent.document) >= least:
                job.warn("NOT_RENDERED", _FELL_BACK)
                return replace(sent, from_source_alone=False)
    return None


async def _from_the_start(job: Job, _failed: Url, options: FetchOptions) -> Reading:
    """Another site's page may have named the URL that failed, so it must not get our headers."""
    return await rendered.read(job, options, job.url)


async def _despite_status(job: Job, options: FetchOptions, markup: Markup) -> Reading:
    """An error page that is a shell may be an app's deep link. Any other is an error."""
    download, survey = markup.download, markup.survey
    is_app = survey.shell and survey.scripted and not (download.truncated or download.challenge)
    if is_app and options.render != "never":
        with suppress(BrowserUnavailable):
            return await rendered.read(job, options, download)
    raise await job.status_error(download)


async def _render_if_possible(job: Job, options: FetchOptions, markup: Markup) -> Reading | None:
    """The rendered page or, with a warning, None where the markup will have to do."""
    why = "It needs the browser, which render=never and truncate rule out."
    try:
        if options.render != "never" and not markup.download.truncated:
            return await _render_or_markup(job, options, markup)
    except BrowserUnavailable as error:
        if markup.survey.shell:
            raise
        why = error.message
    job.warn("NOT_RENDERED", f"Part of the page is missing. {why}")
    return None


async def _render_if_hidden(
    job: Job, options: FetchOptions, markup: Markup, sent: Reading
) -> Reading:
    """Renders a page that a script would show or let us into. Without a browser, `sent` stands."""
    is_check = any(each.code == "BOT_CHECK" for each in sent.document.warnings)
    if _hides_text(sent.document) or (is_check and markup.survey.scripted):
        with suppress(BrowserUnavailable):
            return await _render_or_markup(job, options, markup)
    return sent


async def _by_template(job: Job, options: FetchOptions, markup: Markup) -> Reading | None:
    """Reads the page by the route that its template needs, or returns None if that is unknown."""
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
    if template.needs_browser and (whole := await _render_if_possible(job, options, markup)):
        return whole
    if not template.needs_browser and (options.selector or options.extract):
        return None  # A script may yet make its element.
    sent = await plain.read(job, options, markup)
    if template.needs_browser:
        return sent
    return await _render_if_hidden(job, options, markup, sent)


def _template_of(job: Job, options: FetchOptions, markup: Markup) -> Template | None:
    survey, origin = markup.survey, markup.download.url.origin
    if not (job.bulk and job.bulk.reads_many(job.url.origin)) or options.format == "html":
        return None
    if not survey.scripted or survey.shell or markup.is_hash_route:
        return None
    known = job.session.templates.setdefault(origin, {})
    # That one page's signs of a gap were false says nothing of a page with other signs.
    key = (survey.template, survey.gap, options.main_content, options.selector)
    return known.setdefault(key, Template()) if len(known) < MAX_TEMPLATES else known.get(key)


async def _compare(job: Job, options: FetchOptions, markup: Markup, template: Template) -> Reading:
    as_sent, as_drawn = job.on_trial(), job.on_trial()
    sent = await plain.read(as_sent, options, markup)
    drawn = await _render_or_markup(as_drawn, options, markup)
    gained = compare(sent.document, drawn.document).added >= MIN_GAIN
    codes = [each.code for each in as_drawn.warnings + drawn.document.warnings]
    failed = lacks_something(codes, rendered=True)
    if gained or not failed:
        template.needs_browser = gained
    # A page whose markup shows a gap keeps the warning that the browser could not fill it.
    use_drawn = gained or (failed and markup.lacks_content) or _hides_text(sent.document)
    job.accept(as_drawn if use_drawn else as_sent)
    return drawn if use_drawn else sent


def _hides_text(plain: Document) -> bool:
    """Whether the plain reading found text that only the page's scripts would show."""
    return any(each.code == "NOT_RENDERED" for each in plain.warnings)


def _text_length(document: Document) -> int:
    return len(words_of(document.laid_out()))


def _was_drawn(drawn: Document) -> bool:
    """Whether the browser showed a page, however short, and no wall or bare error message."""
    is_walled = any(each.code in _WALLS for each in drawn.warnings)
    return _text_length(drawn) >= LITTLE // 4 and not is_walled


def _length_to_beat(drawn: Document, met: Iterable[PageWarning], same_page: bool) -> int | None:
    """How much text the plain reading needs in order to be the better one. None if none would do.

    Scripts that work may well remove text, such as a notice for readers who have none. So a page
    that loaded with no failure is believed, unless next to nothing is left of it.
    """
    length = _text_length(drawn)
    codes = {each.code for each in (*met, *drawn.warnings)}
    if codes & _WALLS:
        return max(2 * length, LITTLE)
    if not same_page:
        return None
    if codes & _FAILURES:
        return max(length * 5 // 4, length + LITTLE // 2)
    return max(3 * length, LITTLE) if length < LITTLE else None
