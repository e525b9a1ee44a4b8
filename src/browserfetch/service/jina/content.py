"""A result as the fields and the text that Jina Reader's clients expect. No I/O."""

import json
import re
from collections.abc import Callable

from browserfetch.document import syntax
from browserfetch.document.characters import one_line
from browserfetch.document.layout import LinkSpan
from browserfetch.document.links import edited, with_edits
from browserfetch.document.model import Document
from browserfetch.errors import TooLarge, UnsupportedContent
from browserfetch.pipeline.scrape import Scrape
from browserfetch.results import Page, Screenshot, document_of
from browserfetch.service.jina.parameters import Parameters
from browserfetch.service.replies import Data, status_line, warnings_of

CHARACTERS_PER_TOKEN = 4

_NAME = re.compile(r"(?!\d+$|\^)[^\[\]\\|]+")
_TARGETS = ("(", "[", ":")
_HOST = re.compile(r"https?://([^/?#:]+)")
_CITATION_MARKS = str.maketrans("【】†", "[]+")

SPELLINGS = {
    "cookies": "X-Set-Cookie",
    'format="html"': "X-Respond-With: html",
    "fresh": "X-No-Cache",
    "main_content=False": "X-Respond-With: markdown",
    "render": "X-Engine: browser",
    "render=never": "X-Engine: curl",
    "selector": "X-Target-Selector",
    "timeout": "X-Timeout",
    "wait_for": "X-Wait-For-Selector",
}
"""The options that a message may advise, as this API takes them."""


class OverBudget(TooLarge):
    """The page has more tokens than X-Token-Budget allows."""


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
    told = f"Target URL returned error {result.status}: {status_line(result)}"
    return ([told] if error_pages and result.status >= 300 else []) + warnings_of(result, SPELLINGS)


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


def with_images(document: Document, params: Parameters) -> tuple[Document, dict[str, str]]:
    """The document with as much of its images as is wanted, and all of them by label."""
    images: dict[str, str] = {}
    edits, links = [], document.laid_out().links
    for image in (each for each in links if each.kind == "image"):
        alt = document.content[image.start + 2 : image.label_end]
        label = f"Image {len(images) + 1}" + (f": {alt}" if alt else "")
        images[label] = image.target
        described = f"({label})" if alt and params.retain_images == "alt" else ""
        edits += [] if params.retain_images == "all" else [(image.start, image.end, described)]
    return with_edits(document, edits, [each for each in links if each.kind != "image"]), images


def with_links(document: Document, params: Parameters, page_url: str) -> tuple[str, list[str]]:
    """The Markdown in the style that is wanted, and the addresses that its citations number."""
    is_referenced = params.md_link_style == "referenced"
    style = params.md_link_reference_style if is_referenced else params.md_link_style
    if params.retain_links == "gpt-oss":
        return _cited(document, page_url)
    if params.retain_links == "none":
        return _replace(document, lambda *_: ""), []
    if params.retain_links == "text" or style == "discarded":
        return _replace(document, lambda label, _: label), []
    return _referenced(document, style) if is_referenced else document.content, []


def _referenced(document: Document, style: str) -> str:
    """A link whose words cannot name it, as when another link has the same, gets a number."""
    targets: dict[str, tuple[str, str]] = {}
    numbers: dict[str, int] = {}

    def link(label: str, found: LinkSpan) -> str:
        url = found.target
        key = " ".join(label.casefold().split())
        can_name = style != "full" and len(label) < 200 and _NAME.fullmatch(key)
        if can_name and targets.setdefault(key, (label, url))[1] == url:
            # What follows a shortcut could be taken for its target.
            is_safe = style == "shortcut" and not document.content.startswith(_TARGETS, found.end)
            return f"[{label}]" if is_safe else f"[{label}][]"
        number = numbers.setdefault(url, len(numbers) + 1)
        targets[str(number)] = (str(number), url)
        return f"[{label}][{number}]"

    markdown = _replace(document, link)
    lines = "".join(f"\n[{name}]: {url or '<>'}" for name, url in targets.values())
    return f"{markdown.rstrip()}\n{lines}" if lines else markdown


def _cited(document: Document, page_url: str) -> tuple[str, list[str]]:
    """As gpt-oss was trained to see links: a number, the words, and the host if it is another."""
    numbers: dict[str, int] = {}

    def link(label: str, found: LinkSpan) -> str:
        host, own = (_HOST.match(each) for each in (found.target, page_url))
        number = numbers.setdefault(found.target, len(numbers) + 1)
        parts = [str(number), label.translate(_CITATION_MARKS)]
        parts += [host[1]] if host and own and host[1] != own[1] else []
        return f"【{'†'.join(parts)}】"

    return _replace(document, link), list(numbers)


def _replace(document: Document, by: Callable[[str, LinkSpan], str]) -> str:
    """`by` is given each link's label, and the link."""
    text, links = document.content, (e for e in document.laid_out().links if e.kind == "link")
    edits = [(e.start, e.end, by(text[e.start + 1 : e.label_end], e)) for e in links]
    return edited(text, edits)[0]
