"""pytest fixtures for tests over real TLS: a CA, an HTTPS server on loopback, and a client that trusts it.

Copy this file beside your tests, and put your own application in the place of `Hello`.
"""

from collections.abc import Iterator
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from urllib.request import HTTPSHandler, OpenerDirector, ProxyHandler, build_opener

import csrkit
import pytest


class Hello(BaseHTTPRequestHandler):
    """The application under test."""

    def do_GET(self) -> None:
        self.send_response(HTTPStatus.OK)
        self.send_header("Content-Length", "5")
        self.end_headers()
        self.wfile.write(b"hello")


@pytest.fixture(scope="session")
def ca() -> csrkit.Authority:
    """A new CA for each run, so no key is checked in and nothing expires."""
    return csrkit.Authority.throwaway()


@pytest.fixture(scope="session")
def https_url(ca: csrkit.Authority) -> Iterator[str]:
    """The address of a running server."""
    certificate = ca.issue(csrkit.Template(dns_names=["localhost"], ip_addresses=["127.0.0.1"]))
    with ThreadingHTTPServer(("127.0.0.1", 0), Hello) as server:
        server.socket = certificate.ssl_context().wrap_socket(server.socket, server_side=True)
        Thread(target=server.serve_forever, daemon=True).start()
        yield f"https://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.fixture
def https_client(ca: csrkit.Authority) -> OpenerDirector:
    """A client that trusts only the CA, and uses no proxy. httpx and aiohttp take the same context."""
    return build_opener(HTTPSHandler(context=ca.ssl_context()), ProxyHandler({}))
