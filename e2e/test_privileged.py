"""Every identity that a real API server or kubeadm binds to a role is `subject-privileged`."""

import json
import re

import pytest
from cryptography import x509
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from cryptography.hazmat.primitives.serialization import Encoding

from .harness import ControlPlane
from .pki.kubeadm import Kubeadm

# Anyone who connects has one of these, so a certificate gains nothing by them.
EVERYONE = {"O=system:authenticated", "O=system:unauthenticated", "CN=system:anonymous"}
# Some bindings exist only with their feature.
ALL_FEATURES = ("--feature-gates=AllAlpha=true,AllBeta=true", "--runtime-config=api/all=true")


def identities(bindings):
    found = set()
    for subject in (subject for binding in bindings for subject in binding.get("subjects") or []):
        account = f"system:serviceaccount:{subject.get('namespace')}:" * (subject["kind"] == "ServiceAccount")
        found.add(f"{'O' if subject['kind'] == 'Group' else 'CN'}={account}{subject['name']}")
    return found - EVERYONE


def new_request(identity):
    kind, name = identity.split("=", 1)
    # Some accounts' names are longer than X.509 allows, and Kubernetes signs them all the same.
    user = x509.NameAttribute(x509.NameOID.COMMON_NAME, name if kind == "CN" else "alice", _validate=False)
    groups = [x509.NameAttribute(x509.NameOID.ORGANIZATION_NAME, name)] if kind == "O" else []
    builder = x509.CertificateSigningRequestBuilder(x509.Name([*groups, user]))
    return builder.sign(Ed25519PrivateKey.generate(), None).public_bytes(Encoding.PEM).decode()


def assert_privileged(csrkit, found):
    ordered = ["CN=alice", *sorted(found)]
    requests = "".join(map(new_request, ordered))
    signed = csrkit(
        "sign", "-", "--signer=client", "--strict", "--test-ca", "-ojson", stdin=requests, status=1
    )
    reports = dict(zip(ordered, map(json.loads, signed.splitlines()), strict=True))
    assert [identity for identity, report in reports.items() if "pem" in report] == ["CN=alice"]
    for identity in found:
        assert reports[identity]["findings"][0]["code"] in ("subject-privileged", "subject-masters")


@pytest.mark.filterwarnings("ignore:Attribute's length")
@pytest.mark.server
def test_strict_signs_for_nobody_in_the_api_servers_bindings(csrkit):
    with ControlPlane(*ALL_FEATURES) as plane:
        listed = plane.kubectl("get", "clusterrolebindings,rolebindings", "--all-namespaces", "-o", "json")
    found = identities(json.loads(listed)["items"])
    assert {"CN=system:kube-controller-manager", "O=system:monitoring"} <= found
    assert_privileged(csrkit, found)


def test_strict_signs_for_nobody_in_kubeadms_bindings(csrkit, tmp_path):
    kubeadm = Kubeadm(tmp_path / "root")
    skipped = "--skip-phases=preflight,kubelet-start,wait-control-plane"
    printed = kubeadm.run("init", "--dry-run", "--upload-certs", skipped)
    lists = re.findall(r"^subjects:\n((?:[- ] .*\n)+)", printed, re.M)
    subjects = [dict(re.findall(r"(\w+): (.*)", item)) for text in lists for item in text.split("- ")[1:]]
    assert len(lists) == len(re.findall(r"^kind: \w*RoleBinding$", printed, re.M))
    found = identities([{"subjects": subjects}])
    assert {"O=system:nodes", "O=system:bootstrappers:kubeadm:default-node-token"} <= found
    # A dry run leaves out the binding of the admins' group.
    assert_privileged(csrkit, found | {"O=kubeadm:cluster-admins"})
