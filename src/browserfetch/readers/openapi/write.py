"""A description as one Document: the overview, operations by tag, then shared schemas."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import islice

from browserfetch.document import syntax
from browserfetch.document.characters import visible
from browserfetch.document.model import Document, Heading, Metadata, PageWarning
from browserfetch.document.outline import slug
from browserfetch.errors import TooLarge
from browserfetch.readers.html.read import read_html
from browserfetch.readers.links import Resolver
from browserfetch.readers.openapi.messages import Messages
from browserfetch.readers.openapi.operations import (
    MAX_OPERATIONS,
    Operation,
    linked,
    operations_in,
    operations_of,
)
from browserfetch.readers.openapi.prose import Prose, item, parser
from browserfetch.readers.openapi.references import References
from browserfetch.readers.openapi.schemas import MAX_DEPTH, Catalogue, Entry, Schemas
from browserfetch.readers.openapi.values import (
    Node,
    code,
    codes,
    labelled,
    line,
    lines,
    mapping,
    mappings,
    paragraphs,
    sequence,
    words,
)
from browserfetch.readers.text import read_text

LEVEL = 3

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
    prose, catalogue = Prose(references), Catalogue()
    try:
        operations = list(islice(operations_of(spec, references), MAX_OPERATIONS + 1))
        only = linked(operations, fragment)
        _Draft(spec, Schemas(references, prose, catalogue)).write(operations, only)
        catalogue.end_survey()
        draft = _Draft(spec, Schemas(references, prose, catalogue))
        document = draft.write(operations, only).document()
        if format == "markdown":
            return document
        page = parser().render(document.content)
    except RecursionError:
        raise TooLarge(
            "The API description is nested too deeply to write out. "
            "Use main_content=False to read the page as it is drawn."
        ) from None
    if format == "html":
        return replace(document, content=page, outline=[], anchors={})
    return _as_text(document, read_html(page, url, format="text", main_content=False))


class _Draft:
    def __init__(self, spec: Node, schemas: Schemas) -> None:
        self._spec = spec
        self._schemas = schemas
        self._catalogue = schemas.catalogue
        self._prose = schemas.prose
        self._info = schemas.references.follow(spec.get("info"))
        self._title = line(self._info.get("title")) or "API"
        self._sections: list[str] = []
        self._length = 0
        self._anchors: dict[str, int] = {}
        self._cut = False

    def write(self, operations: list[Operation], only: Operation | None) -> "_Draft":
        self._catalogue.written.clear()
        declared = self._declared_schemas()  # First, so that these names are the ones used.
        self._cut = len(operations) > MAX_OPERATIONS
        if only:
            count = f"This is one operation of {len(operations)}."
            self._section(1, self._title, f"{count} Fetch the URL without its fragment for all.")
        else:
            spec = self._spec | {"info": self._info}
            self._section(1, self._title, introduction(spec, self._prose))
            self._access()
        self._operations([only] if only else operations[:MAX_OPERATIONS], whole=not only)
        self._shared_schemas([] if only else declared)
        if only:
            self._access()
        return self

    def document(self) -> Document:
        content = "\n\n".join(self._sections)
        read = read_text(content, self._schemas.references.url, markdown=True)
        own_page = f"{self._schemas.references.url}#"
        summary = line(self._info.get("summary")) or line(self._info.get("description"))[:300]
        return Document(
            content,
            title=self._title,
            metadata=Metadata(description=summary or None),
            links=[link for link in read.links if not link.url.startswith(own_page)],
            outline=read.outline,
            anchors=self._anchors,
            layout=read.layout,
            warnings=list(self._warnings()),
        )

    def _section(self, level: int, title: str, text: str, anchors: Iterable[str] = ()) -> None:
        names = [entry.name for entry in self._catalogue.written]
        self._catalogue.written.clear()
        forms = (f"{kind}{n}" for n in names for kind in ("schema-", "model/", "/schemas/"))
        for anchor in filter(None, (*anchors, *forms)):
            self._anchors.setdefault(anchor, self._length)
        self._sections.append(paragraphs(syntax.heading(level, words(title)), text))
        self._length += len(self._sections[-1]) + 2

    def _access(self) -> None:
        references, budget = self._schemas.references, self._schemas.budget
        if servers := servers_of(self._spec, references.url, self._prose):
            self._section(2, "Servers", servers)
        schemes = []
        for scheme in authentication(self._spec, references, self._prose):
            if budget.spent:
                break
            schemes.append(budget.charge(scheme))
        default = self._spec.get("security")
        usual = f"Unless an operation says otherwise: {requirement(default)}." if default else ""
        if schemes or usual:
            self._section(2, "Authentication", paragraphs(usual, lines(*schemes)), ["auth"])

    def _operations(self, operations: list[Operation], whole: bool) -> None:
        tags = {line(tag.get("name")): tag for tag in mappings(self._spec.get("tags")) if whole}
        groups: dict[str, list[Operation]] = {name: [] for name in tags if name}
        for each in operations:
            name = next(iter(each.tags), "Webhooks" if each.is_webhook else "Operations")
            groups.setdefault(name, []).append(each)
        calls = Calls(self._spec, self._schemas)
        for name, members in groups.items():
            tag = tags.get(name, {})
            about = paragraphs(_place_of(tag, tags), self._prose.about(tag, LEVEL))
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
        follow = self._schemas.references.follow
        declared = follow(self._spec.get("components")).get(
            "schemas", self._spec.get("definitions")
        )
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
                self._section(2, "Schemas", "", ["models"])
                started = True
            entry = waiting.popleft()
            self._schemas.section = title = f"Schema {entry.name}"
            self._catalogue.written.append(entry)
            self._section(LEVEL, title, self._schemas.shape(entry.schema, 1).block())

    def _warnings(self) -> Iterator[PageWarning]:
        if missing := list(self._schemas.references.unresolved):
            listed = ", ".join(code(each[:200]) for each in missing[:5])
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


def _place_of(tag: Node, tags: dict[str, Node]) -> str:
    """Tags may nest without limit, and headings cannot, so a tag names its parent."""
    parent = line(tag.get("parent"))
    facts = {"Part of": _title_of(tags.get(parent, {})) or parent, "Kind of tag:": tag.get("kind")}
    return " ".join(f"{label} {words(fact)}." for label, fact in facts.items() if line(fact))


def _as_text(markdown: Document, text: Document) -> Document:
    """Carry the anchors over to the headings' new places."""
    starts = {key: heading.start for key, heading in _numbered(text.outline)}
    moved = {h.start: starts[key] for key, h in _numbered(markdown.outline) if key in starts}
    anchors = {name: moved[start] for name, start in markdown.anchors.items() if start in moved}
    return replace(
        markdown, content=text.content, outline=text.outline, anchors=anchors, layout=text.layout
    )


