"""Which of a kubeconfig's credentials are sent, and that none is ever shown."""

import json
import subprocess
import uuid
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

import pytest

from ..harness.control_plane import write_kubeconfig
from ..harness.process import LOOPBACK, isolated_environment

SECRET = "made-up-secret"
VERSION = "client.authentication.k8s.io/v1"


def plugin(script):
    return {
        "exec": {"apiVersion": VERSION, "command": "sh", "args": ["-c", script], "interactiveMode": "Never"}
    }


def printing(**status):
    return f"printf %s '{json.dumps({'apiVersion': VERSION, 'kind': 'ExecCredential', 'status': status})}'"


@pytest.fixture
def token(cluster, grant):
    """That of an account which may create requests."""
    namespace = f"credentials-{uuid.uuid4().hex[:8]}"
    cluster.kubectl("create", "namespace", namespace)
    cluster.kubectl("create", "serviceaccount", "requester", "-n", namespace)
    grant(f"system:serviceaccounts:{namespace}", "system:node-bootstrapper")
    return cluster.kubectl("create", "token", "requester", "-n", namespace).strip()


@pytest.fixture
def kubeconfig(cluster, tmp_path):
    def write(user, server=cluster.url):
        settings = {"server": server, "certificate-authority": str(cluster.ca.cert)}
        return write_kubeconfig(tmp_path / "kubeconfig", settings, user)

    return write


@pytest.fixture
def submit_with(binary, tmp_path):
    def run(path):
        flags = ["--signer=client", "--cn=a", "--name=a", f"--key-out={tmp_path / 'a.key'}", "--force"]
        command = [binary, "request", *flags, "--submit", "--wait=1s", f"--kubeconfig={path}"]
        result = subprocess.run(
            command, capture_output=True, text=True, env=isolated_environment(), timeout=60
        )
        assert result.returncode in (1, 2), result.stderr
        assert SECRET not in result.stdout + result.stderr
        return " ".join(result.stderr.split())

    return run


@pytest.mark.parametrize(
    "user",
    [{"token": SECRET}, {"username": "a", "password": SECRET}, plugin(printing(token=SECRET))],
    ids=["token", "password", "plugin"],
)
def test_no_credential_goes_to_a_server_without_tls(kubeconfig, submit_with, user):
    seen = []

    class Recorder(BaseHTTPRequestHandler):
        def do_GET(self):
            seen.append(self.headers["Authorization"])
            self.send_error(403)

        def do_POST(self):
            self.do_GET()

    with HTTPServer((LOOPBACK, 0), Recorder) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        submit_with(kubeconfig(user, f"http://{LOOPBACK}:{server.server_port}"))
        server.shutdown()
    assert set(seen) == {None}


@pytest.mark.parametrize(
    ("user", "cause"),
    [
        (plugin(f"echo {SECRET}; echo {SECRET} >&2; exit 3"), "failed with exit status: 3"),
        (plugin(f"""echo '{{"status": {{"token": "{SECRET}", '"""), "printed no ExecCredential"),
        (plugin(printing(token="a", expirationTimestamp=SECRET)), "printed no ExecCredential"),
        (plugin(printing(token=f"{SECRET}\n")), "line break"),
        ({"token": f"{SECRET}\n"}, "line break"),
        ({"auth-provider": {"name": "oidc", "config": {"id-token": f"{SECRET}\n"}}}, "line break"),
    ],
)
def test_a_fault_is_named_and_the_secret_is_not(kubeconfig, submit_with, user, cause):
    assert cause in submit_with(kubeconfig(user))


def test_a_server_without_a_scheme_is_an_error(cluster, kubeconfig, submit_with):
    assert "starts with https://" in submit_with(kubeconfig({}, cluster.url.removeprefix("https://")))


def test_a_plugin_is_run_again_only_once_its_token_has_expired(kubeconfig, submit_with, token, tmp_path):
    counts = []
    for year in (2100, 2000):
        status = printing(token=token, expirationTimestamp=f"{year}-01-01T00:00:00Z")
        submit_with(kubeconfig(plugin(f"echo >> {tmp_path}/{year}; {status}")))
        counts.append(len((tmp_path / str(year)).read_text()))
    assert counts[0] == 1 < counts[1]
