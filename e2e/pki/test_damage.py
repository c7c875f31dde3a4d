"""A real kubeadm folder, damaged in one way at a time, before `pki check` and before the real parts."""

import json
import shlex
import ssl
import subprocess
from base64 import b64decode, b64encode
from datetime import UTC, datetime, timedelta
from http.server import HTTPServer, SimpleHTTPRequestHandler
from threading import Thread

import pytest
from cryptography import x509

from ..harness.process import LOOPBACK, free_ports, isolated_environment
from .control_plane import KubeadmControlPlane
from .folder import CA, ETCD_CA, FRONT_PROXY_CA
from .forge import CLIENT, EXPIRED, Ca, alt_names
from .kubeadm import Kubeadm, configuration

CONFIG = configuration("apiServer: {certSANs: [127.0.0.1]}\nencryptionAlgorithm: ECDSA-P256")
APISERVER = "pki/apiserver.crt"
NOW = datetime.now(UTC)
PAST = {"start": NOW - timedelta(days=9), "end": NOW - timedelta(days=1)}


@pytest.fixture(scope="module")
def healthy(tmp_path_factory):
    kubeadm = Kubeadm(tmp_path_factory.mktemp("healthy"), CONFIG)
    kubeadm.init()
    with KubeadmControlPlane(kubeadm.folder) as running:
        yield running


class Parts:
    """Each method runs one real part on the damaged folder, and gives its complaint."""

    def __init__(self, healthy, root):
        self.cluster, self.root = healthy, root
        self.node = Kubeadm(root, CONFIG)
        self.folder = healthy.files.copy_to(self.node.folder.path)

    def kubeadm(self):
        try:
            self.node.init()
        except RuntimeError as error:
            return str(error)
        return ""

    def kubectl(self, url=None):
        server = f"--server={url or self.cluster.url}"
        return self._run("kubectl", "--kubeconfig", self.folder / "admin.conf", server, "get", "--raw=/api")

    def kubectl_by_name(self):
        return self.kubectl(self.cluster.url.replace(LOOPBACK, "localhost"))

    def kubectl_to_its_certificate(self):
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(self.folder / APISERVER, self.folder / "pki/apiserver.key")
        with HTTPServer((LOOPBACK, 0), SimpleHTTPRequestHandler) as server:
            server.socket = context.wrap_socket(server.socket, server_side=True)
            Thread(target=server.serve_forever).start()
            try:
                return self.kubectl(f"https://{LOOPBACK}:{server.server_port}")
            finally:
                server.shutdown()

    def etcd(self):
        client, peer = (f"https://{LOOPBACK}:{port}" for port in free_ports(2))
        pki = self.folder / "pki/etcd"
        urls = [
            f"--listen-client-urls={client}",
            f"--advertise-client-urls={client}",
            f"--listen-peer-urls={peer}",
        ]
        files = [f"--cert-file={pki}/server.crt", f"--key-file={pki}/server.key"]
        files += [f"--peer-cert-file={pki}/peer.crt", f"--peer-key-file={pki}/peer.key"]
        return self._run("etcd", f"--data-dir={self.root}/etcd", *urls, *files)

    def api_server(self):
        pki = self.folder / "pki"
        return self._run(
            "kube-apiserver",
            f"--bind-address={LOOPBACK}",
            f"--advertise-address={LOOPBACK}",
            f"--secure-port={free_ports(1)[0]}",
            "--endpoint-reconciler-type=none",
            f"--etcd-servers=https://{LOOPBACK}:{free_ports(1)[0]}",
            f"--tls-cert-file={pki}/apiserver.crt",
            f"--tls-private-key-file={pki}/apiserver.key",
            f"--service-account-key-file={pki}/sa.pub",
            f"--service-account-signing-key-file={pki}/sa.key",
            f"--service-account-issuer=https://{LOOPBACK}",
        )

    def controller_manager(self):
        return self._run(
            "kube-controller-manager",
            f"--kubeconfig={self.cluster.admin_kubeconfig}",
            "--secure-port=0",
            "--leader-elect=false",
            "--controllers=csrsigning",
            f"--cluster-signing-cert-file={self.folder / CA}",
            f"--cluster-signing-key-file={self.folder / 'pki/ca.key'}",
        )

    def _run(self, *command):
        environment = isolated_environment() | {"HOME": str(self.root)}
        result = subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, text=True, env=environment, timeout=90
        )
        return result.stderr if result.returncode else ""


@pytest.fixture
def parts(healthy, tmp_path):
    return Parts(healthy, tmp_path)


def reissue(file, **changes):
    return lambda folder: folder.reissue(file, **changes)


