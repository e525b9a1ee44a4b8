import json
import os
import resource
import shutil
import signal
import subprocess
import sys
from functools import partial
from pathlib import Path

import psutil
import pytest
from checks import heed_sigint, until_gone
from PIL import Image
from sites import PROSE, SENTENCES, app

import browserfetch

COMMAND = [sys.executable, "-m", "browserfetch"]
ALLOW = ("--allow-private", "127.0.0.1")


def run(*arguments, env=None, **more):
    environment = os.environ | {"BROWSERFETCH_SANDBOX": "off"} | (env or {})
    return subprocess.run(
        [*COMMAND, *arguments],
        capture_output=True,
        encoding="utf-8",
        env=environment,
        check=False,
        **more,
    )


def test_a_rendered_page_goes_to_stdout_and_warnings_to_stderr(site):
    url = site.add(
        "/", app(f"<h1>Wörkshop 道</h1>{PROSE}", markup="<script src=/gone.js></script>")
    )
    done = run(*ALLOW, f" <{url.removeprefix('http://')}> ", env={"PYTHONIOENCODING": "ascii"})
    assert done.returncode == 0 and done.stdout == "\n\n".join(["# Wörkshop 道", *SENTENCES]) + "\n"
    assert done.stderr.startswith("warning: REQUEST_FAILED")


def test_flags_reach_the_fetch(cli, site, tmp_path):
    url = site.add("/", f"<nav>Menu</nav><main>{PROSE}</main>")
    flags = ["--json", "--format", "TEXT", "--no-main-content", "--max-length", "100"]
    done = cli(
        url,
        *flags,
        "-H",
        "X-Key: a:b",
        "--cookie",
        "a=1; b=2",
        env={"BROWSERFETCH_ALLOW_PRIVATE": "true"},
    )
    page = browserfetch.Page.model_validate_json(done.stdout)
    assert page.content.startswith("Menu") and page.next_index
    assert (site.seen[0].headers["X-Key"], site.seen[0].headers["Cookie"]) == ("a:b", "a=1; b=2")
    assert cli(url, *ALLOW, "-o", tmp_path / "out/page.md").stdout == ""
    assert SENTENCES[0] in (tmp_path / "out/page.md").read_text()


@pytest.mark.parametrize(
    ("arguments", "status", "code"),
    [
        (["/gone", *ALLOW], 1, "HTTP_STATUS"),
        (["/", "--timeout", "soon"], 2, "INVALID_OPTION"),
        (["/"], 3, "POLICY_DENIED"),
    ],
)
def test_a_failure_has_its_exit_status_and_json(cli, site, arguments, status, code):
    done = cli(site.url + arguments[0], *arguments[1:], "--json", status=status)
    assert json.loads(done.stdout)["error"]["code"] == code


@pytest.mark.parametrize("status", [200, 500])
def test_escape_codes_from_a_page_do_not_reach_the_terminal(site, status):
    url = site.add("/", "safe\x1b]0;title\x07\x9b2J\rover", "text/plain", status)
    for more in ([], ["--json"]):
        done = run(url, *ALLOW, *more)
        assert "safe" in done.stdout + done.stderr
        assert not set("\x1b\x07\x9b") & set(done.stdout + done.stderr)


def test_tiles_are_numbered_files(cli, site, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    url = site.add("/", "<body style='margin:0'><p style='margin:0;height:3000px'>Tall</p>")
    done = cli("screenshot", url, *ALLOW, "--full-page", "--max-tiles", "3", "-o", "shot.png")
    assert done.stdout.split() == ["shot.png", "shot-2.png", "shot-3.png"]
    assert "--start-tile 3" in done.stderr
    with Image.open(tmp_path / "shot-3.png") as tile:
        assert (tile.format, tile.size) == ("PNG", (1280, 896))


def test_help_and_a_static_page_load_neither_playwright_nor_mcp(site):
    assert run("--version").stdout == f"browserfetch {browserfetch.__version__}\n"
    for arguments in (["--help"], [site.add("/", PROSE), *ALLOW]):
        done = run(*arguments, env={"PYTHONPROFILEIMPORTTIME": "1"})
        loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
        assert done.returncode == 0 and "click" in loaded and not {"playwright", "mcp"} & loaded


def test_doctor_checks_each_part_and_says_how_to_mend_it(cli):
    states = {
        each["check"]: each["state"]
        for each in json.loads(cli("doctor", "--json", "--sandbox", "off").stdout)["checks"]
    }
    assert states == {
        "browser": "ok",
        "sandbox": "warning",
        "fonts": "ok",
        "guard": "ok",
        "ocr": "ok" if shutil.which("tesseract") else "skipped",
        "model": "skipped",
    }
    done = cli("doctor", "--chromium", "/no/such/browser", status=1)
    assert "browserfetch install" in done.stdout


@pytest.mark.skipif(os.name != "posix", reason="It sends POSIX signals.")
@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM"])
def test_a_signal_ends_everything_quietly(site, tmp_path, name):
    url = site.add("/", app("", "fetch('/echo?delay=100')"))
    environment = os.environ | {"TMPDIR": str(tmp_path), "BROWSERFETCH_SANDBOX": "off"}
    with subprocess.Popen(
        [*COMMAND, url, *ALLOW],
        stderr=subprocess.PIPE,
        env=environment,
        start_new_session=True,
        preexec_fn=heed_sigint,
    ) as process:
        site.wait_for("/echo")
        family = psutil.Process(process.pid).children(recursive=True)
        # As a terminal sends Ctrl-C: to the whole group, the driver included.
        (os.killpg if name == "SIGINT" else os.kill)(process.pid, getattr(signal, name))
        assert (process.stderr.read(), process.wait()) == (b"", 128 + getattr(signal, name))
    until_gone(family)
    assert list(tmp_path.iterdir()) == []


def test_help_and_a_misspelt_command_are_not_taken_for_hosts(cli):
    assert "--full-page" in cli("help", "screenshot").stdout
    assert "No such command" in cli("screenshto", "example.com", status=2).stderr


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="Needs /dev/full.")
def test_a_full_disk_under_stdout_is_named(site):
    with Path("/dev/full").open("w") as full:
        command = [*COMMAND, *ALLOW, site.add("/", PROSE)]
        done = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True, check=False)
    assert done.returncode and "Traceback" not in done.stderr
    assert "cannot be written: No space left" in done.stderr


def test_an_output_file_is_replaced_whole_or_not_at_all(cli, site, tmp_path):
    (file := tmp_path / "page.md").write_text("Good")
    file.chmod(0o640)
    (link := tmp_path / "link.md").symlink_to(file)
    url, limits = site.add("/", PROSE), resource.getrlimit(resource.RLIMIT_FSIZE)
    small = partial(resource.setrlimit, resource.RLIMIT_FSIZE, (100, limits[1]))
    done = run(url, *ALLOW, "-o", link, preexec_fn=small, env={"PYTHONDONTWRITEBYTECODE": "1"})
    assert done.returncode == 2 and "cannot be written" in done.stderr
    assert file.read_text() == "Good" and sorted(tmp_path.iterdir()) == [link, file]
    cli(url, *ALLOW, "-o", link)
    assert link.is_symlink() and SENTENCES[0] in file.read_text()
    assert file.stat().st_mode & 0o777 == 0o640
