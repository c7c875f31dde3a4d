"""One issuance, PEM in and PEM out, beside the same made by hand with `cryptography`.

The peer applies none of the signer's rules. A machine drifts, so the ratios come from interleaved rounds.
"""

import os
import time
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from statistics import median

import cryptography
import csrkit
from cryptography import x509
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.serialization import Encoding
from cryptography.x509.oid import ExtendedKeyUsageOID
from workload import CA, CA_KEY, CA_KEY_PEM, CA_PEM, new_request

ROUNDS = 60
REQUESTS_PER_ROUND = 200

AUTHORITY = csrkit.Authority(CA_PEM, CA_KEY_PEM)
ISSUER = CA.subject
DIGITAL_SIGNATURE = x509.KeyUsage(True, False, False, False, False, False, False, False, False)
FIXED_EXTENSIONS = [
    (DIGITAL_SIGNATURE, True),
    (x509.ExtendedKeyUsage([ExtendedKeyUsageOID.SERVER_AUTH]), False),
    (x509.BasicConstraints(ca=False, path_length=None), True),
    (x509.AuthorityKeyIdentifier.from_issuer_public_key(CA_KEY.public_key()), False),
]

Contender = Callable[[list[bytes]], list[str]]


def by_hand(pem: bytes) -> str:
    """Issues with `cryptography`, with all that requests share made beforehand."""
    request = x509.load_pem_x509_csr(pem)
    if not request.is_signature_valid:
        raise ValueError("the request's signature is wrong")
    start = datetime.now(UTC) - timedelta(minutes=5)
    builder = x509.CertificateBuilder(
        ISSUER,
        request.subject,
        request.public_key(),
        x509.random_serial_number(),
        start,
        start + timedelta(days=365),
    )
    for extension, critical in FIXED_EXTENSIONS:
        builder = builder.add_extension(extension, critical)
    names = request.extensions.get_extension_for_class(x509.SubjectAlternativeName).value
    return builder.add_extension(names, False).sign(CA_KEY, SHA256()).public_bytes(Encoding.PEM).decode()


def with_cryptography(requests: list[bytes]) -> list[str]:
    """The peer, on one thread."""
    return [by_hand(request) for request in requests]


def with_sign(requests: list[bytes]) -> list[str]:
    """csrkit, on one thread."""
    return [AUTHORITY.sign(request, signer="kubelet-serving").pem for request in requests]


def with_sign_many(requests: list[bytes]) -> list[str]:
    """csrkit, on all cores."""
    results = AUTHORITY.sign_many(requests, signer="kubelet-serving")
    return [result.pem for result in results if isinstance(result, csrkit.Certificate)]


def verified_content(pem: str) -> object:
    """All that two issuers must agree on."""
    certificate = x509.load_pem_x509_certificate(pem.encode())
    certificate.verify_directly_issued_by(CA)
    lifetime = certificate.not_valid_after_utc - certificate.not_valid_before_utc
    return certificate.subject, certificate.public_key(), list(certificate.extensions), lifetime


def main() -> None:
    """Prints the time of each contender, and its ratio to the peer's."""
    contenders: list[Contender] = [with_cryptography, with_sign, with_sign_many]
    micros: dict[Contender, list[float]] = {contender: [] for contender in contenders}
    for number in range(ROUNDS):
        requests = [new_request(number * REQUESTS_PER_ROUND + index) for index in range(REQUESTS_PER_ROUND)]
        outputs = []
        first = number % len(contenders)
        for contender in contenders[first:] + contenders[:first]:
            start = time.perf_counter()
            outputs.append(contender(requests))
            micros[contender].append((time.perf_counter() - start) * 1e6 / len(requests))
        expected, *others = ([verified_content(pem) for pem in output] for output in outputs)
        if any(other != expected for other in others):
            raise SystemExit("the contenders issued different certificates")

    print(f"Medians of {ROUNDS} interleaved rounds, each of {REQUESTS_PER_ROUND} new requests, all verified:")
    peer = micros[with_cryptography]
    print(f"  {f'cryptography {cryptography.__version__}':26}{median(peer):6.1f} µs")
    for label, contender in [
        ("csrkit sign", with_sign),
        (f"csrkit sign_many, {os.cpu_count()} cores", with_sign_many),
    ]:
        ratio = median(theirs / ours for theirs, ours in zip(peer, micros[contender], strict=True))
        print(f"  {label:26}{median(micros[contender]):6.1f} µs  {ratio:.2f} times as fast")


if __name__ == "__main__":
    main()
