"""Small office files and books, made by other libraries than those that read them where possible."""

import io
import json
import zipfile

import docx
import openpyxl
import pptx


def saved(document):
    file = io.BytesIO()
    document.save(file)
    return file.getvalue()


def zipped(parts, method=zipfile.ZIP_DEFLATED):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", method) as archive:
        for name, data in parts.items():
            archive.writestr(name, data)
    return file.getvalue()


def unzipped(data):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def word(text="Oil the chain."):
    document = docx.Document()
    document.add_heading("Care", 1)
    document.add_paragraph(text)
    return saved(document)


def excel(rows=(("Part", "Price"), ("Chain", 12))):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    return saved(book)


def slides():
    deck = pptx.Presentation()
    deck.slides.add_slide(deck.slide_layouts[0]).shapes.title.text = "Chain"
    return saved(deck)


def epub(chapters, extra=None):
    items = "".join(f'<item id="c{n}" href="{name}"/>' for n, name in enumerate(chapters))
    items += '<item id="css" href="css/a%20b.css" media-type="text/css"/>'
    spine = "".join(f'<itemref idref="c{n}"/>' for n in range(len(chapters)))
    page = '<html xmlns="http://www.w3.org/1999/xhtml"><head><title/></head><body>{}</body></html>'
    return zipped(
        {
            "mimetype": "application/epub+zip",
            "META-INF/container.xml": '<container><rootfile full-path="book/a.opf"/></container>',
            "book/a.opf": f"<package><title>Bikes</title><manifest>{items}</manifest><spine>{spine}</spine></package>",
            **{
                f"book/{name}": page.format(body) for name, body in sorted(chapters.items()) if body
            },
            **(extra or {}),
        }
    )


def notebook(*cells):
    metadata = {"language_info": {"name": "python"}}
    return json.dumps({"cells": cells, "metadata": metadata, "nbformat": 4}, indent=1).encode()
