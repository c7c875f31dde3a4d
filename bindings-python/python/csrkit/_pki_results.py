"""What the calls on the control plane's PKI return: the core's types, field for field."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal, TypeAlias

from ._results import CertificateInfo, Finding, Result, _brief

Purpose: TypeAlias = Literal["client", "server", "peer"]
VerificationVerdict: TypeAlias = Literal["admitted", "refused", "undecided"]


@dataclass(frozen=True)
class KubeconfigInfo(Result):
    """A kubeconfig's current context. It never holds a key or a token."""

    context: str | None
    contexts: list[str]
    """The names of all its contexts."""
    server: str | None
    certificate_authorities: list[CertificateInfo]
    certificate: CertificateInfo | None
    """The client certificate, if the kubeconfig holds it."""
    certificate_path: str | None
    """The file that it names for the client certificate instead."""
    credentials: list[str]
    """The keys of the user's entry, such as `token` or `exec`; never their values."""


@dataclass(frozen=True)
class RevokedInfo(Result):
    """One revoked certificate."""

    serial: str
    """In lower-case hex."""
    revoked_at: datetime
    not_after: datetime | None
    """The certificate's end, if csrkit saw the certificate."""


@dataclass(frozen=True)
class RevocationListInfo(Result):
    """What a revocation list holds."""

    issuer: str
    version: int
    number: str | None
    """In lower-case hex."""
    this_update: datetime
    next_update: datetime | None
    entries: list[RevokedInfo]

    def __repr__(self) -> str:
        return _brief(self, issuer=self.issuer, number=self.number, entries=len(self.entries))


@dataclass(frozen=True)
class RevocationList(Result):
    """A signed revocation list."""

    der: bytes
    """Version 2 in DER, which every etcd reads. `to_dict` gives it in base64."""
    info: RevocationListInfo
    dropped: list[RevokedInfo]
    """The entries that are gone, since their certificates have expired."""
    findings: list[Finding]

    def __repr__(self) -> str:
        return _brief(
            self, issuer=self.info.issuer, entries=len(self.info.entries), findings=_codes(self.findings)
        )


@dataclass(frozen=True)
class Verification(Result):
    """What becomes of a certificate, with every reason."""

    verdict: VerificationVerdict
    """`undecided` means that it depends on what csrkit cannot see, such as a DNS look-up."""
    summary: str
    """The verdict as one sentence."""
    user: str | None
    """Whom it is taken for, if it is a client's and is not refused."""
    groups: list[str]
    uid: str | None
    findings: list[Finding]
    """Every problem, errors first."""
    certificate: CertificateInfo
    issuers: list[str]
    """The subjects of the CAs above it, the trusted one last."""

    def __repr__(self) -> str:
        return _brief(self, verdict=self.verdict, user=self.user, findings=_codes(self.findings))


@dataclass(frozen=True)
class Bundle(Result):
    """CAs without duplicates, leaves or keys, in a stable order."""

    pem: str
    base64: str
    """The same, as a `caBundle` has it."""
    certificates: list[CertificateInfo]
    findings: list[Finding]
    """What was left out, and what still gets in."""

    def __repr__(self) -> str:
        return _brief(self, subjects=[ca.subject for ca in self.certificates], findings=_codes(self.findings))


@dataclass(frozen=True)
class NewFile(Result):
    """One file of a `PkiPlan`."""

    path: str
    """Such as `pki/apiserver.crt`."""
    content: str = field(repr=False)
    is_secret: bool
    """Whether it holds a private key, and so gets mode 0600."""
    certificate: CertificateInfo | None
    """The new certificate in it."""


@dataclass(frozen=True)
class RequiredAccess(Result):
    """Questions for a SubjectAccessReview, one for each verb, and the binding that makes the answer yes."""

    path: str
    """The file whose identity it is."""
    user: str
    groups: list[str]
    verbs: list[str]
    api_group: str
    resource: str
    subresource: str
    binding: dict[str, Any]
    """The ClusterRoleBinding that kubeadm would have made. Its keys are the API's, in camelCase."""


@dataclass(frozen=True)
class PkiPlan(Result):
    """What to write into a folder. Nothing has been written yet."""

    files: list[NewFile]
    """In the order of writing. A key comes right before its certificate: replace the two together."""
    kept: list[str]
    """The paths that are there already, and stay."""
    findings: list[Finding]
    """The field is the path."""
    restart: list[str]
    """The components to restart afterwards."""
    access: list[RequiredAccess]
    """What the cluster must allow before anything is written, or a new identity is locked out."""

    def __repr__(self) -> str:
        paths, users = [file.path for file in self.files], [access.user for access in self.access]
        return _brief(self, files=paths, access=users, findings=_codes(self.findings))


@dataclass(frozen=True)
class AuditedCertificate(Result):
    """One certificate of a folder."""

    name: str
    """kubeadm's name for it."""
    path: str
    ca_name: str | None
    """The CA that should have signed it; None for a CA."""
    certificate: CertificateInfo | None
    """None if it is missing or unreadable."""
    seconds_left: int | None
    """Negative after its end."""


@dataclass(frozen=True)
class PkiAudit(Result):
    """The state of a folder."""

    certificates: list[AuditedCertificate]
    """The certificates, and then the CAs."""
    findings: list[Finding]
    """Every problem, errors first. The field is the path."""

    def __repr__(self) -> str:
        return _brief(self, certificates=len(self.certificates), findings=_codes(self.findings))


def _codes(findings: list[Finding]) -> list[str]:
    return [finding.code for finding in findings]
