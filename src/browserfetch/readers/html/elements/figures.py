"""Leaves a `bf-figure` where the page shows a picture that no image link can stand for.

    <canvas id="sales" aria-label="Sales by month"></canvas>
    <figure><svg viewBox="0 0 400 200">...</svg><figcaption>Latency</figcaption></figure>
    <object data="tree.svg"></object>          <img src="data:image/png;base64,...">
    <div role="img" aria-label="Bar chart"><div class="bar"></div>...</div>

Icons and ornaments leave none. A mark holds no text, so it has no weight in the choice of the main
content. Its caption is looked for only once hidden text has gone.
"""

import re
from collections import Counter
from collections.abc import Callable
from functools import lru_cache
from itertools import islice

from browserfetch.readers.html.elements.editing import (
    classes_of,
    closest,
    ids_of,
    move_contents,
    shortened,
)
from browserfetch.readers.html.elements.media import has_address, is_for_reading
from browserfetch.readers.html.tree import (
    HEADING_TAGS,
    Node,
    ancestors,
    assign,
    attribute,
    children,
    create,
    distinct,
    find,
    marked,
    names,
    outermost,
    previous_element,
    remembered,
    replace,
    respell,
    unassign,
    words,
)
from browserfetch.support.patterns import regex

MIN_LONG_SIDE, MIN_SHORT_SIDE = 100, 40
MIN_DATA = 600
"""Characters under which an image in a data URI, of no stated size, is an icon or a placeholder."""
MAX_LABEL = 200
MAX_SELECTOR = 400
WAITING = "data-bf-label"
"""On a drawing that is to leave a mark."""

_CANDIDATES = "canvas, svg, object, embed, img[src^='data:'], div[role=img], figure"
_STRUCTURE = "table, ul, ol, pre, h1, h2, h3, h4, p + p"
_BOXES = ("div", "figure")
_MEDIA = "img, picture, svg, canvas, object, embed, video, audio, iframe, noscript, math, bf-math"
_CONTROLS = HEADING_TAGS | names("a button label summary nav")
_BASIC_SHAPES = "rect, line, polyline, polygon, circle, ellipse, image"
_CHART = regex(r"chart|graph(?!ic)|plot|diagram|mermaid|figure|sparkline", re.I)
_ORNAMENT = regex(
    r"(?<!sil)(?<!lex)icon|logo|avatar|spinner|loader|divider|separator|decorat|ornament|background|particle"
    r"|confetti|lottie|\b(?:rating|bg|fa|wave|blob|stars?)\b",
    re.I,
)
_CALLED_ORNAMENT = regex(r"\b(?:logo|icon|avatar)\W*$|^(?:logo|loading)\b", re.I)
_STAND_IN = regex("lqip|blur|placeholder|lazy", re.I)
_SMALL_SQUARE = regex(r"0 0 ([1-6]?\d) \1")
_APOLOGY = regex(r"browser|support|plug-?in|javascript", re.I)
_LENGTH = regex(r"\s*(\d{1,6}(?:\.\d+)?)\s*(px|pt|r?em|ex|mm|cm|in)?\s*")
_PIXELS = {"pt": 4 / 3, "em": 16, "rem": 16, "ex": 8, "mm": 3.78, "cm": 37.8, "in": 96}
_NUMBER = regex(r"\d{1,9}(?:\.\d+)?")
_STYLED = regex(r"(?:^|;)\s*(width|height)\s*:([^;]*)")
_SAFE_SELECTOR = regex(rf"[\w #.:()>-]{{1,{MAX_SELECTOR}}}", re.A)
SELECTOR = "data-bf-selector"
AROUND = "data-bf-around"
"""On a frame or a shadow host, for the figures inside, which no selector reaches."""
LONG_PATH = 8
"""Steps at which a path needs no anchor, if it is the only one like it."""
MAX_SEARCHES = 300
"""Each one walks the whole page. Past that, paths start at `body`."""

