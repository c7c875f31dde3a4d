"""Runs a Deployment's container as a node would, with no container engine."""

import json
import os
import re
import shlex
import shutil
import subprocess
from base64 import b64decode
from pathlib import Path

from ..controller.install import DEPLOY
from ..controller.replica import Replica
from ..harness import ControlPlane, Json, Server
from ..harness.process import LOOPBACK

ACCOUNT = "/var/run/secrets/kubernetes.io/serviceaccount"
# The image's base has these, and no other library is installed into it.
BASE_LIBRARIES = re.compile(r"ld-linux.*|lib(c|m|dl|rt|pthread|gcc_s)\.so\.\d")


class Pod(Replica):
    """Its root is read-only, and holds the binary, its libraries, the volumes and the account's token."""

    def __init__(self, binary: str, cluster: ControlPlane, deployment: Json, folder: Path) -> None:
        self._cluster, self._namespace = cluster, deployment["metadata"]["namespace"]
        self._spec = deployment["spec"]["template"]["spec"]
        [self.container] = self._spec["containers"]
        self.port = self.container["ports"][0]["containerPort"]
        self.root = folder / "root"
        # Without root, a user namespace gives the process its number, but its files are then its own.
        self._is_root = os.geteuid() == 0

        dockerfile = (DEPLOY / "Dockerfile").read_text()
        [entrypoint] = re.findall(r"^ENTRYPOINT (.*)", dockerfile, re.M)
        [installed] = re.findall(r"^COPY --from=build \S+/csrkit (\S+)", dockerfile, re.M)
        lent = {installed: str(Path(binary).resolve())} | {path: path for path in _libraries(binary)}
        lent |= {path: path for path in ("/dev/null", "/dev/urandom")}
        for path in lent:
            self._write(path, b"")
        (self.root / "proc").mkdir()
        self._write_account()
        self.write_volumes()

        root = str(self.root)
        steps = [
            ["mount", "--bind", root, root],
            *(["mount", "--bind", "-o", "ro", source, root + path] for path, source in lent.items()),
            ["mount", "--rbind", "/proc", f"{root}/proc"],
            ["mount", "-o", "remount,bind,ro", root],
            ["exec", *self._entering(), *json.loads(entrypoint), *self.container["args"]],
        ]
        script = " && ".join(map(shlex.join, steps))
        Server.__init__(self, ["unshare", "-m" if self._is_root else "-rm", "sh", "-c", script], folder)

    def write_volumes(self) -> None:
        """Also writes them again, as the kubelet does after a change."""
        volumes = {volume["name"]: volume for volume in self._spec.get("volumes", [])}
        for mount in self.container.get("volumeMounts", []):
            volume = volumes[mount["name"]]
            if "emptyDir" in volume:
                continue
            if source := volume.get("secret"):
                data = self._get(f"secrets/{source['secretName']}")["data"]
                files = {name: b64decode(value) for name, value in data.items()}
            else:
                source = volume["configMap"]
                data = self._get(f"configmaps/{source['name']}")["data"]
                files = {name: value.encode() for name, value in data.items()}
            for item in source.get("items") or [{"key": name, "path": name} for name in files]:
                self._write(f"{mount['mountPath']}/{item['path']}", files[item["key"]], source["defaultMode"])

    def _write_account(self) -> None:
        token = self._cluster.new_token(self._namespace, self._spec["serviceAccountName"])
        self._write(f"{ACCOUNT}/token", token.encode(), 0o640)
        self._write(f"{ACCOUNT}/ca.crt", self._cluster.ca.cert.read_bytes())
        self._write(f"{ACCOUNT}/namespace", self._namespace.encode())

    def _entering(self) -> list[str]:
        env = {
            "PATH": "/usr/local/bin",
            "HOME": "/",
            "KUBERNETES_SERVICE_HOST": LOOPBACK,
            "KUBERNETES_SERVICE_PORT": str(self._cluster.port),
        } | {each["name"]: each["value"] for each in self.container.get("env", [])}
        user, group = (self._spec["securityContext"][key] for key in ("runAsUser", "runAsGroup"))
        real = [f"--setuid={user}", f"--setgid={group}"]
        mapped = [f"--map-user={user}", f"--map-group={group}"]
        return [
            *("setpriv", "--no-new-privs"),
            *("env", "-i", *(f"{name}={value}" for name, value in env.items())),
            *(str(shutil.which("unshare")), f"--root={self.root}", *(real if self._is_root else mapped)),
        ]

    def _get(self, path: str) -> Json:
        return self._cluster.api.call("GET", f"/api/v1/namespaces/{self._namespace}/{path}")

    def _write(self, path: str, content: bytes, mode: int = 0o644) -> None:
        file = self.root / path.lstrip("/")
        file.parent.mkdir(parents=True, exist_ok=True)
        for folder in file.relative_to(self.root).parents:
            (self.root / folder).chmod(0o755)
        (new := file.with_name("new")).write_bytes(content)
        new.chmod(mode)
        if self._is_root:
            os.chown(new, 0, self._spec["securityContext"]["fsGroup"])
        new.replace(file)


def _libraries(binary: str) -> list[str]:
    listed = subprocess.run(["ldd", binary], capture_output=True, text=True, check=True).stdout
    paths = re.findall(r"(/\S+) \(0x", listed)
    if others := [path for path in paths if not BASE_LIBRARIES.fullmatch(Path(path).name)]:
        raise AssertionError(f"the image has no {others}")
    return paths
