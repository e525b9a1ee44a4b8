"""Every example in the docs runs, against a site on loopback in place of example.com."""

import json
import os
import re
import socket
import subprocess
import sys
from pathlib import Path
from typing import get_args

import pytest
from sites import PROSE

from browserfetch import FetchError, FetchOptions, Page, Screenshot, ScreenshotOptions, Settings
from browserfetch.results import WarningCode

ROOT = Path(__file__).parents[1]
PAGES = [*sorted(ROOT.glob("*.md")), *sorted((ROOT / "docs").glob("*.md"))]


def blocks(language, pages=PAGES):
    return [
        pytest.param(code, id=f"{page.stem}-{number}")
        for page in pages
        for number, code in enumerate(
            re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)
        )
    ]


@pytest.fixture
def environment():
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    return os.environ | {"PATH": path, "BROWSERFETCH_ALLOW_PRIVATE": "127.0.0.1"}


@pytest.fixture
def run(site, tmp_path, environment):
    site.add(
        "/",
        f"<title>Manual</title><h1>Retries</h1><p>Retries are configured by timeout.</p>{PROSE}",
    )

    def run(command, code):
        code = code.replace("https://example.com", site.url)
        done = subprocess.run(
            [*command, code],
            cwd=tmp_path,
            env=environment,
            capture_output=True,
            text=True,
            check=False,
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run


@pytest.mark.parametrize("code", blocks("python"))
def test_python_examples_run(run, code):
    assert bool(run([sys.executable, "-c"], code).strip()) is ("print(" in code)


@pytest.mark.parametrize("code", blocks("sh"))
def test_shell_examples_run(run, code):
    # scripts/check is what runs this test, and it has done what scripts/demo does first.
    code = code.replace("scripts/check", "true").replace(
        "scripts/demo", f"python {ROOT}/examples/site/demo.py"
    )
    printed = run(["bash", "-ec"], code)
    assert "demo.py" not in code or "conda install kiln" in printed


@pytest.mark.parametrize("code", blocks("json"))
def test_json_examples_parse(code):
    assert json.loads(code)


@pytest.mark.parametrize("code", blocks("console", [ROOT / "docs/service.md"]))
def test_the_service_example_runs(run, environment, code):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = str(free.getsockname()[1])
    serve, *calls = re.findall(r"^\$ (.*)", code.replace("8000", port), re.M)
    with subprocess.Popen(
        [*serve.split(), "--port", port], env=environment, stderr=subprocess.PIPE, text=True
    ) as service:
        try:
            assert "Listening" in service.stderr.readline()
            assert all("Manual" in run(["bash", "-ec"], call) for call in calls)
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
