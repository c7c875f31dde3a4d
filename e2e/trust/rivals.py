"""Other controllers, and an admission webhook, that work against the publisher."""

import json
import ssl
from base64 import b64encode
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Event, Thread

from ..harness import Api, ControlPlane, Json
from ..harness.api import ApiError
from ..harness.daemon import eventually
from ..harness.process import LOOPBACK
from ..pods.objects import ADMISSION, webhook
from .objects import create, held_by, path_of

DENIAL: Json = {"allowed": False, "status": {"message": "not in this namespace"}}
REVERSAL: Json = {
    "patchType": "JSONPatch",
    "patch": b64encode(b'[{"op": "add", "path": "/data", "value": {}}]').decode(),
}


@dataclass
class Score:
    undone: int = 0


def overwrite(api: Api, manifest: Json) -> None:
    version = api.call("GET", path_of(manifest))["metadata"]["resourceVersion"]
    body = manifest | {"metadata": manifest["metadata"] | {"resourceVersion": version}}
    api.call("PUT", f"{path_of(manifest)}?fieldManager=rival", body)


def recreate(api: Api, manifest: Json) -> None:
    api.call("DELETE", path_of(manifest))
    create(api, manifest, "recreator")


@contextmanager
def fighting(cluster: ControlPlane, manifest: Json, undo: Callable[[Api, Json], None]) -> Iterator[Score]:
    """Calls `undo` whenever the object differs from `manifest`."""
    score, is_over = Score(), Event()

    def fight() -> None:
        with closing(cluster.new_api()) as api:
            while not is_over.wait(0.05):
                with suppress(ApiError):
                    if held_by(api.call("GET", path_of(manifest))) != held_by(manifest):
                        undo(api, manifest)
                        score.undone += 1

    (thread := Thread(target=fight)).start()
    try:
        yield score
    finally:
        is_over.set()
        thread.join()


@contextmanager
def admission(cluster: ControlPlane, namespace: str, answer: Callable[[str], Json]) -> Iterator[None]:
    """A real mutating webhook for updates of the namespace's ConfigMaps. `answer` gets the object's name."""
    is_called = Event()

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"

        def handle(self) -> None:
            with suppress(OSError):
                super().handle()

        def do_POST(self) -> None:
            review = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            request = review.pop("request")
            is_called.set()
            verdict = {} if request["dryRun"] else answer(request["name"])
            body = json.dumps(
                review | {"response": {"uid": request["uid"], "allowed": True} | verdict}
            ).encode()
            self.send_response_only(200)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

    pair = cluster.authority.issue("admission", "CN=admission")
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(pair.cert, pair.key)
    with ThreadingHTTPServer((LOOPBACK, 0), Handler) as server:
        server.socket = tls.wrap_socket(server.socket, server_side=True)
        Thread(target=server.serve_forever, daemon=True).start()
        hook = webhook(
            "rival",
            clientConfig={
                "url": f"https://{LOOPBACK}:{server.server_port}",
                "caBundle": b64encode(cluster.ca.cert.read_bytes()).decode(),
            },
            namespaceSelector={"matchLabels": {"kubernetes.io/metadata.name": namespace}},
            rules=[
                {
                    "apiGroups": [""],
                    "apiVersions": ["v1"],
                    "operations": ["UPDATE"],
                    "resources": ["configmaps"],
                }
            ],
            timeoutSeconds=30,
        )
        hooks, maps = (
            f"{ADMISSION}/mutatingwebhookconfigurations",
            f"/api/v1/namespaces/{namespace}/configmaps",
        )
        cluster.api.call("POST", hooks, {"metadata": {"name": namespace}, "webhooks": [hook]})
        try:
            probe = cluster.api.call("POST", maps, {"metadata": {"name": "probe"}})
            eventually(
                lambda: cluster.api.call("PUT", f"{maps}/probe?dryRun=All", probe) and is_called.is_set(),
                "the webhook to be called",
            )
            yield
        finally:
            cluster.api.call("DELETE", f"{hooks}/{namespace}")
            server.shutdown()
