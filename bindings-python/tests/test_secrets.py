"""No private key or password reaches an error, a traceback or a printed result."""

import pickle
import re
from dataclasses import replace
from datetime import timedelta
from inspect import isfunction, signature
from pathlib import Path
from traceback import format_exception

import pytest
from samples import GOOD, INPUTS, NOW, PENDING, ROOT

import csrkit
from e2e.harness.leaks import Secrets, forms_of

STORED = ROOT / "testdata/stored/v1"
PASSWORD = "Xq7vTk2mWz9pLr4c"
SERVER = "https://api.example.com"
# SEC 1 has the private number first, where even a short quotation reaches it.
STRAY_KEY = (INPUTS / "key-p384-sec1.pem").read_bytes()
FORMS = forms_of(STRAY_KEY, PASSWORD, SERVER)
# A name may be any text, so there only a whole key can be told from one.
WHOLE_FORMS = {name: FORMS[name].decode() for name in ("PEM", "base64 of PEM", "base64 of DER")}

CA_PEM, CA_KEY, ADMIN = (
    (STORED / "kubernetes" / path).read_bytes() for path in ("pki/ca.crt", "pki/ca.key", "admin.conf")
)
SECRETS = Secrets.of(STRAY_KEY, CA_KEY, password=PASSWORD)
CA = csrkit.Authority(CA_PEM, CA_KEY)
CAS = {"pki/ca.crt": CA_PEM, "pki/ca.key": CA_KEY}
CRL = csrkit.revoke(CA_PEM, CA_KEY, now=NOW).der
POLICY = (STORED / "policy.yaml").read_bytes()
DEVELOPERS = (ROOT / "examples/policies/developers.yaml").read_bytes()
REQUEST = (ROOT / "examples/user.csr").read_bytes()
CONFIG = b"apiVersion: kubeadm.k8s.io/v1beta4\nkind: ClusterConfiguration\n"
CSRS = ROOT / "testdata/kubeadm/csrs"
TEMPLATE = csrkit.Template("a", ["b"], ["c.example.com"], ["10.0.0.1"], ["d@example.com"], ["spiffe://e/f"])

