"""Which format a file is in. Labels are often wrong, so its bytes decide. Nothing is unpacked."""

import re
from typing import NamedTuple

_OFFICE = "application/vnd.openxmlformats-officedocument."
DOCX = _OFFICE + "wordprocessingml.document"
XLSX = _OFFICE + "spreadsheetml.sheet"
PPTX = _OFFICE + "presentationml.presentation"
XLS = "application/vnd.ms-excel"
EPUB = "application/epub+zip"
ODT = "application/vnd.oasis.opendocument.text"
ODS = "application/vnd.oasis.opendocument.spreadsheet"
ODP = "application/vnd.oasis.opendocument.presentation"
NOTEBOOK = "application/x-ipynb+json"
ENCRYPTED = "application/x-ooxml-encrypted"
"""A password wraps a DOCX, XLSX or PPTX in a container that does not say which it is."""


class FileFormat(NamedTuple):
    name: str
    reader: str = ""
    """The module here that reads it."""
    needs: tuple[str, ...] = ("lxml",)
    """Modules of the `documents` extra."""


FORMATS = {
    DOCX: FileFormat("Word document", "docx"),
    XLSX: FileFormat("Excel workbook", "xlsx"),
    XLS: FileFormat("Excel workbook", "xls", ("xlrd",)),
    PPTX: FileFormat("PowerPoint presentation", "pptx"),
    EPUB: FileFormat("EPUB book", "epub"),
    ODT: FileFormat("OpenDocument text", "opendocument"),
    ODS: FileFormat("OpenDocument spreadsheet", "opendocument"),
    ODP: FileFormat("OpenDocument presentation", "opendocument"),
    NOTEBOOK: FileFormat("notebook", "notebook", needs=()),
    ENCRYPTED: FileFormat("Office file", needs=()),
}

COMPOUND_FILE = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"
_STREAMS = {
    "EncryptedPackage": ENCRYPTED,
    "Workbook": XLS,
    "Book": XLS,
    "WordDocument": "application/msword",
    "PowerPoint Document": "application/vnd.ms-powerpoint",
}
_MAIN_PARTS = {
    rb"word/document\d*\.xml": DOCX,
    rb"xl/workbook\.xml": XLSX,
    rb"ppt/presentation\.xml": PPTX,
    rb"META-INF/container\.xml": EPUB,
}
_MIMETYPE = re.compile(
    rb"PK\x03\x04.{26}mimetype.{0,64}?(%s)"
    % "|".join(map(re.escape, (EPUB, ODT, ODS, ODP))).encode(),
    re.S,
)
_NOTEBOOK_START = re.compile(
    rb'\s*\{\s*"(?:cells|metadata|nbformat|nbformat_minor|worksheets)"\s*:'
)
_NOTEBOOK_KEY = re.compile(rb'"(?:nbformat"\s*:\s*\d|cell_type"\s*:\s*"(?:code|markdown|raw)")')


def packaged_type(body: bytes) -> str | None:
    """The media type of a document that is a ZIP archive or a compound file."""
    if body.startswith(COMPOUND_FILE):
        # The first stream that is named is the file's own. Later ones are embedded in it.
        found = ((_entry(body, name), media_type) for name, media_type in _STREAMS.items())
        return min((each for each in found if each[0] > 0), default=(0, None))[1]
    if not body.startswith(b"PK\x03\x04"):
        return None
    if declared := _MIMETYPE.match(body):
        return declared[1].decode()
    # An archive ends with a list of its files. One that is cut short has only their own headers.
    end = body.rfind(b"PK\x05\x06", -66_000)
    size = int.from_bytes(body[end + 12 : end + 16], "little")
    listing = body[max(end - size - 100, 0) :] if end > 0 else body
    header = rb"PK\x01\x02.{42}" if end > 0 else rb"PK\x03\x04.{26}"
    for name, media_type in _MAIN_PARTS.items():
        if re.search(header + name.replace(b"/", rb"[/\\]"), listing, re.S):
            return media_type
    # Some programs do not put `mimetype` first, as they should.
    declared = (
        _MIMETYPE.search(body) if re.search(header + rb"content\.xml", listing, re.S) else None
    )
    return declared[1].decode() if declared else None


def _entry(body: bytes, name: str) -> int:
    """Where a compound file's directory, whose entries have 128 bytes, names a stream."""
    spelled = f"{name}\0".encode("utf-16-le")
    starts = (each.start() for each in re.finditer(re.escape(spelled), body))
    return next((start for start in starts if start % 128 == 0), 0)


def is_notebook(start: bytes, end: bytes) -> bool:
    # Its keys are ASCII, so this serves for UTF-16 and after a byte order mark too.
    start, end = (each.translate(None, b"\0\xef\xbb\xbf\xfe\xff") for each in (start, end))
    return bool(_NOTEBOOK_START.match(start) and _NOTEBOOK_KEY.search(start + end))
