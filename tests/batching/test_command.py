"""The batch command and its output file."""

import json
import os
import subprocess
import sys
import threading
import tracemalloc
from contextlib import suppress
from pathlib import Path

import pytest
from click.testing import CliRunner

from browserfetch.batching.many import Outcome
from browserfetch.cli import main

FORMATS = Path(__file__).parent / "formats"


@pytest.fixture
def output(tmp_path):
    return tmp_path / "results.jsonl"


def arguments(urls, output, *more):
    listed = output.with_name("urls.txt")
    listed.write_text("\n".join(urls))
    return ["batch", str(listed), "-o", str(output), "--allow-private", "127.0.0.1", *more]


def run(urls, output, *more):
    return CliRunner().invoke(main, arguments(urls, output, *more), catch_exceptions=False)


def lines(output):
    return [json.loads(line) for line in output.read_text().splitlines()]


def test_one_line_for_each_url_and_failures_are_retried_on_request(site, output):
    good, late = site.add("/good", "one\u2028line\x85", "text/plain"), site.url + "/late"
    result = run([good, late, good], output)
    assert result.exit_code == 1 and f"{late}: HTTP_STATUS" in result.stderr
    assert "2 URLs: 1 fetched, 1 failed, 1 more listed twice." in result.stderr
    assert {each["url"]: bool(each["error"]) for each in lines(output)} == {good: False, late: True}

    site.add("/late", "Here now", "text/plain")
    assert run([good, late], output).exit_code == 1
    assert run([good, late], output, "--retry-failed").exit_code == 0
    assert [each["url"] for each in lines(output) if each["result"]] == [good, late]
    assert len(lines(output)) == 2 and len(site.requests("/good")) == 1


def test_a_partial_result_is_retried_and_replaced_only_by_a_whole_one(site, output):
    url, cut = site.add("/", "word " * 100, "text/plain"), ("--truncate", "--max-bytes", "200")
    assert "1 URL: 1 partial." in run([url], output, *cut).stderr
    assert "1 partial earlier" in run([url], output, *cut).stderr
    before = lines(output)
    site.add("/", status=404)
    assert run([url], output, *cut, "--retry-failed").exit_code == 1
    assert lines(output) == before
    site.add("/", "Whole", "text/plain")
    assert "1 URL: 1 fetched." in run([url], output, *cut, "--retry-failed").stderr
    assert [each["result"]["content"] for each in lines(output)] == ["Whole"]


def test_an_invalid_selector_is_refused_once_before_any_request(site, output):
    result = run([site.url + "/a", site.url + "/b"], output, "--selector", "div[")
    assert (result.exit_code, site.connections, output.exists()) == (2, 0, False)


def test_a_retry_keeps_the_lines_of_urls_that_are_not_listed(site, output):
    one, other = site.url + "/one", site.url + "/other"
    run([one, other], output)
    run([one], output, "--retry-failed")
    assert [each["url"] for each in lines(output)] == [other, one]
    assert (len(site.requests("/one")), len(site.requests("/other"))) == (2, 1)


def test_a_password_is_sent_but_not_written(site, output):
    url = site.add("/", "Private", "text/plain")
    run([url.replace("//", "//me:s3cret@")], output)
    assert site.seen[0].headers["Authorization"] == "Basic bWU6czNjcmV0"
    assert lines(output)[0]["url"] == url and "s3cret" not in output.read_text()


def test_the_summary_names_pages_that_came_in_part(site, output):
    url = site.add("/", "<title>Just a moment...</title><p>Verify you are human to continue.")
    result = run([url], output, "--render", "never")
    assert f"Partial (1):\n  {url}: BOT_CHECK" in result.stderr


@pytest.mark.heavy
def test_a_long_list_and_a_long_output_are_not_held_in_memory(site, output):
    urls = [f"{site.url}/{'long/' * 200}{n}" for n in range(10_000)]
    line = {"format": "browserfetch-batch", "version": 1, "job": "fetch"}
    output.write_text("".join(json.dumps(line | {"url": url}) + "\n" for url in urls))
    command = arguments(urls, output)
    CliRunner().invoke(main, command)  # For the imports.
    tracemalloc.start()
    try:
        result = CliRunner().invoke(main, command)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert "10,000 done earlier" in result.stderr
    assert peak < sum(map(len, urls)) / 2


@pytest.mark.parametrize(
    ("flags", "says"),
    [
        (["--full-page"], "--full-page can only be used with --screenshot"),
        (["--screenshot", "--max-length", "9"], "--max-length cannot be used with --screenshot"),
    ],
)
def test_a_flag_of_the_other_kind_is_named(site, output, flags, says):
    result = run([site.url], output, *flags)
    assert result.exit_code == 2 and says in result.stderr


