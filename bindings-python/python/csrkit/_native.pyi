from collections.abc import Callable
from datetime import timedelta
from typing import Any, final

from ._errors import InputError, Refused
from ._pki_results import (
    Bundle,
    KubeconfigInfo,
    PkiAudit,
    PkiPlan,
    RevocationList,
    RevocationListInfo,
    Verification,
)
from ._results import (
    ApprovalDecision,
    Certificate,
    CertificateInfo,
    NewRequest,
    Report,
    RequestInfo,
    Template,
)

__all__ = [
    "VERSION",
    "Authority",
    "Folder",
    "Input",
    "Options",
    "Policy",
    "Settings",
    "bundle",
    "check",
    "check_many",
    "contains_private_key",
    "create_ca",
    "create_request",
    "decide_approval",
    "describe_duration",
    "generate_key",
    "inspect",
    "inspect_certificate",
    "inspect_contents",
    "inspect_kubeconfig",
    "inspect_revocation_list",
    "key_types",
    "missing_from",
    "node_serving_template",
    "node_template",
    "parse_duration",
    "printable",
    "renewal_time",
    "revoke",
    "rewrite_policy",
    "rewrite_requests",
    "to_cluster_trust_bundle",
    "to_kubeconfig",
    "to_manifest",
    "to_manifest_yaml",
    "to_secret",
    "usage_names",
    "verify",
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
        trust_requester: bool,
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
    def create_intermediate(
        self, common_name: str, key: Input, duration: timedelta | None, options: Options
    ) -> str: ...

@final
class Settings:
    def __new__(
        cls,
        config: Input | None,
        node: str | None,
        advertise_address: str | None,
        dns_names: list[str],
        ip_addresses: list[str],
        key_type: str | None,
        version: str | None,
        duration: timedelta | None,
    ) -> Settings: ...

@final
class Folder:
    def __new__(cls, files: list[tuple[str, Input, int | None]], password: bytes | None) -> Folder: ...
    def init(self, settings: Settings, options: Options) -> PkiPlan: ...
    def sign(self, cas: Folder, duration: timedelta | None, replace: bool, options: Options) -> PkiPlan: ...
    def check(self, config: Input | None, warn: timedelta | None, options: Options) -> PkiAudit: ...
    def renew(
        self,
        names: list[str],
        duration: timedelta | None,
        key_type: str | None,
        drop_masters: bool,
        version: str | None,
        cas: Folder | None,
        options: Options,
    ) -> PkiPlan: ...

def inspect(data: Input) -> RequestInfo: ...
def inspect_certificate(data: Input) -> CertificateInfo: ...
def check(data: Input, options: Options) -> Report: ...
def check_many(items: list[Input], options: Options) -> list[Report | InputError]: ...
def to_manifest(data: Input, options: Options) -> dict[str, Any]: ...
def to_manifest_yaml(data: Input, options: Options) -> str: ...
def decide_approval(
    manifest: Input,
    policy: Policy | None,
    kubelet_clients: bool,
    node_ip_ranges: list[str],
    node_ip_excludes: list[str],
    node_dns_names: list[str],
    nodes: dict[str, list[str]],
    control_plane_nodes: list[str],
    reserved: tuple[list[str], Input, list[str]] | None,
) -> ApprovalDecision: ...
def contains_private_key(data: Input) -> bool: ...
def usage_names() -> list[str]: ...
def parse_duration(text: str) -> timedelta: ...
def describe_duration(duration: timedelta) -> str: ...
def printable(text: str) -> str: ...
def key_types() -> list[str]: ...
def generate_key(key_type: str | None) -> str: ...
def node_template(name: str) -> Template: ...
def node_serving_template(name: str, addresses: list[tuple[str, str]], allow_dns_only: bool) -> Template: ...
def create_request(
    template: dict[str, object], key: Input, options: Options, name: str | None
) -> NewRequest: ...
def missing_from(template: dict[str, object], cert: Input) -> list[str]: ...
def renewal_time(cert: Input, received: int | None) -> str: ...
def create_ca(common_name: str, key: Input, duration: timedelta | None, options: Options) -> str: ...
def to_kubeconfig(
    cert: Input,
    key: Input,
    url: str,
    certificate_authority: Input | None,
    tls_server_name: str | None,
    proxy_url: str | None,
) -> str: ...
def to_secret(cert: Input, key: Input, name: str, namespace: str | None) -> str: ...
def inspect_kubeconfig(data: Input) -> KubeconfigInfo: ...
def inspect_revocation_list(data: Input) -> RevocationListInfo: ...
def rewrite_requests(data: Input) -> str: ...
def rewrite_policy(data: Input) -> str: ...
def inspect_contents(data: Input) -> list[CertificateInfo | KubeconfigInfo | RevocationListInfo]: ...
def verify(
    cert: Input,
    ca_bundle: Input,
    purpose: str,
    common_names: list[str],
    hostnames: list[str],
    source_ip: str | None,
    crl: Input | None,
    options: Options,
) -> Verification: ...
def revoke(
    ca_cert: Input,
    ca_key: Input,
    password: bytes | None,
    certificates: list[Input],
    serials: list[str],
    crl: Input | None,
    options: Options,
) -> RevocationList: ...
def bundle(files: list[Input], without: list[Input], drop_expired: bool, options: Options) -> Bundle: ...
def to_cluster_trust_bundle(pem: Input, name: str | None, signer: str | None) -> dict[str, Any]: ...
