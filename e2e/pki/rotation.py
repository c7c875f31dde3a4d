"""The steps of a rotation, and readers of what they write and print."""

import shutil
from pathlib import Path

from ..harness import Json
from .folder import Folder

MANIFEST = "manifests/kube-controller-manager.yaml"
FINISH = ("finish", "--assume-renewed")
STEPS = [("start",), ("switch",), FINISH]


def live(folder: Folder) -> dict[str, bytes]:
    """Its files, without the backups."""
    contents = folder.contents().items()
    return {name: content for name, content in contents if not name.startswith(("tmp/", ".backups/"))}


def instruction(printed: Json, code: str) -> Json:
    found: list[Json] = [each for each in printed["instructions"] if each["code"] == code]
    [only] = found
    return only


def records_of(folder: Folder, path: Path) -> Path:
    """Makes the folder CAS, as the instructions describe it for a control plane."""
    for name in live(folder):
        if name.endswith(("-rotation.json", "-new.key")):
            (path / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(folder / name, path / name)
    return path
