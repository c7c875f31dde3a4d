"""What the chart makes of its values, with no cluster."""

import re

import pytest

from .helm import only
from .values import BUILTIN, MONITORING, ON, PODS, SERVING_APPROVAL, TRUST, own_signer

HOOKS = ON | own_signer("webhook")
IN_VAULT = {"ownSigners": ON | own_signer("webhook", configMapName="ca", key="hashivault://hooks")}
POLICY = "version: 1\nsigners:\n  - {name: %s, usages: {required: [client auth]}}\n"


@pytest.mark.parametrize(
    ("values", "why"),
    [
        ({}, "there is nothing to do"),
        ({"builtinSigner": ON}, "builtinSigner"),
        ({"builtinSigners": {"enabled": "false"}}, "boolean"),
        ({"builtinSigners": ON | {"signers": []}}, "signers"),
        ({"builtinSigners": ON | {"ca": {"secretName": ""}}}, "needs a secretName"),
        ({"builtinSigners": ON | {"approveClients": False}} | SERVING_APPROVAL, "approveClients"),
        ({"servingApproval": ON}, "servingApproval.ipRanges"),
        ({"servingApproval": ON | {"ipRanges": ["my nodes"]}}, "ipRanges"),
        ({"ownSigners": ON}, "--set-file"),
        ({"ownSigners": ON | {"policy": "policy.yaml"}}, "--set-file"),
        ({"ownSigners": ON | {"policy": POLICY % "example.com/*"}}, "cannot be a custom signer's name"),
        ({"ownSigners": ON | {"policy": POLICY % "kubernetes.io/a"}}, "cannot be a custom signer's name"),
        ({"ownSigners": ON | {"policy": POLICY % "example.com/a"}} | BUILTIN, "needs a CA"),
        ({"ownSigners": HOOKS | {"policy": POLICY % "example.com/a"}}, "does not define"),
        (BUILTIN | {"pods": ON}, "pods needs ownSigners.enabled"),
        (TRUST | {"pods": ON}, "pods needs ownSigners.enabled"),
        ({"ownSigners": HOOKS | {"cas": {}}, "pods": ON}, "a CA in ownSigners.cas"),
        (PODS | {"pods": {"enabled": False}}, "needs pods.enabled"),
        ({"ownSigners": HOOKS | {"cas": {}}, "trust": ON}, "trust needs a CA"),
        (TRUST | BUILTIN, "a release of its own"),
        ({"ownSigners": ON | own_signer("webhook", configMapName="ca")}, "holds no key"),
        (IN_VAULT, "outsideKeys.enabled"),
        (IN_VAULT | {"outsideKeys": ON}, "outsideKeys.vault.address"),
        (BUILTIN | {"metrics": {"alerts": ON}}, "serviceMonitor.enabled"),
    ],
)
def test_values_that_cannot_work_are_refused(render, values, why):
    with pytest.raises(RuntimeError, match=re.escape(why)):
        render(values)


def test_values_stay_text(render):
    odd = 'a:b#"{{x}}"$(HOME)'
    policy = f"\n  \n# {odd}\t\u00e9\n---\n{HOOKS['policy']}\n\n".replace("\n", "\r\n")
    values = {
        "servingApproval": ON | {"ipRanges": ["fd00::/64"], "dnsNames": [odd]},
        "ownSigners": ON | own_signer("webhook", secretName="true") | {"policy": policy},
        "outsideKeys": ON | {"vault": {"namespace": "no", "tlsServerName": "vault.example"}},
        "leaseName": "1e3",
        "podLabels": {"on": "0123", "app.kubernetes.io/name": "other"},
        "extraArgs": ["--event-ttl=$(TTL)"],
    }
    objects = render(values, release="007", namespace="123")
    assert {each["metadata"].get("namespace") for each in objects} == {"123", "default", "kube-public", None}
    assert only(objects, "ConfigMap")["data"] == {"policy.yaml": policy}
    template = only(objects, "Deployment")["spec"]["template"]
    ours = {"app.kubernetes.io/name": "csrkit", "app.kubernetes.io/instance": "007"}
    assert template["metadata"]["labels"] == ours | {"on": "0123"}
    [container] = template["spec"]["containers"]
    flags = {"--node-ip-range=fd00::/64", f"--node-dns-name={odd.replace('$', '$$')}", "--event-ttl=$(TTL)"}
    assert flags <= set(container["args"])
    assert container["env"] == [
        {"name": "VAULT_NAMESPACE", "value": "no"},
        {"name": "VAULT_TLS_SERVER_NAME", "value": "vault.example"},
    ]
    assert template["spec"]["volumes"][1]["secret"]["secretName"] == "true"
    assert ["1e3"] in [rule.get("resourceNames") for each in objects for rule in each.get("rules", [])]


def test_the_values_of_a_job_that_is_off_change_nothing(render):
    off = {"enabled": False}
    unused = {
        "servingApproval": SERVING_APPROVAL["servingApproval"] | off,
        "ownSigners": HOOKS | off,
        "outsideKeys": {"vault": {"address": "https://vault.example.com", "reviewOwnToken": True}},
    }
    objects = render(BUILTIN)
    assert render(BUILTIN | unused) == objects
    assert "example" not in str(objects)


def test_signing_programs_get_a_limit_and_one_temporary_folder(render):
    def container(more):
        objects = render(BUILTIN | {"outsideKeys": ON | {"maxPrograms": 1}} | more)
        return only(objects, "Deployment")["spec"]["template"]["spec"]["containers"][0]

    def temporary(more):
        return [each["name"] for each in container(more)["volumeMounts"] if "/tmp" in each["mountPath"]]

    assert "--max-signing-programs=1" in container({})["args"]
    assert temporary({}) == ["csrkit-tmp"]
    assert temporary({"extraVolumeMounts": [{"name": "mine", "mountPath": "/tmp/"}]}) == ["mine"]


def test_the_budget_and_the_monitor_find_the_pods(render):
    objects = render(BUILTIN | MONITORING)
    labels = only(objects, "Deployment")["spec"]["template"]["metadata"]["labels"]
    service, monitor = only(objects, "Service"), only(objects, "ServiceMonitor")["spec"]
    assert only(objects, "PodDisruptionBudget")["spec"]["selector"]["matchLabels"] == labels
    assert service["spec"]["selector"] == labels
    assert monitor["selector"]["matchLabels"] == service["metadata"]["labels"]
    assert monitor["endpoints"][0]["port"] == service["spec"]["ports"][0]["name"]


def test_a_lone_replica_has_no_budget(render):
    assert "PodDisruptionBudget" not in str(render(BUILTIN | {"replicas": 1}))
