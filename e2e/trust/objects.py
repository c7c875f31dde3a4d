"""One manifest of each kind that takes CAs, and what the cluster says of them."""

from base64 import b64decode

from ..harness import Api, Json
from ..pods.objects import SERVICE, marked, webhook

_API_VERSIONS = {
    "ValidatingWebhookConfiguration": "admissionregistration.k8s.io/v1",
    "MutatingWebhookConfiguration": "admissionregistration.k8s.io/v1",
    "APIService": "apiregistration.k8s.io/v1",
    "CustomResourceDefinition": "apiextensions.k8s.io/v1",
    "ConfigMap": "v1",
}
KINDS = list(_API_VERSIONS)


def _manifest(kind: str, metadata: Json, **fields: object) -> Json:
    return {"apiVersion": _API_VERSIONS[kind], "kind": kind, "metadata": metadata, **fields}


def config_map(namespace: str, name: str, **fields: object) -> Json:
    return _manifest("ConfigMap", marked(name) | {"namespace": namespace}, **fields)


def webhooks(name: str, kind: str = "ValidatingWebhookConfiguration", **client: object) -> Json:
    """Its webhooks have no rules, so nothing calls them."""
    return _manifest(
        kind, marked(name), webhooks=[webhook(each, clientConfig=SERVICE | client) for each in "ab"]
    )


def api_service(name: str, **client: object) -> Json:
    spec = {
        "group": f"{name}.api.example.com",
        "version": "v1",
        "groupPriorityMinimum": 1,
        "versionPriority": 1,
    }
    return _manifest("APIService", marked(f"v1.{name}.api.example.com"), spec=SERVICE | spec | client)


def definition(name: str, **client: object) -> Json:
    """A CRD with a conversion webhook."""
    hook = {"clientConfig": SERVICE | client, "conversionReviewVersions": ["v1"]}
    schema = {"openAPIV3Schema": {"type": "object"}}
    spec = {
        "group": f"{name}.example.com",
        "scope": "Cluster",
        "names": {"kind": "Thing", "plural": "things"},
        "versions": [{"name": "v1", "served": True, "storage": True, "schema": schema}],
        "conversion": {"strategy": "Webhook", "webhook": hook},
    }
    return _manifest("CustomResourceDefinition", marked(f"things.{name}.example.com"), spec=spec)


def collection(kind: str, namespace: str = "") -> str:
    root = "/api/v1" if kind == "ConfigMap" else f"/apis/{_API_VERSIONS[kind]}"
    return f"{root}{f'/namespaces/{namespace}' if namespace else ''}/{kind.lower()}s"


def path_of(manifest: Json) -> str:
    metadata = manifest["metadata"]
    return f"{collection(manifest['kind'], metadata.get('namespace', ''))}/{metadata['name']}"


def create(api: Api, manifest: Json, manager: str = "test") -> Json:
    api.call("POST", f"{path_of(manifest).rpartition('/')[0]}?fieldManager={manager}", manifest)
    return manifest


def held_by(found: Json) -> list[str]:
    """The text in each of an object's places for CAs."""
    if found["kind"] == "ConfigMap":
        return [found.get("data", {}).get("ca.crt", "")]
    spec = found.get("spec", {})
    hooks = found.get("webhooks") or ([spec["conversion"]["webhook"]] if "conversion" in spec else [])
    configs = [hook["clientConfig"] for hook in hooks] or [spec]
    return [b64decode(config.get("caBundle", "")).decode() for config in configs]


def holds(api: Api, manifest: Json, pem: str) -> bool:
    return set(held_by(api.call("GET", path_of(manifest)))) == {pem}


def warnings(api: Api, manifest: Json, reason: str) -> str:
    """The messages of the Events about objects of this name."""
    metadata = manifest["metadata"]
    about = f"involvedObject.kind={manifest['kind']},involvedObject.name={metadata['name']},reason={reason}"
    path = f"/api/v1/namespaces/{metadata.get('namespace', 'default')}/events?fieldSelector={about}"
    return "\n".join(event["message"] for event in api.call("GET", path)["items"])
