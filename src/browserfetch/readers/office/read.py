"""A file in, a Document out. Whatever its reader cannot make sense of is a damaged file."""

from browserfetch.document.model import Document
from browserfetch.errors import FetchError, UnsupportedContent
from browserfetch.options import Format
from browserfetch.readers.office import kinds
from browserfetch.readers.office.write import Draft, Encrypted, write
from browserfetch.readers.sniff import decode


def read_document(data: bytes, media_type: str, url: str, format: Format, limit: int) -> Document:
    """`limit` is the most bytes that it may unpack to."""
    if media_type == kinds.NOTEBOOK:
        from browserfetch.readers.office.notebook import read_notebook

        return read_notebook(decode(data, "", "text"), url, format)
    name = kinds.FORMATS[media_type].name
    try:
        draft = _draft(data, media_type, limit)
    except Encrypted:
        raise UnsupportedContent(
            f"The {name} is encrypted. Look for a copy with no password or DRM."
        ) from None
    except (FetchError, ImportError, MemoryError, RecursionError):
        raise
    except Exception as error:  # The libraries have no error of their own for a bad file.
        raise UnsupportedContent(
            f"The {name} is damaged or incomplete, and cannot be read ({type(error).__name__})."
        ) from error
    return write(draft, url, format)


def _draft(data: bytes, media_type: str, limit: int) -> Draft:
    """Each format's libraries load only for a file of it."""
    match media_type:
        case kinds.DOCX:
            from browserfetch.readers.office.docx import read_docx

            return read_docx(data, limit)
        case kinds.XLSX:
            from browserfetch.readers.office.xlsx import read_xlsx

            return read_xlsx(data, limit)
        case kinds.XLS:
            from browserfetch.readers.office.xls import read_xls

            return read_xls(data)
        case kinds.PPTX:
            from browserfetch.readers.office.pptx import read_pptx

            return read_pptx(data, limit)
        case kinds.EPUB:
            from browserfetch.readers.office.epub import read_epub

            return read_epub(data, limit)
        case kinds.ODT | kinds.ODS | kinds.ODP:
            from browserfetch.readers.office.opendocument import read_opendocument

            return read_opendocument(data, limit)
    raise Encrypted
