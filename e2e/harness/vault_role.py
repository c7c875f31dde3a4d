"""A role to log in to a real Vault with, and a count of the tokens that it has given out."""

import json
import secrets
import time
from base64 import urlsafe_b64encode
from pathlib import Path

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat

from .key_stores import Vault


def _encode(data: bytes) -> str:
    return urlsafe_b64encode(data).decode().rstrip("=")


class Role:
    """It is for the JWT login, which takes the same call as the Kubernetes login but needs no cluster."""

    def __init__(self, vault: Vault, folder: Path, key: str, **settings: object) -> None:
        self._vault, self._key, self.name = vault, key, f"role-{secrets.token_hex(4)}"
        issuer = Ed25519PrivateKey.generate()
        public = issuer.public_key().public_bytes(Encoding.PEM, PublicFormat.SubjectPublicKeyInfo).decode()
        vault.call(f"sys/auth/{self.name}", type="jwt")
        vault.call(f"auth/{self.name}/config", jwt_validation_pubkeys=[public], jwt_supported_algs=["EdDSA"])
        self.set_policy(self.name, "keys", "sign")
        self.update(token_policies=self.name, **settings)

        now = int(time.time())
        claims = {"sub": "csrkit", "iat": now, "nbf": now, "exp": now + 3600}
        signed = ".".join(_encode(json.dumps(part).encode()) for part in ({"alg": "EdDSA"}, claims))
        self.jwt_file = folder / f"{self.name}.jwt"
        self.jwt_file.write_text(f"{signed}.{_encode(issuer.sign(signed.encode()))}")
        self.uri = f"hashivault://{key}?role=csrkit&auth-mount={self.name}&jwt-file={self.jwt_file}"
        self._audit_log = folder / f"{self.name}.audit"
        vault.call(f"sys/audit/{self.name}", type="file", options={"file_path": str(self._audit_log)})

    def update(self, **settings: object) -> None:
        identity = {"role_type": "jwt", "user_claim": "sub", "bound_subject": "csrkit"}
        self._vault.call(f"auth/{self.name}/role/csrkit", "POST", **identity, **settings)

    def set_policy(self, name: str, *actions: str) -> None:
        """`actions` are `keys` and `sign`."""
        rule = {"capabilities": ["read", "update"]}
        policy = {"path": {f"transit/{action}/{self._key}": rule for action in actions}}
        self._vault.call(f"sys/policies/acl/{name}", policy=json.dumps(policy))

    def calls(self, path: str) -> int:
        """How many calls Vault has answered at that path since the role was made."""
        *lines, _ = self._audit_log.read_text().split("\n")
        entries = map(json.loads, lines)
        return sum(entry["type"] == "response" and entry["request"].get("path") == path for entry in entries)

    def logins(self) -> int:
        return self.calls(f"auth/{self.name}/login")

    def valid_tokens(self) -> int:
        try:
            answer = self._vault.call(f"sys/leases/lookup/auth/{self.name}/login?list=true", "GET")
        except RuntimeError as error:
            # Vault answers an empty list with a 404 that has no message.
            if "'errors': []" in str(error):
                return 0
            raise
        return len(answer["data"]["keys"])

    def revoke_tokens(self) -> None:
        self._vault.call(f"sys/leases/revoke-prefix/auth/{self.name}/login", sync=True)