def edit(file, change):
    return lambda folder: (folder / file).write_bytes(change((folder / file).read_bytes()))


def copy(source, target):
    return lambda folder: (folder / target).write_bytes((folder / source).read_bytes())


def remove(*files):
    return lambda folder: [(folder / file).unlink() for file in files]


def stranger(folder):
    return Ca.new(folder.path.parent, "stranger").files.cert.read_bytes()


def in_admin_conf(name, change):
    def damage(folder):
        changed = change(b64decode(folder.setting("admin.conf", name)), folder)
        folder.put("admin.conf", name, b64encode(changed).decode())

    return damage


def with_another_ca(order):
    return lambda folder: (folder / CA).write_bytes(
        b"".join([(folder / CA).read_bytes(), stranger(folder)][::order])
    )


def served_by_a_new_ca(folder):
    """Halfway through a change of CA, which admin.conf has not heard of."""
    folder.reissue(APISERVER, ca=FRONT_PROXY_CA)
    (folder / CA).write_bytes((folder / CA).read_bytes() + (folder / FRONT_PROXY_CA).read_bytes())


# Each has its damage, the part that fails, that part's words, and our code.
BREAKING = {
    "admin.conf has expired": (
        reissue("admin.conf", **PAST),
        Parts.kubectl,
        "logged in",
        "certificate-expired",
    ),
    "admin.conf has yet to start": (
        reissue("admin.conf", start=NOW + timedelta(days=1)),
        Parts.kubectl,
        "logged in",
        "certificate-not-yet-valid",
    ),
    "admin.conf is from another CA": (
        reissue("admin.conf", ca=ETCD_CA),
        Parts.kubectl,
        "logged in",
        "ca-wrong",
    ),
    "admin.conf has another key": (
        in_admin_conf("client-key-data", lambda _, folder: folder.key_pem(APISERVER)),
        Parts.kubectl,
        "does not match",
        "key-mismatch",
    ),
    "admin.conf is encoded twice": (
        in_admin_conf("client-certificate-data", lambda pem, _: b64encode(pem)),
        Parts.kubectl,
        "PEM",
        "file-encoding",
    ),
    "admin.conf trusts another CA": (
        in_admin_conf("certificate-authority-data", lambda _, folder: stranger(folder)),
        Parts.kubectl,
        "unknown authority",
        "ca-wrong",
    ),
    "admin.conf is cut short": (
        edit("admin.conf", lambda text: text[:200]),
        Parts.kubectl,
        "error",
        "file-unreadable",
    ),
    "admin.conf dials another name": (
        lambda folder: folder.put("admin.conf", "server", "https://localhost:6443"),
        Parts.kubectl_by_name,
        "not localhost",
        "alt-name-missing",
    ),
    "apiserver has expired": (
        reissue(APISERVER, **PAST),
        Parts.kubectl_to_its_certificate,
        "expired",
        "certificate-expired",
    ),
    "apiserver is for clients": (
        reissue(APISERVER, extension=x509.ExtendedKeyUsage([CLIENT])),
        Parts.kubectl_to_its_certificate,
        "key usage",
        "certificate-usages",
    ),
    "apiserver is from a CA that admin.conf lacks": (
        served_by_a_new_ca,
        Parts.kubectl_to_its_certificate,
        "unknown authority",
        "ca-wrong",
    ),
    "apiserver lacks names": (
        reissue(APISERVER, extension=alt_names(["cp-1"])),
        Parts.kubectl_to_its_certificate,
        "IP SANs",
        "alt-name-missing",
    ),
    "apiserver has another key": (
        copy("pki/sa.key", "pki/apiserver.key"),
        Parts.api_server,
        "does not match",
        "key-mismatch",
    ),
    "apiserver has a byte order mark": (
        edit(APISERVER, lambda pem: b"\xef\xbb\xbf" + pem),
        Parts.api_server,
        "PEM",
        "file-encoding",
    ),
    "apiserver's key is gone": (
        remove("pki/apiserver.key"),
        Parts.api_server,
        "no such file",
        "file-missing",
    ),
    "sa.key is empty": (
        edit("pki/sa.key", lambda _: b""),
        Parts.api_server,
        "private key",
        "file-unreadable",
    ),
    "ca.crt starts with another CA": (with_another_ca(-1), Parts.kubeadm, "not signed by", "ca-order"),
    "ca.crt ends with another CA": (
        with_another_ca(1),
        Parts.controller_manager,
        "expected 1 certificate",
        "ca-unsignable",
    ),
    "ca.key is another": (
        copy("pki/sa.key", "pki/ca.key"),
        Parts.controller_manager,
        "does not match",
        "key-mismatch",
    ),
    "the front proxy's client is from another CA": (
        reissue("pki/front-proxy-client.crt", ca=CA),
        Parts.kubeadm,
        "not signed by",
        "ca-wrong",
    ),
    "the client for etcd is from another CA": (
        reissue("pki/apiserver-etcd-client.crt", ca=CA),
        Parts.kubeadm,
        "not signed by",
        "ca-wrong",
    ),
    "etcd's peer has another key": (
        copy("pki/sa.key", "pki/etcd/peer.key"),
        Parts.etcd,
        "does not match",
        "key-mismatch",
    ),
    "etcd's peer is cut short": (
        edit("pki/etcd/peer.crt", lambda pem: pem[:300]),
        Parts.etcd,
        "PEM",
        "file-unreadable",
    ),
}

