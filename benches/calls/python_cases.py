"""The Python package's cases. In each function, `i` is the inputs of one size and `r` is a result."""

import asyncio
from base64 import b64decode
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import cached_property
from typing import Any

import csrkit
from cryptography import x509
from cryptography.hazmat.primitives.serialization import pkcs12

from ..python.worker import with_cryptography
from . import python_peers as peer
from .inputs import Inputs, submitted

SERVING: Any = {"signer": "kubelet-serving"}
NODE, NODES = "system:node:worker-0", "system:nodes"
SERVER = "https://api.example.com:6443"
PASSWORD = b"benchmark"
SPARE_NODE = {
    "metadata": {"name": "spare"},
    "status": {"addresses": [{"type": "InternalIP", "address": "10.0.255.1"}]},
}


class Prepared(Inputs):
    """Adds the objects that a program makes once and uses for many calls."""

    def __init__(self, inputs: Inputs) -> None:
        vars(self).update(vars(inputs))
        self.crl = b64decode(self.crl_base64)
        self.ca = csrkit.Authority(self.ca_cert, self.ca_key)
        self.constrained = csrkit.Authority(self.constrained_ca, self.ca_key)
        self.template = csrkit.Template(NODE, [NODES], self.names)
        self.peer_ca = peer.authority(self.ca_cert, self.ca_key)
        self.server_template = csrkit.Template(dns_names=self.names)
        self.peer_issue = peer.issuer(self.peer_ca)
        self.peer_sign = with_cryptography(self.ca_cert, self.ca_key)
        self.loaded_policy = csrkit.Policy(self.policy)
        self.report = csrkit.check(self.request, signer="kubelet-client")
        self.refused = csrkit.Refused(self.report.message, self.report)
        self.approval: csrkit.ApprovalOptions = {
            "nodes": self.nodes,
            "node_ip_ranges": ["10.0.0.0/16"],
            "node_dns_names": ["{node}.nodes.example.com"],
            "service_ranges": ["10.96.0.0/12"],
            "api_server_certificate": self.leaf,
            "api_server_endpoints": ["10.1.0.1"],
        }

    @cached_property
    def reports(self) -> csrkit.Results[Any]:
        return csrkit.check_many(self.requests, **SERVING)

    @cached_property
    def approver(self) -> csrkit.Approver:
        return csrkit.Approver(**self.approval)

    @cached_property
    def issued(self) -> csrkit.CertificateAndKey:
        return self.ca.issue(self.server_template)

    @cached_property
    def plain_request(self) -> csrkit.PlainRequest:
        return csrkit.create_request(self.template, self.key)

    @cached_property
    def new_request(self) -> csrkit.NewRequest:
        return csrkit.create_request(self.template, self.key, signer="kubelet-serving")

    @cached_property
    def pending(self) -> list[dict[str, Any]]:
        """Requests that have waited for so long that each is stuck."""
        created = {"creationTimestamp": "2020-01-01T00:00:00Z"}
        return [
            submitted(request) | {"metadata": {"name": f"csr-{number}", **created}}
            for number, request in enumerate(self.requests)
        ]


Call = Callable[[Prepared], Any]


@dataclass(frozen=True)
class Row:
    name: str
    grows_in: str | None
    csrkit: Call
    # It must hold for csrkit's result and for the peer's.
    check: Callable[[Prepared, Any], object]
    cryptography: Call | None = None
    is_random: bool = False
    is_constant: bool = False


def _pem(result: Any) -> bytes:
    pem: str = getattr(result, "pem", result)
    return pem.encode()


def _is_issued(i: Prepared, result: Any) -> bool:
    x509.load_pem_x509_certificate(_pem(result)).verify_directly_issued_by(i.peer_ca.certificate)
    return True


def _is_issued_with_key(i: Prepared, result: Any) -> bool:
    template = i.server_template
    return csrkit.needs_renewal(result.pem, template=template, key=result.key_pem, ca=i.ca) == []


def _all_issued(i: Prepared, results: Any) -> bool:
    return len(results) == len(i.requests) and all(_is_issued(i, each) for each in results)


def _has_certificate(i: Prepared, manifest: Any) -> bool:
    return _is_issued(i, b64decode(manifest["status"]["certificate"]).decode())


def _is_ok(_: Prepared, result: Any) -> object:
    return result.ok


def _is_ca(_: Prepared, result: Any) -> object:
    return peer.inspect_certificate(_pem(result)).is_ca


def _is_loaded(_: Prepared, ca: Any) -> object:
    return ca.subject == "CN=CA"


