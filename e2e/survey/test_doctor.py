"""`csrkit doctor`, against a real API server and kube-controller-manager."""

from datetime import UTC, datetime, timedelta

from ..controller.replica import Replica, own_signer_flags
from ..controller.requests import (
    CLIENT,
    KUBELET,
    SERVING,
    WEBHOOK,
    certificates,
    new_spec,
    node,
    node_subject,
    person,
)
from ..harness import CSRS
from ..harness.daemon import eventually
from ..harness.manual import ROOT
from ..harness.pki import Authority
from ..harness.snapshot import assert_as_recorded
from ..pods.node import WORKLOAD, Namespace
from .conftest import RBAC

LEASES = "/apis/coordination.k8s.io/v1/namespaces/kube-system/leases"
CAUSES = ["denied", "failed", "would-fail", "binding-missing", "no-approver", "needs-approval"]
CAUSES += ["signer-silent", "signer-unknown"]


def add_node(cluster, name, *addresses):
    listed = [{"type": "InternalIP", "address": address} for address in addresses]
    cluster.api.call("POST", "/api/v1/nodes", {"metadata": {"name": name}, "status": {"addresses": listed}})


def mark_failed(requests, cluster, name):
    csr = requests.get(name)
    csr["status"]["conditions"].append(
        {"type": "Failed", "status": "True", "reason": "Hsm", "message": "no room"}
    )
    cluster.api.call("PUT", f"{CSRS}/{name}/status", csr)


def plant(requests, cluster, number):
    """One request of each cause, named after it, and a healthy one."""
    host, address = f"n{number}.corp.example", f"10.1.{number % 2}.{number + 1}"
    user, subject, spec = node(f"n{number}"), node_subject(f"n{number}"), new_spec(CLIENT, "CN=ann,O=dev")
    add_node(cluster, f"n{number}", host, address)
    requests.decide(requests.create(f"denied-{number}", spec), "Denied", message="not on the team")
    mark_failed(requests, cluster, requests.approved(f"failed-{number}"))
    requests.create(f"would-fail-{number}", new_spec(SERVING, subject), user)
    joiner = person("system:bootstrap:abcdef", "system:bootstrappers", "system:bootstrappers:workers")
    requests.create(f"binding-missing-{number}", new_spec(KUBELET, subject), joiner if number % 2 else user)
    requests.create(f"no-approver-{number}", new_spec(SERVING, subject, [host, address]), user)
    requests.create(f"needs-approval-{number}", spec, person("ann"))
    requests.approved(f"signer-silent-{number}")
    unknown = new_spec("kubernetes.io/kube-apiserver" if number % 2 else "example.com/nobody", "CN=ann")
    (requests.approved if number < 3 else requests.create)(f"signer-unknown-{number}", unknown)
    requests.put_certificate(requests.approved(f"healthy-{number}"), cluster.ca.cert.read_bytes())


def causes(result):
    return {line["name"]: line["cause"] for line in result.lines}


def test_five_requests_of_each_cause_are_told_apart_and_their_remedies_clear_them(
    requests, cluster, doctor, follow
):
    for number in range(5):
        plant(requests, cluster, number)
    before = requests.all()

    found = doctor("-ojson")
    assert causes(found) == {f"{cause}-{number}": cause for cause in CAUSES for number in range(5)}
    assert (found.stderr, requests.all()) == ("", before)
    assert_as_recorded("doctor.txt", sorted({key for line in found.lines for key in line}))
    told = {line["name"]: line["message"] for line in found.lines}
    assert "not on the team" in told["denied-0"]
    assert "Hsm: no room" in told["failed-0"]
    assert "would approve it" in told["no-approver-0"]
    assert "neither kube-controller-manager nor csrkit has a Lease" in told["signer-silent-0"]

    text = doctor().stdout
    assert [cause for cause in CAUSES if f"✗ {cause}  5 requests, the oldest " not in text] == []
    assert "40 requests are stuck. 5 issued;" in text
    assert "10.1.0.0/24 --node-ip-range 10.1.1.0/24 --node-dns-name '{node}.corp.example'" in text
    commands = [line for line in text.splitlines() if line.startswith(" " * 9)]
    follow(commands)
    guessed = {f"no-approver-{number}" for number in range(5)} | {f"signer-unknown-{n}" for n in (0, 2, 4)}
    assert {name: requests.get(name)["status"] for name in guessed} == {
        name: before[name]["status"] for name in guessed
    }
    assert "auto-approve:system:bootstrappers" not in cluster.kubectl("get", "clusterrolebindings")

    # What was only a guess takes a person's decision.
    dry_runs = [line for line in commands if "--dry-run" in line]
    follow(line.replace(" --dry-run=client -o yaml", "").replace(" --dry-run", "") for line in dry_runs)
    cluster.kubectl("delete", "csr", *(name for name in guessed if name.startswith("signer-unknown")))
    manager = cluster.start_controller_manager(
        "--controllers=csrapproving",
        f"--cluster-signing-cert-file={cluster.ca.cert}",
        f"--cluster-signing-key-file={cluster.ca.key}",
    )
    eventually(lambda: all(map(certificates, requests.all().values())), "every certificate")
    cluster.stop(manager)
    assert "✓ No request is stuck. 25 issued;" in doctor(status=0).stdout


