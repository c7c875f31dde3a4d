"""Writes csrkit's container image as an OCI archive, with no container engine.

The image has the user, entrypoint, labels and files of the Dockerfile's last stage. Its base is only Debian's
C library and public CAs. The same binary and Debian packages always give the same archive.
"""

import argparse
import hashlib
import io
import json
import re
import shutil
import subprocess
import tarfile
from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory

ROOT = Path(__file__).resolve().parents[1]
C_LIBRARY = ("libc6", "libgcc-s1")

_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
_MEDIA_TYPE = "application/vnd.oci.image."


def unpack_debian(cache: Path, root: Path, *packages: str) -> None:
    subprocess.run([ROOT / "scripts/unpack-debian", cache, root, *packages], check=True)
    # Nothing here converts character sets, and these modules are a third of the C library.
    for modules in root.glob("usr/lib/*/gconv"):
        shutil.rmtree(modules)


def install(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(source, target)


def write_archive(path: Path, name: str, root: Path, config: Mapping[str, object]) -> None:
    """Writes an image with one layer, which holds `root`. `name` includes the registry and the tag."""
    files: dict[str, bytes] = {}

    def add_blob(kind: str, content: bytes) -> dict[str, object]:
        digest = hashlib.sha256(content).hexdigest()
        files[f"blobs/sha256/{digest}"] = content
        return {"mediaType": _MEDIA_TYPE + kind, "digest": f"sha256:{digest}", "size": len(content)}

    layer = add_blob("layer.v1.tar", _layer(root))
    architecture = subprocess.check_output(["dpkg", "--print-architecture"], text=True).strip()
    settings = {
        "architecture": architecture,
        "os": "linux",
        "config": {"Env": [f"PATH={_PATH}"], **config},
        "rootfs": {"type": "layers", "diff_ids": [layer["digest"]]},
    }
    manifest = {
        "schemaVersion": 2,
        "mediaType": f"{_MEDIA_TYPE}manifest.v1+json",
        "config": add_blob("config.v1+json", _json(settings)),
        "layers": [layer],
    }
    layer_file, config_file = files
    names = {"io.containerd.image.name": name, "org.opencontainers.image.ref.name": name.rpartition(":")[2]}
    entry = add_blob("manifest.v1+json", _json(manifest)) | {"annotations": names}
    files["index.json"] = _json({"schemaVersion": 2, "manifests": [entry]})
    files["oci-layout"] = _json({"imageLayoutVersion": "1.0.0"})
    # `docker load` reads this file in place of the index.
    files["manifest.json"] = _json([{"Config": config_file, "RepoTags": [name], "Layers": [layer_file]}])

    path.parent.mkdir(parents=True, exist_ok=True)
    unfinished = path.with_name(f"{path.name}.new")
    with tarfile.open(unfinished, "w") as archive:
        for member, content in files.items():
            header = tarfile.TarInfo(member)
            header.size = len(content)
            archive.addfile(header, io.BytesIO(content))
    unfinished.replace(path)


def write_csrkit_image(path: Path, binary: Path, tag: str, cache: Path) -> None:
    dockerfile = (ROOT / "deploy/Dockerfile").read_text()

    def instruction(pattern: str) -> str:
        [found] = re.findall(f"^{pattern}$", dockerfile, re.M)
        return str(found)

    with TemporaryDirectory() as folder:
        root, authorities = Path(folder, "root"), Path(folder, "authorities")
        unpack_debian(cache, root, *C_LIBRARY)
        # The bundle is made from Debian's package, because this machine's may hold private CAs.
        unpack_debian(cache, authorities, "ca-certificates")
        certificates = sorted(authorities.glob("usr/share/ca-certificates/mozilla/*.crt"))
        bundle = root / "etc/ssl/certs/ca-certificates.crt"
        bundle.parent.mkdir(parents=True)
        bundle.write_text("".join(f"{each.read_text().strip()}\n" for each in certificates))
        shutil.copytree(authorities / "usr/share/doc", root / "usr/share/doc", dirs_exist_ok=True)
        (root / "etc/nsswitch.conf").write_text("hosts: files dns\n")
        for licence in ROOT.glob("LICENSE*"):
            install(licence, root / instruction(r"COPY LICENSE\* /(\S+)") / licence.name)
        install(binary, root / instruction(r"COPY --from=build \S+/csrkit /(\S+)"))
        config = {
            "User": instruction("USER (.*)"),
            "Entrypoint": json.loads(instruction("ENTRYPOINT (.*)")),
            "Labels": dict(label.split("=") for label in instruction("LABEL (.*)").split()),
        }
        # This is what the chart's default, `csrkit:TAG`, means to a container runtime.
        write_archive(path, f"docker.io/library/csrkit:{tag}", root, config)


def _layer(root: Path) -> bytes:
    def normalise(member: tarfile.TarInfo) -> tarfile.TarInfo:
        member.mode = 0o755 if member.mode & 0o100 else 0o644
        member.mtime = member.uid = member.gid = 0
        member.uname = member.gname = ""
        return member

    content = io.BytesIO()
    with tarfile.open(fileobj=content, mode="w") as layer:
        for entry in sorted(root.iterdir()):
            layer.add(entry, entry.name, filter=normalise)
    return content.getvalue()


def _json(value: object) -> bytes:
    return json.dumps(value, sort_keys=True).encode()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("archive", type=Path, help="the file to write")
    parser.add_argument("--binary", type=Path, required=True, help="csrkit, built for this machine")
    parser.add_argument("--tag", required=True)
    parser.add_argument("--cache", type=Path, required=True, help="a folder for apt's lists")
    arguments = parser.parse_args()
    write_csrkit_image(arguments.archive, arguments.binary, arguments.tag, arguments.cache)
