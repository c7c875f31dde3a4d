"""`trustpublishing`, with the RBAC of deploy/."""

import json
import sys
from base64 import b64decode

import pytest

from ..controller.replica import eventually
from ..controller.requests import WEBHOOK, certificate_of
from ..harness import KeyPair, Server
from ..harness.api import ApiError
from ..harness.bundles import find_bundles, new_ca
from ..harness.daemon import Daemon
from ..harness.manual import ROOT
from ..harness.pki import Authority, write_new_key
from ..harness.process import LOOPBACK, free_ports
from .handshake import shake_hands
from .objects import ADMISSION, BUNDLE, SERVICE, marked, webhook

PUBLISH = "--controllers=trustpublishing"
REAL_SERVER = pytest.mark.parametrize("version", ["v1alpha1"])


def blocks(pem):
    return set(pem.split("-----BEGIN")[1:])


@pytest.fixture
def create(cluster):
    made = []

    def post(collection, body):
        cluster.api.call("POST", collection, body)
        made.append(f"{collection}/{body['metadata']['name']}")
        return made[-1]

    yield post
    for path in made:
        cluster.api.call("DELETE", path)


def published(cluster):
    return [blocks(item["spec"]["trustBundle"]) for item in cluster.api.call("GET", BUNDLE)["items"]]


def test_the_bundle_follows_the_file_and_is_put_back(start, cluster, ca, tmp_path):
    first, second = ca.cert.read_text(), Authority(tmp_path, "next").files.cert.read_text()
    replica = start(PUBLISH)
    eventually(lambda: published(cluster) == [blocks(first)], "the bundle")
    ca.cert.write_text(first + second + ca.key.read_text())
    eventually(lambda: published(cluster) == [blocks(first + second)], "the second CA")

    changed = cluster.api.call("GET", BUNDLE)["items"][0]
    changed["spec"]["trustBundle"] = second
    cluster.api.call("PUT", f"{BUNDLE}/{changed['metadata']['name']}", changed)
    eventually(lambda: published(cluster) == [blocks(first + second)], "the bundle to be fixed")
    cluster.api.call("DELETE", BUNDLE)
    eventually(lambda: published(cluster) == [blocks(first + second)], "the bundle to be made again")
    assert replica.logged("missing permission") == []


@REAL_SERVER
def test_no_bad_file_is_published(start, cluster, ca, tmp_path):
    first, second = ca.cert.read_text(), Authority(tmp_path, "next").files.cert.read_text()
    replica = start("--controllers=csrsigning,trustpublishing")
    eventually(lambda: published(cluster), "the bundle")
    for number, bad in enumerate(["", first + second[:300], first + second[:14], second], 1):
        ca.cert.write_text(bad)
        replica.await_log("cannot publish the CAs", number)
        assert published(cluster) == [blocks(first)]
    replica.await_that(
        lambda: replica.metric("csrkit_stale_trust_objects", resource="files") == 1, "the gauge"
    )


@REAL_SERVER
def test_each_kind_gets_the_cas_and_nothing_else_changes(start, cluster, create, shop, ca, tmp_path):
    maps = f"{shop.path}/configmaps"
    conversion = {
        "strategy": "Webhook",
        "webhook": {"clientConfig": SERVICE, "conversionReviewVersions": ["v1"]},
    }
    schema = {"openAPIV3Schema": {"type": "object"}}
    definition = {
        "group": "example.com",
        "scope": "Cluster",
        "names": {"kind": "Thing", "plural": "things"},
        "versions": [{"name": "v1", "served": True, "storage": True, "schema": schema}],
        "conversion": conversion,
    }
    api = SERVICE | {
        "group": "api.example.com",
        "version": "v1",
        "groupPriorityMinimum": 1,
        "versionPriority": 1,
    }
    hooks = {"metadata": marked("hooks"), "webhooks": [webhook("a"), webhook("b")]}
    targets = [
        create(maps, {"metadata": marked("empty")}),
        create(maps, {"metadata": marked("full"), "data": {"ca.crt": "old", "other": "kept"}}),
        create(f"{ADMISSION}/validatingwebhookconfigurations", hooks),
        create(f"{ADMISSION}/mutatingwebhookconfigurations", hooks),
        create(
            "/apis/apiregistration.k8s.io/v1/apiservices",
            {"metadata": marked("v1.api.example.com"), "spec": api},
        ),
        create(
            "/apis/apiextensions.k8s.io/v1/customresourcedefinitions",
            {"metadata": marked("things.example.com"), "spec": definition},
        ),
    ]
    bystanders = [
        create(maps, {"metadata": marked("unlabelled") | {"labels": {}}}),
        create(maps, {"metadata": marked("anothers", "example.com/other")}),
        create(maps, {"metadata": marked("nobodys") | {"annotations": {}}}),
    ]

    def split(path):
        """The CAs in an object, and all the rest of it."""
        found = []

        def take(fields):
            found.extend(b64decode(fields.pop(key)).decode() for key in ["caBundle"] if key in fields)
            found.extend(fields.pop(key) for key in ["ca.crt"] if key in fields)
            bookkeeping = ("managedFields", "resourceVersion", "generation", "status")
            return {key: value for key, value in fields.items() if key not in bookkeeping and value != {}}

        rest = json.loads(json.dumps(cluster.api.call("GET", path)), object_hook=take)
        return [blocks(pem) for pem in found], rest

    def hold(pem):
        return [split(path)[0] for path in targets] == [[blocks(pem)] * count for count in (1, 1, 2, 2, 1, 1)]

    before = [split(path)[1] for path in targets] + [cluster.api.call("GET", path) for path in bystanders]
    replica = start(PUBLISH)
    eventually(lambda: hold(ca.cert.read_text()), "the CA everywhere")
    ca.cert.write_text(both := ca.cert.read_text() + Authority(tmp_path, "next").files.cert.read_text())
    eventually(lambda: hold(both), "both CAs everywhere")
    cluster.api.call("PUT", targets[0], {"metadata": marked("empty")})
    eventually(lambda: hold(both), "the CAs to be put back")

    assert [split(path)[1] for path in targets] + [
        cluster.api.call("GET", path) for path in bystanders
    ] == before
    assert "lacks the annotation" in replica.await_log("cannot publish")["error"]
    replica.await_that(lambda: bool(replica.metric("csrkit_stale_tenant_configmaps")), "the tenants' gauge")
    assert replica.metric("csrkit_stale_trust_objects", resource="configmaps") == 0


