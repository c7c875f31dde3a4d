"""Pods that have the volume of docs/workload-identity.md, and use it with OpenSSL."""

from ..harness import Json
from .build import TOOLS_IMAGE

NAMESPACE = "shop"
SIGNER = "example.com/workload"
PORT = 8443

_BUNDLE = "/identity/credential-bundle.pem"
# With these flags, OpenSSL presents the pod's certificate, and trusts only the projected bundle.
IDENTITY = ("-key", _BUNDLE, "-cert", _BUNDLE, "-cert_chain", _BUNDLE)
TRUST = ("-CAfile", "/identity/ca.crt", "-no-CApath", "-no-CAstore", "-verify_return_error")
# It demands a client certificate, and answers a GET with a page that shows that certificate.
TLS_SERVER = ("openssl", "s_server", "-accept", str(PORT), "-www", "-Verify", "5", *IDENTITY, *TRUST)


def pod(name: str, *command: str) -> Json:
    """Without a command it sleeps. It needs the service account of the same name."""
    certificate = {
        "signerName": SIGNER,
        "keyType": "ECDSAP256",
        "credentialBundlePath": "credential-bundle.pem",
    }
    trust = {"signerName": SIGNER, "labelSelector": {}, "path": "ca.crt"}
    sources = [{"podCertificate": certificate}, {"clusterTrustBundle": trust}]
    mount = {"name": "identity", "mountPath": "/identity"}
    spec = {
        "serviceAccountName": name,
        "containers": [{"name": "main", "image": TOOLS_IMAGE, "command": command, "volumeMounts": [mount]}],
        "volumes": [{"name": "identity", "projected": {"sources": sources}}],
    }
    return _object("Pod", name) | {"spec": spec}


def service_account(name: str) -> Json:
    return _object("ServiceAccount", name)


def service(name: str) -> Json:
    """It selects the pod of the same name."""
    return _object("Service", name) | {"spec": {"selector": {"app": name}, "ports": [{"port": PORT}]}}


def _object(kind: str, name: str) -> Json:
    metadata = {"name": name, "namespace": NAMESPACE, "labels": {"app": name}}
    return {"apiVersion": "v1", "kind": kind, "metadata": metadata}
