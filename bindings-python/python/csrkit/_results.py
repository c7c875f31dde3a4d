# @generated from the core by `make types`. Change the core instead.
"""The types that the calls return."""

import dataclasses
from collections.abc import Iterable
from datetime import datetime
from typing import Any, Literal, TypeAlias

from ._addresses import Address, to_address
from ._converters import each, unchanged
from ._names import keyword
from ._pem import pem_to_der
from ._result import Result
from ._time import parse_rfc3339

SignerName: TypeAlias = Literal[
    "client",
    "kubelet-client",
    "kubelet-serving",
    "kubernetes.io/kube-apiserver-client",
    "kubernetes.io/kube-apiserver-client-kubelet",
    "kubernetes.io/kubelet-serving",
    "kubernetes.io/legacy-unknown",
]
"""A built-in signer."""

Usage: TypeAlias = Literal[
    "digital signature",
    "content commitment",
    "key encipherment",
    "data encipherment",
    "key agreement",
    "cert sign",
    "crl sign",
    "encipher only",
    "decipher only",
    "any",
    "server auth",
    "client auth",
    "code signing",
    "email protection",
    "ipsec end system",
    "ipsec tunnel",
    "ipsec user",
    "timestamping",
    "ocsp signing",
    "microsoft sgc",
    "netscape sgc",
    "signing",
    "s/mime",
]
"""A usage that the API knows."""

Verdict: TypeAlias = Literal["accepted", "invalid", "forbidden", "failed", "ignored"]
"""What Kubernetes would do with a request."""

ApprovalAction: TypeAlias = Literal["approve", "review", "wait", "ignore"]
"""What an approver should do."""

FindingCode: TypeAlias = Literal[
    "request-missing",
    "request-placeholder",
    "request-not-base64",
    "base64-wrapped",
    "base64-twice",
    "request-not-pem",
    "request-too-large",
    "private-key",
    "request-malformed",
    "subject-malformed",
    "alt-name-malformed",
    "extension-malformed",
    "key-unsupported",
    "signature-unsupported",
    "signature-invalid",
    "api-version",
    "api-removed",
    "field-type",
    "field-unknown",
    "metadata-invalid",
    "usages-missing",
    "usage-unknown",
    "usage-duplicate",
    "expiration-invalid",
    "signer-missing",
    "signer-malformed",
    "signer-legacy",
    "subject-masters",
    "subject-organization",
    "subject-common-name",
    "alt-name-required",
    "alt-name-forbidden",
    "usages-mismatch",
    "uri-unissuable",
    "signer-unknown",
    "signer-not-served",
    "not-waiting",
    "request-denied",
    "request-failed",
    "approved-unsigned",
    "no-approver",
    "policy-common-name",
    "policy-organization",
    "policy-subject",
    "policy-dns-name",
    "policy-ip-address",
    "policy-uri",
    "policy-email-address",
    "policy-other-name",
    "policy-key",
    "policy-usages",
    "policy-pods-only",
    "policy-name-shared",
    "policy-self-renewal",
    "pod-request-invalid",
    "pod-missing",
    "pod-mismatch",
    "pod-ended",
    "stub-not-empty",
    "annotation-unknown",
    "policy-service-account",
    "pod-nameless",
    "pod-names-too-many",
    "service-missing",
    "name-withheld",
    "key-weak",
    "signature-weak",
    "node-name-empty",
    "user-name-empty",
    "subject-dropped",
    "subject-invisible",
    "subject-privileged",
    "usages-unlimited",
    "alt-name-dropped",
    "dns-name-unusable",
    "uri-rewritten",
    "extension-ignored",
    "requester-mismatch",
    "service-as-node",
    "release-unknown",
    "depends-on-go",
    "lifetime-ignored",
    "lifetime-capped",
    "lifetime-cut-by-ca",
    "ca-key-id-missing",
    "ca-not-yet-valid",
    "ca-name-constraint",
    "certificate-expired",
    "certificate-not-yet-valid",
    "certificate-malformed",
    "certificate-revoked",
    "ca-wrong",
    "certificate-usages",
    "subject-unfit",
    "alt-name-missing",
    "common-name-not-allowed",
    "hostname-not-allowed",
    "hostname-unchecked",
    "source-ip-mismatch",
    "source-ip-needs-dns",
    "source-ip-unchecked",
    "certificate-policy-unchecked",
    "crl-format",
    "crl-unread",
    "serial-ambiguous",
    "bundle-skipped",
    "bundle-unchanged",
    "bundle-still-trusts",
    "certificate-expiring",
    "file-missing",
    "file-unreadable",
    "file-encoding",
    "file-in-the-way",
    "key-mismatch",
    "outlives-ca",
    "permissions-loose",
    "ca-shared",
    "ca-order",
    "ca-unsignable",
    "ca-withdrawn",
    "key-created",
    "ca-external",
    "ca-in-use",
    "rotation-interrupted",
    "restart-pending",
    "template-unmet",
    "renewal-due",
    "ca-superseded",
]
"""A stable name for the kind of problem that a finding is about."""

Severity: TypeAlias = Literal["error", "warning"]
"""How much a finding matters."""

StuckCause: TypeAlias = Literal[
    "denied",
    "failed",
    "would-fail",
    "binding-missing",
    "no-approver",
    "needs-approval",
    "signer-silent",
    "signer-unknown",
]
"""Why a request has no certificate."""

