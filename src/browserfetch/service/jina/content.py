"""A result as the fields and the text that Jina Reader's clients expect. No I/O."""

import json
from typing import Any

from browserfetch.document import syntax
from browserfetch.document.characters import one_line
from browserfetch.errors import UnsupportedContent
from browserfetch.pipeline.scrape import Scrape
from browserfetch.results import Page, Screenshot, document_of
from browserfetch.service.jina.errors import OverBudget
from browserfetch.service.jina.links import with_images, with_links
from browserfetch.service.jina.parameters import Parameters
from browserfetch.service.replies import status_line, warnings_of

Data = dict[str, Any]

CHARACTERS_PER_TOKEN = 4


def page_data(found: Scrape, params: Parameters, warnings: list[str]) -> Data:
    page = found.page
    if page.images and not page.content and not found.shots:
        raise UnsupportedContent("The URL is an image. Ask with X-Respond-With: screenshot.")
    # A format that is asked for alone is the page's content, and so is all that a file has.
    others = {"html": found.source or page.content, "text": found.text or page.content}
    texts: dict[str, str] = {name: it for name, it in others.items() if name in params.respond_with}
    extras: Data = {"links": _links(page, params)} if params.with_links_summary else {}
    if params.has_markdown:
        document, images = with_images(document_of(page), params)
        texts["content"], cited = with_links(document, params, page.url)
        if params.with_images_summary:
            extras["images"] = images
        if cited:
            extras["links"] = [(str(number), url) for number, url in enumerate(cited, 1)]
    texts = {name: _cut(text, params, warnings) for name, text in texts.items()}
    tokens = -(-sum(map(len, texts.values())) // CHARACTERS_PER_TOKEN)
    if params.token_budget and tokens > params.token_budget:
        raise OverBudget(f"The page has about {tokens} tokens, more than X-Token-Budget allows.")
    if page.metadata.published:
        extras["publishedTime"] = page.metadata.published
    return heading_of(page) | texts | {"usage": {"tokens": tokens}} | extras


def heading_of(result: Page | Screenshot) -> Data:
    description = result.metadata.description if isinstance(result, Page) else None
    return {"title": result.title, "description": description or "", "url": result.url}


def warnings_for(result: Page | Screenshot, *, error_pages: bool) -> list[str]:
    """Clients look for Jina's very words to tell an error page from content."""
    if not error_pages or result.status < 300:
        return warnings_of(result)
    return [
        f"Target URL returned error {result.status}: {status_line(result)}",
        *warnings_of(result),
    ]


def as_text(data: Data, params: Parameters) -> str:
    if "content" not in data:
        return str(data.get("html", data.get("text")))
    head = _front_matter(data) if "frontmatter" in params.respond_with else _head(data)
    blocks = [head + data["content"].rstrip()]
    if "images" in data:
        images = (f"- ![{alt}]({url})" for alt, url in data["images"].items())
        blocks.append("\n".join(["Images:", *images]))
    if "links" in data:
        pairs = data["links"].items() if isinstance(data["links"], dict) else data["links"]
        links = (f"- {syntax.link(syntax.escape(text, in_link=True), url)}" for text, url in pairs)
        blocks.append("\n".join(["Links/Buttons:", *links]))
    return "\n\n".join(blocks) + "\n"


def _head(data: Data) -> str:
    blocks = [f"Title: {one_line(data['title'])}", f"URL Source: {data['url']}"]
    if "publishedTime" in data:
        blocks.append(f"Published Time: {one_line(data['publishedTime'])}")
    if "warning" in data:
        blocks.append("\n".join(f"Warning: {each}" for each in data["warning"].split("\n")))
    return "\n\n".join([*blocks, "Markdown Content:\n"])


def _front_matter(data: Data) -> str:
    """A string in JSON is one in YAML too."""
    names = ("title", "description", "url", "publishedTime", "warning")
    lines = [f"{it}: {json.dumps(data[it], ensure_ascii=False)}" for it in names if data.get(it)]
    return "\n".join(["---", *lines, "---", "", ""])


def _cut(text: str, params: Parameters, warnings: list[str]) -> str:
    if params.max_tokens and len(text) > (limit := params.max_tokens * CHARACTERS_PER_TOKEN):
        warnings.append(f"TRUNCATED: X-Max-Tokens kept {limit} of {len(text)} characters.")
        return text[:limit]
    return text


def _links(page: Page, params: Parameters) -> list[tuple[str, str]] | dict[str, str]:
    pairs = [(link.text, link.url) for link in page.links]
    return pairs if params.with_links_summary == "all" else dict(pairs)