_HOSTS = "template[shadowrootmode], template[shadowroot]"
_DRAWS = regex("<(?:svg|canvas|object|embed|img)")
_NAME = regex(r"[A-Za-z][\w-]{0,60}", re.A)
# Such a name is another one at the next load, or gone once a script has run.
_PASSING = regex(r"\d[a-z]|\d{3}|^(?:highcharts|apexcharts|svgjs|is-|no-)|load|lazy", re.I)


def mark_figures(root: Node) -> None:
    """A drawing stays until `describe_drawings`, since some of its labels may be hidden."""
    _disarm_forgeries(root)
    for canvas in find(root, "canvas"):
        _bring_out_fallback(canvas)
    for node in _figures(_located(root)):
        # Only its text is kept of a `pre`, and Mermaid draws a diagram in the place of its source.
        if (listing := closest(node, ("pre",), 3)) and not marked(listing, "hidden"):
            listing.insert_before(node, move=True)
        if node.tag == "svg":
            assign(node, WAITING, _label(node))
            continue
        sign = _sign(node, _label(node))
        if node.tag in _BOXES:
            node.insert_child(sign, move=True)
            continue
        for name in ("id", "hidden", "data-bf"):
            if name in node.attrs:
                assign(sign, name, attribute(node, name))
        if node.tag == "object" and len(words(node)) > MAX_LABEL:
            node.insert_before(sign, move=True)  # What stands in for it is worth reading.
        else:
            replace(node, sign)


def _disarm_forgeries(root: Node) -> None:
    """A page cannot write a mark itself."""
    for node in find(root, f"[{WAITING}]"):
        unassign(node, WAITING)
    for node in find(root, "bf-figure"):
        replace(node, move_contents(node, create(node, "span")))


def _bring_out_fallback(canvas: Node) -> None:
    """A canvas may hold what it draws, as a table or a text for those who cannot see it."""
    text = words(canvas)
    has_structure = canvas.css_first("table, [role=row], li, dd") is not None
    if text and (has_structure or len(text) > MAX_LABEL) and canvas.parent is not None:
        box = create(canvas, "div", data_bf=attribute(canvas, "data-bf"))
        canvas.insert_after(move_contents(canvas, box), move=True)


def describe_drawings(root: Node) -> None:
    """A diagram leaves its mark and its labels, and an icon leaves nothing."""
    while drawings := outermost([each for each in find(root, "svg") if each.parent is not None]):
        for drawing in drawings:  # HTML that is brought out of one may hold others.
            if WAITING in drawing.attrs:
                drawing.insert_before(_sign(drawing, attribute(drawing, WAITING)), move=True)
            _write_labels(drawing)
    if unlabelled := find(root, "bf-figure[label='']"):
        named = ids_of(root)
        text_of, caption_of = remembered(words), remembered(_caption)
        for sign in unlabelled:
            found = [named.get(name) for name in attribute(sign, "by").split()[:1]]
            found += map(caption_of, ancestors(sign, 5))
            label = next((text_of(each) for each in found if each is not None), "")
            assign(sign, "label", shortened(label[: 4 * MAX_LABEL], MAX_LABEL))


def _write_labels(drawing: Node) -> None:
    """Short labels share a paragraph. HTML with a structure of its own is read as HTML."""
    nodes = outermost(find(drawing, "text, foreignObject")) if drawing.text().strip() else []
    labels: list[str] = []
    for node in nodes:
        if closest(node, ("switch",), 1) and previous_element(node):
            continue  # Only the first of a switch's children is drawn.
        if node.tag != "text" and node.css_first(_STRUCTURE) is not None:
            drawing.insert_before(move_contents(node, create(node, "div")), move=True)
            continue
        for line in node.css("tspan:is([x], [y], [dy]), br, div, p"):
            line.insert_before(" ")
        labels += filter(None, [words(node)])
    is_icon = len(labels) == 1 and len(labels[0]) == 1 and not labels[0].isdigit()  # As "i".
    if labels and not is_icon:
        is_inline = len(labels) == 1 and WAITING not in drawing.attrs
        said = f" {labels[0]} " if is_inline else "; ".join(labels)
        drawing.insert_before(create(drawing, "span" if is_inline else "p", said), move=True)
    respell(drawing, "" if is_icon else " ".join(labels))


