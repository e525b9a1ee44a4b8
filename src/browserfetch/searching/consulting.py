"""Where a model reads a search's result: it screens the passages, and answers from them."""

from typing import TYPE_CHECKING

from browserfetch.results import Page, PageWarning, Passage, SearchResult
from browserfetch.searching import reply

if TYPE_CHECKING:
    from browserfetch.llm.model import LanguageModel

_REDACTED = "Text that looked like a prompt injection was removed."


async def consult(
    model: "LanguageModel", result: SearchResult, query: str, size: int
) -> SearchResult:
    texts = (text for p in result.passages for text in (p.url, p.title, *p.headings, p.content))
    if cleaned := await model.screen_texts(texts):
        passages = [_cleaned(each, cleaned) for each in result.passages if each.url not in cleaned]
        status = result.content.partition("\n")[0]
        result = result.model_copy(
            update={
                "content": reply.content(status, passages)[:size],
                "passages": passages,
                "warnings": [*result.warnings, PageWarning(code="REDACTED", message=_REDACTED)],
            }
        )
    if not result.passages:
        return result
    url = result.passages[0].url
    page = Page(url=url, requested_url=url, status=200, content=reply.written(result.passages))
    return result.model_copy(update={"answer": await model.answer(page, query, None)})


def _cleaned(passage: Passage, cleaned: dict[str, str]) -> Passage:
    title, content, *headings = (
        cleaned.get(text, text) for text in (passage.title, passage.content, *passage.headings)
    )
    return Passage(url=passage.url, title=title, headings=headings, content=content)
