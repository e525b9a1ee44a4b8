"""A site behind nginx, Caddy, Varnish and Apache with ModSecurity reads as it does without them.

Each test is skipped where its program is not installed.
"""

import os
import subprocess
import tempfile
from pathlib import Path

import pytest
import trustme
from checks import codes, fails, has_prose
from programs import free_port, installed, wait_for_port
from sites import PROSE, Site, app

from browserfetch import Fetcher, Policy, Settings

NGINX = """
daemon off; master_process off; pid {folder}/pid; error_log stderr;
events {{}}
http {{
  access_log off; gzip on; gzip_types *; gzip_proxied any;
  client_body_temp_path {folder}; proxy_temp_path {folder}; fastcgi_temp_path {folder};
  uwsgi_temp_path {folder}; scgi_temp_path {folder};
  server {{
    listen 127.0.0.1:{port};
    location / {{ proxy_pass http://127.0.0.1:{origin}; proxy_set_header X-Front nginx; }}
  }}
}}
"""
CADDY = """
{{
  admin off
  auto_https off
  servers {{
    protocols h1 h2
  }}
}}
https://localhost:{port} {{
  bind 127.0.0.1
  tls {folder}/site.pem {folder}/site.pem
  encode zstd gzip
  reverse_proxy 127.0.0.1:{origin} {{
    header_up X-Front {{http.request.proto}}
  }}
}}
"""
VARNISH = """
vcl 4.1;
backend origin {{ .host = "127.0.0.1"; .port = "{origin}"; }}
sub vcl_recv {{ set req.http.X-Front = "varnish"; }}
sub vcl_backend_response {{ set beresp.do_gzip = true; }}
"""
MODULES = Path("/usr/lib/apache2/modules")
RULES = Path("/usr/share/modsecurity-crs/rules")
APACHE = "".join(
    f"LoadModule {name}_module {MODULES}/mod_{name}.so\n"
    for name in ("mpm_event", "authz_core", "proxy", "proxy_http", "headers", "unique_id", "security2")
) + """
ServerName localhost
Listen 127.0.0.1:{port}
PidFile {folder}/pid
DefaultRuntimeDir {folder}
ErrorLog {folder}/errors
StartServers 1
ProxyPass / http://127.0.0.1:{origin}/
RequestHeader set X-Front apache
SecRuleEngine On
SecRequestBodyAccess On
SecDataDir {folder}
SecAction "id:900000,phase:1,nolog,pass,setvar:tx.paranoia_level=2,setvar:tx.blocking_paranoia_level=2"
Include /etc/modsecurity/crs/crs-setup.conf
""" + f"Include {RULES}/*.conf\n"  # fmt: skip
FRONTS = {
    "nginx": (NGINX, "nginx -e stderr -c {file}", {"nginx"}),
    "caddy": (CADDY, "caddy run --adapter caddyfile --config {file}", {"HTTP/1.1", "HTTP/2.0"}),
    "varnish": (
        VARNISH,
        "varnishd -F -j none -T none -s malloc,8m -n {folder}/work -a 127.0.0.1:{port} -f {file}",
        {"varnish"},
    ),
    "apache": (APACHE, "apache2 -X -f {file}", {"apache"}),
}


@pytest.fixture(scope="module")
def origin():
    with Site() as site:
        links = "<a href=/app>The app</a> <a href=/moved>The notes</a> <a href=/secret>Secret</a>"
        sheet = "<link rel=stylesheet href=/a.css><p class=off>Not shown."
        site.add("/", f"<title>Home</title>{sheet}<h1>Home</h1>{PROSE * 3}<p>{links}")
        site.add("/a.css", ".off { display: none }", "text/css")
        load = "fetch('/prose').then(r => r.text()).then(text => app.innerHTML = text)"
        site.add("/app", app("", load))
        site.add("/prose", f"<h1>Drawn</h1>{PROSE}")
        site.add("/moved", status=302, headers={"Location": "/notes", "Set-Cookie": "seen=1"})
        site.add("/notes", lambda it: it.reply(f"<h1>Notes for {it.headers['Cookie']}</h1>{PROSE}"))
        site.add("/robots.txt", "User-agent: *\nDisallow: /secret", "text/plain")
        site.add("/secret", PROSE)
        yield site


@pytest.fixture(scope="module")
def folder():
    with tempfile.TemporaryDirectory() as name:
        authority, made = trustme.CA(), Path(name)
        authority.cert_pem.write_to_path(made / "ca.pem")
        leaf = authority.issue_cert("localhost")
        leaf.private_key_and_cert_chain_pem.write_to_path(made / "site.pem")
        yield made


@pytest.fixture(scope="module")
async def fetcher(folder):
    policy = Policy(allow_private=["localhost"])
    async with Fetcher(policy, Settings(ca_bundle=folder / "ca.pem")) as shared:
        yield shared


@pytest.fixture(scope="module")
async def direct(fetcher, origin):
    found = await readings(fetcher, f"http://localhost:{origin.port}")
    assert len(found) == 5 and "Not shown" not in str(found) and "seen=1" in str(found)
    return found


@pytest.fixture(params=FRONTS)
def front(request, origin, folder, direct):
    configuration, command, marks = FRONTS[request.param]
    if request.param == "apache" and not RULES.is_dir():
        pytest.skip("No core rules for ModSecurity.")
    port, file = free_port(), folder / f"{request.param}.conf"
    named = {"folder": folder, "port": port, "origin": origin.port, "file": file}
    file.write_text(configuration.format(**named))
    program, *arguments = command.format(**named).split()
    environment = os.environ | dict.fromkeys(("XDG_DATA_HOME", "XDG_CONFIG_HOME"), str(folder))
    origin.seen.clear()
    with subprocess.Popen(
        [installed(program), *arguments], stderr=subprocess.PIPE, env=environment
    ) as process:
        try:
            wait_for_port(process, port)
            yield f"{'https' if request.param == 'caddy' else 'http'}://localhost:{port}", marks
        finally:
            process.terminate()


async def readings(fetcher, base):
    pages = [await fetcher.fetch(base), await fetcher.fetch(base, render="always")]
    async with fetcher.crawl(base) as crawl:
        pages += sorted([page async for page in crawl], key=lambda page: page.url)
    assert crawl.complete and all(map(has_prose, pages))
    return [(each.via, codes(each), (each.url + each.content).replace(base, "")) for each in pages]


async def test_pages_and_a_crawl_read_the_same_by_the_same_routes(fetcher, origin, direct, front):
    base, marks = front
    assert await readings(fetcher, base) == direct
    assert {each.headers["X-Front"] for each in origin.seen} == marks
    if marks == {"apache"}:  # The rules are in force.
        with fails("HTTP_STATUS", "403"):
            await fetcher.fetch(f"{base}/backup.bak", render="never")
