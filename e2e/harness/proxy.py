"""An HTTP proxy that leads to one server on loopback, by whatever name it is asked for, and nowhere else."""

import socket
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from select import select
from threading import Thread
from urllib.parse import urlsplit

from .process import LOOPBACK


@dataclass
class Proxy:
    url: str = ""
    tunnels: list[str] = field(default_factory=list)


@contextmanager
def proxy_to(server_url: str) -> Iterator[Proxy]:
    server, proxy = urlsplit(server_url), Proxy()

    class Tunnel(BaseHTTPRequestHandler):
        def do_CONNECT(self) -> None:
            if self.path.rpartition(":")[2] != str(server.port):
                self.send_error(HTTPStatus.FORBIDDEN)
                return
            proxy.tunnels.append(self.path)
            with socket.create_connection((LOOPBACK, server.port or 443)) as far:
                self.send_response(HTTPStatus.OK)
                self.end_headers()
                _relay(self.connection, far)

    with ThreadingHTTPServer((LOOPBACK, 0), Tunnel) as listener:
        proxy.url = f"http://{LOOPBACK}:{listener.server_port}"
        Thread(target=listener.serve_forever, daemon=True).start()
        try:
            yield proxy
        finally:
            listener.shutdown()


def _relay(near: socket.socket, far: socket.socket) -> None:
    with suppress(ConnectionError):
        while True:
            source = select([near, far], [], [])[0][0]
            if not (data := source.recv(1 << 16)):
                return
            (far if source is near else near).sendall(data)
