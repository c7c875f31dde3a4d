"""What a Vault that refuses, or that answers with too much, costs. These have bounds, and no peer."""

import subprocess
import time
from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from pathlib import Path

from e2e.controller.install import install_base
from e2e.controller.replica import Replica
from e2e.controller.requests import REQUESTERS, Requests
from e2e.harness import ControlPlane, KeyPair, wait_until
from e2e.harness.key_stores import Vault
from e2e.harness.pki import Authority
from e2e.harness.process import isolated_environment
from e2e.harness.vault_mock import many_values, mock_vault, response, slowly
from e2e.harness.vault_role import Role

from ..figure import Figure
from ..rounds import Run

# More than the controller signs at once.
REQUESTS = 40


class Stage:
    def __init__(self, run: Run, stack: ExitStack) -> None:
        self.run, self.stack = run, stack
        cluster = stack.enter_context(ControlPlane())
        wait_until(lambda: "kube-system" in str(cluster.api.call("GET", "/api/v1/namespaces")), "kube-system")
        cluster.grant(REQUESTERS, "system:node-bootstrapper")
        self.folder, self.requests = cluster.folder, Requests(cluster.api)
        self._kubeconfig = install_base(cluster).kubeconfig

    def controller(self, certificate: Path, key: str, env: Mapping[str, str]) -> Replica:
        flags = [f"--kubeconfig={self._kubeconfig}", "--leader-elect=false"]
        flags += [f"--cluster-signing-cert-file={certificate}", f"--cluster-signing-key-file={key}"]
        replica = Replica(self.run.binary, flags, self.folder, env)
        self.stack.callback(replica.stop)
        replica.await_ready()
        return replica


def _refusals(stage: Stage) -> Iterator[Figure]:
    server = Vault(stage.folder)
    stage.stack.callback(server.server.stop)
    key, out = server.new_key(), stage.folder / "in-vault"
    new_ca = [stage.run.binary, "ca", "new", "--cn=bench", f"--out={out}", f"--key=hashivault://{key}"]
    subprocess.run(new_ca, env=isolated_environment() | server.as_root, check=True, capture_output=True)
    role, ca = Role(server, stage.folder, key), KeyPair(out / "ca.crt", out / "ca.key")
    role.set_policy(role.name, "keys")
    stage.controller(ca.cert, role.uri, server.address)
    for second in range(seconds := stage.run.scaled(90)):
        stage.requests.approved(f"refused-{second}")
        time.sleep(1)
    yield Figure(f"Vault tokens made in {seconds} s of 403s", role.logins(), 6, True, "")
    yield Figure("Those that are still valid", role.valid_tokens(), 1, True, "")

    role.set_policy(role.name, "keys", "sign")
    start = time.perf_counter()
    stage.requests.await_certificate(stage.requests.approved("fixed"), ca)
    yield Figure("A certificate after the policy is fixed, in s", time.perf_counter() - start, 2, True, "")


def _large_answers(stage: Stage) -> Iterator[Figure]:
    ca, large = Authority(stage.folder, "mock").files, response(many_values(9 << 20))
    with mock_vault(ca) as mock:
        mock.override = lambda path: slowly(0.25, large) if "sign" in path else None
        names = [stage.requests.approved(f"large-{number}") for number in range(REQUESTS)]
        replica = stage.controller(ca.cert, "hashivault://ca", mock.env)
        for name in names:
            stage.requests.await_event(name)
        yield Figure(
            "Vault answers 32 signatures with 9 MiB each, peak MiB", replica.memory_mib(), 64, True, ""
        )

        # A change to the CA's file makes the controller read the key again.
        mock.override = lambda _: large
        ca.cert.write_text(ca.cert.read_text() + "\n")
        replica.await_log("cannot reload")
        time.sleep(stage.run.scaled(20))
        yield Figure("It also describes the key in 9 MiB, peak MiB", replica.memory_mib(), 64, True, "")


def vault(run: Run) -> Iterator[Figure]:
    for case in (_refusals, _large_answers):
        with ExitStack() as stack:
            yield from case(Stage(run, stack))
