"""Batches, threads and forks."""

import multiprocessing
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from samples import GOOD, NOW, WRONG

import csrkit


def test_results_are_flattened_in_order_with_errors_as_values(ca):
    two = f"{WRONG.read_text()}---\n{GOOD.read_text()}"
    items = [GOOD, None, two, {"kind": "List", "items": []}, Path("no-such-file"), {"spec": object()}, GOOD]
    certificate, refused, error = csrkit.Certificate, csrkit.Refused, csrkit.InputError
    signed = ca.sign_many(iter(items), now=NOW)
    assert list(map(type, signed)) == [certificate, error, refused, certificate, error, error, certificate]
    verdicts = [getattr(result, "verdict", None) for result in csrkit.check_many(items)]
    assert verdicts == ["accepted", None, "failed", "accepted", None, None, "accepted"]


def test_a_batch_is_ok_only_if_it_has_entries_and_all_of_them_passed(ca):
    for call in (csrkit.check_many, ca.sign_many):
        batches = [[GOOD, GOOD], [GOOD, "junk"], [GOOD, WRONG], []]
        assert [call(batch).ok for batch in batches] == [True, False, False, False]


def test_order_holds_over_several_rounds_for_many_inputs_and_for_one():
    names = [f"request-{number}" for number in range(2500)]
    manifest = csrkit.to_manifest(GOOD)
    items = [manifest | {"metadata": {"name": name}} for name in names]
    assert [report.name for report in csrkit.check_many(items)] == names
    assert [report.name for report in csrkit.check_many({"items": items})] == names


def test_no_items_give_no_results_and_no_iterable_is_an_error(ca):
    assert csrkit.check_many([]) == ca.sign_many(()) == []
    with pytest.raises(csrkit.InputError, match="not NoneType"):
        csrkit.check_many(None)


def test_threads_may_share_a_ca(ca):
    with ThreadPoolExecutor(8) as pool:
        serials = set(pool.map(lambda _: ca.sign(GOOD, now=NOW).serial, range(400)))
    assert len(serials) == 400


@pytest.mark.parametrize("method", ["inspect", "check", "check_many", "sign", "sign_many", "sign_manifest"])
def test_other_threads_run_during_a_call(ca, method):
    call, manifest = getattr(ca if "sign" in method else csrkit, method), GOOD.read_bytes()
    go, ran = threading.Event(), threading.Event()
    other = threading.Thread(target=lambda: go.wait() and ran.set())
    interval = sys.getswitchinterval()
    # Python now never takes the GIL from this thread, so the other runs only if the call lets go of it.
    sys.setswitchinterval(1000)
    try:
        other.start()
        go.set()
        assert any(call(manifest) and ran.is_set() for _ in range(20_000))
    finally:
        sys.setswitchinterval(interval)
        other.join()


def test_a_forked_child_signs_too_with_serials_of_its_own(ca):
    def serials():
        return {certificate.serial for certificate in ca.sign_many([GOOD] * 64, now=NOW)}

    before = serials()
    fork = multiprocessing.get_context("fork")
    receiver, sender = fork.Pipe(duplex=False)
    child = fork.Process(target=lambda: sender.send(serials()))
    child.start()
    try:
        assert receiver.poll(120), "the child hangs"
        assert len(before | receiver.recv() | serials()) == 3 * 64
    finally:
        child.kill()
        child.join()


def test_objects_of_other_kinds_are_counted_and_a_mistyped_kind_is_a_finding(ca):
    good = GOOD.read_text()
    text = "---\n".join([good, "kind: Pod\n", good.replace("CertificateSigningRequest", "CSR")])
    checked, signed = csrkit.check_many(text), ca.sign_many([text, text], now=NOW)
    assert ([report.verdict for report in checked], checked.skipped) == (["accepted", "invalid"], 1)
    assert (len(signed), signed.skipped) == (4, 2)