OPTIONS = {"signer": "client", "usages": ["client auth"], "policy": POLICY, "requester": "jane"}
FOR_POLICY = {"data": REQUEST, "signer": "example.com/person", "policy": POLICY, "requester": "jane"}
SIGNING = {"signer": "client", "usages": ["client auth"], "requester": "jane", "now": NOW}
UNDER_POLICY = {
    "signer": "example.com/developer",
    "policy": DEVELOPERS,
    "requester": "build-robot",
    "now": NOW,
}
ISSUING = {"password": PASSWORD.encode(), "now": NOW}
PEER = {"cert": ADMIN, "ca_bundle": CA_PEM, "purpose": "peer", "now": NOW}
# With these no slow RSA key is made. As paths they are left alone.
SERVICE_ACCOUNT = {path: STORED / "kubernetes" / path for path in ("pki/sa.key", "pki/sa.pub")}
# With these no CA key is made, which the password would encrypt slowly.
OTHER_CAS = {
    path: STORED / "kubernetes" / path
    for path in ("pki/etcd/ca.crt", "pki/etcd/ca.key", "pki/front-proxy-ca.crt", "pki/front-proxy-ca.key")
}
PAIR = {"cert": CA_PEM, "key": CA_KEY}
# Each works as it stands. Bytes are a file or a password, and a str is any other text.
CALLS = [
    (csrkit.Authority, {**PAIR, "password": PASSWORD.encode(), "policy": POLICY}),
    (csrkit.Authority.throwaway, {"policy": POLICY}),
    (csrkit.Policy, {"file": POLICY}),
    (CA.sign, {"data": REQUEST, **SIGNING}),
    (CA.sign, {"data": REQUEST, **UNDER_POLICY}),
    (CA.sign_many, {"items": [REQUEST], **SIGNING}),
    (CA.sign_many, {"items": [REQUEST], **UNDER_POLICY}),
    (CA.sign_manifest, {"data": GOOD.read_bytes(), "signer": "kubelet-serving", "now": NOW}),
    (
        CA.issue,
        {"template": TEMPLATE, "key": csrkit.generate_key().encode(), "usages": ["client auth"], "now": NOW},
    ),
    (CA.issue, {"template": csrkit.Template("build-robot"), "claims": {"a": "b"}, **UNDER_POLICY}),
    (CA.issue(TEMPLATE, now=NOW).ssl_context, {"ca": CA_PEM}),
    (csrkit.Approver, {"policy": POLICY, "nodes": {"a": ["10.0.0.1"]}}),
    (csrkit.Approver().decide, {"request": PENDING.read_bytes()}),
    (csrkit.Approver().remove_node, {"name": "a"}),
    (csrkit.Approver().set_node, {"node": {"kind": "Node", "metadata": {"name": "a"}}}),
    (CA.create_intermediate, {"common_name": "a", "key": csrkit.generate_key().encode(), "now": NOW}),
    (csrkit.bundle, {"files": [CA_PEM], "without": [(INPUTS / "ca-p256.crt").read_bytes()], "now": NOW}),
    (csrkit.check, {"data": REQUEST, **OPTIONS}),
    (csrkit.check, FOR_POLICY),
    (csrkit.check_many, {"items": [REQUEST], **OPTIONS}),
    (csrkit.create_ca, {"common_name": "a", "key": CA_KEY}),
    (csrkit.create_request, {"template": TEMPLATE, "key": CA_KEY, "name": "a", **OPTIONS}),
    (csrkit.create_request, {"template": TEMPLATE, "key": CA_KEY}),
    (csrkit.approve_manifest, {"manifest": PENDING.read_bytes(), "message": "by the on-call"}),
    (
        csrkit.decide_approval,
        {
            "manifest": PENDING.read_bytes(),
            "policy": POLICY,
            "node_ip_ranges": ["10.0.0.0/8"],
            "node_dns_names": ["{node}.example.com"],
            "nodes": {"a": ["10.0.0.1"]},
            "node_ip_excludes": ["10.0.0.2"],
            "control_plane_nodes": ["a"],
            "service_ranges": ["10.96.0.0/12"],
            "api_server_certificate": CA_PEM,
            "api_server_endpoints": ["10.0.0.3"],
        },
    ),
    (csrkit.describe_duration, {"duration": timedelta(days=1)}),
    (csrkit.diagnose, {"objects": PENDING.read_bytes(), "policy": POLICY, "now": NOW}),
    (csrkit.generate_key, {"key_type": "p256"}),
    (csrkit.contains_private_key, {"data": REQUEST}),
    (csrkit.inspect, {"data": REQUEST}),
    (csrkit.inspect_certificate, {"data": CA_PEM}),
    (csrkit.inspect_contents, {"data": CA_PEM}),
    (csrkit.inspect_kubeconfig, {"data": ADMIN}),
    (csrkit.inspect_revocation_list, {"data": CRL}),
    (csrkit.sensitive_kind, {"data": ADMIN}),
    (csrkit.inventory, {"inputs": [ADMIN], "now": NOW}),
    (csrkit.inventory, {"inputs": CAS, "now": NOW}),
    (csrkit.key_types, {}),
    (csrkit.missing_from, {"template": TEMPLATE, "cert": CA_PEM}),
    (
        csrkit.node_serving_template,
        {"name": "a", "addresses": [{"type": "InternalIP", "address": "10.0.0.1"}]},
    ),
    (csrkit.needs_renewal, {**PAIR, "ca": CA_PEM, "template": TEMPLATE, "now": NOW}),
    (csrkit.node_template, {"name": "a"}),
    (csrkit.parse_duration, {"text": "30d"}),
    (
        csrkit.pki_check,
        {"folder": {**CAS, "admin.conf": ADMIN}, "config": CONFIG, "modes": {"admin.conf": 0o600}},
    ),
    (
        csrkit.pki_init,
        {
            "folder": CAS | OTHER_CAS,
            "config": CONFIG,
            "node": "cp-1",
            "advertise_address": "10.0.0.10",
            "dns_names": ["a.example.com"],
            "ip_addresses": ["10.0.0.11"],
            "key_type": "p256",
            "kubernetes_version": "1.34",
            **ISSUING,
        },
    ),
    (
        csrkit.pki_renew,
        {
            "folder": {"pki/ca.crt": CA_PEM, "admin.conf": ADMIN},
            "names": ["admin.conf"],
            "key_type": "p256",
            "drop_masters": True,
            "kubernetes_version": "1.34",
            "cas": CAS,
            **ISSUING,
        },
    ),
    (
        csrkit.pki_sign,
        {
            "folder": {name: (CSRS / name).read_bytes() for name in ("admin.conf", "admin.conf.csr")}
            | SERVICE_ACCOUNT,
            "cas": CAS,
            **ISSUING,
        },
    ),
    (csrkit.pki_rotate, {"folder": CAS, "step": "start", "ca": "ca", "key_type": "p256", **ISSUING}),
    (
        csrkit.ca_rotate,
        {"folder": {"ca.crt": CA_PEM, "ca.key": CA_KEY}, "step": "start", "key_type": "p256", **ISSUING},
    ),
    (csrkit.renewal_time, {"cert": CA_PEM}),
    (
        csrkit.revoke,
        {
            "ca_cert": CA_PEM,
            "ca_key": CA_KEY,
            "certificates": [ADMIN],
            "serials": ["ab"],
            "crl": CRL,
            **ISSUING,
        },
    ),
    (csrkit.rewrite_policy, {"data": POLICY}),
    (csrkit.rewrite_requests, {"data": REQUEST}),
    (csrkit.to_cluster_trust_bundle, {"pem": CA_PEM, "name": "a", "signer": "example.com/a"}),
    (
        csrkit.to_kubeconfig,
        {
            **PAIR,
            "server": SERVER,
            "certificate_authority": CA_PEM,
            "tls_server_name": "a",
            "proxy_url": SERVER,
        },
    ),
    (csrkit.to_manifest, {"data": REQUEST, **OPTIONS}),
    (csrkit.to_manifest_yaml, {"data": REQUEST, **OPTIONS}),
    (csrkit.to_pkcs12, {**PAIR, "password": PASSWORD.encode(), "name": "a", "ca": CA_PEM}),
    (csrkit.to_secret, {**PAIR, "name": "a", "namespace": "b"}),
    (csrkit.to_secret_object, {**PAIR, "name": "a", "ca": CA_PEM}),
    (csrkit.usage_names, {}),
    (csrkit.verify, {**PEER, "allowed_common_names": ["a"], "source_ip": "10.0.0.1", "crl": CRL}),
    (csrkit.verify, {**PEER, "allowed_hostnames": ["a"]}),
]
# Their result is a file with the key that they were given.
HAND_BACK_THE_KEY = {csrkit.to_kubeconfig, csrkit.to_secret, csrkit.to_secret_object}


