"""What the calls return: the core's types, field for field."""

from base64 import b64encode
from dataclasses import dataclass, field, fields
from datetime import datetime
from typing import Any, Literal, TypeAlias

from ._time import format_rfc3339

Verdict: TypeAlias = Literal["accepted", "invalid", "forbidden", "failed", "ignored"]
Stage: TypeAlias = Literal["parse", "validation", "admission", "signer", "issue"]
State: TypeAlias = Literal["pending", "approved", "denied", "failed", "issued"]
Severity: TypeAlias = Literal["error", "warning"]
ApprovalAction: TypeAlias = Literal["approve", "review", "wait", "ignore"]


@dataclass(frozen=True)
class Result:
    """The base of every result."""

    def to_dict(self) -> dict[str, Any]:
        """The fields, ready for `json.dumps`: keys in snake_case, and times in RFC 3339."""
        return {each.name: _plain(getattr(self, each.name)) for each in fields(self)}


@dataclass(frozen=True)
class Finding(Result):
    """One problem and its remedy."""

    code: str
    """A stable name for the kind of problem."""
    severity: Severity
    """An error means that the request gets no certificate."""
    field: str
    """Where it is, such as `spec.usages` or `subject.organizations`."""
    message: str
    """What is wrong."""
    help: str
    """What to change. Whatever follows the first line is to be typed."""


@dataclass(frozen=True)
class SubjectAttribute(Result):
    """One attribute of a subject."""

    name: str
    """Such as `CN`, or a dotted identifier."""
    value: str
    issued: bool
    """Whether Kubernetes keeps it when it issues a certificate."""


@dataclass(frozen=True)
class KeyInfo(Result):
    """A public key, in short."""

    type: str
    """Such as `p256`, `rsa2048` or `ed25519`."""
    sha256: str | None
    """The SHA-256 of its SubjectPublicKeyInfo in hex, if Kubernetes takes the key."""


@dataclass(frozen=True)
class RequestedExtension(Result):
    """An extension that a request asks for."""

    name: str
    """Such as `keyUsage`, or a dotted identifier."""
    critical: bool
    value: str
    """The usages or the CA flag; empty for other extensions."""


@dataclass(frozen=True)
class RequestInfo(Result):
    """What a request holds. Names are given as Kubernetes would see and issue them."""

    common_name: str
    """The user name: the last CN, or empty."""
    organizations: list[str]
    """The groups: every O, in the request's order."""
    dns_names: list[str]
    ip_addresses: list[str]
    email_addresses: list[str]
    uris: list[str]
    other_names: list[str]
    """The kind of each other alternative name, such as `otherName`. None is issued."""
    subject: str
    """The whole subject as requested, such as `O=system:nodes, CN=system:node:a`."""
    subject_attributes: list[SubjectAttribute]
    key: KeyInfo
    signature_algorithm: str
    """Such as `ECDSA with SHA-256`."""
    signature_valid: bool
    """Whether the signature shows, to Kubernetes, that the requester holds the key."""
    extensions: list[RequestedExtension]
    """Those asked for besides the alternative names. Kubernetes ignores them all."""
    attributes: list[str]
    """The names of the other attributes, such as `challengePassword`; never their values."""

    def __repr__(self) -> str:
        return _brief(self, subject=self.subject, names=_alt_names(self), key=self.key.type)


@dataclass(frozen=True)
class CertificateInfo(Result):
    """What a certificate holds, under the same names as in `RequestInfo`."""

    common_name: str
    organizations: list[str]
    dns_names: list[str]
    ip_addresses: list[str]
    email_addresses: list[str]
    uris: list[str]
    subject: str
    subject_attributes: list[SubjectAttribute]
    issuer: str
    key: KeyInfo
    usages: list[str]
    """The key usages and extended key usages, by Kubernetes' names."""
    is_ca: bool
    serial: str
    """In lower-case hex."""
    not_before: datetime
    not_after: datetime

    def __repr__(self) -> str:
        return _brief(
            self, subject=self.subject, names=_alt_names(self), issuer=self.issuer, not_after=self.not_after
        )


@dataclass(frozen=True)
class Alternative(Result):
    """How another signer would judge the same request."""

    signer_name: str
    verdict: Verdict
    message: str


