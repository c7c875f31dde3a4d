"""Renders and installs the chart."""

import json
import subprocess
from pathlib import Path

from ..controller.install import DEPLOY
from ..harness import Json
from ..harness.process import isolated_environment

CHART = DEPLOY / "chart"


class Helm:
    def __init__(self, folder: Path, kubeconfig: Path | None = None) -> None:
        # The user's plugins, repositories and cluster stay out of it.
        inherited = {name: value for name, value in isolated_environment().items() if "HELM" not in name}
        homes = {f"HELM_{kind}_HOME": str(folder / "helm") for kind in ("CACHE", "CONFIG", "DATA")}
        own = {"KUBECONFIG": str(kubeconfig or folder / "none"), "KUBECACHEDIR": str(folder / "cache")}
        self._env = inherited | homes | own

    def install(self, release: str, namespace: str, values: Json) -> None:
        """Upgrades the release if it exists."""
        command = ["helm", "upgrade", "--install", release, str(CHART), f"--namespace={namespace}", "-f-"]
        self._run(*command, stdin=json.dumps(values))

    def upgrade(self, release: str, namespace: str, chart: Path) -> None:
        """Installs or upgrades another chart than ours."""
        self._run("helm", "upgrade", "--install", release, str(chart), f"--namespace={namespace}")

    def render(self, values: Json, release: str = "csrkit", namespace: str = "pki") -> list[Json]:
        command = ["helm", "template", release, str(CHART), f"--namespace={namespace}", "-f-"]
        text = self._run(*command, stdin=json.dumps(values))
        # An empty patch has kubectl read the YAML as it would for a cluster, and print each object as JSON.
        rest = self._run("kubectl", "patch", "--local", "-f-", "--type=merge", "-p={}", "-ojson", stdin=text)
        objects = []
        while rest := rest.lstrip():
            found, end = json.JSONDecoder().raw_decode(rest)
            objects.append(found)
            rest = rest[end:]
        return objects

    def _run(self, *command: str, stdin: str = "") -> str:
        result = subprocess.run(
            command, input=stdin, capture_output=True, text=True, env=self._env, timeout=120
        )
        if result.returncode != 0:
            raise RuntimeError(result.stderr)
        return result.stdout


def only(objects: list[Json], kind: str) -> Json:
    [found] = [each for each in objects if each["kind"] == kind]
    return found
