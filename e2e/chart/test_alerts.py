import json
import re
import shutil
import subprocess
from pathlib import Path

from .helm import only
from .values import BUILTIN, MONITORING

CASES = Path(__file__).with_name("alert-cases.yaml")


def test_each_alert_fires_when_it_should_and_not_before(render, tmp_path):
    rules = only(render(BUILTIN | MONITORING), "PrometheusRule")["spec"]
    (tmp_path / "rules.json").write_text(json.dumps(rules))
    subprocess.run(["promtool", "test", "rules", shutil.copy(CASES, tmp_path)], check=True)
    tested = set(re.findall(r"alertname: (\w+)", CASES.read_text()))
    assert {rule["alert"] for group in rules["groups"] for rule in group["rules"]} == tested
