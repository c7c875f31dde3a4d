"""A server that uses the files of `csrkit rotate` always has a certificate that works."""

import os
import shutil
import ssl
import subprocess
import time
from datetime import timedelta

import pytest
from cryptography import x509

from ..controller.install import ROOT
from ..harness import wait_until
from ..harness.pki import Authority
from ..harness.process import LOOPBACK, free_ports, isolated_environment
from .certificates import matching
from .filed import await_pending, issue
from .workload import FROM_APP_SIGNER, FROM_THE_TEST

ERRORS = "csrkit_certificate_renew_errors_total"
EXPIRY = "csrkit_certificate_expiry_timestamp_seconds"
TOMORROW = (24 * 60, 48 * 60)


@pytest.fixture
def app(as_app, pki):
    return [*as_app, "--cn=app", f"--cert-dir={pki}"]


@pytest.fixture
def other_ca(tmp_path):
    return Authority(tmp_path, "other").files


@pytest.fixture
def ca_file(cluster, tmp_path):
    return shutil.copy(cluster.ca.cert, tmp_path / "cas.crt")


@pytest.fixture
def serving(cluster, requests, agent, app):
    """Starts an agent, and gives it its first certificate."""

    def start(*flags):
        running = agent(*FROM_THE_TEST, *app, *flags)
        issue(requests, await_pending(requests), cluster.ca)
        running.await_log("stored")
        return running

    return start


def replace(path, *sources):
    (staged := path.with_suffix(".new")).write_text("".join(source.read_text() for source in sources))
    staged.rename(path)


def current(pki):
    return matching(pki / "tls-current.pem")


@pytest.mark.parametrize(
    ("certificate", "key"), [("tls.crt", "tls.key"), ("tls-current.pem", "tls-current.pem")]
)
def test_kube_controller_manager_serves_each_renewal(controller, cluster, run, app, pki, certificate, key):
    def renew(number):
        run("rotate", *FROM_APP_SIGNER, *app, f"--dns=name-{number}.example.com", "--once")

    def served():
        try:
            return x509.load_pem_x509_certificate(
                ssl.get_server_certificate((LOOPBACK, port), timeout=5).encode()
            )
        except OSError:
            return None

    controller()
    renew(0)
    [port] = free_ports(1)
    files = [f"--tls-cert-file={pki / certificate}", f"--tls-private-key-file={pki / key}"]
    server = cluster.start_controller_manager(f"--secure-port={port}", f"--bind-address={LOOPBACK}", *files)
    try:
        wait_until(lambda: served() == current(pki), "the first certificate")
        for number in (1, 2, 3):
            renew(number)
            # Without a sign from the files, the server looks again only after a minute, or never.
            wait_until(lambda: served() == current(pki), f"renewal {number}", seconds=5)
    finally:
        cluster.stop(server)


def test_only_the_last_three_keys_are_kept_and_no_file_of_anyone_elses_goes(controller, run, app, pki):
    controller()
    pki.mkdir()
    (foreign := pki / "tls-2020-01-01-00-00-00.pem").write_text("precious")
    stored = []
    for number in range(5):
        run("rotate", *FROM_APP_SIGNER, *app, f"--dns=name-{number}.example.com", "--once")
        stored.append(current(pki))
    assert {matching(path) for path in pki.glob("tls-2*.pem") if path != foreign} == set(stored[-3:])
    assert len(list(pki.glob("..tls-*"))) == 1
    assert foreign.read_text() == "precious"


@pytest.mark.parametrize("version", ["v1", "v2"])
def test_the_old_keys_of_a_stored_folder_go_in_their_turn(controller, run, app, pki, version):
    controller()
    shutil.copytree(ROOT / f"testdata/stored/{version}/workload", pki, symlinks=True)
    old = set(pki.glob("tls-2*.pem"))
    for number in range(3):
        assert any(path.exists() for path in old)
        run("rotate", *FROM_APP_SIGNER, *app, f"--dns=name-{number}.example.com", "--once")
    assert not any(path.exists() for path in old)


