"""A real Vault and a real SoftHSM token, each with a folder of its own."""

import json
import os
import secrets
import shutil
import ssl
import subprocess
from collections.abc import Sequence
from contextlib import closing, suppress
from http.client import HTTPSConnection
from pathlib import Path

from .api import Json
from .pki import Authority
from .process import LOOPBACK, Server, free_ports, isolated_environment, wait_until


def library_beside(tool: str, name: str) -> str:
    """The path of a library that was installed with `tool`, which is on PATH. It may not exist."""
    prefix = Path(shutil.which(tool) or f"/usr/bin/{tool}").resolve().parents[1]
    found = (path for pattern in ("lib*/", "lib*/*/") for path in sorted(prefix.glob(pattern + name)))
    return str(next(found, prefix / "lib" / name))


SOFTHSM = os.environ.get("SOFTHSM2_MODULE") or library_beside("softhsm2-util", "softhsm/libsofthsm2.so")
PIN = "made-up-pin"


class Vault:
    """Unlike one of `-dev`, it keeps its keys through a restart. It starts unsealed, and with transit."""

    def __init__(self, folder: Path, more_listeners: Sequence[Json] = ()) -> None:
        [self._port] = free_ports(1)
        authority = Authority(folder, "vault-ca")
        pair, self._ca = authority.issue("vault", "CN=vault"), authority.files.cert
        tls = {"tls_cert_file": str(pair.cert), "tls_key_file": str(pair.key)}
        config = {
            "storage": {"file": {"path": str(folder / "vault-data")}},
            "listener": [{"tcp": {"address": f"{LOOPBACK}:{self._port}"} | tls}, *more_listeners],
            "disable_mlock": True,
            "disable_clustering": True,
        }
        (folder / "vault.json").write_text(json.dumps(config))
        self.token = ""
        self.server = Server(
            ["vault", "server", f"-config={folder}/vault.json"], folder, {"HOME": str(folder)}
        )
        wait_until(self._answers, "Vault")
        started = self.call("sys/init", secret_shares=1, secret_threshold=1)
        self._unseal_key, self.token = started["keys"][0], started["root_token"]
        self.unseal()
        self.call("sys/mounts/transit", type="transit")

    @property
    def address(self) -> dict[str, str]:
        """The variables that lead to it."""
        return {"VAULT_ADDR": f"https://{LOOPBACK}:{self._port}", "VAULT_CACERT": str(self._ca)}

    @property
    def as_root(self) -> dict[str, str]:
        return self.address | {"VAULT_TOKEN": self.token}

    def new_key(self, kind: str = "ecdsa-p256") -> str:
        self.call(f"transit/keys/{(name := f'key-{secrets.token_hex(4)}')}", type=kind)
        return name

    def unseal(self) -> None:
        wait_until(self._answers, "Vault")
        self.call("sys/unseal", key=self._unseal_key)

    def call(self, path: str, method: str = "POST", **body: object) -> Json:
        tls = ssl.create_default_context(cafile=self._ca)
        tls.verify_flags = ssl.VERIFY_DEFAULT
        with closing(HTTPSConnection(LOOPBACK, self._port, context=tls, timeout=60)) as connection:
            connection.request(method, f"/v1/{path}", json.dumps(body), {"X-Vault-Token": self.token})
            response = connection.getresponse()
            answer: Json = json.loads(response.read() or "{}")
        if response.status >= 300:
            raise RuntimeError(f"{path}: {answer}")
        return answer

    def _answers(self) -> bool:
        self.server.ensure_running()
        with suppress(ConnectionError):
            return bool(self.call("sys/seal-status", "GET"))
        return False


class Token:
    """Its label is `test`."""

    def __init__(self, folder: Path) -> None:
        (tokens := folder / "tokens").mkdir()
        (folder / "softhsm.conf").write_text(f"directories.tokendir = {tokens}\nlog.level = ERROR\n")
        self.env = {"SOFTHSM2_CONF": str(folder / "softhsm.conf")}
        self.pin_file = folder / "pin"
        self.pin_file.write_text(f"{PIN}\n")
        self._run(
            "softhsm2-util", "--init-token", "--free", "--label=test", f"--pin={PIN}", "--so-pin=made-up-too"
        )
        [self.files] = tokens.iterdir()

    def new_key(self, kind: str = "EC:prime256v1") -> str:
        """Returns its URI."""
        name = secrets.token_hex(4)
        tool = ["pkcs11-tool", "--module", SOFTHSM, "--token-label=test", "--login", f"--pin={PIN}"]
        self._run(*tool, "--keypairgen", f"--key-type={kind}", f"--label={name}", f"--id={name}")
        return f"pkcs11:token=test;object={name}?module-path={SOFTHSM}&pin-source={self.pin_file}"

    def _run(self, *command: str) -> None:
        subprocess.run(command, env=isolated_environment() | self.env, check=True, capture_output=True)
