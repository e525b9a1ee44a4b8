"""Opens a PDF and reads what it says of itself. PDFium is not thread-safe: use a worker."""

import re
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any

import pypdfium2  # type: ignore[import-untyped]

from browserfetch.document.characters import one_line
from browserfetch.document.model import Metadata
from browserfetch.errors import UnsupportedContent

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


def title_of(pdf: Any) -> str:
    return _field(pdf, "Title")


def _field(pdf: Any, name: str) -> str:
    try:
        return one_line(pdf.get_metadata_value(name))[:2000]
    except UnicodeError:
        return ""


def metadata_of(pdf: Any) -> Metadata:
    created, changed = (_DATE.match(_field(pdf, name)) for name in ("CreationDate", "ModDate"))
    return Metadata(
        description=_field(pdf, "Subject") or None,
        author=_field(pdf, "Author") or None,
        published="-".join(created.groups()) if created else None,
        modified="-".join(changed.groups()) if changed else None,
    )
