import io

import pytest
from PIL import Image

from browserfetch.readers.sniff import decode, sniff


@pytest.mark.parametrize("format", ["PNG", "JPEG", "GIF", "WEBP", "BMP", "TIFF", "AVIF", "ICO"])
def test_images_are_known_whatever_their_label(format):
    file = io.BytesIO()
    Image.new("RGB", (32, 32)).save(file, format)
    assert sniff(file.getvalue(), "text/html") == ("image", Image.MIME[format])


@pytest.mark.parametrize(
    ("body", "label", "kind"),
    [
        (b"%PDF-1.7\n", "text/plain", "pdf"),
        (b"<p>a", "Application/XHTML+xml; charset=utf-8", "html"),
        (b"\xef\xbb\xbf <!-- a --><!DOCTYPE html>", "", "html"),
        ("<html>".encode("utf-16"), "application/octet-stream", "html"),
        (b"<!doctype html><p>", "text/markdown", "html"),
        (b"<!doctype html><p>Not found", "image/png", "html"),
        (b"<p align=center>Logo</p>\n\n# Name", "text/markdown", "markdown"),
        (b"<html>", "text/plain", "text"),
        (b"{}", "application/problem+json", "text"),
        (b"<?xml version='1.0'?><feed>", "application/atom+xml", "text"),
        (b"BMW makes cars, and GIF8 is no image.", "", "text"),
        (b"", "", "text"),
        (b"<?xml version='1.0'?>\n<svg xmlns=''>", "", "svg"),
        (b"PK\x03\x04\0\0", "application/octet-stream", "binary"),
        (b"ID3", "audio/mpeg", "binary"),
    ],
)
def test_kinds(body, label, kind):
    assert sniff(body, label)[0] == kind


@pytest.mark.parametrize(
    ("text", "encoding", "label", "kind"),
    [
        ("<p>é €", "cp1252", "text/html; charset=ISO-8859-1", "html"),
        ("<meta charset=euc-kr><p>한글", "euc-kr", "text/html", "html"),
        ("<p>é", "utf-8", "text/html", "html"),
        ("<p>é", "utf-8-sig", "text/html; charset=latin1", "html"),
        ("Памятка для дежурного", "koi8-r", "text/plain", "text"),
        ("受付は平日の九時からです。", "shift_jis", "text/plain", "text"),
        ("name;city\nJürgen;Köln, 5 €\n", "cp1252", "text/csv", "text"),
        pytest.param("a" * 300_000 + "é", "utf-8", "text/plain", "text", id="late"),
        ("a,é", "utf-16", "text/csv", "text"),
        ('{"a": "<meta charset=koi8-r> é"}', "utf-8", "application/json", "text"),
        ("<meta charset=koi8-r> é", "utf-8", "text/plain; charset=nonsense", "text"),
        ('<?xml version="1.0" encoding="ISO-8859-1"?><a>é</a>', "latin-1", "text/xml", "text"),
    ],
)
def test_character_sets(text, encoding, label, kind):
    assert decode(text.encode(encoding), label, kind) == text
