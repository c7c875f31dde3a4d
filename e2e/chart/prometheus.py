"""Which of the chart's alerts a controller's real metrics would fire, as judged by promtool."""

import json
import re
import subprocess
import time
from pathlib import Path

from ..harness.daemon import Daemon, eventually
from .helm import Helm, only
from .values import BUILTIN, MONITORING

_FIRING = 'ALERTS{alertstate="firing"}'


class Prometheus:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        rules = only(Helm(folder).render(BUILTIN | MONITORING), "PrometheusRule")["spec"]
        (folder / "rules.json").write_text(json.dumps(rules))

    def firing(self, *replicas: Daemon, minutes: int = 5) -> set[str]:
        """The alerts that fire once the replicas have stayed as they are now for so long."""
        series = [
            each for number, replica in enumerate(replicas) for each in _series(replica, number, minutes)
        ]
        nothing_fires = {"expr": _FIRING, "eval_time": f"{minutes}m", "exp_samples": []}
        test = {"interval": "1m", "input_series": series, "promql_expr_test": [nothing_fires]}
        (path := self._folder / "test.json").write_text(
            json.dumps({"rule_files": ["rules.json"], "tests": [test]})
        )
        result = subprocess.run(["promtool", "test", "rules", path], capture_output=True, text=True)
        names = set(re.findall(r'alertname="(\w+)"', result.stdout + result.stderr))
        if result.returncode != 0 and not names:
            raise RuntimeError(result.stdout + result.stderr)
        return names

    def await_firing(self, names: set[str], *replicas: Daemon) -> None:
        """Waits until exactly these would fire within five minutes."""
        try:
            eventually(lambda: self.firing(*replicas) == names, f"the alerts {names}")
        except Exception as error:
            raise AssertionError(f"these would fire: {self.firing(*replicas)}") from error


def _series(replica: Daemon, number: int, minutes: int) -> list[dict[str, str]]:
    found = []
    for name, labels, text in replica.samples():
        # promtool's clock starts at 0, and a request that waits gets older.
        value = float(text) - (time.time() if name.endswith("_timestamp_seconds") else 0)
        step = 60 if name.endswith("_wait_seconds") and value > 0 else 0
        target = f'namespace="pki",job="csrkit-controller",instance="{number}"'
        found.append({"series": f"{name}{{{target},{labels}}}", "values": f"{value:f}+{step}x{minutes}"})
    return found
