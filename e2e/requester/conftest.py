import subprocess
from itertools import count

import pytest

from ..controller.replica import Replica, own_signer_flags, signing_flags
from ..controller.requests import Requests
from ..harness import ControlPlane
from ..harness.control_plane import POD_CERTIFICATES
from ..harness.daemon import Daemon, eventually
from ..harness.process import isolated_environment
from .workload import APP, POLICY

ROLES = "system:certificates.k8s.io:certificatesigningrequests"
NODES = "/api/v1/nodes"


@pytest.fixture(scope="package")
def control_plane():
    """Set up as kubeadm does it."""
    with ControlPlane("--enable-bootstrap-token-auth", *POD_CERTIFICATES) as plane:
        eventually(lambda: "kube-system" in str(plane.api.call("GET", "/api/v1/namespaces")), "kube-system")
        plane.grant("system:bootstrappers", "system:node-bootstrapper")
        plane.grant("system:bootstrappers", f"{ROLES}:nodeclient")
        plane.grant("system:nodes", f"{ROLES}:selfnodeclient")
        plane.grant("apps", "system:node-bootstrapper")
        yield plane


@pytest.fixture(scope="package")
def bootstrap(control_plane):
    return control_plane.write_bootstrap_kubeconfig("abcdef")


@pytest.fixture(scope="package")
def as_app(control_plane):
    """Flags for the user `app`, who may create, get, list and watch requests, and nothing more."""
    user = control_plane.authority.issue("app", "CN=app,O=apps")
    return [f"--kubeconfig={control_plane.write_kubeconfig(user)}"]


@pytest.fixture
def as_admin(cluster):
    return [f"--kubeconfig={cluster.admin_kubeconfig}"]


@pytest.fixture
def as_node(cluster):
    def flags(name):
        user = cluster.authority.issue(name, f"CN=system:node:{name},O=system:nodes")
        return [f"--node={name}", f"--kubeconfig={cluster.write_kubeconfig(user)}"]

    return flags


@pytest.fixture
def requests(cluster):
    return Requests(cluster.api)


@pytest.fixture
def policy(tmp_path):
    (path := tmp_path / "policy.yaml").write_text(POLICY)
    return path


@pytest.fixture
def pki(tmp_path):
    """A --cert-dir that does not exist yet."""
    return tmp_path / "pki"


@pytest.fixture
def run(binary, tmp_path):
    """Runs csrkit in the test's folder, which is also its home, so that it finds no kubeconfig by itself."""

    def to_end(*arguments, status=0, **variables):
        result = subprocess.run(
            [binary, *arguments],
            cwd=tmp_path,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            env=isolated_environment() | {"HOME": str(tmp_path)} | variables,
            timeout=60,
        )
        assert result.returncode == status, result.stdout + result.stderr
        return result

    return to_end


@pytest.fixture
def background(tmp_path):
    """Takes a function from a folder to a program, and ends that program with the test."""
    started = []
    numbers = count()

    def start(make):
        (folder := tmp_path / f"process-{next(numbers)}").mkdir()
        started.append(program := make(folder))
        return program

    yield start
    for program in started:
        program.stop()
        print(program.log.read_text()[-4000:])


@pytest.fixture
def agent(binary, background):
    return lambda *flags: background(lambda folder: Daemon(binary, "rotate", flags, folder))


@pytest.fixture
def controller(binary, cluster, background, as_admin, policy):
    """Starts `csrkit controller` with the cluster's CA, for the built-in signers and the test's own."""

    def start(duration="1h"):
        flags = [*as_admin, *signing_flags(cluster.ca), *own_signer_flags(policy, APP, cluster.ca)]
        flags += ["--leader-elect=false", f"--cluster-signing-duration={duration}"]
        background(lambda folder: Replica(binary, flags, folder)).await_ready()

    return start


@pytest.fixture
def controller_manager(cluster):
    started = []

    def start(duration="1h"):
        flags = ["--controllers=csrapproving", f"--cluster-signing-duration={duration}"]
        started.append(cluster.start_controller_manager(*signing_flags(cluster.ca), *flags))

    yield start
    for server in started:
        cluster.stop(server)


@pytest.fixture(params=["controller_manager", "controller"])
def either_signer(request):
    """Starts what signs for the built-in signers, and approves kubelet client requests."""
    return request.getfixturevalue(request.param)


@pytest.fixture
def set_node(cluster):
    """Creates a Node, or replaces its addresses, each written TYPE=ADDRESS."""
    made = set()

    def put(name, *addresses):
        listed = [dict(zip(("type", "address"), each.split("="), strict=True)) for each in addresses]
        body = {"metadata": {"name": name}, "status": {"addresses": listed}}
        cluster.api.call(*(("PUT", f"{NODES}/{name}/status") if name in made else ("POST", NODES)), body)
        made.add(name)

    yield put
    cluster.api.call("DELETE", NODES)
