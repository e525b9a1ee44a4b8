"""An upstream proxy that stands in for the internet: whatever is asked for, it dials loopback."""

import base64
import select
import socket
import threading
from contextlib import suppress
from ipaddress import ip_address
from socketserver import StreamRequestHandler, ThreadingTCPServer

PUBLIC = "93.184.216.34"


class Tunnel(StreamRequestHandler):
    rbufsize = 0

    def handle(self):
        with suppress(OSError):
            is_socks = self.connection.recv(1, socket.MSG_PEEK) == b"\x05"
            if place := (self.socks() if is_socks else self.http()):
                self.server.asked.append(place)
                with socket.create_connection(("127.0.0.1", place[1])) as remote:
                    self.relay(remote)

    def http(self):
        lines = list(iter(self.rfile.readline, b"\r\n"))
        login = self.server.login and base64.b64encode(":".join(self.server.login).encode())
        if login and b"Proxy-Authorization: Basic " + login + b"\r\n" not in lines:
            self.wfile.write(b"HTTP/1.1 407 Who are you\r\n\r\n")
            return None
        self.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
        host, _, port = lines[0].split()[1].decode().rpartition(":")
        return host.strip("[]"), int(port)

    def socks(self):
        read, write = self.rfile.read, self.wfile.write
        read(read(2)[1])
        write(b"\x05\x02" if self.server.login else b"\x05\x00")
        if self.server.login:
            given = (read(read(2)[1]).decode(), read(read(1)[0]).decode())
            write(b"\x01\x00" if given == self.server.login else b"\x01\x01")
            if given != self.server.login:
                return None
        kind = read(4)[3]
        host = (
            read(read(1)[0]).decode()
            if kind == 3
            else str(ip_address(read(4 if kind == 1 else 16)))
        )
        port = int.from_bytes(read(2))
        write(b"\x05\x00\x00\x01" + bytes(6))
        return host, port

    def relay(self, remote):
        while True:
            for source in select.select([self.connection, remote], [], [])[0]:
                if not (data := source.recv(65536)):
                    return
                (remote if source is self.connection else self.connection).sendall(data)


class Proxy(ThreadingTCPServer):
    daemon_threads = True
    block_on_close = False

    def __init__(self, login=None):
        super().__init__(("127.0.0.1", 0), Tunnel)
        self.login, self.asked = login, []
        self.place = f"127.0.0.1:{self.server_address[1]}"
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()
