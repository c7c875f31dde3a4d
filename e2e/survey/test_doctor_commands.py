"""The commands that `csrkit doctor` prints do no harm in a real shell, kubectl and API server."""

import json
from datetime import UTC, datetime

import pytest

from ..controller.requests import (
    CLIENT,
    KUBELET,
    SERVING,
    WEBHOOK,
    conditions,
    new_spec,
    node,
    node_subject,
    person,
    service_account,
)
from ..harness.daemon import eventually
from ..harness.gateway import Reply
from ..harness.manual import ROOT
from .conftest import RBAC

CUSTOM = "corp.example/people"
EKS_VERSION = "v1.24.17-eks-5e0fdde"
MALLORY = person("mallory")
ODD_NAMES = [
    "-alice",
    "--all",
    "-",
    "-a b",
    "a,NAME",
    "NAME b",
    "a\\';touch made;'",
    "*",
    "~",
    "a.b=c",
    "é$HOME",
]
UNPRINTABLE_NAMES = ["a\nb", "a\x1b[2J", "a\u202e", "a" * 1001]


@pytest.fixture
def bind(cluster):
    """Creates bindings that last for one test."""
    made = []

    def create(name, role, *subjects, namespace=None, kind="ClusterRole"):
        path = f"{RBAC}/namespaces/{namespace}/rolebindings" if namespace else f"{RBAC}/clusterrolebindings"
        listed = [dict(zip(("kind", "name"), subject.split("=", 1), strict=True)) for subject in subjects]
        binding = {"metadata": {"name": name}, "roleRef": {"kind": kind, "name": role}, "subjects": listed}
        cluster.api.call("POST", path, binding)
        made.append(f"{path}/{name}")

    yield create
    for path in made:
        cluster.api.call("DELETE", path)


@pytest.fixture
def doctor_on(run, gateway):
    """Asks a cluster that gives this version, and returns the diagnoses by name."""

    def ask(version):
        reply = Reply(200, json.dumps({"gitVersion": version}).encode())
        gateway.intercept = lambda call: reply if call.path == "/version" else None
        result = run("doctor", f"--kubeconfig={gateway.kubeconfig}", "--older-than=0s", "-ojson", status=1)
        return by_name(result)

    return ask


def by_name(result):
    return {line["name"]: line for line in result.lines}


def printed_commands(result):
    return [line for line in result.stdout.splitlines() if line.startswith(" " * 9)]


def approved(requests):
    return {name for name, csr in requests.all().items() if "Approved" in conditions(csr)}


def only_reads(line):
    commands = line["help"].splitlines()[1:]
    return all(
        command.startswith(("kubectl describe ", "kubectl get ", "kubectl logs ")) for command in commands
    )