# Nothing fails on these, and each says why it is a warning all the same.
RISKY = {
    "others can read a key": (lambda folder: (folder / "pki/ca.key").chmod(0o644), "permissions-loose"),
    "it will fail next week": (reissue("admin.conf", end=NOW + timedelta(days=7)), "certificate-expiring"),
    "a withdrawn CA could pose as the API server": (
        in_admin_conf("certificate-authority-data", lambda pem, folder: pem + stranger(folder)),
        "ca-withdrawn",
    ),
    "csrkit cannot know what uses the file": (
        lambda folder: (folder / "pki/old.pem").write_bytes(
            Ca.new(folder.path.parent, "old", days=EXPIRED).files.cert.read_bytes()
        ),
        "certificate-expired",
    ),
}

HARMLESS = {
    "nothing": lambda _: None,
    "Windows' line ends": edit(APISERVER, lambda pem: pem.replace(b"\n", b"\r\n")),
    "text before the certificate": edit(CA, lambda pem: b"Our CA\n" + pem),
    "a note among the files": lambda folder: (folder / "pki/README").write_text("mind the keys"),
    "no super-admin.conf": remove("super-admin.conf"),
}


def findings(run, parts, status):
    check = ["pki", "check", parts.folder, "--config", parts.node.config, "-o", "json"]
    return json.loads(run(*check, status=status).stdout)["findings"]


@pytest.mark.parametrize("name", BREAKING)
def test_what_a_real_part_fails_on_is_found(run, parts, name):
    damage, part, complaint, code = BREAKING[name]
    damage(parts.folder)
    assert code in [finding["code"] for finding in findings(run, parts, None)]
    assert complaint in part(parts)


@pytest.mark.parametrize("why", RISKY)
def test_what_is_only_a_risk_is_a_warning(run, parts, why):
    damage, code = RISKY[why]
    damage(parts.folder)
    assert [finding["code"] for finding in findings(run, parts, 0)] == [code]
    assert parts.kubectl() + parts.kubeadm() == ""


@pytest.mark.parametrize("name", HARMLESS)
def test_what_nothing_fails_on_has_no_finding(run, parts, name):
    HARMLESS[name](parts.folder)
    assert findings(run, parts, 0) == []
    assert parts.kubectl() + parts.kubeadm() == ""


# Their remedy is to restore a file, to save or edit it, or to set a clock, and is no command.
BY_HAND = {
    "admin.conf has yet to start",
    "admin.conf is encoded twice",
    "apiserver has a byte order mark",
    "sa.key is empty",
    "ca.key is another",
    "ca.crt starts with another CA",
    "ca.crt ends with another CA",
    "apiserver is from a CA that admin.conf lacks",
    "csrkit cannot know what uses the file",
}


@pytest.mark.parametrize("name", sorted((BREAKING | RISKY).keys() - BY_HAND))
def test_following_the_remedy_fixes_the_finding(run, parts, name):
    (BREAKING | RISKY)[name][0](parts.folder)
    finding = findings(run, parts, None)[0]
    advice, command = finding["help"].split("\n")

    if "move the file away" in advice:
        (parts.folder / finding["field"]).unlink()
    program, *arguments = shlex.split(command)
    if program == "csrkit":
        run(*arguments)
    else:
        subprocess.run([program, *arguments], check=True, env=isolated_environment())

    assert findings(run, parts, 0) == []


def test_a_bundle_is_fixed_by_its_order_and_a_signing_file(run, parts):
    with_another_ca(1)(parts.folder)
    pod = parts.folder / "manifests/kube-controller-manager.yaml"
    pod.parent.mkdir()
    for file, codes in [("ca.crt", ["ca-unsignable"]), ("signing.crt", [])]:
        pod.write_text(f"    - --cluster-signing-cert-file=/etc/kubernetes/pki/{file}\n")
        assert [finding["code"] for finding in findings(run, parts, None)] == codes
