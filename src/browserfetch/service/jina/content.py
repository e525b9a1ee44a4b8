"""A result as the fields and the text that Jina Reader's clients expect. No I/O."""

import base64
import io
import re
from collections.abc import Callable
from itertools import pairwise
from typing import Any

import PIL.Image

from browserfetch.errors import TooLarge, UnsupportedContent
from browserfetch.reading.characters import one_line
from browserfetch.reading.markdown.outline import prose_spans
from browserfetch.reading.markdown.syntax import Markdown
from browserfetch.results import Image, Page, Screenshot
from browserfetch.service.jina.request import CHARACTERS_PER_TOKEN, Parameters, ReaderRequest

Data = dict[str, Any]

# Escapes and code spans are matched only to be stepped over.
_SKIPPED = r"\\.|(?P<ticks>`++).{1,2000}?(?P=ticks)"
_LABEL = r"\[(?P<label>(?:\\.|[^\[\]\\]|\[[^\[\]]*+\])*+)\]"
_DESTINATION = r"\((?P<url>(?:[^()\n]|\([^()\n]*+\))*+)\)"
_IMAGE = re.compile(rf"{_SKIPPED}|!{_LABEL}{_DESTINATION}")
_LINK = re.compile(rf"{_SKIPPED}|(?<!(?<!\\)!){_LABEL}{_DESTINATION}")


def page_data(page: Page, parsed: ReaderRequest) -> Data:
    if page.images and not page.content:
        raise UnsupportedContent("The URL is an image. Ask with X-Respond-With: screenshot.")
    params, warnings = parsed.params, _warnings(page, parsed)
    data = {"title": page.title, "description": page.metadata.description or "", "url": page.url}
    extras: Data = {}
    key, content = params.respond_with, page.content
    if key not in ("html", "text"):
        key = "content"
        content, images = _retained(content, params)
        if params.with_images_summary:
            extras["images"] = images
    if params.with_links_summary:
        extras["links"] = _links(page, params)
    if params.max_tokens and len(content) > (limit := params.max_tokens * CHARACTERS_PER_TOKEN):
        warnings.append(f"TRUNCATED: X-Max-Tokens kept {limit} of {len(content)} characters.")
        content = content[:limit]
    tokens = -(-len(content) // CHARACTERS_PER_TOKEN)
    if params.token_budget and tokens > params.token_budget:
        raise TooLarge(f"The page has about {tokens} tokens, more than X-Token-Budget allows.")
    optional = {"publishedTime": page.metadata.published, "warning": "\n".join(warnings)}
    extras |= {name: value for name, value in optional.items() if value}
    return data | {key: content, "usage": {"tokens": tokens}} | extras


def as_text(data: Data) -> str:
    if "content" not in data:
        return str(data.get("html", data.get("text")))
    blocks = [f"Title: {one_line(data['title'])}", f"URL Source: {data['url']}"]
    if "publishedTime" in data:
        blocks.append(f"Published Time: {one_line(data['publishedTime'])}")
    if "warning" in data:
        blocks.append("\n".join(f"Warning: {each}" for each in data["warning"].split("\n")))
    blocks.append(f"Markdown Content:\n{data['content'].rstrip()}")
    syntax = Markdown()
    if "images" in data:
        images = (f"- ![{alt}]({url})" for alt, url in data["images"].items())
        blocks.append("\n".join(["Images:", *images]))
    if "links" in data:
        pairs = data["links"].items() if isinstance(data["links"], dict) else data["links"]
        links = (f"- {syntax.link(syntax.text(text, in_link=True), url)}" for text, url in pairs)
        blocks.append("\n".join(["Links/Buttons:", *links]))
    return "\n\n".join(blocks) + "\n"


def picture_data(shot: Screenshot, parsed: ReaderRequest) -> tuple[Data, Image]:
    """The picture goes in a data URL, since a stateless service has nowhere to keep it."""
    image, warnings = _joined(shot.images), _warnings(shot, parsed)
    if shot.next_tile is not None:
        warnings.append(
            f"TRUNCATED: This shows {shot.next_tile} of {shot.total_tiles} tiles. "
            "/v1/screenshot gives the rest."
        )
    url = f"data:{image.media_type};base64,{base64.b64encode(image.data).decode()}"
    data = {"title": shot.title, "description": "", "url": shot.url}
    data[f"{parsed.params.respond_with}Url"] = url
    return data | ({"warning": "\n".join(warnings)} if warnings else {}), image


def _warnings(result: Page | Screenshot, parsed: ReaderRequest) -> list[str]:
    return [f"{each.code}: {one_line(each.message)}" for each in result.warnings] + parsed.warnings


def _retained(markdown: str, params: Parameters) -> tuple[str, dict[str, str]]:
    """The Markdown with the images and links that are wanted, and all of its images by label."""
    images: dict[str, str] = {}

    def image(found: re.Match[str]) -> str:
        label = f"Image {len(images) + 1}" + (f": {found['label']}" if found["label"] else "")
        images[label] = found["url"]
        described = f"({label})" if found["label"] else ""
        return {"all": found[0], "alt": described, "none": ""}[params.retain_images]

    if params.retain_images != "all" or params.with_images_summary:
        markdown = _replace(markdown, _IMAGE, image)
    if params.retain_links != "all":
        keep = params.retain_links == "text"
        markdown = _replace(markdown, _LINK, lambda found: found["label"] if keep else "")
    return markdown, images


def _replace(markdown: str, pattern: re.Pattern[str], by: Callable[[re.Match[str]], str]) -> str:
    """Everywhere but in code."""
    pieces, done = [], 0
    for start, end in prose_spans(markdown):
        prose = pattern.sub(lambda it: it[0] if it["url"] is None else by(it), markdown[start:end])
        pieces += [markdown[done:start], prose]
        done = end
    return "".join(pieces) + markdown[done:]


def _links(page: Page, params: Parameters) -> list[tuple[str, str]] | dict[str, str]:
    pairs = [(link.text, link.url) for link in page.links]
    return pairs if params.with_links_summary == "all" else dict(pairs)


def _joined(tiles: list[Image]) -> Image:
    """Tiles of a web page overlap and know their place; a PDF's pages go one below another."""
    if len(tiles) == 1:
        return tiles[0]
    tops = [0]
    for above, tile in pairwise(tiles):
        step = round((tile.top - above.top) * tile.scale)
        tops.append(tops[-1] + (step if 0 < step < above.height else above.height))
    width, height = max(tile.width for tile in tiles), tops[-1] + tiles[-1].height
    whole, file = PIL.Image.new("RGB", (width, height), "white"), io.BytesIO()
    for tile, top in zip(tiles, tops, strict=True):
        with PIL.Image.open(io.BytesIO(tile.data)) as picture:
            whole.paste(picture, (0, top))
    whole.save(file, "PNG", compress_level=3)
    return Image(data=file.getvalue(), media_type="image/png", width=width, height=height)
