"""An API server on loopback for very large lists. It makes each page when it is asked for it."""

import json
import ssl
from collections.abc import Callable
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from queue import Empty, SimpleQueue
from threading import Event, Thread
from time import monotonic
from typing import Self
from urllib.parse import parse_qsl, urlsplit

from e2e.harness import Json
from e2e.harness.control_plane import write_kubeconfig
from e2e.harness.pki import Authority
from e2e.harness.process import LOOPBACK

# How many objects there are, and the one with a given number.
Objects = tuple[int, Callable[[int], Json]]


class MockCluster:
    def __init__(self, folder: Path, objects: dict[str, Objects]) -> None:
        self._objects = objects
        self._closed = Event()
        # What the watch of each kind is to send.
        self.events: dict[str, SimpleQueue[Json]] = {
            plural: SimpleQueue() for plural in ("pods", "services", "podcertificaterequests")
        }
        # The bodies of the writes, by the last word of their path.
        self.written: dict[str, list[Json]] = {"status": [], "events": []}
        self.finished_lists: list[str] = []
        authority = Authority(folder, "mock")
        pair = authority.issue("mock-server", "CN=mock")
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        tls.load_cert_chain(pair.cert, pair.key)
        self._server = ThreadingHTTPServer((LOOPBACK, 0), self._handler())
        self._server.socket = tls.wrap_socket(
            self._server.socket, server_side=True, do_handshake_on_connect=False
        )
        self._server.socket.listen(128)
        url = f"https://{LOOPBACK}:{self._server.server_port}"
        cluster = {"server": url, "certificate-authority": str(authority.files.cert)}
        self.kubeconfig = write_kubeconfig(folder / "mock.conf", cluster, {"token": "mock"})

    def __enter__(self) -> Self:
        Thread(target=self._server.serve_forever, daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._closed.set()
        self._server.shutdown()
        self._server.server_close()

    def _page(self, plural: str, query: dict[str, str]) -> Json:
        count, make = self._objects.get(plural, (0, lambda _: {}))
        start = int(query.get("continue", 0))
        end = min(count, start + int(query.get("limit", count)))
        if end == count:
            self.finished_lists.append(plural)
        metadata = {"resourceVersion": "1", "continue": str(end) if end < count else ""}
        return {"metadata": metadata, "items": [make(number) for number in range(start, end)]}

    def _handler(self) -> type[BaseHTTPRequestHandler]:
        mock = self

        class Handler(BaseHTTPRequestHandler):
            protocol_version = "HTTP/1.1"
            disable_nagle_algorithm = True

            def log_message(self, format: str, *args: object) -> None:
                pass

            def handle(self) -> None:
                with suppress(OSError):
                    super().handle()

            def do_GET(self) -> None:
                url = urlsplit(self.path)
                last, query = url.path.rpartition("/")[2], dict(parse_qsl(url.query))
                if url.path == "/apis/certificates.k8s.io/v1":
                    self._answer(200, {"resources": [{"name": "podcertificaterequests"}]})
                elif "watch" in query:
                    self._watch(mock.events.get(last, SimpleQueue()), int(query["timeoutSeconds"]))
                elif "limit" in query:
                    self._answer(200, mock._page(last, query))
                else:
                    self._answer(404, {"message": "not found"})

            def do_POST(self) -> None:
                body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                mock.written.get(self.path.rpartition("/")[2], []).append(body)
                self._answer(200, {"metadata": {}} | body | {"status": {"allowed": True}})

            do_PUT = do_POST  # noqa: N815

            def _answer(self, status: int, body: Json) -> None:
                text = json.dumps(body).encode()
                self.send_response(status)
                self.send_header("Content-Length", str(len(text)))
                self.end_headers()
                self.wfile.write(text)

            def _watch(self, events: SimpleQueue[Json], seconds: int) -> None:
                self.send_response(200)
                self.send_header("Transfer-Encoding", "chunked")
                self.end_headers()
                end = monotonic() + seconds
                while monotonic() < end and not mock._closed.is_set():
                    try:
                        event = events.get(timeout=1)
                    except Empty:
                        event = {"type": "BOOKMARK", "object": {"metadata": {"resourceVersion": "1"}}}
                    line = json.dumps(event).encode() + b"\n"
                    self.wfile.write(b"%x\r\n%b\r\n" % (len(line), line))
                    if event["type"] == "ERROR":
                        break
                self.wfile.write(b"0\r\n\r\n")

        return Handler
