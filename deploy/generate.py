"""Writes the kustomize base and its components from the chart, into this folder or the one that is named."""

import json
import re
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

Json = dict[str, Any]

DEPLOY = Path(__file__).resolve().parent
POLICIES = DEPLOY.parent / "examples/policies"
HEADER = "# @generated from deploy/chart by `make kustomize`.\n"
CONTAINER = "/spec/template/spec/containers/0"
LISTS = [f"{CONTAINER}/args", f"{CONTAINER}/volumeMounts", "/spec/template/spec/volumes"]


def own_signer(policy: str, name: str) -> Json:
    cas = {name: {"signer": f"example.com/{name}", "secretName": f"csrkit-{name}-ca"}}
    return {"ownSigners": {"enabled": True, "policy": (POLICIES / policy).read_text(), "cas": cas}}


ON = {"enabled": True}
# A selector cannot be changed, so the base keeps the one that is installed in its users' clusters.
BASE: Json = {"builtinSigners": ON, "selectorLabels": {"app.kubernetes.io/name": "csrkit-controller"}}
WEBHOOK = own_signer("webhooks.yaml", "webhook")
WORKLOAD = own_signer("workloads.yaml", "workload")
# No node has the broadcast address. Unlike no range at all, it has each request's Event say what is missing.
NO_NODES: Json = {"servingApproval": ON | {"ipRanges": ["255.255.255.255/32"]}}


@dataclass(frozen=True)
class Rendered:
    """The chart's output for the base's values, with some replaced."""

    values: Json

    def text(self, template: str) -> str:
        release = ["csrkit", str(DEPLOY / "chart"), "--namespace=kube-system"]
        command = ("helm", "template", *release, "--values=-", f"--show-only=templates/{template}")
        text = run(command, json.dumps(BASE | self.values))
        # Users replace the ConfigMap by this name.
        text = re.sub(r"csrkit-policy-[0-9a-f]+", "csrkit-policy", text)
        return re.sub(r"^# Source: .*\n|^\n", "", text, flags=re.M).removeprefix("---\n")

    def find(self, template: str, kind: str) -> Json:
        [text] = [each for each in self.text(template).split("---\n") if f"\nkind: {kind}\n" in each]
        # Python reads no YAML, and an empty patch has kubectl print it as JSON.
        command = ("kubectl", "patch", "--local", "--filename=-", "--type=merge", "--patch={}", "-ojson")
        found: Json = json.loads(run(command, text))
        return found

    def lists(self) -> dict[str, list[Any]]:
        """The Deployment's lists that a job adds to, by their paths."""
        pod = self.find("deployment.yaml", "Deployment")["spec"]["template"]["spec"]
        [container] = pod["containers"]
        return dict(zip(LISTS, [container["args"], container["volumeMounts"], pod["volumes"]], strict=True))


# Many components are compared with the same rendering.
@cache
def run(command: tuple[str, ...], stdin: str) -> str:
    return subprocess.run(command, input=stdin, stdout=subprocess.PIPE, text=True, check=True).stdout


def patch(kind: str, operation: str, changes: list[tuple[str, Any]]) -> str:
    steps = [
        f"      - op: {operation}\n        path: {path}\n        value: {json.dumps(value)}\n"
        for path, value in changes
    ]
    return f"  - target: {{kind: {kind}, name: csrkit-controller}}\n    patch: |\n{''.join(steps)}"


def component(about: str, body: str) -> str:
    comment = "".join(f"# {line}\n" for line in about.splitlines())
    return f"{comment}apiVersion: kustomize.config.k8s.io/v1alpha1\nkind: Component\n{body}"


