import pytest

from .install import install, rights
from .requests import SERVING, WEBHOOK, new_spec, node, node_subject, service_account

COMPONENTS = ["serving-approval", "own-signers", "cleaner", "pod-certificates", "trust-publishing"]


@pytest.fixture(scope="module")
def with_everything(control_plane, base):
    return install(control_plane, "all", COMPONENTS)


@pytest.fixture(scope="module")
def managed(control_plane, base):
    return install(control_plane, "managed", ["no-builtin-signers", "serving-approval"])


@pytest.fixture
def run_pod(cluster, start, new_ca, tmp_path):
    """Runs the Deployment's own arguments, with its volumes in a folder. Returns each Secret's CA too."""

    def run(installation, *own_flags):
        pod = installation.deployment["spec"]["template"]["spec"]
        [container] = pod["containers"]
        volumes = {volume["name"]: volume for volume in pod.get("volumes", [])}
        cas = {}
        for mount in container.get("volumeMounts", []):
            volume, folder = volumes[mount["name"]], tmp_path / mount["mountPath"].lstrip("/")
            if "secret" in volume:
                ca = cas[volume["secret"]["secretName"]] = new_ca(mount["name"])
                files = {"tls.crt": ca.cert.read_text(), "tls.key": ca.key.read_text()}
            else:
                path = f"/api/v1/namespaces/kube-system/configmaps/{volume['configMap']['name']}"
                files = cluster.api.call("GET", path)["data"]
            folder.mkdir(parents=True)
            for name, text in files.items():
                (folder / name).write_text(text)

        command, address, *flags = container["args"]
        # A replica here listens on loopback instead.
        assert [command, address] == [
            "controller",
            f"--metrics-address=:{container['ports'][0]['containerPort']}",
        ]
        replica = start(
            *(flag.replace("/etc/", f"{tmp_path}/etc/") for flag in flags),
            *own_flags,
            installation=installation,
            elect=True,
        )
        for probe in ["livenessProbe", "readinessProbe"]:
            assert replica.get(container[probe]["httpGet"]["path"])[0] == 200
        return replica, cas

    return run


@pytest.mark.parametrize("name", ["base", "with_serving_approval", "with_own_signers", "with_cleaner"])
def test_each_deployment_signs_and_lacks_no_permission(request, requests, run_pod, name):
    replica, cas = run_pod(request.getfixturevalue(name))
    requests.await_certificate(requests.approved("alice"), cas["csrkit-ca"])
    assert [line for line in replica.lines() if line["level"] != "INFO"] == []


def test_the_components_combine(requests, run_pod, with_everything):
    replica, cas = run_pod(with_everything)
    name = requests.create("hook", new_spec(WEBHOOK, "", ["hook.shop.svc"]), service_account("shop"))
    requests.await_certificate(name, cas["csrkit-webhook-ca"])
    assert [line["message"] for line in replica.lines() if line["level"] != "INFO"] == [
        "the API server does not serve clustertrustbundles, so no bundle is published"
    ]


def test_without_the_built_in_signers_it_needs_no_secret(requests, run_pod, set_node, managed):
    replica, cas = run_pod(managed, "--node-ip-range=10.0.0.0/16")
    set_node("node-1", "10.0.0.1")
    name = requests.create("own", new_spec(SERVING, node_subject("node-1"), ["10.0.0.1"]), node("node-1"))
    requests.await_condition(name, "Approved")
    assert (cas, replica.logged("missing permission")) == ({}, [])


def test_no_node_is_approved_until_a_range_is_added(requests, run_pod, set_node, managed):
    run_pod(managed)
    set_node("node-1", "10.0.0.1")
    name = requests.create("own", new_spec(SERVING, node_subject("node-1"), ["10.0.0.1"]), node("node-1"))
    assert "--node-ip-range" in requests.await_left_pending(name)


def test_the_base_keeps_the_selector_that_clusters_already_have(base):
    selector = base.deployment["spec"]["selector"]
    assert selector == {"matchLabels": {"app.kubernetes.io/name": "csrkit-controller"}}


def test_the_base_grants_no_more_than_it_uses(cluster, base):
    def beyond_anyones(namespace):
        return rights(cluster, f"kube-system:{base.name}", namespace)

    everywhere = beyond_anyones("kube-public")
    assert everywhere == {
        "list certificatesigningrequests",
        "watch certificatesigningrequests",
        "update certificatesigningrequests/status",
        "update certificatesigningrequests/approval",
        "sign signers kubernetes.io/kube-apiserver-client",
        "sign signers kubernetes.io/kube-apiserver-client-kubelet",
        "sign signers kubernetes.io/kubelet-serving",
        "approve signers kubernetes.io/kube-apiserver-client-kubelet",
        "create subjectaccessreviews",
    }
    assert beyond_anyones("default") - everywhere == {"create events", "patch events"}
    assert beyond_anyones("kube-system") - everywhere == {
        "create leases",
        "get leases csrkit-controller",
        "update leases csrkit-controller",
    }


def test_the_pods_meet_the_restricted_security_standard(cluster, with_everything):
    labels = {"pod-security.kubernetes.io/enforce": "restricted"}
    cluster.api.call("POST", "/api/v1/namespaces", {"metadata": {"name": "restricted", "labels": labels}})
    namespace = "/api/v1/namespaces/restricted"
    cluster.api.call("POST", f"{namespace}/serviceaccounts", {"metadata": {"name": with_everything.name}})
    deployment = with_everything.deployment["spec"]
    pod = {"metadata": {"name": "controller"}, "spec": deployment["template"]["spec"]}
    admitted = cluster.api.call("POST", f"{namespace}/pods?dryRun=All", pod)
    assert admitted["spec"]["containers"][0]["securityContext"]["readOnlyRootFilesystem"]
    assert deployment["replicas"] == 2
