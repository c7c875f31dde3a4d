"""Each job alone, installed by Helm and done by a pod that has exactly the rights listed here."""

import os
import re
import subprocess
from base64 import b64decode
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from ..controller.install import rights
from ..controller.requests import (
    CLIENT,
    KUBELET,
    SERVING,
    WEBHOOK,
    certificate_of,
    new_spec,
    node,
    node_subject,
    service_account,
)
from ..harness import KeyPair
from ..harness.bundles import find_bundles, new_ca
from ..harness.daemon import eventually
from ..harness.key_stores import Vault
from ..harness.process import isolated_environment
from ..pods.handshake import shake_hands
from ..pods.node import NODE, WORKLOAD, Namespace
from ..pods.objects import ADMISSION, BUNDLE, marked, webhook
from .helm import Helm, only
from .values import BUILTIN, MONITORING, ON, OWN_SIGNERS, PODS, SERVING_APPROVAL, TRUST, own_signer


def may(verbs, *resources):
    return {f"{verb} {resource}" for verb in verbs.split() for resource in resources}


CSRS = "certificatesigningrequests"
READS = may("list watch", CSRS)
SIGNS = READS | may("update", f"{CSRS}/status")
APPROVES = READS | may("update", f"{CSRS}/approval")
EVENTS = may("create patch", "events")
# Every account may read the ClusterTrustBundles, so that right is not among those that are compared.
READS_BUNDLES = may("list watch", "configmaps")
FOR_WEBHOOKS = SIGNS | APPROVES | may("sign approve", f"signers {WEBHOOK}")


@pytest.fixture
def assert_rights(cluster, namespace):
    def check(everywhere, in_default=EVENTS, lease="csrkit-controller", in_public=frozenset()):
        account = f"{namespace}:csrkit-{namespace}-controller"
        leases = may("create", "leases") | may("get update", f"leases {lease}")
        assert rights(cluster, account, "kube-system") == everywhere
        assert rights(cluster, account, "default") == everywhere | in_default
        assert rights(cluster, account, "kube-public") == everywhere | in_public
        assert rights(cluster, account, namespace) == everywhere | leases

    return check


def ask_for_webhook(requests):
    return requests.create("hook", new_spec(WEBHOOK, "", ["hook.shop.svc"]), service_account("shop"))


def test_built_in_signers(cluster, requests, deploy, put_ca, assert_rights):
    ca = put_ca("csrkit-ca")
    cluster.grant("system:nodes", f"system:certificates.k8s.io:{CSRS}:selfnodeclient")
    deploy(BUILTIN | {"signingDuration": "2h"})
    renewal = requests.create("renewal", new_spec(KUBELET, node_subject("a")), node("a"))
    serving = requests.approved("serving", new_spec(SERVING, node_subject("a"), ["a"]))
    for name in [renewal, serving, requests.approved("alice")]:
        leaf = requests.await_certificate(name, ca)
        assert leaf.not_valid_after_utc <= datetime.now(UTC) + timedelta(hours=2)
    signs = may("sign", *(f"signers {name}" for name in (CLIENT, KUBELET, SERVING)))
    assert_rights(SIGNS | APPROVES | signs | {f"approve signers {KUBELET}", "create subjectaccessreviews"})


def test_the_pod_is_confined_follows_its_secret_and_gives_up_its_lease(
    cluster, namespace, requests, deploy, put_ca, assert_rights
):
    put_ca("csrkit-ca")
    pod = deploy({"builtinSigners": ON | {"approveClients": False}})
    process = Path(f"/proc/{pod.pid}")
    status = dict(line.split(":\t", 1) for line in (process / "status").read_text().splitlines())
    assert (int(status["CapEff"], 16), status["NoNewPrivs"]) == (0, "1")
    assert "65532" in status["Uid"] + (process / "uid_map").read_text()
    assert os.statvfs(process / "root").f_flag & os.ST_RDONLY
    assert not (process / "root/tmp").exists()

    ca = put_ca("csrkit-ca")
    pod.write_volumes()
    pod.await_log("reloaded")
    requests.await_certificate(requests.approved("alice"), ca)
    assert_rights(SIGNS | may("sign", *(f"signers {name}" for name in (CLIENT, KUBELET, SERVING))))

    lease = f"/apis/coordination.k8s.io/v1/namespaces/{namespace}/leases/csrkit-controller"
    assert cluster.api.call("GET", lease)["spec"]["holderIdentity"]
    assert pod.terminate() == 0
    assert not cluster.api.call("GET", lease)["spec"].get("holderIdentity")