ErrorCode: TypeAlias = Literal[
    "no-request",
    "damaged",
    "unreadable",
    "too-large",
    "settings-invalid",
    "private-key",
    "option-unknown",
    "option-type",
    "option-missing",
    "option-invalid",
    "wrong-call",
    "ca-unusable",
    "ca-expired",
    "key-mismatch",
    "key-locked",
    "key-failed",
    "no-randomness",
]
"""A stable name for the cause of an error."""

KeyType: TypeAlias = Literal["p256", "p384", "p521", "ed25519", "rsa2048", "rsa3072", "rsa4096"]
"""The algorithm and size of a new key. The default is P-256."""

Stage: TypeAlias = Literal["parse", "validation", "admission", "signer", "issue"]
"""A step on a request's way to a certificate."""

State: TypeAlias = Literal["pending", "approved", "denied", "failed", "issued"]
"""What a manifest's status says."""

NodeRole: TypeAlias = Literal["control-plane", "worker", "etcd"]
"""What a folder is taken for, by the files that it has."""

RotationStep: TypeAlias = Literal["start", "switch", "finish"]
"""A step in replacing a CA."""

Purpose: TypeAlias = Literal["client", "server", "peer"]
"""What a certificate is presented as."""

SensitiveKind: TypeAlias = Literal["secret", "kubeconfig", "keystore"]
"""A kind of file that may hold tokens, passwords or keys in any of its values."""

VerificationVerdict: TypeAlias = Literal["admitted", "refused", "undecided"]
"""Whether a certificate is let in."""


@dataclasses.dataclass(frozen=True, repr=False)
class AccessReview(Result):
    """May the requester `create` this subresource of `certificatesigningrequests`?"""

    subresource: str
    """`selfnodeclient` or `nodeclient`."""
    message: str
    """The condition's message if so."""

    @classmethod
    def _from_json(cls, plain: Any) -> "AccessReview":
        result = object.__new__(cls)
        fields = result.__dict__
        fields["subresource"] = plain["subresource"]
        fields["message"] = plain["message"]
        return result


@dataclasses.dataclass(frozen=True, repr=False)
class Alternative(Result):
    """How another signer would judge the same request."""

    signer_name: str
    """The signer."""
    verdict: Verdict
    """Its verdict."""
    message: str
    """Its message."""

    @classmethod
    def _from_json(cls, plain: Any) -> "Alternative":
        result = object.__new__(cls)
        fields = result.__dict__
        fields["signer_name"] = plain["signerName"]
        fields["verdict"] = plain["verdict"]
        fields["message"] = plain["message"]
        return result


@dataclasses.dataclass(frozen=True, repr=False)
class ApprovalDecision(Result):
    """What to do with a request."""

    action: ApprovalAction
    """What to do."""
    message: str
    """For `approve`, the condition's message. For `wait`, and for `review` if no review allows it,
    why the request stays pending."""
    reviews: list[AccessReview]
    """For `review`, what to ask, in order."""
    option: str | None
    """For `wait`, the option that keeps the request pending, or that would let it through."""

    @classmethod
    def _from_json(cls, plain: Any) -> "ApprovalDecision":
        result = object.__new__(cls)
        fields = result.__dict__
        fields["action"] = plain["action"]
        fields["message"] = plain["message"]
        fields["reviews"] = [AccessReview._from_json(item) for item in plain["reviews"]]
        fields["option"] = None if (value := plain["option"]) is None else keyword(value)
        return result


@dataclasses.dataclass(frozen=True, repr=False)
class SubjectAttribute(Result):
    """One attribute of a subject."""

    name: str
    """Such as `CN`, or a dotted identifier."""
    value: str
    """The text."""
    issued: bool
    """Whether Kubernetes keeps it when it issues a certificate."""

    @classmethod
    def _from_json(cls, plain: Any) -> "SubjectAttribute":
        result = object.__new__(cls)
        fields = result.__dict__
        fields["name"] = plain["name"]
        fields["value"] = plain["value"]
        fields["issued"] = plain["issued"]
        return result


@dataclasses.dataclass(frozen=True, repr=False)
class KeyInfo(Result):
    """A public key, in short."""

    type: str
    """Such as `p256`, `rsa2048` or `ed25519`."""
    sha256: str | None
    """The SHA-256 of its SubjectPublicKeyInfo in hex, if Kubernetes takes the key."""

    @classmethod
    def _from_json(cls, plain: Any) -> "KeyInfo":
        result = object.__new__(cls)
        fields = result.__dict__
        fields["type"] = plain["type"]
        fields["sha256"] = plain["sha256"]
        return result


