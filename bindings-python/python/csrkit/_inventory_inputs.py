"""Sorts the argument of `inventory` into files and Kubernetes objects."""

import os
from collections.abc import Mapping

from ._files import content_of, flatten, is_collection, to_file
from ._json import is_object

# A Kubernetes object or list has one of these fields. Any other mapping is taken for a folder.
_OBJECT_FIELDS = ("kind", "metadata", "items")


def to_inventory_inputs(name: str, inputs: object) -> dict[str, object]:
    """Values of a wrong type are left for the core to refuse."""
    if isinstance(inputs, Mapping) and not any(field in inputs for field in _OBJECT_FIELDS):
        paths = [os.fsdecode(path) if isinstance(path, os.PathLike) else str(path) for path in inputs]
        return {"paths": paths, "inputs": [to_file(name, file) for file in inputs.values()]}
    files: list[object] = []
    objects: list[object] = []
    for item in flatten(inputs) if is_collection(inputs) else [inputs]:
        if is_object(item) and content_of(name, item) is None:
            objects.append(item)
        else:
            files.append(to_file(name, item))
    return {"inputs": files, "objects": to_file(name, objects) if objects else None}
