"""Have a command run in a fork of the warm process, which has done the imports that are most of a short command's cost.

That process serves only callers that started as it did: with the same user, Python, environment and limits. The rest is
handed over: the folder, the open files, the signals, and the variables that no import reads. This module runs before
every such command, so it imports little.
"""

import hashlib
import json
import os
import signal
import socket
import struct
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from pkgutil import resolve_name

from ...contracts.errors import BenchgateError
from ...machine.processes import start_detached
from ...storage.caches import SERVER
from ...storage.home import home
from . import WARM_SOCKET, server_log

PROCESS = "benchgate.interfaces.warm_process"
HANDED_OVER = ("BENCHGATE_", "PWD", "OLDPWD", "SHLVL", "COLUMNS", "LINES")  # how these variables' names begin
INHERITED = ("Umask", "Uid", "Gid", "Groups", "Cap", "Seccomp", "Cpus_allowed", "Mems_allowed", "THP_enabled")
PROJECT_SETTINGS = Path(".env"), Path("prefect.toml"), Path("pyproject.toml")  # which Prefect reads as it is imported
RELAYED = [signal.Signals[f"SIG{name}"] for name in ("INT", "TERM", "HUP", "QUIT", "WINCH", "CONT", "TSTP")]
MOST_FILES, MOST_BYTES = 200, 2**17  # in a request
PATIENCE_SECONDS = 10

_lacking: list[tuple[dict[str, str], str]] = []  # the environment and state of the one to start


def run(function: str) -> int:
    """Call `module:function` as this process's main, in a fork if the warm process agrees. Returns the exit code."""
    fork, blocked = None, signal.pthread_sigmask(signal.SIG_BLOCK, RELAYED)  # the fork may run before we can relay
    with ExitStack() as stack:
        stack.callback(signal.pthread_sigmask, signal.SIG_SETMASK, blocked)
        with suppress(OSError, RuntimeError, ValueError):
            _lacking.append((dict(os.environ), state := _state()))
            connection = stack.enter_context(socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET))
            fork = _hand_over(connection, state, function, blocked), connection
        if fork:
            return _wait_for(*fork, blocked)
    return resolve_name(function)() or 0


@contextmanager
def starting() -> Iterator[None]:
    """Start the warm process that this command lacked. Its imports end with the block, before any clock runs."""
    if not _lacking:
        yield
        return
    (starter := threading.Thread(target=_start, args=_lacking.pop(), daemon=True)).start()
    yield
    starter.join()


def _start(environment: dict[str, str], state: str) -> None:
    """Only if the machine is free. It is held meanwhile, so that no other command's clock runs during the imports."""
    from ...runtime.jobs.machine_lock import machine_lock

    def give_up(holder: str) -> None:
        raise BlockingIOError(holder)

    environment["BENCHGATE_HOME"] = str(home())
    with (
        suppress(OSError, BenchgateError, subprocess.SubprocessError),
        machine_lock("the start of the warm process", give_up),
        server_log().open("ab") as log,
    ):
        order = json.dumps([state, time.time_ns()]).encode()
        start_detached(PROCESS, Path.cwd(), environment, subprocess.PIPE, log, order)


def _state() -> str:
    """A digest of all that a fork would take from the warm process, and not from its caller."""
    own = Path("/proc/self")
    status = (own / "status").read_text().splitlines()
    if "NoNewPrivs:\t0" not in status:
        raise PermissionError("The rules of a sandbox cannot be read, so they cannot be compared.")
    settings = [file.name.encode() + file.read_bytes() for file in PROJECT_SETTINGS if file.is_file()]
    facts = [
        [line for line in status if line.startswith(INHERITED)],
        [(own / name).read_text() for name in ("limits", "cgroup", "oom_score_adj")],
        [(found.st_dev, found.st_ino) for found in map(Path.stat, [Path("/"), *sorted((own / "ns").iterdir())])],
        (os.getpriority(os.PRIO_PROCESS, 0), os.sched_getscheduler(0)),
        [text for text in settings if b"prefect" in text.lower()],
        (sys.executable, sys.path[0 if sys.flags.safe_path else 1 :], __file__),
        sorted((name, value) for name, value in os.environ.items() if name != "_" and not name.startswith(HANDED_OVER)),
    ]
    return hashlib.sha256(ascii(facts).encode()).hexdigest()


def is_same_user(connection: socket.socket) -> bool:
    _, user, _ = struct.unpack("iII", connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12))
    return user == os.geteuid()


def _hand_over(connection: socket.socket, state: str, function: str, blocked: set[int]) -> int:
    """Returns the fork's process id. A warm process that refuses sends none."""
    files = [number for name in os.listdir("/proc/self/fd") if _is_inheritable(number := int(name))]  # noqa: PTH208
    request = {
        "state": state,
        "function": function,
        "argv": sys.argv,
        "files": files,
        "environment": dict(os.environ),
        "ignored": [each for each in signal.valid_signals() if signal.getsignal(each) == signal.SIG_IGN],
        "blocked": list(blocked),
    }
    message = json.dumps(request).encode()
    if not {0, 1, 2} <= set(files) or len(files) >= MOST_FILES or len(message) > MOST_BYTES:
        raise ValueError("This command cannot be handed over.")
    with _opened(SERVER.folder()) as folder, _opened(Path()) as here:
        connection.settimeout(PATIENCE_SECONDS)
        connection.connect(f"/proc/self/fd/{folder}/{WARM_SOCKET}")  # a socket's own path may be too long
        if not is_same_user(connection):
            raise PermissionError("The warm process is another user's.")
        socket.send_fds(connection, [message], [here, *files])
    return int(connection.recv(32))


def _wait_for(fork: int, connection: socket.socket, blocked: set[int]) -> int:
    """Pass signals on, and end as the fork does. If this process is killed, so is the fork."""

    def relay(number: int, _: object) -> None:
        with suppress(ProcessLookupError):
            os.kill(fork, signal.SIGSTOP if number == signal.SIGTSTP else number)
        if number == signal.SIGTSTP:
            os.kill(os.getpid(), signal.SIGSTOP)

    connection.settimeout(None)
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # whoever reads the output is done when the fork closes it
    for number in RELAYED:
        signal.signal(number, relay)
    signal.pthread_sigmask(signal.SIG_SETMASK, blocked)
    if (code := int(connection.recv(32) or -signal.SIGKILL)) < 0:
        with suppress(OSError):  # SIGKILL has no handler to take away
            signal.signal(-code, signal.SIG_DFL)
        signal.raise_signal(-code)
    return code


def _is_inheritable(descriptor: int) -> bool:
    with suppress(OSError):  # the one that listed them is closed by now
        return os.get_inheritable(descriptor)
    return False


@contextmanager
def _opened(folder: Path) -> Iterator[int]:
    descriptor = os.open(folder, os.O_PATH)
    try:
        yield descriptor
    finally:
        os.close(descriptor)
