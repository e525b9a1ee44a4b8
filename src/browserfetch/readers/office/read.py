"""A file in, a Document out. Whatever its reader cannot make sense of is a damaged file."""

from importlib import import_module

from browserfetch.document.model import Document
from browserfetch.errors import FetchError, UnsupportedContent
from browserfetch.options import Format
from browserfetch.readers.office import kinds
from browserfetch.readers.office.write import Draft, Encrypted, Links, write
from browserfetch.readers.sniff import decode


def read_document(data: bytes, media_type: str, url: str, format: Format, limit: int) -> Document:
    """`limit` is the most bytes that it may unpack to."""
    if media_type == kinds.NOTEBOOK:
        from browserfetch.readers.office.notebook import read_notebook

        return read_notebook(decode(data, "", "text"), url, format)
    (name, reader, _), links = kinds.FORMATS[media_type], Links(url)
    try:
        draft = _draft(reader, data, limit, links)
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
    return write(draft, links, format)


def _draft(reader: str, data: bytes, limit: int, links: Links) -> Draft:
    """Each format's libraries load only for a file of it."""
    if not reader:
        raise Encrypted
    module = import_module(f"{__package__}.{reader}")
    draft: Draft = getattr(module, f"read_{reader}")(data, limit, links)
    return draft
