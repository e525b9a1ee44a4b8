"""`login`, with a full Chromium on a virtual display. xdotool types as a person would."""

import json
import os
import shutil
import subprocess
import sys
import time

import pytest
from sites import PROSE, app

pytestmark = pytest.mark.skipif(
    not all(map(shutil.which, ["Xvfb", "xdotool", "chromium"])), reason="Needs Xvfb and Chromium."
)

ALLOW = ("--allow-private", "127.0.0.1")
STORE = """localStorage.token = 'secret-local'; sessionStorage.tab = 'secret-tab';
const opening = indexedDB.open('auth');
opening.onupgradeneeded = () => opening.result.createObjectStore('users').put({id: 'secret-db'}, 'me');
opening.onsuccess = () => fetch('/api/me').then((answer) => answer.text());
// A call counts as made once the page's timeline has it, which is later than its answer.
new PerformanceObserver((list) => list.getEntriesByName(`${origin}/api/me`).length && fetch('/stored'))
  .observe({type: 'resource'});"""
SHOW = """app.append(localStorage.token + ' ' + sessionStorage.tab + ' ');
const opening = indexedDB.open('auth');
opening.onsuccess = () => opening.result.transaction('users').objectStore('users').get('me')
  .onsuccess = (event) => app.append(event.target.result.id);"""


@pytest.fixture(scope="module")
def display(runtime_dir):
    command = ["Xvfb", "-displayfd", "1", "-screen", "0", "1280x900x24", "-nolisten", "tcp"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        yield os.environ | {"DISPLAY": f":{server.stdout.readline().strip()}"}
        server.terminate()


def serve_account(site):
    site.add("/api/me", "{}", headers={"Set-Cookie": "api=secret-api; Path=/api"})
    site.add("/show", app(script=SHOW))
    cookie = {"Set-Cookie": "sid=secret-sid; HttpOnly"}
    return site.add("/home", f"{PROSE}<script>{STORE}</script>", headers=cookie)


def check_login(cli, site, *how):
    shown = cli(f"{site.url}/show", *ALLOW, *how, "--wait-for-text", "secret-db").stdout
    assert "secret-local secret-tab secret-db" in shown
    assert site.requests("/show")[-1].headers["Cookie"] == "sid=secret-sid"


def test_a_person_signs_in_and_closes_the_window(cli, site, refused_site, display, tmp_path):
    serve_account(site)
    form = "<form action=/home><input name=user autofocus></form>"
    ready = "<script>onload = () => requestAnimationFrame(() => fetch('/ready'))</script>"
    url = site.add("/", f"{form}<img src={refused_site.url}/pixel>{ready}")
    earlier = {"name": "a", "value": "1", "domain": "example.com"}
    (file := tmp_path / "login.json").write_text(json.dumps({"cookies": [earlier]}))
    with subprocess.Popen(
        [sys.executable, "-m", "browserfetch", "login", url, *ALLOW, "-o", file, "--session", "work"],
        env=display | {"BROWSERFETCH_SANDBOX": "off"}, stdin=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True,
    ) as login:  # fmt: skip
        try:
            site.wait_for("/ready")
            subprocess.run(
                ["xdotool", "mousemove", "600", "500", "type", "ada\n"], env=display, check=True
            )
            site.wait_for("/stored")
            time.sleep(1)  # A person's pause, in which the tab's own storage is read.
            subprocess.run(["xdotool", "key", "ctrl+w"], env=display, check=True)
            told = login.communicate(timeout=60)[1]
        finally:
            login.terminate()
    assert login.returncode == 0, told
    assert site.requests("/home")[0].path == "/home?user=ada"
    assert "cookies of 127.0.0.1: api, sid" in told and "secret-" not in told
    assert "REQUEST_BLOCKED" in told and refused_site.connections == 0
    assert file.stat().st_mode & 0o777 == 0o600 and "example.com" in file.read_text()
    check_login(cli, site, "--session", "work")


def test_one_site_is_taken_from_a_running_chrome(cli, site, other_site, display, tmp_path):
    url, profile = serve_account(site), tmp_path / "config/google-chrome"
    no_icon = "<link rel=icon href=data:,>"  # Chrome would ask for one at a time of its own.
    script = f"{no_icon}<script>localStorage.bank = 'private-local'; location = '/last'</script>"
    other_site.add("/last", f"{no_icon}<script>location = '{url}'</script>")
    first = other_site.add("/", script, headers={"Set-Cookie": "bank=private-cookie"})
    env, file = {"XDG_CONFIG_HOME": str(tmp_path / "config")}, tmp_path / "login.json"
    assert (
        "chrome://inspect"
        in cli("login", url, "--from-browser", "-o", file, env=env, status=1).stderr
    )
    flags = [
        "--no-sandbox", "--no-first-run", "--disable-gpu", "--password-store=basic",
        "--host-resolver-rules=MAP * ~NOTFOUND , EXCLUDE 127.0.0.*", "--disable-background-networking",
        "--remote-debugging-port=0", f"--user-data-dir={profile}",
    ]  # fmt: skip
    with subprocess.Popen(
        ["chromium", *flags, first], env=display, stderr=subprocess.DEVNULL
    ) as chrome:
        try:
            site.wait_for("/stored")
            told = cli("login", site.url, "--from-browser", "-o", file, env=env).stderr
            # No tab shows this one any more, and it must not be asked for anything.
            asked, other = len(other_site.seen), tmp_path / "other.json"
            cli("login", other_site.url, "--from-browser", "-o", other, "--user-data-dir", profile)
            assert len(other_site.seen) == asked and chrome.poll() is None
        finally:
            chrome.terminate()
    assert "cookies of 127.0.0.1: api, sid" in told and "secret-" not in told
    assert "private-" not in file.read_text() and "secret-" not in other.read_text()
    assert "private-cookie" in other.read_text() and "private-local" in other.read_text()
    check_login(cli, site, "--storage-state", file)


def test_what_cannot_work_is_said_before_a_window_opens(cli, site, tmp_path):
    assert "-o FILE or --session" in cli("login", site.url, status=2).stderr
    (file := tmp_path / "notes.txt").write_text("Mine")
    cli("login", site.url, "-o", file, status=2)
    assert file.read_text() == "Mine"
    desktop = {"DISPLAY": None, "WAYLAND_DISPLAY": None}
    done = cli("login", site.url, *ALLOW, "-o", tmp_path / "a.json", env=desktop, status=1)
    assert "no display" in done.stderr
