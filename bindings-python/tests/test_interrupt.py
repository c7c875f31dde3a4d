"""A real SIGINT ends a call that would otherwise run far beyond the timeout."""

import signal
import subprocess
import sys
import time

import pytest
from samples import GOOD, ca_files

TIMEOUT_SECONDS = 10
PREAMBLE = f"""
import asyncio, contextlib, os, signal, threading, time
from pathlib import Path
import csrkit

signal.signal(signal.SIGINT, signal.default_int_handler)
CERT, REQUEST = Path({str(ca_files("p256")[0])!r}), Path({str(GOOD)!r}).read_bytes()
# PKCS#8 with AES-256-CBC and 100 million rounds of PBKDF2. What it encrypts does not matter.
COSTLY_KEY = bytes.fromhex(
    "30818d305906092a864886f70d01050d304c302b06092a864886f70d01050c301e0408" + "00" * 8 + "020405f5e100"
    "300c06082a864886f70d02090500301d060960864801650304012a0410" + "00" * 16 + "0430" + "00" * 48
)

def slow_ca():
    key = csrkit.generate_key("rsa4096")
    return csrkit.Authority(csrkit.create_ca("a", key), key)

def silent_pipe():
    return Path(f"/dev/fd/{{os.pipe()[0]}}")

def external_ca(seconds):
    return csrkit.Authority(CERT, lambda message: time.sleep(seconds))
"""
# The set-up, and the call.
LONG_CALLS = {
    "pki_init": ("", "csrkit.pki_init({}, node='a', advertise_address='10.0.0.1', key_type='rsa4096')"),
    "a costly key": ("", "csrkit.Authority(CERT, COSTLY_KEY, password='a')"),
    "revoke with a costly key": ("", "csrkit.revoke(CERT, COSTLY_KEY, password='a')"),
    "a file from a pipe": ("", "csrkit.inspect_certificate(silent_pipe())"),
    "a request from a pipe": ("", "csrkit.check(silent_pipe())"),
    "a batch from a pipe": ("", "csrkit.check_many([silent_pipe()])"),
    "a batch": ("ca = slow_ca()", "ca.sign_many([REQUEST] * 500_000)"),
    "an async batch": ("ca = slow_ca()", "asyncio.run(ca.sign_many_async([REQUEST] * 100_000))"),
    "an async batch that blocks": ("", "asyncio.run(external_ca(0.1).sign_many_async([REQUEST] * 1000))"),
    "a key that does not answer": ("", "external_ca(1000).sign_many([REQUEST] * 100, concurrency=4)"),
}


def interrupt(script):
    """Sends SIGINT soon after the script's first line of output, and returns the rest."""
    command = [sys.executable, "-u", "-c", PREAMBLE + script]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as child:
        try:
            assert child.stdout.readline() == "ready\n"
            time.sleep(0.5)
            child.send_signal(signal.SIGINT)
            return child.communicate(timeout=TIMEOUT_SECONDS)[0]
        finally:
            child.kill()


@pytest.mark.parametrize("name", LONG_CALLS)
def test_a_long_call_raises_keyboard_interrupt_and_the_package_still_works(name):
    setup, call = LONG_CALLS[name]
    output = interrupt(f"""
{setup}
try:
    print("ready")
    {call}
except KeyboardInterrupt:
    print("interrupted", csrkit.Authority.throwaway().sign(REQUEST).pem[:10])
    # Python would wait for a key function that is still running.
    os._exit(0)
""")
    assert output == "interrupted -----BEGIN\n"


@pytest.mark.parametrize(
    "call",
    [
        "csrkit.generate_key('rsa4096')",
        "csrkit.Authority.throwaway().issue(csrkit.Template('a'), key_type='rsa4096')",
        "external_ca(0).issue(csrkit.Template('a'), key_type='rsa4096')",
    ],
)
def test_an_rsa_key_is_abandoned_while_it_is_still_being_generated(call):
    # The handler runs inside the call only if the thread that generates the key is still there.
    output = interrupt(f"""
def count_threads(*_):
    if len(os.listdir("/proc/self/task")) == 1:
        return signal.setitimer(signal.ITIMER_REAL, 0.01)
    raise KeyboardInterrupt

signal.signal(signal.SIGINT, count_threads)
signal.signal(signal.SIGALRM, count_threads)
print("ready")
while True:
    with contextlib.suppress(csrkit.AuthorityError):
        {call}
""")
    assert output.endswith("KeyboardInterrupt\n")
