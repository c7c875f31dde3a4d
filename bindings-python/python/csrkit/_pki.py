"""kubeadm's folder. No call writes a file: a plan says what to write."""

from __future__ import annotations

from typing import TYPE_CHECKING

from . import _native
from ._inputs import PkiFolder
from ._keywords import for_core
from ._options import PkiCheckOptions, PkiInitOptions, PkiRenewOptions, PkiSignOptions, RotateOptions
from ._results import PkiAudit, PkiPlan
from ._wire import read

if TYPE_CHECKING:
    from typing_extensions import Unpack


def pki_init(folder: PkiFolder, **options: Unpack[PkiInitOptions]) -> PkiPlan:
    """The CAs, certificates, keys and kubeconfigs that the folder lacks. It replaces nothing.

    `config` is kubeadm's configuration. The other arguments win over it, and the API server's names
    are added to its own. `password` is that of the CAs' keys.
    """
    return read(PkiPlan, _native.pki_init(folder, for_core(PkiInitOptions, options)))


def pki_sign(folder: PkiFolder, cas: PkiFolder, **options: Unpack[PkiSignOptions]) -> PkiPlan:
    """Signs the output of `kubeadm certs generate-csr` with the CAs of `cas`. No CA key is in the plan.

    With `replace`, a certificate that is there already is no obstacle.
    """
    return read(PkiPlan, _native.pki_sign(folder, cas, for_core(PkiSignOptions, options)))


def pki_check(folder: PkiFolder, **options: Unpack[PkiCheckOptions]) -> PkiAudit:
    """Every certificate's remaining lifetime, and every fault. It needs no CA key.

    It warns of an end within `warn`. kubeadm's `config` tells every name that should be there.
    Permissions are checked only for the paths whose Unix mode is in `modes`.
    """
    return read(PkiAudit, _native.pki_check(folder, for_core(PkiCheckOptions, options)))


def pki_renew(folder: PkiFolder, **options: Unpack[PkiRenewOptions]) -> PkiPlan:
    """New keys and certificates with the old names, for kubeadm's `names` or else for all.

    `drop_masters` leaves `system:masters` to `super-admin.conf`, and moves to the subjects of
    `kubernetes_version`. Write nothing until the cluster allows the plan's `access`. `cas` is the
    folder with the CAs' keys, if they are not in this one.
    """
    return read(PkiPlan, _native.pki_renew(folder, for_core(PkiRenewOptions, options)))


def pki_rotate(folder: PkiFolder, **options: Unpack[RotateOptions]) -> PkiPlan:
    """One `step` of replacing kubeadm's CAs, or without one where that stands.

    Write the plan's `files` in order, and then delete its `remove`. A step that is refused has
    errors among its findings, and no files.
    """
    return read(PkiPlan, _native.pki_rotate(folder, for_core(RotateOptions, options)))


def ca_rotate(folder: PkiFolder, **options: Unpack[RotateOptions]) -> PkiPlan:
    """The same for a CA's own folder, with `ca.crt` and `ca.key`."""
    return read(PkiPlan, _native.ca_rotate(folder, for_core(RotateOptions, options)))
