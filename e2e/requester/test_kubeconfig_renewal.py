"""`kubeconfig --force` on a file that holds more than one credential. kubectl reads the result."""

import json
from base64 import b64decode, b64encode
from concurrent.futures import ThreadPoolExecutor
from copy import deepcopy
from datetime import timedelta

import pytest
from cryptography import x509

from ..harness.pki import Authority
from .certificates import mode
from .filed import await_pending

ALICE = ["kubeconfig", "--cn=alice", "--org=dev", "--out=config", "--force"]
IDENTITY = ("alice", {"dev"})
EXTENSIONS = [
    {"name": "tool", "extension": {"count": 3, "when": "2026-01-01", "flags": ["no", "0600", None]}}
]
ELSEWHERE = "https://other.example:6443"


def encoded(*paths):
    return b64encode(b"".join(path.read_bytes() for path in paths)).decode()


def login(authority, subject):
    pair = authority.issue("login", subject)
    return {"client-certificate-data": encoded(pair.cert), "client-key-data": encoded(pair.key)}


def context(cluster, user, **more):
    return {"cluster": cluster, "user": user, **more}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "config"


@pytest.fixture
def here(cluster):
    return {"server": cluster.url, "certificate-authority-data": encoded(cluster.ca.cert)}


@pytest.fixture
def other_ca(tmp_path):
    return Authority(tmp_path, "other")


@pytest.fixture
def view(cluster, path):
    """The file as kubectl reads it, with each list as a dict by name."""

    def read():
        config = json.loads(cluster.kubectl("config", "view", "--raw", "-ojson", kubeconfig=path))
        for kind in ("cluster", "user", "context"):
            config[f"{kind}s"] = {entry["name"]: entry[kind] for entry in config[f"{kind}s"] or []}
        return config

    return read


@pytest.fixture
def write(cluster, path, view):
    """Writes the file as kubectl would, and returns its view."""

    def to_file(current, **lists):
        config = {"apiVersion": "v1", "kind": "Config", "current-context": current}
        config |= {"preferences": {"colors": True, "extensions": EXTENSIONS}, "extensions": EXTENSIONS}
        for key, entries in lists.items():
            config[key] = [{"name": name, key[:-1]: entry} for name, entry in entries.items()]
        path.write_text(json.dumps(config))
        path.write_text(cluster.kubectl("config", "view", "--raw", kubeconfig=path))
        return view()

    return to_file


@pytest.fixture
def renew(run, cluster):
    def offline(*flags, status=0):
        ca = [f"--ca-cert={cluster.ca.cert}", f"--ca-key={cluster.ca.key}", f"--server={cluster.url}"]
        return run(*ALICE, *ca, *flags, status=status)

    return offline


@pytest.fixture
def who_is(cluster, path):
    def ask(name):
        answer = cluster.kubectl("auth", "whoami", "-ojson", f"--context={name}", kubeconfig=path)
        info = json.loads(answer)["status"]["userInfo"]
        return info["username"], set(info["groups"]) - {"system:authenticated"}

    return ask


@pytest.mark.parametrize("way", ["offline", "submit"])
def test_only_the_credential_changes(
    way, cluster, controller, run, renew, as_admin, here, other_ca, write, view, who_is, path
):
    plugin = {
        "apiVersion": "client.authentication.k8s.io/v1",
        "command": "never-run",
        "interactiveMode": "Never",
    }
    before = write(
        "prod",
        clusters={
            "kubernetes": {"server": ELSEWHERE, "certificate-authority-data": encoded(other_ca.files.cert)},
            "lab": here
            | {"server": f"{cluster.url}/", "disable-compression": True, "extensions": EXTENSIONS},
        },
        users={
            "alice": login(other_ca, "CN=alice,O=dev"),
            "me": login(cluster.authority, "CN=alice,O=dev") | {"extensions": EXTENSIONS},
            "me-as-sre": login(cluster.authority, "CN=alice,O=sre"),
            "bob": login(cluster.authority, "CN=bob,O=dev"),
            "no": {"token": "0123"},
            "cloud": {"exec": plugin},
        },
        contexts={
            "prod": context("kubernetes", "alice"),
            "lab": context("lab", "me", namespace="shop", extensions=EXTENSIONS),
            "lab-web": context("lab", "me", namespace="web"),
            "lab-sre": context("lab", "me-as-sre"),
            "bob": context("lab", "bob"),
        },
    )

    if way == "submit":
        controller()
    result = renew() if way == "offline" else run(*ALICE, *as_admin, "--submit", "--approve")

    after = view()
    for key in ("client-certificate-data", "client-key-data"):
        assert after["users"]["me"].pop(key) != before["users"]["me"].pop(key)
    assert after == before
    assert (who_is("lab"), who_is("lab-web"), mode(path)) == (IDENTITY, IDENTITY, 0o600)
    assert "contexts lab, lab-web" in result.stderr


