"""Two control planes on loopback, each from a folder of its own, with one etcd of two members."""

import json
import re
import ssl
import time
from base64 import b64decode
from collections.abc import Iterator
from contextlib import closing, contextmanager
from http.client import HTTPException, HTTPSConnection
from pathlib import Path
from tempfile import NamedTemporaryFile
from threading import Event, Thread

from ..harness import Server, wait_until
from ..harness.process import LOOPBACK, free_ports
from .folder import Folder
from .rotation import MANIFEST

WHO_AM_I = "/apis/authentication.k8s.io/v1/selfsubjectreviews"


def client_tls(cas: bytes, credential: bytes) -> ssl.SSLContext:
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    tls.load_verify_locations(cadata=cas.decode())
    with NamedTemporaryFile() as file:
        file.write(credential)
        file.flush()
        tls.load_cert_chain(file.name)
    return tls


def login(kubeconfig: Path) -> ssl.SSLContext:
    """From one reading of the file, which embeds the credential or names one file for it."""
    fields = dict(re.findall(r'([\w-]+): "?([^\s"]+)', kubeconfig.read_text()))
    if "client-certificate" in fields:
        credential = Path(fields["client-certificate"]).read_bytes()
    else:
        credential = b64decode(fields["client-certificate-data"]) + b64decode(fields["client-key-data"])
    return client_tls(b64decode(fields["certificate-authority-data"]), credential)


def call(port: int, tls: ssl.SSLContext, method: str = "POST", path: str = WHO_AM_I, **headers: str) -> int:
    """On a connection of its own, so that each call has a handshake."""
    with closing(HTTPSConnection(LOOPBACK, port, context=tls, timeout=30)) as connection:
        connection.request(method, path, "{}", {"Content-Type": "application/json", **headers})
        return connection.getresponse().status


class Node:
    def __init__(self, name: str, folder: Folder) -> None:
        self.name, self.folder = name, folder
        self.port, self.etcd_port, self.peer_port = free_ports(3)
        self.servers: dict[str, Server] = {}
        # It is odd while the API server restarts.
        self.restarts = 0

    def write_manifest(self) -> None:
        """With kubeadm's flags for these files."""
        pki = self.folder / "pki"
        flags = [
            f"--kubeconfig={self.folder / 'controller-manager.conf'}",
            *(
                f"--{flag}={pki}/ca.crt"
                for flag in ("root-ca-file", "client-ca-file", "cluster-signing-cert-file")
            ),
            f"--cluster-signing-key-file={pki}/ca.key",
            f"--service-account-private-key-file={pki}/sa.key",
            "--use-service-account-credentials=true",
            "--controllers=csrsigning,csrapproving,root-ca-cert-publisher",
            "--leader-elect=false",
            "--secure-port=0",
        ]
        (self.folder / "manifests").mkdir()
        (self.folder / MANIFEST).write_text("".join(f"    - {flag}\n" for flag in flags))

    def start(self, component: str, members: list["Node"]) -> None:
        (logs := self.folder.path.with_name(f"{self.name}-logs")).mkdir(exist_ok=True)
        self.servers[component] = Server([component, *self._flags(component, members, logs)], logs)

    def restart(self, component: str, members: list["Node"]) -> None:
        self.restarts += component == "kube-apiserver"
        self.servers[component].stop()
        self.start(component, members)
        self.await_ready()
        self.restarts += component == "kube-apiserver"

    def await_ready(self) -> None:
        """Readiness covers etcd too."""

        def is_ready() -> bool:
            for server in self.servers.values():
                server.ensure_running()
            try:
                return call(self.port, login(self.folder / "super-admin.conf"), "GET", "/readyz") == 200
            except (OSError, HTTPException):
                return False

        wait_until(is_ready, f"the API server of {self.name}")

    def _flags(self, component: str, members: list["Node"], logs: Path) -> list[str]:
        pki = self.folder / "pki"
        if component == "kube-controller-manager":
            return re.findall(r"- (--.*)", (self.folder / MANIFEST).read_text())
        etcd, peer = (f"https://{LOOPBACK}:{port}" for port in (self.etcd_port, self.peer_port))
        if component == "etcd":
            cluster = ",".join(f"{each.name}=https://{LOOPBACK}:{each.peer_port}" for each in members)
            return [
                *(f"--name={self.name}", f"--data-dir={logs / 'etcd'}", f"--initial-cluster={cluster}"),
                *(f"--{flag}-client-urls={etcd}" for flag in ("listen", "advertise")),
                *(f"--{flag}-peer-urls={peer}" for flag in ("listen", "initial-advertise")),
                *(
                    f"--{prefix}{flag}"
                    for prefix, name in (("", "server"), ("peer-", "peer"))
                    for flag in (
                        "client-cert-auth",
                        f"trusted-ca-file={pki}/etcd/ca.crt",
                        f"cert-file={pki}/etcd/{name}.crt",
                        f"key-file={pki}/etcd/{name}.key",
                    )
                ),
            ]
        return [
            *(f"--bind-address={LOOPBACK}", f"--advertise-address={LOOPBACK}", f"--secure-port={self.port}"),
            *("--endpoint-reconciler-type=none", "--service-cluster-ip-range=10.96.0.0/24"),
            *("--authorization-mode=Node,RBAC", "--anonymous-auth=false"),
            *(f"--etcd-servers={etcd}", f"--etcd-cafile={pki}/etcd/ca.crt"),
            *(
                f"--etcd-{part}file={pki}/apiserver-etcd-client.{end}"
                for part, end in (("cert", "crt"), ("key", "key"))
            ),
            *(f"--tls-cert-file={pki}/apiserver.crt", f"--tls-private-key-file={pki}/apiserver.key"),
            *(f"--client-ca-file={pki}/ca.crt", f"--requestheader-client-ca-file={pki}/front-proxy-ca.crt"),
            *(
                "--requestheader-allowed-names=front-proxy-client",
                "--requestheader-username-headers=X-Remote-User",
            ),
            *(f"--service-account-key-file={pki}/sa.pub", f"--service-account-signing-key-file={pki}/sa.key"),
            f"--service-account-issuer=https://{LOOPBACK}",
        ]


@contextmanager
def calling(nodes: list[Node], kubeconfigs: list[Path]) -> Iterator[list[str]]:
    """Each user calls each server ten times a second. Yields every outcome. An excused one is `ok`."""
    outcomes: list[str] = []
    is_over = Event()

    def keep_calling(node: Node, kubeconfig: Path) -> None:
        while not is_over.is_set():
            began, before = time.monotonic(), node.restarts
            try:
                status = call(node.port, login(kubeconfig))
                problem, is_of_certificate = "" if status == 201 else str(status), status == 401
            except (OSError, HTTPException) as error:
                problem = repr(error)
                is_of_certificate = isinstance(error, ssl.SSLCertVerificationError) or "ALERT" in problem
            is_restarting = before % 2 == 1 or node.restarts != before
            is_fine = not problem or (is_restarting and not is_of_certificate)
            outcomes.append("ok" if is_fine else json.dumps([node.name, kubeconfig.name, problem]))
            is_over.wait(began + 0.1 - time.monotonic())

    threads = [Thread(target=keep_calling, args=(node, user)) for node in nodes for user in kubeconfigs]
    for thread in threads:
        thread.start()
    try:
        yield outcomes
    finally:
        is_over.set()
        for thread in threads:
            thread.join()
