"""The soak's custom signers: one whose CA is rotated, one whose key is in Vault, and the trust of both."""

import subprocess
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path
from random import Random

from cryptography import x509

from ...harness import Api, Json, KeyPair
from ...harness.api import ApiError
from ...harness.key_stores import Vault
from ...harness.process import isolated_environment
from ...pods.node import WORKLOAD
from ...pods.objects import ADMISSION, BUNDLE, marked, webhook
from ...trust.objects import held_by
from .pods import IN_VAULT

STEPS = [["start"], ["switch"], ["finish", "--assume-renewed"]]
# Every replica has read the files this long after the leader has published them.
SETTLE_SECONDS = 2
OUTAGE_SECONDS = 3
FIGHT_SECONDS = 1


class Trust:
    def __init__(self, binary: str, api: Api, folder: Path, dice: Random, stack: ExitStack) -> None:
        self.binary, self.api, self.dice = binary, api, dice
        self.vault = Vault(folder)
        stack.callback(self.vault.server.stop)
        self.outage, self.outage_ends = stack.enter_context(ExitStack()), 0.0
        self.rotated, key = folder / "rotated", f"hashivault://{self.vault.new_key()}"
        self.csrkit("ca", "new", "--cn=rotated", f"--out={self.rotated}")
        self.csrkit("ca", "new", "--cn=in-vault", f"--out={folder}/in-vault", f"--key={key}")
        rotated = KeyPair(self.rotated / "ca.crt", self.rotated / "ca.key")
        self.files = {WORKLOAD: rotated.cert, IN_VAULT: folder / "in-vault/ca.crt"}
        self.flags = [
            f"--signer-ca={WORKLOAD}={rotated.cert},{rotated.key}",
            f"--signer-ca={IN_VAULT}={self.files[IN_VAULT]},{key}",
        ]
        self.steps = 0
        self.published_since: float | None = None
        self.may_step = False
        hooks = f"{ADMISSION}/validatingwebhookconfigurations"
        # By path.
        self.targets: dict[str, Json] = {}
        for name, signer in [("rotated", WORKLOAD), ("in-vault", IN_VAULT)]:
            self.targets[f"{hooks}/{name}"] = {"metadata": marked(name, signer), "webhooks": [webhook("a")]}
            for namespace in ("shop", "bank"):
                path = f"/api/v1/namespaces/{namespace}/configmaps/{name}"
                self.targets[path] = {"metadata": marked(name, signer)}
        for path in self.targets:
            self.create(path)

    def faults(self) -> list[Callable[[], None]]:
        outages = [self.kill_vault, self.seal_vault, self.freeze_vault]
        return [*outages, self.fight, self.delete_targets, self.delete_bundle, self.be_careless]

    def bundles(self) -> dict[str, list[x509.Certificate]]:
        """By signer. One that was deleted is missing for a moment."""
        specs = [item["spec"] for item in self.api.call("GET", BUNDLE)["items"]]
        return {spec["signerName"]: _parse(spec["trustBundle"]) for spec in specs}

    def audit(self, audit_certificates: Callable[[], None]) -> None:
        """The next step may drop a CA, so it waits for an audit that began after that CA last signed."""
        now = time.monotonic()
        if now > self.outage_ends:
            self.outage.close()
        is_published = self.bundles().get(WORKLOAD) == self.wanted(WORKLOAD)
        self.published_since = (self.published_since or now) if is_published else None
        audit_certificates()
        self.may_step = self.published_since is not None and now > self.published_since + SETTLE_SECONDS

    def stale(self) -> list[str]:
        bundles = self.bundles()
        stale = [signer for signer in self.files if bundles.get(signer) != self.wanted(signer)]
        for path, body in self.targets.items():
            [held] = held_by(self.api.call("GET", path))
            if _parse(held) != self.wanted(body["metadata"]["annotations"]["csrkit/signer"]):
                stale.append(path)
        return stale

    def wanted(self, signer: str) -> list[x509.Certificate]:
        return _parse(self.files[signer].read_text())

    def csrkit(self, *arguments: str) -> None:
        env = isolated_environment() | self.vault.as_root
        subprocess.run([self.binary, *arguments], env=env, check=True, capture_output=True)

    def create(self, path: str) -> None:
        self.api.call("POST", path.rpartition("/")[0], self.targets[path])

    def rotate(self) -> None:
        """Takes the next step, if the last one has arrived everywhere."""
        if self.may_step:
            self.csrkit("ca", "rotate", str(self.rotated), *STEPS[self.steps % len(STEPS)])
            self.steps, self.published_since, self.may_step = self.steps + 1, None, False

    def fight(self) -> None:
        path, end = self.dice.choice(list(self.targets)), time.monotonic() + FIGHT_SECONDS
        while time.monotonic() < end:
            if any(held_by(found := self.api.call("GET", path))):
                body = self.targets[path]
                metadata = body["metadata"] | {"resourceVersion": found["metadata"]["resourceVersion"]}
                # The controller may win the race.
                with suppress(ApiError):
                    self.api.call("PUT", f"{path}?fieldManager=rival", body | {"metadata": metadata})
            time.sleep(0.02)

    def delete_targets(self) -> None:
        for path in self.dice.sample(list(self.targets), 3):
            self.api.call("DELETE", path)
            self.create(path)

    def delete_bundle(self) -> None:
        self.api.call(
            "DELETE", f"{BUNDLE}?fieldSelector=spec.signerName={self.dice.choice(list(self.files))}"
        )

    def be_careless(self) -> None:
        maps = "/api/v1/namespaces/noisy/configmaps"
        self.api.call("DELETE", maps)
        mistakes: list[Json] = [{"immutable": True}, {"binaryData": {"ca.crt": "AA=="}}, {}]
        for number in range(60):
            self.api.call("POST", maps, {"metadata": marked(f"map-{number}")} | mistakes[number % 3])
        self.api.call("POST", maps, {"metadata": marked("nameless") | {"annotations": {}}})

    def begin_outage(self) -> ExitStack:
        """It lasts while other faults are played."""
        self.outage.close()
        self.outage_ends = time.monotonic() + OUTAGE_SECONDS
        return self.outage

    def kill_vault(self) -> None:
        outage = self.begin_outage()
        self.vault.server.stop()
        outage.callback(self.vault.unseal)
        outage.callback(self.vault.server.start)

    def seal_vault(self) -> None:
        self.begin_outage().callback(self.vault.unseal)
        self.vault.call("sys/seal")

    def freeze_vault(self) -> None:
        self.begin_outage().enter_context(self.vault.server.frozen())


def _parse(pem: str) -> list[x509.Certificate]:
    return x509.load_pem_x509_certificates(pem.encode()) if pem else []
