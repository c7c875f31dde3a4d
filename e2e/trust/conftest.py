from itertools import count

import pytest

from ..harness import ControlPlane
from ..harness.control_plane import POD_CERTIFICATES
from ..harness.daemon import eventually
from ..harness.pki import Authority
from .objects import KINDS, collection
from .publisher import Publisher, install_publisher

NUMBERS = count()


@pytest.fixture(scope="package")
def control_plane():
    with ControlPlane(*POD_CERTIFICATES) as plane:
        eventually(lambda: plane.api.call("GET", "/api/v1/services")["items"], "the first namespaces")
        yield plane


@pytest.fixture(scope="package")
def installation(control_plane):
    return install_publisher(control_plane, "trust")


@pytest.fixture
def api(cluster):
    """Each test's marked objects are deleted after it."""
    yield cluster.api
    marked = "labelSelector=csrkit/inject-trust"
    maps = cluster.api.call("GET", f"{collection('ConfigMap')}?{marked}")["items"]
    collections = {collection("ConfigMap", each["metadata"]["namespace"]) for each in maps}
    for path in collections | {collection(kind) for kind in KINDS if kind != "ConfigMap"}:
        cluster.api.call("DELETE", f"{path}?{marked}")


@pytest.fixture
def new_namespace(api):
    def make():
        name = f"tenant-{next(NUMBERS)}"
        api.call("POST", "/api/v1/namespaces", {"metadata": {"name": name}})
        return name

    return make


@pytest.fixture
def ca(tmp_path):
    return Authority(tmp_path, "workloads").files


@pytest.fixture
def pem(ca):
    return ca.cert.read_text()


@pytest.fixture
def start(binary, api, installation, ca, tmp_path):
    publishers = []

    def run(kubeconfig=installation.kubeconfig, ready=True):
        publishers.append(publisher := Publisher(binary, kubeconfig, ca, tmp_path))
        if ready:
            publisher.await_ready()
        return publisher

    yield run
    for publisher in publishers:
        publisher.stop()
        print(publisher.log.read_text()[-5000:])
