import json
from dataclasses import replace
from datetime import timedelta

import pytest

from ..harness import KeyPair
from .install import ROOT, install
from .replica import own_signer_flags, signing_flags
from .requests import WEBHOOK

POLICY = ROOT / "examples/policies/webhooks.yaml"
GENERAL = "--cluster-signing-cert-file={cert} --cluster-signing-key-file={key}"
SERVING_CERT = "--cluster-signing-kubelet-serving-cert-file={cert}"
SERVING_KEY = "--cluster-signing-kubelet-serving-key-file={key}"


@pytest.mark.parametrize(
    ("flags", "complaint"),
    [
        (
            f"{GENERAL} {SERVING_CERT} {SERVING_KEY}",
            "cannot specify --cluster-signing-{cert,key}-file and other --cluster-signing-*-file flags"
            " at the same time",
        ),
        (SERVING_CERT, '"cluster-signing-kubelet-serving": cannot specify cert without key'),
        (SERVING_KEY, '"cluster-signing-kubelet-serving": cannot specify key without cert'),
        ("--cluster-signing-cert-file={cert}.gone --cluster-signing-key-file={key}", "signer.crt.gone"),
        (f"{GENERAL} --cluster-signing-duration=soon", "soon"),
        (f"{GENERAL} --controllers=csrsinging", "csrsinging"),
        (f"{GENERAL} --context=elsewhere", "elsewhere"),
        (f"{GENERAL} --policy={{cert}}", "signer.crt"),
        ("--node-ip-range=10.0.0.0/33", "10.0.0.0/33"),
        (f"{GENERAL} --node-dns-name=a.example.com", "--node-ip-range"),
        ("--policy={policy} --signer-ca=example.com/webhook", "--signer-ca"),
        ("--policy={policy} --signer-ca=example.com/unlisted={cert},{key}", "example.com/unlisted"),
    ],
)
def test_a_wrong_call_is_named(run_to_end, ca, flags, complaint):
    filled = [flag.format(cert=ca.cert, key=ca.key, policy=POLICY) for flag in flags.split()]
    result = run_to_end("controller", *filled)
    assert result.returncode == 2
    assert complaint in result.stderr


def test_an_expired_ca_is_refused(run_to_end, new_ca):
    result = run_to_end("controller", *signing_flags(new_ca("old", lifetime=timedelta(minutes=-1))))
    assert result.returncode == 2
    assert "expired" in result.stderr


def test_a_key_of_another_ca_is_refused(run_to_end, ca, new_ca):
    result = run_to_end("controller", *signing_flags(KeyPair(ca.cert, new_ca("other").key)))
    assert result.returncode == 2
    assert str(ca.cert) in result.stderr


def test_context_picks_the_credentials(requests, start, base, ca, tmp_path):
    config = json.loads(base.kubeconfig.read_text())
    config["users"].append({"name": "nobody", "user": {"token": "wrong"}})
    config["contexts"].append({"name": "nobody", "context": {"cluster": "test", "user": "nobody"}})
    path = tmp_path / "kubeconfig"
    path.write_text(json.dumps(config | {"current-context": "nobody"}))
    replica = start(*signing_flags(ca), "--context=test", installation=replace(base, kubeconfig=path))
    name = requests.approved("alice")
    assert replica.await_log("issued")["request"] == name


def test_each_missing_permission_is_named(start, ca, new_ca):
    replica = start(
        *signing_flags(ca),
        *own_signer_flags(POLICY, WEBHOOK, new_ca("own")),
        "--node-ip-range=10.0.0.0/16",
        "--controllers=csrsigning,csrapproving,csrcleaner",
        ready=False,
    )
    lacking = [
        ("list", "nodes"),
        ("watch", "nodes"),
        ("list", "servicecidrs"),
        ("list", "services"),
        ("list", "endpointslices"),
        ("get", "endpoints"),
        ("approve", "kubernetes.io/kubelet-serving"),
        ("approve", WEBHOOK),
        ("sign", WEBHOOK),
        ("delete", "certificatesigningrequests"),
        ("list", "configmaps in namespace kube-public"),
        ("watch", "configmaps in namespace kube-public"),
    ]
    replica.await_log("missing permission", len(lacking))
    lines = replica.logged("missing permission")
    assert {line["level"] for line in lines} == {"WARN"}
    named = [line["permission"] for line in lines]
    assert [sum(verb in text.split() and what in text for text in named) for verb, what in lacking] == [
        1
    ] * len(named)


def test_a_grant_for_a_whole_domain_is_enough(cluster, requests, start, ca, new_ca):
    installation = install(cluster, "domain", ["own-signers"], ["example.com/*"])
    replica = start(
        *signing_flags(ca), *own_signer_flags(POLICY, WEBHOOK, new_ca("own")), installation=installation
    )
    requests.await_certificate(requests.approved("alice"), ca)
    assert replica.logged("missing permission") == []


@pytest.mark.parametrize("shared", [True, False])
def test_it_warns_of_an_own_signer_with_a_built_in_signers_ca(start, with_own_signers, ca, new_ca, shared):
    own = new_ca("own")
    if shared:
        own.cert.write_bytes(ca.cert.read_bytes())
        own.key.write_bytes(ca.key.read_bytes())
    replica = start(
        *signing_flags(ca), *own_signer_flags(POLICY, WEBHOOK, own), installation=with_own_signers
    )
    levels = {line["level"] for line in replica.lines() if "shares its CA" in line["message"]}
    assert levels == ({"WARN"} if shared else set())


@pytest.mark.parametrize("below", [False, True])
def test_it_warns_of_an_own_signer_with_the_clusters_ca(cluster, start, with_own_signers, below):
    own = cluster.authority.subordinate("own") if below else cluster.ca
    replica = start(*own_signer_flags(POLICY, WEBHOOK, own), installation=with_own_signers)
    assert any("shares its CA with the API server" in line["message"] for line in replica.lines())