def test_renewing_its_own_file_adds_nothing_and_follows_a_change_of_groups(cluster, renew, view, path):
    path.touch()
    renew("--org=sre")
    assert cluster.who_am_i(path) == ("alice", {"dev", "sre"})
    cluster.kubectl("config", "set-context", "--current", "--namespace=shop", kubeconfig=path)
    assert "warning" not in renew("--org=sre", "--org=ops").stderr
    assert cluster.who_am_i(path) == ("alice", {"dev", "sre", "ops"})
    assert view()["contexts"] == {"alice@kubernetes": context("kubernetes", "alice", namespace="shop")}
    assert list(view()["users"]) == ["alice"]


def test_a_credential_with_a_group_that_the_new_one_lacks_is_kept(cluster, renew, view, path):
    renew("--org=sre")
    old = view()["users"]["alice"]

    said = renew().stderr

    assert cluster.who_am_i(path) == IDENTITY
    assert view()["users"]["alice-previous"] == old
    assert "sre" in cluster.kubectl("auth", "whoami", "--user=alice-previous", kubeconfig=path)
    assert "lacks the group sre" in said
    assert "kubectl config delete-user --kubeconfig config -- alice-previous\n" in said
    renew("--org=sre")
    assert cluster.who_am_i(path) == ("alice", {"dev", "sre"})
    cluster.kubectl("config", "delete-user", "--", "alice-previous", kubeconfig=path)
    assert list(view()["users"]) == ["alice"]


@pytest.mark.parametrize("skips_verification", [True, False])
def test_a_cluster_that_names_no_ca_is_told_by_who_signed_the_certificate(
    cluster, renew, write, view, who_is, tmp_path, skips_verification
):
    (tmp_path / "namesake").mkdir()
    entry = {"server": cluster.url} | ({"insecure-skip-tls-verify": True} if skips_verification else {})
    before = write(
        "other",
        clusters={"lab": entry, "other": entry},
        users={
            "lab": login(cluster.authority, "CN=alice,O=dev"),
            "other": login(Authority(tmp_path / "namesake", "ca"), "CN=alice,O=dev"),
        },
        contexts={"lab": context("lab", "lab"), "other": context("other", "other")},
    )

    renew()

    after = view()
    assert (after["users"]["other"], after["clusters"]["other"]) == (before["users"]["other"], entry)
    assert after["contexts"] == before["contexts"]
    assert after["users"]["lab"] != before["users"]["lab"]
    assert who_is("lab") == IDENTITY


def test_the_issuer_is_recognised_when_another_ca_signs_for_the_server(cluster, renew, other_ca, write, view):
    before = write(
        "lab",
        clusters={"lab": {"server": cluster.url, "insecure-skip-tls-verify": True}},
        users={"me": login(cluster.authority, "CN=alice,O=dev")},
        contexts={"lab": context("lab", "me")},
    )
    renew(f"--certificate-authority={other_ca.files.cert}")
    assert view()["contexts"] == before["contexts"]
    assert view()["users"]["me"] != before["users"]["me"]


