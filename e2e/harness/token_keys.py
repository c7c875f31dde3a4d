"""More of a SoftHSM token: keys with chosen attributes, and a record of the calls to it."""

import subprocess
from pathlib import Path

from .key_stores import PIN, SOFTHSM, Token, library_beside
from .process import isolated_environment


def pkcs11_tool(token: Token, *flags: str) -> str:
    command = ["pkcs11-tool", "--module", SOFTHSM, "--token-label=test", *flags]
    return subprocess.check_output(command, env=isolated_environment() | token.env, text=True)


def new_key(token: Token, kind: str, *flags: str) -> None:
    pkcs11_tool(token, "--login", f"--pin={PIN}", "--keypairgen", f"--key-type={kind}", *flags)


class Spy:
    """OpenSC's module that passes each call on to SoftHSM, and logs it."""

    def __init__(self, token: Token, folder: Path) -> None:
        self._log = folder / "calls"
        self.env = token.env | {"PKCS11SPY": SOFTHSM, "PKCS11SPY_OUTPUT": str(self._log)}
        module = library_beside("pkcs11-tool", "pkcs11-spy.so")
        self.query = f"module-path={module}&pin-source={token.pin_file}"

    def count(self, text: str) -> int:
        return self._log.read_text(errors="replace").count(text)