@pytest.mark.parametrize("flaw", ["starts tomorrow", "untrusted"])
def test_a_working_certificate_is_not_replaced_by_one_that_does_not(
    cluster, requests, serving, agent, app, pki, ca_file, other_ca, flaw
):
    with_cas = f"--certificate-authority={ca_file}"
    serving(with_cas).terminate()
    old = current(pki)
    running = agent(*FROM_THE_TEST, *app, with_cas, "--dns=new.example.com")
    if flaw == "untrusted":
        issue(requests, await_pending(requests), other_ca)
    else:
        issue(requests, await_pending(requests), cluster.ca, span=TOMORROW)
    assert "is not stored" in running.await_log("cannot renew")["error"]
    assert (current(pki), running.metric(ERRORS), running.get("/readyz")[0]) == (old, 1, 200)

    # The signer's clock may be a little ahead.
    issue(requests, await_pending(requests), cluster.ca, span=(3, 600))
    running.await_log("stored")
    assert current(pki) != old


def test_a_ca_file_of_the_peers_alone_holds_nothing_up(controller, requests, run, app, pki, other_ca):
    controller()
    flags = [*FROM_APP_SIGNER, *app, f"--certificate-authority={other_ca.cert}", "--once"]
    for names in ([], [], ["--dns=new.example.com"]):
        run("rotate", *flags, *names)
    assert len(requests.all()) == 2
    assert (pki / "ca.crt").read_text() == other_ca.cert.read_text()


def test_it_renews_at_once_when_the_cas_drop_its_issuer_and_does_not_loop(
    cluster, requests, serving, pki, ca_file, other_ca
):
    running = serving(f"--certificate-authority={ca_file}")
    old = current(pki)
    replace(ca_file, other_ca.cert)

    issue(requests, await_pending(requests), cluster.ca)
    assert running.await_log("cannot renew")["retry_in_seconds"] >= 10
    time.sleep(3)
    assert (len(requests.all()), current(pki)) == (2, old)
    assert len(running.logged("no longer trusted")) == 1

    issue(requests, await_pending(requests), other_ca)
    running.await_log("stored", 2)
    current(pki).verify_directly_issued_by(x509.load_pem_x509_certificate((pki / "ca.crt").read_bytes()))


def test_a_renewal_for_another_reason_does_not_settle_for_the_dropped_ca(
    controller, run, app, ca_file, other_ca
):
    controller()
    flags = [*FROM_APP_SIGNER, *app, f"--certificate-authority={ca_file}", "--once"]
    run("rotate", *flags)
    replace(ca_file, other_ca.cert)
    for _ in range(2):
        assert "does not trust" in run("rotate", *flags, "--dns=new.example.com", status=1).stderr


def test_a_ca_file_with_only_expired_cas_is_a_bad_one(cluster, serving, pki, ca_file, tmp_path):
    running = serving(f"--certificate-authority={ca_file}")
    replace(ca_file, Authority(tmp_path, "expired", timedelta(minutes=-1)).files.cert)
    assert "expired" in running.await_log("keeping the last good CAs")["error"]
    assert (pki / "ca.crt").read_text() == cluster.ca.cert.read_text()


def test_a_lost_issuer_file_is_reported_and_still_applies(
    cluster, requests, agent, app, pki, ca_file, other_ca
):
    replace(ca_file, other_ca.cert)
    running = agent(*FROM_THE_TEST, *app, f"--issued-by={ca_file}")
    name = await_pending(requests)
    ca_file.unlink()
    assert "cas.crt" in running.await_log("keeping the last good CAs")["error"]
    assert running.metric(ERRORS) == 1

    issue(requests, name, cluster.ca)
    assert "another CA has taken over" in running.await_log("renewing", 2)["reason"]


def test_a_lasting_store_error_is_logged_once_and_not_counted_at_every_poll(serving, pki):
    running = serving()
    (foreign := pki / "foreign").write_text("someone else's")
    started = time.monotonic()
    foreign.rename(pki / "tls.crt")
    assert "move it away" in running.await_log("cannot store")["error"]
    time.sleep(3)
    assert 1 <= running.metric(ERRORS) <= 1 + (time.monotonic() - started) // 8
    assert len(running.logged("cannot store")) == 1


