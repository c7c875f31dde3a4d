"""What one namespace can cost the signer, and that only this namespace suffers for it."""

import json

import pytest
from cryptography import x509
from cryptography.hazmat.primitives.serialization import Encoding

from ..controller.replica import eventually
from .bulk import add_services, foreign_volumes, lists, long_labels
from .handshake import shake_hands
from .node import WORKLOAD, new_key

KIND = "PodCertificateRequest"
JAVA_HANDSHAKE_BYTES = 32768


@pytest.fixture
def kubeconfig(gateway):
    return gateway.kubeconfig


@pytest.fixture
def crowded(new_namespace):
    """Later tests would have to list what is left in these."""
    yield new_namespace
    for namespace in new_namespace.all:
        for plural in ("services", "pods"):
            namespace.api.call("DELETE", f"{namespace.path}/{plural}")


def dns_names(leaf):
    names = leaf.extensions.get_extension_for_class(x509.SubjectAlternativeName).value
    return names.get_values_for_type(x509.DNSName)


def test_a_pod_with_too_many_names_is_told_and_waits_until_they_fit(
    start, crowded, gateway, csrkit, policy, ca, tmp_path
):
    shop, other, prefix = crowded("shop"), crowded("shop"), "s" * 55
    add_services(shop, prefix, 100, "web")
    start()
    running = shop.ask(shop.pod("running"), new_key("RSA4096"))
    assert len(dns_names(shop.await_leaf(running))) == 200
    add_services(shop, prefix + "x", 60, "web")
    eventually(lambda: "its renewal will stay pending" in str(shop.events()), "the running Pod's Event")

    asked = shop.ask(shop.pod("new"), new_key("RSA4096"))
    message = shop.await_left_pending(asked)
    assert message.startswith("160 Services select the Pod")
    assert "delete Services" in message
    assert other.await_leaf(other.ask(other.pod("web")))
    assert sum(call.method == "PUT" and shop.name in call.path for call in gateway.calls) == 1
    listed = [
        shop.api.call("GET", path) for path in (shop.requests, f"{shop.path}/pods", f"{shop.path}/services")
    ]
    reports = csrkit(
        "check", "-", f"--policy={policy}", "-ojson", stdin="\n".join(map(json.dumps, listed)), status=1
    )
    assert reports.count('"pod-names-too-many"') == 2

    # The first certificate that fits is about the largest that there can be.
    for number in range(160 - 130):
        shop.api.call("DELETE", f"{shop.path}/services/{prefix}-{number}")
    leaf = shop.await_leaf(asked)
    assert len(dns_names(leaf)) >= 260
    assert 20_000 < len(leaf.public_bytes(Encoding.DER)) < JAVA_HANDSHAKE_BYTES - 6000
    bundle = shop.mount(asked, tmp_path / "bundle.pem")
    shake_hands(bundle, bundle, ca.cert, f"{prefix}-99.{shop.name}.svc")


def test_an_unserved_namespace_is_listed_only_once_a_policy_serves_it(start, crowded, gateway, policy):
    shop, bank = crowded("shop"), crowded("bank")
    bank.service("web", "web")
    replica = start("--event-ttl=3s")
    asked = bank.ask(bank.pod("web"))
    assert "does not allow the service account" in bank.await_left_pending(asked)
    eventually(lambda: sum(call.method == "PATCH" for call in gateway.calls) >= 2, "two more turns")
    assert len([path for path in lists(gateway, "pods") if bank.name in path]) == 1

    gateway.calls.clear()
    policy.write_text(policy.read_text().replace("shop-*", "bank-*"))
    assert f"web.{bank.name}.svc" in dns_names(bank.await_leaf(asked))
    assert all("/namespaces/bank-" in path for path in lists(gateway, "pods") + lists(gateway, "services"))
    assert "does not allow the service account" in shop.await_left_pending(shop.ask(shop.pod("web")))
    replica.await_ready()


def test_a_namespace_over_its_budget_waits_alone_and_recovers(start, crowded, policy):
    big, shop = crowded("shop-big"), crowded("shop")
    big.service("web", "web")
    for number in range(44):
        big.service(f"heavy-{number}", None, selector=long_labels(3000))
    for_shop = policy.read_text()
    policy.write_text(for_shop.replace("shop-*", shop.name))
    replica = start()
    assert replica.memory_mib("VmRSS") < 64

    policy.write_text(for_shop)
    assert replica.await_log("a namespace's Pods must wait")["namespace"] == big.name
    asked = big.ask(big.pod("web"))
    assert "more than its 48 MiB" in big.await_left_pending(asked)
    replica.await_that(lambda: replica.waiting(WORKLOAD, "not-allowed", KIND) == 1, "the gauge")
    assert shop.await_leaf(shop.ask(shop.pod("web")))
    assert replica.get("/readyz")[0] == 200

    big.service("late", "web")
    for number in range(40):
        big.api.call("DELETE", f"{big.path}/services/heavy-{number}")
    assert {f"web.{big.name}.svc", f"late.{big.name}.svc"} < set(dns_names(big.await_leaf(asked)))


