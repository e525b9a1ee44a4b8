"""PowerPoint: a section for each slide, with its shapes from the top down, then its notes."""

from collections.abc import Iterator

from browserfetch.document import blocks as b
from browserfetch.readers.office.archive import (
    Element,
    Package,
    attribute,
    choose_alternatives,
    tag_of,
    text_of,
)
from browserfetch.readers.office.blocks import (
    notes_section,
    paragraph,
    slide_heading,
)
from browserfetch.readers.office.drawings import Drawing
from browserfetch.readers.office.read import File

_TITLES = ("title", "ctrTitle")
_LISTS = ("body", "obj")


def read(file: File) -> list[b.Block]:
    package = Package(file)
    ids = package.xml(package.main).iterfind("{*}sldIdLst/{*}sldId")
    parts = [package.relations(package.main)[attribute(each, "id")].target for each in ids]
    deck = _Deck(package)
    return [block for number, part in enumerate(parts, 1) for block in deck.slide(part, number)]


class _Deck:
    def __init__(self, package: Package) -> None:
        self._package = package
        self._placeholders: dict[str, list[Element]] = {}
        self._authors = {
            author.get("id"): author.get("name", "")
            for kind in ("commentAuthors", "authors")
            for authors in package.read(package.main, kind)
            for author in authors
        }

    def slide(self, part: str, number: int) -> list[b.Block]:
        root, drawing = self._package.xml(part), Drawing(self._package, part)
        choose_alternatives(root, "Choice")
        title: b.Line = []
        body: list[b.Block] = []
        for shape in self._in_order(root.find("{*}cSld/{*}spTree"), part):
            role, text = _role(shape), shape.find("{*}txBody")
            if role in _TITLES and not title and text is not None:
                title = drawing.line(text)
            elif role != "sldNum":
                bulleted = role in _LISTS and self._has_bullets(shape, part)
                body += drawing.shape(shape, bulleted=bulleted)
        heading = slide_heading(number, title, hidden=root.get("show") in ("0", "false"))
        return [heading, *body, *notes_section(self._notes(part)), *self._comments(part)]

    def _in_order(self, group: Element, part: str) -> list[Element]:
        """A file has its shapes from back to front. The members of a group stay together."""

        def position(shape: Element) -> tuple[int, int]:
            for each in (shape, *self._inherited(shape, part)):
                if (offset := each.find(".//{*}xfrm/{*}off")) is not None:
                    return int(offset.get("y", 0)), int(offset.get("x", 0))
            return 0, 0

        return [
            each
            for shape in sorted(group, key=position)
            for each in (self._in_order(shape, part) if tag_of(shape) == "grpSp" else [shape])
        ]

    def _has_bullets(self, shape: Element, part: str) -> bool:
        for each in (shape, *self._inherited(shape, part)):
            bullets = {tag_of(it) for it in each.iterfind(".//{*}lstStyle/{*}lvl1pPr/*")}
            if bullets & {"buNone", "buChar", "buAutoNum", "buBlip"}:
                return "buNone" not in bullets
        return True

    def _inherited(self, shape: Element, part: str) -> list[Element]:
        """The shapes of layout and master from which a placeholder takes place and style."""
        if not (role := _role(shape)):
            return []
        layouts = self._package.related(part, "slideLayout")[:1]
        masters = [it for each in layouts for it in self._package.related(each, "slideMaster")]
        for each in (*layouts, *masters):
            if each not in self._placeholders:
                shapes = self._package.xml(each).iter("{*}sp")
                self._placeholders[each] = [it for it in shapes if _role(it)]
        index, role = _index(shape), "body" if role == "obj" else role
        found = [it for each in layouts for it in self._placeholders[each] if _index(it) == index]
        return found + [it for m in masters for it in self._placeholders[m] if _role(it) == role]

    def _notes(self, part: str) -> list[b.Block]:
        return [
            block
            for notes in self._package.related(part, "notesSlide")
            for shape in self._package.xml(notes).iter("{*}sp")
            if _role(shape) in ("", *_LISTS)
            for block in Drawing(self._package, notes).shape(shape)
        ]

    def _comments(self, part: str) -> Iterator[b.Block]:
        for comments in self._package.read(part, "comments"):
            for body in comments.iter("{*}text", "{*}txBody"):
                author = self._authors.get(body.getparent().get("authorId"), "")
                text = "\n".join(map(text_of, body.findall("{*}p") or [body]))
                yield from paragraph(f"Comment{f' by {author}' * bool(author)}: {text}")


def _role(shape: Element) -> str:
    """What a placeholder is for. It is empty for any other shape."""
    placeholder = shape.find("*/{*}nvPr/{*}ph")
    return "" if placeholder is None else str(placeholder.get("type", "obj"))


def _index(shape: Element) -> str:
    return attribute(shape.find("*/{*}nvPr/{*}ph"), "idx") or "0"
