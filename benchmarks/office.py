"""Compares browserfetch with markitdown on office files, books and notebooks, format by format.

    python benchmarks/office.py --markitdown OTHER_VENV/bin/python FILE...

Words are counted as in documents.py. What markitdown writes of its own is taken out first: the
names of pictures, its labels, and the "NaN" and "Unnamed: 1" of empty cells. A lost word with a
digit is counted apart, since markitdown gives a cell's stored value and we the one that it shows.
"""

import argparse
import json
import re
import subprocess
import time
from collections import Counter, defaultdict
from pathlib import Path

from documents import lost, tables, words

from browserfetch import FetchError
from browserfetch.readers.office.read import read_document
from browserfetch.readers.sniff import sniff

MARKITDOWN = """
import json, sys, time
from markitdown import MarkItDown
reader, results = MarkItDown(), []
for path in sys.argv[1:]:
    start = time.process_time()
    try:
        text = reader.convert(path).markdown
    except Exception:
        text = None
    results.append([text, time.process_time() - start])
print(json.dumps(results))
"""
ITS_OWN = re.compile(
    r"\]\([^)\n]*\)|<!-- Slide number: \d+ -->|\bNa[NT]\b|Unnamed: \d+|\[unsupported chart\]"
    r"|^\*\*(?:Title|Authors|Language|Publisher|Date|Description|Identifier):\*\*.*"
    r"|(?<=!\[)(?:Picture|Image|Graphic) ?\d*(?=\])|;base64,[\w+/=]+|</?u>",
    re.M,
)
COLUMNS = (
    "files", "we refuse", "it refuses", "our words", "its words", "words lost", "numbers differ",
    "our tables", "its tables", "our seconds", "its seconds",
)  # fmt: skip


def ours(path: Path) -> tuple[str | None, float]:
    data, start = path.read_bytes(), time.process_time()
    try:
        text = read_document(data, sniff(data, "")[1], "", "markdown", 2**28).content
    except FetchError:
        text = None
    return text, time.process_time() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--markitdown", required=True, help="a Python that has markitdown")
    parser.add_argument("--cache", type=Path, help="a file in which to keep markitdown's output")
    options = parser.parse_args()
    if options.cache and options.cache.exists():
        output = options.cache.read_bytes()
    else:
        command = [options.markitdown, "-c", MARKITDOWN, *options.files]
        output = subprocess.check_output(command, stderr=subprocess.DEVNULL).splitlines()[-1]
        if options.cache:
            options.cache.write_bytes(output)
    totals: dict[str, Counter] = defaultdict(Counter)
    for path, (reference, their_seconds) in zip(options.files, json.loads(output), strict=True):
        text, seconds = ours(path)
        row = [1, text is None, reference is None]
        if text is not None and reference is not None:
            kept = ITS_OWN.sub(" ", reference)
            missing = lost(kept, text)
            prose = {word: count for word, count in missing.items() if word.isalpha()}
            row += [len(words(ITS_OWN.sub(" ", text))), len(words(kept)), sum(prose.values())]
            row += [missing.total() - row[-1], tables(text), tables(reference)]
            row += [seconds, their_seconds]
            if prose:
                print(f"{path.name} lacks", dict(Counter(prose).most_common(12)))
        elif reference is not None:
            print(f"{path.name} is refused")
        totals[path.suffix].update(dict(zip(COLUMNS, row, strict=False)))
    print("| format |", " | ".join(COLUMNS), "|\n" + "|---" * (len(COLUMNS) + 1) + "|")
    for ending, total in sorted(totals.items()):
        print(f"| {ending} |", " | ".join(f"{round(total[name], 1):,}" for name in COLUMNS), "|")


if __name__ == "__main__":
    main()