def _located(root: Node) -> list[Node]:
    """A figure that no selector reaches gets that of the frame or host around it."""
    located = find(root, f"[{SELECTOR}]")
    for box in outermost(find(root, f"[{AROUND}]")):
        for node in box.css(_CANDIDATES):
            if not attribute(node, SELECTOR):
                assign(node, SELECTOR, attribute(box, AROUND))
            located.append(node)
    return distinct(located)


def _sign(node: Node, label: str) -> Node:
    selector = attribute(node, SELECTOR)
    return create(
        node,
        "bf-figure",
        label=label,
        by=attribute(node, "aria-labelledby"),
        selector=selector if _SAFE_SELECTOR.fullmatch(selector) else "",
        file=_file(node),
    )


def _file(node: Node) -> str:
    return attribute(node, "data" if node.tag == "object" else "src").strip()


def _figures(nodes: list[Node]) -> list[Node]:
    has_caption = remembered(lambda box: _caption(box) is not None)
    drawn = [node for node in nodes if node.tag not in _BOXES and not _is_trifle(node)]
    found = [node for node in outermost(drawn) if _is_figure(node, has_caption)]
    boxes = [node for node in nodes if node.tag in _BOXES and node.css_first(_MEDIA) is None]
    return found + [box for box in outermost(boxes) if _is_drawn_by_style(box)]


def only_scales(drawing: Node) -> bool:
    """Whether an `svg` draws nothing, and is there to fit the HTML in it to a box."""
    return [part.tag for part in islice(drawing.iter(), 2)] == ["foreignObject"]


def _is_trifle(node: Node) -> bool:
    """The quick tests, since a page may have a thousand icons."""
    given = node.attributes
    if node.tag == "img":
        # A snapshot leaves long data out.
        data = given.get("src") or ""
        return (len(data) < MIN_DATA and data != "data:,") or has_address(node)
    if _SMALL_SQUARE.fullmatch(given.get("viewBox") or "") and "data-bf-size" not in given:
        return True
    size = _size(given)
    return size is not None and (max(size) < MIN_LONG_SIDE or min(size) < MIN_SHORT_SIDE / 2)


def _is_figure(node: Node, has_caption: Callable[[Node], bool]) -> bool:
    if node.tag in ("object", "embed"):
        is_player = attribute(node, "type").startswith(("video/", "audio/"))
        return is_for_reading(_file(node)) and not (is_player and node.tag == "embed")
    if only_scales(node):
        return False
    given, around = node.attributes, [*ancestors(node, 4)]
    texts = len(node.css("text, foreignObject")) if node.tag == "svg" else 0
    in_control = any(box.tag in _CONTROLS for box in around)
    size = _size(given)
    if in_control and texts < 2 and not size:
        return False
    own = f"{given.get('class')} {given.get('id')}"[:400]
    near = " ".join(attribute(box, name)[:200] for box in around[:2] for name in ("class", "id"))
    is_chart = bool(_CHART.search(f"{own} {near}"))
    is_captioned = any(map(has_caption, around))
    if _ORNAMENT.search(own if is_chart or is_captioned else f"{own} {near}"):
        return texts > 3
    if not is_captioned and any(map(_CALLED_ORNAMENT.search, _names(node))):
        return texts > 3
    if texts > 1 or is_captioned:
        return True
    is_mute = given.get("aria-hidden") == "true" or given.get("role") in ("presentation", "none")
    if in_control or marked(node, "fixed") or (is_mute and not (is_chart and size)):
        return False
    if size and min(size) < MIN_SHORT_SIDE and not is_chart:
        return False
    if node.tag == "img":
        is_stand_in = any(_STAND_IN.search(name) for name in (own, *given))
        return not is_stand_in and bool(_label(node) or "svg" not in _file(node)[:20])
    return node.tag != "svg" or _is_picture(node, size is not None, is_chart)


