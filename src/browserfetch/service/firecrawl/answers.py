"""The formats that a model writes."""

from typing import TYPE_CHECKING, Any

from browserfetch.errors import NoMatch
from browserfetch.results import Page
from browserfetch.service.firecrawl.bodies import Format

if TYPE_CHECKING:
    from browserfetch.llm.model import LanguageModel

_SUMMARY = "Summarise the page in a short paragraph."
_ANY_OBJECT = {"type": "object"}


async def answers_of(
    model: "LanguageModel", page: Page, formats: dict[str, Format], warnings: list[str]
) -> dict[str, Any]:
    data: dict[str, Any] = {}
    for name, asked in formats.items():
        if name in ("json", "extract"):
            prompt = "\n\n".join(filter(None, [asked.system_prompt, asked.prompt])) or None
            try:
                data[name] = (
                    await model.answer(page, prompt, asked.json_schema or _ANY_OBJECT)
                ).data
            except NoMatch:
                data[name] = None
                warnings.append(f"{name} is null: the model found nothing that fits the schema.")
        elif name == "summary":
            data[name] = (await model.answer(page, _SUMMARY, None)).text
        elif name in ("question", "query"):
            answer = await model.answer(page, asked.question or asked.prompt, None)
            data["answer"] = (
                "\n\n".join(answer.quotes) if asked.mode == "directQuote" else answer.text
            )
    return data
