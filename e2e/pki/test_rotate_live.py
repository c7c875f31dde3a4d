"""All three CAs of a running cluster are replaced, by doing only what each step prints."""

import json
import os
import re
import shlex
import shutil
import subprocess
from base64 import b64decode, b64encode
from pathlib import Path

import pytest

from ..harness.daemon import Daemon, eventually
from ..harness.process import LOOPBACK
from .folder import CA, CAS, Folder
from .two_nodes import Node, call, calling, client_tls, login

ROLES = "system:certificates.k8s.io:certificatesigningrequests"


def arguments_of(command, folder):
    return shlex.split(command.replace("/etc/kubernetes", str(folder.path)))[1:]


class Operator:
    def __init__(self, run, nodes, worker, home):
        self.run, self.nodes, self.worker, self.home = run, nodes, worker, home
        self.agent = None

    def shell(self, command):
        kubeconfig = self.nodes[0].folder / "super-admin.conf"
        env = {"PATH": os.environ["PATH"], "HOME": str(self.home), "KUBECONFIG": str(kubeconfig)}
        return subprocess.run(
            ["bash", "-o", "pipefail", "-c", command], env=env, capture_output=True, text=True
        )

    def kubectl(self, command):
        result = self.shell(f"kubectl {command}")
        assert result.returncode == 0, result.stderr
        return result.stdout

    def take(self, command, folder, node=None):
        """Returns the next command."""
        printed = json.loads(self.run(*arguments_of(command, folder), "-o", "json").stdout)
        for instruction in printed["instructions"]:
            self.follow(instruction["code"], instruction["text"], instruction["commands"], node)
        return printed["next"]

    def follow(self, code, text, commands, node):
        if code == "restart":
            for component in re.findall(r"\^([\w-]+)\$", "".join(commands)):
                if component in node.servers:
                    node.restart(component, self.nodes)
        elif code in ("other-control-planes", "workers"):
            cas = self.home / code
            for name in re.findall(r"pki/[\w/-]+\.(?:json|key)", text):
                (cas / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(node.folder / name, cas / name)
            there = (self.worker, None) if code == "workers" else (self.nodes[1].folder, self.nodes[1])
            self.take(commands[0].replace("CAS", str(cas)), *there)
        elif code in ("cluster-info", "aggregation"):
            self.kubectl("\n".join(commands).removeprefix("kubectl "))
        elif code == "root-ca":
            eventually(lambda: self.shell(commands[0]).returncode == 0, "kube-root-ca.crt")
        elif code == "check-nodes":
            for folder in (self.worker, self.nodes[1].folder):
                self.run(*arguments_of(commands[0], folder))
        elif code == "kubelets":
            self.agent.await_log("stored", 2)
        else:
            # This cluster has no such users, clients, signer or new nodes.
            others = ("kubeconfigs", "users", "etcd-clients", "signer", "discovery-hash", "joining")
            assert code in (*others, "backup", "first-node")


@pytest.fixture
def nodes(run, tmp_path):
    both = [Node(name, Folder(tmp_path / name)) for name in ("cp-1", "cp-2")]
    for node in both:
        if node is both[1]:
            shared = ["pki/sa.pub", "pki/sa.key", *CAS, *(name.replace(".crt", ".key") for name in CAS)]
            (node.folder / "pki/etcd").mkdir(parents=True)
            for name in shared:
                shutil.copy(both[0].folder / name, node.folder / name)
        run("pki", "init", node.folder, f"--node={node.name}", f"--advertise-address={LOOPBACK}")
        node.folder.point_at(f"https://{LOOPBACK}:{node.port}")
        node.write_manifest()
    try:
        for component in ("etcd", "kube-apiserver"):
            for node in both:
                node.start(component, both)
        for node in both:
            node.await_ready()
        both[0].start("kube-controller-manager", both)
        yield both
    finally:
        for server in (server for node in both for server in node.servers.values()):
            server.stop()


@pytest.fixture
def operator(run, binary, nodes, tmp_path):
    first, worker = nodes[0].folder, Folder(tmp_path / "worker")
    operator = Operator(run, nodes, worker, tmp_path)
    operator.kubectl(
        f"create clusterrolebinding renew --clusterrole {ROLES}:selfnodeclient --group system:nodes"
    )
    cas = b64encode((first / CA).read_bytes()).decode()
    info = f"clusters:\n- cluster:\n    certificate-authority-data: {cas}\n"
    operator.kubectl(f"-n kube-public create configmap cluster-info --from-literal=kubeconfig='{info}'")
    (worker / "pki").mkdir(parents=True)
    shutil.copy(first / CA, worker / CA)
    flags = ["--signer=kubelet-client", "--node=worker", f"--cert-dir={tmp_path / 'kubelet'}"]
    flags += [
        f"--kubeconfig={worker / 'kubelet.conf'}",
        f"--bootstrap-kubeconfig={first / 'super-admin.conf'}",
    ]
    operator.agent = Daemon(binary, "rotate", flags, tmp_path)
    try:
        operator.agent.await_ready()
        yield operator
    finally:
        operator.agent.stop()
        print(operator.agent.log.read_text())


def test_no_call_fails_and_the_old_cas_end_up_trusted_nowhere(run, audit, nodes, operator, tmp_path):
    first = nodes[0].folder
    old = first.copy_to(tmp_path / "old")
    old_node = Path(tmp_path / "kubelet/kubelet-client-current.pem").read_bytes()

    with calling(nodes, [first / "admin.conf", operator.worker / "kubelet.conf"]) as outcomes:
        [start] = json.loads(run("pki", "rotate", first, "-o", "json").stdout)["next"]
        [switch] = operator.take(start, first, nodes[0])
        [finish] = operator.take(switch, first, nodes[0])
        assert "--assume-renewed" in run(*shlex.split(finish)[1:], status=1).stdout
        assert operator.take(f"{finish} --assume-renewed", first, nodes[0]) == []
    assert (set(outcomes), len(outcomes) > 500) == ({"ok"}, True)

    def with_old(name, ca):
        return client_tls(
            (first / ca).read_bytes(), (old / f"{name}.crt").read_bytes() + (old / f"{name}.key").read_bytes()
        )

    old_admin = b"".join(
        b64decode(old.setting("admin.conf", f"client-{part}-data")) for part in ("certificate", "key")
    )
    for node in nodes:
        assert audit(node.folder, "--strict") == set()
        assert call(node.port, login(node.folder / "super-admin.conf"), "GET", "/api/v1/namespaces") == 200
        for credential in (old_admin, old_node):
            assert call(node.port, client_tls((first / CA).read_bytes(), credential)) == 401
        assert call(node.port, with_old("pki/front-proxy-client", CA), **{"X-Remote-User": "anyone"}) == 401
        with pytest.raises(OSError):  # noqa: PT011
            call(node.etcd_port, with_old("pki/apiserver-etcd-client", "pki/etcd/ca.crt"), "GET", "/health")

    collected = "kubectl -n kube-system get configmap extension-apiserver-authentication -o json"
    eventually(lambda: operator.shell(collected).returncode == 0, "the ConfigMap to be written anew")
    published = operator.kubectl("get configmaps -A -o json").replace("\\n", "\n")
    assert [(old / name).read_text() in published for name in CAS] == [False] * 3
    assert (first / CA).read_text() in published
    assert b64encode((first / CA).read_bytes()).decode() in published
