"""Has a gateway serve a later version of the API, by translating to what the real server has."""

import json
from collections.abc import Callable
from copy import copy

from ..harness import Json
from ..harness.gateway import Call, Reply

GROUP = "certificates.k8s.io"
_REAL = {"podcertificaterequests": "v1alpha1", "clustertrustbundles": "v1beta1"}


class Translator:
    def __init__(self, version: str, later_fields: Callable[[str], Json]) -> None:
        self.versions = {version}
        self._later_fields = later_fields
        # Each object that has passed, in either direction, in the later version.
        self.objects: list[Json] = []
        # The calls as they were before their translation.
        self.asked: list[Call] = []

    def __call__(self, call: Call) -> Reply | None:
        version, _, rest = call.path.removeprefix(f"/apis/{GROUP}/").partition("/")
        if call.path.startswith(f"/apis/{GROUP}/") and not rest:
            resources = [{"name": plural} for plural in _REAL if version in self.versions]
            return Reply(200, json.dumps({"resources": resources}).encode())
        real = next((real for plural, real in _REAL.items() if plural in rest), None)
        if real is None:
            return None
        if version not in self.versions:
            return Reply(404)
        self.asked.append(copy(call))
        call.path = f"/apis/{GROUP}/{real}/{rest}"
        call.translate = lambda line: self._to_later(version, line)
        if call.method in ("POST", "PUT"):
            self.objects.append(body := json.loads(call.body))
            call.body = json.dumps(body | {"apiVersion": f"{GROUP}/{real}"}).encode()
        return None

    def _to_later(self, version: str, line: bytes) -> bytes:
        answer = json.loads(line)
        for each in [answer, answer.get("object", {}), *(answer.get("items") or [])]:
            if each.get("apiVersion", "").startswith(GROUP):
                each["apiVersion"] = f"{GROUP}/{version}"
            spec = each.get("spec", {})
            if spec.get("pkixPublicKey"):
                spec |= self._later_fields(spec["pkixPublicKey"])
                if version == "v1":
                    del spec["pkixPublicKey"], spec["proofOfPossession"]
                else:
                    spec["stubPKCS10Request"] = ""
        return json.dumps(answer).encode() + b"\n"