def printed(value):
    """Every way in which it may end up in a log."""
    if isinstance(value, list):
        return "\n".join(map(printed, value))
    forms = [repr(value), str(value)]
    if isinstance(value, BaseException):
        forms += [*format_exception(value), *map(printed, vars(value).values())]
        # An error reporter follows these even where a traceback would not.
        forms += [printed(cause) for cause in (value.__cause__, value.__context__) if cause]
    elif isinstance(value, csrkit.CertificateAndKey):
        forms += [repr(value.to_dict() | {"key_pem": None})]
    elif isinstance(value, csrkit.PkiPlan):
        forms += [repr(vars(value))]
    elif hasattr(value, "to_dict"):
        forms += [repr(value.to_dict())]
    else:
        forms += [repr(getattr(value, slot)) for slot in getattr(value, "__slots__", ())]
    return "\n".join(forms)


def outcome(call, arguments):
    try:
        return call(**arguments)
    except (csrkit.InputError, csrkit.Refused) as error:
        return error


def mistakes(value):
    """Copies of a value with a key in one place, each with the place and the key's form."""
    if isinstance(value, str | bytes):
        forms = WHOLE_FORMS if isinstance(value, str) else FORMS
        yield from ((f": {name}", form) for name, form in forms.items())
    elif isinstance(value, list) and value:
        yield from ((where, [wrong]) for where, wrong in mistakes(value[0]))
    elif isinstance(value, csrkit.Template):
        yield from ((where, replace(value, **wrong)) for where, wrong in mistakes(vars(value)))
    elif isinstance(value, dict):
        for key, item in value.items():
            yield from ((f" {key}{where}", value | {key: wrong}) for where, wrong in mistakes(item))


