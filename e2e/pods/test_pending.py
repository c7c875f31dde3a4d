"""What is left pending until its cause is fixed, what is denied, and what needs no answer."""

import json
import subprocess
from base64 import b64decode, b64encode
from datetime import UTC, datetime, timedelta

import pytest

from ..controller.install import install
from ..controller.replica import Replica, eventually, own_signer_flags
from ..controller.requests import WEBHOOK, certificate_of
from ..harness import CSRS, KeyPair
from .node import WORKLOAD

KIND = "PodCertificateRequest"
CSR_ONLY = f"""
version: 1
signers:
  - name: {WORKLOAD}
    usages: {{required: [server auth]}}
    commonNames: [web]
    dnsNames: [web.example.com]
"""
MISTAKES = {
    "does not allow the service account": lambda right: right.replace("shop-*", "shpo-*"),
    "does not allow the key type p256": lambda right: right.replace(
        "    pods:", "    keys: [p384]\n    pods:"
    ),
    "has no pods rule": lambda _: CSR_ONLY,
}


@pytest.fixture
def version():
    return "v1alpha1"


def new_ca(folder, *flags):
    ca = KeyPair(folder / "limited.crt", folder / "limited.key")
    command = "openssl req -x509 -newkey ed25519 -nodes -subj /CN=limited -days 900"
    subprocess.run([*command.split(), *flags, "-out", ca.cert, "-keyout", ca.key], check=True)
    return ca


def assert_openssl_accepts(ca, chain):
    verify = ["openssl", "verify", "-purpose", "sslserver", "-CAfile", ca.cert]
    subprocess.run(verify, input=chain, text=True, check=True)


@pytest.mark.parametrize("reason", MISTAKES)
def test_a_new_pod_waits_for_its_policy(start, shop, policy, reason):
    right = policy.read_text()
    policy.write_text(MISTAKES[reason](right))
    replica = start()
    asked = shop.ask(shop.pod("web"))
    assert reason in shop.await_left_pending(asked)
    replica.await_that(lambda: replica.waiting(WORKLOAD, "not-allowed", KIND) == 1, "the gauge")
    policy.write_text(right)
    assert shop.await_leaf(asked)


def test_a_pod_waits_while_the_policy_lacks_its_signer(start, shop, policy):
    replica, right = start(), policy.read_text()
    policy.write_text(right.replace(WORKLOAD, "example.com/typo"))
    replica.await_log("reloaded")
    asked = shop.ask(shop.pod("web"))
    assert shop.await_left_pending(asked) == f'the policy does not define the signer "{WORKLOAD}"'
    policy.write_text(right)
    assert shop.await_leaf(asked)


def test_a_controller_with_no_rule_and_no_right_for_pods_raises_no_alarm(binary, cluster, ca, tmp_path):
    account = install(cluster, "no-pods", ["no-builtin-signers", "own-signers"], [WEBHOOK])
    (policy := tmp_path / "csr.yaml").write_text(CSR_ONLY.replace(WORKLOAD, WEBHOOK))
    flags = [
        f"--kubeconfig={account.kubeconfig}",
        "--leader-elect=false",
        *own_signer_flags(policy, WEBHOOK, ca),
    ]
    replica = Replica(binary, flags, tmp_path)
    try:
        replica.await_ready()
        assert replica.metric("csrkit_api_served", kind=KIND) is None
        assert {line["level"] for line in replica.lines()} == {"INFO"}
    finally:
        replica.stop()


@pytest.mark.parametrize("version", ["v1"])
def test_an_ml_dsa_key_is_denied(start, shop, tmp_path):
    command = "openssl req -new -newkey ML-DSA-65 -nodes -subj / -outform DER -keyout"
    stub = b64encode(subprocess.check_output([*command.split(), tmp_path / "key"])).decode()
    start()
    asked = shop.ask(shop.pod("web"), later={"stubPKCS10Request": stub})
    assert shop.await_denial(asked) == "UnsupportedKeyType"


def test_a_renewal_outside_the_cas_constraints_waits_for_a_ca_that_allows_it(start, shop, tmp_path):
    ca = new_ca(tmp_path, "-addext", f"nameConstraints=critical,excluded;DNS:admin.{shop.name}.svc")
    start(ca=ca)
    assert_openssl_accepts(ca, shop.await_answer(shop.ask(pod := shop.pod("web")))["certificateChain"])
    shop.service("admin", "web")
    eventually(shop.events, "the Event about the Service")
    assert "Its renewal will stay pending" in shop.events()[0]["message"]
    shop.api.call("DELETE", f"{shop.path}/events")

    renewal = shop.ask(pod)
    assert f'do not allow "admin.{shop.name}.svc"' in shop.await_left_pending(renewal)
    new_ca(tmp_path)
    assert_openssl_accepts(ca, shop.await_answer(renewal)["certificateChain"])


def test_a_pod_is_signed_for_once_its_ca_has_started(start, shop, tmp_path):
    later = datetime.now(UTC) + timedelta(seconds=8)
    ca = new_ca(tmp_path, "-not_before", later.strftime("%Y%m%d%H%M%SZ"))
    start(ca=ca)
    assert_openssl_accepts(ca, shop.await_answer(shop.ask(shop.pod("web")))["certificateChain"])