@REAL_SERVER
def test_a_webhook_is_called_after_its_secret_was_renewed_twice(
    start, binary, cluster, create, shop, ca, tmp_path
):
    policy = ROOT / "examples/policies/webhooks.yaml"
    start(
        "--controllers=csrsigning,csrapproving,trustpublishing",
        "--cluster-signing-duration=12s",
        signer=WEBHOOK,
        policy=policy,
    )
    cluster.grant(f"system:serviceaccounts:{shop.name}", "system:node-bootstrapper")
    account = f"--serviceaccount={shop.name}:web"
    cluster.kubectl(
        "-n", shop.name, "create", "role", "tls", "--verb=get,create,update", "--resource=secrets"
    )
    cluster.kubectl("-n", shop.name, "create", "rolebinding", "tls", "--role=tls", account)
    flags = [
        f"--kubeconfig={cluster.write_service_account_kubeconfig(shop.name, 'web')}",
        *(f"--signer={WEBHOOK}", f"--policy={policy}", f"--dns=web.{shop.name}.svc"),
        *(f"--secret={shop.name}/web-tls", f"--certificate-authority={ca.cert}"),
    ]
    [port] = free_ports(1)
    shop.service("web", None, type="ExternalName", externalName=LOOPBACK, clusterIP=None)
    hook = webhook(
        "web",
        clientConfig={"service": {"namespace": shop.name, "name": "web", "port": port}},
        namespaceSelector={"matchLabels": {"kubernetes.io/metadata.name": shop.name}},
        rules=[
            {"apiGroups": [""], "apiVersions": ["v1"], "operations": ["CREATE"], "resources": ["configmaps"]}
        ],
    )
    path = create(
        f"{ADMISSION}/validatingwebhookconfigurations",
        {"metadata": marked("web", WEBHOOK), "webhooks": [hook]},
    )

    agent, server = Daemon(binary, "rotate", flags, tmp_path), None
    try:
        agent.await_log("stored", 3)
        assert "caBundle" in cluster.api.call("GET", path)["webhooks"][0]["clientConfig"]
        for name, content in cluster.api.call("GET", f"{shop.path}/secrets/web-tls")["data"].items():
            (tmp_path / name).write_bytes(b64decode(content))
        program = [
            sys.executable,
            ROOT / "examples/webhook/server.py",
            port,
            tmp_path / "tls.crt",
            tmp_path / "tls.key",
        ]
        server = Server(list(map(str, program)), tmp_path)

        def is_called():
            try:
                cluster.api.call(
                    "POST", f"{shop.path}/configmaps?dryRun=All", {"metadata": {"name": "probe"}}
                )
            except ApiError:
                return False
            return "POST" in server.log.read_text()

        eventually(is_called, "the webhook's answer")
    finally:
        for program in filter(None, [agent, server]):
            program.stop()


@REAL_SERVER
def test_pods_under_an_intermediate_accept_each_other(start, csrkit, cluster, shop, tmp_path):
    new_ca(csrkit, tmp_path / "root", "root")
    new_ca(csrkit, tmp_path / "middle", "middle", issuer=tmp_path / "root")
    # As the guides do it: only a request is taken to the issuer.
    write_new_key(key := tmp_path / "own.key")
    (request := tmp_path / "own.csr").write_text(csrkit("ca", "request", "--cn=own", f"--key={key}"))
    issuer = [f"--ca-cert={tmp_path}/middle/ca.crt", f"--ca-key={tmp_path}/middle/ca.key"]
    csrkit("ca", "new", "--cn=own", f"--out={tmp_path}/own", f"--key={request}", *issuer)
    replica = start("--controllers=csrsigning,trustpublishing", ca=KeyPair(tmp_path / "own/ca.crt", key))

    shop.service("db", "db")
    web, db = (shop.mount(shop.ask(shop.pod(name, name)), tmp_path / f"{name}.pem") for name in ("web", "db"))
    [bundle] = find_bundles(cluster.api).values()
    (mounted := tmp_path / "mounted.crt").write_text(bundle)
    for trusted in (mounted, tmp_path / "root/ca.crt"):
        shake_hands(web, db, trusted, f"db.{shop.name}.svc")
    assert [line for line in replica.lines() if line["level"] != "INFO"] == []


def test_a_pod_waits_until_its_ca_is_published(start, cluster, shop, ca, tmp_path):
    start(PUBLISH)
    eventually(lambda: published(cluster), "the bundle")
    new = Authority(tmp_path, "next").files
    signer = start(ca=new)
    asked = shop.ask(shop.pod("web"))
    assert "CA is not published" in shop.await_left_pending(asked)
    signer.await_alarms("ca-not-published")

    ca.cert.write_text(ca.cert.read_text() + new.cert.read_text())
    shop.await_leaf(asked).verify_directly_issued_by(certificate_of(new))
    signer.await_alarms()
