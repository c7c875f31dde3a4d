"""A controller that only publishes trust."""

from pathlib import Path
from tempfile import mkdtemp

from ..controller.install import Installation, install
from ..controller.replica import Replica, own_signer_flags
from ..harness import ControlPlane, KeyPair
from ..harness.manual import ROOT
from ..pods.node import WORKLOAD


def install_publisher(cluster: ControlPlane, label: str) -> Installation:
    return install(cluster, label, ["no-builtin-signers", "own-signers", "trust-publishing"], [WORKLOAD])


class Publisher(Replica):
    def __init__(self, binary: str, kubeconfig: Path, ca: KeyPair, folder: Path) -> None:
        flags = [f"--kubeconfig={kubeconfig}", "--leader-elect=false", "--controllers=trustpublishing"]
        flags += own_signer_flags(ROOT / "examples/policies/workloads.yaml", WORKLOAD, ca)
        super().__init__(binary, flags, Path(mkdtemp(dir=folder)))

    def stale(self, resource: str) -> float | None:
        return self.metric("csrkit_stale_trust_objects", resource=resource)

    def stale_of_tenants(self) -> float | None:
        return self.metric("csrkit_stale_tenant_configmaps")

    def undone(self, resource: str) -> float | None:
        return self.metric("csrkit_trust_writes_undone_total", resource=resource)
