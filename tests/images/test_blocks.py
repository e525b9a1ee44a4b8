"""Content blocks, checked against each provider's own SDK types."""

import base64

import pytest
from pydantic import TypeAdapter

from browserfetch.errors import InvalidOption
from browserfetch.results import Image, Page

# These bytes differ between the standard and the URL-safe base64 alphabets.
DATA = b"\x89PNG\xfb\xff\xfe\xff"
ENCODED = base64.b64encode(DATA).decode()
IMAGE = Image(data=DATA, media_type="image/png", width=1, height=1)
PAGE = Page(url="u", requested_url="u", status=200, content="words", images=[IMAGE])


def checked(provider, *types):
    """Validation drops unknown keys, so equality also shows that there are none."""
    blocks = PAGE.blocks(provider)
    for kind, block in zip(types, blocks, strict=True):
        assert TypeAdapter(kind).validate_python(block) == block
    assert blocks[0]["text"] == "words"
    return blocks[1]


def test_anthropic():
    from anthropic.types import ImageBlockParam, TextBlockParam

    assert checked("anthropic", TextBlockParam, ImageBlockParam)["source"]["data"] == ENCODED


def test_openai_responses():
    from openai.types.responses import ResponseInputImageParam, ResponseInputTextParam

    image = checked("openai", ResponseInputTextParam, ResponseInputImageParam)
    assert image["image_url"] == f"data:image/png;base64,{ENCODED}"


def test_openai_chat():
    from openai.types import chat

    types = chat.ChatCompletionContentPartTextParam, chat.ChatCompletionContentPartImageParam
    assert checked("openai-chat", *types)["image_url"]["url"] == f"data:image/png;base64,{ENCODED}"


def test_gemini():
    from google.genai.types import Part

    text, image = map(Part.model_validate, PAGE.blocks("gemini"))
    assert text.text == "words"
    assert (image.inline_data.data, image.inline_data.mime_type) == (DATA, "image/png")


def test_mcp():
    from mcp.types import CallToolResult

    text, image = CallToolResult.model_validate({"content": PAGE.blocks("mcp")}).content
    assert (text.text, image.data, image.mime_type) == ("words", ENCODED, "image/png")


def test_an_unknown_provider_is_told_the_known_ones():
    with pytest.raises(InvalidOption, match="anthropic, openai"):
        IMAGE.block("claude")
