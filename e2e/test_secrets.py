"""No private key or password reaches the command line's output or logs."""

import json
import shutil
import subprocess
from base64 import b64encode
from pathlib import Path

import pytest

from .controller.replica import Replica, own_signer_flags, signing_flags
from .controller.requests import Requests
from .harness.daemon import Daemon
from .harness.leaks import FRAGMENT, Secrets, forms_of, private_numbers
from .harness.pki import Authority
from .harness.process import LOOPBACK, isolated_environment
from .harness.usage import commands
from .requester.filed import await_pending, issue
from .requester.workload import APP, FROM_THE_TEST, POLICY

ROOT = Path(__file__).parent.parent
INPUTS = ROOT / "testdata/inputs"
STORED = ROOT / "testdata/stored/v1"
PASSWORD = "Xq7vTk2mWz9pLr4c"
# SEC 1 has the private number first, where even a short quotation reaches it.
KEY = (INPUTS / "key-p384-sec1.pem").read_bytes()
FORMS = forms_of(KEY, PASSWORD, f"https://{LOOPBACK}")
OTHER_KEYS = {
    name: (INPUTS / f"key-{name}.pem").read_bytes() for name in ("ed25519", "rsa-pkcs1", "rsa-pkcs8")
}
SECRETS = Secrets.of(
    KEY, *OTHER_KEYS.values(), (STORED / "kubernetes/pki/ca.key").read_bytes(), password=PASSWORD
)

CA = "--ca-cert=@ca.crt --ca-key=@ca.key --ca-key-password-file=@password"
# Each works as it stands. `@` marks a file.
OFFLINE = [
    ("inspect", "@request.csr"),
    ("inventory", "@admin.conf"),
    (
        "check",
        "@request.csr --signer=example.com/developer --requester=build-robot --policy=@developers.yaml",
    ),
    (
        "sign",
        f"@request.csr --signer=example.com/developer --requester=build-robot --policy=@developers.yaml {CA}",
    ),
    ("issue", f"--cn=robot --requester=robot --policy=@developers.yaml --key=@other.key {CA}"),
    ("issue", "--dns=a --test-ca --key-out=@new -opkcs12 --password-file=@password"),
    ("ca new", f"--cn=a --out=@new --key=@other.key --key-password-file=@password {CA}"),
    ("ca request", "--cn=a --key=@ca.key --key-password-file=@password"),
    ("request", "--signer=client --cn=a --policy=@policy.yaml --key=@ca.key"),
    ("request", "--signer=client --cn=a --key-out=@new"),
    ("kubeconfig", f"--cn=a --out=@new --server=https://{LOOPBACK} --certificate-authority=@ca.crt {CA}"),
    ("pki init", "@kubernetes --config=@kubeadm.yaml --ca-key-password-file=@password"),
    (
        "pki sign",
        "@csrs --config=@kubeadm.yaml --force --ca-dir=@kubernetes --ca-key-password-file=@password",
    ),
    ("pki check", "@kubernetes --config=@kubeadm.yaml --ca-key-password-file=@password"),
    (
        "pki renew",
        "@kubernetes --config=@kubeadm.yaml --dry-run --ca-dir=@kubernetes --ca-key-password-file=@password",
    ),
    (
        "pki rotate",
        "@kubernetes start --config=@kubeadm.yaml --dry-run --ca=ca --ca-dir=@next "
        "--ca-key-password-file=@password",
    ),
    ("ca rotate", "@own start --dry-run --ca-dir=@next --key-password-file=@password"),
    ("verify", "@admin.conf --for=client --ca-cert=@ca.crt --crl=@list.crl"),
    ("revoke", f"@admin.conf --crl=@list.crl {CA}"),
    ("bundle", "@ca.crt --without=@etcd-ca.crt --out=@new"),
]
# Between them these have every reader. The rest get only the usual forms, to save time.
WITH_EVERY_FORM = {"inspect", "inventory", "sign", "pki check", "verify", "bundle"}
COMMON_FORMS = {name: FORMS[name] for name in ("PEM", "DER", "base64 of PEM", "kubeconfig")}
ONLINE = {"controller", "approve", "doctor", "rotate"}
WITH_SUBMIT = {("request", "--password-file")}
KUBEADM_CONFIG = """\
apiVersion: kubeadm.k8s.io/v1beta4
kind: InitConfiguration
nodeRegistration: {name: cp-1}
localAPIEndpoint: {advertiseAddress: 10.0.0.10}
"""


@pytest.fixture
def run(binary, tmp_path):
    """Returns the exit status, and all that was printed."""

    def to_end(*arguments, now=("--now=2027-06-01T00:00:00Z",)):
        result = subprocess.run(
            [binary, *arguments, *now],
            cwd=tmp_path,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            env=isolated_environment() | {"HOME": str(tmp_path)},
            timeout=60,
        )
        # Anything else is a crash, which would have printed little.
        assert result.returncode in (0, 1, 2), result.stdout
        return result.returncode, result.stdout

    return to_end


