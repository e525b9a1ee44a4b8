"""Writes small PDFs."""

FACES = {"F": "Helvetica", "B": "Helvetica-Bold", "M": "Courier"}
FONT = "/Font <<{}>>".format(
    "".join(
        f"/{key} <</Type /Font /Subtype /Type1 /BaseFont /{name}>>" for key, name in FACES.items()
    )
)
SCAN = "q 612 0 0 792 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G /F /AHx ID 80> EI Q "


def text(*lines):
    return "BT /F 12 Tf 14 TL 72 720 Td " + " ".join(f"({line}) Tj T*" for line in lines) + " ET"


def pdf(*pages, page="", catalog="", trailer="", more=(), size="612 792"):
    """Page N is object 8 + 2N, and `more` are objects 3 and up."""
    kids = " ".join(f"{10 + 2 * n} 0 R" for n in range(len(pages)))
    objects = {
        1: f"<</Type /Catalog /Pages 2 0 R {catalog}>>",
        2: f"<</Type /Pages /Kids [{kids}] /Count {len(pages)} /MediaBox [0 0 {size}]>>",
    } | dict(enumerate(more, 3))
    for n, content in enumerate(pages):
        contents = f"/Resources <<{FONT}>> /Contents {11 + 2 * n} 0 R"
        objects[10 + 2 * n] = f"<</Type /Page /Parent 2 0 R {contents} {page}>>"
        objects[11 + 2 * n] = f"<</Length {len(content)}>>\nstream\n{content}\nendstream"
    body = "".join(f"{number} 0 obj\n{each}\nendobj\n" for number, each in objects.items())
    return f"%PDF-1.4\n{body}trailer\n<</Root 1 0 R {trailer}>>\n%%EOF".encode()


def at(x, y, words, font="F", size=10):
    """`y` counts down from the top of the page."""
    return f"BT /{font} {size} Tf {x} {792 - y} Td ({words}) Tj ET "


def column(x, y, lines, font="F"):
    return "".join(at(x, y + 12 * n, line, font) for n, line in enumerate(lines))


def rule(x0, y0, x1, y1):
    return f"{x0} {792 - y0} m {x1} {792 - y1} l S "
