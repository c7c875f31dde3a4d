"""With each kubeconfig, kubectl and csrkit end up as the same user by the same route, or both refuse."""

import json
import subprocess
from base64 import b64encode, encodebytes
from dataclasses import dataclass, field

import pytest

from ..harness import CSRS
from ..harness.control_plane import CONTROL_PLANE_ENDPOINT, write_kubeconfig
from ..harness.pki import version_1
from ..harness.process import LOOPBACK, isolated_environment
from ..harness.proxy import proxy_to
from .requests import REQUESTERS
from .test_credentials import VERSION, plugin, printing

ROBOT = "system:serviceaccount:like-kubectl:robot"
CERTIFICATE = {"client-certificate": "alice.crt", "client-key": "alice.key"}
TOKEN = {"token": "{token}"}
PRINTS_TOKEN = plugin(printing(token="{token}"))
BY_NAME = {"server": f"https://{CONTROL_PLANE_ENDPOINT}:{{port}}"}
# Go does not count this address as loopback, though it leads there.
BY_ADDRESS = {"server": "https://0.0.0.0:{port}", "tls-server-name": LOOPBACK}
PROXY = {"HTTPS_PROXY": "{proxy}"}
IF_NOT_INTERACTIVE = """echo "$KUBERNETES_EXEC_INFO" | grep -q '"interactive":false' && """
USER_FIELDS = ["token", "tokenFile", "username", "password", "as", "as-uid", *CERTIFICATE]
EMPTY_USER = dict.fromkeys([*USER_FIELDS, "client-certificate-data", "client-key-data"], "")
EMPTY_CLUSTER = dict.fromkeys(["certificate-authority-data", "proxy-url", "tls-server-name"], "")


@dataclass
class Case:
    # None if both refuse.
    who: str | None
    user: dict = field(default_factory=lambda: TOKEN)
    cluster: dict = field(default_factory=dict)
    env: dict = field(default_factory=dict)
    is_proxied: bool = False


def plugin_with(**changes):
    return {"exec": {key: value for key, value in (PRINTS_TOKEN["exec"] | changes).items() if value}}


