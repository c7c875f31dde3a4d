"""The README and examples/python, as a reader would run them."""

import doctest
import re
import subprocess
import sys
from urllib.request import ProxyHandler, build_opener

import pytest
from cryptography import x509
from samples import GOOD, ROOT

from e2e.harness.process import isolated_environment

EXAMPLES = ROOT / "examples/python"


def test_the_readme_prints_what_it_says(monkeypatch):
    monkeypatch.chdir(ROOT)
    blocks = re.findall(
        r"^```pycon\n(.*?)^```", (ROOT / "bindings-python/README.md").read_text(), re.M | re.S
    )
    session = doctest.DocTestParser().get_doctest("\n".join(blocks), {}, "README.md", None, 0)
    failed, attempted = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(session)
    assert failed == 0 < attempted


@pytest.mark.server
def test_the_key_may_stay_in_a_service():
    options = {"text": True, "env": isolated_environment()}
    with subprocess.Popen(
        [sys.executable, EXAMPLES / "mock_kms.py"], stdout=subprocess.PIPE, **options
    ) as kms:
        try:
            url = kms.stdout.readline().strip()
            command = [sys.executable, EXAMPLES / "sign_with_kms.py", url, GOOD]
            pem = subprocess.check_output(command, timeout=60, **options)
            with build_opener(ProxyHandler({})).open(f"{url}/certificate", timeout=60) as response:
                issuer = x509.load_pem_x509_certificate(response.read())
        finally:
            kms.kill()
    certificate = x509.load_pem_x509_certificate(pem.encode())
    certificate.verify_directly_issued_by(issuer)
    assert certificate.subject.rfc4514_string() == "CN=system:node:worker-1,O=system:nodes"


@pytest.mark.server
def test_the_tls_fixtures_serve_their_tests():
    command = [sys.executable, "-B", "-m", "pytest", "-q", "-p", "no:cacheprovider", EXAMPLES / "tls_fixture"]
    result = subprocess.run(command, capture_output=True, text=True, env=isolated_environment(), timeout=120)
    assert (result.returncode, "2 passed" in result.stdout) == (0, True), result.stdout
