"""Reads files with browserfetch and with markitdown, and compares words, tables and process time.

    python benchmarks/documents.py --markitdown OTHER_VENV/bin/python FILE...

A word is a run of letters and digits, without case or accents. Both readers may divide the same
letters differently, as at a hyphen that ends a line, so a word of markitdown's counts as lost only
if its letters, with two words on each side, are not in our text, and we also have the word fewer
times. What we drop as running heads and page numbers is counted apart.
"""

import argparse
import hashlib
import json
import re
import subprocess
import time
import unicodedata
from collections import Counter
from pathlib import Path
from unittest.mock import patch

from markdown_it import MarkdownIt

from browserfetch.document.model import Document
from browserfetch.readers.pdf.read import read_pdf

MARKITDOWN = """
import json, sys, time
from markitdown import MarkItDown
reader, start = MarkItDown(), time.process_time()
text = reader.convert(sys.argv[1]).markdown
print(json.dumps([text, time.process_time() - start]))
"""
COLUMNS = ("file", "words", "lost", "margins", "tables", "theirs", "headings", "seconds", "theirs")


def ours(path: Path, format: str) -> Document:
    return read_pdf(path.read_bytes(), format=format)


def theirs(path: Path, python: str, cache: Path | None) -> tuple[str, float]:
    kept = cache / f"{hashlib.sha256(path.read_bytes()).hexdigest()}.json" if cache else None
    if kept and kept.exists():
        output = kept.read_bytes()
    else:
        output = subprocess.check_output(
            [python, "-c", MARKITDOWN, path], stderr=subprocess.DEVNULL
        )
        if kept:
            kept.parent.mkdir(parents=True, exist_ok=True)
            kept.write_bytes(output)
    text, seconds = json.loads(output)
    return text, seconds


def words(text: str) -> list[str]:
    text = unicodedata.normalize("NFKD", re.sub(r"\(cid:\d+\)", " ", text)).casefold()
    return re.findall(r"[^\W_]+", "".join(c for c in text if not unicodedata.combining(c)))


def lost(reference: str, text: str) -> Counter[str]:
    expected, found = words(reference), words(text)
    short, letters = Counter(expected) - Counter(found), "".join(found)
    known, missing = set(found), Counter[str]()
    for at, word in enumerate(expected):
        if word in short:
            before, after = expected[max(at - 2, 0) : at], expected[at + 1 : at + 3]
            contexts = ["".join([*before, word]), "".join([word, *after])]
            contexts += [word] * (word not in known and len(word) > 3)
            missing[word] += not any(context in letters for context in contexts)
    return missing & short


def tables(markdown: str) -> int:
    tokens = MarkdownIt().enable("table").disable("inline").parse(markdown)
    return sum(token.type == "table_open" for token in tokens)


def with_margins(path: Path) -> str:
    """Our text with running heads and page numbers left in."""
    with patch("browserfetch.readers.pdf.read.drop_margins", return_value=[]):
        return ours(path, "text").content


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--markitdown", required=True, help="a Python that has markitdown")
    parser.add_argument("--cache", type=Path, help="a folder in which to keep markitdown's output")
    parser.add_argument("--show", type=int, default=0, help="list so many of the lost words")
    options = parser.parse_args()
    print("|", " | ".join(COLUMNS), "|\n" + "|---" * len(COLUMNS) + "|")
    for path in options.files:
        reference, their_seconds = theirs(path, options.markitdown, options.cache)
        start = time.process_time()
        document = ours(path, "markdown")
        seconds = time.process_time() - start
        whole = with_margins(path)
        missing = lost(reference, whole)
        margins = Counter(words(whole)) - Counter(words(ours(path, "text").content))
        row = [path.name, len(words(reference)), missing.total(), margins.total()]
        row += [tables(document.content), tables(reference), len(document.outline)]
        print("|", " | ".join(map(str, [*row, f"{seconds:.2f}", f"{their_seconds:.2f}"])), "|")
        if options.show:
            print("  lost:", dict(missing.most_common(options.show)))
            print("  margins:", dict(margins.most_common(options.show)), flush=True)


if __name__ == "__main__":
    main()
