"""`browserfetch install`, on a PATH that has no package manager, so the system is not changed."""

import hashlib
import io
import json
import os
import shlex
import shutil
import subprocess
import sys
import zipfile
from collections import defaultdict
from pathlib import Path
from xml.etree import ElementTree

import pytest
from sites import app

from browserfetch import InvalidOption
from browserfetch.browser import find
from browserfetch.browser.install import NAMES, Failed, unpack
from browserfetch.support import extras

SCRIPT = Path(__file__).parents[2] / "scripts/install_browsers.sh"
BROWSER = "#!/bin/sh\necho Chromium 1.2\n"

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="Elsewhere apps are found too.")


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    path.chmod(0o755)


@pytest.fixture
def run(tmp_path, site):
    environment = {
        "PATH": str(tmp_path),
        "HOME": str(tmp_path),
        "PYTHON": sys.executable,
        "PYTHONPATH": os.environ.get("PYTHONPATH", ""),
        "PLAYWRIGHT_DOWNLOAD_HOST": site.url,
    }

    def run(*command, **more):
        return subprocess.run(command, env=environment | more, capture_output=True, text=True)

    return run


def test_the_command_in_the_error_works_as_typed(run, site, other_site):
    url = other_site.add("/", app())
    error = run(sys.executable, "-m", "browserfetch", url, "--allow-private", "127.0.0.2").stderr
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as download:
        # Playwright's names for x86-64 and for Arm.
        for name in ("chrome-headless-shell-linux64/chrome-headless-shell", "chrome-linux/headless_shell"):  # fmt: skip
            entry = zipfile.ZipInfo(name)
            entry.external_attr = 0o100755 << 16
            download.writestr(entry, BROWSER)
        download.writestr("ffmpeg-linux", "")

    class Everywhere(defaultdict):
        def __contains__(self, _):
            return True

    site.routes = Everywhere(lambda: lambda it: it.reply(archive.getvalue(), "application/zip"))
    done = run("/bin/sh", "-c", error.rpartition("run: ")[2])
    assert done.returncode == 0, done.stderr
    assert "Chromium 1.2 at" in done.stdout and "ms-playwright" in done.stdout


def test_a_browser_that_runs_is_left_alone(run, site, tmp_path):
    write(tmp_path / "chromium", BROWSER)
    done = run(SCRIPT)
    assert (done.returncode, done.stdout, site.connections) == (0, "", 0)
    assert "Going on without" in done.stderr


def test_system_takes_the_package_and_then_the_fonts(run, site, tmp_path):
    write(tmp_path / "sudo", '#!/bin/sh\n[ "$2" = true ] || exec "$@"')
    write(tmp_path / "new", BROWSER)
    link = f"{shutil.which('ln')} -sf ~/new ~/chromium"
    write(tmp_path / "dnf", f'#!/bin/sh\necho "$@" >> ~/asked; {link}')
    assert run(SCRIPT, "--system").returncode == 0
    browser, fonts = (tmp_path / "asked").read_text().splitlines()
    assert browser.endswith("-y chromium") and "google-noto-sans-cjk-fonts" in fonts
    assert site.connections == 0


def test_when_nothing_can_be_done(run, site):
    done = run(SCRIPT)
    assert site.seen
    assert done.returncode == 1
    assert "Install Chromium, Chrome or Edge yourself" in done.stderr


def test_a_wrong_setting_is_not_installed_over(run, site):
    done = run(SCRIPT, BROWSERFETCH_CHROMIUM="/no/such/browser")
    assert (done.returncode, site.connections) == (1, 0)
    assert "Correct it or unset it" in done.stderr


def test_a_python_without_the_package(run):
    assert "or set PYTHON" in run(SCRIPT, PYTHON=os.devnull).stderr


