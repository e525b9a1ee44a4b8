"""Ranking and quoting, from HTML to the reply, with no network."""

from contextlib import closing

import pytest

from browserfetch import Page
from browserfetch.document.excerpt.query import Question, ideas
from browserfetch.readers.html.read import read_html
from browserfetch.searching import reply
from browserfetch.searching.ranking import Passages, Ranking, by_meaning
from browserfetch.searching.rows import Visit, entries_of
from browserfetch.searching.store import Store

URL = "https://docs.example/tool"


def filler(name, count=8):
    return " ".join(f"Remark {name}{n} says very little here." for n in range(count))


def page_of(html):
    read = read_html(f"<title>spool</title><main>{html}</main>", URL)
    parts = {name: getattr(read, name) for name in ("title", "content", "outline", "anchors")}
    return Page(url=URL, requested_url=URL, status=200, content_type="text/html", **parts)


def ask(html, query, embed=None):
    with closing(Store()) as store:
        store.save([Visit(URL, URL, "read", "spool", "1", entries_of(page_of(html)))])
        ranking = Ranking(store, store.pages(""), Question(query))
        found = by_meaning(ranking.best(), query, embed) if embed else ranking.best()
        passages = reply.choose(found, 4000, ranking.weigh)
    assert all(each.headings[0] == "spool" for each in passages)
    return [each.model_copy(update={"headings": each.headings[1:]}) for each in passages]


def definitions(entries):
    return "<dl>" + "".join(f"<dt>{term}<dd>{text}" for term, text in entries.items()) + "</dl>"


@pytest.mark.parametrize("marker", ["ul", "ol"])
def test_a_term_in_a_list_is_not_under_the_one_before(marker):
    items = "".join(f"<li><dl><dt id={name}>{name}<dd>Means {name}.</dl>" for name in "ABC")
    chunks = page_of(f"<h1>Modes</h1><{marker}>{items}</{marker}>").chunks()
    assert [len(each.headings) for each in chunks] == [2, 2, 2]


def test_a_long_entry_with_no_id_is_a_section_to_its_end():
    jobs = f"<p>{filler('j', 18)}<p>{filler('k')} It needs a folder."
    entries = {"-q": "Quiet.", "-j</dt><dt>--jobs": jobs, "--out": f"A folder. {filler('o')}"}
    best = ask(f"<h2 id=options>Options</h2>{definitions(entries)}", "folder for --jobs")[0]
    assert (best.url, best.headings) == (f"{URL}#options", ["Options", "-j, --jobs"])
    assert "It needs a folder." in best.content and "Quiet" not in best.content


def test_a_definition_may_open_with_code():
    entries = {name: f"<pre>spool {name}</pre><p>{filler(name)}" for name in ("undo", "redo")}
    listed = f"<ul><li><p>No term<p>{filler('n')}</ul>"
    page = page_of(f"<h2>Examples</h2><p>Some.{definitions(entries)}{listed}")
    found = [each.headings[-1] for each in entries_of(page)]
    assert found == ["Examples", "undo", "redo", "Examples"]


def test_a_colon_in_code_defines_nothing():
    page = page_of(f"<h1>Forth</h1><pre>words\n: square dup ;\n  {filler('f')}</pre>")
    assert [each.headings for each in entries_of(page)] == [["Forth"]]


@pytest.mark.parametrize(
    ("query", "term"),
    [
        ("What does -a do?", "-a"),
        ("What does -A do?", "-A"),
        ("push.default", "push.default"),
    ],
)
def test_a_flag_or_a_name_in_parts_is_found_as_typed(query, term):
    entries = {
        "default.push": "A push by default, a default push.",
        "remote.name": "It is read before pushDefault is.",
        "-A": "Stages all.",
        "-a": "Stages changes.",
        "push.default": "Chooses the branch.",
    }
    html = definitions({k: f"{v} {filler(len(v))}" for k, v in entries.items()})
    assert ask(html, query)[0].headings == [term]


def test_a_possessive_counts_once():
    with closing(Store()) as store:
        found = ideas("the spooler's queue", Passages(store, []))
    assert sum("spooler" in idea for idea in found) == 1


def test_the_parameters_of_a_signature_are_no_heading():
    texts = [filler("a", 18), f"{filler('b', 17)} With check it raises.", filler("c", 18)]
    entry = "".join(f"<p>{text}" for text in texts)
    page = page_of(f"<dl><dt id=run>run(args, check=False)<dd>{entry}</dl>")
    assert {term for e in entries_of(page) for term in e.heading.split()} == {"run"}


def test_a_gist_from_inside_a_definition_is_not_indented():
    def entry(n):
        return f"<p>{filler(n, 14)} The zebra is fed.<p>So is the {n} horse. {filler(n + 'x', 3)}"

    last = ask(definitions({name: entry(name) for name in "pqrs"}), "zebra horse")[-1]
    assert last.content.startswith("Remark") and "\n\nSo is the" in last.content


def test_a_lone_heading_comes_under_the_title_of_its_page():
    best = ask("<h2>Options</h2><p>Zebra.", "zebra")[0]
    titled = best.model_copy(update={"headings": ["spool | Tools", *best.headings]})
    assert reply.written([titled]).startswith("## spool > Options")


@pytest.mark.parametrize(("query", "first"), [("drain queue", "Meant"), ("drain_queue", "Named")])
def test_meaning_outweighs_words_but_not_a_name(query, first):
    def embed(_, texts, known):
        assert not any("`" in text for text in texts)
        return [0.7 if text.startswith("Meant") else 0.2 for text in texts]

    html = "<h2>Named</h2><p>Call <code>drain_queue</code>.<h2>Meant</h2><p>Empties the queue."
    assert ask(html, query, embed)[0].headings == [first]


def test_a_series_of_bold_lines_are_headings():
    def part(name):
        return f"<p><b>SET {name} =</b> <i>n</i><b>;</b><p>{filler(name, 3)}<p><b>Note:</b><p>Rare."

    html = f"<h2>Settings</h2>{''.join(map(part, ['age', 'size', 'wait']))}<h2>End</h2><p>Bye."
    best = ask(html, "size")[0]
    assert best.headings == ["Settings", "SET size = n;"] and best.content.endswith("Rare.")
    assert ask(f"<h2>Settings</h2>{part('size')}", "size")[0].headings == ["Settings"]


def test_words_in_quotes_are_sought_in_a_row():
    html = (
        "<h2>Locked files</h2><p>A locked file is the file that was locked last."
        f"<h2>Errors</h2><p>It may say that the file is locked. {filler('e', 2)}"
    )
    assert ask(html, "Why file is locked?")[0].headings == ["Locked files"]
    assert ask(html, 'Why "file is locked"?')[0].headings == ["Errors"]
