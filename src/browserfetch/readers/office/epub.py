"""EPUB: the chapters in order as one document, so that links and notes cross between them."""

import re
from html import escape
from urllib.parse import quote, unquote

from browserfetch.document.model import PageWarning
from browserfetch.readers.html import tree
from browserfetch.readers.html.css.looks import BLOCK_TAGS
from browserfetch.readers.html.css.sheets import Downloaded, Linked
from browserfetch.readers.html.elements.editing import wrap_contents
from browserfetch.readers.html.styles import apply_sheets
from browserfetch.readers.html.tree import Node, attribute
from browserfetch.readers.links import Resolver
from browserfetch.readers.office.archive import Archive, Element
from browserfetch.readers.office.read import Encrypted, File, parse_html
from browserfetch.readers.sniff import decode

_ABSOLUTE = re.compile(r"\s*(?:[a-z][a-z\d+.-]*:|//)", re.I)
# To an HTML parser, CDATA is a comment. In a style sheet or a script it is left as it is.
_CDATA = re.compile(
    r"<(style|script)\b[^<>]*+(?<!/)>.*?(?:</\1|\Z)|<!\[CDATA\[(.*?)(?:]]>|\Z)", re.S
)
_UTF_8 = "text/html; charset=utf-8"
_MISSING = "{} of the book's {} chapters are missing from the file."


def read(file: File) -> str:
    archive = Archive(file)
    path = archive.xml("META-INF/container.xml").find(".//{*}rootfile").get("full-path")
    path = archive.find(path) or path
    archive.describe(package := archive.xml(path))
    listed = _spine(package)
    found = [archive.find(reference, path) for reference in listed]
    names = [*dict.fromkeys(filter(None, found))]
    if not names:
        raise LookupError("no chapters")
    if _encrypted(archive) & {*names}:
        raise Encrypted
    sheets = {
        _address(name): Linked(_address(name), decode(archive.parts[name], _UTF_8, "text"))
        for item in package.iterfind(".//{*}item[@media-type='text/css']")
        if (name := archive.find(item.get("href", ""), path))
    }
    bodies = {name: _body(archive.parts[name], name, sheets) for name in names}
    ids = _make_ids_unique(bodies)
    for name, body in bodies.items():
        _point_links(body, name, archive, ids)
    if missing := found.count(None):
        message = _MISSING.format(missing, len(listed))
        file.warnings.append(PageWarning(code="TRUNCATED", message=message))
    return "".join(f'<div id="{ids[name, ""]}">{bodies[name].inner_html}</div>' for name in names)


def _spine(package: Element) -> list[str]:
    items = {item.get("id"): item for item in package.iterfind(".//{*}manifest/{*}item")}
    listed = (items.get(each.get("idref")) for each in package.iterfind(".//{*}spine/{*}itemref"))
    return [
        item.get("href", "").partition("#")[0]
        for item in listed
        if item is not None and not re.match("image/(?!svg)", item.get("media-type", ""))
    ]


def _encrypted(archive: Archive) -> set[str | None]:
    """A book without DRM may still list its fonts here."""
    listing = archive.find("META-INF/encryption.xml")
    references = archive.xml(listing).iter("{*}CipherReference") if listing else ()
    return {archive.find(each.get("URI", "")) for each in references}


def _address(name: str) -> str:
    """A stand-in, by which a chapter finds its style sheets as a web page does."""
    return Resolver("https://book.invalid/")(quote(name))


def _body(data: bytes, name: str, sheets: Downloaded) -> Node:
    # XHTML that declares no character set is UTF-8.
    label = "" if re.match(rb"[^>]*encoding", data[:100]) else _UTF_8
    html = decode(data, label, "html")
    root = parse_html(_CDATA.sub(lambda it: it[0] if it[1] else escape(it[2]), html))
    tree.walk(root)
    apply_sheets(root, Resolver(_address(name)), sheets, scripted=False)
    tree.close(root)
    body = root.css_first("body") or root
    tree.remove_all(body, "script, style")
    # On a web page these are a matter of design, but many books have no other emphasis.
    for token, tag in (("italic", "em"), ("bold", "strong")):
        for node in body.css(f"[data-bf~={token}]:not(:is({tree.HEADINGS}, pre, th) *)"):
            if not any(each.tag in BLOCK_TAGS for each in node.iter()):
                wrap_contents(node, tag)
    for node in body.css("img, source"):  # A picture in the archive has no address.
        if not _ABSOLUTE.match(attribute(node, "src")):
            node.attrs["src"] = node.attrs["srcset"] = ""
    for node in body.css(r"[epub\:type~=noteref]"):
        node.attrs["role"] = "doc-noteref"
    for node in body.css(r"[epub\:type*=note]"):  # A reading system shows it on a tap.
        tree.unmark(node, "hidden", "unseen")
        if "hidden" in node.attrs:
            del node.attrs["hidden"]
    return body


def _make_ids_unique(bodies: dict[str, Node]) -> dict[tuple[str, str], str]:
    """The new id for each chapter and old id. The empty id is the chapter's start."""
    ids: dict[tuple[str, str], str] = {}
    taken: set[str] = set()
    for number, (name, body) in enumerate(bodies.items(), 1):
        ids[name, ""] = f"part-{number}"
        for node in body.css("[id], a[name]"):
            if (old := node.id or attribute(node, "name")) and node.tag != "body":
                node.attrs["id"] = ids[name, old] = f"{old}-{number}" if old in taken else old
                taken.add(old)
    return ids


def _point_links(body: Node, name: str, archive: Archive, ids: dict[tuple[str, str], str]) -> None:
    for link in body.css("a[href]"):
        if not _ABSOLUTE.match(reference := attribute(link, "href")):
            path, _, id_ = reference.partition("#")
            chapter = (archive.find(path, name) or "") if path else name
            new = ids.get((chapter, unquote(id_))) or ids.get((chapter, ""))
            link.attrs["href"] = f"#{new}" if new else ""
