"""Which policies a release keeps, under the real Deployment controller. No pod runs, so no rollout ends."""

import pytest

from ..controller.install import rights
from ..harness.daemon import eventually
from .helm import Helm
from .values import OWN_SIGNERS


@pytest.fixture
def deployment_controller(cluster):
    server = cluster.start_controller_manager("--controllers=deployment")
    yield
    cluster.stop(server)


def test_an_upgrade_keeps_the_policies_and_rights_of_running_pods_and_no_others(
    cluster, namespace, deployment_controller, tmp_path
):
    def listed(path):
        return cluster.api.call("GET", path.format(f"namespaces/{namespace}"))["items"]

    def stored():
        return {
            each["metadata"]["name"]: each["data"]["policy.yaml"] for each in listed("/api/v1/{}/configmaps")
        }

    def mounted():
        """By the ReplicaSets that should have pods."""
        pods = [each["spec"] for each in listed("/apis/apps/v1/{}/replicasets") if each["spec"]["replicas"]]
        volumes = [volume for each in pods for volume in each["template"]["spec"]["volumes"]]
        return {volume["configMap"]["name"] for volume in volumes if volume["name"] == "policy"}

    def deploy(policy):
        values = {"ownSigners": OWN_SIGNERS["ownSigners"] | {"policy": policy}}
        Helm(tmp_path, cluster.admin_kubeconfig).install(namespace, namespace, values)
        eventually(lambda: policy in map(stored().get, mounted()), "the new ReplicaSet")

    def granted():
        return rights(cluster, f"{namespace}:csrkit-{namespace}-controller", namespace)

    approval = {"update certificatesigningrequests/approval", "approve signers example.com/webhook"}
    first = OWN_SIGNERS["ownSigners"]["policy"]
    second = first.replace("groups:", "group:")
    deploy(first)
    deploy(second)
    assert {stored()[name] for name in mounted()} == {first, second}
    assert approval <= granted()

    # As if the first policy's pods had ended.
    cluster.kubectl("delete", "replicasets", f"--namespace={namespace}", "--all")
    eventually(lambda: len(mounted()) == 1, "the current ReplicaSet")
    deploy(second)
    assert list(stored().values()) == [second]
    eventually(lambda: not approval & granted(), "the right to approve to end")