def _has_files(_: Prepared, plan: Any) -> object:
    return plan.files and all(finding.severity != "error" for finding in plan.findings)


def _is_plain_request(i: Prepared, result: Any) -> object:
    request = peer.inspect(_pem(result))
    return request.signature_valid and request.dns_names == i.names


def _is_request(i: Prepared, result: Any) -> object:
    return result.report.ok and _is_plain_request(i, result)


def _is_approving(i: Prepared, _: Any) -> bool:
    return i.approver.decide(i.node_manifest).action == "approve"


def _set_and_remove_node(i: Prepared) -> None:
    i.approver.set_node(SPARE_NODE)
    i.approver.remove_node("spare")


def _revokes(more: int) -> Callable[[Prepared, Any], bool]:
    return lambda i, r: len(x509.load_der_x509_crl(r.der)) == len(r.info.entries) == len(i.serials) + more


def _generate_key(key_type: csrkit.KeyType) -> Row:
    return Row(
        f"generate_key, {key_type}",
        None,
        lambda i: csrkit.generate_key(key_type),
        lambda i, r: peer.load_key(r.encode()),
        lambda i: peer.generate_key(key_type),
        is_random=key_type.startswith("rsa"),
    )


INPUT_ERROR, AUTHORITY_ERROR = csrkit.InputError("unreadable"), csrkit.AuthorityError("unusable")

