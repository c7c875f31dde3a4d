import os
import subprocess
from base64 import b64encode

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.serialization import Encoding

from .harness import CSRS, ControlPlane
from .harness.bundles import delete_bundles
from .harness.pki import write_new_key
from .harness.process import isolated_environment


@pytest.fixture(scope="session")
def control_plane():
    with ControlPlane() as running:
        yield running


@pytest.fixture
def cluster(control_plane):
    """The shared control plane, with no request or published bundle left from another test."""
    control_plane.api.call("DELETE", CSRS)
    delete_bundles(control_plane.api)
    return control_plane


@pytest.fixture(scope="session")
def binary():
    return os.environ.get("CSRKIT") or pytest.fail("set CSRKIT to the csrkit binary, or run `make e2e`")


@pytest.fixture(scope="session")
def csrkit(binary):
    def run(*arguments, stdin="", status=0, home=None):
        result = subprocess.run(
            [binary, *arguments],
            cwd=home,
            input=stdin,
            capture_output=True,
            text=True,
            env=isolated_environment() | ({"HOME": str(home)} if home else {}),
            timeout=60,
        )
        assert result.returncode == status, result.stdout + result.stderr
        return result.stdout

    return run


@pytest.fixture
def new_request(tmp_path):
    """Makes a PEM request for an RFC 4514 subject. Its key is `NAME.key` in the test's folder."""

    def make(name, subject, dns_names=()):
        builder = x509.CertificateSigningRequestBuilder(x509.Name.from_rfc4514_string(subject))
        if dns_names:
            names = x509.SubjectAlternativeName(map(x509.DNSName, dns_names))
            builder = builder.add_extension(names, critical=False)
        request = builder.sign(write_new_key(tmp_path / f"{name}.key"), hashes.SHA256())
        return request.public_bytes(Encoding.PEM).decode()

    return make


@pytest.fixture
def submit(cluster, new_request):
    def create(name, subject, *, approved, signer="kubernetes.io/kubelet-serving"):
        spec = {
            "request": b64encode(new_request(name, subject, ["node-1"]).encode()).decode(),
            "signerName": signer,
            "usages": ["digital signature", "server auth"],
        }
        csr = cluster.api.create_csr(name, spec)
        return cluster.api.approve(csr) if approved else csr

    return create
