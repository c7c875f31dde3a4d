"""Runs the `console` blocks of a page of the manual, and compares what they print.

A line of `...` stands for any lines, and `...` inside a line for any text. A command goes on after a
backslash, or up to `EOF` after `<<EOF`. One that ends in `&` must run until the page's end.
"""

import os
import re
import shutil
import signal
import subprocess
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]

# What follows a block's opening fence.
OFFLINE = "console"
IN_A_CLUSTER = "console cluster"
WITH_KEY_STORES = "console keys"

_STEP = re.compile(r"^\$ (.*<<EOF\n(?:.*\n)*?EOF|(?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", re.M)


def steps(text: str, kind: str) -> list[tuple[str, str]]:
    """Each command, with what it should print."""
    blocks = re.findall(rf"^```{kind}\n(.*?)^```", text, re.M | re.S)
    return [step for block in blocks for step in _STEP.findall(block)]


def pages_with(kind: str) -> list[Path]:
    return [page for page in PAGES if steps(page.read_text(), kind)]


def misprint(
    text: str, kind: str, binary: str, folder: Path, variables: Mapping[str, str] | None = None
) -> str:
    """The first command that prints something else, with its output. Empty if there is none."""
    shutil.copytree(ROOT / "examples", folder / "examples")
    path = f"{Path(binary).parent}{os.pathsep}{os.environ['PATH']}"
    environment = {"PATH": path, "HOME": str(folder), **(variables or {})}
    with ExitStack() as running:
        in_background = {}
        for command, expected in steps(text, kind):
            shell = running.enter_context(_shell(command.removesuffix("&"), folder, environment))
            if command.endswith("&"):
                in_background[command] = shell
            elif not re.fullmatch(_pattern(expected), printed := shell.communicate(timeout=60)[0]):
                return f"$ {command}\n{printed}"
        for command, shell in in_background.items():
            with suppress(subprocess.TimeoutExpired):
                return f"$ {command}\nended early: {shell.communicate(timeout=2)[0]}"
    return ""


@contextmanager
def _shell(command: str, folder: Path, environment: Mapping[str, str]) -> Iterator[subprocess.Popen[str]]:
    with subprocess.Popen(
        ["bash", "-c", command],
        cwd=folder,
        env=environment,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        process_group=0,
    ) as shell:
        try:
            yield shell
        finally:
            if shell.returncode is None:
                with suppress(ProcessLookupError):
                    os.killpg(shell.pid, signal.SIGKILL)


def _pattern(expected: str) -> str:
    return "".join(
        r"(?:.*\n)*" if line == "..." else ".*".join(map(re.escape, line.split("..."))) + r"\n"
        for line in expected.splitlines()
    )
