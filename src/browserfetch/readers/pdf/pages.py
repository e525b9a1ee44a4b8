"""Takes from PDFium all that is needed of a file and its pages: text, rules, links and pictures.

PDFium is not thread-safe, so this runs in a worker.
"""

import ctypes
import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, contextmanager
from itertools import islice, pairwise
from typing import Any

import pypdfium2  # type: ignore[import-untyped]
from pypdfium2 import PdfMatrix, raw

from browserfetch.document.characters import one_line
from browserfetch.document.model import Metadata
from browserfetch.errors import TooLarge, UnsupportedContent
from browserfetch.readers.pdf.lines import Font, Line, Page, Picture, Rule, Word, phrases_of
from browserfetch.readers.pdf.scans import Bitmap
from browserfetch.readers.pdf.words import Fonts, WordReader, upright

MAX_PAGE_CHARACTERS = 500_000
MAX_STROKES = 20_000
"""A page with more is a drawing, and its text is read without them."""
OCR_DPI = 300
MAX_OCR_PIXELS = 5_000
"""On the longer side."""

_STAMP_CHARACTERS = 80
"""A scan often carries a stamp or a page number as real text."""
_MAX_INLINE_LINKS = 500
_MAX_BULLETED_LINES = 1000
_MAX_FIGURES = 20
_MAX_DEPTH = 4
_LEAST_FIGURE = 50, 120
"""In points, the shorter and the longer side. Anything smaller is taken for a logo or an icon."""
_THICKNESS, _DOT, _JOINT = 3.5, 7, 2.0
"""In points: the thickest rule, the widest bullet, and the widest gap within a rule."""

_UNSEEN = raw.FPDF_ANNOT_FLAG_HIDDEN | raw.FPDF_ANNOT_FLAG_NOVIEW
_DRAW_TEXT = (raw.FPDF_ANNOT_WIDGET, raw.FPDF_ANNOT_FREETEXT, raw.FPDF_ANNOT_STAMP)
_MAY_BE_BOXES = (raw.FPDF_FORMFIELD_CHECKBOX, raw.FPDF_FORMFIELD_RADIOBUTTON, -1)
"""PDFium gives -1 for a field that no form lists."""
_NO_COMMENTS = (raw.FPDF_ANNOT_WIDGET, raw.FPDF_ANNOT_LINK, raw.FPDF_ANNOT_POPUP)

Box = tuple[float, float, float, float]
Point = tuple[float, float]

_DATE = re.compile(r"(?:D:)?(\d{4})(\d\d)(\d\d)")


@contextmanager
def opened(data: bytes) -> Iterator[Any]:
    try:
        with closing(pypdfium2.PdfDocument(data)) as pdf:
            pdf.init_forms()  # Without this, what was typed into a form is not drawn.
            yield pdf
    except pypdfium2.PdfiumError as error:
        if error.err_code in (pypdfium2.raw.FPDF_ERR_PASSWORD, pypdfium2.raw.FPDF_ERR_SECURITY):
            message = "The PDF is encrypted and needs a password. Look for an unprotected copy."
        else:
            message = "The PDF is damaged or cut short. Check that the URL opens in a browser."
        raise UnsupportedContent(message) from error


def _field(pdf: Any, name: str) -> str:
    try:
        return one_line(pdf.get_metadata_value(name))[:2000]
    except UnicodeError:
        return ""


def title_and_metadata(pdf: Any) -> tuple[str, Metadata]:
    created, changed = (_DATE.match(_field(pdf, name)) for name in ("CreationDate", "ModDate"))
    return _field(pdf, "Title"), Metadata(
        description=_field(pdf, "Subject") or None,
        author=_field(pdf, "Author") or None,
        published="-".join(created.groups()) if created else None,
        modified="-".join(changed.groups()) if changed else None,
    )


def load_page(pdf: Any, index: int, fonts: Fonts) -> Page:
    try:
        with closing(pdf[index]) as source:
            links = list(_links(pdf, source))
            marks = _Annotations(source, pdf.formenv)
            # The text that an annotation draws is found only once it is part of the page.
            if not (marks.draw_text and raw.FPDFPage_Flatten(source, raw.FLAT_NORMALDISPLAY)):
                return _read(source, index + 1, links, marks, fonts)
        with closing(pdf[index]) as source:
            return _read(source, index + 1, links, marks, fonts)
    except pypdfium2.PdfiumError:
        return Page(index + 1, state="damaged")


