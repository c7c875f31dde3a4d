import json
from base64 import b64decode
from collections import defaultdict
from datetime import UTC, datetime

import pytest

from ..harness import KeyPair
from .install import ROOT
from .replica import eventually, signing_flags
from .requests import certificate_of, conditions

CORPUS = ROOT / "testdata/conformance"
# The controller runs on the real clock, and refuses to start with an expired CA.
PERISHABLE = {"expired", "short-lived"}


def accepted_cases():
    groups = defaultdict(list)
    for case in map(json.loads, (CORPUS / "cases.jsonl").read_text().splitlines()):
        if case["outcome"] not in {"invalid", "forbidden"} and case["ca"] not in PERISHABLE:
            groups[case["ca"], case["signing_duration_seconds"]].append(case)
    return groups


GROUPS = accepted_cases()


def contents(der):
    """The content of each DER value in a row of them. `cryptography` refuses the odder certificates."""
    while der:
        start, length = 2, der[1]
        if length > 0x80:
            start += length - 0x80
            length = int.from_bytes(der[2:start])
        yield der[start : start + length]
        der = der[start + length :]


def take_apart(pem):
    """Returns notBefore, notAfter, and all else that is signed but the serial."""
    [certificate] = contents(b64decode("".join(pem.splitlines()[1:-1])))
    version, _serial, algorithm, issuer, validity, *rest = contents(next(contents(certificate)))
    start, end = (
        datetime.strptime(text.decode(), "%y%m%d%H%M%SZ" if len(text) == 13 else "%Y%m%d%H%M%SZ").replace(
            tzinfo=UTC
        )
        for text in contents(validity)
    )
    return start, end, [version, algorithm, issuer, *rest]


@pytest.mark.parametrize(("ca_name", "seconds"), GROUPS)
def test_every_case_ends_as_kubernetes_recorded(requests, start, ca_name, seconds):
    ca = KeyPair(CORPUS / f"ca/{ca_name}.crt", CORPUS / f"ca/{ca_name}.key")
    cases = {f"case-{number}": case for number, case in enumerate(GROUPS[ca_name, seconds])}
    for name, case in cases.items():
        requests.approved(name, case["spec"])
    start(*signing_flags(ca), f"--cluster-signing-duration={seconds}s")

    def all_settled():
        return all(
            "certificate" in csr["status"]
            or "Failed" in conditions(csr)
            or cases[name]["outcome"] == "ignored"
            for name, csr in requests.all().items()
        )

    eventually(all_settled, "every case")
    for name, csr in requests.all().items():
        case, failed = cases[name], conditions(csr).get("Failed")
        assert (failed is not None) == (case["outcome"] == "failed"), case["name"]
        assert ("certificate" in csr["status"]) == (case["outcome"] == "issued"), case["name"]
        if failed:
            expected = {"status": "True", "reason": case["reason"], "message": case["message"]}
            assert {field: failed[field] for field in expected} == expected, case["name"]
        elif case["outcome"] == "issued":
            begins, ends, signed = take_apart(b64decode(csr["status"]["certificate"]).decode())
            began, ended, recorded = take_apart(case["certificate"])
            assert signed == recorded, case["name"]
            assert ends == min(begins + (ended - began), certificate_of(ca).not_valid_after_utc), case["name"]