@dataclass(frozen=True)
class Source(Result):
    """Where a request was read."""

    file: str | None
    """The path, if one was given."""
    line: int
    """The line on which the request or its manifest starts, counted from 1."""


@dataclass(frozen=True)
class Report(Result):
    """What Kubernetes would do with a request, and everything that must change."""

    verdict: Verdict
    summary: str
    """The verdict as one sentence."""
    message: str
    """Why. For `failed` and `forbidden` these are Kubernetes' own words; for `accepted` it is empty."""
    stage: Stage
    """Where the request's way ends."""
    findings: list[Finding]
    """Every problem, errors first."""
    request: RequestInfo | None
    """The decoded request, unless it cannot be parsed."""
    signer_name: str | None
    """The signer that the request was judged for."""
    usages: list[str]
    """The usages that it was judged with."""
    expiration_seconds: int | None
    """The lifetime asked for."""
    alternatives: list[Alternative]
    """How the other signers would judge a bare request whose signer had to be guessed."""
    name: str | None
    """The manifest's `metadata.name`."""
    requester: str | None
    """The manifest's `spec.username`."""
    state: State | None
    """What the manifest's status says."""
    source: Source

    def __repr__(self) -> str:
        codes = [finding.code for finding in self.findings]
        return _brief(self, verdict=self.verdict, name=self.name, message=self.message, findings=codes)


@dataclass(frozen=True)
class Certificate(Result):
    """An issued certificate."""

    pem: str
    """The certificate alone, as Kubernetes issues it."""
    chain_pem: str
    """The certificate, and then the intermediates of the CA's file."""
    serial: str
    """In lower-case hex."""
    not_before: datetime
    """Five minutes before it was signed."""
    not_after: datetime
    findings: list[Finding]
    """The request's warnings, and those that depend on the CA."""

    def __repr__(self) -> str:
        codes = [finding.code for finding in self.findings]
        return _brief(self, serial=self.serial, not_after=self.not_after, findings=codes)


@dataclass(frozen=True)
class Template(Result):
    """The subject and the alternative names of a certificate to ask for."""

    common_name: str = ""
    """The user name."""
    organizations: list[str] = field(default_factory=list)
    """The groups."""
    dns_names: list[str] = field(default_factory=list)
    ip_addresses: list[str] = field(default_factory=list)
    email_addresses: list[str] = field(default_factory=list)
    uris: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class NewRequest(Result):
    """A new request, which has passed the check."""

    pem: str
    name: str
    """The manifest's name."""
    manifest: dict[str, Any]
    """The object to create. Its keys are the API's, in camelCase."""
    report: Report
    """It may have warnings."""

    def __repr__(self) -> str:
        return _brief(self, name=self.name, findings=[finding.code for finding in self.report.findings])


@dataclass(frozen=True)
class AccessReview(Result):
    """May the requester `create` this subresource of `certificatesigningrequests`?"""

    subresource: str
    """`selfnodeclient` or `nodeclient`."""
    message: str
    """The condition's message if so."""


@dataclass(frozen=True)
class ApprovalDecision(Result):
    """What an approver should do with a request."""

    action: ApprovalAction
    """`review` means: approve if a SubjectAccessReview allows it. `ignore`: it is not pending, or is
    for another signer."""
    message: str
    """For `approve`, the condition's message. For `wait`, and for `review` if none allows it, why the
    request stays pending."""
    reviews: list[AccessReview]
    """For `review`, what to ask, in order."""


def _plain(value: object) -> object:
    if isinstance(value, Result):
        return value.to_dict()
    if isinstance(value, list):
        return [_plain(item) for item in value]
    if isinstance(value, bytes):
        return b64encode(value).decode()
    return format_rfc3339(value) if isinstance(value, datetime) else value


def _brief(result: Result, **shown: object) -> str:
    details = " ".join(f"{name}={_plain(value)!r}" for name, value in shown.items() if value)
    return f"<{type(result).__name__} {details}>"


def _alt_names(info: RequestInfo | CertificateInfo) -> list[str]:
    return info.dns_names + info.ip_addresses + info.email_addresses + info.uris
