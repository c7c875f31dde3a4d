"""`diagnose` and `inventory` of both packages, against the command on a real cluster's objects."""

import json
import os
import re
import ssl
import subprocess
from datetime import UTC, datetime
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from ..controller.requests import CLIENT, KUBELET, SERVING, new_spec, node, node_subject, person
from ..harness.manual import ROOT
from ..harness.pki import Authority
from ..harness.process import isolated_environment
from ..pods.node import Namespace
from .test_doctor import CAUSES, LEASES, plant
from .test_inventory import SECRETS, plant_everywhere, tls_secret

POLICY = ROOT / "examples/policies/workloads.yaml"
PYTHON_TOOLS = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "csrkit/python-venv"
RBAC_KINDS = "clusterroles,clusterrolebindings"
DOCTOR_KINDS = f"csr,podcertificaterequests,leases,events,{RBAC_KINDS},rolebindings,nodes,pods,services"
DOCTOR_KINDS += ",servicecidrs,endpointslices,endpoints"
INVENTORY_KINDS = f"secrets,configmaps,csr,podcertificaterequests,clustertrustbundles,{RBAC_KINDS}"
INVENTORY_KINDS += ",validatingwebhookconfigurations,mutatingwebhookconfigurations,apiservices,crds"
# The clock moves between the command's run and a package's.
RELATIVE_TIMES = ("ageSeconds", "secondsLeft")

JAVASCRIPT = """
import { readFileSync } from "node:fs";
import * as csrkit from "csrkit";
const { call, objects, options } = JSON.parse(readFileSync(0, "utf8"));
console.log(JSON.stringify(csrkit[call](objects, options)));
"""

PYTHON = """
import json, sys
from datetime import timedelta
from kubernetes import client, config
import csrkit

given = json.load(sys.stdin)
objects, options = given["objects"], given["options"]
if isinstance(objects, str) and not objects.startswith("{"):
    api = config.new_client_from_config(objects)
    core, rbac = client.CoreV1Api(api), client.RbacAuthorizationV1Api(api)
    lists = [
        client.CertificatesV1Api(api).list_certificate_signing_request(),
        client.CoordinationV1Api(api).list_lease_for_all_namespaces(),
        client.DiscoveryV1Api(api).list_endpoint_slice_for_all_namespaces(),
        core.list_event_for_all_namespaces(),
        core.list_node(),
        core.list_service_for_all_namespaces(),
        rbac.list_cluster_role(),
        rbac.list_cluster_role_binding(),
        rbac.list_role_binding_for_all_namespaces(),
    ]
    objects = [item for each in lists for item in each.items]
if given["call"] == "diagnose":
    result = csrkit.diagnose(
        objects,
        older_than=timedelta(0),
        policy=options.get("policy"),
        kubernetes_version=options["kubernetesVersion"],
        api_server_certificate=options["apiServerCertificate"],
    )
else:
    result = csrkit.inventory(objects)
print(json.dumps(result.to_dict()))
"""


def call(package, name, objects, options=None):
    """Returns the result of one call of a package, with its keys in camel case."""
    command = {
        "npm": ["node", "--input-type=module", "--eval", JAVASCRIPT],
        "wheel": [ROOT / "bindings-python/scripts/with-wheel", PYTHON_TOOLS, "python", "-c", PYTHON],
    }[package]
    given = json.dumps({"call": name, "objects": objects, "options": options or {}})
    result = subprocess.run(
        command,
        input=given,
        cwd=ROOT,
        env=isolated_environment(),
        capture_output=True,
        text=True,
        timeout=600,
    )
    assert result.returncode == 0, result.stderr

    def camel_case(fields):
        return {re.sub("_(.)", lambda found: found[1].upper(), key): value for key, value in fields.items()}

    return json.loads(result.stdout, object_hook=camel_case)


def assert_same(found, lines):
    assert len(found) == len(lines) > 0
    for one, line in zip(found, lines, strict=True):
        for key in line.keys() & RELATIVE_TIMES:
            assert one[key] == pytest.approx(line[key], abs=120)
        assert one | dict.fromkeys(RELATIVE_TIMES) == line | dict.fromkeys(RELATIVE_TIMES)


def doctor_lines(doctor, cluster, *flags):
    """The command repeats its own flags in what it suggests."""
    printed = doctor("-ojson", *flags).stdout.replace(f" --kubeconfig {cluster.admin_kubeconfig}", "")
    return [json.loads(line) for line in printed.replace(f" --policy {POLICY}", "").splitlines()]


def server_options(cluster):
    url = urlsplit(cluster.kubectl("config", "view", "-o", "jsonpath={.clusters[0].cluster.server}"))
    return {
        "olderThanSeconds": 0,
        "kubernetesVersion": cluster.api.call("GET", "/version")["gitVersion"],
        "apiServerCertificate": ssl.get_server_certificate((url.hostname, url.port)),
    }