def test_two_releases_cannot_share_a_lease(cluster, namespace, tmp_path):
    helm = Helm(tmp_path, cluster.admin_kubeconfig)
    helm.install("first", namespace, BUILTIN)
    with pytest.raises(RuntimeError, match="csrkit-leader-election"):
        helm.install("second", namespace, SERVING_APPROVAL)
    helm.install("second", namespace, SERVING_APPROVAL | {"leaseName": "second"})


def test_the_cleaner(requests, deploy, assert_rights):
    for name, minutes in [("old", 65), ("recent", 5)]:
        then = datetime.now(UTC) - timedelta(minutes=minutes)
        requests.create(name, new_spec(CLIENT, "CN=a"))
        requests.decide(name, "Denied", lastUpdateTime=f"{then:%Y-%m-%dT%H:%M:%SZ}")
    deploy({"cleaner": ON})
    eventually(lambda: requests.all().keys() == {"recent"}, "the old request to go")
    assert_rights(READS | may("delete", CSRS))


def test_serving_approval(cluster, requests, deploy, assert_rights):
    more = {"ipExcludes": ["10.0.5.0/24"], "dnsNames": ["{node}.nodes.example.com"]}
    for name, address in [("good", "10.0.0.1"), ("excluded", "10.0.5.1")]:
        names = {"InternalIP": address, "InternalDNS": f"{name}.nodes.example.com"}
        status = {"addresses": [{"type": kind, "address": each} for kind, each in names.items()]}
        cluster.api.call("POST", "/api/v1/nodes", {"metadata": {"name": name}, "status": status})
        requests.create(name, new_spec(SERVING, node_subject(name), list(names.values())), node(name))
    deploy({"servingApproval": SERVING_APPROVAL["servingApproval"] | more})
    requests.await_condition("good", "Approved")
    assert "--node-ip-exclude" in requests.await_left_pending("excluded")
    reads = may("list watch", "nodes") | may("list", "servicecidrs", "services", "endpointslices")
    assert_rights(APPROVES | reads | {"get endpoints kubernetes", f"approve signers {SERVING}"})


def test_own_signers(requests, deploy, put_ca, assert_rights):
    ca = put_ca("webhook-ca")
    deploy(OWN_SIGNERS)
    requests.await_certificate(ask_for_webhook(requests), ca)
    assert_rights(FOR_WEBHOOKS, in_public=READS_BUNDLES)


@pytest.fixture(scope="module")
def shop(control_plane):
    control_plane.api.call("POST", "/api/v1/nodes", {"metadata": {"name": NODE}})
    namespace = Namespace(control_plane.api, "shop")
    namespace.service("web", "web")
    return namespace


def test_pods(shop, deploy, put_ca, assert_rights):
    ca = put_ca("workload-ca")
    asked = shop.ask(shop.pod("web-0"))
    deploy(PODS)
    shop.await_leaf(asked).verify_directly_issued_by(certificate_of(ca))
    reads = may("list watch", "podcertificaterequests", "pods", "services")
    assert_rights(
        SIGNS | EVENTS | reads | {"update podcertificaterequests/status", f"sign signers {WORKLOAD}"},
        in_public=READS_BUNDLES,
    )


def test_a_pod_is_told_that_its_signer_has_no_pods_rule_yet(cluster, shop, deploy, put_ca):
    put_ca("webhook-ca")
    asked = shop.ask(shop.pod("early", signer=WEBHOOK), signerName=WEBHOOK)
    deploy(OWN_SIGNERS | {"pods": ON})
    assert "has no pods rule" in shop.await_left_pending(asked)
    cluster.api.call("DELETE", asked.path)


def test_pods_accept_each_other_with_an_intermediate_in_the_secret(
    csrkit, cluster, namespace, shop, deploy, tmp_path
):
    new_ca(csrkit, tmp_path / "offline", "root")
    ca = new_ca(csrkit, tmp_path / "own", "own", issuer=tmp_path / "offline")
    cluster.kubectl(
        "-n", namespace, "create", "secret", "tls", "workload-ca", f"--cert={ca.cert}", f"--key={ca.key}"
    )
    deploy(PODS | {"trust": ON})
    client, server = (shop.mount(shop.ask(shop.pod(name)), tmp_path / f"{name}.pem") for name in ("a", "b"))
    [bundle] = find_bundles(cluster.api).values()
    (trusted := tmp_path / "trusted.crt").write_text(bundle)
    shake_hands(client, server, trusted, "web.shop.svc")


