"""The controller and `approve` report what a policy grants by mistake."""

import subprocess

from ..harness.process import isolated_environment
from .install import ROOT
from .replica import own_signer_flags
from .requests import DEVELOPER

GOOD = (ROOT / "examples/policies/developers.yaml").read_text()
CARELESS = GOOD.replace("oidc:developers", "developers")
MESSAGE = "the policy has a finding"


def test_the_controller_logs_them_at_the_start_and_at_each_reload(start, with_own_signers, ca, tmp_path):
    (policy := tmp_path / "policy.yaml").write_text(CARELESS)
    replica = start(*own_signer_flags(policy, DEVELOPER, ca), installation=with_own_signers)
    assert replica.await_log(MESSAGE)["code"] == "policy-self-renewal"

    policy.write_text(GOOD)
    replica.await_log("reloaded")
    assert len(replica.logged(MESSAGE)) == 1

    policy.write_text(GOOD.replace("{username}", "{serviceAccount}"))
    replica.await_log(MESSAGE, 2)
    assert replica.logged(MESSAGE)[1]["code"] == "policy-name-shared"


def test_approve_prints_them(binary, cluster, tmp_path):
    (policy := tmp_path / "policy.yaml").write_text(CARELESS)
    command = [binary, "approve", f"--policy={policy}", f"--kubeconfig={cluster.admin_kubeconfig}"]
    result = subprocess.run(command, capture_output=True, text=True, env=isolated_environment(), check=True)
    assert result.stderr.count("[policy-self-renewal]") == 1
