"""A tenant's mistake gets an Event, and everything else that leaves trust wrong raises the alert."""

from threading import Event

from ..controller.hostile import managed_fields
from ..harness import wait_until
from ..harness.daemon import eventually
from ..harness.gateway import Gateway, Reply
from ..pods.objects import marked
from .objects import api_service, config_map, create, definition, holds, path_of, warnings, webhooks
from .publisher import install_publisher
from .rivals import DENIAL, admission, overwrite

ROLE = "/apis/rbac.authorization.k8s.io/v1/clusterroles/csrkit-trust-publishing-limited"


def await_warning(api, manifest, words):
    eventually(lambda: words in warnings(api, manifest, "CannotPublishTrust"), f"an Event with {words!r}")


def test_each_bad_object_gets_an_event_and_only_the_cluster_wide_ones_raise_the_alert(
    start, cluster, api, new_namespace, pem
):
    shop, strict = new_namespace(), new_namespace()

    def with_metadata(manifest, **fields):
        return manifest | {"metadata": manifest["metadata"] | fields}

    misspelt = marked("", "example.com/worklaod")["annotations"]
    without_webhook = definition("plain")
    del without_webhook["spec"]["conversion"]
    tenants = {
        "immutable": config_map(shop, "frozen", immutable=True),
        "Too long": config_map(shop, "large", data={"filler": "a" * (2**20 - 100)}),
        "lacks the annotation": with_metadata(config_map(shop, "nameless"), annotations={}),
        "binaryData": config_map(shop, "binary", binaryData={"ca.crt": "AA=="}),
        "not in this namespace": config_map(strict, "refused"),
        "example.com/worklaod": with_metadata(config_map(shop, "misspelt"), annotations=misspelt),
    }
    cluster_wide = {
        "no webhooks": webhooks("empty") | {"webhooks": []},
        "no conversion webhook": without_webhook,
        "insecureSkipTLSVerify": api_service("insecure", insecureSkipTLSVerify=True),
        "worklaod": with_metadata(webhooks("misspelt", "MutatingWebhookConfiguration"), annotations=misspelt),
    }
    odd = managed_fields(depth=200)
    odd["managedFields"][0]["operation"] = "Apply"
    fine = create(api, with_metadata(config_map(shop, "fine"), **odd))
    for manifest in [*tenants.values(), *cluster_wide.values()]:
        create(api, manifest)

    with admission(cluster, strict, lambda name: DENIAL):
        publisher = start()
        for words, manifest in (tenants | cluster_wide).items():
            await_warning(api, manifest, words)
        assert [publisher.stale(f"{each['kind'].lower()}s") for each in cluster_wide.values()] == [1] * 4
        assert [publisher.stale("configmaps"), publisher.stale_of_tenants()] == [0, len(tenants)]
        assert holds(api, fine, pem)
        assert publisher.get("/readyz")[0] == 200

    for name in ("large", "nameless", "binary", "misspelt"):
        overwrite(api, config_map(shop, name))
    api.call("DELETE", path_of(tenants["immutable"]))
    publisher.await_that(lambda: publisher.stale_of_tenants() == 0, "the fixes to count")


def test_a_missing_right_raises_the_alert_and_events_are_not_needed(start, cluster, api, new_namespace, pem):
    limited = install_publisher(cluster, "limited")
    role = api.call("GET", ROLE)
    rules = [rule for rule in role["rules"] if rule["resources"] != ["events"]]
    [of_maps] = [rule for rule in rules if rule["resources"] == ["configmaps"]]
    of_maps["verbs"].remove("patch")
    role = api.call("PUT", ROLE, role | {"rules": rules})
    target, publisher = create(api, config_map(new_namespace(), "ca")), start(limited.kubeconfig)
    publisher.await_log("cannot write an Event")
    assert [publisher.stale("configmaps"), publisher.stale_of_tenants()] == [1, 0]
    assert "create events" in [line["permission"] for line in publisher.logged("missing permission")]

    of_maps["verbs"].append("patch")
    api.call("PUT", ROLE, role | {"rules": rules})
    publisher.await_that(lambda: holds(api, target, pem) and publisher.stale("configmaps") == 0, "the CA")


def test_calls_that_hang_or_fail_raise_the_alert_and_hold_up_no_other_namespace(
    start, cluster, api, installation, new_namespace, pem, tmp_path
):
    hanging, failing, shop = (new_namespace() for _ in range(3))
    stuck = [create(api, config_map(hanging, f"ca-{number}")) for number in range(40)]
    stuck += [create(api, config_map(failing, "ca")), create(api, webhooks("conflicting"))]
    is_over = Event()

    def intercept(call):
        is_write = call.method == "PATCH"
        if (is_write and f"/{hanging}/configmaps" in call.path) or "/clustertrustbundles?fieldM" in call.path:
            is_over.wait()
        if is_over.is_set():
            return None
        if "/apiservices" in call.path or (is_write and f"/{failing}/configmaps" in call.path):
            return Reply(500)
        return Reply(409) if is_write and "/conflicting" in call.path else None

    with Gateway(cluster, tmp_path, installation.name) as gateway:
        gateway.intercept = intercept
        try:
            publisher = start(gateway.kubeconfig, ready=False)
            await_warning(api, stuck[-2], "500")
            other = create(api, config_map(shop, "ca"))
            eventually(lambda: holds(api, other, pem), "another namespace's CA")
            bundle = "clustertrustbundles/example.com:workload:csrkit"
            resources = ["apiservices", "validatingwebhookconfigurations", bundle]
            publisher.await_that(lambda: all(map(publisher.stale, resources)), "the gauges")
            publisher.await_that(lambda: publisher.stale("configmaps") > 1, "the writes that hang to count")
        finally:
            is_over.set()
        eventually(lambda: all(holds(api, manifest, pem) for manifest in stuck), "the CA everywhere")
        publisher.await_that(
            lambda: not any(map(publisher.stale, [*resources, "configmaps"])), "the all-clear"
        )


def test_a_flood_beyond_a_namespaces_budget_is_filled_with_little_said(start, api, new_namespace, pem):
    flood, careless, count = new_namespace(), new_namespace(), 2050
    for number in range(count):
        create(api, config_map(flood, f"ca-{number}"))
    for number in range(100):
        create(api, config_map(careless, f"ca-{number}", immutable=True))
    publisher = start()

    def is_filled():
        assert not publisher.stale("configmaps")
        return publisher.stale_of_tenants() == 100 and holds(api, config_map(flood, "ca-999"), pem)

    wait_until(is_filled, "the flood's end", pause=0.5)
    maps = api.call("GET", f"/api/v1/namespaces/{flood}/configmaps")["items"]
    assert [each.get("data") for each in maps] == [{"ca.crt": pem}] * count
    assert 0 < len(api.call("GET", f"/api/v1/namespaces/{careless}/events")["items"]) < 50
    assert len(publisher.lines()) < 100
