"""A pytest plugin that marks the tests which `make check` leaves out, because they need a server."""

import socket
from collections.abc import Generator

import pytest

# A test that uses one of these is marked `server`. Any other test that needs a server has the mark itself.
SERVER_FIXTURES = {
    *("booted", "cluster", "control_plane", "etcd", "healthy", "initialised_cluster"),
    *("nodes", "running", "signed_cluster", "site", "strict_cluster", "vault"),
}
SERVER_FOLDERS = {"node", "pods"}


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "server: needs a server")


def pytest_itemcollected(item: pytest.Function) -> None:
    if SERVER_FIXTURES & set(item.fixturenames) or item.path.parent.name in SERVER_FOLDERS:
        item.add_marker("server")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_protocol(item: pytest.Item) -> Generator[None, object, object]:
    def refuse(*_: object) -> None:
        pytest.fail("this test starts a server, so mark it with @pytest.mark.server")

    with pytest.MonkeyPatch.context() as patch:
        if not item.get_closest_marker("server"):
            patch.setattr(socket.socket, "listen", refuse)
        return (yield)
