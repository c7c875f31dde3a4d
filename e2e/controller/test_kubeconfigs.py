"""Kubeconfigs that are broken, or that make the client wait."""

import json
import subprocess

from ..harness.process import isolated_environment, wait_until


def test_a_malformed_kubeconfig_is_not_quoted(binary, tmp_path):
    path = tmp_path / "kubeconfig"
    path.write_text("users:\n- name: a\n  user:\n    token: made-up-secret\n   wrong: [\n")
    command = [binary, "controller", f"--kubeconfig={path}"]
    result = subprocess.run(command, capture_output=True, text=True, env=isolated_environment(), timeout=30)
    assert result.returncode == 2
    assert "malformed at line" in result.stderr
    assert "made-up-secret" not in result.stderr


def test_sigterm_ends_it_while_a_credential_plugin_hangs(binary, base, tmp_path):
    config = json.loads(base.kubeconfig.read_text())
    # The plugin lasts as long as the controller does.
    script = f"touch {tmp_path}/asked; while kill -0 $PPID; do sleep 0.1; done"
    plugin = {"apiVersion": "client.authentication.k8s.io/v1", "command": "sh", "args": ["-c", script]}
    config["users"][0]["user"] = {"exec": plugin | {"interactiveMode": "Never"}}
    path = tmp_path / "kubeconfig"
    path.write_text(json.dumps(config))
    process = subprocess.Popen([binary, "controller", f"--kubeconfig={path}"], env=isolated_environment())
    try:
        wait_until((tmp_path / "asked").exists, "the plugin")
        process.terminate()
        assert process.wait(timeout=10) == 0
    finally:
        process.kill()
