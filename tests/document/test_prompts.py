import tracemalloc

import pytest

from browserfetch.document.excerpt.asking import MODEL_BUDGET, MOST_EMBEDDED, PROMPT_BUDGET
from browserfetch.document.excerpt.take import NOTHING_MATCHES, Prepared, take
from browserfetch.options import FetchOptions
from browserfetch.readers.text import read_text

FILLER = "".join(f"## Topic {n}\n\n{'Nothing notable stands here. ' * 8}\n\n" for n in range(150))
TABLE = "".join(f"| E_CODE_{n} | Cause number {n} |\n" for n in range(100))
MANUAL = f"""# Manual

## Network

### `keepAliveTimeout`

Default: 72 seconds.

### Retries

Failed uploads are retried three times.

{FILLER}## Accounts

Delete a profile from the menu. The café is closed.

## 設定

接続のタイムアウトは三十秒です。

## 安装

请先下载压缩包，然后解压。

## Codes

| Code | Cause |
| --- | --- |
{TABLE}"""
ENDPOINTS = [f"{method} /things/{n}" for n in range(30) for method in ("GET", "DELETE")]
API = "# Zoo API\n\n## Servers\n\n- https://api.example.com/v2\n\n## Things\n\n" + "".join(
    f"### {each}\n\nActs on a thing\n\n{'Described at length. ' * 30}\n\n" for each in ENDPOINTS
)


def ask(text, prompt, embed=None, for_model=False, **options):
    document = read_text(text, "https://example.com/", markdown=True)
    return take(document, FetchOptions(prompt=prompt, **options), embed=embed, for_model=for_model)


@pytest.mark.parametrize(
    ("prompt", "answer"),
    [
        ("What is the default keepAliveTimeout?", "72 seconds"),
        ("keep alive", "72 seconds"),
        ("KEEP_ALIVE_TIMEOUT", "72 seconds"),
        ("retrying an upload", "three times"),
        ("How do I remove myself?", "Delete a profile"),
        ("cafe", "café is closed"),
        ("タイムアウトは何秒ですか", "三十秒"),
        ("如何下载", "压缩包"),
        ("E_CODE_77", "| E_CODE_77 | Cause number 77 |"),
    ],
)
def test_the_passage_that_answers_is_returned(prompt, answer):
    assert answer in ask(MANUAL, prompt, max_length=500).content


def test_keywords_find_what_the_prompt_does_not():
    assert ask(MANUAL, "flaky wifi").content == NOTHING_MATCHES
    assert "three times" in ask(MANUAL, "flaky wifi", keywords=["retry", "upload"]).content
    assert "72 seconds" in ask(MANUAL, "keep alive", keywords="cafe menu", max_length=90).content
    with pytest.raises(ValueError, match="give prompt too"):
        ask(MANUAL, None, keywords="retry")


def test_passages_are_verbatim_in_page_order_under_their_headings():
    assert ask(MANUAL, "profile, retries").content == (
        "# Manual\n\n## Network\n\n### Retries\n\nFailed uploads are retried three times.\n\n"
        "## Accounts\n\nDelete a profile from the menu. The café is closed."
    )


def test_rows_come_with_their_header_and_omissions_are_marked():
    content = ask(MANUAL, "E_CODE_50", max_length=450).content
    assert "## Codes\n\n[…]\n\n| Code | Cause |\n| --- | --- |\n| E_CODE_" in content
    assert content.endswith("|\n\n[…]")


@pytest.mark.parametrize("size", [1, 20, 100, 333, 1000, 7000, None])
@pytest.mark.parametrize("prompt", ["notable topic", "cause", "zebra", "all endpoints with things"])
def test_the_budget_holds(prompt, size):
    assert 0 < len(ask(MANUAL, prompt, max_length=size).content) <= (size or PROMPT_BUDGET)
    assert 0 < len(ask(API, prompt, max_length=size).content) <= (size or 2 * PROMPT_BUDGET)


@pytest.mark.parametrize(("text", "prompt"), [(MANUAL, "What is a zebra?"), ("", "x"), ("a", "?")])
def test_it_says_when_nothing_matches(text, prompt):
    assert ask(text, prompt).content == NOTHING_MATCHES


