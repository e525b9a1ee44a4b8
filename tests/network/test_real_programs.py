"""Squid and dnsmasq themselves. Each test is skipped where its program is not installed."""

import json
import ssl
import subprocess
import sys
import tempfile
from pathlib import Path
from types import SimpleNamespace

import pytest
import trustme
from checks import fails, has_prose
from programs import free_port, installed, wait_for_port
from sites import PROSE, Site, app

from browserfetch import Fetcher, Policy, Settings

POSTS_FOR_PROSE = app(
    "",
    "fetch('/prose', {method: 'POST', body: 'x'.repeat(200000)})"
    ".then(r => r.text()).then(text => app.innerHTML = text)",
)
LOCAL = Policy(allow_private=["localhost", "127.0.0.1"])
# The access rules are those that Squid ships with, and the TLS site's port stands for 443.
SQUID = """
acl SSL_ports port 443 {tls_port}
acl Safe_ports port 80 443 1025-65535
http_access deny !Safe_ports
http_access deny CONNECT !SSL_ports
http_access allow localhost
http_access deny all
http_port 127.0.0.1:{port}
{https_port}
hosts_file {folder}/hosts
dns_nameservers 127.0.0.1
visible_hostname proxy.test
pid_filename none
access_log none
cache_log /dev/null
netdb_filename none
pinger_enable off
shutdown_lifetime 0 seconds
"""


def serve_app(site):
    site.add("/prose", PROSE)
    return site.add("/", POSTS_FOR_PROSE)


@pytest.fixture(scope="module")
def squid():
    program, authority = installed("squid"), trustme.CA()
    version = subprocess.run([program, "-v"], capture_output=True, text=True, check=True).stdout
    has_tls = "--with-gnutls" in version or "--with-openssl" in version
    certificate = authority.issue_cert("127.0.0.1")
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    certificate.configure_cert(context)
    with tempfile.TemporaryDirectory() as name, Site(tls=context) as secure:
        folder, port, tls_port = Path(name), free_port(), free_port()
        folder.chmod(0o755)  # Started by root, Squid becomes another user.
        authority.cert_pem.write_to_path(folder / "ca.pem")
        certificate.private_key_and_cert_chain_pem.write_to_path(folder / "proxy.pem")
        (folder / "hosts").write_text("127.0.0.1 localhost\n")
        https_port = f"https_port 127.0.0.1:{tls_port} tls-cert={folder}/proxy.pem" * has_tls
        (folder / "squid.conf").write_text(
            SQUID.format(port=port, tls_port=secure.port, https_port=https_port, folder=folder)
        )
        command = [program, "-N", "-n", f"test{port}", "-f", folder / "squid.conf"]
        with subprocess.Popen(command, stderr=subprocess.PIPE, cwd=folder) as process:
            try:
                wait_for_port(process, tls_port if has_tls else port)
                yield SimpleNamespace(
                    url=f"http://127.0.0.1:{port}",
                    tls_url=has_tls and f"https://127.0.0.1:{tls_port}",
                    ca=folder / "ca.pem",
                    secure=secure,
                    context=context,
                )
            finally:
                process.terminate()


async def test_plain_sites_work_through_squid_on_both_routes(squid, site, refused_site):
    serve_app(site)
    site.add("/leaks", app(script=f"fetch('{refused_site.url}').catch(() => 0)"))
    async with Fetcher(LOCAL, Settings(proxy=squid.url, proxy_dns=True)) as fetcher:
        assert has_prose(await fetcher.fetch(f"http://localhost:{site.port}/"))
        assert {each.headers["Host"] for each in site.seen} == {f"localhost:{site.port}"}
        assert (await fetcher.fetch(f"{site.url}/leaks")).blocked
        with fails("POLICY_DENIED"):
            await fetcher.fetch(f"{site.url}/redirect?to={refused_site.url}")
    assert all("squid" in each.headers["Via"] for each in site.seen)
    assert refused_site.connections == 0


async def test_squid_gets_no_name_to_resolve_unless_the_operator_says_so(squid, site):
    named = f"http://localhost:{site.port}/named"
    async with Fetcher(LOCAL, Settings(proxy=squid.url)) as fetcher:
        assert has_prose(await fetcher.fetch(site.add("/", PROSE)))
        for url in (named, site.add("/app", app("", f"location = '{named}'"))):
            with fails("CONNECTION_FAILED", "proxy_dns"):
                await fetcher.fetch(url)
    assert not site.requests("/named")


async def test_tls_to_a_port_that_squid_does_not_tunnel_is_explained(squid, site):
    with Site(tls=squid.context) as closed:
        async with Fetcher(LOCAL, Settings(proxy=squid.url)) as fetcher:
            for url in (closed.url, site.add("/", app("", f"location = '{closed.url}'"))):
                with fails("CONNECTION_FAILED", f"refuses CONNECT to port {closed.port}"):
                    await fetcher.fetch(url)
        assert closed.connections == 0


async def test_an_https_proxy_carries_both_schemes_on_both_routes(squid, site):
    if not squid.tls_url:
        pytest.skip("This Squid was built without TLS.")
    async with Fetcher(LOCAL, Settings(proxy=squid.tls_url)) as fetcher:
        with fails("TLS_FAILED", "upstream proxy"):
            await fetcher.fetch(site.url)
    async with Fetcher(LOCAL, Settings(proxy=squid.tls_url, ca_bundle=squid.ca)) as fetcher:
        assert has_prose(await fetcher.fetch(serve_app(site)))
        assert has_prose(await fetcher.fetch(serve_app(squid.secure)))


def test_the_systems_resolver_is_judged_and_cannot_rebind(tmp_path):
    sealed = [installed("unshare"), "--map-root-user", "--net", "--mount"]
    if subprocess.run([*sealed, "true"], capture_output=True, check=False).returncode:
        pytest.skip("This user may not make a network namespace.")
    script = Path(__file__).parents[1] / "sealed_dns.py"
    command = [*sealed, sys.executable, script, installed("ip"), installed("dnsmasq"), tmp_path]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout) == {
        "public.test": "whole",
        "both.test": "whole",
        "inside.test": "POLICY_DENIED",
        "alias.test": "POLICY_DENIED",
        "mapped.test": "POLICY_DENIED",
        "missing.test": "DNS_FAILED",
        "rebinds.test": "whole",
        "rebinds.test again": "POLICY_DENIED",
        "with no descriptors": "BUSY",
        "private connections": 0,
    }