@dataclasses.dataclass(frozen=True, repr=False)
class CertificateInfo(Result):
    """What a certificate holds, under the same names as a request's `RequestInfo`."""

    common_name: str
    """The user name: the last CN, or empty."""
    organizations: list[str]
    """The groups: every O, in the certificate's order."""
    dns_names: list[str]
    """The DNS names."""
    ip_addresses: list[str]
    """The IP addresses."""
    email_addresses: list[str]
    """The email addresses."""
    uris: list[str]
    """The URIs."""
    subject: str
    """The whole subject."""
    subject_attributes: list[SubjectAttribute]
    """The subject's attributes, in the certificate's order."""
    issuer: str
    """The issuer's name."""
    key: KeyInfo
    """The public key."""
    usages: list[str]
    """The key usages and extended key usages, by Kubernetes' names."""
    is_ca: bool
    """Whether its basic constraints say CA:TRUE."""
    serial: str
    """The serial number, in lower-case hex."""
    not_before: datetime
    """The start, or that of 1970 if it is earlier."""
    not_after: datetime
    """The end."""
    fingerprint: str
    """The SHA-256 of the whole certificate, in lower-case hex."""
    place: str | None
    """Among a file's contents, its object and field, such as `Secret shop/hook-tls, tls.crt`."""

    @classmethod
    def _from_json(cls, plain: Any) -> "CertificateInfo":
        result = object.__new__(cls)
        fields = result.__dict__
        fields["common_name"] = plain["commonName"]
        fields["organizations"] = plain["organizations"]
        fields["dns_names"] = plain["dnsNames"]
        fields["ip_addresses"] = plain["ipAddresses"]
        fields["email_addresses"] = plain["emailAddresses"]
        fields["uris"] = plain["uris"]
        fields["subject"] = plain["subject"]
        fields["subject_attributes"] = [
            SubjectAttribute._from_json(item) for item in plain["subjectAttributes"]
        ]
        fields["issuer"] = plain["issuer"]
        fields["key"] = KeyInfo._from_json(plain["key"])
        fields["usages"] = plain["usages"]
        fields["is_ca"] = plain["isCa"]
        fields["serial"] = plain["serial"]
        fields["not_before"] = parse_rfc3339(plain["notBefore"])
        fields["not_after"] = parse_rfc3339(plain["notAfter"])
        fields["fingerprint"] = plain["fingerprint"]
        fields["place"] = plain["place"]
        return result


@dataclasses.dataclass(frozen=True, repr=False)
class AuditedCertificate(Result):
    """One certificate of a folder."""

    name: str
    """kubeadm's name for it."""
    path: str
    """The path of its file."""
    ca_name: str | None
    """The name of the CA that should have signed it. A CA has none."""
    certificate: CertificateInfo | None
    """What it holds, unless it is missing or unreadable."""
    seconds_left: int | None
    """The time until it expires, which is negative after that."""

    @classmethod
    def _from_json(cls, plain: Any) -> "AuditedCertificate":
        result = object.__new__(cls)
        fields = result.__dict__
        fields["name"] = plain["name"]
        fields["path"] = plain["path"]
        fields["ca_name"] = plain["caName"]
        fields["certificate"] = (
            None if (value := plain["certificate"]) is None else CertificateInfo._from_json(value)
        )
        fields["seconds_left"] = plain["secondsLeft"]
        return result


@dataclasses.dataclass(frozen=True, repr=False)
class Finding(Result):
    """One problem and its remedy."""

    code: FindingCode
    """A stable name for the kind of problem."""
    severity: Severity
    """How much it matters."""
    field: str
    """Where it is: a field of the manifest, such as `spec.usages`, or a part of the request, such
    as `subject.organizations`."""
    message: str
    """What is wrong."""
    help: str
    """What to change, as one text: the advice, and then one command on each line."""
    advice: str
    """What to change, without the commands."""
    commands: list[str]
    """The lines to type after the advice: shell commands, or lines of a manifest."""
    option: str | None
    """The option of the call that the help speaks of."""

    @classmethod
    def _from_json(cls, plain: Any) -> "Finding":
        result = object.__new__(cls)
        fields = result.__dict__
        fields["code"] = plain["code"]
        fields["severity"] = plain["severity"]
        fields["field"] = plain["field"]
        fields["message"] = plain["message"]
        fields["help"] = plain["help"]
        fields["advice"] = plain["advice"]
        fields["commands"] = plain["commands"]
        fields["option"] = None if (value := plain["option"]) is None else keyword(value)
        return result


@dataclasses.dataclass(frozen=True, repr=False)
class Bundle(Result):
    """CAs without duplicates, leaves or keys, in the order of their subjects however they were
    given."""

    pem: str
    """The bundle's file."""
    base64: str
    """The same in base64, as a `caBundle` has it."""
    certificates: list[CertificateInfo]
    """What each CA's certificate holds."""
    findings: list[Finding]
    """What was left out, and what could not be withdrawn."""

    @classmethod
    def _from_json(cls, plain: Any) -> "Bundle":
        result = object.__new__(cls)
        fields = result.__dict__
        fields["pem"] = plain["pem"]
        fields["base64"] = plain["base64"]
        fields["certificates"] = [CertificateInfo._from_json(item) for item in plain["certificates"]]
        fields["findings"] = [Finding._from_json(item) for item in plain["findings"]]
        return result


@dataclasses.dataclass(frozen=True, repr=False)
class Certificate(Result):
    """An issued certificate."""

    pem: str
    """The certificate alone, as Kubernetes issues it."""
    chain_pem: str
    """The certificate, and then the intermediates of the CA's file."""
    serial: str
    """The serial number, in lower-case hex."""
    not_before: datetime
    """The start: five minutes before it was signed, or for a pod two."""
    not_after: datetime
    """The end."""
    findings: list[Finding]
    """The request's warnings, and those that depend on the CA."""
    begin_refresh_at: datetime | None
    """For a pod's certificate, when the kubelet is to ask for the next."""

    @property
    def der(self) -> bytes:
        """The same as `pem`, in DER."""
        return pem_to_der(self.pem)

    @classmethod
    def _from_json(cls, plain: Any) -> "Certificate":
        result = object.__new__(cls)
        fields = result.__dict__
        fields["pem"] = plain["pem"]
        fields["chain_pem"] = plain["chainPem"]
        fields["serial"] = plain["serial"]
        fields["not_before"] = parse_rfc3339(plain["notBefore"])
        fields["not_after"] = parse_rfc3339(plain["notAfter"])
        fields["findings"] = [Finding._from_json(item) for item in plain["findings"]]
        fields["begin_refresh_at"] = (
            None if (value := plain["beginRefreshAt"]) is None else parse_rfc3339(value)
        )
        return result


