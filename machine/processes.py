"""Start other processes."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import IO

# The shell exits at once, so that the module's process is no child of ours.
DETACH = 'exec 3<&0; "$0" -P -m "$1" <&3 3<&- &'
# The watcher waits for our end of the pipe to close, and then kills the program's process group.
WATCHED = 'exec 3<&0; (cat <&3; kill -9 0) >/dev/null 2>&1 & exec "$@" </dev/null 3<&-'

_running: set[subprocess.Popen[bytes]] = set()


def run_child(command: Sequence[object], cwd: Path | None = None) -> tuple[int, str]:
    """Run a program that cannot outlive this process, even if that is killed. Gives its exit code and its output."""
    with tempfile.TemporaryFile() as output:
        arguments = ["/bin/sh", "-c", WATCHED, "sh", *map(str, command)]
        with subprocess.Popen(
            arguments, stdin=subprocess.PIPE, stdout=output, stderr=output, cwd=cwd, start_new_session=True
        ) as process:
            _running.add(process)
            try:
                process.wait()
            finally:
                _running.discard(process)
        output.seek(0)
        return process.returncode, output.read().decode(errors="replace")


def kill_children() -> None:
    """Kill the programs that other threads are waiting for."""
    for process in list(_running):
        process.kill()


def start_detached(
    module: str, cwd: Path, environment: dict[str, str], stdout: IO[bytes] | int, stderr: IO[bytes], given: bytes = b""
) -> bytes:
    """Run a module in a process that outlives this one. Returns what it printed, if `stdout` is a pipe."""
    command = ["/bin/sh", "-c", DETACH, sys.executable, module]
    return subprocess.run(
        command, input=given, stdout=stdout, stderr=stderr, cwd=cwd, env=environment, start_new_session=True, check=True
    ).stdout


def environment_without_prefect() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if not name.startswith("PREFECT_")}
