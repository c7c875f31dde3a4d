"""A load balancer that ends TLS before a control plane on loopback, and that can be made to misbehave."""

import json
import ssl
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass, field
from datetime import timedelta
from email.utils import format_datetime, parsedate_to_datetime
from http.client import HTTPException, HTTPResponse, HTTPSConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Event, Thread
from typing import Self

from .control_plane import ControlPlane, write_kubeconfig
from .process import LOOPBACK


@dataclass
class Call:
    method: str
    path: str
    headers: dict[str, str]
    body: bytes
    # Applied to each line of the answer.
    translate: Callable[[bytes], bytes] = field(default=lambda line: line)
    # The body is held back until this many bytes have come, or until its end.
    buffer_size: int = 0

    @property
    def is_watch(self) -> bool:
        return "watch=true" in self.path

    @property
    def is_version_check(self) -> bool:
        return self.path.endswith("limit=1")

    def lists(self, plural: str) -> bool:
        is_read = self.method == "GET" and not self.is_watch and not self.is_version_check
        return is_read and f"/{plural}?" in f"{self.path}?"

    def watches(self, plural: str) -> bool:
        return f"/{plural}?" in self.path and self.is_watch


@dataclass(frozen=True)
class Reply:
    status: int
    body: bytes = b""
    headers: tuple[tuple[str, str], ...] = ()


BUSY = Reply(429, json.dumps({"message": "Too many requests"}).encode(), (("Retry-After", "1"),))


class Gateway:
    """`kubeconfig` leads through it, as an account of kube-system whose token is in `token_file`."""

    def __init__(self, cluster: ControlPlane, folder: Path, account: str) -> None:
        self._cluster = cluster
        self.calls: list[Call] = []
        # It may change the call, or answer in the server's place.
        self.intercept: Callable[[Call], Reply | None] = lambda call: None
        # Seconds by which the server's clock seems to be ahead, in the Date of each answer.
        self.clock_shift = 0.0
        self._failed_over, self._closed = Event(), Event()
        self._upstream_tls = ssl.create_default_context(cafile=cluster.ca.cert)
        self._upstream_tls.verify_flags = ssl.VERIFY_DEFAULT
        self._listener = self._listen()
        self.token_file = folder / "gateway.token"
        self.token_file.write_text(cluster.new_token("kube-system", account))
        url = f"https://{LOOPBACK}:{self._listener.server_port}"
        settings = {"server": url, "certificate-authority": str(cluster.ca.cert)}
        self.kubeconfig = write_kubeconfig(
            folder / "gateway.conf", settings, {"tokenFile": str(self.token_file)}
        )

    def __enter__(self) -> Self:
        Thread(target=self._listener.serve_forever, daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._closed.set()
        self._listener.shutdown()
        self._listener.server_close()

    def fail_over(self) -> None:
        """Every open connection stays open, and carries nothing more. New ones work."""
        failed, self._failed_over = self._failed_over, Event()
        failed.set()

    def _passed_on(self, response: HTTPResponse) -> Iterator[tuple[str, str]]:
        if pause := response.getheader("Retry-After"):
            yield "Retry-After", pause
        if date := response.getheader("Date"):
            shifted = parsedate_to_datetime(date) + timedelta(seconds=self.clock_shift)
            yield "Date", format_datetime(shifted, usegmt=True)

    def _listen(self) -> ThreadingHTTPServer:
        gateway = self

        class Handler(BaseHTTPRequestHandler):
            protocol_version = "HTTP/1.1"
            disable_nagle_algorithm = True

            def handle(self) -> None:
                self.is_dead = gateway._failed_over
                self.upstream = HTTPSConnection(
                    LOOPBACK, gateway._cluster.port, context=gateway._upstream_tls
                )
                with closing(self.upstream), suppress(OSError, HTTPException):
                    super().handle()

            def do_GET(self) -> None:
                body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                headers = {name.lower(): value for name, value in self.headers.items()}
                headers.pop("content-length", None)
                self._hang_if_dead()
                gateway.calls.append(call := Call(self.command, self.path, headers, body))
                if reply := gateway.intercept(call):
                    self._answer(reply, iter([reply.body]))
                    return
                self.upstream.request(call.method, call.path, call.body, call.headers)
                response = self.upstream.getresponse()
                head = Reply(response.status, headers=tuple(gateway._passed_on(response)))
                self._answer(head, _buffered(map(call.translate, _lines(response)), call.buffer_size))

            do_POST = do_PUT = do_PATCH = do_DELETE = do_GET  # noqa: N815

            def _answer(self, reply: Reply, chunks: Iterator[bytes]) -> None:
                self.send_response_only(reply.status)
                for header in (
                    *reply.headers,
                    ("Content-Type", "application/json"),
                    ("Transfer-Encoding", "chunked"),
                ):
                    self.send_header(*header)
                self.end_headers()
                for chunk in filter(None, chunks):
                    self._hang_if_dead()
                    self.wfile.write(b"%x\r\n%b\r\n" % (len(chunk), chunk))
                self._hang_if_dead()
                self.wfile.write(b"0\r\n\r\n")

            def _hang_if_dead(self) -> None:
                if self.is_dead.is_set():
                    gateway._closed.wait()
                    raise ConnectionError

        pair = self._cluster.authority.issue("gateway", "CN=gateway")
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        tls.load_cert_chain(pair.cert, pair.key)
        listener = ThreadingHTTPServer((LOOPBACK, 0), Handler)
        listener.socket = tls.wrap_socket(listener.socket, server_side=True, do_handshake_on_connect=False)
        listener.socket.listen(128)
        return listener


def _buffered(chunks: Iterator[bytes], size: int) -> Iterator[bytes]:
    held = b""
    for chunk in chunks:
        held += chunk
        if len(held) >= size:
            yield held
            held = b""
    yield held


def _lines(response: HTTPResponse) -> Iterator[bytes]:
    yield from response
    response.close()
