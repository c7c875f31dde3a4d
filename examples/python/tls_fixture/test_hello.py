"""Tests that use the fixtures of conftest.py. Run them with `pytest` in this folder."""

from urllib.error import URLError
from urllib.request import OpenerDirector, ProxyHandler, build_opener

import pytest


def test_a_client_that_trusts_the_ca_gets_an_answer(https_url: str, https_client: OpenerDirector) -> None:
    with https_client.open(https_url, timeout=10) as response:
        assert response.read() == b"hello"


def test_any_other_client_rejects_the_server(https_url: str) -> None:
    with pytest.raises(URLError, match="CERTIFICATE_VERIFY_FAILED"):
        build_opener(ProxyHandler({})).open(https_url, timeout=10)