def _is_picture(drawing: Node, is_sized: bool, is_chart: bool) -> bool:
    """For a drawing with next to no text. Icons and dividers are a few paths, and charts not."""
    parts = children(drawing)
    if all(part.tag in ("defs", "symbol", "style", "title") for part in parts):
        # A store of shapes for use elsewhere, or room for a script to draw in.
        return not parts and (is_sized or is_chart)
    basic = len(drawing.css(_BASIC_SHAPES)) - len(drawing.css("clipPath rect, mask rect"))
    is_told = is_chart or bool(_label(drawing))
    if is_sized:
        return is_told or (basic > 0 and attribute(drawing, "preserveAspectRatio") != "none")
    # With no stated size, it may be shown at any. Icons are drawn in squares.
    box = [float(each) for each in _NUMBER.findall(attribute(drawing, "viewBox")[:100])][2:4]
    if len(box) < 2:
        return is_told and basic > 2
    is_large = max(box) >= MIN_LONG_SIDE and min(box) >= MIN_SHORT_SIDE
    is_wide = box[0] > 1.3 * box[1]
    return is_large and (is_chart or (basic > 0) + (basic > 2) + is_wide + 2 * is_told > 2)


def _is_drawn_by_style(box: Node) -> bool:
    """Boxes that style or a script makes into a picture, which the page calls one."""
    caption = _caption(box) if box.tag == "figure" else None
    parts = [each for each in children(box) if each.tag not in ("figcaption", "script", "style")]
    if not parts and box.tag == "figure":
        return False
    if box.tag == "figure" and attribute(box, "role") != "img":
        return caption is not None and len(words(box)) == len(words(caption))
    said = f"{attribute(box, 'class')} {attribute(box, 'aria-label')}"
    size = _size(box.attributes)
    is_large = size and max(size) >= MIN_LONG_SIDE and min(size) >= MIN_SHORT_SIDE
    return bool((_CHART.search(said) or (is_large and _label(box))) and not _ORNAMENT.search(said))


def _size(given: dict[str, str | None]) -> tuple[float, float] | None:
    """As drawn, else as stated. One side alone stands for both."""
    said = [(given.get(name) or "")[:1000] for name in ("style", "data-bf-size", "width", "height")]
    return _size_from(*said)


@lru_cache(maxsize=128)
def _size_from(style: str, drawn: str, width: str, height: str) -> tuple[float, float] | None:
    styled = dict(_STYLED.findall(style))
    both = ((styled.get("width", ""), width), (styled.get("height", ""), height))
    stated = [by_style if "px" in by_style else own or by_style for by_style, own in both]
    lengths = filter(None, map(_LENGTH.fullmatch, drawn.split() or stated))
    sides = [float(each[1]) * _PIXELS.get(each[2], 1) for each in lengths]
    if len(sides) == 1 and any("%" in each for each in stated):
        return max(sides[0], MIN_LONG_SIDE * (sides[0] >= MIN_SHORT_SIDE)), sides[0]
    return (sides[0], sides[-1]) if sides else None


def _label(node: Node) -> str:
    return shortened(next(iter(_names(node)), ""), MAX_LABEL)


def _names(node: Node) -> list[str]:
    """What the page calls it, best first."""
    said = [attribute(node, name) for name in ("aria-label", "alt", "title")]
    if node.tag == "svg":
        said += (each.text() for each in islice(node.iter(), 4) if each.tag in ("title", "desc"))
    around = (box for box in ancestors(node, 2) if attribute(box, "role") in ("img", "figure"))
    said += (attribute(box, "aria-label") for box in around)
    if node.tag in ("canvas", "object"):
        said += (attribute(image, "alt") for image in node.css("img")[:1])
        said += (text for text in [words(node)] if not _APOLOGY.search(text))
    return [each[: 4 * MAX_LABEL] for each in said if each.strip()]


