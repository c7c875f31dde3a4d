from itertools import count

from cryptography.x509 import AuthorityKeyIdentifier, SubjectKeyIdentifier

from .replica import eventually, signing_flags
from .requests import CLIENT, certificate_of, certificates, new_spec


def test_through_every_fault_each_approved_request_is_issued_and_no_other(cluster, requests, start, new_ca):
    ca = new_ca("signer")
    old_ca = certificate_of(ca)
    numbers = count()

    def launch():
        # Slower than the requests come, so that each fault meets a backlog.
        limits = ["--kube-api-qps=40", "--kube-api-burst=5"]
        return start(*signing_flags(ca), *limits, "--leader-elect-lease-duration=4s", elect=True)

    def load():
        batch = next(numbers)
        for kind, types in {"pending": [], "denied": ["Denied"], "failed": ["Approved", "Failed"]}.items():
            requests.decide(requests.create(f"{kind}-{batch}", new_spec(CLIENT, "CN=a")), *types)
        requests.approved(f"foreign-{batch}", new_spec("example.org/other", "CN=a"))
        return [requests.approved(f"approved-{batch}-{number}") for number in range(50)]

    def leader():
        found = []

        def look():
            found.extend(replica for replica in replicas if replica.metric("csrkit_leader") == 1)
            return found

        eventually(look, "a leader")
        return found[0]

    replicas = [launch(), launch()]
    victim = leader()
    approved = load()
    victim.stop()
    replicas.append(launch())

    leader()
    approved += load()
    with cluster.stopped(cluster.api_server):
        assert sum(replica.is_running() for replica in replicas) == 2

    victim = leader()
    approved += load()
    assert victim.terminate() == 0
    replicas.append(launch())

    leader()
    approved += load()
    renewed = certificate_of(new_ca("signer"))
    eventually(lambda: leader().logged("reloaded"), "the new CA")
    for name in (latest := load()):
        requests.await_certificate(name, ca)
    approved += latest

    def issued():
        return {name: found[0] for name, csr in requests.all().items() if (found := certificates(csr))}

    eventually(lambda: issued().keys() >= set(approved), "every certificate")
    leaves = issued()
    assert leaves.keys() == set(approved)
    assert len({leaf.serial_number for leaf in leaves.values()}) == len(approved)
    issuers = {key_id(each, SubjectKeyIdentifier): each for each in (old_ca, renewed)}
    for name, leaf in leaves.items():
        assert leaf.subject.rfc4514_string() == f"CN={name}"
        leaf.verify_directly_issued_by(issuers[key_id(leaf, AuthorityKeyIdentifier)])


def key_id(certificate, extension):
    return certificate.extensions.get_extension_for_class(extension).value.key_identifier
