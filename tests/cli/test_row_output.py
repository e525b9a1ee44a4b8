import csv
import io
import json

import pytest
from click.testing import CliRunner
from sites import PROSE

from browserfetch.cli import main

TABLE = """<table><tr><th>Name<th>Sum<tr><td>=HYPERLINK("x")<td>-3.5<tr><td>a, "b"<td>@x</table>"""
EXTRACT = json.dumps({"rows": "tr:has(td)", "fields": {"Name": "td", "Sum": "td + td"}})
SAFE = [["Name", "Sum"], ['\'=HYPERLINK("x")', "-3.5"], ['a, "b"', "'@x"]]


def run(site, *flags, html=PROSE + TABLE):
    arguments = ["fetch", site.add("/", html), "--allow-private", "127.0.0.1", *flags]
    return CliRunner().invoke(main, arguments)


@pytest.mark.parametrize("flags", [["--tables"], ["--extract", EXTRACT]])
def test_a_cell_of_csv_stays_text(site, tmp_path, flags):
    assert list(csv.reader(io.StringIO(run(site, *flags, "--csv").stdout))) == SAFE
    run(site, *flags, "-o", str(tmp_path / "rows.csv"))
    assert list(csv.reader((tmp_path / "rows.csv").read_text().splitlines())) == SAFE


def test_json_has_the_cells_as_they_are(site):
    assert json.loads(run(site, "--tables").stdout)[0]["rows"][1] == ['a, "b"', "@x"]
    assert json.loads(run(site, "--extract", EXTRACT).stdout)[1] == {"Name": 'a, "b"', "Sum": "@x"}


def test_no_table_is_an_error(site):
    done = run(site, "--csv", html=PROSE)
    assert done.exit_code == 1 and "no table" in done.stderr
    assert run(site, "--tables", "--format", "text").exit_code == 2


def test_controls_follow_the_content(site):
    done = run(site, "--controls", html=f"{PROSE}<button id=go>Go</button>")
    assert done.stdout.endswith('Controls:\n- button "Go" (#go)\n')


def test_the_tables_of_a_file(tmp_path):
    (file := tmp_path / "sums.md").write_text("a | b\n--|--\n1 | =2\n")
    done = CliRunner().invoke(main, ["convert", str(file), "--csv"])
    assert list(csv.reader(io.StringIO(done.stdout))) == [["a", "b"], ["1", "'=2"]]


AMOUNTS = [
    "-5",
    "-$1,200.50",
    "-1 234,56 €",
    "-£.5",
    "+3.5 %",
    "-1e-5",
    "-USD 20",
    "-12 °C",
    "-1.2M",
    "-",
]
FORMULAS = ["-1+1", "-A1", "-5*cmd|' /C calc'!A0", "-SUM(1)", "+1-555-0100", "-5 A1", "=1", "-$A$1"]


def test_an_amount_is_not_altered_and_a_formula_is(site):
    cells = "".join(f"<li>{each}" for each in AMOUNTS + FORMULAS)
    done = run(
        site, "--extract", '{"rows": "li", "fields": {"a": ""}}', "--csv", html=f"<ul>{cells}</ul>"
    )
    assert [a for (a,) in read(done.stdout)[1:]] == AMOUNTS + [f"'{each}" for each in FORMULAS]


def read(text):
    return list(csv.reader(io.StringIO(text)))


def test_a_name_that_ends_in_csv_never_gets_json(cli, site, tmp_path):
    file, allow = tmp_path / "rows.CSV", ("--allow-private", "127.0.0.1")
    assert run(site, "--tables", "--json", "-o", str(file)).exit_code == 2
    cli(site.add("/api", '{"a": 1}', "application/json"), *allow, "-o", file, status=1)
    assert not file.exists()
    run(site, "-o", str(file))
    assert read(file.read_text()) == SAFE
    cli(site.add("/data.csv", "a,b\n1,2\n", "text/csv"), *allow, "-o", file)
    assert read(file.read_text()) == [["a", "b"], ["1", "2"]]


def stock(*rows, header="<th>Tool<th>Price"):
    body = "".join(f"<tr><td>{row.replace(' ', '<td>')}" for row in rows)
    return f"{PROSE}<table><tr>{header}{body}</table>"


