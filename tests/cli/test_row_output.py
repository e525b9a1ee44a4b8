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
