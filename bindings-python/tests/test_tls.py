"""The contexts of `ssl_context` complete real handshakes, under OpenSSL's strict checks."""

import ctypes
import errno
import os
import re
import socket
import ssl
import stat
import subprocess
import sys
import tempfile
from base64 import b64decode
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from cryptography.hazmat.primitives.serialization import load_pem_private_key
from samples import BARE, ROOT

import csrkit

LOCALHOST = csrkit.Template(dns_names=["localhost"], ip_addresses=["127.0.0.1"])
ALICE = csrkit.Template("alice")
TIMEOUT_SECONDS = 30
HOSTS = pytest.mark.parametrize("host", ["localhost", "127.0.0.1"])


def handshake(server, client, host="localhost"):
    """Sends a greeting each way, and returns the DER that the server and the client have presented."""
    for context in (server, client):
        context.verify_flags |= ssl.VERIFY_X509_STRICT
    server_end, client_end = socket.socketpair()
    server_end.settimeout(TIMEOUT_SECONDS)
    client_end.settimeout(TIMEOUT_SECONDS)

    def serve():
        with server.wrap_socket(server_end, server_side=True) as connection:
            connection.sendall(connection.recv(5))
            return connection.getpeercert(binary_form=True)

    with ThreadPoolExecutor(1) as pool:
        served = pool.submit(serve)
        with client.wrap_socket(client_end, server_hostname=host) as connection:
            # In TLS 1.3 the client is done before the server has judged it, so the server's error counts.
            try:
                connection.sendall(b"hello")
            finally:
                client_der = served.result()
            assert connection.recv(5) == b"hello"
            return connection.getpeercert(binary_form=True), client_der


def intermediate_of(parent, name):
    key = csrkit.generate_key()
    return csrkit.Authority(parent.create_intermediate(name, key), key)


@pytest.fixture
def root():
    return csrkit.Authority.throwaway()


@HOSTS
def test_the_readmes_second_example_is_four_lines_that_complete_a_strict_handshake(host):
    readme = (ROOT / "bindings-python/README.md").read_text()
    lines = re.findall(r"^```pycon\n(.*?)^```", readme, re.M | re.S)[1].splitlines()
    assert len(lines) == 4
    names = {}
    exec("\n".join(line.removeprefix(">>> ") for line in lines), names)
    presented, _ = handshake(names["server"], names["client"], host)
    assert csrkit.verify(presented, names["ca"], purpose="server", allowed_hostnames=[host]).ok


@pytest.mark.parametrize("key_type", csrkit.key_types())
def test_every_key_type_serves_by_name_and_by_address_also_below_an_intermediate(root, key_type):
    direct = root.issue(LOCALHOST, key_type=key_type)
    below = intermediate_of(root, "team").issue(LOCALHOST, key=direct.key_pem)
    for issued in (direct, below):
        for host in ("localhost", "127.0.0.1"):
            assert handshake(issued.ssl_context(), root.ssl_context(), host) == (issued.der, None)


@pytest.mark.parametrize("key_type", ["p384", "p521", "ed25519", "rsa2048"])
def test_a_ca_of_every_algorithm_is_trusted(key_type):
    key = csrkit.generate_key(key_type)
    ca = csrkit.Authority(csrkit.create_ca("a", key), key)
    issued = ca.issue(LOCALHOST)
    assert handshake(issued.ssl_context(), ca.ssl_context())[0] == issued.der


def test_a_client_trusts_only_its_ca_and_checks_the_name(root):
    server = root.issue(LOCALHOST).ssl_context()
    assert root.ssl_context().get_ca_certs(binary_form=True) == [root.certificate_der]
    with pytest.raises(ssl.SSLCertVerificationError):
        handshake(server, csrkit.Authority.throwaway().ssl_context())
    with pytest.raises(ssl.SSLCertVerificationError, match="Hostname mismatch"):
        handshake(server, root.ssl_context(), "other.example.com")


def test_an_intermediate_is_trusted_without_its_root_or_its_sibling(root):
    team = intermediate_of(root, "team")
    for trusted in (team, intermediate_of(team, "subteam")):
        issued = trusted.issue(LOCALHOST)
        assert handshake(issued.ssl_context(), team.ssl_context())[0] == issued.der
    for other in (root, intermediate_of(root, "sibling")):
        with pytest.raises(ssl.SSLCertVerificationError):
            handshake(other.issue(LOCALHOST).ssl_context(), team.ssl_context())


def test_mutual_tls_needs_a_client_certificate_from_the_servers_ca(root):
    clients = intermediate_of(root, "clients")
    issued, alice = root.issue(LOCALHOST), clients.issue(ALICE, usages=["client auth"])
    server = issued.ssl_context(ca=clients)
    assert handshake(server, alice.ssl_context(server_side=False, ca=root)) == (issued.der, alice.der)

    with pytest.raises(ssl.SSLError, match="PEER_DID_NOT_RETURN_A_CERTIFICATE"):
        handshake(server, root.ssl_context())
    stranger = root.issue(ALICE, usages=["client auth"])
    with pytest.raises(ssl.SSLCertVerificationError):
        handshake(server, stranger.ssl_context(server_side=False, ca=root))


def test_a_context_needs_the_usage_for_its_side(root):
    with pytest.raises(csrkit.InputError, match="lacks the usage client auth"):
        root.issue(LOCALHOST).ssl_context(server_side=False)
    with pytest.raises(csrkit.InputError, match="lacks the usage server auth"):
        root.issue(ALICE, usages=["client auth"]).ssl_context()
    with pytest.raises(csrkit.InputError, match="lacks the usage server auth"):
        root.issue(LOCALHOST, usages=["any"]).ssl_context()


