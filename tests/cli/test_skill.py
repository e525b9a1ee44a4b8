import re
import shlex
from pathlib import Path

import yaml
from sites import PROSE

from browserfetch.cli.commands import SUMMARIES

FORM = (
    "<form action=/account><label>Email <input name=email></label><button>Sign in</button></form>"
)
PRICES = "<table><tr><th>Tool<th>Price<tr><td>Rasp<td>4<tr><td>Plane<td>9</table>"


def test_every_command_of_the_skill_runs(cli, site, tmp_path, monkeypatch, runtime_dir):
    manual = f"<title>Manual</title><h1>Retries</h1><p>Retries are set by timeout.</p>{PROSE}"
    for path in ("/", "/docs/"):
        site.add(path, manual)
    site.add("/login", FORM)
    site.add("/account", PROSE)
    site.add("/prices", PRICES)
    site.add("/shop", "<ul><li class=item><h2>Rasp</h2><a href=/rasp>More</a></ul>")
    monkeypatch.chdir(tmp_path)
    Path("report.html").write_text(manual)
    skill = cli("skill").stdout
    lines = "".join(re.findall(r"^```sh\n(.*?)^```", skill, re.M | re.S)).replace("\\\n", "")
    lines = lines.replace(":3000", f":{site.port}").replace("https://example.com", site.url)
    printed = ""
    for line in lines.splitlines():
        name, *arguments = shlex.split(line.partition(" > ")[0], comments=True)
        assert name == "browserfetch"
        printed += cli(*arguments, env={"BROWSERFETCH_ALLOW_PRIVATE": "127.0.0.1"}).stdout
    printed += Path("docs/chunks.jsonl").read_text()
    assert printed.count("Retries are set by timeout.") >= 7
    assert site.requests("/account")[0].path == "/account?email=ada%40example.org"
    assert "Plane" in Path("prices.csv").read_text() and "/rasp" in Path("shop.csv").read_text()
    assert Path("page.png").exists() and Path("docs/llms.txt").exists()
    helps = "".join(cli(name, "--help").stdout for name in SUMMARIES)
    assert [flag for flag in re.findall(r"--\w[\w-]*", skill) if flag not in helps] == []


def test_it_is_installed_where_agents_look_and_an_edited_copy_is_kept(cli, tmp_path):
    skill, home = cli("skill").stdout, {"HOME": str(tmp_path), "CLAUDE_CONFIG_DIR": None}
    head = yaml.safe_load(skill.split("---\n")[1])
    assert head["name"] == "browserfetch" and len(head["description"]) <= 1024
    paths = [tmp_path / each / "skills/browserfetch/SKILL.md" for each in (".claude", ".agents")]
    assert cli("skill", "--install", env=home).stdout.split() == list(map(str, paths))
    paths[0].write_text("Mine")
    assert "kept as" in cli("skill", "--install", env=home).stderr
    assert [each.read_text() for each in paths] == [skill, skill]
    assert paths[0].with_name("SKILL.md.old").read_text() == "Mine"


def test_help_has_the_common_flags_first_and_every_flag_once(cli):
    text = cli("fetch", "--help").stdout
    common = text.partition("Common options:\n")[2].partition("\n\n")[0]
    assert 5 <= len(re.findall(r"^  -", common, re.M)) <= 12 and "--session" in common
    assert text.index("Examples:") < text.index("Common options:") < text.index("  --proxy")
    flags = re.findall(r"^  (?:-\w, )?(--[\w-]+)", text, re.M)
    assert len(flags) == len(set(flags)) > 40
    assert all(f"\n  {name} " in cli("--help").stdout for name in SUMMARIES)
