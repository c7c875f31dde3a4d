"""Signs a manifest with a key that never leaves a key management service.

python mock_kms.py &      # prints its URL
python sign_with_kms.py URL ../kubelet-serving.yaml
"""

import argparse
import hashlib
from pathlib import Path
from urllib.request import urlopen

import csrkit


def call(url: str, body: bytes | None = None) -> bytes:
    """A GET, or with a body a POST."""
    with urlopen(url, body, timeout=10) as response:
        return bytes(response.read())


def main() -> None:
    """Prints the certificate."""
    parser = argparse.ArgumentParser(description="Signs a manifest with a key that stays in a service.")
    parser.add_argument("kms_url")
    parser.add_argument("manifest", type=Path)
    arguments = parser.parse_args()

    def sign(to_be_signed: bytes) -> bytes:
        # Like most such services it takes a digest, which for a P-256 key is SHA-256.
        return call(f"{arguments.kms_url}/sign", hashlib.sha256(to_be_signed).digest())

    ca = csrkit.Authority(call(f"{arguments.kms_url}/certificate"), sign)
    print(ca.sign(arguments.manifest).pem, end="")


if __name__ == "__main__":
    main()
