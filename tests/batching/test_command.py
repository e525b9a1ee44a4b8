"""The batch command and its output file."""

import json
import subprocess
import sys
import threading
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