class _Annotations:
    """What has been added to a page: comments, the fields of a form, typed text and stamps."""

    def __init__(self, source: Any, form: Any) -> None:
        self._form = form
        self.comments: list[str] = []
        self.ticks: list[tuple[str, Box]] = []
        self.draw_text = False
        for index in range(raw.FPDFPage_GetAnnotCount(source)):
            annotation = raw.FPDFPage_GetAnnot(source, index)
            if raw.FPDFAnnot_GetFlags(annotation) & _UNSEEN:
                # PDFium would flatten one that is only for print.
                raw.FPDFAnnot_SetFlags(annotation, raw.FPDF_ANNOT_FLAG_HIDDEN)
            else:
                self._take(annotation)
            raw.FPDFPage_CloseAnnot(annotation)

    def _take(self, annotation: Any) -> None:
        kind = raw.FPDFAnnot_GetSubtype(annotation)
        if kind == raw.FPDF_ANNOT_WIDGET and (state := self._state(annotation)):
            # A tick is drawn as a shape, or as a letter of a symbol font, so we write our own.
            raw.FPDFAnnot_GetRect(annotation, box := raw.FS_RECTF())
            self.ticks.append(("☐☒"[state != "Off"], (box.left, box.bottom, box.right, box.top)))
            raw.FPDFAnnot_SetAP(annotation, raw.FPDF_ANNOT_APPEARANCEMODE_NORMAL, None)
        elif kind in _DRAW_TEXT and raw.FPDFAnnot_HasKey(annotation, b"AP"):
            self.draw_text = True
        elif kind not in _NO_COMMENTS and (text := one_line(_string(annotation, b"Contents"))):
            is_file = kind == raw.FPDF_ANNOT_FILEATTACHMENT
            self.comments.append(f"{'Attached file' if is_file else 'Comment'}: {text}")

    def _state(self, field: Any) -> str:
        """Of a check box or a radio button. Some programs give other fields a state too."""
        is_box = raw.FPDFAnnot_GetFormFieldType(self._form, field) in _MAY_BE_BOXES
        return _string(field, b"AS") if is_box and _string(field, b"FT") in ("", "Btn") else ""


