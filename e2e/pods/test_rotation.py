"""A custom signer's CA is replaced under a webhook and two pods' mutual TLS."""

import sys
from base64 import b64decode
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from threading import Event

import pytest

from ..controller.replica import eventually
from ..controller.requests import WEBHOOK
from ..harness import KeyPair, Server
from ..harness.bundles import new_ca
from ..harness.daemon import Daemon
from ..harness.manual import ROOT
from ..harness.process import LOOPBACK, free_ports
from .handshake import shake_hands
from .objects import ADMISSION, BUNDLE, marked, webhook


def replace(path, content):
    """As a kubelet updates a volume."""
    (staged := path.with_suffix(".new")).write_bytes(content)
    staged.replace(path)


@pytest.mark.parametrize("version", ["v1alpha1"])
@pytest.mark.parametrize(
    "roots", [None, ("first", "first"), ("first", "second")], ids=["root", "same root", "another root"]
)
def test_no_handshake_fails(csrkit, binary, start, cluster, shop, policy, roots, tmp_path):
    """With `roots`, the old CA and the new one are intermediates of those."""
    if roots:
        for name in set(roots):
            new_ca(csrkit, tmp_path / name, name)
        for name, root in zip(("own", "next"), roots, strict=True):
            new_ca(csrkit, tmp_path / name, "own", issuer=tmp_path / root)
    else:
        new_ca(csrkit, tmp_path / "own", "own")
    first_step = ["start", f"--ca-dir={tmp_path}/next"] if roots else ["start"]
    ca = KeyPair(tmp_path / "own/ca.crt", tmp_path / "own/ca.key")
    policy.write_text(
        policy.read_text() + (ROOT / "examples/policies/webhooks.yaml").read_text().split("signers:\n")[1]
    )
    replica = start(
        "--controllers=csrsigning,csrapproving,trustpublishing",
        f"--signer-ca={WEBHOOK}={ca.cert},{ca.key}",
        ca=ca,
    )
    cluster.grant(f"system:serviceaccounts:{shop.name}", "cluster-admin")
    shop.service("db", "db")
    shop.service("web", None, type="ExternalName", externalName=LOOPBACK, clusterIP=None)
    pods = {name: shop.pod(name, name) for name in ("web", "db")}
    cluster.api.call("POST", f"{shop.path}/configmaps", {"metadata": marked("cas", WEBHOOK)})
    mounted, bundle, hook = (tmp_path / name for name in ("mounted.crt", "bundle.crt", "hook.pem"))

    def renew_pods():
        for name, pod in pods.items():
            replace(tmp_path / f"{name}.pem", shop.mount(shop.ask(pod), tmp_path / "next.pem").read_bytes())

    def has_mounted_trust():
        in_map = cluster.api.call("GET", f"{shop.path}/configmaps/cas").get("data", {}).get("ca.crt")
        in_bundles = [each["spec"]["trustBundle"] for each in cluster.api.call("GET", BUNDLE)["items"]]
        if [in_map, *in_bundles] != [ca.cert.read_text()] * 3:
            return False
        for path in (mounted, bundle):
            replace(path, in_map.encode())
        return True

    def mount_secret():
        data = cluster.api.call("GET", f"{shop.path}/secrets/web-tls")["data"]
        replace(hook, b64decode(data["tls.crt"]) + b64decode(data["tls.key"]))

    def keep_calling():
        api, count = cluster.new_api(), 0
        while not is_over.wait(0.05):
            shake_hands(tmp_path / "web.pem", tmp_path / "db.pem", bundle, f"db.{shop.name}.svc")
            api.call("POST", f"{shop.path}/configmaps?dryRun=All", {"metadata": {"name": "probe"}})
            count += 1
        return count

    eventually(has_mounted_trust, "the first CA")
    renew_pods()
    flags = [
        f"--kubeconfig={cluster.write_service_account_kubeconfig(shop.name, 'web')}",
        *(f"--signer={WEBHOOK}", f"--policy={policy}", f"--dns=web.{shop.name}.svc"),
        *(f"--secret={shop.name}/web-tls", f"--certificate-authority={mounted}"),
    ]
    [port], is_over, hooks = free_ports(1), Event(), f"{ADMISSION}/validatingwebhookconfigurations"
    with ExitStack() as running:
        running.callback((agent := Daemon(binary, "rotate", flags, tmp_path)).stop)
        agent.await_log("stored")
        mount_secret()
        server = Server(
            [sys.executable, f"{ROOT}/examples/webhook/server.py", str(port), str(hook), str(hook)], tmp_path
        )
        running.callback(server.stop)
        config = webhook(
            "web",
            clientConfig={"service": {"namespace": shop.name, "name": "web", "port": port}},
            namespaceSelector={"matchLabels": {"kubernetes.io/metadata.name": shop.name}},
            rules=[
                {
                    "apiGroups": [""],
                    "apiVersions": ["v1"],
                    "operations": ["CREATE"],
                    "resources": ["configmaps"],
                }
            ],
        )
        cluster.api.call("POST", hooks, {"metadata": marked("rotated", WEBHOOK), "webhooks": [config]})
        running.callback(cluster.api.call, "DELETE", f"{hooks}/rotated")
        probe = ("-n", shop.name, "create", "configmap", "probe", "--dry-run=server")

        def is_called():
            with suppress(RuntimeError):
                cluster.kubectl(*probe)
            return "POST" in server.log.read_text()

        eventually(is_called, "the webhook")
        calls = running.enter_context(ThreadPoolExecutor(1)).submit(keep_calling)
        running.callback(is_over.set)
        for step in [first_step, ["switch"], ["finish", "--assume-renewed"]]:
            csrkit("ca", "rotate", str(ca.cert.parent), *step)
            eventually(has_mounted_trust, "the published trust")
            if step == ["switch"]:
                agent.await_log("stored", 2)
                mount_secret()
                renew_pods()
            is_over.wait(2)
        is_over.set()
        assert calls.result() > 20
    assert ca.cert.read_text().count("BEGIN") == (2 if roots else 1)
    assert [line for line in replica.lines() if "alarm" in line] == []
