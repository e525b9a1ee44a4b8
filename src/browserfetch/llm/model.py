"""What the Fetcher asks of a language model. Its deadline cancels these calls from outside."""

from collections.abc import Iterable
from typing import Any

from pydantic import BaseModel

from browserfetch.errors import ModelFailed
from browserfetch.llm.chat import Chat
from browserfetch.llm.providers import Provider
from browserfetch.llm.screening import Screener
from browserfetch.results import Answer, Page
from browserfetch.settings import Settings

VERDICTS_SHARE = 1 / 16
"""The part of `cache_bytes` that screening's verdicts may take."""

_GUESS = """\
The message is a question for a keyword search of a manual. Do not answer it. Guess three to six \
words or names that the manual's own answer uses, in the language of the question.

Reply with one JSON object and nothing else: {"keywords": "the words, with spaces between"}"""


class _Guess(BaseModel):
    keywords: str


class LanguageModel:
    def __init__(self, settings: Settings, client: object | None = None) -> None:
        self._settings = settings
        self._chat = Chat(Provider(settings, client))
        reject = settings.screening == "reject"
        room = int(settings.cache_bytes * VERDICTS_SHARE)
        self._screener = Screener(self._chat, settings.model_window, room, reject=reject)

    async def ping(self) -> None:
        await self._chat.send("Reply with one word.", "Say OK.")

    async def screen(self, page: Page) -> Page:
        """The page without suspected injections. Offsets still count the content as it was."""
        return page if self._settings.screening == "off" else await self._screener.page(page)

    async def screen_text(self, text: str) -> str:
        return (await self.screen_texts([text])).get(text, text)

    async def screen_texts(self, texts: Iterable[str]) -> dict[str, str]:
        """Those of the texts that hold a suspected injection, each with what is left of it."""
        return {} if self._settings.screening == "off" else await self._screener.clean(texts)

    async def answer(self, page: Page, prompt: str | None, schema: dict[str, Any] | None) -> Answer:
        from browserfetch.llm.answering import Question

        return await Question(self._chat, prompt, schema).answer(page, self._settings.model_window)

    async def keywords(self, question: str) -> str:
        """A guess at the words that the answer uses, or "". The model sees no page for it."""
        try:
            return await self._chat.ask(_GUESS, question, _Guess, lambda it: it.keywords[:200])
        except ModelFailed:
            return ""  # The question alone will do. A model that is down fails again later.

    async def aclose(self) -> None:
        await self._chat.aclose()