def test_a_root_that_ends_first_shows_in_the_gauge_and_the_event(start, shop, tmp_path):
    soon = datetime.now(UTC) + timedelta(minutes=30)
    (tmp_path / "root").mkdir()
    root = new_ca(tmp_path / "root", "-subj", "/CN=root", "-not_after", soon.strftime("%Y%m%d%H%M%SZ"))
    ca = new_ca(tmp_path, "-CA", root.cert, "-CAkey", root.key)
    ca.cert.write_text(ca.cert.read_text() + root.cert.read_text())
    replica = start(ca=ca)
    end = certificate_of(root).not_valid_after_utc.timestamp()
    assert replica.metric("csrkit_ca_expiry_timestamp_seconds", signer=WORKLOAD) == end
    assert 'the CA "CN=root" grants' in shop.await_left_pending(shop.ask(shop.pod("web")))


def test_a_custom_signers_csr_waits_for_a_ca_that_allows_it(
    start, csrkit, cluster, policy, new_request, tmp_path
):
    policy.write_text(CSR_ONLY)
    ca = new_ca(tmp_path, "-addext", "extendedKeyUsage=clientAuth")
    start(ca=ca)
    (pem := tmp_path / "web.csr").write_bytes(new_request("web", "CN=web", ["web.example.com"]).encode())
    options = [f"--policy={policy}", f"--signer={WORKLOAD}", str(pem)]
    assert csrkit("sign", *options, f"--ca-cert={ca.cert}", f"--ca-key={ca.key}", status=1) == ""

    spec = {
        "request": b64encode(pem.read_bytes()).decode(),
        "signerName": WORKLOAD,
        "usages": ["server auth"],
    }
    cluster.api.call("POST", CSRS, {"metadata": {"name": "web"}, "spec": spec})
    cluster.kubectl("certificate", "approve", "web")
    eventually(lambda: "CannotSign" in cluster.kubectl("describe", "csr", "web"), "the Event")
    assert "is not for server auth" in cluster.kubectl("describe", "csr", "web")

    def status():
        return cluster.api.call("GET", f"{CSRS}/web")["status"]

    assert (list(status()), len(status()["conditions"])) == (["conditions"], 1)
    new_ca(tmp_path)
    eventually(lambda: "certificate" in status(), "the certificate")
    assert_openssl_accepts(ca, b64decode(status()["certificate"]).decode())


def test_a_finished_or_deleted_pod_raises_no_alarm(start, csrkit, cluster, shop, policy):
    shop.service("web", "web")
    job, deleted, refused = (
        shop.pod("job"),
        shop.pod("deleted"),
        shop.pod("refused", signer="example.com/other"),
    )
    replica = start()
    assert shop.await_denial(shop.ask(refused)) == "PodMismatch"
    shop.await_leaf(shop.ask(job))
    replica.terminate()
    shop.set_phase(job, "Succeeded")
    renewal, orphan = shop.ask(job), shop.ask(deleted)
    for path in ["pods/deleted", "pods/refused", "events"]:
        shop.api.call("DELETE", f"{shop.path}/{path}")

    def assert_nothing_is_reported():
        objects = cluster.kubectl(
            "get", "podcertificaterequests,pods,services", "-n", shop.name, "-o", "yaml"
        )
        reports = csrkit("check", "-", f"--policy={policy}", "--strict", "-ojson", stdin=objects)
        assert [json.loads(line)["findings"] for line in reports.splitlines()] == [[]] * 4
        doctor = ["doctor", f"--kubeconfig={cluster.admin_kubeconfig}", "--older-than=0s"]
        assert "No request is stuck" in csrkit(*doctor)
        assert "No request is stuck" in csrkit(*doctor, f"--policy={policy}")

    assert_nothing_is_reported()
    replica = start()
    replica.await_log("not needed", 2)
    assert (shop.await_denial(renewal), shop.status(orphan), shop.events()) == ("PodEnded", {}, [])
    for outcome in ["denied", "stuck"]:
        assert replica.metric("csrkit_requests_total", signer=WORKLOAD, outcome=outcome) == 0
    assert {line["level"] for line in replica.lines()} == {"INFO"}
    assert_nothing_is_reported()


def test_deleting_a_pod_that_waits_ends_the_alarm(start, shop, policy):
    policy.write_text(policy.read_text().replace("shop-*", "shpo-*"))
    replica = start()
    shop.await_left_pending(shop.ask(shop.pod("web")))
    replica.await_that(lambda: replica.waiting(WORKLOAD, "not-allowed", KIND) == 1, "the gauge to rise")
    shop.api.call("DELETE", f"{shop.path}/pods/web")
    replica.await_that(lambda: replica.waiting(WORKLOAD, "not-allowed", KIND) == 0, "the gauge to fall")


def test_a_signing_duration_under_an_hour_is_refused(binary, start, kubeconfig, policy, ca):
    short = "--cluster-signing-duration=59m"
    command = [
        binary,
        "controller",
        f"--kubeconfig={kubeconfig}",
        short,
        *own_signer_flags(policy, WORKLOAD, ca),
    ]
    result = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert result.returncode != 0
    assert (
        "at least an hour, but the signing duration is 59 minutes (--cluster-signing-duration)"
        in result.stderr
    )

    for_pods = policy.read_text()
    policy.write_text(CSR_ONLY)
    replica = start(short)
    policy.write_text(for_pods)
    assert "at least an hour" in replica.await_log("cannot reload")["error"]
    assert replica.logged("reloaded") == []


def test_a_policy_with_too_short_a_duration_is_not_loaded(start, shop, policy):
    replica = start("--cluster-signing-duration=1h")
    policy.write_text(policy.read_text().replace("24h", "59m"))
    assert "under an hour" in replica.await_log("cannot reload")["error"]
    leaf = shop.await_leaf(shop.ask(shop.pod("web")))
    assert leaf.not_valid_after_utc - leaf.not_valid_before_utc == timedelta(hours=1)
