"""Fetches by names that dnsmasq serves. Run only in network and mount namespaces of its own."""

import asyncio
import json
import resource
import signal
import socket
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

from checks import has_prose
from proxies import PUBLIC
from sites import PROSE, Site, app

from browserfetch import Fetcher, FetchError, Settings

PRIVATE = "10.0.0.1"
RECORDS = f"""
host-record=public.test,{PUBLIC}
host-record=both.test,{PRIVATE}
host-record=both.test,{PUBLIC}
host-record=inside.test,{PRIVATE}
host-record=mapped.test,::ffff:{PRIVATE}
cname=alias.test,inside.test
local=/test/
"""


def point(server, hosts, address):
    """Makes rebinds.test lead to `address`."""
    hosts.write_text(f"{address} rebinds.test\n")
    while True:
        with suppress(OSError):
            if socket.gethostbyname("rebinds.test") == address:
                return
            server.send_signal(signal.SIGHUP)
        assert server.poll() is None
        time.sleep(0.05)


async def outcomes():
    async def outcome(name):
        try:
            return "whole" if has_prose(await fetcher.fetch(f"http://{name}/", fresh=True)) else ""
        except FetchError as error:
            return error.code

    names = ["public", "both", "inside", "alias", "mapped", "missing"]
    async with Fetcher(settings=Settings(sandbox="off")) as fetcher:
        found = {f"{name}.test": await outcome(f"{name}.test") for name in names}
        limits = resource.getrlimit(resource.RLIMIT_NOFILE)
        resource.setrlimit(resource.RLIMIT_NOFILE, (3, limits[1]))  # At 0, the site's poll fails.
        found["with no descriptors"] = await outcome("public.test")
        resource.setrlimit(resource.RLIMIT_NOFILE, limits)
        for label in ("rebinds.test", "rebinds.test again"):
            found[label] = await outcome("rebinds.test/app")
    return found


def main(ip, dnsmasq, folder):
    assert [name for _, name in socket.if_nameindex() if name.startswith(("e", "w"))] == []
    settings, hosts, resolv = (Path(folder, name) for name in ("conf", "hosts", "resolv"))
    settings.write_text(RECORDS)
    hosts.write_text(f"{PUBLIC} rebinds.test\n")
    resolv.write_text("nameserver 127.0.0.1\n")
    subprocess.run([ip, "link", "set", "lo", "up"], check=True)
    for address in (PUBLIC, PRIVATE):
        subprocess.run([ip, "address", "add", address, "dev", "lo"], check=True)
    subprocess.run(["mount", "--bind", resolv, "/etc/resolv.conf"], check=True)
    switch = Path(folder, "nsswitch")  # A module such as mDNS would answer before DNS does.
    switch.write_text("passwd: files\ngroup: files\nhosts: files dns\n")
    subprocess.run(["mount", "--bind", switch, "/etc/nsswitch.conf"], check=True)
    command = [dnsmasq, "--no-daemon", "--no-resolv", "--no-hosts", "-C", settings, "-H", hosts]
    with subprocess.Popen(command) as server, Site(PUBLIC, port=80) as public:

        def rebinding(handler):
            point(server, hosts, PRIVATE)
            draw = "fetch('/').then(r => r.text()).then(text => app.innerHTML = text)"
            handler.reply(app("", draw))

        try:
            point(server, hosts, PUBLIC)
            public.add("/", PROSE)
            public.add("/app/", rebinding)
            with Site(PRIVATE, port=80) as private:
                found = asyncio.run(outcomes())
            print(json.dumps(found | {"private connections": private.connections}))
        finally:
            server.terminate()


if __name__ == "__main__":
    main(*sys.argv[1:])
