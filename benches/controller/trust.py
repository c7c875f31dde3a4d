"""What another controller, or one tenant's flood, costs the publisher of trust."""

import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import mkdtemp

from e2e.harness import ControlPlane, Json, wait_until
from e2e.harness.control_plane import POD_CERTIFICATES
from e2e.harness.pki import Authority
from e2e.trust.objects import config_map, create, holds, webhooks
from e2e.trust.publisher import Publisher, install_publisher
from e2e.trust.rivals import DENIAL, admission, fighting, overwrite

from ..figure import Figure
from ..rounds import Run

SLOW_REFUSAL_SECONDS = 2


class Stage:
    def __init__(self, run: Run, cluster: ControlPlane) -> None:
        self.run, self.cluster, self.api = run, cluster, cluster.api
        wait_until(lambda: bool(self.api.call("GET", "/api/v1/services")["items"]), "the first namespaces")
        self.kubeconfig = install_publisher(cluster, "bench").kubeconfig
        self.folder = Path(mkdtemp(dir=run.folder))
        self.ca = Authority(self.folder, "signer").files
        for name in ("flood", "shop"):
            self.api.call("POST", "/api/v1/namespaces", {"metadata": {"name": name}})

    @contextmanager
    def publisher(self) -> Iterator[Publisher]:
        with ExitStack() as stack:
            publisher = Publisher(self.run.binary, self.kubeconfig, self.ca, self.folder)
            stack.callback(publisher.stop)
            publisher.await_ready()
            yield publisher

    def seconds_to_fill(self, name: str) -> float:
        start, pem = time.perf_counter(), self.ca.cert.read_text()
        manifest = create(self.api, config_map("shop", name))
        wait_until(lambda: holds(self.api, manifest, pem), "the CA", seconds=600, pause=0.01)
        return time.perf_counter() - start


def _fight(stage: Stage) -> Iterator[Figure]:
    hooks = create(stage.api, webhooks("contested"))
    with stage.publisher(), fighting(stage.cluster, hooks, overwrite) as score:
        time.sleep(seconds := stage.run.scaled(60))
    yield Figure(f"Writes in {seconds} s of another controller undoing each", score.undone, 10, True, "")


def _flood(stage: Stage) -> Iterator[Figure]:
    def refuse_slowly(name: str) -> Json:
        time.sleep(SLOW_REFUSAL_SECONDS)
        return DENIAL

    def is_filled() -> bool:
        maps = stage.api.call("GET", "/api/v1/namespaces/flood/configmaps?labelSelector=csrkit/inject-trust")
        return all("data" in each for each in maps["items"])

    count = stage.run.scaled(10_000)
    for number in range(count):
        create(stage.api, config_map("flood", f"ca-{number}"))
    with admission(stage.cluster, "flood", refuse_slowly), stage.publisher() as publisher:
        behind = f"A ConfigMap behind {count:,} that are slowly refused, in s"
        yield Figure(behind, stage.seconds_to_fill("behind-refusals"), 1, True, "")
        time.sleep(stage.run.scaled(30))
        detail = f"{len(publisher.lines())} lines of log"
        yield Figure("The publisher meanwhile, peak MiB", publisher.memory_mib(), 32, True, detail)
    with stage.publisher():
        start, seconds = time.perf_counter(), stage.seconds_to_fill("behind-writes")
        wait_until(is_filled, "the flood's end", seconds=600, pause=3)
        detail = f"all were filled in {time.perf_counter() - start:.0f} s"
        yield Figure(f"A ConfigMap behind {count:,} that are being filled, in s", seconds, 1, True, detail)


def trust(run: Run) -> Iterator[Figure]:
    with ControlPlane(*POD_CERTIFICATES) as cluster:
        stage = Stage(run, cluster)
        yield from _fight(stage)
        yield from _flood(stage)