def takes_text(parameter):
    return re.search(r"\b(str|Address|AddressRange|Content|File|Data|Literal)\b", str(parameter.annotation))


def other_keywords(call, arguments):
    """Copies of the arguments with a key in one keyword that they lack."""
    for name, parameter in signature(call).parameters.items():
        if name not in arguments and takes_text(parameter):
            for where, form in WHOLE_FORMS.items():
                value = [form] if parameter.annotation.startswith("Iterable") else form
                yield f" {name}: {where}", arguments | {name: value}


def test_the_search_sees_into_errors_and_results():
    start = STRAY_KEY.decode()[:80]
    hidden = csrkit.InputError("wrong")
    hidden.__context__, hidden.__suppress_context__ = ValueError(start), True
    report = replace(csrkit.check(GOOD), requester=start)
    for value in (hidden, [report], csrkit.Refused("wrong", report), FORMS["DER"], PASSWORD):
        assert SECRETS.show_in(printed(value))


def test_every_call_and_text_argument_is_tried():
    public = {name for name in csrkit.__all__ if isfunction(getattr(csrkit, name))}
    # The one whose job is to repeat its text.
    assert public - {call.__name__ for call, _ in CALLS} == {"printable"}
    for call, _ in CALLS:
        given = {name for other, arguments in CALLS if other is call for name in arguments}
        for name, parameter in signature(call).parameters.items():
            if takes_text(parameter) and parameter.kind is not parameter.KEYWORD_ONLY:
                assert name in given, call.__name__


@pytest.mark.parametrize(("call", "arguments"), CALLS, ids=[call.__name__ for call, _ in CALLS])
def test_a_key_in_any_argument_is_not_shown(call, arguments):
    right = call(**arguments)
    assert SECRETS.show_in(printed(right)) == (call in HAND_BACK_THE_KEY)
    secrets = Secrets.of(STRAY_KEY, password=PASSWORD) if call in HAND_BACK_THE_KEY else SECRETS
    tries = [*mistakes(arguments), *other_keywords(call, arguments)]
    shown = [where for where, wrong in tries if secrets.show_in(printed(outcome(call, wrong)))]
    assert not shown, "\n".join(shown)


@pytest.mark.parametrize("form", WHOLE_FORMS)
@pytest.mark.parametrize("folder", ["", "keys", "/etc/keys"])
def test_a_key_given_as_a_path_is_not_repeated(folder, form):
    error = outcome(csrkit.Authority, {"cert": CA_PEM, "key": Path(folder, WHOLE_FORMS[form])})
    assert isinstance(error, csrkit.InputError)
    assert not SECRETS.show_in(printed(error))


@pytest.mark.parametrize("password", [PASSWORD, f"{PASSWORD}!", f"{PASSWORD}\ud800", [PASSWORD], None])
def test_a_password_is_not_shown_whether_right_or_wrong(password):
    cert = csrkit.create_ca("a", STRAY_KEY)
    result = outcome(csrkit.Authority, {"cert": cert, "key": FORMS["encrypted"], "password": password})
    assert isinstance(result, csrkit.Authority if password == PASSWORD else csrkit.InputError)
    assert not SECRETS.show_in(printed(result))


def test_a_plan_shows_none_of_its_new_keys():
    plan = csrkit.pki_init({}, node="cp-1", advertise_address="10.0.0.10")
    keys = Secrets.of(*(file.content.encode() for file in plan.files if file.path.endswith(".key")))
    assert keys.show_in(repr(plan.to_dict()))
    shown = printed(plan)
    assert not keys.show_in(shown)
    assert "client-key-data" not in shown


def test_a_plan_does_not_show_the_password_of_its_new_keys():
    plan = csrkit.pki_init({}, node="cp-1", advertise_address="10.0.0.10", password=PASSWORD)
    assert any("ENCRYPTED" in file.content for file in plan.files)
    assert not SECRETS.show_in(printed(plan))


def test_an_authority_cannot_be_pickled_with_its_key():
    with pytest.raises(TypeError):
        pickle.dumps(CA)
