"""A program's mistakes are caught by its type checker, and what the docs show is accepted."""

import runpy
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PROGRAM = """\
import browserfetch
from browserfetch import BlockingFetcher, FetchError, Fetcher

async def main(fetcher: Fetcher, blocking: BlockingFetcher, error: FetchError) -> None:
    await fetcher.fetch(url="a", format="text", actions=[{"type": "scroll"}], exclude=["a", "b"])
    await fetcher.screenshot("a", viewport="400x800", limits={"max_side": 800})
    fetcher.fetch_many(["a"], screenshot=True, full_page=True)
    await fetcher.fetch("a", max_lenght=5)  # wrong
    await fetcher.fetch("a", max_length="5")  # wrong
    await fetcher.session().fetch("a", render="sometimes")  # wrong
    await fetcher.screenshot("a", prompt="Why?")  # wrong
    fetcher.crawl("a", max_page=5)  # wrong
    blocking.session().fetch("a", fresh="yes")  # wrong
    browserfetch.fetch("a", selecter="main")  # wrong
    print(error.code == "TIMED_OUT")  # wrong
"""


def test_the_keywords_are_those_of_the_option_models():
    script = runpy.run_path(str(ROOT / "scripts/arguments.py"))
    assert script["TARGET"].read_text() == script["text"](), "Run scripts/arguments.py."


@pytest.mark.heavy
def test_mypy_catches_each_wrong_name_and_type(monkeypatch):
    from mypy import api

    monkeypatch.chdir(ROOT)
    report, *_ = api.run(["--strict", "--config-file", "", "--command", PROGRAM])
    caught = {
        int(line.split(":")[1]) for line in report.splitlines() if line.startswith("<string>")
    }
    lines = enumerate(PROGRAM.splitlines(), 1)
    assert caught == {number for number, line in lines if line.endswith("# wrong")}, report
