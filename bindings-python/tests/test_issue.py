"""Certificates that are issued with no request, and the claims that a policy may refer to."""

import asyncio
import pickle
from base64 import b64decode
from datetime import datetime, timedelta, timezone

import pytest
from cryptography import x509
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.serialization import Encoding, load_pem_private_key, pkcs12
from samples import NOW, ca_files

import csrkit
from e2e.harness.leaks import Secrets

WEB = csrkit.Template(dns_names=["web.example.com"])
KEY = csrkit.generate_key()
PUBLIC_KEY = load_pem_private_key(KEY.encode(), None).public_key()
CI_SIGNER = {
    "name": "example.com/ci",
    "maxDuration": "1h",
    "usages": {"required": ["digital signature", "client auth"]},
    "commonNames": [""],
    "uris": ["spiffe://example.com/{claims.project}/{claims.run}"],
}
POLICY = csrkit.Policy({"version": 1, "signers": [CI_SIGNER]})
JOB = csrkit.Template(uris=["spiffe://example.com/shop/7"])
PAYLOAD = {
    "project": "shop",
    "run": 7,
    "aud": ["ca", "registry"],
    "exp": 1798761600.5,
    "protected": True,
    "environment": None,
    "id": 2**70,
    "context": {"a": {"b": {"c": {"d": {"e": [{"f": 1.5}]}}}}},
}


def leaf(certificate):
    return x509.load_der_x509_certificate(certificate.der)


def test_by_default_it_is_for_a_server_with_a_new_p256_key(ca):
    issued = ca.issue(WEB, now=NOW)
    info = csrkit.inspect_certificate(issued.pem)
    assert isinstance(issued, csrkit.Certificate)
    assert (info.dns_names, info.key.type, info.is_ca) == (WEB.dns_names, "p256", False)
    assert info.usages == ["digital signature", "server auth"]
    assert leaf(issued).public_key() == load_pem_private_key(issued.key_pem.encode(), None).public_key()
    leaf(issued).verify_directly_issued_by(x509.load_der_x509_certificate(ca.certificate_der))
    assert ca.issue(WEB, now=NOW).key_pem != issued.key_pem


def test_the_options_set_the_usages_the_lifetime_and_the_key_type(ca):
    issued = ca.issue(WEB, usages=["client auth"], duration=timedelta(hours=1), key_type="ed25519", now=NOW)
    info = csrkit.inspect_certificate(issued.pem)
    assert (info.usages, info.key.type) == (["digital signature", "client auth"], "ed25519")
    assert issued.not_after == NOW + timedelta(hours=1)


@pytest.mark.parametrize(
    ("key", "key_pem"),
    [(KEY, KEY), (PUBLIC_KEY, None), (csrkit.create_request(csrkit.Template("ignored"), KEY), None)],
    ids=["private", "public", "request"],
)
def test_a_given_key_is_certified_and_only_a_private_one_comes_back(ca, key, key_pem):
    issued = ca.issue(WEB, key=key, now=NOW)
    assert (leaf(issued).public_key(), issued.key_pem, list(leaf(issued).subject)) == (
        PUBLIC_KEY,
        key_pem,
        [],
    )
    assert csrkit.contains_private_key(issued) == (key_pem is not None)


@pytest.mark.parametrize("key_type", ["p256", "rsa2048"])
def test_a_key_function_signs_whether_plain_or_async(key_type):
    cert, key_file = ca_files("p256")
    key, messages = load_pem_private_key(key_file.read_bytes(), None), []

    def sign(message):
        messages.append(message)
        return key.sign(message, ec.ECDSA(SHA256()))

    async def sign_later(message):
        await asyncio.sleep(0)
        return sign(message)

    options = {"key_type": key_type, "now": NOW}
    results = [
        csrkit.Authority(cert, sign).issue(WEB, **options),
        asyncio.run(csrkit.Authority(cert, sign_later).issue_async(WEB, **options)),
    ]
    assert messages == [leaf(issued).tbs_certificate_bytes for issued in results]
    results.append(asyncio.run(csrkit.Authority(cert, key_file).issue_async(WEB, **options)))
    for issued in results:
        assert csrkit.needs_renewal(issued, key=issued.key_pem, ca=cert, template=WEB, now=NOW) == []


def test_a_wrong_signature_gives_no_certificate_and_a_refusal_asks_for_none(ca):
    messages = []
    broken = csrkit.Authority(ca, lambda message: messages.append(message) or b"wrong")
    with pytest.raises(csrkit.Refused):
        broken.issue(csrkit.Template("system:admin"), now=NOW)
    assert messages == []
    with pytest.raises(csrkit.AuthorityError, match="signature does not match"):
        broken.issue(WEB, now=NOW)


def test_the_event_loop_runs_while_an_rsa_key_is_made(ca):
    async def main():
        issuing = asyncio.create_task(ca.issue_async(WEB, key_type="rsa2048", now=NOW))
        await asyncio.sleep(0)
        assert not issuing.done()
        return await issuing

    assert leaf(asyncio.run(main())).public_key().key_size == 2048


@pytest.mark.parametrize(
    ("template", "options", "code"),
    [
        (csrkit.Template("a", ["system:masters"]), {"usages": ["client auth"]}, "subject-privileged"),
        (csrkit.Template(), {}, "alt-name-required"),
        (csrkit.Template("localhost"), {"strict": True}, "alt-name-required"),
        (csrkit.Template(dns_names=["127.0.0.1"]), {}, "dns-name-unusable"),
    ],
)
def test_a_privileged_or_useless_certificate_is_refused(ca, template, options, code):
    with pytest.raises(csrkit.Refused) as raised:
        ca.issue(template, now=NOW, **options)
    assert code in [finding.code for finding in raised.value.report.findings]


