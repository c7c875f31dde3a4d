"""Starts and stops the control plane's programs."""

import json
import secrets
import subprocess
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Self

from .api import Api, Json
from .pki import Authority, KeyPair, write_new_key
from .process import LOOPBACK, Server, free_ports, isolated_environment, wait_until

# Names in the API server's certificate, as kubeadm would put them there. Nothing connects to them.
CONTROL_PLANE_NODE = "control-1"
CONTROL_PLANE_ENDPOINT = "api.corp.example"
VIRTUAL_ADDRESS = "10.0.0.100"
# What 1.37 has by default.
POD_CERTIFICATES = (
    "--feature-gates=ClusterTrustBundle=true,ClusterTrustBundleProjection=true,PodCertificateRequest=true",
    "--runtime-config=certificates.k8s.io/v1beta1=true,certificates.k8s.io/v1alpha1=true",
)


class ControlPlane:
    """etcd and kube-apiserver, running for the length of a `with` block.

    The API server accepts client certificates from `ca`, which `authority` issues. `api` and `kubectl` act
    as a cluster admin.
    """

    def __init__(self, *api_server_flags: str) -> None:
        self._api_server_flags = api_server_flags

    def __enter__(self) -> Self:
        with ExitStack() as self._cleanup:
            self._start()
            self._cleanup = self._cleanup.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._cleanup.close()

    def start_controller_manager(self, *flags: str) -> Server:
        """Runs the built-in signers, with no client limits. `flags` name their CA, and other controllers."""
        return self.run(
            "kube-controller-manager",
            f"--kubeconfig={self.admin_kubeconfig}",
            "--controllers=csrsigning",
            "--secure-port=0",
            "--leader-elect=false",
            "--kube-api-qps=10000",
            "--kube-api-burst=10000",
            *flags,
        )

    def write_kubeconfig(self, user: KeyPair) -> Path:
        credentials = {"client-certificate": str(user.cert), "client-key": str(user.key)}
        return self._write_kubeconfig(user.cert.with_suffix(".kubeconfig"), credentials)

    def write_service_account_kubeconfig(self, namespace: str, name: str) -> Path:
        path = self.folder / f"{namespace}.{name}.kubeconfig"
        return self._write_kubeconfig(path, {"token": self.new_token(namespace, name)})

    def new_token(self, namespace: str, name: str) -> str:
        path = f"/api/v1/namespaces/{namespace}/serviceaccounts/{name}/token"
        return str(self.api.call("POST", path, {"spec": {"expirationSeconds": 86400}})["status"]["token"])

    def new_api(self) -> Api:
        """The admin's, for another thread."""
        return Api(self.port, self.ca.cert, self.admin)

    def write_bootstrap_kubeconfig(self, token_id: str) -> Path:
        """Needs --enable-bootstrap-token-auth. `token_id` is six lower-case letters or digits."""
        secret = secrets.token_hex(8)
        token = {
            "metadata": {"name": f"bootstrap-token-{token_id}"},
            "type": "bootstrap.kubernetes.io/token",
            "stringData": {
                "token-id": token_id,
                "token-secret": secret,
                "usage-bootstrap-authentication": "true",
            },
        }
        self.api.call("POST", "/api/v1/namespaces/kube-system/secrets", token)
        return self._write_kubeconfig(
            self.folder / f"{token_id}.kubeconfig", {"token": f"{token_id}.{secret}"}
        )

    def grant(self, group: str, cluster_role: str) -> None:
        binding = {
            "metadata": {"generateName": "test-"},
            "roleRef": {"kind": "ClusterRole", "name": cluster_role},
            "subjects": [{"kind": "Group", "name": group}],
        }
        self.api.call("POST", "/apis/rbac.authorization.k8s.io/v1/clusterrolebindings", binding)

    def who_am_i(self, kubeconfig: Path) -> tuple[str, set[str]]:
        """The user and groups that kubectl logs in as, without the group that everyone has."""
        info = json.loads(self.kubectl("auth", "whoami", "-o", "json", kubeconfig=kubeconfig))["status"][
            "userInfo"
        ]
        return info["username"], set(info["groups"]) - {"system:authenticated"}

    def kubectl(self, *arguments: str, stdin: str = "", kubeconfig: Path | None = None) -> str:
        """Returns stdout, or raises with stderr."""
        own_files = [
            f"--kubeconfig={kubeconfig or self.admin_kubeconfig}",
            f"--cache-dir={self.folder / 'kubectl-cache'}",
        ]
        result = subprocess.run(
            ["kubectl", *own_files, *arguments],
            input=stdin,
            capture_output=True,
            text=True,
            # The user's kuberc could change what a command means.
            env=isolated_environment() | {"KUBERC": "off"},
            timeout=120,
        )
        if result.returncode != 0:
            raise RuntimeError(f"kubectl {' '.join(arguments)}: {result.stderr}")
        return result.stdout

    @contextmanager
    def stopped(self, *servers: Server) -> Iterator[None]:
        """Kills `etcd`, `api_server` or both, and after the block starts them again on the same ports."""
        for server in servers:
            server.stop()
        self.api.close()
        try:
            yield
        finally:
            for server in servers:
                server.start()
            wait_until(self._is_ready, "the API server")

    def run(self, *command: str) -> Server:
        """Starts a program that ends with the control plane, or at `stop`."""
        server = Server(list(command), self.folder)
        self._cleanup.callback(server.stop)
        self._servers.append(server)
        return server

    def stop(self, server: Server) -> None:
        server.stop()
        self._servers.remove(server)

    def ensure_running(self) -> None:
        for server in self._servers:
            server.ensure_running()

    def _start(self) -> None:
        self.folder = Path(self._cleanup.enter_context(TemporaryDirectory(prefix="csrkit-e2e-")))
        self._servers: list[Server] = []
        self.port, etcd_port, etcd_peer_port = free_ports(3)
        self.url = f"https://{LOOPBACK}:{self.port}"

        self.authority = authority = Authority(self.folder, "ca")
        self.admin = admin = authority.issue("admin", "CN=admin,O=system:masters")
        self.ca = authority.files
        self.admin_kubeconfig = self.write_kubeconfig(admin)
        self.api = Api(self.port, self.ca.cert, admin)
        self._cleanup.callback(self.api.close)

        self.etcd_port = etcd_port
        self.etcd_data = self.folder / "etcd"
        etcd_url = f"http://{LOOPBACK}:{etcd_port}"
        self.etcd = self._start_etcd(etcd_url, f"http://{LOOPBACK}:{etcd_peer_port}")
        hosts = [CONTROL_PLANE_NODE, CONTROL_PLANE_ENDPOINT, VIRTUAL_ADDRESS]
        serving = authority.issue("apiserver", "CN=kube-apiserver", hosts)
        self.api_server = self._start_api_server(etcd_url, serving)
        wait_until(self._is_ready, "the API server")

    def _start_etcd(self, url: str, peer_url: str) -> Server:
        return self.run(
            "etcd",
            f"--data-dir={self.etcd_data}",
            f"--listen-client-urls={url}",
            f"--advertise-client-urls={url}",
            f"--listen-peer-urls={peer_url}",
            f"--initial-advertise-peer-urls={peer_url}",
            f"--initial-cluster=default={peer_url}",
        )

    def _start_api_server(self, etcd_url: str, serving: KeyPair) -> Server:
        service_account_key = self.folder / "sa.key"
        write_new_key(service_account_key)
        return self.run(
            "kube-apiserver",
            f"--bind-address={LOOPBACK}",
            f"--advertise-address={LOOPBACK}",
            f"--secure-port={self.port}",
            # The default reconciler refuses a loopback address.
            "--endpoint-reconciler-type=none",
            "--service-cluster-ip-range=10.96.0.0/24",
            "--authorization-mode=Node,RBAC",
            "--enable-admission-plugins=NodeRestriction",
            f"--etcd-servers={etcd_url}",
            f"--tls-cert-file={serving.cert}",
            f"--tls-private-key-file={serving.key}",
            f"--client-ca-file={self.ca.cert}",
            f"--service-account-key-file={service_account_key}",
            f"--service-account-signing-key-file={service_account_key}",
            f"--service-account-issuer=https://{LOOPBACK}",
            *self._api_server_flags,
        )

    def _write_kubeconfig(self, path: Path, credentials: Json) -> Path:
        return write_kubeconfig(
            path, {"server": self.url, "certificate-authority": str(self.ca.cert)}, credentials
        )

    def _is_ready(self) -> bool:
        self.ensure_running()
        return self.api.is_ready()


def write_kubeconfig(path: Path, cluster: Json, user: Json) -> Path:
    config = {
        "apiVersion": "v1",
        "kind": "Config",
        "clusters": [{"name": "test", "cluster": cluster}],
        "users": [{"name": "test", "user": user}],
        "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}],
        "current-context": "test",
    }
    path.write_text(json.dumps(config))
    return path
