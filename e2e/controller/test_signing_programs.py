"""The processes of a signing program, under the controller."""

import os
import signal

import pytest

from ..harness import KeyPair
from ..harness.programs import (
    HANGS,
    LEAVES_CHILDREN,
    WAITS,
    as_process_one,
    await_end,
    await_ids,
    children,
    descriptors,
    signing_program,
    threads,
)
from .replica import Replica, eventually, signing_flags
from .requests import CLIENT, KUBELET, new_spec, node_subject


def behind_program(ca, folder, before_signing, signer="kube-apiserver-client"):
    return signing_flags(KeyPair(ca.cert, signing_program(folder, ca.key, before_signing)), signer)


def test_as_process_one_it_uses_a_program_that_leaves_children_and_leaks_nothing(
    binary, base, requests, ca, tmp_path
):
    flags = [f"--kubeconfig={base.kubeconfig}", "--leader-elect=false"]
    flags += behind_program(ca, tmp_path, LEAVES_CHILDREN)
    replica = Replica(as_process_one(binary, tmp_path), flags, tmp_path)
    try:
        replica.await_ready()
        [pid] = children(replica.pid)
        requests.await_certificate(requests.approved("first"), ca)
        eventually(lambda: not children(pid), "the first orphans to be reaped")
        before = threads(pid), descriptors(pid)
        for name in [requests.approved(f"more-{number}") for number in range(40)]:
            requests.await_certificate(name, ca)
            assert requests.events(name) == []
        eventually(lambda: not children(pid), "every orphan to be reaped")
        eventually(lambda: threads(pid) <= before[0] and descriptors(pid) <= before[1], "no leak")
    finally:
        replica.stop()


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGINT, signal.SIGKILL], ids=lambda stop: stop.name)
def test_a_program_and_its_child_end_with_the_controller(requests, start, ca, tmp_path, stop):
    replica = start(*behind_program(ca, tmp_path, HANGS))
    requests.approved("alice")
    ids = await_ids(tmp_path)
    os.kill(replica.pid, stop)
    await_end(ids)


@pytest.mark.parametrize(
    ("flags", "limit"), [(["--max-signing-programs=2"], 2), (["--max-signing-programs=5"], 5)]
)
def test_requests_wait_for_a_slot_without_an_alarm_and_hold_up_no_other_program(
    requests, start, ca, new_ca, tmp_path, flags, limit
):
    other = new_ca("other")
    replica = start(
        *behind_program(ca, tmp_path, WAITS),
        *behind_program(other, tmp_path / "quick", "", "kubelet-client"),
        "--controllers=csrsigning",
        *flags,
    )
    names = [requests.approved(f"slow-{number}") for number in range(12)]
    eventually(lambda: len(list(tmp_path.glob("started-*"))) >= limit, "the programs")
    requests.await_certificate(requests.approved("join", new_spec(KUBELET, node_subject("a"))), other)
    assert len(list(tmp_path.glob("started-*"))) == limit
    assert replica.metric("csrkit_ca_key_up", signer=CLIENT) == 1
    (tmp_path / "go").touch()
    for name in names:
        requests.await_certificate(name, ca)
        assert requests.events(name) == []


def test_stderr_never_reaches_an_event_and_reaches_the_log_only_on_request(requests, start, ca, tmp_path):
    flags = behind_program(ca, tmp_path, "echo 'denied: made-up-secret' >&2; exit 1")
    quiet = start(*flags)
    message = requests.await_event(requests.approved("first"))["message"]
    quiet.stop()
    assert "CSRKIT_SHOW_PROGRAM_STDERR=1" in message
    assert "made-up-secret" not in message + quiet.log.read_text()

    asked = start(*flags, env={"CSRKIT_SHOW_PROGRAM_STDERR": "1"})
    assert asked.await_log("a signing program failed")["stderr"] == "denied: made-up-secret"
    assert "made-up-secret" not in requests.await_event(requests.approved("second"))["message"]
    assert "made-up-secret" not in asked.get("/readyz")[1] + asked.get("/metrics")[1]