@pytest.fixture(scope="module")
def control_plane_objects(control_plane):
    """The Lease and the endpoint that a whole control plane would have."""
    renewed = f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%S.%fZ}"
    spec = {"holderIdentity": "cp-1_x", "leaseDurationSeconds": 3600, "renewTime": renewed}
    control_plane.api.call("POST", LEASES, {"metadata": {"name": "kube-controller-manager"}, "spec": spec})
    metadata = {"name": "api", "labels": {"kubernetes.io/service-name": "kubernetes"}}
    endpoints = {"metadata": metadata, "addressType": "IPv4", "endpoints": [{"addresses": ["10.1.1.2"]}]}
    control_plane.api.call("POST", "/apis/discovery.k8s.io/v1/namespaces/default/endpointslices", endpoints)


def plant_all_but_kubelet_clients(requests, cluster, number):
    plant(requests, cluster, number)
    cluster.kubectl("delete", "csr", f"binding-missing-{number}")
    requests.create("another-user", new_spec(CLIENT, "CN=system:kube-scheduler"), person("mallory"))
    silent = requests.get(f"signer-silent-{number}")
    about = {"kind": "CertificateSigningRequest", "uid": silent["metadata"]["uid"]}
    event = {
        "metadata": {"generateName": "e"},
        "involvedObject": about,
        "type": "Warning",
        "message": "sealed",
    }
    cluster.api.call("POST", "/api/v1/namespaces/default/events", event)


def test_diagnose_equals_the_command(requests, cluster, doctor, control_plane_objects):
    plant_all_but_kubelet_clients(requests, cluster, 0)
    shop = Namespace(cluster.api, "shop")
    shop.ask(shop.pod("waiting"))
    shop.ask(shop.pod("other", signer="example.com/other"), user=None)
    text = cluster.kubectl("get", DOCTOR_KINDS, "--all-namespaces", "-ojson")

    for flags, more in (([], {}), ([f"--policy={POLICY}"], {"policy": POLICY.read_text()})):
        lines = doctor_lines(doctor, cluster, *flags)
        assert {line["cause"] for line in lines} == set(CAUSES) - {"binding-missing"}
        for package, objects in (("npm", text), ("npm", json.loads(text)), ("wheel", json.loads(text))):
            checkup = call(package, "diagnose", objects, server_options(cluster) | more)
            assert_same(checkup["stuck"], lines)
            assert (checkup["unchecked"], checkup["issued"], checkup["ok"]) == ([], 1, False)
    cluster.api.call("DELETE", shop.requests)


def test_diagnose_takes_the_python_clients_items_which_have_no_kind(
    requests, cluster, doctor, control_plane_objects
):
    plant_all_but_kubelet_clients(requests, cluster, 1)
    requests.create("as-the-api", new_spec(SERVING, node_subject("n1"), ["10.1.1.2"]), node("n1"))
    checkup = call("wheel", "diagnose", str(cluster.admin_kubeconfig), server_options(cluster))
    assert_same(checkup["stuck"], doctor_lines(doctor, cluster))
    assert "is an endpoint of the API server" in str(checkup["stuck"])
    assert [gap.split(":")[0] for gap in checkup["unchecked"]] == ["could not look at podcertificaterequests"]


@pytest.mark.parametrize("package", ["npm", "wheel"])
def test_an_access_review_is_named_as_unchecked(requests, cluster, package):
    requests.create("renewal", new_spec(KUBELET, node_subject("n")), node("n"))
    text = cluster.kubectl("get", DOCTOR_KINDS, "--all-namespaces", "-ojson")
    checkup = call(package, "diagnose", text, server_options(cluster))
    assert any("subjectaccessreviews" in gap for gap in checkup["unchecked"])
    [stuck] = checkup["stuck"]
    assert stuck["message"].endswith("whether a binding allows that could not be asked")


def test_inventory_equals_the_command(cluster, run, tmp_path):
    plant_everywhere(cluster, Authority(tmp_path, "test-ca"), tmp_path)
    cluster.grant("operators", "cluster-admin")
    for name, ca in (("admin", cluster.authority), ("stranger", Authority(tmp_path, "other-ca"))):
        pair = ca.issue(name, f"CN={name},O=operators")
        cluster.api.call("POST", SECRETS, tls_secret(name, pair.cert, pair.key))
    lines = run(
        "inventory", "--cluster", f"--kubeconfig={cluster.admin_kubeconfig}", "-ojson", status=1
    ).lines
    assert [line["commonName"] for line in lines if "subject-privileged" in str(line)] == ["admin"]

    objects = json.loads(cluster.kubectl("get", INVENTORY_KINDS, "--all-namespaces", "-ojson"))
    for package in ("npm", "wheel"):
        found = call(package, "inventory", objects)
        assert_same(found["certificates"], lines)
        assert (found["unreadable"], found["unchecked"], found["ok"]) == ([], [], False)


@pytest.mark.parametrize("package", ["npm", "wheel"])
def test_inventory_of_a_mapping_equals_the_command_on_the_folder(run, tmp_path, package):
    ca = Authority(tmp_path, "test-ca")
    ca.issue("web", "CN=web").key.write_text(ca.issue("other", "CN=other").key.read_text())
    lines = run("inventory", tmp_path, "-ojson", status=0).lines
    assert "key-mismatch" in str(lines)
    found = call(package, "inventory", {str(path): path.read_text() for path in tmp_path.iterdir()})
    assert_same(found["certificates"], lines)
    assert not found["ok"]
