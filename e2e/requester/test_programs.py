"""The processes of a hook and of an exec plugin."""

import json
import os
import pty
import signal
import subprocess

import pytest

from ..harness import Server
from ..harness.control_plane import write_kubeconfig
from ..harness.process import isolated_environment
from ..harness.programs import HANGS, await_end, await_ids, has_ended, write_script
from .filed import await_pending, issue
from .workload import FROM_THE_TEST

VERSION = "client.authentication.k8s.io/v1"


@pytest.fixture
def with_hook(cluster, requests, agent, as_app, pki, tmp_path):
    def start(script, *flags):
        hook = write_script(tmp_path / "hook", script)
        running = agent(*FROM_THE_TEST, *as_app, "--cn=app", f"--cert-dir={pki}", *flags, "--exec", hook)
        issue(requests, await_pending(requests, "app"), cluster.ca)
        return running

    return start


@pytest.fixture
def with_plugin(binary, cluster, tmp_path):
    """Returns a command that logs in with the script, which may then call `answer`."""

    def command(script, mode="Never"):
        user = cluster.authority.issue("plugin", "CN=plugin,O=system:masters")
        status = {"clientCertificateData": user.cert.read_text(), "clientKeyData": user.key.read_text()}
        (tmp_path / "answer").write_text(json.dumps({"apiVersion": VERSION, "status": status}))
        program = write_script(tmp_path / "plugin", f"answer() {{ cat answer; }}\n{script}")
        plugin = {"apiVersion": VERSION, "command": str(program), "interactiveMode": mode}
        server = {"server": cluster.url, "certificate-authority": str(cluster.ca.cert)}
        kubeconfig = write_kubeconfig(tmp_path / "config", server, {"exec": plugin})
        return [binary, "approve", "--dry-run", "--node-ip-range=10.0.0.0/8", f"--kubeconfig={kubeconfig}"]

    return command


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGINT, signal.SIGKILL], ids=lambda stop: stop.name)
def test_a_hook_and_its_child_end_with_the_agent(with_hook, tmp_path, stop):
    running = with_hook(HANGS)
    ids = await_ids(tmp_path)
    os.kill(running.pid, stop)
    await_end(ids)


def test_a_hook_that_succeeds_may_leave_a_daemon(with_hook, tmp_path):
    daemon = "until [ -e ask ]; do sleep 0.1; done; echo $$ > ids.new; mv ids.new ids"
    running = with_hook(f"timeout 100 sh -c '{daemon}' &", "--once")
    await_end([running.pid])
    (tmp_path / "ask").touch()
    assert await_ids(tmp_path)
    assert running.terminate() == 0


def test_a_plugin_and_its_child_end_with_the_command(with_plugin, background, tmp_path):
    running = background(lambda folder: Server(["setsid", *with_plugin(HANGS)], folder))
    ids = await_ids(tmp_path)
    running.terminate()
    await_end(ids)


def test_a_plugin_may_leave_a_child_that_holds_its_output(with_plugin, tmp_path):
    command = with_plugin("sleep 100 & echo $! > ids; answer")
    subprocess.run(command, env=isolated_environment(), check=True, capture_output=True, timeout=30)
    [child] = await_ids(tmp_path)
    assert not has_ended(child)
    os.kill(int(child), signal.SIGKILL)


@pytest.mark.parametrize(("mode", "source"), [("Always", ""), ("Never", "< /dev/tty")])
def test_a_plugin_can_read_the_terminal(with_plugin, mode, source):
    command = with_plugin(f'read -r word {source}; [ "$word" = typed ] && answer', mode)
    keyboard, terminal = pty.openpty()
    try:
        os.write(keyboard, b"typed\n")
        result = subprocess.run(
            ["setsid", "--ctty", "--wait", *command],
            stdin=terminal,
            capture_output=True,
            env=isolated_environment(),
            timeout=30,
        )
    finally:
        os.close(keyboard)
        os.close(terminal)
    assert result.returncode == 0, result.stderr
