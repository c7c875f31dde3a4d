import os
from pathlib import Path

import pytest

from .cluster import Cluster, start_cluster

RUNNING = pytest.StashKey[Cluster]()


@pytest.fixture(scope="session")
def image():
    return Path(os.environ.get("CSRKIT_IMAGE") or pytest.fail("set CSRKIT_IMAGE, or run `make test-node`"))


@pytest.fixture(scope="module")
def new_cluster(binary, image, tmp_path_factory, pytestconfig):
    """A cluster for one file's tests, whose node has not joined yet."""
    with start_cluster(tmp_path_factory.mktemp("cluster"), Path(binary), image) as started:
        pytestconfig.stash[RUNNING] = started
        yield started
        del pytestconfig.stash[RUNNING]


@pytest.fixture(scope="module")
def cluster(new_cluster):
    """The same cluster once its node is Ready, with the chart's pod as its only signer."""
    new_cluster.join()
    new_cluster.install_signer()
    return new_cluster


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.failed and (running := item.config.stash.get(RUNNING, None)):
        report.sections.append(("The cluster's logs and state", running.diagnostics()))
    return report
