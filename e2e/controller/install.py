"""Applies deploy/ to a cluster, as its users do."""

import json
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ..harness import ControlPlane, Json

ROOT = Path(__file__).resolve().parents[2]
DEPLOY = ROOT / "deploy"


@dataclass(frozen=True)
class Installation:
    name: str
    kubeconfig: Path
    deployment: Json


def install_base(cluster: ControlPlane) -> Installation:
    return _apply(cluster, DEPLOY, "csrkit-controller")


def install(
    cluster: ControlPlane, label: str, components: Sequence[str], signers: Sequence[str] = ()
) -> Installation:
    """Each label has a ServiceAccount of its own. `signers` replaces those in the roles."""
    folder = cluster.folder / f"overlay-{label}"
    shutil.copytree(DEPLOY, folder / "deploy", dirs_exist_ok=True)
    overlay: Json = {
        "nameSuffix": f"-{label}",
        "resources": ["deploy"],
        "components": [f"deploy/components/{component}" for component in components],
    }
    if signers:
        patch = [{"op": "replace", "path": "/rules/0/resourceNames", "value": signers}]
        target = {"kind": "ClusterRole", "name": "csrkit-(own-signers|trust-publishing)"}
        overlay["patches"] = [{"target": target, "patch": json.dumps(patch)}]
    (folder / "kustomization.yaml").write_text(json.dumps(overlay))
    return _apply(cluster, folder, f"csrkit-controller-{label}")


def _apply(cluster: ControlPlane, folder: Path, name: str) -> Installation:
    cluster.kubectl("apply", "-k", str(folder))
    deployment = cluster.api.call("GET", f"/apis/apps/v1/namespaces/kube-system/deployments/{name}")
    return Installation(name, cluster.write_service_account_kubeconfig("kube-system", name), deployment)
