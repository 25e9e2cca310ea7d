"""A proxy on loopback that speaks SOCKS5 and HTTP CONNECT, and leads to one server of the test's own."""

import select
import socket
import threading
from socketserver import BaseRequestHandler, ThreadingTCPServer


class Proxy(ThreadingTCPServer):
    daemon_threads = True

    def __init__(self, server):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.target = server.server_address
        self.address = f"127.0.0.1:{self.server_address[1]}"
        self.tunnels = 0
        self.statuses = []
        """What the next CONNECT requests are answered with."""

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address):
        """A client that hangs up is part of the tests."""


class _Handler(BaseRequestHandler):
    def handle(self):
        client = self.request
        if client.recv(4096).startswith(b"\x05"):
            client.sendall(b"\x05\x00")
            client.recv(4096)
            client.sendall(b"\x05\x00\x00\x01\x7f\x00\x00\x01\x00\x00")
        else:
            status = self.server.statuses.pop(0) if self.server.statuses else 200
            client.sendall(f"HTTP/1.1 {status} From the proxy\r\nContent-Length: 0\r\n\r\n".encode())
            if status != 200:
                return
        self.server.tunnels += 1
        with socket.create_connection(self.server.target) as server:
            other_end = {client: server, server: client}
            while True:
                [ready, *_], _, _ = select.select(list(other_end), [], [])
                if not (data := ready.recv(65536)):
                    return
                other_end[ready].sendall(data)