@pytest.fixture
def files(tmp_path, run):
    """What the lines of OFFLINE name."""
    folder = shutil.copytree(STORED / "kubernetes", tmp_path / "kubernetes")
    shutil.copytree(ROOT / "testdata/kubeadm/csrs", tmp_path / "csrs")
    for path in (folder / "pki/ca.crt", folder / "pki/ca.key", folder / "admin.conf", STORED / "policy.yaml"):
        shutil.copy(path, tmp_path)
    shutil.copy(folder / "pki/etcd/ca.crt", tmp_path / "etcd-ca.crt")
    shutil.copy(folder / "pki/etcd/ca.key", tmp_path / "other.key")
    shutil.copy(ROOT / "examples/policies/developers.yaml", tmp_path)
    shutil.copy(ROOT / "examples/user.csr", tmp_path / "request.csr")
    (tmp_path / "password").write_text(f"{PASSWORD}\n")
    (tmp_path / "kubeadm.yaml").write_text(KUBEADM_CONFIG)
    for name in ("own", "next"):
        run("ca", "new", f"--cn={name}", f"--out={name}")
    run("revoke", "--ca-cert=ca.crt", "--ca-key=ca.key", "--crl=list.crl")
    for path in tmp_path.rglob("*"):
        path.chmod(0o700 if path.is_dir() else 0o600)


def leaks(run, path, arguments, forms):
    """What was printed for each form that shows, when it is put at `path`."""
    found = {}
    for name, content in forms.items():
        path.write_bytes(content)
        if SECRETS.show_in(printed := run(*arguments)[1]):
            found[name] = printed
    return found


@pytest.mark.parametrize(
    "write",
    [
        lambda piece: piece,
        repr,
        lambda piece: piece.hex(),
        lambda piece: "f" + piece.hex().upper(),
        lambda piece: piece.hex(":"),
        lambda piece: str(list(piece)),
        lambda piece: b"x" + b64encode(b"ab" + piece),
        lambda piece: b64encode(b"key: " + b64encode(b"a" + piece)),
        lambda piece: json.dumps(str(list(b64encode(piece)))),
    ],
)
@pytest.mark.parametrize(
    "secret", [private_numbers(KEY)[0], private_numbers(OTHER_KEYS["rsa-pkcs1"])[2]], ids=["EC", "RSA"]
)
def test_the_search_finds_a_fragment_in_any_writing(write, secret):
    piece = secret[5 : 5 + FRAGMENT]
    assert SECRETS.show_in(write(piece))
    assert not SECRETS.show_in(write(piece[::-1]))


def test_the_search_finds_each_form_but_not_the_certificate():
    assert [name for name, content in FORMS.items() if not SECRETS.show_in(content)] == ["encrypted"]
    assert SECRETS.show_in(repr(KEY.decode()[:80]))
    assert not SECRETS.show_in((STORED / "kubernetes/pki/ca.crt").read_bytes())


def test_every_file_argument_is_tried(binary):
    for command in commands(binary):
        lines = " ".join(line for name, line in OFFLINE if name == command.name)
        for argument in command.arguments:
            takes_file = any(
                f"<{value}>" in argument.form for value in ("FILE", "DIR", "CAS", "BUNDLE", "PATH")
            )
            needs_cluster = argument.name == "--kubeconfig" or (command.name, argument.name) in WITH_SUBMIT
            if takes_file and command.name not in ONLINE and not needs_cluster:
                wanted = f"{argument.name}=@" if argument.name.startswith("-") else "@"
                assert wanted in lines, f"{command.name} {argument.name}"


@pytest.mark.parametrize(("command", "line"), OFFLINE, ids=[command for command, _ in OFFLINE])
@pytest.mark.usefixtures("files")
def test_a_key_file_in_any_place_is_not_shown(run, tmp_path, command, line):
    words = f"{command} {line}".split()
    right = [word.replace("@", "") for word in words]
    status, printed = run(*right)
    assert status == 0, printed
    assert not SECRETS.show_in(printed)

    forms = FORMS | OTHER_KEYS if command in WITH_EVERY_FORM else COMMON_FORMS
    found = {}
    for place, word in enumerate(words):
        flag, is_file, _ = word.partition("@")
        if is_file:
            mistaken = [*right[:place], f"{flag}given", *right[place + 1 :]]
            # Or the command would stop at what the first run wrote.
            mistaken += ["--force"] * bool({"--out=new", "--key-out=new"} & set(mistaken))
            found[word] = leaks(run, tmp_path / "given", mistaken, forms)
    assert {word: shown for word, shown in found.items() if shown} == {}