def _string(annotation: Any, key: bytes) -> str:
    size = raw.FPDFAnnot_GetStringValue(annotation, key, None, 0)
    buffer = (raw.FPDF_WCHAR * (size // 2))()
    raw.FPDFAnnot_GetStringValue(annotation, key, buffer, size)
    return bytes(buffer)[:-2].decode("utf-16-le", "replace")


def _read(
    source: Any, number: int, links: list[tuple[str, Box]], marks: _Annotations, fonts: Fonts
) -> Page:
    _widen_undrawn_text(_objects_of(source))
    with closing(source.get_textpage()) as text:
        if text.count_chars() > MAX_PAGE_CHARACTERS:
            raise TooLarge(
                f"Page {number} of the PDF has over {MAX_PAGE_CHARACTERS:,} characters. "
                "Use screenshot to see it."
            )
        reader = WordReader(text, fonts)
        angles = reader.by_angle()
        if lost := reader.drop_gibberish() / (text.count_chars() or 1):
            angles = reader.by_angle()
        named = [(url, "" if lost else text.get_text_bounded(*box)) for url, box in links]
    amounts = {angle: sum([len(word.text) for word in words]) for angle, words in angles.items()}
    angle = max(amounts, key=amounts.__getitem__, default=0)
    words = angles.pop(angle, [])
    for url, box in islice(links, _MAX_INLINE_LINKS):
        _link(words, url, _turned(box, angle))
    words += [_tick(sign, _turned(box, angle), words) for sign, box in marks.ticks if words]
    page = _drawn(source, number, words, angle) if words else Page(number)
    if angle == reader.columns_angle:
        across = (angle + 90) % 360
        page.level = _drawn(source, number, angles.pop(across, []), across)
        page.level.is_part = True
    page.links, page.turned = named, [phrases_of(each) for each in angles.values() if each]
    page.comments = marks.comments
    if lost:
        page.state, page.lost = "unreadable", lost
    elif not words:
        page.state = "scanned" if raw.FPDFPage_CountObjects(source) else "read"
    elif scans := _scan_on(source, page):
        page.state, page.figures = "scanned", []
        page.picture = hash(tuple(bytes(each.get_data()) for each in scans))
    return page


def _objects_of(source: Any) -> Iterator[Any]:
    return (raw.FPDFPage_GetObject(source, n) for n in range(raw.FPDFPage_CountObjects(source)))


def _objects_in(form: Any) -> Iterator[Any]:
    return (raw.FPDFFormObj_GetObject(form, n) for n in range(raw.FPDFFormObj_CountObjects(form)))


def _widen_undrawn_text(objects: Iterator[Any], depth: int = 0) -> None:
    """PDFium leaves out text that has no width, as when neither the file nor we have its font.

    An outline gives it one, once a transform has made PDFium measure it again.
    """
    left, right, level = ctypes.c_float(), ctypes.c_float(), ctypes.c_float()
    for each in objects:
        kind = raw.FPDFPageObj_GetType(each)
        if kind == raw.FPDF_PAGEOBJ_FORM and depth < _MAX_DEPTH:
            _widen_undrawn_text(_objects_in(each), depth + 1)
        elif kind == raw.FPDF_PAGEOBJ_TEXT:
            raw.FPDFPageObj_GetBounds(each, left, level, right, level)
            if left.value == right.value and not raw.FPDFFont_GetIsEmbedded(
                raw.FPDFTextObj_GetFont(each)
            ):
                raw.FPDFTextObj_SetTextRenderMode(each, raw.FPDF_TEXTRENDERMODE_STROKE)
                raw.FPDFPageObj_Transform(each, 1, 0, 0, 1, 0, 0)


def _tick(sign: str, box: Box, words: list[Word]) -> Word:
    """It takes the line and the size of the nearest word beside it, which is its label."""
    left, top, right, bottom = box
    level = (word for word in words if top < word.baseline - word.size / 3 < bottom)
    alone = Word(sign, left, right, bottom, max(bottom - top, 1), Font(), 0)
    label = min(level, key=lambda e: min(abs(e.left - right), abs(e.right - left)), default=alone)
    return Word(sign, left, right, label.baseline, label.size, Font(), label.order, spaced=True)


def _drawn(source: Any, number: int, words: list[Word], angle: int) -> Page:
    """The words at one angle, with the rules, bullets and figures as they lie from there."""
    _, top, _, bottom = _turned(source.get_bbox(), angle)
    page = Page(number, top, bottom, phrases_of(words))
    images: list[tuple[Box, int]] = []
    strokes = list(islice(_strokes(_objects_of(source), PdfMatrix(), 0, images), MAX_STROKES))
    dots = []
    for one, other in strokes if len(strokes) < MAX_STROKES else []:
        x0, y0, x1, y1 = _turned((*one, *other), angle)
        width, height = x1 - x0, y1 - y0
        if 2 < width < _DOT and abs(width - height) < 0.5:  # Browsers draw bullets so.
            dots.append(((x0 + x1) / 2, (y0 + y1) / 2))
        elif height < _THICKNESS < width:
            page.horizontal.append(Rule((y0 + y1) / 2, x0, x1))
        elif width < _THICKNESS < height:
            page.vertical.append(Rule((x0 + x1) / 2, y0, y1))
    page.horizontal, page.vertical = _merged(page.horizontal), _merged(page.vertical)
    figures = (each for each in _pictures(images, angle) if _is_figure(each, page))
    page.figures = list(islice(figures, _MAX_FIGURES))
    _strike(page)
    for x, y in dots if len(dots) <= len(page.lines) <= _MAX_BULLETED_LINES else ():
        _add_bullet(page.lines, x, y)
    return page


def _is_figure(picture: Picture, page: Page) -> bool:
    """Not if it is small, a letterhead, or the background of text."""
    left, top, right, bottom, _ = picture
    shorter, longer = sorted((right - left, bottom - top))
    if shorter < _LEAST_FIGURE[0] or longer < _LEAST_FIGURE[1]:
        return False
    margin = (page.bottom - page.top) / 6
    over = (e for e in page.lines if top < e.baseline < bottom and left < e.left < right)
    is_background = sum(len(word.text) for line in over for word in line.words) > _STAMP_CHARACTERS
    return bottom > page.top + margin and top < page.bottom - margin and not is_background


def _strike(page: Page) -> None:
    """Marks the words that a rule runs through, if it starts and ends where they do."""
    heights = [rule.at for rule in page.horizontal]
    for line in page.lines if heights else ():
        first = bisect_left(heights, line.baseline - 0.45 * line.size)
        for rule in page.horizontal[first : bisect_left(heights, line.baseline - 0.15 * line.size)]:
            words = [e for e in line.words if rule.start < (e.left + e.right) / 2 < rule.end]
            # A fraction has its words on two baselines, and the side of a box meets another.
            if len({word.baseline for word in words}) != 1 or _meets(rule, page.vertical):
                continue
            slack = max(abs(words[0].left - rule.start), abs(words[-1].right - rule.end))
            if slack < line.size / 3:
                for word in words:
                    word.is_struck = word.baseline == line.baseline


def _meets(rule: Rule, others: list[Rule]) -> bool:
    return any(
        rule.start - 2 < e.at < rule.end + 2 and e.start - 2 < rule.at < e.end + 2 for e in others
    )


def _add_bullet(lines: list[Line], x: float, y: float) -> None:
    level = [line for line in lines if 0.1 < (line.baseline - y) / line.size < 0.6]
    if any(line.left < x < line.right + line.size for line in level):
        return
    for line in level:
        if 0 < line.left - x < 1.6 * line.size:
            order = line.words[0].order
            line.words.insert(0, Word("•", x - 1, x + 1, line.baseline, line.size, Font(), order))
            line.left = x - 1


def _turned(box: Box, angle: int) -> Box:
    (x0, y0), (x1, y1) = upright(*box[:2], angle), upright(*box[2:], angle)
    return min(x0, x1), min(y0, y1), max(x0, x1), max(y0, y1)


def _link(words: list[Word], url: str, box: Box) -> None:
    left, top, right, bottom = box
    for word in words:
        x, y = (word.left + word.right) / 2, word.baseline - word.size / 4
        if top < y < bottom and left < x < right:
            word.url = url


def _scan_on(source: Any, page: Page) -> list[Any]:
    """The pictures, if they fill most of the page and its text is only a stamp and margins."""
    margin = (page.bottom - page.top) / 10
    body = (line for line in page.lines if page.top + margin < line.baseline < page.bottom - margin)
    if sum(len(word.text) for line in islice(body, 80) for word in line.words) > _STAMP_CHARACTERS:
        return []
    pictures = list(source.get_objects([raw.FPDF_PAGEOBJ_IMAGE]))
    boxes = (each.get_bounds() for each in pictures)
    covered = sum((right - left) * (top - bottom) for left, bottom, right, top in boxes)
    return pictures if covered > source.get_width() * source.get_height() / 2 else []


def clear_backgrounds(pages: list[Page]) -> None:
    """A picture that lies behind the text of several pages, as on slides, is no scan.

    Nor is one a figure that comes again in the same place.
    """
    places = Counter(each for page in pages for each in set(page.figures))
    counts = Counter(page.picture for page in pages if page.picture is not None)
    for page in pages:
        page.figures = [each for each in page.figures if places[each] == 1]
        if page.picture is not None and counts[page.picture] > 1:
            page.state = "read"


def bitmap_of(pdf: Any, index: int, with_text: bool) -> Bitmap:
    """The page for OCR. Text that has been read already can be left out of it."""
    with closing(pdf[index]) as source:
        for each in () if with_text else source.get_objects([raw.FPDF_PAGEOBJ_TEXT]):
            raw.FPDFTextObj_SetTextRenderMode(each.raw, raw.FPDF_TEXTRENDERMODE_INVISIBLE)
        scale = min(OCR_DPI / 72, MAX_OCR_PIXELS / max(source.get_size()))
        with closing(source.render(scale=scale, grayscale=True)) as drawn:
            picture = drawn.to_pil().convert("L")
            dpi = OCR_DPI if scale == OCR_DPI / 72 else None
            return Bitmap(picture.tobytes(), picture.width, picture.height, dpi)


def _links(pdf: Any, source: Any) -> Iterator[tuple[str, Box]]:
    position, link, box = ctypes.c_int(0), raw.FPDF_LINK(), raw.FS_RECTF()
    while raw.FPDFLink_Enumerate(source, position, ctypes.byref(link)):
        action = raw.FPDFLink_GetAction(link)
        if size := raw.FPDFAction_GetURIPath(pdf, action, None, 0):
            buffer = ctypes.create_string_buffer(size)
            raw.FPDFAction_GetURIPath(pdf, action, buffer, size)
            raw.FPDFLink_GetAnnotRect(link, box)
            yield buffer.value.decode(errors="replace"), (box.left, box.bottom, box.right, box.top)


def _pictures(images: list[tuple[Box, int]], angle: int) -> list[Picture]:
    """Some programs store a picture in strips, one below another."""
    pictures: list[Picture] = []
    for box, weight in images:
        new = Picture(*_turned(box, angle), weight)
        old = pictures[-1] if pictures else None
        if old and (old.left, old.right) == (new.left, new.right) and abs(old.bottom - new.top) < 1:
            pictures[-1] = old._replace(bottom=new.bottom, weight=old.weight + weight)
        else:
            pictures.append(new)
    return pictures


def _strokes(
    objects: Iterator[Any], outer: Any, depth: int, images: list[tuple[Box, int]]
) -> Iterator[tuple[Point, Point]]:
    """Opposite corners of each straight stroke, and of each filled shape. Adds to `images`."""
    for each in objects:
        kind = raw.FPDFPageObj_GetType(each)
        if kind == raw.FPDF_PAGEOBJ_PATH:
            yield from _of_path(each, outer)
        elif kind == raw.FPDF_PAGEOBJ_IMAGE:
            box = _matrix(each).multiply(outer).on_rect(0, 0, 1, 1)
            images.append((box, raw.FPDFImageObj_GetImageDataRaw(each, None, 0)))
        elif kind == raw.FPDF_PAGEOBJ_FORM and depth < _MAX_DEPTH:
            yield from _strokes(_objects_in(each), _matrix(each).multiply(outer), depth + 1, images)


def _matrix(item: Any) -> Any:
    matrix = raw.FS_MATRIX()
    raw.FPDFPageObj_GetMatrix(item, matrix)
    return PdfMatrix.from_raw(matrix)


def _of_path(path: Any, outer: Any) -> Iterator[tuple[Point, Point]]:
    left, bottom, right, top = (ctypes.c_float() for _ in range(4))
    raw.FPDFPageObj_GetBounds(path, left, bottom, right, top)
    if min(right.value - left.value, top.value - bottom.value) * abs(outer.a + outer.b) < _DOT:
        yield outer.on_point(left.value, bottom.value), outer.on_point(right.value, top.value)
        return
    matrix = _matrix(path).multiply(outer)
    fill, stroked, x, y = ctypes.c_int(), ctypes.c_int(), ctypes.c_float(), ctypes.c_float()
    raw.FPDFPath_GetDrawMode(path, fill, stroked)
    shapes: list[list[Point]] = []
    for index in range(min(raw.FPDFPath_CountSegments(path), MAX_STROKES)):
        segment = raw.FPDFPath_GetPathSegment(path, index)
        kind = raw.FPDFPathSegment_GetType(segment)
        raw.FPDFPathSegment_GetPoint(segment, x, y)
        is_curve = kind == raw.FPDF_SEGMENT_BEZIERTO
        if kind == raw.FPDF_SEGMENT_MOVETO or (is_curve and stroked.value) or not shapes:
            shapes.append([])
        shapes[-1].append(matrix.on_point(x.value, y.value))
    for points in shapes:
        if stroked.value and len(points) > 1:
            yield from pairwise(points)
        else:
            xs, ys = zip(*points, strict=True)
            yield (min(xs), min(ys)), (max(xs), max(ys))


def _merged(rules: list[Rule]) -> list[Rule]:
    """A border is often drawn cell by cell, and sometimes twice, a hair apart."""
    bands: list[list[Rule]] = []
    for rule in sorted(rules):
        if bands and rule.at - bands[-1][0].at <= _THICKNESS:
            bands[-1].append(rule)
        else:
            bands.append([rule])
    merged: list[Rule] = []
    for band in bands:
        at = band[0].at
        for rule in sorted(band, key=lambda each: each.start):
            if merged and merged[-1].at == at and rule.start <= merged[-1].end + _JOINT:
                merged[-1] = Rule(at, merged[-1].start, max(rule.end, merged[-1].end))
            else:
                merged.append(Rule(at, rule.start, rule.end))
    return merged
