"""An admission webhook on loopback that allows everything, with a warning.

Usage: server.py PORT CERTIFICATE KEY
"""

import json
import socket
import ssl
import sys
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, HTTPServer
from typing import Any


class Webhook(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        review = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        request = review.pop("request")
        warning = f"the webhook saw {request['name']}"
        review["response"] = {"uid": request["uid"], "allowed": True, "warnings": [warning]}
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body := json.dumps(review).encode())))
        self.end_headers()
        self.wfile.write(body)


class ReloadingServer(HTTPServer):
    """Reads the certificate for each connection, so that it serves a renewed one at once."""

    def __init__(self, port: int, certificate: str, key: str) -> None:
        self.files = (certificate, key)
        self.tls = self.load()
        super().__init__(("127.0.0.1", port), Webhook)

    def load(self) -> ssl.SSLContext:
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        tls.load_cert_chain(*self.files)
        return tls

    def get_request(self) -> tuple[socket.socket, Any]:
        connection, address = super().get_request()
        # A renewal may come between reading the two files. The last pair then serves once more.
        with suppress(OSError):
            self.tls = self.load()
        return self.tls.wrap_socket(connection, server_side=True), address


port, certificate, key = sys.argv[1:]
ReloadingServer(int(port), certificate, key).serve_forever()
