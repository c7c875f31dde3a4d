"""The cluster's CAs are replaced under a real kubelet, with the chart's pod as the signer."""

import json
import re
import shlex
from datetime import UTC, datetime

import pytest
from cryptography import x509

from ..pki.folder import CA
from ..pki.rotation import instruction
from .cluster import SIGNER_DEPLOYMENT
from .node import NODE_NAME

KUBELET_PKI = "/var/lib/kubelet/pki"
SIGNER_LOG = f"kubectl logs --namespace=kube-system {SIGNER_DEPLOYMENT}"
# This cluster has no other control plane, user or client of etcd, and nothing joins it.
NOT_NEEDED = ("other-control-planes", "kubeconfigs", "users", "etcd-clients", "discovery-hash", "joining")


class Operator:
    """Types what csrkit prints, with the placeholders filled in."""

    def __init__(self, cluster):
        self.cluster, self.node = cluster, cluster.node

    def take(self, command):
        return json.loads(self.cluster.sh(f"{command} -o json").stdout)

    def follow(self, printed, *, but=()):
        for each in printed["instructions"]:
            if each["code"] not in but:
                self.do(each)

    def do(self, told):
        script = "\n".join(told["commands"])
        match told["code"]:
            case "restart":
                # The control plane's parts are plain processes here, and it has no kubelet.
                self.cluster.restart(*re.findall(r"\^([\w-]+)\$", script))
            case "workers":
                self.node.sh(self.take_on_worker(told))
            case "kubelets" | "check-nodes":
                self.node.sh(script.replace("NODE", NODE_NAME))
            case "root-ca":
                self.cluster.await_success(told["commands"][0])
                self.cluster.sh(told["commands"][1].replace("NAMESPACE", "kube-system"))
                self.await_new_signer()
            case "signer":
                self.cluster.sh(script)
                self.await_new_signer()
            case "cluster-info" | "aggregation":
                self.cluster.sh(script)
            case "backup":
                self.cluster.sh("rm -r /etc/kubernetes/tmp")
                self.node.sh("rm -r /etc/kubernetes/tmp CAS")
            case code:
                assert code in NOT_NEEDED

    def await_new_signer(self):
        """A rollout counts as complete while the old pod is still ending."""
        self.cluster.await_rollout("kube-system", SIGNER_DEPLOYMENT)
        self.cluster.await_that(
            lambda: len(self.cluster.get("pods", "--namespace=kube-system")["items"]) == 1,
            "the old pod to end",
        )

    def take_on_worker(self, told):
        """Returns the commands that the worker's own step prints."""
        for name in re.findall(r"pki/\S+\.json", told["text"]):
            self.node.write(f"/root/CAS/{name}", (self.cluster.files / name).read_bytes())
        [command] = told["commands"]
        printed = json.loads(self.node.sh(f"{command} -o json").stdout)
        return "\n".join(line for each in printed["instructions"] for line in each["commands"])

    def failure_on_worker(self, told):
        result = self.node.sh("\n".join(told["commands"]).replace("NODE", NODE_NAME), check=False)
        assert result.returncode != 0, result.stdout
        return result.stdout + result.stderr

    def assert_node_works(self):
        """A Node stays Ready for minutes after a lockout, so the kubelet must also write its Lease anew."""
        since = datetime.now(UTC)

        def is_renewed():
            lease = self.cluster.get("lease", NODE_NAME, "--namespace=kube-node-lease")
            return datetime.fromisoformat(lease["spec"]["renewTime"]) > since

        self.cluster.await_that(is_renewed, "the kubelet to renew its Lease")
        self.cluster.await_node()
        self.await_signer_log('"message":"starting"')

    def await_signer_log(self, text):
        """A kubelet that has just restarted does not know its pods yet."""
        self.cluster.await_success(f"{SIGNER_LOG} | grep -F {shlex.quote(text)}")

    def assert_only_the_new_ca_is_left(self, old):
        new = self.cluster.files.certificate(CA)
        assert new.public_key() != old.public_key()
        assert x509.load_pem_x509_certificates(self.node.read(f"/etc/kubernetes/{CA}")) == [new]
        for name in ("client", "server"):
            held = self.node.read(f"{KUBELET_PKI}/kubelet-{name}-current.pem")
            x509.load_pem_x509_certificate(held).verify_directly_issued_by(new)
        for machine in (self.cluster, self.node):
            machine.sh("csrkit pki check /etc/kubernetes --strict")
        self.assert_node_works()


@pytest.fixture
def operator(cluster):
    return Operator(cluster)


def finish(operator, switched):
    [command] = switched["next"]
    assert "--assume-renewed" in instruction(switched, "check-nodes")["text"]
    finished = operator.take(f"{command} --assume-renewed")
    operator.follow(finished)
    assert finished["next"] == []


def test_following_the_instructions_keeps_the_node_working(cluster, operator):
    old = cluster.files.certificate(CA)
    printed = operator.take("csrkit pki rotate /etc/kubernetes")
    for _ in ("start", "switch"):
        [command] = printed["next"]
        printed = operator.take(command)
        operator.follow(printed)
        operator.assert_node_works()
    finish(operator, printed)
    operator.assert_only_the_new_ca_is_left(old)

    # The chart's pod signs for a kubelet that starts afresh.
    cluster.bootstrap_kubelet()


def test_each_step_that_is_left_out_is_caught_while_the_node_still_works(cluster, operator):
    old = cluster.files.certificate(CA)

    def caught(told, *words):
        said = operator.failure_on_worker(told)
        assert all(word in said for word in words), said
        operator.assert_node_works()
        return said

    # The chart's pod is never restarted for the new trust, and has to follow by itself.
    started = operator.take("csrkit pki rotate /etc/kubernetes start")
    operator.follow(started, but=("workers", "root-ca", "check-nodes"))
    check = instruction(started, "check-nodes")
    caught(check, "has not been started")
    restart = operator.take_on_worker(instruction(started, "workers"))
    caught(check, "kubelet has not been restarted")
    cluster.node.sh(restart)
    operator.do(check)

    switched = operator.take(*started["next"])
    operator.follow(switched, but=("workers", "signer", "kubelets", "check-nodes"))
    check, kubelets = (instruction(switched, code) for code in ("check-nodes", "kubelets"))
    caught(check, "has not been switched")
    restart = operator.take_on_worker(instruction(switched, "workers"))
    caught(check, "kubelet has not been restarted", "kubelet.conf", "kubelet-server-current.pem")
    cluster.node.sh(restart)

    caught(kubelets, "the signer still uses a CA that another has taken over from", "csrkit-ca")
    operator.await_signer_log('"alarm":"ca-replaced"')
    operator.do(instruction(switched, "signer"))

    client, *_ = kubelets["commands"]
    operator.do(kubelets | {"commands": [client]})
    said = caught(check, "kubelet-server-current.pem")
    [remedy] = re.findall(r"csrkit rotate .*", said)
    assert "kubelet-serving" in shlex.split(remedy)
    cluster.node.sh(remedy)
    operator.do(check)

    finish(operator, switched)
    operator.assert_only_the_new_ca_is_left(old)
    assert '"alarm"' not in cluster.sh(SIGNER_LOG).stdout
