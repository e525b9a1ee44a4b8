"""A ZIP archive, unpacked once and within a limit, and the XML parts in it.

DOCX, XLSX and PPTX are each a `Package`: an archive whose parts name each other.
"""

import io
import posixpath
import re
import zipfile
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple
from urllib.parse import unquote

from lxml import etree

from browserfetch.document import blocks as b
from browserfetch.document.characters import one_line
from browserfetch.document.model import Metadata
from browserfetch.errors import TooLarge
from browserfetch.readers.office.read import Encrypted, File

MAX_PARTS = 50_000
W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
ON = ("1", "true")

Element = Any
"""An element of lxml. Tags are matched as `{*}name`, since each format has several namespaces."""

_CHUNK = 2**20
_STRICT = re.compile(rb'(?<==")http://purl\.oclc\.org/ooxml/(\w+)/')


class Archive:
    """The file's limit counts the bytes that come out, whatever sizes the archive declares."""

    def __init__(self, file: File) -> None:
        self.file = file
        self.parts: dict[str, bytes] = {}
        room = limit = file.limit
        with zipfile.ZipFile(io.BytesIO(file.data)) as packed:
            if len(packed.infolist()) > MAX_PARTS:
                raise TooLarge(f"The file is an archive of more than {MAX_PARTS:,} parts.")
            for member in packed.infolist():
                if member.flag_bits & 1:
                    raise Encrypted
                # These formats allow no other method, and zipfile cannot ration the others' output.
                if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                    raise zipfile.BadZipFile("unknown compression")
                chunks = []
                with packed.open(member) as stream:
                    while chunk := stream.read(_CHUNK):
                        chunks.append(chunk)
                        if (room := room - len(chunk)) < 0:
                            raise TooLarge(
                                f"The file unpacks to more than {limit:,} bytes. That limit "
                                "rises with max_bytes (BROWSERFETCH_MAX_BYTES)."
                            )
                self.parts[member.filename.replace("\\", "/")] = b"".join(chunks)
        self._by_lower_case = {name.lower(): name for name in self.parts}

    def find(self, reference: str, base: str = "") -> str | None:
        """The part that a reference in the part `base` names, if it is there."""
        for spelling in (unquote(reference), reference):
            path = posixpath.normpath(posixpath.join("/", posixpath.dirname(base), spelling))[1:]
            if name := path if path in self.parts else self._by_lower_case.get(path.lower()):
                return name
        return None

    def xml(self, name: str) -> Element:
        return parse_xml(self.parts[name])

    def stream(self, name: str, tag: str) -> Iterator[Element]:
        """The elements of a part that is too large for a tree. Each is gone after its turn."""
        file = io.BytesIO(self.parts[name].lstrip())
        options = {"resolve_entities": False, "remove_comments": True, "remove_pis": True}
        for _, element in etree.iterparse(file, tag=tag, **options):
            if next(element.iter(etree.Entity), None) is not None:
                raise ValueError("An entity stands in place of a value.")
            yield element
            element.clear()
            if (before := element.getprevious()) is not None:
                element.getparent().remove(before)

    def describe(self, properties: Element) -> None:
        """Takes the title and metadata from Dublin Core's elements, which all these formats use."""

        def first(*names: str) -> str | None:
            texts = (one_line(text_of(properties.find(".//{*}" + name))) for name in names)
            return next(filter(None, texts), None)

        self.file.title = first("title") or ""
        self.file.metadata = Metadata(
            description=first("description"),
            language=first("language"),
            author=first("initial-creator", "creator"),
            published=first("created", "creation-date", "date"),
            modified=first("modified"),
        )


def parse_xml(data: bytes) -> Element:
    parser = etree.XMLParser(resolve_entities=False, remove_comments=True, remove_pis=True)
    root = etree.fromstring(data.lstrip(), parser)
    etree.strip_elements(root, etree.Entity, with_tail=False)
    return root


def tag_of(element: Element) -> str:
    return str(element.tag).rpartition("}")[2]


def attribute(element: Element | None, name: str) -> str:
    """In whichever namespace. Of `id` and `r:id`, the latter."""
    given = {} if element is None else element.attrib
    return str(next((given[key] for key in given if key.endswith("}" + name)), given.get(name, "")))


def word_value(elements: Iterable[Element], name: str) -> str:
    """Word gives a property as `<w:name w:val="…"/>`. The first that has it decides."""
    found = (it.get(W + "val") for each in elements for it in each.iterchildren(W + name))
    return next(filter(None, found), "")


def text_of(element: Element | None) -> str:
    return "" if element is None else "".join(element.itertext()).strip()


class Relation(NamedTuple):
    kind: str
    target: str
    """A part's name or, for a hyperlink, its address."""


class Package(Archive):
    def __init__(self, file: File) -> None:
        super().__init__(file)
        if _STRICT.search(self.parts.get("_rels/.rels", b"")):
            # "Strict Open XML" has namespaces of its own, which the libraries do not all know.
            for name, part in self.parts.items():
                self.parts[name] = _STRICT.sub(rb"http://schemas.openxmlformats.org/\1/2006/", part)
        self._relations: dict[str, dict[str, Relation]] = {}
        self.main = self.related("", "officeDocument")[0]
        for properties in self.read("", "core-properties")[:1]:
            self.describe(properties)

    def relations(self, part: str) -> dict[str, Relation]:
        """By id. A target outside the file is kept only if it is a hyperlink's."""
        if part not in self._relations:
            found = self._relations[part] = {}
            listing = self.find(f"_rels/{posixpath.basename(part)}.rels", part)
            for each in self.xml(listing) if listing else ():
                kind, target = each.get("Type", "").rpartition("/")[2], each.get("Target", "")
                if kind != "hyperlink":
                    target = each.get("TargetMode") != "External" and self.find(target, part)
                if target:
                    found[each.get("Id")] = Relation(kind, target)
        return self._relations[part]

    def related(self, part: str, kind: str) -> list[str]:
        return [each.target for each in self.relations(part).values() if each.kind == kind]

    def read(self, part: str, kind: str) -> list[Element]:
        """The related parts of one kind."""
        return [self.xml(each) for each in self.related(part, kind)]

    def target(self, part: str, id_: str, kind: str) -> str | None:
        found = self.relations(part).get(id_)
        return found.target if found and found.kind == kind else None

    def link(self, line: b.Line, part: str, id_: str) -> b.Line:
        return self.file.link(line, self.target(part, id_, "hyperlink"))


def choose_alternatives(root: Element, preferred: str) -> None:
    """Newer content is stored twice: `<AlternateContent><Choice>…</Choice><Fallback>…`."""
    for both in list(root.iter("{*}AlternateContent")):
        chosen = both.find("{*}" + preferred)
        chosen = next(iter(both), ()) if chosen is None or not len(chosen) else chosen
        for child in list(chosen):
            both.addprevious(child)
        both.getparent().remove(both)
