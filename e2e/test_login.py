"""What the API server makes of a client certificate from `csrkit sign`."""

import json

import pytest

from .harness import KeyPair


@pytest.fixture
def log_in(cluster, csrkit, new_request, tmp_path):
    def who_am_i(subject, *sign_flags):
        user = KeyPair(tmp_path / "user.crt", tmp_path / "user.key")
        user.cert.write_text(csrkit("sign", "-", *sign_flags, stdin=new_request("user", subject)))
        review = cluster.kubectl("auth", "whoami", "-o", "json", kubeconfig=cluster.write_kubeconfig(user))
        info = json.loads(review)["status"]["userInfo"]
        return info["username"], sorted(info["groups"])

    return who_am_i


@pytest.mark.parametrize(
    ("signer", "subject", "user", "groups"),
    [
        ("client", "CN=alice,OU=not-a-group,O=operators,O=dev", "alice", ["dev", "operators"]),
        ("kubelet-client", "CN=system:node:node-1,O=system:nodes", "system:node:node-1", ["system:nodes"]),
    ],
)
def test_a_client_certificate_logs_in_as_its_user_and_groups(cluster, log_in, signer, subject, user, groups):
    identity = log_in(subject, "--signer", signer, "--ca-cert", cluster.ca.cert, "--ca-key", cluster.ca.key)

    assert identity == (user, sorted([*groups, "system:authenticated"]))


def test_a_certificate_from_the_test_ca_logs_in_nowhere(log_in):
    with pytest.raises(RuntimeError, match="Unauthorized"):
        log_in("CN=alice", "--signer", "client", "--test-ca")