def test_a_section_narrows_the_search():
    assert ask(MANUAL, "profile", section="Network").content == NOTHING_MATCHES


@pytest.mark.parametrize(
    "prompt",
    [
        "Extract all API endpoint URLs",
        "What endpoints does the Zoo API have?",
        "list the routes",
        "endpoints",
        "List every endpoint with its parameters",
    ],
)
def test_every_endpoint_is_listed_with_the_servers(prompt):
    content = ask(API, prompt, max_length=3000).content
    assert "https://api.example.com/v2" in content
    assert all(f"- {each}: Acts on a thing\n" in content for each in ENDPOINTS)


def test_a_long_list_of_endpoints_is_paged():
    listed, start = [], 0
    while start is not None:
        piece = ask(API, "all endpoints", max_length=300, start_index=start)
        listed += [line[2:].partition(":")[0] for line in piece.content.splitlines()]
        start = piece.next_index
    assert [each for each in listed if "/things" in each] == ENDPOINTS


def test_endpoints_outside_headings_are_listed():
    text = "Base URL: https://a.example\n\n## Users\n\n```\nGET /users\n```\n\n`POST /users`\n"
    assert ask(text, "list all endpoints").content == (
        "Base URL: https://a.example\n\n[2 endpoints on the page]\n\n"
        "- GET /users\n- `POST /users`\n"
    )


@pytest.mark.parametrize("prompt", ["Which endpoint deletes?", "List all fields of the endpoint"])
def test_a_question_about_one_endpoint_gets_no_list(prompt):
    assert "endpoints on the page" not in ask(API, prompt).content


def test_meaning_finds_what_words_do_not_within_a_bounded_effort():
    sizes = []

    def embed(question, passages, known):
        sizes.append(len(passages))
        return [0.8 if "three times" in passage else 0.1 for passage in passages]

    assert "three times" in ask(MANUAL + FILLER * 3, "flaky wifi", embed).content
    assert sizes == [MOST_EMBEDDED]
    assert (
        ask(MANUAL, "zebra", lambda _, each, known: [0.05] * len(each)).content == NOTHING_MATCHES
    )


def test_a_model_gets_a_generous_selection_or_everything():
    selection = ask(MANUAL, "notable", for_model=True).content
    assert PROMPT_BUDGET < len(selection) <= MODEL_BUDGET
    assert ask(MANUAL, "zebra", for_model=True).content == MANUAL
    assert ask(MANUAL, "retries", for_model=True, output_schema={}).content == MANUAL
    assert ask(MANUAL[:900], "retries", for_model=True).content == MANUAL[:900]


def test_max_length_holds_for_a_model_and_a_cut_is_reported():
    assert len(ask(MANUAL, "notable", for_model=True, max_length=900).content) <= 900
    piece = ask(MANUAL, None, for_model=True, output_schema={}, max_length=900)
    assert piece.content == MANUAL[: piece.next_index]
    assert [warning.code for warning in piece.warnings] == ["TRUNCATED"]


def test_a_passage_keeps_the_example_that_it_announces():
    code = "```\n" + "x = 1\n" * 70 + "```"
    text = f"## A\n\n{'Zebras are fed daily. ' * 14}For example:\n\n{code}\n\n{'Other. ' * 99}"
    assert ask(text, "zebras", max_length=850).content.endswith(f"For example:\n\n{code}\n\n[…]")


def test_what_is_kept_for_the_next_prompt_is_counted():
    ask(MANUAL + API, "retries")  # Imports and stems are not the document's.
    prepared = Prepared(read_text(MANUAL + API, "https://example.com/", markdown=True))
    assert prepared.size == 0
    tracemalloc.start()
    take(prepared, FetchOptions(prompt="retries"))
    held = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert held / 2 < prepared.size < held * 3


@pytest.mark.parametrize(
    "form", ["## [GET] /a", "## GET - /a", "1. **GET** `/a`", "> | GET | /a |"]
)
def test_an_endpoint_is_found_in_any_block(form):
    document = read_text(
        f"# API\n\nUse GET /b first.\n\n{form}\n", "https://a.example/", markdown=True
    )
    lines = take(document, FetchOptions(prompt="all endpoints")).content.splitlines()
    assert lines[0] == "[1 endpoints on the page]" and "/a" in lines[-1]
