"""`csrkit rotate` when nobody answers, or its program hangs."""

from pathlib import Path

import pytest

from ..harness.daemon import eventually
from .certificates import matching
from .filed import await_pending, issue
from .workload import APP, FROM_APP_SIGNER, FROM_THE_TEST


def test_an_unanswered_request_is_a_failure_and_can_still_be_approved(cluster, requests, agent, as_app, pki):
    running = agent(*FROM_THE_TEST, *as_app, "--cn=app", f"--cert-dir={pki}", "--wait=1s")
    name = await_pending(requests)
    assert "no answer after 1" in running.await_log("cannot renew")["error"]
    assert running.metric("csrkit_certificate_renew_errors_total") >= 1
    issue(requests, name, cluster.ca)
    running.await_ready()
    assert list(requests.all()) == [name]


@pytest.mark.parametrize("source", ["event", "policy"])
def test_it_shows_why_the_policy_does_not_approve(cluster, controller, agent, policy, pki, source):
    cluster.grant("strangers", "system:node-bootstrapper")
    groups = "O=system:masters" if source == "event" else "O=strangers"
    kubeconfig = cluster.write_kubeconfig(cluster.authority.issue("stranger", f"CN=stranger,{groups}"))
    flags = [f"--kubeconfig={kubeconfig}", f"--signer={APP}", "--usage=server auth", "--cn=stranger"]
    if source == "event":
        controller()
    running = agent(*flags, f"--cert-dir={pki}", *([f"--policy={policy}"] if source == "policy" else []))
    assert 'does not approve "stranger"' in running.await_log("waiting", 2)["reason"]


def test_a_program_that_hangs_holds_up_no_renewal_and_ends_with_its_children(
    cluster, requests, agent, as_app, pki, tmp_path
):
    script = f"sleep 300 & echo $! > {tmp_path}/pid; mv {tmp_path}/pid {tmp_path}/child; wait"
    running = agent(*FROM_THE_TEST, *as_app, "--cn=app", f"--cert-dir={pki}", "--exec", "sh", "-c", script)
    issue(requests, await_pending(requests), cluster.ca, span=(0, 1 / 15))
    eventually((tmp_path / "child").exists, "the program")
    first = matching(pki / "tls-current.pem")
    issue(requests, await_pending(requests), cluster.ca)
    eventually(lambda: matching(pki / "tls-current.pem") != first, "the renewal")

    child = Path(f"/proc/{(tmp_path / 'child').read_text().strip()}/cmdline")
    assert child.read_text()
    running.terminate()
    eventually(lambda: not child.exists() or not child.read_text(), "the child's end")


def test_a_job_renews_while_the_program_of_an_earlier_change_still_runs(controller, run, as_app, pki):
    controller()
    once = ["rotate", *FROM_APP_SIGNER, *as_app, "--cn=app", f"--cert-dir={pki}", "--once"]
    run(*once, "--exec", "false", status=2)
    first = matching(pki / "tls-current.pem")
    (pki.parent / "first.crt").write_bytes((pki / "tls.crt").read_bytes())
    # The failed program is run again at the start, and this one ends only after the renewal.
    script = f"while cmp -s first.crt {pki}/tls.crt; do sleep 0.1; done"
    run(*once, "--dns=new.example.com", "--wait=30s", "--exec", "sh", "-c", script)
    assert matching(pki / "tls-current.pem") != first
