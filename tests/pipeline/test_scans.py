"""Pages that are pictures, read by the real tesseract."""

import io
import re
import shutil
import time
from contextlib import aclosing, suppress
from functools import partial

import anyio
import psutil
import pypdfium2
import pytest
from pdfs import SCAN, at, column, pdf, text

import browserfetch
from browserfetch.readers.pdf.read import read_pdf
from browserfetch.worker.ocr import Tesseract
from browserfetch.worker.pool import Workers

needs_tesseract = pytest.mark.skipif(not shutil.which("tesseract"), reason="It is not installed.")

PROSE = [
    "The ferry leaves the north quay at six and crosses",
    "to the island in under an hour if the wind is kind,",
    "though in winter it may take twice as long.",
]
ROWS = [("Depot", "Received", "Shipped"), ("North", "410", "380"), ("East", "427", "383")]
ROWS.append(("South", "524", "386"))
PAGE = at(30, 602, "Winter sailings", "B", 18) + column(30, 630, PROSE)
PAGE += "".join(
    at(30 + 90 * x, 690 + 16 * y, cell) for y, row in enumerate(ROWS) for x, cell in enumerate(row)
)
TABLE = "| North | 410 | 380 |\n| East | 427 | 383 |\n| South | 524 | 386 |"


def scan(kind="PDF", count=1, turn=0):
    picture = pypdfium2.PdfDocument(pdf(PAGE, size="300 220"))[0].render(scale=200 / 72).to_pil()
    picture = picture.convert("L").rotate(1, 3, fillcolor=255).rotate(turn, expand=True)
    more = {"save_all": True, "append_images": [picture] * (count - 1)} if count > 1 else {}
    picture.save(file := io.BytesIO(), kind, resolution=200, **more)
    return file.getvalue()


class Hurried(Tesseract):
    """Its time is up after one page."""

    def read(self, bitmap, reserve=0):
        hocr = super().read(bitmap, reserve)
        self.deadline = 0
        return hocr


@needs_tesseract
@pytest.mark.parametrize("kind", ["PDF", "PNG"])
def test_a_skewed_scan_has_its_heading_paragraph_and_table(kind):
    page = browserfetch.convert(scan(kind), timeout=100)
    assert f"# Winter sailings\n\n{' '.join(PROSE)}\n\n" in page.content
    assert page.content.endswith(TABLE)
    [warning] = page.warnings
    assert (warning.code, "page 1 of 1" in warning.message) == ("OCR", True)
    assert len(page.images) == (kind == "PNG")


@needs_tesseract
def test_a_page_that_is_upside_down_is_turned():
    assert " ".join(PROSE) in read_pdf(scan(turn=180), ocr=Tesseract.find(100)).content


@needs_tesseract
def test_pages_that_were_not_reached_are_named_with_the_call_that_reads_them():
    data = scan(count=3)
    document = read_pdf(data, ocr=Hurried.find(100))
    assert document.content.count(TABLE) == 1
    assert [each.code for each in document.warnings] == ["OCR", "TRUNCATED"]
    assert "not read pages 2-3 of 3" in document.warnings[1].message
    [section] = re.findall('section="(.*)"', document.warnings[1].message)
    rest = browserfetch.convert(data, section=section, timeout=100)
    assert rest.content.startswith("[Page 2]") and rest.content.count(TABLE) == 2
    assert "pages 2-3 of 3 was read by OCR" in rest.warnings[0].message


@needs_tesseract
def test_a_picture_with_no_words_is_named_and_its_stamp_stays():
    data = pdf(text("words"), SCAN + text("Filed 3")).replace(b"612 0 0 792", b"99 0 0 99")
    document = read_pdf(
        data.replace(b"612 792", b"99 99").replace(b"72 720", b"9 50"), ocr=Tesseract.find(100)
    )
    assert "Filed 3" in document.content
    assert [each.code for each in document.warnings] == ["LITTLE_TEXT"]


def test_without_tesseract_the_warning_says_how_to_get_it(monkeypatch):
    monkeypatch.setenv("PATH", "")
    for kind in ("PDF", "PNG"):
        [warning] = browserfetch.convert(scan(kind), timeout=100).warnings
        assert (warning.code, "install tesseract" in warning.message) == ("LITTLE_TEXT", True)


@pytest.fixture
def hanging(tmp_path):
    """A program that never ends, and the file in which it notes its process id."""
    if not shutil.which("sh"):
        pytest.skip("It needs a shell.")
    program, noted = tmp_path / "tesseract", tmp_path / "pid"
    program.write_text(f"#!/bin/sh\necho $$ > {noted}\nexec {shutil.which('sleep')} 100\n")
    program.chmod(0o755)
    return str(program), noted


def is_running(pid):
    with suppress(psutil.NoSuchProcess):
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE


def test_a_tesseract_that_hangs_is_stopped_at_the_deadline(hanging):
    program, noted = hanging
    document = read_pdf(pdf(SCAN, size="99 99"), ocr=Tesseract(program, time.time() + 2))
    assert [each.code for each in document.warnings] == ["TRUNCATED"]
    assert not is_running(int(noted.read_text()))


async def test_tesseract_dies_with_a_worker_that_is_cancelled(hanging):
    (program, noted), workers = hanging, Workers()
    ocr = Tesseract(program, time.time() + 100)
    async with aclosing(workers), anyio.create_task_group() as group:
        group.start_soon(partial(workers.run, read_pdf, pdf(SCAN, size="99 99"), ocr=ocr))
        while not (noted.exists() and noted.read_text()):  # noqa: ASYNC110
            await anyio.sleep(0.05)
        group.cancel_scope.cancel()
    with anyio.fail_after(10):
        while is_running(int(noted.read_text())):  # noqa: ASYNC110
            await anyio.sleep(0.05)


@needs_tesseract
def test_a_cover_is_read_and_no_excerpt_warns_of_it():
    both = pypdfium2.PdfDocument(scan())
    both.import_pages(pypdfium2.PdfDocument(pdf(text("one"), text("two"))))
    both.save(file := io.BytesIO())
    document = read_pdf(file.getvalue(), ocr=Tesseract.find(100, range(3, 4)))
    assert "Winter sailings" in document.content
    assert not document.warnings


@pytest.mark.parametrize(
    ("data", "name"),
    [
        (rb"{\rtf1\ansi Oil the chain.\par}", "RTF"),
        (
            b'From: <Saved by Blink>\r\nMIME-Version: 1.0\r\nContent-Type: multipart/related;\r\n\ttype="text/html"\r\n\r\n<html>',
            "MHTML",
        ),
    ],
)
def test_rtf_and_mhtml_are_refused_by_name_whatever_their_label(data, name):
    for label in (None, "text/plain", "application/msword", "text/html"):
        with pytest.raises(browserfetch.UnsupportedContent, match=f"{name} is not read"):
            browserfetch.convert(data, label)