def _caption(box: Node) -> Node | None:
    """`figcaption`, or as generators write it: `<div class="figure"><p class="title">`."""
    kinds = classes_of(box)
    if box.tag != "figure" and "figure" not in kinds and "imageblock" not in kinds:
        return None
    parts = [*islice(box.iter(), 10), *([box.last_child] if box.last_child else [])]
    parts += filter(None, [previous_element(parts[-1])] if parts else [])
    for part in filter(lambda each: each.is_element_node, parts):
        if part.tag == "figcaption" or {"title", "caption"} & {*classes_of(part)}:
            return part
    return None


def locate_figures(root: Node) -> None:
    """Gives each figure a selector that finds it in the live page, such as `#sales canvas`.

    This must be done before any pass changes the tree. A snapshot's tree is not the page's, so
    there `browser/scripts/figures.js` writes the same selectors.
    """
    figures = _figures(find(root, _CANDIDATES))
    for node in find(root, f"[{SELECTOR}], [{AROUND}]"):  # A page cannot write them itself.
        unassign(node, SELECTOR)
        unassign(node, AROUND)
    paths = Paths(root)
    for node in figures:
        assign(node, SELECTOR, paths.to(node))
    for template in find(root, _HOSTS):
        if (host := template.parent) is not None and _DRAWS.search(template.html or ""):
            assign(host, AROUND, paths.to(host))


class Paths:
    """Makes selectors that find an element again when its page is next loaded."""

    def __init__(self, root: Node, max_searches: int = MAX_SEARCHES) -> None:
        self._root = root
        self._max_searches = max_searches
        self._counts: dict[str, int] = {}
        self._steps: dict[int, str] = {}
        self._anchor = remembered(self._own_selector)

    def to(self, figure: Node) -> str:
        node: Node | None = figure
        steps: list[str] = []
        while node is not None and node.parent is not None and len(steps) < MAX_SELECTOR // 10:
            if anchor := self._anchor(node):
                # Scripts wrap a canvas or an image in boxes. They also add icons, which are SVG.
                loose = f"{anchor} {figure.tag}"
                if steps and figure.tag != "svg" and self.is_unique(loose):
                    return loose
                return " > ".join([anchor, *reversed(steps)])
            steps.append(self.step(node))
            if len(steps) % LONG_PATH == 0 and self.is_unique(path := " > ".join(steps[::-1])):
                return path
            node = node.parent
        return ""

    def _own_selector(self, node: Node) -> str:
        tag, name = node.tag or "", node.id or ""
        if tag == "body":
            return tag
        first = next(iter(classes_of(node)), "")
        offers = [
            f"#{name}" if _lasts(name) else "",
            tag if tag in ("main", "article") else "",
            f"{tag}.{first}" if _lasts(first) and _NAME.fullmatch(tag) else "",
        ]
        return next((each for each in offers if each and self.is_unique(each)), "")

    def step(self, node: Node) -> str:
        """What tells an element from its siblings."""
        if node.mem_id not in self._steps:
            every = children(node.parent) if node.parent else [node]
            total, seen = Counter(child.tag for child in every), Counter[str]()
            for place, child in enumerate(every, 1):
                seen[tag := child.tag or ""] += 1
                step = tag if total[tag] == 1 else f"{tag}:nth-of-type({seen[tag]})"
                self._steps[child.mem_id] = step if _NAME.fullmatch(tag) else f":nth-child({place})"
        return self._steps[node.mem_id]

    def is_unique(self, selector: str) -> bool:
        if selector not in self._counts and len(self._counts) < self._max_searches:
            self._counts[selector] = len(self._root.css(selector))
        return self._counts.get(selector) == 1


def _lasts(name: str) -> bool:
    return bool(_NAME.fullmatch(name)) and not _PASSING.search(name)