@dataclasses.dataclass(frozen=True, repr=False)
class CertificateSource(Result):
    """Where a certificate is."""

    file: str | None
    """The file's path. An object of a cluster has none."""
    line: int | None
    """The line on which it or its object starts in that file."""
    place: str | None
    """Its object and field, or its entry of a kubeconfig."""

    @classmethod
    def _from_json(cls, plain: Any) -> "CertificateSource":
        result = object.__new__(cls)
        fields = result.__dict__
        fields["file"] = plain["file"]
        fields["line"] = plain["line"]
        fields["place"] = plain["place"]
        return result


@dataclasses.dataclass(frozen=True, repr=False)
class StuckRequest(Result):
    """One stuck request, with how to fix it."""

    name: str
    """The request's name."""
    pod: str | None
    """For a PodCertificateRequest, its Pod as `NAMESPACE/NAME`."""
    signer_name: str
    """The signer that it is for."""
    requester: str | None
    """Its `spec.username`."""
    age_seconds: int
    """How long ago it was created."""
    cause: StuckCause
    """Why it has no certificate."""
    message: str
    """The cause in words, with the details of this request."""
    help: str
    """What to do: the advice, and then one command on each line."""

    @classmethod
    def _from_json(cls, plain: Any) -> "StuckRequest":
        result = object.__new__(cls)
        fields = result.__dict__
        fields["name"] = plain["name"]
        fields["pod"] = plain["pod"]
        fields["signer_name"] = plain["signerName"]
        fields["requester"] = plain["requester"]
        fields["age_seconds"] = plain["ageSeconds"]
        fields["cause"] = plain["cause"]
        fields["message"] = plain["message"]
        fields["help"] = plain["help"]
        return result


@dataclasses.dataclass(frozen=True, repr=False)
class Checkup(Result):
    """The stuck requests of a cluster."""

    stuck: list[StuckRequest]
    """The stuck requests, ordered by cause and then from the oldest. Each is a line of `csrkit
    doctor -o json`."""
    unchecked: list[str]
    """One message for each thing that could not be looked at. Requests may be stuck, or misjudged,
    because of it."""
    findings: list[Finding]
    """A warning if the answers may be wrong for the cluster's release."""
    issued: int
    """How many requests have their certificate."""
    young: int
    """How many have no certificate, but are too young to be stuck."""
    ok: bool
    """Whether no request is stuck, and nothing is unchecked."""

    @classmethod
    def _from_json(cls, plain: Any) -> "Checkup":
        result = object.__new__(cls)
        fields = result.__dict__
        fields["stuck"] = [StuckRequest._from_json(item) for item in plain["stuck"]]
        fields["unchecked"] = plain["unchecked"]
        fields["findings"] = [Finding._from_json(item) for item in plain["findings"]]
        fields["issued"] = plain["issued"]
        fields["young"] = plain["young"]
        fields["ok"] = plain["ok"]
        return result


@dataclasses.dataclass(frozen=True, repr=False)
class Instruction(Result):
    """One thing to do."""

    code: str
    """A stable name, such as `restart` or `cluster-info`."""
    text: str
    """What to do."""
    commands: list[str]
    """What to type. A path in them starts with `/etc/kubernetes`."""
    option: str | None
    """The option of the next call that the text speaks of."""

    @classmethod
    def _from_json(cls, plain: Any) -> "Instruction":
        result = object.__new__(cls)
        fields = result.__dict__
        fields["code"] = plain["code"]
        fields["text"] = plain["text"]
        fields["commands"] = plain["commands"]
        fields["option"] = None if (value := plain["option"]) is None else keyword(value)
        return result


@dataclasses.dataclass(frozen=True, repr=False)
class InventoryEntry(Result):
    """One certificate in one place."""

    kind: str
    """This is always `certificate`."""
    common_name: str
    """The user name: the last CN, or empty."""
    organizations: list[str]
    """The groups: every O, in the certificate's order."""
    dns_names: list[str]
    """The DNS names."""
    ip_addresses: list[str]
    """The IP addresses."""
    email_addresses: list[str]
    """The email addresses."""
    uris: list[str]
    """The URIs."""
    subject: str
    """The whole subject."""
    subject_attributes: list[SubjectAttribute]
    """The subject's attributes, in the certificate's order."""
    issuer: str
    """The issuer's name."""
    key: KeyInfo
    """The public key."""
    usages: list[str]
    """The key usages and extended key usages, by Kubernetes' names."""
    is_ca: bool
    """Whether its basic constraints say CA:TRUE."""
    serial: str
    """The serial number, in lower-case hex."""
    not_before: datetime
    """The start, or that of 1970 if it is earlier."""
    not_after: datetime
    """The end."""
    fingerprint: str
    """The SHA-256 of the whole certificate, in lower-case hex."""
    place: str | None
    """Among a file's contents, its object and field, such as `Secret shop/hook-tls, tls.crt`."""
    source: CertificateSource
    """Where it is."""
    expired: bool
    """Whether its end has passed."""
    seconds_left: int
    """The seconds until its end, which are negative once that has passed."""
    findings: list[Finding]
    """What is worth knowing. Only an expiry is an error."""

    @classmethod
    def _from_json(cls, plain: Any) -> "InventoryEntry":
        result = object.__new__(cls)
        fields = result.__dict__
        fields["kind"] = plain["kind"]
        fields["common_name"] = plain["commonName"]
        fields["organizations"] = plain["organizations"]
        fields["dns_names"] = plain["dnsNames"]
        fields["ip_addresses"] = plain["ipAddresses"]
        fields["email_addresses"] = plain["emailAddresses"]
        fields["uris"] = plain["uris"]
        fields["subject"] = plain["subject"]
        fields["subject_attributes"] = [
            SubjectAttribute._from_json(item) for item in plain["subjectAttributes"]
        ]
        fields["issuer"] = plain["issuer"]
        fields["key"] = KeyInfo._from_json(plain["key"])
        fields["usages"] = plain["usages"]
        fields["is_ca"] = plain["isCa"]
        fields["serial"] = plain["serial"]
        fields["not_before"] = parse_rfc3339(plain["notBefore"])
        fields["not_after"] = parse_rfc3339(plain["notAfter"])
        fields["fingerprint"] = plain["fingerprint"]
        fields["place"] = plain["place"]
        fields["source"] = CertificateSource._from_json(plain["source"])
        fields["expired"] = plain["expired"]
        fields["seconds_left"] = plain["secondsLeft"]
        fields["findings"] = [Finding._from_json(item) for item in plain["findings"]]
        return result


