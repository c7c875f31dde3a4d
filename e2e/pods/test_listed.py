"""The items of a real API server's lists, which have neither `kind` nor `apiVersion`."""

import json
from base64 import b64encode

import csrkit as library
import pytest
from kubernetes import client, config

SHAPES = {
    "the list": lambda listed: listed,
    "its items": lambda listed: listed["items"],
    "one item": lambda listed: listed["items"][0],
}


def beside(cluster, shop):
    return [cluster.api.call("GET", f"{shop.path}/{kind}") for kind in ("pods", "services")]


@pytest.mark.parametrize("shape", SHAPES)
def test_the_server_takes_the_answer_to_a_listed_pod_request(cluster, shop, policy, ca, shape):
    shop.service("web", "web")
    asked = shop.ask(shop.pod("web"))
    listed = cluster.api.call("GET", shop.requests)
    assert not {"kind", "apiVersion"} & listed["items"][0].keys()

    signer = library.Authority(ca.cert, ca.key, policy=policy)
    given = SHAPES[shape](listed)
    answer = signer.sign_manifest([*(given if isinstance(given, list) else [given]), *beside(cluster, shop)])
    cluster.api.call("PUT", f"{asked.path}/status", answer)

    assert shop.await_leaf(asked).public_key() == asked.key.public_key()
    assert answer.get("apiVersion") == (listed["apiVersion"] if shape == "the list" else None)


def test_kubectl_takes_what_sign_writes_for_a_raw_list(csrkit, cluster, shop, policy, ca):
    shop.service("web", "web")
    asked = shop.ask(shop.pod("web"))
    lists = "\n".join(map(json.dumps, [cluster.api.call("GET", shop.requests), *beside(cluster, shop)]))

    flags = [f"--policy={policy}", f"--ca-cert={ca.cert}", f"--ca-key={ca.key}", "-o", "manifest"]
    cluster.kubectl(
        "replace", "--subresource=status", "-f", "-", stdin=csrkit("sign", "-", *flags, stdin=lists)
    )

    assert shop.await_leaf(asked).public_key() == asked.key.public_key()


def test_the_certificates_of_listed_objects_are_found(csrkit, cluster, shop, ca):
    pem = ca.cert.read_text()
    encoded, named = b64encode(pem.encode()).decode(), {"metadata": {"name": "one"}}
    fingerprint = library.inspect_certificate(pem).fingerprint
    connection = config.new_client_from_config(str(cluster.admin_kubeconfig))
    core, admission = client.CoreV1Api(connection), client.AdmissionregistrationV1Api(connection)
    # With no rules it is never called.
    webhook = {
        "name": "hook.example.com",
        "admissionReviewVersions": ["v1"],
        "sideEffects": "None",
        "clientConfig": {"service": {"namespace": shop.name, "name": "hook"}, "caBundle": encoded},
    }
    webhooks = "/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations"

    for path, fields, list_models in [
        (
            f"{shop.path}/secrets",
            {"data": {"ca.crt": encoded}},
            lambda: core.list_namespaced_secret(shop.name),
        ),
        (
            f"{shop.path}/configmaps",
            {"data": {"ca.crt": pem}},
            lambda: core.list_namespaced_config_map(shop.name),
        ),
        (webhooks, {"webhooks": [webhook]}, admission.list_validating_webhook_configuration),
        ("/apis/certificates.k8s.io/v1beta1/clustertrustbundles", {"spec": {"trustBundle": pem}}, None),
    ]:
        cluster.api.call("POST", path, named | fields)
        forms = [
            shape(cluster.api.call("GET", f"{path}?fieldSelector=metadata.name=one"))
            for shape in SHAPES.values()
        ]
        for text in map(json.dumps, forms):
            assert json.loads(csrkit("inspect", "-", "-o", "json", stdin=text))["fingerprint"] == fingerprint
            assert fingerprint in csrkit("inventory", "-", "-o", "json", stdin=text)
            assert csrkit("bundle", "-", stdin=text) == pem
        if list_models:
            models = list_models()
            forms += [models, models.items, models.items[0], models.to_dict(), models.items[0].to_dict()]
        for form in forms:
            assert [found.fingerprint for found in library.inspect_contents(form)] == [fingerprint]
        cluster.api.call("DELETE", f"{path}/one")
