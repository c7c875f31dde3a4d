"""Under each environment, csrkit reaches Vault if and only if the `vault` command does."""

import json
import shutil
import subprocess
from contextlib import ExitStack
from datetime import timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from cryptography import x509
from cryptography.hazmat.primitives.serialization import load_pem_public_key

from ..harness.key_stores import Vault
from ..harness.pki import Authority, version_1
from ..harness.process import LOOPBACK, Server, free_ports, isolated_environment, wait_until
from ..harness.proxy import proxy_to
from ..harness.vault_role import Role

FOR_LOOPBACK = f"-addext subjectAltName=IP:{LOOPBACK}"
# The flags of `openssl req -x509`, which sets CA:TRUE unless it is told otherwise.
MADE_BY_OPENSSL = {
    "self-signed": FOR_LOOPBACK,
    "twin": FOR_LOOPBACK,
    "no-ca": f"{FOR_LOOPBACK} -addext basicConstraints=critical,CA:FALSE",
    "rsa": f"{FOR_LOOPBACK} -newkey rsa:2048",
    "named": "-addext subjectAltName=DNS:vault.invalid",
    "nameless": "",
    "for-clients": f"{FOR_LOOPBACK} -addext extendedKeyUsage=clientAuth",
    "issued-as-ca": f"{FOR_LOOPBACK} -subj /CN=issued -CA root.crt -CAkey root.key",
    "middle": "-subj /CN=middle -CA root.crt -CAkey root.key",
    "chained": f"{FOR_LOOPBACK} -CA middle.crt -CAkey middle.key",
    "strict": "-subj /CN=strict -addext policyConstraints=requireExplicitPolicy:0 "
    "-addext certificatePolicies=1.2.3",
    "with-policy": f"{FOR_LOOPBACK} -addext basicConstraints=CA:FALSE -addext certificatePolicies=1.2.3 "
    "-CA strict.crt -CAkey strict.key",
    "forged": f"{FOR_LOOPBACK} -subj /CN=forged -CA no-ca.crt -CAkey no-ca.key",
}


