"""Opens a PDF, and turns PDFium's failures into ours. PDFium is not thread-safe: use a worker."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any

import pypdfium2  # type: ignore[import-untyped]

from browserfetch.errors import UnsupportedContent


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
