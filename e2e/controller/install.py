"""Applies deploy/ to a cluster, as its users do."""

import json
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ..harness import ControlPlane, Json, User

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


def rights(cluster: ControlPlane, account: str, namespace: str) -> set[str]:
    """What NAMESPACE:NAME may do in `namespace`, beyond what any account may."""

    def granted(name: str) -> set[str]:
        review = cluster.api.call(
            "POST",
            "/apis/authorization.k8s.io/v1/selfsubjectrulesreviews",
            {"spec": {"namespace": namespace}},
            User(f"system:serviceaccount:{name}"),
        )
        return {
            f"{verb} {resource} {only}".strip()
            for rule in review["status"]["resourceRules"]
            for verb in rule["verbs"]
            for resource in rule["resources"]
            for only in rule.get("resourceNames", [""])
        }

    return granted(account) - granted("default:anyone")


def _apply(cluster: ControlPlane, folder: Path, name: str) -> Installation:
    cluster.kubectl("apply", "-k", str(folder))
    deployment = cluster.api.call("GET", f"/apis/apps/v1/namespaces/kube-system/deployments/{name}")
    return Installation(name, cluster.write_service_account_kubeconfig("kube-system", name), deployment)
