from ..harness.key_stores import SOFTHSM
from ..harness.manual import ROOT, WITH_KEY_STORES, misprint


def test_the_guide_prints_what_it_says(binary, cluster, vault, token, tmp_path):
    vault.call("sys/mounts/transit", "DELETE")
    variables = vault.as_root | token.env | {"KUBECONFIG": str(cluster.admin_kubeconfig)}
    (folder := tmp_path / "guide").mkdir()
    guide = (ROOT / "docs/outside-keys.md").read_text().replace("/usr/lib/softhsm/libsofthsm2.so", SOFTHSM)
    wrong = misprint(guide, WITH_KEY_STORES, binary, folder, variables)
    assert not wrong, wrong
