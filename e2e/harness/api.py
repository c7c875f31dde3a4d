"""A small client of the API server, for calls too many to start kubectl for each."""

import json
import ssl
from http.client import HTTPSConnection
from pathlib import Path
from typing import Any

from .pki import KeyPair
from .process import LOOPBACK

Json = dict[str, Any]

CSRS = "/apis/certificates.k8s.io/v1/certificatesigningrequests"


class ApiError(Exception):
    def __init__(self, status: int, message: str) -> None:
        super().__init__(f"{status}: {message}")
        self.status = status
        self.message = message


class Api:
    """One kept-alive connection, so not for several threads."""

    def __init__(self, port: int, ca: Path, user: KeyPair) -> None:
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        tls.load_verify_locations(ca)
        tls.load_cert_chain(user.cert, user.key)
        self._connection = HTTPSConnection(LOOPBACK, port, context=tls, timeout=60)

    def is_ready(self) -> bool:
        try:
            status, _ = self._exchange("GET", "/readyz", None)
        except OSError:
            self.close()
            return False
        return status == 200

    def call(self, method: str, path: str, body: Json | None = None) -> Json:
        status, text = self._exchange(method, path, body)
        answer: Json = json.loads(text)
        if status >= 300:
            raise ApiError(status, answer["message"])
        return answer

    def create_csr(self, name: str, spec: Json) -> Json:
        return self.call("POST", CSRS, {"metadata": {"name": name}, "spec": spec})

    def approve(self, csr: Json) -> Json:
        status = {"conditions": [{"type": "Approved", "status": "True", "reason": "Test"}]}
        return self.call("PUT", f"{CSRS}/{csr['metadata']['name']}/approval", csr | {"status": status})

    def close(self) -> None:
        self._connection.close()

    def _exchange(self, method: str, path: str, body: Json | None) -> tuple[int, bytes]:
        payload = None if body is None else json.dumps(body).encode()
        self._connection.request(method, path, payload, {"Content-Type": "application/json"})
        response = self._connection.getresponse()
        return response.status, response.read()