def test_following_every_command_gives_no_requester_a_right_that_it_lacks(requests, bind, doctor, follow):
    bind("sre", "cluster-admin", "Group=sre")
    bind("root", "cluster-admin", "User=root")
    bind("shop", "edit", "Group=shop", namespace="default")
    bind("ops", "reader", "User=olga", "ServiceAccount=deployer", namespace="default", kind="Role")
    bind("other-shop", "edit", "Group=other-shop", namespace="kube-public")
    bind("editors", "edit", "Group=editors")
    bind("viewers", "view", "User=vera", "User=victor")
    bind("everyone", "view", "Group=system:authenticated", namespace="default")
    rule = {"apiGroups": ["certificates.k8s.io"], "resources": ["signers"], "verbs": ["sign"]}
    role = {"metadata": {"name": "signer"}, "rules": [rule | {"resourceNames": [CUSTOM]}]}
    requests._api.call("POST", f"{RBAC}/clusterroles", role)
    bind("signer", "signer", "Group=signers")
    deployer = "system:serviceaccount:default:deployer"
    withheld = {
        "group": ("CN=mallory,O=sre", MALLORY, 'ClusterRoleBinding "sre" gives the group "sre"'),
        "second-group": ("CN=mallory,O=dev,O=sre", MALLORY, '"cluster-admin"'),
        "user": ("CN=root", MALLORY, 'gives the user "root"'),
        "in-a-namespace": ("CN=mallory,O=shop", MALLORY, 'RoleBinding "shop" in "default"'),
        "by-a-role": ("CN=olga", MALLORY, 'the role "reader"'),
        "other-namespace": ("CN=a,O=shop", person("a", "other-shop"), 'RoleBinding "shop"'),
        "wider": ("CN=a,O=editors", person("a", "shop"), 'ClusterRoleBinding "editors"'),
        "user-named-like-a-group": ("CN=sre,O=sre", person("sre"), 'the group "sre"'),
        "equal-user": ("CN=vera", person("victor"), "another user"),
        "unbound-user": ("CN=ann", MALLORY, "another user"),
        "account": (f"CN={deployer}", service_account("shop"), "rights of that service account"),
        "accounts": ("CN=mallory,O=system:serviceaccounts:shop", MALLORY, "service account"),
        "node": (node_subject("n"), MALLORY, "node"),
        "front-proxy": ("CN=front-proxy-client", MALLORY, "front-proxy-client"),
    }
    harmless = {
        "herself": ("CN=ann,O=dev", person("ann")),
        "new-user": ("CN=newcomer", MALLORY),
        "own-group": ("CN=sam,O=shop", person("sam", "shop")),
        "narrower": ("CN=ed,O=shop", person("ed", "editors")),
        "by-an-admin": ("CN=olga,O=shop", person("root")),
        "by-a-master": ("CN=vera,O=sre", None),
    }
    for name, (subject, user, *_) in (withheld | harmless).items():
        requests.create(name, new_spec(CLIENT, subject), user)
    serving = {"usages": ["server auth"]}
    requests.create("custom-group", new_spec(CUSTOM, "CN=mallory,O=sre") | serving, MALLORY)
    requests.create("custom-masters", new_spec(CUSTOM, "CN=mallory,O=system:masters"), MALLORY)
    requests.create("custom-ca", new_spec(CUSTOM, "CN=mallory") | {"usages": ["cert sign"]}, MALLORY)
    requests.create("custom-api", new_spec(CUSTOM, "CN=web", ["kubernetes.default.svc"]) | serving, MALLORY)
    requests.create("custom-harmless", new_spec(CUSTOM, "CN=mallory"), MALLORY)

    found = by_name(doctor("-ojson"))
    follow(printed_commands(doctor("--verbose")))

    assert approved(requests) == {*harmless, "custom-harmless"}
    assert {line["cause"] for line in found.values()} == {"needs-approval"}
    assert {
        name: found[name]["message"]
        for name, (*_, why) in withheld.items()
        if why not in found[name]["message"]
    } == {}


def test_names_are_approved_only_if_a_policy_allows_them(requests, cluster, bind, doctor, follow):
    rule = {"apiGroups": ["certificates.k8s.io"], "resources": ["signers"], "verbs": ["sign"]}
    role = {"metadata": {"name": "hook-signer"}, "rules": [rule | {"resourceNames": [WEBHOOK]}]}
    cluster.api.call("POST", f"{RBAC}/clusterroles", role)
    bind("hook-signer", "hook-signer", "Group=signers")
    hook = person("system:serviceaccount:shop:hook", "system:serviceaccounts")
    for name in ("hook.shop.svc", "vault.vault.svc", "*.default.svc", "10.96.0.1"):
        requests.create(name, new_spec(WEBHOOK, "CN=hook.shop.svc", [name]), hook)
    requests.create("common-name", new_spec(WEBHOOK, "CN=vault.vault.svc"), hook)
    requests.create("client", new_spec(CLIENT, "CN=mallory", ["vault.vault.svc"]), MALLORY)

    lines = doctor("-ojson").lines
    assert [(only_reads(line), "no policy" in line["message"]) for line in lines] == [(True, True)] * 6
    lines = doctor("-ojson", f"--policy={ROOT / 'examples/policies/webhooks.yaml'}").lines
    [allowed] = [line for line in lines if "certificate approve" in line["help"]]
    assert "confirm who made each request" in allowed["help"]
    follow(allowed["help"].splitlines()[1:])
    assert approved(requests) == {"hook.shop.svc"}


