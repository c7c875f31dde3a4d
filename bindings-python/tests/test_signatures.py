"""Tools see each keyword with its type, both at run time and in a type checker."""

import inspect
import pydoc
import subprocess
import sys
from datetime import datetime
from pathlib import Path
from typing import get_type_hints

import pytest
from samples import ca_files

import csrkit

CERT, KEY = ca_files("p256")
PUBLIC = [getattr(csrkit, name) for name in csrkit.__all__]
CLASSES = [each for each in PUBLIC if inspect.isclass(each)]
METHODS = [
    method
    for owner in CLASSES
    for name, method in inspect.getmembers(owner, inspect.isroutine)
    if getattr(method, "__module__", None) and method.__module__.startswith("csrkit")
    if name == "__init__" or not name.startswith("_")
]
FUNCTIONS = [*filter(inspect.isfunction, PUBLIC), *METHODS]


@pytest.mark.parametrize("function", FUNCTIONS, ids=lambda function: function.__qualname__)
def test_every_parameter_is_named_and_has_a_type_hint(function):
    parameters = inspect.signature(function).parameters
    assert get_type_hints(function).keys() - {"cls"} == parameters.keys() - {"self"} | {"return"}
    assert inspect.Parameter.VAR_KEYWORD not in [each.kind for each in parameters.values()]


@pytest.mark.parametrize(
    ("function", "options"),
    [
        (csrkit.verify, csrkit.VerifyOptions),
        (csrkit.pki_init, csrkit.PkiInitOptions),
        (csrkit.check, csrkit.CheckOptions),
        (csrkit.create_ca, csrkit.NewCaOptions),
        (csrkit.Authority.throwaway, csrkit.ThrowawayOptions),
        (csrkit.Authority.sign_many_async, csrkit.SignManyOptions),
    ],
)
def test_the_keywords_are_those_of_the_typed_dict(function, options):
    parameters = inspect.signature(function).parameters.values()
    hints = get_type_hints(function)
    keywords = {each.name: hints[each.name] for each in parameters if each.kind is each.KEYWORD_ONLY}
    assert keywords == get_type_hints(options)
    assert keywords["now"] == datetime | None


def test_help_shows_the_keywords():
    assert "signer: 'SignerName | str | None' = None" in pydoc.plain(pydoc.render_doc(csrkit.check))
    assert "crl: 'File | None' = None" in pydoc.plain(pydoc.render_doc(csrkit.verify))
    assert "password" in inspect.signature(csrkit.Authority).parameters


def test_an_unknown_or_missing_keyword_is_a_type_error():
    with pytest.raises(TypeError, match="purpose"):
        csrkit.verify(CERT, CERT)
    with pytest.raises(TypeError, match="porpoise"):
        csrkit.verify(CERT, CERT, purpose="client", porpoise=None)


def test_neither_hints_nor_calls_import_another_package():
    script = """
import inspect, sys, typing
import csrkit
for name in csrkit.__all__:
    if inspect.isfunction(each := getattr(csrkit, name)) or inspect.isclass(each):
        typing.get_type_hints(each)
typing.get_type_hints(csrkit.Authority.throwaway)
ca = csrkit.Authority.throwaway()
csrkit.bundle([ca, [ca]])
print(sorted({"cryptography", "kubernetes", "typing_extensions"} & sys.modules.keys()))
"""
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert result.stdout == "[]\n", result.stderr


def test_mypy_accepts_right_calls_and_refuses_wrong_ones(tmp_path):
    # Under `--strict`, an ignore comment on a line that has no error is an error itself.
    sample = Path(__file__).with_name("typed_usage.py")
    command = [sys.executable, "-m", "mypy", "--strict", "--cache-dir", tmp_path, sample]
    result = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path)
    assert result.returncode == 0, result.stdout