@pytest.mark.parametrize(
    ("options", "option"),
    [
        ({"template": "localhost"}, "template"),
        ({"duration": 60}, "duration"),
        ({"duration": timedelta(0)}, "duration"),
        ({"usages": ["serverAuth"]}, "usages"),
        ({"key_type": "dsa"}, "key_type"),
        ({"key": KEY, "key_type": "p256"}, "key_type"),
        ({"key": bytes}, "key"),
        ({"signer": "example.com/ci"}, "signer"),
        ({"policy": POLICY, "claims": "eyJhbGciOiJub25lIn0"}, "claims"),
    ],
)
def test_a_wrong_option_is_named(ca, options, option):
    with pytest.raises(csrkit.InputError) as raised:
        ca.issue(**{"template": WEB, "now": NOW} | options)
    assert raised.value.option == option


def test_the_result_is_a_value_whose_repr_hides_the_key(ca):
    issued = ca.issue(WEB, now=NOW)
    assert (
        repr(issued)
        == str(issued)
        == f"<CertificateAndKey serial='{issued.serial}' not_after='2027-12-31T23:55:00Z'>"
    )
    assert pickle.loads(pickle.dumps(issued)) == issued
    assert issued.to_dict()["key_pem"] == issued.key_pem


def test_as_a_file_it_is_its_chain_and_its_key():
    issued = csrkit.Authority(*ca_files("intermediate")).issue(WEB, now=NOW)
    data = csrkit.to_secret_object(issued, issued, "web")["data"]
    files = {name: b64decode(value).decode() for name, value in data.items()}
    assert files == {"tls.crt": issued.chain_pem, "tls.key": issued.key_pem}
    _, certificate, others = pkcs12.load_key_and_certificates(csrkit.to_pkcs12(issued, issued), None)
    assert (certificate, len(others)) == (leaf(issued), 1)


def test_as_a_file_its_key_reaches_no_other_result(ca):
    issued = ca.issue(WEB, now=NOW)
    secrets = Secrets.of(issued.key_pem.encode())
    results = [
        csrkit.inspect_certificate(issued),
        csrkit.verify(issued, ca, purpose="server", now=NOW),
        csrkit.inventory(issued, now=NOW),
        csrkit.bundle([issued, ca], now=NOW),
        *csrkit.check_many([issued]),
    ]
    assert [secrets.show_in(repr(result.to_dict())) for result in results] == [False] * 5


def test_der_is_a_property_and_no_field(ca):
    request = csrkit.create_request(csrkit.Template("a"), KEY, signer="client")
    assert request.der == x509.load_pem_x509_csr(request.pem.encode()).public_bytes(Encoding.DER)
    middle = csrkit.Authority(*ca_files("intermediate"))
    for certificate in (ca.sign(request, now=NOW), middle.issue(WEB, now=NOW)):
        assert leaf(certificate) == x509.load_pem_x509_certificate(certificate.pem.encode())
        assert "der" not in certificate.to_dict() | request.to_dict()
    assert x509.load_der_x509_certificate(middle.certificate_der).subject == leaf(certificate).issuer


def test_a_cas_policy_applies_and_no_call_replaces_it():
    signer = CI_SIGNER | {"uris": ["spiffe://example.com/{username}/7"]}
    ca = csrkit.Authority.throwaway(policy={"version": 1, "signers": [signer]})
    assert csrkit.inspect_certificate(ca.issue(JOB, requester="shop")).uris == JOB.uris
    with pytest.raises(csrkit.Refused):
        ca.issue(JOB, requester="blog")
    with pytest.raises(csrkit.InputError, match="policy"):
        ca.issue(JOB, policy=POLICY, claims=PAYLOAD)


def test_every_call_takes_a_tokens_whole_payload(ca):
    options = {"policy": POLICY, "signer": "example.com/ci", "claims": PAYLOAD, "now": NOW}
    request = csrkit.create_request(JOB, KEY, **options)
    assert csrkit.check(request.pem, **options).ok
    certificates = [
        ca.issue(JOB, **options),
        ca.sign(request.pem, **options),
        *ca.sign_many(request, **options),
    ]
    assert [csrkit.inspect_certificate(each).uris for each in certificates] == [JOB.uris] * 3


@pytest.mark.parametrize("run", [8, "*", "", None, 7.0, [7], ("7",), {"7": 7}, {7: 7}, b"7"], ids=repr)
def test_a_claim_of_another_value_or_type_matches_nothing(ca, run):
    options = {"policy": POLICY, "signer": "example.com/ci", "claims": PAYLOAD | {"run": run}, "now": NOW}
    request = csrkit.create_request(JOB, KEY)
    assert not csrkit.check(request, **options).ok
    for call in (lambda: ca.issue(JOB, **options), lambda: ca.sign(request, **options)):
        with pytest.raises(csrkit.Refused, match=r"spiffe://example\.com/shop/7"):
            call()


def test_what_a_strict_peer_would_refuse_is_a_warning(ca):
    def codes(authority, **options):
        return [
            each.code for each in authority.issue(csrkit.Template(dns_names=["a.test"]), **options).findings
        ]

    key, name = ec.generate_private_key(ec.SECP256R1()), x509.Name.from_rfc4514_string("CN=old")
    start = datetime.now(timezone.utc) - timedelta(days=1)
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, start, start + timedelta(days=3650))
    without_key_id = builder.add_extension(x509.BasicConstraints(True, None), True).sign(key, SHA256())
    assert codes(csrkit.Authority(without_key_id, key)) == ["ca-key-id-missing"]
    assert codes(ca, usages=["any"]) == ["certificate-usages"]
