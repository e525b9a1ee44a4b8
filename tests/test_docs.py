"""Every example in the docs runs, against a site on loopback in place of example.com."""

import csv
import io
import json
import os
import re
import shlex
import socket
import subprocess
import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import get_args

import pytest
from sites import PROSE, app

from browserfetch import FetchError, FetchOptions, Page, Screenshot, ScreenshotOptions, Settings
from browserfetch.results import WarningCode

ROOT = Path(__file__).parents[1]
PAGES = [*sorted(ROOT.glob("*.md")), *sorted((ROOT / "docs").glob("*.md"))]
RECIPES = ROOT / "docs/recipes.md"


def blocks(language, pages=PAGES):
    return [
        pytest.param(code, id=f"{page.stem}-{number}")
        for page in pages
        for number, code in enumerate(
            re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)
        )
    ]


@pytest.fixture
def run(site, cli, runtime_dir, tmp_path, monkeypatch):
    """Runs an example in a folder of its own, and gives what it printed."""
    manual = (
        f"<title>Manual</title><h1>Retries</h1><p>Retries are configured by timeout.</p>{PROSE}"
    )
    site.add("/", manual)
    site.add("/docs/", f"{manual}<a href=queues>Queues</a>")
    site.add("/docs/queues", f"<title>Queues</title><h1>Queues</h1><p>Jobs wait here.</p>{PROSE}")
    table = "<h1>Prices</h1><table><tr><th>Tool<th>Price<tr><td>{}<td>4<tr><td>{}<td>-9</table>"
    site.add("/prices", table.format("Rasp", "Plane") + "<a rel=next href=/prices/2>Next</a>")
    site.add("/prices/2", table.format("Adze", "Awl"))
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    monkeypatch.setenv("BROWSERFETCH_ALLOW_PRIVATE", "127.0.0.1")

    def run(code, language="sh"):
        code = code.replace(":3000", f":{site.port}").replace("https://example.com", site.url)
        if language == "python":
            with redirect_stdout(io.StringIO()) as printed:
                exec(code, {"__name__": "__main__"})
            return printed.getvalue()
        # A command that needs no shell runs in this process, which spares its start-up.
        lines = re.split(r"^(?=browserfetch )", code.replace("\\\n", ""), flags=re.M)
        commands = [shlex.split(line, comments=True) for line in lines if line]
        if all(words[0] == "browserfetch" and not {">", "|", "&"} & {*words} for words in commands):
            return "".join(cli(*words[1:]).stdout for words in commands)
        done = subprocess.run(["bash", "-ec", code], capture_output=True, text=True, check=False)
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run


def recipe(title):
    section = RECIPES.read_text("utf-8").partition(f"## {title}\n")[2]
    return re.search(r"^```sh\n(.*?)^```", section, re.M | re.S)[1]


@pytest.mark.parametrize("code", blocks("python"))
def test_python_examples_run(run, code):
    assert bool(run(code, "python").strip()) is ("print(" in code)


@pytest.mark.parametrize("code", blocks("sh", [page for page in PAGES if page != RECIPES]))
def test_shell_examples_run(run, code):
    # scripts/check is what runs this test, and it has done what scripts/demo does first.
    code = code.replace("scripts/check", "true").replace(
        "scripts/demo", f"python {ROOT}/examples/site/demo.py"
    )
    printed = run(code)
    assert "demo.py" not in code or "conda install kiln" in printed


def test_the_recipes_for_a_docs_site(run, site):
    assert run(blocks("sh", [RECIPES])[0].values[0]).startswith("# Retries")
    assert run(recipe("Read a docs site")).startswith("# Retries")
    assert "(queues.md)" in Path("manual/llms.txt").read_text()
    assert "Retries are configured by timeout." in run(recipe("Ask it a question"))
    run(recipe("Feed a retrieval index"))
    chunks = [json.loads(line) for line in Path("manual/chunks.jsonl").read_text().splitlines()]
    assert len({each["id"] for each in chunks}) == len({each["hash"] for each in chunks}) == 2


def test_the_recipe_for_a_local_page(run, site):
    site.add("/", app())
    assert "# Workshop" in run(recipe("Check a local page after each edit"))
    assert Path("page.png").read_bytes().startswith(b"\x89PNG")


def test_the_recipe_for_a_listing(run, site):
    site.add("/shop", "<ul><li class=item><h2>Rasp</h2><a href=/rasp>More</a></ul>")
    run(recipe("Get a listing as CSV"))
    prices, shop = (
        [",".join(row) for row in csv.reader(Path(name).read_text("utf-8-sig").splitlines())]
        for name in ("prices.csv", "shop.csv")
    )
    assert prices == ["Tool,Price", "Rasp,4", "Plane,-9", "Adze,4", "Awl,-9"]
    assert shop == ["name,url", f"Rasp,{site.url}/rasp"]


def test_the_recipe_for_a_login(run, site):
    fields = "<label>Email <input name=email></label><label>Password <input type=password></label>"
    site.add("/login", f"<form action=/in>{fields}<button>Sign in</button></form>")
    site.add("/in", f"<h1>Welcome</h1>{PROSE}", headers={"Set-Cookie": "user=ada"})
    site.add("/account", lambda it: it.reply(f"<h1>Of {it.headers['Cookie']}</h1>{PROSE}"))
    assert "# Of user=ada" in run(recipe("Read behind a login"))


def test_the_recipe_for_changes(run, site):
    save, compare = recipe("Watch for changes").splitlines()
    site.add("/status", f"<p>All is well.</p>{PROSE}")
    run(save)
    site.add("/status", f"<p>The queue is down.</p>{PROSE}")
    assert "\n-All is well.\n+The queue is down.\n" in run(compare)


@pytest.mark.parametrize("code", blocks("json"))
def test_json_examples_parse(code):
    assert json.loads(code)


@pytest.mark.parametrize("code", blocks("console", [ROOT / "docs/service.md"]))
def test_the_service_example_runs(run, code):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = str(free.getsockname()[1])
    serve, *calls = re.findall(r"^\$ (.*)", code.replace("8000", port), re.M)
    with subprocess.Popen(
        [*serve.split(), "--port", port], stderr=subprocess.PIPE, text=True
    ) as service:
        try:
            assert "Listening" in service.stderr.readline()
            assert all("Manual" in run(call) for call in calls)
        finally:
            service.terminate()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_between_pages_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text("utf-8"), flags=re.S)
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.M)
            assert anchor in [
                re.sub(r"[^\w-]", "", each.lower().replace(" ", "-")) for each in headings
            ]


def test_the_readme_lists_every_page():
    table = (ROOT / "README.md").read_text("utf-8").partition("## Docs")[2]
    pages = (ROOT / "docs").glob("*.md")
    assert [page.name for page in pages if f"(docs/{page.name})" not in table] == []


def test_the_reference_names_every_option_setting_and_code():
    models = (FetchOptions, ScreenshotOptions, Settings, Page, Screenshot)
    errors = [
        each.code
        for each in FetchError.__subclasses__()
        if each.__module__ == FetchError.__module__
    ]
    names = [
        *(name for model in models for name in model.model_fields),
        *get_args(WarningCode),
        *errors,
    ]
    reference = (ROOT / "docs/reference.md").read_text("utf-8")
    assert [name for name in names if f"`{name}`" not in reference] == []
