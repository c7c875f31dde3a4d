"""A stand-in for a key management service, on loopback. It signs for anyone, with a throw-away key.

pip install cryptography
python mock_kms.py
"""

from datetime import datetime, timedelta, timezone
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, HTTPServer

from cryptography import x509
from cryptography.hazmat.primitives.asymmetric import ec, utils
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.serialization import Encoding

KEY = ec.generate_private_key(ec.SECP256R1())
NAME = x509.Name.from_rfc4514_string("CN=mock KMS CA")
NOW = datetime.now(timezone.utc)
CERTIFICATE = (
    x509.CertificateBuilder(NAME, NAME, KEY.public_key(), x509.random_serial_number())
    .not_valid_before(NOW - timedelta(hours=1))
    .not_valid_after(NOW + timedelta(days=3650))
    .add_extension(x509.BasicConstraints(ca=True, path_length=None), critical=True)
    .sign(KEY, SHA256())
)


class Handler(BaseHTTPRequestHandler):
    """`GET /certificate` gives the CA's certificate, and `POST /sign` signs a SHA-256 digest."""

    def do_GET(self) -> None:
        """Answers with PEM."""
        self._answer(CERTIFICATE.public_bytes(Encoding.PEM))

    def do_POST(self) -> None:
        """Answers with DER."""
        digest = self.rfile.read(SHA256.digest_size)
        self._answer(KEY.sign(digest, ec.ECDSA(utils.Prehashed(SHA256()))))

    def _answer(self, body: bytes) -> None:
        self.send_response(HTTPStatus.OK)
        self.end_headers()
        self.wfile.write(body)


if __name__ == "__main__":
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        print(f"http://127.0.0.1:{server.server_port}", flush=True)
        server.serve_forever()
