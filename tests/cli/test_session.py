"""`--session`: real processes and sockets. Most tests share the session named main."""

import json
import os
import signal
import subprocess
import sys

import psutil
import pytest
from checks import command_of, heed_sigint, until_gone
from sites import PROSE, SENTENCES, app

from browserfetch.cli import session_client

pytestmark = pytest.mark.usefixtures("runtime_dir")

COMMAND = [sys.executable, "-m", "browserfetch"]
ALLOW = ("--allow-private", "127.0.0.1")
MAIN = ("--session", "main")


@pytest.fixture
def process_of(cli):
    def find(name):
        listed = json.loads(cli("sessions", "--json").stdout)
        (pid,) = [each["pid"] for each in listed if each["name"] == name]
        return psutil.Process(pid)

    return find


def cookie_sent(site, path):
    return site.requests(path)[-1].headers["Cookie"]


def test_two_first_commands_share_one_process_and_import_next_to_nothing(site, runtime_dir):
    command = [*COMMAND, site.add("/", PROSE), *ALLOW, *MAIN]
    environment = os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    for each in [subprocess.Popen(command, env=environment, **pipes) for _ in range(2)]:
        printed, imports = each.communicate()
        assert each.returncode == 0 and SENTENCES[0] in printed
        loaded = {line.rpartition("|")[2].strip() for line in imports.splitlines()}
        assert "socket" in loaded and not {"click", "pydantic", "asyncio", "logging"} & loaded
    servers = [
        each
        for each in psutil.process_iter(["cmdline"])
        if [str(session_client.folder()), "main"] == (each.info["cmdline"] or [])[3:5]
    ]
    assert len(servers) == 1


def test_output_status_and_relative_paths_are_as_without_a_session(
    cli, site, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "spec.json").write_text('{"rows": "p", "fields": {"text": ""}}')
    (tmp_path / "folder").mkdir()
    url = site.add("/", f"<h1>Wörkshop 道 --session</h1>{PROSE}")
    for status, *arguments in [
        (0, url, "--max-length", "200"),
        (0, url, "--pattern", "--session"),
        (0, url, "--extract", "spec.json", "--csv"),
        (0, "map", url),
        (0, "search", url, "Where is the chisel stored?"),
        (1, f"{url}gone", "--json"),
        (2, url, "--extract", "missing.json"),
        (2, url, "-o", "folder"),
        (3, url, "--deny-host", "127.0.0.1"),
    ]:
        arguments += [] if arguments[0] in ("map", "search") else ["--fresh"]
        alone = cli(*arguments, *ALLOW, status=status)
        within = cli(*arguments, *ALLOW, env={"BROWSERFETCH_SESSION": "main"}, status=status)
        assert within.stdout == alone.stdout
        assert within.stderr == alone.stderr.replace("main fetch", "browserfetch fetch")
    cli(*MAIN, "fetch", url, *ALLOW, "-o", "out/page.md")
    assert (tmp_path / "out/page.md").read_text() == cli(url, *ALLOW).stdout.rstrip("\n")
    assert "fetch" in cli(url, *ALLOW, *MAIN, "-v").stderr
    assert cli(url, *ALLOW, *MAIN, "--fresh").stderr == ""


def test_each_command_has_its_own_policy_and_settings_and_the_same_cookies(cli, site, refused_site):
    url = site.add("/set", PROSE, headers={"Set-Cookie": "kept=1"})
    cli(url, *MAIN, env={"BROWSERFETCH_ALLOW_PRIVATE": "127.0.0.1", "BROWSERFETCH_LOCALE": "de"})
    assert "POLICY_DENIED" in cli(url, *MAIN, status=3).stderr
    cli(site.add("/next", PROSE), *MAIN, *ALLOW)
    first, second = (each.headers for each in site.seen)
    assert first["Accept-Language"][:2] == "de" and second["Accept-Language"][:2] == "en"
    assert "kept=1" in second["Cookie"]


def test_each_command_has_its_own_proxy(cli, site, other_site):
    # Only this spelling of loopback goes by a proxy. A web server makes a poor one.
    url = site.add("/", PROSE).replace("127.0.0.1", "[::ffff:127.0.0.1]")
    command = (url, *MAIN, "--allow-private", "true", "--render", "never", "--fresh")
    cli(*command, env={"http_proxy": other_site.url}, status=1)
    assert other_site.connections and not site.connections
    assert SENTENCES[0] in cli(*command).stdout


