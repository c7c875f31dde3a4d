"""`csrkit revoke`. test_etcd.py gives its lists to real members."""

import json
import shutil
import subprocess

import pytest
from cryptography import x509

from .faults import interrupted
from .folder import ETCD_CA, THEN, Folder
from .forge import Ca, in_days, read_certificate


@pytest.fixture
def crl(tmp_path):
    (tmp_path / "lists").mkdir()
    return tmp_path / "lists/ca.crl"


@pytest.fixture
def revoke(run, ca, crl):
    return lambda *arguments, **options: run("revoke", *arguments, *ca.flags, "--crl", crl, **options)


def read(crl):
    return x509.load_der_x509_crl(crl.read_bytes())


def listed(crl):
    return sorted(entry.serial_number for entry in read(crl))


def serials(*pairs):
    return sorted(read_certificate(pair.cert).serial_number for pair in pairs)


def test_with_nothing_to_revoke_it_writes_an_empty_list_in_version_2_der(revoke, ca, crl):
    revoke()

    assert listed(crl) == []
    command = ["openssl", "crl", "-inform", "DER", "-in", crl, "-CAfile", ca.files.cert, "-noout", "-text"]
    assert "Version 2" in subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert read(crl).is_signature_valid(ca.key.public_key())
    assert read(crl).issuer == ca.name


def test_it_extends_the_list_and_lists_nothing_twice(revoke, ca, crl):
    first, second, third = (ca.issue(name, f"CN={name}") for name in "abc")
    revoke(first.cert)
    old = read(crl)

    revoke(first.cert, second.cert, third.cert, second.cert, now=in_days(1))

    assert listed(crl) == serials(first, second, third)
    kept = read(crl).get_revoked_certificate_by_serial_number(*serials(first))
    assert kept.revocation_date_utc == old[0].revocation_date_utc
    before, after = (each.extensions.get_extension_for_class(x509.CRLNumber) for each in (old, read(crl)))
    assert after.value.crl_number > before.value.crl_number


def test_serials_are_hexadecimal(revoke, crl):
    revoke("--serial=10", "--serial=0xFF", "--serial=00:80:0a", "--serial=abc")

    assert listed(crl) == [0x10, 0xFF, 0xABC, 0x800A]


def test_an_entry_is_dropped_once_its_certificate_is_known_to_have_expired(revoke, ca, crl):
    short, long = ca.issue("short", "CN=a", days=(-1, 10)), ca.issue("long", "CN=a", days=(-1, 100))
    revoke(short.cert, long.cert, "--serial=7")

    revoke(now=in_days(9))
    assert listed(crl) == [7, *serials(short, long)]

    revoke(now=in_days(11))
    assert listed(crl) == [7, *serials(long)]


def test_kubeadms_ca_can_revoke_though_it_lacks_the_usage_for_it(run, verify, copy_of, crl):
    folder = copy_of("v1.34")
    ca, peer = folder.pair(ETCD_CA), folder.pair("pki/etcd/peer.crt")

    run("revoke", peer.cert, "--ca-cert", ca.cert, "--ca-key", ca.key, "--crl", crl, now=THEN)

    assert listed(crl) == serials(peer)
    assert verify(peer.cert, ca.cert, "peer", "--crl", crl, now=THEN)["verdict"] == "refused"


def test_a_mistake_leaves_the_list_as_it_was(run, revoke, ca, crl, tmp_path):
    (tmp_path / "other").mkdir()
    namesake = Ca.new(tmp_path / "other", "ca")
    revoke("--serial=7")
    before = crl.read_bytes()

    revoke(namesake.issue("leaf", "CN=a").cert, status=2)
    revoke(ca.files.key, status=2)
    revoke("--serial=seven", status=2)
    run("revoke", "--serial=8", *namesake.flags, "--crl", crl, status=2)

    assert crl.read_bytes() == before


def test_one_bad_entry_is_named_and_the_others_are_still_revoked(revoke, ca, crl, tmp_path):
    leaf = ca.issue("leaf", "CN=a")

    result = revoke(tmp_path / "absent.crt", leaf.cert, "--serial=seven", "--serial=0x7", status=2)

    assert listed(crl) == [7, *serials(leaf)]
    assert "absent.crt" in result.stderr
    assert "(--serial)" in result.stderr


def test_a_kubeconfig_is_followed_to_the_file_beside_it(revoke, ca, crl, tmp_path):
    leaf = ca.issue("leaf", "CN=a")
    (folder := tmp_path / "kubelet").mkdir()
    shutil.copy(leaf.cert, folder / "client.pem")
    kubeconfig = {
        "clusters": [],
        "contexts": [{"name": "a", "context": {"user": "a"}}],
        "users": [{"name": "a", "user": {"client-certificate": "client.pem"}}],
    }
    (folder / "kubelet.conf").write_text(json.dumps(kubeconfig))

    revoke("--serial=0x7", folder / "kubelet.conf")

    assert listed(crl) == [7, *serials(leaf)]


def test_a_file_that_is_no_list_is_not_overwritten(revoke, ca, crl):
    shutil.copy(ca.files.cert, crl)

    revoke("--serial=7", status=2)

    assert crl.read_bytes() == ca.files.cert.read_bytes()


def test_a_fault_at_any_step_leaves_the_old_list_or_the_new(revoke, binary, ca, crl):
    revoke("--serial=7")
    command = [binary, "revoke", "--serial=8", *ca.flags, "--crl"]

    folders = interrupted(Folder(crl.parent), lambda path: [*command, path / crl.name])

    assert {tuple(listed(folder / crl.name)) for folder in folders} == {(7,), (7, 8)}
