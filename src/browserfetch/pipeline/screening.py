"""Where a model reads what a call returns: screening it, and answering from it."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING

from browserfetch.errors import HttpStatus, NoMatch
from browserfetch.options import FetchOptions
from browserfetch.pipeline.stopwatch import Stopwatch
from browserfetch.results import Page, PageWarning, Screenshot

if TYPE_CHECKING:
    from browserfetch.llm.model import LanguageModel


async def consult(model: "LanguageModel", page: Page, options: FetchOptions) -> Page:
    page = await model.screen(page)
    if options.prompt is None and options.output_schema is None:
        return page
    answer = await model.answer(page, options.prompt, options.output_schema)
    return page.model_copy(update={"answer": answer})


async def screened(model: "LanguageModel", shot: Screenshot) -> Screenshot:
    """Screens a screenshot's title, diagnostics and warnings, which hold the page's words."""
    texts = [shot.title, *(each.message for each in shot.warnings)]
    texts += [text for each in shot.diagnostics for text in (each.message, each.url)]
    if not (cleaned := await model.screen_texts(texts)):
        return shot

    def clean(text: str) -> str:
        return cleaned.get(text, text)

    warnings = [each.model_copy(update={"message": clean(each.message)}) for each in shot.warnings]
    message = "Text that looked like a prompt injection was removed. The images are as they were."
    update = {
        "title": clean(shot.title),
        "warnings": [*warnings, PageWarning(code="REDACTED", message=message)],
        "diagnostics": [
            each.model_copy(update={"message": clean(each.message), "url": clean(each.url)})
            for each in shot.diagnostics
        ],
    }
    return shot.model_copy(update=update)


@asynccontextmanager
async def screening_errors(model: "LanguageModel | None", clock: Stopwatch) -> AsyncIterator[None]:
    """Screens the page's text in errors: an error page's body, or the headings a NoMatch lists."""
    try:
        yield
    except HttpStatus as error:
        if model:
            with clock.last_steps():
                error.body = await model.screen_text(error.body)
        raise
    except NoMatch as error:
        if model:
            with clock.last_steps():
                raise NoMatch(await model.screen_text(error.message)) from None
        raise
