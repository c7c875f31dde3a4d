"""`csrkit rotate --signer kubelet-client`."""

import re
import time
from datetime import UTC, datetime

import pytest

from ..controller.requests import certificates
from .certificates import DUE, EXPIRED, FRESH, leave_as_a_kubelet, matching, mode
from .filed import filed

NODE = ("system:node:one", {"system:nodes"})
TOKEN = "system:bootstrap:abcdef"


@pytest.fixture
def kubeconfig(tmp_path):
    return tmp_path / "kubelet.conf"


@pytest.fixture
def flags(pki, kubeconfig):
    return ["--signer=kubelet-client", "--node=one", f"--cert-dir={pki}", f"--kubeconfig={kubeconfig}"]


@pytest.fixture
def once(run, flags, bootstrap):
    return lambda *more, start=bootstrap, status=0: run(
        "rotate", *flags, f"--bootstrap-kubeconfig={start}", "--once", *more, status=status
    )


def requesters(requests):
    return [csr["spec"]["username"] for csr in filed(requests)]


def test_a_token_leads_to_a_certificate_that_renews_itself_while_kubectl_works(
    either_signer, cluster, requests, agent, flags, bootstrap, pki, kubeconfig
):
    either_signer("10s")
    running = agent(*flags, f"--bootstrap-kubeconfig={bootstrap}")
    running.await_that(kubeconfig.exists, "the kubeconfig")

    def has_renewed_twice():
        done = len(running.logged("stored")) >= 3
        assert cluster.who_am_i(kubeconfig) == NODE
        time.sleep(0.2)
        return done

    running.await_that(has_renewed_twice, "two renewals")
    newest = matching(pki / "kubelet-client-current.pem")
    prefix = "kubelet_certificate_manager_client"
    assert running.metric(f"{prefix}_expiration_seconds") == newest.not_valid_after_utc.timestamp()
    assert 0 < running.metric(f"{prefix}_ttl_seconds") <= 10
    assert running.metric(f"{prefix}_expiration_renew_errors") == 0
    assert running.terminate() == 0

    assert requesters(requests) == [TOKEN, NODE[0], NODE[0]]
    dated = sorted(path for path in pki.glob("*.pem") if not path.is_symlink())
    assert [matching(path) for path in dated] == [certificates(csr)[0] for csr in filed(requests)]
    assert len({matching(path).public_key().public_numbers().x for path in dated}) == 3


def test_the_folder_and_the_request_are_as_the_kubelets(controller, cluster, requests, once, pki, kubeconfig):
    controller()
    once()
    current = pki / "kubelet-client-current.pem"
    [csr] = filed(requests)
    assert csr["spec"]["usages"] == ["digital signature", "client auth"]
    assert "expirationSeconds" not in csr["spec"]
    stamp = datetime.strptime(f"{current.readlink()}+0000", "kubelet-client-%Y-%m-%d-%H-%M-%S.pem%z")
    assert abs(datetime.now(UTC) - stamp).total_seconds() < 600
    assert re.findall(r"BEGIN .*?(CERTIFICATE|PRIVATE KEY)", current.read_text()) == [
        "CERTIFICATE",
        "PRIVATE KEY",
    ]
    assert (mode(current), mode(kubeconfig)) == (0o600, 0o600)
    view = cluster.kubectl("config", "view", "--raw", kubeconfig=kubeconfig)
    assert view.count(str(current)) == 2
    assert "token" not in view

    once()
    assert filed(requests) == [csr]


def test_a_relative_folder_works_from_anywhere(controller, cluster, run, bootstrap, tmp_path):
    controller()
    (tmp_path / "etc").mkdir()
    paths = ["--cert-dir=var/pki", "--kubeconfig=etc/kubelet.conf", f"--bootstrap-kubeconfig={bootstrap}"]
    run("rotate", "--signer=kubelet-client", "--node=one", *paths, "--once")
    assert cluster.who_am_i(tmp_path / "etc/kubelet.conf") == NODE


def test_a_privileged_certificate_is_replaced_at_once(controller, cluster, requests, once, pki, kubeconfig):
    controller()
    once(start=cluster.admin_kubeconfig)
    assert cluster.who_am_i(kubeconfig) == NODE
    assert requesters(requests) == ["admin"]
    assert {matching(path) for path in pki.glob("*.pem")} == set(certificates(filed(requests)[0]))


@pytest.mark.parametrize(
    ("span", "asked_by"), [(FRESH, []), (DUE, [NODE[0]]), (EXPIRED, [TOKEN])], ids=["fresh", "due", "expired"]
)
def test_it_takes_over_a_kubelets_folder(
    controller, cluster, requests, once, pki, kubeconfig, span, asked_by
):
    controller()
    dated = leave_as_a_kubelet(pki, cluster.ca, "one", span).resolve()
    before = dated.read_bytes()
    once()
    assert requesters(requests) == asked_by
    assert cluster.who_am_i(kubeconfig) == NODE
    assert dated.read_bytes() == before


def test_it_finishes_a_swap_that_a_kubelet_left_half_done(cluster, requests, once, pki):
    current = leave_as_a_kubelet(pki, cluster.ca, "one", FRESH)
    leaf = matching(current)
    current.rename(pki / "kubelet-client-updated.pem")
    once("--wait=5s")
    assert matching(current) == leaf
    assert requests.all() == {}


def test_a_corrupt_certificate_is_an_error_and_is_kept(cluster, requests, once, pki):
    current = leave_as_a_kubelet(pki, cluster.ca, "one", FRESH)
    current.write_text(half := current.read_text()[:300])
    assert current.resolve().name in once(status=2).stderr
    assert current.read_text() == half
    assert requests.all() == {}


def test_kubeadms_embedded_certificate_starts_it_and_is_backed_up(
    controller, cluster, requests, run, flags, pki, kubeconfig
):
    controller()
    by_path = cluster.write_kubeconfig(cluster.authority.issue("one", f"CN={NODE[0]},O=system:nodes"))
    cluster.kubectl("config", "set-context", "other", "--namespace=kept", kubeconfig=by_path)
    kubeconfig.write_text(before := cluster.kubectl("config", "view", "--flatten", kubeconfig=by_path))
    run("rotate", *flags, "--once")
    assert requesters(requests) == [NODE[0]]
    assert cluster.who_am_i(kubeconfig) == NODE
    assert str(pki / "kubelet-client-current.pem") in kubeconfig.read_text()
    assert "kept" in cluster.kubectl("config", "get-contexts", "other", kubeconfig=kubeconfig)
    backup = kubeconfig.with_name("kubelet.conf.bak")
    assert (backup.read_text(), mode(backup)) == (before, 0o600)


def test_someone_elses_kubeconfig_is_not_replaced_without_force(controller, cluster, once, kubeconfig):
    controller()
    kubeconfig.write_text(before := cluster.admin_kubeconfig.read_text())
    assert "--force" in once(status=2).stderr
    assert kubeconfig.read_text() == before

    once("--force")
    assert cluster.who_am_i(kubeconfig) == NODE
