"""Records what the Kubernetes on PATH does with the corpus, and prints it one case a line."""

import json
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

from cryptography import x509

from ..harness import ControlPlane, Json
from .recorder import Recorder

_CORPUS = Path(__file__).resolve().parents[2] / "testdata/conformance"
# These are also made by the node that the first two name, and by another.
_ASKED_BY_NODES = [
    "usages/serving-ecdsa-with-key-encipherment",
    "usages/kubelet-ecdsa-with-key-encipherment",
    "usages/client-all-three",
]
_NODES = ["node-1", "node-2"]


def main() -> None:
    def signing_seconds(case: Json) -> int:
        return int(case["signing_duration_seconds"])

    with ControlPlane() as cluster:
        version = cluster.api.call("GET", "/version")
        print(json.dumps({key: version[key] for key in ("gitVersion", "goVersion")}))
        for seconds, cases in groupby(sorted(_cases(), key=signing_seconds), signing_seconds):
            recorder = Recorder(cluster, seconds)
            for case in recorder.record((case["name"], case["spec"]) for case in cases):
                print(json.dumps(_summary(case)))
            recorder.stop()


def _cases() -> Iterator[Json]:
    for file in ("cases", "found"):
        for case in map(json.loads, (_CORPUS / f"{file}.jsonl").read_text().splitlines()):
            if case["ca"] == "p256":
                yield case
            if case["name"] in _ASKED_BY_NODES:
                for node in _NODES:
                    yield case | {"spec": case["spec"] | {"username": f"system:node:{node}"}}


def _summary(case: Json) -> Json:
    """Without the request, which the corpus has, and with only the times of the certificate."""
    summary: Json = {key: case[key] for key in ("name", "outcome", "now") if key in case}
    if "username" in case["spec"]:
        summary["requester"] = case["spec"]["username"]
    if case["outcome"] in ("failed", "forbidden"):
        summary["message"] = case["message"]
    if "certificate" in case:
        end = x509.load_pem_x509_certificate(case["certificate"].encode()).not_valid_after_utc
        summary["not_after"] = f"{end:%Y-%m-%dT%H:%M:%SZ}"
    return summary


if __name__ == "__main__":
    main()
