"""Runs shell commands at once. The first prints as it goes, and the others when all have ended."""

import subprocess
import sys
from contextlib import ExitStack
from tempfile import TemporaryFile


def main(first: str, *others: str) -> int:
    with ExitStack() as stack:
        logs = [stack.enter_context(TemporaryFile()) for _ in others]
        processes = [
            subprocess.Popen(command, shell=True, stdout=log, stderr=subprocess.STDOUT)
            for command, log in zip((first, *others), (None, *logs), strict=True)
        ]
        statuses = [process.wait() for process in processes]
        # A failure comes last, where it is looked for.
        for _, log in sorted(zip(statuses[1:], logs, strict=True), key=lambda ended: ended[0] != 0):
            log.seek(0)
            sys.stdout.buffer.write(log.read())
    failed = [command for command, status in zip((first, *others), statuses, strict=True) if status != 0]
    sys.stdout.buffer.write("".join(f"Failed: {command}\n" for command in failed).encode())
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
