"""A kubelet before 1.36 puts its key into a field that `v1` of the API does not show."""

import pytest

from ..harness.gateway import Gateway
from .bulk import lists
from .versions import Translator

NO_STUB = {"stubPKCS10Request": ""}


@pytest.fixture
def gateway(cluster, installation, shop, tmp_path):
    with Gateway(cluster, tmp_path, installation.name) as gateway:
        gateway.intercept = Translator("v1", lambda key: shop.later_fields[key])
        yield gateway


@pytest.fixture
def kubeconfig(gateway):
    return gateway.kubeconfig


def test_its_request_is_read_once_and_answered_through_v1beta1(start, shop, gateway, policy):
    gateway.intercept.versions.add("v1beta1")
    policy.write_text(policy.read_text().replace("uris:", "# uris:"))
    start()
    old = shop.ask(pod := shop.pod("web"), later=NO_STUB)
    assert "no Service selects it yet" in shop.await_left_pending(old)
    shop.service("web", "web")
    assert shop.await_leaf(old).public_key() == old.key.public_key()
    assert shop.await_leaf(shop.ask(pod))
    assert [call.path.split("/")[3] for call in gateway.intercept.asked if call.method == "PUT"] == [
        "v1beta1",
        "v1",
    ]
    assert sum(shop.name in path for path in lists(gateway, "podcertificaterequests")) == 1


def test_it_waits_with_an_event_until_v1beta1_is_served(start, shop, gateway):
    start()
    old = shop.ask(shop.pod("web"), later=NO_STUB)
    assert "upgrade the node" in shop.await_left_pending(old)
    gateway.intercept.versions.add("v1beta1")
    assert shop.await_leaf(old).public_key() == old.key.public_key()
