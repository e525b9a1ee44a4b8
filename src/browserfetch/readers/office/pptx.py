"""PowerPoint: a section for each slide, with its shapes from the top down, then its notes."""

from browserfetch.readers.office.archive import Element, attribute, tag_of
from browserfetch.readers.office.drawings import Drawing, comment
from browserfetch.readers.office.office import Package, choose_alternatives
from browserfetch.readers.office.write import Draft

_TITLES = ("title", "ctrTitle")
_LISTS = ("body", "obj")


def read_pptx(data: bytes, limit: int) -> Draft:
    package = Package(data, limit)
    ids = package.xml(package.main).iterfind("{*}sldIdLst/{*}sldId")
    parts = [package.relations(package.main)[attribute(each, "id")].target for each in ids]
    deck = _Deck(package)
    return package.draft("".join(deck.slide(part, at) for at, part in enumerate(parts, 1)))


def slide_heading(number: int, title: str, *, hidden: bool = False) -> str:
    name = f"Slide {number}{' (hidden)' * hidden}{': ' * bool(title)}{title}"
    return f'<h2 id="slide-{number}">{name}</h2>'


class _Deck:
    def __init__(self, package: Package) -> None:
        self._package = package
        self._placeholders: dict[str, list[Element]] = {}
        self._authors = {
            author.get("id"): author.get("name", "")
            for kind in ("commentAuthors", "authors")
            for part in package.related(package.main, kind)
            for author in package.xml(part)
        }

    def slide(self, part: str, number: int) -> str:
        root, drawing = self._package.xml(part), Drawing(self._package, part)
        choose_alternatives(root, "Choice")
        title, body = "", []
        for shape in self._in_order(root.find("{*}cSld/{*}spTree"), part):
            role, text = _role(shape), shape.find("{*}txBody")
            if role in _TITLES and not title and text is not None:
                title = drawing.line(text)
            elif role != "sldNum":
                bulleted = role in _LISTS and self._has_bullets(shape, part)
                body.append(drawing.shape(shape, bulleted=bulleted))
        heading = slide_heading(number, title, hidden=root.get("show") in ("0", "false"))
        return heading + "".join(body) + self._notes(part) + self._comments(part)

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

    def _notes(self, part: str) -> str:
        html = "".join(
            Drawing(self._package, notes).shape(shape)
            for notes in self._package.related(part, "notesSlide")
            for shape in self._package.xml(notes).iter("{*}sp")
            if _role(shape) in ("", *_LISTS)
        )
        return html and f"<h3>Notes</h3>{html}"

    def _comments(self, part: str) -> str:
        return "".join(
            comment(self._authors.get(body.getparent().get("authorId"), ""), body)
            for comments in self._package.related(part, "comments")
            for body in self._package.xml(comments).iter("{*}text", "{*}txBody")
        )


def _role(shape: Element) -> str:
    """What a placeholder is for. It is empty for any other shape."""
    placeholder = shape.find("*/{*}nvPr/{*}ph")
    return "" if placeholder is None else str(placeholder.get("type", "obj"))


def _index(shape: Element) -> str:
    return attribute(shape.find("*/{*}nvPr/{*}ph"), "idx") or "0"