def test_a_secret_from_an_intermediate_has_the_root_that_openssl_needs(root):
    team = intermediate_of(root, "team")
    issued = team.issue(LOCALHOST)
    cas = b64decode(csrkit.to_secret_object(issued, issued, "web", ca=[team])["data"]["ca.crt"]).decode()
    assert cas == team.chain_pem == team.certificate_pem + root.certificate_pem
    client = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    client.load_verify_locations(cadata=cas)
    assert handshake(issued.ssl_context(), client)[0] == issued.der


def test_a_client_without_a_ca_trusts_the_systems(root, tmp_path, monkeypatch):
    issued, alice = root.issue(LOCALHOST), root.issue(ALICE, usages=["client auth"])
    with pytest.raises(ssl.SSLCertVerificationError):
        handshake(issued.ssl_context(), alice.ssl_context(server_side=False))
    (tmp_path / "system.pem").write_text(root.certificate_pem)
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "system.pem"))
    assert handshake(issued.ssl_context(), alice.ssl_context(server_side=False))[0] == issued.der


def test_the_ca_to_trust_is_any_file(root, tmp_path):
    issued, other = root.issue(LOCALHOST), csrkit.Authority.throwaway()
    (path := tmp_path / "ca.crt").write_text(root.certificate_pem)

    def trusted(ca):
        return set(issued.ssl_context(ca=ca).get_ca_certs(binary_form=True))

    assert trusted(path) == trusted(root.certificate_der) == {root.certificate_der}
    assert trusted([root, other]) == {root.certificate_der, other.certificate_der}


@pytest.mark.parametrize("ca", ["", b"", [], "ca.crt", 7, False, BARE, Path("missing.crt")])
def test_an_unusable_ca_is_an_error_and_never_means_the_systems(root, ca):
    with pytest.raises(csrkit.InputError, match=r"^ca must be|\(ca\)$") as raised:
        root.issue(ALICE, usages=["client auth"]).ssl_context(server_side=False, ca=ca)
    assert raised.value.option == "ca"


def test_a_leaf_is_no_ca_to_trust(root):
    issued = root.issue(LOCALHOST)
    with pytest.raises(csrkit.InputError, match="no CA"):
        issued.ssl_context(ca=issued)


def test_a_context_needs_the_private_key_and_a_plain_side(root):
    public_key = load_pem_private_key(csrkit.generate_key().encode(), None).public_key()
    with pytest.raises(csrkit.InputError, match="needs the certificate's private key"):
        root.issue(LOCALHOST, key=public_key).ssl_context()
    with pytest.raises(csrkit.InputError, match="server_side must be a bool"):
        root.issue(LOCALHOST).ssl_context(server_side=ssl.Purpose.SERVER_AUTH)


@pytest.fixture
def loaded_files(tmp_path, monkeypatch):
    """Records each file that `ssl` loads a key from, with its status and that of its folder."""
    files, load = [], ssl.SSLContext.load_cert_chain

    def record(context, path):
        files.append((path, path.stat(), path.parent.stat()))
        load(context, path)

    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monkeypatch.setattr(ssl.SSLContext, "load_cert_chain", record)
    return files


def refuse_memory_file(_name):
    raise OSError(errno.ENOSYS, "not implemented")


def create_memory_file(name):
    """Stands in for `os.memfd_create`, which conda's Python lacks."""
    return ctypes.CDLL(None).memfd_create(name.encode(), 0)


def test_on_linux_the_key_is_in_no_folder(root, loaded_files, monkeypatch):
    monkeypatch.setattr(os, "memfd_create", getattr(os, "memfd_create", create_memory_file), raising=False)
    issued = root.issue(LOCALHOST)
    assert handshake(issued.ssl_context(), root.ssl_context())[0] == issued.der
    [(path, file, _)] = loaded_files
    assert file.st_nlink == 0
    assert not path.exists()


def test_elsewhere_the_key_is_briefly_in_a_private_folder(root, loaded_files, tmp_path, monkeypatch):
    monkeypatch.setattr(os, "memfd_create", refuse_memory_file, raising=False)
    issued = root.issue(LOCALHOST)
    assert handshake(issued.ssl_context(), root.ssl_context())[0] == issued.der
    [(path, file, folder)] = loaded_files
    assert (stat.S_IMODE(file.st_mode), stat.S_IMODE(folder.st_mode)) == (0o600, 0o700)
    assert (path.parent.parent, list(tmp_path.iterdir())) == (tmp_path, [])


def test_the_key_is_removed_even_if_it_cannot_be_loaded(root, loaded_files, tmp_path, monkeypatch):
    monkeypatch.delattr(os, "memfd_create", raising=False)
    mismatched = csrkit.CertificateAndKey(**vars(root.issue(LOCALHOST)) | {"key_pem": csrkit.generate_key()})
    with pytest.raises(ssl.SSLError):
        mismatched.ssl_context()
    assert (len(loaded_files), list(tmp_path.iterdir())) == (1, [])


def test_ssl_is_imported_only_for_a_context():
    script = """
import sys, csrkit
issued = csrkit.Authority.throwaway().issue(csrkit.Template(dns_names=["localhost"]))
print("ssl" in sys.modules, type(issued.ssl_context()).__name__)
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "False SSLContext\n"