@pytest.mark.parametrize("has_expired", [False, True])
def test_an_offline_renewal_drops_the_older_ca_only_once_it_has_expired(
    cluster, run, here, write, view, tmp_path, has_expired
):
    old = Authority(tmp_path, "ca", timedelta(minutes=-30)) if has_expired else cluster.authority
    run("ca", "new", "--cn=ca", "--out=next")
    new = tmp_path / "next/ca.crt"
    write(
        "lab",
        clusters={"lab": here | {"certificate-authority-data": encoded(old.files.cert, new)}},
        users={"alice": login(old, "CN=alice,O=dev")},
        contexts={"lab": context("lab", "alice")},
    )
    run(*ALICE, f"--ca-cert={new}", "--ca-key=next/ca.key", f"--server={cluster.url}")
    expected = encoded(new) if has_expired else encoded(old.files.cert, new)
    assert view()["clusters"]["lab"]["certificate-authority-data"] == expected


def test_it_says_what_force_does_and_that_another_users_key_remains(cluster, run, renew):
    renew()
    ca = [f"--ca-cert={cluster.ca.cert}", f"--ca-key={cluster.ca.key}", f"--server={cluster.url}"]
    bob = ["kubeconfig", "--cn=bob", "--out=config", *ca]
    assert "--force renews or adds this user" in run(*bob, status=2).stderr
    assert "the user alice, whose key or token remains in the file" in run(*bob, "--force").stderr


def test_a_key_may_override_a_merged_one(renew, view, who_is, path):
    path.write_text(
        "apiVersion: v1\nkind: Config\nclusters:\n"
        "- name: prod\n  cluster: &base\n    server: https://prod.example\n    disable-compression: true\n"
        "- name: stage\n  cluster:\n    <<: *base\n    server: https://stage.example\n"
    )
    before = view()["clusters"]
    renew()
    assert {name: view()["clusters"][name] for name in before} == before
    assert who_is("alice@kubernetes") == IDENTITY


@pytest.mark.parametrize("differs_by", ["address", "CA"])
def test_another_cluster_with_the_same_names_is_untouched(
    cluster, renew, here, other_ca, write, view, path, differs_by
):
    changes = {
        "address": {"server": ELSEWHERE},
        "CA": {"certificate-authority-data": encoded(other_ca.files.cert)},
    }
    before = write(
        "alice@kubernetes",
        clusters={"kubernetes": here | changes[differs_by]},
        users={"alice": login(other_ca, "CN=alice,O=dev")},
        # The second one's entries are in another file.
        contexts={
            "alice@kubernetes": context("kubernetes", "alice"),
            "b": context("kubernetes-2", "alice-2"),
        },
    )

    renew()
    result = renew()

    after = view()
    assert after["contexts"].pop("alice@kubernetes-3") == context("kubernetes-3", "alice-3")
    del after["clusters"]["kubernetes-3"], after["users"]["alice-3"]
    assert after == before
    assert "current context does not use the new certificate" in result.stderr
    assert "kubectl config use-context --kubeconfig config -- alice@kubernetes-3\n" in result.stderr.replace(
        "'", ""
    )
    cluster.kubectl("config", "use-context", "--", "alice@kubernetes-3", kubeconfig=path)
    assert cluster.who_am_i(path) == IDENTITY


def test_a_user_that_another_cluster_shares_is_copied(cluster, renew, here, write, view, path):
    before = write(
        "lab",
        clusters={"lab": here, "prod": {"server": ELSEWHERE}},
        users={"alice": login(cluster.authority, "CN=alice,O=dev")},
        contexts={"lab": context("lab", "alice", namespace="shop"), "prod": context("prod", "alice")},
    )
    renew()
    after, expected = view(), deepcopy(before)
    expected["contexts"]["lab"]["user"] = "alice-2"
    assert after["users"].pop("alice-2") != before["users"]["alice"]
    assert (after, cluster.who_am_i(path)) == (expected, IDENTITY)


