"""`csrkit verify --for server` beside kubectl, which judges a server as every Go program does."""

import ssl
import subprocess
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

import pytest

from ..harness.process import LOOPBACK, isolated_environment
from .forge import ANY_USAGE, CLIENT, EXPIRED, IS_CA, SERVER, Ca

HOST = "api.example.com"


class Empty(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.end_headers()


@contextmanager
def serving(pair):
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(pair.cert, pair.key)
    with HTTPServer((LOOPBACK, 0), Empty) as server:
        server.socket = tls.wrap_socket(server.socket, server_side=True)
        Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield f"https://{LOOPBACK}:{server.server_port}"
        finally:
            server.shutdown()


def kubectl_trusts(pair, ca, host):
    flags = ["--kubeconfig=/dev/null", "--token=none", f"--certificate-authority={ca}"]
    with serving(pair) as url:
        command = ["kubectl", *flags, f"--server={url}", f"--tls-server-name={host}", "get", "--raw=/"]
        result = subprocess.run(command, capture_output=True, env=isolated_environment(), timeout=60)
    assert result.returncode == 0 or b"x509" in result.stderr, result.stderr
    return result.returncode == 0


@pytest.mark.parametrize(
    ("trusted", "host", "options"),
    [
        (True, HOST, {"names": [HOST], "usages": [SERVER]}),
        (True, HOST, {"names": ["*.example.com"]}),
        (True, HOST, {"names": [HOST], "usages": [ANY_USAGE]}),
        (True, HOST, {"names": [HOST], "extensions": [IS_CA]}),
        (True, LOOPBACK, {"names": [LOOPBACK]}),
        (False, HOST, {"names": []}),
        (False, HOST, {"names": ["*.com", "example.com"]}),
        (False, HOST, {"names": [HOST], "usages": [CLIENT]}),
        (False, HOST, {"names": [HOST], "days": EXPIRED}),
        (False, LOOPBACK, {"names": ["localhost"]}),
    ],
)
@pytest.mark.server
def test_it_says_what_kubectl_does(verify, ca, trusted, host, options):
    server = ca.issue("server", f"CN={host}", **options)

    answer = verify(server.cert, ca.files.cert, "server", "--allowed-hostname", host)

    assert (answer["verdict"] == "admitted") == kubectl_trusts(server, ca.files.cert, host) == trusted


@pytest.mark.server
def test_an_expired_root_vouches_for_no_server(verify, tmp_path):
    ca = Ca.new(tmp_path, "ca", days=EXPIRED)
    server = ca.issue("server", "CN=server")

    assert not kubectl_trusts(server, ca.files.cert, LOOPBACK)
    assert verify(server.cert, ca.files.cert, "server")["verdict"] == "refused"
