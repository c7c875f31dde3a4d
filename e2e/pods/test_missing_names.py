"""A Service starts to select a Pod that already has its certificate."""

import pytest

from ..controller.replica import eventually
from .node import WORKLOAD


@pytest.fixture
def version():
    return "v1alpha1"


def running(namespace, name, account="web", **spec):
    """Returns the Pod's request, once it is issued."""
    asked = namespace.ask(pod := namespace.pod(name, account, **spec))
    namespace.await_leaf(asked)
    namespace.set_phase(pod, "Running")
    return asked


def messages(namespace):
    events = [event for event in namespace.events() if event["reason"] == "NameMissing"]
    return {event["involvedObject"]["name"]: event["message"] for event in events}


def await_count(replica, count):
    replica.await_that(
        lambda: replica.metric("csrkit_pod_name_missing_total", signer=WORKLOAD) == count,
        f"a count of {count}",
    )


def settle(new_namespace):
    """Returns once the controller has checked all earlier changes. It adds one to the count."""
    # Pods are checked in the order of their namespaces.
    last = new_namespace("shop-z")
    running(last, "web")
    last.service("web", "web")
    eventually(lambda: messages(last), "the Event of a later change")


@pytest.mark.parametrize("cause", ["created", "selector", "labels"])
def test_the_pod_gets_one_event_and_the_name_at_its_renewal(start, shop, new_namespace, cause):
    shop.service("web", "web")
    if cause != "created":
        shop.service("late", "other")
    replica = start()
    asked = running(shop, "web-0")
    running(shop, "db-0", "db")
    await_count(replica, 0)
    if cause == "created":
        shop.service("late", "web")
    elif cause == "selector":
        shop.patch("services/late", {"spec": {"selector": {"app": "web"}}})
    else:
        shop.patch("pods/web-0", {"metadata": {"labels": {"app": "other"}}})
    await_count(replica, 1)
    [(pod, message)] = messages(shop).items()
    assert pod == "web-0"
    assert message.startswith('The Service "late" now selects this Pod')
    assert f'lacks "late.{shop.name}.svc" and "late.{shop.name}.svc.cluster.local".' in message
    assert shop.status(asked)["beginRefreshAt"] in message
    assert "replace the Pod" in message

    shop.patch("services/late", {"spec": {"selector": {"app": "none"}}})
    shop.patch("services/late", {"spec": {"selector": {"app": "other" if cause == "labels" else "web"}}})
    settle(new_namespace)
    assert f"late.{shop.name}.svc" in str(shop.await_leaf(shop.ask(asked.pod)).extensions)
    settle(new_namespace)
    await_count(replica, 3)


def test_there_is_no_event_unless_a_service_adds_a_name(start, shop, new_namespace, policy):
    bank = new_namespace("bank")
    shop.service("web", "web")
    replica = start()
    running(shop, "web-0")
    bank.set_phase(bank.pod("refused"), "Running")
    shop.pod("starting", "db")
    shop.await_leaf(shop.ask(job := shop.pod("job", "db")))
    shop.set_phase(job, "Succeeded")
    shop.api.call("DELETE", f"{shop.path}/services/web")
    settle(new_namespace)

    for namespace, name in [(shop, "web"), (shop, "db"), (bank, "web")]:
        namespace.service(name, name)
    shop.service("alias", "web", type="ExternalName", externalName="example.com", clusterIP=None)
    settle(new_namespace)
    policy.write_text(policy.read_text().replace("cluster.local", "cluster.example").replace("shop-*", "*"))
    replica.await_log("reloaded")
    settle(new_namespace)
    shop.patch("pods/web-0", {"metadata": {"labels": {"app": "web", "more": "labels"}}})
    settle(new_namespace)
    assert (messages(shop), messages(bank)) == ({}, {})


def test_a_new_controller_knows_the_pods_of_the_last(start, shop, new_namespace):
    shop.service("db", "db")
    first = start()
    running(shop, "recent")
    # Kubernetes deletes a request after 15 minutes.
    shop.api.call("DELETE", running(shop, "old", "db", hostname="first", subdomain="members").path)
    first.terminate()
    shop.service("web", "web")

    start()
    settle(new_namespace)
    assert list(messages(shop)) == ["recent"]
    shop.service("members", "db")
    eventually(lambda: "old" in messages(shop), "the Event")
    assert f'"first.members.{shop.name}.svc"' in messages(shop)["old"]
    assert f'"db.{shop.name}.svc"' not in messages(shop)["old"]
