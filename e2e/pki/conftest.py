import json
import socket
import subprocess
from types import SimpleNamespace

import pytest

from ..harness.process import LOOPBACK, isolated_environment
from .control_plane import KubeadmControlPlane
from .folder import CA, FIXTURES, Folder
from .forge import EXPIRED, Ca, concatenate, only_below
from .kubeadm import Kubeadm
from .rotation import MANIFEST


@pytest.fixture(scope="package")
def run(binary, tmp_path_factory):
    """Like `csrkit`, but gives stderr too, and hides the user's own kubeconfig. `status=None` allows any."""
    environment = isolated_environment() | {"HOME": str(tmp_path_factory.mktemp("home"))}

    def call(*arguments, status=0, now=None):
        clock = [f"--now={now:%Y-%m-%dT%H:%M:%SZ}"] if now else []
        result = subprocess.run(
            [binary, *arguments, *clock],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            env=environment,
            timeout=120,
        )
        assert status in (None, result.returncode), result.stdout + result.stderr
        assert "PRIVATE KEY-----" not in result.stdout + result.stderr
        return result

    return call


@pytest.fixture(scope="package")
def audit(run):
    """`pki check`'s findings, as (code, file)."""

    def call(folder, *flags, **options):
        report = json.loads(run("pki", "check", folder, "-o", "json", *flags, **options).stdout)
        return {(finding["code"], finding["field"]) for finding in report["findings"]}

    return call


@pytest.fixture(scope="package")
def verify(run):
    def call(certificate, bundle, purpose, *flags, now=None):
        arguments = [certificate, "--ca-cert", bundle, "--for", purpose, "-o", "json", *flags]
        result = run("verify", *arguments, status=None, now=now)
        assert result.returncode in (0, 1), result.stderr
        answer = json.loads(result.stdout)
        assert (answer["verdict"] == "admitted") == (result.returncode == 0)
        assert answer["findings"] or answer["verdict"] == "admitted"
        return answer

    return call


@pytest.fixture(scope="package")
def nowhere():
    """The URL of a port that is ours, and refuses connections."""
    with socket.socket() as held:
        held.bind((LOOPBACK, 0))
        yield f"https://{LOOPBACK}:{held.getsockname()[1]}"


@pytest.fixture
def copy_of(tmp_path, nowhere):
    """Copies a folder of testdata/kubeadm, with its kubeconfigs pointed away from their made-up address."""

    def copy(name):
        folder = Folder(FIXTURES / name).copy_to(tmp_path / name)
        folder.point_at(nowhere)
        return folder

    return copy


@pytest.fixture
def new_folder(run, tmp_path):
    """Has `pki init` make a folder with quick keys."""

    def make(*flags, name="kubernetes", **options):
        folder = Folder(tmp_path / name)
        run("pki", "init", folder, "--node=cp-1", f"--advertise-address={LOOPBACK}", *flags, **options)
        return folder

    return make


@pytest.fixture
def folder(new_folder):
    """A control plane's, with as much of kube-controller-manager's manifest as a rotation reads."""
    made = new_folder()
    (made / "manifests").mkdir()
    flags = ["root-ca-file", "cluster-signing-cert-file"]
    (made / MANIFEST).write_text("".join(f"    - --{flag}=/etc/kubernetes/pki/ca.crt\n" for flag in flags))
    return made


@pytest.fixture
def own(run, tmp_path):
    """The folder of a custom signer's CA."""
    run("ca", "new", "--cn=own", "--path-length=0", "--permit=DNS:svc", "--out", tmp_path / "own")
    return Folder(tmp_path / "own")


@pytest.fixture
def ca(tmp_path):
    return Ca.new(tmp_path, "ca")


@pytest.fixture(scope="package")
def initialised(run, tmp_path_factory):
    """A kubeadm whose folder `pki init` has filled, from the fixtures' configuration."""
    kubeadm = Kubeadm(tmp_path_factory.mktemp("initialised"))
    run("pki", "init", kubeadm.folder, "--config", kubeadm.config)
    return kubeadm


@pytest.fixture(scope="package")
def client_cas(initialised, tmp_path_factory):
    """What `initialised_cluster` trusts for clients: `bundle` holds its own CA and these others."""
    folder = tmp_path_factory.mktemp("client-cas")
    cas = {
        "team": Ca.new(folder, "team"),
        "expired": Ca.new(folder, "expired", days=EXPIRED),
        "constrained": Ca.new(folder, "constrained", extensions=[only_below("example.com")]),
    }
    others = (ca.files.cert for ca in cas.values())
    return SimpleNamespace(bundle=concatenate(folder / "bundle.crt", initialised.folder / CA, *others), **cas)


@pytest.fixture(scope="package")
def initialised_cluster(initialised, client_cas):
    flags = [
        f"--client-ca-file={client_cas.bundle}",
        "--feature-gates=ClusterTrustBundle=true",
        "--runtime-config=certificates.k8s.io/v1beta1=true",
    ]
    with KubeadmControlPlane(initialised.folder, *flags) as running:
        yield running