def base() -> Iterator[tuple[str, str]]:
    chart = Rendered({})
    yield "rbac.yaml", chart.text("rbac/controller.yaml")
    yield "deployment.yaml", chart.text("deployment.yaml")
    [container] = chart.find("deployment.yaml", "Deployment")["spec"]["template"]["spec"]["containers"]
    name, tag = container["image"].split(":")
    kustomization = f"""\
# Signs for the three built-in signers, and approves kubelet client requests. It needs the cluster's CA:
#   kubectl -n kube-system create secret tls csrkit-ca --cert=ca.crt --key=ca.key
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - rbac.yaml
  - deployment.yaml
images:
  # Build deploy/Dockerfile, push it, and set newName to where it went.
  - name: {name}
    newTag: {tag}
"""
    yield "kustomization.yaml", kustomization


def job(name: str, about: str, values: Json, needs: Json, more: str = "") -> Iterator[tuple[str, str]]:
    """A component with the job's role, and with what `values` add to the Deployment that `needs` give."""
    chart = Rendered(needs | values)
    before = Rendered(needs).lists()
    added = [
        (f"{path}/-", item)
        for path, items in chart.lists().items()
        for item in items
        if item not in before[path]
    ]
    patches = f"patches:\n{patch('Deployment', 'add', added)}" if added else ""
    yield f"components/{name}/rbac.yaml", chart.text(f"rbac/{name}.yaml")
    body = f"resources:\n  - rbac.yaml\n{more}{patches}"
    yield f"components/{name}/kustomization.yaml", component(about, body)


def own_signers() -> Iterator[tuple[str, str]]:
    policy = Rendered(WEBHOOK).find("policy.yaml", "ConfigMap")
    yield "components/own-signers/policy.yaml", policy["data"]["policy.yaml"]
    generator = f"""\
configMapGenerator:
  - name: {policy["metadata"]["name"]}
    namespace: kube-system
    files:
      - policy.yaml
    options:
      # The controller reloads the policy, so a change need not replace the pods.
      disableNameSuffixHash: true
"""
    about = """\
Serves the signers of policy.yaml. Give them a CA that the API server does not trust for logins:
  kubectl -n kube-system create secret tls csrkit-webhook-ca --cert=webhook-ca.crt --key=webhook-ca.key"""
    yield from job("own-signers", about, WEBHOOK, {}, generator)


def no_builtin_signers() -> Iterator[tuple[str, str]]:
    """The chart refuses to have no job, so this keeps what another job has in common with the base."""
    other = Rendered(WEBHOOK | {"builtinSigners": {"enabled": False}})
    theirs = other.lists()
    kept = [
        (path, [item for item in items if item in theirs[path]])
        for path, items in Rendered({}).lists().items()
    ]
    rules = other.find("rbac/controller.yaml", "ClusterRole")["rules"]
    about = """\
Leaves the built-in signers to Kubernetes, so that no Secret with the cluster's CA is needed, as on a managed
cluster. List it first: it replaces what the other components add to."""
    patches = patch("Deployment", "replace", kept) + patch("ClusterRole", "replace", [("/rules", rules)])
    yield "components/no-builtin-signers/kustomization.yaml", component(about, f"patches:\n{patches}")


def files() -> Iterator[tuple[str, str]]:
    yield from base()
    yield from no_builtin_signers()
    yield from own_signers()
    about = "Deletes old requests, of every signer, as kube-controller-manager's cleaner does."
    yield from job("cleaner", about, {"cleaner": ON}, {})
    about = """\
Approves kubelet serving requests. The range here holds no node: add your nodes' own, and
--node-dns-name if their names have dots."""
    yield from job("serving-approval", about, NO_NODES, {})
    about = "Publishes the CAs of the custom signers. List it beside own-signers."
    yield from job("trust-publishing", about, {"trust": ON}, WEBHOOK)
    about = (
        "Answers pods' requests. List it beside own-signers, and give a signer of that policy the key `pods`."
    )
    yield from job("pod-certificates", about, {}, WORKLOAD | {"pods": ON})


if __name__ == "__main__":
    folder = Path(sys.argv[1]) if sys.argv[1:] else DEPLOY
    for relative, text in dict(files()).items():
        (folder / relative).parent.mkdir(parents=True, exist_ok=True)
        (folder / relative).write_text(HEADER + text)
