"""Run a program that cannot outlive this process, even if this process is killed outright."""

import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path

# The watcher waits for our end of the pipe to close, and then kills the program's process group.
WATCHED = 'exec 3<&0; (cat <&3; kill -9 0) >/dev/null 2>&1 & exec "$@" </dev/null 3<&-'

_running: set[subprocess.Popen[bytes]] = set()


def run_child(command: Sequence[object], cwd: Path | None = None) -> tuple[int, str]:
    """The program's exit code and all that it printed."""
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