def test_a_certificate_that_a_crash_kept_from_its_place_is_logged_as_stored(
    requests, serving, agent, app, pki
):
    serving().terminate()
    shutil.copy(pki / "tls.key", pki / "tls.key.tmp")
    (pki / "tls-current.pem").unlink()
    agent(*FROM_THE_TEST, *app).await_log("stored")
    assert current(pki) == matching(pki / "tls.crt", pki / "tls.key")
    assert len(requests.all()) == 1


def test_a_restart_does_not_forget_that_the_cas_dropped_its_issuer(
    requests, serving, agent, app, pki, ca_file, other_ca
):
    first = serving(with_cas := f"--certificate-authority={ca_file}")
    replace(ca_file, other_ca.cert)
    await_pending(requests)
    first.terminate()
    (pki / "tls.key.tmp").unlink()

    assert "does not trust" in agent(*FROM_THE_TEST, *app, with_cas).await_log("renewing")["reason"]


def test_new_cas_run_the_program_and_bad_ones_are_not_published(
    cluster, requests, serving, pki, ca_file, other_ca, tmp_path
):
    seen = tmp_path / "seen.crt"
    running = serving(f"--certificate-authority={ca_file}", "--exec", "cp", pki / "ca.crt", seen)
    replace(ca_file, cluster.ca.cert, other_ca.cert)
    running.await_that(lambda: seen.exists() and other_ca.cert.read_text() in seen.read_text(), "the program")
    both = (pki / "ca.crt").read_text()
    assert len(requests.all()) == 1

    ca_file.write_text(both[:100])
    running.await_log("keeping the last good CAs")
    (pki / "tls.crt").unlink()
    running.await_that((pki / "tls.crt").exists, "the certificate")
    assert (pki / "ca.crt").read_text() == both


def test_a_renewal_is_published_although_the_ca_file_has_turned_bad(
    controller, cluster, agent, app, pki, ca_file
):
    controller("6s")
    running = agent(*FROM_APP_SIGNER, *app, f"--certificate-authority={ca_file}")
    running.await_log("stored")
    old = matching(pki / "tls.crt", pki / "tls.key")
    ca_file.unlink()
    running.await_log("stored", 2)
    assert x509.load_pem_x509_certificate((pki / "tls.crt").read_bytes()) != old
    assert (pki / "ca.crt").read_text() == cluster.ca.cert.read_text()


@pytest.mark.parametrize("pattern", ["tls.crt", "tls-current.pem", "tls-2*.pem", "..data", "ca.crt", None])
def test_a_deleted_file_is_put_back(requests, serving, pki, ca_file, pattern):
    running = serving(f"--certificate-authority={ca_file}")
    leaf = current(pki)
    with running.frozen():
        if pattern:
            next(pki.glob(pattern)).unlink()
        else:
            shutil.rmtree(pki)
    running.await_ready()
    assert matching(pki / "tls.crt", pki / "tls.key") == current(pki) == leaf
    assert (pki / "ca.crt").exists()
    assert len(requests.all()) == 1


def test_readiness_and_metrics_describe_what_is_on_disk(serving, pki):
    running = serving()
    running.await_ready()
    # A file in the folder's place keeps the agent from fixing it.
    with running.frozen():
        shutil.rmtree(pki)
        pki.touch()
    assert (running.get("/readyz")[0], running.metric(EXPIRY)) == (503, 0)
    running.await_that(lambda: running.metric(ERRORS) > 0, "a failure")

    pki.unlink()
    running.await_ready()
    assert running.metric(EXPIRY) == current(pki).not_valid_after_utc.timestamp()


def test_once_fails_when_sigterm_finds_it_blocked(binary, pki, tmp_path):
    os.mkfifo(kubeconfig := tmp_path / "kubeconfig")
    flags = [*FROM_THE_TEST, "--cn=app", f"--cert-dir={pki}", f"--kubeconfig={kubeconfig}", "--once"]
    process = subprocess.Popen([binary, "rotate", *flags], env=isolated_environment())
    try:
        # This returns once the agent has opened it too, and is about to wait for its content.
        with kubeconfig.open("w"):
            process.terminate()
            assert process.wait(timeout=10) == 1
    finally:
        process.kill()
