"""A ZIP archive, unpacked once and within a limit, and the XML parts in it."""

import io
import posixpath
import zipfile
from typing import Any
from urllib.parse import unquote

from lxml import etree

from browserfetch.errors import TooLarge
from browserfetch.readers.office.write import Encrypted

MAX_PARTS = 50_000

Element = Any
"""An element of lxml. Tags are matched as `{*}name`, since each format has several namespaces."""

_CHUNK = 2**20


class Archive:
    """`limit` counts the bytes that come out, whatever sizes the archive declares."""

    def __init__(self, data: bytes, limit: int) -> None:
        self.parts: dict[str, bytes] = {}
        room = limit
        with zipfile.ZipFile(io.BytesIO(data)) as packed:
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

    def repacked(self) -> io.BytesIO:
        """The parts as they now are, uncompressed, for a library that wants a file."""
        file = io.BytesIO()
        with zipfile.ZipFile(file, "w") as packed:
            for name, data in self.parts.items():
                packed.writestr(name, data)
        return file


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


def text_of(element: Element | None) -> str:
    return "" if element is None else "".join(element.itertext()).strip()
