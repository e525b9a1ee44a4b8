"""Text and images in the content-block shape of each model provider."""

import base64
from typing import Any, Literal, get_args

from browserfetch.errors import InvalidOption

Provider = Literal["anthropic", "openai", "openai-chat", "gemini", "mcp"]


def check_provider(provider: str) -> None:
    if provider not in get_args(Provider):
        known = ", ".join(get_args(Provider))
        raise InvalidOption(f"Unknown provider {provider!r}. Use one of: {known}.")


def text_block(provider: Provider, text: str) -> dict[str, Any]:
    check_provider(provider)
    if provider == "gemini":
        return {"text": text}
    return {"type": "input_text" if provider == "openai" else "text", "text": text}


def image_block(provider: Provider, data: bytes, media_type: str) -> dict[str, Any]:
    check_provider(provider)
    encoded = base64.b64encode(data).decode()
    match provider:
        case "anthropic":
            source = {"type": "base64", "media_type": media_type, "data": encoded}
            return {"type": "image", "source": source}
        case "openai":
            url = f"data:{media_type};base64,{encoded}"
            return {"type": "input_image", "image_url": url, "detail": "auto"}
        case "openai-chat":
            return {
                "type": "image_url",
                "image_url": {"url": f"data:{media_type};base64,{encoded}"},
            }
        case "gemini":
            return {"inline_data": {"mime_type": media_type, "data": encoded}}
        case "mcp":
            return {"type": "image", "data": encoded, "mimeType": media_type}
