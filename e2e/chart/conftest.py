from itertools import count

import pytest

from ..controller.requests import REQUESTERS, Requests
from ..harness import ControlPlane
from ..harness.control_plane import POD_CERTIFICATES
from ..harness.daemon import eventually
from ..harness.pki import Authority
from ..harness.process import free_ports
from .helm import Helm
from .pod import Pod

NUMBERS = count()


@pytest.fixture(scope="package")
def control_plane():
    with ControlPlane(*POD_CERTIFICATES) as plane:
        eventually(lambda: plane.api.call("GET", "/api/v1/services")["items"], "the namespace default")
        plane.grant(REQUESTERS, "system:node-bootstrapper")
        yield plane


@pytest.fixture
def requests(cluster):
    return Requests(cluster.api)


@pytest.fixture
def render(tmp_path):
    return Helm(tmp_path).render


@pytest.fixture
def namespace(cluster):
    """A new one, which admits only pods of the restricted standard."""
    labels = {"pod-security.kubernetes.io/enforce": "restricted"}
    metadata = {"name": f"pki-{next(NUMBERS)}", "labels": labels}
    return cluster.api.call("POST", "/api/v1/namespaces", {"metadata": metadata})["metadata"]["name"]


@pytest.fixture
def put_ca(cluster, namespace, tmp_path):
    """Makes a CA, and stores it in a new Secret or in place of the last."""

    def put(name):
        ca = Authority(tmp_path, f"{name}-{next(NUMBERS)}").files
        secrets = f"/api/v1/namespaces/{namespace}/secrets"
        cluster.api.call("DELETE", f"{secrets}?fieldSelector=metadata.name={name}")
        data = {"tls.crt": ca.cert.read_text(), "tls.key": ca.key.read_text()}
        secret = {"metadata": {"name": name}, "type": "kubernetes.io/tls", "stringData": data}
        cluster.api.call("POST", secrets, secret)
        return ca

    return put


@pytest.fixture
def deploy(binary, cluster, namespace, tmp_path):
    """Installs the chart, and returns its pod once that is ready. The pod may log nothing but news."""
    helm = Helm(tmp_path, cluster.admin_kubeconfig)
    pods = []

    def run(values):
        [port] = free_ports(1)
        helm.install(namespace, namespace, values | {"metrics": {"port": port}})
        [deployment] = cluster.api.call("GET", f"/apis/apps/v1/namespaces/{namespace}/deployments")["items"]
        admitted = {"metadata": {"name": "controller"}, "spec": deployment["spec"]["template"]["spec"]}
        cluster.api.call("POST", f"/api/v1/namespaces/{namespace}/pods?dryRun=All", admitted)
        pods.append(pod := Pod(binary, cluster, deployment, tmp_path))
        for probe in ["readinessProbe", "livenessProbe"]:
            path = pod.container[probe]["httpGet"]["path"]
            pod.await_that(lambda path=path: pod.get(path)[0] == 200, path)
        return pod

    yield run
    for pod in pods:
        pod.stop()
        print(pod.log.read_text()[-5000:])
        assert [line for line in pod.lines() if line["level"] != "INFO"] == []
