"""Run by test_guard.py inside an empty network namespace. Counts the datagrams that get out."""

import json
import select
import socket
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))
from sites import Site, app

import browserfetch
from browserfetch.browser import flags

# An IPv6 address would arrive seconds later, and Chromium aborts its requests on such a change.
LINK = """link set lo up
link add near type veth peer name far
address add 192.0.2.10/24 dev near
address add 192.0.2.11/24 dev far
link set near addrgenmode none
link set far addrgenmode none
link set near up
link set far up
route add default dev near
"""
TRIES = """const peer = new RTCPeerConnection({iceServers: [{urls: 'stun:192.0.2.11:3478'}]});
peer.createDataChannel('x'); peer.setLocalDescription();
new WebTransport('https://192.0.2.11:3478/').ready.catch(() => 0);
fetch('/held').then(() => app.append('Released'))"""

assert [name for _, name in socket.if_nameindex() if name.startswith(("eth", "en", "wl"))] == []
subprocess.run(["ip", "-batch", "-"], input=LINK, text=True, check=True)
if sys.argv[1] == "unguarded":
    flags.SWITCHES[:] = [
        each for each in flags.SWITCHES if "webrtc" not in each and "resolver" not in each
    ]

with Site() as site, socket.socket(type=socket.SOCK_DGRAM) as listener:
    listener.bind(("192.0.2.11", 3478))
    listener.setblocking(False)
    policy = browserfetch.Policy(allow_private=["127.0.0.1"])
    # The page stays open until a datagram comes, for which a busy machine may need a while.
    patience = 20 if sys.argv[1] == "unguarded" else 2
    site.add("/held", lambda it: select.select([listener], [], [], patience) and it.reply())
    browserfetch.fetch(site.add("/", app(script=TRIES)), policy=policy, wait_for_text="Released")
    datagrams = 0
    with suppress(BlockingIOError):
        while listener.recv(2048):
            datagrams += 1
print(json.dumps({"datagrams": datagrams}))