@dataclasses.dataclass(frozen=True, repr=False)
class Inventory(Result):
    """The certificates of some files and objects."""

    certificates: list[InventoryEntry]
    """Each certificate in each of its places, the soonest end first. Each is a line of `csrkit
    inventory -o json`."""
    unreadable: list[str]
    """What may hold a certificate and cannot be read, each with where it is."""
    unchecked: list[str]
    """One message for each check that was left out, so that a warning may be missing."""
    ok: bool
    """Whether every certificate is valid now, no key that was compared is another's, and nothing is
    unreadable."""

    @classmethod
    def _from_json(cls, plain: Any) -> "Inventory":
        result = object.__new__(cls)
        fields = result.__dict__
        fields["certificates"] = [InventoryEntry._from_json(item) for item in plain["certificates"]]
        fields["unreadable"] = plain["unreadable"]
        fields["unchecked"] = plain["unchecked"]
        fields["ok"] = plain["ok"]
        return result


@dataclasses.dataclass(frozen=True, repr=False)
class KubeconfigInfo(Result):
    """One context of a kubeconfig. It never holds a key or a token."""

    context: str | None
    """The context's name."""
    is_current: bool
    """Whether it is the current one."""
    contexts: list[str]
    """With the current context, the names of all."""
    server: str | None
    """The API server's URL."""
    certificate_authorities: list[CertificateInfo]
    """The CAs of the server's certificate, if the kubeconfig holds them."""
    certificate: CertificateInfo | None
    """The client certificate, if the kubeconfig holds it."""
    certificate_path: str | None
    """The file that it names for the client certificate instead."""
    credentials: list[str]
    """The keys of the user's entry, such as `token` or `exec`; never their values."""

    @classmethod
    def _from_json(cls, plain: Any) -> "KubeconfigInfo":
        result = object.__new__(cls)
        fields = result.__dict__
        fields["context"] = plain["context"]
        fields["is_current"] = plain["isCurrent"]
        fields["contexts"] = plain["contexts"]
        fields["server"] = plain["server"]
        fields["certificate_authorities"] = [
            CertificateInfo._from_json(item) for item in plain["certificateAuthorities"]
        ]
        fields["certificate"] = (
            None if (value := plain["certificate"]) is None else CertificateInfo._from_json(value)
        )
        fields["certificate_path"] = plain["certificatePath"]
        fields["credentials"] = plain["credentials"]
        return result


@dataclasses.dataclass(frozen=True, repr=False)
class NewFile(Result):
    """One file of a plan. It serialises with its content, which may be a key."""

    path: str
    """The path in the folder, such as `pki/apiserver.crt`."""
    content: str
    """The file's text."""
    is_secret: bool
    """Whether it holds a private key, and so gets mode 0600 if it is new."""
    certificate: CertificateInfo | None
    """The new certificate in it."""

    @classmethod
    def _from_json(cls, plain: Any) -> "NewFile":
        result = object.__new__(cls)
        fields = result.__dict__
        fields["path"] = plain["path"]
        fields["content"] = plain["content"]
        fields["is_secret"] = plain["isSecret"]
        fields["certificate"] = (
            None if (value := plain["certificate"]) is None else CertificateInfo._from_json(value)
        )
        return result


@dataclasses.dataclass(frozen=True, repr=False)
class RequestedExtension(Result):
    """An extension that a request asks for."""

    name: str
    """Such as `keyUsage`, or a dotted identifier."""
    critical: bool
    """Whether it is marked critical."""
    value: str
    """The usages or the CA flag; empty for other extensions."""

    @classmethod
    def _from_json(cls, plain: Any) -> "RequestedExtension":
        result = object.__new__(cls)
        fields = result.__dict__
        fields["name"] = plain["name"]
        fields["critical"] = plain["critical"]
        fields["value"] = plain["value"]
        return result


