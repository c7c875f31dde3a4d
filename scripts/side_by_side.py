"""Runs commands at once. The first prints as it goes, and the others when all have ended."""

import shlex
import signal
import sys
from contextlib import ExitStack
from subprocess import STDOUT, Popen
from tempfile import TemporaryFile


def main(*commands: str) -> int:
    with ExitStack() as stack:
        logs = [None, *(stack.enter_context(TemporaryFile()) for _ in commands[1:])]
        processes = [
            Popen(shlex.split(command), stdout=log, stderr=STDOUT)
            for command, log in zip(commands, logs, strict=True)
        ]

        def stop(*_: object) -> None:
            for process in processes:
                process.terminate()

        # What they have printed so far is still shown.
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, stop)
        failed = [
            command for command, process in zip(commands, processes, strict=True) if process.wait() != 0
        ]
        for command, log in zip(commands, logs, strict=True):
            # A failure is not buried under what has passed.
            if log and (command in failed or not failed):
                log.seek(0)
                sys.stdout.buffer.write(log.read())
    sys.stdout.buffer.write("".join(f"Failed: {command}\n" for command in failed).encode())
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