class Site:
    """One Vault with a Unix socket and a listener for each certificate, and a Vault Proxy for it."""

    def __init__(self, folder, stack):
        self.folder = folder
        self._make_certificates()
        names = [*MADE_BY_OPENSSL, "issued", "expired", "mutual"]
        *ports, agent_port = free_ports(len(names) + 1)
        self.places = {name: f"https://{LOOPBACK}:{port}" for name, port in zip(names, ports, strict=True)}
        listeners = [{"tcp": self._listener(name)} for name in names]
        self.vault = Vault(folder, [*listeners, {"unix": {"address": f"{folder}/vault.sock"}}])
        stack.callback(self.vault.server.stop)
        self.key = self.vault.new_key()
        self.proxy_role = Role(self.vault, folder, self.key)
        self._start_proxy(agent_port, self.proxy_role, stack)
        self.places |= {
            "agent": f"http://{LOOPBACK}:{agent_port}",
            "folder": str(folder),
            "root_pem": (folder / "root.crt").read_text(),
            "own_pem": (folder / "self-signed.crt").read_text(),
            "key_pem": (folder / "client.key").read_text(),
            "twin_pem": (folder / "twin.crt").read_text(),
        }

    def _make_certificates(self):
        folder = self.folder
        root = Authority(folder, "root")
        for name in ("issued", "mutual", "client"):
            root.issue(name, f"CN={name}")
        root.issue("expired", "CN=expired", lifetime=timedelta(minutes=-1))
        (folder / "client-v1.crt").write_bytes(version_1(folder / "client.crt", root.files))
        for name, flags in MADE_BY_OPENSSL.items():
            key = "" if "-newkey" in flags else "-newkey ec -pkeyopt ec_paramgen_curve:P-256"
            command = f"openssl req -x509 -nodes -subj /CN={LOOPBACK} -keyout {name}.key -out {name}.crt"
            subprocess.run(f"{command} {key} {flags}".split(), cwd=folder, check=True, capture_output=True)
        for name, parts in {
            "chained.crt": ["chained.crt", "middle.crt"],
            "forged.crt": ["forged.crt", "no-ca.crt"],
            "bundle.pem": ["twin.crt", "self-signed.key", "self-signed.crt"],
        }.items():
            (folder / name).write_text("".join((folder / part).read_text() for part in parts))
        (folder / "cas/deeper").mkdir(parents=True)
        shutil.copy(folder / "named.crt", folder / "cas")
        (folder / "cas/deeper/any-name").symlink_to(folder / "root.crt")

    def _listener(self, name):
        files = {"tls_cert_file": f"{self.folder}/{name}.crt", "tls_key_file": f"{self.folder}/{name}.key"}
        mutual = {"tls_require_and_verify_client_cert": True, "tls_client_ca_file": f"{self.folder}/root.crt"}
        more = {"rsa": {"tls_max_version": "tls12"}, "mutual": mutual}.get(name, {})
        return {"address": self.places[name].removeprefix("https://")} | files | more

    def _start_proxy(self, port, role, stack):
        login = {"path": str(role.jwt_file), "role": "csrkit", "remove_jwt_after_reading": False}
        plain = {"tls_disable": True, "require_request_header": True}
        config = {
            "vault": {"address": self.places["issued"], "ca_cert": f"{self.folder}/root.crt"},
            "auto_auth": {"method": [{"type": "jwt", "mount_path": f"auth/{role.name}", "config": login}]},
            "api_proxy": {"use_auto_auth_token": "force"},
            "listener": [
                {"tcp": {"address": f"{LOOPBACK}:{port}"} | plain},
                {"unix": {"address": f"{self.folder}/proxy.sock"} | plain},
            ],
        }
        (self.folder / "proxy.json").write_text(json.dumps(config))
        command = ["vault", "proxy", f"-config={self.folder}/proxy.json"]
        proxy = Server(command, self.folder, {"HOME": str(self.folder)}, "proxy")
        stack.callback(proxy.stop)
        wait_until(lambda: "renewed auth token" in proxy.log.read_text(), "the proxy's login", seconds=40)

    def environment(self, variables):
        """`variables` is a list of NAME=VALUE with spaces between them. VAULT_ is the default prefix."""
        pairs = (pair.split("=", 1) for pair in variables.split())
        named = {
            name if name.startswith(("BAO_", "TRANSIT_", "HTTPS_")) else f"VAULT_{name}": value
            for name, value in pairs
        }
        given = {name: value.format(**self.places) for name, value in named.items()}
        return isolated_environment() | {"HOME": str(self.folder), "VAULT_TOKEN": self.vault.token} | given

    def run(self, variables, *command):
        env = self.environment(variables)
        result = subprocess.run(command, cwd=self.folder, env=env, capture_output=True, text=True, timeout=60)
        assert [secret for secret in ("hvs.", "PRIVATE KEY") if secret in result.stdout + result.stderr] == []
        return result


@pytest.fixture(scope="module")
def site():
    # The path of a Unix socket must be short.
    with TemporaryDirectory() as folder, ExitStack() as stack:
        yield Site(Path(folder), stack)


@pytest.fixture
def request_with(binary, site):
    """Has csrkit read the key and sign with it."""

    def run(variables, key=f"hashivault://{site.key}"):
        return site.run(variables, binary, "ca", "request", "--cn=a", f"--key={key}")

    return run


def assert_outcome(result, cause):
    assert result.returncode == (2 if cause else 0), result.stderr
    if cause:
        assert cause in " ".join(result.stderr.split())
    else:
        assert (x509.load_pem_x509_csr(result.stdout.encode()).is_signature_valid, result.stderr) == (
            True,
            "",
        )