# Each row has the name, what grows and csrkit's call; then the check; then the peer.
# fmt: off
ROWS = [
    # Requests.
    Row("inspect", "names", lambda i: csrkit.inspect(i.request),
        lambda i, r: r.signature_valid and r.dns_names == i.names,
        lambda i: peer.inspect(i.request)),
    Row("check", "names", lambda i: csrkit.check(i.request, **SERVING), _is_ok,
        lambda i: peer.check(i.request)),
    Row("check, with a policy", "constraints",
        lambda i: csrkit.check(i.constrained_request, signer="example.com/serving", policy=i.loaded_policy),
        _is_ok),
    Row("check_many", "requests", lambda i: csrkit.check_many(i.requests, **SERVING),
        lambda i, r: [each.ok for each in r] == [True] * len(i.requests),
        lambda i: [peer.check(request) for request in i.requests]),
    Row("to_manifest", "names", lambda i: csrkit.to_manifest(i.request, **SERVING),
        lambda i, r: r["spec"]["request"] == i.manifest["spec"]["request"],
        lambda i: peer.to_manifest(i.request)),
    Row("to_manifest_yaml", "names", lambda i: csrkit.to_manifest_yaml(i.request, **SERVING),
        lambda i, r: i.manifest["spec"]["request"] in r),
    Row("rewrite_requests", "requests", lambda i: csrkit.rewrite_requests(i.request_file),
        lambda i, r: r.count("BEGIN") == len(i.requests)),

    # Policies and approval.
    Row("Policy", "constraints", lambda i: csrkit.Policy(i.policy), lambda i, r: r.signer_names),
    Row("Policy.signer_names", None, lambda i: i.loaded_policy.signer_names, lambda i, r: len(r) == 1),
    Row("Policy.findings", "constraints", lambda i: i.loaded_policy.findings, lambda i, r: r == []),
    Row("rewrite_policy", "constraints", lambda i: csrkit.rewrite_policy(i.policy),
        lambda i, r: r.count("*.team-") == len(i.permit)),
    Row("decide_approval", "nodes", lambda i: csrkit.decide_approval(i.node_manifest, **i.approval),
        lambda i, r: r.action == "approve"),
    Row("Approver", "nodes", lambda i: csrkit.Approver(**i.approval),
        lambda i, r: r.decide(i.node_manifest).action == "approve"),
    Row("Approver.decide", "nodes", lambda i: i.approver.decide(i.node_manifest),
        lambda i, r: r.action == "approve", is_constant=True),
    Row("Approver.set_node", "nodes", lambda i: i.approver.set_node(SPARE_NODE), _is_approving,
        is_constant=True),
    Row("Approver.remove_node, after set_node", "nodes", _set_and_remove_node, _is_approving,
        is_constant=True),
    Row("approve_manifest", "names", lambda i: csrkit.approve_manifest(i.manifest, "by the benchmark"),
        lambda i, r: r["status"]["conditions"][0]["type"] == "Approved"),

    # A CA.
    Row("Authority", "CAs", lambda i: csrkit.Authority(i.ca_bundle, i.ca_key), _is_loaded,
        lambda i: peer.authority(i.ca_bundle, i.ca_key)),
    Row("Authority, RSA", None, lambda i: csrkit.Authority(i.rsa_ca_cert, i.rsa_key), _is_loaded,
        lambda i: peer.authority(i.rsa_ca_cert, i.rsa_key)),
    Row("Authority.throwaway", None, lambda i: csrkit.Authority.throwaway(),
        lambda i, r: _is_ca(i, r.certificate_pem),
        lambda i: peer.throwaway()),
    Row("Authority.certificate_pem", None, lambda i: i.ca.certificate_pem, _is_ca),
    Row("Authority.chain_pem", None, lambda i: i.ca.chain_pem, _is_ca),
    Row("Authority.certificate_der", None, lambda i: i.ca.certificate_der,
        lambda i, r: x509.load_der_x509_certificate(r) == i.peer_ca.certificate),
    Row("Authority.subject", None, lambda i: i.ca.subject, lambda i, r: r == "CN=CA"),
    Row("Authority.not_after", None, lambda i: i.ca.not_after, lambda i, r: r > datetime.now(UTC)),
    Row("Authority.issue", "names", lambda i: i.ca.issue(i.server_template), _is_issued_with_key,
        lambda i: i.peer_issue(i.names)),
    Row("Authority.issue_async", "names", lambda i: i.ca.issue_async(i.server_template), _is_issued_with_key,
        lambda i: i.peer_issue(i.names)),
    Row("Authority.ssl_context", None, lambda i: i.ca.ssl_context(),
        lambda i, r: r.get_ca_certs(binary_form=True) == [i.ca.certificate_der]),
    Row("CertificateAndKey.ssl_context", "names", lambda i: i.issued.ssl_context(ca=i.ca),
        lambda i, r: r.get_ca_certs(binary_form=True) == [i.ca.certificate_der]),
    Row("Authority.sign", "names", lambda i: i.ca.sign(i.request, **SERVING), _is_issued,
        lambda i: i.peer_sign([i.request])[0]),
    Row("Authority.sign, constrained", "constraints",
        lambda i: i.constrained.sign(i.constrained_request, **SERVING), _is_issued),
    Row("Authority.sign_async", "names", lambda i: i.ca.sign_async(i.request, **SERVING), _is_issued,
        lambda i: i.peer_sign([i.request])[0]),
    Row("Authority.sign_many", "requests", lambda i: i.ca.sign_many(i.requests, **SERVING), _all_issued,
        lambda i: i.peer_sign(i.requests)),
    Row("Authority.sign_many_async", "requests", lambda i: i.ca.sign_many_async(i.requests, **SERVING),
        _all_issued,
        lambda i: asyncio.to_thread(i.peer_sign, i.requests)),
    Row("Authority.sign_manifest", "names", lambda i: i.ca.sign_manifest(i.manifest, ignore_status=True),
        _has_certificate,
        lambda i: peer.sign_manifest(i.manifest, i.peer_sign)),
    Row("Authority.sign_manifest_async", "names",
        lambda i: i.ca.sign_manifest_async(i.manifest, ignore_status=True), _has_certificate,
        lambda i: peer.sign_manifest(i.manifest, i.peer_sign)),
    Row("Authority.create_intermediate", "constraints",
        lambda i: i.ca.create_intermediate("team", i.key, permit=i.permit), _is_issued,
        lambda i: peer.create_ca("team", peer.load_key(i.key), i.permit, i.peer_ca)),
    Row("create_ca", "constraints", lambda i: csrkit.create_ca("team", i.key, permit=i.permit), _is_ca,
        lambda i: peer.create_ca("team", peer.load_key(i.key), i.permit)),

    # Making requests. Larger RSA keys take too long for enough samples.
    *(_generate_key(key_type) for key_type in csrkit.key_types() if key_type in peer.KEY_TYPES),
    Row("Template", "names", lambda i: csrkit.Template(NODE, [NODES], i.names),
        lambda i, r: r.dns_names == i.names),
    Row("node_template", None, lambda i: csrkit.node_template("worker-0"),
        lambda i, r: r.common_name == NODE),
    Row("node_serving_template", "names", lambda i: csrkit.node_serving_template("worker-0", i.addresses),
        lambda i, r: len(r.dns_names) == len(i.names)),
    Row("create_request, plain", "names", lambda i: csrkit.create_request(i.template, i.key),
        _is_plain_request,
        lambda i: peer.create_plain_request(NODE, NODES, i.names, i.key)),
    Row("create_request", "names", lambda i: csrkit.create_request(i.template, i.key, **SERVING), _is_request,
        lambda i: peer.create_request(NODE, NODES, i.names, i.key)),
    Row("create_request, RSA", None, lambda i: csrkit.create_request(i.template, i.rsa_key, **SERVING),
        _is_request,
        lambda i: peer.create_request(NODE, NODES, i.names, i.rsa_key)),
    Row("missing_from", "names", lambda i: csrkit.missing_from(i.template, i.certificate),
        lambda i, r: r == [],
        lambda i: peer.missing_from(NODE, NODES, i.names, i.certificate)),
    Row("renewal_time", "names", lambda i: csrkit.renewal_time(i.certificate),
        lambda i, r: r > datetime.now(UTC),
        lambda i: peer.renewal_time(i.certificate)),
    Row("needs_renewal", "names", lambda i: csrkit.needs_renewal(i.certificate, key=i.key, ca=i.ca_cert),
        lambda i, r: r == [],
        lambda i: peer.needs_renewal(i.certificate, i.key, i.ca_cert)),
    Row("to_pkcs12", "names", lambda i: csrkit.to_pkcs12(i.certificate, i.key, password=PASSWORD),
        lambda i, r: all(pkcs12.load_key_and_certificates(r, PASSWORD)[:2]),
        lambda i: peer.to_pkcs12(i.certificate, i.key, PASSWORD)),
    Row("to_secret_object", "names", lambda i: csrkit.to_secret_object(i.certificate, i.key, "tls"),
        lambda i, r: b64decode(r["data"]["tls.crt"]) == i.certificate,
        lambda i: peer.to_secret_object(i.certificate, i.key, "tls")),
    Row("to_secret", "names", lambda i: csrkit.to_secret(i.certificate, i.key, "tls"),
        lambda i, r: "tls.key: LS0t" in r,
        lambda i: peer.to_secret(i.certificate, i.key, "tls")),
    Row("to_kubeconfig", "CAs",
        lambda i: csrkit.to_kubeconfig(i.leaf, i.key, SERVER, certificate_authority=i.ca_bundle),
        lambda i, r: len(csrkit.inspect_kubeconfig(r).certificate_authorities) == len(i.ca_files),
        lambda i: peer.to_kubeconfig(i.leaf, i.key, SERVER, i.ca_bundle)),

    # Certificates and trust.
    Row("inspect_certificate", "names", lambda i: csrkit.inspect_certificate(i.certificate),
        lambda i, r: r.dns_names == i.names,
        lambda i: peer.inspect_certificate(i.certificate)),
    Row("inspect_contents", "CAs", lambda i: csrkit.inspect_contents(i.ca_bundle),
        lambda i, r: [each.is_ca for each in r] == [True] * len(i.ca_files),
        lambda i: peer.inspect_contents(i.ca_bundle)),
    Row("inspect_contents, kubeconfig", "contexts", lambda i: csrkit.inspect_contents(i.kubeconfig),
        lambda i, r: len(r) == i.counts["contexts"]),
    Row("inspect_kubeconfig", "contexts", lambda i: csrkit.inspect_kubeconfig(i.kubeconfig),
        lambda i, r: len(r.contexts) == i.counts["contexts"]),
    Row("inspect_revocation_list", "entries", lambda i: csrkit.inspect_revocation_list(i.crl),
        lambda i, r: len(r.entries) == len(i.serials),
        lambda i: peer.inspect_revocation_list(i.crl)),
    Row("verify", "CAs", lambda i: csrkit.verify(i.leaf, i.ca_bundle, purpose="client"), _is_ok,
        lambda i: peer.verify(i.leaf, i.ca_bundle)),
    Row("verify, RSA", None, lambda i: csrkit.verify(i.rsa_leaf, i.rsa_ca_cert, purpose="client"), _is_ok,
        lambda i: peer.verify(i.rsa_leaf, i.rsa_ca_cert)),
    Row("verify, with a CRL", "entries",
        lambda i: csrkit.verify(i.leaf, i.ca_cert, purpose="client", crl=i.crl), _is_ok,
        lambda i: peer.verify(i.leaf, i.ca_cert, i.crl)),
    Row("verify, constrained", "constraints",
        lambda i: csrkit.verify(i.constrained_leaf, i.constrained_ca, purpose="client"), _is_ok,
        lambda i: peer.verify_path(i.constrained_leaf, i.constrained_ca)),
    Row("revoke", "entries", lambda i: csrkit.revoke(i.ca_cert, i.ca_key, serials=i.serials), _revokes(0),
        lambda i: peer.revoke(i.ca_cert, i.ca_key, i.serials)),
    Row("revoke, RSA", None, lambda i: csrkit.revoke(i.rsa_ca_cert, i.rsa_key, serials=i.serials),
        _revokes(0),
        lambda i: peer.revoke(i.rsa_ca_cert, i.rsa_key, i.serials)),
    Row("revoke, one more", "entries",
        lambda i: csrkit.revoke(i.ca_cert, i.ca_key, serials=["01"], crl=i.crl), _revokes(1),
        lambda i: peer.revoke(i.ca_cert, i.ca_key, ["01"], i.crl)),
    Row("bundle", "CAs", lambda i: csrkit.bundle(i.ca_files),
        lambda i, r: r.pem.count("BEGIN") == len(r.certificates) == len(i.ca_files),
        lambda i: peer.bundle(i.ca_files)),
    Row("to_cluster_trust_bundle", "CAs", lambda i: csrkit.to_cluster_trust_bundle(i.ca_bundle),
        lambda i, r: r["spec"]["trustBundle"].count("BEGIN") == len(i.ca_files),
        lambda i: peer.to_cluster_trust_bundle(i.ca_bundle)),
    Row("inventory", "CAs", lambda i: csrkit.inventory(i.ca_bundle),
        lambda i, r: r.ok and len(r.certificates) == len(i.ca_files),
        lambda i: peer.inventory(i.ca_bundle)),
    Row("diagnose", "requests", lambda i: csrkit.diagnose(i.pending),
        lambda i, r: len(r.stuck) == len(i.requests)),

    # The control plane's PKI. The names are the API server's.
    Row("pki_init", "names",
        lambda i: csrkit.pki_init(
            {}, node="cp-1", advertise_address="10.0.0.10", dns_names=i.names, key_type="p256"),
        _has_files),
    Row("pki_sign", "names", lambda i: csrkit.pki_sign(i.pki_requests, i.pki), _has_files),
    Row("pki_check", "names", lambda i: csrkit.pki_check(i.pki), _is_ok),
    Row("pki_renew", "names", lambda i: csrkit.pki_renew(i.pki), _has_files),
    Row("pki_rotate", "names", lambda i: csrkit.pki_rotate(i.pki, step="start"), _has_files),
    Row("ca_rotate", None,
        lambda i: csrkit.ca_rotate({"ca.crt": i.ca_cert, "ca.key": i.ca_key}, step="start"), _has_files),

    # Text, results and errors.
    Row("contains_private_key", "CAs", lambda i: csrkit.contains_private_key(i.ca_bundle),
        lambda i, r: r is False),
    Row("sensitive_kind", "lines", lambda i: csrkit.sensitive_kind(i.text), lambda i, r: r is None),
    Row("printable", "lines", lambda i: csrkit.printable(i.text), lambda i, r: "\\u{202e}" in r),
    Row("parse_duration", None, lambda i: csrkit.parse_duration("1h30m"), lambda i, r: r.seconds == 5400),
    Row("describe_duration", None, lambda i: csrkit.describe_duration(timedelta(hours=30)),
        lambda i, r: r == "1 day 6 hours"),
    Row("usage_names", None, lambda i: csrkit.usage_names(), lambda i, r: "server auth" in r),
    Row("key_types", None, lambda i: csrkit.key_types(), lambda i, r: "p256" in r),
    Row("Certificate.der", "names", lambda i: i.issued.der, lambda i, r: x509.load_der_x509_certificate(r)),
    Row("NewRequest.der", "names", lambda i: i.new_request.der, lambda i, r: x509.load_der_x509_csr(r)),
    Row("PlainRequest.der", "names", lambda i: i.plain_request.der, lambda i, r: x509.load_der_x509_csr(r)),
    Row("Result.to_dict", "names", lambda i: i.report.to_dict(),
        lambda i, r: r["request"]["dns_names"] == i.names),
    Row("Results.ok", "requests", lambda i: i.reports.ok, lambda i, r: r is True),
    Row("Refused.to_dict", "names", lambda i: i.refused.to_dict(), lambda i, r: not r["report"]["ok"]),
    Row("InputError.to_dict", None, lambda i: INPUT_ERROR.to_dict(), lambda i, r: r["code"]),
    Row("AuthorityError.to_dict", None, lambda i: AUTHORITY_ERROR.to_dict(), lambda i, r: r["code"]),
]
# fmt: on
