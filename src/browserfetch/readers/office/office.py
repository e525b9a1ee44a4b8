"""What DOCX, XLSX and PPTX share: parts that name each other, and the file's properties."""

import posixpath
import re
from typing import NamedTuple

from browserfetch.readers.office.archive import Archive, Element, text_of
from browserfetch.readers.office.write import Draft
from browserfetch.results import Metadata

_STRICT = re.compile(rb'(?<==")http://purl\.oclc\.org/ooxml/(\w+)/')


class Relation(NamedTuple):
    kind: str
    target: str
    """A part's name or, for a hyperlink, its address."""


class Package(Archive):
    def __init__(self, data: bytes, limit: int) -> None:
        super().__init__(data, limit)
        if _STRICT.search(self.parts.get("_rels/.rels", b"")):
            # "Strict Open XML" has namespaces of its own, which the libraries do not all know.
            for name, part in self.parts.items():
                self.parts[name] = _STRICT.sub(rb"http://schemas.openxmlformats.org/\1/2006/", part)
        self._relations: dict[str, dict[str, Relation]] = {}
        self.main = self.related("", "officeDocument")[0]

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

    def target(self, part: str, id_: str, kind: str) -> str | None:
        found = self.relations(part).get(id_)
        return found.target if found and found.kind == kind else None

    def draft(self, html: str) -> Draft:
        parts = self.related("", "core-properties")
        return described(html, self.xml(parts[0])) if parts else Draft(html)


def described(html: str, properties: Element) -> Draft:
    """With a title and metadata from Dublin Core's elements, which all these formats use."""

    def first(*names: str) -> str | None:
        return next(filter(None, (text_of(properties.find(f".//{{*}}{n}")) for n in names)), None)

    metadata = Metadata(
        description=first("description"),
        language=first("language"),
        author=first("initial-creator", "creator"),
        published=first("created", "creation-date", "date"),
        modified=first("modified"),
    )
    return Draft(html, first("title") or "", metadata)


def choose_alternatives(root: Element, preferred: str) -> None:
    """Newer content is stored twice: `<AlternateContent><Choice>…</Choice><Fallback>…`."""
    for both in list(root.iter("{*}AlternateContent")):
        chosen = both.find("{*}" + preferred)
        chosen = next(iter(both), ()) if chosen is None or not len(chosen) else chosen
        for child in list(chosen):
            both.addprevious(child)
        both.getparent().remove(both)