ISSUED = "ADDR={issued} CACERT=root.crt"
MUTUAL = "ADDR={mutual} CACERT=root.crt"
# Each environment, and what csrkit says if it fails.
CASES = {
    "ADDR={self-signed} CACERT=self-signed.crt": "",
    "ADDR={no-ca} CACERT=no-ca.crt": "",
    "ADDR={rsa} CACERT=rsa.crt": "",
    "ADDR={self-signed} CACERT=bundle.pem": "",
    "ADDR={issued-as-ca} CACERT=root.crt": "",
    "ADDR={issued} CACERT=issued.crt": "",
    "ADDR={chained} CACERT=root.crt": "",
    "ADDR={with-policy} CACERT=strict.crt": "",
    "ADDR={with-policy} CACERT=strict.crt TLS_SERVER_NAME=vault.invalid": "invalid peer certificate",
    "ADDR={self-signed} CACERT=twin.crt": "not trusted",
    "ADDR={self-signed}": "invalid peer certificate",
    "ADDR={forged} CACERT=no-ca.crt": "invalid peer certificate",
    "ADDR={expired} CACERT=expired.crt": "expired",
    "ADDR={expired} CACERT=root.crt": "expired",
    "ADDR={nameless} CACERT=nameless.crt": "not for",
    "ADDR={for-clients} CACERT=for-clients.crt": "server auth",
    "ADDR={named} CACERT=named.crt": "not for",
    "ADDR={named} CACERT=named.crt TLS_SERVER_NAME=vault.invalid": "",
    f"{ISSUED} TLS_SERVER_NAME=vault.invalid": "not for",
    "ADDR={issued} CAPATH=cas": "",
    "ADDR={issued} CAPATH=nothing": "VAULT_CAPATH",
    "ADDR={issued} CACERT=root.key": "VAULT_CACERT holds no certificate",
    "ADDR={issued} CACERT_BYTES={root_pem}": "",
    "ADDR={issued} CACERT_BYTES={twin_pem}": "for VAULT_CACERT_BYTES",
    "ADDR={self-signed} CACERT_BYTES={own_pem} CAPATH=cas": "for VAULT_CAPATH",
    "ADDR={issued} CACERT=twin.crt CACERT_BYTES={root_pem} CAPATH=cas": "for VAULT_CACERT:",
    f"{MUTUAL} CLIENT_CERT=client.crt CLIENT_KEY=client.key": "",
    f"{MUTUAL} CLIENT_CERT=client-v1.crt CLIENT_KEY=client.key": "",
    f"{MUTUAL} CLIENT_CERT=client.crt CLIENT_KEY=twin.key": "does not belong",
    f"{MUTUAL} CLIENT_CERT=client.crt": "go together",
    MUTUAL: "Check the client certificate",
    f"{MUTUAL} CLIENT_CERT=twin.crt CLIENT_KEY=twin.key": "Check the client certificate",
    "ADDR={agent} CACERT=nothing": "VAULT_CACERT cannot be read",
    "ADDR={agent} CLIENT_CERT=client.crt": "go together",
    "ADDR={agent} SKIP_VERIFY=true": "",
    "ADDR=unix://{folder}/vault.sock": "",
    "ADDR=unix://{folder}/nothing.sock": "cannot reach unix://",
    "ADDR={agent} TOKEN=": "",
    "ADDR={twin} AGENT_ADDR={agent} TOKEN=": "",
    "AGENT_ADDR=unix://{folder}/proxy.sock TOKEN=": "",
    f"{ISSUED} TOKEN=": "needs VAULT_TOKEN",
    f"{ISSUED} BAO_ADDR={{twin}} BAO_AGENT_ADDR={{twin}}": "",
    f"{ISSUED} CLIENT_TIMEOUT=soon": "VAULT_CLIENT_TIMEOUT",
    f"{ISSUED} HEADERS=none": "VAULT_HEADERS",
    f"{ISSUED} FORMAT=json CLI_NO_COLOR=1 LOG_LEVEL=debug SKIP_VERIFY=false CLIENT_TIMEOUT=30 MAX_RETRIES=1 "
    f"PORT=tcp://{LOOPBACK}:1 SERVICE_HOST={LOOPBACK} PROXY_SERVICE_PORT=1": "",
}


@pytest.mark.parametrize("variables", CASES)
def test_csrkit_agrees_with_the_vault_command(site, request_with, variables):
    reference = site.run(variables, "vault", "read", f"transit/keys/{site.key}")
    assert (reference.returncode != 0) == bool(CASES[variables]), reference.stderr
    assert_outcome(request_with(variables), CASES[variables])


