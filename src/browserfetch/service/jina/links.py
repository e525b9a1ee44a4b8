"""Respells the links and images of Markdown as a client asks. Code is left alone. No I/O."""

import re
from collections.abc import Callable

from browserfetch.readers.markdown.outline import prose_spans
from browserfetch.service.jina.parameters import Parameters

# Escapes and code spans are matched only to be stepped over.
_SKIPPED = r"\\.|(?P<ticks>`++).{1,2000}?(?P=ticks)"
_LABEL = r"\[(?P<label>(?:\\.|[^\[\]\\]|\[[^\[\]]*+\])*+)\]"
_DESTINATION = r"\((?P<url>(?:[^()\n]|\([^()\n]*+\))*+)\)"
_IMAGE = re.compile(rf"{_SKIPPED}|!{_LABEL}{_DESTINATION}")
_LINK = re.compile(rf"{_SKIPPED}|(?<!(?<!\\)!){_LABEL}{_DESTINATION}")
_NAME = re.compile(r"(?!\d+$|\^)[^\[\]\\|]+")
_TARGETS = ("(", "[", ":")
_HOST = re.compile(r"https?://([^/?#:]+)")
_CITATION_MARKS = str.maketrans("【】†", "[]+")


def with_images(markdown: str, params: Parameters) -> tuple[str, dict[str, str]]:
    """The Markdown with as much of its images as is wanted, and all of them by label."""
    images: dict[str, str] = {}

    def image(found: re.Match[str]) -> str:
        label = f"Image {len(images) + 1}" + (f": {found['label']}" if found["label"] else "")
        images[label] = found["url"]
        described = f"({label})" if found["label"] else ""
        return {"all": found[0], "alt": described, "none": ""}[params.retain_images]

    if params.retain_images != "all" or params.with_images_summary:
        markdown = _replace(markdown, _IMAGE, image)
    return markdown, images


def with_links(markdown: str, params: Parameters, page_url: str) -> tuple[str, list[str]]:
    """The Markdown in the style that is wanted, and the addresses that its citations number."""
    is_referenced = params.md_link_style == "referenced"
    style = params.md_link_reference_style if is_referenced else params.md_link_style
    if params.retain_links == "gpt-oss":
        return _cited(markdown, page_url)
    if params.retain_links == "none":
        return _replace(markdown, _LINK, lambda _: ""), []
    if params.retain_links == "text" or style == "discarded":
        return _replace(markdown, _LINK, lambda found: found["label"]), []
    return _referenced(markdown, style) if is_referenced else markdown, []


def _referenced(markdown: str, style: str) -> str:
    """A link whose words cannot name it, as when another link has the same, gets a number."""
    targets: dict[str, tuple[str, str]] = {}
    numbers: dict[str, int] = {}

    def link(found: re.Match[str]) -> str:
        label, url = found["label"], found["url"]
        key = " ".join(label.casefold().split())
        can_name = style != "full" and len(label) < 200 and _NAME.fullmatch(key)
        if can_name and targets.setdefault(key, (label, url))[1] == url:
            # What follows a shortcut could be taken for its target.
            is_safe = style == "shortcut" and not found.string.startswith(_TARGETS, found.end())
            return f"[{label}]" if is_safe else f"[{label}][]"
        number = numbers.setdefault(url, len(numbers) + 1)
        targets[str(number)] = (str(number), url)
        return f"[{label}][{number}]"

    markdown = _replace(markdown, _LINK, link)
    lines = "".join(f"\n[{name}]: {url or '<>'}" for name, url in targets.values())
    return f"{markdown.rstrip()}\n{lines}" if lines else markdown


def _cited(markdown: str, page_url: str) -> tuple[str, list[str]]:
    """As gpt-oss was trained to see links: a number, the words, and the host if it is another."""
    numbers: dict[str, int] = {}

    def link(found: re.Match[str]) -> str:
        host, own = (_HOST.match(each) for each in (found["url"], page_url))
        number = numbers.setdefault(found["url"], len(numbers) + 1)
        parts = [str(number), found["label"].translate(_CITATION_MARKS)]
        parts += [host[1]] if host and own and host[1] != own[1] else []
        return f"【{'†'.join(parts)}】"

    return _replace(markdown, _LINK, link), list(numbers)


def _replace(markdown: str, pattern: re.Pattern[str], by: Callable[[re.Match[str]], str]) -> str:
    """Everywhere but in code."""
    pieces, done = [], 0
    for start, end in prose_spans(markdown):
        prose = pattern.sub(lambda it: it[0] if it["url"] is None else by(it), markdown[start:end])
        pieces += [markdown[done:start], prose]
        done = end
    return "".join(pieces) + markdown[done:]
