"""What a PDF says of itself."""

import re
from typing import Any

from browserfetch.readers.characters import one_line
from browserfetch.results import Metadata

_DATE = re.compile(r"(?:D:)?(\d{4})(\d\d)(\d\d)")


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
