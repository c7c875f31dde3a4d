from .soak import soak


def test_through_every_fault_each_approved_request_is_issued_and_no_other(binary, tmp_path):
    outcome = soak(binary, tmp_path, seconds=30, seed=1)
    assert outcome.issued >= 20 * outcome.faults > 0
