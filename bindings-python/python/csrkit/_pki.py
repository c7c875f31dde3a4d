"""kubeadm's folder. No call writes a file: a plan says what to write."""

from collections.abc import Iterable, Mapping
from datetime import datetime, timedelta
from typing import TypeAlias

from . import _native
from ._authority import _password
from ._errors import InputError, wrong_type
from ._inputs import File, file_input, optional_input
from ._names import all_plain, plain, plain_or_none
from ._options import clock, flag, lifetime
from ._pki_results import PkiAudit, PkiPlan

PkiFolder: TypeAlias = Mapping[str, File]
"""The files of `/etc/kubernetes`, by paths such as `pki/ca.crt` and `admin.conf`."""

_UINT32 = range(2**32)


def pki_init(
    folder: PkiFolder,
    *,
    config: File | None = None,
    node: str | None = None,
    advertise_address: str | None = None,
    dns_names: Iterable[str] = (),
    ip_addresses: Iterable[str] = (),
    key_type: str | None = None,
    kubernetes_version: str | None = None,
    duration: timedelta | None = None,
    password: str | bytes | None = None,
    now: datetime | None = None,
) -> PkiPlan:
    """The CAs, certificates, keys and kubeconfigs that the folder lacks. It replaces nothing.

    `config` is kubeadm's configuration. The other arguments win over it, and the API server's names
    are added to its own. `password` is that of the CAs' keys.
    """
    settings = _native.Settings(
        optional_input("config", config),
        plain_or_none("node", node),
        plain_or_none("advertise_address", advertise_address),
        all_plain("dns_names", dns_names),
        all_plain("ip_addresses", ip_addresses),
        plain_or_none("key_type", key_type),
        plain_or_none("kubernetes_version", kubernetes_version),
        lifetime("duration", duration),
    )
    return _load("folder", folder, password).init(settings, clock(now))


def pki_sign(
    folder: PkiFolder,
    cas: PkiFolder,
    *,
    replace: bool = False,
    duration: timedelta | None = None,
    password: str | bytes | None = None,
    now: datetime | None = None,
) -> PkiPlan:
    """Signs the output of `kubeadm certs generate-csr` with the CAs of `cas`. No CA key is in the plan.

    With `replace`, a certificate that is there already is no obstacle.
    """
    return _load("folder", folder).sign(
        _load("cas", cas, password), lifetime("duration", duration), flag("replace", replace), clock(now)
    )


def pki_check(
    folder: PkiFolder,
    *,
    config: File | None = None,
    warn: timedelta | None = None,
    modes: Mapping[str, int] | None = None,
    now: datetime | None = None,
) -> PkiAudit:
    """Every certificate's remaining lifetime, and every fault. It needs no CA key.

    It warns of an end within `warn`. kubeadm's `config` tells every name that should be there.
    Permissions are checked only for the paths whose Unix mode is in `modes`.
    """
    files = _load("folder", folder, modes=modes)
    return files.check(optional_input("config", config), lifetime("warn", warn), clock(now))


def pki_renew(
    folder: PkiFolder,
    *,
    names: Iterable[str] = (),
    key_type: str | None = None,
    drop_masters: bool = False,
    kubernetes_version: str | None = None,
    cas: PkiFolder | None = None,
    duration: timedelta | None = None,
    password: str | bytes | None = None,
    now: datetime | None = None,
) -> PkiPlan:
    """New keys and certificates with the old names, for kubeadm's `names` or else for all.

    `drop_masters` leaves `system:masters` to `super-admin.conf`, and moves to the subjects of
    `kubernetes_version`. Write nothing until the cluster allows the plan's `access`. `cas` is the
    folder with the CAs' keys, if they are not in this one.
    """
    return _load("folder", folder, password).renew(
        all_plain("names", names),
        lifetime("duration", duration),
        plain_or_none("key_type", key_type),
        flag("drop_masters", drop_masters),
        plain_or_none("kubernetes_version", kubernetes_version),
        None if cas is None else _load("cas", cas, password),
        clock(now),
    )


def _load(name: str, folder: object, password: object = None, modes: object = None) -> _native.Folder:
    if not isinstance(folder, Mapping):
        raise wrong_type(name, "a mapping from paths to contents", folder)
    mode_of = _modes(modes)
    files = [
        (plain(f"each path of {name}", path), file_input(f"each file of {name}", file), mode_of.get(path))
        for path, file in folder.items()
    ]
    return _native.Folder(files, _password(password))


def _modes(modes: object) -> Mapping[str, int]:
    if modes is None:
        return {}
    if isinstance(modes, Mapping) and all(
        isinstance(mode, int) and int(mode) in _UINT32 for mode in modes.values()
    ):
        return modes
    raise InputError("modes must be a mapping from paths to Unix modes")
