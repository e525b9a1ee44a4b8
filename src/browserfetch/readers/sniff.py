"""What kind of document some bytes are, and their text."""

import re
from typing import Literal

from w3lib.encoding import html_to_unicode, http_content_type_encoding

from browserfetch.readers.delimited import looks_delimited
from browserfetch.readers.office import kinds

Kind = Literal["html", "markdown", "text", "pdf", "image", "svg", "binary"]

SNIFFED_BYTES = 2048
RTF, MHTML = "application/rtf", "multipart/related"

_MAGIC: list[tuple[bytes, Kind, str]] = [
    (rb"\x89PNG\r\n\x1a\n", "image", "image/png"),
    (rb"\xff\xd8\xff", "image", "image/jpeg"),
    (rb"GIF8[79]a", "image", "image/gif"),
    (rb"RIFF....WEBP", "image", "image/webp"),
    (rb"BM.{12}[\x0c\x10\x28\x34\x38\x40\x6c\x7c]\0\0\0", "image", "image/bmp"),
    (rb"II[*+]\0|MM\0[*+]", "image", "image/tiff"),
    (rb"\0...ftyp(?:....){0,8}?avi[fs]", "image", "image/avif"),
    (rb"\0\0\x01\0[^\0]\0", "image", "image/x-icon"),
    (rb"(?:\xef\xbb\xbf)?\s*%PDF-\d", "pdf", "application/pdf"),
    # These two are text, but their source is of no use to a reader.
    (rb"(?:\xef\xbb\xbf)?\s*\{\\rtf\d", "binary", RTF),
    (rb"(?i)(?=[\w-]+: )(?:[^\r\n]++\r?\n)*?content-type: *multipart/related", "binary", MHTML),
]
_GENERIC = {
    "",
    "*/*",
    "application/binary",
    "application/download",
    "application/force-download",
    "application/octet-stream",
    "application/unknown",
    "application/x-download",
    "binary/octet-stream",
    "unknown/unknown",
}
_ODDS: dict[str | None, float] = {"Windows-1252": 1.5}
"""A price list has too few letters to tell £ from Ł, so a close call goes to the commoner set."""
_HTML = {"text/html", "application/xhtml+xml"}
_MARKDOWN = {"text/markdown", "text/x-markdown", "text/mdx", "application/markdown"}
_TEXT = re.compile(r"text/|.*[/+-](?:(?:nd)?jsonl?|xml|yaml|toml|(?:java|ecma)script)$")
_PROLOGUE = r"\s*+(?:(?:<\?xml[^>]*+>|(?><!--.*?-->))\s*+)*+"
_DOCUMENT = re.compile(_PROLOGUE + r"<(?:!doctype\s+html|html|head|body)[\s>]", re.I | re.S)
_FRAGMENT = re.compile(
    _PROLOGUE + r"<(?:a|article|b|br|div|font|h[1-6]|iframe|link|main|meta|p|pre|script|section"
    r"|span|style|table|title|ul)[\s>]",
    re.I | re.S,
)
_SVG = re.compile(_PROLOGUE + r"(?:<!doctype\s+svg|<svg)[\s>]", re.I | re.S)
_BINARY = re.compile(r"[\x00-\x06\x0e-\x19\x1c-\x1f]")


def sniff(body: bytes, content_type: str) -> tuple[Kind, str]:
    """The kind and media type of a response, from its label and its first 2 KB.

    An office file or a book is "binary", and a notebook "text": the media type tells them apart.
    """
    if packaged := kinds.packaged_type(body):
        return "binary", packaged
    kind, media_type = _by_label_and_start(body, content_type)
    if kind != "text":
        return kind, media_type
    if kinds.is_notebook(body[:SNIFFED_BYTES], body[-SNIFFED_BYTES:]):
        return kind, kinds.NOTEBOOK
    if media_type == kinds.XLS and not body.lstrip().startswith(b"<"):  # As Windows labels CSV.
        return kind, "text/csv"
    # Text under an archive's label is a damaged file.
    is_damaged = media_type in kinds.FORMATS.keys() - {kinds.XLS, kinds.NOTEBOOK}
    return ("binary" if is_damaged else kind), media_type


def _by_label_and_start(body: bytes, content_type: str) -> tuple[Kind, str]:
    head = body[:SNIFFED_BYTES]
    for magic, kind, media_type in _MAGIC:
        if re.match(magic, head, re.S):
            return kind, media_type
    label = re.split("[;,]", content_type)[0].strip().lower()
    if label == "application/pdf" and b"%PDF-" in head:
        return "pdf", label
    if label in _HTML:
        return "html", label
    start = html_to_unicode(content_type, head)[1]  # Only its ASCII characters matter here.
    if label in _MARKDOWN:
        return ("html", "text/html") if _DOCUMENT.match(start) else ("markdown", label)
    if label == "image/svg+xml":
        return "svg", label
    if label.endswith("/xml") and (_DOCUMENT.match(start) or _SVG.match(start)):
        return _by_content(start)
    if _TEXT.match(label):
        return ("binary" if "\0\0" in start else "text"), label
    kind, media_type = _by_content(start)
    if label in _GENERIC or "/" not in label or kind in ("html", "svg"):
        return kind, media_type
    is_media = label.startswith(("image/", "audio/", "video/", "font/", "application/pdf"))
    return ("binary" if is_media else kind), label


def _by_content(start: str) -> tuple[Kind, str]:
    if _BINARY.search(start):
        return "binary", "application/octet-stream"
    if _DOCUMENT.match(start) or _FRAGMENT.match(start):
        return "html", "text/html"
    if _SVG.match(start):
        return "svg", "image/svg+xml"
    return "text", "text/csv" if looks_delimited(start) else "text/plain"


def decode(body: bytes, content_type: str, kind: Kind) -> str:
    """The text as a browser reads it. Only HTML and XML may declare their own character set."""
    declares = kind == "html" or body.startswith(b"<?xml")
    if not declares and not http_content_type_encoding(content_type):
        content_type = f"text/plain; charset={_likeliest_charset(body)}"
    return html_to_unicode(content_type, body)[1]


def _likeliest_charset(body: bytes) -> str | None:
    import chardet  # Most responses name their character set, and are spared its import.

    guesses = chardet.detect_all(
        body,
        ignore_threshold=True,
        encoding_era=chardet.EncodingEra.MODERN_WEB,
        max_bytes=len(body) + 1,
        prefer_superset=True,
    )
    return max(guesses, key=lambda e: e["confidence"] * _ODDS.get(e["encoding"], 1))["encoding"]


def as_text(html: str | bytes) -> str:
    """HTML that a caller gave as either text or bytes."""
    return decode(html, "", "html") if isinstance(html, bytes) else html
