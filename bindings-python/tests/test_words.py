"""The helpers for showing requests to people."""

from datetime import timedelta

import pytest
from samples import BARE, ca_files

import csrkit


def test_a_lifetime_is_read_and_described():
    assert csrkit.parse_duration("30h") == timedelta(hours=30)
    assert csrkit.describe_duration(timedelta(hours=30)) == "1 day 6 hours"


@pytest.mark.parametrize("text", ["soon", "", "-1h", "9" * 17 + "s", "9" * 12 + "d", 30])
def test_what_is_no_lifetime_is_an_input_error(text):
    with pytest.raises(csrkit.InputError):
        csrkit.parse_duration(text)


@pytest.mark.parametrize("duration", [timedelta(seconds=-1), 30, None])
def test_only_a_lifetime_is_described(duration):
    with pytest.raises(csrkit.InputError, match="duration must be"):
        csrkit.describe_duration(duration)


def test_text_is_made_safe_for_a_terminal():
    assert csrkit.printable("büro\x1b[2J\u202e") == r"büro\u{1b}[2J\u{202e}"


def test_every_usage_name_is_one_that_the_api_takes():
    assert "client auth" in csrkit.usage_names()
    assert csrkit.check(BARE, signer="client", usages=csrkit.usage_names()).verdict == "failed"


def test_a_key_is_told_from_a_certificate():
    assert list(map(csrkit.contains_private_key, ca_files("p256"))) == [False, True]


def test_the_yaml_is_the_same_manifest():
    text = csrkit.to_manifest_yaml(BARE, signer="client")
    assert text.startswith("apiVersion: ")
    assert csrkit.to_manifest(text) == csrkit.to_manifest(BARE, signer="client")
