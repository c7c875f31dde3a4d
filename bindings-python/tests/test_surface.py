"""The package's public names, so that none changes by accident.

They are read from the installed source, since each Python prints live annotations in its own way.
"""

import ast
import re
from pathlib import Path

from samples import ROOT

import csrkit
from e2e.harness.snapshot import assert_as_recorded


def name_of(node):
    match node:
        case ast.FunctionDef(name=name) | ast.ClassDef(name=name) | ast.AnnAssign(target=ast.Name(id=name)):
            return name
        case ast.Assign(targets=[ast.Name(id=name)]):
            return name
    return None


def is_public(node):
    name = name_of(node)
    return name is not None and (name == "__init__" or not name.startswith("_"))


def declaration(node):
    """Its lines, without docstrings and bodies."""
    if isinstance(node, ast.Assign | ast.AnnAssign):
        return [ast.unparse(node)]
    decorators = "".join(f"@{ast.unparse(each)} " for each in node.decorator_list)
    if isinstance(node, ast.FunctionDef):
        return [f"{decorators}def {node.name}({ast.unparse(node.args)}) -> {ast.unparse(node.returns)}"]
    bases = ", ".join(map(ast.unparse, [*node.bases, *node.keywords]))
    # Fields keep their order, which is that of the constructor's arguments.
    members = sorted(
        filter(is_public, node.body), key=lambda each: each.name if isinstance(each, ast.FunctionDef) else ""
    )
    return [
        f"{decorators}class {node.name}({bases})",
        *(f"    {line}" for member in members for line in declaration(member)),
    ]


def test_public_names():
    defined = {}
    for module in Path(csrkit.__file__).parent.glob("*.py"):
        for node in ast.parse(module.read_bytes()).body:
            defined.setdefault(name_of(node), []).append(node)
    types = {
        name
        for name, nodes in defined.items()
        if any(isinstance(node, ast.ClassDef | ast.AnnAssign) for node in nodes)
    }

    # A type that a public signature names is part of it, whether exported or not.
    found, waiting = {}, set(csrkit.__all__)
    while waiting:
        # An overloaded function has several definitions.
        name = waiting.pop()
        found[name] = [line for node in defined[name] for line in declaration(node)]
        waiting |= (types & set(re.findall(r"\w+", " ".join(found[name])))) - found.keys()
    for name in found.keys() - csrkit.__all__:
        found[name][0] += "  # not exported"

    assert all(hasattr(csrkit, name) for name in csrkit.__all__)
    assert_as_recorded("python.txt", [line for name in sorted(found) for line in found[name]])


def test_javascript_has_the_same_functions():
    declared = (ROOT / "testdata/surface/typescript.txt").read_text().partition("// csrkit/slim")[0]
    names = re.findall(r"^export function (\w+)", declared, re.M)
    in_snake_case = {re.sub("[A-Z]", lambda capital: f"_{capital[0].lower()}", name) for name in names}
    # That one is for WebCrypto, which answers later.
    in_snake_case.remove("check_each")
    # PKCS#12 is written only by the native hosts.
    assert in_snake_case | {"to_pkcs12"} == {name for name in csrkit.__all__ if name.islower()}
