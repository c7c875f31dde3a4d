"""The npm package between two calls of the official JavaScript client."""

import subprocess
from pathlib import Path

from .harness.process import isolated_environment
from .test_kubectl_pipes import NODE, POLICY, condition_column, submit_as_alice

EXAMPLE = Path(__file__).parent.parent / "examples/node/sign-approved.js"


def run_example(cluster, *arguments):
    environment = {**isolated_environment(), "KUBECONFIG": str(cluster.admin_kubeconfig)}
    command = ["node", EXAMPLE, cluster.ca.cert, cluster.ca.key, *arguments]
    subprocess.run(command, env=environment, check=True, timeout=60)


def test_with_a_policy_the_example_takes_each_requester_from_the_cluster(cluster):
    expected = submit_as_alice(cluster)
    run_example(cluster, POLICY)
    assert condition_column(cluster) == expected


def test_the_example_issues_fails_and_leaves_alone(cluster, submit):
    submit("good", NODE, approved=True)
    submit("wrong", "CN=someone", approved=True)
    submit("waiting", NODE, approved=False)
    run_example(cluster)
    assert condition_column(cluster) == {
        "good": "Approved,Issued",
        "wrong": "Approved,Failed",
        "waiting": "Pending",
    }