def test_the_advice_for_a_mistyped_signer_names_the_right_one(requests, doctor):
    requests.create("typo", new_spec("kubernetes.io/kube-apiserver-clinet", "CN=ann"))
    [line] = doctor("-ojson").lines
    assert f"create the request anew, with signerName: {CLIENT}." in line["help"]


@pytest.mark.parametrize("unreadable", ["clusterroles", "clusterrolebindings", "rolebindings"])
def test_nothing_is_approved_when_the_bindings_cannot_be_read(requests, run, reader_of, unreadable):
    requests.create("ann", new_spec(CLIENT, "CN=ann"), person("ann"))
    readable = sorted({"clusterroles", "clusterrolebindings", "rolebindings"} - {unreadable})
    flag = reader_of(*readable, "certificatesigningrequests")
    result = run("doctor", flag, "--older-than=0s", "-ojson", status=1)
    assert only_reads(result.lines[0])
    assert "the bindings could not be read" in result.lines[0]["message"]
    assert f"could not look at {unreadable}: " in result.stderr


def test_the_bindings_are_read_once_and_only_for_requests_that_need_them(requests, gateway, doctor_on):
    def binding_lists():
        gateway.calls.clear()
        doctor_on("v1.34.3")
        return [call.path.split("?")[0].rsplit("/")[-1] for call in gateway.calls if RBAC in call.path]

    requests.approved("unsigned")
    requests.create("renewal", new_spec(KUBELET, node_subject("n")), node("n"))
    requests.create("serving", new_spec(SERVING, node_subject("n"), ["n"]), node("n"))
    assert binding_lists() == []
    for name in ("ann", "bob", "cy"):
        requests.create(name, new_spec(CLIENT, f"CN={name}"), person(name))
    assert binding_lists() == ["clusterroles", "clusterrolebindings", "rolebindings"]


def test_only_a_nodes_own_renewal_is_approved(requests, cluster, bind, doctor, follow):
    roles = "system:certificates.k8s.io:certificatesigningrequests"
    bind("renew", f"{roles}:selfnodeclient", "Group=system:nodes", "User=system:node:n")
    bind("join", f"{roles}:nodeclient", "Group=system:bootstrappers:allowed")
    requests.create("renewal", new_spec(KUBELET, node_subject("n")), node("n"))
    requests.create("not-a-node", new_spec(KUBELET, node_subject("n")), person("system:node:n"))
    for group in ("allowed", "other"):
        token = person(f"system:bootstrap:{group}", "system:bootstrappers", f"system:bootstrappers:{group}")
        requests.create(group, new_spec(KUBELET, node_subject("control-1")), token)
    eventually(lambda: by_name(doctor("-ojson"))["allowed"]["cause"] == "needs-approval", "the bindings")
    bindings = cluster.kubectl("get", "clusterrolebindings", "-oname")

    follow(printed_commands(doctor()))

    assert {name: list(conditions(csr)) for name, csr in requests.all().items() if csr["status"]} == {
        "renewal": ["Approved"]
    }
    assert cluster.kubectl("get", "clusterrolebindings", "-oname") == bindings


