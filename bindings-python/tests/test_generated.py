"""The functions that are generated from the core's table of calls speak Python's names."""

import inspect
import re

import pytest
from samples import ca_files

import csrkit

CERT, KEY = ca_files("p256")


@pytest.mark.parametrize(
    ("call", "argument"),
    [
        (lambda: csrkit.verify(7, CERT, purpose="client"), "cert"),
        (lambda: csrkit.verify(CERT, 7, purpose="client"), "ca_bundle"),
        (lambda: csrkit.generate_key(7), "key_type"),
        (lambda: csrkit.describe_duration(7), "duration"),
        (lambda: csrkit.printable(CERT), "text"),
        (lambda: csrkit.missing_from({}, CERT), "template"),
        (lambda: csrkit.revoke(7, KEY), "ca_cert"),
        (lambda: csrkit.revoke(7, bytes), "ca_cert"),
    ],
)
def test_an_error_names_the_argument_as_the_signature_does(call, argument):
    with pytest.raises(csrkit.InputError, match=f"^{argument} must be") as raised:
        call()
    assert (raised.value.code, raised.value.option) == ("option-type", argument)


@pytest.mark.parametrize("name", [name for name in csrkit.__all__ if name.islower()])
def test_a_docstring_has_no_name_in_camel_case(name):
    # This one is a field of Kubernetes' objects.
    names = set(re.findall(r"`(\w+)`", inspect.getdoc(getattr(csrkit, name)))) - {"caBundle"}
    assert [each for each in names if re.match("[a-z]+[A-Z]", each)] == []