def test_vaults_own_proxy_variables_also_apply_to_loopback(site, request_with):
    with proxy_to(site.places["issued"]) as old, proxy_to(site.places["issued"]) as new:
        for variables, tunnels in [
            (f"HTTPS_PROXY={old.url}", (0, 0)),
            (f"HTTP_PROXY={old.url}", (2, 0)),
            (f"HTTP_PROXY={old.url} PROXY_ADDR={new.url}", (2, 2)),
        ]:
            assert site.run(f"{ISSUED} {variables}", "vault", "status").returncode == 0
            assert_outcome(request_with(f"{ISSUED} {variables}"), "")
            assert (len(old.tunnels), len(new.tunnels)) == tunnels


@pytest.mark.parametrize("variable", ["SKIP_VERIFY", "RATE_LIMIT"])
def test_an_ignored_variable_gets_one_warning(request_with, variable):
    result = request_with(f"{ISSUED} {variable}=1")
    assert (result.returncode, result.stderr.count(f"warning: csrkit ignores VAULT_{variable}")) == (0, 1)


def test_a_certificate_is_verified_whatever_the_variable_says(request_with):
    result = request_with("ADDR={issued} CACERT=twin.crt SKIP_VERIFY=true")
    assert_outcome(result, "put that certificate or its CA in VAULT_CACERT")


@pytest.mark.parametrize("variable", ["WRAP_TTL=5m", f"PROXY_ADDR=socks5://{LOOPBACK}:1"])
def test_an_unsupported_variable_is_named(request_with, variable):
    assert_outcome(request_with(f"{ISSUED} {variable}"), f"VAULT_{variable.partition('=')[0]}")


def test_a_token_helper_is_named_only_if_it_would_be_asked(site, request_with):
    (site.folder / "helper.hcl").write_text('token_helper = "/nonexistent"\n')
    assert_outcome(request_with(f"{ISSUED} CONFIG_PATH=helper.hcl"), "")
    assert_outcome(request_with(f"{ISSUED} CONFIG_PATH=helper.hcl TOKEN="), "token_helper")


def test_openbaos_scheme_and_variables(site, request_with):
    (site.folder / "token").write_text(site.vault.token)
    variables = "ADDR={twin} TOKEN=other BAO_ADDR={mutual} BAO_CACERT=root.crt BAO_TOKEN_PATH=token"
    identity = "BAO_CLIENT_CERT=client.crt BAO_CLIENT_KEY_BYTES={key_pem}"
    assert_outcome(request_with(f"{variables} {identity}", f"openbao://{site.key}"), "")
    misplaced = identity.replace("_BYTES", "")
    assert_outcome(request_with(f"{variables} {misplaced}", f"openbao://{site.key}"), "BAO_CLIENT_KEY")


def test_cosigns_variable_picks_the_engine_unless_the_uri_does(site, request_with):
    site.vault.call("sys/mounts/team/keys", type="transit")
    site.vault.call(f"team/keys/keys/{site.key}", type="ecdsa-p256")
    for query, mount in [("", "team/keys"), ("?mount=transit", "transit")]:
        key = f"hashivault://{site.key}{query}"
        request = request_with(f"{ISSUED} TRANSIT_SECRET_ENGINE_PATH=team/keys", key).stdout
        public = site.vault.call(f"{mount}/keys/{site.key}", "GET")["data"]["keys"]["1"]["public_key"]
        assert x509.load_pem_x509_csr(request.encode()).public_key() == load_pem_public_key(public.encode())


def test_a_command_revokes_the_token_that_it_made_and_no_other(site, request_with, tmp_path):
    role = Role(site.vault, tmp_path, site.key)
    assert_outcome(request_with(ISSUED, role.uri), "")
    role.set_policy(role.name, "keys")
    assert_outcome(request_with(ISSUED, role.uri), "The token is valid")
    assert role.valid_tokens() == 0

    # This proxy puts its own token in the place of any other.
    assert_outcome(request_with("ADDR={agent}", role.uri), "")
    assert (site.proxy_role.logins(), site.proxy_role.valid_tokens()) == (1, 1)
    assert_outcome(request_with(ISSUED), "")


def test_a_vault_that_hangs_times_out(site, request_with):
    with site.vault.server.frozen():
        for address in (ISSUED, "ADDR=unix://{folder}/vault.sock"):
            assert_outcome(request_with(f"{address} CLIENT_TIMEOUT=500ms"), "timed out")
