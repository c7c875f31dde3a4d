"""A stand-in for Vault's transit engine, for the answers that a real Vault cannot be made to give."""

import json
import ssl
import time
from base64 import b64decode, b64encode
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat, load_pem_private_key

from .pki import KeyPair
from .process import LOOPBACK

# It gets a call's path, and returns the pieces of a whole HTTP response, or None for the correct answer.
Override = Callable[[str], Iterable[bytes] | None]


def response(body: bytes, status: int = 200, headers: str = "") -> list[bytes]:
    return [f"HTTP/1.1 {status} X\r\n{headers}Content-Length: {len(body)}\r\n\r\n".encode(), body]


def slowly(seconds: float, pieces: Iterable[bytes]) -> Iterator[bytes]:
    for piece in pieces:
        time.sleep(seconds)
        yield piece


def many_values(size: int) -> bytes:
    """JSON of that many bytes which takes far more memory as a tree."""
    return b'{"data":{"type":"ecdsa-p256","keys":{"1":[' + b"0," * (size // 2 - 30) + b"0]}}}"


@dataclass
class MockVault:
    url: str = ""
    override: Override = lambda _: None
    calls: list[tuple[str, Message]] = field(default_factory=list)

    @property
    def env(self) -> dict[str, str]:
        return {"VAULT_ADDR": self.url, "VAULT_TOKEN": "made-up-secret"}


@contextmanager
def mock_vault(ca: KeyPair, tls: KeyPair | None = None) -> Iterator[MockVault]:
    """Every key in it is that of `ca`."""
    loaded = load_pem_private_key(ca.key.read_bytes(), None)
    assert isinstance(loaded, ec.EllipticCurvePrivateKey)
    key, mock = loaded, MockVault()
    public = key.public_key().public_bytes(Encoding.PEM, PublicFormat.SubjectPublicKeyInfo).decode()

    class Transit(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def handle(self) -> None:
            with suppress(OSError):
                super().handle()

        def do_GET(self) -> None:
            self._answer({"type": "ecdsa-p256", "keys": {"1": {"public_key": public}}})

        def do_POST(self) -> None:
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            message = b64decode(body.get("input", ""))
            signature = b64encode(key.sign(message, ec.ECDSA(SHA256()))).decode()
            self._answer({"signature": f"vault:v1:{signature}"})

        def _answer(self, data: object) -> None:
            mock.calls.append((self.path, self.headers))
            for piece in mock.override(self.path) or response(json.dumps({"data": data}).encode()):
                self.wfile.write(piece)

    with ThreadingHTTPServer((LOOPBACK, 0), Transit) as server:
        server.socket.listen(128)
        if tls:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(tls.cert, tls.key)
            server.socket = context.wrap_socket(server.socket, server_side=True)
        mock.url = f"{'https' if tls else 'http'}://{LOOPBACK}:{server.server_port}"
        Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        try:
            yield mock
        finally:
            server.shutdown()