def test_without_ray(site, output, monkeypatch):
    monkeypatch.setitem(sys.modules, "ray", None)
    assert "pip install '.[ray]'" in run([site.url], output, "--ray", "auto").stderr
    assert not output.exists()


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="Needs /dev/full.")
def test_a_full_stdout(site):
    command = [sys.executable, "-m", "browserfetch", "batch", "-", "--allow-private", "127.0.0.1"]
    with Path("/dev/full").open("w") as full:
        ran = subprocess.run(command, input=site.url.encode(), stdout=full, stderr=subprocess.PIPE)
    assert b"stdout cannot be written" in ran.stderr and b"Traceback" not in ran.stderr


@pytest.mark.skipif(os.name == "nt", reason="Needs a pseudo-terminal.")
@pytest.mark.parametrize("name", ["batch", "crawl"])
def test_a_terminal_gets_a_progress_bar(site, output, name):
    urls = [site.add("/", "<p>Go <a href=a>on</a>."), site.add("/a", "<p>The end.")]
    _, listed, *flags = arguments(urls, output, "--render", "never")
    command = [sys.executable, "-m", "browserfetch", name, listed if name == "batch" else urls[0]]
    ours, theirs = os.openpty()
    shown, environment = b"", os.environ | {"TERM": "xterm"}
    with subprocess.Popen([*command, *flags], stderr=theirs, env=environment):
        os.close(theirs)
        with os.fdopen(ours, "rb", 0) as terminal, suppress(OSError):
            while piece := terminal.read(4096):
                shown += piece
    assert b"2/2" in shown


def test_stdin_to_stdout(site):
    command = ["batch", "-", "--allow-private", "127.0.0.1"]
    result = CliRunner().invoke(main, command, input=f"{site.url}/echo?text=hello\r\n")
    assert result.exit_code == 0 and json.loads(result.stdout)["result"]["content"] == "hello"


@pytest.mark.parametrize(
    ("text", "says"),
    [
        ("My notes", "left alone"),
        ('{"url": "https://site.example"}\n', "left alone"),
        ('{"format":"browserfetch-batch","version":99}\n', "later release"),
        ('{"format":"browserfetch-batch","version":1,"job":"screenshot"}\n', "other options"),
    ],
)
def test_a_file_that_is_not_this_jobs_is_left_alone(site, output, text, says):
    output.write_text(text)
    result = run([site.url], output)
    assert result.exit_code == 2 and says in result.stderr
    assert output.read_text() == text and not site.seen


def test_kill_and_resume(site, output):
    release = threading.Event()
    site.add("/held", lambda it: release.wait(100) and it.reply("Held", "text/plain"))
    urls = [f"{site.url}/echo?text={n}" for n in range(6)]
    urls += [f"{site.url}/held?{n}" for n in range(6)]
    command = [sys.executable, "-m", "browserfetch", *arguments(urls, output, "--timeout", "100")]
    with subprocess.Popen(command) as process:
        try:
            site.wait_for("/held", 4)
            second = run(urls, output)
        finally:
            process.kill()
    assert second.exit_code == 2 and "Another run" in second.stderr
    assert len(lines(output)) == 6
    output.write_bytes(output.read_bytes()[:-40])  # As if the kill had come in mid-write.
    release.set()

    assert run(urls, output).exit_code == 0
    assert sorted(each["url"] for each in lines(output)) == sorted(urls)
    assert len(site.requests("/echo")) == 7


@pytest.mark.parametrize("fixture", sorted(FORMATS.iterdir()), ids=lambda path: path.stem)
def test_every_stored_format_still_opens(fixture, site, output):
    output.write_text(fixture.read_text().replace("http://site.example", site.url))
    result = run([f"{site.url}/{path}" for path in ("a", "gone", "echo?text=new")], output)
    assert "1 fetched, 1 done earlier, 1 failed earlier" in result.stderr
    first, gone, new = map(Outcome.model_validate, lines(output))
    assert (first.result.content, gone.error.status) == ("The first page.", 404)
    assert new.result.content == "new" and len(site.seen) == 1


def test_a_last_line_that_lacks_only_its_line_break_is_kept(site, output):
    """As an editor may save it. Its URL need not be in the next list."""
    one, two = (f"{site.url}/echo?text={n}" for n in range(2))
    run([one], output)
    output.write_bytes(output.read_bytes().rstrip())
    assert run([two], output).exit_code == 0
    assert [each["url"] for each in lines(output)] == [one, two]
