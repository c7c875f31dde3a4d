"""What anyone with a bootstrap token can put into a cluster, or send to a metrics port."""

import socket
from base64 import b64decode, b64encode
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from typing import Any

from ..harness import Json
from ..harness.process import LOOPBACK
from .requests import CLIENT, KUBELET, SERVING, new_spec, node_subject

LAST_SECOND = "9999-12-31T23:59:59Z"
LARGE_BYTES = 1_400_000


def managed_fields(time: str = "2020-01-01T00:00:00Z", depth: int = 1) -> Json:
    fields: dict[str, Any] = {}
    for _ in range(depth):
        fields = {"f:a": fields}
    entry = {"manager": "a", "operation": "Update", "apiVersion": "v1", "time": time}
    return {"managedFields": [entry | {"fieldsType": "FieldsV1", "fieldsV1": fields}]}


def with_odd_metadata(name: str, spec: Json, **oddity: Any) -> Json:
    metadata = managed_fields(**oddity)
    metadata["managedFields"][0]["apiVersion"] = "certificates.k8s.io/v1"
    return {"metadata": {"name": name} | metadata, "spec": spec}


def padded(spec: Json) -> Json:
    """The API server takes text after the PEM."""
    return spec | {"request": b64encode(b64decode(spec["request"]).ljust(LARGE_BYTES, b"#")).decode()}


@cache
def many_names(host: str, signer: str = SERVING) -> Json:
    """It is nearly as large as etcd allows, so its certificate cannot be stored."""
    names = [f"{number}.{'a' * 60}.{'b' * 60}.example.com" for number in range(7000)]
    return new_spec(signer, "CN=large" if signer == CLIENT else node_subject(host), names)


@cache
def unallowed() -> Json:
    """No review allows it to an ordinary requester."""
    return new_spec(KUBELET, node_subject("stranger"))


@contextmanager
def unfinished_headers(port: int, count: int) -> Iterator[list[socket.socket]]:
    """Every other one is too large."""
    with ExitStack() as stack:
        connections = []
        for number in range(count):
            connection = stack.enter_context(socket.create_connection((LOOPBACK, port), timeout=30))
            with suppress(ConnectionError):
                connection.sendall(
                    b"GET /metrics HTTP/1.1\r\nA: " + b"a" * (400_000 if number % 2 else 15_000)
                )
            connections.append(connection)
        yield connections
