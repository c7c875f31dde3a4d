"""Check and sign certificate signing requests exactly as Kubernetes does.

`check` says whether Kubernetes would issue a request, and if not, what must change. An `Authority`
issues the very certificate that Kubernetes would.
"""

from ._approval import decide_approval
from ._authority import Authority, create_ca
from ._contents import inspect_contents, inspect_kubeconfig, inspect_revocation_list
from ._credential import renewal_time, to_kubeconfig, to_secret
from ._enroll import (
    create_request,
    generate_key,
    key_types,
    missing_from,
    node_serving_template,
    node_template,
)
from ._errors import InputError, Refused
from ._inputs import Data
from ._judge import (
    check,
    check_many,
    contains_private_key,
    inspect,
    inspect_certificate,
    to_manifest,
    to_manifest_yaml,
)
from ._native import VERSION as _VERSION
from ._options import CheckOptions, SignOptions
from ._pki import PkiFolder, pki_check, pki_init, pki_renew, pki_sign
from ._pki_results import (
    AuditedCertificate,
    Bundle,
    KubeconfigInfo,
    NewFile,
    PkiAudit,
    PkiPlan,
    Purpose,
    RequiredAccess,
    RevocationList,
    RevocationListInfo,
    RevokedInfo,
    Verification,
    VerificationVerdict,
)
from ._policy import Policy
from ._results import (
    AccessReview,
    Alternative,
    ApprovalAction,
    ApprovalDecision,
    Certificate,
    CertificateInfo,
    Finding,
    KeyInfo,
    NewRequest,
    Report,
    RequestedExtension,
    RequestInfo,
    Severity,
    Source,
    Stage,
    State,
    SubjectAttribute,
    Template,
    Verdict,
)
from ._rewrite import rewrite_policy, rewrite_requests
from ._trust import bundle, revoke, to_cluster_trust_bundle, verify
from ._words import describe_duration, parse_duration, printable, usage_names

__version__ = _VERSION

__all__ = [
    "AccessReview",
    "Alternative",
    "ApprovalAction",
    "ApprovalDecision",
    "AuditedCertificate",
    "Authority",
    "Bundle",
    "Certificate",
    "CertificateInfo",
    "CheckOptions",
    "Data",
    "Finding",
    "InputError",
    "KeyInfo",
    "KubeconfigInfo",
    "NewFile",
    "NewRequest",
    "PkiAudit",
    "PkiFolder",
    "PkiPlan",
    "Policy",
    "Purpose",
    "Refused",
    "Report",
    "RequestInfo",
    "RequestedExtension",
    "RequiredAccess",
    "RevocationList",
    "RevocationListInfo",
    "RevokedInfo",
    "Severity",
    "SignOptions",
    "Source",
    "Stage",
    "State",
    "SubjectAttribute",
    "Template",
    "Verdict",
    "Verification",
    "VerificationVerdict",
    "bundle",
    "check",
    "check_many",
    "contains_private_key",
    "create_ca",
    "create_request",
    "decide_approval",
    "describe_duration",
    "generate_key",
    "inspect",
    "inspect_certificate",
    "inspect_contents",
    "inspect_kubeconfig",
    "inspect_revocation_list",
    "key_types",
    "missing_from",
    "node_serving_template",
    "node_template",
    "parse_duration",
    "pki_check",
    "pki_init",
    "pki_renew",
    "pki_sign",
    "printable",
    "renewal_time",
    "revoke",
    "rewrite_policy",
    "rewrite_requests",
    "to_cluster_trust_bundle",
    "to_kubeconfig",
    "to_manifest",
    "to_manifest_yaml",
    "to_secret",
    "usage_names",
    "verify",
]
