"""Main-content extraction on saved pages of every kind: WCXB's word F1, by kind of page."""

import argparse
import asyncio
import gzip
import json
import re
from collections import Counter, defaultdict
from pathlib import Path
from statistics import fmean

from fidelity import parts
from readers import READERS
from server import ORIGIN, Canned, serving

HERE = Path(__file__).parent
HEADERS = {"Content-Type": "text/html; charset=utf-8"}


def word_f1(markdown: str, reference: str) -> float:
    got = Counter(parts(markdown).words)
    want = Counter(re.findall(r"[^\W_]+", reference.casefold()))
    return 2 * (got & want).total() / (got.total() + want.total())


async def main(reader: str, pages: list[dict[str, str]]) -> None:
    scores = defaultdict(list)
    async with READERS[reader]() as read:
        for page in pages:
            try:
                score = word_f1(await read(f"{ORIGIN}/{page['id']}"), page["text"])
            except Exception as error:
                print(f"{page['id']}: {error!r:.150}")
                score = 0.0
            if score < 0.5:
                print(f"{page['id']} {page['kind']:14} {score:.2f}")
            scores[page["kind"]].append(score)
            scores["all"].append(score)
    print(json.dumps({"reader": reader} | {k: round(fmean(v), 3) for k, v in scores.items()}))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("reader", choices=READERS)
    parser.add_argument(
        "--data",
        type=Path,
        required=True,
        help="WCXB pages as gzipped JSON lines: id, kind, html, text",
    )
    parser.add_argument("--kind", help="only this kind of page, such as documentation")
    arguments = parser.parse_args()
    with gzip.open(arguments.data) as lines:
        saved = [p for p in map(json.loads, lines) if arguments.kind in (None, p["kind"])]
    with serving(HERE, {f"/{p['id']}": Canned(p["html"].encode(), 200, HEADERS) for p in saved}):
        asyncio.run(main(arguments.reader, saved))
