"""Another controller undoes each write."""

from base64 import b64encode
from contextlib import ExitStack

from ..harness.daemon import eventually
from ..harness.pki import Authority
from ..pods.objects import BUNDLE
from .objects import collection, config_map, create, holds, path_of, warnings, webhooks
from .rivals import REVERSAL, admission, fighting, overwrite, recreate

VALIDATING, MUTATING = "validatingwebhookconfigurations", "mutatingwebhookconfigurations"


def test_a_fight_is_backed_off_counted_and_named_until_a_new_ca(
    start, cluster, api, new_namespace, ca, pem, tmp_path
):
    shop, reversals = new_namespace(), []
    overwritten = create(api, webhooks("overwritten", caBundle=b64encode(b"theirs").decode()), "rival")
    recreated = create(api, webhooks("recreated", "MutatingWebhookConfiguration"), "recreator")
    reverted = create(api, config_map(shop, "reverted"))
    emptied = create(api, config_map(new_namespace(), "emptied", data={"other": "kept"}), "rival")
    with ExitStack() as rivals:
        rivals.enter_context(admission(cluster, shop, lambda name: reversals.append(name) or REVERSAL))
        scores = [
            rivals.enter_context(fighting(cluster, manifest, undo))
            for manifest, undo in [(overwritten, overwrite), (recreated, recreate), (emptied, overwrite)]
        ]
        publisher = start()
        for manifest, named in [
            (overwritten, 'The field manager "rival" sets caBundle'),
            (recreated, '"recreator"'),
            (reverted, "mutating admission webhook"),
            (emptied, '"rival"'),
        ]:
            eventually(lambda: named in warnings(api, manifest, "TrustContested"), named)  # noqa: B023

        def is_steady_until_the_seventh_write():
            gauges = [
                *map(publisher.stale, (VALIDATING, MUTATING, "configmaps")),
                publisher.stale_of_tenants(),
            ]
            assert gauges == [1, 1, 0, 2]
            return publisher.undone(VALIDATING) >= 7

        eventually(is_steady_until_the_seventh_write, "the fight to go on")
        # The eighth write waits for 8 s, and the ninth for 16 s more.
        assert max(len(reversals), *(score.undone for score in scores)) <= 9
        logged = [line["name"] for line in publisher.logged("another writer undoes the published CAs")]
        assert (len(set(logged)), logged.count("overwritten")) == (4, 1)

    ca.cert.write_text(both := pem + Authority(tmp_path, "next").files.cert.read_text())
    for manifest in (overwritten, recreated, reverted, emptied):
        eventually(lambda: holds(api, manifest, both), "the new CA")  # noqa: B023
    # Without the new CA, a contest would count for another minute.
    assert [publisher.stale(VALIDATING), publisher.stale(MUTATING), publisher.stale_of_tenants()] == [0, 0, 0]


def test_an_overwrite_or_two_is_repaired_and_is_no_fight(start, api, pem):
    hooks, publisher = create(api, webhooks("upgraded")), start()
    for _ in range(2):
        eventually(lambda: holds(api, hooks, pem), "the CA")
        overwrite(api, hooks)
    publisher.await_that(lambda: holds(api, hooks, pem) and publisher.undone(VALIDATING) == 2, "the repairs")
    assert publisher.stale(VALIDATING) == 0
    assert [line for line in publisher.lines() if line["level"] != "INFO"] == []


def test_a_bundle_that_is_deleted_again_and_again_is_stale(start, api):
    publisher, name = start(), "example.com:workload:csrkit"

    def delete_until_stale():
        api.call("DELETE", BUNDLE)
        return publisher.stale(f"clustertrustbundles/{name}")

    eventually(delete_until_stale, "the gauge")
    bundle = {"kind": "ClusterTrustBundle", "metadata": {"name": name}}
    eventually(lambda: "deletes the object" in warnings(api, bundle, "TrustContested"), "the Event")
    eventually(lambda: api.call("GET", BUNDLE)["items"], "the bundle to come back")


def test_what_kubernetes_keeps_is_never_written(start, cluster, api, new_namespace):
    root = create(api, config_map(new_namespace(), "kube-root-ca.crt", data={"ca.crt": "the cluster's"}))
    cluster.kubectl("annotate", "apiservice/v1.batch", "csrkit/signer=example.com/workload")
    cluster.kubectl("label", "apiservice/v1.batch", "csrkit/inject-trust=true")
    try:
        batch = api.call("GET", f"{collection('APIService')}/v1.batch")
        before = [api.call("GET", path_of(manifest)) for manifest in (root, batch)]
        publisher = start()
        for manifest in (root, batch):
            eventually(lambda: "Kubernetes keeps" in warnings(api, manifest, "CannotPublishTrust"), "why")  # noqa: B023
        assert [api.call("GET", path_of(manifest)) for manifest in (root, batch)] == before
        assert [publisher.stale("configmaps"), publisher.stale("apiservices")] == [0, 1]
    finally:
        cluster.kubectl("label", "apiservice/v1.batch", "csrkit/inject-trust-")