def test_a_young_request_is_counted_and_not_stuck(requests, cluster, run):
    requests.create("new", new_spec(CLIENT, "CN=ann"))
    result = run("doctor", f"--kubeconfig={cluster.admin_kubeconfig}", status=0)
    assert "1 without a certificate for under 1 minute" in result.stdout


def test_no_remedy_hands_a_node_or_a_name_to_a_stranger(requests, cluster, doctor):
    add_node(cluster, "quiet", "10.2.0.1")
    add_node(cluster, "greedy", "10.2.0.2", "8.8.8.8", "greedy.bank.example")
    requests.create("as-a-node", new_spec(KUBELET, node_subject("quiet")), person("mallory", "system:nodes"))
    for name in ("8.8.8.8", "greedy.bank.example", "10.2.0.1"):
        requests.create(name, new_spec(SERVING, node_subject("greedy"), [name]), node("greedy"))
    stranger, *serving = doctor("-ojson").lines
    assert stranger["help"].splitlines()[1].startswith("kubectl describe csr as-a-node ")
    assert ["would not approve" in line["message"] for line in serving] == [True] * 3
    wider = doctor("-ojson", "--node-ip-range=8.8.8.0/24").lines
    assert [line["name"] for line in wider if "would approve" in line["message"]] == ["8.8.8.8"]
    assert [line["name"] for line in wider if "csrkit approve --node-ip-range" in line["help"]] == ["8.8.8.8"]


def test_the_suggested_approve_command_repeats_every_node_rule(requests, cluster, doctor):
    add_node(cluster, "ruled", "10.2.0.3")
    requests.create("ruled", new_spec(SERVING, node_subject("ruled"), ["10.2.0.3"]), node("ruled"))
    rules = (
        "--node-ip-range 10.2.0.0/16 --node-ip-range fd00::/8 --node-ip-exclude 10.2.9.0/24"
        " --node-dns-name '{node}.example.com'"
    )
    [line] = doctor("-ojson", *rules.replace("'", "").split()).lines
    assert f"csrkit approve {rules} " in line["help"]


def test_no_approval_of_a_privileged_name_is_ready_to_paste(requests, doctor, run, reader_of):
    for number, subject in enumerate(["CN=a,O=kubeadm:cluster-admins", "CN=system:kube-controller-manager"]):
        requests.create(f"admin-{number}", new_spec(CLIENT, subject), person("mallory"))
    requests.create("as-a-node", new_spec(KUBELET, node_subject("n")), person("mallory"))
    without_reviews = reader_of("certificatesigningrequests", "leases")
    for result in (doctor(), run("doctor", without_reviews, "--older-than=0s", status=1)):
        assert "controls the whole cluster" in result.stdout
        assert "certificate approve" not in result.stdout


