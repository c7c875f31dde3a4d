"""Server-side apply, by helm and by kubectl, of manifests whose objects we have filled."""

import json

import pytest

from ..chart.helm import Helm
from ..harness.daemon import eventually
from .objects import api_service, config_map, definition, holds, path_of, warnings, webhooks

# A line feed, which kubebuilder's manifests have long had.
PLACEHOLDER = "Cg=="


@pytest.fixture(params=["helm", "kubectl"])
def tool(request):
    return request.param


@pytest.fixture
def apply(tool, cluster, tmp_path):
    """Installs or upgrades."""
    (templates := tmp_path / "chart/templates").mkdir(parents=True)
    (templates.parent / "Chart.yaml").write_text("apiVersion: v2\nname: hooks\nversion: 1.0.0\n")

    def run(namespace, manifests):
        text = "\n---\n".join(map(json.dumps, manifests))
        if tool == "kubectl":
            cluster.kubectl("apply", "--server-side", "-f-", stdin=text)
        else:
            (templates / "all.yaml").write_text(text)
            Helm(tmp_path, cluster.admin_kubeconfig).upgrade("hooks", namespace, templates.parent)

    return run


def of_each_kind(name, namespace, client, data):
    return [
        webhooks(name, **client),
        webhooks(name, "MutatingWebhookConfiguration", **client),
        api_service(name, **client),
        config_map(namespace, name, **data),
        definition(name, **client),
    ]


def await_filled(api, manifests, pem):
    def is_filled(manifest):
        managers = api.call("GET", path_of(manifest))["metadata"]["managedFields"]
        return holds(api, manifest, pem) and "csrkit" not in [each["manager"] for each in managers]

    eventually(lambda: all(map(is_filled, manifests)), "the CA everywhere")


def test_an_upgrade_works_or_the_event_has_said_what_to_change(start, api, apply, tool, new_namespace, pem):
    shop, publisher = new_namespace(), start()
    omitting = of_each_kind(f"omitted-{tool}", shop, {}, {})
    omitting += [config_map(shop, "no-keys", data={}), config_map(shop, "null", data=None)]
    fields = {"empty": "", "null": None, "placeholder": PLACEHOLDER}
    setting = [
        manifest
        for name, value in fields.items()
        for manifest in of_each_kind(
            f"{name}-{tool}", shop, {"caBundle": value}, {"data": {"ca.crt": value or ""}}
        )
    ]
    apply(shop, omitting + setting)
    await_filled(api, omitting + setting, pem)
    for manifest in setting:
        field = "ca.crt" if manifest["kind"] == "ConfigMap" else "caBundle"
        advice = f'"{tool}" applies sets {field}. Remove the {field} line'
        eventually(lambda: advice in warnings(api, manifest, "TrustFieldInManifest"), advice)  # noqa: B023
    assert [warnings(api, manifest, "TrustFieldInManifest") for manifest in omitting] == [""] * len(omitting)

    # Kubernetes never lets a CRD go from a certificate back to a placeholder.
    assert "or fails" in warnings(api, setting[-1], "TrustFieldInManifest")
    with pytest.raises(RuntimeError, match="caBundle: Invalid value") as failure:
        apply(shop, omitting + setting)
    assert "conflict" not in str(failure.value)
    await_filled(api, omitting + setting, pem)
    setting[-1] = definition(f"placeholder-{tool}")
    apply(shop, omitting + setting)
    await_filled(api, omitting + setting, pem)

    advised = [manifest for name in fields for manifest in of_each_kind(f"{name}-{tool}", shop, {}, {})]
    apply(shop, omitting + advised)
    await_filled(api, omitting + advised, pem)
    assert [line for line in publisher.lines() if line["level"] != "INFO"] == []

    # Now an upgrade leaves the CAs alone, so it needs no controller.
    publisher.stop()
    for manifest in omitting + advised:
        manifest["metadata"]["labels"]["version"] = "2"
    apply(shop, omitting + advised)
    assert all(holds(api, manifest, pem) for manifest in omitting + advised)


def test_an_object_from_a_client_side_apply_can_change_to_a_server_side_one(start, cluster, api, pem):
    hooks = webhooks("migrated", caBundle="")
    cluster.kubectl("apply", "-f-", stdin=json.dumps(hooks))
    start()
    await_filled(api, [hooks], pem)
    cluster.kubectl("apply", "--server-side", "-f-", stdin=json.dumps(hooks))
    await_filled(api, [hooks], pem)
