"""Mutual TLS through OpenSSL."""

import socket
import ssl
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path


def shake_hands(client: Path, server: Path, trusted: Path, name: str) -> None:
    """Raises unless both ends accept each other. `client` and `server` each hold a key and its chain."""

    def context(protocol: int, own: Path) -> ssl.SSLContext:
        tls = ssl.SSLContext(protocol)
        tls.verify_mode = ssl.CERT_REQUIRED
        tls.load_verify_locations(trusted)
        with own.open() as file:
            tls.load_cert_chain(f"/proc/self/fd/{file.fileno()}")
        return tls

    def serve(end: socket.socket) -> None:
        with context(ssl.PROTOCOL_TLS_SERVER, server).wrap_socket(end, server_side=True) as stream:
            stream.sendall(b"x")

    near, far = socket.socketpair()
    with ThreadPoolExecutor(1) as pool:
        served = pool.submit(serve, far)
        with context(ssl.PROTOCOL_TLS_CLIENT, client).wrap_socket(near, server_hostname=name) as stream:
            if stream.recv(1) != b"x":
                raise AssertionError("the server has sent nothing")
        served.result()
