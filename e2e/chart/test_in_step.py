"""Files that repeat what another file says."""

import re
import subprocess
import sys
import tomllib

from ..controller.install import DEPLOY, ROOT
from ..harness.process import isolated_environment
from .helm import CHART

WORKSPACE = tomllib.loads((ROOT / "Cargo.toml").read_text())["workspace"]


def test_the_kustomize_files_are_what_the_chart_gives(tmp_path):
    def manifests(folder):
        paths = [path for path in folder.rglob("*.yaml") if CHART not in path.parents]
        return {path.relative_to(folder): path.read_text() for path in paths}

    env = isolated_environment() | {"KUBECONFIG": str(tmp_path / "none")}
    subprocess.run([sys.executable, DEPLOY / "generate.py", tmp_path], env=env, check=True)
    assert manifests(DEPLOY) == manifests(tmp_path), "run `make kustomize`"


def test_the_chart_has_the_projects_version():
    versions = re.findall(r'^(?:version|appVersion): "?([^"\n]*)', (CHART / "Chart.yaml").read_text(), re.M)
    assert versions == [WORKSPACE["package"]["version"]] * 2


def test_the_images_builder_gets_every_member_of_the_workspace():
    let_in = re.findall(r"^!(.*)", (ROOT / ".dockerignore").read_text(), re.M)
    assert set(WORKSPACE["members"]) <= set(let_in)
