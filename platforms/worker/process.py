"""Start the process of a worker, see through shared memory what it is running, also after a crash, and kill it."""

import mmap
import os
import signal
import socket
import subprocess
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path
from tempfile import TemporaryFile

from ...contracts.errors import ExecutionError
from ...contracts.workload import Operation, Stream
from ...machine.processes import environment_without_prefect

MOST_STREAMS = 1024
SIZE_BYTES = 4 * MOST_STREAMS
# Makes this package importable under any Python, without exposing the packages installed beside it: it is
# imported through a link, from a folder that holds nothing else.
BOOTSTRAP = """
import sys
sys.path[:] = [entry for entry in sys.path if entry]
import os, tempfile
with tempfile.TemporaryDirectory(prefix="benchgate-") as folder:
    os.symlink(sys.argv[1], os.path.join(folder, "benchgate"))
    sys.path.insert(0, folder)
    import benchgate
    sys.path.remove(folder)
benchgate.__path__[:] = [sys.argv[1]]
from benchgate.platforms.worker.host import main
main()
"""


class WorkerProcess:
    """It has a process group of its own, and no engine until a `Worker` opens one in it."""

    def __init__(self, python: str, environment: Mapping[str, str], folder: Path, log: Path) -> None:
        ours, theirs = socket.socketpair()
        with theirs, log.open("ab") as output, TemporaryFile(buffering=0) as shared:
            shared.write(bytes(SIZE_BYTES))
            self.positions, descriptors = positions_in(shared.fileno()), [theirs.fileno(), shared.fileno()]
            self.popen = subprocess.Popen(
                [python, "-c", BOOTSTRAP, str(Path(__file__).parents[2]), *map(str, descriptors)],
                stdin=subprocess.PIPE,
                stdout=output,
                stderr=output,
                cwd=folder,
                env=environment,
                pass_fds=descriptors,
                start_new_session=True,
            )
        self.channel = Connection(ours.detach())

    def end(self, patience: float = 0) -> None:
        """Closing its input asks it to close its engine, for which it gets so many seconds."""
        try:
            assert self.popen.stdin
            self.popen.stdin.close()
            self.channel.close()
            with suppress(subprocess.TimeoutExpired):
                self.popen.wait(patience)
        finally:
            self.kill()

    def kill(self) -> None:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self.popen.pid, signal.SIGKILL)
        self.popen.wait()


class SpareProcesses:
    """Started ahead of need, so that a worker does not wait for Python and pyarrow. They idle until they are taken."""

    def __init__(self) -> None:
        self._starting: list[WorkerProcess] = []
        self._ready: list[WorkerProcess] = []

    def start(self, log: Path) -> None:
        self._starting.append(process := WorkerProcess(sys.executable, environment_without_prefect(), log.parent, log))
        with suppress(OSError):
            process.channel.send(("import_arrow", ()))

    def take(self, *, fits: bool) -> WorkerProcess | None:
        """One `fits` a worker with our Python and environment. All finish starting first: a clock may run next."""
        while self._starting:
            self._ready.append(process := self._starting.pop())
            with suppress(EOFError, OSError):
                process.channel.recv()
        return self._ready.pop() if fits and self._ready and self._ready[-1].popen.poll() is None else None

    def close(self) -> None:
        while unused := self._starting or self._ready:
            unused.pop().end()


def positions_in(descriptor: int = -1) -> memoryview:
    """For each stream of a test, the position of its running operation from 1, or 0. By default they are private."""
    return memoryview(mmap.mmap(descriptor, SIZE_BYTES)).cast("I")


class Interrupted(ExecutionError):
    """The engine crashed or froze, and so could not say what it was running."""

    operations: list[Operation]

    @staticmethod
    def during(error: ExecutionError, streams: Sequence[Stream], positions: memoryview) -> "Interrupted":
        running = [stream.operations[at - 1] for stream, at in zip(streams, positions, strict=False) if at]
        ids, details = list(dict.fromkeys(operation.id for operation in running)), error.details
        if len(ids) == 1:
            details = details | {"query": ids[0], "parameters": list(running[0].parameters)}
        message = error.message + (f" It was running {' and '.join(ids)}." if ids else "")
        interrupted = Interrupted(error.code, message, error.likely_cause, error.action, **details)
        interrupted.operations = running
        return interrupted
