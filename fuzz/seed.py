"""Fills a folder with one corpus for each fuzzer, from the project's own test data."""

import json
import re
import sys
from base64 import b64decode
from collections.abc import Iterator
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
BODY = re.compile(rb"REQUEST-----\n([^-:]*)-----END")
URI = re.compile(rb"\x86[\x01-\x7f]([a-zA-Z]+:[ -~]+)")
DURATIONS = ["8760h0m0s", "90m", "1.5h", ".5d", "1d12h", "+1µs", "0", "18446744073709551615ns"]


def files(*patterns: str) -> list[bytes]:
    return [path.read_bytes() for pattern in patterns for path in ROOT.glob(pattern) if path.is_file()]


def seeds() -> Iterator[tuple[str, bytes]]:
    for file in files("testdata/inputs/*", "testdata/stored/*/kubernetes/*.conf", "testdata/stored/*/*crl*"):
        yield "input", file
        yield "inventory", file
    ca = (ROOT / "testdata/conformance/ca/p256.crt").read_text()
    secret = {"apiVersion": "v1", "kind": "Secret", "stringData": {"tls.crt": ca, "tls.key": ""}}
    yield "inventory", json.dumps(secret).encode()
    yield "pod", (ROOT / "examples/pod-request.yaml").read_bytes()
    for file in files("testdata/inputs/csr-*"):
        yield "pem", file
    for file in files("testdata/inputs/manifest-*", "examples/*.yaml"):
        yield "manifest", file
    for file in files("examples/policies/*", "testdata/stored/*/policy.yaml"):
        yield "policy", file
    for line in b"".join(files("testdata/conformance/*.jsonl")).splitlines():
        case = json.loads(line)
        pem = b64decode(case["spec"]["request"])
        if case["name"].startswith("pem/"):
            yield "pem", pem
        if case["name"].startswith(("signer", "usages")):
            yield "manifest", json.dumps({"metadata": {"name": "a"}, "spec": case["spec"]}).encode()
        for body in BODY.findall(pem):
            with suppress(ValueError):
                yield "request", (der := b64decode(body))
                yield from (("uri", uri) for uri in URI.findall(der))
    yield "uri", b"spiffe://b.a/c"
    yield from (("duration", text.encode()) for text in DURATIONS)


def main() -> None:
    for target, seed in seeds():
        corpus = Path(sys.argv[1], target)
        corpus.mkdir(parents=True, exist_ok=True)
        (corpus / sha256(seed).hexdigest()).write_bytes(seed)


if __name__ == "__main__":
    main()
