from datetime import UTC, datetime, timedelta

import pytest

from ..harness.gateway import Gateway, Reply
from .replica import eventually, signing_flags
from .requests import new_spec

SIGNER = "example.org/other"


@pytest.fixture
def kept(requests, ca, new_ca):
    """Files old and recent requests, and returns the names of those to keep."""
    valid = ca.cert.read_bytes()
    expired = new_ca("expired", lifetime=timedelta(minutes=-1)).cert.read_bytes()
    for name, types, minutes, certificate in [
        ("old-issued", ["Approved"], 65, valid),
        ("old-denied", ["Denied"], 65, None),
        ("old-failed", ["Approved", "Failed"], 65, None),
        ("old-expired", ["Approved"], 0, expired),
        ("old-unsigned", ["Approved"], 1445, None),
        ("issued", ["Approved"], 55, valid),
        ("denied", ["Denied"], 55, None),
        ("failed", ["Approved", "Failed"], 55, None),
        ("unsigned", ["Approved"], 1435, None),
        ("custom", ["Reviewed"], 3000, None),
        ("pending", [], 0, None),
    ]:
        then = datetime.now(UTC) - timedelta(minutes=minutes)
        requests.create(name, new_spec(SIGNER, "CN=a"))
        requests.decide(name, *types, lastUpdateTime=f"{then:%Y-%m-%dT%H:%M:%SZ}")
        if certificate:
            requests.put_certificate(name, certificate)
    return {name for name in requests.all() if not name.startswith("old-")}


@pytest.mark.parametrize("controllers", ["csrcleaner", "certificatesigningrequest-cleaner-controller"])
def test_it_deletes_what_is_old(requests, start, with_cleaner, kept, controllers):
    replica = start(f"--controllers={controllers}", installation=with_cleaner)
    eventually(lambda: requests.all().keys() <= kept, "the old requests to go")
    replica.await_count("other", "deleted", 5)
    assert SIGNER not in replica.get("/metrics")[1]
    replica.terminate()
    assert requests.all().keys() == kept


def test_it_is_off_by_default(requests, start, with_cleaner, kept, ca):
    replica = start(*signing_flags(ca), installation=with_cleaner)
    requests.await_certificate(requests.approved("later"), ca)
    replica.terminate()
    assert len(requests.all().keys() - kept - {"later"}) == 5


def test_a_refused_delete_shields_no_other_request(cluster, requests, start, with_cleaner, kept, tmp_path):
    with Gateway(cluster, tmp_path, with_cleaner.name) as gateway:
        gateway.intercept = lambda call: Reply(403) if call.path.endswith("/old-denied") else None
        replica = start("--controllers=csrcleaner", kubeconfig=gateway.kubeconfig)
        eventually(lambda: requests.all().keys() == kept | {"old-denied"}, "the others to go")
        assert replica.await_log("cannot delete")["request"] == "old-denied"


@pytest.mark.usefixtures("kept")
def test_a_clock_that_is_ahead_deletes_nothing_early(cluster, requests, start, with_cleaner, tmp_path):
    with Gateway(cluster, tmp_path, with_cleaner.name) as gateway:
        # Our clock cannot be changed, so the server's is moved back. By that one, no other request is old.
        gateway.clock_shift = -600
        before = requests.all().keys()
        # Requests are deleted in the order of their names, so this one goes last.
        requests.create("very-old", new_spec(SIGNER, "CN=a"))
        requests.decide("very-old", "Denied", lastUpdateTime="2020-01-01T00:00:00Z")
        start("--controllers=csrcleaner", kubeconfig=gateway.kubeconfig)
        eventually(lambda: "very-old" not in requests.all(), "the very old request to go")
        assert requests.all().keys() == before
