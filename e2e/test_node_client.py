"""The npm package between two calls of the official JavaScript client."""

import subprocess
from pathlib import Path

from .harness.process import isolated_environment
from .test_kubectl_pipes import NODE, condition_column

EXAMPLE = Path(__file__).parent.parent / "examples/node/sign-approved.js"


def test_the_example_issues_fails_and_leaves_alone(cluster, submit):
    submit("good", NODE, approved=True)
    submit("wrong", "CN=someone", approved=True)
    submit("waiting", NODE, approved=False)
    environment = {**isolated_environment(), "KUBECONFIG": str(cluster.admin_kubeconfig)}
    subprocess.run(
        ["node", EXAMPLE, cluster.ca.cert, cluster.ca.key], env=environment, check=True, timeout=60
    )
    assert condition_column(cluster) == {
        "good": "Approved,Issued",
        "wrong": "Approved,Failed",
        "waiting": "Pending",
    }
