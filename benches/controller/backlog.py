"""A queue of approved requests that is filled once and restored for each round."""

import shutil

from e2e.controller.replica import eventually
from e2e.controller.requests import SERVING, Requests, certificate_of, certificates, new_spec, node_subject
from e2e.harness import ControlPlane, KeyPair


class Saved:
    """All that a control plane holds now."""

    def __init__(self, cluster: ControlPlane) -> None:
        self._cluster = cluster
        self._copy = cluster.folder / "etcd-saved"
        shutil.rmtree(self._copy, ignore_errors=True)
        with cluster.etcd.frozen():
            shutil.copytree(cluster.etcd_data, self._copy)

    def restore(self) -> None:
        # The API server goes too, or its cache would be ahead of etcd.
        with self._cluster.stopped(self._cluster.etcd, self._cluster.api_server):
            shutil.rmtree(self._cluster.etcd_data)
            shutil.copytree(self._copy, self._cluster.etcd_data)


class Backlog:
    def __init__(self, cluster: ControlPlane, size: int) -> None:
        self.size = size
        self._requests = Requests(cluster.api)
        for number in range(size):
            node = f"node-{number}"
            names = [node, f"{node}.example.com", f"10.{number >> 16}.{number >> 8 & 255}.{number & 255}"]
            self._requests.approved(node, new_spec(SERVING, node_subject(node), names))
        self._saved = Saved(cluster)

    def restore(self) -> None:
        self._saved.restore()
        if sum(not certificates(csr) for csr in self._requests.all().values()) != self.size:
            raise SystemExit("the queue was not restored")

    def verify_issued(self, ca: KeyPair) -> None:
        eventually(lambda: all(map(certificates, self._requests.all().values())), "the last certificates")
        issuer = certificate_of(ca)
        for csr in self._requests.all().values():
            certificates(csr)[0].verify_directly_issued_by(issuer)