@pytest.mark.parametrize(
    "flags", ["inspect -ojson", "check -ojson", "check -omanifest", "sign --test-ca -omanifest"]
)
def test_no_other_format_shows_a_key(run, tmp_path, flags):
    request = (ROOT / "examples/user.csr").read_bytes()
    forms = FORMS | {"beside a request": KEY + request}
    signer = [] if flags.startswith("inspect") else ["--signer=client"]
    assert leaks(run, tmp_path / "given", [*flags.split(), *signer, "given"], forms) == {}


@pytest.mark.parametrize("file", ["pki/ca.key", "pki/apiserver.crt", "admin.conf"])
@pytest.mark.usefixtures("files")
def test_a_wrong_file_in_a_pki_folder_is_not_shown(run, tmp_path, file):
    path = tmp_path / "kubernetes" / file
    assert leaks(run, path, ["pki", "check", "kubernetes", "-ojson"], FORMS) == {}
    assert leaks(run, path, ["pki", "renew", "kubernetes", "--dry-run"], COMMON_FORMS) == {}


@pytest.mark.usefixtures("files")
def test_a_wrong_password_is_not_shown(run):
    ca = [f"--ca-cert={INPUTS}/ca-with-locked-key.crt", f"--ca-key={INPUTS}/key-locked-pkcs8.pem"]
    status, printed = run("sign", "request.csr", "--signer=client", *ca, "--ca-key-password-file=password")
    assert (status, b"password" in printed, SECRETS.show_in(printed)) == (2, True, False)


@pytest.mark.parametrize("form", ["PEM", "base64 of PEM", "base64 of DER", "PEM on one line", "kubeconfig"])
@pytest.mark.parametrize("flag", ["", "keys/", "--ca-key=", "--signer=", "--duration=", "--no-such-flag="])
def test_a_key_given_in_place_of_its_file_is_not_repeated(run, flag, form):
    status, printed = run("sign", ROOT / "examples/user.csr", "--test-ca", flag + FORMS[form].decode())
    assert (status, SECRETS.show_in(printed)) == (2, False)


def test_a_wrong_file_as_the_kubeconfig_is_not_shown(run, cluster, tmp_path):
    def online(*arguments):
        return run(*arguments, now=())

    forms = forms_of(KEY, PASSWORD, cluster.url)
    assert leaks(online, tmp_path / "given", ["approve", "--dry-run", "--kubeconfig=given"], forms) == {}


@pytest.fixture
def background(monkeypatch):
    # The logs have one level. Should they ever heed this, the tests see all of them.
    monkeypatch.setenv("RUST_LOG", "trace")
    started = []
    yield lambda program: started.append(program) or program
    for program in started:
        program.stop()


def test_the_controller_logs_no_key(binary, cluster, background, tmp_path):
    requests, ca = Requests(cluster.api), Authority(tmp_path, "signer").files
    secrets = Secrets.of(KEY, ca.key.read_bytes(), (cluster.folder / "admin.key").read_bytes())
    (policy := tmp_path / "policy.yaml").write_text(POLICY)
    flags = [f"--kubeconfig={cluster.admin_kubeconfig}", "--leader-elect=false"]
    flags += [*signing_flags(ca), *own_signer_flags(policy, APP, ca)]
    replica = background(Replica(binary, flags, tmp_path))
    requests.await_certificate(requests.approved("first"), ca)

    mistakes = [(ca.key, "PEM"), (ca.key, "PEM with a stray character"), (policy, "base64 of PEM")]
    for count, (path, form) in enumerate(mistakes, 1):
        (tmp_path / "new").write_bytes(FORMS[form])
        (tmp_path / "new").rename(path)
        replica.await_log("cannot reload", count)
    assert replica.logged("issued")
    assert not secrets.show_in(replica.log.read_text() + replica.get("/metrics")[1])


def test_rotate_logs_no_key(binary, cluster, background, run, tmp_path):
    requests, folder = Requests(cluster.api), tmp_path / "tls"
    flags = [*FROM_THE_TEST, "--cn=app", f"--cert-dir={folder}", f"--kubeconfig={cluster.admin_kubeconfig}"]
    agent = background(Daemon(binary, "rotate", [*flags, "--exec", "false"], tmp_path))
    issue(requests, await_pending(requests), cluster.ca)
    agent.await_ready()
    agent.await_log("stored")
    printed = agent.get("/metrics")[1].encode()
    agent.terminate()
    printed += agent.log.read_bytes()

    own, certificate = (folder / "tls.key").read_bytes(), (folder / "tls.crt").read_bytes()
    for damaged in (certificate + KEY, certificate + own[:-40], own):
        (folder / "tls-current.pem").write_bytes(damaged)
        status, complaint = run("rotate", *flags, "--once", "--wait=5s", now=())
        assert (status, str(folder).encode() in complaint) == (2, True)
        printed += complaint
    assert not Secrets.of(KEY, own, (cluster.folder / "admin.key").read_bytes()).show_in(printed)
