"""Check and sign certificate signing requests exactly as Kubernetes does.

`check` says whether Kubernetes would issue a request, and if not, what must change. An `Authority`
issues the very certificate that Kubernetes would.
"""

from ._approval import decide_approval
from ._authority import Authority
from ._errors import InputError, Refused
from ._inputs import Data
from ._judge import check, check_many, inspect, inspect_certificate, to_manifest
from ._native import VERSION as _VERSION
from ._options import CheckOptions, SignOptions
from ._policy import Policy
from ._results import (
    AccessReview,
    Action,
    Alternative,
    Certificate,
    CertificateInfo,
    Decision,
    Finding,
    KeyInfo,
    Report,
    RequestedExtension,
    RequestInfo,
    Severity,
    Source,
    Stage,
    State,
    SubjectAttribute,
    Verdict,
)

__version__ = _VERSION

__all__ = [
    "AccessReview",
    "Action",
    "Alternative",
    "Authority",
    "Certificate",
    "CertificateInfo",
    "CheckOptions",
    "Data",
    "Decision",
    "Finding",
    "InputError",
    "KeyInfo",
    "Policy",
    "Refused",
    "Report",
    "RequestInfo",
    "RequestedExtension",
    "Severity",
    "SignOptions",
    "Source",
    "Stage",
    "State",
    "SubjectAttribute",
    "Verdict",
    "check",
    "check_many",
    "decide_approval",
    "inspect",
    "inspect_certificate",
    "to_manifest",
]
