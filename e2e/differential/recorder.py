"""Sends specs to a real cluster, and says what became of each as a conformance case."""

import json
import re
from base64 import b64decode
from collections import defaultdict
from collections.abc import Iterator
from datetime import timedelta
from itertools import islice
from pathlib import Path

from cryptography import x509

from ..harness import CSRS, ApiError, ControlPlane, Json, User, wait_until
from .spec import BUILT_IN_SIGNERS

_CA = "p256"
_CA_FOLDER = Path(__file__).resolve().parents[2] / "testdata/conformance/ca"
A_YEAR = 365 * 86400
_BACKDATE = timedelta(minutes=5)
_REFUSALS = {422: "invalid", 403: "forbidden"}

# Small enough that listing a batch is quick, and that stuck requests do not use up the shared retry budget.
_BATCH = 250
# One error may be a lost race.
_ERRORS_UNTIL_STUCK = 3
_SYNC_ERROR = re.compile(r"Sync (\S+) failed with : (.*)", re.DOTALL)


class Recorder:
    def __init__(self, cluster: ControlPlane, signing_seconds: int = A_YEAR) -> None:
        self._cluster = cluster
        self._signing_seconds = signing_seconds
        self._controller = cluster.start_controller_manager(
            f"--cluster-signing-cert-file={_CA_FOLDER / _CA}.crt",
            f"--cluster-signing-key-file={_CA_FOLDER / _CA}.key",
            f"--cluster-signing-duration={signing_seconds}s",
            "--logging-format=json",
        )

    def record(self, named_specs: Iterator[tuple[str, Json]]) -> Iterator[Json]:
        common = {"ca": _CA, "signing_duration_seconds": self._signing_seconds}
        numbered = enumerate(named_specs)
        while batch := {f"csr-{number}": case for number, case in islice(numbered, _BATCH)}:
            outcomes = self._outcomes({csr: spec for csr, (_, spec) in batch.items()})
            for csr, (name, spec) in batch.items():
                outcome = outcomes[csr]
                if "message" in outcome:
                    # The corpus calls every object "csr".
                    outcome["message"] = outcome["message"].replace(f'"{csr}"', '"csr"')
                yield {"name": name, **common, "spec": spec, **outcome}

    def stop(self) -> None:
        self._cluster.stop(self._controller)
        self._controller.log.unlink()

    def _outcomes(self, specs: dict[str, Json]) -> dict[str, Json]:
        outcomes = {name: refusal for name, spec in specs.items() if (refusal := self._submit(name, spec))}

        def all_settled() -> bool:
            self._cluster.ensure_running()
            errors = self._logged_errors()
            for csr in self._cluster.api.call("GET", CSRS)["items"]:
                name = csr["metadata"]["name"]
                if outcome := _outcome(csr, errors[name]):
                    outcomes[name] = outcome
            return outcomes.keys() == specs.keys()

        wait_until(all_settled, "the signers", pause=0.3)
        self._cluster.api.call("DELETE", CSRS)
        return outcomes

    def _submit(self, name: str, spec: Json) -> Json | None:
        """Creates and approves a request, or returns the API server's refusal. A `username` is a node's."""
        node = User(spec["username"], ("system:nodes",)) if "username" in spec else None
        try:
            csr = self._cluster.api.create_csr(name, spec, node)
        except ApiError as error:
            if error.status not in _REFUSALS:
                raise
            return {"outcome": _REFUSALS[error.status], "message": error.message}
        self._cluster.api.approve(csr)
        return None

    def _logged_errors(self) -> defaultdict[str, list[str]]:
        errors = defaultdict(list)
        # What follows the last newline is still being written.
        *lines, _ = self._controller.log.read_bytes().split(b"\n")
        for line in lines:
            entry = json.loads(line) if line.startswith(b"{") else {}
            # Older releases have the error for the message.
            if found := _SYNC_ERROR.fullmatch(entry.get("err") or entry.get("msg", "")):
                errors[found[1]].append(found[2])
        return errors


def _outcome(csr: Json, errors: list[str]) -> Json | None:
    """None while a signer has yet to decide."""
    if encoded := csr["status"].get("certificate"):
        pem = b64decode(encoded)
        now = x509.load_pem_x509_certificate(pem).not_valid_before_utc + _BACKDATE
        return {"outcome": "issued", "now": f"{now:%Y-%m-%dT%H:%M:%SZ}", "certificate": pem.decode()}
    for condition in csr["status"]["conditions"]:
        if condition["type"] == "Failed":
            return {"outcome": "failed", "reason": condition["reason"], "message": condition["message"]}
    if csr["spec"]["signerName"] not in BUILT_IN_SIGNERS:
        return {"outcome": "ignored"}
    if len(errors) >= _ERRORS_UNTIL_STUCK:
        return {"outcome": "stuck", "message": errors[-1]}
    return None