def test_a_name_stays_text_in_the_output_and_in_a_remedy(requests, doctor, follow, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    csr = requests._api.create_csr("a';touch${IFS}made;'", new_spec(CLIENT, "CN=a"))
    status = {"conditions": [{"type": "Denied", "status": "True", "message": "\x1b[2Jgone\n"}]}
    requests._api.call("PUT", f"{CSRS}/{csr['metadata']['name']}/approval", csr | {"status": status})
    assert "\x1b" not in doctor().stdout
    follow(doctor("-ojson").lines[0]["help"].splitlines()[1:])
    assert (requests.all(), (tmp_path / "made").exists()) == ({}, False)


def test_the_leases_say_why_a_signer_is_silent(requests, cluster, doctor):
    requests.approved("waiting")
    for ago, words in ((timedelta(0), "runs, as"), (timedelta(hours=2), "last renewed its Lease 2 hours")):
        renewed = f"{datetime.now(UTC) - ago:%Y-%m-%dT%H:%M:%S.%fZ}"
        spec = {"holderIdentity": "cp-1_x", "leaseDurationSeconds": 15, "renewTime": renewed}
        cluster.api.call("POST", LEASES, {"metadata": {"name": "kube-controller-manager"}, "spec": spec})
        assert f"kube-controller-manager {words}" in doctor("-ojson").lines[0]["message"]
        cluster.api.call("DELETE", f"{LEASES}/kube-controller-manager")


def test_an_own_signer_is_known_by_its_rights_or_its_events(binary, requests, cluster, doctor, tmp_path):
    requests.create("asked", new_spec("corp.example/hooks", "CN=a"))
    assert causes(doctor("-ojson")) == {"asked": "signer-unknown"}
    rule = {"apiGroups": ["certificates.k8s.io"], "resources": ["signers"], "verbs": ["sign"]}
    role = {"metadata": {"name": "signer"}, "rules": [rule | {"resourceNames": ["corp.example/*"]}]}
    cluster.api.call("POST", f"{RBAC}/clusterroles", role)
    cluster.grant("signers", "signer")
    assert causes(doctor("-ojson")) == {"asked": "needs-approval"}

    policy = ROOT / "examples/policies/webhooks.yaml"
    requests.create("greedy", new_spec(WEBHOOK, "CN=a", ["bank.example"]))
    assert causes(doctor("-ojson", f"--policy={policy}"))["greedy"] == "would-fail"
    flags = own_signer_flags(policy, WEBHOOK, Authority(tmp_path, "hooks").files)
    replica = Replica(
        binary, [f"--kubeconfig={cluster.admin_kubeconfig}", "--leader-elect=false", *flags], tmp_path
    )
    try:
        requests.await_event("greedy")
    finally:
        replica.stop()
    [by_event] = [line for line in doctor("-ojson").lines if line["name"] == "greedy"]
    assert (by_event["cause"], "kubectl delete" in by_event["help"]) == ("would-fail", False)


def test_what_cannot_be_looked_at_is_named_and_never_healthy(requests, run, reader_of):
    blind, half_blind = reader_of("configmaps"), reader_of("certificatesigningrequests")
    for flag, unseen in ((blind, "certificatesigningrequests"), (half_blind, "podcertificaterequests")):
        result = run("doctor", flag, status=2)
        assert f"could not look at {unseen}: " in result.stderr
        assert "No request is stuck" not in result.stdout

    requests.create("renewal", new_spec(KUBELET, node_subject("n")), node("n"))
    requests.create("serving", new_spec(SERVING, node_subject("n"), ["n"]), node("n"))
    requests.approved("own", new_spec("example.com/nobody", "CN=a"))
    result = run("doctor", half_blind, "--older-than=0s", "-ojson", status=1)
    assert causes(result) == {"renewal": "needs-approval", "serving": "no-approver", "own": "signer-silent"}
    for unseen in ("leases", "events", "nodes", "clusterroles", "subjectaccessreviews"):
        assert f"could not look at {unseen}: " in result.stderr


def test_pods_requests_are_covered(cluster, doctor, follow):
    shop, policy = Namespace(cluster.api, "shop"), ROOT / "examples/policies/workloads.yaml"
    waiting, denied = (shop.ask(shop.pod(name)) for name in ("waiting", "denied"))
    shop.ask(shop.pod("other", signer="example.com/other"), user=None)
    condition = {"type": "Denied", "status": "True", "reason": "No", "message": "not this one"}
    answer = {"conditions": [condition | {"lastTransitionTime": "2026-01-01T00:00:00Z"}]}
    cluster.api.call(
        "PUT", f"{denied.path}/status", cluster.api.call("GET", denied.path) | {"status": answer}
    )

    def by_pod(*flags):
        return {line["pod"]: line for line in doctor("-ojson", *flags).lines}

    unserved = by_pod()["shop/waiting"]
    assert (unserved["cause"], "kubectl delete" in unserved["help"]) == ("signer-unknown", False)
    event = {"kind": "Pod", "namespace": "shop", "uid": waiting.pod["metadata"]["uid"]}
    event = {"metadata": {"name": "e"}, "involvedObject": event, "message": "Vault is sealed"}
    cluster.api.call("POST", f"{shop.path}/events", event | {"source": {"component": "csrkit"}})
    assert "Vault is sealed" in by_pod()["shop/waiting"]["message"]
    found = by_pod(f"--policy={policy}")
    assert {pod: (line["cause"], line["signerName"]) for pod, line in found.items()} == {
        "shop/waiting": ("signer-silent", WORKLOAD),
        "shop/denied": ("denied", WORKLOAD),
        "shop/other": ("would-fail", WORKLOAD),
    }
    assert "kubectl delete" not in found["shop/other"]["help"]
    follow(found["shop/denied"]["help"].splitlines()[1:])
    assert len(cluster.api.call("GET", f"{shop.path}/pods")["items"]) == 2

    shop.pod("denied")
    assert ("shop/denied" in by_pod(), len(cluster.api.call("GET", f"{shop.path}/pods")["items"])) == (
        False,
        3,
    )
    cluster.api.call("DELETE", shop.requests)
