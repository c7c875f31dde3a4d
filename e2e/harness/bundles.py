"""The bundles that the controller publishes, and the CAs for them."""

from collections.abc import Callable
from pathlib import Path

from .api import Api, ApiError, Json
from .pki import KeyPair

COLLECTIONS = [
    "/apis/certificates.k8s.io/v1beta1/clustertrustbundles",
    "/api/v1/namespaces/kube-public/configmaps",
]


def find_bundles(api: Api) -> dict[str, str]:
    """Each one's CAs, by its path."""
    found = {}
    for collection in COLLECTIONS:
        try:
            items: list[Json] = api.call("GET", collection)["items"]
        except ApiError as error:
            if error.status != 404:
                raise
            continue
        for item in items:
            if (name := item["metadata"]["name"]).endswith((":csrkit", ".csrkit")):
                pem = item["spec"]["trustBundle"] if "spec" in item else item["data"]["ca.crt"]
                found[f"{collection}/{name}"] = pem
    return found


def delete_bundles(api: Api) -> None:
    """A bundle outlives its publisher, and would keep any other CA of its signer from signing."""
    for path in find_bundles(api):
        api.call("DELETE", path)


def new_ca(csrkit: Callable[..., str], folder: Path, name: str, issuer: Path | None = None) -> KeyPair:
    """By `csrkit ca new`. `issuer` is the folder of the CA above it."""
    above = [f"--ca-cert={issuer}/ca.crt", f"--ca-key={issuer}/ca.key"] if issuer else []
    csrkit("ca", "new", f"--cn={name}", f"--out={folder}", *above)
    return KeyPair(folder / "ca.crt", folder / "ca.key")