@dataclasses.dataclass(frozen=True, repr=False)
class RequestInfo(Result):
    """What a request holds. Names are given as Kubernetes would see and issue them. In the report
    on a pod's request, they are those that the policy derives."""

    common_name: str
    """The user name: the last CN, or empty."""
    organizations: list[str]
    """The groups: every O, in the request's order."""
    dns_names: list[str]
    """The DNS names."""
    ip_addresses: list[str]
    """The IP addresses."""
    email_addresses: list[str]
    """The email addresses."""
    uris: list[str]
    """The URIs."""
    other_names: list[str]
    """The kind of each other alternative name, such as `otherName`. None is issued."""
    subject: str
    """The whole subject as requested, such as `O=system:nodes, CN=system:node:a`."""
    subject_attributes: list[SubjectAttribute]
    """The subject's attributes, in the request's order."""
    key: KeyInfo
    """The public key."""
    signature_algorithm: str
    """Such as `ECDSA with SHA-256`."""
    signature_valid: bool
    """Whether the signature shows, to Kubernetes, that the requester holds the key."""
    extensions: list[RequestedExtension]
    """The extensions asked for besides the alternative names. Kubernetes ignores them all."""
    attributes: list[str]
    """The names of the other attributes, such as `challengePassword`; never their values."""

    @classmethod
    def _from_json(cls, plain: Any) -> "RequestInfo":
        result = object.__new__(cls)
        fields = result.__dict__
        fields["common_name"] = plain["commonName"]
        fields["organizations"] = plain["organizations"]
        fields["dns_names"] = plain["dnsNames"]
        fields["ip_addresses"] = plain["ipAddresses"]
        fields["email_addresses"] = plain["emailAddresses"]
        fields["uris"] = plain["uris"]
        fields["other_names"] = plain["otherNames"]
        fields["subject"] = plain["subject"]
        fields["subject_attributes"] = [
            SubjectAttribute._from_json(item) for item in plain["subjectAttributes"]
        ]
        fields["key"] = KeyInfo._from_json(plain["key"])
        fields["signature_algorithm"] = plain["signatureAlgorithm"]
        fields["signature_valid"] = plain["signatureValid"]
        fields["extensions"] = [RequestedExtension._from_json(item) for item in plain["extensions"]]
        fields["attributes"] = plain["attributes"]
        return result


@dataclasses.dataclass(frozen=True, repr=False)
class Source(Result):
    """Where a request was read."""

    file: str | None
    """The file's name, if the caller gave one."""
    line: int
    """The line on which the request or its manifest starts, counted from 1."""

    @classmethod
    def _from_json(cls, plain: Any) -> "Source":
        result = object.__new__(cls)
        fields = result.__dict__
        fields["file"] = plain["file"]
        fields["line"] = plain["line"]
        return result


@dataclasses.dataclass(frozen=True, repr=False)
class Report(Result):
    """What Kubernetes would do with a request, and everything that must change."""

    verdict: Verdict
    """What Kubernetes would do."""
    summary: str
    """What has happened to the request, or else the verdict, as one plain sentence."""
    message: str
    """The reason. For `failed` and `forbidden` these are Kubernetes' own words; for `accepted` it
    is empty."""
    stage: Stage
    """The last stage that the request reaches."""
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
    """How the other signers (the policy's, if there is one) would judge a bare request whose signer
    had to be guessed; else empty."""
    name: str | None
    """The manifest's `metadata.name`."""
    requester: str | None
    """The manifest's `spec.username`."""
    state: State | None
    """The manifest's state."""
    source: Source
    """Where the request was read."""
    ok: bool
    """Whether no finding is an error. A strict call takes warnings for errors too."""
    pod: str | None
    """For a PodCertificateRequest, its Pod as `NAMESPACE/NAME`."""

    @classmethod
    def _from_json(cls, plain: Any) -> "Report":
        result = object.__new__(cls)
        fields = result.__dict__
        fields["verdict"] = plain["verdict"]
        fields["summary"] = plain["summary"]
        fields["message"] = plain["message"]
        fields["stage"] = plain["stage"]
        fields["findings"] = [Finding._from_json(item) for item in plain["findings"]]
        fields["request"] = None if (value := plain["request"]) is None else RequestInfo._from_json(value)
        fields["signer_name"] = plain["signerName"]
        fields["usages"] = plain["usages"]
        fields["expiration_seconds"] = plain["expirationSeconds"]
        fields["alternatives"] = [Alternative._from_json(item) for item in plain["alternatives"]]
        fields["name"] = plain["name"]
        fields["requester"] = plain["requester"]
        fields["state"] = plain["state"]
        fields["source"] = Source._from_json(plain["source"])
        fields["ok"] = plain["ok"]
        fields["pod"] = plain["pod"]
        return result


@dataclasses.dataclass(frozen=True, repr=False)
class NewRequest(Result):
    """A new request, which has passed the check."""

    pem: str
    """The request."""
    name: str
    """The manifest's name: the one given, or one made from the key."""
    manifest: dict[str, Any]
    """The object to create."""
    report: Report
    """The check's report, which may have warnings."""

    @property
    def der(self) -> bytes:
        """The same as `pem`, in DER."""
        return pem_to_der(self.pem)

    @classmethod
    def _from_json(cls, plain: Any) -> "NewRequest":
        result = object.__new__(cls)
        fields = result.__dict__
        fields["pem"] = plain["pem"]
        fields["name"] = plain["name"]
        fields["manifest"] = plain["manifest"]
        fields["report"] = Report._from_json(plain["report"])
        return result