def test_trust_alone_has_no_key(cluster, deploy, put_ca, assert_rights):
    pem = put_ca("webhook-ca").cert.read_text()
    maps, hooks = "/api/v1/namespaces/default/configmaps", f"{ADMISSION}/validatingwebhookconfigurations"
    cluster.api.call("POST", maps, {"metadata": marked("trust", WEBHOOK)})
    cluster.api.call("POST", hooks, {"metadata": marked("trust", WEBHOOK), "webhooks": [webhook("hook")]})
    pod = deploy(TRUST | {"leaseName": "trust"})

    def published():
        [hook] = cluster.api.call("GET", f"{hooks}/trust")["webhooks"]
        return [
            cluster.api.call("GET", f"{maps}/trust").get("data", {}).get("ca.crt"),
            b64decode(hook["clientConfig"].get("caBundle", "")).decode(),
            *(each["spec"]["trustBundle"] for each in cluster.api.call("GET", BUNDLE)["items"]),
        ]

    eventually(lambda: published() == [pem] * 3, "the CA in each place")
    assert list(pod.root.rglob("*.key")) == []
    holders = ["configmaps", "apiservices", "customresourcedefinitions"]
    holders += ["mutatingwebhookconfigurations", "validatingwebhookconfigurations"]
    # Every account may read the bundles.
    publishes = may("list watch patch", *holders) | may("create patch", "clustertrustbundles") | EVENTS
    assert_rights(
        publishes | {f"attest signers {WEBHOOK}"},
        in_default=set(),
        lease="trust",
        in_public={"create configmaps"},
    )


@pytest.fixture
def vault(tmp_path):
    running = Vault(tmp_path)
    yield running
    running.server.stop()


def test_a_key_in_vault(cluster, namespace, requests, deploy, assert_rights, vault, binary, tmp_path):
    key = vault.new_key()
    new_ca = [binary, "ca", "new", "--cn=hooks", f"--out={tmp_path}/ca", f"--key=hashivault://{key}"]
    subprocess.run(new_ca, env=isolated_environment() | vault.as_root, check=True)
    rules = f"""path "transit/sign/{key}" {{ capabilities = ["update"] }}
        path "transit/keys/{key}" {{ capabilities = ["read"] }}"""
    vault.call("sys/policies/acl/signer", policy=rules)
    vault.call("sys/auth/kubernetes", type="kubernetes")
    server = {"kubernetes_host": cluster.url, "kubernetes_ca_cert": cluster.ca.cert.read_text()}
    vault.call("auth/kubernetes/config", disable_local_ca_jwt=True, **server)
    account = {"bound_service_account_names": "*", "bound_service_account_namespaces": namespace}
    vault.call("auth/kubernetes/role/csrkit", token_policies="signer", **account)
    for name, file in [("hooks", tmp_path / "ca/ca.crt"), ("vault", Path(vault.address["VAULT_CACERT"]))]:
        body = {"metadata": {"name": name}, "data": {"ca.crt": file.read_text()}}
        cluster.api.call("POST", f"/api/v1/namespaces/{namespace}/configmaps", body)

    store = {"address": vault.address["VAULT_ADDR"], "caConfigMapName": "vault", "reviewOwnToken": True}
    signer = own_signer("webhook", configMapName="hooks", key=f"hashivault://{key}?role=csrkit")
    deploy({"ownSigners": ON | signer, "outsideKeys": ON | {"vault": store}})
    requests.await_certificate(ask_for_webhook(requests), KeyPair(tmp_path / "ca/ca.crt", tmp_path / "none"))
    assert_rights(FOR_WEBHOOKS | {"create tokenreviews"}, in_public=READS_BUNDLES)


def test_the_jobs_combine_and_serve_each_metric_of_the_alerts(requests, deploy, put_ca, render):
    cluster_ca, webhook_ca, _ = (put_ca(f"{name}-ca") for name in ("csrkit", "webhook", "workload"))
    hooks, pods = own_signer("webhook"), own_signer("workload")
    both = {
        "policy": hooks["policy"] + pods["policy"].partition("signers:\n")[2],
        "cas": hooks["cas"] | pods["cas"],
    }
    pod = deploy(
        BUILTIN | SERVING_APPROVAL | {"ownSigners": ON | both, "pods": ON, "trust": ON, "cleaner": ON}
    )
    requests.await_certificate(requests.approved("alice"), cluster_ca)
    requests.await_certificate(ask_for_webhook(requests), webhook_ca)
    alerts = only(render(BUILTIN | MONITORING), "PrometheusRule")
    used = set(re.findall(r"csrkit_\w+", str(alerts)))
    pod.await_that(lambda: used <= set(re.findall(r"^\w+", pod.get("/metrics")[1], re.M)), str(used))