def _numbered(outline: list[Heading]) -> Iterator[tuple[tuple[str, int], Heading]]:
    seen: Counter[str] = Counter()
    for heading in outline:
        seen[heading.title] += 1
        yield (heading.title, seen[heading.title]), heading


class Calls:
    def __init__(self, spec: Node, schemas: Schemas) -> None:
        self._spec = spec
        self._schemas = schemas
        self._references = schemas.references
        self._prose = schemas.prose
        self._messages = Messages(schemas)
        self._written: dict[tuple[int, int], Operation] = {}
        self._callbacks: dict[int, tuple[Node, str]] = {}

    def write(self, operation: Operation, level: int = LEVEL) -> str:
        node, shared = operation.node, operation.path_item
        if first := self._written.get((id(node), id(shared))):
            return f"The same as {code(first.heading)}."
        self._written[id(node), id(shared)] = operation
        parameters = self._parameters(operation)
        listed = [each for each in parameters if each.get("in") != "body"]
        summaries = (self._prose(each.get("summary")) for each in (node, shared))
        descriptions = (self._prose.about(each, level + 1) for each in (node, shared))
        opening = paragraphs(
            *dict.fromkeys([*summaries, *descriptions]),
            ". ".join(self._facts(operation)),
            labelled("Servers", self._servers(node) or self._servers(shared)),
        )
        return paragraphs(
            self._schemas.budget.charge(opening),
            labelled("Parameters", lines(*map(self._messages.parameter, listed))),
            self._request_body(node, parameters),
            labelled("Responses", lines(*self._responses(node))),
            *self._samples(node),
            *self._called_back(node, level),
        )

    def _servers(self, node: Node) -> str:
        return servers_of(node, self._references.url, self._prose)

    def _facts(self, operation: Operation) -> Iterator[str]:
        if operation.node.get("deprecated") is True:
            yield "**Deprecated**"
        if operation.is_webhook:
            yield "A webhook: the API sends this request to you"
        if operation.id:
            yield f"ID: {code(operation.id)}"
        if others := operation.tags[1:]:
            yield f"Also tagged {', '.join(map(words, others))}"
        if "security" in operation.node:
            yield f"Authentication: {requirement(operation.node['security'])}"

    def _parameters(self, operation: Operation) -> list[Node]:
        """An operation's own parameter replaces its path's of the same name."""
        declared = [
            self._references.follow(each)
            for holder in (operation.path_item, operation.node)
            for each in mappings(self._references.end(holder.get("parameters")))
        ]
        self._schemas.budget.steps += len(declared)
        return list({(line(p.get("name")), line(p.get("in"))): p for p in declared}.values())

    def _inherited(self, node: Node, key: str) -> list[object]:
        return sequence(node.get(key, self._spec.get(key)))

    def _request_body(self, node: Node, parameters: list[Node]) -> str:
        body, name = self._references.follow(node.get("requestBody")), ""
        consumes = self._inherited(node, "consumes")
        for each in parameters:  # Swagger 2
            if each.get("in") == "body":
                media = {"schema": each.get("schema")}
                body = each | {"content": dict.fromkeys(map(line, consumes or [""]), media)}
                name = f" {code(each.get('name', 'body'))}"
            elif each.get("in") == "formData" and consumes and not body:
                return f"The formData parameters are sent as {codes(consumes)}."
        if not body:
            return ""
        label = f"**Request body**{name}" + " (required)" * (body.get("required") is True)
        return paragraphs(label, self._messages.request_body(body))

    def _responses(self, node: Node) -> Iterator[str]:
        produces = self._inherited(node, "produces")
        for status, value in self._references.follow(node.get("responses")).items():
            if not status.startswith("x-"):
                yield self._messages.response(status, self._references.follow(value), produces)

    def _samples(self, node: Node) -> Iterator[str]:
        for value in mappings(node.get("x-codeSamples", node.get("x-code-samples"))):
            sample = self._references.follow(value)
            source = self._references.end(sample.get("source"))
            if isinstance(source, str) and not self._schemas.budget.spent:
                language = line(sample.get("lang"))
                block = syntax.code_block(visible(source).strip("\n"), language and slug(language))
                title = f"Code sample: {words(sample.get('label')) or words(language)}"
                yield self._schemas.budget.charge(paragraphs(title.strip(), block))

    def _called_back(self, node: Node, level: int) -> Iterator[str]:
        for name, value in mapping(node.get("callbacks")).items():
            for call in operations_in(value, self._references):
                if self._schemas.budget.spent:
                    return
                title = self._schemas.budget.charge(f"Callback {words(name)}: {code(call.heading)}")
                if id(call.node) in self._callbacks:
                    yield f"{title}, as in {code(self._callbacks[id(call.node)][1])}"
                elif level == 6:
                    self._schemas.budget.too_deep = True
                    yield title
                else:
                    self._callbacks[id(call.node)] = call.node, self._schemas.section
                    yield paragraphs(syntax.heading(level + 1, title), self.write(call, level + 1))


