"""`csrkit doctor` reads an Event's annotation, and never its words."""

from ..controller.replica import Replica, own_signer_flags
from ..controller.requests import WEBHOOK, new_spec
from ..harness.daemon import eventually
from ..harness.pki import Authority

WOULD_FAIL = {"csrkit/would-fail": "true"}
POLICY = f"""
version: 1
signers:
  - name: {WEBHOOK}
    usages: {{optional: [digital signature, key encipherment, server auth, client auth]}}
    commonNames: [allowed]
    approve: {{users: [nobody]}}
"""


def add_event(requests, cluster, name, message, annotations):
    """Writes the Event under the name that the controller would use."""
    uid = requests.get(name)["metadata"]["uid"]
    event = {
        "metadata": {"name": f"csrkit.{uid}.notapproved", "annotations": annotations},
        "involvedObject": {"kind": "CertificateSigningRequest", "name": name, "uid": uid},
        "type": "Warning",
        "reason": "NotApproved",
        "message": message,
    }
    cluster.api.call("POST", "/api/v1/namespaces/default/events", event)


def test_the_annotation_decides_and_the_controller_keeps_it_current(
    binary, requests, cluster, doctor, tmp_path
):
    def causes():
        return {line["name"]: line["cause"] for line in doctor("-ojson").lines}

    def has_new_events():
        return all(requests.events(name)[0].get("lastTimestamp") for name in ("allowed", "refused"))

    for name in ("allowed", "refused"):
        requests.create(name, new_spec(WEBHOOK, f"CN={name}"))
    add_event(requests, cluster, "allowed", "other words", WOULD_FAIL)
    # An older controller wrote no annotation.
    add_event(requests, cluster, "refused", "it breaks its signer's rules: no such name", {})
    assert causes() == {"allowed": "would-fail", "refused": "needs-approval"}
    assert 'its Event says "it breaks its signer\'s rules: no such name"' in doctor().stdout

    policy = tmp_path / "policy.yaml"
    policy.write_text(POLICY)
    flags = own_signer_flags(policy, WEBHOOK, Authority(tmp_path, "hooks").files)
    replica = Replica(
        binary, [f"--kubeconfig={cluster.admin_kubeconfig}", "--leader-elect=false", *flags], tmp_path
    )
    try:
        eventually(has_new_events, "the controller to update both Events")
    finally:
        replica.stop()
    assert causes() == {"allowed": "needs-approval", "refused": "would-fail"}