def test_a_batch_gives_one_csv_in_the_order_of_its_list_and_resumes(cli, site, tmp_path):
    urls = [
        site.add("/a", stock("Rasp 4", "File -2")) + "?delay=0.2",
        f"{site.url}/b",
        site.add("/c", stock("9 Plane", header="<th>Price<th>Tool")),
        site.add("/none", PROSE),
    ]
    (listed := tmp_path / "urls.csv").write_text("\n".join(urls))
    command, file = ("batch", listed, "--allow-private", "127.0.0.1"), tmp_path / "rows.csv"
    assert "the list itself" in cli(*command, "-o", listed, status=2).stderr
    assert "Without rows (1)" in cli(*command, "-o", file, status=1).stderr
    assert [row[0] for row in read(file.read_text())] == ["Tool", "Rasp", "File", "Plane"]
    site.add("/b", stock("Gauge 7"))
    cli(*command, "-o", file, "--retry-failed")
    assert read(file.read_text()) == [
        ["Tool", "Price", "source_url"], ["Rasp", "4", urls[0]], ["File", "-2", urls[0]],
        ["Gauge", "7", urls[1]], ["Plane", "9", urls[2]],
    ]  # fmt: skip
    assert len(site.requests("/a")) == 1 and sorted(tmp_path.iterdir()) == [file, listed]
    listed.write_text("\n".join(urls[1:3]))
    done = cli(*command, "--csv", "--extract", '{"rows": "td", "fields": {"cell": ""}}')
    assert [row[0] for row in read(done.stdout)] == ["cell", "Gauge", "7", "9", "Plane"]


def test_json_lines_under_a_csv_name_are_resumed_and_not_lost(cli, site, tmp_path):
    (listed := tmp_path / "urls.txt").write_text(site.add("/", stock("Rasp 4")))
    command, file = ("batch", listed, "--allow-private", "127.0.0.1"), tmp_path / "rows.csv"
    file.write_text(lines := cli(*command).stdout)
    cli(*command, "-o", file)
    assert read(file.read_text())[1][:2] == ["Rasp", "4"] and len(site.seen) == 1
    assert (tmp_path / "rows.csv.jsonl").read_text() == lines


@pytest.mark.parametrize(
    "flags", [[], ["--extract", '{"rows": "tr:has(td)", "fields": {"Tool": "td"}}']]
)
def test_the_pages_of_a_listing_give_one_header(cli, site, flags):
    for number in (1, 2, 3):
        onward = f"<a rel=next href=/page/{number + 1}>Next</a>" * (number < 3)
        site.add(
            f"/page/{number}",
            f"{stock(f'Rasp{number} 4', f'File{number} 2')}<p>Page {number}.</p>{onward}",
        )
    done = cli(
        f"{site.url}/page/1", "--allow-private", "127.0.0.1", "--csv", "--max-pages", "9", *flags
    )
    tools = [f"{tool}{number}" for number in (1, 2, 3) for tool in ("Rasp", "File")]
    assert [row[0] for row in read(done.stdout)] == ["Tool", *tools]


def test_a_crawl_passes_through_pages_without_rows(cli, site, tmp_path):
    url = site.add("/", f"{PROSE}<a href=/saws>Saws</a> <a href=/notes.txt>Notes</a>")
    site.add("/notes.txt", "Oil the saws.", "text/plain")
    site.add("/saws", stock("Rip 4", "Tenon 6") + "<a href=/files>Files</a>")
    site.add(
        "/files",
        "<h1>Files</h1><table><tr><th>Tool<th>Price<tr><td>Rasp<td>2<tr><td>Mill<td>3</table>",
    )
    command, file = ("crawl", url, "--allow-private", "127.0.0.1"), tmp_path / "rows.csv"
    assert "4 rows from 2 pages" in cli(*command, "-o", file).stderr
    assert read(file.read_text())[::4] == [
        ["Tool", "Price", "source_url"],
        ["Mill", "3", f"{url}files"],
    ]
    done = cli(
        *command, "--csv", "--extract", '{"rows": "tr:has(td)", "fields": {"source_url": "td"}}'
    )
    assert read(done.stdout)[:2] == [["source_url", "source_url (2)"], ["Rip", f"{url}saws"]]
    assert len(read(done.stdout)) == 5 and "Without rows (2)" in done.stderr


def test_a_login_wall_is_named_where_there_are_no_rows(site):
    form = "<title>Log in</title><h1>Log in</h1><form><input name=user><input type=password></form>"
    done = run(site, "--csv", html=form)
    assert done.exit_code == 1 and "LOGIN_WALL" in done.stderr