@pytest.mark.parametrize("action", ["approve", "delete", "check and delete"])
def test_a_command_acts_on_exactly_the_requests_that_it_is_for(
    requests, cluster, doctor, follow, tmp_path, monkeypatch, action
):
    monkeypatch.chdir(tmp_path)
    for name in ODD_NAMES + UNPRINTABLE_NAMES:
        spec = new_spec(SERVING if action == "check and delete" else CLIENT, "CN=mallory")
        cluster.api.create_csr(
            name, spec | ({"usages": ["code signing"]} if action == "delete" else {}), MALLORY
        )
    bystanders = {"NAME", "a", "b", "alice", "a\\nb"}
    for name in bystanders:
        cluster.api.create_csr(name, new_spec(CLIENT, "CN=a,O=kubeadm:cluster-admins"), MALLORY)

    found = by_name(doctor("-ojson"))
    if action == "delete":
        follow(found[name]["help"].splitlines()[-1] for name in ODD_NAMES)
    else:
        follow(printed_commands(doctor("--verbose")))

    if action == "approve":
        assert approved(requests) == set(ODD_NAMES)
    else:
        assert set(requests.all()) == bystanders | set(UNPRINTABLE_NAMES)
    assert not (tmp_path / "made").exists()
    for name in UNPRINTABLE_NAMES:
        assert ("\n" in found[name]["help"], "no command names it" in found[name]["message"]) == (False, True)


def test_a_tenants_lease_puts_no_flag_or_placeholder_into_a_command(requests, cluster, doctor):
    requests.approved("waiting")
    leases = "/apis/coordination.k8s.io/v1/namespaces/default/leases"
    renewed = f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%S.%fZ}"
    for holder, command in (
        ("pod-1_x", "kubectl logs --namespace default pod-1 "),
        ("-f_x", "kubectl get pods "),
    ):
        spec = {"holderIdentity": holder, "leaseDurationSeconds": 3600, "renewTime": renewed}
        cluster.api.call("POST", leases, {"metadata": {"name": "csrkit-controller"}, "spec": spec})
        [line] = doctor("-ojson").lines
        cluster.api.call("DELETE", f"{leases}/csrkit-controller")
        assert line["help"].splitlines()[1].startswith(command)


def test_a_node_that_joins_openshift_is_not_denied(requests, doctor):
    bootstrapper = person("system:serviceaccount:openshift-machine-config-operator:node-bootstrapper")
    requests.create("joins", new_spec(KUBELET, node_subject("worker-0")), bootstrapper)
    [line] = doctor("-ojson").lines
    assert (line["cause"], only_reads(line)) == ("needs-approval", True)
    assert "OpenShift" in line["message"]
    assert "deny" not in line["help"]


def test_eks_anywhere_is_told_from_eks_and_neither_loses_a_client_request(requests, bind, doctor_on):
    requests.create("serving", new_spec(SERVING, node_subject("n"), ["n"]), node("n"))
    requests.create("pending", new_spec(CLIENT, "CN=ann"), person("ann"))
    requests.approved("unsigned")

    anywhere = doctor_on(EKS_VERSION)
    assert {name: line["cause"] for name, line in anywhere.items()} == {
        # This release still demands key encipherment.
        "serving": "would-fail",
        "pending": "needs-approval",
        "unsigned": "signer-silent",
    }
    assert "--kubernetes-version v1.24.17\n" in anywhere["serving"]["help"]

    bind("eks:certificate-controller", "view", "User=eks:certificate-controller")
    managed = doctor_on(EKS_VERSION)
    for line in (managed["pending"], managed["unsigned"]):
        assert (line["cause"], only_reads(line), "a guess" in line["help"]) == ("signer-unknown", True, True)


@pytest.mark.parametrize(("version", "words"), [("v1.34.3+k3s1", "k3s"), ("v1.34.3", "leader election")])
def test_a_missing_lease_is_no_proof_that_nothing_runs(requests, doctor_on, version, words):
    requests.approved("waiting")
    line = doctor_on(version)["waiting"]
    assert (line["cause"], only_reads(line)) == ("signer-silent", True)
    assert "whether they run is not known" in line["message"]
    assert (words in line["help"], "start " in line["help"]) == (True, False)


def test_nothing_is_deleted_by_the_rules_of_an_older_release(requests, doctor_on):
    requests.create("new-signer", new_spec("kubernetes.io/something-new", "CN=ann"))
    requests.create("new-usage", new_spec(CLIENT, "CN=ann") | {"usages": ["code signing"]})
    found = doctor_on("v1.99.0")
    assert [(only_reads(line), "a guess" in line["help"]) for line in found.values()] == [(True, True)] * 2