def introduction(spec: Node, prose: Prose) -> str:
    info = mapping(spec.get("info"))
    contact, licence = mapping(info.get("contact")), mapping(info.get("license"))
    people = [prose.link(contact.get("name"), contact.get("url")), words(contact.get("email"))]
    facts = {
        "Version": words(info.get("version")),
        "Contact": " ".join(filter(None, people)),
        "License": prose.link(licence.get("name"), licence.get("url")),
        "Terms": prose.link("", info.get("termsOfService")),
    }
    return paragraphs(
        lines(*(f"- {name}: {fact}" for name, fact in facts.items() if fact)),
        prose(info.get("summary")),
        prose.about({**info, "externalDocs": spec.get("externalDocs")}, level=2),
    )


def servers_of(node: Node, url: str, prose: Prose) -> str:
    servers = mappings(node.get("servers"))
    if "host" in node or "basePath" in node:
        address = f"//{line(node['host'])}" if line(node.get("host")) else ""
        schemes = [f"{line(each)}:" for each in sequence(node.get("schemes")) if address] or [""]
        servers += [{"url": each + address + line(node.get("basePath"))} for each in schemes[:4]]
    return lines(*(_server(server, url, prose) for server in servers))


def _server(server: Node, url: str, prose: Prose) -> str:
    address = line(server.get("url"))
    if address.startswith(("/", ".")) and "{" not in address:
        address = Resolver(url)(address) or address
    variables = (
        item(
            code(name),
            [
                f"default {code(each['default'])}" if "default" in mapping(each) else "",
                (choices := codes(mapping(each).get("enum"))) and f"one of {choices}",
            ],
            prose.about(mapping(each)),
        )
        for name, each in mapping(server.get("variables")).items()
    )
    return item(
        code(address or "/"), [words(server.get("name"))], prose.about(server), lines(*variables)
    )