def test_files_that_it_names_are_read_and_left_alone(cluster, renew, write, view, path, tmp_path):
    old = cluster.authority.issue("old", "CN=alice,O=dev")
    files = {"ca.crt": cluster.ca.cert, "old.crt": old.cert, "old.key": old.key}
    for name, source in files.items():
        (tmp_path / name).write_bytes(source.read_bytes())
    before = write(
        "lab",
        clusters={"lab": {"server": cluster.url, "certificate-authority": "ca.crt"}},
        users={"me": {"client-certificate": "old.crt", "client-key": "old.key"}},
        contexts={"lab": context("lab", "me")},
    )
    renew()
    assert view() | {"users": None} == before | {"users": None}
    assert {name: set(user) for name, user in view()["users"].items()} == {
        "me": {"client-certificate-data", "client-key-data"}
    }
    assert cluster.who_am_i(path) == IDENTITY
    assert all((tmp_path / name).read_bytes() == source.read_bytes() for name, source in files.items())


def test_the_cas_follow_a_rotation_without_changing_another_context(
    cluster, run, renew, here, other_ca, write, view, path, tmp_path
):
    def trusted():
        config = view()
        bundle = config["clusters"][config["contexts"]["lab"]["cluster"]]["certificate-authority-data"]
        return set(x509.load_pem_x509_certificates(b64decode(bundle)))

    def certificates(*paths):
        return {x509.load_pem_x509_certificate(each.read_bytes()) for each in paths}

    old, new, extra = cluster.ca.cert, tmp_path / "next/ca.crt", other_ca.files.cert
    run("ca", "new", "--cn=ca", "--out=next")
    before = write(
        "lab",
        clusters={"lab": here | {"certificate-authority-data": encoded(old, extra)}},
        users={"alice": login(cluster.authority, "CN=alice,O=dev"), "bob": {"token": "x"}},
        contexts={"lab": context("lab", "alice"), "bob": context("lab", "bob")},
    )
    (tmp_path / "both.crt").write_bytes(old.read_bytes() + new.read_bytes())

    renew("--certificate-authority=both.crt")
    assert (trusted(), cluster.who_am_i(path)) == (certificates(old, new, extra), IDENTITY)
    renew(f"--certificate-authority={old}")
    assert trusted() == certificates(old, new, extra)
    renew(f"--certificate-authority={new}")
    assert trusted() == certificates(new, extra)
    assert view()["clusters"]["lab"] == before["clusters"]["lab"]
    assert view()["contexts"]["bob"] == before["contexts"]["bob"]


@pytest.mark.parametrize(
    ("content", "why"),
    [
        (b"precious", "no kubeconfig"),
        (b"kind: Fleet\nclusters: []\n", "no kubeconfig"),
        (b"kind: Config\nusers: [\n", "malformed"),
        (b"kind: Config\n---\nkind: Config\n", "second document"),
        (b"kind: Config\nusers:\n- name: a\nusers:\n- name: b\n", "line 4: the key users is there twice"),
        (b"kind: Config\nusers:\n- name: a\n  user: {token: x}\n  name: b\n", "the key name is there twice"),
        (b"kind: Config\nusers:\n- name: a\n- name: a\n", 'two users called "a"'),
        (b"kind: Config\nusers:\n- name: 010\n", "not a string"),
        (b"kind: Config\napiVersion: v2\n", "not v1"),
        (b"kind: Config\nusers:\n- name: a\n  user: {client-key-data: a b?}\n", "not base64"),
        (b"kind: Config\nusers: {a: b}\n", "not a list"),
        (b"kind: Config\nusers:\n- name: caf\xe9\n", "UTF-8"),
    ],
)
def test_a_file_that_cannot_be_kept_is_refused_before_a_certificate_is_requested(
    requests, run, as_admin, path, content, why
):
    path.write_bytes(content)
    assert why in run(*ALICE, *as_admin, "--submit", "--wait=1s", status=2).stderr
    assert (path.read_bytes(), requests.all()) == (content, {})


def test_a_change_during_the_wait_for_approval_is_kept(
    controller, cluster, requests, run, renew, as_app, view, path
):
    controller()
    renew()
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(run, *ALICE, *as_app, "--submit")
        name = await_pending(requests)
        cluster.kubectl("config", "set-credentials", "added", "--token=x", kubeconfig=path)
        cluster.kubectl("certificate", "approve", name)
    waiting.result()
    assert (set(view()["users"]), cluster.who_am_i(path)) == ({"alice", "added"}, IDENTITY)
