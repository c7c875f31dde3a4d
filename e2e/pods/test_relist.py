"""Pods are served through a lost watch and a new list, but not for ever."""

import json
import time

import pytest

from ..controller.install import install
from ..controller.replica import Replica, eventually, own_signer_flags
from ..harness import wait_until
from ..harness.gateway import BUSY, Gateway, Reply
from .bulk import lists
from .node import WORKLOAD

KIND = "PodCertificateRequest"
COMPONENTS = ["no-builtin-signers", "own-signers", "pod-certificates", "serving-approval"]
GONE = json.dumps({"type": "ERROR", "object": {"code": 410, "message": "too old resource version"}})
ENDLESS = Reply(200, json.dumps({"metadata": {"continue": "more"}, "items": []}).encode())


class Faults:
    """Each set holds the kinds that have this fault now."""

    def __init__(self, gateway):
        # The next event on a watch is lost, and the controller must list again.
        self.expired = set()
        self.endless_list = set()
        self.busy_watch = set()
        gateway.intercept = self

    def __call__(self, call):
        plural = call.path.partition("?")[0].removeprefix("/api/v1/")
        if call.is_watch:
            call.translate = lambda line: self._expire(plural, line)
            return BUSY if plural in self.busy_watch else None
        if plural in self.endless_list:
            time.sleep(0.2)
            return ENDLESS
        return Reply(410) if "continue=more" in call.path else None

    def _expire(self, plural, line):
        return GONE.encode() + b"\n" if plural in self.expired else line


@pytest.fixture
def kubeconfig(gateway):
    return gateway.kubeconfig


def services_in(leaf, shop):
    return {name for name in ("web", "gone", "new") if f"{name}.{shop.name}.svc" in str(leaf.extensions)}


def lose_watches(gateway, faults, shop):
    """The controller misses the deletion of the Service `gone`, and starts lists that do not end."""
    faults.expired, faults.endless_list = {"pods", "services"}, {"pods", "services"}
    shop.api.call("DELETE", f"{shop.path}/services/gone")
    shop.pod("unseen")
    eventually(
        lambda: all("continue=more" in str(lists(gateway, plural)) for plural in ("pods", "services")),
        "lists",
    )
    faults.expired = set()


def test_pods_are_served_during_a_relist_that_then_sweeps_what_is_gone(start, shop, gateway):
    faults = Faults(gateway)
    shop.service("web", "web")
    shop.service("gone", "web")
    old = shop.pod("old")
    replica = start()
    lose_watches(gateway, faults, shop)
    for pod in (old, shop.pod("new")):
        assert services_in(shop.await_leaf(shop.ask(pod)), shop) == {"web", "gone"}
    assert replica.get("/readyz")[0] == 200

    shop.service("new", "web")
    faults.endless_list, faults.busy_watch = set(), {"services"}
    eventually(lambda: services_in(shop.await_leaf(shop.ask(old)), shop) == {"web", "new"}, "the new list")
    assert replica.get("/readyz")[0] == 200


def test_a_list_that_never_ends_fails_the_readiness(
    binary, cluster, start, shop, gateway, policy, ca, tmp_path
):
    """Two controllers share the wait: the first lists of one never end, and later lists of the other."""
    faults = Faults(gateway)
    shop.service("gone", "web")
    relisting = start()
    (folder := tmp_path / "first").mkdir()
    with Gateway(cluster, folder, install(cluster, "endless", COMPONENTS, [WORKLOAD]).name) as second:
        Faults(second).endless_list = {"pods", "nodes"}
        flags = [
            f"--kubeconfig={second.kubeconfig}",
            "--leader-elect=false",
            "--controllers=*",
            "--node-ip-range=10.0.0.0/16",
            *own_signer_flags(policy, WORKLOAD, ca),
        ]
        starting = Replica(binary, flags, folder)
        try:
            lose_watches(gateway, faults, shop)
            for plural in ("pods", "nodes"):
                starting.await_that(lambda plural=plural: f"{plural}: " in starting.get("/readyz")[1], plural)
            wait_until(
                lambda: relisting.get("/readyz")[0] == 503, "the staleness limit", seconds=90, pause=0.5
            )
            wait_until(lambda: "services: " in relisting.get("/readyz")[1], "the Services", seconds=30)
            starting.await_log("the pods are out of date")
            asked = shop.ask(shop.pod("web"))
            assert "takes over 60 s" in shop.await_left_pending(asked)
            for replica, plurals in [(starting, ["pods", "nodes"]), (relisting, ["pods", "services"])]:
                replica.await_that(
                    lambda r=replica: r.waiting(WORKLOAD, "cannot-sign", KIND) == 1, "the gauge"
                )
                assert replica.get("/readyz")[0] == 503
                for plural in plurals:
                    assert replica.await_log(f"the {plural} are out of date")["level"] == "WARN"
        finally:
            starting.stop()

    # A Pod can be read afresh, so only the Services are needed.
    faults.endless_list = {"pods"}
    assert services_in(shop.await_leaf(asked), shop) == set()
    faults.endless_list = set()
    relisting.await_ready()