def authentication(spec: Node, references: References, prose: Prose) -> Iterator[str]:
    schemes = references.follow(mapping(spec.get("components")).get("securitySchemes"))
    for name, value in (schemes or mapping(spec.get("securityDefinitions"))).items():
        scheme = references.follow(value)
        facts = [" ".join(filter(None, (words(scheme.get(key)) for key in ("type", "scheme"))))]
        facts.append(words(scheme.get("bearerFormat")))
        facts.append("deprecated" * (scheme.get("deprecated") is True))
        if "name" in scheme:
            facts.append(f"{code(scheme['name'])} in {words(scheme.get('in'))}")
        flows = mapping(scheme.get("flows"))
        if "flow" in scheme:
            flows = {line(scheme["flow"]): scheme}
        else:
            facts += _addresses(scheme)
        written = (_flow(kind, mapping(flow), prose) for kind, flow in flows.items())
        yield item(code(name), facts, prose.about(scheme), lines(*written))


def _addresses(node: Node) -> list[str]:
    return [f"{label} {code(node[key])}" for key, label in _ADDRESSES.items() if node.get(key)]


def _flow(kind: str, flow: Node, prose: Prose) -> str:
    scopes = mapping(flow.get("scopes")).items()
    written = (item(f"Scope {code(name)}", [], prose(text)) for name, text in scopes)
    return item(f"Flow {code(kind)}", _addresses(flow), children=lines(*written))


def requirement(security: object) -> str:
    """Alternatives are joined by "or", and schemes needed together by "and"."""
    ways = (
        " and ".join(
            f"{code(name)} ({codes(scopes)})" if sequence(scopes) else code(name)
            for name, scopes in way.items()
        )
        for way in mappings(security)
    )
    return " or ".join(way or "none" for way in ways) or "none"
