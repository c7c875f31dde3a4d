"""Certificates a second with a key that takes 50 ms for each signature."""

import asyncio
import json
import subprocess
import time
from base64 import b64decode, b64encode
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread

import csrkit
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat, load_pem_private_key

from e2e.harness import ControlPlane, KeyPair, Server
from e2e.harness.process import LOOPBACK

from .controller.backlog import Backlog
from .controller.measure import drain, revision
from .figure import Figure
from .rounds import Run

DELAY = 0.05
TARGET = 200


@contextmanager
def _slow_vault(key: ec.EllipticCurvePrivateKey) -> Iterator[dict[str, str]]:
    """It answers as transit does. A real Vault cannot be slowed."""
    public = key.public_key().public_bytes(Encoding.PEM, PublicFormat.SubjectPublicKeyInfo).decode()

    class Transit(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def do_GET(self) -> None:
            self._answer({"type": "ecdsa-p256", "keys": {"1": {"public_key": public}}})

        def do_POST(self) -> None:
            message = b64decode(json.loads(self.rfile.read(int(self.headers["Content-Length"])))["input"])
            time.sleep(DELAY)
            self._answer(
                {"signature": f"vault:v1:{b64encode(key.sign(message, ec.ECDSA(SHA256()))).decode()}"}
            )

        def _answer(self, data: object) -> None:
            body = json.dumps({"data": data}).encode()
            self.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n%b" % (len(body), body))

    with ThreadingHTTPServer((LOOPBACK, 0), Transit) as server:
        server.socket.listen(128)
        Thread(target=server.serve_forever, daemon=True).start()
        yield {"VAULT_ADDR": f"http://{LOOPBACK}:{server.server_port}", "VAULT_TOKEN": "made-up"}
        server.shutdown()


def _controller(run: Run, ca: KeyPair, key: ec.EllipticCurvePrivateKey, count: int) -> float:
    with ControlPlane() as cluster, _slow_vault(key) as env:
        backlog, before = Backlog(cluster, count), revision(cluster)
        flags = [f"--cluster-signing-cert-file={ca.cert}", "--cluster-signing-key-file=hashivault://ca"]
        command = [
            run.binary,
            "controller",
            f"--kubeconfig={cluster.admin_kubeconfig}",
            "--leader-elect=false",
        ]
        signer = Server([*command, *flags], cluster.folder, env)
        try:
            rate = drain(cluster, signer, before, count).per_second
            backlog.verify_issued(ca)
        finally:
            signer.stop()
        return rate


def slow_key(run: Run) -> Iterator[Figure]:
    load = run.workload("A", count := max(run.scaled(1000), 30))
    key = load_pem_private_key(load.ca_key.read_bytes(), None)
    assert isinstance(key, ec.EllipticCurvePrivateKey)

    async def sign(message: bytes) -> bytes:
        return await asyncio.sleep(DELAY, key.sign(message, ec.ECDSA(SHA256())))

    start = time.perf_counter()
    results = asyncio.run(
        csrkit.Authority(load.ca_cert, sign).sign_many_async(load.batch, signer="kubelet-serving")
    )
    in_python = sum(isinstance(each, csrkit.Certificate) for each in results) / (time.perf_counter() - start)
    script = Path(__file__).parent / "js/slow-key.js"
    rates = {
        "sign_many_async": in_python,
        "signMany": float(subprocess.check_output(["node", script, load.ca_cert, load.ca_key, load.batch])),
        "the controller": _controller(run, KeyPair(load.ca_cert, load.ca_key), key, count),
    }
    for host, rate in rates.items():
        yield Figure(f"A key that takes 50 ms: {host}, certificates a second", rate, TARGET, False, "")