@dataclasses.dataclass(frozen=True, repr=False)
class Rotation(Result):
    """Where the replacing of one CA stands."""

    ca: str
    """The CA's name."""
    step: RotationStep | None
    """The last step that was begun, if any."""
    is_complete: bool
    """This is false if that step was interrupted."""
    is_undoing: bool
    """Whether what was interrupted is the undoing of that step."""
    next: RotationStep | None
    """The step to take now. There is none after `finish`."""
    old: CertificateInfo | None
    """The CA that is replaced."""
    new: CertificateInfo | None
    """The CA that takes its place."""
    on_old_ca: list[str]
    """The paths whose certificate is from the old CA, and has not expired."""
    in_use_until: datetime | None
    """After `switch`, until when a certificate of the old CA may be in use outside the folder."""

    @classmethod
    def _from_json(cls, plain: Any) -> "Rotation":
        result = object.__new__(cls)
        fields = result.__dict__
        fields["ca"] = plain["ca"]
        fields["step"] = plain["step"]
        fields["is_complete"] = plain["isComplete"]
        fields["is_undoing"] = plain["isUndoing"]
        fields["next"] = plain["next"]
        fields["old"] = None if (value := plain["old"]) is None else CertificateInfo._from_json(value)
        fields["new"] = None if (value := plain["new"]) is None else CertificateInfo._from_json(value)
        fields["on_old_ca"] = plain["onOldCa"]
        fields["in_use_until"] = None if (value := plain["inUseUntil"]) is None else parse_rfc3339(value)
        return result


@dataclasses.dataclass(frozen=True, repr=False)
class PkiAudit(Result):
    """The state of a folder."""

    role: NodeRole
    """The kind of machine whose files were looked for."""
    certificates: list[AuditedCertificate]
    """The certificates, and then the CAs."""
    findings: list[Finding]
    """Every problem, errors first. The field is the path."""
    ok: bool
    """Whether no finding is an error. A strict call takes warnings for errors too."""
    rotations: list[Rotation]
    """The rotations that are under way."""

    @classmethod
    def _from_json(cls, plain: Any) -> "PkiAudit":
        result = object.__new__(cls)
        fields = result.__dict__
        fields["role"] = plain["role"]
        fields["certificates"] = [AuditedCertificate._from_json(item) for item in plain["certificates"]]
        fields["findings"] = [Finding._from_json(item) for item in plain["findings"]]
        fields["ok"] = plain["ok"]
        fields["rotations"] = [Rotation._from_json(item) for item in plain["rotations"]]
        return result


@dataclasses.dataclass(frozen=True, repr=False)
class RequiredAccess(Result):
    """Questions for a SubjectAccessReview, one for each verb, and the binding that makes the answer
    yes."""

    path: str
    """The file whose identity it is."""
    user: str
    """The user to ask about."""
    groups: list[str]
    """The user's groups."""
    verbs: list[str]
    """The verbs that must be allowed."""
    api_group: str
    """The resource's API group."""
    resource: str
    """The resource that the user needs."""
    subresource: str
    """The subresource that the user needs."""
    binding: dict[str, Any]
    """The ClusterRoleBinding that kubeadm would have made."""

    @classmethod
    def _from_json(cls, plain: Any) -> "RequiredAccess":
        result = object.__new__(cls)
        fields = result.__dict__
        fields["path"] = plain["path"]
        fields["user"] = plain["user"]
        fields["groups"] = plain["groups"]
        fields["verbs"] = plain["verbs"]
        fields["api_group"] = plain["apiGroup"]
        fields["resource"] = plain["resource"]
        fields["subresource"] = plain["subresource"]
        fields["binding"] = plain["binding"]
        return result


@dataclasses.dataclass(frozen=True, repr=False)
class PkiPlan(Result):
    """What to write into a folder. Nothing has been written yet."""

    files: list[NewFile]
    """The files, in the order of writing. A key comes right before its certificate, and the two
    must be replaced together."""
    kept: list[str]
    """The paths that are there already, and stay."""
    findings: list[Finding]
    """What is wrong with the rest, or worth knowing. The field is the path."""
    restart: list[str]
    """The components to restart afterwards."""
    access: list[RequiredAccess]
    """What the cluster must allow before anything is written, or a new identity is locked out."""
    remove: list[str]
    """The paths to delete, in this order, once the files are written."""
    instructions: list[Instruction]
    """What a person must do after a change to a CA, in this order."""
    rotations: list[Rotation]
    """For a rotation, where each CA then stands."""

    @classmethod
    def _from_json(cls, plain: Any) -> "PkiPlan":
        result = object.__new__(cls)
        fields = result.__dict__
        fields["files"] = [NewFile._from_json(item) for item in plain["files"]]
        fields["kept"] = plain["kept"]
        fields["findings"] = [Finding._from_json(item) for item in plain["findings"]]
        fields["restart"] = plain["restart"]
        fields["access"] = [RequiredAccess._from_json(item) for item in plain["access"]]
        fields["remove"] = plain["remove"]
        fields["instructions"] = [Instruction._from_json(item) for item in plain["instructions"]]
        fields["rotations"] = [Rotation._from_json(item) for item in plain["rotations"]]
        return result


@dataclasses.dataclass(frozen=True, repr=False)
class PlainRequest(Result):
    """A new request for no signer in particular. It has no manifest, and no signer's rules were
    applied to it."""

    pem: str
    """The request."""

    @property
    def der(self) -> bytes:
        """The same as `pem`, in DER."""
        return pem_to_der(self.pem)

    @classmethod
    def _from_json(cls, plain: Any) -> "PlainRequest":
        result = object.__new__(cls)
        fields = result.__dict__
        fields["pem"] = plain["pem"]
        return result


@dataclasses.dataclass(frozen=True, repr=False)
class RevokedInfo(Result):
    """One revoked certificate."""

    serial: str
    """Its serial number, in lower-case hex."""
    revoked_at: datetime
    """When it was revoked."""
    not_after: datetime | None
    """Its end, if csrkit saw the certificate."""

    @classmethod
    def _from_json(cls, plain: Any) -> "RevokedInfo":
        result = object.__new__(cls)
        fields = result.__dict__
        fields["serial"] = plain["serial"]
        fields["revoked_at"] = parse_rfc3339(plain["revokedAt"])
        fields["not_after"] = None if (value := plain["notAfter"]) is None else parse_rfc3339(value)
        return result


