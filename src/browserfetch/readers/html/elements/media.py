"""The address and the words of an image, a video or a frame."""

import re
from itertools import islice

from browserfetch.document.characters import one_line
from browserfetch.readers.html.elements.editing import closest, neighbour
from browserfetch.readers.html.tree import Node, attribute, create, find, parse, remove
from browserfetch.readers.links import Resolver
from browserfetch.support.patterns import regex

MAX_NOSCRIPT = 5000

_LAZY = regex(
    r"data-(?:(?:lazy|original|orig|actual|real|full|hi-?res|img|image|cf)-?)?"
    r"(?:src|srcset|original|lazy|echo|url)|data-[\w-]*lazy-?load(?:-src|-srcset)?"
)
_PLACEHOLDER = regex(
    r"placeholder|blank|spacer|lazy|loading|loader|spinner|pixel|transparent|lqip|1x1"
    r"|empty|grey|gray"
)
_NOT_FOR_READING = regex(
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
    return alt, next(filter(None, map(resolve, _references(node))), "")


def has_address(image: Node) -> bool:
    return bool(_references(image))


def is_for_reading(reference: str) -> bool:
    """As opposed to an advert, a counter or a widget."""
    return bool(reference) and not _NOT_FOR_READING.search(reference[:2000])


def _references(image: Node) -> list[str]:
    """Where its file may be, best first. What a script would load comes before `src`."""
    given = image.attributes
    lazy = [name for name in given if name[:5] == "data-" and _LAZY.fullmatch(name)]
    lazy.sort(key=lambda name: ("set" in name, "url" in name))
    values = [(name, given.get(name)) for name in (*lazy, "src", "srcset")]
    if (picture := image.parent) and picture.tag == "picture":
        source = next((each for each in islice(picture.iter(), 8) if each.tag == "source"), image)
        values += ((name, attribute(source, name)) for name in ("data-srcset", "srcset"))
    found = [
        value.split()[0].rstrip(",") if "set" in name else value
        for name, value in values
        if value and value.strip() and not value.startswith("data:")
        if name in ("src", "data-src") or "." in value or "/" in value
    ]
    return sorted(found, key=_is_placeholder) if len(found) > 1 else found


def _is_placeholder(reference: str) -> bool:
    return bool(_PLACEHOLDER.search(reference.rpartition("/")[2][-200:].lower()))


def place_noscript_images(root: Node) -> None:
    """A page that loads pictures by script gives the real `img` only in `noscript`."""
    for offer in find(root, "body noscript"):
        markup = offer.text()
        if len(markup) > MAX_NOSCRIPT or "<img" not in markup.lower():
            continue
        for image in parse(markup).css("img"):
            alt, url = attribute(image, "alt"), next(iter(_references(image)), "")
            in_figure = closest(offer, ("figure", "picture"), 4)
            is_sized = len(attribute(image, "width")) > 2 or "srcset" in image.attrs
            twin = _twin(offer)
            # A counter has no words, no size and no place among pictures.
            if not url or not (alt or in_figure or is_sized or twin) or _is_counter(image, url):
                continue
            shown = _references(twin) if twin is not None else []
            if twin is not None and all(map(_is_placeholder, shown)):
                alt = alt or attribute(twin, "alt")
                remove(twin, "decoration")
            elif twin is not None and (url in shown or attribute(twin, "alt") == alt):
                continue
            offer.insert_before(create(offer, "img", src=url, alt=alt), move=True)


def _is_counter(image: Node, url: str) -> bool:
    is_hidden = re.search(r"display: ?none|left: ?-", attribute(image, "style"))
    return bool(is_hidden) or attribute(image, "width") in ("0", "1") or not is_for_reading(url)


def _twin(offer: Node) -> Node | None:
    """The `img` beside a `noscript`, which a script would fill."""
    for after in (False, True):
        other = neighbour(offer, after=after)
        is_frame = other is not None and other.tag in ("img", "picture", "div", "span", "a")
        if other is not None and is_frame and (image := other.css_first("img")) is not None:
            return None if other.text().strip() else image
    return None


def embed_of(node: Node, resolve: Resolver) -> tuple[str, str]:
    """The label and the address of a video, a sound or a frame that was not read."""
    source = node.css_first("source[src]") or node
    reference = attribute(node, "data-src") or attribute(node, "src") or attribute(source, "src")
    if not is_for_reading(reference) or attribute(node, "width") in ("0", "1"):
        return "", ""
    label = one_line(attribute(node, "title") or attribute(node, "aria-label"))
    fallback = {"video": "Video", "audio": "Audio"}.get(node.tag or "", "Embedded page")
    return label or fallback, resolve(reference)
