"""The address and the words of an image, a video or a frame."""

import re

from browserfetch.reading.characters import one_line
from browserfetch.reading.html.tree import Node, attribute
from browserfetch.reading.links import Resolver

_LAZY_SOURCES = ("data-src", "data-lazy-src", "data-original", "data-lazy")
_SOURCE_SETS = ("srcset", "data-srcset", "data-lazy-srcset")
_NOT_FOR_READING = re.compile(
    r"googletagmanager|doubleclick|googlesyndication|adservice|/ads?/|recaptcha|hcaptcha"
    r"|facebook\.com/(?:tr|plugins)|/widgets?[/.]"
)


def image_of(node: Node, resolve: Resolver) -> tuple[str, str]:
    """The alternative text and the address. Both are empty for a spacer or a tracking pixel."""
    given = node.attributes
    alt = one_line(given.get("alt") or "")
    if given.get("width") in ("0", "1") and given.get("height") in ("0", "1", None):
        return "", ""
    if alt and "emoji" in (given.get("class") or ""):
        return alt, ""
    references = [given.get(name) for name in (*_LAZY_SOURCES, "src")]
    references += ((given.get(name) or "").strip().split(" ")[0] for name in _SOURCE_SETS)
    urls = (resolve(each) for each in references if each and not each.startswith("data:"))
    return alt, next(filter(None, urls), "")


def embed_of(node: Node, resolve: Resolver) -> tuple[str, str]:
    """The label and the address of a video, a sound or a frame that was not read."""
    source = node.css_first("source[src]") or node
    reference = attribute(node, "data-src") or attribute(node, "src") or attribute(source, "src")
    if (
        not reference
        or _NOT_FOR_READING.search(reference)
        or attribute(node, "width") in ("0", "1")
    ):
        return "", ""
    label = one_line(attribute(node, "title") or attribute(node, "aria-label"))
    fallback = {"video": "Video", "audio": "Audio"}.get(node.tag or "", "Embedded page")
    return label or fallback, resolve(reference)
