"""What holds for the whole API: its name, servers and authentication."""

from collections.abc import Iterator

from browserfetch.readers.links import Resolver
from browserfetch.readers.openapi.prose import Prose, item
from browserfetch.readers.openapi.references import References
from browserfetch.readers.openapi.values import (
    Node,
    code,
    codes,
    line,
    lines,
    mapping,
    mappings,
    paragraphs,
    sequence,
    words,
)

_ADDRESSES = {
    "authorizationUrl": "authorize at",
    "deviceAuthorizationUrl": "device authorization at",
    "tokenUrl": "tokens from",
    "refreshUrl": "refresh at",
    "openIdConnectUrl": "discovery at",
    "oauth2MetadataUrl": "metadata at",
}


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
