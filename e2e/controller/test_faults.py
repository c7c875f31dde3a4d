import pytest

from .soak import soak


@pytest.mark.server
def test_through_every_fault_each_allowed_request_is_issued_and_all_trust_converges(binary, tmp_path):
    outcome = soak(binary, tmp_path, seconds=30, seed=1)
    assert outcome.issued >= 20 * outcome.faults > 0
    assert outcome.issued_to_pods >= 4 * outcome.faults
    assert outcome.rotations >= 1
