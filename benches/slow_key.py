"""Certificates a second with a key that takes 50 ms for each signature."""

import asyncio
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

import csrkit
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.serialization import load_pem_private_key

from e2e.harness import ControlPlane, KeyPair, Server
from e2e.harness.vault_mock import mock_vault

from .controller.backlog import Backlog
from .controller.measure import drain, revision
from .figure import Figure
from .rounds import Run

DELAY = 0.05
TARGET = 200


def _controller(run: Run, ca: KeyPair, count: int) -> float:
    with ControlPlane() as cluster, mock_vault(ca) as vault:
        vault.override = lambda _: time.sleep(DELAY)
        backlog, before = Backlog(cluster, count), revision(cluster)
        flags = [f"--cluster-signing-cert-file={ca.cert}", "--cluster-signing-key-file=hashivault://ca"]
        command = [
            run.binary,
            "controller",
            f"--kubeconfig={cluster.admin_kubeconfig}",
            "--leader-elect=false",
        ]
        signer = Server([*command, *flags], cluster.folder, vault.env)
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
        "the controller": _controller(run, KeyPair(load.ca_cert, load.ca_key), count),
    }
    for host, rate in rates.items():
        yield Figure(f"A key that takes 50 ms: {host}, certificates a second", rate, TARGET, False, "")
