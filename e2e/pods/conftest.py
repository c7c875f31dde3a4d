import json
from itertools import count

import pytest
from kubernetes import client

from ..controller.install import install
from ..controller.replica import Replica, own_signer_flags
from ..controller.requests import WEBHOOK
from ..harness.gateway import Gateway
from ..harness.manual import ROOT
from ..harness.pki import Authority
from .node import ALPHA, WORKLOAD, Namespace, control_plane_with_node
from .versions import Translator

NUMBERS = count()


@pytest.fixture(scope="package")
def control_plane():
    with control_plane_with_node() as plane:
        yield plane


@pytest.fixture(scope="package")
def installation(control_plane):
    components = ["no-builtin-signers", "own-signers", "pod-certificates", "trust-publishing"]
    return install(control_plane, "pods", components, [WORKLOAD, WEBHOOK])


@pytest.fixture
def new_namespace(cluster):
    made = []

    def make(prefix):
        made.append(Namespace(cluster.api, f"{prefix}-{next(NUMBERS)}"))
        return made[-1]

    make.all = made
    yield make
    for namespace in made:
        cluster.api.call("DELETE", namespace.requests)
    cluster.api.call("DELETE", "/apis/certificates.k8s.io/v1beta1/clustertrustbundles")
    assert cluster.api.call("GET", f"{ALPHA}/podcertificaterequests")["items"] == []


@pytest.fixture
def shop(new_namespace):
    return new_namespace("shop")


@pytest.fixture
def policy(tmp_path):
    example = (ROOT / "examples/policies/workloads.yaml").read_text()
    (path := tmp_path / "policy.yaml").write_text(example.replace('"shop:*"', '"shop-*:*"'))
    return path


@pytest.fixture
def ca(tmp_path):
    return Authority(tmp_path, "workloads").files


@pytest.fixture
def gateway(cluster, installation, tmp_path):
    with Gateway(cluster, tmp_path, installation.name) as running:
        yield running


@pytest.fixture(params=["v1alpha1", "v1beta1", "v1"])
def version(request):
    return request.param


@pytest.fixture
def kubeconfig(version, cluster, installation, new_namespace, tmp_path):
    """For a later version it leads through a translator, whose objects must fit the published types."""
    if version == "v1alpha1":
        yield installation.kubeconfig
        return

    def later_fields(key):
        return next(each.later_fields[key] for each in new_namespace.all if key in each.later_fields)

    with Gateway(cluster, tmp_path, installation.name) as gateway:
        gateway.intercept = translator = Translator(version, later_fields)
        yield gateway.kubeconfig
    library = client.ApiClient()
    for written in translator.objects:
        written["metadata"] = {"name": written["metadata"]["name"]}
        # One that was read from a list does not say its kind.
        kind = "ClusterTrustBundle" if "trustBundle" in written["spec"] else "PodCertificateRequest"
        model = library.deserialize(json.dumps(written), version.capitalize() + kind, "application/json")
        assert json.dumps(library.sanitize_for_serialization(model), sort_keys=True).replace(
            "+00:00", "Z"
        ) == json.dumps(written, sort_keys=True)


@pytest.fixture
def start(binary, kubeconfig, policy, ca, tmp_path):
    replicas = []

    def run(*flags, signer=WORKLOAD, policy=policy, ca=ca):
        (folder := tmp_path / f"replica-{len(replicas)}").mkdir()
        common = [f"--kubeconfig={kubeconfig}", "--leader-elect=false", *own_signer_flags(policy, signer, ca)]
        replicas.append(replica := Replica(binary, [*common, *flags], folder))
        replica.await_ready()
        return replica

    yield run
    for replica in replicas:
        replica.stop()
        print(replica.log.read_text()[-5000:])
