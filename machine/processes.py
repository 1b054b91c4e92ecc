"""Start other processes."""

import os
import subprocess
import sys
from pathlib import Path
from typing import IO

# The shell exits at once, so that the module's process is no child of ours.
DETACH = 'exec 3<&0; "$0" -P -m "$1" <&3 3<&- &'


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
