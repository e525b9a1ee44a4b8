"""Respells the links and images of Markdown as a client asks. Code is left alone. No I/O."""

import re
from collections.abc import Callable

from browserfetch.document.layout import LinkSpan
from browserfetch.document.links import edited, with_edits
from browserfetch.document.model import Document
from browserfetch.service.jina.parameters import Parameters

_NAME = re.compile(r"(?!\d+$|\^)[^\[\]\\|]+")
_TARGETS = ("(", "[", ":")
_HOST = re.compile(r"https?://([^/?#:]+)")
_CITATION_MARKS = str.maketrans("【】†", "[]+")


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
