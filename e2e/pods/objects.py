"""Objects that ask for a signer's CAs."""

from ..harness import Json
from .node import WORKLOAD

BUNDLE = "/apis/certificates.k8s.io/v1beta1/clustertrustbundles"
ADMISSION = "/apis/admissionregistration.k8s.io/v1"
SERVICE = {"service": {"namespace": "nowhere", "name": "hook"}}


def marked(name: str, signer: str = WORKLOAD) -> Json:
    """Their metadata."""
    return {"name": name, "labels": {"csrkit/inject-trust": "true"}, "annotations": {"csrkit/signer": signer}}


def webhook(name: str, **fields: object) -> Json:
    usual = {"clientConfig": SERVICE, "admissionReviewVersions": ["v1"], "sideEffects": "None"}
    return {"name": f"{name}.example.com", **usual, **fields}