@dataclasses.dataclass(frozen=True, repr=False)
class RevocationListInfo(Result):
    """What a revocation list holds."""

    issuer: str
    """The issuer's name."""
    version: int
    """1 or 2."""
    number: str | None
    """The list's number, in lower-case hex."""
    this_update: datetime
    """When it was made."""
    next_update: datetime | None
    """When the next is due."""
    entries: list[RevokedInfo]
    """The revoked certificates."""

    @classmethod
    def _from_json(cls, plain: Any) -> "RevocationListInfo":
        result = object.__new__(cls)
        fields = result.__dict__
        fields["issuer"] = plain["issuer"]
        fields["version"] = plain["version"]
        fields["number"] = plain["number"]
        fields["this_update"] = parse_rfc3339(plain["thisUpdate"])
        fields["next_update"] = None if (value := plain["nextUpdate"]) is None else parse_rfc3339(value)
        fields["entries"] = [RevokedInfo._from_json(item) for item in plain["entries"]]
        return result


@dataclasses.dataclass(frozen=True, repr=False)
class RevocationList(Result):
    """A signed revocation list."""

    der: bytes
    """Version 2 in DER, which every etcd reads."""
    pem: str
    """The same list in PEM, which etcd 3.6 and later do not read."""
    info: RevocationListInfo
    """What it holds."""
    dropped: list[RevokedInfo]
    """The entries that are gone, since their certificates have expired."""
    findings: list[Finding]
    """The warnings about the list."""

    @classmethod
    def _from_json(cls, plain: Any) -> "RevocationList":
        result = object.__new__(cls)
        fields = result.__dict__
        fields["der"] = plain["der"]
        fields["pem"] = plain["pem"]
        fields["info"] = RevocationListInfo._from_json(plain["info"])
        fields["dropped"] = [RevokedInfo._from_json(item) for item in plain["dropped"]]
        fields["findings"] = [Finding._from_json(item) for item in plain["findings"]]
        return result


@dataclasses.dataclass(frozen=True, repr=False, init=False)
class Template(Result):
    """The subject and the alternative names of a certificate to ask for."""

    common_name: str = ""
    """The user name."""
    organizations: list[str] = dataclasses.field(default_factory=list)
    """The groups."""
    dns_names: list[str] = dataclasses.field(default_factory=list)
    """The DNS names."""
    ip_addresses: list[str] = dataclasses.field(default_factory=list)
    """The IP addresses."""
    email_addresses: list[str] = dataclasses.field(default_factory=list)
    """The email addresses."""
    uris: list[str] = dataclasses.field(default_factory=list)
    """The URIs."""

    def __init__(
        self,
        common_name: str = "",
        organizations: Iterable[str] = (),
        dns_names: Iterable[str] = (),
        ip_addresses: Iterable[Address] = (),
        email_addresses: Iterable[str] = (),
        uris: Iterable[str] = (),
    ) -> None:
        fields = self.__dict__
        fields["common_name"] = common_name
        fields["organizations"] = each(unchanged)("organizations", organizations)
        fields["dns_names"] = each(unchanged)("dns_names", dns_names)
        fields["ip_addresses"] = each(to_address)("ip_addresses", ip_addresses)
        fields["email_addresses"] = each(unchanged)("email_addresses", email_addresses)
        fields["uris"] = each(unchanged)("uris", uris)

    @classmethod
    def _from_json(cls, plain: Any) -> "Template":
        result = object.__new__(cls)
        fields = result.__dict__
        fields["common_name"] = plain["commonName"]
        fields["organizations"] = plain["organizations"]
        fields["dns_names"] = plain["dnsNames"]
        fields["ip_addresses"] = plain["ipAddresses"]
        fields["email_addresses"] = plain["emailAddresses"]
        fields["uris"] = plain["uris"]
        return result


@dataclasses.dataclass(frozen=True, repr=False)
class Unreadable(Result):
    """Something that cannot be read, among things that can."""

    message: str
    """Where it is, and the cause."""

    @classmethod
    def _from_json(cls, plain: Any) -> "Unreadable":
        result = object.__new__(cls)
        fields = result.__dict__
        fields["message"] = plain["message"]
        return result


@dataclasses.dataclass(frozen=True, repr=False)
class Verification(Result):
    """What becomes of a certificate, with every reason."""

    verdict: VerificationVerdict
    """Whether it is let in."""
    summary: str
    """The verdict as one plain sentence."""
    user: str | None
    """Whom it is taken for, if it is a client's and is not refused."""
    groups: list[str]
    """The groups that the API server gives that user."""
    uid: str | None
    """The user's ID, if the subject has one."""
    findings: list[Finding]
    """Every problem, errors first."""
    certificate: CertificateInfo
    """What the certificate holds."""
    issuers: list[str]
    """The subjects of the CAs above it, the trusted one last."""
    ok: bool
    """Whether the verdict is `admitted`."""

    @classmethod
    def _from_json(cls, plain: Any) -> "Verification":
        result = object.__new__(cls)
        fields = result.__dict__
        fields["verdict"] = plain["verdict"]
        fields["summary"] = plain["summary"]
        fields["user"] = plain["user"]
        fields["groups"] = plain["groups"]
        fields["uid"] = plain["uid"]
        fields["findings"] = [Finding._from_json(item) for item in plain["findings"]]
        fields["certificate"] = CertificateInfo._from_json(plain["certificate"])
        fields["issuers"] = plain["issuers"]
        fields["ok"] = plain["ok"]
        return result
