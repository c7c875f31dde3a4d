"""`csrkit check` on a real cluster's list, in which requests have ended in every way."""

import json
from datetime import UTC, datetime, timedelta

from .replica import signing_flags
from .requests import CLIENT, SERVING, new_spec, node, node_subject, person


def test_what_has_happened_comes_first(cluster, csrkit, requests, start, ca, tmp_path):
    serving = new_spec(SERVING, node_subject("node-1"), ["node-1"])
    requests.decide(requests.create("issued", serving, person("installer")), "Approved")
    signer = start(*signing_flags(ca))
    requests.await_certificate("issued", ca)
    signer.terminate()
    for name in ("pending", "denied", "failed"):
        requests.create(name, new_spec(CLIENT, "CN=alice"))
    requests.decide("denied", "Denied", reason="NotOurs", message="ask the on-call")
    requests.decide("failed", "Approved", "Failed", reason="KeyGone")
    requests.approved("unsigned")
    requests.create("serving", serving, node("node-1"))
    listed = cluster.kubectl("get", "csr", "-o", "yaml")
    later = f"--now={datetime.now(UTC) + timedelta(minutes=5):%Y-%m-%dT%H:%M:%SZ}"

    def findings(*flags):
        reports = map(json.loads, csrkit("check", "-", "-o", "json", *flags, stdin=listed).splitlines())
        return {report["name"]: report["findings"] for report in reports}

    found = findings(later)
    assert {name: [finding["code"] for finding in each] for name, each in found.items()} == {
        "issued": [],
        "pending": [],
        "denied": ["request-denied"],
        "failed": ["request-failed"],
        "unsigned": ["approved-unsigned"],
        "serving": ["no-approver"],
    }
    assert "NotOurs: ask the on-call" in found["denied"][0]["message"]
    assert found["serving"][0]["help"].endswith("\nkubectl describe csr serving")
    assert findings()["unsigned"] == []
    assert "6 requests: 1 issued, 4 stuck, 1 accepted" in csrkit(
        "check", "-", "--strict", later, stdin=listed, status=1
    )

    # Being stuck is no reason not to sign it.
    (tmp_path / "list.yaml").write_text(listed)
    flags = ["--ca-cert", ca.cert, "--ca-key", ca.key, "--strict", later]
    assert csrkit("sign", tmp_path / "list.yaml", *flags).count("BEGIN CERTIFICATE") == 1
