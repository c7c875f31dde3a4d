"""An HTTP proxy and a TCP relay. Each leads to one server on loopback, and nowhere else."""

import json
import socket
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from select import select
from socketserver import BaseRequestHandler, ThreadingTCPServer
from threading import Event, Thread
from urllib.parse import urlsplit

from .process import LOOPBACK


@dataclass
class Proxy:
    url: str = ""
    tunnels: list[str] = field(default_factory=list)


@contextmanager
def proxy_to(server_url: str) -> Iterator[Proxy]:
    """It leads there by whatever name it is asked for."""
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


@dataclass
class Relay:
    url: str = ""
    connections: int = 0
    failed_over: Event = field(default_factory=Event)

    def rewrite(self, kubeconfig: Path, copy: Path) -> Path:
        """Copies a kubeconfig, so that it leads through the relay."""
        config = json.loads(kubeconfig.read_text())
        config["clusters"][0]["cluster"]["server"] = self.url
        copy.write_text(json.dumps(config))
        return copy

    def fail_over(self) -> None:
        """Every open connection stays open, and carries nothing more. New ones work."""
        failed, self.failed_over = self.failed_over, Event()
        failed.set()


@contextmanager
def relay_to(port: int) -> Iterator[Relay]:
    """It does not end TLS, so the client and the server agree on HTTP/2."""
    relay = Relay()

    class Connection(BaseRequestHandler):
        def handle(self) -> None:
            relay.connections += 1
            with socket.create_connection((LOOPBACK, port)) as far:
                _relay(self.request, far, relay.failed_over)

    with ThreadingTCPServer((LOOPBACK, 0), Connection) as listener:
        listener.daemon_threads = True
        relay.url = f"https://{LOOPBACK}:{listener.server_address[1]}"
        Thread(target=listener.serve_forever, daemon=True).start()
        try:
            yield relay
        finally:
            listener.shutdown()


def _relay(near: socket.socket, far: socket.socket, dead: Event | None = None) -> None:
    with suppress(ConnectionError):
        while True:
            source = select([near, far], [], [])[0][0]
            if not (data := source.recv(1 << 16)):
                return
            if not (dead and dead.is_set()):
                (far if source is near else near).sendall(data)
