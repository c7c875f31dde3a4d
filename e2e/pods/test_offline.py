"""The command and the wheel, on a real cluster's objects."""

import json

import csrkit as library
import pytest
from kubernetes import client, config


def test_what_sign_writes_the_api_server_takes(csrkit, cluster, shop, policy, ca, tmp_path):
    shop.service("web", "web")
    good = shop.ask(shop.pod("web"))
    bad = shop.ask(shop.pod("other", signer="example.com/other"))
    for kind in ["podcertificaterequests", "pods", "services"]:
        (tmp_path / f"{kind}.yaml").write_text(cluster.kubectl("get", kind, "-n", shop.name, "-o", "yaml"))
    files = [str(tmp_path / f"{kind}.yaml") for kind in ["services", "podcertificaterequests", "pods"]]

    alone = csrkit("check", files[1], f"--policy={policy}", "-o", "json", status=1)
    assert {json.loads(line)["findings"][0]["code"] for line in alone.splitlines()} == {"pod-missing"}
    signing = [f"--policy={policy}", f"--ca-cert={ca.cert}", f"--ca-key={ca.key}", "-o", "manifest"]
    cluster.kubectl(
        "replace", "--subresource=status", "-f", "-", stdin=csrkit("sign", *files, *signing, status=1)
    )
    assert f"web.{shop.name}.svc" in str(shop.await_leaf(good).extensions)
    assert shop.await_denial(bad) == "PodMismatch"

    answered = cluster.kubectl("get", "podcertificaterequests,pods,services", "-n", shop.name, "-o", "yaml")
    assert csrkit("sign", "-", *signing, stdin=answered) == ""


def test_the_wheel_takes_the_official_clients_models(cluster, shop, policy, ca):
    shop.service("web", "web")
    asked = shop.ask(shop.pod("web", hostname="first", subdomain="web"))
    core = client.CoreV1Api(config.new_client_from_config(str(cluster.admin_kubeconfig)))
    beside = [*core.list_namespaced_pod(shop.name).items, *core.list_namespaced_service(shop.name).items]
    objects = [cluster.api.call("GET", asked.path), *beside]

    report = library.check(objects, policy=policy)
    assert (report.verdict, report.pod) == ("accepted", f"{shop.name}/web")
    assert f"first.web.{shop.name}.svc" in report.request.dns_names
    signer = library.Authority(ca.cert, ca.key, policy=policy)
    with pytest.raises(library.Refused, match="only its node asks"):
        signer.sign(objects, requester="mallory")
    cluster.api.call("PUT", f"{asked.path}/status", signer.sign_manifest(objects))
    assert shop.await_leaf(asked).public_key() == asked.key.public_key()
