from collections.abc import Callable
from datetime import timedelta
from typing import Any, final

from ._errors import InputError, Refused
from ._results import Certificate, CertificateInfo, Decision, Report, RequestInfo

__all__ = [
    "VERSION",
    "Authority",
    "Input",
    "Options",
    "Policy",
    "check",
    "check_many",
    "decide_approval",
    "inspect",
    "inspect_certificate",
    "to_manifest",
]

VERSION: str

@final
class Input:
    @staticmethod
    def from_bytes(content: bytes) -> Input: ...
    @staticmethod
    def from_path(path: str) -> Input: ...
    @staticmethod
    def from_object(json: str) -> Input: ...
    @staticmethod
    def unusable(message: str) -> Input: ...

@final
class Policy:
    def __new__(cls, file: Input) -> Policy: ...
    def signer_names(self) -> list[str]: ...

@final
class Options:
    def __new__(
        cls,
        signer: str | None,
        usages: list[str] | None,
        expiration_seconds: int | None,
        policy: Policy | None,
        requester: str | None,
        ignore_status: bool,
        now: int | None,
    ) -> Options: ...

@final
class Authority:
    @staticmethod
    def with_key(
        cert: Input, key: Input, password: bytes | None, max_duration: timedelta | None
    ) -> Authority: ...
    @staticmethod
    def with_function(
        cert: Input, key: Callable[[bytes], object], max_duration: timedelta | None
    ) -> Authority: ...
    @staticmethod
    def throwaway(options: Options, max_duration: timedelta | None) -> Authority: ...
    def certificate_pem(self) -> str: ...
    def subject(self) -> str: ...
    def not_after(self) -> str: ...
    def sign(self, data: Input, options: Options) -> Certificate: ...
    def sign_many(self, items: list[Input], options: Options) -> list[Certificate | Refused | InputError]: ...
    def sign_manifest(self, data: Input, options: Options, chain: bool) -> dict[str, Any]: ...

def inspect(data: Input) -> RequestInfo: ...
def inspect_certificate(data: Input) -> CertificateInfo: ...
def check(data: Input, options: Options) -> Report: ...
def check_many(items: list[Input], options: Options) -> list[Report | InputError]: ...
def to_manifest(data: Input, options: Options) -> dict[str, Any]: ...
def decide_approval(
    manifest: Input,
    policy: Policy | None,
    kubelet_clients: bool,
    node_ip_ranges: list[str],
    node_dns_names: list[str],
    nodes: dict[str, list[str]],
) -> Decision: ...