CASES = {
    "relative paths": Case("alice", CERTIFICATE),
    "missing file in the list": Case(ROBOT, env={"KUBECONFIG": "gone::config"}),
    "empty current-context first": Case(ROBOT, env={"KUBECONFIG": "blank:config"}),
    "empty file first": Case(ROBOT, env={"KUBECONFIG": "empty:config"}),
    "the first file's user wins": Case("alice", env={"KUBECONFIG": "alice.conf:config"}),
    "malformed file in the list": Case(None, env={"KUBECONFIG": "alice.key:config"}),
    "tokenFile with a newline": Case(ROBOT, {"tokenFile": "token"}),
    "tokenFile beside a stale token": Case(ROBOT, {"tokenFile": "token", "token": "stale"}),
    "missing tokenFile beside a token": Case(ROBOT, {"tokenFile": "gone"} | TOKEN),
    "missing tokenFile": Case(None, {"tokenFile": "gone"}),
    "version 1 certificate": Case("alice", CERTIFICATE | {"client-certificate": "v1.crt"}),
    "SEC 1 labelled PKCS#8": Case("alice", CERTIFICATE | {"client-key": "PRIVATE KEY"}),
    "SEC 1 labelled RSA": Case("alice", CERTIFICATE | {"client-key": "RSA PRIVATE KEY"}),
    "an unknown label": Case("alice", CERTIFICATE | {"client-key": "ECDSA PRIVATE KEY"}),
    "parameters before the key": Case("alice", dict.fromkeys(CERTIFICATE, "all.pem")),
    "another's key": Case(None, CERTIFICATE | {"client-key": "ca.key"}),
    "certificate without key": Case(None, {"client-certificate": "alice.crt"} | TOKEN),
    "key without certificate": Case(ROBOT, {"client-key": "alice.key"} | TOKEN),
    "wrapped base64": Case(
        "alice",
        {"client-certificate-data": "{wrapped_certificate}", "client-key-data": "{wrapped_key}"},
        {"certificate-authority": "", "certificate-authority-data": "{wrapped_ca}"},
    ),
    "file and data": Case(None, CERTIFICATE | {"client-certificate-data": "{wrapped_certificate}"}),
    "CA file and data": Case(None, cluster={"certificate-authority-data": "{ca}"}),
    "CA and insecure": Case(None, cluster={"insecure-skip-tls-verify": True}),
    "insecure": Case(ROBOT, cluster={"insecure-skip-tls-verify": True, "certificate-authority": ""}),
    "wrong server name": Case(None, cluster={"tls-server-name": "other.example"}),
    "empty fields beside a token": Case(ROBOT, EMPTY_USER | TOKEN, EMPTY_CLUSTER),
    "empty fields beside a certificate": Case("alice", EMPTY_USER | CERTIFICATE, EMPTY_CLUSTER),
    "empty fields beside a plugin": Case(ROBOT, EMPTY_USER | PRINTS_TOKEN),
    "token and password": Case(None, TOKEN | {"username": "a", "password": "b"}),
    "certificate and token": Case("alice", CERTIFICATE | TOKEN),
    "certificate and plugin": Case("alice", CERTIFICATE | PRINTS_TOKEN),
    "impersonation": Case(
        "bob", dict.fromkeys(CERTIFICATE, "admin.pem") | {"as": "bob", "as-groups": [REQUESTERS]}
    ),
    "groups but no user": Case(None, dict.fromkeys(CERTIFICATE, "admin.pem") | {"as-groups": [REQUESTERS]}),
    "plugin's certificate": Case("alice", plugin("cat credential")),
    "plugin's empty certificate": Case(
        ROBOT, plugin(printing(token="{token}", clientCertificateData="", clientKeyData=""))
    ),
    "plugin is not interactive": Case(
        ROBOT,
        plugin_with(
            interactiveMode="IfAvailable",
            args=["-c", IF_NOT_INTERACTIVE + printing(token="{token}")],
        ),
    ),
    "plugin needs a terminal": Case(None, plugin_with(interactiveMode="Always")),
    "plugin without interactiveMode": Case(None, plugin_with(interactiveMode=None)),
    "plugin answers in another version": Case(None, plugin_with(apiVersion=f"{VERSION}beta1")),
    "proxy": Case(ROBOT, cluster=BY_NAME, env=PROXY, is_proxied=True),
    "proxy in lower case": Case(ROBOT, cluster=BY_NAME, env={"https_proxy": "{proxy}"}, is_proxied=True),
    "proxy and loopback": Case(ROBOT, env=PROXY),
    "NO_PROXY of others": Case(ROBOT, TOKEN, BY_NAME, PROXY | {"NO_PROXY": ".example.org,a:80,"}, True),
    "NO_PROXY with a trailing comma": Case(ROBOT, TOKEN, BY_ADDRESS, PROXY | {"NO_PROXY": ".svc,0.0.0.0,"}),
    "NO_PROXY with the port": Case(ROBOT, TOKEN, BY_ADDRESS, PROXY | {"NO_PROXY": "0.0.0.0:{port}"}),
    "NO_PROXY with another port": Case(ROBOT, TOKEN, BY_ADDRESS, PROXY | {"NO_PROXY": "0.0.0.0:1"}, True),
    "NO_PROXY with a range": Case(ROBOT, TOKEN, BY_ADDRESS, PROXY | {"no_proxy": "0.0.0.0/8"}),
    "proxy-url beside NO_PROXY": Case(ROBOT, TOKEN, {"proxy-url": "{proxy}"}, {"NO_PROXY": "*"}, True),
}


