"""A control plane that runs from kubeadm's manifests, with one real worker node."""

import json
import os
import re
import subprocess
from base64 import b64encode
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from ..chart.helm import CHART
from ..chart.values import BUILTIN, ON
from ..harness import Json, Server, wait_until
from ..harness.control_plane import POD_CERTIFICATES, write_kubeconfig
from ..pki.folder import CA, Folder
from .build import reserve_guest
from .node import HOST_ADDRESS, NODE_NAME, Node
from .sandbox import TIMEOUT, Sandbox

PARTS = ("etcd", "kube-apiserver", "kube-controller-manager", "kube-scheduler")
BOOTSTRAP_TOKEN = "abcdef.0123456789abcdef"
# The release in kube-system that signs for the kubelet, and its Deployment.
SIGNER_RELEASE = "csrkit"
SIGNER_DEPLOYMENT = "deployment/csrkit-controller"

_PKI = "/etc/kubernetes/pki"
_NODE_RANGE = "10.0.2.0/24"
# None of these signs or approves a request.
_CONTROLLERS = (
    "deployment,replicaset,statefulset,job,serviceaccount,root-ca-cert-publisher,garbagecollector,namespace,"
    "clusterrole-aggregation,nodelifecycle,disruption,bootstrapsigner,podcertificaterequest-cleaner-controller"
)
# kubeadm writes these for a newer etcd than the tests have.
_NEWER_ETCD_FLAGS = ("--feature-gates=", "--watch-progress-notify-interval=")


class Cluster:
    """Commands on the control plane's side start in `folder`, act as the cluster's admin, and find its files
    in /etc/kubernetes. To the test itself, that folder is `files`."""

    def __init__(self, sandbox: Sandbox, guest: Path) -> None:
        self._sandbox = sandbox
        self._servers: dict[str, Server] = {}
        self.folder = sandbox.folder
        self.files = Folder(sandbox.etc_kubernetes)
        self.node = Node(sandbox, guest)

    def sh(self, script: str, *, check: bool = True) -> subprocess.CompletedProcess[str]:
        """Runs a script on the control plane's side, up to the first command that fails."""
        return self._sandbox.run("bash", "-eo", "pipefail", "-c", script, check=check)

    def run(self, *command: str, stdin: str = "") -> str:
        """Runs a program such as helm, kubeadm or csrkit. Returns stdout, or raises with all output."""
        return self._sandbox.run(*command, stdin=stdin).stdout

    def kubectl(self, *arguments: str, stdin: str = "") -> str:
        return self.run("kubectl", *arguments, stdin=stdin)

    def get(self, *arguments: str) -> Json:
        found: Json = json.loads(self.kubectl("get", *arguments, "--output=json"))
        return found

    def apply(self, *objects: Json) -> None:
        self.kubectl("apply", "-f-", stdin=json.dumps({"apiVersion": "v1", "kind": "List", "items": objects}))

    def helm(self, verb: str, release: str, namespace: str, values: Json, *flags: str) -> None:
        """Installs or upgrades the chart with one replica. By default it does not wait for the pod."""
        command = ["helm", verb, release, str(CHART), f"--namespace={namespace}", "-f-", *flags]
        self.run(*command, stdin=json.dumps({"replicas": 1} | values))

    def await_that(self, done: Callable[[], object], what: str) -> None:
        def alive_and_done() -> bool:
            for server in (self.node.qemu, *self._servers.values()):
                server.ensure_running()
            return bool(done())

        wait_until(alive_and_done, what, TIMEOUT, pause=2)

    def await_success(self, script: str) -> None:
        """Repeats a script on the control plane's side until it succeeds."""
        self.await_that(lambda: self.sh(script, check=False).returncode == 0, script)

    def await_rollout(self, namespace: str, workload: str) -> None:
        self.await_success(f"kubectl rollout status --namespace={namespace} {workload} --timeout=30s")

    def await_node(self) -> None:
        """Waits until the Node is Ready, and the API server accepts its kubelet's serving certificate."""
        self.await_success(f"kubectl wait --for=condition=Ready node/{NODE_NAME} --timeout=30s")
        self.await_success(f"kubectl get --raw=/api/v1/nodes/{NODE_NAME}/proxy/healthz")

    def restart(self, *parts: str) -> None:
        """Kills each of these `PARTS` if it runs, and starts it from its manifest as that is now."""
        for part in parts:
            self.stop(part)
            manifest = (self.files / f"manifests/{part}.yaml").read_text()
            flags = re.findall(r"^ +- (--.*)$", manifest, re.M)
            if part == "etcd":
                flags = [flag for flag in flags if not flag.startswith(_NEWER_ETCD_FLAGS)]
            self._servers[part] = self._sandbox.start(part, *flags)
        if "kube-apiserver" in self._servers:
            self.await_success("kubectl get --raw=/readyz --request-timeout=10s")

    def stop(self, part: str) -> None:
        if server := self._servers.pop(part, None):
            server.stop()

    def join(self) -> None:
        """Joins the node, with a signer beside the control plane that runs only until then."""
        self._servers["csrkit"] = self._sandbox.start(
            *("csrkit", "controller", "--leader-elect=false", f"--node-ip-range={_NODE_RANGE}"),
            *(f"--cluster-signing-cert-file={_PKI}/ca.crt", f"--cluster-signing-key-file={_PKI}/ca.key"),
        )
        self.bootstrap_kubelet()
        self.stop("csrkit")

    def bootstrap_kubelet(self) -> None:
        """Does what `kubeadm join` does for a kubelet's certificates. Any earlier ones are deleted."""
        ca = (self.files / CA).read_bytes()
        server = {
            "server": f"https://{HOST_ADDRESS}:6443",
            "certificate-authority-data": b64encode(ca).decode(),
        }
        kubeconfig = write_kubeconfig(self.folder / "bootstrap.conf", server, {"token": BOOTSTRAP_TOKEN})
        self.node.sh("systemctl stop kubelet; rm -rf /var/lib/kubelet/pki /etc/kubernetes/kubelet.conf")
        self.node.write(f"{_PKI}/ca.crt", ca)
        self.node.write("/etc/kubernetes/bootstrap-kubelet.conf", kubeconfig.read_bytes(), 0o600)
        self.node.sh("systemctl start kubelet")
        self.await_node()
        # kubeadm removes it too, so a kubelet that is locked out has no token to fall back on.
        self.node.sh("rm /etc/kubernetes/bootstrap-kubelet.conf")

    def install_signer(self) -> None:
        """Makes the chart's pod sign for the built-in signers, and approve the kubelet's requests."""
        secret = ["secret", "tls", "csrkit-ca", f"--cert={_PKI}/ca.crt", f"--key={_PKI}/ca.key"]
        self.kubectl("create", *secret, "--namespace=kube-system")
        values = BUILTIN | {"servingApproval": ON | {"ipRanges": [_NODE_RANGE]}}
        self.helm("install", SIGNER_RELEASE, "kube-system", values)
        self.await_rollout("kube-system", SIGNER_DEPLOYMENT)

    def diagnostics(self) -> str:
        """The cluster's state and the end of each log, to explain a failure."""
        listed = "nodes,pods,csr,podcertificaterequests,clustertrustbundles,events"
        state = self.sh(f"kubectl get {listed} --all-namespaces --request-timeout=30s", check=False)
        logs = self.sh("tail -n 20 ./*.log", check=False)
        try:
            # The pods' logs are read from the disk, because `kubectl logs` may be what is broken.
            script = "tail -n 40 /var/log/*.log /var/log/pods/*/*/*.log"
            in_guest = self.node.sh(script, check=False, timeout=60).stdout
        except OSError as error:
            in_guest = f"The guest does not answer: {error}"
        return "\n".join([logs.stdout, in_guest, state.stdout, state.stderr])

    def _initialise(self) -> None:
        def kubeadm_phase(*phase: str) -> None:
            self.run("kubeadm", "init", "phase", *phase, "--config=kubeadm.yaml")

        (self.folder / "kubeadm.yaml").write_text(_kubeadm_configuration(self.folder / "etcd"))
        self.run("csrkit", "pki", "init", "/etc/kubernetes", "--config=kubeadm.yaml")
        kubeadm_phase("etcd", "local")
        kubeadm_phase("control-plane", "all")
        self.restart("etcd", "kube-apiserver")
        # These also bind the group kubeadm:cluster-admins, and publish kube-public/cluster-info.
        kubeadm_phase("upload-config", "kubeadm")
        kubeadm_phase("bootstrap-token")
        self.restart("kube-controller-manager", "kube-scheduler")