@pytest.fixture
def publish(tmp_path, monkeypatch):
    """Points the real apt at a repository of tiny packages, on a system that has none."""
    if not shutil.which("apt-get"):
        pytest.skip("It needs apt.")
    etc, repository = tmp_path / "apt", tmp_path / "repository"
    write(etc / "sources.list", f"deb [trusted=yes] copy:{repository} ./")
    write(etc / "status", "")
    write(etc / "conf", f'Dir::Etc "{etc}"; Dir::State::status "{etc}/status";')
    monkeypatch.setenv("APT_CONFIG", str(etc / "conf"))
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "Ann's $data"))

    def publish(browser):
        packages = {name: {} for name in (*NAMES["apt-get"].values(), "chromium-common")} | {
            "chromium-headless-shell": {"usr/lib/chromium/chromium-headless-shell": browser},
            "libnss3-tools": {"usr/bin/certutil": ""},
            "libneeded": {"usr/lib/arch/libneeded.so.1": "", "usr/share/rule": "Found"},
        }
        repository.mkdir(exist_ok=True)
        index = ""
        for name, files in packages.items():
            control = f"Package: {name}\nVersion: 1\nArchitecture: all\nDepends: libneeded\n"
            for path, text in (files | {"DEBIAN/control": control}).items():
                write(tmp_path / name / path, text)
            if name == "libneeded" and not (tmp_path / name / "rule").is_symlink():
                (tmp_path / name / "rule").symlink_to("/usr/share/rule")
            deb = repository / f"{name}.deb"
            subprocess.run(["dpkg-deb", "-Znone", "-b", tmp_path / name, deb], check=True)
            digest = hashlib.sha256(deb.read_bytes()).hexdigest()
            index += (
                f"{control}Filename: {deb.name}\nSize: {deb.stat().st_size}\nSHA256: {digest}\n\n"
            )
        write(repository / "Packages", index)

    return publish


def test_without_root_packages_are_unpacked_and_found(publish, monkeypatch):
    publish('#!/bin/sh\nls "$LD_LIBRARY_PATH" && test -f "$FONTCONFIG_FILE"')
    unpack(find.unpacked())
    publish("#!/bin/sh\necho Error: a library is missing; exit 1")
    with pytest.raises(Failed, match="a library is missing"):
        unpack(find.unpacked())

    browser = find.find_chromium(None, sys.executable)
    assert subprocess.check_output([browser], text=True) == "libneeded.so.1\n"
    fonts = ElementTree.parse(
        find.unpacked() / "fonts.conf"
    )  # An include cannot be relative to it.
    assert str(find.unpacked() / "etc/fonts/conf.d") in [
        each.text for each in fonts.iter("include")
    ]
    assert (find.unpacked() / "rule").read_text() == "Found"
    assert list(find.unpacked().parent.iterdir()) == [find.unpacked()]
    monkeypatch.setenv("PATH", "")
    assert find.program("certutil") == str(find.unpacked() / "bin/certutil")


@pytest.mark.parametrize(
    ("origin", "source"),
    [
        ({"url": "file:///w/b.whl", "archive_info": {}}, "file:///w/b.whl"),
        ({"url": "https://git.example/b", "vcs_info": {"vcs": "git"}}, "git+https://git.example/b"),
        (
            {"url": "file:///b", "vcs_info": {"vcs": "git", "requested_revision": "v1"}},
            "git+file:///b@v1",
        ),
    ],
)
def test_advice_fits_how_it_was_installed(tmp_path, monkeypatch, origin, source):
    record = tmp_path / "my env/lib/browserfetch-1.dist-info"
    write(record / "METADATA", "Name: browserfetch\nVersion: 1")
    write(record / "direct_url.json", json.dumps(origin))
    write(record / "RECORD", "../bin/browserfetch,,")
    write(program := tmp_path / "my env/bin/browserfetch", "")
    monkeypatch.syspath_prepend(record.parent)
    assert shlex.split(extras.own_command("install")) == [str(program), "install"]
    with pytest.raises(InvalidOption) as refusal:
        extras.require("server", "serve", "no_such_module")
    assert f"browserfetch[server] @ {source}" in shlex.split(refusal.value.message)
