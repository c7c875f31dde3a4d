import json
import subprocess
from pathlib import Path

import pytest

from ..controller.requests import REQUESTERS, Requests
from ..harness import ControlPlane
from ..harness.control_plane import POD_CERTIFICATES
from ..harness.daemon import eventually
from ..harness.gateway import Gateway
from ..harness.process import isolated_environment
from ..pods.node import NODE

RBAC = "/apis/rbac.authorization.k8s.io/v1"


@pytest.fixture(scope="module")
def control_plane():
    with ControlPlane(*POD_CERTIFICATES) as plane:
        eventually(lambda: "kube-system" in str(plane.api.call("GET", "/api/v1/namespaces")), "kube-system")
        plane.api.call("POST", "/api/v1/nodes", {"metadata": {"name": NODE}})
        plane.grant(REQUESTERS, "system:node-bootstrapper")
        yield plane


@pytest.fixture
def run(binary):
    """The result's `lines` are its output as JSON."""

    def to_end(*arguments, status, stdin=""):
        command = [binary, *map(str, arguments)]
        result = subprocess.run(
            command, input=stdin, capture_output=True, text=True, env=isolated_environment(), timeout=60
        )
        assert result.returncode == status, result.stdout + result.stderr
        if "-ojson" in arguments:
            result.lines = [json.loads(line) for line in result.stdout.splitlines()]
        return result

    return to_end


@pytest.fixture
def reader_of(cluster):
    """Makes the flag for a user who may list these resources, and do nothing else."""

    def make(*resources):
        name = f"reader-of-{'-'.join(resources)}"
        rule = {"apiGroups": ["*"], "resources": resources, "verbs": ["list"]}
        cluster.api.call("POST", f"{RBAC}/clusterroles", {"metadata": {"name": name}, "rules": [rule]})
        cluster.grant(name[:60], name)
        kubeconfig = cluster.write_kubeconfig(cluster.authority.issue(name, f"CN=reader,O={name[:60]}"))
        may_list = ["auth", "can-i", "--list"]
        eventually(lambda: resources[0] in cluster.kubectl(*may_list, kubeconfig=kubeconfig), "the binding")
        return f"--kubeconfig={kubeconfig}"

    return make


@pytest.fixture
def requests(cluster):
    return Requests(cluster.api)


@pytest.fixture
def doctor(run, cluster):
    def ask(*flags, status=1):
        return run(
            "doctor", "--older-than=0s", f"--kubeconfig={cluster.admin_kubeconfig}", *flags, status=status
        )

    return ask


@pytest.fixture
def follow(binary, tmp_path):
    """Runs what a remedy says to type."""

    def run(commands):
        environment = isolated_environment() | {"HOME": str(tmp_path)}
        environment["PATH"] = f"{Path(binary).parent}:{environment['PATH']}"
        for command in commands:
            result = subprocess.run(command, shell=True, env=environment, capture_output=True, text=True)
            assert result.returncode == ("csrkit check" in command), result.stdout + result.stderr

    return run


@pytest.fixture
def gateway(cluster, tmp_path):
    """An admin's way to the cluster, which records the calls and can change the answers."""
    if "doctor" not in cluster.kubectl("get", "serviceaccounts", "--namespace=kube-system"):
        cluster.kubectl("create", "serviceaccount", "doctor", "--namespace=kube-system")
        account = "--serviceaccount=kube-system:doctor"
        cluster.kubectl("create", "clusterrolebinding", "doctor", "--clusterrole=cluster-admin", account)
    with Gateway(cluster, tmp_path, "doctor") as running:
        yield running
