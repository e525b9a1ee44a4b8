"""A description as one Document: the overview, operations by tag, then shared schemas."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import islice

from browserfetch.document import blocks as b
from browserfetch.document import writer
from browserfetch.document.html_writer import write_html
from browserfetch.document.model import Document, Metadata, PageWarning
from browserfetch.errors import TooLarge
from browserfetch.readers.links import unique_links
from browserfetch.readers.openapi.load import Node, line, mapping, mappings
from browserfetch.readers.openapi.operations import (
    LEVEL,
    Calls,
    Operation,
    linked,
    operations_of,
    requirement,
    servers_of,
)
from browserfetch.readers.openapi.prose import (
    Blocks,
    Phrase,
    Prose,
    bullets,
    code,
    item,
    paragraph,
    spaced,
)
from browserfetch.readers.openapi.references import References
from browserfetch.readers.openapi.schemas import MAX_DEPTH, Catalogue, Entry, Schemas

MAX_OPERATIONS = 20_000

_ADDRESSES = {
    "authorizationUrl": "authorize at",
    "deviceAuthorizationUrl": "device authorization at",
    "tokenUrl": "tokens from",
    "refreshUrl": "refresh at",
    "openIdConnectUrl": "discovery at",
    "oauth2MetadataUrl": "metadata at",
}


def write_description(
    spec: Node,
    url: str,
    files: Mapping[str, object],
    *,
    fragment: str = "",
    format: str = "markdown",
) -> Document:
    """`url` is the description's own address, and `fragment` that of the viewer's URL."""
    references = References(spec, url, files)
    prose, catalogue = Prose(references, format), Catalogue()
    try:
        operations = list(islice(operations_of(spec, references), MAX_OPERATIONS + 1))
        only = linked(operations, fragment)
        _Draft(spec, Schemas(references, prose, catalogue), operations, only)  # The survey.
        catalogue.end_survey()
        prose.links.clear()
        draft = _Draft(spec, Schemas(references, prose, catalogue), operations, only)
        return draft.document(format)
    except RecursionError:
        raise TooLarge(
            "The API description is nested too deeply to write out. "
            "Use main_content=False to read the page as it is drawn."
        ) from None


class _Draft:
    """The blocks of all the operations, or of `only` that one."""

    def __init__(
        self, spec: Node, schemas: Schemas, operations: list[Operation], only: Operation | None
    ) -> None:
        self._spec, self._schemas, self._prose = spec, schemas, schemas.prose
        self._catalogue, self._references = schemas.catalogue, schemas.references
        self._info = self._references.follow(spec.get("info"))
        self._title = line(self._info.get("title")) or "API"
        self._cut = len(operations) > MAX_OPERATIONS
        self._blocks: Blocks = []
        self._anchors: set[str] = set()
        declared = self._declared_schemas()  # First, so that these names are the ones used.
        if only:
            count = f"This is one operation of {len(operations)}."
            note = paragraph(count, "Fetch the URL without its fragment for all.")
            self._section(1, self._title, note)
            self._operations([only], whole=False)
            self._shared_schemas([])
            self._access()
        else:
            self._section(1, self._title, self._introduction())
            self._access()
            self._operations(operations[:MAX_OPERATIONS], whole=True)
            self._shared_schemas(declared)

    def document(self, format: str) -> Document:
        blocks = self._blocks
        written = write_html(blocks) if format == "html" else writer.write(blocks, format)
        own_page = f"{self._references.url}#"
        summary = line(self._info.get("summary")) or line(self._info.get("description"))[:300]
        return replace(
            written,
            title=self._title,
            metadata=Metadata(description=summary or None),
            links=unique_links(e for e in self._prose.links if not e[0].startswith(own_page)),
            # A fetch follows these anchors, and the links between schemas use them.
            outline=[each.model_copy(update={"on_page": True}) for each in written.outline],
            warnings=list(self._warnings()),
        )

    def _section(self, level: int, title: str, text: Blocks, anchors: Iterable[str] = ()) -> None:
        names = [entry.name for entry in self._catalogue.written]
        self._catalogue.written.clear()
        forms = (f"{kind}{n}" for n in names for kind in ("schema-", "model/", "/schemas/"))
        ids = [name for name in (*anchors, *forms) if name and name not in self._anchors]
        self._anchors.update(ids)
        self._blocks += [b.Heading(level, [title], ids=ids), *text]

    def _introduction(self) -> Blocks:
        info, prose = self._info, self._prose
        contact, licence = mapping(info.get("contact")), mapping(info.get("license"))
        person = prose.link(contact.get("name"), contact.get("url"))
        facts: dict[str, Phrase] = {
            "Version:": line(info.get("version")),
            "Contact:": spaced(person, line(contact.get("email"))),
            "License:": prose.link(licence.get("name"), licence.get("url")),
            "Terms:": prose.link("", info.get("termsOfService")),
        }
        return [
            *bullets(paragraph(name, fact) for name, fact in facts.items() if fact),
            *prose(info.get("summary")),
            *prose.about({**info, "externalDocs": self._spec.get("externalDocs")}, level=2),
        ]

    def _access(self) -> None:
        budget = self._schemas.budget
        if servers := servers_of(self._spec, self._schemas):
            self._section(2, "Servers", bullets(servers))
        blocks: Blocks = []
        if default := self._spec.get("security"):
            blocks += paragraph("Unless an operation says otherwise:", [*requirement(default), "."])
        components = mapping(self._spec.get("components"))
        schemes = self._references.follow(components.get("securitySchemes"))
        blocks += bullets(
            budget.charge(_scheme(name, self._references.follow(each), self._prose))
            for name, each in (schemes or mapping(self._spec.get("securityDefinitions"))).items()
            if not budget.spent
        )
        if blocks:
            self._section(2, "Authentication", blocks, ["auth"])

    def _operations(self, operations: list[Operation], whole: bool) -> None:
        tags = {line(tag.get("name")): tag for tag in mappings(self._spec.get("tags")) if whole}
        groups: dict[str, list[Operation]] = {name: [] for name in tags if name}
        for each in operations:
            name = next(iter(each.tags), "Webhooks" if each.is_webhook else "Operations")
            groups.setdefault(name, []).append(each)
        calls = Calls(self._spec, self._schemas)
        for name, members in groups.items():
            tag = tags.get(name, {})
            about = _place_of(tag, tags) + self._prose.about(tag, LEVEL)
            self._schemas.budget.charge(about)
            if members or about or tag.get("summary"):
                dashed = name.replace(" ", "-")
                anchors = (f"/{name}", f"tag/{dashed}", f"tag--{dashed}")
                self._section(2, _title_of(tag) or name, about, anchors)
            for each in members:
                if self._schemas.budget.spent:
                    return
                self._schemas.section = each.heading
                self._section(LEVEL, each.heading, calls.write(each), each.fragments())

    def _declared_schemas(self) -> list[Entry]:
        follow = self._references.follow
        components = follow(self._spec.get("components"))
        declared = components.get("schemas", self._spec.get("definitions"))
        return [
            self._schemas.entry(each, name)
            for name, each in follow(declared).items()
            if isinstance(each, dict)
        ]

    def _shared_schemas(self, entries: list[Entry]) -> None:
        # Those that nothing mentions come first, since each may hold others.
        waiting, started = self._catalogue.waiting, False
        rest = iter(sorted(entries, key=lambda entry: bool(entry.mentions)))
        while not self._schemas.budget.spent:
            while not waiting and (entry := next(rest, None)):
                self._catalogue.give_heading(entry)
            if not waiting:
                return
            if not started:
                self._section(2, "Schemas", [], ["models"])
                started = True
            entry = waiting.popleft()
            self._schemas.section = title = f"Schema {entry.name}"
            self._catalogue.written.append(entry)
            self._section(LEVEL, title, self._schemas.shape(entry.schema, 1).blocks())

    def _warnings(self) -> Iterator[PageWarning]:
        if missing := list(self._references.unresolved):
            listed = ", ".join(f"`{line(each[:200])}`" for each in missing[:5])
            more = f" and {len(missing) - 5} more" if missing[5:] else ""
            message = f"Parts of the API description could not be found: {listed}{more}."
            yield PageWarning(code="REQUEST_FAILED", message=message)
        if self._cut or self._schemas.budget.spent:
            message = (
                "The API description is too large to write out, and its end is missing. "
                "A deep link to one operation returns that operation."
            )
            yield PageWarning(code="TRUNCATED", message=message)
        if self._schemas.budget.too_deep:
            message = f"Callbacks past 3 levels deep and schemas past {MAX_DEPTH} are left out."
            yield PageWarning(code="TRUNCATED", message=message)


def _title_of(tag: Node) -> str:
    return line(tag.get("summary")) or line(tag.get("x-displayName")) or line(tag.get("name"))


def _place_of(tag: Node, tags: dict[str, Node]) -> Blocks:
    """Tags may nest without limit, and headings cannot, so a tag names its parent."""
    parent = line(tag.get("parent"))
    facts = {"Part of": _title_of(tags.get(parent, {})) or parent, "Kind of tag:": tag.get("kind")}
    return paragraph(*(f"{label} {line(fact)}." for label, fact in facts.items() if line(fact)))


def _scheme(name: str, scheme: Node, prose: Prose) -> Blocks:
    facts: list[Phrase] = [
        spaced(line(scheme.get("type")), line(scheme.get("scheme"))),
        line(scheme.get("bearerFormat")),
        "deprecated" * (scheme.get("deprecated") is True),
        spaced(code(scheme["name"]), "in", line(scheme.get("in"))) if "name" in scheme else "",
    ]
    flows = mapping(scheme.get("flows"))
    if "flow" in scheme:
        flows = {line(scheme["flow"]): scheme}
    else:
        facts += _addresses(scheme)
    written = (_flow(kind, mapping(flow), prose) for kind, flow in flows.items())
    return item(code(name), facts, prose.about(scheme), written)


def _addresses(node: Node) -> list[Phrase]:
    return [spaced(label, code(node[key])) for key, label in _ADDRESSES.items() if node.get(key)]


def _flow(kind: str, flow: Node, prose: Prose) -> Blocks:
    scopes = mapping(flow.get("scopes")).items()
    written = (item(spaced("Scope", code(name)), [], prose(text)) for name, text in scopes)
    return item(spaced("Flow", code(kind)), _addresses(flow), children=written)