def test_neither_a_long_selector_nor_foreign_sources_cost_a_name_or_a_call(start, crowded, gateway):
    shop, labels = crowded("shop"), long_labels(30)
    shop.service("long", None, selector=labels)
    pod = shop.pod("web", volumes=foreign_volumes(500))
    shop.patch("pods/web", {"metadata": {"labels": labels}})
    start()
    gateway.calls.clear()
    assert f"long.{shop.name}.svc" in dns_names(shop.await_leaf(shop.ask(pod)))
    assert lists(gateway, "pods") == []


def test_a_pod_whose_services_are_too_costly_to_find_waits_alone_until_they_are_fewer(start, crowded):
    costly, shop = crowded("shop"), crowded("shop")
    labels = {f"l{number}": "" for number in range(2000)}
    for number in range(20):
        costly.service(f"s{number}", None, selector=labels | {"zz": "other"})
    costly.service("web", "web")
    pod = costly.pod("web")
    costly.patch("pods/web", {"metadata": {"labels": labels | {"app": "web"}}})
    replica = start()
    asked = costly.ask(pod)
    assert "would take too long" in costly.await_left_pending(asked)
    replica.await_that(lambda: replica.waiting(WORKLOAD, "not-allowed", KIND) == 1, "the gauge")
    assert shop.await_leaf(shop.ask(shop.pod("web")))
    assert costly.await_leaf(costly.ask(costly.pod("plain")))

    for number in range(15):
        costly.api.call("DELETE", f"{costly.path}/services/s{number}")
    assert f"web.{costly.name}.svc" in dns_names(costly.await_leaf(asked))


def test_the_requests_of_an_unserved_pod_share_its_reading(start, crowded, gateway):
    bank = crowded("bank")
    pod = bank.pod("web")
    for _ in range(40):
        bank.ask(pod)
    replica = start()
    replica.await_that(lambda: replica.waiting(WORKLOAD, "not-allowed", KIND) == 40, "the gauge")
    assert len([path for path in lists(gateway, "pods") if bank.name in path]) <= 3


def test_a_composed_name_is_withheld_while_another_pods_service_has_it(start, crowded, policy, csrkit):
    templates = ["{serviceAccount}-admin", "{service}-read", "status"]
    names = "".join(f'        - "{label}.{{namespace}}.svc"\n' for label in templates)
    policy.write_text(policy.read_text().partition("      uris:")[0] + "      dnsNames:\n" + names)
    shop = crowded("shop")
    shop.service("front", "web")
    for name in ("web-admin", "front-read", "status"):
        shop.service(name, "other")
    start()
    asked = shop.ask(shop.pod("web", "web"))
    assert "gives the Pod no name" in shop.await_left_pending(asked)
    workloads = [shop.api.call("GET", f"{shop.path}/{plural}") for plural in ("pods", "services")]
    for listed in (workloads, [shop.api.call("GET", shop.requests), *workloads]):
        stdin = "\n".join(map(json.dumps, listed))
        reports = csrkit("check", "-", f"--policy={policy}", "-ojson", stdin=stdin, status=1)
        assert reports.count("a Service that does not select it") == 3

    shop.api.call("DELETE", f"{shop.path}/services/front-read")
    assert dns_names(shop.await_leaf(asked)) == [f"front-read.{shop.name}.svc"]


def test_a_change_to_a_service_makes_no_call_for_the_pods_that_wait(start, crowded, gateway, policy):
    policy.write_text(policy.read_text().replace("uris:", "# uris:"))
    shop = crowded("shop")
    pods = [shop.pod(f"web-{number}") for number in range(5)] + [shop.pod("db", "db")]
    start()
    *waiting, last = (shop.ask(pod) for pod in pods)
    for asked in [*waiting, last]:
        assert "no Service selects it yet" in shop.await_left_pending(asked)

    gateway.calls.clear()
    add_services(shop, "other", 50, "other")
    shop.service("db", "db")
    assert shop.await_leaf(last)
    assert [call.method for call in gateway.calls if shop.name in call.path] == ["PUT"]
    shop.service("web", "web")
    assert all(map(shop.await_leaf, waiting))
    assert lists(gateway, "pods") == []