def test_a_crawl_has_the_sessions_cookies_and_the_callers_folder(cli, site, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    cli(site.add("/set", PROSE, headers={"Set-Cookie": "crawler=1"}), *MAIN, *ALLOW)
    umask = os.umask(0o027)
    try:
        done = cli("crawl", site.add("/docs/", PROSE), *MAIN, *ALLOW, "-o", "docs")
    finally:
        os.umask(umask)
    assert (tmp_path / "docs/index.md").stat().st_mode & 0o007 == 0
    assert "1 page saved in docs" in done.stderr and (tmp_path / "docs/index.md").exists()
    assert "crawler=1" in cookie_sent(site, "/docs/")


def test_the_guard_holds_for_a_page_that_an_earlier_command_let_further(cli, site, refused_site):
    data = refused_site.add("/data", "inner", headers={"Access-Control-Allow-Origin": "*"})
    url = site.add("/", app(script=f"fetch('{data}').then(r => r.text()).then(t => app.append(t))"))
    assert "inner" in cli(url, *MAIN, *ALLOW, "--allow-private", refused_site.host).stdout
    connections = refused_site.connections
    done = cli(url, *MAIN, *ALLOW)
    assert "inner" not in done.stdout and "REQUEST_BLOCKED" in done.stderr
    cli(f"{site.url}/redirect?to={data}", *MAIN, *ALLOW, status=3)
    assert (refused_site.connections, len(refused_site.seen)) == (connections, 1)


def test_ctrl_c_and_a_killed_browser_leave_the_session_and_its_login(
    cli, site, process_of, tmp_path
):
    login = site.add("/login", app(script="document.cookie = 'sid=7'; localStorage.token = 'abc'"))
    cli(login, *MAIN, *ALLOW)
    session = process_of("main")
    hung_up = []

    def hang(request):
        request.rfile.read(1)
        hung_up.append(True)

    with subprocess.Popen(
        [*COMMAND, site.add("/slow", hang), *ALLOW, *MAIN, "--timeout", "100"],
        stderr=subprocess.PIPE, start_new_session=True, preexec_fn=heed_sigint,
    ) as command:  # fmt: skip
        site.wait_for("/slow")
        assert SENTENCES[0] in cli(site.add("/meanwhile", PROSE), *MAIN, *ALLOW).stdout
        os.killpg(command.pid, signal.SIGINT)
        assert (command.stderr.read(), command.wait()) == (b"", 130)
    browsers = [
        child for driver in session.children() for child in driver.children() if "--remote-debugging-pipe" in command_of(child)
    ]  # fmt: skip
    assert browsers
    for each in browsers:
        each.kill()
    until_gone(browsers)
    url = site.add("/account", app(script="app.append('token ' + localStorage.token)"))
    assert "token abc" in cli(url, *MAIN, *ALLOW).stdout
    assert "sid=7" in cookie_sent(site, "/account") and process_of("main") == session
    assert hung_up
    assert cli("screenshot", url, *MAIN, *ALLOW, "-o", tmp_path / "a.png").stdout.endswith(
        "a.png\n"
    )


def test_another_user_cannot_open_the_socket(cli, site, runtime_dir):
    cli(site.add("/", PROSE), *MAIN, *ALLOW)
    path = session_client.folder() / "main.sock"
    assert (path.stat().st_mode & 0o777, path.parent.stat().st_mode & 0o777) == (0o600, 0o700)
    if os.geteuid() == 0:
        code = (
            f"import os, socket; os.setuid(65534); print(os.listdir({str(runtime_dir)!r}))\n"
            f"socket.socket(socket.AF_UNIX).connect({str(path)!r})"
        )
        done = subprocess.run(
            [sys.executable, "-c", code], capture_output=True, text=True, check=False
        )
        assert path.parent.name in done.stdout and "PermissionError" in done.stderr


def test_a_folder_that_others_can_enter_and_a_bad_name_are_refused(cli, tmp_path):
    (folder := tmp_path / session_client.folder().name).mkdir()
    folder.chmod(0o777)
    done = cli("http://127.0.0.1", *MAIN, env={"XDG_RUNTIME_DIR": str(tmp_path)}, status=1)
    assert "open to other users" in done.stderr and list(folder.iterdir()) == []
    assert "cannot name" in cli("http://127.0.0.1", "--session", "../x", status=2).stderr


def test_two_sessions_share_nothing_and_a_lost_login_is_told(
    cli, site, process_of, tmp_path, monkeypatch
):
    (file := tmp_path / "cookies.txt").write_text("127.0.0.1\tFALSE\t/\tFALSE\t0\tuser\tada\n")
    other, url = ("--session", "other", *ALLOW), site.add("/", PROSE)
    cli(site.add("/set", PROSE, headers={"Set-Cookie": "kept=1"}), *MAIN, *ALLOW)

    def log_in():
        cli(url, *other, "--cookies-file", file)
        cli(url, *other, "--fresh")
        assert cookie_sent(site, "/") == "user=ada"

    log_in()
    cli(url, *MAIN, *ALLOW)
    assert len(site.requests("/")) == 3 and "user" not in cookie_sent(site, "/")
    assert "other\tpid" in (listed := cli("sessions").stdout) and "logins: 127.0.0.1" in listed

    (killed := process_of("other")).kill()
    until_gone([killed])
    assert "login to 127.0.0.1 is lost" in cli(url, *other).stderr
    assert cookie_sent(site, "/") is None

    log_in()
    outdated = process_of("other")
    # To the running process, this command now looks as one of another build does.
    builds, own = iter(["upgraded"]), session_client.build_id()
    monkeypatch.setattr(session_client, "build_id", lambda: next(builds, own))
    assert "login to 127.0.0.1 is lost" in cli(url, *other).stderr
    until_gone([outdated])

    last = process_of("other")
    assert cli("sessions", "--close", "other").stderr == "Closed other.\n"
    until_gone([last])
    assert cli("sessions").stdout.count("\n") == 1


def test_nothing_is_left_after_the_idle_time(cli, site, tmp_path):
    own = {"XDG_RUNTIME_DIR": str(tmp_path), "TMPDIR": str(tmp_path)}
    url, click = (
        site.add("/", app(script="document.cookie = 'a=1'")),
        '{"type": "click", "text": "Workshop"}',
    )
    cli(url, *MAIN, *ALLOW, "--action", click, env=own)
    (status,) = json.loads(cli("sessions", "--json", env=own).stdout)
    session = psutil.Process(status["pid"])
    family = [session, *session.children(recursive=True)]
    assert len(family) > 2 and status["logins"] == ["127.0.0.1"]
    cli(site.add("/plain", PROSE), *MAIN, *ALLOW, env=own | {"BROWSERFETCH_IDLE_TIMEOUT": "0.2"})
    until_gone(family)
    assert list(tmp_path.iterdir()) == []
