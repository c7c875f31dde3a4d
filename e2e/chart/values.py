"""The values that turn on each job."""

from ..controller.install import ROOT
from ..harness import Json

ON: Json = {"enabled": True}


def own_signer(name: str, **ca: str) -> Json:
    """For the example policy that defines example.com/NAME."""
    policy = (ROOT / f"examples/policies/{name}s.yaml").read_text()
    source = ca or {"secretName": f"{name}-ca"}
    return {"policy": policy, "cas": {name: {"signer": f"example.com/{name}", **source}}}


BUILTIN: Json = {"builtinSigners": ON}
SERVING_APPROVAL: Json = {"servingApproval": ON | {"ipRanges": ["10.0.0.0/16"]}}
OWN_SIGNERS: Json = {"ownSigners": ON | own_signer("webhook")}
PODS: Json = {"ownSigners": ON | own_signer("workload"), "pods": ON}
TRUST: Json = {"ownSigners": own_signer("webhook"), "trust": ON}
MONITORING: Json = {"metrics": {"serviceMonitor": ON, "alerts": ON}}
