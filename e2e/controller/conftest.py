import subprocess
from itertools import count

import pytest

from ..harness.gateway import Gateway
from ..harness.pki import Authority
from ..harness.process import isolated_environment
from .install import install, install_base
from .replica import Replica, eventually
from .requests import DEVELOPER, ETCD_PEER, REQUESTERS, WEBHOOK, Requests

NODES = "/api/v1/nodes"


@pytest.fixture(scope="session")
def grant(control_plane):
    return control_plane.grant


@pytest.fixture(scope="session")
def base(control_plane, grant):
    def namespaces():
        return {
            item["metadata"]["name"] for item in control_plane.api.call("GET", "/api/v1/namespaces")["items"]
        }

    eventually(lambda: {"default", "kube-system"} <= namespaces(), "the first namespaces")
    grant(REQUESTERS, "system:node-bootstrapper")
    return install_base(control_plane)


@pytest.fixture(scope="session")
def with_serving_approval(control_plane, base):
    return install(control_plane, "serving", ["serving-approval"])


@pytest.fixture(scope="session")
def with_own_signers(control_plane, base):
    return install(control_plane, "own", ["own-signers"], [WEBHOOK, ETCD_PEER, DEVELOPER])


@pytest.fixture(scope="session")
def with_cleaner(control_plane, base):
    return install(control_plane, "cleaner", ["cleaner"])


@pytest.fixture
def requests(cluster, base):
    return Requests(cluster.api)


@pytest.fixture
def new_ca(tmp_path):
    return lambda name, **options: Authority(tmp_path, name, **options).files


@pytest.fixture
def ca(new_ca):
    return new_ca("signer")


@pytest.fixture
def set_node(cluster):
    """Creates a Node, or replaces its addresses."""
    made = set()

    def put(name, *addresses):
        listed = [
            {
                "type": "InternalIP" if address[0].isdigit() or ":" in address else "InternalDNS",
                "address": address,
            }
            for address in addresses
        ]
        body = {"metadata": {"name": name}, "status": {"addresses": listed}}
        if name in made:
            cluster.api.call("PUT", f"{NODES}/{name}/status", body)
        else:
            cluster.api.call("POST", NODES, body)
        made.add(name)

    yield put
    cluster.api.call("DELETE", NODES)


@pytest.fixture
def start(binary, cluster, base, tmp_path):
    """Starts a replica, and returns once it is ready. Its log is shown if the test fails."""
    replicas = []
    numbers = count()
    cluster.api.call(
        "DELETE",
        "/apis/coordination.k8s.io/v1/namespaces/kube-system/leases?labelSelector=!apiserver.kubernetes.io/identity",
    )

    def run(*flags, installation=base, elect=False, ready=True, kubeconfig=None, env=None):
        folder = tmp_path / f"replica-{next(numbers)}"
        folder.mkdir()
        common = [
            f"--kubeconfig={kubeconfig or installation.kubeconfig}",
            *([] if elect else ["--leader-elect=false"]),
        ]
        replicas.append(replica := Replica(binary, [*common, *flags], folder, env))
        if ready:
            replica.await_ready()
        return replica

    yield run
    for replica in replicas:
        replica.stop()
        print(replica.log.read_text()[-5000:])


@pytest.fixture
def gateway(cluster, base, tmp_path):
    """Its kubeconfig is that of the base's account."""
    with Gateway(cluster, tmp_path, base.name) as running:
        yield running


@pytest.fixture
def run_to_end(binary, base):
    def run(command, *flags, installation=base, kubeconfig=None):
        return subprocess.run(
            [binary, command, f"--kubeconfig={kubeconfig or installation.kubeconfig}", *flags],
            capture_output=True,
            text=True,
            env=isolated_environment(),
            timeout=30,
        )

    return run