@pytest.fixture(scope="module")
def world(control_plane, base, grant, tmp_path_factory):
    """A folder with the files that the cases name, the values of their placeholders, and the proxy."""
    cluster, folder = control_plane, tmp_path_factory.mktemp("kubeconfigs")
    cluster.kubectl("create", "namespace", "like-kubectl")
    cluster.kubectl("create", "serviceaccount", "robot", "-n", "like-kubectl")
    grant("system:serviceaccounts:like-kubectl", "system:node-bootstrapper")
    token = cluster.new_token("like-kubectl", "robot")
    alice = cluster.authority.issue("alice", f"CN=alice,O={REQUESTERS}")
    certificate, key = alice.cert.read_text(), alice.key.read_text()
    status = {"clientCertificateData": certificate, "clientKeyData": key}
    parameters = "-----BEGIN EC PARAMETERS-----\nBggqhkjOPQMBBw==\n-----END EC PARAMETERS-----\n"
    files = {
        "alice.crt": certificate,
        "alice.key": key,
        "ca.key": cluster.ca.key.read_text(),
        "all.pem": parameters + key + certificate,
        "admin.pem": cluster.admin.cert.read_text() + cluster.admin.key.read_text(),
        "token": f"{token}\n",
        "empty": "",
        "blank": 'apiVersion: v1\nkind: Config\nclusters: null\ncurrent-context: ""\n',
        "alice.conf": json.dumps({"users": [{"name": "test", "user": CERTIFICATE}]}),
        "credential": json.dumps({"apiVersion": VERSION, "kind": "ExecCredential", "status": status}),
    }
    for label in ("PRIVATE KEY", "RSA PRIVATE KEY", "ECDSA PRIVATE KEY"):
        files[label] = key.replace("EC PRIVATE KEY", label)
    for name, text in files.items():
        (folder / name).write_text(text)
    (folder / "v1.crt").write_bytes(version_1(alice.cert, cluster.ca))

    with proxy_to(cluster.url) as proxy:
        values = {"token": token, "port": str(cluster.port), "proxy": proxy.url}
        values["ca"] = b64encode(cluster.ca.cert.read_bytes()).decode()
        for name, path in {"ca": cluster.ca.cert, "certificate": alice.cert, "key": alice.key}.items():
            values[f"wrapped_{name}"] = encodebytes(path.read_bytes()).decode().replace("\n", "\\r\\n")
        yield folder, values, proxy


def filled(value, values):
    text = json.dumps(value)
    for name, content in values.items():
        text = text.replace(f"{{{name}}}", content)
    return json.loads(text)


@pytest.mark.parametrize("name", CASES)
def test_a_kubeconfig_means_the_same_to_both(binary, cluster, world, name):
    case, (folder, values, proxy) = CASES[name], world
    settings = {"server": cluster.url, "certificate-authority": str(cluster.ca.cert)} | case.cluster
    write_kubeconfig(folder / "config", filled(settings, values), filled(case.user, values))
    env = isolated_environment() | {"HOME": str(folder), "KUBECONFIG": "config"} | filled(case.env, values)

    def run(*command):
        proxy.tunnels.clear()
        result = subprocess.run(
            command, cwd=folder, env=env, input="", capture_output=True, text=True, timeout=60
        )
        print(result.stderr)
        return result, bool(proxy.tunnels)

    theirs, is_theirs_proxied = run("kubectl", "auth", "whoami", "-o=jsonpath={.status.userInfo.username}")
    assert (theirs.stdout or None, is_theirs_proxied) == (case.who, case.is_proxied)
    flags = ["--signer=client", "--cn=a", "--key=alice.key", "--submit", "--wait=1ms"]
    ours, is_ours_proxied = run(binary, "request", *flags)
    requesters = [csr["spec"]["username"] for csr in cluster.api.call("GET", CSRS)["items"]]
    assert (requesters, ours.returncode) == (([case.who], 1) if case.who else ([], 2))
    assert is_ours_proxied == case.is_proxied


def test_a_missing_plugin_shows_its_install_hint(run_to_end, cluster, tmp_path):
    user = plugin_with(command="no-such-plugin", installHint="Ask the help desk")
    path = write_kubeconfig(tmp_path / "config", {"server": cluster.url}, user)
    assert "Ask the help desk" in run_to_end("controller", kubeconfig=path).stderr
