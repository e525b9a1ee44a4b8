"""Runs tesseract from a worker process. It inherits the memory cap, and dies with the worker."""

import os
import re
import shutil
import subprocess
import time
from dataclasses import dataclass, field
from functools import cached_property

from browserfetch.document.model import Document
from browserfetch.readers.pdf.read import read_pictures
from browserfetch.readers.pdf.scans import LEAST_CONFIDENCE, Bitmap, confidence_of

MAX_LANGUAGES = 4
"""Each one costs time on every page, so with more installed only English is used."""

_TURN = re.compile(r"^Rotate: (90|180|270)$", re.M)


@dataclass
class Tesseract:
    """It is made in the calling process, since a worker has no PATH, and sent to the worker."""

    program: str
    deadline: float
    """By `time.time`, which all processes share."""
    pages: range | None = None
    environment: dict[str, str] = field(default_factory=dict)

    @classmethod
    def find(cls, seconds: float, pages: range | None = None) -> "Tesseract | None":
        program = shutil.which("tesseract")
        own = {name: os.environ[name] for name in ["TESSDATA_PREFIX"] if name in os.environ}
        return cls(program, time.time() + seconds, pages, own) if program else None

    @cached_property
    def languages(self) -> list[str]:
        """Those that it reads with. There are none if it cannot run or has no data."""
        listed = self._run(["--list-langs"], b"", 0).splitlines()[1:]
        names = sorted({*listed} - {"osd", "equ", ""}, key=lambda name: (name != "eng", name))
        return names if len(names) <= MAX_LANGUAGES else names[:1]

    def wants(self, number: int) -> bool:
        return self.pages is None or number in self.pages

    def read(self, bitmap: Bitmap, reserve: float = 0) -> str:
        options = ["-", "-", *(["--dpi", str(bitmap.dpi)] if bitmap.dpi else [])]
        reading = [*options, "-l", "+".join(self.languages), "-c", "tessedit_create_hocr=1"]
        hocr = self._run(reading, _pgm(bitmap), reserve)
        # Finding which way is up takes long, so it is done only for a page that needs it.
        if 0 < confidence_of(hocr) < LEAST_CONFIDENCE or "textangle" in hocr:
            orientation = self._run([*options, "--psm", "0"], _pgm(bitmap), reserve)
            if turn := _TURN.search(orientation):
                again = self._run(reading, _pgm(_turned(bitmap, int(turn[1]))), reserve)
                return again if confidence_of(again) >= LEAST_CONFIDENCE else hocr
        return hocr

    def _run(self, arguments: list[str], picture: bytes, reserve: float) -> str:
        """What it prints, or nothing if it fails."""
        if (seconds := self.deadline - reserve - time.time()) <= 0:
            raise TimeoutError
        try:
            done = subprocess.run(
                [self.program, *arguments],
                input=picture,
                capture_output=True,
                timeout=seconds,
                check=True,
                # Its threads spin, and make it slower wherever cores are shared.
                env=os.environ | self.environment | {"OMP_THREAD_LIMIT": "1"},
            )
        except subprocess.TimeoutExpired:
            raise TimeoutError from None
        except (subprocess.CalledProcessError, OSError):
            return ""
        return done.stdout.decode(errors="replace")


def _turned(bitmap: Bitmap, clockwise: int) -> Bitmap:
    from PIL import Image  # Most PDFs have no scans, and are spared the import.

    picture = Image.frombytes("L", (bitmap.width, bitmap.height), bitmap.pixels)
    picture = picture.rotate(-clockwise, expand=True)
    return Bitmap(picture.tobytes(), *picture.size)


def _pgm(bitmap: Bitmap) -> bytes:
    """Only bare pixels go to tesseract. It would take other input for a list of paths or URLs."""
    return b"P5 %d %d 255\n" % (bitmap.width, bitmap.height) + bitmap.pixels


def read_picture(data: bytes, format: str, tesseract: Tesseract) -> Document:
    """The text in an image. Each frame of a TIFF is a page."""
    from browserfetch.images.fit import grey_frames

    with grey_frames(data) as (count, frame):

        def bitmap(index: int) -> Bitmap:
            picture = frame(index)
            return Bitmap(picture.tobytes(), *picture.size)

        return read_pictures(count, bitmap, format, tesseract)
