"""One request to the model: a checked JSON reply or MODEL_FAILED, and where its quotes stand."""

import re
import secrets
from collections.abc import Awaitable, Callable, Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeVar

import anyio
from pydantic import BaseModel, ValidationError

from browserfetch.document.cuts import Span
from browserfetch.errors import FetchError, ModelFailed, TooLarge
from browserfetch.llm.providers import Provider, failure
from browserfetch.options import describe

if TYPE_CHECKING:
    from pydantic_ai.messages import ModelResponse
    from pydantic_ai.models import Model

REQUESTS_AT_ONCE = 4
MOST_PARTS = 100
OVERLAP = 1_000

_LETTER = re.compile(r"[^\W_]")

Reply = TypeVar("Reply", bound=BaseModel)
Item = TypeVar("Item")
Outcome = TypeVar("Outcome")


class Unusable(Exception):
    """A reply that cannot be used. The model is told the `detail`; callers only the `reason`."""

    def __init__(self, reason: str, detail: str = "") -> None:
        super().__init__(reason)
        self.reason, self.detail = reason, detail


def enclose(text: str) -> str:
    """Page text between tags that the page cannot guess, and so cannot close."""
    tag = f"page-{secrets.token_hex(6)}"
    return f"<{tag}>\n{text}\n</{tag}>"


def parts_of(text: str, window: int) -> list[str]:
    """Overlapping parts, so that a sentence cut by one is whole in the next."""
    overlap = min(OVERLAP, window // 4)
    starts = range(0, max(1, len(text) - overlap), window - overlap)
    if len(starts) > MOST_PARTS:
        raise TooLarge(
            f"The model would need {len(starts)} requests for this page; the limit is "
            f"{MOST_PARTS}. Take less with section, selector or max_length, or raise model_window."
        )
    return [text[start : start + window] for start in starts]


async def for_each(
    items: Sequence[Item], work: Callable[[Item], Awaitable[Outcome]]
) -> list[Outcome]:
    """A few at a time, in order. The first failure stops the rest."""
    outcomes: dict[int, Outcome] = {}
    failures: list[FetchError] = []
    waiting = enumerate(items)

    async def worker() -> None:
        try:
            for index, item in waiting:
                outcomes[index] = await work(item)
        except FetchError as error:
            failures.append(error)
            group.cancel_scope.cancel()

    async with anyio.create_task_group() as group:
        for _ in range(REQUESTS_AT_ONCE):
            group.start_soon(worker)
    if failures:
        raise failures[0]
    return [outcomes[index] for index in range(len(items))]


def _parse(response: "ModelResponse", shape: type[Reply]) -> Reply:
    if response.finish_reason == "content_filter":
        raise ModelFailed("The model refused to read this page. Try another model.")
    if response.finish_reason == "length":
        raise ModelFailed("The model's reply was cut off. Ask for less, or lower model_window.")
    text = response.text or ""
    try:
        # Models like to wrap JSON in a code fence or a sentence.
        return shape.model_validate_json(text[text.find("{") : text.rfind("}") + 1])
    except ValidationError as error:
        raise Unusable("it was not the JSON that was asked for", describe(error)) from None


class Chat:
    def __init__(self, provider: Provider) -> None:
        self._provider = provider
        self._model: Model | None = None
        self._connecting = anyio.Lock()
        self._can_constrain = True

    async def ask(
        self,
        instructions: str,
        message: str,
        shape: type[Reply],
        check: Callable[[Reply], Outcome],
        *,
        constrain: bool = True,
    ) -> Outcome:
        """What `check` makes of the reply. An unusable reply gets one more try."""
        schema = shape.model_json_schema() if constrain else None
        try:
            return check(_parse(await self.send(instructions, message, schema), shape))
        except Unusable as first:
            message += f"\n\nYour last reply was refused: {first.reason}. {first.detail}"
        try:
            return check(_parse(await self.send(instructions, message, schema), shape))
        except Unusable as second:
            raise ModelFailed(
                f"The model's reply was unusable twice: {second.reason}. Try a stronger model."
            ) from None

    async def send(
        self, instructions: str, message: str, schema: dict[str, Any] | None = None
    ) -> "ModelResponse":
        try:
            model = await self._connect()
            if not (schema and self._can_constrain):
                return await _request(model, instructions, message, None)
            return await self._constrained(model, instructions, message, schema)
        except Exception as error:  # noqa: BLE001 - any client can be passed in, with any errors.
            raise failure(error) from None

    async def _constrained(
        self, model: "Model", instructions: str, message: str, schema: dict[str, Any]
    ) -> "ModelResponse":
        from pydantic_ai.exceptions import ModelHTTPError

        try:
            return await _request(model, instructions, message, schema)
        except ModelHTTPError as error:
            if error.status_code not in (400, 422):
                raise
        # Many compatible servers refuse structured output. The instructions ask for JSON anyway.
        response = await _request(model, instructions, message, None)
        self._can_constrain = False
        return response

    async def _connect(self) -> "Model":
        async with self._connecting:
            if self._model is None:
                # The imports take seconds, for which the event loop must not stand still.
                connect = self._provider.connect
                self._model = await anyio.to_thread.run_sync(connect, abandon_on_cancel=True)
            return self._model

    async def aclose(self) -> None:
        self._model = None
        await self._provider.aclose()


async def _request(
    model: "Model", instructions: str, message: str, schema: dict[str, Any] | None
) -> "ModelResponse":
    from pydantic_ai.direct import model_request
    from pydantic_ai.messages import ModelRequest, SystemPromptPart, UserPromptPart
    from pydantic_ai.models import ModelRequestParameters
    from pydantic_ai.output import OutputObjectDefinition

    parameters = ModelRequestParameters()
    if schema and model.profile.get("supports_json_schema_output"):
        output = OutputObjectDefinition(schema, name="reply", strict=True)
        parameters = ModelRequestParameters(output_mode="native", output_object=output)
    text = message.encode(errors="replace").decode()
    request = ModelRequest([SystemPromptPart(instructions), UserPromptPart(text)])
    return await model_request(model, [request], model_request_parameters=parameters)


def _letters(text: str) -> str:
    # One for one, so that offsets hold: "İ" alone grows when lowered, and "Σ" has two forms.
    return "".join(_LETTER.findall(text)).replace("İ", "i").lower().replace("ς", "σ")


def _occurrences(text: str, part: str) -> Iterator[Span]:
    return (found.span() for found in re.finditer(re.escape(part), text)) if part else iter(())


class Locator:
    """Models drop Markdown marks and change spacing and case, so only letters must agree."""

    def __init__(self, text: str) -> None:
        self.text = text

    @cached_property
    def _letters(self) -> str:
        return _letters(self.text)

    @cached_property
    def _offsets(self) -> list[int]:
        return [letter.start() for letter in _LETTER.finditer(self.text)]

    def find(self, copied: str) -> list[Span]:
        """Every place where it stands, exact copies first."""
        loose = _occurrences(self._letters, _letters(copied))
        return [
            *_occurrences(self.text, copied.strip()),
            *((self._offsets[start], self._offsets[end - 1] + 1) for start, end in loose),
        ]