@contextmanager
def start_cluster(folder: Path, binary: Path, image: Path) -> Iterator[Cluster]:
    """The control plane runs and the node has booted, but it has not joined, and nothing signs."""
    (folder / "bin").mkdir()
    (folder / "bin/csrkit").symlink_to(binary.resolve())
    env = {
        "PATH": f"{folder / 'bin'}{os.pathsep}{os.environ['PATH']}",
        "HOME": str(folder),
        "TMPDIR": str(folder),
        "KUBECONFIG": "/etc/kubernetes/super-admin.conf",
    }
    with reserve_guest() as guest, Sandbox(folder, env) as sandbox:
        cluster = Cluster(sandbox, guest)
        try:
            cluster._initialise()
            cluster.node.await_boot()
            cluster.node.install_csrkit(image)
        except Exception as error:
            error.add_note(cluster.diagnostics())
            raise
        yield cluster


def _kubeadm_configuration(etcd_data: Path) -> str:
    def extra(*flags: str) -> Json:
        pairs = (flag.removeprefix("--").split("=", 1) for flag in flags)
        return {"extraArgs": [{"name": name, "value": value} for name, value in pairs]}

    feature_gates, _ = POD_CERTIFICATES
    init = {
        "kind": "InitConfiguration",
        "localAPIEndpoint": {"advertiseAddress": HOST_ADDRESS},
        "nodeRegistration": {"name": "cp-1", "criSocket": "unix:///none.sock"},
        "bootstrapTokens": [{"token": BOOTSTRAP_TOKEN}],
    }
    cluster = {
        "kind": "ClusterConfiguration",
        "kubernetesVersion": "v1.34.3",
        "encryptionAlgorithm": "ECDSA-P256",
        "etcd": {"local": {"dataDir": str(etcd_data)}},
        "apiServer": extra(*POD_CERTIFICATES, f"--kubelet-certificate-authority={_PKI}/ca.crt"),
        "controllerManager": extra(
            feature_gates,
            f"--controllers={_CONTROLLERS}",
            # On a busy machine, a lease could be lost or a heartbeat be late.
            "--leader-elect=false",
            "--node-monitor-grace-period=5m",
        ),
        "scheduler": extra("--leader-elect=false"),
    }
    return "\n---\n".join(
        json.dumps({"apiVersion": "kubeadm.k8s.io/v1beta4"} | each) for each in (init, cluster)
    )
